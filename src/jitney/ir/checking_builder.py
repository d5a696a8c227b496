"""`jitney.ir.Builder`: the builder that users get, which reports their mistakes.

An instruction is checked as it is made, so that the traceback leads to the line that made it. What needs the whole
function, such as phis and dominance, is checked when it is first compiled. The compiler's own builder pays for neither.
"""

from __future__ import annotations

from jitney.errors import VerifyError
from jitney.ir import builder
from jitney.ir.type_rules import check_types
from jitney.ir.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from jitney.ir.ops import Op
    from jitney.ir.types import Type
    from jitney.ir.values import Block


class Builder(builder.Builder):
    """Adds instructions to the end of `block`. A number may stand for the right operand of arithmetic."""

    __slots__ = ()

    def __init__(self, block: Block) -> None:
        super().__init__(block)
        block.function.needs_check = True

    def binary(self, op: Op, left: Value, right: Value | int, flags: int = 0) -> Value:
        _check_operands(op, [left])
        return super().binary(op, left, right, flags)

    def emit(self, op: Op, type: Type, args: list[Value], aux: Any = None, flags: int = 0) -> Value:
        self._admit(op, args)
        value = super().emit(op, type, args, aux, flags)
        try:
            check_types(value)
        except VerifyError as error:
            value.erase()
            self.block.function.sweep()
            raise self._error(error.message) from None
        return value

    def terminate(self, op: Op, args: list[Value], succs: Iterable[Block] = (), aux: Any = None) -> Value:
        self._admit(op, args)
        return super().terminate(op, args, succs, aux)

    def _admit(self, op: Op, args: list[Value]) -> None:
        _check_operands(op, args)
        values = self.block.values
        if self.position is None and values and values[-1].op.ends_block:
            raise self._error(f"{op} cannot follow {values[-1].op}, which ends its block")
        self.block.function.needs_check = True

    def _error(self, message: str) -> Exception:
        function = self.block.function
        return function.module.error(VerifyError, self.where, f"in @{function.name}: {message}")


def _check_operands(op: Op, args: list[Value]) -> None:
    for arg in args:
        if not isinstance(arg, Value):
            raise TypeError(
                f"{op} needs a value, not {arg!r}; `constant(type, number)` makes one of a number"
            )
