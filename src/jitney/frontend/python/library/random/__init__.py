"""Random numbers, drawn from the same streams as Python and NumPy draw them."""
