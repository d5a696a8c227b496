"""Numbers: promotion and conversion, the operators of each kind, and the `math` and `cmath` modules."""
