"""Rules for integer arithmetic."""

from __future__ import annotations

from jitney.codegen.code import GENERAL
from jitney.codegen.rules import shift_count, word_size
from jitney.ir import ops
from jitney.ir.types import I1, I32
from jitney.targets.aarch64.isa.registers import Name, Shift
from jitney.targets.aarch64.lower.conditions import as_chain, needs_flags, set_flags
from jitney.targets.aarch64.lower.immediates import is_arithmetic_immediate, is_logical_immediate
from jitney.targets.aarch64.lower.operands import (
    SHIFTS,
    WIDTH_LETTERS,
    arithmetic_operand,
    extended,
    is_constant_rotation,
    is_constant_shift,
    is_extension,
    is_inverted,
    logical_operand,
    shifted_operand,
)
from jitney.targets.aarch64.lower.selector import rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

_LOGIC = {ops.AND: ("and", "bic"), ops.OR: ("orr", "orn"), ops.XOR: ("eor", "eon")}
# An operation, the test for its carry, the instruction that sets the flag, and the one that takes it in
_CARRIES = {
    ops.ADD: (ops.UADD_OVERFLOWS, "cmn", "adc"),
    ops.SUB: (ops.USUB_OVERFLOWS, "cmp", "sbc"),
}


def _is_plain_product(s: AArch64Selector, value: Value) -> bool:
    return s.is_ours(value, ops.MUL) and not _shift_and_add(s.number(value.args[1]))


def _shift_and_add(factor: int | None) -> int:
    """For a factor of one more than a power of two, the power."""
    return (factor - 1).bit_length() - 1 if factor and factor > 2 and (factor - 1).bit_count() == 1 else 0


def _narrow_factors(s: AArch64Selector, product: Value) -> tuple[str, list[Virtual]]:
    """The two factors; with "s" or "u" if a widening multiplication can take them as 32 bits."""
    left, right = product.args
    if left.op in (ops.SEXT, ops.ZEXT) and left.args[0].type is I32 and s.is_local(left):
        sign, number = "s" if left.op is ops.SEXT else "u", s.number(right)
        if right.op is left.op and right.args[0].type is I32:
            return sign, [s.reg(left.args[0]), s.reg(right.args[0])]
        if number is not None and 0 <= number < 1 << 31:
            return sign, [s.reg(left.args[0]), s.reg(right)]
    return "", [s.reg(left), s.reg(right)]


@rule(ops.ADD, ops.SUB, ops.PTR_ADD)
def add_or_subtract(s: AArch64Selector, value: Value) -> None:
    if value in s.absorbed:
        return
    left, right = value.args
    size, result, number = word_size(value), s.reg(value), s.number(right)
    name = "sub" if value.op is ops.SUB else "add"
    if number is not None and left in s.slots:
        s.define("slot", 8, result, s.slots[left], number)
        return
    if number is not None and is_arithmetic_immediate(abs(number)):
        s.define("add" if (name == "add") == (number >= 0) else "sub", size, result, s.reg(left), abs(number))
        return
    if _with_carry(s, value):
        return
    if name == "add" and _can_be_folded(s, left) and not _is_plain_product(s, right):
        left, right = right, left
    if _is_plain_product(s, right):
        sign, factors = _narrow_factors(s, right)
        sizes = (8, 4, 4, 8) if sign else size
        s.define(f"{sign}m{name}l" if sign else "m" + name, sizes, result, *factors, s.reg_or_zero(left))
    elif name == "add" and s.is_ours(right, ops.ZEXT) and _is_fresh_condition(s, right.args[0]):
        s.define("cinc", size, result, s.reg(left), Name(set_flags(s, right.args[0])))
    elif name == "sub" and s.number(left) == 0:
        tail_sizes, operands = shifted_operand(s, right)
        s.define("neg", (size, *tail_sizes), result, *operands)
    else:
        tail_sizes, operands = arithmetic_operand(s, right)
        s.define(name, (size, size, *tail_sizes), result, s.reg(left), *operands)


def _can_be_folded(s: AArch64Selector, term: Value) -> bool:
    return (
        _is_plain_product(s, term)
        or is_constant_shift(s, term)
        or is_extension(s, term)
        or s.low_bytes(term) > 0
        or (s.is_ours(term, ops.ZEXT) and _is_fresh_condition(s, term.args[0]))
    )


