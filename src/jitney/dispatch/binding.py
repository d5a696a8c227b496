"""Matching the arguments of a call to a function's parameters.

The *source* of a parameter's value is a position among the arguments (keywords come last), the range of
positions that make up `*args`, or a default.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FunctionType

_VARARGS, _VARKEYWORDS = 0x4, 0x8


class Default:
    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value


def takes_any_keyword(function: FunctionType) -> bool:
    return bool(function.__code__.co_flags & _VARKEYWORDS)


def bind(
    function: FunctionType, positional: int, keywords: Iterable[str]
) -> list[int | range | Default] | None:
    """The source of each parameter, in the order of `co_varnames`, or None if Python would refuse the call."""
    code = function.__code__
    plain, has_rest = code.co_argcount, code.co_flags & _VARARGS
    if positional > plain and not has_rest:
        return None
    names = code.co_varnames[: plain + code.co_kwonlyargcount]
    found: dict[str, int | Default] = dict(zip(names, range(min(positional, plain))))
    for position, name in enumerate(keywords, positional):
        if name in found or name not in names[code.co_posonlyargcount :]:
            return None
        found[name] = position
    if len(found) < len(names):
        defaults = zip(reversed(names[:plain]), reversed(function.__defaults__ or ()))
        for name, value in (*defaults, *(function.__kwdefaults__ or {}).items()):
            found.setdefault(name, Default(value))
        if any(name not in found for name in names):
            return None
    sources: list[int | range | Default] = [found[name] for name in names]
    return [*sources, range(plain, positional)] if has_rest else sources


def value_of(source: int | range | Default, arguments: tuple[object, ...]) -> object:
    if isinstance(source, int):
        return arguments[source]
    return source.value if isinstance(source, Default) else arguments[source.start : source.stop]
