"""Fold pointer arithmetic into `base + index * scale + displacement`.

An addition is folded only if no register has to hold its result anyway. Otherwise folding saves nothing,
and keeps its operands alive for longer, which in a loop costs a copy of the induction variable.
"""

from __future__ import annotations

from jitney.codegen.code import Address
from jitney.ir import ops
from jitney.ir.flags import DISJOINT
from jitney.ir.values import NOWHERE, signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

_REACH = 1 << 30  # well inside 32 bits, to leave room for the frame's own offsets
_SYMBOL_REACH = 1 << 24
_MOST_STEPS = 6
_MOST_USERS = 24
_ADDRESSING = frozenset((ops.LOAD, ops.STORE, ops.PTR_ADD, ops.MASKED_LOAD, ops.MASKED_STORE))


def match_address(s: X86Selector, pointer: Value, size: int, computing: bool = False) -> Address:
    """The memory operand for `pointer`. With `computing`, it is for the `lea` that gives `pointer` itself."""
    index: Value | None = None
    scale, displacement = 1, 0
    for _ in range(_MOST_STEPS):
        if pointer.op is not ops.PTR_ADD:
            break
        base, offset = pointer.args
        if offset.op is ops.CONST:
            total = displacement + signed_constant(offset)
            is_fixed = base.block is NOWHERE or base in s.slots
            if not -_REACH < total < _REACH or not (computing or is_fixed or _only_addresses(pointer)):
                break
            displacement = total
        elif index is None and (computing or (s.is_local(pointer) and _only_addresses(pointer))):
            index, scale, displacement = match_index(s, offset, displacement)
        else:
            break
        pointer, computing = base, False
    pointer, back = s.after_step(pointer)
    displacement += back
    if index:
        index, back = s.after_step(index)
        displacement += back * scale
    address = Address(size, None, index and s.reg(index), scale, displacement)
    if pointer in s.slots:
        address.slot = s.slots[pointer]
    elif (
        pointer.op is ops.GLOBAL
        and not index
        and abs(displacement) < _SYMBOL_REACH
        and s.symbols.is_near(pointer)
    ):
        address.symbol = s.symbols.label(pointer)
    else:
        address.base = s.reg(pointer)
    return address


def match_index(s: X86Selector, offset: Value, displacement: int) -> tuple[Value, int, int]:
    """Write `offset + displacement` as index, scale and displacement."""
    scale = 1
    for _ in range(_MOST_STEPS):
        op = offset.op
        if len(offset.args) != 2 or offset.args[1].op is not ops.CONST:
            break
        number = signed_constant(offset.args[1])
        if op is ops.SHL and 0 <= number <= 3 and scale << number <= 8:
            scale <<= number
        elif op is ops.MUL and scale * number in (1, 2, 4, 8):
            scale *= number
        elif (op is ops.ADD or (op is ops.OR and offset.flags & DISJOINT)) and _feeds_no_phi(offset):
            if not -_REACH < displacement + number * scale < _REACH or not s.is_local(offset):
                break
            displacement += number * scale
        else:
            break
        offset = offset.args[0]
    return offset, scale, displacement


def _only_addresses(pointer: Value) -> bool:
    if len(pointer.users) <= _MOST_USERS:
        for user in pointer.users:
            if user.op not in _ADDRESSING or user.args[0] is not pointer:
                return False
    return True


def _feeds_no_phi(value: Value) -> bool:
    return len(value.users) <= _MOST_USERS and all(user.op is not ops.PHI for user in value.users)
