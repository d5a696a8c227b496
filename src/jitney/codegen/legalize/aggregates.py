"""Structs and arrays as values: each member goes its own way."""

from __future__ import annotations

from jitney.codegen.legalize.memory import load_at, store_at
from jitney.ir import ops
from jitney.ir.types import VOID
from jitney.ir.values import undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.values import Value


def lower(build: Legalizer, value: Value) -> Value:
    op, args, type = value.op, value.args, value.type
    if op is ops.EXTRACT_VALUE:
        member: Value = build.parts(args[0])[value.aux]
        return member
    if op is ops.STORE:
        for index, member in enumerate(build.parts(args[1])):
            store_at(build, value, member, args[1].type.offset_of(index))
        return undef(VOID)
    if op is ops.INSERT_VALUE:
        members = list(build.parts(args[0]))
        members[value.aux] = args[1]
    elif op is ops.LOAD:
        members = [
            load_at(build, value, part, type.offset_of(n)) for n, part in enumerate(build.part_types(type))
        ]
    elif op is ops.SELECT:
        members = [build.select(args[0], *pair) for pair in zip(build.parts(args[1]), build.parts(args[2]))]
    elif op is ops.FREEZE:
        members = [build.unary(op, member) for member in build.parts(args[0])]
    else:
        raise build.refuse(value)
    return build.join(type, members)
