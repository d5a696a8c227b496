"""What a target can select, and how values of every other type are held.

A value of an illegal type is held as *parts*, which may be illegal in their turn:

    aggregate   {i64, [2 x i8]}     its members
    scattered   <2 x i128>          its lanes: no vector register has such lanes, or there is only one
    carried     half, <4 x ptr>     the same bits in a type that registers hold: i16, <4 x i64>
    mask        <8 x i1>            mask registers, or vectors whose lanes are 0 or -1 (see vectors/masks.py)
    vector      <3 x i32>           vector registers of one type; lanes past the last hold anything
    odd         i24, i72            the next size up, i32 or i128; the extra bits hold anything
    wide        i128, i192          64-bit words, the lowest first
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.types import DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, PTR, VOID, align_up, integer, vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.codegen.legalize.legalizer import Legalizer, PartialRule
    from jitney.ir.types import Type
    from jitney.ir.values import Value

# Kinds of type. The highest among an instruction's result and operands decides how it is rewritten.
SCALAR, WIDE, ODD, VECTOR, MASK, CARRIED, SCATTERED, AGGREGATE = range(8)

WORDS = frozenset((I32, I64))
INTEGERS = frozenset((I8, I16, I32, I64))
FLOATS = frozenset((FLOAT, DOUBLE))
LANES = INTEGERS | FLOATS
SCALARS = LANES | {I1, PTR}
NARROWEST_VECTOR = 128


def power_of_two_above(number: int) -> int:
    """The least power of two that is not below the number."""
    return 1 << (number - 1).bit_length()


class Legality:
    """The operations that every target selects. A subclass allows more, and lowers vectors."""

    __slots__ = (
        "vector_bits",
        "passed_vector_bits",
        "has_masks",
        "converts_halves",
        "types",
        "results",
        "passed_as_is",
        "native",
        "_kinds",
        "_rules",
    )

    # How many pieces of a result come back in registers
    integer_results = 2
    vector_results = 4
    extended_results = 0
    extended_floats: frozenset[Type] = frozenset()  # those wider than a double that it has registers for
    converts_from_memory = True  # whether a load can be folded into a conversion of vectors
    passes_arrays_whole = False  # whether an array argument goes all in registers or all on the stack
    passes_short_vectors_as_doubles = False  # or else as whole registers; the two differ on the stack

    def __init__(self, vector_bits: int, has_masks: bool) -> None:
        self.vector_bits = vector_bits
        self.passed_vector_bits = vector_bits  # the widest vector that the ABI passes in one register
        self.has_masks = has_masks  # whether vectors of i1 have registers of their own
        self.converts_halves = False  # whether its vector unit converts between half and float
        widths = [bits for bits in (128, 256, 512) if bits <= vector_bits]
        scalars = SCALARS | self.extended_floats
        self.types = scalars | {vector(lane, bits // lane.bits) for lane in LANES for bits in widths}
        self.results = self.types | {VOID}
        # How a wider vector is passed depends on the function: see `widest_passed`.
        self.passed_as_is = scalars | {vector(lane, NARROWEST_VECTOR // lane.bits) for lane in LANES}
        self.native: dict[ops.Op, tuple[frozenset[Type], frozenset[Type]]] = {}
        self._kinds = dict.fromkeys(scalars | {VOID}, SCALAR)
        self._rules: dict[str, PartialRule] = {}
        self._allow_common()

    def allow(
        self, operations: Iterable[ops.Op], results: Iterable[Type], operands: Iterable[Type] | None = None
    ) -> None:
        """Leave these operations to the selector. The operands' types are the results' unless given."""
        allowed = frozenset(results)
        entry = (allowed, allowed if operands is None else frozenset(operands))
        self.native.update(dict.fromkeys(operations, entry))

    def _allow_common(self) -> None:
        allow, bits = self.allow, INTEGERS | {I1}
        allow((ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.SDIV, ops.UREM, ops.SREM), INTEGERS)
        allow((ops.SHL, ops.LSHR, ops.ASHR, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX), INTEGERS)
        allow((ops.AND, ops.OR, ops.XOR, ops.TRUNC, ops.ZEXT, ops.SEXT), bits)
        allow((ops.UMUL_HIGH, ops.SMUL_HIGH, ops.FSHL, ops.FSHR), WORDS)
        allow((ops.ABS, ops.BSWAP, ops.CTLZ, ops.CTTZ), WORDS)
        allow((ops.SADD_OVERFLOWS, ops.SSUB_OVERFLOWS, ops.SMUL_OVERFLOWS), (I1,), WORDS)
        allow((ops.UADD_OVERFLOWS, ops.USUB_OVERFLOWS, ops.UMUL_OVERFLOWS), (I1,), WORDS)
        allow((ops.ICMP,), (I1,), INTEGERS | {PTR})
        allow((ops.FCMP,), (I1,), FLOATS)
        allow((ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FNEG, ops.FABS, ops.SQRT, ops.COPYSIGN), FLOATS)
        allow((ops.FPEXT, ops.FPTRUNC), FLOATS)
        allow((ops.SITOFP,), FLOATS, WORDS)
        allow((ops.FPTOSI,), WORDS, FLOATS)
        allow((ops.SELECT, ops.FREEZE, ops.BITCAST, ops.PTRTOINT, ops.INTTOPTR, ops.PTR_ADD), SCALARS)
        allow((ops.SWITCH,), (VOID,), INTEGERS)
        allow((ops.COMPARE_EXCHANGE,), INTEGERS | {PTR})
        anything = (
            ops.LOAD, ops.STORE, ops.JUMP, ops.BRANCH, ops.DEAD,
            ops.INDIRECT_JUMP, ops.UNREACHABLE, ops.ALLOCA, ops.STACK_SAVE, ops.STACK_RESTORE, ops.FENCE,
            ops.VA_START, ops.THREAD_ADDRESS, ops.TYPE_ID, ops.WRAP_INDEX, *ops.HANDLER_POSITION,
        )  # fmt: skip
        allow(anything, self.results, self.types)
        allow((ops.CALL, ops.INVOKE, ops.RETURN), self.passed_as_is | {VOID}, self.passed_as_is)

    def is_native(self, value: Value) -> bool:
        entry = self.native.get(value.op)
        if entry is None or value.type not in entry[0]:
            return False
        return entry[1].issuperset([arg.type for arg in value.args])

    # What a target provides

    def lower(self, build: Legalizer, value: Value) -> Value | None:
        """The target's own way with an instruction that is not native, or None to take the common one."""
        return None

    def lower_vector(self, build: Legalizer, value: Value) -> Value | None:
        """An operation on whole registers (see vectors/registers.py), or None if the target has no good way."""
        return None

    def widest_passed(self, attributes: dict[str, str]) -> int:
        """The bits of the widest vector that a function with these attributes passes in one register."""
        return self.passed_vector_bits

    def assembly_type(self, letters: list[str], type: Type) -> Type:
        """The type in which inline assembly gets or gives an operand that has these constraint letters."""
        is_foreign = (type.is_float or type.is_vector) and type.bits in (16, 32, 64)
        return integer(type.bits) if is_foreign and letters == ["r"] else type

    def delegate(self, module: str, build: Legalizer, value: Value) -> Value | None:
        """Call `lower` of a module beside the target's subclass, which is imported on first use."""
        rule = self._rules.get(module)
        if rule is None:
            name = f"{type(self).__module__.rpartition('.')[0]}.{module}"
            rule = self._rules[module] = __import__(name, fromlist=["lower"]).lower
        return rule(build, value)

    # How illegal types are held

    def kind(self, type: Type) -> int:
        kind = self._kinds.get(type)
        if kind is None:
            kind = self._kinds[type] = _classify(type)
        return kind

    def register(self, lane: Type, count: int) -> Type:
        """The type of each register that holds a vector of this many lanes."""
        bits = min(max(power_of_two_above(lane.bits * count), NARROWEST_VECTOR), self.vector_bits)
        return vector(lane, bits // lane.bits)

    def mask_form(self, register: Type) -> Type:
        """What comparing two such registers gives."""
        return vector(I1 if self.has_masks else integer(register.lane.bits), register.count)

    def part_types(self, type: Type) -> tuple[Type, ...]:
        """For a mask, this is only the form that it takes when nothing suggests another."""
        kind = self.kind(type)
        if kind == WIDE:
            return (I64,) * (type.bits // 64)
        if kind == ODD:
            return (integer(min(max(power_of_two_above(type.bits), 8), align_up(type.bits, 64))),)
        if kind == CARRIED:
            return (carrier(type),)
        if kind in (AGGREGATE, SCATTERED):
            return type.fields or (type.element,) * type.count
        if kind == MASK:
            lane_bits = min(max(self.vector_bits // power_of_two_above(type.count), 8), 64)
            part = self.mask_form(self.register(integer(lane_bits), type.count))
        else:
            part = self.register(type.lane, type.count)
        return (part,) * -(-type.count // part.count)

    def piece_types(self, type: Type) -> list[Type]:
        """The legal types that the parts come down to."""
        if type in self.types:
            return [type]
        if self.kind(type) == MASK:
            return list(self.part_types(type))
        return [piece for part in self.part_types(type) for piece in self.piece_types(part)]


def carrier(type: Type) -> Type:
    if type.lane is HALF:
        return type.with_lane(I16)
    return vector(I64, type.count if type.is_vector else 2)


def _classify(type: Type) -> int:
    if type.is_aggregate:
        return AGGREGATE
    if type.is_int:
        return ODD if type.bits % 64 else WIDE
    if type.is_float:
        return CARRIED
    if type.count == 1:
        return SCATTERED
    if type.lane is I1:
        return MASK
    if type.lane in LANES:
        return VECTOR
    return CARRIED if type.lane in (PTR, HALF) else SCATTERED
