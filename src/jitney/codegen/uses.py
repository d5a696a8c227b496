"""Questions about a value's users, for the selection rules that join vector instructions."""

from __future__ import annotations

from jitney.ir.values import NOWHERE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.selector import Selector
    from jitney.ir.values import Value


def is_private(s: Selector, value: Value) -> bool:
    """Whether one instruction of this block is the only one to use the value, and uses it once."""
    if value.block is not s.block or len(value.users) != 1 or value in s.virtuals:
        return False
    return next(iter(value.users)).args.count(value) == 1


def dies_here(s: Selector, value: Value) -> bool:
    """A guess, for choosing the operand to overwrite."""
    return value.block is not NOWHERE and len(value.users) == 1 and s.is_local(value)
