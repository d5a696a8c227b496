"""Instruction selection, the calling convention and frames for AArch64."""
