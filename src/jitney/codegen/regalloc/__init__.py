"""Register allocation. `allocator.py` tells how the parts fit."""
