"""Cpu0, the 32-bit teaching processor of the LLVM backend tutorial: an assembler target, and a simulator."""
