"""Make the code that reports failures small: equal strings are one, and like throws share a block.

Blocks that end by calling one handler, or one function that does not return, jump to a single such call. The
arguments in which they differ, such as the line for the traceback, arrive through phis, so nothing is lost.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.flags import NO_RETURN, NOCAPTURE
from jitney.ir.module import Variable
from jitney.ir.ops import CALL, GLOBAL, THROW
from jitney.ir.types import I8
from jitney.opt.operations import passes_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context


def intern_strings(function: Function, context: Context) -> bool:
    """Only where the address cannot be compared: as an argument that is not kept, or on the way out."""
    strings = context.optimizer.strings
    changed = False
    for block in function.blocks:
        for value in block.values:
            if value.op is CALL and value.call_flags() & (NO_RETURN | NOCAPTURE):
                for index, arg in enumerate(value.args):
                    if isinstance(arg, Variable) and _is_string(arg):
                        first = strings.setdefault((arg.data, arg.size, arg.align), arg)
                        if first is not arg:
                            value.set_arg(index, first)
                            changed = True
    return changed


def _is_string(variable: Variable) -> bool:
    return (
        variable.is_constant
        and variable.linkage == "private"
        and variable.value_type.element is I8
        and not (variable.references or variable.section)
    )


def _final_call(block: Block) -> Value | None:
    last = block.values[-1]
    if last.op is ops.UNREACHABLE and len(block.values) > 1:
        last = block.values[-2]
        is_plain = last.op is CALL and not passes_memory(last)
        return last if is_plain and last.call_flags() & NO_RETURN and not last.users else None
    return last if last.op is THROW else None


def share_throws(function: Function, context: Context) -> bool:
    groups: dict[object, list[Value]] = {}
    for block in function.blocks:
        if not block.succs and (call := _final_call(block)) and call.args[0].op is GLOBAL:
            groups.setdefault((call.op, call.args[0], *[arg.type for arg in call.args]), []).append(call)
    alike = [calls for calls in groups.values() if len(calls) > 1]
    for calls in alike:
        _share(function, calls)
    return bool(alike)


def _share(function: Function, calls: list[Value]) -> None:
    first = calls[0]
    shared = function.add_block("throw")
    build = Builder(shared)
    build.where = first.where
    args = [
        column[0] if len(set(column)) == 1 else build.phi(column[0].type, column)
        for column in zip(*[call.args for call in calls])
    ]
    build.emit(first.op, first.type, args, first.aux, first.flags)
    if first.op is CALL:
        build.unreachable()
    for call in calls:
        block = call.block
        block.values[-1].erase()
        call.erase()
        build.at_end(block).jump(shared)
