"""Which values are live where, by backward data flow over sets.

`solve` knows nothing of what a block or a value is, so it serves machine code as well as the IR.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, TypeVar

    T = TypeVar("T")


def solve(
    order: Sequence[Any],
    defined: Mapping[Any, set[T]],
    live_in: dict[Any, set[T]],
    live_out: dict[Any, set[T]],
) -> None:
    """Grow the sets to their fixed point. `order` is a reverse postorder of blocks that have `preds`.

    `live_in` starts as what each block reads before defining it, and `live_out` as what it hands to phis.
    """
    changed = set(order)
    while changed:
        for block in reversed(order):
            if block in changed:
                changed.remove(block)
                needed = live_in[block]
                needed |= live_out[block] - defined[block]
                for pred in block.preds:
                    if not needed <= live_out[pred]:
                        live_out[pred] |= needed
                        changed.add(pred)
