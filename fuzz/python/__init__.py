"""Fuzzers of `jitney.jit`, with CPython and NumPy as their oracles."""
