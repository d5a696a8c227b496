"""Selection of `x86_fp80` values. The x87 unit reaches other registers only through a slot."""

from __future__ import annotations

from jitney.codegen.code import EXTENDED, Address
from jitney.ir import ops
from jitney.ir.types import VOID, X86_FP80
from jitney.ir.values import Value
from jitney.targets.x86_64.lower.memory import load_from, store_to

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.types import Type
    from jitney.targets.x86_64.lower.selector import X86Selector

NARROW = ops.Op("x87.narrow", "safe")  # FPTRUNC or FPTOSI, kept apart from the rules for float and double
UNARY = {ops.FNEG: "fchs", ops.FABS: "fabs", ops.SQRT: "fsqrt", ops.RINT: "frndint"}
BINARY = {ops.FADD: "fadd", ops.FSUB: "fsub", ops.FMUL: "fmul", ops.FDIV: "fdiv"}
_SCRATCH = Value(ops.ALLOCA, VOID, [])  # the key of each function's slot for conversions


def bank_and_size(s: X86Selector, type: Type) -> tuple[int, int]:
    return EXTENDED, type.size


def materialize(s: X86Selector, value: Value) -> Virtual:
    data = (value.aux or 0).to_bytes(X86_FP80.size, "little")
    memory = s.pooled(data).part(0, X86_FP80.store_size)
    recipe = ("x87.move", 0, (None, memory))
    return s.constant((X86_FP80, data), *s.bank_and_size(X86_FP80), recipe, memory)


def select(s: X86Selector, value: Value) -> None:
    op, args = value.op, value.args
    if op in BINARY:
        s.define("x87.binary", 0, s.reg(value), *map(s.reg, args), BINARY[op])
    elif op in UNARY:
        s.define("x87.unary", 0, s.reg(value), s.reg(args[0]), UNARY[op])
    elif op is ops.SELECT:
        s.define("x87.select", 0, s.reg(value), *map(s.reg, args))
    elif op is ops.LOAD:
        load_from(s, s.reg(value), X86_FP80, s.address(args[0], 0))
    elif op is ops.STORE:
        store_to(s, s.address(args[0], 0), args[1])
    elif op is ops.FPEXT or op is ops.SITOFP:
        widen(s, s.reg(value), args[0])
    elif op is NARROW:
        narrow(s, s.reg(value), value.type, s.reg(args[0]))
    else:
        raise s.refuse(f"jitney cannot compile {value.aux if op is ops.INTRINSIC else op.name} on x86_fp80")


def _scratch(s: X86Selector, size: int) -> Address:
    if _SCRATCH not in s.slots:
        s.slots[_SCRATCH] = s.output.add_slot(8, 8)
    return Address(size, slot=s.slots[_SCRATCH])


def widen(s: X86Selector, result: Virtual, source: Value) -> Virtual:
    """From a float, a double or an i64."""
    if s.can_fold_load(source):
        memory = s.address(source.args[0], source.type.size)
    else:
        memory = _scratch(s, source.type.size)
        store_to(s, memory, source)
    return s.define("x87.from_integer" if source.type.is_int else "x87.move", 0, result, memory)


def narrow(s: X86Selector, result: Virtual, type: Type, source: Virtual) -> None:
    """To a float, a double, an i32 or an i64."""
    memory = _scratch(s, type.size)
    s.effect("x87.to_integer" if type.is_int else "x87.move", 0, memory, source)
    load_from(s, result, type, memory)
