"""Vector code for x86-64, from SSE2 to AVX-512.

The legalizer hands `rules.py` one operation on whole registers at a time. The rules answer with values
that are one machine instruction each (`instructions.py`), still in SSA form, so they can be shared and
swept like any other. `entry.py` then selects those, and folds loads, masks and logic into them.
"""
