"""The last changes to a function's IR, which bring it into the shapes that selection relies on.

Afterwards there are no polls; a switch is a jump table whose index is in range; there is one indirect
jump at most; each invoke has a landing pad of its own; and no fixed slot is aligned beyond the stack.
"""

from __future__ import annotations

from jitney.codegen.placement import Placement
from jitney.codegen.steps import shorten_steps
from jitney.ir import ops
from jitney.ir.attributes import Signature
from jitney.ir.builder import Builder
from jitney.ir.edit import incoming, link, remove_pred, remove_unreachable, split_block, split_edge
from jitney.ir.flags import TAIL, VOLATILE
from jitney.ir.types import I1, I32, I64, PTR, VOID
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value

STACK_ALIGNMENT = 16
_MOST_EXIT_ARGUMENTS = 6  # what a side exit can pass in registers on every target
_MANY_BLOCKS = 500
_MOST_RETURNS = 6  # a return with more predecessors than this stays shared
_NOTABLE = frozenset((*ops.HANDLER_POSITION, ops.ALLOCA)) - {ops.THROW}
_PLAIN_ENDINGS = (ops.JUMP, ops.BRANCH)
CHECKED_ARITHMETIC = {
    ops.CHECKED_ADD: (ops.ADD, ops.SADD_OVERFLOWS),
    ops.CHECKED_SUB: (ops.SUB, ops.SSUB_OVERFLOWS),
    ops.CHECKED_MUL: (ops.MUL, ops.SMUL_OVERFLOWS),
}


def prepare(function: Function, level: int) -> None:
    function.sweep()
    remove_unreachable(function)
    placement = Placement(function)
    for block in list(function.blocks):
        if block.values[0].op is ops.LANDING_PAD and (len(block.preds) > 1 or block.phis):
            _separate_landing_pads(block)
        for value in [value for value in block.values if value.op in _NOTABLE]:
            if value.op is ops.ALLOCA:
                _align_slot(value)
            elif value.op is ops.POLL:
                _expand_poll(value, placement)
            elif (
                len(value.args) - ops.HANDLER_POSITION[value.op] + _appended(value) > 1 + _MOST_EXIT_ARGUMENTS
            ):
                _expand_check(value, placement)
    for block in [block for block in function.blocks if block.values[-1].op is ops.SWITCH]:
        from jitney.codegen.switches import lower_switch

        lower_switch(block, placement)
    if function.labels:
        _merge_indirect_jumps(function)
    function.sweep()
    placement.finish()
    remove_unreachable(function)
    if level:
        shorten_steps(function)
        _duplicate_returns(function)
        remove_unreachable(function)
    function.sweep()
    if len(function.blocks) > _MANY_BLOCKS:
        from jitney.codegen.crowding import relieve_crowding

        relieve_crowding(function)


def _appended(check: Value) -> int:
    return 2 if check.op is ops.CHECKED_INDEX else 0


def call_of_handler(handler_and_arguments: list[Value], result_is_used: bool = False) -> Signature:
    return Signature(I32 if result_is_used else VOID, [value.type for value in handler_and_arguments[1:]])


def _align_slot(slot: Value) -> None:
    """Reserve more than is needed and round the address up, which spares every frame a realignment."""
    align = slot.aux
    if align > STACK_ALIGNMENT:
        build = Builder(slot.block).before(slot)
        size = slot.args[0]
        size = constant(I64, size.aux + align) if size.op is ops.CONST else build.add(size, align)
        room = build.emit(ops.ALLOCA, PTR, [size], STACK_ALIGNMENT)
        slot.become(ops.INTTOPTR, [build.and_(build.add(build.ptrtoint(room), align - 1), -align)])


def _detour(value: Value, placement: Placement) -> tuple[Builder, Block, Block]:
    """Cut the block before a value. Returns a builder at the cut, a cold block, and the rest of the block."""
    block = value.block
    rest = placement.after(block, split_block(block, block.values.index(value)))
    cold = block.function.add_block()
    cold.weight, cold.cold = block.weight / 4096, True
    build = Builder(block)
    build.where = value.where
    return build, cold, rest


def _expand_poll(poll: Value, placement: Placement) -> None:
    build, cold, rest = _detour(poll, placement)
    flag, *call = poll.args
    build.branch(build.icmp("eq", build.load(I32, flag), 0), rest, cold, 1.0)  # no later step merges loads
    status = build.at_end(cold).call(call[0], call[1:], call_of_handler(call, bool(poll.users)), VOLATILE)
    outcomes = [constant(I1, 0), build.icmp("ne", status, 0)] if poll.users else []
    build.jump(rest)
    if outcomes:
        poll.replace_uses(build.at_end(rest).phi(I1, outcomes))
    poll.erase()


