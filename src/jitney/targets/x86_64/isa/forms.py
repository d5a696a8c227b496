"""Turn rows of the instruction table into forms, one mnemonic at a time.

The table is made of families, as `mc/families.py` describes. A row such as

    *:v  rv/m sb  | 83 /$2

starts with `*`, or with `v*` for the member's name with a v in front.
After the name, `>other` gives a different AT&T name and `:q` its suffix (`v` follows the row's size;
`V` and `Z` its length; `?` means only with memory). Operands are in Intel's order: see `slots.py`.
The words after the bar are:

    660F38F7        prefixes, escape bytes and the opcode;  +1 adds to the opcode
    /2  +r          the reg field holds 2;  the opcode holds the register
    VEX EVEX AVX    the encoding scheme, where AVX is both;  `explicit` forms are used only for "{vex}"
    W0 W1, w0 w1    the W bit; the same, only for EVEX;  o16 is the operand-size prefix
    x y z yz        the vector lengths that exist
    er sae          takes a rounding mode, or {sae};  nomask, masked: takes no mask, needs one
    N4              EVEX counts a short displacement in units of 4, not of the operand's size
    constant        the immediate is never a symbol (LLVM takes the longer form for one)
    got             the linker may rewrite a load from the GOT

A row with a `v`, `y`, `z` or `V` operand stands for one form at each size or length. Rows are in order of
preference: the encoder takes the first that fits, and the decoder the first with that encoding.
"""

from __future__ import annotations

from jitney.mc.families import every_row, rows_of
from jitney.targets.x86_64.isa import slots
from jitney.targets.x86_64.isa.slots import Slot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.mc.operands import Operands

LEGACY, VEX, EVEX = range(3)
MANDATORY_PREFIXES = (b"", b"\x66", b"\xf3", b"\xf2")  # by the value of VEX's pp field
ESCAPES = (b"", b"\x0f", b"\x0f\x38", b"\x0f\x3a")  # by the number of the opcode map
_SCHEMES = {"VEX": (VEX,), "EVEX": (EVEX,), "AVX": (VEX, EVEX)}
_LENGTHS = {"x": (16,), "y": (32,), "z": (64,), "yz": (32, 64)}
_SIZES = {"rv": (4, 8, 2), "av": (4, 8, 2), "ry": (4, 8), "rz": (4, 2), "az": (4, 2)}
_SUFFIXES = {
    "v": {2: "w", 4: "l", 8: "q"},
    "V": {16: "x", 32: "y", 64: ""},
    "Z": {16: "x", 32: "y", 64: "z"},
}
_slots: dict[tuple[str, int], Slot] = {}


class Row:
    """A line of the table with a member's arguments filled in: all that its forms have in common."""

    __slots__ = (
        "mnemonic", "att_name", "suffix", "words", "flags", "pp", "map", "opcode", "tail", "digit", "unit",
    )  # fmt: skip

    def __init__(self, mnemonic: str, line: str) -> None:
        left, right = line.split("|")
        name, *self.words = left.split()
        name, _, self.suffix = name.partition(":")
        self.mnemonic = mnemonic
        self.att_name = name.partition(">")[2] or mnemonic
        self.flags = right.split()
        self.digit = -1
        self.unit = 0
        code = bytes.fromhex(self.flags[self.flags[0] in _SCHEMES])
        self.pp = MANDATORY_PREFIXES.index(code[:1]) if len(code) > 1 and code[0] in b"\x66\xf2\xf3" else 0
        code = code[self.pp > 0 :]
        self.map = 0 if code[0] != 0x0F else ESCAPES.index(code[:2]) if code[1] in b"\x38\x3a" else 1
        code = code[len(ESCAPES[self.map]) :]
        self.opcode, self.tail = code[0], code[1:]
        for flag in self.flags:
            if flag[0] == "/":
                self.digit = int(flag[1])
            elif flag[0] == "N":
                self.unit = int(flag[1])
            elif flag[0] == "+" and flag != "+r":
                self.opcode += int(flag[1])

    def forms(self) -> Iterator[Form]:
        sizes = next((_SIZES[word[:2]] for word in self.words if word[:2] in _SIZES), (0,))
        for scheme in _SCHEMES.get(self.flags[0], (LEGACY,)):
            lengths: tuple[int, ...] = (0,)
            if scheme:
                varies = any("V" in word for word in self.words)
                lengths = next(
                    (_LENGTHS[f] for f in self.flags if f in _LENGTHS), (16, 32, 64) if varies else (0,)
                )
            for size in sizes:
                for length in lengths:
                    if length < 64 or scheme == EVEX:
                        yield Form(self, scheme, size, length)


