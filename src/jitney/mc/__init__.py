"""The machine-code layer: operands, streamers, layout and the assembly parser, for any target."""
