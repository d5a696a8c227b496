"""Control flow in SSA form, with type inference and reference counting as by-products.

Lowering follows one path at a time and knows, on that path, the type and the IR values of each variable.
A path that is set aside is an `Edge`: an open block and that knowledge. Where edges merge, each
variable takes the join of its types and gets phis. A function that lowers something returns if the
path goes on, and raises `PathEnds` if it does not.

A loop is lowered with the types that enter it. If wider ones come round the back edge, its blocks are
thrown away and it is lowered again. Types only grow, so this ends, nearly always at the second try.

Reference counts belong to IR values, not to variables. `held` is the set of owners on which this
function holds one count; any other owner is borrowed from someone who outlives the call. Copies, views
and tuples share their owner's value and so cost nothing. An owner is released once no variable mentions
it, and a count moves into a phi instead of being retained and released.
"""

from __future__ import annotations

from jitney.frontend.python.types import NEVER, UNBOUND, join
from jitney.frontend.python.values import NOT_BOUND, Typed, owners, widen
from jitney.ir import ops
from jitney.opt.morph.fold import FoldingBuilder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from jitney.frontend.python.runtime.interface import Runtime
    from jitney.frontend.python.types import PyType
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value

_MOST_TRIES = 12
_RESULT = ".result"


class PathEnds(Exception):
    """Nothing after this point runs: the path has returned, raised or jumped."""


class NeverSettles(Exception):
    """A variable gets a wider type in every round of a loop. The arguments are its name and the loop's key."""


class Edge:
    __slots__ = ("block", "variables", "held", "value")

    def __init__(
        self, block: Block, variables: dict[str, Typed], held: frozenset[Value], value: Typed | None
    ) -> None:
        self.block = block
        self.variables = variables
        self.held = held
        self.value = value  # what is returned, raised or computed on this path


