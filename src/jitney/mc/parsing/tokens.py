"""The tokens of one statement, and the expressions that they spell.

Tokens are plain strings. Their columns are worked out only when there is an error to report.
"""

from __future__ import annotations

import re
from itertools import islice

from jitney.mc.expressions import DEEPEST, combine, evaluate
from jitney.mc.operands import Expression
from jitney.mc.parsing.source import CHARACTER, NAME, STRING
from jitney.mc.target import EncodingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import TypeAlias

    from jitney.errors import ParseError
    from jitney.mc.operands import Label, Register
    from jitney.mc.parsing.source import Statement
    from jitney.mc.streamer import Streamer

    Directive: TypeAlias = "Callable[[Tokens], None]"  # reads what follows its name, and acts on it

_TOKEN = re.compile(
    rf"{NAME}|\d+\.\d*[eE][-+]\d+|\d[\w.]*|{STRING}|{CHARACTER}|<[<=>]|>[>=]|[=!]=|&&|\|\||\S"
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|(.))", re.DOTALL)
_ESCAPED = dict(zip(b"bfnrt", b"\b\f\n\r\t"))
_LEVELS = ("||", "&&", "== != <> < <= > >=", "+ -", "| & ^ !", "* / % << >>")  # as in the GNU assembler
_PRECEDENCE = {
    operator: level for level, operators in enumerate(_LEVELS, 1) for operator in operators.split()
}
SUM, PRODUCT = _PRECEDENCE["+"], _PRECEDENCE["*"]
_PREFIX_OPERATORS = {"-": ("-", 0), "+": ("+", 0), "~": ("^", -1)}  # each as a binary operator on a constant


class Scope:
    """The names that expressions can use: a streamer's symbols, and the numbered labels `1:`, `1b`, `1f`."""

    def __init__(self, streamer: Streamer, modifiers: Mapping[str, str]) -> None:
        self.streamer = streamer
        self.modifiers = modifiers  # what may follow an `@`, by its lower-case spelling
        self.registers: dict[str, Register] = {}  # by the names that the text has given them
        self.behind: dict[str, Label] = {}
        self.ahead: dict[str, tuple[Label, ParseError]] = {}  # each with the error to give if it never comes

    def bind_numbered(self, number: str) -> None:
        label = self.ahead.pop(number)[0] if number in self.ahead else self.streamer.temporary()
        self.streamer.bind(label)
        self.behind[number] = label


