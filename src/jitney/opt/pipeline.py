"""The pipeline: every pass, in the order that it runs."""

from __future__ import annotations

from jitney.ir import ops
from jitney.opt.cleanup import (
    BUILD_SSA,
    DEAD_CODE,
    FOLD_BRANCHES,
    MAKE_SELECTS,
    NUMBER_VALUES,
    PROMOTE_STRUCTS,
    SIMPLIFY,
    WEIGH,
)
from jitney.opt.loops.rows import LOOP_ROWS
from jitney.opt.passes import Pass

_CALLS = (ops.CALL, ops.INVOKE)
_DIVISIONS = (ops.UDIV, ops.SDIV, ops.UREM, ops.SREM, ops.FLOOR_DIV, ops.FLOOR_MOD)

_SWITCHES = Pass("switches", "flow.switches:simplify_switches", 1, needs=[ops.SWITCH])
_THREAD = Pass("thread-jumps", "flow.threading:thread_jumps", 1, needs=[ops.BRANCH, ops.SWITCH])
_INFER_EFFECTS = Pass("infer-effects", "scalar.effects:infer_effects")

# Work on a function by itself. After it, the function's size says whether it is worth inlining.
LOCAL: tuple[Pass, ...] = (
    Pass("split-aggregates", "morph.aggregates:split_aggregates", 1),
    PROMOTE_STRUCTS,
    BUILD_SSA,
    NUMBER_VALUES,
    DEAD_CODE,
    FOLD_BRANCHES,
    _SWITCHES,
    _THREAD,
    FOLD_BRANCHES.again("switches", "thread-jumps", level=1),
    Pass("tail-recursion", "flow.tail_calls:remove_tail_recursion", needs=[ops.CALL]),
    _INFER_EFFECTS,
)

# Work that needs the callees. What comes out is what gets inlined into callers.
INLINING: tuple[Pass, ...] = (
    Pass("inline", "flow.inline:inline_calls", 1, needs=_CALLS),
    Pass("mark-calls", "scalar.effects:mark_calls", needs=_CALLS),
    FOLD_BRANCHES.again("inline", "mark-calls", level=1),
    PROMOTE_STRUCTS.again(level=1),
    BUILD_SSA.again(level=1),
    _THREAD.again("inline"),
    NUMBER_VALUES.again("inline", "mark-calls", "build-ssa", "thread-jumps", level=1),
    Pass("constants", "scalar.constants:propagate_constants", needs_loop=True),
    DEAD_CODE.again(level=1),
    FOLD_BRANCHES.again("number-values", "constants", level=1),
    Pass("range-tests", "flow.conditions:merge_range_tests", needs=[ops.BRANCH]),
    FOLD_BRANCHES.again("range-tests"),
    MAKE_SELECTS,
    SIMPLIFY.again("make-selects"),
    FOLD_BRANCHES.again("make-selects"),
    _INFER_EFFECTS.again("inline", "mark-calls"),
)

# The rest, for functions that are compiled.
FINAL: tuple[Pass, ...] = (
    Pass("inline-recursion", "flow.inline:inline_recursion", needs=[ops.CALL]),
    NUMBER_VALUES.again("inline-recursion"),
    *LOOP_ROWS,
    Pass("promote-exposed", "scalar.redundant_loads:promote_exposed_locals", needs=[ops.ALLOCA]),
    Pass("forward-loads", "scalar.redundant_loads:forward_loads", needs=[ops.LOAD]),
    Pass("dead-stores", "scalar.dead_stores:remove_dead_stores", needs=[ops.STORE, ops.MEMCPY, ops.MEMSET]),
    Pass("divide", "morph.division:multiply_to_divide", 1, needs=_DIVISIONS),
    NUMBER_VALUES.again("divide"),
    Pass("fuse", "morph.floats:fuse_multiplies", needs=[ops.FMUL]),
    Pass("square-roots", "morph.floats:guard_square_roots", needs=[ops.CALL]),
    Pass("intern-strings", "morph.throws:intern_strings", needs=[ops.CALL]),
    Pass("share-throws", "morph.throws:share_throws", needs=[ops.THROW, ops.UNREACHABLE]),
    DEAD_CODE.again(level=1),
    FOLD_BRANCHES.again(),
    Pass("split-conditions", "flow.conditions:split_conditions", 1, needs=[ops.AND, ops.OR, ops.SELECT]),
    Pass("tail-calls", "flow.tail_calls:mark_tail_calls", needs=[ops.CALL]),
    WEIGH,
    Pass("sink", "scalar.sinking:sink_values", after={"weigh": "it compares weights"}),
    Pass("order", "scalar.ordering:order_operands"),
    Pass("layout", "flow.layout:lay_out", 0, required=True),
)

PIPELINE = LOCAL + INLINING + FINAL
