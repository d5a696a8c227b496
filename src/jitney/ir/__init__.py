"""The intermediate representation: typed SSA, whose text form is LLVM IR."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.checking_builder import Builder
    from jitney.ir.module import Module
    from jitney.ir.types import (
        DOUBLE,
        FLOAT,
        I1,
        I8,
        I16,
        I32,
        I64,
        PTR,
        VOID,
        array,
        integer,
        struct,
        vector,
    )

__all__ = [
    "DOUBLE", "FLOAT", "I1", "I8", "I16", "I32", "I64", "PTR", "VOID",
    "Builder", "Module", "array", "integer", "struct", "vector",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Fetch a public name on first use, so that a cache hit can import one small module of this package."""
    if name not in __all__:
        raise AttributeError(f"module 'jitney.ir' has no attribute {name!r}")
    home = {"Builder": "checking_builder", "Module": "module"}.get(name, "types")
    return getattr(__import__(f"jitney.ir.{home}", fromlist=[name]), name)
