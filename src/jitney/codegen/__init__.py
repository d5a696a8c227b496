"""Code generation: what all targets share on the way from optimized IR to machine code."""
