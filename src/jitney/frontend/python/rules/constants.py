"""Objects that are compiled in, such as the members of enums, and operators between values of unrelated kinds."""

from __future__ import annotations

import sys
from types import UnionType

from jitney.frontend.python import operators
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules.numbers.arithmetic import IN_PYTHON
from jitney.frontend.python.types import NONE, Constant, Dict, Instance, List, Number, Set, Tuple, is_text
from jitney.frontend.python.values import Typed, as_plain_int, boolean, is_int_enum, known, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType

_MOST_SEARCHED = 256
_CONTAINERS = (Tuple, List, Dict, Set, Instance)


def _is_flag(value: Typed) -> bool:
    enum = sys.modules.get("enum")
    return enum is not None and isinstance(known(value), enum.Flag)


def _is_class(value: Typed) -> bool:
    return isinstance(known(value), (type, UnionType))


def combine_unrelated(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    """An operator that the rules of neither operand know."""
    first, second = left.type, right.type
    if op in ("&", "|", "^") and _is_flag(left) and type(known(left)) is type(known(right)):
        return literal(IN_PYTHON[op](known(left), known(right)))
    if is_int_enum(left) or is_int_enum(right):
        return operators.binary(cx, op, as_plain_int(left), as_plain_int(right))
    if op == "|" and first is not second and all(_is_class(v) or v.type is NONE for v in (left, right)):
        return literal(known(left) | known(right))
    if op in ("==", "!="):
        if isinstance(first, Constant) and isinstance(second, Constant):
            operators.require_unchanging(cx, first)
            operators.require_unchanging(cx, second)
            return boolean(bool(first.value == second.value) == (op == "=="))
        if first is NONE is second or _never_equal(first, second):
            return boolean((first is second) == (op == "=="))
    message = f"unsupported operand types for {op}: {first} and {second}"
    if NONE in (first, second) and op not in ("==", "!="):
        cx.throw(TypeError, message)
    raise cx.refuse(message, operators.SEE_THE_LIST)


def _never_equal(first: PyType, second: PyType) -> bool:
    for one, other in ((first, second), (second, first)):
        if isinstance(one, Number) and one.is_numpy and isinstance(other, _CONTAINERS):
            return False  # NumPy compares with each item
    kinds = {_kind(first), _kind(second)}
    return len(kinds) == 2 and None not in kinds


def _kind(type: PyType) -> object:
    """Values of different kinds are never equal. None for those that may equal anything."""
    if is_text(type):
        return str
    if isinstance(type, Constant):
        return object if type.value.__class__.__eq__ is object.__eq__ else None
    if isinstance(type, Instance):
        return object
    if isinstance(type, (Number, *_CONTAINERS)):
        return type.__class__
    return NONE if type is NONE else None


@emitter("Constant.__unary__")
def unary(cx: Context, value: Typed, op: str) -> Any:
    if op == "~" and _is_flag(value):
        return literal(~known(value))
    return operators.unary(cx, op, as_plain_int(value)) if is_int_enum(value) else NotImplemented


@emitter("Constant.__contains__", unions=True)
def contains(cx: Context, container: Typed, item: Typed) -> Any:
    given = known(container)
    if _is_flag(container) and _is_flag(item):
        return boolean(known(item) in given)
    if type(given) is not frozenset or len(given) > _MOST_SEARCHED:
        return NotImplemented
    return boolean(operators.contains(cx, literal(tuple(sorted(given, key=repr))), item))
