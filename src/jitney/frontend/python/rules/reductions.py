"""The built-in functions that consume an iterable, and `functools.reduce`."""

from __future__ import annotations

import sys

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.flow import PathEnds
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.rules.numbers.conversions import is_numeric
from jitney.frontend.python.sites import Call
from jitney.frontend.python.types import INT, NONE, UNBOUND, Set, Tuple, is_text, join
from jitney.frontend.python.values import (
    NO_VALUE,
    NOT_BOUND,
    Typed,
    boolean,
    holds,
    integer,
    literal,
    make_tuple,
    members,
    widen,
    without,
)
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.flow import Edge
    from jitney.ir.values import Value

_ZERO = literal(0)
_IS_EMPTY = "arg is an empty sequence" if sys.version_info < (3, 12) else "iterable argument is empty"


def pick(cx: Context, condition: Value, if_true: Typed, if_false: Typed) -> Typed:
    """One of two values that have both been computed."""
    type = join(if_true.type, if_false.type)
    if type.counted or condition.op is ops.CONST:
        return cx.choose(condition, lambda: if_true, lambda: if_false)
    pairs = zip(widen(cx.b, if_true, type).parts, widen(cx.b, if_false, type).parts)
    return Typed(
        type, [first if first is second else cx.b.select(condition, first, second) for first, second in pairs]
    )


def in_any_order(iterable: Typed) -> Typed:
    """A set can be stepped through only by a consumer to which the order makes no difference."""
    if not isinstance(iterable.type, Set):
        return iterable
    return iteration.iterator("the members of a set", _open_set, iterable)


def _open_set(cx: Context, items: Typed) -> Any:
    return operators.hook(cx, "__any_order__", items)


def _beats(cx: Context, op: str, new: Typed, best: Typed) -> Value:
    return operators.truth(cx, operators.binary(cx, op, new, best))


def _better(cx: Context, op: str, best: Typed, new: Typed) -> Typed:
    """The earlier one wins a tie, and against NaN."""
    if best.type is INT and new.type is INT:
        return integer(cx.b.binary(ops.SMIN if op == "<" else ops.SMAX, best.parts[0], new.parts[0]))
    return pick(cx, _beats(cx, op, new, best), new, best)


def _extreme(cx: Context, op: str, values: tuple[Typed, ...], key: Typed, default: Typed | None) -> Any:
    def ranked(item: Typed) -> Typed:
        return item if key.type is NONE else make_tuple([cx.call(key, item), item])

    def step(best: Typed, item: Typed) -> Typed:
        new = ranked(item)
        if key.type is NONE:
            return _better(cx, op, best, new)
        return pick(cx, _beats(cx, op, members(new)[0], members(best)[0]), new, best)

    if not values or (len(values) > 1 and default is not None):
        return NotImplemented
    items = values if len(values) > 1 else members(values[0]) if isinstance(values[0].type, Tuple) else ()
    if items:
        best = ranked(items[0])
        for item in items[1:]:
            best = step(best, item)
        return best if key.type is NONE else members(best)[1]

    def step_or_start(best: Typed, item: Typed) -> Typed:
        is_first = holds(cx.b, best, [UNBOUND])
        return cx.choose(
            is_first, lambda: ranked(item), lambda: step(without(cx.b, best, [UNBOUND]), item), 0.01
        )

    def found() -> Typed:
        winner = without(cx.b, best, [UNBOUND])
        return winner if key.type is NONE else members(winner)[1]

    name = "min" if op == "<" else "max"
    best = iteration.fold(
        cx, in_any_order(values[0]) if key.type is NONE else values[0], NOT_BOUND, step_or_start
    )
    is_empty = holds(cx.b, best, [UNBOUND])
    return cx.choose(is_empty, lambda: default or cx.throw(ValueError, f"{name}() {_IS_EMPTY}"), found)


