"""Lower a switch to a search tree whose leaves are comparisons, bit tests and jump tables.

The sorted cases are cut in the middle until a piece is dense enough for a table, narrow enough for a test
of one word against a mask, or so small that comparing case by case is as good.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.edit import incoming, remove_pred
from jitney.ir.types import I32, I64
from jitney.ir.values import constant, signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.placement import Placement
    from jitney.ir.values import Block, Value

    Cases = list[tuple[int, Block]]

_FEWEST_FOR_TABLE = 4
_SPARSEST_TABLE = 10  # entries for each case
_MOST_BIT_TESTS = 3


def lower_switch(block: Block, placement: Placement) -> None:
    switch = block.values.pop()
    subject, targets = switch.args[0], block.succs
    cases = sorted(
        (signed(bits, subject.type.bits), targets[index]) for bits, index in switch.aux.items() if index
    )
    arriving = {target: incoming(target, block) for target in targets}
    for target in targets:
        remove_pred(target, block)
    block.succs = []
    known = {target: len(target.preds) for target in targets}
    build = Builder(block)
    build.where = switch.where
    switch.erase()
    if subject.type.bits < 32:
        subject = build.sext(subject, I32)
    _Tree(build, subject, targets[0], placement).grow(block, cases)
    for target in targets:
        for _ in target.preds[known[target] :]:
            for phi, arg in zip(target.phis, arriving[target]):
                if phi.op is ops.PHI:
                    phi.add_arg(arg)


class _Tree:
    def __init__(self, build: Builder, subject: Value, default: Block, placement: Placement) -> None:
        self.build = build
        self.subject = subject
        self.default = default
        self.placement = placement
        self.is_exhaustive = default.values[:1] != [] and default.values[0].op is ops.UNREACHABLE

    def grow(self, block: Block, cases: Cases) -> None:
        build = self.build.at_end(block)
        span = cases[-1][0] - cases[0][0] + 1 if cases else 0
        targets = dict.fromkeys(target for _, target in cases)
        if len(targets) == 1 and span == len(cases) > 1:
            build.branch(build.icmp("ult", self._offset(cases), span), cases[0][1], self.default)
        elif span <= 64 and len(targets) <= _MOST_BIT_TESTS and len(cases) >= 2 * len(targets) + 1:
            index = self._index_in_range(cases, span)
            for target in sorted(targets, key=lambda target: -target.weight):
                mask = sum(1 << number - cases[0][0] for number, other in cases if other is target)
                self._branch(
                    build.icmp("ne", build.and_(build.lshr(constant(I64, mask), index), 1), 0), target
                )
            build.jump(self.default)
        elif len(cases) < _FEWEST_FOR_TABLE:
            for number, target in sorted(cases, key=lambda case: -case[1].weight):
                self._branch(build.icmp("eq", self.subject, number), target)
            build.jump(self.default)
        elif span <= len(cases) * _SPARSEST_TABLE:
            index = self._index_in_range(cases, span)
            build.switch(index, self.default, [(number - cases[0][0], target) for number, target in cases])
        else:
            cut = _best_cut(cases)
            high, low = (self.placement.new_block(block, block.weight / 2) for _ in range(2))
            build.branch(build.icmp("slt", self.subject, cases[cut][0]), low, high)
            self.grow(low, cases[:cut])
            self.grow(high, cases[cut:])

    def _offset(self, cases: Cases) -> Value:
        return self.build.add(self.subject, -cases[0][0]) if cases[0][0] else self.subject

    def _index_in_range(self, cases: Cases, span: int) -> Value:
        offset = self._offset(cases)
        if not self.is_exhaustive:
            self._branch(self.build.icmp("ugt", offset, span - 1), self.default)
        return self.build.zext(offset, I64)

    def _branch(self, condition: Value, target: Block) -> None:
        """Go to the target if the condition holds, and carry on in a new block if not."""
        block = self.build.block
        rest = self.placement.new_block(block, max(block.weight - target.weight, block.weight / 4))
        self.build.branch(condition, target, rest)
        self.build.at_end(rest)


def _best_cut(cases: Cases) -> int:
    """The widest gap in the middle half: it keeps dense runs whole, and the tree shallow."""
    quarter = max(len(cases) // 4, 1)
    middle = len(cases) // 2
    return max(
        range(quarter, len(cases) - quarter + 1),
        key=lambda cut: (cases[cut][0] - cases[cut - 1][0], -abs(cut - middle)),
    )
