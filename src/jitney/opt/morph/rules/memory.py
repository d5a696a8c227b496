"""Rules for addresses and memory.

The constant part of an address moves outermost, where it costs nothing and where alias analysis can see that
`a[i]` and `a[i + 1]` are neighbours.
"""

from __future__ import annotations

from bisect import bisect_left

from jitney.ir.attributes import UNALIGNED
from jitney.ir.flags import DISJOINT, NON_NEGATIVE, NSW, NUW, VOLATILE
from jitney.ir.module import REPLACEABLE_LINKAGES, Variable
from jitney.ir.ops import (
    ADD,
    ALLOCA,
    CONST,
    EXTRACT_LANE,
    GLOBAL,
    INSERT_LANE,
    LOAD,
    MEMCPY,
    MEMMOVE,
    MEMSET,
    MUL,
    OR,
    PTR_ADD,
    SELECT,
    SEXT,
    SHL,
    STORE,
    SUB,
    UNDEF,
    ZEXT,
)
from jitney.ir.types import FLOAT, I64, vector
from jitney.ir.values import constant, signed_constant, undef
from jitney.opt.memory.alias import object_size, split_address
from jitney.opt.morph.bytes import integer_of_size, repeat_byte
from jitney.opt.morph.rules import ANY, GONE, ONLY, rule
from jitney.opt.operations import constant_factor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.ops import Op
    from jitney.ir.values import Value

_LARGEST_DISPLACEMENT = 1 << 30
_INDEX_DEPTH = 5
_TWO_FLOATS = vector(FLOAT, 2)


@rule(PTR_ADD, PTR_ADD)
def constant_offset_outermost(build: Builder, value: Value, inner: Value, offset: Value) -> Value | None:
    base, first = inner.args
    if first.op is not CONST:
        return None
    if offset.op is CONST:
        value.become(PTR_ADD, [base, constant(I64, first.aux + offset.aux)], None, value.flags & inner.flags)
    else:
        value.become(PTR_ADD, [build.ptr_add(base, offset), first])
    return value


@rule(PTR_ADD, ANY, (ADD, SUB, OR, SHL, MUL, SEXT, ZEXT))
def take_constant_out_of_index(build: Builder, value: Value, base: Value, offset: Value) -> Value | None:
    displacement = _constant_term(offset, None, _INDEX_DEPTH)
    if not 0 < abs(displacement) < _LARGEST_DISPLACEMENT:
        return None
    variable = _without_constant(build, offset, None, _INDEX_DEPTH)
    value.become(PTR_ADD, [build.ptr_add(base, variable), constant(I64, displacement)])
    return value


def _distributes(extension: Op | None, value: Value) -> bool:
    """Whether extending the operands of an operation gives the extension of its result."""
    if value.op is OR:
        return bool(value.flags & DISJOINT)
    return extension is None or bool(value.flags & (NSW if extension is SEXT else NUW))


def _constant_term(value: Value, extension: Op | None, depth: int) -> int:
    """The constant that can be taken out of an index, which is to be extended to 64 bits."""
    op = value.op
    if op is CONST:
        return value.aux if extension is ZEXT else signed_constant(value)
    if not depth:
        return 0
    if op is SEXT or op is ZEXT:
        return 0 if extension else _constant_term(value.args[0], _extension_of(value), depth - 1)
    if not _distributes(extension, value):
        return 0
    if op is ADD or op is OR or op is SUB:
        right = _constant_term(value.args[1], extension, depth - 1)
        left = 0 if value.args[0].op is CONST else _constant_term(value.args[0], extension, depth - 1)
        return left - right if op is SUB else left + right
    if (op is SHL or op is MUL) and (factor := constant_factor(value)) and factor > 0:
        return factor * _constant_term(value.args[0], extension, depth - 1)
    return 0


def _extension_of(wide: Value) -> Op:
    narrow = wide.args[0]
    return SEXT if wide.flags & NON_NEGATIVE and not narrow.flags & (NUW | DISJOINT) else wide.op


