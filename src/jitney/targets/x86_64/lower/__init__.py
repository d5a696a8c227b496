"""Lowering of IR to x86-64 instructions: legality, selection rules, the calling convention and frames."""
