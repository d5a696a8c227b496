"""Estimate how often each block runs, for layout and register allocation.

Edge probabilities come from the branch's own metadata, or else from heuristics (Ball and Larus, "Branch
Prediction for Free", 1993): failure is rare, loops go round, and values are seldom equal. Weights then flow
from the entry; a loop multiplies them by the number of times that it is expected to go round (Wu and Larus,
"Static Branch Frequency and Program Profile Analysis", 1994).

A block is cold if it is a handler, can only end in a throw or an abort, or is only reached from cold blocks,
or if an earlier pass has said so.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.dominators import reverse_postorder
from jitney.ir.flags import COLD
from jitney.ir.loops import loops
from jitney.ir.ops import BRANCH, CALL, CONST, INVOKE, SWITCH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.ir.loops import Loop, Loops
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_TO_COLD = 1 / 4096
_LEAVES_LOOP = 1 / 16
_MOST_ITERATIONS = 64.0
_HEAVIEST = 1e30
_FAILURES = (ops.THROW, ops.UNREACHABLE, ops.RESUME)
_LIKELY, _UNLIKELY = 0.625, 0.375
_SIGN_TESTS = {"eq": _UNLIKELY, "ne": _LIKELY, "slt": _UNLIKELY, "sgt": _LIKELY}
_FLOAT_TESTS = {"oeq": _UNLIKELY, "une": _LIKELY, "uno": 1 / 64, "ord": 63 / 64}


def weigh_blocks(function: Function, context: Context) -> bool:
    function.analyses[weigh] = weigh(function)
    return False


def weigh(function: Function) -> dict[Block, list[float]]:
    """Set `weight` and `cold` of every block. Returns the probability of going to each successor."""
    order = reverse_postorder(function)
    if len(order) == 1:
        order[0].weight, order[0].cold = 1.0, False
        return {order[0]: []}
    nest = loops(function)
    _mark_cold(order)
    exits = _count_exits(nest)
    chances = {block: _probabilities(block, nest, exits) for block in order}
    iterations: dict[Block, float] = {}
    for loop in nest.all:
        comes_back = _spread(loop.blocks, chances, iterations)
        iterations[loop.header] = 1 / max(1 - comes_back, 1 / _MOST_ITERATIONS)
    _spread(order, chances, iterations)
    return chances


def _mark_cold(order: list[Block]) -> None:
    cold: set[Block] = set()
    for block in order[:0:-1]:
        values = block.values
        is_failure = values[-1].op in _FAILURES or values[0].op is ops.LANDING_PAD
        if block.cold or is_failure or (block.succs and cold.issuperset(block.succs)):
            cold.add(block)
        else:
            for value in values:
                if (value.op is CALL or value.op is INVOKE) and value.call_flags() & COLD:
                    cold.add(block)
    warm = {order[0]}
    for block in order:
        block.cold = block in cold or (bool(block.preds) and warm.isdisjoint(block.preds))
        if not block.cold:
            warm.add(block)


def _count_exits(nest: Loops) -> dict[Loop, int]:
    exits = dict.fromkeys(nest.all, 0)
    for block, loop in nest.innermost.items():
        for succ in block.succs:
            if succ not in loop.blocks and not succ.cold:
                exits[loop] += 1
    return exits


def _probabilities(block: Block, nest: Loops, exits: dict[Loop, int]) -> list[float]:
    succs = block.succs
    if len(succs) < 2:
        return [1.0] * len(succs)
    last = block.values[-1]
    if last.op is BRANCH and last.aux is not None:
        chance = min(max(last.aux, _TO_COLD), 1 - _TO_COLD)
        return [chance, 1 - chance]
    shares = [1.0] * len(succs)
    if last.op is BRANCH:
        shares[0] = _chance_of(last.args[0])
        shares[1] = 1 - shares[0]
    elif last.op is SWITCH:
        for index in last.aux.values():
            shares[index] += 1 / len(last.aux)
    loop = nest.innermost.get(block)
    for index, succ in enumerate(succs):
        if succ.cold:
            shares[index] = _TO_COLD
        elif loop and succ not in loop.blocks:
            shares[index] = shares[index - 1] * _LEAVES_LOOP / exits[loop]
    total = sum(shares)
    return [share / total for share in shares]


def _chance_of(condition: Value) -> float:
    if condition.op is ops.ICMP:
        right = condition.args[1]
        if right.type.is_ptr:
            return _SIGN_TESTS.get(condition.aux, 0.5) if condition.aux in ("eq", "ne") else 0.5
        is_bit_test = condition.args[0].op is ops.AND
        if right.op is CONST and right.aux in (0, right.type.mask) and not is_bit_test:
            return _SIGN_TESTS.get(condition.aux, 0.5)
    elif condition.op is ops.FCMP:
        return _FLOAT_TESTS.get(condition.aux, 0.5)
    return 0.5


def _spread(
    blocks: Iterable[Block], chances: dict[Block, list[float]], iterations: dict[Block, float]
) -> float:
    """Let a weight of 1 flow forward from the first block. Returns how much of it comes back there."""
    first = next(iter(blocks))
    arriving = {first: 1.0}
    for block in blocks:
        weight = block.weight = min(arriving.pop(block, 0.0) * iterations.get(block, 1.0), _HEAVIEST)
        for succ, chance in zip(block.succs, chances[block]):
            arriving[succ] = arriving.get(succ, 0.0) + weight * chance
    return arriving.get(first, 0.0)