class Form:
    """One encoding of an instruction. Each `..._at` is the index of the operand in that field, or -1."""

    __slots__ = (
        "row", "mnemonic", "scheme", "size", "length", "w", "is_16_bit", "slots", "element", "rounding",
        "reg_at", "rm_at", "vvvv_at", "opcode_at", "trailing",
    )  # fmt: skip

    def __init__(self, row: Row, scheme: int, size: int, length: int) -> None:
        flags = row.flags
        self.row = row
        self.mnemonic = row.mnemonic
        self.scheme = scheme
        self.size = size
        self.length = length  # 0 if the processor ignores it
        self.is_16_bit = size == 2 or "o16" in flags
        self.w: int | None = int(size == 8) if size else None  # None if the processor ignores it
        for flag in flags:
            if flag[0] == "W" or (flag[0] == "w" and scheme == EVEX):
                self.w = int(flag[-1 if scheme == EVEX else 1])
        self.element = 0
        self.rounding = ""  # the shape of the `Rounding` that it takes
        if scheme == EVEX:
            self.element = 8 if self.w else 4
            if length in (0, 64):
                self.rounding = "{er}" if "er" in flags else "{sae}" if "sae" in flags else ""
        self.slots = [_slot(word, size or length or 8) for word in row.words]
        self._assign_fields()

    def _assign_fields(self) -> None:
        self.reg_at = self.rm_at = self.vvvv_at = self.opcode_at = -1
        self.trailing: list[tuple[int, Slot]] = []  # what follows the ModRM byte and the address
        for at, slot in enumerate(self.slots):
            if slot.role == slots.RM:
                self.rm_at = at
            elif slot.role == slots.REGISTER and "+r" in self.row.flags:
                self.opcode_at = at
            elif slot.role == slots.REGISTER and self.row.digit < 0 and self.reg_at < 0:
                self.reg_at = at
            elif slot.role in (slots.REGISTER, slots.VVVV):
                self.vvvv_at = at
            elif slot.role != slots.FIXED:
                self.trailing.append((at, slot))

    def att_name(self, has_memory: bool) -> str:
        suffix = self.row.suffix
        if suffix.startswith("?"):
            suffix = suffix[1:] if has_memory else ""
        return self.row.att_name + (
            _SUFFIXES[suffix][self.size or self.length] if suffix in _SUFFIXES else suffix
        )

    def takes(self, operands: Operands) -> bool:
        count, element = len(self.slots), self.element
        if len(operands) < count:
            return False
        for slot, operand in zip(self.slots, operands):
            if not slot.takes(operand, element):
                return False
        return self.takes_decorations(operands) if element else len(operands) == count

    def takes_decorations(self, operands: Operands) -> bool:
        shapes = ["" if isinstance(operand, int) else operand.shape for operand in operands]
        extra, flags = shapes[len(self.slots) :], self.row.flags
        if self.rounding and extra[:1] == [self.rounding] and "memory" not in shapes:
            del extra[0]
        if "masked" in flags:
            return extra == ["{k}"]
        can_zero = shapes[0] not in ("memory", "k")
        return not extra or (
            "nomask" not in flags and (extra == ["{k}"] or (can_zero and extra == ["{k}{z}"]))
        )


def _slot(word: str, width: int) -> Slot:
    slot = _slots.get((word, width))
    if slot is None:
        slot = _slots[word, width] = Slot(word, width)
    return slot


def _tables(mnemonic: str = "") -> Iterator[str]:
    """The tables that may hold a mnemonic. Scalar integer code never loads the others."""
    from jitney.targets.x86_64.isa.table_general import GENERAL

    if mnemonic[:1] not in ("v", "k"):
        yield GENERAL
        if f" {mnemonic}=" in GENERAL and mnemonic not in ("movsd", "cmpsd"):
            return
    from jitney.targets.x86_64.isa.table_vector import FLOATING, INTEGER

    yield FLOATING
    yield INTEGER
    if mnemonic[:1] in ("v", "k", ""):
        from jitney.targets.x86_64.isa.table_avx512 import AVX512

        yield AVX512


_forms: dict[str, list[Form]] = {}


def forms_of(mnemonic: str) -> list[Form]:
    """The forms of a mnemonic, the preferred first."""
    if mnemonic in _forms:
        return _forms[mnemonic]
    found: list[Form] = []
    for table in _tables(mnemonic):
        for line in (
            *rows_of(table, mnemonic),
            *(rows_of(table, mnemonic[1:], "v*") if mnemonic[:1] == "v" else ()),
        ):
            found += Row(mnemonic, line).forms()
    if found:
        found.sort(key=lambda form: EVEX + 1 if "explicit" in form.row.flags else form.scheme)
        _forms[mnemonic] = found
    return found


def att_renamings() -> dict[str, list[str]]:
    """For each AT&T name that is not Intel's, without its suffix: the mnemonics that have it."""
    found: dict[str, list[str]] = {}
    for member, line in every_row(next(_tables()), containing="*>"):
        found.setdefault(Row(member, line).att_name, []).append(member)
    return found


def mnemonics() -> list[str]:
    """Every mnemonic, in the order of the tables."""
    rows = (row for table in _tables() for row in every_row(table))
    return list(dict.fromkeys("v" * line.startswith("  v*") + member for member, line in rows))
