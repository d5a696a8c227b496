"""How much a module may ask for. Every limit is far above what compilers write."""

from __future__ import annotations

from jitney.errors import ParseError

NESTING = 100  # of types, constants and metadata
INTEGER_BITS = 8192
VECTOR_LANES = 4096
TYPE_PARTS = 1 << 20  # in a type written out with no names
TYPE_BYTES = 1 << 47
VALUE_MEMBERS = 1 << 16  # scalars in an aggregate that is held as a value, rather than in memory
ALIGNMENT = 1 << 32

_STEPS_FOR_ANY_FILE = 1 << 21
_STEPS_FOR_EACH_BYTE = 32
BYTES_IN_A_STEP = 128


def too_large(what: str, limit: int) -> ParseError:
    return ParseError(f"{what} is over jitney's limit of {limit:,}", hint="docs/llvm-ir.md lists the limits")


def check_alignment(alignment: int) -> int:
    if not 0 < alignment <= ALIGNMENT or alignment & (alignment - 1):
        raise ParseError(f"an alignment must be a power of two, up to {ALIGNMENT:,}")
    return alignment


class Budget:
    """Bounds the work that a few bytes of input can stand for, such as spelling out shared constants."""

    __slots__ = ("steps",)

    def __init__(self, file_size: int) -> None:
        self.steps = _STEPS_FOR_ANY_FILE + _STEPS_FOR_EACH_BYTE * file_size

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise ParseError(
                "the module's constants expand to more than jitney's limit for a file of this size",
                hint="leave large data as zeroinitializer, and fill it in at run time",
            )
