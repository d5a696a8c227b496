"""Functions for a caller that is not Python: NumPy's ufunc machinery, or a C library.

Such a caller keeps a bare address for as long as it likes, so the code is never freed. It also passes no gate:
globals keep the values that they had when the code was compiled.

`ufuncs.py` and `cfunc.py` are the decorators. They import the compiler only when the cache has no code.
"""
