"""Tuples, named tuples, ranges and slices."""

from __future__ import annotations

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules.numbers.arithmetic import COMPARISONS
from jitney.frontend.python.rules.numbers.conversions import as_index, is_numeric, may_be_integer
from jitney.frontend.python.types import BOOL, INT, NONE, Slice, Tuple, Union, union_of
from jitney.frontend.python.values import (
    Typed,
    boolean,
    integer,
    known,
    load,
    make_tuple,
    members,
    read_only,
    widen,
)
from jitney.ir import ops
from jitney.ir.types import I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.flow import Edge
    from jitney.ir.values import Value

_LONGEST_REPEAT = 1024


def _class(value: Typed) -> Any:
    assert isinstance(value.type, Tuple)
    return value.type.cls


def member_at(cx: Context, items: Sequence[Typed], position: Value) -> Typed:
    """The item at a position that is in range. Constants are read from a table."""
    if position.op is ops.CONST:
        return items[int(position.aux)]
    type = union_of([item.type for item in items])
    if len(items) > 2 and type.parts and not type.counted:
        rows = [widen(cx.b, item, type).parts for item in items]
        if all(part.op is ops.CONST for row in rows for part in row):
            layout = type.in_memory
            packed = [sum([part.aux << 8 * at for part, at in zip(row, layout.offsets)]) for row in rows]
            table = read_only(
                cx.program.module, b"".join([row.to_bytes(layout.size, "little") for row in packed])
            )
            return load(cx.b, type, cx.b.element(table, layout, position))
    from jitney.frontend.python.rules.reductions import pick

    chosen = items[-1]
    for index in reversed(range(len(items) - 1)):
        chosen = pick(cx, cx.b.icmp("eq", position, index), items[index], chosen)
    return chosen


@emitter("Tuple.__getitem__", unions=True)
def get_item(cx: Context, value: Typed, index: Typed) -> Any:
    items = members(value)
    if isinstance(index.type, Slice):
        bounds = members(index)
        if any(bound.type is not NONE and known(bound) is None for bound in bounds) or known(bounds[2]) == 0:
            raise cx.refuse("a slice of a tuple needs constant bounds", "use a list or an array")
        return make_tuple(items[slice(*map(known, bounds))])
    if not may_be_integer(index.type) and index.type is not BOOL:
        return NotImplemented
    position = as_index(cx, index)
    fixed = known(integer(position))
    if not items or (fixed is not None and not -len(items) <= fixed < len(items)):
        cx.throw(IndexError, "tuple index out of range")
    if fixed is not None:
        return items[fixed]
    return member_at(cx, items, cx.index(position, constant(I64, len(items)), "tuple index out of range"))


@emitter("Tuple.__len__")
def length(cx: Context, value: Typed) -> Typed:
    return integer(len(members(value)))


@emitter("Tuple.__iter__")
def iterate(cx: Context, value: Typed) -> iteration.Cursor:
    items = members(value)
    return iteration.Counted(cx, constant(I64, len(items)), lambda position: member_at(cx, items, position))


def _are_equal(cx: Context, left: Typed, right: Typed) -> Value:
    """Containers take an object to equal itself, which makes a difference only to NaN."""
    if all(is_numeric(value.type) for value in (left, right)):
        is_ordinary = [
            operators.truth(cx, operators.binary(cx, "==", value, value)) for value in (left, right)
        ]
        message = (
            "whether one NaN matches another depends on their identity, which compiled code does not keep"
        )
        cx.require(cx.b.or_(*is_ordinary), ValueError, message, fatal=True)
    elif isinstance(left.type, Union):
        return cx.split(left, lambda member: boolean(_are_equal(cx, member, right))).parts[0]
    elif isinstance(right.type, Union):
        return _are_equal(cx, right, left)
    return operators.truth(cx, operators.binary(cx, "==", left, right))


def _first_match(cx: Context, value: Typed, wanted: Typed) -> Typed:
    """The position of the first member that equals something, or -1."""
    found: list[Edge] = []

    def look() -> Typed:
        for position, item in enumerate(members(value)):
            yes, no = cx.fork(_are_equal(cx, item, wanted))
            found.extend(cx.follow(yes, integer, position))
            cx.merge(no)
        return integer(-1)

    missing = cx.reach(look)
    return cx.merge(found + missing)


