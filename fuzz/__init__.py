"""Long random tests. Each exits with status 1 when it finds a fault."""
