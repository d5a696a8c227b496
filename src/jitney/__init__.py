"""An optimizing JIT compiler for Python functions and LLVM IR.

Importing this package loads nothing else: each public name is fetched from its home on first use.
"""

from __future__ import annotations

__version__ = "0.1.0"

TYPE_CHECKING = False

_HOMES = {
    "Error": "errors",
    "ParseError": "errors",
    "VerifyError": "errors",
    "CompileError": "errors",
    "LinkError": "errors",
    "parse": "frontend.llvm.reader",
    "load": "frontend.llvm.reader",
    "Engine": "engine.engine",
    "jit": "dispatch.decorator",
    "njit": "dispatch.decorator",
    "prange": "dispatch.decorator",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'jitney' has no attribute {name!r}")
    value = globals()[name] = getattr(__import__(f"jitney.{_HOMES[name]}", fromlist=[name]), name)
    return value
