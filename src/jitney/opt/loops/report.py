"""Remarks on the checks that are left once every pass has had its turn, and what would remove each."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.loops import loops
from jitney.opt.passes import UNCHECKED_INDEX, WRAPPING
from jitney.opt.ranges.simplify import describe_check

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_SOURCES_SEARCHED = 16
_REMEDIES = {ops.CHECKED_INDEX: UNCHECKED_INDEX, ops.CHECK: ""}  # any other check is of arithmetic


def _reasons(context: Context) -> dict[int, str]:
    reasons: dict[int, str] = context.notes.setdefault("why checks stay", {})  # type: ignore[assignment]
    return reasons


def note_reason(context: Context, loop: SimpleLoop, reason: str) -> None:
    """Record why a loop was not cloned."""
    if context.remarks is not None:
        _reasons(context).update((value.where, reason) for value in loop.instructions() if value.op.fails)


def report_checks(function: Function, context: Context) -> bool:
    if context.remarks is None:
        return False
    innermost = loops(function).innermost
    found: dict[tuple[int, str], str] = {}
    for block in function.blocks:
        for value in block.values:
            if value.op.fails and value.op is not ops.POLL and not block.cold:
                reason = _reason(value, innermost.get(block), context)
                found[value.where, f"{describe_check(value)} stays: {reason}"] = _REMEDIES.get(
                    value.op, WRAPPING
                )
    for (where, text), remedy in found.items():
        context.remark(where, "check kept", text, remedy)
    return False


def _reason(check: Value, loop: Loop | None, context: Context) -> str:
    if loop is None:
        return "nothing before it shows that it passes, and it is not in a loop"
    sources = check.args[: 1 if check.op in _REMEDIES else 2]
    for value in sources:
        if value.block in loop.blocks and len(sources) < _SOURCES_SEARCHED:
            if value.op is ops.LOAD:
                return "it depends on a value that the loop reads from memory"
            if value.op is not ops.PHI:
                sources += value.args
    if loop.children:
        return "it is in an outer loop, where it costs little"
    return _reasons(context).get(check.where, "it depends on a value that does not change by a fixed step")
