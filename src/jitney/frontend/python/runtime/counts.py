"""Remove reference counting that cancels out.

    row = load rows[i]; retain(row); x = load row[j]; release(row)    becomes    row = load rows[i]; x = load row[j]

A retain can go, with the release that follows it on each path, if nothing between them could free a block.
Only a call can. A path that fails needs no release, since a failure frees everything.
"""

from __future__ import annotations

from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module
    from jitney.ir.values import Block, Value

# These free nothing that a value can own.
_HARMLESS = ("jitney.retain", "jitney.allocate", "jitney.reserve", "jitney.add_entry")
_FARTHEST = 200  # instructions; it keeps the search linear


def cancel_counts(module: Module) -> None:
    retain = module.globals.get("jitney.retain")
    for function in module.functions() if retain else ():
        retains = [
            (value, position)
            for block in function.blocks
            for position, value in enumerate(block.values)
            if value.op is ops.CALL and value.args[0] is retain
        ]
        for call, position in (*retains, *reversed(retains)):  # one pair may stand in the way of another
            releases = _matching_releases(call, position) if call.op is ops.CALL else None
            for each in (call, *releases) if releases else ():
                each.erase()
        function.sweep()


def _matching_releases(retain: Value, position: int) -> list[Value] | None:
    releases: list[Value] = []
    pending: list[tuple[Block, int]] = [(retain.block, position + 1)]
    entered: set[Block] = set()
    left: set[Block] = set()
    budget = _FARTHEST
    for block, start in pending:
        for value in block.values[start : start + budget]:
            budget -= 1
            if (
                value.op is ops.CALL
                and value.args[0].name == "jitney.release"
                and value.args[1] is retain.args[1]
            ):
                releases.append(value)
                break
            if _may_free(value) or value.op is ops.RETURN or not budget:
                return None
        else:
            left.add(block)
            pending += [(succ, 0) for succ in block.succs if succ not in entered]
            entered.update(block.succs)
    is_only_way_in = retain.block not in entered and all(left.issuperset(block.preds) for block in entered)
    return releases if is_only_way_in and budget > 0 else None


def _may_free(value: Value) -> bool:
    return value.op is ops.CALL and value.args[0].name not in _HARMLESS and value.has_effect()
