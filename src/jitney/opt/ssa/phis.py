"""Phis that choose nothing: all their operands are one value, or the phi itself."""

from __future__ import annotations

from jitney.ir.ops import PARAM, PHI, UNDEF
from jitney.ir.values import NOWHERE, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

    from jitney.ir.values import Value


def only_operand(phi: Value) -> Value | None:
    """The value that a trivial phi stands for. An undefined operand may be anything that is always there."""
    only = None
    partly_undefined = False
    for arg in phi.args:
        if arg is not only and arg is not phi:
            if arg.op is UNDEF:
                partly_undefined = True
            elif only is None:
                only = arg
            else:
                return None
    if only is None:
        return undef(phi.type)
    return None if partly_undefined and only.block is not NOWHERE and only.op is not PARAM else only


def remove_trivial_phis(phis: Iterable[Value], among: Container[Value] | None = None) -> bool:
    """Replace those of the phis that are trivial, and any (`among` some) that become so as a result."""
    changed = False
    pending = list(phis)
    for phi in pending:
        if phi.op is PHI and (only := only_operand(phi)) is not None:
            pending += [user for user in phi.users if user.op is PHI and (among is None or user in among)]
            phi.replace(only)
            changed = True
    return changed
