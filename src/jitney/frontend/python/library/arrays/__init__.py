"""Whole arrays. `broadcasting` makes the loops, and `fusion` puts several operations in one; the rest use them."""
