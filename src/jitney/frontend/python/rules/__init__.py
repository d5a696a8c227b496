"""The rules of Python and of NumPy scalars, one family in each file. `registry.py` loads them."""
