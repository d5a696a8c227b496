"""The registers of AArch64, and its other operands.

`GENERAL[size][number]` and `SCALAR[size][number]` take a size in bytes; number 31 of the first is the zero
register. `VECTOR[arrangement][number]` takes "16b", "4s" and so on.
"""

from __future__ import annotations

from jitney.mc.operands import Memory, Operand, Register

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Expression, Label

LETTERS = {1: "b", 2: "h", 4: "s", 8: "d", 16: "q"}  # for each size of element
PRE, POST = "pre", "post"


def arrangement(element: int, size: int) -> str:
    """The name for a vector of `size` bytes whose elements have `element` bytes."""
    return f"{size // element}{LETTERS[element]}"


GENERAL = {
    size: tuple(
        Register(f"{letter}{n if n < 31 else 'zr'}", n, size, "general", n, letter) for n in range(32)
    )
    for size, letter in ((4, "w"), (8, "x"))
}
SCALAR = {
    size: tuple(Register(f"{letter}{n}", n, size, "vector", 64 + n, letter) for n in range(32))
    for size, letter in LETTERS.items()
}
VECTOR = {
    name: tuple(Register(f"v{n}.{name}", n, size, "vector", 64 + n, name) for n in range(32))
    for size, name in [(size, arrangement(e, size)) for size in (8, 16) for e in LETTERS if e <= size]
}
W, X = GENERAL.values()
B, H, S, D, Q = SCALAR.values()
WZR, XZR, FP, LR = W[31], X[31], X[29], X[30]
WSP, SP = Register("wsp", 31, 4, "stack", 31, "w"), Register("sp", 31, 8, "stack", 31, "x")


class Lane(Operand):
    """`v3.s[1]` is `Lane(3, 4, 1)`. A dot product's `v3.4b[1]` is the same with a `view` of "4b"."""

    __slots__ = ("number", "size", "index", "shape")

    def __init__(self, number: int, size: int, index: int, view: str = "") -> None:
        self.number = number
        self.size = size
        self.index = index
        self.shape = (view or LETTERS[size]) + "[]"

    def __repr__(self) -> str:
        return f"v{self.number}.{self.shape[:-2]}[{self.index}]"


class RegisterList(Operand):
    """`count` vectors, or the same lane of each, with consecutive numbers: `{ v0.4s, v1.4s }`."""

    __slots__ = ("first", "count", "shape")

    def __init__(self, first: Register | Lane, count: int = 1) -> None:
        self.first = first
        self.count = count
        self.shape = f"{{{count}}}{first.shape}"

    def __repr__(self) -> str:
        first = self.first
        names = (f"v{(first.number + n) % 32}.{first.shape.rstrip('[]')}" for n in range(self.count))
        return f"{{ {', '.join(names)} }}" + (f"[{first.index}]" if isinstance(first, Lane) else "")


class Shift(Operand):
    """What is done to the operand before it: "lsl", "lsr", "asr", "ror", "msl", or "uxtb" to "sxtx"."""

    __slots__ = ("kind", "amount")
    shape = "shift"

    def __init__(self, kind: str, amount: int = 0) -> None:
        self.kind = kind
        self.amount = amount

    def __repr__(self) -> str:
        return self.kind if "xt" in self.kind and not self.amount else f"{self.kind} #{self.amount}"


class Name(Operand):
    """A condition, a barrier, a kind of prefetch or a system register: "eq", "ish", "pldl1keep", "tpidr_el0"."""

    __slots__ = ("name",)
    shape = "name"

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


class Float(Operand):
    __slots__ = ("value",)
    shape = "float"

    def __init__(self, value: float) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"#{self.value:.8f}" if self.value else "#0.0"


class Address(Memory):
    """What a plain `Memory` cannot say: that the base is updated, or how the index is extended.

    `mode` is PRE for `[x0, #8]!` and POST for `[x0], #8`. `shift` is None where none is written.
    """

    __slots__ = ("extend", "shift", "mode")

    def __init__(
        self,
        base: Register | None,
        displacement: int = 0,
        mode: str = "",
        *,
        index: Register | None = None,
        extend: str = "lsl",
        shift: int | None = None,
        symbol: Label | Expression | None = None,
    ) -> None:
        super().__init__(0, base, index, 1 << (shift or 0), displacement, symbol)
        self.mode = mode
        self.extend = extend
        self.shift = shift


def as_address(memory: Memory) -> Address:
    if isinstance(memory, Address):
        return memory
    shift = (memory.scale.bit_length() - 1 if memory.scale.bit_count() == 1 else 63) or None
    return Address(memory.base, memory.displacement, index=memory.index, shift=shift, symbol=memory.symbol)


CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv")
