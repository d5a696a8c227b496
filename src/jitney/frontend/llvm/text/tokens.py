"""Cuts text into tokens, which are plain strings, and walks over them.

A token does not know its place. Only the number of tokens on each line is kept; the column of an error is
found by scanning again.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate, chain, compress, count

from jitney.errors import ParseError
from jitney.files import encode_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.errors import Error

END = "<end>"
CUT_SHORT = "the file may have been cut short"

_TOKEN = re.compile(
    r"""\s*(
      [%@!$]?"[^"]*":?                              # a string, or a name or label in quotes
    | \#dbg_[^\n"]*,\ !\d+\)$                       # a debug record that fills its line, as good as a comment
    | [%@!\#]?[-+\w$.\\]+:?                         # a name, keyword, number or label
    | \[(?:i\d+|float|double)\ [-+.0-9a-zA-Z,\ ]{200,}\]  # a long array of numbers, whole
    | ;.*
    | \S)""",
    re.VERBOSE | re.ASCII | re.MULTILINE,
)
_COMMENT = re.compile(";.*")
_DEBUG_RECORD = re.compile(r'#dbg_[^\n"]*, !\d+\)$', re.MULTILINE | re.ASCII)
_LIST_OF_NUMBERS = re.compile(r"\[[ifd]")
_USUAL_CHARACTERS = b"\t" + bytes(range(32, 127)).translate(None, b"\"&'/?^`|~")
_SPACED_MARKS = [
    *[(mark, f" {mark} ") for mark in ",()[]{}<>*="],
    *[(sigil, f" {sigil}") for sigil in "%@!#"],
    (":", ": "),
]
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|\\)")


def _is_comment(token: str) -> bool:
    return token[0] == ";" or (token[0] == "#" and token[-1] == ")")


def string_bytes(token: str) -> bytes:
    """What stands between the quotes of a token."""
    data = encode_text(token[token.index('"') + 1 : token.rindex('"')])
    if b"\\" not in data:
        return data
    try:  # Python's own escapes differ only by an x, and are far quicker to decode
        spelled = data.replace(b"\\\\", b"\\5C").replace(b"\\", b"\\x")
        return spelled.decode("unicode_escape").encode("latin-1")
    except UnicodeDecodeError:
        return _ESCAPE.sub(lambda match: bytes.fromhex(match[1].replace(b"\\", b"5C").decode()), data)


def string_text(token: str) -> str:
    return string_bytes(token).decode("utf-8", "surrogateescape")


def canonical(token: str) -> str:
    """One spelling for a name with its sigil. `%"0"` stays apart from `%0`, which is a number."""
    if token[-1] != '"' or len(token) < 3:
        return token
    name = string_text(token) if "\\" in token else token[2:-1]
    return f'{token[0]}"{name}' if name.isdigit() or name[:1] == '"' else token[0] + name


def bare(name: str) -> str:
    """A canonical name without its sigil."""
    return name[1:].removeprefix('"')


class Cursor:
    __slots__ = ("text", "file", "tokens", "at", "_pieces", "_line_ends", "_line_numbers")

    def __init__(
        self, text: str, file: str, pieces: list[tuple[int, int, int]], is_code: bool = False
    ) -> None:
        """Each piece is a start and end in the text, and the number of its first line."""
        self.text = text
        self.file = file
        self.tokens: list[str] = []
        self.at = 0
        self._pieces = pieces
        self._line_ends: list[int] = []  # the number of tokens up to the end of each line
        self._line_numbers: list[int] = []
        rows: list[list[str]] = []
        for start, end, line in pieces:
            more = (_split_rows if is_code else _matched_rows)(text[start:end])
            rows += more
            self._line_numbers += range(line, line + len(more))
        self._line_ends += accumulate(map(len, rows))
        self._line_numbers.append(self._line_numbers[-1] if rows else 1)
        self.tokens += chain.from_iterable(rows)
        self.tokens += [END] * 4  # so that looking ahead needs no check

    def line(self) -> int:
        return self._line_numbers[bisect_right(self._line_ends, self.at)]

    def take(self) -> str:
        token = self.tokens[self.at]
        if token is END:
            raise self.expected("more")
        self.at += 1
        return token

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] == token:
            self.at += 1
            return True
        return False

    def expect(self, token: str) -> None:
        if self.tokens[self.at] != token:
            raise self.expected(f"'{token}'")
        self.at += 1

    def number(self) -> int:
        token = self.tokens[self.at]
        if not token.isdecimal() or len(token) > 20:
            raise self.expected("a number")
        self.at += 1
        return int(token)

    def string(self) -> str:
        token = self.tokens[self.at]
        if token[0] != '"' or token[-1] != '"' or len(token) < 2:
            raise self.expected("a string")
        self.at += 1
        return string_text(token)

    def name(self, sigil: str, what: str) -> str:
        token = self.tokens[self.at]
        if token[0] != sigil or len(token) < 2 or token[-1] == ":":
            raise self.expected(what)
        self.at += 1
        return canonical(token)

    def skip_group(self) -> None:
        """Pass over a bracketed group, if one begins here."""
        if self.tokens[self.at] in _CLOSERS:
            closers = [_CLOSERS[self.take()]]
            while closers:
                token = self.tokens[self.at]
                if token in _CLOSERS:
                    closers.append(_CLOSERS[token])
                elif token == closers[-1]:
                    closers.pop()
                elif token is END or token in ")]}>":
                    raise self.expected(f"'{closers[-1]}'")
                self.at += 1

    def expected(self, what: str) -> Error:
        token = self.tokens[self.at]
        if token is END:
            return self.error(f"the file ends where it needs {what}", hint=CUT_SHORT)
        if token == '"':
            return self.error("this string has no closing quote", hint=CUT_SHORT)
        if token == "\x1b":
            return self.error(
                "the text holds a terminal's colour codes", hint="write it with colour turned off"
            )
        return self.error(f"expected {what}, found {token[:60]!r}")

    def error(self, message: str, at: int | None = None, hint: str = "") -> Error:
        return self.locate(ParseError(message, hint=hint), self.at if at is None else at)

    def locate(self, error: Error, at: int) -> Error:
        """Give an error the place of a token, unless it has one."""
        if not error.file:
            place(error, self.text, self.file, self._offset(at))
        return error

    def _offset(self, at: int) -> int:
        offset = 0
        for start, end, _ in self._pieces:
            for match in _TOKEN.finditer(self.text[start:end].rstrip()):
                if not _is_comment(match[1]):
                    if not at:
                        return start + match.start(1)
                    at -= 1
                    offset = start + match.end()
        return offset


def place(error: Error, text: str, file: str, offset: int) -> Error:
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset)
    error.file, error.line, error.column = file, text.count("\n", 0, start) + 1, offset - start + 1
    error.text = text[start : end if end >= 0 else len(text)]
    return error


def _matched_rows(text: str) -> list[list[str]]:
    """The tokens of each line."""
    rows = list(map(_TOKEN.findall, map(str.rstrip, text.split("\n"))))
    if '"' in text and '"' in chain.from_iterable(rows):  # a string runs over the end of its line
        rows = [[]]
        for match in _TOKEN.finditer(text.rstrip()):
            rows += [[] for _ in range(match[0].count("\n") - match[1].count("\n"))]
            rows[-1].append(match[1])
            rows += [[] for _ in range(match[1].count("\n"))]
    for row in rows:
        if row and row[-1][0] in ";#" and _is_comment(row[-1]):
            row.pop()
    return rows


def _split_rows(text: str) -> list[list[str]]:
    """The same, much faster where most lines need only spaces around their punctuation, as instructions do."""
    code = _DEBUG_RECORD.sub("", _COMMENT.sub("", text))
    unusual = _LIST_OF_NUMBERS.sub("?", code).encode("ascii", "replace").translate(None, _USUAL_CHARACTERS)
    for mark, with_spaces in _SPACED_MARKS:
        code = code.replace(mark, with_spaces)
    rows = list(map(str.split, code.split("\n")))
    if len(unusual) >= len(rows):  # more is left than the ends of lines
        lines = text.split("\n")
        for number in compress(count(), unusual.split(b"\n")):
            [rows[number]] = _matched_rows(lines[number])
            if '"' in rows[number]:
                return _matched_rows(text)
    return rows
