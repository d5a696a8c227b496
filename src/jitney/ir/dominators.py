"""Block order and dominance, cached until the flow graph changes. Unreachable blocks are left out.

Immediate dominators come from Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related
Problems", 2005), which stays near linear even where thousands of blocks branch to one.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block


class _Search:
    """One depth-first search of the flow graph."""

    __slots__ = ("preorder", "numbers", "parents", "reverse_postorder")

    def __init__(self, entry: Block) -> None:
        self.preorder = [entry]
        self.numbers = numbers = {entry: 0}
        self.parents = [0]
        postorder = []
        # The last successor is searched first, so that reverse postorder has the first one first.
        stack = [(entry, reversed(entry.succs))]
        while stack:
            block, succs = stack[-1]
            for succ in succs:
                if succ not in numbers:
                    numbers[succ] = len(numbers)
                    self.preorder.append(succ)
                    self.parents.append(numbers[block])
                    stack.append((succ, reversed(succ.succs)))
                    break
            else:
                postorder.append(block)
                stack.pop()
        self.reverse_postorder = postorder[::-1]


def _search(function: Function) -> _Search:
    found: _Search | None = function.analyses.get(_Search)
    if found is None:
        found = function.analyses[_Search] = _Search(function.blocks[0])
    return found


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each before all that it dominates. Do not change the list."""
    return _search(function).reverse_postorder


def _immediate_dominators(search: _Search) -> list[int]:
    """By preorder number."""
    total = len(search.preorder)
    semi = list(range(total))
    lowest = list(range(total))  # the least semidominator on the compressed path to each block
    ancestors = list(search.parents)
    for number in range(total - 1, 0, -1):
        least = search.parents[number]
        for pred in search.preorder[number].preds:
            start = search.numbers.get(pred, number)
            if start > number:
                path = []
                node = start
                while ancestors[node] > number:
                    path.append(node)
                    node = ancestors[node]
                for below in reversed(path):
                    if lowest[node] < lowest[below]:
                        lowest[below] = lowest[node]
                    ancestors[below] = ancestors[node]
                    node = below
                start = lowest[start]
            if start < least:
                least = start
        semi[number] = lowest[number] = least
    dominator = list(search.parents)
    for number in range(1, total):
        candidate = dominator[number]
        while candidate > semi[number]:
            candidate = dominator[candidate]
        dominator[number] = candidate
    return dominator


class Dominators:
    __slots__ = ("order", "parent", "children", "depth", "_first", "_size", "_frontiers")

    def __init__(self, function: Function) -> None:
        search = _search(function)
        blocks = search.preorder
        self.order = order = search.reverse_postorder
        # The entry block is its own parent.
        self.parent = parent = dict(zip(blocks, map(blocks.__getitem__, _immediate_dominators(search))))
        self.children: dict[Block, list[Block]] = {block: [] for block in order}  # in reverse postorder
        self.depth = depth = {order[0]: 0}
        self._size = size = dict.fromkeys(order, 1)
        self._first = first = {order[0]: 0}  # a block's subtree is the numbers from here, `_size` of them
        self._frontiers: dict[Block, list[Block]] | None = None
        for block in order[:0:-1]:
            size[parent[block]] += size[block]
        for block in order[1:]:
            above = parent[block]
            siblings = self.children[above]
            first[block] = first[siblings[-1]] + size[siblings[-1]] if siblings else first[above] + 1
            depth[block] = depth[above] + 1
            siblings.append(block)

    def dominates(self, above: Block, below: Block) -> bool:
        """Every block dominates itself."""
        return 0 <= self._first[below] - self._first[above] < self._size[above]

    def common(self, first: Block, second: Block) -> Block:
        """The nearest block that dominates both."""
        if self.depth[first] > self.depth[second]:
            first, second = second, first
        while not self.dominates(first, second):
            first = self.parent[first]
        return first

    def frontiers(self) -> dict[Block, list[Block]]:
        """For each block, the joins where its dominance ends."""
        if self._frontiers is None:
            frontiers: dict[Block, list[Block]] = {block: [] for block in self.order}
            self._frontiers = frontiers
            for join in self.order:
                if len(join.preds) > 1:
                    for block in join.preds:
                        while (
                            block in frontiers
                            and block is not self.parent[join]
                            and frontiers[block][-1:] != [join]
                        ):
                            frontiers[block].append(join)
                            block = self.parent[block]
        return self._frontiers


def dominators(function: Function) -> Dominators:
    found: Dominators | None = function.analyses.get(Dominators)
    if found is None:
        found = function.analyses[Dominators] = Dominators(function)
    return found
