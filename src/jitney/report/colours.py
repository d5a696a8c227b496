"""Cut lines of code into pieces that the page colours."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String, is_token_subtype

if TYPE_CHECKING:
    from collections.abc import Sequence

    Pieces = list[tuple[str, str]]  # a style and its text

_STYLES = (
    (Comment, "comment"), (String, "string"), (Number, "number"), (Keyword.Type, "type"), (Keyword, "keyword"),
    (Name.Label, "label"), (Name.Builtin, "type"), (Name.Function, "label"),
)  # fmt: skip


def coloured(lines: Sequence[str], language: str) -> list[Pieces]:
    if language == "assembly":
        return [_assembly(line) for line in lines]
    rows: list[Pieces] = [[]]
    for _, kind, text in get_lexer_by_name(language).get_tokens_unprocessed("\n".join(lines) + "\n"):
        style = next((style for family, style in _STYLES if is_token_subtype(kind, family)), "")
        for index, piece in enumerate(text.split("\n")):
            if index:
                rows.append([])
            if rows[-1] and rows[-1][-1][0] == style:
                piece = rows[-1].pop()[1] + piece
            rows[-1].append((style, piece))
    return rows[: len(lines)]


def _assembly(line: str) -> Pieces:
    if not line.startswith(" "):
        return [("label", line)]
    mnemonic, _, operands = line.lstrip().partition(" ")
    return (
        [("comment", line)] if mnemonic.startswith(".") else [("keyword", f"  {mnemonic} "), ("", operands)]
    )
