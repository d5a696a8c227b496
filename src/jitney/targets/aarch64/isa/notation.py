"""The operands column of the table: turn each word of it into a slot.

A register is `class.field`. The fields d, n, a and m start at bits 0, 5, 10 and 16; `nm` fills two.

    w x b h s d q 4s 16b    that class;  a final `+` makes number 31 the stack pointer
    R                       w or x, as the variant says;  x>d is the register after the even one in d
    V  L  P                 the variant's vector; one of twice its elements in 16 bytes, or in as many bytes
    E  G                    a scalar of the variant's element, or of twice that
    E[where]  d[1]          a lane, whose index is in imm5, imm4, hlm or qs;  {2}V is a list of two

Memory is `[u12*8]`, `[s9]`, `[s7*8]!` or `[],s9`: the sign, bits and scale of its offset, and when the base
changes. `[]` has no offset, `[index*8]` an index, `[],m` adds a register and `[],2V` the size of two vectors.
A number is `u4@8` for four bits at bit 8, or `#0` for just that; the others have names, below.
"""

from __future__ import annotations

from jitney.targets.aarch64.isa import fields, immediates, slots
from jitney.targets.aarch64.isa.registers import (
    CONDITIONS,
    GENERAL,
    LETTERS,
    POST,
    PRE,
    SCALAR,
    SP,
    VECTOR,
    WSP,
    arrangement,
)
from jitney.targets.aarch64.isa.slots import EXTENDS, NameSlot, Number, ShiftSlot, Slot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_FIELDS = {"d": 0, "n": 5, "a": 10, "m": 16}
_SIZES = {letter: size for size, letter in LETTERS.items()}
_INDEX_BITS = {
    "imm5": (17, 18, 19, 20),
    "imm4": (11, 12, 13, 14),
    "hlm": (-1, 20, 21, 11),
    "qs": (10, 11, 12, 30),
}
_CONDITIONS = {name: number for number, name in enumerate(CONDITIONS)} | {"cs": 2, "cc": 3}
_SHIFTS = {kind: number << 22 for number, kind in enumerate(("lsl", "lsr", "asr", "ror"))}


def _log(number: int) -> int:
    return number.bit_length() - 1


def _shift(kinds: int, bits: int) -> ShiftSlot:
    return ShiftSlot(dict(list(_SHIFTS.items())[:kinds]), 3 << 22, Number(_log(bits), 10))


def _extend(*options: int) -> ShiftSlot:
    return ShiftSlot({EXTENDS[option]: option << 13 for option in options}, 7 << 13, Number(3, 10), most=4)


def _left(amount: Number, kind: str = "lsl", most: int = 63) -> ShiftSlot:
    return ShiftSlot({kind: 0}, 0, amount, most)


