"""Calling what `@vectorize` has made, with numbers. The function is compiled in, between the loop's own casts."""

from __future__ import annotations

from jitney.frontend.python.registry import emitter
from jitney.frontend.python.runtime.typeof import numpy_dtype
from jitney.frontend.python.types import COMPLEX, DTYPES, FLOAT, INT, UINT64, Number
from jitney.frontend.python.values import known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.values import Typed

_WEAK = {INT: int, FLOAT: float, COMPLEX: complex}


@emitter("Ufunc.__call__")
def call_with_numbers(cx: Context, callee: Typed, /, *arguments: Typed) -> Any:
    ufunc = known(callee)
    types = [value.type for value in arguments if isinstance(value.type, Number)]
    if ufunc.signature or not len(types) == len(arguments) == ufunc.nin:
        hint = "call it on each element in a loop, or call it from Python"
        raise cx.refuse(f"compiled code can call {ufunc.__name__} with {ufunc.nin} numbers only", hint)
    dtypes = [numpy_dtype(type) for type in types]
    output = None
    if hasattr(ufunc, "resolve_dtypes"):
        try:
            *dtypes, output = ufunc.resolve_dtypes((*map(_WEAK.get, types, dtypes), None))
        except TypeError:
            raise cx.refuse(f"{ufunc.__name__} has no loop for {types}", "add a signature for them") from None
    result = cx.call(ufunc.jitney_scalar, *[_element(cx, *pair) for pair in zip(arguments, dtypes)])
    return result if output is None else cx.call(output.type, result)


def _element(cx: Context, value: Typed, dtype: Any) -> Typed:
    value = cx.call(dtype.type, value)
    is_int = dtype.kind in "iu" and DTYPES[dtype.kind, dtype.itemsize] is not UINT64
    return cx.call(int, value) if is_int else value
