"""Macros, repetition and conditionals: the directives that decide which statements are assembled.

Statements come from a stack of sources. The file is at the bottom, and each macro call, `.rept` or
`.include` pushes another. Every statement that is pushed is charged to a budget first, so that a runaway
macro or an absurd count is refused before the work is done.
"""

from __future__ import annotations

import os
import re
import warnings
from itertools import chain, repeat

from jitney.errors import Error, ParseError
from jitney.files import read_text
from jitney.mc.parsing.source import STRING, Statement, statements

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from jitney.mc.parsing.tokens import Directive, Tokens

DEEPEST_EXPANSION = 100
MOST_STATEMENTS = 500_000
MOST_CHARACTERS = 16_000_000
_CALL_COST = 4  # a call takes about as long as this many statements

_PARAMETER = re.compile(r"\\(\(\)|@|\w+)")
_ARGUMENT_PIECE = re.compile(rf"{STRING}|\s*[-+*/&|^<>=]+\s+|\s*[*/&|^<>=]+|\s*,\s*|\s+|\w+|.")
_KEYWORD = re.compile(r"(\w+)\s*=(?!=)\s*(.*)")
_FIRST_WORD = re.compile(r"(?:[\w.$]+:\s*)*([\w.$]*)")
_NUMERIC_TESTS: dict[str, Callable[[int], bool]] = {
    ".if": bool, ".ifne": bool, ".ifeq": (0).__eq__, ".ifgt": (0).__lt__, ".ifge": (0).__le__,
    ".iflt": (0).__gt__, ".ifle": (0).__ge__,
}  # fmt: skip
_TEXT_TESTS = (".ifb", ".ifnb", ".ifc", ".ifnc", ".ifeqs", ".ifnes")
_TESTS = (*_NUMERIC_TESTS, *_TEXT_TESTS, ".ifdef", ".ifndef", ".ifnotdef")
CONDITIONALS = frozenset((*_TESTS, ".elseif", ".else", ".endif"))
_REPEATS = (".rept", ".rep", ".irp", ".irpc")


class LimitError(ParseError):
    """A limit was passed, so parsing cannot go on."""


def over_limit(statement: Statement, message: str, hint: str = "") -> LimitError:
    file, line, column, text = statement.place()
    return LimitError(message, file=file, line=line, column=column, text=text, hint=hint)


def first_word(statement: Statement) -> str:
    found = _FIRST_WORD.match(statement.text)
    return found[1].lower() if found else ""


class Macro:
    def __init__(self) -> None:
        self.defaults: dict[str, str] = {}  # every parameter, in order
        self.required: list[str] = []
        self.takes_rest = False
        self.body: list[Statement] = []


class Condition:
    def __init__(self, statement: Statement, is_settled: bool) -> None:
        self.statement = statement
        self.is_settled = is_settled  # no later branch may be taken
        self.is_active = False
        self.has_else = False


