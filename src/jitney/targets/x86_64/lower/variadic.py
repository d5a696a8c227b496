"""`va_arg` and `va_copy`, after section 3.5.7 of the System V x86-64 psABI."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.types import I8, I32, I64, PTR, VOID, X86_FP80, align_up
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

# The fields of a va_list
_GENERAL_OFFSET, _VECTOR_OFFSET, _OVERFLOW_AREA, _SAVE_AREA, _LIST_SIZE = 0, 4, 8, 16, 24
# Where the saved registers of each kind end
_GENERAL_END, _VECTOR_END = 48, 176


def lower(build: Legalizer, value: Value) -> Value:
    if value.op is ops.VA_COPY:
        return build.emit(ops.MEMCPY, VOID, [*value.args, constant(I64, _LIST_SIZE)])
    type, state = value.type, value.args[0]
    if type.is_aggregate or type.size > 16:
        raise build.refuse(value, "read its members one by one")
    overflow_field = build.ptr_add(state, _OVERFLOW_AREA)
    address = on_stack = build.load(PTR, overflow_field)
    if type.align > 8:
        address = build.inttoptr(build.and_(build.add(build.ptrtoint(address), 15), -16))
    following = build.ptr_add(address, align_up(type.size, 8))
    if type is not X86_FP80:
        is_general = type.is_int or type.is_ptr
        step, end = (align_up(type.size, 8), _GENERAL_END) if is_general else (16, _VECTOR_END)
        offset_field = build.ptr_add(state, _GENERAL_OFFSET if is_general else _VECTOR_OFFSET)
        offset = build.load(I32, offset_field)
        is_saved = build.icmp("ule", offset, end - step)
        saved = build.element(build.load(PTR, build.ptr_add(state, _SAVE_AREA)), I8, offset)
        build.store(offset_field, build.select(is_saved, build.add(offset, step), offset))
        address, following = (
            build.select(is_saved, saved, address),
            build.select(is_saved, on_stack, following),
        )
    build.store(overflow_field, following)
    return build.load(type, address, Access(min(type.align, 8)))
