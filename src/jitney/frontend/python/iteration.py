"""Iteration. An iterable gives a `Cursor`, and `each` makes the loop that drives it.

There are no iterator objects at run time. A cursor's state is a few variables of the loop, and
`enumerate`, `zip` and `reversed` only combine cursors. Where every length is known before the loop, they
all run on one counter. A generator is different: it runs the loop's body from inside its own.
"""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.types import INT, NONE, RANGE, Compound, Tuple, Union, alternatives, interned
from jitney.frontend.python.values import (
    INT_MAX,
    TRUE,
    Typed,
    combine,
    holds,
    integer,
    known,
    make_tuple,
    members,
    without,
)
from jitney.ir import ops
from jitney.ir.flags import NSW
from jitney.ir.types import I64
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.flow import Edge
    from jitney.frontend.python.types import PyType
    from jitney.ir.values import Value

    State = Sequence[Typed]
    Expand = Callable[[Context, Sequence[Typed]], list[Typed] | None]

_MOST_EXPANDED = 64


class Cursor:
    """In each round, `more` gives an i1; if it is true, `item` is called, then the body, then `advance`."""

    def __init__(
        self,
        start: State,
        more: Callable[[State], Value],
        item: Callable[[State], Typed],
        advance: Callable[[State], State],
    ) -> None:
        self.start = start
        self.more = more
        self.item = item
        self.advance = advance


class Counted(Cursor):
    """A sequence whose length cannot change. `at` is only given positions that are in range."""

    def __init__(self, cx: Context, length: Value, at: Callable[[Value], Typed]) -> None:
        super().__init__(
            [integer(0)],
            lambda state: cx.b.icmp("slt", state[0].parts[0], length),
            lambda state: at(state[0].parts[0]),
            lambda state: [integer(cx.b.add(state[0].parts[0], 1, NSW))],
        )
        self.length = length
        self.at = at


class Iterator(Compound):
    """What `enumerate`, `zip` and their like return. `open(cx, *members)` gives its cursor."""

    __slots__ = ("open",)
    is_transient = True

    def __init__(self, name: str, open: Callable[..., Cursor], *members: PyType) -> None:
        super().__init__(name, members)
        self.open = open


def iterator(name: str, open: Callable[..., Cursor], *values: Typed) -> Typed:
    return combine(interned(Iterator, name, open, *[value.type for value in values]), values)


class Generator(Compound):
    """An iterable that runs a loop's body itself: `run(cx, members, consume)` calls `consume` with each item."""

    __slots__ = ("run", "expand")
    is_transient = True

    def __init__(self, run: Callable[..., object], values: Sequence[Typed], expand: Expand | None) -> None:
        super().__init__("a generator", tuple([value.type for value in values]))
        self.run = run
        self.expand = expand  # does for it what `known_items` does


def generator(run: Callable[..., object], values: Sequence[Typed], expand: Expand | None = None) -> Typed:
    return combine(Generator(run, values, expand), values)


def known_items(cx: Context, iterable: Typed) -> list[Typed] | None:
    """Each item, computed with no loop, if their number is known when compiling."""
    iterable = _own_iterator(cx, iterable)
    type = iterable.type
    if isinstance(type, Tuple):
        return members(iterable)
    if isinstance(type, Generator):
        return type.expand(cx, members(iterable)) if type.expand else None
    if type is RANGE or isinstance(type, Iterator):
        cursor = cursor_of(cx, iterable)
        if (
            isinstance(cursor, Counted)
            and cursor.length.op is ops.CONST
            and cursor.length.aux <= _MOST_EXPANDED
        ):
            return [cursor.at(constant(I64, position)) for position in range(cursor.length.aux)]
    return None


def _own_iterator(cx: Context, iterable: Typed) -> Typed:
    """What the `__iter__` of a user's class gives, if it has one."""
    own: Typed = operators.call_special(cx, "__iter__", iterable)
    return iterable if own is NotImplemented else own


def cursor_of(cx: Context, iterable: Typed) -> Cursor:
    iterable = _own_iterator(cx, iterable)
    type = iterable.type
    if type is RANGE:
        return count_range(cx, iterable)
    if isinstance(type, Iterator):
        return type.open(cx, *members(iterable))
    if NONE in alternatives(type):
        cx.require(cx.b.not_(holds(cx.b, iterable, [NONE])), TypeError, "'NoneType' object is not iterable")
        return cursor_of(cx, without(cx.b, iterable, [NONE]))
    if isinstance(type, Union):
        length = cx.split(iterable, lambda member: integer(_counted(cx, member).length)).parts[0]
        return Counted(
            cx, length, lambda position: cx.split(iterable, lambda member: _counted(cx, member).at(position))
        )
    cursor = operators.hook(cx, "__iter__", iterable)
    if cursor is NotImplemented:
        hint = "make a list of it first" if isinstance(type, Generator) else operators.SEE_THE_LIST
        raise cx.refuse(f"compiled code cannot step through {type} here", hint)
    return cursor  # type: ignore[no-any-return]


