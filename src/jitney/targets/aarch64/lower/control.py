"""Rules for branches, checks and the intrinsics about control."""

from __future__ import annotations

from jitney.codegen.code import GENERAL, Address
from jitney.codegen.rules import exit_if, word_size
from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE
from jitney.targets.aarch64.isa.registers import FP, Name, Shift
from jitney.targets.aarch64.lower.conditions import (
    NEGATED,
    arithmetic_for_flags,
    compare,
    needs_flags,
    set_flags,
)
from jitney.targets.aarch64.lower.operands import extended
from jitney.targets.aarch64.lower.selector import rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

_CHECKED = {ops.CHECKED_ADD: ops.ADD, ops.CHECKED_SUB: ops.SUB, ops.CHECKED_MUL: ops.MUL}
_TRAPS = {"trap": 1, "ubsantrap": 0x5500, "debugtrap": 0xF000}
# The intrinsics that are one instruction with a constant operand or none, and their mnemonics
SYSTEM_INTRINSICS = {f"llvm.aarch64.{name}": name for name in ("hint", "dmb", "dsb", "isb", "clrex")}


@rule(ops.BRANCH)
def branch(s: AArch64Selector, value: Value) -> None:
    test = value.args[0]
    if test.op is ops.ICMP and s.is_local(test) and _branch_without_flags(s, test.aux, *test.args):
        return
    if needs_flags(s, test):
        s.terminate("branch", 0, set_flags(s, test))
    elif test.op is ops.TRUNC and s.is_local(test):
        s.terminate("branch", 4, "tbnz", s.reg(test.args[0]), 0)
    else:
        s.terminate("branch", 4, "cbnz", s.reg(test))


def _branch_without_flags(s: AArch64Selector, predicate: str, subject: Value, other: Value) -> bool:
    """End the block with a test for zero, of one bit or of the sign, if the comparison is one."""
    size, number = word_size(subject), s.number(other)
    if (predicate, number) in (("slt", 0), ("sgt", -1)):
        s.terminate("branch", size, "tbz" if number else "tbnz", s.reg(subject), subject.type.bits - 1)
        return True
    if number != 0 or predicate not in ("eq", "ne"):
        return False
    suffix = "z" if predicate == "eq" else "nz"
    if not s.is_ours(subject, ops.AND):
        s.terminate("branch", size, "cb" + suffix, extended(s, subject, False))
        return True
    word, mask = subject.args
    if mask.op is not ops.CONST or mask.aux.bit_count() != 1:
        return False
    bit = mask.aux.bit_length() - 1
    s.terminate("branch", 8 if bit >= 32 else 4, "tb" + suffix, s.reg(word), bit)
    return True


@rule(ops.SWITCH)
def switch(s: AArch64Selector, value: Value) -> None:
    label = s.symbols.streamer.temporary()
    table = s.constant(label, GENERAL, 8, ("near", 8, (None, label)))
    distance = s.define("ldrsw", 8, s.temp(GENERAL, 8), Address(4, table, s.reg(value.args[0]), 4))
    s.terminate("switch", 8, s.define("add", 8, s.temp(GENERAL, 8), table, distance), label, value.aux)


@rule(ops.INDIRECT_JUMP)
def indirect_jump(s: AArch64Selector, value: Value) -> None:
    s.terminate("br", 8, s.reg(value.args[0]))


@rule(ops.UNREACHABLE)
def unreachable(s: AArch64Selector, value: Value) -> None:
    s.terminate("brk", 0, _TRAPS["trap"])


@rule(ops.CHECK)
def check(s: AArch64Selector, value: Value) -> None:
    exit_if(s, NEGATED[set_flags(s, value.args[0])], value)


@rule(*_CHECKED)
def checked_arithmetic(s: AArch64Selector, value: Value) -> None:
    exit_if(s, arithmetic_for_flags(s, _CHECKED[value.op], True, s.reg(value), *value.args[:2]), value)


@rule(ops.CHECKED_INDEX)
def checked_index(s: AArch64Selector, value: Value) -> None:
    """One unsigned comparison passes the usual index. A negative one is adjusted out of line."""
    index, length = value.args[:2]
    if value.flags & NON_NEGATIVE:
        exit_if(s, compare(s, "uge", index, length), value, s.reg(index), s.loose(length))
    else:
        exit_if(
            s,
            "index",
            value,
            s.update("index", 8, s.reg(value), s.reg(index), s.reg(length)),
            s.loose(length),
        )


@rule(ops.WRAP_INDEX)
def wrap_index(s: AArch64Selector, value: Value) -> None:
    index, length = map(s.reg, value.args)
    s.define(
        "add", 8, s.reg(value), index, s.define("and", 8, s.temp(GENERAL, 8), length, index, Shift("asr", 63))
    )


@rule(ops.TYPE_ID)
def type_id(s: AArch64Selector, value: Value) -> None:
    s.define("integer", 4, s.reg(value), s.output.type_id(value.args[0]))


@rule(ops.INTRINSIC)
def intrinsic(s: AArch64Selector, value: Value) -> None:
    name = value.aux.split(".")[1]
    if name in _TRAPS:
        s.effect("brk", 0, _TRAPS[name])
    elif name in ("frameaddress", "returnaddress"):
        if value.args[0].aux:
            raise s.refuse(f"jitney supports llvm.{name} only for the current frame", "pass 0")
        s.output.needs_frame_pointer = True
        if name == "frameaddress":
            s.define("mov", 8, s.reg(value), FP)
        else:
            s.define("ldr", 8, s.reg(value), Address(8, FP, displacement=8))
    elif value.aux in SYSTEM_INTRINSICS and all(arg.op is ops.CONST for arg in value.args):
        s.effect(SYSTEM_INTRINSICS[value.aux], 0, *[arg.aux for arg in value.args])
    elif name == "readcyclecounter":
        s.define("mrs", 8, s.reg(value), Name("cntvct_el0"))
    elif name == "prefetch":
        _prefetch(s, *value.args)
    else:
        s.select_other(value)


def _prefetch(s: AArch64Selector, pointer: Value, writes: Value, locality: Value, is_data: Value) -> None:
    """Locality 3 asks for the nearest cache and 1 for the farthest. 0 is for data that is used once."""
    kind = "pst" if s.number(writes) else "pld" if s.number(is_data) else "pli"
    policy = ("l1strm", "l3keep", "l2keep", "l1keep")[(s.number(locality) or 0) & 3]
    s.effect("prfm", 0, Name(kind + policy), s.address(pointer, 8))


@rule(ops.ASM)
def inline_assembly(s: AArch64Selector, value: Value) -> None:
    from jitney.targets.aarch64.lower.inline_asm import AArch64Assembly

    AArch64Assembly(s, value).select()
