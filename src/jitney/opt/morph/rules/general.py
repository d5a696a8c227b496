"""Rules that hold for whole classes of operations."""

from __future__ import annotations

from jitney.ir.ops import CONST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.ops import Op
    from jitney.ir.values import Value
    from jitney.opt.morph.rules import Rule


def universal_rules(op: Op, first: Op, second: Op) -> list[Rule]:
    return [constant_to_the_right] if op.commutes and first is CONST and second is not CONST else []


def constant_to_the_right(build: Builder, value: Value, left: Value, right: Value) -> Value:
    value.args[:2] = right, left
    return value
