"""The names by which compiled Python finds the runtime's routines and NumPy's C interface."""

from __future__ import annotations

import ctypes
import sys

from jitney import libc
from jitney.engine.calls import records, routines
from jitney.engine.calls.routines import add_address, add_family, find
from jitney.errors import Error

__all__ = ["find", "numpy_entry"]

# Positions in NumPy's table of functions, which are fixed by its ABI
_ARRAY_ENTRIES = {"ndarray": 2, "new_scalar": 60, "new_array": 94, "same_dtype": 182, "set_base": 282}

_capsule_pointer = libc.function("PyCapsule_GetPointer", ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)


def numpy_entry(table: str, position: int) -> int:
    """An address from NumPy's `_ARRAY_API` or `_UFUNC_API`."""
    import numpy

    core = sys.modules.get("numpy._core._multiarray_umath")
    if core is None or int(numpy.__version__.partition(".")[0]) < 2:
        raise Error(f"jitney cannot work with NumPy {numpy.__version__}", hint="install NumPy 2")
    return routines.field(_capsule_pointer(getattr(core, table), None), records.WORD * position).value


def _pool(field: str) -> int:
    from jitney.frontend.python.runtime import threads

    return threads.POOL + (threads.POOL_CHUNK_LIMIT if field == "chunk_limit" else 0)


def _register() -> None:
    for family, names in (
        ("polling", "serve_poll serve_guarded_poll"),
        ("blocks", "allocate retain release"),
        ("ndarrays", "box_array"),
        ("growing", "drop_list drop_table reserve fill_index add_entry"),
        ("stack", "depth_budget"),
        ("foreign", "own_thread protect run_foreign"),
        ("pool", "parallel_for"),
    ):
        add_family(f"{__package__}.native.{family}", names)
    for name, position in _ARRAY_ENTRIES.items():
        add_address(f"numpy.{name}", lambda position=position: numpy_entry("_ARRAY_API", position))  # type: ignore[misc]
    add_address("pool", lambda: _pool("pool"))
    add_address("chunk_limit", lambda: _pool("chunk_limit"))
    routines.field(routines.PROCESS, records.PROCESS_RECURSION_LIMIT).value = sys.getrecursionlimit()


_register()
