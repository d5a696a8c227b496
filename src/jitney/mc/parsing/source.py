"""Cut assembly text into statements: drop comments, and split lines at semicolons."""

from __future__ import annotations

import re

from jitney.errors import ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.mc.operands import Place

STRING = r'"(?:[^"\\]|\\.)*"'
CHARACTER = r"'(?:[^\\]|\\.)'?"
NAME = r"[^\W\d][\w.$]*|\.[\w.$]*"


class Statement:
    """`text`, which starts `indent` characters into line number `line`, whose whole text is `source`."""

    __slots__ = ("text", "file", "line", "indent", "source")

    def __init__(self, text: str, file: str, line: int, indent: int, source: str) -> None:
        self.text = text.strip()
        self.file = file
        self.line = line
        self.indent = indent + len(text) - len(text.lstrip())
        self.source = source

    def after(self, count: int) -> Statement:
        """What is left after the first `count` characters."""
        return Statement(self.text[count:], self.file, self.line, self.indent + count, self.source)

    def place(self, offset: int = 0) -> Place:
        return self.file, self.line, self.indent + offset + 1, self.source

    def error(self, message: str, offset: int = 0, hint: str = "") -> ParseError:
        file, line, column, text = self.place(offset)
        return ParseError(message, file=file, line=line, column=column, text=text, hint=hint)


def statements(text: str, file: str, comment: str) -> Iterator[Statement]:
    """The statements of a text. `comment` starts a comment; so do `//`, `/*`, and `#` at a line's start."""
    landmark = re.compile(rf"{STRING}|{CHARACTER}|;|/\*|//|^\s*#|{re.escape(comment)}")
    opening: Statement | None = None  # a `/*` that is still open
    for number, source in enumerate(text.split("\n"), 1):
        pieces: list[str] = []  # the statement so far, with spaces for its comments
        start = kept = at = 0
        while True:
            if opening:
                close = source.find("*/", at)
                at = len(source) if close < 0 else close + 2
                pieces.append(" " * (at - kept))
                kept = at
                if close < 0:
                    break
                opening = None
            found = landmark.search(source, at)
            if found and found[0][0] in "\"'":
                at = found.end()
                continue
            pieces.append(source[kept : found.start() if found else None])
            if not found or found[0] not in (";", "/*"):
                break
            kept, at = found.span()
            if found[0] == "/*":
                opening = Statement("/*", file, number, kept, source)
            else:
                yield Statement("".join(pieces), file, number, start, source)
                pieces, start, kept = [], at, at
        yield Statement("".join(pieces), file, number, start, source)
    if opening:
        yield opening  # which the parser will refuse
