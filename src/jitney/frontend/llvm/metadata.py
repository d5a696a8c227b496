"""The few kinds of metadata that help the optimizer. Metadata is advice, so odd nodes are ignored."""

from __future__ import annotations

from jitney.frontend.llvm import limits
from jitney.frontend.llvm.attributes import range_flags
from jitney.ir import flags
from jitney.ir.attributes import Access, AliasTag, AliasType
from jitney.ir.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # An item is a string, an integer constant, the number of another node, or None for anything else.
    Node = list[str | Value | int | None]

_LOAD_FLAGS = {
    "nonnull": flags.NONNULL,
    "invariant.load": flags.INVARIANT,
    "jitney.dereferenceable": flags.DEREFERENCEABLE,
}


class Metadata:
    __slots__ = ("_read", "_accesses", "_tags", "_alias_types", "_distinct_types", "_nodes")

    def __init__(self, read: Callable[[int], Node]) -> None:
        self._read = read
        self._nodes: dict[int, Node] = {}
        self._accesses: dict[tuple[int, int | None], Access] = {}
        self._tags: dict[int, AliasTag | None] = {}
        self._alias_types: dict[int, AliasType | None] = {}
        self._distinct_types: dict[object, AliasType] = {}  # text may spell one node out under two numbers

    def _node(self, number: int) -> Node:
        if number not in self._nodes:
            self._nodes[number] = self._read(number)
        return self._nodes[number]

    def access(self, align: int, tbaa: int | None) -> Access:
        found = self._accesses.get((align, tbaa))
        if found is None:
            if tbaa is not None and tbaa not in self._tags:
                self._tags[tbaa] = self._tag(tbaa)
            tag = None if tbaa is None else self._tags[tbaa]
            found = self._accesses[align, tbaa] = Access(limits.check_alignment(align), tag)
        return found

    def _tag(self, number: int) -> AliasTag | None:
        match self._node(number):
            case [int(base_number), int(scalar_number), Value(aux=int(offset)), *_]:
                base, scalar = self._alias_type(base_number, 0), self._alias_type(scalar_number, 0)
                return AliasTag(base, scalar, offset) if base and scalar else None
        return None

    def _alias_type(self, number: int, depth: int) -> AliasType | None:
        if number in self._alias_types or depth > limits.NESTING:
            return self._alias_types.get(number)
        self._alias_types[number] = None  # which also ends a cycle
        node = self._node(number)
        if not node or not isinstance(node[0], str):
            return None
        members = []
        for position in range(1, len(node), 2):
            item = node[position]
            member = self._alias_type(item, depth + 1) if isinstance(item, int) else None
            if member is None:
                return None
            offset = node[position + 1] if position + 1 < len(node) else None
            members.append((offset.aux if isinstance(offset, Value) else 0, member))
        made = self._distinct_types.setdefault((node[0], *members), AliasType(node[0], tuple(members)))
        self._alias_types[number] = made
        return made

    def probability(self, number: int) -> float | None:
        """The chance that a two-way branch with these weights takes its first way."""
        match self._node(number):
            case ["branch_weights", *_, Value(aux=int(taken)), Value(aux=int(other))] if taken + other:
                return taken / (taken + other)
        return None

    def load_flags(self, kind: str, number: int) -> int:
        if kind == "range":
            match self._node(number):
                case [Value() as low, Value() as high]:
                    return range_flags(low.aux, high.aux, low.type)
        return _LOAD_FLAGS.get(kind, 0)
