"""Split pointer arithmetic into `base + index * scale + displacement`, for a target to fold into an operand.

An addition is folded only if no register has to hold its result anyway. Otherwise folding saves nothing,
and keeps its operands alive for longer, which in a loop costs a copy of the induction variable.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import dominators
from jitney.ir.flags import DISJOINT
from jitney.ir.values import NOWHERE, signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from jitney.codegen.selector import Selector
    from jitney.ir.values import Value

_REACH = 1 << 30  # well inside 32 bits, to leave room for the frame's own offsets
_MOST_STEPS = 6
_MOST_USERS = 24
_MOST_ENTRIES = 3  # of a loop whose counter is looked for
_LARGEST_STEP = 1 << 16
_ADDRESSING = frozenset((ops.LOAD, ops.STORE, ops.PTR_ADD, ops.MASKED_LOAD, ops.MASKED_STORE))


def split_address(
    s: Selector, pointer: Value, scales: Container[int], mixes: bool, computing: bool = False
) -> tuple[Value, Value | None, int, int]:
    """Base, index, scale and displacement. With `mixes`, one address may have both index and displacement.

    With `computing`, the address is for the instruction that gives `pointer` itself.
    """
    index: Value | None = None
    scale, displacement = 1, 0
    for _ in range(_MOST_STEPS):
        if pointer.op is not ops.PTR_ADD or (index and not mixes):
            break
        base, offset = pointer.args
        if offset.op is ops.CONST:
            total = displacement + signed_constant(offset)
            is_fixed = base.block is NOWHERE or base in s.slots
            if not -_REACH < total < _REACH or not (computing or is_fixed or _only_addresses(pointer)):
                break
            displacement = total
        elif index or (displacement and not mixes):
            break
        elif computing or (s.is_local(pointer) and _only_addresses(pointer)):
            index, scale, displacement = _split_index(s, offset, displacement, scales, mixes)
        else:
            break
        pointer, computing = base, False
    if mixes or not index:
        pointer, back = _after_step(s, pointer)
        displacement += back
    if mixes and index:
        index, back = _after_step(s, index)
        displacement += back * scale
    return pointer, index, scale, displacement


def _split_index(
    s: Selector, offset: Value, displacement: int, scales: Container[int], mixes: bool
) -> tuple[Value, int, int]:
    scale = 1
    for _ in range(_MOST_STEPS):
        op = offset.op
        if len(offset.args) != 2 or offset.args[1].op is not ops.CONST:
            break
        number = signed_constant(offset.args[1])
        if op is ops.SHL and 0 <= number < 64 and scale << number in scales:
            scale <<= number
        elif op is ops.MUL and scale * number in scales:
            scale *= number
        elif (
            mixes and (op is ops.ADD or (op is ops.OR and offset.flags & DISJOINT)) and _feeds_no_phi(offset)
        ):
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


def _after_step(s: Selector, value: Value) -> tuple[Value, int]:
    """A loop counter that has been stepped already, as its new value and what to add to get the old."""
    if value.op is ops.PHI:
        if value not in s.steps:
            s.steps[value] = _step_of(value)
        step, position = s.steps[value]
        if step.block is s.block:
            is_behind = position < s.position
        else:
            is_behind = dominators(s.function).dominates(step.block, s.block)
        if is_behind and step is not value:
            return step, -signed_constant(step.args[1])
    return value, 0


def _step_of(phi: Value) -> tuple[Value, int]:
    """The small constant step that feeds a phi, and its position in its block; or else the phi itself."""
    for step in phi.args[:_MOST_ENTRIES]:
        is_sum = (step.op is ops.ADD or step.op is ops.PTR_ADD) and step.args[0] is phi
        if is_sum and step.args[1].op is ops.CONST and abs(signed_constant(step.args[1])) <= _LARGEST_STEP:
            return step, step.block.values.index(step)
    return phi, 0
