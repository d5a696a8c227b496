"""Routines for arrays and containers. `registry.py` explains how to write one, and loads them on first use."""

# For each module of Python and each family of types, the modules that have its keys, the most used first
FAMILIES = {
    prefix: " ".join([f"library.{name}" for name in names.split()])
    for prefix, names in {
        "numpy": "elementwise reductions constructors shapes selection sorting statistics joining scans",
        "Array": "elementwise stores reductions shapes selection sorting statistics flat scans joining",
        "Expression": "elementwise reductions statistics",
        "Flat": "flat",
        "Ufunc": "own_ufuncs",
    }.items()
}
