"""What an instruction works on. An immediate is a plain `int`; everything else is an `Operand`.

A target with operands of its own (a write mask, a shifted register) adds subclasses of `Operand`.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeAlias

    from jitney.mc.buffer import SectionBuffer
    from jitney.mc.expressions import Formula

    Value: TypeAlias = "int | Label | Expression"
    Operands: TypeAlias = "Sequence[int | Operand]"
    Place: TypeAlias = tuple[str, int, int, str]  # file, line, column, and the line's text


class Operand:
    """Operands of one `shape` fit the same rows of a table, so a choice of row can be remembered by shape."""

    __slots__ = ()
    shape: str


class Register(Operand):
    """One name of a machine register. A target makes each once, so `is` compares them."""

    __slots__ = ("name", "number", "size", "bank", "dwarf", "shape")

    def __init__(
        self, name: str, number: int, size: int, bank: str = "general", dwarf: int = -1, shape: str = ""
    ) -> None:
        self.name = name
        self.number = number
        self.size = size  # in bytes
        self.bank = bank
        self.dwarf = dwarf  # its number in unwind tables
        self.shape = shape or name

    def __repr__(self) -> str:
        return self.name


class Label(Operand):
    """A symbol as a streamer knows it. Get one from `Streamer.symbol` or `Streamer.temporary`."""

    __slots__ = (
        "name", "private", "defined", "value", "buffer", "position", "gaps", "binding", "kind", "visibility",
    )  # fmt: skip
    shape = "symbol"

    def __init__(self, name: str, private: bool = False) -> None:
        self.name = name
        self.private = private  # kept out of the symbol table
        self.defined = False
        self.value: Value | Formula | None = None  # what it was assigned, if it is no place
        self.buffer: SectionBuffer | None = None
        self.position = 0  # how many fixed bytes come before it
        self.gaps = 0  # and how many pieces of unsettled size
        self.binding: int | None = None
        self.kind = 0
        self.visibility = 0

    @property
    def offset(self) -> int:
        """Its distance from the start of its section, once an object streamer has finished."""
        assert self.buffer is not None
        return self.position + self.buffer.shifts[self.gaps]

    def __repr__(self) -> str:
        return self.name


class Expression(Operand):
    """`label@modifier - minus + addend`. Modifiers are the target's: "PLT", "GOTPCREL", "lo12"."""

    __slots__ = ("label", "addend", "modifier", "minus", "place")
    shape = "symbol"

    def __init__(
        self,
        label: Label,
        addend: int = 0,
        modifier: str = "",
        minus: Label | None = None,
        place: Place | None = None,
    ) -> None:
        self.label = label
        self.addend = addend
        self.modifier = modifier
        self.minus = minus
        self.place = place  # where it was written, for errors that only layout can find

    def __repr__(self) -> str:
        modifier = f"@{self.modifier}" if self.modifier else ""
        minus = f"-{self.minus}" if self.minus else ""
        return f"{self.label}{modifier}{minus}{f'{self.addend:+}' if self.addend else ''}"


class Memory(Operand):
    """`size` bytes at `segment:[base + index * scale + symbol + displacement]`.

    A size of 0 fits any instruction. With `broadcast`, one element of `size` bytes fills that many lanes.
    """

    __slots__ = ("size", "base", "index", "scale", "displacement", "symbol", "segment", "broadcast")
    shape = "memory"

    def __init__(
        self,
        size: int,
        base: Register | None = None,
        index: Register | None = None,
        scale: int = 1,
        displacement: int = 0,
        symbol: Label | Expression | None = None,
        segment: Register | None = None,
        broadcast: int = 0,
    ) -> None:
        self.size = size
        self.base = base
        self.index = index
        self.scale = scale
        self.displacement = displacement
        self.symbol = symbol
        self.segment = segment
        self.broadcast = broadcast

    def __repr__(self) -> str:
        defaults = Memory(0)
        fields = [name for name in Memory.__slots__[1:] if getattr(self, name) != getattr(defaults, name)]
        return f"Memory({', '.join([str(self.size), *(f'{name}={getattr(self, name)}' for name in fields)])})"


def displaced(value: Label | Expression, addend: int) -> Expression:
    """`value + addend`."""
    if isinstance(value, Label):
        return Expression(value, addend)
    return Expression(value.label, value.addend + addend, value.modifier, value.minus, value.place)
