"""A remainder of what is less than twice the divisor, as in `(i + 1) % n`, is one subtraction at most.

This runs late, because cloning and range analysis understand a remainder better than what replaces it.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.opt.ranges.analysis import Ranges

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.passes import Context


def subtract_for_remainders(function: Function, context: Context) -> bool:
    found = []

    def visit(ranges: Ranges, value: Value) -> None:
        if value.op is ops.UREM and not value.type.is_vector and ranges.non_negative(value.args[0]):
            dividend, divisor = value.args
            is_small = ranges.interval(dividend)[1] < 2 * ranges.interval(divisor)[0]
            if is_small or ranges.at_most(dividend, divisor):
                found.append(value)

    Ranges(function, visit)
    for value in found:
        # If the dividend is the smaller, the difference wraps around to a large number.
        difference = Builder(value.block).before(value).sub(*value.args)
        value.become(ops.UMIN, [value.args[0], difference])
    return bool(found)
