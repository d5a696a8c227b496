"""Rules for integer arithmetic."""

from __future__ import annotations

from jitney.codegen.code import GENERAL, Address, Demands
from jitney.codegen.rules import shift_count, word_size
from jitney.ir import ops
from jitney.ir.flags import DISJOINT
from jitney.ir.types import I1
from jitney.targets.x86_64.isa.registers import CL
from jitney.targets.x86_64.lower.conditions import conditional_move, set_flags
from jitney.targets.x86_64.lower.floats import select_float
from jitney.targets.x86_64.lower.selector import rule
from jitney.targets.x86_64.lower.units import RAX, RCX, RDX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

_SHIFTS = {ops.SHL: ("shl", "shlx"), ops.LSHR: ("shr", "shrx"), ops.ASHR: ("sar", "sarx")}
_KEEPS_FIRST_IF = {ops.SMIN: "l", ops.SMAX: "g", ops.UMIN: "b", ops.UMAX: "a"}
_DIVISION_TWINS = {ops.SDIV: ops.SREM, ops.SREM: ops.SDIV, ops.UDIV: ops.UREM, ops.UREM: ops.UDIV}
_LOW_RESULTS = (ops.MUL, ops.SDIV, ops.UDIV)
_MASK_SIZES = {0xFF: 1, 0xFFFF: 2, 0xFFFFFFFF: 4}


def _two_address(s: X86Selector, name: str, value: Value, commutes: bool = True) -> None:
    left, right = value.args
    is_wide = value.type.size >= 4
    source: Virtual | Address | int | None = s.immediate(right)
    if source is None:
        if commutes and is_wide and s.can_fold_load(left):
            left, right = right, left
        source = s.operand(right) if is_wide else s.reg(right)
    s.update(name, word_size(value), s.reg(value), s.reg(left), source, commutes=commutes)


def extended(s: X86Selector, value: Value, signed: bool) -> Virtual:
    """The value in at least 32 bits."""
    size = value.type.size
    if size >= 4 or (not signed and s.is_zero_extended(value)):
        return s.reg(value)
    if value.type is I1:
        return s.update("neg", 4, s.temp(GENERAL, 4), s.reg(value))
    return s.define("movsx" if signed else "movzx", (4, size), s.temp(GENERAL, 4), s.reg(value))


def _scaled(s: X86Selector, value: Value) -> tuple[Value, int]:
    if s.is_ours(value, ops.SHL) and value.args[1].op is ops.CONST and value.args[1].aux <= 3:
        return value.args[0], 1 << value.args[1].aux
    return value, 1


@rule(ops.ADD)
def add(s: X86Selector, value: Value) -> None:
    if value in s.absorbed:
        return
    left, right = value.args
    if s.is_ours(right, ops.ZEXT) and right.args[0].op is ops.UADD_OVERFLOWS and s.is_local(right.args[0]):
        _with_carry(s, "adc", value, ops.ADD)
        return
    displacement = s.immediate(right)
    if (
        displacement is not None
        and s.is_ours(left, ops.ADD)
        and ops.LOAD not in (left.args[0].op, left.args[1].op)
    ):
        left, right = left.args
    elif displacement is not None:
        index, scale = _scaled(s, left)
        if scale == 1:
            _two_address(s, "add", value)
        else:
            s.define(
                "lea", word_size(value), s.reg(value), Address(0, None, s.reg(index), scale, displacement)
            )
        return
    index, scale = _scaled(s, right)
    if scale == 1:
        (index, scale), left = _scaled(s, left), right
    if scale == 1 and displacement is None:
        _two_address(s, "add", value)
    else:
        s.define(
            "lea",
            word_size(value),
            s.reg(value),
            Address(0, s.reg(left), s.reg(index), scale, displacement or 0),
        )


def _with_carry(s: X86Selector, name: str, value: Value, op: ops.Op) -> None:
    """The upper half of a double-width sum or difference."""
    left, carry = value.args
    set_flags(s, carry.args[0])
    first, second = (s.reg(left.args[0]), s.reg(left.args[1])) if s.is_ours(left, op) else (s.reg(left), 0)
    s.update(name, word_size(value), s.reg(value), first, second)


@rule(ops.PTR_ADD)
def pointer_add(s: X86Selector, value: Value) -> None:
    if s.can_fold_load(value.args[1]):
        _two_address(s, "add", value)
        return
    address = s.address(value, 0, computing=True)
    base, result = address.base, s.reg(value)
    if base is None or address.scale > 1 or (address.index and address.displacement):
        s.define("lea", 8, result, address)
    else:
        s.update("add", 8, result, base, address.index or address.displacement, commutes=True)  # type: ignore[arg-type]


@rule(ops.SUB)
def subtract(s: X86Selector, value: Value) -> None:
    left, right = value.args
    if value in s.absorbed:
        return
    if left.op is ops.CONST and not left.aux:
        s.update("neg", word_size(value), s.reg(value), s.reg(right))
    elif s.is_ours(right, ops.ZEXT) and right.args[0].op is ops.USUB_OVERFLOWS and s.is_local(right.args[0]):
        _with_carry(s, "sbb", value, ops.SUB)
    else:
        _two_address(s, "sub", value, commutes=False)


