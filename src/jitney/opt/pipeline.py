"""The pipeline: every pass, in the order that it runs."""

from __future__ import annotations

from jitney.opt.cleanup import DEAD_CODE, SIMPLIFY
from jitney.opt.loops.rows import LOOP_ROWS
from jitney.opt.passes import Pass

# Work on a function by itself. After it, the function's size says whether it is worth inlining.
LOCAL: tuple[Pass, ...] = (SIMPLIFY, DEAD_CODE)

# Work that needs the callees. What comes out is what gets inlined into callers.
INLINING: tuple[Pass, ...] = ()

# The rest, for functions that are compiled.
FINAL: tuple[Pass, ...] = (*LOOP_ROWS,)

PIPELINE = LOCAL + INLINING + FINAL
