"""Dataclasses, and the plain objects that are passed in: making them, and reading and setting fields."""

from __future__ import annotations

from jitney.engine.calls.writer import word
from jitney.frontend.python import operators, values
from jitney.frontend.python.captures import compile_in
from jitney.frontend.python.library.containers import storage
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.runtime.typeof import field_names
from jitney.frontend.python.types import STR, Instance, instance_type, is_text, tuple_type
from jitney.frontend.python.values import Typed, alias_tag, boolean, known
from jitney.ir.attributes import Access

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_FIELDS = alias_tag("field")


def _type_of(instance: Typed) -> Instance:
    return instance.type  # type: ignore[return-value]


def _addresses(cx: Context, instance: Typed, position: int) -> list[Value]:
    whole = tuple_type(_type_of(instance).contents)
    offsets = whole.in_memory.offsets[whole.starts[position] : whole.starts[position + 1]]
    return [cx.b.ptr_add(instance.parts[0], offset) for offset in offsets]


def _peek(cx: Context, instance: Typed, position: int) -> Typed:
    type = _type_of(instance).contents[position]
    places = zip(type.parts, _addresses(cx, instance, position))
    return Typed(type, [cx.b.load(part, address, Access(part.align, _FIELDS)) for part, address in places])


def _store(cx: Context, instance: Typed, position: int, value: Typed) -> None:
    held = cx.retain(storage.fit(cx, instance, position, value))
    for part, address in zip(held.parts, _addresses(cx, instance, position)):
        cx.b.store(address, part, Access(part.type.align, _FIELDS))


@emitter("Instance.__getattr__")
def get_field(cx: Context, instance: Typed, name: str) -> Any:
    names = _type_of(instance).names
    return cx.own(cx.retain(_peek(cx, instance, names.index(name)))) if name in names else NotImplemented


@emitter("Instance.__setattr__", unions=True)
def set_field(cx: Context, instance: Typed, name: str, value: Typed) -> Any:
    type = _type_of(instance)
    if getattr(getattr(type.cls, "__dataclass_params__", None), "frozen", False):
        from dataclasses import FrozenInstanceError

        cx.throw(FrozenInstanceError, f"cannot assign to field {name!r}")
    if name not in type.names:
        return NotImplemented
    storage.will_change(cx, instance)
    old = _peek(cx, instance, type.names.index(name))
    _store(cx, instance, type.names.index(name), value)
    cx.release(old)
    return None


def _is_generated(method: object) -> bool:
    return getattr(getattr(method, "__code__", None), "co_filename", "") == "<string>"


@emitter("Instance.__new__", unions=True)
def construct(cx: Context, callee: Typed, /, *arguments: Typed, **keywords: Typed) -> Typed:
    cls = known(callee)
    names = field_names(cls) if hasattr(cls, "__dataclass_fields__") else ()
    has_init_variables = any(each._field_type.name == "_FIELD_INITVAR" for each in _fields(cls).values())
    if not _is_generated(cls.__init__) or cls.__new__ is not object.__new__ or has_init_variables:
        hint = "make it a dataclass with the usual __init__, or pass an instance in"
        raise cx.refuse(f"compiled code cannot make a {cls.__name__}", hint)
    given = _bind(cx, cls, names, arguments, keywords)
    contents = [given[name] if name in given else _default(cx, cls, name) for name in names]
    type = cx.settled(
        instance_type(cls, names, [STR if is_text(each.type) else each.type for each in contents])
    )
    instance = Typed(type, [cx.allocate(word(tuple_type(type.contents).in_memory.size))])
    for position, value in enumerate(contents):
        _store(cx, instance, position, value)
    if tuple_type(type.contents).counted:
        cx.runtime.set_finalizer(cx.b, instance.parts[0], storage.finalizer(cx, type))
    cx.own(instance)
    if hasattr(cls, "__post_init__"):
        cx.call(operators.get_attribute(cx, instance, "__post_init__"))
    return instance


def _fields(cls: type) -> dict[str, Any]:
    return getattr(cls, "__dataclass_fields__", {})


def _bind(
    cx: Context, cls: type, names: tuple[str, ...], arguments: tuple[Typed, ...], keywords: dict[str, Typed]
) -> dict[str, Typed]:
    accepted = [name for name in names if _fields(cls)[name].init]
    positional = [name for name in accepted if not _fields(cls)[name].kw_only]
    given = dict(zip(positional, arguments))
    if len(arguments) > len(positional) or any(name in given or name not in accepted for name in keywords):
        raise cx.refuse(f"these arguments do not fit {cls.__name__}({', '.join(accepted)})")
    return given | keywords


def _default(cx: Context, cls: type, name: str) -> Typed:
    from dataclasses import MISSING

    field = _fields(cls)[name]
    if field.default is not MISSING:
        return compile_in(cx, field.default)
    if field.default_factory is MISSING:
        raise cx.refuse(
            f"{cls.__name__}() has no value for the field {name!r}", "pass one, or give it a default"
        )
    if field.default_factory is list:  # each such field has an item type of its own
        from jitney.frontend.python.library.containers.lists import empty

        return empty(cx, cx.undecided(name))
    return cx.call(field.default_factory)


@emitter("Instance.__binary__")
def compare(cx: Context, left: Typed, right: Typed, op: str) -> Any:
    """The comparisons that `dataclass` writes: of the fields, as tuples."""
    if not (isinstance(left.type, Instance) and isinstance(right.type, Instance)):
        return NotImplemented
    cls = left.type.cls
    name = {"==": "eq", "!=": "eq", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.get(op)
    method = getattr(cls, f"__{name}__", None)
    if cls is right.type.cls and _is_generated(method):
        owner = next(base for base in cls.__mro__ if f"__{name}__" in vars(base))
        compared = [each for each in field_names(owner) if _fields(owner)[each].compare]
        sides = [
            values.make_tuple([get_field(cx, side, each) for each in compared]) for side in (left, right)
        ]
        if name != "eq":
            return operators.binary(cx, op, *sides)
        equal = cx.call(storage.same, *sides).parts[0]
    elif name == "eq" and (method is object.__eq__ or _is_generated(method)):
        equal = operators.identical(cx, left, right)
    else:
        return NotImplemented
    return boolean(equal if op == "==" else cx.b.not_(equal))