def _counted(cx: Context, iterable: Typed) -> Counted:
    cursor = cursor_of(cx, iterable)
    if not isinstance(cursor, Counted):
        raise cx.refuse(
            f"this may be {iterable.type} or something else", "keep each kind in its own variable"
        )
    return cursor


def each(
    cx: Context,
    iterable: Typed,
    consume: Callable[[Typed], object],
    assigned: Iterable[str] = (),
    dead: frozenset[str] = frozenset(),
    key: object = None,
) -> None:
    """Lower a loop that calls `consume` with each item. It may change the variables in `assigned`.

    The caller pins the iterable, and whatever else it has in hand: see `Flow.pinning`.
    """
    iterable = _own_iterator(cx, iterable)
    type = iterable.type
    if isinstance(type, Union):
        cx.split(iterable, lambda member: each(cx, member, consume, assigned, dead))
        return
    if isinstance(type, Generator):
        _run_generator(cx, iterable, consume, [name for name in assigned if name not in dead])
        return
    cursor = _step_range(cx, iterable) if type is RANGE else cursor_of(cx, iterable)
    names = [cx.temporary(value) for value in cursor.start]
    where = cx.b.where
    done: list[Edge] = []

    def step() -> None:
        cx.b.where = where
        state = [cx.variables[name] for name in names]
        more, finished = cx.fork(cursor.more(state))
        done.extend(finished)
        cx.merge(more)
        cx.poll()
        consume(cursor.item(state))
        cx.b.where = where
        cx.variables.update(zip(names, cursor.advance(state)))

    if isinstance(cursor, Counted) and cursor.length is constant(I64, 0):
        done.append(cx.leave())
    else:
        cx.repeat(step, [*names, *assigned], dead, key)
    cx.merge(done)
    for name in names:
        del cx.variables[name]


def _run_generator(
    cx: Context, iterable: Typed, consume: Callable[[Typed], object], assigned: list[str]
) -> None:
    assert isinstance(iterable.type, Generator)
    frame, keys, threaded = cx.frame, cx.frame.keys, cx.threaded

    def consume_outside(item: Typed) -> None:
        inner_keys, frame.keys = frame.keys, keys
        try:
            with cx.setting(frame=frame, threaded=threaded):
                consume(item)
        finally:
            frame.keys = inner_keys

    with cx.setting(threaded=(*threaded, *assigned)):
        iterable.type.run(cx, members(iterable), consume_outside)


def fold(cx: Context, iterable: Typed, start: Typed, step: Callable[[Typed, Typed], Typed]) -> Typed:
    """What `functools.reduce` would give."""
    total = cx.temporary(start)

    def consume(item: Typed) -> None:
        following = step(cx.variables[total], item)
        cx.variables[total] = following

    with cx.pinning():
        each(cx, iterable, consume, [total])
    return cx.variables.pop(total)


def unpack(cx: Context, value: Typed, count: int) -> list[Typed]:
    """Exactly `count` items."""
    if isinstance(value.type, Union):
        return members(cx.split(value, lambda member: make_tuple(unpack(cx, member, count))))
    too_few = f"not enough values to unpack (expected {count}, got {{}})"
    too_many = f"too many values to unpack (expected {count})"
    items = known_items(cx, value)
    if items is not None:
        if len(items) != count:
            cx.throw(ValueError, too_many if len(items) > count else too_few.format(len(items)))
        return items
    if isinstance(_own_iterator(cx, value).type, Generator):
        value = cx.call("builtins.list", value)
    cursor = cursor_of(cx, value)
    state, items = cursor.start, []
    for taken in range(count):
        cx.require(cursor.more(state), ValueError, too_few.format(taken))
        items.append(cursor.item(state))
        state = cursor.advance(state)
    cx.require(cx.b.not_(cursor.more(state)), ValueError, too_many)
    return items


def unpack_around(cx: Context, value: Typed, before: int, after: int) -> list[Typed]:
    """So many items at each end, with a list of the others in between."""
    too_few = f"not enough values to unpack (expected at least {before + after}, got {{}})"
    items = known_items(cx, value)
    if items is not None:
        if len(items) < before + after:
            cx.throw(ValueError, too_few.format(len(items)))
        end = len(items) - after
        return [*items[:before], cx.call("List.__new__", *items[before:end]), *items[end:]]
    rest = cx.call("builtins.list", value)
    count = operators.length(cx, rest).parts[0]
    cx.require(cx.b.icmp("sge", count, before + after), ValueError, too_few, count)
    first = [cx.call("List.pop", rest, integer(0)) for _ in range(before)]
    last = [cx.call("List.pop", rest) for _ in range(after)]
    return [*first, rest, *reversed(last)]


