"""Reading and assigning local variables."""

from __future__ import annotations

from jitney.frontend.python.rules.numbers.conversions import as_element, cast, convert
from jitney.frontend.python.types import UNBOUND, Number, Union
from jitney.frontend.python.values import NOT_BOUND, Typed, holds, without

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context


def read_variable(cx: Context, name: str) -> Typed:
    key = cx.frame.keys[name]
    value = cx.variables.get(key, NOT_BOUND)
    type = value.type
    if type is UNBOUND or (isinstance(type, Union) and UNBOUND in type.places):
        cls = UnboundLocalError if name in cx.frame.source.scope.locals else NameError
        message = f"cannot access local variable {name!r} where it is not associated with a value"
        cx.require(cx.b.not_(holds(cx.b, value, [UNBOUND])), cls, message)
        value = cx.variables[key] = without(cx.b, value, [UNBOUND])
    return value


def write_variable(cx: Context, name: str, value: Typed) -> None:
    frame = cx.frame
    if name not in frame.keys:
        raise cx.refuse(f"compiled code cannot assign to {name}, which is not local", "return the new value")
    if not isinstance(value.type, Number):
        from jitney.frontend.python.calls import check_lasting

        check_lasting(value, "kept in a variable")
        if frame.source.scope.shared:
            from jitney.frontend.python.lowering.closures import check_kept

            check_kept(cx, value)
    if name in frame.options.locals:
        value = as_declared(cx, value, frame.options.locals[name])
    cx.variables[frame.keys[name]] = value


def as_declared(cx: Context, value: Typed, type: Number) -> Typed:
    """A declared type is a cast: an integer is cut to a narrow one's width, as `astype` would cut it."""
    if type.rank == 1 and type.size < 8:
        return as_element(cx, cx.split(value, lambda member: _cut(cx, member, type)))
    return as_element(cx, convert(cx, value, type))


def _cut(cx: Context, value: Typed, type: Number) -> Typed:
    is_integer = isinstance(value.type, Number) and value.type.rank == 1
    return (cast if is_integer else convert)(cx, value, type)