def _expand_check(check: Value, placement: Placement) -> None:
    """Make a branch of a check whose handler takes too many arguments for a side exit."""
    build, cold, rest = _detour(check, placement)
    op, operands = check.op, check.args[:2]
    call = check.args[ops.HANDLER_POSITION[op] :]
    if op is ops.CHECK:
        build.branch(operands[0], rest, cold, 1.0)
        check.erase()
    elif op is ops.CHECKED_INDEX:
        index = build.emit(ops.WRAP_INDEX, I64, operands)
        build.branch(build.icmp("ult", index, operands[1]), rest, cold, 1.0)
        call += operands
        check.replace(index)
    else:
        plain, overflows = CHECKED_ARITHMETIC[op]
        build.branch(build.emit(overflows, I1, operands), cold, rest, 0.0)
        check.become(plain, list(operands))
    build.at_end(cold).terminate(ops.THROW, call)


def _separate_landing_pads(shared: Block) -> None:
    """The unwinder leaves no room for repairs on its edge, so each invoke lands in a block of its own."""
    pad = shared.values[0]
    build = Builder(shared)
    build.where = pad.where
    phis = [build.phi(field) for field in pad.type.fields]
    for pred in list(shared.preds):
        build.before_terminator(split_edge(pred, shared))
        landed = build.emit(ops.LANDING_PAD, pad.type, list(pad.args), pad.aux)
        for index, phi in enumerate(phis):
            phi.add_arg(build.extract_value(landed, index))
    for user in list(pad.users):
        user.replace(phis[user.aux])
    pad.erase()


def _merge_indirect_jumps(function: Function) -> None:
    """With one source, the edge to a label can be repaired in a block that takes the label over."""
    sources = [block for block in function.blocks if block.values[-1].op is ops.INDIRECT_JUMP]
    if len(sources) < 2:
        return
    targets = dict.fromkeys(target for source in sources for target in source.succs)
    hub = function.add_block()
    hub.weight = sum(source.weight for source in sources)
    build = Builder(hub)
    address = build.phi(PTR, [source.values[-1].args[0] for source in sources])
    build.terminate(ops.INDIRECT_JUMP, [address])
    for target in targets:
        taken = {source: incoming(target, source) for source in sources if target in source.succs}
        merged = [
            build.phi(
                phi.type, [taken[source][index] if source in taken else undef(phi.type) for source in sources]
            )
            for index, phi in enumerate(target.phis)
        ]
        for source in taken:
            remove_pred(target, source)
        link(hub, target, merged)
    for source in sources:
        source.values[-1].become(ops.JUMP, [])
        source.succs = [hub]
    hub.preds = sources


def _duplicate_returns(function: Function) -> None:
    """A return of its own lets a path end in a tail call, or leave before the frame is built."""
    for position, block in enumerate(list(function.blocks)):
        if (
            len(block.values) > 1
            or block.values[0].op is not ops.RETURN
            or len(block.preds) < 2
            or block.label
        ):
            continue
        is_small = len(block.preds) <= _MOST_RETURNS
        for pred in list(block.preds):
            ending = pred.values[-1].op
            is_tail = ending is ops.JUMP and len(pred.values) > 1 and pred.values[-2].flags & TAIL
            falls_through = pred is function.blocks[position - 1]
            if len(block.preds) > 1 and (
                is_tail or (is_small and not falls_through and ending in _PLAIN_ENDINGS)
            ):
                own = pred if ending is ops.JUMP else split_edge(pred, block)
                results = dict(zip(block.phis, incoming(block, own)))
                remove_pred(block, own)
                own.succs = []
                own.values[-1].become(ops.RETURN, [results.get(arg, arg) for arg in block.values[0].args])
                block.weight = max(block.weight - own.weight, block.weight / 16)
        if len(block.preds) == 1:
            _absorb_return(block)


def _absorb_return(block: Block) -> None:
    for phi in block.phis:
        phi.replace(phi.args[0])
    block.phis = []
    pred = block.preds[0]
    if pred.values[-1].op is ops.JUMP:
        pred.values[-1].become(ops.RETURN, list(block.values[0].args))
        remove_pred(block, pred)
        pred.succs = []