class Flow:
    def __init__(self, function: Function, runtime: Runtime) -> None:
        self.function = function
        self.runtime = runtime
        self.b = FoldingBuilder(function.add_block("entry"))
        self.variables: dict[str, Typed] = {}  # a name that starts with a dot is a temporary of ours
        self.held: frozenset[Value] = frozenset()
        self.pinned: frozenset[Value] = frozenset()  # held, and in use by an expression that is under way
        self.threaded: tuple[str, ...] = ()  # variables that any loop lowered now may assign
        self._discarded: set[Block] = set()
        self._loop_heads: dict[object, tuple[dict[str, PyType], set[str]]] = {}
        self._temporaries = 0

    def temporary(self, value: Typed | None = None) -> str:
        """A variable of the compiler's own. It ends at a merge that some path reaches without it."""
        self._temporaries += 1
        name = f".{self._temporaries}"
        if value is not None:
            self.variables[name] = value
        return name

    # Ownership

    def own(self, value: Typed) -> Typed:
        """Take charge of one count on each of the value's owners, as after an allocation."""
        for owner in owners(value):
            if owner in self.held:
                self.runtime.release(self.b, owner)
            elif owner.op is not ops.CONST:
                self.held |= {owner}
        return value

    def retain(self, value: Typed) -> Typed:
        """Add a count for someone else, such as a container. `own(retain(v))` keeps what was loaded from one."""
        for owner in owners(value):
            if owner.op is not ops.CONST:
                self.runtime.retain(self.b, owner)
        return value

    def release(self, value: Typed) -> None:
        """Drop a count that was someone else's."""
        self._release([owner for owner in owners(value) if owner.op is not ops.CONST])

    def _release(self, dropped: Iterable[Value]) -> None:
        for owner in sorted(dropped, key=lambda value: value.id):
            self.runtime.release(self.b, owner)

    def release_unused(self) -> None:
        """Call this between statements, when only variables can still need an owner."""
        if self.held and self.held != self.pinned:
            unused = self.held - self.pinned - _mentioned(self.variables.values())
            self._release(unused)
            self.held -= unused

    def hand_over(self, wanted: Iterable[Value], spare: frozenset[Value]) -> None:
        """Give one count to each wanted owner, out of the spare ones if possible, and release the others."""
        left = set(spare)
        for owner in wanted:
            if owner in left:
                left.remove(owner)
            elif owner.op is not ops.CONST:
                self.runtime.retain(self.b, owner)
        self._release(left)

    def setting(self, **fields: object) -> Setting:
        """Change some attributes for the length of a `with` block."""
        return Setting(self, fields)

    def pinning(self) -> Setting:
        """Keep alive all that is held now, while statements run in the middle of an expression."""
        return Setting(self, {"pinned": self.held})

    # Edges

    def leave(self, value: Typed | None = None) -> Edge:
        """Set the current path aside."""
        return Edge(self.b.block, self.variables, self.held, value)

    def resume(self, edge: Edge) -> None:
        self.b.block, self.variables, self.held = edge.block, edge.variables, edge.held

    def reach(self, action: Callable[..., Typed | None], *arguments: Any) -> list[Edge]:
        """Lower something, and set aside the path after it, if there is one."""
        try:
            return [self.leave(action(*arguments))]
        except PathEnds:
            return []

    def fork(self, condition: Value, probability: float | None = None) -> tuple[list[Edge], list[Edge]]:
        """The paths on which an i1 is true and false. A constant leaves one of the lists empty."""
        if condition.op is ops.CONST:
            return ([self.leave()], []) if condition.aux else ([], [self.leave()])
        yes, no = self.function.add_block(), self.function.add_block()
        self.b.branch(condition, yes, no, probability)
        return [Edge(yes, self.variables, self.held, None)], [Edge(no, dict(self.variables), self.held, None)]

    def current(self, edges: Iterable[Edge]) -> list[Edge]:
        """The edges that do not come from code that was thrown away."""
        return [edge for edge in edges if edge.block not in self._discarded]

    def merge(self, edges: Iterable[Edge], dead: frozenset[str] | None = None) -> Typed:
        """Go on from all of these paths, and give the join of their values.

        Between statements, `dead` names the variables to drop. Within an expression it is None.
        """
        edges = self.current(edges)
        if not edges:
            raise PathEnds
        first = edges[0]
        if len(edges) == 1:
            self.resume(first)
            for name in self.variables.keys() & dead if dead else ():
                del self.variables[name]
            return first.value or NOT_BOUND

        block = self.function.add_block()
        merged: dict[str, Typed] = {}
        counted: list[Value] = []
        names = {name: None for edge in edges for name in edge.variables if not (dead and name in dead)}
        columns = {name: [edge.variables.get(name, NOT_BOUND) for edge in edges] for name in names}
        columns[_RESULT] = [edge.value or NOT_BOUND for edge in edges]
        for name, column in columns.items():
            if column.count(column[0]) == len(column):
                merged[name] = column[0]
            elif name[0] != "." or name is _RESULT or NOT_BOUND not in column:
                merged[name] = self._merge_column(block, edges, column, counted)

        kept = frozenset.intersection(*[edge.held for edge in edges])
        if kept and dead is not None:
            kept &= self.pinned | _mentioned(merged.values())
        for index, edge in enumerate(edges):
            self.b.block = edge.block
            if counted or edge.held:
                self.hand_over([phi.args[index] for phi in counted], edge.held - kept)
            self.b.jump(block)
        result = merged.pop(_RESULT)
        self.b.block, self.variables, self.held = block, merged, kept.union(counted)
        return result

    def _merge_column(
        self, block: Block, edges: list[Edge], column: list[Typed], counted: list[Value]
    ) -> Typed:
        b = self.b
        type = NEVER
        for value in column:
            type = join(type, value.type)
        rows = [widen(b.at_end(edge.block), value, type).parts for edge, value in zip(edges, column)]
        b.block = block
        parts = []
        for index, incoming in enumerate(zip(*rows)):
            part = incoming[0]
            if incoming.count(part) != len(incoming):
                part = b.phi(part.type, incoming)
                if index in type.counted and any(owner in edge.held for owner, edge in zip(incoming, edges)):
                    counted.append(part)
            parts.append(part)
        return Typed(type, parts)

    def follow(self, edges: list[Edge], action: Callable[..., Typed | None], *arguments: Any) -> list[Edge]:
        """`reach`, starting from some paths."""
        try:
            self.merge(edges)
            return [self.leave(action(*arguments))]
        except PathEnds:
            return []

    def choose(
        self,
        condition: Value,
        if_true: Callable[[], Typed | None],
        if_false: Callable[[], Typed | None] = lambda: None,
        probability: float | None = None,
    ) -> Typed:
        """An `if`, whose arms may give values."""
        yes, no = self.fork(condition, probability)
        return self.merge(self.follow(yes, if_true) + self.follow(no, if_false))

    # Loops

    def repeat(
        self,
        body: Callable[[], object],
        assigned: Iterable[str],
        dead: frozenset[str] = frozenset(),
        key: object = None,
    ) -> None:
        """Run `body` again and again. It leaves by setting paths aside, so no path is current afterwards.

        Loops with the same `key` start from the types that the last one settled on.
        """
        entry = self.leave()
        steady = {name: value for name, value in entry.variables.items() if name not in dead}
        types, counted = self._loop_heads.get(key) or ({}, set())
        changing = [name for name in dict.fromkeys((*assigned, *self.threaded)) if name not in dead]
        types = {name: types.get(name, NEVER) for name in changing}
        for name in changing:
            steady.pop(name, None)
        kept = entry.held & (self.pinned | _mentioned(steady.values())) if entry.held else entry.held
        _grow(types, counted, entry)
        for _ in range(_MOST_TRIES):
            mark = len(self.function.blocks)
            header = self.b.block = self.function.add_block("loop")
            heads = {name: self._open_phis(name, type) for name, type in types.items()}
            phis = [owner for name in heads if name in counted for owner in owners(heads[name])]
            self.variables, self.held = steady | heads, kept.union(phis)
            with self.setting(pinned=kept):
                back = self.reach(body)  # type: ignore[arg-type]
            if not back or not _grow(types, counted, back[0]):
                break
            self.discard(mark)
        else:
            raise NeverSettles(max(types, key=lambda name: len(types[name].name)), key)
        if key is not None:
            self._loop_heads[key] = types, counted
        for edge in (entry, *back):
            self.b.block = edge.block
            for name, head in heads.items():
                for phi, part in zip(
                    head.parts, widen(self.b, edge.variables.get(name, NOT_BOUND), head.type).parts
                ):
                    phi.add_arg(part)
            self.hand_over([phi.args[-1] for phi in phis], edge.held - kept)
            self.b.jump(header)

    def _open_phis(self, name: str, type: PyType) -> Typed:
        phis = [self.b.phi(part) for part in type.parts]
        if name[0] != ".":
            for phi in phis:
                phi.name = name
        return NOT_BOUND if type is UNBOUND else Typed(type, phis)

    def discard(self, mark: int) -> None:
        """Throw away the blocks that were made since the function had `mark` of them."""
        blocks = self.function.blocks
        for block in blocks[mark:]:
            for value in (*block.phis, *block.values):
                value.erase()
        self._discarded.update(blocks[mark:])
        del blocks[mark:]


class Setting:
    __slots__ = ("_target", "_fields")

    def __init__(self, target: object, fields: dict[str, object]) -> None:
        self._target = target
        self._fields = fields

    def __enter__(self) -> None:
        for name, value in self._fields.items():
            self._fields[name] = getattr(self._target, name)
            setattr(self._target, name, value)

    def __exit__(self, *details: object) -> None:
        self.__enter__()


def _mentioned(values: Iterable[Typed]) -> set[Value]:
    return {value.parts[index] for value in values for index in value.type.counted}


def _grow(types: dict[str, PyType], counted: set[str], edge: Edge) -> bool:
    """Make room at a loop's head for what an edge brings. Returns whether anything had to change."""
    grown = False
    for name, old in types.items():
        value = edge.variables.get(name, NOT_BOUND)
        types[name] = join(old, value.type)
        if types[name] is not old:
            grown = True
        if name not in counted and not edge.held.isdisjoint(owners(value)):
            counted.add(name)
            grown = True
    return grown