@emitter("Tuple.__contains__", unions=True)
def contains(cx: Context, value: Typed, wanted: Typed) -> Typed:
    return boolean(cx.b.icmp("sge", _first_match(cx, value, wanted).parts[0], 0))


@emitter("Tuple.index")
def index_of(cx: Context, value: Typed, wanted: Typed, /) -> Typed:
    position = _first_match(cx, value, wanted)
    cx.require(cx.b.icmp("sge", position.parts[0], 0), ValueError, "tuple.index(x): x not in tuple")
    return position


@emitter("Tuple.count")
def count(cx: Context, value: Typed, wanted: Typed, /) -> Typed:
    total = constant(I64, 0)
    for item in members(value):
        total = cx.b.add(total, cx.b.zext(_are_equal(cx, item, wanted), I64))
    return integer(total)


@emitter("Tuple.__binary__")
def binary(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    if isinstance(left.type, Tuple) and isinstance(right.type, Tuple):
        if op == "+":
            return make_tuple(members(left) + members(right))
        return _compare(cx, op, members(left), members(right)) if op in COMPARISONS else NotImplemented
    items, times = (left, right) if isinstance(left.type, Tuple) else (right, left)
    if op == "*" and times.type is INT:
        if known(times) is None or known(times) > _LONGEST_REPEAT:
            raise cx.refuse("a tuple can only be repeated a small, constant number of times", "use a list")
        return make_tuple(members(items) * known(times))
    return NotImplemented


def _compare(cx: Context, op: str, left: list[Typed], right: list[Typed]) -> Typed:
    """The first members that differ decide, or else the lengths."""
    decided: list[Edge] = []

    def decide(x: Typed, y: Typed) -> Typed:
        return boolean(op == "!=") if op in ("==", "!=") else cx.force(operators.binary(cx, op, x, y))

    def walk() -> Typed:
        for x, y in zip(left, right):
            same, different = cx.fork(_are_equal(cx, x, y))
            decided.extend(cx.follow(different, decide, x, y))
            cx.merge(same)
        return operators.binary(cx, op, integer(len(left)), integer(len(right)))

    tied = cx.reach(walk)
    return cx.merge(decided + tied)


# Named tuples


@emitter("Tuple.__getattr__")
def get_field(cx: Context, value: Typed, name: str) -> Any:
    fields = getattr(_class(value), "_fields", ())
    return members(value)[fields.index(name)] if name in fields else NotImplemented


@emitter("Tuple._replace", unions=True)
def replace(cx: Context, value: Typed, /, **changes: Typed) -> Any:
    fields = getattr(_class(value), "_fields", None)
    if fields is None or not set(changes) <= set(fields):
        return NotImplemented
    return make_tuple([changes.get(name, old) for name, old in zip(fields, members(value))], _class(value))


# Ranges


@emitter("range.__len__")
def range_length(cx: Context, span: Typed) -> Typed:
    count = iteration.range_length(cx, span)
    cx.require(cx.b.icmp("sge", count, 0), OverflowError, "Python int too large to convert to C ssize_t")
    return integer(count)


@emitter("range.__getitem__")
def range_item(cx: Context, span: Typed, index: Typed) -> Any:
    if not may_be_integer(index.type) and index.type is not BOOL:
        return NotImplemented
    count = iteration.range_length(cx, span)
    cx.require_fit(cx.b.icmp("sge", count, 0))
    return iteration.count_range(cx, span).at(
        cx.index(as_index(cx, index), count, "range object index out of range")
    )


@emitter("range.__contains__")
def range_contains(cx: Context, span: Typed, item: Typed) -> Any:
    if not may_be_integer(item.type):
        return NotImplemented
    b = cx.b
    (start, stop, step), x = span.parts, as_index(cx, item)
    rises = b.icmp("sgt", step, 0)
    between = b.select(
        rises,
        b.and_(b.icmp("sle", start, x), b.icmp("slt", x, stop)),
        b.and_(b.icmp("sge", start, x), b.icmp("sgt", x, stop)),
    )
    distance = b.select(rises, b.sub(x, start), b.sub(start, x))
    return boolean(b.and_(between, b.icmp("eq", b.urem(distance, b.unary(ops.ABS, step)), 0)))


@emitter("range.__getattr__", "Slice.__getattr__")
def get_bound(cx: Context, span: Typed, name: str) -> Any:
    bounds = members(span) if isinstance(span.type, Slice) else map(integer, span.parts)
    return dict(zip(("start", "stop", "step"), bounds)).get(name, NotImplemented)
