"""Compiling at the first call: entries, the way from one back to the compiler, and where that way is closed."""
