"""All that the allocator wants to know before it starts: where each value lives, dies and is wanted.

Instructions are numbered along `function.order`, so that a loop is a range of positions. Phis are then
coalesced with their operands into webs wherever no two members are live at once, which is the test that
makes SSA conventional (Sreedhar et al., "Translating Out of Static Single Assignment Form", 1999). An
operand that fails it stays out of the web and is copied on its edge.
"""

from __future__ import annotations

from jitney.codegen.code import BANKS, NO_UNIT, Web
from jitney.ir.liveness import solve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Demands, MachineBlock, MachineFunction, Virtual

_OFTEN = 1 / 12  # of a loop header's weight: a block at least this heavy counts towards the loop's pressure


class Lifetimes:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.weights: list[float] = []  # by position
        self.pressure = [0] * BANKS  # the most in any hot block, by bank
        self.joined: set[Virtual] = set()  # the phis and their operands
        self._find_live_sets()
        for block in function.order:
            self._walk_back(block)
        self._coalesce()

    def _find_live_sets(self) -> None:
        order = self.function.order
        for block in order:
            for phi, args in block.phis:
                self.joined.add(phi)
                for pred, arg in zip(block.preds, args):
                    if not arg.recipe:
                        pred.live_out.add(arg)
                        self.joined.add(arg)
        defined = {block: self._number(block) for block in order}
        solve(order, defined, {b: b.live_in for b in order}, {b: b.live_out for b in order})

    def _number(self, block: MachineBlock) -> set[Virtual]:
        """Give positions to the block's uses and definitions, and return what it defines."""
        position = block.start = len(self.weights)
        defined = {*block.constants}
        for phi, _ in block.phis:
            defined.add(phi)
            phi.block, phi.start = block, position
        read = block.live_in
        for instruction in block.code:
            position += 1
            for value in instruction.uses:
                value.positions.append(position)
                read.add(value)
            if tied := instruction.tied:
                tied.positions.append(position)
                read.add(tied)
            if demands := instruction.demands:
                read.update(demands.anywhere)
                for value, _ in demands.inputs:
                    value.positions.append(position)
                    read.add(value)
                for value, _ in demands.outputs:
                    value.block, value.start = block, position
                    defined.add(value)
            for value in instruction.defs:
                value.block, value.start = block, position
                defined.add(value)
        block.end = position = position + 1
        block.live_in = {value for value in read - defined if value.block}
        for value in block.live_out:
            value.positions.append(position)
        for value in block.constants:
            value.block, value.start = block, position
        self.weights += [block.weight] * (position + 1 - block.start)
        loop = block.loop
        if loop and loop.header is block:
            loop.start = block.start
        while loop:
            loop.end = position
            loop = loop.parent
        return defined

    def _walk_back(self, block: MachineBlock) -> None:
        """Find where values die, what they live across, and how many are live at once."""
        live = block.live_out.difference(block.constants)
        joined = self.joined
        count = [0] * BANKS
        if block.loop:
            for value in live:
                count[value.bank] += 1
        most, most_across = count[:], [0] * BANKS
        constants: set[Virtual] = set()  # those of this block: they can be remade, so they weigh nothing
        calls = 0
        for instruction in reversed(block.code):
            dying = []
            defs, reads, tied, demands = (
                instruction.defs,
                instruction.uses,
                instruction.tied,
                instruction.demands,
            )
            if demands:
                defs = [*defs, *(value for value, _ in demands.outputs)]
                reads = [*reads, *(value for value, _ in demands.inputs), *demands.anywhere]
            for value in defs:
                if value in joined:
                    value.web = Web(value, live & joined)
            for value in defs:
                if value in live:
                    live.remove(value)
                    count[value.bank] -= 1
                else:
                    dying.append(value)
            if demands:
                self._note_demands(demands, live, block)
                if demands.is_call:
                    calls += 1
                    most_across = [*map(max, most_across, count)]
            if tied:
                if tied not in live:
                    result = defs[0]
                    tied.heir, tied.hint = result.heir or result, result.hint
                reads = [tied, *reads]
            for value in reads:
                if value in live:
                    continue
                bank = value.bank
                if value.block:
                    dying.append(value)
                    live.add(value)
                    count[bank] += 1
                    if count[bank] > most[bank]:
                        most[bank] = count[bank]
                else:
                    if value not in constants:
                        constants.add(value)
                        dying.append(value)
                    if count[bank] >= most[bank] and not value.memory:
                        most[bank] = count[bank] + 1
            instruction.dying = dying
        if block.phis:
            at_start = (live & joined).union([phi for phi, _ in block.phis])
            for phi, _ in block.phis:
                phi.web = Web(phi, at_start)
        if not block.cold:
            self._note_pressure(block, most, most_across, calls)

    @staticmethod
    def _note_demands(demands: Demands, live: set[Virtual], block: MachineBlock) -> None:
        """`live` holds the values that live across the instruction."""
        if block.cold:
            return
        written = demands.clobbers
        for value, unit in demands.inputs:
            value.hint = unit if value not in live else NO_UNIT
            written |= 1 << unit
        for _, unit in demands.outputs:
            written |= 1 << unit
        if demands.is_call:
            for value in live:
                value.call_weight += block.weight
        elif written:
            for value in live:
                value.avoid |= written

    def _note_pressure(
        self, block: MachineBlock, most: list[int], most_across: list[int], calls: int
    ) -> None:
        self.pressure = [*map(max, self.pressure, most)]
        loop = block.loop
        while loop:
            loop.call_weight += calls * block.weight
            if block.weight >= loop.header.weight * _OFTEN:
                loop.pressure = [*map(max, loop.pressure, most)]
                if calls:
                    loop.call_pressure = [*map(max, loop.call_pressure, most_across)]
            loop = loop.parent

    def _coalesce(self) -> None:
        """Join the most often copied pairs first."""
        if self.function.calls_returns_twice:
            return  # after a longjmp, a slot must still hold what it held at the setjmp
        pairs = [
            (-pred.weight_to(block), phi.number, arg.number, phi, arg)
            for block in self.function.order
            for phi, args in block.phis
            for pred, arg in zip(block.preds, args)
            if arg.web
        ]
        owned: set[Web] = set()  # the webs whose `conflicts` no other web shares
        for _, _, _, phi, arg in sorted(pairs):
            large, small = phi.web, arg.web
            assert large and small
            if large is small or (phi.bank and phi.size != arg.size):
                continue
            if large.members.isdisjoint(small.conflicts) and small.members.isdisjoint(large.conflicts):
                if len(large.members) < len(small.members):
                    large, small = small, large
                if large not in owned:
                    owned.add(large)
                    large.conflicts = set(large.conflicts)
                large.members |= small.members
                large.conflicts |= small.conflicts
                for member in small.members:
                    member.web = large
