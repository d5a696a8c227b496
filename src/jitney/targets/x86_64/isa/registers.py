"""The registers of x86-64, and the decorations that AVX-512 adds to an instruction.

`GENERAL[size][number]` and `VECTOR[size][number]` take a size in bytes and the number that encodes it.
"""

from __future__ import annotations

from jitney.mc.operands import Operand, Register

_LEGACY_NAMES = {
    1: "al cl dl bl spl bpl sil dil",
    2: "ax cx dx bx sp bp si di",
    4: "eax ecx edx ebx esp ebp esi edi",
    8: "rax rcx rdx rbx rsp rbp rsi rdi",
}
_DWARF_NUMBERS = (0, 2, 1, 3, 7, 6, 4, 5, *range(8, 16))


def _general(size: int, suffix: str) -> tuple[Register, ...]:
    names = _LEGACY_NAMES[size].split() + [f"r{n}{suffix}" for n in range(8, 16)]
    implied = {names[0], "cl", "dx"}  # some rows take only these, so each is a shape of its own
    return tuple(
        Register(name, n, size, "general", _DWARF_NUMBERS[n], name if name in implied else names[3])
        for n, name in enumerate(names)
    )


def _vector(size: int, prefix: str) -> tuple[Register, ...]:
    shapes = [f"{prefix}0"] + [prefix] * 15 + [f"{prefix}16"] * 16  # only EVEX reaches the upper half
    return tuple(
        Register(f"{prefix}{n}", n, size, "vector", n + (17 if n < 16 else 51), shapes[n]) for n in range(32)
    )


GENERAL = {1: _general(1, "b"), 2: _general(2, "w"), 4: _general(4, "d"), 8: _general(8, "")}
VECTOR = {16: _vector(16, "xmm"), 32: _vector(32, "ymm"), 64: _vector(64, "zmm")}
XMM, YMM, ZMM = VECTOR.values()
K = tuple(Register(f"k{n}", n, 8, "mask", 118 + n, "k") for n in range(8))
ST = tuple(Register(f"st({n})", n, 10, "x87", 33 + n) for n in range(8))
MMX = tuple(Register(f"mm{n}", n, 8, "mmx", 41 + n, "mm") for n in range(8))
SEGMENT = tuple(Register(f"{letter}s", n, 2, "segment", 50 + n) for n, letter in enumerate("ecsdfg"))
HIGH_BYTE = tuple(Register(f"{letter}h", 4 + n, 1, "general") for n, letter in enumerate("acdb"))

RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 = GENERAL[8]
EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI = GENERAL[4][:8]
AL, CL = GENERAL[1][:2]
AH = HIGH_BYTE[0]
FS, GS = SEGMENT[4:]
RIP = Register("rip", 5, 8, "pointer", 16)
EIP = Register("eip", 5, 4, "pointer", 16)
# The "no index" of an address that spends a SIB byte without need.
RIZ = Register("riz", 4, 8, "zero")
EIZ = Register("eiz", 4, 4, "zero")


class Mask(Operand):
    """`{k1}` or `{k1}{z}`. It comes last among the operands."""

    __slots__ = ("register", "zeroing", "shape")

    def __init__(self, register: Register, zeroing: bool = False) -> None:
        self.register = register
        self.zeroing = zeroing
        self.shape = "{k}{z}" if zeroing else "{k}"

    def __repr__(self) -> str:
        return f"{{{self.register}}}" + " {z}" * self.zeroing


class Rounding(Operand):
    """`{rn-sae}` and the like. It follows the ordinary operands, before any `Mask`."""

    __slots__ = ("name", "number", "shape")

    def __init__(self, name: str, number: int) -> None:
        self.name = name
        self.number = number
        self.shape = "{sae}" if name == "sae" else "{er}"

    def __repr__(self) -> str:
        return f"{{{self.name}}}"


ROUNDINGS = tuple(Rounding(name, n) for n, name in enumerate(("rn-sae", "rd-sae", "ru-sae", "rz-sae")))
SUPPRESS_EXCEPTIONS = Rounding("sae", 0)


def by_name() -> dict[str, Register]:
    banks = (*GENERAL.values(), *VECTOR.values(), K, ST, MMX, SEGMENT, HIGH_BYTE, (RIP, EIP, RIZ, EIZ))
    return {register.name: register for bank in banks for register in bank} | {"st": ST[0]}
