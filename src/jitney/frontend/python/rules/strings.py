# mypy: allow-untyped-defs, allow-untyped-calls
"""Reading strings: length, characters, slices, comparison and search. Compiled code makes no new ones."""

from __future__ import annotations

from jitney.frontend.python.iteration import Counted
from jitney.frontend.python.registry import emitter, routine
from jitney.frontend.python.rules.arrays import slice_bounds
from jitney.frontend.python.rules.numbers import arithmetic
from jitney.frontend.python.rules.numbers.conversions import as_index, may_be_integer
from jitney.frontend.python.types import BOOL, STR, Slice, is_text
from jitney.frontend.python.values import Typed, boolean, integer, known, literal, read_only, widen
from jitney.ir import types as ir
from jitney.ir.attributes import Access
from jitney.ir.flags import INVARIANT
from jitney.ir.types import I8, I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_ONE = constant(I64, 1)


def _both_text(*types):
    return all(map(is_text, types))


def _substring(cx: Context, text: Typed, start: Value, length: Value) -> Typed:
    data, _, width = widen(cx.b, text, STR).parts
    return Typed(STR, [cx.b.ptr_add(data, cx.b.mul(start, width)), length, width])


@emitter("str.__len__")
def length(cx: Context, text: Typed) -> Typed:
    return integer(text.parts[1] if text.type is STR else len(known(text)))


@emitter("str.__getitem__")
def get_item(cx: Context, text: Typed, index: Typed) -> Any:
    size = length(cx, text).parts[0]
    if isinstance(index.type, Slice):
        start, count, step = slice_bounds(cx, index, size)
        if step is not _ONE:
            raise cx.refuse("a slice of a string cannot have a step in compiled code", "index it in a loop")
        return _substring(cx, text, start, count)
    if not may_be_integer(index.type) and index.type is not BOOL:
        return NotImplemented
    return _substring(cx, text, cx.index(as_index(cx, index), size, "string index out of range"), _ONE)


@emitter("str.__iter__")
def iterate(cx: Context, text: Typed) -> Counted:
    return Counted(cx, length(cx, text).parts[0], lambda position: _substring(cx, text, position, _ONE))


@emitter("builtins.ord")
def code_point(cx: Context, text: Typed, /) -> Any:
    if not is_text(text.type):
        return NotImplemented
    b = cx.b
    size = length(cx, text).parts[0]
    cx.require(
        b.icmp("eq", size, 1), TypeError, "ord() expected a character, but string of length {} found", size
    )
    if text.type is not STR:
        return integer(ord(known(text)))
    data, _, width = text.parts

    def read(size: int) -> Typed:
        return integer(b.zext(b.load(ir.integer(8 * size), data, Access(size), INVARIANT), I64))

    def read_wide() -> Typed:
        return cx.choose(b.icmp("eq", width, 2), lambda: read(2), lambda: read(4))

    return cx.choose(b.icmp("eq", width, 1), lambda: read(1), read_wide, 0.9)


def _order(left, right):
    """Negative, zero or positive, as the first string sorts before the second, with it, or after it."""
    for x, y in zip(left, right):
        if ord(x) != ord(y):
            return ord(x) - ord(y)
    return len(left) - len(right)


@emitter("str.__binary__")
def compare(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    if op not in arithmetic.COMPARISONS or not _both_text(left.type, right.type):
        return NotImplemented
    if left.type is not STR and right.type is not STR:
        return boolean(bool(arithmetic.IN_PYTHON[op](known(left), known(right))))
    sizes = [length(cx, text).parts[0] for text in (left, right)]
    if sizes == [_ONE, _ONE]:
        return arithmetic.binary(cx, op, code_point(cx, left), code_point(cx, right))

    def by_characters() -> Typed:
        return arithmetic.binary(
            cx, op, cx.call(_order, widen(cx.b, left, STR), widen(cx.b, right, STR)), literal(0)
        )

    if op not in ("==", "!="):
        return by_characters()
    return cx.choose(cx.b.icmp("eq", *sizes), by_characters, lambda: boolean(op == "!="))


@routine("str.startswith", when=_both_text)
def starts_with(text, prefix, /):
    return text[: len(prefix)] == prefix


@routine("str.endswith", when=_both_text)
def ends_with(text, suffix, /):
    return len(suffix) <= len(text) and text[len(text) - len(suffix) :] == suffix


@routine("str.find", when=_both_text)
def find(text, part, /):
    for start in range(len(text) - len(part) + 1):
        if text[start : start + len(part)] == part:
            return start
    return -1


@routine("str.__contains__", when=_both_text)
def contains(text, part, /):
    return find(text, part) >= 0


@routine("str.count", when=_both_text)
def count(text, part, /):
    found = start = 0
    while start + len(part) <= len(text):
        is_here = text[start : start + len(part)] == part
        found += is_here
        start += max(len(part), 1) if is_here else 1
    return found


def _register_constant_method(name: str) -> None:
    @emitter(f"str.{name}")
    def call(cx: Context, text: Typed) -> Any:
        return NotImplemented if text.type is STR else literal(getattr(known(text), name)())


def _register_test(name: str) -> None:
    @emitter(f"str.{name}")
    def test(cx: Context, text: Typed) -> Typed:
        """One narrow character is looked up in a table of CPython's answers. Anything else is asked of it."""
        b, method = cx.b, getattr(str, name)
        data, size, width = text.parts

        def look_up() -> Typed:
            table = read_only(cx.program.module, bytes([method(chr(code)) for code in range(256)]))
            code = b.zext(b.load(I8, data, Access(1), INVARIANT), I64)
            return boolean(b.icmp("ne", b.load(I8, b.ptr_add(table, code), Access(1), INVARIANT), 0))

        is_narrow_character = b.and_(b.icmp("eq", size, 1), b.icmp("eq", width, 1))
        return cx.choose(is_narrow_character, look_up, lambda: cx.call_python(method, [text], BOOL), 0.9)


_TESTS = ("isalnum", "isalpha", "isdigit", "islower", "isspace", "isupper")
for _name in ("lower", "upper", "strip", "lstrip", "rstrip", *_TESTS):
    _register_constant_method(_name)
for _name in _TESTS:
    _register_test(_name)


def _is_stripped(character, characters):
    return character.isspace() if characters is None else character in characters


@routine("str.lstrip")
def strip_start(text, characters=None, /):
    start = 0
    while start < len(text) and _is_stripped(text[start], characters):
        start += 1
    return text[start:]


@routine("str.rstrip")
def strip_end(text, characters=None, /):
    end = len(text)
    while end > 0 and _is_stripped(text[end - 1], characters):
        end -= 1
    return text[:end]


@routine("str.strip")
def strip(text, characters=None, /):
    return strip_end(strip_start(text, characters), characters)
