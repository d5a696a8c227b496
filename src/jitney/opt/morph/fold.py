"""A builder that applies the rewrite rules to each instruction as it is made, as LuaJIT's does."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.values import Value
from jitney.opt.morph.rules import RULES_BY_SHAPE, find_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.ir.types import Type
    from jitney.ir.values import Block

_DEEPEST_FOLD = 32  # a rule may build what it applies to again, once for each link of a long chain


class FoldingBuilder(Builder):
    """What it returns may be a constant or an older value. For a check that cannot fail, it is `true`."""

    __slots__ = ("_depth",)

    def __init__(self, block: Block) -> None:
        super().__init__(block)
        self._depth = 0

    def emit(self, op: ops.Op, type: Type, args: list[Value], aux: Any = None, flags: int = 0) -> Value:
        value = Value(op, type, args, aux, flags, self.block, self.where)
        if args and self._depth < _DEEPEST_FOLD:
            self._depth += 1
            folded = self.fold(value)
            self._depth -= 1
            if folded is not None and folded is not value:
                for arg in value.args:
                    arg.users.pop(value, None)
                return folded
        if self.position is None:
            self.block.values.append(value)
        else:
            self.block.values.insert(self.position, value)
            self.position += 1
        return value

    def fold(self, value: Value) -> Value | None:
        """Rewrite an instruction that has operands and belongs at the builder's place.

        Gives its replacement, or itself if it only changed in place, or None if no rule applies.
        """
        result = None
        while True:
            args = value.args
            first = args[0]
            second = args[1] if len(args) > 1 else first
            shape = (value.op, first.op, second.op, value.type.is_vector)
            rules = RULES_BY_SHAPE.get(shape)
            for apply in find_rules(shape) if rules is None else rules:
                outcome = apply(self, value, first, second)
                if outcome is not None:
                    break
            else:
                return result
            if outcome is not value:
                return outcome
            result = value
