"""Fuzzers that start from C, with clang and `lli` as their oracles."""
