"""The registers of AArch64 as the allocator numbers them: the cheapest first, the callee-saved ones last.

x16 and x17 are the writer's scratch registers, x18 is left to the platform, and x29 and x30 are the frame's.
"""

from __future__ import annotations

from jitney.targets.aarch64.isa.registers import GENERAL, LETTERS, SCALAR, VECTOR, Lane, RegisterList

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_GENERAL_NUMBERS = (*range(16), *range(19, 30), 30, 16, 17, 18, 31)
_VECTOR_NUMBERS = (*range(8), *range(16, 32), *range(8, 16))
X19, X29, X30, V0, V8 = 16, 26, 27, 32, 56

GENERAL_UNITS = (1 << X29) - 1
VECTOR_UNITS = 0xFFFFFFFF << V0
SAVED_GENERAL = (1 << X29) - (1 << X19)
SAVED_VECTORS = 0xFF << V8
CALL_CLOBBERS = (GENERAL_UNITS | VECTOR_UNITS) & ~(SAVED_GENERAL | SAVED_VECTORS)

INTEGER_ARGUMENTS = tuple(range(8))
VECTOR_ARGUMENTS = tuple(range(V0, V0 + 8))
ZERO = {size: registers[31] for size, registers in GENERAL.items()}


def _view(view: str, number: int) -> Any:
    if view[0] == "{":
        return RegisterList(_view(view[1:-1], number))
    if view[-1] == "]":
        return Lane(
            number, next(size for size, letter in LETTERS.items() if letter == view[0]), int(view[2:-1])
        )
    return VECTOR[view][number]


class _Names(dict[int | str, "Sequence[Any]"]):
    def __missing__(self, view: int | str) -> Sequence[Any]:
        if isinstance(view, str):
            names = [*[None] * V0, *(_view(view, number) for number in _VECTOR_NUMBERS)]
        else:
            names = [GENERAL[8 if view > 4 else 4][number] for number in _GENERAL_NUMBERS]
            names += [SCALAR[view][number] for number in _VECTOR_NUMBERS]
        self[view] = names
        return names


# NAMES[view][unit] is the operand for a size in bytes, or for a view of a vector: "4s", "s[1]" or "{16b}".
NAMES = _Names()
