"""The less common routines for analysing and rearranging arrays, made of the same steps as NumPy's."""
