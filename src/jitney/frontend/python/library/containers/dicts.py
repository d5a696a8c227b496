"""Dicts. They keep the order of insertion, as Python's do."""

from __future__ import annotations

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.library.containers import storage, tables
from jitney.frontend.python.library.containers.storage import same, will_change
from jitney.frontend.python.library.containers.tables import KEY, VALUE, is_found
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.types import Compound, Dict, dict_type, interned, union_of
from jitney.frontend.python.values import NO_VALUE, Typed, boolean, make_tuple, members, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType
    from jitney.ir.values import Value


class DictView(Compound):
    """What `keys`, `values` and `items` give. `shown` are the members of each entry that it yields."""

    __slots__ = ("shown",)
    is_transient = True

    def __init__(self, name: str, shown: tuple[int, ...], table: PyType) -> None:
        super().__init__(f"dict.{name}()", (table,))
        self.shown = shown


@emitter("Dict.__new__", unions=True)
def display(cx: Context, *listed: Typed) -> Typed:
    keys, held = listed[::2], listed[1::2]
    key = union_of([each.type for each in keys]) if listed else cx.undecided("key")
    value = union_of([each.type for each in held]) if listed else cx.undecided("value")
    table = storage.create(cx, cx.settled(dict_type(key, value)))
    for pair in zip(keys, held):
        _assign(cx, table, *pair)
    return table


@emitter("builtins.dict")
def collect(cx: Context, source: Typed | None = None, /, **named: Typed) -> Typed:
    is_copy = source is not None and isinstance(source.type, Dict)
    table = storage.create(cx, storage.type_of(source)) if source and is_copy else display(cx)
    _fill(cx, table, source, named)
    return table


@emitter("Dict.copy")
def copy(cx: Context, table: Typed) -> Typed:
    return collect(cx, table)


def _fill(cx: Context, table: Typed, source: Typed | None, named: dict[str, Typed]) -> None:
    if source is not None:
        pairs = items(cx, source) if isinstance(source.type, Dict) else source
        with cx.pinning():
            iteration.each(cx, pairs, lambda pair: _assign(cx, table, *iteration.unpack(cx, pair, 2)))
    for name, value in named.items():
        _assign(cx, table, static(name), value)


@emitter("Dict.update")
def update(cx: Context, table: Typed, source: Typed | None = None, /, **named: Typed) -> None:
    will_change(cx, table)
    _fill(cx, table, source, named)


def _assign(cx: Context, table: Typed, key: Typed, value: Typed) -> None:
    held_key, value = _fit_pair(cx, table, key, value)
    entry, code = tables.find(cx, table, key)
    cx.choose(
        is_found(cx, entry),
        lambda: tables.replace_value(cx, table, entry, value),
        lambda: tables.add_entry(cx, table, code, held_key, value),
    )


def _fit_pair(cx: Context, table: Typed, key: Typed, value: Typed) -> tuple[Typed, Typed]:
    if tables.is_never_filled(table):  # settle both types in one more try, not two
        cx.accommodate(storage.type_of(table), dict_type(key.type, value.type))
    return storage.fit(cx, table, 0, key), storage.fit(cx, table, 1, value)


@emitter("Dict.__setitem__", unions=True)
def set_item(cx: Context, table: Typed, key: Typed, value: Typed) -> None:
    will_change(cx, table)
    _assign(cx, table, key, value)


def _existing(cx: Context, table: Typed, key: Typed) -> Value:
    entry, _ = tables.find(cx, table, key)
    cx.require(is_found(cx, entry), KeyError, key)
    return entry


@emitter("Dict.__getitem__")
def get_item(cx: Context, table: Typed, key: Typed) -> Typed:
    return tables.read_member(cx, table, _existing(cx, table, key), VALUE)


@emitter("Dict.get")
def get(cx: Context, table: Typed, key: Typed, default: Typed = NO_VALUE, /) -> Typed:
    entry, _ = tables.find(cx, table, key)
    return cx.choose(
        is_found(cx, entry), lambda: tables.read_member(cx, table, entry, VALUE), lambda: default
    )


