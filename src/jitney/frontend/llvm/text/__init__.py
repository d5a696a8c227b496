"""The reader of `.ll` files."""