# Ranges


def range_length(cx: Context, span: Typed) -> Value:
    """The number of items as an unsigned i64."""
    b = cx.b
    start, stop, step = span.parts
    rises = b.icmp("sgt", step, 0)
    low, high = b.select(rises, start, stop), b.select(rises, stop, start)
    count = b.add(b.udiv(b.sub(b.sub(high, low), 1), b.unary(ops.ABS, step)), 1)
    return b.select(b.icmp("slt", low, high), count, constant(I64, 0))


def count_range(cx: Context, span: Typed) -> Counted:
    b = cx.b
    start, stop, step = span.parts
    if known(integer(start)) == 0 and known(integer(step)) == 1:
        length = b.binary(ops.SMAX, stop, 0)
    else:
        length = b.binary(ops.UMIN, range_length(cx, span), INT_MAX)  # no loop gets that far
    return Counted(cx, length, lambda position: integer(b.add(start, b.mul(position, step))))


def _step_range(cx: Context, span: Typed) -> Cursor:
    """The loop that the optimizer knows best: one variable, compared with the end."""
    b = cx.b
    start, stop, step = span.parts
    stride, end = known(integer(step)), known(integer(stop))
    if stride is None or (end is not None and abs(end) > INT_MAX - abs(stride)):
        trips = count_range(cx, span)
        return Cursor(
            [integer(0), integer(start)],
            trips.more,
            lambda state: state[1],
            lambda state: [*trips.advance(state), integer(b.add(state[1].parts[0], step, NSW))],
        )

    def advance(state: State) -> State:
        index = state[0].parts[0]
        if abs(stride) == 1 or end is not None or cx.options.wrap:
            return [integer(b.add(index, step, NSW))]
        return [integer(cx.checked(ops.ADD, index, step))]

    predicate = "slt" if stride > 0 else "sgt"
    return Cursor([integer(start)], lambda s: b.icmp(predicate, s[0].parts[0], stop), lambda s: s[0], advance)


# Combinations


def open_enumerate(cx: Context, iterable: Typed, first: Typed) -> Cursor:
    inner = cursor_of(cx, iterable)

    def numbered(position: Value, item: Typed) -> Typed:
        return make_tuple([operators.binary(cx, "+", Typed(INT, [position]), first), item])

    if isinstance(inner, Counted):
        return Counted(cx, inner.length, lambda position: numbered(position, inner.at(position)))
    return Cursor(
        [integer(0), *inner.start],
        lambda state: inner.more(state[1:]),
        lambda state: numbered(state[0].parts[0], inner.item(state[1:])),
        lambda state: [integer(cx.b.add(state[0].parts[0], 1, NSW)), *inner.advance(state[1:])],
    )


def open_zip(cx: Context, strict: Typed, *iterables: Typed) -> Cursor:
    b = cx.b
    cursors = [cursor_of(cx, iterable) for iterable in iterables]
    counted = [cursor for cursor in cursors if isinstance(cursor, Counted)]
    if len(counted) == len(cursors) and not known(strict):
        length = counted[0].length if counted else constant(I64, 0)
        for cursor in counted[1:]:
            length = b.binary(ops.SMIN, length, cursor.length)
        return Counted(cx, length, lambda position: make_tuple([cursor.at(position) for cursor in counted]))

    def shares(state: State) -> list[tuple[Cursor, State]]:
        rest = iter(state)
        return [(cursor, [next(rest) for _ in cursor.start]) for cursor in cursors]

    def more(state: State) -> Value:
        answers = [cursor.more(share) for cursor, share in shares(state)]
        going = TRUE
        for answer in answers:
            going = b.and_(going, answer)
            if known(strict):
                cx.require(b.icmp("eq", answer, answers[0]), ValueError, "zip() arguments differ in length")
        return going

    return Cursor(
        [value for cursor in cursors for value in cursor.start],
        more,
        lambda state: make_tuple([cursor.item(share) for cursor, share in shares(state)]),
        lambda state: [value for cursor, share in shares(state) for value in cursor.advance(share)],
    )


def open_reversed(cx: Context, sequence: Typed) -> Cursor:
    cursor: Cursor = operators.hook(cx, "__reversed__", sequence)
    if cursor is not NotImplemented:
        return cursor
    inner = cursor_of(cx, sequence)
    if not isinstance(inner, Counted) or sequence.type.is_transient:
        raise cx.refuse(f"{sequence.type} cannot be reversed", "make a list of it first")
    if sequence.type is RANGE:
        cx.require_fit(cx.b.icmp("ne", inner.length, INT_MAX))
    last = cx.b.sub(inner.length, 1, NSW)
    return Counted(cx, inner.length, lambda position: inner.at(cx.b.sub(last, position, NSW)))