def _is_fresh_condition(s: AArch64Selector, value: Value) -> bool:
    """Whether this is an i1 that is best had from the flags, and that nothing else wants in a register."""
    return value.type is I1 and s.is_ours(value, value.op) and needs_flags(s, value)


def _with_carry(s: AArch64Selector, value: Value) -> bool:
    """Select the upper word of a wide sum or difference, `(a + b) + carry`, if this is one."""
    test, setter, name = _CARRIES.get(value.op, (None, "", ""))
    words, carry = value.args
    if not (test and s.is_ours(words, value.op) and s.is_ours(carry, ops.ZEXT)):
        return False
    if not s.is_ours(carry.args[0], test):
        return False
    low_words = carry.args[0].args
    s.effect(setter, word_size(low_words[0]), *map(s.reg, low_words))
    s.define(name, word_size(value), s.reg(value), *map(s.reg_or_zero, words.args))
    return True


@rule(ops.MUL)
def multiply(s: AArch64Selector, value: Value) -> None:
    if value in s.absorbed:
        return
    if power := _shift_and_add(s.number(value.args[1])):
        source = s.reg(value.args[0])
        s.define("add", word_size(value), s.reg(value), source, source, Shift("lsl", power))
    else:
        sign, factors = _narrow_factors(s, value)
        s.define(
            sign + "mull" if sign else "mul", (8, 4, 4) if sign else word_size(value), s.reg(value), *factors
        )


@rule(ops.UMUL_HIGH, ops.SMUL_HIGH)
def multiply_high(s: AArch64Selector, value: Value) -> None:
    sign, factors = "u" if value.op is ops.UMUL_HIGH else "s", map(s.reg, value.args)
    if value.type is I32:
        s.define("lsr", 8, s.reg(value), s.define(sign + "mull", (8, 4, 4), s.temp(GENERAL, 8), *factors), 32)
    else:
        s.define(sign + "mulh", 8, s.reg(value), *factors)


@rule(ops.SDIV, ops.UDIV, ops.SREM, ops.UREM)
def divide(s: AArch64Selector, value: Value) -> None:
    signed, size = value.op is ops.SDIV or value.op is ops.SREM, word_size(value)
    dividend, divisor = (extended(s, arg, signed) for arg in value.args)
    is_remainder = value.op is ops.SREM or value.op is ops.UREM
    quotient = s.temp(GENERAL, size) if is_remainder else s.reg(value)
    s.define("sdiv" if signed else "udiv", size, quotient, dividend, divisor)
    if is_remainder:
        s.define("msub", size, s.reg(value), quotient, divisor, dividend)


@rule(*_LOGIC)
def logic(s: AArch64Selector, value: Value) -> None:
    left, right = value.args
    size, result = word_size(value), s.reg(value)
    name, inverting = _LOGIC[value.op]
    chain = as_chain(s, value)
    if chain and _is_fresh_condition(s, chain[2]):
        s.define("cset", 4, result, Name(set_flags(s, value)))
    elif is_inverted(s, value):
        s.define("mvn", size, result, s.reg(left))
    elif right.op is ops.CONST and is_logical_immediate(right.aux, size):
        if name != "and" or not _bit_field(s, result, left, right.aux):
            s.define(name, size, result, s.reg(left), right.aux)
    else:
        is_moved = is_constant_shift(s, left) or is_constant_rotation(s, left)
        if is_inverted(s, left) or (is_moved and not is_inverted(s, right)):
            left, right = right, left
        if is_inverted(s, right):
            name, right = inverting, right.args[0]
        sizes, operands = logical_operand(s, right)
        s.define(name, (size, size, *sizes), result, s.reg(left), *operands)


def _bit_field(s: AArch64Selector, result: Virtual, value: Value, mask: int) -> bool:
    """Select `value & mask` as one move of a run of bits, if the value is a shift that suits the mask."""
    if value.op is ops.TRUNC and value.args[0].op is ops.LSHR and s.is_local(value):
        value = value.args[0]
    if not is_constant_shift(s, value):
        return False
    size, amount = word_size(value), value.args[1].aux
    field = mask >> amount if value.op is ops.SHL else mask
    width = field.bit_length()
    if not field or field != (1 << width) - 1 or amount + width > 8 * size:
        return False
    s.define("ubfiz" if value.op is ops.SHL else "ubfx", size, result, s.reg(value.args[0]), amount, width)
    return True


