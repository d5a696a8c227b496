"""Random numbers, drawn from the same streams as NumPy draws them."""
