"""The AArch64 instruction set: one table, and the encoder, decoder, printer and reader that it drives."""
