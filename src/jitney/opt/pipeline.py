"""The pipeline: every pass, in the order that it runs."""

from __future__ import annotations

from jitney.ir import ops
from jitney.opt.cleanup import (
    BUILD_SSA,
    DEAD_CODE,
    FOLD_BRANCHES,
    NUMBER_VALUES,
    PROMOTE_STRUCTS,
    SIMPLIFY,
    WEIGH,
)
from jitney.opt.loops.rows import LOOP_ROWS
from jitney.opt.passes import Pass

_CALLS = (ops.CALL, ops.INVOKE)
_DIVISIONS = (ops.UDIV, ops.SDIV, ops.UREM, ops.SREM, ops.FLOOR_DIV, ops.FLOOR_MOD)

_INFER_EFFECTS = Pass("infer-effects", "scalar.effects:infer_effects")

# Work on a function by itself. After it, the function's size says whether it is worth inlining.
LOCAL: tuple[Pass, ...] = (
    Pass("split-aggregates", "morph.aggregates:split_aggregates", 1),
    PROMOTE_STRUCTS,
    BUILD_SSA,
    NUMBER_VALUES,
    DEAD_CODE,
    FOLD_BRANCHES,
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
    NUMBER_VALUES.again("inline", "mark-calls", "build-ssa", level=1),
    DEAD_CODE.again(level=1),
    FOLD_BRANCHES.again("number-values", level=1),
    _INFER_EFFECTS.again("inline", "mark-calls"),
)

# The rest, for functions that are compiled.
FINAL: tuple[Pass, ...] = (
    Pass("inline-recursion", "flow.inline:inline_recursion", needs=[ops.CALL]),
    *LOOP_ROWS,
    Pass("divide", "morph.division:multiply_to_divide", 1, needs=_DIVISIONS),
    SIMPLIFY.again("divide"),
    DEAD_CODE.again(level=1),
    Pass("tail-calls", "flow.tail_calls:mark_tail_calls", needs=[ops.CALL]),
    WEIGH,
    Pass("layout", "flow.layout:lay_out", 0, required=True),
)

PIPELINE = LOCAL + INLINING + FINAL