@emitter("Dict.setdefault")
def set_default(cx: Context, table: Typed, key: Typed, default: Typed = NO_VALUE, /) -> Typed:
    will_change(cx, table)
    held_key, value = _fit_pair(cx, table, key, default)
    entry, code = tables.find(cx, table, key)

    def add() -> Typed:
        tables.add_entry(cx, table, code, held_key, value)
        return value

    return cx.choose(is_found(cx, entry), lambda: tables.read_member(cx, table, entry, VALUE), add)


@emitter("Dict.__delitem__")
def delete(cx: Context, table: Typed, key: Typed) -> None:
    pop(cx, table, key)


@emitter("Dict.pop")
def pop(cx: Context, table: Typed, key: Typed, default: Typed | None = None, /) -> Typed:
    will_change(cx, table)
    if default is None:
        return tables.take_entry(cx, table, _existing(cx, table, key))[1]
    entry, _ = tables.find(cx, table, key)
    return cx.choose(is_found(cx, entry), lambda: tables.take_entry(cx, table, entry)[1], lambda: default)


@emitter("Dict.popitem")
def pop_item(cx: Context, table: Typed) -> Typed:
    will_change(cx, table)
    cx.require(
        cx.b.icmp("ne", tables.length(cx, table).parts[0], 0), KeyError, "popitem(): dictionary is empty"
    )
    return make_tuple(tables.take_last(cx, table))


def _equal(left: Any, right: Any) -> bool:
    if left is right:
        return True
    if len(left) != len(right):
        return False
    for key, value in left.items():  # noqa: SIM110
        if key not in right or not same(value, right[key]):
            return False
    return True


@emitter("Dict.__binary__")
def binary(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    if not (isinstance(left.type, Dict) and isinstance(right.type, Dict)) or op not in ("|", "==", "!="):
        return NotImplemented
    if op == "|":
        merged = display(cx)
        for source in (left, right):
            _fill(cx, merged, source, {})
        return merged
    equal = cx.call(_equal, left, right)
    return equal if op == "==" else boolean(cx.b.not_(equal.parts[0]))


@emitter("Dict.__inplace__")
def inplace(cx: Context, table: Typed, other: Typed, op: str) -> Any:
    if op != "|":
        return NotImplemented
    update(cx, table, other)
    return table


# Views


@emitter("Dict.keys")
def keys(cx: Context, table: Typed) -> Typed:
    return Typed(interned(DictView, "keys", (KEY,), table.type), table.parts)


@emitter("Dict.values")
def held_values(cx: Context, table: Typed) -> Typed:
    return Typed(interned(DictView, "values", (VALUE,), table.type), table.parts)


@emitter("Dict.items")
def items(cx: Context, table: Typed) -> Typed:
    return Typed(interned(DictView, "items", (KEY, VALUE), table.type), table.parts)


def _cursor(cx: Context, view: Typed, backwards: bool) -> iteration.Cursor:
    view = keys(cx, view) if isinstance(view.type, Dict) else view
    assert isinstance(view.type, DictView)
    [table], shown = members(view), view.type.shown

    def item(entry: Value) -> Typed:
        found = [tables.read_member(cx, table, entry, member) for member in shown]
        return make_tuple(found) if len(found) > 1 else found[0]

    return tables.cursor(cx, table, item, backwards)


@emitter("Dict.__iter__", "DictView.__iter__")
def iterate(cx: Context, view: Typed) -> iteration.Cursor:
    return _cursor(cx, view, False)


@emitter("Dict.__reversed__", "DictView.__reversed__")
def iterate_backwards(cx: Context, view: Typed) -> iteration.Cursor:
    return _cursor(cx, view, True)


@emitter("DictView.__len__")
def view_length(cx: Context, view: Typed) -> Typed:
    return tables.length(cx, members(view)[0])


@emitter("DictView.__contains__")
def view_contains(cx: Context, view: Typed, wanted: Typed) -> Typed:
    assert isinstance(view.type, DictView)
    searched = members(view)[0] if view.type.shown == (KEY,) else cx.call("builtins.list", view)
    return boolean(operators.contains(cx, searched, wanted))
