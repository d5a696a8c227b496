"""Settle the order of the blocks after allocation, and which of them need the stack frame.

The optimizer's order stands. Blocks that turned out empty are bypassed, and each block that the allocator
put on an edge goes where it costs the fewest taken jumps.
"""

from __future__ import annotations

from jitney.codegen.code import Address, Instruction, Move, Slot
from jitney.codegen.regalloc.edges import split_edge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.backend import Backend
    from jitney.codegen.code import MachineBlock, MachineFunction, Place

_MOST_PROLOGUES = 3
_LONGEST_DISPATCH, _LONGEST_LATCH = 8, 5
_SIMPLE_FRAME = 2048  # a larger one may need a scratch register to build


def lay_out(function: MachineFunction, backend: Backend, level: int) -> None:
    frame_size = function.outgoing_size + sum([slot.size + slot.align for slot in function.slots])
    if (
        level
        and frame_size < _SIMPLE_FRAME
        and not function.needs_frame_pointer
        and not function.source.labels
    ):
        _delay_frame(function.order[0], backend.callee_saved)
    number = {block: index for index, block in enumerate(function.layout)}
    before: dict[MachineBlock, MachineBlock] = {}
    after: dict[MachineBlock, list[MachineBlock]] = {}
    last = []
    for pred in function.layout:
        for index, edge in enumerate(pred.succs):
            if edge.source:
                continue
            target = edge.succs[0]
            if _is_empty(edge):
                pred.succs[index] = target
            elif number[target] == number[pred] + 1:
                after.setdefault(pred, []).append(edge)
            elif target not in before and _may_precede(edge, target, number[target] <= number[pred]):
                before[target] = edge
            elif edge.weight * 2 > pred.weight and not after.get(pred):
                after[pred] = [edge]
            else:
                last.append(edge)
    blocks = []
    for block in function.layout:
        if block in before:
            blocks.append(before[block])
        blocks.append(block)
        blocks += after.get(block, ())
    blocks = _without_empty(blocks + last)
    blocks[0].cold = False
    function.layout = [block for block in blocks if not block.cold] + [
        block for block in blocks if block.cold
    ]


def blocks_worth_copying(blocks: list[MachineBlock]) -> set[MachineBlock]:
    """The short blocks of loops that end by jumping away, so that a copy saves one taken jump of two.

    An interpreter's dispatch gains most, since an indirect jump for each path is predicted far better.
    """
    found = set()
    for block, following in zip(blocks, [*blocks[1:], None]):
        if block.has_terminator and block.succs and block.framed and not block.opens_frame:
            leads_to_dispatch = len(block.succs) > 2 or (
                following in block.succs and len(following.succs) > 2
            )
            is_latch = block.loop and max(block.succs, key=lambda succ: succ.weight) is not following
            limit = _LONGEST_DISPATCH if leads_to_dispatch else _LONGEST_LATCH if is_latch else 0
            is_plain = not any(isinstance(step, Instruction) and step.demands for step in block.final[:limit])
            if len(block.final) <= limit and is_plain and block not in block.succs:
                found.add(block)
    return found


def _may_precede(edge: MachineBlock, target: MachineBlock, is_backward: bool) -> bool:
    """Whether the edge's block should fall into its target, in place of whatever does now."""
    return len(target.preds) == 1 or (is_backward and not edge.cold and edge.weight * 3 > target.weight)


def _is_empty(block: MachineBlock) -> bool:
    if block.opens_frame or len(block.succs) != 1:
        return False
    return not any(
        step.needed if isinstance(step, Move) else step.name or step.demands for step in block.final
    )


def _without_empty(blocks: list[MachineBlock]) -> list[MachineBlock]:
    bypass: dict[MachineBlock, MachineBlock] = {}
    for block in reversed(blocks[1:]):
        if _is_empty(block) and not (block.source and block.source.label):
            target = block.succs[0]
            while target in bypass:
                target = bypass[target]
            if target is not block:
                bypass[block] = target
    if not bypass:
        return blocks
    kept = [block for block in blocks if block not in bypass]
    for block in kept:
        for index, target in enumerate(block.succs):
            while target in bypass:
                target = block.succs[index] = bypass[target]
    return kept


def _delay_frame(entry: MachineBlock, callee_saved: int) -> None:
    """Shrink-wrapping: if some path returns without touching the frame, build it only on the others."""
    if _needs_frame(entry, callee_saved):
        return
    bare = [entry]
    arrivals: dict[MachineBlock, int] = {}
    for block in bare:
        for succ in block.succs:
            arrivals[succ] = arrivals.get(succ, 0) + 1
            if arrivals[succ] == len(succ.preds) and not _needs_frame(succ, callee_saved):
                bare.append(succ)
    inside = set(bare)
    crossings = [(block, succ) for block in bare for succ in block.succs if succ not in inside]
    if len(crossings) > _MOST_PROLOGUES or all(block.succs or block.cold for block in bare):
        return
    for block in bare:
        block.framed = False
    for block, succ in crossings:
        if len(succ.preds) > 1:
            succ = block if block.source is None else split_edge(block, succ, succ.preds.index(block))
        succ.opens_frame = succ.framed = True


def _needs_frame(block: MachineBlock, callee_saved: int) -> bool:
    places: list[Place] = []
    for step in block.final:
        if isinstance(step, Move):
            if step.needed:
                places += (step.target, step.source)
            continue
        if demands := step.demands:
            if demands.is_call or demands.clobbers & callee_saved:
                return True
            places += demands.found
            places += [unit for _, unit in (*demands.inputs, *demands.outputs)]
        if any(isinstance(operand, Address) and operand.slot for operand in step.operands):
            return True
        places += step.places
        places += [value.born for value in step.defs]
    for place in places:
        if isinstance(place, int):
            if callee_saved >> place & 1:
                return True
        elif (
            isinstance(place, Slot)
            or not place.recipe
            or any(isinstance(part, Address) and part.slot for part in place.recipe[2])
        ):
            return True
    return False
