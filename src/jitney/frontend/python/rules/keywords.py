"""The value of a `**keywords` parameter. Its names are known when compiling, so it can be read but not changed."""

from __future__ import annotations

from jitney.frontend.python.registry import emitter
from jitney.frontend.python.types import Compound, interned
from jitney.frontend.python.values import NO_VALUE, Typed, boolean, combine, integer, known, members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType


class Keywords(Compound):
    __slots__ = ("names",)

    def __init__(self, names: tuple[str, ...], *members: PyType) -> None:
        super().__init__("a ** parameter", members)
        self.names = names


def gather(values: Mapping[str, Typed]) -> Typed:
    type = interned(Keywords, tuple(values), *[value.type for value in values.values()])
    return combine(type, values.values())


def spread(cx: Context, value: Typed) -> dict[str, Typed]:
    if not isinstance(value.type, Keywords):
        raise cx.refuse(f"** cannot spread {value.type} in compiled code", "write each argument out")
    return dict(zip(value.type.names, members(value)))


def _name(cx: Context, key: Typed) -> str:
    name = known(key)
    if not isinstance(name, str):
        raise cx.refuse("the key of a ** parameter must be a constant string", "name the parameters")
    return name


@emitter("Keywords.__len__")
def length(cx: Context, keywords: Typed) -> Typed:
    return integer(len(members(keywords)))


@emitter("Keywords.__contains__")
def contains(cx: Context, keywords: Typed, key: Typed) -> Typed:
    return boolean(_name(cx, key) in spread(cx, keywords))


@emitter("Keywords.__getitem__")
def get_item(cx: Context, keywords: Typed, key: Typed) -> Typed:
    return spread(cx, keywords).get(_name(cx, key)) or cx.throw(KeyError, _name(cx, key))


@emitter("Keywords.get", unions=True)
def get(cx: Context, keywords: Typed, key: Typed, default: Typed = NO_VALUE, /) -> Typed:
    return spread(cx, keywords).get(_name(cx, key), default)
