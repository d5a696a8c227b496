"""Merge branches that test one value against constants, and leave by the same way.

    if (c < 'a') goto no; if (c > 'z') goto no;        becomes        if (c - 'a' >= 26u) goto no;

Two tests of the ends of a range become one comparison. Several tests for nearby values become one switch.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import reverse_postorder
from jitney.ir.edit import incoming, keep_only
from jitney.ir.ops import BRANCH, ICMP
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.morph.implications import accepted_range, check_range, common_range

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block
    from jitney.opt.passes import Context

_LONGEST_CHAIN = 16  # blocks
_LONGEST_LINK = 6  # instructions
_WORD = 64


def merge_range_tests(function: Function, context: Context) -> bool:
    changed = False
    for block in reverse_postorder(function):
        if block.values[-1].op is BRANCH and block.values[-1].args[0].op is ICMP:
            for outside in block.succs:
                if chain := _chain_of_tests(block, outside):
                    is_merged = _merge_into_set(block, chain, outside)
                    changed |= is_merged or _merge_into_range(block, chain[0], outside)
                    break
    return changed


def _chain_of_tests(head: Block, outside: Block) -> list[Block]:
    """The blocks after a branch that do nothing but test its value again, with the same way out."""
    chain: list[Block] = []
    tested = accepted_range(head.values[-1].args[0])
    block = head
    while tested and len(chain) < _LONGEST_CHAIN:
        block = block.succs[block.succs[0] is outside]
        last = block.values[-1]
        if last.op is not BRANCH or len(block.preds) > 1 or outside not in block.succs or block is outside:
            break
        also_tested = accepted_range(last.args[0])
        if (
            not also_tested
            or also_tested[0] is not tested[0]
            or incoming(outside, block) != incoming(outside, head)
        ):
            break
        if len(block.values) > _LONGEST_LINK or not all(value.op.pure for value in block.values[:-1]):
            break
        chain.append(block)
    return chain


def _merge_into_range(head: Block, second: Block, outside: Block) -> bool:
    outer, inner = head.values[-1], second.values[-1]
    stays = head.succs[1] is outside, second.succs[1] is outside
    both = common_range(outer.args[0], inner.args[0], *stays)
    if both is None:
        return False
    x, first, count = both
    is_mostly_true = count > x.type.mask >> 1
    if is_mostly_true:
        first, count = first + count, x.type.mask + 1 - count
    build = FoldingBuilder(head).before_terminator(head)
    build.where = outer.where
    outer.become(BRANCH, [check_range(build, x, first, count)])
    head.succs = [outside, second] if is_mostly_true else [second, outside]
    keep_only(second, second.succs[not stays[1]])
    return True


def _merge_into_set(head: Block, chain: list[Block], outside: Block) -> bool:
    """Make a switch of tests for a few nearby values, which the code generator does with one bit test."""
    cases: set[int] = set()
    for block in (head, *chain):
        accepted = accepted_range(block.values[-1].args[0])
        assert accepted
        x, first, count = accepted
        if block.succs[1] is outside:
            first, count = first + count, x.type.mask + 1 - count
        if count > _WORD:
            return False
        cases.update([case & x.type.mask for case in range(first, first + count)])
    if len(chain) < 2 or not cases or max(cases) - min(cases) >= _WORD:
        return False
    head.values[-1].become(ops.SWITCH, [x], dict.fromkeys(sorted(cases), 1))
    head.succs = [chain[0], outside]
    for block in chain:
        keep_only(block, block.succs[block.succs[0] is outside])
    return True
