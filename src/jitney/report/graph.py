"""Draw a flow graph so that it stays readable at any size.

Blocks stand in one column, in the order of the code, so that falling through is a short straight arrow.
Forward jumps run down the right side and backward jumps up the left, each in the innermost lane that is
free, and so no edge ever crosses a block. A loop is a frame around its blocks.
"""

from __future__ import annotations

from itertools import groupby
from math import log1p
from typing import TYPE_CHECKING, Any

from jitney.ir import ops
from jitney.ir.loops import loops

if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value

_WIDTH, _HEIGHT, _STEP = 300, 44, 72
_INSET, _LANE, _MARGIN = 7, 12, 24
_MOST_LANES = 24


def draw_graph(function: Function, lines: list[tuple[str, Value | None]]) -> dict[str, Any]:
    """`lines` is the function's text, so that each block can point at its rows."""
    blocks, nest = function.blocks, loops(function)
    number = {block: index for index, block in enumerate(blocks)}
    rows: dict[Block, list[int]] = {block: [] for block in blocks}
    for row, (_, value) in enumerate(lines):
        if value:
            rows[value.block].append(row)
    deepest = max([loop.depth for loop in nest.all], default=0)
    jumps = [(number[block], number[succ]) for block in blocks for succ in block.succs]
    left = _lanes([jump for jump in jumps if jump[1] <= jump[0]])
    right = _lanes([jump for jump in jumps if jump[1] > jump[0] + 1])
    clearance = _INSET * deepest + _LANE
    x = _MARGIN + clearance + _LANE * max(left.values(), default=0)
    heaviest = log1p(max(block.weight for block in blocks)) or 1.0
    return {
        "width": x + _WIDTH + clearance + _LANE * max(right.values(), default=0) + _MARGIN,
        "height": _top(len(blocks)),
        "blocks": [
            {
                "box": (x, _top(index), _WIDTH, _HEIGHT),
                "name": block.name,
                "detail": f"{len(block.phis) + len(block.values)} instructions" + _checks(block),
                "weight": _weight(block),
                "heat": log1p(block.weight) / heaviest,
                "cold": block.cold,
                "rows": (rows[block][0] - 1, rows[block][-1]),
            }
            for index, block in enumerate(blocks)
        ],
        "loops": [
            _frame(x, _INSET * (deepest + 1 - loop.depth), run)
            for loop in reversed(nest.all)
            for run in _runs(sorted([number[block] for block in loop.blocks]))
        ],
        "edges": [
            {
                "path": _path(x, clearance, jump, left.get(jump), right.get(jump)),
                "ends": jump,
                "kind": _edge_kind(blocks, *jump),
            }
            for jump in jumps
        ],
    }


def _runs(indexes: list[int]) -> list[list[int]]:
    """Rising numbers, cut wherever one is missing."""
    groups = groupby(enumerate(indexes), lambda pair: pair[1] - pair[0])
    return [[index for _, index in run] for _, run in groups]


def _edge_kind(blocks: list[Block], source: int, target: int) -> str:
    if blocks[source].cold or blocks[target].cold:
        return "cold"
    return "back" if target <= source else ""


def _top(index: int) -> int:
    return _MARGIN + index * _STEP


def _weight(block: Block) -> str:
    if block.cold:
        return "cold"
    return f"{block.weight:,.0f}x" if block.weight >= 10 else f"{block.weight:.2g}x"


def _checks(block: Block) -> str:
    checks = sum(value.op.fails and value.op is not ops.POLL for value in block.values)
    return f", {checks} {'check' if checks == 1 else 'checks'}" if checks else ""


def _frame(x: int, room: int, indexes: list[int]) -> tuple[int, int, int, int]:
    above = min(4 + room // 3, (_STEP - _HEIGHT) // 2 - 1)
    return (
        x - room,
        _top(indexes[0]) - above,
        _WIDTH + 2 * room,
        (len(indexes) - 1) * _STEP + _HEIGHT + 2 * above,
    )


def _lanes(jumps: list[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """All jumps to one block share a lane, and short jumps get the inner lanes."""
    spans: dict[int, tuple[int, int]] = {}
    for source, target in jumps:
        low, high = spans.get(target, (target, target))
        spans[target] = min(low, source), max(high, source)
    taken = [0] * _MOST_LANES  # for each lane, the blocks that it passes, as bits
    lane_of = {}
    for target, (low, high) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
        passed = (2 << high) - (1 << low)
        lane = lane_of[target] = next(
            (lane for lane, used in enumerate(taken) if not used & passed), _MOST_LANES - 1
        )
        taken[lane] |= passed
    return {jump: lane_of[jump[1]] for jump in jumps}


def _path(x: int, clearance: int, jump: tuple[int, int], left: int | None, right: int | None) -> str:
    start, end = _top(jump[0]) + _HEIGHT - 12, _top(jump[1]) + 12
    if left is not None:
        return f"M{x} {start}H{x - clearance - left * _LANE}V{end}H{x}"
    if right is not None:
        return f"M{x + _WIDTH} {start}H{x + _WIDTH + clearance + right * _LANE}V{end}H{x + _WIDTH}"
    return f"M{x + _WIDTH // 2} {start + 12}V{end - 12}"
