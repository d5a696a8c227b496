"""Machine instructions as IR values, and the emitter that rules build them with."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.registers import cast, uncast, with_lane_bits
from jitney.ir import ops
from jitney.ir.types import I1

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

# Its aux is the mnemonic, the bytes of the result and of each operand that count, and the immediates. An SSE
# mnemonic gains its `v` when it is selected.
INSTRUCTION = ops.Op("x86", "safe")
BLEND = ops.Op("x86.blend", "safe")  # mask register, if true, if false

SSE2, SSE3, SSSE3, SSE41, SSE42, AVX, AVX2, AVX512 = range(8)
_LEVELS = ("sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2")
SUFFIXES = {8: "b", 16: "w", 32: "d", 64: "q"}


class Emitter:
    __slots__ = ("build", "features", "level")

    def __init__(self, build: Legalizer) -> None:
        self.build = build
        self.features: frozenset[str] = build.legality.features  # type: ignore[attr-defined]
        self.level = AVX512 if build.legality.has_masks else len(self.features.intersection(_LEVELS))

    def __call__(
        self, name: str, type: Type, *operands: Value | int, last_size: int = 0, size: int = 0
    ) -> Value:
        """An instruction. Registers count with their types' sizes, unless the last one's or the result's is given."""
        args = [operand for operand in operands if not isinstance(operand, int)]
        immediates = tuple([operand for operand in operands if isinstance(operand, int)])
        sizes = [size or type.size, *[arg.type.size for arg in args]]
        sizes[-1] = last_size or sizes[-1]
        return self.build.keep(INSTRUCTION, type, [*map(uncast, args)], (name, tuple(sizes), immediates))

    def has(self, feature: str) -> bool:
        """Whether an extension of AVX-512 can be used."""
        return self.level == AVX512 and feature in self.features

    def cast(self, value: Value, type: Type) -> Value:
        return cast(self.build, value, type)

    def lanes(self, value: Value, bits: int) -> Value:
        """The same register, seen as integers of this width."""
        return cast(self.build, value, with_lane_bits(value.type, bits))


def suffix(type: Type) -> str:
    """How mnemonics name these lanes: `b`, `w`, `d`, `q`, `ps` or `pd`."""
    lane = type.lane
    return SUFFIXES[lane.bits] if lane.is_int else "ps" if lane.bits == 32 else "pd"


def mask_suffix(type: Type) -> str:
    return SUFFIXES[max(type.count, 16)]


def is_mask(type: Type) -> bool:
    return type.is_vector and type.lane is I1


def mnemonic(value: Value) -> str:
    return str(value.aux[0]) if value.op is INSTRUCTION else ""
