"""Rarer intrinsics, spelled out in the operations that the IR has."""

from __future__ import annotations

from jitney.frontend.llvm.intrinsics.common import CONSTRAINED
from jitney.frontend.llvm.intrinsics.strict_floats import LIBRARY_SUFFIXES, expand_constrained, hidden
from jitney.frontend.llvm.intrinsics.vectors import VECTOR_EXPANSIONS
from jitney.ir import ops
from jitney.ir.attributes import Signature
from jitney.ir.flags import NO_RETURN, NO_UNWIND, RETURNS_TWICE, VOLATILE, WILL_RETURN
from jitney.ir.softfloat import format_of
from jitney.ir.types import DOUBLE, FLOAT, HALF, I1, I32, I64, PTR, VOID, array, integer
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.body import Body
    from jitney.frontend.llvm.intrinsics.common import Call, Expander
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_JUMP_BUFFER = array(I64, 64)  # more than any C library needs
_INLINE_PIECE = 32  # bytes


def _three_way(sign: str) -> Expander:
    def expand(body: Body, call: Call) -> Value:
        left, right = call.args
        above = body.zext(body.icmp(sign + "gt", left, right), call.result)
        return body.sub(above, body.zext(body.icmp(sign + "lt", left, right), call.result))

    return expand


def _saturating_shift(signed: bool) -> Expander:
    def expand(body: Body, call: Call) -> Value:
        value, amount = call.args
        shifted = body.shl(value, amount)
        kept = body.icmp("eq", body.binary(ops.ASHR if signed else ops.LSHR, shifted, amount), value)
        limit = constant(value.type, -1)
        if signed:
            limit = body.xor(body.ashr(value, value.type.lane.bits - 1), value.type.lane.mask >> 1)
        return body.select(kept, shifted, limit)

    return expand


def _round_to_integer(op: ops.Op) -> Expander:
    return lambda body, call: body.fptosi(body.unary(op, call.args[0]), call.result)


def _classify(body: Body, call: Call) -> Value:
    """Each bit of the mask asks for one class, and each class is a range of the number's bits."""
    number, mask = call.args
    format = format_of(number.type.lane)
    bits = body.bitcast(number, number.type.with_lane(integer(number.type.lane.bits)))
    infinity, quiet, normal = format.infinity, format.quiet_nan, format.smallest_normal
    positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)]
    negative = [(low + format.sign, high + format.sign) for low, high in reversed(positive)]
    classes = [(infinity + 1, quiet), (quiet, format.sign), *negative, *positive]
    wanted = [bounds for index, bounds in enumerate(classes) if mask.aux >> index & 1]
    wanted += [
        (low + format.sign, high + format.sign) for low, high in wanted if infinity < low < format.sign
    ]
    ranges: list[tuple[int, int]] = []
    for low, high in sorted(wanted):
        ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == low else low, high))
    half = len(ranges) // 2
    if ranges[half:] == [(low + format.sign, high + format.sign) for low, high in ranges[:half]]:
        bits, ranges = body.and_(bits, format.sign - 1), ranges[:half]
    result = constant(number.type.with_lane(I1), 0)
    for low, high in ranges:
        inside = body.icmp("ule", body.sub(bits, low), high - low - 1)
        result = inside if result.op is ops.CONST else body.or_(result, inside)
    return result


def _prefer_number(op: ops.Op) -> Expander:
    """minimumnum and maximumnum: -0 is below +0, and a NaN loses to a number."""

    def expand(body: Body, call: Call) -> Value:
        left, right = call.args
        left = body.select(body.fcmp("uno", left, left), right, left)
        return body.binary(op, left, body.select(body.fcmp("uno", right, right), left, right))

    return expand


def _canonicalize(body: Body, call: Call) -> Value:
    number = call.args[0]
    return body.select(body.fcmp("uno", number, number), body.fadd(number, number), number)


def _library_call(body: Body, name: str, result: Type, args: list[Value], facts: int = WILL_RETURN) -> Value:
    signature = Signature(result, [arg.type for arg in args])
    callee = body.function.module.outside_function(name, signature, NO_UNWIND | facts)
    return body.call(callee, args, signature, facts)


def _split_float(name: str) -> Expander:
    """frexp and modf, whose second result comes back through a pointer."""

    def split(body: Body, number: Value) -> tuple[Value, Value]:
        if number.type is HALF:
            first, second = split(body, body.fpext(number, FLOAT))
            return body.fptrunc(first, HALF), second if name == "frexp" else body.fptrunc(second, HALF)
        second_type = I32 if name == "frexp" else number.type
        slot = body.alloca(second_type)
        first = _library_call(body, name + LIBRARY_SUFFIXES[number.type], number.type, [number, slot])
        return first, body.load(second_type, slot)

    def expand(body: Body, call: Call) -> Value:
        number = call.args[0]
        if not number.type.is_vector:
            return body.pair(*split(body, number))
        body.symbols.budget.spend(number.type.count * 32)
        firsts, seconds = (
            undef(number.type),
            undef(number.type.with_lane(I32) if name == "frexp" else number.type),
        )
        for lane in range(number.type.count):
            first, second = split(body, body.extract_lane(number, lane))
            firsts, seconds = body.insert_lane(firsts, first, lane), body.insert_lane(seconds, second, lane)
        return body.pair(firsts, seconds)

    return expand


def _sine_and_cosine(body: Body, call: Call) -> Value:
    sine, cosine = [body.emit(ops.MATH, call.args[0].type, call.args[:], name) for name in ("sin", "cos")]
    return body.pair(sine, cosine)


