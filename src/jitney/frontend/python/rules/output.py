"""f-strings, and `print`. Text is put together by the interpreter, and only when it is shown."""

from __future__ import annotations

from jitney.frontend.python.calls import check_visible
from jitney.frontend.python.lowering.expressions import evaluate
from jitney.frontend.python.registry import emitter, family_of
from jitney.frontend.python.sites import Call, Hole, Text, fill, rebuild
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
    Union,
    interned,
    is_text,
)
from jitney.frontend.python.values import Typed, combine, integer, known, members, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType

_NO_SPEC = static("")
_LONGEST_REPEAT = 4096


class Formatted(Compound):
    """A string that is still to be made from its members. It can be printed or put in an exception.

    `arrange(details, templates)` gives its template, from one template for each member.
    """

    __slots__ = ("arrange", "details", "is_transient")

    def __init__(self, arrange: Callable[..., Text], details: object, *members: PyType) -> None:
        super().__init__("a formatted string", members)
        self.arrange = arrange
        self.details = details
        self.is_transient = bool(self.counted)  # an array or list could change before it is shown


def _formatted(cx: Context, arrange: Callable[..., Text], details: object, values: Sequence[Typed]) -> Typed:
    values = [cx.force(value) for value in values]
    return combine(interned(Formatted, arrange, details, *[value.type for value in values]), values)


def _as_pieces(conversions: Sequence[str], templates: Sequence[object]) -> Text:
    return Text(list(zip(templates[::2], conversions, templates[1::2])))


def _as_call(details: tuple[Callable[..., str], Sequence[str]], templates: Sequence[object]) -> Text:
    function, keywords = details
    return Text([(Call(function, templates, keywords), "", "")])


def with_templates(
    cx: Context, arguments: Sequence[Typed], action: Callable[[list[object], list[Typed]], Typed]
) -> Typed:
    """Give an action a template for each argument, and the values that fill their holes."""
    mixed = [index for index, argument in enumerate(arguments) if _must_be_split(argument.type)]
    if mixed:
        before, (union, *after) = arguments[: mixed[0]], arguments[mixed[0] :]
        return cx.split(union, lambda member: with_templates(cx, [*before, member, *after], action))
    values: list[Typed] = []
    return action([_template(cx, cx.force(argument), values) for argument in arguments], values)


def _must_be_split(type: PyType) -> bool:
    return isinstance(type, Union) and any(
        isinstance(each, Formatted) or each is ERROR for each in type.members
    )


def _template(cx: Context, value: Typed, values: list[Typed]) -> object:
    """What fills its holes is added to `values`."""
    type = value.type
    if isinstance(type, Formatted):
        return type.arrange(type.details, [_template(cx, member, values) for member in members(value)])
    if isinstance(type, Constant) or type is NONE:
        return known(value)
    if type is ERROR:
        values += map(integer, value.parts)
        return Call(rebuild, [cx.program.sites, *[Hole() for _ in type.parts]])
    check_visible(value, "printed, formatted or put in an exception here")
    values.append(value)
    return Hole()


def _joined(cx: Context, pieces: Sequence[tuple[Typed, str, Typed]]) -> Typed:
    """Format each value with a conversion and a format spec, and join them."""
    values = [value for subject, _, spec in pieces for value in (subject, spec)]
    conversions = tuple([conversion for _, conversion, _ in pieces])
    texts = [known(value) for value in values]
    if all(isinstance(text, str) for text in texts):
        return static(fill(_as_pieces(conversions, texts), iter(())))
    return _formatted(cx, _as_pieces, conversions, values)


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
    return _formatted(cx, _as_call, (function, tuple(keywords)), arguments)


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
    def call(templates: list[object], values: list[Typed]) -> Typed:
        return cx.call_python(Call(print, templates, list(keywords)), values)

    with_templates(cx, [*arguments, *keywords.values()], call)