class Expander:
    def __init__(self, comment: str) -> None:
        self.comment = comment
        self.sources: list[tuple[Iterator[Statement], int]] = []  # each with the depth of `conditions`
        self.conditions: list[Condition] = []
        self.is_skipping = False
        self.macros: dict[str, Macro] = {}
        self.calls = 0
        self.statements_spent = self.characters_spent = 0
        self.directives: dict[str, Directive] = {
            ".macro": self.define, ".purgem": self.purge, ".exitm": self.leave, ".include": self.include,
            ".rept": self.repeat_count, ".rep": self.repeat_count, ".irp": self.repeat_words,
            ".irpc": self.repeat_words, ".end": self.end, ".error": _fail, ".err": _fail, ".warning": _warn,
        }  # fmt: skip

    def read(self, text: str, file: str) -> Iterator[Statement]:
        sources = self.sources = [(statements(text, file, self.comment), 0)]
        while sources:
            statement = next(sources[-1][0], None)
            if statement is None:
                sources.pop()
            elif statement.text:
                yield statement

    def _push(self, cause: Statement, body: Iterable[Statement]) -> None:
        if len(self.sources) > DEEPEST_EXPANSION:
            message = f"macros and includes may nest only {DEEPEST_EXPANSION} deep"
            raise over_limit(cause, message, "end the recursion with .if")
        self.sources.append((iter(body), len(self.conditions)))

    def _charge(self, cause: Statement, count: int, characters: int) -> None:
        self.statements_spent += count
        self.characters_spent += characters
        if self.statements_spent > MOST_STATEMENTS or self.characters_spent > MOST_CHARACTERS:
            limit = f"{MOST_STATEMENTS} statements or {MOST_CHARACTERS} characters"
            raise over_limit(cause, f"macros and repeats may expand to at most {limit}", "use .fill for data")

    def _body(self, tokens: Tokens, openers: tuple[str, ...], closers: tuple[str, ...]) -> list[Statement]:
        """The statements up to the matching end."""
        body: list[Statement] = []
        depth = 1
        for statement in self.sources[-1][0]:
            word = first_word(statement)
            depth += (word in openers) - (word in closers)
            if depth == 0:
                labels = statement.text[: statement.text.lower().rfind(word)]
                return [*body, _rewritten(statement, labels)] if labels else body
            if statement.text:
                body.append(statement)
        raise tokens.error(f"this has no matching {closers[0]}", 0)

    def _substituted(
        self, cause: Statement, body: list[Statement], values: dict[str, str]
    ) -> list[Statement]:
        def replacement(found: re.Match[str]) -> str:
            text = "" if found[1] == "()" else values.get(found[1], found[0])
            self._charge(cause, 0, len(text))
            return text

        self._charge(cause, len(body) + _CALL_COST, sum(len(statement.text) for statement in body))
        result = []
        for statement in body:
            text = _PARAMETER.sub(replacement, statement.text) if "\\" in statement.text else statement.text
            if text == statement.text:
                result.append(statement)
            elif ";" in text:  # an argument may hold several statements
                result += [_rewritten(statement, part.text) for part in statements(text, "", self.comment)]
            else:
                result.append(_rewritten(statement, text))
        return result

    # Macros

    def define(self, tokens: Tokens) -> None:
        macro = Macro()
        macro.body = self._body(tokens, (".macro",), (".endm", ".endmacro"))
        name = tokens.name().lower()
        if name in self.macros:
            raise tokens.error(f"macro '{name}' is already defined", 1, "remove it first with .purgem")
        tokens.accept(",")
        for word in _arguments(tokens.rest()):
            parameter, _, default = word.partition("=")
            parameter, _, qualifier = parameter.strip().partition(":")
            if not parameter.isidentifier() or qualifier not in ("", "req", "vararg") or macro.takes_rest:
                raise tokens.error(f"'{word}' is not a valid parameter here", 2)
            macro.defaults[parameter] = default.strip().strip('"')
            macro.takes_rest = qualifier == "vararg"
            macro.required += [parameter] * (qualifier == "req")
        self.macros[name] = macro

    def call(self, tokens: Tokens) -> None:
        name = tokens.take()
        macro = self.macros[name.lower()]
        values, parameters = macro.defaults.copy(), list(macro.defaults)
        arguments = _arguments(tokens.rest(), len(parameters) if macro.takes_rest else 0)
        for position, argument in enumerate(arguments):
            keyword = _KEYWORD.fullmatch(argument)
            if keyword and keyword[1] in values:
                values[keyword[1]] = _unquoted(keyword[2])
            elif position >= len(parameters):
                raise tokens.error(
                    f"macro '{name}' takes {len(parameters)} arguments, not {len(arguments)}", 0
                )
            elif argument:
                is_rest = macro.takes_rest and position == len(parameters) - 1
                values[parameters[position]] = argument if is_rest else _unquoted(argument)
        for parameter in macro.required:
            if not values[parameter]:
                raise tokens.error(f"macro '{name}' needs a value for '{parameter}'", 0)
        values["@"] = str(self.calls)
        self.calls += 1
        self._push(tokens.statement, self._substituted(tokens.statement, macro.body, values))

    def purge(self, tokens: Tokens) -> None:
        if not self.macros.pop(tokens.name().lower(), None):
            raise tokens.error("no macro has this name", 1)

    def leave(self, tokens: Tokens) -> None:
        if len(self.sources) == 1:
            raise tokens.error(".exitm is outside any macro", 0)
        del self.conditions[self.sources.pop()[1] :]

    def end(self, tokens: Tokens) -> None:
        self.sources.clear()
        self.conditions.clear()

    # Repetition

    def repeat_count(self, tokens: Tokens) -> None:
        body = self._body(tokens, _REPEATS, (".endr",))
        count = tokens.number(0, what="the count")
        self._charge(tokens.statement, count * len(body), count * sum(len(line.text) for line in body))
        if body:
            self._push(tokens.statement, chain.from_iterable(repeat(body, count)))

    def repeat_words(self, tokens: Tokens) -> None:
        body = self._body(tokens, _REPEATS, (".endr",))
        name = tokens.name()
        tokens.accept(",")
        text = tokens.rest()
        is_by_character = tokens.items[0].lower() == ".irpc"
        words = [*(_unquoted(text) if is_by_character else map(_unquoted, _arguments(text)))] or [""]
        copies = [self._substituted(tokens.statement, body, {name: word}) for word in words]
        self._push(tokens.statement, chain.from_iterable(copies))

    def include(self, tokens: Tokens) -> None:
        path = included_path(tokens)
        try:
            text = read_text(path)
        except Error as error:
            raise tokens.error(f"cannot include '{path}': {error.message}", 1) from None
        self._charge(tokens.statement, text.count("\n") + _CALL_COST, len(text))
        self._push(tokens.statement, statements(text, path, self.comment))

    # Conditionals

    def conditional(self, name: str, tokens: Tokens) -> None:
        if name in _TESTS:
            self.conditions.append(Condition(tokens.statement, is_settled=self.is_skipping))
        elif not self.conditions or (name != ".endif" and self.conditions[-1].has_else):
            raise tokens.error(f"{name} has no matching .if", 0)
        if name == ".endif":
            self.conditions.pop()
            self.is_skipping = bool(self.conditions) and not self.conditions[-1].is_active
            return
        condition = self.conditions[-1]
        condition.has_else = name == ".else"
        condition.is_active, self.is_skipping = False, True
        if condition.is_settled:
            tokens.rest()
        elif name == ".else" or _holds(".if" if name == ".elseif" else name, tokens):
            condition.is_active = condition.is_settled = True
            self.is_skipping = False


