"""Which operations the AArch64 selector takes, and the way to the rules that lower the others."""

from __future__ import annotations

from jitney.codegen.legalize.legality import FLOATS, INTEGERS, WORDS, Legality
from jitney.ir import ops
from jitney.ir.attributes import InlineAsm
from jitney.ir.types import DOUBLE, FLOAT, HALF, I32, I64, X86_FP80
from jitney.targets.aarch64.lower.atomics import UPDATES
from jitney.targets.aarch64.lower.control import SYSTEM_INTRINSICS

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
_ENDS_IDIOM = (ops.TRUNC, ops.ZEXT, ops.SEXT, ops.ABS, ops.REDUCE)


class AArch64Legality(Legality):
    __slots__ = ()

    integer_results = 8
    vector_results = 8
    converts_from_memory = False
    passes_arrays_whole = True
    passes_short_vectors_as_doubles = True

    def __init__(self) -> None:
        super().__init__(vector_bits=128, has_masks=False)
        self.converts_halves = True
        self.allow((ops.BITREVERSE,), WORDS)
        self.allow((ops.FMA, ops.FMULADD, ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.RINT, ops.ROUND), FLOATS)
        self.allow((ops.MINNUM, ops.MAXNUM, ops.MINIMUM, ops.MAXIMUM), FLOATS)
        self.allow((ops.UITOFP,), FLOATS, WORDS)
        self.allow((ops.FPTOUI, ops.FPTOSI_SAT, ops.FPTOUI_SAT), WORDS, FLOATS)
        del self.native[ops.FSHL], self.native[ops.FSHR]  # only some are: see `lower`

    def lower(self, build: Legalizer, value: Value) -> Value | None:
        op, args, type = value.op, value.args, value.type
        if op is ops.INTRINSIC and value.aux in SYSTEM_INTRINSICS:
            return build.place(value)
        if op is ops.ASM and "*Q" in value.aux.constraints:  # every memory operand here is a plain register
            asm = value.aux
            plain = InlineAsm(
                asm.template, asm.constraints.replace("*Q", "*m"), asm.pointees, False, asm.side_effects
            )
            return build.emit(op, type, args, plain, value.flags)
        if op in _MODULE_OF_OP:
            return self.delegate(_MODULE_OF_OP[op], build, value)
        if type.lane is X86_FP80 or any(arg.type.lane is X86_FP80 for arg in args):
            raise build.refuse(value, "only x86 has this type; compile the program for AArch64")
        if op is ops.ATOMIC_UPDATE and value.aux[0] in UPDATES and type in INTEGERS:
            return build.place(value)
        if op in (ops.FSHL, ops.FSHR) and type in WORDS:
            return build.place(value) if args[0] is args[1] or args[2].op is ops.CONST else None
        if (op is ops.CTPOP and type in WORDS) or (
            op is ops.FPTRUNC and type is HALF and args[0].type is DOUBLE
        ):
            return self.delegate("vectors.scalars", build, value)
        if (op is ops.SHUFFLE and args[0].op is ops.LOAD) or (op is ops.STORE and args[1].op is ops.SHUFFLE):
            return self.delegate("vectors.structures", build, value)
        if op in _ENDS_IDIOM and args[-1].type.is_vector:
            return self.delegate("vectors.idioms", build, value)
        return None

    def assembly_type(self, letters: list[str], type: Type) -> Type:
        if letters in (["w"], ["x"]):
            return {I32: FLOAT, I64: DOUBLE}.get(type, type)
        return super().assembly_type(letters, type)

    def lower_vector(self, build: Legalizer, value: Value) -> Value | None:
        return self.delegate("vectors.rules", build, value)


_LEGALITY = AArch64Legality()


def legality(machine: Machine) -> AArch64Legality:
    """All AArch64 processors have the same: NEON is part of the architecture."""
    return _LEGALITY
