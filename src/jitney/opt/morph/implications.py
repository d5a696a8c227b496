"""What one integer comparison says about another. A test against a constant accepts a range that may wrap."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.ops import ADD, CONST, ICMP
from jitney.ir.types import I1
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value

_EQUALITIES = ("eq", "ne")
_WEAKER = {
    "eq": ("sle", "sge", "ule", "uge"),
    "slt": ("sle", "ne"),
    "sgt": ("sge", "ne"),
    "ult": ("ule", "ne"),
    "ugt": ("uge", "ne"),
}


def implies(known: str, predicate: str) -> bool:
    """Whether two values that pass one comparison must pass another."""
    return known == predicate or predicate in _WEAKER.get(known, ())


def _range_of(predicate: str, c: Value) -> tuple[int, int]:
    """The first value that passes a comparison with a constant, and how many do, wrapping around."""
    total = c.type.mask + 1
    if predicate in _EQUALITIES:
        return (c.aux, 1) if predicate == "eq" else (c.aux + 1, total - 1)
    least = total >> 1 if predicate[0] == "s" else 0
    below = (c.aux - least) % total + (predicate[1:] in ("le", "gt"))
    return (least, below) if predicate[1] == "l" else (least + below, total - below)


def accepted_range(test: Value) -> tuple[Value, int, int] | None:
    """A comparison with a constant as (x, first, count): true of `count` values from `first` on."""
    if test.op is not ICMP or test.args[1].op is not CONST or not test.args[1].type.is_int:
        return None
    x, c = test.args
    first, count = _range_of(test.aux, c)
    if x.op is ADD and x.args[1].op is CONST:
        x, first = x.args[0], first - x.args[1].aux
    return x, first & c.type.mask, count


def common_range(
    left: Value, right: Value, left_holds: bool, right_holds: bool
) -> tuple[Value, int, int] | None:
    """Where two tests of one value both come out as given, if that is a single range."""
    ranges = accepted_range(left), accepted_range(right)
    if ranges[0] is None or ranges[1] is None or ranges[0][0] is not ranges[1][0]:
        return None
    (x, first, count), (_, other_first, other_count) = ranges[0], ranges[1]
    total = x.type.mask + 1
    if not left_holds:
        first, count = first + count, total - count
    if not right_holds:
        other_first, other_count = other_first + other_count, total - other_count
    start = (other_first - first) % total  # from here on, counted from `first`
    wrapped = start + other_count - total
    if start >= count:
        return x, first % total, min(max(wrapped, 0), count)
    return None if wrapped > 0 else (x, (first + start) % total, min(other_count, count - start))


def implied_outcome(test: Value, held: bool, predicate: str, left: Value, right: Value) -> bool | None:
    """What a comparison must give, now that an earlier one came out as it did."""
    known = test.aux if held else ops.ICMP_NEGATED[test.aux]
    x, y = test.args
    if x is right and y is left:
        x, y, known = y, x, ops.ICMP_SWAPPED[known]
    if x is not left:
        return None
    if y is right:
        if implies(known, predicate):
            return True
        return False if implies(known, ops.ICMP_NEGATED[predicate]) else None
    if y.op is not CONST or right.op is not CONST or not x.type.is_int:
        return None
    (first, count), (wanted, wanted_count) = _range_of(known, y), _range_of(predicate, right)
    start = (first - wanted) & x.type.mask
    if start + count <= wanted_count:
        return True
    return False if wanted_count <= start and start + count <= x.type.mask + 1 else None


def check_range(build: Builder, x: Value, first: int, count: int) -> Value:
    if count > x.type.mask:
        return constant(I1, 1)
    return build.icmp("eq", x, first) if count == 1 else build.icmp("ult", build.add(x, -first), count)
