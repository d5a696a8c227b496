"""The `operator` module: each operation of the language as a function."""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules.numbers.arithmetic import IN_PYTHON
from jitney.frontend.python.rules.numbers.conversions import as_index
from jitney.frontend.python.values import boolean, integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.frontend.python.values import Typed

_OTHERS: dict[str, Callable[..., Typed | None]] = {
    "abs": lambda cx, value, /: cx.call("builtins.abs", value),
    "contains": lambda cx, container, item, /: boolean(operators.contains(cx, container, item)),
    "getitem": lambda cx, container, index, /: operators.get_item(cx, container, index),
    "index": lambda cx, value, /: integer(as_index(cx, value)),
    "invert": lambda cx, value, /: operators.unary(cx, "~", value),
    "matmul": lambda cx, left, right, /: operators.binary(cx, "@", left, right),
    "neg": lambda cx, value, /: operators.unary(cx, "-", value),
    "not_": lambda cx, value, /: boolean(cx.b.not_(operators.truth(cx, value))),
    "pos": lambda cx, value, /: operators.unary(cx, "+", value),
    "truth": lambda cx, value, /: boolean(operators.truth(cx, value)),
}


def _binary(op: str) -> Callable[..., Typed]:
    return lambda cx, left, right, /: operators.binary(cx, op, left, right)


for _op, _function in IN_PYTHON.items():
    emitter(f"operator.{_function.__name__}", unions=True)(_binary(_op))
for _name, _action in _OTHERS.items():
    emitter(f"operator.{_name}", unions=True)(_action)
