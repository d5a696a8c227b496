"""The operands column of the table: what each operand of a form may be.

r8 r16 r32 r64 xmm ymm zmm k mm sti sreg    a register of that class
rv ry rz, av az     a register, or the accumulator, of the row's size: 16/32/64, 32/64 or 16/32 bits
V H Q O             a vector of the row's length, or a half, a quarter or an eighth of it
X/m  X/m32  X/b     X or memory: of X's size, of 32 bits, or of X's size or one broadcast element
X/                  X alone, but in the r/m field
m m32 mv my mV      memory alone: of any size, of 32 bits, of the row's size or length
m32[H]              memory indexed by a vector;  at8 atv: memory at a 64-bit address
ib ub iw iz iq      an immediate: a byte printed signed or unsigned, 2 bytes, 2 or 4 bytes, 8 bytes
sb                  a byte that is sign-extended to the row's size
rel8 rel32          a branch distance
al ax eax cl dx st xmm0 fs gs 1    exactly that
v:X  i:X            X in the vvvv field, or in the top of an immediate byte
"""

from __future__ import annotations

from jitney.mc.operands import Expression, Label, Memory, Register
from jitney.targets.x86_64.isa import registers
from jitney.targets.x86_64.isa.registers import GENERAL, VECTOR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Operand

# Where an operand goes. REGISTER is settled by the row: the reg field, then vvvv; or the opcode.
REGISTER, RM, VVVV, HIGH_NIBBLE, FIXED, IMMEDIATE, BRANCH, ADDRESS = range(8)

_BANKS = {
    "r8": GENERAL[1], "r16": GENERAL[2], "r32": GENERAL[4], "r64": GENERAL[8], "xmm": VECTOR[16],
    "ymm": VECTOR[32], "zmm": VECTOR[64], "k": registers.K, "mm": registers.MMX, "sti": registers.ST,
    "sreg": registers.SEGMENT,
}  # fmt: skip
_FIXED: dict[str, Register | int] = {
    "al": registers.AL, "ax": GENERAL[2][0], "eax": registers.EAX, "cl": registers.CL, "dx": GENERAL[2][2],
    "st": registers.ST[0], "xmm0": VECTOR[16][0], "fs": registers.FS, "gs": registers.GS, "1": 1,
}  # fmt: skip
_IMMEDIATE_SIZES = {"ib": 1, "ub": 1, "sb": 1, "iw": 2, "iz": 4, "iq": 8}
_FRACTIONS = {"V": 1, "H": 2, "Q": 4, "O": 8}


class Slot:
    __slots__ = ("role", "bank", "fixed", "memory", "broadcasts", "index", "size", "extended", "signed")

    def __init__(self, word: str, width: int) -> None:
        """`width` is the row's operand size or vector length, in bytes."""
        self.role = REGISTER
        self.bank: tuple[Register, ...] = ()
        self.fixed: Register | int | None = None
        self.memory: int | None = None  # the size in bytes, or 0 for any
        self.broadcasts = False
        self.index: tuple[Register, ...] = ()
        self.size = 0  # of an immediate or a distance
        self.extended = 0  # the size to which the processor sign-extends it
        self.signed = False  # how it is printed
        if word in _FIXED or word in ("av", "az"):
            self.role, self.fixed = FIXED, _FIXED.get(word) or GENERAL[width][0]
        elif word in _IMMEDIATE_SIZES:
            self.role, self.size = IMMEDIATE, min(_IMMEDIATE_SIZES[word], width if word == "iz" else 8)
            self.extended = width if word in ("sb", "iz") else self.size
            self.signed = word != "ub" and (word != "iz" or width == 8)
        elif word.startswith("rel"):
            self.role, self.size = BRANCH, int(word[3:]) // 8
        elif word.startswith("at"):
            self.role, self.memory, self.size = ADDRESS, 1 if word == "at8" else width, 8
        elif word[0] == "m" and not word.startswith("mm"):
            size, _, index = word[1:].rstrip("]").partition("[")
            self.role, self.memory = RM, width if size.isalpha() else int(size or 0) // 8
            self.index = _bank(index, width)[0] if index else ()
        else:
            self._read_register(word, width)

    def _read_register(self, word: str, width: int) -> None:
        if word[1:2] == ":":
            self.role, word = VVVV if word[0] == "v" else HIGH_NIBBLE, word[2:]
        name, slash, memory = word.partition("/")
        self.bank, size = _bank(name, width)
        if slash:
            self.role = RM
            self.broadcasts = memory == "b"
            if memory:
                self.memory = int(memory[1:]) // 8 if memory[1:] else size

    def takes(self, operand: Operand | int, element: int) -> bool:
        """Whether the operand fits. `element` is the size of a lane in an EVEX form, and otherwise 0."""
        if isinstance(operand, Register):
            if not self.bank:
                return operand is self.fixed
            like = self.bank[0]
            return (
                operand.size == like.size
                and operand.bank == like.bank
                and (operand.number < 16 or element > 0)
            )
        if isinstance(operand, Memory):
            return self._takes_memory(operand, element)
        if isinstance(operand, int):
            return self._takes_number(operand)
        is_short = self.size == 1 < self.extended  # an address is not worth trying in a byte
        return isinstance(operand, (Label, Expression)) and self.role in (BRANCH, IMMEDIATE) and not is_short

    def _takes_memory(self, memory: Memory, element: int) -> bool:
        if self.memory is None:
            return False
        index = memory.index
        if index and index.bank == "vector":
            fits = (
                bool(self.index) and index.size == self.index[0].size and (index.number < 16 or element > 0)
            )
            return fits and not memory.broadcast
        if memory.broadcast:
            lanes_fit = memory.broadcast < 0 or memory.broadcast * element == self.memory
            return self.broadcasts and element > 0 and lanes_fit and memory.size in (0, element)
        return not self.index and (memory.size == self.memory or not memory.size or not self.memory)

    def _takes_number(self, value: int) -> bool:
        if self.role == FIXED:
            return value == self.fixed
        if self.role not in (IMMEDIATE, BRANCH):
            return False
        half, wrap = 1 << (8 * self.size - 1), 1 << 8 * self.extended
        return -half <= value < half or (self.role == IMMEDIATE and wrap - half <= value < wrap)


def _bank(name: str, width: int) -> tuple[tuple[Register, ...], int]:
    """The registers of a class, and the size of the memory that can stand in for one."""
    if name in _FRACTIONS:
        size = width // _FRACTIONS[name]
        return VECTOR[max(size, 16)], size
    bank = _BANKS.get(name) or GENERAL[width]
    return bank, bank[0].size
