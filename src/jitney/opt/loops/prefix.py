"""Put loops that take several iterations at a time in front of a counted loop, which then finishes the job.

    left = trip count
    if left >= 8:  wide loop, 8 iterations a turn;  left %= 8
    if left != 0:  the original loop, from where that stopped

Partial unrolling and the vectorizer both have this shape. They supply the bodies; this file counts, and
carries the values of the header phis from each stage to the next.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.edit import incoming, link, remove_pred
from jitney.ir.flags import NSW
from jitney.ir.types import I64
from jitney.ir.values import constant
from jitney.opt.loops.induction import advanced, builder_before, step_of
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.ssa.repair import repair_uses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.ir.builder import Builder
    from jitney.ir.values import Block, Value
    from jitney.opt.loops.induction import Counter

    State = dict[Value, Value]  # for each header phi, what stands for it

_RARELY_LEAVES = 0.01


class Prefix:
    """Code goes at the end of `build.block`, and `state` and `left` are what holds there."""

    __slots__ = (
        "counter",
        "loop",
        "steps",
        "build",
        "state",
        "left",
        "_finishes",
        "_ways_in",
        "_ways_past",
        "_has_loop",
    )

    def __init__(self, counter: Counter, results: list[Value]) -> None:
        """`results` are the phis whose last values the new loops can supply."""
        loop = self.loop = counter.loop
        self.counter = counter
        self.steps = {phi: step for phi in loop.header.phis if (step := step_of(loop, phi))}
        self.state: State = {phi: loop.first(phi) for phi in loop.header.phis}
        self.left = counter.emit_trip_count(builder_before(loop))
        self.build: Builder = FoldingBuilder(loop.preheader)
        self.build.where = loop.where
        supplied = {loop.following(phi) for phi in (*self.steps, *results)}
        # If the loop leaves anything else behind, it runs its last iteration itself.
        self._finishes = all(value in supplied or value in self.steps for value in loop.escaping())
        self._has_loop = False
        self._ways_in: list[tuple[Block, State]] = []  # to the original loop
        self._ways_past: list[tuple[Block, State]] = []  # to its exit
        loop.preheader.values.pop()
        loop.preheader.succs.clear()
        if not self._finishes:
            self.left = self.build.add(self.left, -1)

    def new_block(self, name: str) -> Block:
        return self.loop.header.function.add_block(name)

    def leave_if(self, condition: Value, state: Callable[[], State]) -> None:
        """If the condition holds, hand the rest to the original loop. `state` builds what that needs."""
        if condition.op is ops.CONST and not condition.aux:
            return
        onward, back = self.new_block("wide.on"), self.new_block("wide.out")
        self.build.branch(condition, back, onward, _RARELY_LEAVES)
        self.build.at_end(back)
        self._ways_in.append((back, state()))
        self.build.at_end(onward)

    def add_loop(
        self,
        width: int,
        enter: Callable[[State], list[Value]],
        body: Callable[[State, list[Value]], list[Value]],
        leave: Callable[[list[Value]], State],
    ) -> None:
        """Add a loop that does `width` iterations a turn, a power of two, while that many are left.

        Besides the induction variables it carries a list of values: `enter` gives the first ones, `body` the
        next, and `leave` turns the last into the state of the other phis.
        """
        build, before = self.build, self.state
        if self.left.op is ops.CONST and self.left.aux < width:
            return
        start, header, after = (
            self.new_block("wide.start"),
            self.new_block("wide"),
            self.new_block("wide.end"),
        )
        skipping = build.block
        build.branch(build.icmp("ugt", self.left, width - 1), start, after, 0.5 if self._has_loop else 0.9)
        self._has_loop = True
        build.at_end(start)
        covered = build.and_(self.left, -width)
        final = {phi: advanced(build, before[phi], step, covered) for phi, step in self.steps.items()}
        carried = enter(before)
        build.jump(header)
        build.at_end(header)
        inductions = {phi: build.phi(phi.type, [before[phi]]) for phi in self.steps}
        phis = [build.phi(value.type, [value]) for value in carried]
        results = body(inductions, phis)
        following = {phi: self._step(phi, value, width) for phi, value in inductions.items()}
        done = self.new_block("wide.done")
        counter = self.counter.phi
        build.branch(build.icmp("ne", following[counter], final[counter]), header, done)
        for phi, value in zip([*inductions.values(), *phis], [*following.values(), *results]):
            phi.add_arg(value)
        build.at_end(done)
        self.state = final | leave(results)
        self._join(after, skipping, before)
        self.left = build.and_(self.left, width - 1)

    def _step(self, phi: Value, value: Value, width: int) -> Value:
        following = advanced(self.build, value, self.steps[phi], constant(I64, width))
        if following.op is ops.ADD and following.args[0] is value and phi.type is I64:
            following.flags |= self.loop.following(phi).flags & NSW
        return following

    def add_rest(self, fewest: int, body: Callable[[State], State]) -> None:
        """Add code that does all the iterations that are left in one go, if there are at least `fewest`."""
        build, before = self.build, self.state
        if self.left.op is ops.CONST and self.left.aux < fewest:
            return
        rest, after = self.new_block("wide.rest"), self.new_block("wide.end")
        skipping = build.block
        build.branch(build.icmp("ugt", self.left, fewest - 1), rest, after, 0.5)
        build.at_end(rest)
        results = body(before)
        self.state = {phi: advanced(build, before[phi], step, self.left) for phi, step in self.steps.items()}
        self.state |= results
        self._join(after, skipping, before)
        self.left = build.phi(I64, [self.left, constant(I64, 0)])

    def _join(self, after: Block, skipping: Block, before: State) -> None:
        build = self.build
        build.jump(after)
        build.at_end(after)
        assert after.preds[0] is skipping
        self.state = {phi: build.phi(first.type, [first, self.state[phi]]) for phi, first in before.items()}

    def finish_if_done(self) -> None:
        """Skip the rest, and the original loop, if no iterations are left."""
        if self._finishes:
            onward, done = self.new_block("wide.on"), self.new_block("wide.finished")
            self.build.branch(self.build.icmp("ne", self.left, 0), onward, done, 0.5)
            self._ways_past.append((done, self.state))
            self.build.at_end(onward)

    def finish(self, remainder_repeats: float) -> None:
        """Connect the original loop. `remainder_repeats` is how likely its latch now is to go back."""
        loop, build, exit = self.loop, self.build, self.counter.exit
        header, latch = loop.header, loop.latch
        self.finish_if_done()
        escaping = loop.escaping() if self._ways_past else []
        feeds = {loop.following(phi): phi for phi in header.phis}
        remove_pred(header, loop.preheader)
        for block, state in (*self._ways_in, (build.block, self.state)):
            build.at_end(block).terminate(ops.JUMP, [])
            link(block, header, [state[phi] for phi in header.phis])
        latch.values[-1].aux = remainder_repeats if latch.succs[0] is header else 1 - remainder_repeats
        last_values: dict[Value, dict[Block, Value]] = {value: {} for value in escaping}
        for block, state in self._ways_past:
            build.at_end(block)
            for value, found in last_values.items():
                if value in self.steps:
                    found[block] = advanced(build, state[value], self.steps[value], constant(I64, -1))
                else:
                    found[block] = state[feeds[value]]
            build.terminate(ops.JUMP, [])
            link(block, exit, incoming(exit, latch))
        for value, found in last_values.items():
            repair_uses(value, found)
