"""LLVM's operations that need more than a change of name. Instructions and constant expressions share them.

    getelementptr inbounds {i32, [8 x i16]}, ptr %p, i64 0, i32 1, i32 %i
    becomes    ptradd (ptradd %p, (shl nsw (sext %i), 1)), 4

Only what building needs is checked here. The verifier checks the rest once the body is complete.
"""

from __future__ import annotations

from jitney.errors import VerifyError
from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.flags import INBOUNDS, NSW
from jitney.ir.types import I1, I64
from jitney.ir.values import constant, signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value

CASTS = {
    op.name: op
    for op in (
        ops.TRUNC, ops.ZEXT, ops.SEXT, ops.FPTOUI, ops.FPTOSI, ops.UITOFP, ops.SITOFP, ops.FPTRUNC, ops.FPEXT,
        ops.PTRTOINT, ops.INTTOPTR, ops.BITCAST,
    )
} | {"addrspacecast": ops.BITCAST, "ptrtoaddr": ops.PTRTOINT}  # fmt: skip

BINARY = {
    op.name: op
    for op in (
        ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.SDIV, ops.UREM, ops.SREM, ops.SHL, ops.LSHR, ops.ASHR,
        ops.AND, ops.OR, ops.XOR, ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FREM,
    )
}  # fmt: skip


class Operations(Builder):
    __slots__ = ()

    def cast(self, op: ops.Op, value: Value, type: Type, flags: int = 0) -> Value:
        source = value.type
        if op is ops.BITCAST and source is type:
            return value
        if op is ops.PTRTOINT or op is ops.INTTOPTR:
            pointer, number = (source, type) if op is ops.PTRTOINT else (type, source)
            if not pointer.lane.is_ptr or not number.lane.is_int or source.with_lane(type.lane) is not type:
                raise VerifyError(f"{op} cannot convert {source} to {type}")
            if op is ops.PTRTOINT:
                return self.resize(self.ptrtoint(value), type)
            return self.inttoptr(self.resize(value, source.with_lane(I64)))
        return self.emit(op, type, [value], None, flags)

    def compare(self, op: ops.Op, predicate: str, left: Value, right: Value, flags: int = 0) -> Value:
        result = left.type.with_lane(I1)
        if predicate in ("true", "false"):
            return constant(result, int(predicate == "true"))
        return self.emit(op, result, [left, right], predicate, flags)

    def element_address(self, type: Type, base: Value, indices: list[Value], inbounds: bool) -> Value:
        """A getelementptr. Its constant part is added last, where an addressing mode can take it."""
        is_scalar = base.type.is_ptr
        for index in indices:
            is_scalar = is_scalar and not index.type.is_vector
        if not is_scalar:
            base, indices = self._spread(base, indices)
        offset = 0
        outermost = True
        for index in indices:
            if not index.type.lane.is_int:
                raise VerifyError(f"an index of getelementptr must be an integer, not {index.type}")
            known = index.op is ops.CONST and index.type.is_int
            if outermost:
                outermost = False
            elif type.is_struct:
                if not known or index.aux >= type.count:
                    raise VerifyError(f"the index of a field must be a constant below {type.count}")
                offset += type.offsets[index.aux]
                type = type.fields[index.aux]
                continue
            elif type.is_array or type.is_vector:
                type = type.element
            else:
                raise VerifyError(f"getelementptr has too many indices: {type} has no members")
            if known:
                offset += signed(index.aux, index.type.bits) * type.size
            elif type.size:
                base = self.ptr_add(base, self._scaled(index, type.size, inbounds), INBOUNDS * inbounds)
        return self.ptr_add(base, offset, INBOUNDS * inbounds)

    def _scaled(self, index: Value, size: int, inbounds: bool) -> Value:
        if index.type is not I64:
            index = self.resize(index, index.type.with_lane(I64), signed=True)
        if size & (size - 1):
            return self.binary(ops.MUL, index, size, NSW * inbounds)
        return index if size == 1 else self.binary(ops.SHL, index, size.bit_length() - 1, NSW * inbounds)

    def _spread(self, base: Value, indices: list[Value]) -> tuple[Value, list[Value]]:
        """The operands of a vector getelementptr, as vectors. Uniform constant indices become scalars."""
        if not base.type.lane.is_ptr:
            raise VerifyError(f"getelementptr needs a pointer, not {base.type}")
        lanes = max([value.type.count for value in (base, *indices) if value.type.is_vector])
        spread = []
        for index in indices:
            if index.op is ops.CONST and index.type.is_vector and len(set(index.aux)) == 1:
                index = constant(index.type.lane, index.aux[0])
            elif index.op is not ops.CONST and index.type.is_int:
                index = self.splat(index, lanes)
            spread.append(index)
        return base if base.type.is_vector else self.splat(base, lanes), spread
