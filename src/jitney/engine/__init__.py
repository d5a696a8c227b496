"""The execution engine: modules and their states, lazy compiling, the cache, calls to and from Python.

`engine.py` and `handle.py` are the public face of a `session.py`, which holds the *units* that were added, their
symbols and their lifetimes. Its code runs in a *host*: this process, or the child of `remote/`. `@jit` has no
session, and uses only `compiler.py`, `cache.py` and `calls/`.
"""
