"""Dominators, loops and liveness against their definitions, on random flow graphs."""

import random
from itertools import pairwise

import pytest

from jitney.ir import I64, Builder, Module
from jitney.ir.dominators import dominators, reverse_postorder
from jitney.ir.edit import remove_unreachable, split_edge
from jitney.ir.liveness import solve
from jitney.ir.loops import loops


def random_function(seed):
    rng = random.Random(seed)
    function = Module().add_function("f", I64, [I64])
    blocks = [function.add_block() for _ in range(rng.randint(2, 14))]
    for block in blocks:
        build = Builder(block)
        targets = rng.sample(blocks[1:], min(rng.choice((0, 1, 2, 2, 3)), len(blocks) - 1))
        if targets:
            build.switch(function.params[0], targets[0], enumerate(targets[1:]))
        else:
            build.ret(build.constant(I64, 0))
    remove_unreachable(function)
    return function


def reached(start, without=None, edges="succs"):
    found = [start] if start is not without else []
    for block in found:
        found += [other for other in getattr(block, edges) if other is not without and other not in found]
    return set(found)


@pytest.mark.parametrize("seeds", [range(200), range(200, 400)], ids=str)
def test_random_graphs(seeds):
    for function in map(random_function, seeds):
        blocks, tree = function.blocks, dominators(function)
        dominated = {block: set(blocks) - reached(blocks[0], without=block) for block in blocks}
        for block in blocks:
            assert {other for other in blocks if tree.dominates(block, other)} == dominated[block]
            beyond = {succ for below in dominated[block] for succ in below.succs} - (
                dominated[block] - {block}
            )
            assert set(tree.frontiers()[block]) == {join for join in beyond if len(join.preds) > 1}
        bodies = {
            header: {header}.union(*(reached(latch, header, "preds") for latch in latches))
            for header in blocks
            if (latches := [pred for pred in header.preds if pred in dominated[header]])
        }
        assert {loop.header: set(loop.blocks) for loop in loops(function).all} == bodies
        for block in blocks:
            assert loops(function).depth(block) == sum(block in body for body in bodies.values())


def test_a_value_is_live_where_a_path_leads_to_a_use_and_passes_no_definition():
    for function in map(random_function, range(100)):
        order = reverse_postorder(function)
        home, user = order[len(order) // 3], order[-1]
        defined = {block: {"x"} if block is home else set() for block in order}
        live_in = {block: {"x"} if block is user and block is not home else set() for block in order}
        solve(order, defined, live_in, {block: set() for block in order})
        assert {block for block in order if live_in[block]} == reached(user, home, "preds")


def test_analyses_last_until_an_edge_changes():
    function = next(function for function in map(random_function, range(50)) if len(function.blocks) > 2)
    tree = dominators(function)
    assert dominators(function) is tree
    middle = split_edge(function.blocks[0], function.blocks[0].succs[0])
    assert dominators(function).parent[middle] is function.blocks[0]


def test_a_long_chain_needs_no_recursion():
    function = Module().add_function("f", I64, [I64])
    blocks = [function.add_block() for _ in range(20_000)]
    for block, following in pairwise(blocks[:-1]):
        Builder(block).branch(function.params[0], following, blocks[-1])
    assert dominators(function).parent[blocks[-1]] is blocks[0]
    assert dominators(function).depth[blocks[-2]] == len(blocks) - 2
