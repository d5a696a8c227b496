"""The places where compiled code can fail, and how each builds its exception.

Native code never makes an exception object. It hands over the number of a site and up to four words,
and the site turns those into the constructor's arguments. What does not fit in four words is given to
`Site.stash` as Python objects, and the one word is then the ticket that it returns.

A cached function loads this module at its first failure, so it imports nothing of the compiler.
"""

from __future__ import annotations

import struct
import sys
from itertools import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

WORDS = 4
_MOST_STASHED = 256  # exceptions that compiled code catches are never collected

_stashed: dict[int, BaseException] = {}
_next_ticket = count().__next__


class Hole:
    """Stands for the next run-time value."""


class Text:
    """An f-string. Each piece is a string, or (template, conversion, template of the format spec)."""

    def __init__(self, pieces: Sequence[str | tuple[object, str, object]]) -> None:
        self.pieces = pieces


_CONVERSIONS: dict[str, Callable[[object], object]] = {"s": str, "r": repr, "a": ascii, "": lambda same: same}


def fill(template: object, values: Iterator[object]) -> Any:
    """A template is a Hole, a Text, a Call, or any other object, which stands for itself."""
    if isinstance(template, Hole):
        return next(values)
    if isinstance(template, Call):
        return template.run(values)
    if not isinstance(template, Text):
        return template
    written = []
    for piece in template.pieces:
        if not isinstance(piece, str):
            subject, conversion, spec = piece
            piece = format(_CONVERSIONS[conversion](fill(subject, values)), fill(spec, values))
        written.append(piece)
    return "".join(written)


class Call:
    """A call of a Python callable whose arguments are templates. The last of them go by `keywords`."""

    def __init__(
        self, function: Callable[..., Any], templates: Sequence[object], keywords: Sequence[str] = ()
    ) -> None:
        self.function = function
        self.templates = templates
        self.keywords = keywords

    def __call__(self, *values: object) -> Any:
        return self.run(iter(values))

    def run(self, values: Iterator[object]) -> Any:
        arguments = [fill(template, values) for template in self.templates]
        plain = len(arguments) - len(self.keywords)
        return self.function(*arguments[:plain], **dict(zip(self.keywords, arguments[plain:])))


class Site:
    def __init__(
        self, make: Call, kinds: Sequence[str] | None, place: tuple[str, int, str], fatal: bool
    ) -> None:
        self.make = make  # its function is the exception's class
        self.kinds = kinds  # the name of each word's type, or None if the exception is stashed
        self.file, self.line, self.function = place
        self.fatal = fatal  # CPython would not have raised here, so no `except` may catch it
        self.link = ""  # "cause" or "context": the stashed values end with an earlier failure. Or "none".
        self.table: list[Site] = []  # where that failure's site is

    def build(self, words: Sequence[int]) -> BaseException:
        if self.kinds is None:
            return _stashed.get(words[0]) or self.make.function()
        error: BaseException = self.make(*map(_decode, self.kinds, words))
        if self.link:
            error.__cause__ = None
        return error

    def stash(self, *values: Any) -> int:
        error = self.make(*values)
        if self.link == "none":
            error.__cause__ = None
        elif self.link:
            setattr(error, f"__{self.link}__", rebuild(self.table, *values[-1 - WORDS :]))
        ticket = _next_ticket()
        _stashed[ticket] = error
        _stashed.pop(ticket - _MOST_STASHED, None)
        return ticket


def rebuild(table: Sequence[Site], site: int, *words: int) -> BaseException | None:
    """An exception that compiled code has caught."""
    return table[site].build(words) if site >= 0 else None


def _decode(kind: str, word: int) -> object:
    value: object = word
    if kind.startswith("float"):
        value = struct.unpack("<d", struct.pack("<q", word))[0]
    elif kind == "uint64":
        value = word % 2**64
    elif kind == "bool":
        value = bool(word)
    return value if kind in ("int", "float", "bool") else getattr(sys.modules["numpy"], kind)(value)
