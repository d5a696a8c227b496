"""Vector code for AArch64: NEON, whose registers have 128 bits.

The legalizer hands `rules.py` one operation on whole registers at a time. The rules answer with values
that are one machine instruction each (`instructions.py`), still in SSA form, so they can be shared and
swept like any other. `entry.py` then selects those, and joins pairs that one instruction can do.
"""
