"""Fuzzers of the assembler, the disassembler and the readers of object files."""
