"""Move what does not change in a loop to its preheader, inner loops first.

Arithmetic that cannot fault always moves. A load, a division or a call without effects moves if the first
iteration is sure to reach it, and nothing in the loop writes what it reads. A check moves only if nothing
that can be observed comes before it, so it still fails with the same exception after the same writes.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import dominators
from jitney.ir.flags import ARGUMENT_MEMORY, INVARIANT, VOLATILE
from jitney.opt.loops.induction import find_counter
from jitney.opt.loops.shape import simple_loops
from jitney.opt.loops.sweeps import moves_away
from jitney.opt.memory.alias import Aliases, can_load_early, forget_promises
from jitney.opt.memory.state import changes_memory
from jitney.opt.operations import UNCHECKED, always_returns, can_speculate, ignores_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.dominators import Dominators
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

MOST_WRITERS = 64  # past this, asking about every pair of accesses costs too much
_MOST_BLOCKS_TO_SPECULATE = 24  # in a larger loop, a value from one branch would hold a register for little
_COSTLY = (ops.MATH, ops.FREM)


def hoist_invariants(function: Function, context: Context) -> bool:
    aliases = Aliases()
    moved = [
        _Hoister(loop, aliases, context).run() for loop in simple_loops(function) if not loop.header.cold
    ]
    return any(moved)


def writers_in(loop: SimpleLoop) -> list[Value]:
    """Atomic loads count, since they can make the writes of other threads visible."""
    return [
        value for block in loop.blocks for value in block.values if value.op.writes or value.flags & VOLATILE
    ]


def _guards_what_follows(value: Value) -> bool:
    """Whether a later access may be valid only because this came back. No overflow check is such."""
    return not always_returns(value) and value.op is not ops.POLL and value.op not in UNCHECKED


def sure_to_run(loop: SimpleLoop, tree: Dominators) -> list[Value]:
    """The instructions that the first iteration reaches, unless a poll or an overflow check fails."""
    found: list[Value] = []
    for block in loop.blocks:
        for value in block.values:
            if _guards_what_follows(value):
                return found
            if tree.dominates(block, loop.latch):
                found.append(value)
        if any(succ not in loop.blocks for succ in block.succs):
            break
    return found


def _is_free_at_its_branch(test: Value) -> bool:
    """A comparison with a constant fuses with its branch. Hoisted, it would take a register of its own."""
    return test.args[1].op is ops.CONST and all(user.op is ops.BRANCH for user in test.users)


def _describe(value: Value) -> str:
    if value.op is ops.LOAD:
        return "a load"
    return "a check" if value.op.fails else "a computation"


class _Hoister:
    __slots__ = ("loop", "aliases", "context", "writers", "is_reached", "is_first")

    def __init__(self, loop: SimpleLoop, aliases: Aliases, context: Context) -> None:
        self.loop = loop
        self.aliases = aliases
        self.context = context
        self.writers: list[Value] | None = None
        self.is_reached = True  # nothing so far can keep the first iteration from getting here
        self.is_first = True  # nothing so far can be observed

    def run(self) -> bool:
        loop = self.loop
        blocks = loop.blocks
        tree = dominators(loop.header.function)
        inner = {block for child in loop.natural.children for block in child.blocks}
        moved: list[Value] = []
        for block in blocks:
            always = tree.dominates(block, loop.latch)
            if block in inner or block.cold or not (always or len(blocks) <= _MOST_BLOCKS_TO_SPECULATE):
                self.is_reached = self.is_first = False
                continue
            count = len(moved)
            for value in block.values:
                for arg in value.args:
                    if arg.block in blocks:
                        break
                else:
                    if self._can_move(value, always):
                        if value.op is ops.LOAD and not (always and self.is_reached):
                            forget_promises(value)
                        value.block = loop.preheader
                        moved.append(value)
                        continue
                if self.is_reached and not value.op.pure:
                    self._step_over(value)
            if len(moved) > count:
                block.values = [value for value in block.values if value.block is block]
            if any(succ not in blocks for succ in block.succs):
                self.is_reached = self.is_first = False
        loop.preheader.values[-1:-1] = moved
        if self.context.remarks is not None:
            self._report(moved)
        return bool(moved)

    def _step_over(self, value: Value) -> None:
        if _guards_what_follows(value):
            self.is_reached = self.is_first = False
        elif value.op is not ops.POLL and not value.op.ends_block and value.has_effect():
            self.is_first = False

    def _can_move(self, value: Value, always: bool) -> bool:
        op = value.op
        if op is ops.ICMP and _is_free_at_its_branch(value):
            return False
        if can_speculate(value):
            return always or op not in _COSTLY
        sure = always and self.is_reached
        if op is ops.LOAD:
            return (
                not value.flags & VOLATILE and (sure or can_load_early(value)) and self._is_unwritten(value)
            )
        if op.fails:
            return sure and self.is_first and op is not ops.POLL and not self._is_for_cloning(value)
        if op is ops.CALL:
            return sure and not value.has_effect() and self._reads_the_same(value)
        return sure and op.pure

    def _is_for_cloning(self, check: Value) -> bool:
        """A hoisted check stops at the guard of this loop. The test that cloning makes of it goes further out."""
        outer = self.loop.natural.parent
        if outer is None or outer.latches[0].cold or any(arg.block in outer.blocks for arg in check.args):
            return False
        return self.loop.is_innermost and find_counter(self.loop) is not None

    def _writers(self) -> list[Value]:
        if self.writers is None:
            self.writers = writers_in(self.loop)
        return self.writers

    def _is_unwritten(self, load: Value) -> bool:
        if load.flags & INVARIANT:
            return True
        writers = self._writers()
        return len(writers) <= MOST_WRITERS and not any(
            self.aliases.clobbers(other, load) and not moves_away(self.loop, other, load, self.aliases)
            for other in writers
        )

    def _reads_the_same(self, call: Value) -> bool:
        """Whether the loop leaves alone all that a call may read, as in `i < strlen(text)`."""
        if ignores_memory(call):
            return True
        writers = [writer for writer in self._writers() if changes_memory(writer)]
        if not call.call_flags() & ARGUMENT_MEMORY or len(writers) > MOST_WRITERS:
            return not writers
        places = [self.aliases.anywhere_near(arg) for arg in call.args[1:] if arg.type.lane.is_ptr]
        return not any(self.aliases.may_write(writer, place) for writer in writers for place in places)

    def _report(self, moved: list[Value]) -> None:
        for where, what in dict.fromkeys([(value.where, _describe(value)) for value in moved]):
            self.context.remark(
                where, "hoisted", f"{what} that is the same in every iteration now runs before the loop"
            )
