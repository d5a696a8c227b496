"""Selection of vector values, which by now are loads, stores, casts and single instructions.

What is left to decide needs to know how often a value is used: joining an instruction with its only user,
as `mul` and `add` into `mla`, and choosing which operand a bitwise select overwrites.
"""

from __future__ import annotations

from jitney.codegen.code import VECTOR
from jitney.codegen.legalize.vectors.registers import constant_bits
from jitney.codegen.uses import dies_here, is_private
from jitney.ir import ops
from jitney.targets.aarch64.isa.registers import Shift
from jitney.targets.aarch64.lower.vectors.instructions import (
    INSTRUCTION,
    LETTERS,
    STRUCTURES,
    UPDATE,
    mnemonic,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.codegen.code import Address, Recipe, Virtual
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

_SCALAR_SIZES = {"w": 4, "x": 8, **{letter: bits // 8 for bits, letter in LETTERS.items()}}
_LONG = [sign + "{}" + upper for sign in "su" for upper in ("", "2")]
# An addition or subtraction, the instruction that gives its right operand, and the one that does both
_ACCUMULATING = {
    ("add", "mul"): "mla", ("sub", "mul"): "mls", ("add", "ushr"): "usra", ("add", "sshr"): "ssra",
    ("add", "uabd"): "uaba", ("add", "sabd"): "saba", ("add", "uaddlp"): "uadalp", ("add", "saddlp"): "sadalp",
    **{("add", form.format("mull")): form.format("mlal") for form in _LONG},
    **{("sub", form.format("mull")): form.format("mlsl") for form in _LONG},
}  # fmt: skip
_BY_ELEMENT = frozenset(("fmul", "fmla", "fmls", "mul", "mla", "mls"))


def bank_and_size(s: AArch64Selector, type: Type) -> tuple[int, int]:
    return VECTOR, type.size


def same_bits(s: AArch64Selector, value: Value) -> Value | None:
    return value.args[0] if value.op is ops.BITCAST else None


def materialize(s: AArch64Selector, value: Value) -> Virtual:
    data = (0 if value.op is ops.UNDEF else constant_bits(value)).to_bytes(16, "little")
    recipe = _move_immediate(data) if any(data) else None
    return s.constant(data, VECTOR, 16, recipe) if recipe else s.from_pool(data)


def _move_immediate(data: bytes) -> Recipe | None:
    """`movi` repeats one byte, shifted within lanes of zeros, and `mvni` within lanes of ones."""
    if data == data[:1] * 16:
        return "movi", ("16b", 0), (None, data[0])
    for size, arrangement in ((2, "8h"), (4, "4s")):
        if data == data[:size] * (16 // size):
            for name, flip in (("movi", 0), ("mvni", 0xFF)):
                marked = [(at, byte ^ flip) for at, byte in enumerate(data[:size]) if byte != flip]
                if len(marked) == 1:
                    return name, (arrangement, 0, 0), (None, marked[0][1], Shift("lsl", 8 * marked[0][0]))
    if data[:8] == data[8:] and set(data) == {0, 0xFF}:
        return "movi", ("2d", 0), (None, int.from_bytes(data[:8], "little"))
    return None


def select(s: AArch64Selector, value: Value) -> None:
    op, args = value.op, value.args
    if op is INSTRUCTION:
        if not (_select_accumulating(s, value) or _select_narrowing_shift(s, value)):
            _emit(s, s.reg(value), None, args, *value.aux)
    elif op is UPDATE:
        _select_update(s, value)
    elif op is ops.LOAD:
        s.define("ldr", 16, s.reg(value), _address(s, args[0]))
    elif op is ops.STORE:
        s.effect("str", 16, s.reg(args[1]), _address(s, args[0]))
    elif op in STRUCTURES:
        from jitney.targets.aarch64.lower.vectors import structures

        structures.select(s, value)
    else:
        raise s.refuse(f"jitney cannot compile {value.aux if op is ops.INTRINSIC else op.name} for AArch64")


def _address(s: AArch64Selector, pointer: Value) -> Address:
    """If neighbours are reached from this pointer, it has a register anyway, and they can be paired."""
    return s.address(pointer, 16, indexed=all(user.op is not ops.PTR_ADD for user in pointer.users))


def _emit(
    s: AArch64Selector,
    result: Virtual,
    old: Value | None,
    args: Sequence[Value],
    name: str,
    views: tuple[str, ...],
    immediates: tuple[int, ...],
) -> None:
    if name in _BY_ELEMENT:
        args, views = _by_element(s, args, views)
    sizes = (*[_SCALAR_SIZES.get(view, view) for view in views], *[0] * len(immediates))
    if old is None:
        s.define(name, sizes, result, *map(s.reg, args), *immediates)
    else:
        s.update(name, sizes, result, s.reg(old), *map(s.reg, args), *immediates)


def _by_element(
    s: AArch64Selector, factors: Sequence[Value], views: tuple[str, ...]
) -> tuple[Sequence[Value], tuple[str, ...]]:
    """A multiplication can read its last factor from one lane, in place of a register of copies of that."""
    if views[0] in ("4s", "2d"):
        for whole, copies in (factors, factors[::-1]):
            is_lane = mnemonic(copies) == "dup" and copies.aux[1][0] == views[0] and "[" in copies.aux[1][1]
            if is_lane and copies.block is s.block and whole is not copies:
                return (whole, copies.args[0]), (*views[:2], copies.aux[1][1])
    return factors, views


def _is_spent(s: AArch64Selector, value: Value) -> bool:
    """A phi of this block most likely takes the result next time round, and wants it in its own register."""
    return dies_here(s, value) or (value.op is ops.PHI and value.block is s.block)


def _select_update(s: AArch64Selector, value: Value) -> None:
    (old, *args), (name, views, immediates) = value.args, value.aux
    if name == "bit" and not _is_spent(s, old):
        if_true, mask = args
        if _is_spent(s, if_true):
            name, old, args = "bif", if_true, [old, mask]
        elif dies_here(s, mask):
            name, old, args = "bsl", mask, [if_true, old]
    _emit(s, s.reg(value), old, args, name, views, immediates)


def _select_accumulating(s: AArch64Selector, value: Value) -> bool:
    outer, views, _ = value.aux
    for total, term in (value.args, value.args[::-1])[: {"add": 2, "sub": 1}.get(outer, 0)]:
        name = _ACCUMULATING.get((outer, mnemonic(term)))
        if name and term.aux[1][0] == views[0] and is_private(s, term):
            _emit(s, s.reg(value), total, term.args, name, *term.aux[1:])
            return True
    return False


def _select_narrowing_shift(s: AArch64Selector, value: Value) -> bool:
    (name, views, _), shift = value.aux, value.args[0]
    if name != "xtn" or mnemonic(shift) not in ("ushr", "sshr") or shift.aux[1][0] != views[1]:
        return False
    if shift.aux[2][0] > value.type.lane.bits or not is_private(s, shift):
        return False
    _emit(s, s.reg(value), None, shift.args, "shrn", views, shift.aux[2])
    return True
