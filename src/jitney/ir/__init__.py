"""The intermediate representation: typed SSA, whose text form is LLVM IR."""

from __future__ import annotations

from jitney.ir.builder import Builder
from jitney.ir.module import Module
from jitney.ir.types import DOUBLE, FLOAT, I1, I8, I16, I32, I64, PTR, VOID, array, integer, struct, vector

__all__ = [
    "DOUBLE", "FLOAT", "I1", "I8", "I16", "I32", "I64", "PTR", "VOID",
    "Builder", "Module", "array", "integer", "struct", "vector",
]  # fmt: skip
