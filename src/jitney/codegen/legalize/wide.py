"""Integers of several 64-bit words, by the methods of long arithmetic.

Division and float conversions of 128 bits are libgcc's. Wider ones are built on those, or on a loop.
"""

from __future__ import annotations

from jitney.codegen.legalize.memory import load_at, store_at
from jitney.codegen.legalize.scalars import expand_or_refuse
from jitney.ir import ops
from jitney.ir.types import I1, I32, I64, I128, VOID
from jitney.ir.values import constant, undef, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.codegen.legalize.legalizer import Legalizer, Rule
    from jitney.ir.values import Value

_MOST_BITS_MULTIPLIED = 8192  # the code grows with the square of the width
_LIBGCC_DIVISIONS = {ops.UDIV: "__udivti3", ops.SDIV: "__divti3", ops.UREM: "__umodti3", ops.SREM: "__modti3"}
_KEPT_DIGITS = 120  # more than any float has, and few enough for a signed i128


def lower(build: Legalizer, value: Value) -> Value:
    return _RULES.get(value.op, expand_or_refuse)(build, value)


def _word_by_word(build: Legalizer, value: Value) -> Value:
    rows = zip(*[build.parts(arg) for arg in value.args])
    return build.join(value.type, [build.emit(value.op, I64, list(row)) for row in rows])


def _select(build: Legalizer, value: Value) -> Value:
    condition, if_true, if_false = value.args
    pairs = zip(build.parts(if_true), build.parts(if_false))
    return build.join(value.type, [build.select(condition, *pair) for pair in pairs])


def _resize(build: Legalizer, value: Value) -> Value:
    source, is_signed = value.args[0], value.op is ops.SEXT
    if value.type.bits <= 64:
        return build.trunc(build.parts(source)[0], value.type)
    words = [*build.parts(source)] if source.type.bits > 64 else [build.resize(source, I64, is_signed)]
    count = value.type.bits // 64
    fill = build.ashr(words[-1], 63) if is_signed else zero(I64)
    return build.join(value.type, (words + [fill] * count)[:count])


def _load(build: Legalizer, value: Value) -> Value:
    if value.aux.ordering:  # an exchange that changes nothing
        nothing = zero(value.type)
        return build.emit(
            ops.COMPARE_EXCHANGE, value.type, [value.args[0], nothing, nothing], value.aux.ordering
        )
    return build.join(
        value.type, [load_at(build, value, I64, at) for at in range(0, value.type.store_size, 8)]
    )


def _store(build: Legalizer, value: Value) -> Value:
    if value.aux.ordering:
        build.emit(ops.ATOMIC_UPDATE, value.args[1].type, list(value.args), ("xchg", value.aux.ordering))
        return undef(VOID)
    return [store_at(build, value, word, 8 * n) for n, word in enumerate(build.parts(value.args[1]))][-1]


def _carry_out(build: Legalizer, op: ops.Op, left: Value, right: Value) -> Value:
    return build.emit(ops.UADD_OVERFLOWS if op is ops.ADD else ops.USUB_OVERFLOWS, I1, [left, right])


def _add_words(build: Legalizer, op: ops.Op, lefts: Sequence[Value], rights: Sequence[Value]) -> list[Value]:
    """Add or subtract. A carry that nothing uses is swept away later."""
    words, carry = [], zero(I1)
    for left, right in zip(lefts, rights):
        partial, carry_in = build.binary(op, left, right), build.zext(carry, I64)
        words.append(build.binary(op, partial, carry_in))
        carry = build.or_(_carry_out(build, op, left, right), _carry_out(build, op, partial, carry_in))
    return words


def _add(build: Legalizer, value: Value) -> Value:
    left, right = value.args
    return build.join(value.type, _add_words(build, value.op, build.parts(left), build.parts(right)))


def _is_signed_word(words: Sequence[Value]) -> bool:
    """Whether an i128 is known to be an i64, sign extended."""
    low, high = words
    if low.op is ops.CONST and high.op is ops.CONST:
        return bool(high.aux == I64.mask * (low.aux >> 63))
    return high.op is ops.ASHR and high.args == [low, constant(I64, 63)]


