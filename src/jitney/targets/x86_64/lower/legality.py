"""Which operations the x86-64 selector takes, and the way to the rules that lower the others."""

from __future__ import annotations

from jitney.codegen.legalize.legality import FLOATS, INTEGERS, WORDS, Legality
from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE
from jitney.ir.types import X86_FP80

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.machine import Machine

_MODULE_OF_OP = {
    ops.INTRINSIC: "vectors.intrinsics",
    ops.VA_ARG: "variadic",
    ops.VA_COPY: "variadic",
    ops.COMPARE_EXCHANGE: "wide_atomics",
}
_UNSIGNED_CONVERSIONS = (ops.UITOFP, ops.FPTOUI)
_LOCKED_LOGIC = ("and", "or", "xor")  # these take a lock prefix, but do not give the old value
_ENDS_IDIOM = (ops.TRUNC, ops.ABS, ops.MUL, ops.ZEXT)


class X86Legality(Legality):
    __slots__ = ("features",)

    integer_results = 3
    extended_results = 2
    extended_floats = frozenset((X86_FP80,))

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine.vector_bits, machine.has_masks)
        self.features = features = machine.features
        self.passed_vector_bits = 512 if "avx512f" in features else 256 if "avx" in features else 128
        self.converts_halves = "f16c" in features
        if "popcnt" in features:
            self.allow((ops.CTPOP,), WORDS)
        if "fma" in features:
            self.allow((ops.FMA, ops.FMULADD), FLOATS)
        if "sse4.1" in features:
            self.allow((ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.RINT), FLOATS)

    def lower(self, build: Legalizer, value: Value) -> Value | None:
        name = _MODULE_OF_OP.get(value.op)
        if name is None:
            if value.type is X86_FP80 or (value.args and value.args[0].type is X86_FP80):
                name = "x87.operations"
            elif value.op is ops.ATOMIC_UPDATE:
                is_native = value.aux[0] in _LOCKED_LOGIC and value.type in INTEGERS and not value.users
                return build.place(value) if is_native else None
            elif value.type.is_vector and value.op in _ENDS_IDIOM:
                name = "vectors.idioms"
            elif value.op in _UNSIGNED_CONVERSIONS and self.has_masks and not value.flags & NON_NEGATIVE:
                name = "unsigned_floats"
            else:
                return None
        return self.delegate(name, build, value)

    def widest_passed(self, attributes: dict[str, str]) -> int:
        """clang names a processor and all of its features. What else this one has must not change the ABI."""
        features = attributes.get("target-features", "")
        if "target-cpu" not in attributes or "+sse2" not in features:
            return self.passed_vector_bits
        return 512 if "+avx512" in features else 256 if "+avx" in features else 128

    def assembly_type(self, letters: list[str], type: Type) -> Type:
        from jitney.targets.x86_64.lower.inline_asm import held_type

        return held_type(letters, type)

    def lower_vector(self, build: Legalizer, value: Value) -> Value | None:
        return self.delegate("vectors.rules", build, value)


_legalities: dict[frozenset[str], X86Legality] = {}


def legality(machine: Machine) -> X86Legality:
    found = _legalities.get(machine.features)
    if found is None:
        found = _legalities[machine.features] = X86Legality(machine)
    return found
