"""What routines ask of their arguments: tests of types for `when=`, and a way out for values that they cannot take."""

from __future__ import annotations

from jitney.frontend.python.registry import intrinsic
from jitney.frontend.python.types import Array, Number
from jitney.frontend.python.values import known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType
    from jitney.frontend.python.values import Typed

# Kinds of dtype
NUMBERS, ORDERED, REALS = "biufc", "biuf", "iuf"


def is_array_of(type: PyType, kinds: str, *ndims: int) -> bool:
    """Whether it is an array of one of these kinds of dtype, with one of these numbers of axes if any are given."""
    if not (isinstance(type, Array) and isinstance(type.dtype, Number)):
        return False
    return type.dtype.kind in kinds and (not ndims or type.ndim in ndims)


def has_axes(type: PyType, *ndims: int) -> bool:
    return is_array_of(type, NUMBERS, *ndims)


def first_holds(kinds: str, *ndims: int) -> Callable[..., bool]:
    return lambda first, *others: is_array_of(first, kinds, *ndims)


def is_integer(type: PyType) -> bool:
    return isinstance(type, Number) and type.kind in "iu"


@intrinsic
def give_up(cx: Context, message: Typed) -> None:
    """Raise ValueError where Python would have an answer. No `except` clause may take it for Python's own."""
    cx.throw(ValueError, known(message), fatal=True)
