"""Blocks: the memory of arrays and containers.

    malloc's result ... header | data, on a 64-byte boundary

A block is known by the address of its data. It has a reference count, which frees temporaries as a loop
goes on, and it is on its call's list, which frees whatever is left when the call returns or fails.
"""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.writer import NULL, Writer, word
from jitney.ir import ops
from jitney.ir.types import I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module
    from jitney.ir.values import Value

_MALLOC_ALIGNMENT = 16
_HOPELESS_SIZE = 1 << 62


def write(module: Module) -> None:
    _allocate(module)
    _retain(module)
    _release(module)


def header_of(write: Writer, block: Value) -> Value:
    return write.ptr_add(block, -r.BLOCK_HEADER)


def link(write: Writer, head: Value, header: Value) -> None:
    first = write.get(PTR, head, r.CALL_BLOCKS)
    write.put(header, r.BLOCK_NEXT, first)
    write.put(header, r.BLOCK_PREVIOUS, head)
    write.put(head, r.CALL_BLOCKS, header)
    with write.when(write.is_set(first)):
        write.put(first, r.BLOCK_PREVIOUS, header)


def unlink(write: Writer, header: Value) -> None:
    following, previous = write.get(PTR, header, r.BLOCK_NEXT), write.get(PTR, header, r.BLOCK_PREVIOUS)
    write.put(previous, r.BLOCK_NEXT, following)
    with write.when(write.is_set(following)):
        write.put(following, r.BLOCK_PREVIOUS, previous)


def _allocate(module: Module) -> None:
    write = Writer(module, "jitney.allocate", PTR, I64, I32)
    size, zeroed = write.params
    slack = r.BLOCK_HEADER + r.BLOCK_ALIGNMENT - _MALLOC_ALIGNMENT
    total = write.add(write.binary(ops.UMIN, size, _HOPELESS_SIZE), slack)
    allocated = write.label(PTR)
    with write.when(write.is_set(zeroed)):
        write.goto(allocated, write.c("calloc", PTR, total, word(1)))
    write.goto(allocated, write.c("malloc", PTR, total))
    [base] = write.place(allocated)
    with write.when(write.is_null(base), rarely=True):
        write.ret(NULL)
    block = write.inttoptr(write.and_(write.add(write.ptrtoint(base), slack), -r.BLOCK_ALIGNMENT))
    header = header_of(write, block)
    write.put(header, r.BLOCK_BASE, base)
    write.put(header, r.BLOCK_COUNT, 1)
    write.put(header, r.BLOCK_FINALIZER, 0)
    write.put(header, r.BLOCK_HOLDER, 0)
    link(write, write.current_call(), header)
    write.ret(block)


def _change_count(write: Writer, change: int) -> Value:
    """Gives the old count, or returns if the owner is no block. Only the pool's threads ever share a block."""
    [owner] = write.params
    with write.when(
        write.or_(write.is_null(owner), write.is_set(write.and_(write.ptrtoint(owner), r.BORROWED)))
    ):
        write.ret()
    changed, offset = write.label(I64), r.BLOCK_COUNT - r.BLOCK_HEADER
    with write.when(write.is_set(write.get(I64, write.process(), r.PROCESS_POOL_BUSY)), rarely=True):
        write.goto(changed, write.update("add", owner, offset, word(change)))
    count = write.get(I64, owner, offset)
    write.put(owner, offset, write.add(count, change))
    write.goto(changed, count)
    return write.place(changed)[0]


def _retain(module: Module) -> None:
    write = Writer(module, "jitney.retain", VOID, PTR)
    _change_count(write, 1)
    write.ret()


def _release(module: Module) -> None:
    write = Writer(module, "jitney.release", VOID, PTR)
    with write.when(write.icmp("eq", _change_count(write, -1), 1)):
        [block] = write.params
        header = header_of(write, block)
        finalizer = write.get(PTR, header, r.BLOCK_FINALIZER)
        with write.when(write.is_set(finalizer)):
            write.call_pointer(finalizer, VOID, block)
        unlink(write, header)
        write.c("free", VOID, write.get(PTR, header, r.BLOCK_BASE))
    write.ret()
