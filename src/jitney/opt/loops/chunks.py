"""Run a counted loop a stretch at a time, so that something else can happen in between.

    entry:  the loop's phis, and the value of the counter at which this stretch ends
    loop:   ...; while next < end
    pause:  if next < limit: go on, by a way that the caller supplies

Polls are made between stretches, and the slow copy of a cloned loop runs there.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.edit import link, split_edge
from jitney.ir.flags import NO_MEMORY, READ_ONLY, WILL_RETURN
from jitney.ir.module import Function
from jitney.ir.types import I64
from jitney.opt.loops.shape import RARELY
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.operations import BLOCK_OPERATIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Block, Value
    from jitney.opt.loops.induction import Counter
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

LARGEST_STEP = 1 << 40
_LONGEST_CHUNK = 1 << 15
_SMALL_BODY = 48
_STRESSED_CHUNK = 72
_LIBRARY_CALLS = (ops.CALL, ops.MATH, ops.FREM)
_LONGEST_QUICK_COPY = 1024


def chunk_length(loop: SimpleLoop, context: Context) -> int:
    """Iterations that take a few milliseconds at most, even if every access misses the cache."""
    if "clone" in context.stress:
        return _STRESSED_CHUNK
    hot = [value.op for block in loop.blocks if not block.cold for value in block.values]
    size = sum([_SMALL_BODY if op in _LIBRARY_CALLS else 1 for op in hot])
    return max(_LONGEST_CHUNK >> (size // _SMALL_BODY).bit_length(), 64)


def is_quick(value: Value) -> bool:
    """Whether an instruction takes a short time, whatever its operands."""
    op = value.op
    if op is ops.CALL:
        callee, flags = value.args[0], value.call_flags()
        library = isinstance(callee, Function) and not callee.has_body
        return library and bool(flags & WILL_RETURN and flags & NO_MEMORY and not flags & READ_ONLY)
    if op in BLOCK_OPERATIONS:
        return value.args[2].op is ops.CONST and value.args[2].aux <= _LONGEST_QUICK_COPY
    return op is not ops.INVOKE and op is not ops.ASM


def can_simply_pause(counter: Counter) -> bool:
    """Whether the loop can run in stretches with no test beforehand."""
    signed = counter.phi.type is I64 and counter.predicate in ("slt", "sgt")
    return signed and abs(counter.step.offset) < LARGEST_STEP and counter.has_trip_count()


def nearer(build: Builder, counter: Counter, first: Value, second: Value) -> Value:
    """Whichever of two limits the counter comes to first."""
    return build.binary(ops.SMIN if counter.direction > 0 else ops.SMAX, first, second)


def stretch_end(build: Builder, counter: Counter, start: Value, length: Value) -> Value:
    """Should this wrap around, the stretch ends before it starts, which is slow but safe."""
    return build.add(start, build.mul(length, counter.step.emit(build)))


class Chunks:
    """The blocks around the loop. The caller gives `entry` a second predecessor and `pause` a way on.

    The end of a stretch is a phi, so that the first one, usually the only one, can be computed further out.
    """

    __slots__ = ("counter", "entry", "state", "end", "pause")

    def __init__(self, counter: Counter, first_end: Value) -> None:
        loop = counter.loop
        self.counter = counter
        self.entry = split_edge(loop.preheader, loop.header)
        self.pause = split_edge(loop.latch, counter.exit)
        self.state: dict[Value, Value] = {}  # for each header phi, what it holds on entry
        build = self.builder(self.entry)
        for phi in loop.header.phis:
            self.state[phi] = build.phi(phi.type, [loop.first(phi)])
            self.state[phi].name = phi.name
            loop.set_first(phi, self.state[phi])
        self.end = build.phi(I64, [first_end])  # the last phi
        predicate = "slt" if counter.direction > 0 else "sgt"
        if loop.latch.succs[0] is not loop.header:
            predicate = ops.ICMP_NEGATED[predicate]
        branch = loop.latch.values[-1]
        branch.set_arg(0, Builder(loop.latch).before(branch).icmp(predicate, counter.following, self.end))

    def builder(self, block: Block) -> Builder:
        build = FoldingBuilder(block).before_terminator(block)
        build.where = self.counter.loop.where
        return build

    def go_on_at(self, block: Block) -> None:
        """Go to a block if the loop has iterations left. It has the header's phis, or none."""
        counter, loop = self.counter, self.counter.loop
        more = self.builder(self.pause).icmp(counter.predicate, counter.following, counter.limit)
        branch_rarely(self.pause, more, block, [loop.following(phi) for phi in loop.header.phis])


def branch_rarely(block: Block, condition: Value, target: Block, phi_args: list[Value]) -> None:
    """Turn a jump into a branch that goes to `target` instead if the condition holds."""
    link(block, target, phi_args)
    block.succs.reverse()
    block.values[-1].become(ops.BRANCH, [condition], RARELY)
