"""The pipeline: every pass, in the order that it runs. `passes.py` explains the columns.

A row runs from level 2 up unless it gives a level. `X.again("a", "b")` runs X once more if a or b has changed
the function since X last ran.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.ops import ALLOCA, BRANCH, CALL, LOAD, STORE, SWITCH
from jitney.opt.operations import DIVISIONS, UNCHECKED
from jitney.opt.passes import Pass

_CALLS = (CALL, ops.INVOKE)
_CHECKS = (ops.CHECK, ops.CHECKED_INDEX, *UNCHECKED)
_FIX_UPS = (ops.WRAP_INDEX, ops.FLOOR_DIV, ops.FLOOR_MOD)

# fmt: off
# The passes that run more than once
PROMOTE_STRUCTS = Pass("promote-structs", "morph.structs:promote_structs", 1, needs=[ALLOCA])
BUILD_SSA = Pass("build-ssa", "ssa.construct:build_ssa", 1, needs=[ALLOCA],
                 after={"promote-structs": "fields must have slots of their own"})
SIMPLIFY = Pass("simplify", "morph.simplify:simplify", 1)
NUMBER_VALUES = Pass("number-values", "scalar.numbering:number_values", 1, includes="simplify")
DEAD_CODE = Pass("dead-code", "scalar.dead_code:remove_dead_code", 1)
FOLD_BRANCHES = Pass("fold-branches", "flow.branches:fold_branches", 1)
THREAD_JUMPS = Pass("thread-jumps", "flow.threading:thread_jumps", 1, needs=[BRANCH, SWITCH])
MAKE_SELECTS = Pass("make-selects", "flow.selects:make_selects", needs=[BRANCH],
                    after={"thread-jumps": "a select would hide the outcome of a path"})
INFER_EFFECTS = Pass("infer-effects", "memory.effects:infer_effects")
HOIST = Pass("hoist", "loops.hoist:hoist_invariants", needs_loop=True,
             after={"invert-loops": "the body must be sure to run"})
UNROLL = Pass("unroll", "loops.unroll:unroll_fully", needs_loop=True)
PROMOTE_CELLS = Pass("promote-cells", "loops.promote:promote_cells", needs=[STORE], needs_loop=True)

# Work on a function by itself. After it, the function's size says whether it is worth inlining.
LOCAL = (
    Pass("split-aggregates", "morph.aggregates:split_aggregates", 1),
    PROMOTE_STRUCTS,
    BUILD_SSA,
    NUMBER_VALUES,
    SIMPLIFY,  # has nothing to do unless the row above is switched off
    DEAD_CODE,
    FOLD_BRANCHES,
    Pass("switches", "flow.switches:simplify_switches", 1, needs=[SWITCH]),
    THREAD_JUMPS,
    FOLD_BRANCHES.again("switches", "thread-jumps", level=1),
    Pass("tail-recursion", "flow.tail_calls:remove_tail_recursion", needs=[CALL],
         after={"build-ssa": "a frame that is in use cannot be reused"}),
    INFER_EFFECTS,
)

# Work that needs the callees. What comes out is what gets inlined into callers.
INLINING = (
    Pass("inline", "flow.inline:inline_calls", 1, needs=_CALLS),
    Pass("mark-calls", "memory.effects:mark_calls", needs=_CALLS),
    FOLD_BRANCHES.again("inline", level=1),
    PROMOTE_STRUCTS.again("inline", "number-values", level=1),
    BUILD_SSA.again("inline", "number-values", "promote-structs", level=1),
    NUMBER_VALUES.again("inline", "mark-calls", "build-ssa", level=1),
    THREAD_JUMPS.again("inline"),
    Pass("constants", "scalar.constants:propagate_constants", needs_loop=True),
    DEAD_CODE.again("number-values", "thread-jumps", "constants", level=1),
    FOLD_BRANCHES.again("number-values", "thread-jumps", "constants", level=1),
    Pass("range-tests", "flow.range_tests:merge_range_tests", needs=[BRANCH]),
    DEAD_CODE.again("range-tests"),
    FOLD_BRANCHES.again("range-tests"),
    MAKE_SELECTS,
    FOLD_BRANCHES.again("make-selects"),
    INFER_EFFECTS.again("inline", "mark-calls"),
)

# The rest, for the functions that are compiled
FINAL = (
    Pass("inline-recursion", "flow.inline:inline_recursion", needs=[CALL]),
    FOLD_BRANCHES.again("inline-recursion"),

    # Bring loops into shape, and remove what can be seen to be needless.
    Pass("recognize-loops", "loops.shape:recognize_loops", 1, needs_loop=True),
    Pass("invert-loops", "loops.invert:invert_loops", 1, needs_loop=True),
    NUMBER_VALUES.again("invert-loops", "inline-recursion", "thread-jumps", "make-selects"),
    SIMPLIFY.again("invert-loops", level=1),
    FOLD_BRANCHES.again("number-values", "simplify", level=1),
    Pass("merge-counters", "loops.counters:merge_counters", needs_loop=True, triggers=["invert-loops"]),
    NUMBER_VALUES.again("merge-counters"),
    HOIST,
    Pass("ranges", "ranges.simplify:propagate_ranges", 1, needs=[*_CHECKS, *_FIX_UPS],
         after={"number-values": "equal lengths must be one value"}),
    Pass("ranges", "ranges.simplify:propagate_ranges", needs_loop=True),
    Pass("count-bits", "loops.bit_counting:count_bits", needs=[ops.AND, ops.LSHR, ops.ASHR], needs_loop=True),
    FOLD_BRANCHES.again("count-bits"),
    UNROLL,
    NUMBER_VALUES.again("unroll", "count-bits"),
    DEAD_CODE.again("count-bits"),
    SIMPLIFY.again("ranges"),
    FOLD_BRANCHES.again("ranges", "unroll"),
    PROMOTE_STRUCTS.again("unroll"),
    BUILD_SSA.again("promote-structs"),

    # Copy them, to be rid of conditions, checks and polls.
    Pass("unswitch", "loops.unswitch:unswitch_loops", needs_loop=True, after={"hoist": "conditions must be outside"}),
    FOLD_BRANCHES.again("unswitch"),
    Pass("widen-counters", "loops.widen:widen_counters", needs=[ops.SEXT, ops.ZEXT], needs_loop=True),
    DEAD_CODE.again("widen-counters", "ranges"),
    Pass("clone-loops", "loops.clone:clone_loops", needs_loop=True, after={"ranges": "fewer checks need a test"}),
    Pass("place-polls", "loops.polls:place_polls", 1, needs=[ops.POLL], needs_loop=True),
    FOLD_BRANCHES.again("clone-loops", "place-polls"),
    HOIST.again("clone-loops", "unroll", "unswitch", "widen-counters"),
    NUMBER_VALUES.again("clone-loops", "widen-counters", "unswitch", "build-ssa"),
    MAKE_SELECTS.again("clone-loops", "ranges", "unroll", "count-bits"),
    PROMOTE_CELLS,
    DEAD_CODE.again(),

    # Make what is left of them fast.
    Pass("reroll", "loops.reroll:reroll_loops", needs=[STORE], needs_loop=True),
    Pass("loop-idioms", "loops.idioms:replace_idioms", needs=[STORE], needs_loop=True),
    Pass("delete-loops", "loops.dead:delete_dead_loops", needs_loop=True),
    Pass("vectorize", "vector.vectorize:vectorize_loops", needs_loop=True, after={"place-polls": "polls stop it"}),
    FOLD_BRANCHES.again("vectorize", "delete-loops", "loop-idioms"),
    UNROLL.again("vectorize"),
    FOLD_BRANCHES.again("unroll"),
    NUMBER_VALUES.again("unroll"),
    HOIST.again("unroll"),
    PROMOTE_CELLS.again("unroll"),
    Pass("carry-stores", "loops.carry:carry_stores", needs=[STORE], needs_loop=True,
         after={"vectorize": "new phis would stop it"}),
    Pass("combine-bytes", "memory.combining:combine_bytes", needs=[ops.OR, ops.TRUNC],
         after={"vectorize": "it prefers single bytes"}),
    Pass("reduce-addresses", "loops.addresses:reduce_addresses", needs_loop=True),
    DEAD_CODE.again("reduce-addresses", "carry-stores"),
    Pass("reassociate", "scalar.reassociation:reassociate", needs_loop=True,
         after={"reduce-addresses": "it loses the flags that say a sum does not wrap"}),
    Pass("unroll-partially", "loops.unroll:unroll_partially", needs_loop=True),
    Pass("remainders", "ranges.remainders:subtract_for_remainders", needs=[ops.UREM], needs_loop=True),
    Pass("divide", "morph.division:multiply_to_divide", 1, needs=DIVISIONS,
         after={"ranges": "it understands quotients, and finds the dividends that have no sign"}),
    HOIST.again("vectorize", "reduce-addresses", "reassociate", "unroll-partially", "loop-idioms", "promote-cells"),
    NUMBER_VALUES.again("ranges", "hoist", "vectorize", "reduce-addresses", "unroll-partially", "promote-cells",
                        "divide"),
    Pass("report-checks", "loops.report:report_checks", 1, needs=_CHECKS),
    Pass("checked-selects", "flow.selects:make_checked_selects", needs=UNCHECKED, needs_loop=True,
         after={"vectorize": "it and cloning understand checked arithmetic best as it is"}),

    # Memory
    Pass("promote-exposed", "memory.redundant_loads:promote_exposed_locals", needs=[ALLOCA]),
    Pass("forward-loads", "memory.redundant_loads:forward_loads", needs=[LOAD],
         after={"vectorize": "new phis would stop it"}),
    Pass("dead-stores", "memory.dead_stores:remove_dead_stores", needs=[STORE, ops.MEMCPY, ops.MEMSET]),

    # Prepare for code generation.
    Pass("fuse", "morph.floats:fuse_multiplies", needs=[ops.FMUL]),
    Pass("square-roots", "morph.floats:guard_square_roots", needs=[CALL]),
    Pass("intern-strings", "morph.throws:intern_strings", needs=[CALL]),
    Pass("share-throws", "morph.throws:share_throws", needs=[ops.THROW, ops.UNREACHABLE],
         after={"intern-strings": "equal messages then need no phi"}),
    DEAD_CODE.again(level=1),
    FOLD_BRANCHES.again(level=1),
    Pass("split-conditions", "flow.conditions:split_conditions", 1, needs=[ops.AND, ops.OR, ops.SELECT]),
    DEAD_CODE.again("split-conditions", level=1),
    Pass("tail-calls", "flow.tail_calls:mark_tail_calls", needs=[CALL]),
    Pass("weigh", "flow.weights:weigh_blocks", 0, required=True),
    Pass("sink", "scalar.sinking:sink_values", after={"weigh": "it compares weights"}),
    Pass("order", "scalar.ordering:order_operands", after={"sink": "it adds to blocks"}),
    Pass("layout", "flow.layout:lay_out", 0, required=True, after={"weigh": "it follows the weights"}),
)
# fmt: on

PIPELINE = LOCAL + INLINING + FINAL

# Below level 3, this is all that runs on a module that LLVM has optimized already: what `llc` would do.
AFTER_LLVM = frozenset([
    "split-aggregates", "number-values", "dead-code", "fold-branches", "inline-recursion", "recognize-loops",
    "hoist", "reduce-addresses", "divide", "fuse", "square-roots", "share-throws", "split-conditions", "tail-calls",
    "weigh", "sink", "order", "layout",
])  # fmt: skip