def _multiply(build: Legalizer, value: Value) -> Value:
    if value.type.bits > _MOST_BITS_MULTIPLIED:
        raise build.refuse(value, f"the limit is {_MOST_BITS_MULTIPLIED} bits")
    lefts, rights = (build.parts(arg) for arg in value.args)
    if value.type is I128 and _is_signed_word(lefts) and _is_signed_word(rights):
        return build.join(I128, [build.binary(op, lefts[0], rights[0]) for op in (ops.MUL, ops.SMUL_HIGH)])
    count = len(lefts)
    total = [zero(I64)] * count
    for position, factor in enumerate(rights):
        for op, start in ((ops.MUL, position), (ops.UMUL_HIGH, position + 1)):
            row = [build.binary(op, word, factor) for word in lefts[: count - start]]
            total[start:] = _add_words(build, ops.ADD, total[start:], row)
    return build.join(value.type, total)


def _shift(build: Legalizer, value: Value) -> Value:
    """Move whole words, one power of two at a time, and then the bits within them."""
    words, amount = list(build.parts(value.args[0])), build.parts(value.args[1])[0]
    is_left, count = value.op is ops.SHL, len(words)
    fill = build.ashr(words[-1], 63) if value.op is ops.ASHR else zero(I64)
    if is_left:
        words.reverse()  # now words move towards the start either way
    for power in range((count - 1).bit_length()):
        moves = build.icmp("ne", build.and_(amount, 64 << power), 0)
        moved = words[1 << power :] + [fill] * (1 << power)
        words = [build.select(moves, *pair) for pair in zip(moved, words)]
    amount = build.and_(amount, 63)
    if amount is not zero(I64):
        for index, (word, neighbour) in enumerate(zip(words, [*words[1:], fill])):
            if word is fill and neighbour is fill:
                continue
            if index == count - 1 or (neighbour is fill and value.op is not ops.ASHR):
                words[index] = build.binary(value.op, word, amount)
            elif is_left:
                words[index] = build.emit(ops.FSHL, I64, [word, neighbour, amount])
            else:
                words[index] = build.emit(ops.FSHR, I64, [neighbour, word, amount])
    return build.join(value.type, words[::-1] if is_left else words)


def _compare(build: Legalizer, value: Value) -> Value:
    predicate = value.aux
    pairs = list(zip(build.parts(value.args[0]), build.parts(value.args[1])))
    if predicate in ("eq", "ne"):
        difference = zero(I64)
        for left, right in pairs:
            difference = build.or_(difference, build.xor(left, right))
        return build.icmp(predicate, difference, 0)
    if predicate in ("slt", "sge") and value.args[1] is zero(value.args[1].type):
        return build.icmp(predicate, *pairs[-1])
    unsigned = "u" + predicate[1:]
    result = build.icmp(unsigned, *pairs[0])
    for pair in pairs[1:]:
        order = build.icmp(predicate if pair is pairs[-1] else unsigned, *pair)
        result = build.select(build.icmp("eq", *pair), result, order)
    return result


def _count_bits(build: Legalizer, value: Value) -> Value:
    words = build.parts(value.args[0])
    total = zero(I64)
    for word in words[::-1] if value.op is ops.CTTZ else words:
        count = build.unary(value.op, word)
        if value.op is ops.CTPOP:
            total = build.add(total, count)
        else:  # a run of zeros goes on into the words that were counted before
            total = build.select(build.icmp("eq", word, 0), build.add(total, 64), count)
    return build.zext(total, value.type)


def _reverse(build: Legalizer, value: Value) -> Value:
    return build.join(value.type, [build.unary(value.op, word) for word in build.parts(value.args[0])[::-1]])


def _divide(build: Legalizer, value: Value) -> Value:
    op, (dividend, divisor) = value.op, value.args
    if value.type is I128:
        return build.call_library(_LIBGCC_DIVISIONS[op], I128, value.args)
    if op is ops.UDIV or op is ops.UREM:
        return _divide_bit_by_bit(build, dividend, divisor)[op is ops.UREM]
    results = _divide_bit_by_bit(build, build.unary(ops.ABS, dividend), build.unary(ops.ABS, divisor))
    sign = build.ashr(dividend if op is ops.SREM else build.xor(dividend, divisor), value.type.bits - 1)
    return build.sub(build.xor(results[op is ops.SREM], sign), sign)


