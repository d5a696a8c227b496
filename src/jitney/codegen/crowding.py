"""Keep register allocation linear in a huge function with thousands of values live through thousands of blocks.

Live sets cost blocks times values. Where that product is out of proportion to the function, the values that
span the most blocks go to memory beforehand, as nearly all of them would in the end.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.builder import Builder
from jitney.ir.dominators import reverse_postorder
from jitney.ir.flags import VOLATILE
from jitney.ir.loops import loops
from jitney.ir.types import I1, I64, PTR
from jitney.ir.values import Value, constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block

_MOST_LIVE = 200  # on average, in each block


def relieve_crowding(function: Function) -> None:
    spans = _spans(function)
    excess = sum(spans.values()) - _MOST_LIVE * len(function.blocks)
    entry = function.blocks[0]
    slots: dict[Value, Value] = {}
    for value in sorted(spans, key=spans.__getitem__, reverse=True):
        if excess <= 0:
            break
        excess -= spans[value]
        slots[value] = Value(
            ops.ALLOCA, PTR, [constant(I64, value.type.size)], min(value.type.align, 16), 0, entry
        )
    if not slots:
        return
    build = Builder(entry)
    for block in function.blocks:
        _rewrite(build, block, slots)
    entry.values[:0] = slots.values()


def _spans(function: Function) -> dict[Value, int]:
    """About how many blocks each value lives through."""
    order, innermost = reverse_postorder(function), loops(function).innermost
    number = {block: index for index, block in enumerate(order)}
    spans = {}
    for block in order:
        for value in (*block.phis, *block.values[:-1]):
            if (
                value.op is ops.ALLOCA
                or value.type.is_aggregate
                or (value.type.is_vector and value.type.lane is I1)
            ):
                continue
            span = 0
            for user in value.users:
                span = max(span, number[user.block] - number[block])
                loop = innermost.get(user.block)
                while loop and block not in loop.blocks:
                    span, loop = max(span, len(loop.blocks)), loop.parent
            if span:
                spans[value] = span
    return spans


def _rewrite(build: Builder, block: Block, slots: dict[Value, Value]) -> None:
    def reload(user: Value, index: int) -> None:
        arg = user.args[index]
        if arg in slots and arg.block is not block:
            user.set_arg(index, build.load(arg.type, slots[arg], Access(1), VOLATILE))

    unstored = [phi for phi in block.phis if phi in slots]
    for value in build.rewrite(block):
        if value.op is not ops.LANDING_PAD:
            for defined in unstored:
                build.store(slots[defined], defined, Access(1))
            unstored = []
        for index in range(len(value.args)):
            reload(value, index)
        if value in slots:
            unstored.append(value)
        for succ in block.succs if value.op.ends_block else ():
            for phi in succ.phis:
                reload(phi, succ.preds.index(block))
