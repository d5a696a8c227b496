"""Read assembly text into a streamer.

A statement is labels, followed by a directive, an assignment, a macro call or an instruction. Only the
last is the target's business. An error abandons its own statement and no more, so that one run reports
every fault; together they are raised at the end.
"""

from __future__ import annotations

import re

from jitney.errors import Error, ParseError
from jitney.files import normalize_text
from jitney.mc.object_streamer import ObjectStreamer
from jitney.mc.parsing.directives.data import DataDirectives
from jitney.mc.parsing.directives.debugging import DebuggingDirectives
from jitney.mc.parsing.directives.sections import SectionDirectives
from jitney.mc.parsing.directives.symbols import SymbolDirectives
from jitney.mc.parsing.macros import CONDITIONALS, Expander, LimitError, first_word
from jitney.mc.parsing.source import NAME, STRING
from jitney.mc.parsing.tokens import Scope, Tokens, unescape
from jitney.mc.target import EncodingError
from jitney.object.model import NOBITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Operands
    from jitney.mc.parsing.source import Statement
    from jitney.mc.streamer import Streamer
    from jitney.mc.target import InstructionSet
    from jitney.object.model import ObjectFile

MOST_ERRORS = 100
_LABEL = re.compile(rf"\s*({NAME}|\$[\w.$]+|[0-9]+|{STRING})\s*:")


class ParseErrors(ParseError):
    """Every fault of one text. Its own place and message are those of the first."""

    def __init__(self, errors: list[Error]) -> None:
        first = errors[0]
        super().__init__(
            first.message, file=first.file, line=first.line, column=first.column, text=first.text
        )
        self.errors = errors

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


def assemble_file(isa: InstructionSet, text: str, name: str, variant: str = "") -> ObjectFile:
    streamer = ObjectStreamer(isa, name)
    parser = Parser(streamer, variant)
    parser.feed(text, name)
    if parser.debugging.open_frame:
        raise parser.debugging.open_frame.error("this has no matching .cfi_endproc")
    try:
        return streamer.finish()
    except EncodingError as error:
        file = error.file or name
        raise ParseError(
            error.message, file=file, line=error.line, column=error.column, text=error.text, hint=error.hint
        ) from None


class Parser:
    """Macros, numbered labels and pushed sections last from one call of `feed` to the next."""

    def __init__(self, streamer: Streamer, variant: str = "") -> None:
        self.streamer = streamer
        self.variant = variant
        self.reader = streamer.isa.reader(variant)
        self.scope = Scope(streamer, self.reader.modifiers())
        self.expander = Expander(self.reader.comment)
        data = DataDirectives(streamer, self.reader)
        self.symbols = SymbolDirectives(streamer, self.reader, data)
        self.debugging = DebuggingDirectives(streamer, self.reader)
        self.table = SectionDirectives(streamer).table | data.table | self.symbols.table
        self.table |= self.debugging.table | self.expander.directives
        self.has_switched = False  # whether a directive of the target may have changed the syntax
        # Instructions that use no symbol mean the same each time, and compilers repeat themselves.
        self.seen: dict[str, list[tuple[str, Operands]]] = {}

    def feed(self, text: str, name: str = "<string>") -> None:
        """Assemble a whole file, or a piece of inline assembly, from where the streamer stands."""
        errors: list[Error] = []
        if self.has_switched:
            self.reader, self.has_switched = self.streamer.isa.reader(self.variant), False
            self.seen.clear()
        for statement in self.expander.read(normalize_text(text), name):
            try:
                self._statement(statement)
                if self.streamer.current.kind == NOBITS:
                    self.streamer.check_zeros()
            except ParseError as error:
                errors.append(error)
            except EncodingError as error:
                errors.append(statement.error(error.message, hint=error.hint))
            if errors and (isinstance(errors[-1], LimitError) or len(errors) == MOST_ERRORS):
                raise ParseErrors(errors)
        errors += [
            unclosed.statement.error("this has no matching .endif") for unclosed in self.expander.conditions
        ]
        errors += [error for _, error in self.scope.ahead.values()]
        if errors:
            raise ParseErrors(errors[:MOST_ERRORS])

    def _statement(self, statement: Statement) -> None:
        if self.expander.is_skipping:
            if first_word(statement) not in CONDITIONALS:
                return
        elif statement.text in self.seen:
            for mnemonic, operands in self.seen[statement.text]:
                self.streamer.emit(mnemonic, operands)
            return
        if ":" in statement.text:
            statement = self._labels(statement)
        tokens = Tokens(statement, self.scope)
        word = tokens.next.lower()
        if not word:
            return
        if word in CONDITIONALS:
            self.expander.conditional(tokens.take().lower(), tokens)
        elif tokens.items[1] == "=":
            name = tokens.name()
            tokens.take()
            self.symbols.assign(name, tokens)
        elif word in self.expander.macros:
            self.expander.call(tokens)
        elif word[0] == ".":
            self._directive(word, tokens)
        elif statement.text == "/*":
            raise statement.error("this comment is never closed")
        else:
            self._instruction(tokens)
        if tokens.next:
            raise tokens.wanted("the end of the statement")

    def _labels(self, statement: Statement) -> Statement:
        at = 0
        while found := _LABEL.match(statement.text, at):
            name, at = found[1], found.end()
            if self.expander.is_skipping:
                continue
            if name.isdigit():
                self.scope.bind_numbered(name.lstrip("0"))
            elif name == '""':
                raise statement.error("a label needs a name")
            else:
                name = unescape(name[1:-1]).decode(errors="surrogateescape") if name[0] == '"' else name
                self.streamer.bind(self.streamer.symbol(name))
        return statement.after(at) if at else statement

    def _directive(self, name: str, tokens: Tokens) -> None:
        tokens.take()
        if self.reader.directive(name, tokens, self.streamer):
            self.has_switched = True
            self.seen.clear()
        elif name in self.table:
            if name == ".macro":
                self.seen.clear()  # it may hide an instruction
            self.table[name](tokens)
        elif name in (".endm", ".endmacro", ".endr"):
            raise tokens.error(f"{name} has nothing to end", 0)
        else:
            raise tokens.error(f"unknown directive '{name}'", 0)

    def _instruction(self, tokens: Tokens) -> None:
        try:
            instructions = self.reader.instruction(tokens)
            if tokens.next:
                raise tokens.wanted("a comma or the end of the statement")
            for mnemonic, operands in instructions:
                self.streamer.emit(mnemonic, operands)
        except EncodingError as error:
            starts = tokens.operand_starts
            at = starts[error.operand] if 0 <= error.operand < len(starts) else 0
            raise tokens.error(error.message, at, error.hint) from None
        if not tokens.uses_symbols:
            self.seen[tokens.statement.text] = instructions
