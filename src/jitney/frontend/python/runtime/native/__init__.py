"""The runtime's routines in machine code. Each file is a family, whose `write(module)` builds their IR.

`runtime/symbols.py` gives them their names. A family is compiled, or read from the cache, when code first needs it.
"""
