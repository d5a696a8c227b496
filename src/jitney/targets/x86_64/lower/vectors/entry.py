"""Selection of vector values, which by now are loads, stores, casts and single instructions.

What is left to decide needs to know how often a value is used: folding a load into its user, a blend or
an `and` of masks into the mask of the instruction before it, and a tree of logic into one `vpternlog`.
"""

from __future__ import annotations

from jitney.codegen.code import GENERAL, MASK, VECTOR
from jitney.codegen.legalize.vectors.known import is_all_ones, is_zero
from jitney.codegen.legalize.vectors.registers import constant_bits
from jitney.codegen.uses import dies_here, is_private
from jitney.ir import ops
from jitney.targets.x86_64.isa.registers import K
from jitney.targets.x86_64.lower.vectors.instructions import (
    BLEND,
    INSTRUCTION,
    SUFFIXES,
    is_mask,
    mnemonic,
    suffix,
)
from jitney.targets.x86_64.lower.vectors.traits import (
    ACCUMULATES,
    COMMUTES,
    LEGACY_ONLY,
    MASKABLE,
    NO_MEMORY,
    SHIFTS,
    traits,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.codegen.code import Address, Virtual
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

# The module and function that select the rarer operations, by the operation's name
_ELSEWHERE = {
    ops.MASKED_LOAD.name: ("vectors.masked_memory", "select_load"),
    ops.MASKED_STORE.name: ("vectors.masked_memory", "select_store"),
    ops.GATHER.name: ("vectors.masked_memory", "select_indexed"),
    ops.SCATTER.name: ("vectors.masked_memory", "select_indexed"),
    "x86.special": ("special", "select"),
}
_LOGIC = {"vpand": 0b1000, "vpandn": 0b0010, "vpor": 0b1110, "vpxor": 0b0110}  # bit 2*first + second
_SWAPPED_INTEGER_CODES = (0, 6, 5, 3, 4, 2, 1, 7)
_SWAPPED_FLOAT_CODES = (0, 14, 13, 3, 4, 10, 9, 7, 8, 6, 5, 11, 12, 2, 1, 15)
_LANE_BYTES = {letter: bits // 8 for bits, letter in SUFFIXES.items()}
_TERNARY_INPUTS = (0xF0, 0xCC, 0xAA)  # the truth tables of vpternlog's three operands


def bank_and_size(s: X86Selector, type: Type) -> tuple[int, int]:
    return (MASK, 8) if is_mask(type) else (VECTOR, type.size)


def same_bits(s: X86Selector, value: Value) -> Value | None:
    return value.args[0] if value.op is ops.BITCAST else None


def materialize(s: X86Selector, value: Value) -> Virtual:
    type = value.type
    bits = 0 if value.op is ops.UNDEF else constant_bits(value)
    if is_mask(type):
        if not bits or is_all_ones(value):
            name = "kxnorq" if bits else "kxorq"
            return s.constant(name, MASK, 8, (name, 8, (None, K[0], K[0])))
        memory = s.pooled(bits.to_bytes(8, "little"))
        return s.constant(("mask", bits), MASK, 8, ("kmovq", 8, (None, memory)))
    if is_all_ones(value) and type.size < 64 and not s.machine.has_masks:
        recipe = (s.v + "pcmpeqd", type.size, (None,) * (2 + s.avx))
        return s.constant(("ones", type.size), VECTOR, type.size, recipe, s.pooled(b"\xff" * type.size))
    return s.from_pool(bits.to_bytes(type.size, "little"))


def select(s: X86Selector, value: Value) -> None:
    op, args = value.op, value.args
    if op is INSTRUCTION:
        _select_instruction(s, value)
    elif op is ops.LOAD:
        s.define(s.v + "movups", value.type.size, s.reg(value), s.address(args[0], value.type.size))
    elif op is ops.STORE:
        _select_store(s, *args)
    elif op is BLEND:
        _select_blend(s, value)
    elif op.name in _ELSEWHERE:
        module, function = _ELSEWHERE[op.name]
        getattr(__import__(f"jitney.targets.x86_64.lower.{module}", fromlist=[function]), function)(s, value)
    else:
        raise s.refuse(f"jitney cannot compile {value.aux if op is ops.INTRINSIC else op.name} for x86-64")


def _foldable_load(s: X86Selector, value: Value, size: int) -> Value | None:
    """The load that gives at least the low `size` bytes of an operand, if it can be folded."""
    if (
        mnemonic(value) in ("movd", "movq")
        and value.type.is_vector
        and size <= value.aux[1][1]
        and is_private(s, value)
    ):
        value = value.args[0]
    if value.op is not ops.LOAD or value.type.size < size or not s.can_fold_load(value):
        return None
    return value if size < 16 or s.avx or value.aux.align >= 16 else None


def _operand(s: X86Selector, value: Value, size: int) -> Virtual | Address:
    load = _foldable_load(s, value, size)
    return s.address(load.args[0], size) if load else s.reg(value)


def _can_write_memory(value: Value) -> bool:
    """Whether this is an instruction that cuts a register down to just the bytes of its result."""
    name = mnemonic(value)
    if name.startswith("vpmov") and name[-2] in _LANE_BYTES and name[-1] in _LANE_BYTES:
        return bool(value.aux[1][1] // _LANE_BYTES[name[-2]] * _LANE_BYTES[name[-1]] == value.type.size)
    return name.startswith("vextract")


def _select_store(s: X86Selector, pointer: Value, data: Value) -> None:
    size = data.type.size
    if _can_write_memory(data) and is_private(s, data):
        name, (_, source_size), immediates = data.aux
        s.effect(name, source_size, s.address(pointer, size), s.reg(data.args[0]), *immediates)
    else:
        s.effect(s.v + "movups", size, s.address(pointer, size), s.reg(data))


def _select_instruction(s: X86Selector, value: Value) -> None:
    name, result = value.aux[0], s.reg(value)
    if name[:-1] in _LOGIC and _select_ternary_logic(s, value):
        return
    if name[:-1] == "kand":
        for mask, comparison in (value.args, value.args[::-1]):
            if _takes_mask(s, comparison, comparison.type):
                return _emit(s, comparison, result, [s.reg(mask)])
    _emit(s, value, result)


def _emit(
    s: X86Selector,
    value: Value,
    result: Virtual,
    mask: list[Any] | None = None,
    merged: Virtual | None = None,
) -> None:
    """The instruction of a value, into any register. With a mask, the lanes that are off keep `merged`."""
    name, (result_size, *arg_sizes), immediates = value.aux
    args, kind = value.args, traits(name)
    if name.startswith(("vfm", "vfnm")):
        name, args = _order_fused(s, name, args, arg_sizes[0])
    elif kind & COMMUTES and _foldable_load(s, args[0], arg_sizes[0]):
        args = args[::-1]
    elif name.startswith(("vpcmp", "cmpp")) and s.avx and _foldable_load(s, args[0], arg_sizes[0]):
        swapped = _SWAPPED_INTEGER_CODES if name[0] == "v" else _SWAPPED_FLOAT_CODES
        args, immediates = args[::-1], (swapped[immediates[0] & 15] | immediates[0] & 16,)
    operands: list[Any] = [s.reg(arg) for arg in args[:-1]]
    is_in_register = kind & NO_MEMORY or (name in ("movd", "movq") and result.bank == GENERAL)
    is_in_register = is_in_register or (name == "insertps" and arg_sizes[-1] > 4)  # memory has only one lane
    operands.append(s.reg(args[-1]) if is_in_register else _operand(s, args[-1], arg_sizes[-1]))
    sizes = [_register_size(result, result_size), *map(_register_size, operands, arg_sizes)]
    rest = [*immediates, mask] if mask else immediates
    is_sse = name[0] not in "vk" and not kind & LEGACY_ONLY
    is_two_address = result.bank == VECTOR and (len(args) > 1 or kind & SHIFTS) and name[0] != "v"
    if kind & ACCUMULATES or (is_two_address and not (is_sse and s.avx)):
        del sizes[1]
        sizes += [0] * len(rest)
        s.update(name, tuple(sizes), result, *operands, *rest, commutes=bool(kind & COMMUTES))
        return
    name, sizes = s.v * is_sse + name, sizes + [0] * len(rest)
    if merged:
        s.update(name, tuple(sizes), result, merged, *operands, *rest)
    else:
        s.define(name, tuple(sizes), result, *operands, *rest)


def _register_size(operand: Any, size: int) -> int:
    bank = getattr(operand, "bank", VECTOR)
    return max(size, 4) if bank == GENERAL else 8 if bank == MASK else size


def _order_fused(s: X86Selector, name: str, args: list[Value], size: int) -> tuple[str, list[Value]]:
    """The form of a multiply-add that overwrites a dying operand, and has a load last."""
    left, right, addend = args
    if _foldable_load(s, left, size) or (dies_here(s, right) and not _foldable_load(s, right, size)):
        left, right = right, left
    if _foldable_load(s, right, size) and dies_here(s, left) and not dies_here(s, addend):
        order, args = "132", [left, addend, right]
    elif dies_here(s, left) and (_foldable_load(s, addend, size) or not dies_here(s, addend)):
        order, args = "213", [left, right, addend]
    else:
        order, args = "231", [addend, left, right]
    return name[:-2] + order + name[-2:], args


def _takes_mask(s: X86Selector, value: Value, type: Type) -> bool:
    """Whether an instruction can be redone here under a mask with one bit for each lane of the type."""
    if value.op is not INSTRUCTION or value.type is not type or not is_private(s, value):
        return False
    name = mnemonic(value)
    has_those_lanes = is_mask(type) or (name.endswith(suffix(type)) and not name.startswith("cmpp"))
    return has_those_lanes and bool(traits(name) & MASKABLE)


def _select_blend(s: X86Selector, value: Value) -> None:
    condition, if_true, if_false = value.args
    type, result, mask = value.type, s.reg(value), s.reg(condition)
    if _takes_mask(s, if_true, type):
        if is_zero(if_false):
            _emit(s, if_true, result, [mask, "z"])
        else:
            _emit(s, if_true, result, [mask], s.reg(if_false))
    elif is_zero(if_false):
        s.define(f"vmovdqu{type.lane.bits}", type.size, result, _operand(s, if_true, type.size), [mask, "z"])
    else:
        name = "vpblendm" + SUFFIXES[type.lane.bits]
        s.define(name, type.size, result, s.reg(if_false), _operand(s, if_true, type.size), [mask])


def _select_ternary_logic(s: X86Selector, root: Value) -> bool:
    """Take in operands that are logic too, for as long as three inputs are enough."""
    size, absorbed = root.type.size, [root]
    inputs = _inputs(absorbed)
    for node in absorbed:
        for arg in node.args:
            is_logic = mnemonic(arg)[:-1] in _LOGIC and arg.type.size == size
            if is_logic and is_private(s, arg) and len(_inputs([*absorbed, arg])) <= 3 and len(absorbed) < 8:
                absorbed.append(arg)
                inputs = _inputs(absorbed)
    if len(absorbed) == 1 or not inputs:
        return False
    inputs.sort(key=lambda value: 2 if _foldable_load(s, value, size) else not dies_here(s, value))
    tables = dict(zip(inputs, _TERNARY_INPUTS))
    for node in reversed(absorbed):
        first, second = (tables.get(arg, 0xFF) for arg in node.args)
        function = _LOGIC[node.aux[0][:-1]]
        rows = [function >> (first >> row & 1) * 2 + (second >> row & 1) & 1 for row in range(8)]
        tables[node] = sum([bit << row for row, bit in enumerate(rows)])
    last = _operand(s, inputs[2], size) if len(inputs) == 3 else s.reg(inputs[0])
    middle = s.reg(inputs[min(len(inputs), 2) - 1])
    s.update("vpternlogd", size, s.reg(root), s.reg(inputs[0]), middle, last, tables[root])
    return True


def _inputs(nodes: list[Value]) -> list[Value]:
    return list(
        {arg: None for node in nodes for arg in node.args if arg not in nodes and not is_all_ones(arg)}
    )
