"""The x86-64 instruction set: one table, and the encoder, decoder, printers and readers that it drives."""
