"""Rules for branches, checks and the intrinsics about control."""

from __future__ import annotations

from jitney.codegen.calls import incoming
from jitney.codegen.code import GENERAL, Address
from jitney.codegen.rules import exit_if
from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE
from jitney.targets.x86_64.isa.registers import RBP
from jitney.targets.x86_64.lower.conditions import NEGATED, arithmetic_for_flags, conditional_move, set_flags
from jitney.targets.x86_64.lower.selector import rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

_CHECKED = {ops.CHECKED_ADD: "add.flags", ops.CHECKED_SUB: "sub", ops.CHECKED_MUL: "imul"}
_TRAPS = {"trap": "ud2", "ubsantrap": "ud2", "debugtrap": "int3"}
_PREFETCHES = ("prefetchnta", "prefetcht2", "prefetcht1", "prefetcht0")  # by locality


@rule(ops.BRANCH)
def branch(s: X86Selector, value: Value) -> None:
    s.terminate("branch", 0, set_flags(s, value.args[0]))


@rule(ops.SWITCH)
def switch(s: X86Selector, value: Value) -> None:
    label = s.symbols.streamer.temporary()
    table = s.constant(label, GENERAL, 8, ("lea", 8, (None, Address(0, symbol=label))))
    distance = s.define("movsxd", 8, s.temp(GENERAL, 8), Address(4, table, s.reg(value.args[0]), 4))
    s.terminate("switch", 8, s.update("add", 8, s.temp(GENERAL, 8), distance, table), label, value.aux)


@rule(ops.INDIRECT_JUMP)
def indirect_jump(s: X86Selector, value: Value) -> None:
    s.terminate("jmp", 8, s.operand(value.args[0]))


@rule(ops.UNREACHABLE)
def unreachable(s: X86Selector, value: Value) -> None:
    s.terminate("ud2", 0)


@rule(ops.CHECK)
def check(s: X86Selector, value: Value) -> None:
    exit_if(s, NEGATED[set_flags(s, value.args[0])], value)


@rule(*_CHECKED)
def checked_arithmetic(s: X86Selector, value: Value) -> None:
    arithmetic_for_flags(s, _CHECKED[value.op], s.reg(value), value.args[0], value.args[1], True)
    exit_if(s, "o", value)


@rule(ops.CHECKED_INDEX)
def checked_index(s: X86Selector, value: Value) -> None:
    """One unsigned comparison passes the usual index. A negative one is adjusted out of line."""
    index, length = value.args[:2]
    number = s.immediate(length)
    limit = s.reg(length) if number is None else number
    if value.flags & NON_NEGATIVE:
        s.effect("cmp", 8, s.reg(index), limit)
        exit_if(s, "ae", value, s.reg(index), s.loose(length))
    else:
        exit_if(s, "index", value, s.update("index", 8, s.reg(value), s.reg(index), limit), s.loose(length))


@rule(ops.WRAP_INDEX)
def wrap_index(s: X86Selector, value: Value) -> None:
    index, length = map(s.reg, value.args)
    wrapped = s.define("lea", 8, s.temp(GENERAL, 8), Address(0, index, length))
    s.effect("test", 8, index, index)
    conditional_move(s, "l", 8, s.reg(value), wrapped, index)


@rule(ops.TYPE_ID)
def type_id(s: X86Selector, value: Value) -> None:
    s.define("mov", 4, s.reg(value), s.output.type_id(value.args[0]))


@rule(ops.INTRINSIC)
def intrinsic(s: X86Selector, value: Value) -> None:
    name = value.aux.split(".")[1]
    if name in _TRAPS:
        s.effect(_TRAPS[name], 0)
    elif name == "prefetch":
        s.effect(_PREFETCHES[value.args[2].aux & 3], 0, s.address(value.args[0], 0))
    elif name in ("frameaddress", "returnaddress"):
        if value.args[0].aux:
            raise s.refuse(f"jitney supports llvm.{name} only for the current frame", "pass 0")
        if name == "frameaddress":
            s.output.needs_frame_pointer = True
            s.define("mov", 8, s.reg(value), RBP)
        else:
            s.define("mov", 8, s.reg(value), incoming(-8, 8))
    else:
        s.select_other(value)


@rule(ops.ASM)
def inline_assembly(s: X86Selector, value: Value) -> None:
    from jitney.targets.x86_64.lower.inline_asm import X86Assembly

    X86Assembly(s, value).select()
