"""Remove reference counting that cancels out.

    row = load rows[i]; retain(row); x = load row[j]; release(row)    becomes    row = load rows[i]; x = load row[j]

A retain and a later release of the same owner can both go if nothing between them could free a block, and
only a call can. A failed check between them does no harm, since it frees everything.
"""

from __future__ import annotations

from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module
    from jitney.ir.values import Block, Value


def cancel_counts(module: Module) -> None:
    retain, release = module.globals.get("jitney.retain"), module.globals.get("jitney.release")
    if retain is not None and release is not None:
        for function in module.functions():
            for block in function.blocks:
                _cancel_in(block, retain, release)
            function.sweep()


def _cancel_in(block: Block, retain: Value, release: Value) -> None:
    retained: dict[Value, Value] = {}  # by owner, since the last call that might free
    for call in block.values:
        if call.op is not ops.CALL:
            continue
        callee = call.args[0]
        if callee is retain:
            retained[call.args[1]] = call
        elif callee is release and call.args[1] in retained:
            retained.pop(call.args[1]).erase()
            call.erase()
        elif call.has_effect():
            retained.clear()
