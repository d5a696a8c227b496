"""The options of `jit` that answer the optimizer's remarks."""

from __future__ import annotations

from jitney.opt.passes import ANY_ORDER, UNCHECKED_INDEX, WITHOUT_NANS, WRAPPING

PYTHON_REMEDIES = {
    UNCHECKED_INDEX: "boundscheck=False drops it",
    WRAPPING: "wrap=True drops it",
    ANY_ORDER: "fastmath=True lifts that",
    WITHOUT_NANS: "fastmath=True allows a float minimum or maximum",
}
