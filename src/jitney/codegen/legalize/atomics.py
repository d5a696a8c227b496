"""Atomic updates. Targets exchange, add and subtract integers; the others retry a compare-exchange."""

from __future__ import annotations

from jitney.codegen.legalize.legality import INTEGERS
from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.flags import VOLATILE
from jitney.ir.types import PTR, integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value

_NATIVE_UPDATES = ("xchg", "add", "sub")
_CHANCE_OF_RETRY = 0.1


def lower(build: Legalizer, value: Value) -> Value:
    if value.op is ops.COMPARE_EXCHANGE:
        raise build.refuse(value, "this processor has no atomic access of that size")
    (address, operand), (update, ordering), type = value.args, value.aux, value.type
    if update in _NATIVE_UPDATES and (type in INTEGERS or type is PTR):
        return build.place(value)
    bits = integer(type.bits)
    # The first guess may be torn or stale: then the exchange fails, and gives a better one.
    (expected,) = build.begin_loop([build.load(bits, address, Access(type.size), VOLATILE)])
    old = build.bitcast(expected, type)
    new = build.bitcast(_updated(build, update, old, operand), bits)
    found = build.emit(ops.COMPARE_EXCHANGE, bits, [address, expected, new], ordering, value.flags)
    build.repeat_while(build.icmp("ne", found, expected), [found], _CHANCE_OF_RETRY)
    return old


def _updated(build: Legalizer, update: str, old: Value, operand: Value) -> Value:
    if update in ops.PLAIN_UPDATES:
        return build.binary(ops.PLAIN_UPDATES[update], old, operand)
    if update == "uinc_wrap":
        return build.select(build.icmp("uge", old, operand), build.constant(old.type, 0), build.add(old, 1))
    if update == "udec_wrap":
        return build.binary(ops.UMIN, build.add(old, -1), operand)
    if update == "usub_cond":
        return build.select(build.icmp("uge", old, operand), build.sub(old, operand), old)
    return operand if update == "xchg" else build.not_(build.and_(old, operand))  # nand