@rule(ops.MUL)
def multiply(s: X86Selector, value: Value) -> None:
    left, factor = value.args[0], s.immediate(value.args[1])
    if value in s.absorbed:
        return
    if value in s.fused:
        multiply_wide(s, value)
    elif factor in (3, 5, 9):
        source = s.reg(left)
        s.define("lea", word_size(value), s.reg(value), Address(0, source, source, factor - 1))
    elif factor and factor > 4 and (factor & factor + 1 == 0 or (factor - 1).bit_count() == 1):
        # One off a power of two: a shift and an addition are a cycle sooner than a multiplication.
        source, size, is_below = s.reg(left), word_size(value), factor & 2
        shifted = s.update("shl", size, s.temp(GENERAL, size), source, factor.bit_length() - (not is_below))
        s.update("sub" if is_below else "add", size, s.reg(value), shifted, source)
    elif factor is not None:
        s.define(
            "imul",
            word_size(value),
            s.reg(value),
            s.operand(left) if left.type.size >= 4 else s.reg(left),
            factor,
        )
    else:
        _two_address(s, "imul", value)


def _in_rax_and_rdx(s: X86Selector, value: Value, first: Virtual) -> None:
    """Pin the instruction just added: it gives two results, of which the value and any twin of it are one each."""
    results = filter(None, (value, s.fused.get(value)))
    outputs = [(s.reg(result), RAX if result.op in _LOW_RESULTS else RDX) for result in results]
    s.demand(Demands([(first, RAX)], outputs, 1 << RAX | 1 << RDX))


@rule(ops.UMUL_HIGH, ops.SMUL_HIGH)
def multiply_wide(s: X86Selector, value: Value) -> None:
    if value not in s.fused and s.joins_twin(value, ops.MUL):
        return
    left, right = value.args
    is_signed = ops.SMUL_HIGH in (value.op, s.fused.get(value, value).op)
    s.effect("imul" if is_signed else "mul", word_size(value), s.reg(right))
    _in_rax_and_rdx(s, value, s.reg(left))


@rule(*_DIVISION_TWINS)
def divide(s: X86Selector, value: Value) -> None:
    if value not in s.fused and s.joins_twin(value, _DIVISION_TWINS[value.op]):
        return
    signed = value.op is ops.SDIV or value.op is ops.SREM
    dividend, divisor = (extended(s, arg, signed) for arg in value.args)
    s.effect("divide", word_size(value), divisor, signed)
    _in_rax_and_rdx(s, value, dividend)


def _is_inverted(s: X86Selector, value: Value) -> bool:
    return value.op is ops.XOR and s.immediate(value.args[1]) == -1 and s.is_local(value)


def _bit_manipulation(
    s: X86Selector, made: Value, other: Value
) -> tuple[str, Value] | tuple[str, Value, Value] | None:
    """The BMI instruction for `made & other`, with its operands."""
    if _is_inverted(s, made):
        shifted = made.args[0]
        if "bmi2" in s.features and s.is_ours(shifted, ops.SHL) and s.immediate(shifted.args[0]) == -1:
            return "bzhi", other, shifted.args[1]
        return "andn", shifted, other
    if s.is_ours(made, ops.ADD) and made.args[0] is other and s.immediate(made.args[1]) == -1:
        return "blsr", other
    if s.is_ours(made, ops.SUB) and made.args[1] is other and s.immediate(made.args[0]) == 0:
        return "blsi", other
    return None


@rule(ops.AND)
def and_(s: X86Selector, value: Value) -> None:
    left, right = value.args
    size = _MASK_SIZES.get(right.aux) if right.op is ops.CONST else None
    if size:
        s.define("mov" if size == 4 else "movzx", (4, size), s.reg(value), s.reg(left))
        return
    if right.op is ops.CONST and right.aux >> 32 == 0 and right.aux >> 31 and value.type.size == 8:
        s.update("and", 4, s.reg(value), s.reg(left), right.aux - (1 << 32))
        return
    if "bmi" in s.features and right.op is not ops.CONST:
        for made, other in ((left, right), (right, left)):
            if found := _bit_manipulation(s, made, other):
                s.define(found[0], word_size(value), s.reg(value), *map(s.reg, found[1:]))
                return
    _two_address(s, "and", value)


@rule(ops.OR)
def or_(s: X86Selector, value: Value) -> None:
    if value.flags & DISJOINT:
        add(s, value)  # which has `lea`
    else:
        _two_address(s, "or", value)


@rule(ops.XOR)
def xor(s: X86Selector, value: Value) -> None:
    if s.immediate(value.args[1]) == -1:
        s.update("not", word_size(value), s.reg(value), s.reg(value.args[0]))
    else:
        _two_address(s, "xor", value)


