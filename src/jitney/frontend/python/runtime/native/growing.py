"""The routines of lists and hash tables that are the same for every type of item. See `runtime/layouts.py`."""

from __future__ import annotations

from jitney.engine.calls.writer import NULL, Writer, int32, word
from jitney.frontend.python.runtime.layouts import (
    CAPACITY,
    DELETED,
    INDEX,
    INDEX_MASK,
    ITEMS,
    LENGTH,
    ROOM,
    SLOTS_PER_ENTRY,
    USED,
)
from jitney.ir import ops
from jitney.ir.types import I1, I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.module import Module
    from jitney.ir.values import Value

_LEAST_CAPACITY = 4
_MOST_SLOTS = 1 << 32
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


def write(module: Module) -> None:
    _drop(module)
    _reserve(module)
    _note_entry(module)
    _fill_index(module)
    _rebuild(module)
    _add_entry(module)


def first_slot(build: Builder, code: Value) -> Value:
    """Where the search for a hash starts, before masking. Python's hashes of ints are the ints, so they are mixed."""
    product = build.mul(code, _GOLDEN_RATIO)
    return build.lshr(build.mul(build.xor(product, build.lshr(product, 32)), _GOLDEN_RATIO), 32)


def _drop(module: Module) -> None:
    for name, fields in (("drop_list", [ITEMS]), ("drop_table", [ITEMS, INDEX])):
        write = Writer(module, f"jitney.{name}", VOID, PTR)
        for offset in fields:
            write.c("jitney.release", VOID, write.get(PTR, write.params[0], offset))
        write.ret()


def _allocate(write: Writer, count: Value, stride: Value, zeroed: bool) -> Value:
    """Returns null from the routine if there is no such block to be had."""
    size = write.select(
        write.emit(ops.UMUL_OVERFLOWS, I1, [count, stride]), word(-1), write.mul(count, stride)
    )
    block = write.c("jitney.allocate", PTR, size, int32(zeroed))
    with write.when(write.is_null(block), rarely=True):
        write.ret(NULL)
    return block


def _reserve(module: Module) -> None:
    """Make room in a list for so many items. Gives null if that fails."""
    write = Writer(module, "jitney.reserve", PTR, PTR, I64, I64)
    items, stride, wanted = write.params
    capacity = write.get(I64, items, CAPACITY)
    with write.when(write.icmp("ugt", wanted, capacity)):
        doubled = write.binary(ops.UMAX, write.shl(capacity, 1), _LEAST_CAPACITY)
        capacity = write.binary(ops.UMAX, wanted, doubled)
        new, old = _allocate(write, capacity, stride, False), write.get(PTR, items, ITEMS)
        write.c("memcpy", PTR, new, old, write.mul(write.get(I64, items, LENGTH), stride))
        write.c("jitney.release", VOID, old)
        write.put(items, ITEMS, new)
        write.put(items, CAPACITY, capacity)
    write.ret(items)


def _note_entry(module: Module) -> None:
    """Put an entry's number in the first free slot of the index for its hash."""
    write = Writer(module, "jitney.note_entry", VOID, PTR, I64, I64)
    table, code, entry = write.params
    index, mask = write.get(PTR, table, INDEX), write.get(I64, table, INDEX_MASK)
    again, [slot] = write.loop(first_slot(write, code))
    address = write.element(index, I32, write.and_(slot, mask))
    write.goto_if(write.is_set(write.load(I32, address)), again, write.add(slot, 1))
    write.store(address, write.trunc(write.add(entry, 1), I32))
    write.ret()


def _fill_index(module: Module) -> None:
    """The index must be empty, and no entry deleted."""
    write = Writer(module, "jitney.fill_index", VOID, PTR, I64)
    table, stride = write.params
    again, [entry, address] = write.loop(word(0), write.get(PTR, table, ITEMS))
    with write.when(write.icmp("ult", entry, write.get(I64, table, USED))):
        write.c("jitney.note_entry", VOID, table, write.load(I64, address), entry)
        write.goto(again, write.add(entry, 1), write.ptr_add(address, stride))
    write.ret()


def _rebuild(module: Module) -> None:
    """Move the live entries to new blocks, with room for half as many again or more. Gives null if that fails."""
    write = Writer(module, "jitney.rebuild", PTR, PTR, I64)
    table, stride = write.params
    length = write.get(I64, table, LENGTH)
    needed = write.binary(ops.UMAX, write.mul(length, 3 * SLOTS_PER_ENTRY // 2), 2 * _LEAST_CAPACITY - 1)
    slots = write.shl(word(1), write.sub(word(64), write.unary(ops.CTLZ, needed)))
    with write.when(write.icmp("ugt", slots, _MOST_SLOTS), rarely=True):
        write.ret(NULL)
    capacity = write.lshr(slots, SLOTS_PER_ENTRY.bit_length() - 1)
    entries, index = _allocate(write, capacity, stride, False), _allocate(write, slots, word(I32.size), True)

    again, [left, source, target] = write.loop(
        write.get(I64, table, USED), write.get(PTR, table, ITEMS), entries
    )
    with write.when(write.is_set(left)):
        following = write.sub(left, 1), write.ptr_add(source, stride)
        write.goto_if(write.icmp("eq", write.load(I64, source), DELETED), again, *following, target)
        write.c("memcpy", PTR, target, source, stride)
        write.goto(again, *following, write.ptr_add(target, stride))

    write.c("jitney.drop_table", VOID, table)
    write.put(table, ITEMS, entries)
    write.put(table, INDEX, index)
    write.put(table, INDEX_MASK, write.sub(slots, 1))
    write.put(table, USED, length)
    write.put(table, ROOM, write.sub(capacity, length))
    write.c("jitney.fill_index", VOID, table, stride)
    write.ret(table)


def _add_entry(module: Module) -> None:
    """Gives the address of a new entry for this hash, for the caller to fill; or null."""
    write = Writer(module, "jitney.add_entry", PTR, PTR, I64, I64)
    table, stride, code = write.params
    with write.when(write.is_null(write.get(I64, table, ROOM)), rarely=True):  # noqa: SIM117
        with write.when(write.is_null(write.c("jitney.rebuild", PTR, table, stride))):
            write.ret(NULL)
    entry = write.get(I64, table, USED)
    write.c("jitney.note_entry", VOID, table, code, entry)
    for offset, change in ((USED, 1), (LENGTH, 1), (ROOM, -1)):
        write.put(table, offset, write.add(write.get(I64, table, offset), change))
    write.ret(write.ptr_add(write.get(PTR, table, ITEMS), write.mul(entry, stride)))
