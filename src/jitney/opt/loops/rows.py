"""The rows of the pipeline table that deal with loops, ranges and polls."""

from __future__ import annotations

from jitney.opt.passes import Pass

LOOP_ROWS: tuple[Pass, ...] = ()
