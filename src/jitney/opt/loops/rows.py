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

_GUARDS = (ops.CHECK, ops.CHECKED_INDEX, ops.CHECKED_ADD, ops.CHECKED_SUB, ops.CHECKED_MUL)

RECOGNIZE = Pass("recognize-loops", "loops.shape:recognize_loops", 1, needs_loop=True)
HOIST = Pass(
    "hoist", "loops.hoist:hoist_invariants", needs_loop=True, after={"invert-loops": "the body must run"}
)

LOOP_ROWS: tuple[Pass, ...] = (
    RECOGNIZE,
    Pass("invert-loops", "loops.invert:invert_loops", 1, needs_loop=True),
    NUMBER_VALUES.again("invert-loops", level=1),
    FOLD_BRANCHES.again("invert-loops", level=1),
    HOIST,
    Pass("ranges", "ranges.simplify:propagate_ranges", 1),
    Pass("unroll", "loops.unroll:unroll_fully", needs_loop=True),
    NUMBER_VALUES.again("ranges", "unroll", "hoist"),
    FOLD_BRANCHES.again("ranges", "unroll"),
    PROMOTE_STRUCTS.again("unroll"),
    BUILD_SSA.again("promote-structs"),
    Pass(
        "unswitch",
        "loops.unswitch:unswitch_loops",
        needs_loop=True,
        after={"hoist": "conditions must be outside"},
    ),
    FOLD_BRANCHES.again("unswitch"),
    Pass("widen-counters", "loops.widen:widen_counters", needs=[ops.SEXT, ops.ZEXT], needs_loop=True),
    DEAD_CODE.again(),
    Pass(
        "clone-loops",
        "loops.clone:clone_loops",
        needs_loop=True,
        after={"ranges": "fewer checks need a test"},
    ),
    Pass("place-polls", "flow.polls:place_polls", 1, needs=[ops.POLL], needs_loop=True),
    FOLD_BRANCHES.again("clone-loops", "place-polls"),
    HOIST.again("clone-loops", "unroll", "unswitch", "widen-counters"),
    NUMBER_VALUES.again("clone-loops", "widen-counters", "unswitch", "build-ssa"),
    MAKE_SELECTS.again("clone-loops", "ranges", "unroll"),
    Pass("promote-cells", "loops.promote:promote_cells", needs=[ops.STORE], needs_loop=True),
    DEAD_CODE.again(),
    Pass("loop-idioms", "loops.dead:replace_idioms", needs=[ops.STORE], needs_loop=True),
    Pass("delete-loops", "loops.dead:delete_dead_loops", needs_loop=True),
    Pass(
        "vectorize",
        "vector.vectorize:vectorize_loops",
        needs_loop=True,
        after={"place-polls": "polls stop it"},
    ),
    Pass("reduce-addresses", "loops.addresses:reduce_addresses", needs_loop=True),
    DEAD_CODE.again("reduce-addresses"),
    Pass("unroll-partially", "loops.unroll:unroll_partially", needs_loop=True),
    FOLD_BRANCHES.again("vectorize", "unroll-partially", "delete-loops", "loop-idioms"),
    HOIST.again("vectorize", "reduce-addresses", "unroll-partially", "loop-idioms", "promote-cells"),
    NUMBER_VALUES.again(),
    DEAD_CODE.again(level=1),
    FOLD_BRANCHES.again(level=1),
    Pass("report-checks", "loops.report:report_checks", 1, needs=_GUARDS),
)