@emitter("builtins.min", unions=True)
def smallest(cx: Context, *values: Typed, key: Typed = NO_VALUE, default: Typed | None = None) -> Any:
    return _extreme(cx, "<", values, key, default)


@emitter("builtins.max", unions=True)
def largest(cx: Context, *values: Typed, key: Typed = NO_VALUE, default: Typed | None = None) -> Any:
    return _extreme(cx, ">", values, key, default)


@emitter("builtins.sum", unions=True)
def total(cx: Context, iterable: Typed, /, start: Typed = _ZERO) -> Typed:
    if is_text(start.type):
        cx.throw(TypeError, "sum() can't sum strings [use ''.join(seq) instead]")
    if sys.version_info >= (3, 12) and is_numeric(start.type):
        from jitney.frontend.python.rules.numbers.summation import compensated_sum

        return compensated_sum(cx, iterable, start)
    return iteration.fold(cx, iterable, start, lambda x, y: cx.force(operators.binary(cx, "+", x, y)))


@emitter("functools.reduce", unions=True)
def reduce(cx: Context, function: Typed, iterable: Typed, /, initial: Typed = NOT_BOUND) -> Typed:
    def step(total: Typed, item: Typed) -> Typed:
        is_first = holds(cx.b, total, [UNBOUND])
        return cx.choose(
            is_first, lambda: item, lambda: cx.call(function, without(cx.b, total, [UNBOUND]), item)
        )

    result = iteration.fold(cx, iterable, initial, step)
    is_bound = cx.b.not_(holds(cx.b, result, [UNBOUND]))
    cx.require(is_bound, TypeError, "reduce() of empty iterable with no initial value")
    return without(cx.b, result, [UNBOUND])


def find(cx: Context, iterable: Typed, is_wanted: Callable[[Typed], Value]) -> Value:
    """Whether any item passes a test. Those after it are not looked at."""
    found: list[Edge] = []

    def look(item: Typed) -> None:
        yes, no = cx.fork(is_wanted(item))
        found.extend(cx.follow(yes, boolean, True))
        cx.merge(no)

    def run() -> Typed:
        iteration.each(cx, iterable, look)
        return boolean(False)

    return _first_of(cx, found, run).parts[0]


@emitter("builtins.next", unions=True)
def first_item(cx: Context, items: Typed, default: Typed | None = None, /) -> Any:
    """An iterator cannot be kept, so this is the only item that is ever taken from it."""
    if not items.type.is_transient:
        return NotImplemented
    taken: list[Edge] = []

    def take(item: Typed) -> None:
        taken.append(cx.leave(item))
        raise PathEnds

    def run() -> Typed:
        iteration.each(cx, items, take)
        return default or cx.propagate(cx.exception(Call(StopIteration, []), []))

    return _first_of(cx, taken, run)


def _first_of(cx: Context, early: list[Edge], run: Callable[[], Typed]) -> Typed:
    """The value of a loop that may also be left by the edges that it adds to `early`."""
    before = set(cx.variables)
    with cx.pinning():
        finished = cx.reach(run)
    answer = cx.merge(early + finished)
    for name in [name for name in cx.variables if name not in before and (name[0] == "." or "@" in name)]:
        del cx.variables[name]
    return answer


def search(cx: Context, iterable: Typed, wanted: Typed) -> Typed:
    """`wanted in iterable`"""
    return boolean(
        find(cx, iterable, lambda item: operators.truth(cx, operators.binary(cx, "==", item, wanted)))
    )


@emitter("builtins.any", unions=True)
def is_any(cx: Context, iterable: Typed, /) -> Typed:
    return boolean(find(cx, in_any_order(iterable), lambda item: operators.truth(cx, item)))


@emitter("builtins.all", unions=True)
def are_all(cx: Context, iterable: Typed, /) -> Typed:
    return boolean(
        cx.b.not_(find(cx, in_any_order(iterable), lambda item: cx.b.not_(operators.truth(cx, item))))
    )
