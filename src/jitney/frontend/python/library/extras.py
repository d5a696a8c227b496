"""The families beyond the core of NumPy, such as random numbers and linear algebra."""

# As in `library/__init__.py`
FAMILIES: dict[str, str] = {}