def _by_cl(s: X86Selector, name: str, size: int, result: Virtual, count: Virtual, *operands: Virtual) -> None:
    s.update(name, size, result, *operands, CL)
    s.demand(Demands([(count, RCX)]))


@rule(*_SHIFTS)
def shift(s: X86Selector, value: Value) -> None:
    left, count = value.args
    name, flagless = _SHIFTS[value.op]
    size, result = word_size(value), s.reg(value)
    if value.op is ops.ASHR and left.op is ops.SHL and left.args[1] is count and count.op is ops.CONST:
        kept = value.type.bits - count.aux
        if kept in (8, 16, 32) and count.aux:
            s.define("movsxd" if kept == 32 else "movsx", (size, kept // 8), result, s.reg(left.args[0]))
            return
    source = s.reg(left) if value.op is ops.SHL else extended(s, left, value.op is ops.ASHR)
    if count.op is not ops.CONST:
        if "bmi2" in s.features:
            s.define(flagless, size, result, source, shift_count(s, count, size))
        else:
            _by_cl(s, name, size, result, shift_count(s, count, size), source)
    elif value.op is ops.SHL and count.aux == 1:
        s.update("add", size, result, source, source)
    else:
        s.update(name, size, result, source, count.aux & 8 * size - 1)


@rule(ops.FSHL, ops.FSHR)
def funnel_shift(s: X86Selector, value: Value) -> None:
    high, low, count = value.args
    size, result, is_left = word_size(value), s.reg(value), value.op is ops.FSHL
    if high is low:
        name, operands = "rol" if is_left else "ror", [s.reg(high)]
    else:
        name, operands = (
            ("shld", [s.reg(high), s.reg(low)]) if is_left else ("shrd", [s.reg(low), s.reg(high)])
        )
    if count.op is not ops.CONST:
        _by_cl(s, name, size, result, shift_count(s, count, size), *operands)
    elif high is low and "bmi2" in s.features:
        s.define("rorx", size, result, operands[0], (-count.aux if is_left else count.aux) % (8 * size))
    else:
        s.update(name, size, result, *operands, count.aux % (8 * size))


@rule(*_KEEPS_FIRST_IF)
def minimum_or_maximum(s: X86Selector, value: Value) -> None:
    left, right = map(s.reg, value.args)
    s.effect("cmp", value.type.size, left, right)
    conditional_move(s, _KEEPS_FIRST_IF[value.op], word_size(value), s.reg(value), left, right)


@rule(ops.ABS)
def absolute(s: X86Selector, value: Value) -> None:
    source, size = s.reg(value.args[0]), word_size(value)
    s.update("cmovs", size, s.reg(value), s.update("neg", size, s.temp(GENERAL, size), source), source)


@rule(ops.BSWAP)
def swap_bytes(s: X86Selector, value: Value) -> None:
    s.update("bswap", word_size(value), s.reg(value), s.reg(value.args[0]))


@rule(ops.CTPOP, ops.CTLZ, ops.CTTZ)
def count_bits(s: X86Selector, value: Value) -> None:
    size, source, result = word_size(value), s.reg(value.args[0]), s.reg(value)
    name, feature = {
        ops.CTPOP: ("popcnt", "popcnt"),
        ops.CTLZ: ("lzcnt", "lzcnt"),
        ops.CTTZ: ("tzcnt", "bmi"),
    }[value.op]
    if feature in s.features:
        s.define(name, size, result, source)
    elif value.op is ops.CTTZ:
        s.update(
            "cmove", size, result, s.define("bsf", size, s.temp(GENERAL, size), source), s.integer(8 * size)
        )
    else:
        position = s.define("bsr", size, s.temp(GENERAL, size), source)
        position = s.update("cmove", size, s.temp(GENERAL, size), position, s.integer(16 * size - 1))
        s.update("xor", size, result, position, 8 * size - 1)


@rule(ops.SELECT)
def select(s: X86Selector, value: Value) -> None:
    condition, if_true, if_false = value.args
    if value.type.is_float:
        select_float(s, value)
    else:
        conditional_move(
            s, set_flags(s, condition), word_size(value), s.reg(value), s.reg(if_true), s.reg(if_false)
        )


@rule(ops.TRUNC)
def truncate_to_bit(s: X86Selector, value: Value) -> None:
    s.update("and", 4, s.reg(value), s.reg(value.args[0]), 1)


@rule(ops.ZEXT)
def zero_extend(s: X86Selector, value: Value) -> None:
    size = value.args[0].type.size
    s.define("mov" if size == 4 else "movzx", (4, size), s.reg(value), s.reg(value.args[0]))


@rule(ops.SEXT)
def sign_extend(s: X86Selector, value: Value) -> None:
    source = value.args[0]
    size = source.type.size
    if source.type is I1:
        s.update("neg", word_size(value), s.reg(value), s.reg(source))
    else:
        s.define(
            "movsxd" if size == 4 else "movsx", (word_size(value), size), s.reg(value), s.operand(source)
        )
