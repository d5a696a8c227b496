"""The selection rules, and the parts of rules, that are the same for every target."""

from __future__ import annotations

from jitney.codegen.code import Demands
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from jitney.codegen.code import Virtual
    from jitney.codegen.selector import Selector
    from jitney.ir.values import Value

    Rule = Callable[[Any, Value], None]
    R = TypeVar("R", bound=Rule)


class Rules(dict["ops.Op", "Rule"]):
    """A target's rules by opcode. Call it to get a decorator that adds one."""

    def __init__(self) -> None:
        super().__init__(
            {
                ops.JUMP: _jump,
                ops.LANDING_PAD: _landing_pad,
                ops.STACK_SAVE: _save_stack,
                ops.STACK_RESTORE: _restore_stack,
            }
        )

    def __call__(self, *covered: ops.Op) -> Callable[[R], R]:
        def register(function: R) -> R:
            self.update(dict.fromkeys(covered, function))
            return function

        return register


def _jump(s: Selector, value: Value) -> None:
    """The writer adds a jump where the layout needs one."""


def _landing_pad(s: Selector, value: Value) -> None:
    """The unwinder leaves the exception and its selector where a function would return two integers."""
    s.effect("", 0)
    s.demand(Demands((), list(zip(s.results(value), s.convention.integer_results))))


def _save_stack(s: Selector, value: Value) -> None:
    s.output.needs_frame_pointer = True
    s.define("mov", 8, s.reg(value), s.convention.stack_pointer)


def _restore_stack(s: Selector, value: Value) -> None:
    s.output.needs_frame_pointer = True
    s.effect("mov", 8, s.convention.stack_pointer, s.reg(value.args[0]))


def exit_if(s: Selector, condition: str, check: Value, *more: Virtual) -> None:
    """Call the handler of a managed operation, through `Writer.side_exit`, if the flags say so."""
    handler, *arguments = check.args[ops.HANDLER_POSITION[check.op] :]
    s.effect("exit", 0, condition)
    s.demand(Demands(anywhere=[*map(s.loose, arguments), *more], detail=s.symbols.label(handler)))


def word_size(value: Value) -> int:
    """Anything narrower than 32 bits is computed at 32, wherever the low bits allow."""
    return 8 if value.type.size == 8 else 4


def shift_count(s: Selector, count: Value, size: int) -> Virtual:
    """The machine reads only the low bits of a count, so whatever leaves those alone is skipped."""
    mask = 8 * size - 1
    while s.is_local(count):
        keeps_them = (
            count.op is ops.AND and count.args[1].op is ops.CONST and count.args[1].aux & mask == mask
        )
        if not keeps_them and count.op is not ops.ZEXT:
            break
        count = count.args[0]
    return s.reg(count)
