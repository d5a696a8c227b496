"""Passes over SSA values: numbering, constants, dead code, and where and in what order values are computed."""