def _holds(name: str, tokens: Tokens) -> bool:
    if name in _NUMERIC_TESTS:
        return _NUMERIC_TESTS[name](tokens.number(what="a condition"))
    if name.endswith("def"):
        label = tokens.scope.streamer.labels.get(tokens.name())
        holds = label is not None and label.defined
    elif name.endswith("b"):
        holds = not tokens.rest()
    else:
        left, _, right = tokens.rest().partition(",")
        holds = _unquoted(left.strip()) == _unquoted(right.strip())
    return holds != name.startswith(".ifn")


def _message(tokens: Tokens, default: str) -> str:
    return tokens.string().decode(errors="replace") if tokens.next else default


def _fail(tokens: Tokens) -> None:
    raise tokens.error(_message(tokens, "this must not be assembled"), 0)


def _warn(tokens: Tokens) -> None:
    message, statement = _message(tokens, "this should not be assembled"), tokens.statement
    warnings.warn_explicit(message, UserWarning, statement.file, statement.line)


def included_path(tokens: Tokens) -> str:
    """Read a file's name. It is looked for beside the including file, and then in the current directory."""
    name = tokens.string().decode(errors="surrogateescape")
    for path in (os.path.join(os.path.dirname(tokens.statement.file), name), os.path.join(os.curdir, name)):
        if os.path.isfile(path):
            return path
    raise tokens.error(f"there is no file '{name}'", 1)


def _rewritten(statement: Statement, text: str) -> Statement:
    return Statement(text, statement.file, statement.line, 0, text)


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(STRING, text) else text


def _arguments(text: str, most: int = 0) -> list[str]:
    """Split at commas, and at spaces that touch no operator. The last of `most` takes all that is left."""
    arguments: list[str] = []
    start = depth = 0
    for piece in _ARGUMENT_PIECE.finditer(text):
        if len(arguments) + 1 == most:
            break
        depth += (piece[0] in ("(", "[")) - (piece[0] in (")", "]"))
        if depth <= 0 and piece[0].strip() in ("", ","):
            arguments.append(text[start : piece.start()])
            start = piece.end()
    return [*arguments, text[start:]] if text else []
