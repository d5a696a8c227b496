"""f-strings, and `print`. Text is put together by the interpreter, and only when it is shown."""

from __future__ import annotations

from jitney.frontend.python.calls import check_visible
from jitney.frontend.python.lowering.expressions import evaluate
from jitney.frontend.python.registry import emitter, family_of
from jitney.frontend.python.sites import Call, Hole, Text, rebuild
from jitney.frontend.python.syntax import ast
from jitney.frontend.python.types import (
    BOOL,
    ERROR,
    INT,
    NONE,
    Array,
    Compound,
    Constant,
    Dict,
    List,
    is_text,
)
from jitney.frontend.python.values import Typed, combine, integer, known, members, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType

_NO_SPEC = static("")
_LONGEST_REPEAT = 4096


class Formatted(Compound):
    """A string with values still to be filled in. It can be printed or put in an exception."""

    __slots__ = ("template", "is_transient")

    def __init__(self, template: Text, members: tuple[PyType, ...]) -> None:
        super().__init__("a formatted string", members)
        self.template = template
        self.is_transient = bool(self.counted)  # an array or list could change before it is shown


def templates_of(cx: Context, arguments: Sequence[Typed]) -> tuple[list[object], list[Typed]]:
    """A template for each argument, and the values that fill their holes."""
    templates: list[object] = []
    values: list[Typed] = []
    for argument in map(cx.force, arguments):
        type = argument.type
        if isinstance(type, Formatted):
            templates.append(type.template)
            values += members(argument)
        elif isinstance(type, Constant) or type is NONE:
            templates.append(known(argument))
        elif type is ERROR:
            templates.append(Call(rebuild, [cx.program.sites, *[Hole() for _ in type.parts]]))
            values += map(integer, argument.parts)
        else:
            check_visible(argument, "printed, formatted or put in an exception here")
            templates.append(Hole())
            values.append(argument)
    return templates, values


def _joined(cx: Context, pieces: Sequence[tuple[Typed, str, Typed]]) -> Typed:
    """Format each value with a conversion and a format spec, and join them."""
    templates, values = templates_of(cx, [value for subject, _, spec in pieces for value in (subject, spec)])
    text = Text([(templates[2 * k], piece[1], templates[2 * k + 1]) for k, piece in enumerate(pieces)])
    if all(isinstance(template, str) for template in templates):
        return static(Call(str, [text])())
    return combine(Formatted(text, tuple([value.type for value in values])), values)


def _as_it_is_now(cx: Context, value: Typed) -> Typed:
    """The rest of the statement may change an array or a container before the text is shown."""
    if isinstance(value.type, (List, Dict)) or (isinstance(value.type, Array) and not value.type.swapped):
        return cx.call(f"{family_of(value.type)}.copy", value)
    return value


def formatted(cx: Context, node: ast.JoinedStr) -> Typed:
    pieces = []
    for piece in node.values:
        if isinstance(piece, ast.FormattedValue):
            value = _as_it_is_now(cx, evaluate(cx, piece.value))
            spec = evaluate(cx, piece.format_spec) if piece.format_spec else _NO_SPEC
            pieces.append((value, chr(piece.conversion) if piece.conversion >= 0 else "", spec))
        else:
            pieces.append((evaluate(cx, piece), "", _NO_SPEC))
    return _joined(cx, pieces)


def _is_string(value: Typed) -> bool:
    return is_text(value.type) or isinstance(value.type, Formatted)


@emitter("builtins.str", unions=True)
def to_text(cx: Context, value: Typed, /) -> Typed:
    return value if _is_string(value) else _joined(cx, [(value, "s", _NO_SPEC)])


@emitter("builtins.repr", unions=True)
def representation(cx: Context, value: Typed, /) -> Typed:
    return _joined(cx, [(value, "r", _NO_SPEC)])


def _computed(cx: Context, function: Any, arguments: Sequence[Typed], keywords: Sequence[str] = ()) -> Typed:
    templates, values = templates_of(cx, arguments)
    text = Text([(Call(function, templates, keywords), "", "")])
    return combine(Formatted(text, tuple([value.type for value in values])), values)


@emitter("str.format", unions=True)
def format_method(cx: Context, pattern: Typed, /, *arguments: Typed, **keywords: Typed) -> Typed:
    return _computed(cx, str.format, [pattern, *arguments, *keywords.values()], list(keywords))


@emitter("str.__binary__", "Formatted.__binary__")
def binary(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    if op == "+" and _is_string(left) and _is_string(right):
        return _joined(cx, [(left, "", _NO_SPEC), (right, "", _NO_SPEC)])
    text, times = (left, right) if _is_string(left) else (right, left)
    if op == "*" and times.type in (INT, BOOL):
        if known(text) is not None and known(times) is not None and known(times) <= _LONGEST_REPEAT:
            return static(known(text) * known(times))
        return _computed(cx, str.__mul__, [text, times])
    return _computed(cx, str.__mod__, [left, right]) if op == "%" and is_text(left.type) else NotImplemented


@emitter("builtins.print", unions=True)
def show(cx: Context, *arguments: Typed, **keywords: Typed) -> None:
    templates, values = templates_of(cx, [*arguments, *keywords.values()])
    cx.call_python(Call(print, templates, list(keywords)), values)
