"""Tell a fixed cell apart from an access that starts beyond it and moves away, as in a triangular loop.

    for (j = i + 1; j < n; j++) a[j] -= a[i];        never writes a[i]

Alias analysis sees two unknown places in one array. Their difference, though, is a constant in the first
iteration, and grows by a constant in each.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.opt.loops.induction import step_of
from jitney.opt.operations import accessed_type, constant_factor
from jitney.opt.ranges.linear import (
    SUMS,
    atom,
    exact_form,
    is_sum,
    keeps_number,
    never_wraps,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.memory.alias import Aliases
    from jitney.opt.ranges.linear import Linear

_FORM_DEPTH = 6
# With these, no loop lives long enough for an address to wrap around and come back to the cell.
_LONGEST_STRIDE = 1 << 12
_FARTHEST_START = 1 << 48


def moves_away(loop: SimpleLoop, access: Value, cell: Value, aliases: Aliases) -> bool:
    """Whether an instruction is a plain load or store that never meets `cell`, one at a fixed address."""
    if access.op not in (ops.LOAD, ops.STORE) or access.aux.ordering:
        return False
    if aliases.root(access.args[0]) is not aliases.root(cell.args[0]):
        return False
    distance = _address_form(access.args[0]).minus(_address_form(cell.args[0]))
    stride = 0
    for term, count in distance.terms.items():
        if term.block in loop.blocks:
            step = _constant_step(loop, term)
            if step is None:
                return False
            stride += count * step
            distance = distance.plus(_address_form(loop.first(term)).minus(atom(term)), count)
    if distance.terms or abs(stride) > _LONGEST_STRIDE or abs(distance.offset) > _FARTHEST_START:
        return False
    if distance.offset >= accessed_type(cell).store_size:
        return stride >= 0
    return stride <= 0 and distance.offset + accessed_type(access).store_size <= 0


def _constant_step(loop: SimpleLoop, value: Value) -> int | None:
    if value.op is not ops.PHI or value.block is not loop.header:
        return None
    step = step_of(loop, value)
    if step is None or step.terms or not (value.type.bits == 64 or never_wraps(loop.following(value))):
        return None
    return step.offset


def _address_form(value: Value, depth: int = _FORM_DEPTH) -> Linear:
    """A pointer or an integer modulo 2**64. Unlike `Evolution`, this takes apart what the loop does not change."""
    if value.type.bits < 64 or keeps_number(value):
        return exact_form(value)
    if depth and is_sum(value):
        left, right = (_address_form(arg, depth - 1) for arg in value.args[:2])
        return left.plus(right, SUMS[value.op])
    if depth and (factor := constant_factor(value)) is not None:
        return _address_form(value.args[0], depth - 1).times(factor)
    return atom(value)