@rule(*SHIFTS)
def shift(s: AArch64Selector, value: Value) -> None:
    left, count = value.args
    size, result, bits = word_size(value), s.reg(value), value.type.bits
    if count.op is not ops.CONST:
        source = s.reg(left) if value.op is ops.SHL else extended(s, left, value.op is ops.ASHR)
        s.define(SHIFTS[value.op], size, result, source, shift_count(s, count, size))
        return
    amount = count.aux % bits
    if value.op is ops.SHL:
        if is_extension(s, left) and amount:
            width = min(left.args[0].type.bits, 8 * size - amount)
            s.define(
                "sbfiz" if left.op is ops.SEXT else "ubfiz", size, result, s.reg(left.args[0]), amount, width
            )
        else:
            s.define("lsl", size, result, s.reg(left), amount)
        return
    start = amount
    if left.op is ops.SHL and is_constant_shift(s, left) and left.args[1].aux <= amount:
        left, start = left.args[0], amount - left.args[1].aux
    s.define("sbfx" if value.op is ops.ASHR else "ubfx", size, result, s.reg(left), start, bits - amount)


@rule(ops.FSHL, ops.FSHR)
def funnel_shift(s: AArch64Selector, value: Value) -> None:
    high, low = map(s.reg, value.args[:2])
    count, size, result = value.args[2], word_size(value), s.reg(value)
    is_left = value.op is ops.FSHL
    if count.op is ops.CONST:
        amount = (-count.aux if is_left else count.aux) % (8 * size)
        s.define("extr", size, result, high, high if is_left and not amount else low, amount)
        return
    steps = shift_count(s, count, size)
    if value.args[0] is value.args[1]:
        s.define(
            "ror",
            size,
            result,
            high,
            s.define("neg", size, s.temp(GENERAL, size), steps) if is_left else steps,
        )
        return
    # The other half moves by one and then by the inverted count, which is right for a count of zero too.
    (main, forward), (other, back) = ((high, "lsl"), (low, "lsr"))[:: 1 if is_left else -1]
    temps = [s.temp(GENERAL, size) for _ in range(4)]
    s.define(
        back, size, temps[2], s.define(back, size, temps[0], other, 1), s.define("mvn", size, temps[1], steps)
    )
    s.define("orr", size, result, s.define(forward, size, temps[3], main, steps), temps[2])


@rule(ops.BSWAP, ops.BITREVERSE, ops.CTLZ, ops.CTTZ)
def on_bits(s: AArch64Selector, value: Value) -> None:
    size, source = word_size(value), s.reg(value.args[0])
    if value.op is ops.CTTZ:
        source = s.define("rbit", size, s.temp(GENERAL, size), source)
    s.define({ops.BSWAP: "rev", ops.BITREVERSE: "rbit"}.get(value.op, "clz"), size, s.reg(value), source)


@rule(ops.TRUNC)
def truncate_to_bit(s: AArch64Selector, value: Value) -> None:
    s.define("and", 4, s.reg(value), s.reg(value.args[0]), 1)


@rule(ops.ZEXT)
def zero_extend(s: AArch64Selector, value: Value) -> None:
    size = value.args[0].type.size
    s.define("mov" if size == 4 else "uxt" + WIDTH_LETTERS[size], 4, s.reg(value), s.reg(value.args[0]))


@rule(ops.SEXT)
def sign_extend(s: AArch64Selector, value: Value) -> None:
    source, size = value.args[0], word_size(value)
    if _is_fresh_condition(s, source):
        s.define("csetm", size, s.reg(value), Name(set_flags(s, source)))
    elif source.type is I1:
        s.define("neg", size, s.reg(value), s.reg(source))
    elif s.can_fold_load(source):
        s.define(
            "ldrs" + WIDTH_LETTERS[source.type.size],
            size,
            s.reg(value),
            s.address(source.args[0], source.type.size),
        )
    else:
        s.define("sxt" + WIDTH_LETTERS[source.type.size], (size, 4), s.reg(value), s.reg(source))
