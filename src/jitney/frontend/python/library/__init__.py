"""Routines for arrays and containers. `registry.py` explains how to write one, and loads them on first use."""


def _modules(**packages: str) -> str:
    return " ".join(
        [f"library.{package}.{name}" for package, names in packages.items() for name in names.split()]
    )


_SEQUENCES = " library.arrays.sequences"
_OWN_FUNCTIONS = "library.containers.pointers library.threads"

# For each module of Python and each family of types, the modules that have its keys, the most used first
FAMILIES = {
    "builtins": _modules(containers="lists dicts sets sorting"),
    "collections": _modules(containers="deques"),
    "heapq": _modules(containers="heaps"),
    "math": "library.exact_sum",
    "List": _modules(containers="lists list_methods sorting"),
    "Dict": _modules(containers="tables dicts"),
    "DictView": _modules(containers="dicts"),
    "Set": _modules(containers="tables sets set_order"),
    "Deque": _modules(containers="deques"),
    "Instance": _modules(containers="instances"),
    "Pointer": _modules(containers="pointers"),
    "numpy": _modules(
        arrays="elementwise reductions constructors shapes selection sorting statistics joining scans strides",
        linalg="products",
        analysis="missing quantiles arranging editing curves bins membership delegated",
    )
    + _SEQUENCES,
    "Array": _modules(
        arrays="elementwise stores reductions shapes selection sorting statistics flat scans joining strides",
        linalg="products",
        analysis="arranging",
    ),
    "Expression": _modules(arrays="elementwise reductions statistics"),
    "Flat": _modules(arrays="flat"),
    "Flags": _modules(arrays="strides"),
    "numpy.lib.stride_tricks": _modules(arrays="strides"),
    "numpy.linalg": _modules(linalg="norms factors") + _SEQUENCES,
    "numpy.random": _modules(random="legacy") + _SEQUENCES,
    "random": _modules(random="standard"),
    "Generator": _modules(random="generators") + _SEQUENCES,
    "Ufunc": "library.own_ufuncs",
    "jitney": _OWN_FUNCTIONS,
    "numba": _OWN_FUNCTIONS,
}
