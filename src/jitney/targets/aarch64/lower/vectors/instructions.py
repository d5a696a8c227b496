"""Machine instructions as IR values, and the emitter that rules build them with.

Each register operand has a view, written as in assembly: `4s` for four lanes of 32 bits, `s[1]` for one of
them, `s` for the lowest as a scalar, `{16b}` for a table, and `w` or `x` for a general register.
"""

from __future__ import annotations

from jitney.codegen.legalize.vectors.registers import cast, uncast, with_lane_bits
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

# Their aux is the mnemonic, the views of the result and of each operand, and the immediates.
INSTRUCTION = ops.Op("neon", "safe")
UPDATE = ops.Op("neon.update", "safe")  # the result overwrites the first operand, which is not written out
# Their operands are the address and the registers to store, and their aux is the number of the first register.
LOAD_STRUCTURE = ops.Op("neon.load_structure", "reads")
STORE_STRUCTURE = ops.Op("neon.store_structure", "writes")
STRUCTURES = (LOAD_STRUCTURE, STORE_STRUCTURE)

LETTERS = {8: "b", 16: "h", 32: "s", 64: "d", 128: "q"}


class Emitter:
    __slots__ = ("build",)

    def __init__(self, build: Legalizer) -> None:
        self.build = build

    def __call__(self, name: str, type: Type, *operands: Value | int, views: str = "") -> Value:
        """An instruction. One view stands for all; with none, each register is seen as its type."""
        return self._keep(INSTRUCTION, name, type, operands, views)

    def update(self, name: str, old: Value, *operands: Value | int, views: str = "") -> Value:
        """An instruction that changes a register. The views leave out `old`."""
        return self._keep(UPDATE, name, old.type, (old, *operands), views)

    def _keep(
        self, op: ops.Op, name: str, type: Type, operands: tuple[Value | int, ...], views: str
    ) -> Value:
        args = [operand for operand in operands if not isinstance(operand, int)]
        immediates = tuple([operand for operand in operands if isinstance(operand, int)])
        types = [type, *[arg.type for arg in args[op is UPDATE :]]]
        words = views.split() or [view(each) for each in types]
        aux = (name, tuple(words * len(types) if len(words) == 1 else words), immediates)
        return self.build.keep(op, type, [*map(uncast, args)], aux)

    def cast(self, value: Value, type: Type) -> Value:
        return cast(self.build, value, type)

    def lanes(self, value: Value, bits: int) -> Value:
        """The same register, seen as integers of this width."""
        return cast(self.build, value, with_lane_bits(value.type, bits))


def letter(type: Type) -> str:
    return LETTERS[type.lane.bits]


def view(type: Type) -> str:
    if type.is_vector:
        return f"{type.count}{letter(type)}"
    return letter(type) if type.is_float else "x" if type.bits == 64 else "w"


def half_view(type: Type) -> str:
    """The low 64 bits of a register."""
    return f"{type.count // 2}{letter(type)}"


def mnemonic(value: Value) -> str:
    return str(value.aux[0]) if value.op is INSTRUCTION or value.op is UPDATE else ""
