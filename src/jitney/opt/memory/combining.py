"""Read and write whole words where a program goes byte by byte, as portable code does.

    p[0] | p[1] << 8 | p[2] << 16 | p[3] << 24     becomes     one load of 32 bits

The other byte order adds a `bswap`. Stores of the successive bytes of one value are joined likewise.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED
from jitney.ir.flags import VOLATILE
from jitney.ir.ops import CONST, DEAD, LOAD, OR, SHL, STORE, TRUNC, ZEXT
from jitney.ir.types import I8, integer
from jitney.opt.memory.alias import split_address
from jitney.opt.morph.fold import FoldingBuilder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.passes import Context

    Byte = tuple[int, int]  # its offset in memory, and its shift in the word

_WORD_SIZES = (8, 4, 2)


def combine_bytes(function: Function, context: Context) -> bool:
    build = FoldingBuilder(function.blocks[0])
    changed = False
    for block in function.blocks:
        if sum([value.type is I8 and (value.op is LOAD or value.op is TRUNC) for value in block.values]) < 2:
            continue
        loads: set[Value] = set()  # since the last write
        stores: list[Value] = []  # since anything else touched memory
        for value in build.rewrite(block):
            op = value.op
            if op is OR and loads and value.type.is_int and not any(user.op is OR for user in value.users):
                changed |= _combine_loads(build, value, loads)
            elif op is STORE and value.args[1].type is I8 and not value.flags & VOLATILE:
                loads.clear()
                stores.append(value)
            elif not op.pure:
                changed |= _combine_stores(build, stores)
                stores.clear()
                if op is LOAD and not value.flags & VOLATILE:
                    loads.add(value)
                else:
                    loads.clear()
    return changed


def _byte_order(parts: list[Byte]) -> tuple[int, int, bool] | None:
    """If the bytes make up a word: its offset, its shift, and whether it is big-endian."""
    offsets, shifts = zip(*sorted(parts))
    if len(parts) not in _WORD_SIZES or offsets != tuple(range(offsets[0], offsets[0] + len(parts))):
        return None
    rising = tuple(range(min(shifts), min(shifts) + 8 * len(parts), 8))
    return (offsets[0], rising[0], shifts != rising) if shifts in (rising, rising[::-1]) else None


def _combine_loads(build: Builder, root: Value, available: set[Value]) -> bool:
    parts: list[Byte] = []
    bases = set()
    pending = [(root, 0, root.type.bits)]  # each with its shift, and the bit above which it is cut off
    while pending:
        value, shift, limit = pending.pop()
        limit = min(limit, shift + value.type.bits)
        if len(parts) == _WORD_SIZES[0] or (value is not root and len(value.users) > 1):
            return False
        if value.op is OR or value.op is ZEXT:
            pending += [(arg, shift, limit) for arg in value.args]
        elif value.op is SHL and value.args[1].op is CONST:
            pending.append((value.args[0], shift + value.args[1].aux, limit))
        elif value in available and value.type is I8 and shift + 8 <= limit:
            base, offset = split_address(value.args[0])
            bases.add(base)
            parts.append((offset, shift))
        else:
            return False
    order = _byte_order(parts)
    if order is None or len(bases) > 1:
        return False
    offset, shift, is_swapped = order
    word = build.load(integer(8 * len(parts)), build.ptr_add(bases.pop(), offset), UNALIGNED)
    root.replace(
        build.shl(build.zext(build.unary(ops.BSWAP, word) if is_swapped else word, root.type), shift)
    )
    return True


def _source_of(byte: Value) -> tuple[Value, int]:
    """The value that a byte was cut from, and how far up."""
    word = byte.args[0] if byte.op is TRUNC else byte
    if word.op is ops.AND and word.args[1].op is CONST and word.args[1].aux & 0xFF == 0xFF:
        word = word.args[0]
    if (
        (word.op is ops.LSHR or word.op is ops.ASHR)
        and word.args[1].op is CONST
        and word.args[1].aux + 8 <= word.type.bits
    ):
        return word.args[0], word.args[1].aux
    return word, 0


def _combine_stores(build: Builder, stores: list[Value]) -> bool:
    """The new stores go after the whole run, so its bytes must all be different ones."""
    places = [split_address(store.args[0]) for store in stores]
    if (
        len(stores) < 2
        or len(set(places)) < len(places)
        or any(base is not places[0][0] for base, _ in places)
    ):
        return False
    sources = [_source_of(store.args[1]) for store in stores]
    changed = False
    for start in range(len(stores)):
        for size in _WORD_SIZES:
            run = range(start, start + size)
            word = sources[start][0]
            if run[-1] >= len(stores) or any(sources[i][0] is not word or stores[i].op is DEAD for i in run):
                continue
            if order := _byte_order([(places[i][1], sources[i][1]) for i in run]):
                offset, shift, is_swapped = order
                word = build.trunc(build.lshr(word, shift), integer(8 * size))
                address = build.ptr_add(places[0][0], offset)
                build.store(address, build.unary(ops.BSWAP, word) if is_swapped else word, UNALIGNED)
                for i in run:
                    stores[i].erase()
                changed = True
    return changed
