"""The Cpu0 instruction set: one table, and the encoder, decoder, printer and reader that it drives."""
