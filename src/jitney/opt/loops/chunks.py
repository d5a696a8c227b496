"""Run a counted loop a stretch at a time, so that something else can happen in between.

    entry:  the loop's phis; end = the counter at the end of this stretch
    loop:   ...; while next < end
    pause:  if next < limit: go on, by a way that the caller supplies

Polls are made between stretches, and the slow copy of a cloned loop runs there.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.edit import link, split_edge
from jitney.ir.flags import NO_MEMORY, NSW, READ_ONLY, WILL_RETURN
from jitney.ir.module import Function
from jitney.opt.loops.shape import RARELY
from jitney.opt.morph.fold import FoldingBuilder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Block, Value
    from jitney.opt.loops.induction import Counter
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

LONGEST_CHUNK = 1 << 15
_SMALL_BODY = 48
_STRESSED_CHUNK = 72
_BLOCK_OPERATIONS = (ops.MEMCPY, ops.MEMMOVE, ops.MEMSET)
_LONGEST_QUICK_COPY = 1024


def chunk_length(loop: SimpleLoop, context: Context) -> int:
    """Iterations that take a few milliseconds at most, even if every access misses the cache."""
    if "clone" in context.stress:
        return _STRESSED_CHUNK
    size = loop.size()
    return (
        LONGEST_CHUNK if size <= _SMALL_BODY else max(LONGEST_CHUNK >> (size // _SMALL_BODY).bit_length(), 64)
    )


def is_quick(value: Value) -> bool:
    """Whether an instruction takes a short time, whatever its operands."""
    op = value.op
    if op is ops.CALL:
        callee, flags = value.args[0], value.call_flags()
        library = isinstance(callee, Function) and not callee.has_body
        return library and bool(flags & WILL_RETURN and flags & NO_MEMORY and not flags & READ_ONLY)
    if op in _BLOCK_OPERATIONS:
        return value.args[2].op is ops.CONST and value.args[2].aux <= _LONGEST_QUICK_COPY
    return op is not ops.INVOKE and op is not ops.ASM


class Chunks:
    """The blocks around the loop. The caller gives `entry` a second predecessor and `pause` a way on."""

    __slots__ = ("counter", "entry", "state", "start", "pause")

    def __init__(self, counter: Counter) -> None:
        loop = counter.loop
        self.counter = counter
        self.entry = split_edge(loop.preheader, loop.header)
        self.start = split_edge(self.entry, loop.header)  # the loop's new preheader
        self.pause = split_edge(loop.latch, counter.exit)
        self.state: dict[Value, Value] = {}  # for each header phi, what it holds on entry
        build = Builder(self.entry)
        build.where = loop.where
        for phi in loop.header.phis:
            self.state[phi] = build.phi(phi.type, [loop.first(phi)])
            self.state[phi].name = phi.name
            loop.set_first(phi, self.state[phi])

    def builder(self, block: Block) -> Builder:
        build = FoldingBuilder(block).before_terminator(block)
        build.where = self.counter.loop.where
        return build

    def end_at(self, stop: Value, length: int | None) -> None:
        """Let the loop end at `stop`, which the counter starts before, or after `length` iterations."""
        counter = self.counter
        loop, rises = counter.loop, counter.direction > 0
        if length is not None:
            build, first = self.builder(self.start), self.state[counter.phi]
            span = counter.step.times(counter.direction * length).emit(build)
            room = build.binary(ops.UMIN, build.sub(stop, first) if rises else build.sub(first, stop), span)
            stop = build.add(first, room) if rises else build.sub(first, room)
        predicate = "slt" if rises else "sgt"
        if loop.latch.succs[0] is not loop.header:
            predicate = ops.ICMP_NEGATED[predicate]
        branch = loop.latch.values[-1]
        branch.set_arg(0, Builder(loop.latch).before(branch).icmp(predicate, counter.following, stop))
        counter.following.flags |= NSW

    def go_on_at(self, block: Block) -> None:
        """Go to a block with the header's phis if the loop has iterations left."""
        counter, loop = self.counter, self.counter.loop
        more = self.builder(self.pause).icmp(counter.predicate, counter.following, counter.limit)
        branch_rarely(self.pause, more, block, [loop.following(phi) for phi in loop.header.phis])


def branch_rarely(block: Block, condition: Value, target: Block, phi_args: list[Value]) -> None:
    """Turn a jump into a branch that goes to `target` instead if the condition holds."""
    link(block, target, phi_args)
    block.succs.reverse()
    block.values[-1].become(ops.BRANCH, [condition], RARELY)