def _without_constant(build: Builder, value: Value, extension: Op | None, depth: int) -> Value:
    op, args = value.op, value.args
    if op is CONST:
        return constant(I64, 0)
    if not _constant_term(value, extension, depth):
        return build.resize(value, I64, signed=extension is SEXT)
    if op is SEXT or op is ZEXT:
        return _without_constant(build, args[0], _extension_of(value), depth - 1)
    if args[0].op is CONST:
        left = build.resize(args[0], I64, signed=extension is SEXT)
    else:
        left = _without_constant(build, args[0], extension, depth - 1)
    if factor := constant_factor(value):
        return build.mul(left, factor)
    return build.binary(
        SUB if op is SUB else ADD, left, _without_constant(build, args[1], extension, depth - 1)
    )


def constant_data(pointer: Value) -> tuple[Variable, int] | None:
    """The read-only variable that an address lies in, and how far in."""
    base, offset = split_address(pointer)
    if not isinstance(base, Variable) or not base.is_constant or base.data is None:
        return None
    return (base, offset) if base.linkage not in REPLACEABLE_LINKAGES and 0 <= offset < base.size else None


@rule(LOAD, (GLOBAL, PTR_ADD), vectors=True)
def load_constant_data(build: Builder, value: Value, address: Value, _: Value) -> Value | None:
    found = constant_data(address)
    type = value.type
    if (
        found is None
        or value.flags & VOLATILE
        or type.is_aggregate
        or (type.is_vector and type.lane.bits % 8)
    ):
        return None
    variable, start = found
    end = start + type.store_size
    index = bisect_left(variable.references, start + 1, key=lambda each: each.offset + each.size)
    if index < len(variable.references) and (reference := variable.references[index]).offset < end:
        if reference.offset == start and reference.size == 8 and type.is_ptr and not reference.minus:
            return (
                None if reference.target.thread_local else build.ptr_add(reference.target, reference.addend)
            )
        return None
    if end > variable.size:
        return None
    bits = int.from_bytes((variable.data or b"")[start:end], "little")
    if type.is_vector:
        return constant(
            type, tuple([bits >> lane * type.lane.bits & type.lane.mask for lane in range(type.count)])
        )
    return constant(type, bits)


@rule(LOAD, SELECT)
def load_before_choosing(build: Builder, value: Value, address: Value, _: Value) -> Value | None:
    """This frees the locals in `*(c ? &a : &b)` from memory."""
    condition, *choices = address.args
    for choice in choices:
        base, offset = split_address(choice)
        if base.op is not ALLOCA or not 0 <= offset <= object_size(base) - value.type.store_size:
            return None
    if value.flags & VOLATILE:
        return None
    return build.select(condition, *[build.load(value.type, choice, UNALIGNED) for choice in choices])


@rule(LOAD, vectors=ONLY)
def load_lanes_singly(build: Builder, value: Value, address: Value, _: Value) -> Value | None:
    """Calling conventions pack two floats in a vector. After inlining, that only gets in the way."""
    type = value.type
    if (
        type is not _TWO_FLOATS
        or value.flags & VOLATILE
        or {user.op for user in value.users} != {EXTRACT_LANE}
    ):
        return None
    pair = undef(type)
    for lane in (0, 1):
        pair = build.insert_lane(pair, build.load(FLOAT, build.ptr_add(address, 4 * lane), UNALIGNED), lane)
    return pair


@rule(STORE, ANY, INSERT_LANE)
def store_lanes_singly(build: Builder, value: Value, address: Value, pair: Value) -> Value | None:
    if pair.type is not _TWO_FLOATS or value.flags & VOLATILE or pair.args[0].op is not INSERT_LANE:
        return None
    for lane in (0, 1):
        build.store(build.ptr_add(address, 4 * lane), build.extract_lane(pair, lane), UNALIGNED)
    return GONE


@rule(STORE, ANY, UNDEF)
def store_nothing(build: Builder, value: Value, address: Value, _: Value) -> Value | None:
    return None if value.flags & VOLATILE else GONE


@rule((MEMCPY, MEMMOVE, MEMSET))
def move_one_word(build: Builder, value: Value, target: Value, source: Value) -> Value | None:
    size = value.args[2]
    if value.flags & VOLATILE or size.op is not CONST or size.aux not in (0, 1, 2, 4, 8):
        return None
    if not size.aux:
        return GONE
    type = integer_of_size(size.aux)
    word = repeat_byte(build, source, type) if value.op is MEMSET else build.load(type, source, UNALIGNED)
    build.store(target, word, UNALIGNED)
    return GONE
