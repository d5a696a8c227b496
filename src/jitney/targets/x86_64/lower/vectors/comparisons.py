"""Making masks and using them. Before AVX-512 there are only `equal` and `signed greater` for integers."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.known import is_all_ones, is_zero
from jitney.ir import ops
from jitney.ir.types import I8, vector
from jitney.targets.x86_64.lower.floats import AVX_PREDICATES, SSE_PREDICATES
from jitney.targets.x86_64.lower.vectors.arithmetic import bitwise, invert, inverted
from jitney.targets.x86_64.lower.vectors.instructions import (
    AVX,
    AVX512,
    BLEND,
    SSE41,
    SSE42,
    is_mask,
    mask_suffix,
    suffix,
)
from jitney.targets.x86_64.lower.vectors.lanes import chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.vectors.instructions import Emitter

_INTEGER_CODES = {"eq": 0, "lt": 1, "le": 2, "ne": 4, "ge": 5, "gt": 6}


def compare_integers(x: Emitter, value: Value) -> Value:
    (left, right), predicate = value.args, value.aux
    if x.level == AVX512:
        return _compare_into_mask(x, value.type, predicate, left, right)
    build, width = x.build, left.type.lane.bits
    if predicate in ("eq", "ne"):
        equal = _equal(x, left, right)
        return equal if predicate == "eq" else invert(x, equal)
    if predicate[0] == "u" and (width == 8 or (width < 64 and x.level >= SSE41)):
        bound = build.binary(ops.UMAX if predicate in ("uge", "ult") else ops.UMIN, left, right)
        equal = _equal(x, bound, left)
        return equal if predicate[2] == "e" else invert(x, equal)
    if predicate[0] == "u":
        left, right = (build.xor(arg, 1 << width - 1) for arg in value.args)
    if predicate[1:] in ("lt", "ge"):
        left, right = right, left
    greater = _greater(x, left, right)
    return greater if predicate[2] == "t" else invert(x, greater)


def _compare_into_mask(x: Emitter, form: Type, predicate: str, left: Value, right: Value) -> Value:
    lanes = suffix(left.type)
    if predicate in ("eq", "ne") and is_zero(right):
        made = x.build.origin(left)
        tested = made.args if made.op is ops.AND else (left, left)
        return x(f"vptest{'n' * (predicate == 'eq')}m{lanes}", form, *tested)
    return x(f"vpcmp{'u' * (predicate[0] == 'u')}{lanes}", form, left, right, _INTEGER_CODES[predicate[-2:]])


def _equal(x: Emitter, left: Value, right: Value) -> Value:
    type = left.type
    if type.lane.bits < 64 or x.level >= SSE41:
        return x("pcmpeq" + suffix(type), type, left, right)
    halves = x("pcmpeqd", type, left, right)
    return x("pand", type, halves, x("pshufd", type, halves, 0b10_11_00_01))


def _greater(x: Emitter, left: Value, right: Value) -> Value:
    type = left.type
    if type.lane.bits < 64 or x.level >= SSE42:
        return x("pcmpgt" + suffix(type), type, left, right)
    if is_zero(left):
        deciding = x("psrad", type, right, 31)
    else:  # the upper halves decide; if they are equal, the borrow from the lower ones does
        borrow = x("pand", type, x("pcmpeqd", type, left, right), x("psubq", type, right, left))
        deciding = x("por", type, x("pcmpgtd", type, left, right), borrow)
    return x("pshufd", type, deciding, 0b11_11_01_01)


def compare_floats(x: Emitter, value: Value) -> Value:
    (left, right), predicate, form = value.args, value.aux, value.type
    name = "cmp" + suffix(left.type)
    if x.level >= AVX or predicate in SSE_PREDICATES:
        return x(name, form, left, right, AVX_PREDICATES[predicate])
    if predicate not in ("ueq", "one"):
        return x(name, form, right, left, AVX_PREDICATES[ops.FCMP_SWAPPED[predicate]])
    stem, parts = ("or", ("oeq", "uno")) if predicate == "ueq" else ("and", ("une", "ord"))
    return bitwise(x, stem, form, *[x(name, form, left, right, AVX_PREDICATES[part]) for part in parts])


def select(x: Emitter, value: Value) -> Value:
    type, (mask, if_true, if_false) = value.type, value.args
    if type.lane.is_float and (extreme := _float_extreme(x, value)):
        return extreme
    if plain := inverted(x, mask):
        mask, if_true, if_false = plain, if_false, if_true
    if x.level == AVX512:
        return x.build.keep(BLEND, type, [mask, if_true, if_false])
    if is_zero(if_false):
        return bitwise(x, "and", type, mask, if_true)
    if is_zero(if_true):
        return bitwise(x, "andn", type, mask, if_false)
    if is_all_ones(if_true):
        return bitwise(x, "or", type, mask, if_false)
    if x.level >= AVX:
        name = {32: "vblendvps", 64: "vblendvpd"}.get(type.lane.bits, "vpblendvb")
        return x(name, type, if_false, if_true, mask if type.lane.bits == 16 else _signs(x, mask))
    return bitwise(
        x, "or", type, bitwise(x, "and", type, mask, if_true), bitwise(x, "andn", type, mask, if_false)
    )


def _signs(x: Emitter, mask: Value) -> Value:
    """For an instruction that reads only the top bit of each lane, a test for negative numbers is needless."""
    test = x.build.origin(mask)
    is_sign_test = test.op is ops.ICMP and test.aux == "slt" and is_zero(test.args[1])
    return test.args[0] if is_sign_test and test.args[0].type is mask.type else mask


def _float_extreme(x: Emitter, value: Value) -> Value | None:
    """`minps a, b` is exactly `a < b ? a : b`, NaNs and zeros included."""
    mask, first, second = value.args
    test = x.build.origin(mask)
    if test.op is not ops.FCMP:
        return None
    predicate = test.aux
    if predicate in ("uge", "ule"):
        predicate, first, second = ops.FCMP_NEGATED[predicate], second, first
    if test.args == [second, first]:
        predicate = ops.FCMP_SWAPPED[predicate]
    elif test.args != [first, second]:
        return None
    stem = {"olt": "min", "ogt": "max"}.get(predicate)
    return x(stem + suffix(value.type), value.type, first, second) if stem else None


def mask_bits(x: Emitter, value: Value) -> Value:
    mask = value.args[0]
    if is_mask(mask.type):
        return x("kmov" + mask_suffix(mask.type), value.type, mask)
    mask = _signs(x, mask)
    if mask.type.lane.bits == 16:
        halves = [chunk(x, mask, index, 128) for index in range(mask.type.bits // 128)]
        mask = x("packsswb", vector(I8, 16), halves[0], halves[-1])
    return x({8: "pmovmskb", 32: "movmskps", 64: "movmskpd"}[mask.type.lane.bits], value.type, mask)


def bits_mask(x: Emitter, value: Value) -> Value:
    return x("kmov" + mask_suffix(value.type), value.type, value.args[0])
