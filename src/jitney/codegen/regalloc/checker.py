"""Judge an allocation without running it, as regalloc2's checker does.

Data flow finds the values that each register and slot holds on every path to each instruction. The
allocation is right if every read finds its value in the place that it was told to look.
"""

from __future__ import annotations

from jitney.codegen.code import Move, Virtual

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.backend import Backend
    from jitney.codegen.code import Instruction, MachineBlock, MachineFunction, Place

    Contents = dict[Place, frozenset[Virtual]]

_NOTHING: frozenset[Virtual] = frozenset()


class BadAllocation(AssertionError):
    """A fault in jitney itself."""


def check_allocation(function: MachineFunction, backend: Backend) -> None:
    # What is known only shrinks, so a read that fails on the way would also fail at the fixed point.
    at_entry: dict[MachineBlock, Contents] = {function.order[0]: {}}
    pending = {function.order[0]: None}
    while pending:
        block = next(iter(pending))
        del pending[block]
        holds = dict(at_entry[block])
        for step in block.final:
            if not isinstance(step, Move):
                _run(step, holds, backend)
            elif step.needed:
                source = step.source
                holds[step.target] = (
                    frozenset((source,)) if isinstance(source, Virtual) else holds.get(source, _NOTHING)
                )
        for succ in block.succs:
            arriving = _cross_edge(block, succ, holds)
            known = at_entry.get(succ)
            if known is not None:
                arriving = {
                    place: both for place in known if (both := known[place] & arriving.get(place, _NOTHING))
                }
            if arriving != known:
                at_entry[succ] = arriving
                pending[succ] = None


def _expect(holds: Contents, place: Place, value: Virtual, reader: str) -> None:
    if place is not value and value not in holds.get(place, _NOTHING):
        held = sorted(other.number for other in holds.get(place, _NOTHING))
        raise BadAllocation(f"{reader} wants v{value.number} in {place}, which holds {held}")


def _run(instruction: Instruction, holds: Contents, backend: Backend) -> None:
    reads = list(zip(instruction.uses, instruction.places, strict=True))
    writes = [(value, value.born) for value in instruction.defs]
    if instruction.tied:
        reads.append((instruction.tied, instruction.defs[0].born))
    if demands := instruction.demands:
        if demands.early and {*instruction.places} & {
            value.born for value in instruction.defs[bool(instruction.tied) :]
        }:
            raise BadAllocation(f"{instruction.name} overwrites an operand too early")
        reads += [*demands.inputs, *zip(demands.anywhere, demands.found, strict=True)]
        writes += demands.outputs
    for value, place in reads:
        _expect(holds, place, value, instruction.name)
    for place, held in list(holds.items()):
        if demands and isinstance(place, int):
            if demands.clobbers >> place & 1:
                held = _NOTHING
            elif demands.is_call:
                held = frozenset(value for value in held if backend.preserved(value) >> place & 1)
        holds[place] = held.difference(value for value, _ in writes)
    for value, place in writes:
        holds[place] = frozenset((value,))


def _cross_edge(pred: MachineBlock, succ: MachineBlock, holds: Contents) -> Contents:
    if not succ.phis:
        return holds
    index = succ.preds.index(pred)
    for phi, args in succ.phis:
        _expect(holds, phi.born, args[index], "a phi")
    phis = {phi for phi, _ in succ.phis}
    return {
        place: (held - phis).union(phi for phi, args in succ.phis if args[index] in held)
        for place, held in holds.items()
    }
