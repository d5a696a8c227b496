"""What all containers share: their blocks, their fields, and the counts of what they hold.

A container owns one count on each item. Reading one gives the caller a count of its own. The `peek` and `poke`
of `lists.py` move bits and leave counts alone, for routines that only rearrange.
"""

from __future__ import annotations

from jitney.engine.calls.writer import Writer, word
from jitney.frontend.python import operators, values
from jitney.frontend.python.registry import intrinsic
from jitney.frontend.python.runtime import layouts
from jitney.frontend.python.types import (
    Compound,
    Deque,
    Instance,
    Number,
    Union,
    instance_type,
    interned,
    join,
)
from jitney.frontend.python.values import FALSE, Typed, alias_tag, boolean, widen
from jitney.ir import flags, ops
from jitney.ir.attributes import Access
from jitney.ir.types import I8, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType, Reference
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_FIELDS = Access(8, alias_tag("container"))
ITEMS = alias_tag("item")


def type_of(container: Typed) -> Reference:
    return container.type  # type: ignore[return-value]


def stride_of(container: Typed) -> Value:
    return word(layouts.item_type(type_of(container)).in_memory.size)


def get_field(cx: Context, container: Typed, offset: int, type: Type = I64) -> Value:
    known = flags.DEREFERENCEABLE | (flags.NON_NEGATIVE if type is I64 else 0)
    return cx.b.load(type, cx.b.ptr_add(container.parts[0], offset), _FIELDS, known)


def set_field(cx: Context, container: Typed, offset: int, value: Value) -> None:
    cx.b.store(cx.b.ptr_add(container.parts[0], offset), value, _FIELDS)


def length_of(cx: Context, container: Typed) -> Value:
    return get_field(cx, container, layouts.LENGTH)


def place_of(cx: Context, container: Typed, position: Value) -> Value:
    offset = cx.b.mul(position, stride_of(container), flags.NSW)
    return cx.b.ptr_add(get_field(cx, container, layouts.ITEMS, PTR), offset, flags.INBOUNDS)


def overwrite(cx: Context, address: Value, value: Typed) -> None:
    """Store a value in the place of another of the same type."""
    old = values.load(cx.b, value.type, address, ITEMS) if value.type.counted else None
    values.store(cx.b, address, cx.retain(value), ITEMS)
    if old is not None:
        cx.release(old)


def as_position(cx: Context, value: Typed) -> Value | None:
    """An integer of any type as an i64, or None if it is no integer."""
    type = value.type
    if not isinstance(type, Number) or type.rank > 1 or (type.kind == "b" and type.is_numpy):
        return None
    if type.kind == "u" and type.size == 8:
        return cx.b.binary(ops.UMIN, value.parts[0], values.INT_MAX)
    return cx.b.resize(value.parts[0], I64, signed=type.kind == "i")


def will_change(cx: Context, container: Typed) -> None:
    """Every operation that changes a container says so first."""
    if cx.shared and container.type in (*cx.shared, *_global_types(cx)):
        cx.program.keep_in_order(f"changes a shared {container.type}; write to an array instead")


def _global_types(cx: Context) -> list[PyType]:
    found = [type for _, type in cx.runtime.copied]
    for type in found:
        found += getattr(type, "contents", None) or getattr(type, "members", ())
    return found


def fit(cx: Context, container: Typed, position: int, value: Typed) -> Typed:
    """The value as the container holds it. If it has no room for such values, compiling starts again."""
    type = type_of(container)
    contents = list(type.contents)
    contents[position] = join(contents[position], value.type)
    if contents[position] is not type.contents[position]:
        if isinstance(type, Instance):
            cx.accommodate(type, instance_type(type.cls, type.names, contents))
        cx.accommodate(type, interned(type.__class__, *contents))
    return widen(cx.b, value, contents[position])


def create(cx: Context, type: Reference, owns_items: bool = True) -> Typed:
    """An empty container, of exactly this type."""
    size = layouts.size_of(type)
    container = Typed(type, [cx.allocate(word(size))])
    for offset in range(0, size, 8):
        is_block = offset == layouts.ITEMS or (offset == layouts.INDEX and layouts.is_table(type))
        set_field(cx, container, offset, cx.b.constant(PTR if is_block else I64, 0))
    cx.runtime.set_finalizer(
        cx.b, container.parts[0], finalizer(cx, type) if owns_items else _dropper(cx, type)
    )
    return cx.own(container)


def _dropper(cx: Context, type: Reference) -> Value:
    return cx.runtime.routine(
        "jitney.drop_table" if layouts.is_table(type) else "jitney.drop_list", VOID, [PTR]
    )


def finalizer(cx: Context, type: Reference) -> Value:
    """The function that releases all that a container of this type holds."""
    item, module = layouts.item_type(type), cx.runtime.module
    if not item.counted:
        return _dropper(cx, type)
    offsets = [item.in_memory.offsets[index] for index in item.counted]
    name = ".".join(map(str, ["finalize", type.__class__.__name__, item.in_memory.size, *offsets]))
    if name in module.globals:
        return module.globals[name]
    write = Writer(module, name, VOID, PTR)
    write.function.linkage = "internal"
    [block] = write.params

    def release_item(address: Value) -> None:
        for offset in offsets:
            cx.runtime.release(write, write.get(PTR, address, offset))

    if isinstance(type, Instance):
        release_item(block)
    else:
        count = write.get(I64, block, layouts.USED if layouts.is_table(type) else layouts.LENGTH)
        first = write.get(PTR, block, layouts.ITEMS)
        if isinstance(type, Deque):
            first = write.ptr_add(first, write.mul(write.get(I64, block, layouts.HEAD), item.in_memory.size))
        again, [left, address] = write.loop(count, first)
        with write.when(write.is_set(left)):
            release_item(address)  # a deleted entry's owners are null
            write.goto(again, write.sub(left, 1), write.ptr_add(address, item.in_memory.size))
        write.call(_dropper(cx, type), [block])
    write.ret()
    return write.function


def clear(cx: Context, container: Typed) -> None:
    will_change(cx, container)
    type = type_of(container)
    cx.b.call(finalizer(cx, type), container.parts)
    size = layouts.size_of(type)
    cx.b.emit(ops.MEMSET, VOID, [container.parts[0], cx.b.constant(I8, 0), word(size)])


def require_memory(cx: Context, pointer: Value) -> None:
    cx.require(cx.b.icmp("ne", pointer, 0), MemoryError, "unable to grow a container", fatal=True)


def has_nan(cx: Context, value: Typed) -> Value:
    type, b = value.type, cx.b
    if isinstance(type, Union):
        return cx.split(value, lambda member: boolean(has_nan(cx, member))).parts[0]
    tests = [has_nan(cx, member) for member in values.members(value)] if isinstance(type, Compound) else []
    if isinstance(type, Number) and type.kind in "fc":
        tests = [b.fcmp("uno", part, part) for part in value.parts]
    found = FALSE
    for test in tests:
        found = b.or_(found, test)
    return found


@intrinsic
def same(cx: Context, first: Typed, second: Typed) -> Typed:
    """Equality as containers test it. They take an object to equal itself, and we cannot tell NaNs apart."""
    both = cx.b.and_(has_nan(cx, first), has_nan(cx, second))
    message = "whether one NaN matches another depends on their identity, which compiled code does not keep"
    cx.require(cx.b.not_(both), ValueError, message, fatal=True)
    return boolean(operators.truth(cx, operators.binary(cx, "==", first, second)))
