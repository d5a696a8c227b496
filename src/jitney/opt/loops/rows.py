"""The rows of the pipeline table that deal with loops, ranges and polls."""

from __future__ import annotations

from jitney.ir import ops
from jitney.opt.cleanup import (
    BUILD_SSA,
    DEAD_CODE,
    FOLD_BRANCHES,
    MAKE_SELECTS,
    NUMBER_VALUES,
    PROMOTE_STRUCTS,
)
from jitney.opt.passes import Pass

_CHECKS = (ops.CHECK, ops.CHECKED_INDEX, ops.CHECKED_ADD, ops.CHECKED_SUB, ops.CHECKED_MUL)


def _loop_pass(
    name: str,
    home: str,
    level: int = 2,
    *,
    needs: tuple[ops.Op, ...] = (),
    after: dict[str, str] | None = None,
) -> Pass:
    return Pass(name, home, level, needs=needs, needs_loop=True, after=after)


_HOIST = _loop_pass("hoist", "loops.hoist:hoist_invariants", after={"invert-loops": "the body must run"})
_UNROLL = _loop_pass("unroll", "loops.unroll:unroll_fully")
_PROMOTE_CELLS = _loop_pass("promote-cells", "loops.promote:promote_cells", needs=(ops.STORE,))

LOOP_ROWS: tuple[Pass, ...] = (
    # Bring loops into shape, and remove what can be seen to be needless.
    _loop_pass("recognize-loops", "loops.shape:recognize_loops", 1),
    _loop_pass("invert-loops", "loops.invert:invert_loops", 1),
    NUMBER_VALUES.again("invert-loops", level=1),
    FOLD_BRANCHES.again("invert-loops", level=1),
    _HOIST,
    Pass("ranges", "ranges.simplify:propagate_ranges", 1),
    _UNROLL,
    NUMBER_VALUES.again("ranges", "unroll", "hoist"),
    FOLD_BRANCHES.again("ranges", "unroll"),
    PROMOTE_STRUCTS.again("unroll"),
    BUILD_SSA.again("promote-structs"),
    # Copy them, to be rid of conditions, checks and polls.
    _loop_pass("unswitch", "loops.unswitch:unswitch_loops", after={"hoist": "conditions must be outside"}),
    FOLD_BRANCHES.again("unswitch"),
    _loop_pass("widen-counters", "loops.widen:widen_counters", needs=(ops.SEXT, ops.ZEXT)),
    DEAD_CODE.again(),
    _loop_pass("clone-loops", "loops.clone:clone_loops", after={"ranges": "fewer checks need a test"}),
    _loop_pass("place-polls", "flow.polls:place_polls", 1, needs=(ops.POLL,)),
    FOLD_BRANCHES.again("clone-loops", "place-polls"),
    _HOIST.again("clone-loops", "unroll", "unswitch", "widen-counters"),
    NUMBER_VALUES.again("clone-loops", "widen-counters", "unswitch", "build-ssa"),
    MAKE_SELECTS.again("clone-loops", "ranges", "unroll"),
    _PROMOTE_CELLS,
    DEAD_CODE.again(),
    # Make what is left fast.
    _loop_pass("loop-idioms", "loops.dead:replace_idioms", needs=(ops.STORE,)),
    _loop_pass("delete-loops", "loops.dead:delete_dead_loops"),
    _loop_pass("vectorize", "vector.vectorize:vectorize_loops", after={"place-polls": "polls stop it"}),
    FOLD_BRANCHES.again("vectorize", "delete-loops", "loop-idioms"),
    _UNROLL.again("vectorize"),
    FOLD_BRANCHES.again("unroll"),
    NUMBER_VALUES.again("unroll"),
    _HOIST.again("unroll"),
    _PROMOTE_CELLS.again("unroll"),
    _loop_pass("reduce-addresses", "loops.addresses:reduce_addresses"),
    DEAD_CODE.again("reduce-addresses"),
    _loop_pass("unroll-partially", "loops.unroll:unroll_partially"),
    _HOIST.again("vectorize", "reduce-addresses", "unroll-partially", "loop-idioms", "promote-cells"),
    NUMBER_VALUES.again(),
    DEAD_CODE.again(level=1),
    FOLD_BRANCHES.again(level=1),
    Pass("report-checks", "loops.report:report_checks", 1, needs=_CHECKS),
)
