"""The errors that jitney reports. Each says where, what is wrong, and what to do."""

from __future__ import annotations

_WIDEST_EXCERPT = 160


class Error(Exception):
    """The base of every error that jitney raises about its input. Lines and columns count from 1."""

    def __init__(
        self,
        message: str,
        *,
        file: str = "",
        line: int = 0,
        column: int = 0,
        text: str = "",
        hint: str = "",
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.column = column
        self.text = text
        self.hint = hint

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.line and self.column) if part)
        lines = [f"{place}: {self.message}" if place else self.message]
        if self.text.strip():
            lines += _excerpt(self.text, self.column)
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join(lines)


class ParseError(Error):
    """The input is not well formed."""


class VerifyError(Error):
    """The IR breaks a rule of typing or of SSA form."""


class CompileError(Error):
    """The input is valid, but jitney cannot compile it."""


class LinkError(Error):
    """An object cannot be loaded, or a symbol is missing or defined twice."""


def _excerpt(text: str, column: int) -> list[str]:
    """The source line, cut to a readable width, and a caret under the column."""
    indent = len(text) - len(text.lstrip())
    caret = max(column - 1, indent)
    start = indent if caret - indent < _WIDEST_EXCERPT else caret - _WIDEST_EXCERPT // 2
    shown = "".join(c if c.isprintable() else " " for c in text[start : start + _WIDEST_EXCERPT])
    return ["    " + shown.rstrip(), "    " + " " * (caret - start) + "^"]
