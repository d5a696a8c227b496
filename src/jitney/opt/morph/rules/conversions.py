"""Rules for conversions, which mostly undo the widening that C does to every small integer."""

from __future__ import annotations

from jitney.ir.flags import NON_NEGATIVE, NSW, NUW
from jitney.ir.ops import (
    ADD,
    AND,
    BITCAST,
    CONST,
    FPEXT,
    FPTRUNC,
    INTTOPTR,
    MUL,
    OR,
    PTRTOINT,
    SEXT,
    SHL,
    SITOFP,
    SUB,
    TRUNC,
    UITOFP,
    XOR,
    ZEXT,
)
from jitney.ir.types import I32
from jitney.ir.values import constant
from jitney.opt.morph.known_bits import (
    fits_signed,
    is_non_negative,
    possible_bits,
    signed_range,
    with_only_bits,
)
from jitney.opt.morph.rules import rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.types import Type
    from jitney.ir.values import Value


_LOW_BITS_FROM_LOW_BITS = (ADD, SUB, MUL, AND, OR, XOR)


@rule(ZEXT, ZEXT, vectors=True)
@rule(SEXT, (SEXT, ZEXT), vectors=True)
@rule(TRUNC, TRUNC, vectors=True)
@rule(FPEXT, FPEXT, vectors=True)
def merge_conversions(build: Builder, value: Value, inner: Value, _: Value) -> Value | None:
    value.become(inner.op, [inner.args[0]], None, 0 if inner.op is TRUNC else inner.flags)
    return value


@rule(TRUNC, (ZEXT, SEXT), vectors=True)
def truncate_extension(build: Builder, value: Value, wide: Value, _: Value) -> Value | None:
    return build.resize(wide.args[0], value.type, signed=wide.op is SEXT)


@rule(ZEXT, TRUNC)
def extend_truncation_by_masking(build: Builder, value: Value, narrow: Value, _: Value) -> Value | None:
    x = narrow.args[0]
    if narrow.flags & NUW or possible_bits(x) <= narrow.type.mask:
        return build.resize(x, value.type)
    return build.and_(x, narrow.type.mask) if x.type is value.type and len(narrow.users) == 1 else None


@rule(SEXT, TRUNC)
def truncation_lost_nothing(build: Builder, value: Value, narrow: Value, _: Value) -> Value | None:
    x = narrow.args[0]
    if narrow.flags & NSW or all(fits_signed(bound, narrow.type) for bound in signed_range(x)):
        return build.resize(x, value.type, signed=True)
    return None


@rule(SEXT)
def extend_without_sign(build: Builder, value: Value, x: Value, _: Value) -> Value | None:
    """Most machines clear the upper half of a register for nothing."""
    if not is_non_negative(x):
        return None
    value.op, value.flags = ZEXT, NON_NEGATIVE
    return value


@rule(TRUNC, (AND, OR, XOR, SHL))
def truncate_known_bits(build: Builder, value: Value, x: Value, _: Value) -> Value | None:
    if not possible_bits(x) & value.type.mask:
        return constant(value.type, 0)
    simpler = with_only_bits(x, value.type.mask)
    return None if simpler is x else build.trunc(simpler, value.type)


@rule(TRUNC, _LOW_BITS_FROM_LOW_BITS)
def compute_narrow(build: Builder, value: Value, wide: Value, _: Value) -> Value | None:
    """(char)((int)a + (int)b) is a + b."""
    if not _narrows_freely(wide, value.type, 3):
        return None
    left, right = (build.trunc(arg, value.type) for arg in wide.args)
    return build.binary(wide.op, left, right)


def _narrows_freely(value: Value, type: Type, depth: int) -> bool:
    if value.op is ZEXT or value.op is SEXT:
        return value.args[0].type is type
    if value.op in _LOW_BITS_FROM_LOW_BITS and depth and len(value.users) <= 2 - (depth == 3):
        return all(_narrows_freely(arg, type, depth - 1) for arg in value.args)
    return value.op is CONST


@rule(BITCAST, vectors=True)
def merge_bitcasts(build: Builder, value: Value, x: Value, _: Value) -> Value | None:
    if x.op is BITCAST:
        return build.bitcast(x.args[0], value.type)
    return x if x.type is value.type else None


@rule(INTTOPTR, PTRTOINT, vectors=True)
@rule(PTRTOINT, INTTOPTR, vectors=True)
@rule(FPTRUNC, FPEXT, vectors=True)
def convert_back(build: Builder, value: Value, inner: Value, _: Value) -> Value | None:
    return inner.args[0] if inner.args[0].type is value.type else None


@rule(UITOFP)
def convert_as_signed(build: Builder, value: Value, x: Value, _: Value) -> Value | None:
    """Machines convert signed integers directly."""
    if not (value.flags & NON_NEGATIVE or is_non_negative(x)):
        return None
    value.op, value.flags = SITOFP, 0
    return value


@rule(SITOFP, SEXT)
def convert_before_extending(build: Builder, value: Value, wide: Value, _: Value) -> Value | None:
    return build.sitofp(wide.args[0], value.type) if wide.args[0].type is I32 else None
