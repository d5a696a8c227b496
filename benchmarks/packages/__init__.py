"""What `numba_packages.py` runs in its child processes."""