def _divide_bit_by_bit(build: Legalizer, dividend: Value, divisor: Value) -> tuple[Value, Value]:
    """The quotient, which moves in as the dividend moves out, and the remainder."""
    type = dividend.type
    quotient, remainder, steps = build.begin_loop([dividend, zero(type), constant(I32, type.bits)])
    remainder = build.or_(build.shl(remainder, 1), build.lshr(quotient, type.bits - 1))
    fits = build.icmp("uge", remainder, divisor)
    remainder = build.select(fits, build.sub(remainder, divisor), remainder)
    quotient = build.or_(build.shl(quotient, 1), build.zext(fits, type))
    steps = build.sub(steps, 1)
    build.repeat_while(build.icmp("ne", steps, 0), [quotient, remainder, steps], 1 - 1 / type.bits)
    return quotient, remainder


def _to_float(build: Legalizer, value: Value) -> Value:
    from jitney.codegen.legalize.floats import GCC_MODES

    number, type, is_signed = value.args[0], value.type, value.op is ops.SITOFP
    if number.type is I128:
        return build.call_library(f"__float{'' if is_signed else 'un'}ti{GCC_MODES[type]}", type, [number])
    # Convert the leading digits, with the last one set if any that were dropped is, and scale the result.
    size = build.unary(ops.ABS, number) if is_signed else number
    digits = build.sub(constant(I32, number.type.bits), build.trunc(build.unary(ops.CTLZ, size), I32))
    dropped = build.binary(ops.USUB_SAT, digits, _KEPT_DIGITS)
    amount = build.zext(dropped, number.type)
    leading = (build.ashr if is_signed else build.lshr)(number, amount)
    inexact = build.icmp("ne", build.shl(leading, amount), number)
    converted = build.sitofp(build.or_(build.trunc(leading, I128), build.zext(inexact, I128)), type)
    return build.emit(ops.MATH, type, [converted, dropped], "ldexp")


def _from_float(build: Legalizer, value: Value) -> Value:
    from jitney.codegen.legalize.floats import C_SUFFIXES, GCC_MODES

    number, type = value.args[0], value.type
    if type is I128:
        name = f"__fix{'' if value.op is ops.FPTOSI else 'uns'}{GCC_MODES[number.type]}ti"
        return build.call_library(name, I128, [number])
    exponent = build.call_library("ilogb" + C_SUFFIXES[number.type], I32, [number])
    excess = build.sub(build.binary(ops.SMAX, exponent, _KEPT_DIGITS), _KEPT_DIGITS)
    scaled = build.emit(ops.MATH, number.type, [number, build.sub(zero(I32), excess)], "ldexp")
    return build.shl(build.sext(build.fptosi(scaled, I128), type), build.zext(excess, type))


def _switch(build: Legalizer, value: Value) -> Value:
    position = zero(I32)
    for bits, successor in value.aux.items():
        position = build.select(build.icmp("eq", value.args[0], bits), constant(I32, successor), position)
    return build.emit(ops.SWITCH, VOID, [position], {index: index for index in value.aux.values()})


_RULES: dict[ops.Op, Rule] = {
    **dict.fromkeys((ops.AND, ops.OR, ops.XOR, ops.FREEZE, ops.BITCAST), _word_by_word),
    **dict.fromkeys((ops.TRUNC, ops.ZEXT, ops.SEXT), _resize),
    **dict.fromkeys((ops.ADD, ops.SUB), _add),
    **dict.fromkeys((ops.SHL, ops.LSHR, ops.ASHR), _shift),
    **dict.fromkeys((ops.CTPOP, ops.CTLZ, ops.CTTZ), _count_bits),
    **dict.fromkeys((ops.BSWAP, ops.BITREVERSE), _reverse),
    **dict.fromkeys(_LIBGCC_DIVISIONS, _divide),
    **dict.fromkeys((ops.SITOFP, ops.UITOFP), _to_float),
    **dict.fromkeys((ops.FPTOSI, ops.FPTOUI), _from_float),
    ops.SELECT: _select,
    ops.LOAD: _load,
    ops.STORE: _store,
    ops.MUL: _multiply,
    ops.ICMP: _compare,
    ops.SWITCH: _switch,
}
