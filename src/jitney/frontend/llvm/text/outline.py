"""Finds the function bodies and the metadata of a file, which are most of it, without reading them."""

from __future__ import annotations

import re

from jitney.errors import ParseError
from jitney.frontend.llvm.text.tokens import CUT_SHORT, place

# Repeats are bounded because the matcher keeps a little state for each round.
_LANDMARK = re.compile(
    r"""  "[^"]*" | ;.* | \[i\d+\ [-i0-9,\ ]+
        | d(?<![-\w$.@%!]d)(?P<define>efine)(?![-\w$.:])
        | !(?<![^\n]!)(?P<metadata>\d+\ =\ .*[})]\n(?:!\d+\ =\ .*[})]\n){0,1000})(?=\n*(?:![\w.]+\ =|\Z))""",
    re.VERBOSE | re.ASCII,
)
_IN_HEADER = re.compile(r'"[^"]*"|;.*|[@(){}]')
_UP_TO_BRACE = re.compile(r'(?:[^{}";]+|"[^"]*"|;.*){0,1000}')
_STRING_OR_COMMENT = r'"[^"]*"|;.*|/\*(?s:.*?)(?:\*/|\Z)'


def without_block_comments(text: str) -> str:
    """The text with spaces in place of each `/* ... */`. Only lines that have a `/*` cost anything."""
    end = 0
    while (found := text.find("/*", end)) >= 0:
        start, end = text.rfind("\n", 0, found) + 1, text.find("\n", found) + 1 or len(text)
        if any(piece.startswith("/*") for piece in re.findall(_STRING_OR_COMMENT, text[start:end])):
            return re.sub(_STRING_OR_COMMENT, _blanked, text)
    return text


def _blanked(match: re.Match[str]) -> str:
    is_block_comment = match[0].startswith("/*") and match[0].endswith("*/")
    return re.sub(".", " ", match[0]) if is_block_comment else match[0]


class Outline:
    """Pieces and bodies are each a start, an end and the number of the first line."""

    __slots__ = ("pieces", "bodies", "metadata", "_text", "_file", "_counted", "_line")

    def __init__(self, text: str, file: str) -> None:
        self.pieces: list[tuple[int, int, int]] = []  # all but the insides of bodies, and the metadata
        self.bodies: list[tuple[int, int, int]] = []  # each with its closing brace
        self.metadata: list[tuple[int, int]] = []  # runs of definitions, one to a line
        self._text, self._file = text, file
        self._counted, self._line = 0, 1
        start = position = 0
        while match := _LANDMARK.search(text, position):
            position = match.end()
            if match.lastgroup == "metadata":
                self.pieces.append(self._span(start, match.start()))
                self.metadata.append(match.span())
                start = position
            elif match.lastgroup == "define":
                opening = self._body_start(position)
                if opening < 0:
                    break  # reading the header will tell what is wrong with it
                self.pieces.append(self._span(start, opening))
                start = position = self._body_end(opening, match.start())
                self.bodies.append(self._span(opening, position))
        self.pieces.append(self._span(start, len(text)))

    def _span(self, start: int, end: int) -> tuple[int, int, int]:
        self._line += self._text.count("\n", self._counted, start)
        self._counted = start
        return start, end, self._line

    def _body_start(self, position: int) -> int:
        """Just past the first brace that comes after the function's name and is not part of a type."""
        named, depth = False, 0
        for match in _IN_HEADER.finditer(self._text, position):
            mark = match[0]
            if mark == "{" and named and not depth and self._text[match.start() - 1] != "!":
                return match.end()
            named |= mark == "@"
            depth += (mark in "({") - (mark in ")}")
        return -1

    def _body_end(self, position: int, header: int) -> int:
        text = self._text
        depth = 1
        while depth:
            match = _UP_TO_BRACE.match(text, position)
            assert match is not None
            end = match.end()
            if text[end : end + 1] in ("{", "}"):
                depth += 1 if text[end] == "{" else -1
                end += 1
            elif end == position:
                error = ParseError("the body of this function has no closing '}'", hint=CUT_SHORT)
                raise place(error, text, self._file, header)
            position = end
        return position
