"""The registers of x86-64 as the allocator numbers them: the cheapest first, the callee-saved ones last."""

from __future__ import annotations

from jitney.targets.x86_64.isa.registers import GENERAL, ST, VECTOR, K

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Register

_ENCODINGS = (0, 1, 2, 6, 7, 8, 9, 10, 11, 3, 14, 15, 12, 13, 5, 4)
RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R14, R15, R12, R13, RBP, RSP = range(16)
XMM0, K0, ST0 = 16, 48, 56

GENERAL_UNITS = (1 << RSP) - 1
LOW_VECTOR_UNITS = 0xFFFF << XMM0
HIGH_VECTOR_UNITS = LOW_VECTOR_UNITS << 16
MASK_UNITS = 0xFE << K0  # k0 cannot mask
X87_UNITS = 0x3F << ST0  # the other two are kept empty, to push onto
CALLEE_SAVED = (1 << RSP) - (1 << RBX)
CALL_CLOBBERS = (
    GENERAL_UNITS | LOW_VECTOR_UNITS | HIGH_VECTOR_UNITS | MASK_UNITS | X87_UNITS
) & ~CALLEE_SAVED

INTEGER_ARGUMENTS = (RDI, RSI, RDX, RCX, R8, R9)
VECTOR_ARGUMENTS = tuple(range(XMM0, XMM0 + 8))


def _names(size: int) -> tuple[Register, ...]:
    general = GENERAL[min(size, 8)]
    return (*(general[encoding] for encoding in _ENCODINGS), *VECTOR[max(size, 16)], *K, *ST[:6])


# NAMES[size][unit] is the register that holds the low `size` bytes of a unit.
NAMES = {size: _names(size) for size in (1, 2, 4, 8, 16, 32, 64)}
