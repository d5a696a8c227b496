"""How a target writes assembly text. It supplies `instruction`; the rest has the usual ELF spelling."""

from __future__ import annotations

from jitney.mc.expressions import Formula
from jitney.mc.operands import Label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Mapping

    from jitney.mc.instruction import Instruction
    from jitney.mc.operands import Operands, Register, Value

_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$")
_ESCAPES = {n: f"\\{n:03o}" for n in range(256) if not 32 <= n < 127} | {
    ord(character): f"\\{letter}" for character, letter in zip('\b\f\n\r\t"\\', 'bfnrt"\\')
}
_DATA_DIRECTIVES = {1: ".byte", 2: ".short", 4: ".long", 8: ".quad"}


def quoted(data: bytes) -> str:
    return '"' + data.decode("latin-1").translate(_ESCAPES) + '"'


class Printer:
    comment = "#"
    preamble = ""  # a directive that selects this syntax
    data_directives: Mapping[int, str] = _DATA_DIRECTIVES
    reserved_names: Container[str] = ()  # a symbol with one of these names is written in quotes
    listing_word = 1  # a listing shows the bytes of an instruction in groups of this many

    def instruction(self, mnemonic: str, operands: Operands) -> str:
        """The text of an instruction, with a tab after its mnemonic."""
        raise NotImplementedError

    def decoded(self, instruction: Instruction, in_listing: bool = True) -> str:
        """The same for a valid decoded instruction. A listing may use hexadecimal and absolute targets."""
        return self.instruction(instruction.mnemonic, instruction.operands)

    def remark(self, instruction: Instruction, in_listing: bool = True) -> str:
        """What a comment beside the instruction should say, if anything."""
        return ""

    def register(self, register: Register) -> str:
        return register.name

    def with_modifier(self, symbol: str, rest: str, modifier: str) -> str:
        """`rest` is what is added to the symbol, such as "+8"."""
        return f"{symbol}@{modifier}{rest}"

    def name(self, name: str) -> str:
        is_bare = name and name[0] not in "0123456789$" and _NAME_CHARACTERS.issuperset(name) and name != "."
        if is_bare and name.lower() not in self.reserved_names:
            return name
        return '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    def value(self, value: Value) -> str:
        if isinstance(value, int):
            return str(value)
        if isinstance(value, Label):
            formula = value.value
            if isinstance(formula, Formula):
                return f"(({self.value(formula.left)}){formula.operator}({self.value(formula.right)}))"
            return self.name(value.name) if value.name else str(formula)
        rest = f"-{self.value(value.minus)}" if value.minus else ""
        rest += f"{value.addend:+}" if value.addend else ""
        symbol = self.value(value.label)
        return self.with_modifier(symbol, rest, value.modifier) if value.modifier else symbol + rest


def beside(text: str, comments: str, column: int) -> str:
    """`text`, and each line of `comments` from `column` on."""
    first, *others = comments.split("\n")
    *cells, last = text.split("\t")
    width = sum(len(cell) + -len(cell) % 8 for cell in cells)  # LLVM counts no width for a tab at a tab stop
    gap = max(column - width - len(last), 1)
    return "\n".join([text + " " * gap + first, *(" " * column + line for line in others)])
