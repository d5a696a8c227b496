"""The passes that the pipeline runs several times, to clean up after others."""

from __future__ import annotations

from jitney.ir import ops
from jitney.opt.passes import Pass

PROMOTE_STRUCTS = Pass("promote-structs", "morph.structs:promote_structs", 1, needs=[ops.ALLOCA])
BUILD_SSA = Pass("build-ssa", "ssa.construct:build_ssa", 1, needs=[ops.ALLOCA])
SIMPLIFY = Pass("simplify", "morph.simplify:simplify", 1)
NUMBER_VALUES = Pass("number-values", "scalar.numbering:number_values", 1)
DEAD_CODE = Pass("dead-code", "scalar.dead_code:remove_dead_code", 1)
FOLD_BRANCHES = Pass("fold-branches", "flow.branches:fold_branches", 1)
MAKE_SELECTS = Pass("make-selects", "flow.selects:make_selects", needs=[ops.BRANCH])
WEIGH = Pass("weigh", "flow.weights:weigh_blocks", 0, required=True)