def _rounding_mode(body: Body, call: Call) -> Value:
    """FLT_ROUNDS, from how a sum is rounded now."""
    small = hidden(body, body.constant(DOUBLE, 0.75 * 2.0**-52))
    one, minus_one = body.constant(DOUBLE, 1.0), body.constant(DOUBLE, -1.0)
    rises = body.fcmp("one", body.fadd(small, one), one)
    falls = body.fcmp("one", body.fsub(minus_one, small), minus_one)
    if_rises = body.select(falls, constant(I32, 1), constant(I32, 2))
    return body.select(rises, if_rises, body.select(falls, constant(I32, 3), constant(I32, 0)))


def _set_jump(body: Body, call: Call) -> Value:
    """`__builtin_setjmp` has five words, of which the second is free. It points to a real `jmp_buf`."""
    body.pins_locals = True  # unlike setjmp, it does not ask that they be volatile
    buffer = body.alloca(_JUMP_BUFFER, 16)
    body.store(body.ptr_add(call.args[0], 8), buffer, None, VOLATILE)
    return _library_call(body, "_setjmp", I32, [buffer], RETURNS_TWICE)


def _long_jump(body: Body, call: Call) -> Value:
    buffer = body.load(PTR, body.ptr_add(call.args[0], 8), None, VOLATILE)
    return _library_call(body, "_longjmp", VOID, [buffer, constant(I32, 1)], NO_RETURN)


def _inline_block(op: ops.Op) -> Expander:
    """These must call nothing, as a program's own `memcpy` may use them. Short pieces are never calls."""

    def expand(body: Body, call: Call) -> Value:
        target, source, size, is_volatile = call.args
        flags = VOLATILE if is_volatile.aux else 0
        if size.op is not ops.CONST:  # which clang never writes
            return body.emit(op, VOID, [target, source, body.resize(size, I64)], None, flags)
        body.symbols.budget.spend(size.aux // _INLINE_PIECE)
        for start in range(0, size.aux, _INLINE_PIECE):
            piece = source if op is ops.MEMSET else body.ptr_add(source, start)
            length = constant(I64, min(size.aux - start, _INLINE_PIECE))
            body.emit(op, VOID, [body.ptr_add(target, start), piece, length], None, flags)
        return undef(VOID)

    return expand


def _object_size(body: Body, call: Call) -> Value:
    return constant(call.result, 0 if call.args[1].aux else -1)  # the two ways to say "unknown"


def _is_constant(body: Body, call: Call) -> Value:
    return constant(I1, int(call.args[0].op is ops.CONST))


def _true(body: Body, call: Call) -> Value:
    return constant(I1, 1)


def _load_relative(body: Body, call: Call) -> Value:
    table, offset = call.args
    entry = body.load(I32, body.ptr_add(table, body.resize(offset, I64, signed=True)))
    return body.ptr_add(table, body.sext(entry, I64))


def _mask_pointer(body: Body, call: Call) -> Value:
    """As an offset from the pointer, so that the result is still known to point into the same object."""
    pointer, mask = call.args
    address = body.ptrtoint(pointer)
    kept = body.and_(address, body.resize(mask, mask.type.with_lane(I64)))  # any width, before LLVM 18
    return body.ptr_add(pointer, body.sub(kept, address))


EXPANSIONS: dict[str, tuple[str, Expander]] = {
    **VECTOR_EXPANSIONS,
    CONSTRAINED: ("? *", expand_constrained),
    "llvm.eh.sjlj.setjmp": ("i p", _set_jump),
    "llvm.eh.sjlj.longjmp": ("v p", _long_jump),
    "llvm.scmp": ("i ii", _three_way("s")),
    "llvm.ucmp": ("i ii", _three_way("u")),
    "llvm.sshl.sat": ("i ii", _saturating_shift(signed=True)),
    "llvm.ushl.sat": ("i ii", _saturating_shift(signed=False)),
    "llvm.lround": ("i f", _round_to_integer(ops.ROUND)),
    "llvm.llround": ("i f", _round_to_integer(ops.ROUND)),
    "llvm.lrint": ("i f", _round_to_integer(ops.RINT)),
    "llvm.llrint": ("i f", _round_to_integer(ops.RINT)),
    "llvm.is.fpclass": ("i fc", _classify),
    "llvm.minimumnum": ("f ff", _prefer_number(ops.MINIMUM)),
    "llvm.maximumnum": ("f ff", _prefer_number(ops.MAXIMUM)),
    "llvm.canonicalize": ("f f", _canonicalize),
    "llvm.frexp": ("? f", _split_float("frexp")),
    "llvm.modf": ("? f", _split_float("modf")),
    "llvm.sincos": ("? f", _sine_and_cosine),
    "llvm.get.rounding": ("i ", _rounding_mode),
    "llvm.flt.rounds": ("i ", _rounding_mode),
    "llvm.memcpy.inline": ("v ppic", _inline_block(ops.MEMCPY)),
    "llvm.memset.inline": ("v piic", _inline_block(ops.MEMSET)),
    "llvm.objectsize": ("i pc*", _object_size),
    "llvm.is.constant": ("i ?", _is_constant),
    "llvm.public.type.test": ("i p?", _true),  # only assumed, for link-time optimization to use
    "llvm.allow.ubsan.check": ("i c", _true),
    "llvm.allow.runtime.check": ("i ?", _true),
    "llvm.load.relative": ("p pi", _load_relative),
    "llvm.ptrmask": ("p pi", _mask_pointer),
    "llvm.ubsantrap": ("v c", lambda body, call: body.emit(ops.INTRINSIC, VOID, [], "llvm.trap")),
    "llvm.clear_cache": ("v pp", lambda body, call: _library_call(body, "__clear_cache", VOID, call.args)),
}
