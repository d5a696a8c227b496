"""Simplify switches, leaving to the code generator only those that need a jump table or a search.

Cases that go where the default does are dropped. One run of cases to one place is a comparison. A switch that
only picks small constants reads them out of the bits of one number.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.edit import incoming, keep_only, link, split_edge
from jitney.ir.ops import CONST, JUMP, SWITCH
from jitney.ir.types import I64
from jitney.ir.values import constant, signed
from jitney.opt.flow.branches import swap_targets
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.morph.implications import check_range

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context


def simplify_switches(function: Function, context: Context) -> bool:
    changed = False
    for block in list(function.blocks):
        if block.values[-1].op is SWITCH:
            changed |= _drop_needless_cases(block)
        if block.values[-1].op is SWITCH:
            changed |= _compare_instead(block) or _look_up_instead(block)
    return changed


def _drop_needless_cases(block: Block) -> bool:
    switch, succs = block.values[-1], block.succs
    if len(succs) == 1 or (len(succs) == 2 and succs[0].values[0].op is ops.UNREACHABLE):
        keep_only(block, succs[-1])
        return True
    if all(switch.aux.values()):
        return False
    switch.aux = {case: index for case, index in switch.aux.items() if index}
    return True


def _span(switch: Value) -> tuple[int, int]:
    """The lowest case, and the number of values from it to the highest."""
    cases = [signed(case, switch.args[0].type.bits) for case in switch.aux]
    return min(cases), max(cases) - min(cases) + 1


def _builder_before(switch: Value) -> FoldingBuilder:
    build = FoldingBuilder(switch.block)
    build.before_terminator(switch.block).where = switch.where
    return build


def _compare_instead(block: Block) -> bool:
    switch = block.values[-1]
    first, count = _span(switch)
    if len(block.succs) > 2 or count != len(switch.aux):
        return False
    switch.become(ops.BRANCH, [check_range(_builder_before(switch), switch.args[0], first, count)])
    swap_targets(block)
    return True


def _destination(block: Block, succ: Block) -> tuple[Block, Block]:
    """The edge that a switch's edge amounts to, past an empty block."""
    if len(succ.values) == 1 and succ.values[0].op is JUMP and not succ.phis:
        return succ, succ.succs[0]
    return block, succ


def _look_up_instead(block: Block) -> bool:
    switch = block.values[-1]
    first, count = _span(switch)
    edges = [_destination(block, succ) for succ in block.succs]
    join = edges[1][1]
    if count > 64 or len(join.phis) != 1 or not join.phis[0].type.is_int or count > switch.args[0].type.mask:
        return False
    entries = []
    for case in range(first, first + count):
        pred, succ = edges[switch.aux.get(case & switch.args[0].type.mask, 0)]
        if succ is not join or (entry := incoming(join, pred)[0]).op is not CONST:
            return False
        entries.append(entry.aux)
    width = max(max(entries).bit_length(), 1)
    if width * count > 64:
        return False

    build, type = _builder_before(switch), join.phis[0].type
    index = build.add(switch.args[0], -first)
    in_range = build.icmp("ult", index, count)
    default = block.succs[0]
    detour = split_edge(block, default)
    keep_only(block, detour)
    block.values[-1].become(ops.BRANCH, [in_range])
    lookup = block.function.add_block("lookup")
    link(block, lookup)
    swap_targets(block)
    build.at_end(lookup)
    table = constant(I64, sum([entry << width * position for position, entry in enumerate(entries)]))
    shifted = build.lshr(table, build.mul(build.resize(index, I64), width))
    result = build.resize(build.and_(shifted, (1 << width) - 1), type)
    build.terminate(JUMP, [])
    link(lookup, join, [result])
    return True
