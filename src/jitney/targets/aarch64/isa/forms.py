"""Turn rows of the instruction table into forms, one mnemonic at a time.

The table is made of families, as `mc/families.py` describes. In a row such as

    *   R.d R.n R.m shift?  | 0B $1 /wx

the mnemonic is `*` or `*2`. The operands are explained in `notation.py`; one with a `?` may be left out.
The words after the bar are:

    0B  1F@5        bits of the word: hexadecimal digits from its top, or a value at a bit
    /wx             a variant for each size of R, with bit 31 set for x;  x:400000 are more bits for it
    /w              one variant, whose R is w
    /fp             for half, single and double precision, with the type at bit 22
    /bhsd           for vectors of these elements, in 8 and in 16 bytes;  t is 4s alone, and o is 1d
    /BHSD           for scalars of these elements
    low high each   only the 8-byte vectors; only the 16-byte ones; no choice of length at all
    %22 %10 ...     where the size of an element goes: see `_SIZE_BITS`
    alias           is never decoded;  check: is decoded only if the encoder would choose this word
    sp              needs the stack pointer among its operands

Rows are in order of preference, for the encoder and for the decoder, so aliases come first.
"""

from __future__ import annotations

from jitney.mc.families import every_row, rows_of
from jitney.targets.aarch64.isa import notation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.targets.aarch64.isa.slots import Slot

_WHOLE, _SCALAR = 1 << 30, 5 << 28  # the bits that ask for 16 bytes, and for one element
_PRECISIONS = ((4, 0, 0), (8, 0, 1 << 22), (2, 0, 3 << 22))
_VECTORS = {"b": 1, "h": 2, "s": 4, "d": 8, "t": 4, "o": 8}
_LENGTHS = {"d": (16,), "t": (16,), "o": (8,)}
# The bits for elements of 1, 2, 4 and 8 bytes.
_SIZE_BITS = {
    "%22": (0, 1 << 22, 2 << 22, 3 << 22),
    "%10": (0, 1 << 10, 2 << 10, 3 << 10),
    "%fp": (0, 0, 0, 1 << 22),
    "%narrow": (0, 0, 1 << 22, 0),
    "%immh": (8 << 16, 16 << 16, 32 << 16, 64 << 16),
    "%imm5": (1 << 16, 2 << 16, 4 << 16, 8 << 16),
    "%lane": (0, 0x4000, 0x8000, 0x8400),
    "%cmode": (0, 0x8000, 0, 0),
    "%none": (0, 0, 0, 0),
}


class Form:
    __slots__ = ("mnemonic", "bits", "slots", "flags", "needs_sp")

    def __init__(self, mnemonic: str, bits: int, slots: list[Slot], flags: list[str]) -> None:
        self.mnemonic = mnemonic
        self.bits = bits
        self.slots = slots
        self.flags = flags
        self.needs_sp = "sp" in flags

    @property
    def fixed(self) -> int:
        """The mask of the bits that no operand owns."""
        mask = 0xFFFF_FFFF
        for slot in self.slots:
            mask &= ~slot.mask
        return mask


def _bits(word: str) -> int:
    value, at, shift = word.partition("@")
    return int(value, 16) << int(shift) if at else int(value.ljust(8, "0"), 16)


def _elements(flags: list[str]) -> Iterator[tuple[int, int, int]]:
    """Each variant's size of element and of vector, and its bits."""
    letters = next((flag[1:] for flag in flags if flag[0] == "/" and flag[1] != "w"), "")
    if letters in ("", "fp"):
        yield from _PRECISIONS if letters else ((0, 0, 0),)
        return
    size_bits = _SIZE_BITS[next((flag for flag in flags if flag[0] == "%"), "%22")]
    for letter in letters:
        element = _VECTORS[letter.lower()]
        bits = size_bits[element.bit_length() - 1]
        if "each" in flags:
            yield element, 16, bits
        elif letter.isupper():
            yield element, 0, bits | _SCALAR
        else:
            for size in _LENGTHS.get(letter, (8, 16)):
                if ("high" if size == 8 else "low") not in flags:
                    yield element, size, bits | _WHOLE * (size == 16)


def _forms(mnemonic: str, line: str) -> Iterator[Form]:
    left, right = line.split("|")
    words, flags = left.split()[1:], right.split()
    bits = 0
    for flag in flags:
        bits |= _bits(flag) if flag[0] in "0123456789ABCDEF" else 0
    generals = [(4 if "/w" in flags else 8, 0)]
    if "/wx" in flags:
        generals = [(4, 0), (8, sum(int(flag[2:], 16) for flag in flags if flag[:2] == "x:") | 1 << 31)]
    choices = [words[:-1], [*words[:-1], words[-1][:-1]]] if left.rstrip().endswith("?") else [words]
    for chosen in choices:
        for general, general_bits in generals:
            for element, size, element_bits in _elements(flags):
                slots = [notation.slot(word, general, element, size) for word in chosen]
                yield Form(mnemonic, bits | general_bits | element_bits, slots, flags)


def _table(is_vector: bool) -> str:
    if is_vector:
        from jitney.targets.aarch64.isa.table_vector import VECTOR

        return VECTOR
    from jitney.targets.aarch64.isa.table_general import GENERAL

    return GENERAL


_known: dict[tuple[str, bool], list[Form]] = {}


def forms_of(mnemonic: str, is_vector: bool) -> list[Form]:
    """The forms of a mnemonic in one of the two tables, the preferred first."""
    if (mnemonic, is_vector) not in _known:
        table = _table(is_vector)
        lines = [
            *rows_of(table, mnemonic),
            *(rows_of(table, mnemonic[:-1], "*2") if mnemonic[-1:] == "2" else ()),
        ]
        _known[mnemonic, is_vector] = [form for line in lines for form in _forms(mnemonic, line)]
    return _known[mnemonic, is_vector]


def every_form() -> Iterator[Form]:
    for is_vector in (False, True):
        for member, line in every_row(_table(is_vector)):
            yield from _forms(member + "2" * line.startswith("  *2"), line)