class Tokens:
    __slots__ = ("statement", "scope", "items", "at", "next", "operand_starts", "uses_symbols", "depth")

    def __init__(self, statement: Statement, scope: Scope) -> None:
        self.statement = statement
        self.scope = scope
        self.items: list[str] = [*_TOKEN.findall(statement.text), ""]
        self.at = 0
        self.next = self.items[0]  # "" at the end
        self.operand_starts: list[int] = []  # a reader notes these, so that errors can point at an operand
        self.uses_symbols = False
        self.depth = 0

    def take(self) -> str:
        token = self.next
        if token:
            self.at += 1
            self.next = self.items[self.at]
        return token

    def peek(self, ahead: int) -> str:
        return self.items[min(self.at + ahead, len(self.items) - 1)]

    def accept(self, token: str) -> bool:
        if self.next != token:
            return False
        self.take()
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.wanted(f"'{token}'")

    def each(self) -> Iterator[int]:
        """Step through a list with commas, which may be empty. Gives the index of each item's first token."""
        while self.next:
            yield self.at
            if not self.accept(","):
                return
            if not self.next:
                raise self.wanted("more after the comma")

    def offset(self, at: int) -> int:
        found = next(islice(_TOKEN.finditer(self.statement.text), at, None), None)
        return found.start() if found else len(self.statement.text)

    def rest(self) -> str:
        """Take the remaining text as it was written."""
        text = self.statement.text[self.offset(self.at) :]
        self.at, self.next = len(self.items) - 1, ""
        return text

    def skip_to(self, offset: int) -> None:
        """Take the tokens that start before `offset`."""
        for _ in _TOKEN.findall(self.statement.text, self.offset(self.at), offset):
            self.take()

    def error(self, message: str, at: int = -1, hint: str = "") -> ParseError:
        return self.statement.error(message, self.offset(self.at if at < 0 else at), hint)

    def wanted(self, what: str) -> ParseError:
        found = f"'{self.next[:40]}'" if self.next else "the end of the line"
        return self.error(f"expected {what}, found {found}")

    def is_name(self) -> bool:
        first = self.next[:1]
        return first.isalpha() or first in ("_", ".", "$") or self.is_string()

    def is_string(self) -> bool:
        return self.next[:1] == '"' and len(self.next) > 1

    def string(self) -> bytes:
        if not self.is_string():
            raise self.error("this string is never closed") if self.next == '"' else self.wanted("a string")
        return unescape(self.take()[1:-1])

    def name(self) -> str:
        if not self.is_name() or self.next == '""':
            raise self.wanted("a name")
        if self.is_string():
            return self.string().decode(errors="surrogateescape")
        return "$" + self.take() if self.accept("$") else self.take()

    def label(self) -> Label:
        return self.scope.streamer.symbol(self.name())

    def number(self, low: int = -(2**63), high: int = 2**64 - 1, what: str = "the value") -> int:
        """An expression whose value is known by now."""
        at, value = self.at, self.expression()
        if not isinstance(value, int):
            raise self.error(f"{what} must be a number that is known at this point", at)
        if not low <= value <= high:
            raise self.error(f"{what} must be from {low} to {high}, not {value}", at)
        return value

    def expression(self, weakest: int = 1) -> int | Expression:
        """An expression whose operators bind at least as tightly as `weakest`."""
        at = self.at
        try:
            value = self._binary(weakest)
            if isinstance(value, Expression) and (value.minus or not value.label.name):
                known = evaluate(value, laid_out=False)
                return known if isinstance(known, int) else value
        except EncodingError as error:
            raise self.error(error.message, at) from None
        return value

    def _binary(self, weakest: int) -> int | Expression:
        value = self._primary()
        while (level := _PRECEDENCE.get(self.next, 0)) >= weakest:
            operator = self.take().replace("<>", "!=")
            value = combine(operator, value, self._binary(level + 1))
        return value

    def _primary(self) -> int | Expression:
        token = self.next
        if token[:1].isdigit():
            return self._literal()
        if token[:1] == "'" and len(token) > 1:
            return unescape(self.take()[1:3] if token[1] == "\\" else self.take()[1])[0]
        if self.is_name():
            return self._symbol()
        if token not in ("(", "!", *_PREFIX_OPERATORS):
            raise self.wanted("an expression")
        self.depth += 1
        if self.depth > DEEPEST:
            raise self.error(f"an expression may nest only {DEEPEST} deep")
        self.take()
        if token == "(":
            value = self._binary(1)
            self.expect(")")
        elif token == "!":
            value = combine("&", combine("==", self._primary(), 0), 1)
        else:
            value = combine(*_PREFIX_OPERATORS[token], self._primary())
        self.depth -= 1
        return self._modified(value) if self.next == "@" else value

    def _literal(self) -> int | Expression:
        token = self.next
        if token[-1] in "bf" and token[:-1].isdigit():
            return self._numbered_label(token[:-1].lstrip("0"), token[-1] == "f")
        value = self.wide_literal()
        if value >> 64:
            raise self.error("this number does not fit in 64 bits", self.at - 1)
        return value

    def wide_literal(self) -> int:
        digits = self.next.lower().rstrip("ul")
        try:
            if digits.endswith("h"):
                value = int(digits[:-1], 16)
            else:
                value = int(digits, 8 if digits[:1] == "0" and digits.isdigit() else 0)
        except ValueError:
            raise self.wanted("an integer") from None
        self.take()
        return value

    def _numbered_label(self, number: str, is_ahead: bool) -> Expression:
        scope = self.scope
        if is_ahead and number not in scope.ahead:
            scope.ahead[number] = scope.streamer.temporary(), self.error(f"no label '{number or 0}:' follows")
        if not is_ahead and number not in scope.behind:
            raise self.error(f"no label '{number or 0}:' comes before this")
        self.take()
        self.uses_symbols = True
        return Expression(
            scope.ahead[number][0] if is_ahead else scope.behind[number], place=self.statement.place()
        )

    def _symbol(self) -> int | Expression:
        self.uses_symbols = True
        label = self.scope.streamer.here() if self.accept(".") else self.label()
        if isinstance(label.value, int):
            return label.value
        value = Expression(label, place=self.statement.place())
        return self._modified(value) if self.next == "@" else value

    def _modified(self, value: int | Expression) -> Expression:
        self.expect("@")
        modifier = self.scope.modifiers.get(self.next.lower())
        if not modifier or isinstance(value, int):
            raise self.error(f"'@{self.next}' is not a modifier that can be used here")
        self.take()
        return Expression(value.label, value.addend, modifier, value.minus, value.place)


def unescape(text: str) -> bytes:
    return _ESCAPE.sub(_escaped_byte, text.encode(errors="surrogateescape"))


def _escaped_byte(found: re.Match[bytes]) -> bytes:
    octal, hexadecimal, other = found.groups()
    if other:
        return bytes((_ESCAPED.get(other[0], other[0]),))
    return bytes(((int(octal, 8) if octal else int(hexadecimal, 16)) & 0xFF,))
