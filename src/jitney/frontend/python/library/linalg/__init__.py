"""Products and factorizations of matrices, by the BLAS and LAPACK that NumPy itself uses."""
