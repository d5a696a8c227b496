"""`va_arg` and `va_copy`, after the appendix on variable argument lists of the AAPCS64."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.types import I8, I32, I64, PTR, VOID, align_up
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

# The fields of a va_list. The offsets count back from the tops, and reach zero when the registers run out.
_STACK, _GENERAL_TOP, _VECTOR_TOP, _GENERAL_OFFSET, _VECTOR_OFFSET, _LIST_SIZE = 0, 8, 16, 24, 28, 32


def lower(build: Legalizer, value: Value) -> Value:
    if value.op is ops.VA_COPY:
        return build.emit(ops.MEMCPY, VOID, [*value.args, constant(I64, _LIST_SIZE)])
    type, state = value.type, value.args[0]
    if type.is_aggregate or type.size > 16:
        raise build.refuse(value, "read its members one by one")
    is_general = type.is_int or type.is_ptr
    stack_field = build.ptr_add(state, _STACK)
    offset_field = build.ptr_add(state, _GENERAL_OFFSET if is_general else _VECTOR_OFFSET)
    offset = build.load(I32, offset_field)
    address = on_stack = build.load(PTR, stack_field)
    if type.align > 8:
        offset = build.and_(build.add(offset, 15), -16)
        address = build.inttoptr(build.and_(build.add(build.ptrtoint(address), 15), -16))
    following = build.add(offset, align_up(type.size, 8) if is_general else 16)
    is_saved = build.icmp("sle", following, 0)
    top = build.load(PTR, build.ptr_add(state, _GENERAL_TOP if is_general else _VECTOR_TOP))
    build.store(offset_field, build.binary(ops.SMIN, following, 0))
    build.store(stack_field, build.select(is_saved, on_stack, build.ptr_add(address, align_up(type.size, 8))))
    address = build.select(is_saved, build.element(top, I8, offset), address)
    return build.load(type, address, Access(min(type.align, 8)))