# Each takes the bits in the variant's general register, and in its element.
_NAMED: dict[str, Callable[[int, int], Slot]] = {
    "addend": lambda bits, element: slots.Addend(),
    "-addend": lambda bits, element: Number(12, 10, step=-1),
    "pages": lambda bits, element: Number(12, 10, step=4096),
    "-pages": lambda bits, element: Number(12, 10, step=-4096),
    "logical": lambda bits, element: immediates.Logical(bits),
    "~logical": lambda bits, element: immediates.Logical(bits, is_inverted=True),
    "pattern": lambda bits, element: immediates.Logical(bits, style=""),
    "wide": lambda bits, element: immediates.Wide(bits, is_inverted=False),
    "~wide": lambda bits, element: immediates.Wide(bits, is_inverted=True),
    "quarter": lambda bits, element: slots.Quarter(),
    "code": lambda bits, element: Number(16, 5, style="#x"),
    "highbit": lambda bits, element: Number(5, 19, origin=32),
    # Bit fields
    "immr": lambda bits, element: Number(_log(bits), 16, style="d"),
    "imms": lambda bits, element: Number(_log(bits), 10),
    "lsl": lambda bits, element: immediates.LeftShift(bits),
    "at": lambda bits, element: immediates.InsertAt(bits),
    "inserted": lambda bits, element: immediates.Width(bits, is_inserted=True),
    "extracted": lambda bits, element: immediates.Width(bits, is_inserted=False),
    # What may follow a register or a number
    "shift": lambda bits, element: _shift(3, bits),
    "rotate": lambda bits, element: _shift(4, bits),
    "extend": lambda bits, element: _extend(*(range(8) if bits == 32 else (0, 1, 2, 4, 5, 6))),
    "extendx": lambda bits, element: _extend(3, 7),
    "lsl4": lambda bits, element: _left(Number(3, 10), most=4),
    "lsl12": lambda bits, element: _left(Number(1, 22, step=12)),
    "lsl16": lambda bits, element: _left(Number(bits // 32, 21, step=16)),
    "lsl8": lambda bits, element: _left(Number(element // 16, 13, step=8)),
    "msl": lambda bits, element: _left(Number(1, 12, origin=8, step=8), "msl"),
    "cond": lambda bits, element: NameSlot(_CONDITIONS, 4, 12),
    "!cond": lambda bits, element: NameSlot(
        {name: n ^ 1 for name, n in _CONDITIONS.items() if n < 14}, 4, 12
    ),
    # Floating point and vectors
    "float": lambda bits, element: immediates.FloatSlot(Number(8, 13)),
    "floats": lambda bits, element: immediates.FloatSlot(immediates.SplitByte()),
    "0.0": lambda bits, element: immediates.FloatSlot(None),
    "fraction": lambda bits, element: Number(_log(bits), 10, origin=bits, step=-1),
    "byte": lambda bits, element: immediates.SplitByte(-128 if element == 8 else 0),
    "bytes": lambda bits, element: immediates.ByteMask(),
    "left": lambda bits, element: Number(_log(element), 16),
    "right": lambda bits, element: Number(_log(element), 16, origin=element, step=-1),
    "element": lambda bits, element: Number(0, 0, origin=element, style="d"),
}
_slots: dict[tuple[str, int, int, int], Slot] = {}


def slot(word: str, general: int, element: int, size: int) -> Slot:
    """The sizes, in bytes, are the variant's: of R, of an element, and of a vector (0 for a scalar)."""
    key = word, general, element, size
    if key not in _slots:
        _slots[key] = _read(word, general, element, size)
    return _slots[key]


def _read(word: str, general: int, element: int, size: int) -> Slot:
    if word in _NAMED:
        return _NAMED[word](8 * general, 8 * element)
    if word in fields.TARGETS:
        return slots.Target(word)
    if word[0] == "[":
        return _memory(word, element, size)
    if word[0] == "{":
        return slots.ListSlot(_register(word[3:], general, element, size), int(word[1]))
    if ">" in word:
        return slots.PartnerSlot(GENERAL[4 if word[0] == "w" else 8], _FIELDS[word[2]])
    if "." in word:
        return _register(word, general, element, size)
    if word[0] == "#":
        return Number(0, 0, origin=int(word[1:]), style="d")
    if "@" in word:
        bits, shift = word[1:].split("@")
        return Number(int(bits), int(shift))
    from jitney.targets.aarch64.isa.system import SLOTS

    return SLOTS[word]


def _register(word: str, general: int, element: int, size: int) -> slots.RegisterSlot | slots.LaneSlot:
    kind, names = word.rstrip("+").split(".")
    shifts = [_FIELDS[name] for name in names]
    if kind == "4b[hlm]":
        return slots.LaneSlot(4, shifts[0], _INDEX_BITS["hlm"][2:], view="4b")
    if "[" in kind:
        element, where = _SIZES.get(kind[0], element), kind[2:-1]
        if where.isdigit():
            return slots.LaneSlot(element, shifts[0], (), only=int(where))
        return slots.LaneSlot(element, shifts[0], _INDEX_BITS[where][_log(element) :])
    if kind in ("w", "x", "R"):
        general = {"w": 4, "x": 8}.get(kind, general)
        return slots.RegisterSlot(
            GENERAL[general], shifts, (WSP if general == 4 else SP) if "+" in word else None
        )
    if kind in ("L", "P", "G"):
        element *= 2
    if kind in ("V", "L", "P") and size:
        kind = arrangement(element, 16 if kind == "L" else size)
    return slots.RegisterSlot(VECTOR.get(kind) or SCALAR[_SIZES.get(kind, element)], shifts)


def _memory(word: str, element: int, size: int) -> Slot:
    mode = PRE if word.endswith("!") else POST if "," in word else ""
    offset, _, scale = word.strip("[],!").partition("*")
    if offset == "index":
        return slots.IndexSlot(int(scale))
    if offset == "m":
        return slots.StrideSlot()
    if offset[-1:] in ("V", "E"):
        return slots.OffsetSlot(mode, 0, 0, int(offset[0]) * (size if offset[1] == "V" else element))
    bits = int(offset[1:] or 0)
    return slots.OffsetSlot(mode, bits, {12: 10, 9: 12, 7: 15, 0: 0}[bits], int(scale or 1) if bits else 0)
