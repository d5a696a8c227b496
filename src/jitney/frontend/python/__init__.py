"""Python functions to IR. `compiler.py` is the way in."""
