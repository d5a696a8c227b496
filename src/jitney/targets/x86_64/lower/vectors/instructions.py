"""Machine instructions as IR values, and the emitter that rules build them with."""

from __future__ import annotations

from jitney.codegen.legalize.registers import cast, constant_bits, uncast
from jitney.ir import ops
from jitney.ir.types import I1, integer, vector
from jitney.ir.values import constant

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
_BOUNDED = (ops.AND, ops.UMIN, ops.OR, ops.XOR, ops.ADD, ops.MUL, ops.LSHR, ops.SPLAT, ops.SHUFFLE)
_DEPTH = 3  # how far back to look for leading zeros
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

    def leading_zeros(self, value: Value, depth: int = _DEPTH) -> int:
        """How many are plain to see in every lane."""
        made, width = self.build.origin(value), value.type.lane.bits
        op, args = made.op, made.args
        if op is ops.CONST:
            return width - max(_numbers(made)).bit_length()
        if op is ops.ZEXT:
            return width - args[0].type.lane.bits
        if op not in _BOUNDED or not depth or not value.type.lane.is_int:
            return 0
        if op is ops.SHUFFLE and args[1].op is ops.UNDEF:
            args = args[:1]
        zeros = [self.leading_zeros(arg, depth - 1) for arg in args]
        if op is ops.LSHR:
            return min(zeros[0] + min(_numbers(args[1])), width) if args[1].op is ops.CONST else 0
        if op is ops.MUL:
            return max(sum(zeros) - width, 0)
        return max(zeros) if op in (ops.AND, ops.UMIN) else max(min(zeros) - (op is ops.ADD), 0)

    def sign_copies(self, value: Value) -> int:
        """How many bits below the sign are plain to see as copies of it, in every lane."""
        made, lane = self.build.origin(value), value.type.lane
        if made.op is ops.CONST:
            return lane.bits - 1 - max([min(bits, bits ^ lane.mask) for bits in _numbers(made)]).bit_length()
        if made.op is ops.SEXT:
            return lane.bits - made.args[0].type.lane.bits
        if made.op is ops.ASHR and made.args[1].op is ops.CONST:
            return min(_numbers(made.args[1]))
        if made.op is ops.ICMP or made.op is ops.FCMP:
            return lane.bits - 1
        return self.sign_copies(made.args[0]) if made.op is ops.SPLAT else self.leading_zeros(value) - 1


def _numbers(known: Value) -> tuple[int, ...]:
    return known.aux if known.type.is_vector else (known.aux,)


def with_lane_bits(type: Type, bits: int) -> Type:
    return vector(integer(bits), type.bits // bits)


def resized(type: Type, bits: int) -> Type:
    """A register of another size with the same kind of lanes."""
    return vector(type.lane, bits // type.lane.bits)


def suffix(type: Type) -> str:
    """How mnemonics name these lanes: `b`, `w`, `d`, `q`, `ps` or `pd`."""
    lane = type.lane
    return SUFFIXES[lane.bits] if lane.is_int else "ps" if lane.bits == 32 else "pd"


def mask_suffix(type: Type) -> str:
    return SUFFIXES[max(type.count, 16)]


def is_mask(type: Type) -> bool:
    return type.is_vector and type.lane is I1


def is_zero(value: Value) -> bool:
    return value.op is ops.CONST and not constant_bits(value)


def is_all_ones(value: Value) -> bool:
    return value is constant(value.type, -1)


def mnemonic(value: Value) -> str:
    return str(value.aux[0]) if value.op is INSTRUCTION else ""
