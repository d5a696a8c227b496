"""Calls to `@llvm.*` and `@jitney.*`, which become operations, a few instructions, or nothing.

`common.py` has the table that most modules need, and loads the others when it meets a name that it lacks.
Each row gives a name, less its type suffixes, and the kinds of its result and arguments: i for integers,
f for floats, p for pointers (each may be a vector), c for an integer constant, V for a vector, v for void,
and ? for any. A final * allows more arguments.
"""
