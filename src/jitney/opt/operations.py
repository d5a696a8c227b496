"""Families of operations, and the small questions about one instruction that many passes ask."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NO_MEMORY, NO_UNWIND, WILL_RETURN
from jitney.ir.values import signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value

DIVISIONS = (ops.UDIV, ops.SDIV, ops.UREM, ops.SREM, ops.FLOOR_DIV, ops.FLOOR_MOD)
BLOCK_OPERATIONS = (ops.MEMCPY, ops.MEMMOVE, ops.MEMSET)
ANY_CALL = (ops.CALL, ops.INVOKE, ops.INTRINSIC)
_PRODUCTS = (ops.MUL, ops.CHECKED_MUL, ops.SHL)

# The plain arithmetic of each checked operation and of each overflow test, and the signed test of the plain
UNCHECKED = {ops.CHECKED_ADD: ops.ADD, ops.CHECKED_SUB: ops.SUB, ops.CHECKED_MUL: ops.MUL}
SIGNED_OVERFLOWS = {ops.SADD_OVERFLOWS: ops.ADD, ops.SSUB_OVERFLOWS: ops.SUB, ops.SMUL_OVERFLOWS: ops.MUL}
UNSIGNED_OVERFLOWS = {ops.UADD_OVERFLOWS: ops.ADD, ops.USUB_OVERFLOWS: ops.SUB, ops.UMUL_OVERFLOWS: ops.MUL}
OVERFLOW_TESTS = {plain: test for test, plain in SIGNED_OVERFLOWS.items()}

COMES_BACK = NO_UNWIND | WILL_RETURN


def accessed_type(access: Value) -> Type:
    """What a load reads or a store writes."""
    return access.args[1].type if access.op.writes else access.type


def constant_factor(value: Value) -> int | None:
    """What a product or a left shift multiplies its first operand by, if that is a constant."""
    if value.op not in _PRODUCTS or value.args[1].op is not ops.CONST:
        return None
    if value.op is not ops.SHL:
        return signed_constant(value.args[1])
    amount: int = value.args[1].aux
    return 1 << amount if amount < value.type.bits else None


def always_returns(value: Value) -> bool:
    """Whether the next instruction is sure to run after this one."""
    if value.op in ANY_CALL:
        return value.call_flags() & COMES_BACK == COMES_BACK
    return not value.op.fails and value.op is not ops.ASM


def can_speculate(value: Value) -> bool:
    """Whether it may run where the program would not have run it."""
    if value.op in DIVISIONS:
        divisor = value.args[1]
        return divisor.op is ops.CONST and divisor.type.is_int and divisor.aux not in (0, divisor.type.mask)
    return value.op.safe


def passes_memory(call: Value) -> bool:
    """Whether an argument or the result goes through memory, which the callee's flags do not speak of."""
    return call.op is not ops.INTRINSIC and any(passing.pointee for passing in call.aux.passing)


def ignores_memory(call: Value) -> bool:
    return bool(call.call_flags() & NO_MEMORY) and not passes_memory(call)
