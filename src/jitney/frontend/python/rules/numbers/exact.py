"""Ints that outgrow 64 bits for a moment: `(a * b) % m`, `(x * k + c) & mask` and `(a * b) >> 32`.

The operand of such a reduction comes as a tree whose leaves have been evaluated. A mask needs only the
low bits, which wrapping arithmetic gives. A modulus tries 64 bits first, and after an overflow reduces
each leaf and each product on its own.
"""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.rules.numbers import arithmetic, integers, large
from jitney.frontend.python.types import INT, LARGE, alternatives
from jitney.frontend.python.values import (
    Typed,
    integer,
    is_big,
    known,
    literal,
)
from jitney.ir import ops
from jitney.ir.types import I1, I64, I128
from jitney.ir.values import zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value


class Tree:
    """An operation on Python ints that has not been emitted yet."""

    def __init__(self, op: str, left: Tree | Typed, right: Tree | Typed) -> None:
        self.op = op
        self.left = left
        self.right = right


def is_int(value: Tree | Typed) -> bool:
    return isinstance(value, Tree) or is_big(value) or set(alternatives(value.type)) <= {INT, LARGE}


def computed(cx: Context, value: Tree | Typed) -> Typed:
    """Emit a tree's operations, each with its usual check."""
    if isinstance(value, Tree):
        return arithmetic.binary(cx, value.op, computed(cx, value.left), computed(cx, value.right))
    return value


def reduced(cx: Context, op: str, left: Tree | Typed, right: Tree | Typed) -> Typed:
    """`left op right`, where `op` is "&", "%" or ">>"."""
    if op == "&" and isinstance(right, Tree) and not isinstance(left, Tree):
        left, right = right, left
    if isinstance(left, Tree) and is_int(right):
        right = computed(cx, right)
        if is_big(right) or not cx.options.wrap:
            result = _mask(cx, left, right) if op == "&" else _reduce(cx, op, left, right)
            if result is not None:
                return result
    return operators.binary(cx, op, computed(cx, left), computed(cx, right))


def _low_bits(cx: Context, value: Tree | Typed) -> tuple[Value, Value]:
    """The low 64 bits, and whether anything on the way did not fit in them."""
    b = cx.b
    if not isinstance(value, Tree):
        return large.low_bits(cx, value), large.is_large(cx, value)
    (x, x_overflowed), (y, y_overflowed) = _low_bits(cx, value.left), _low_bits(cx, value.right)
    overflowed = b.or_(x_overflowed, y_overflowed)
    if value.op == "<<":
        count = b.binary(ops.SMIN, y, 63)
        low = b.select(b.icmp("slt", y, 64), b.shl(x, count), zero(I64))
        return low, b.or_(overflowed, b.icmp("ne", b.ashr(low, count), x))
    if value.op in integers.OVERFLOWS:
        overflowed = b.or_(overflowed, b.emit(integers.OVERFLOWS[value.op], I1, [x, y]))
    return b.binary(integers.RING[value.op], x, y), overflowed


def _mask(cx: Context, tree: Tree, mask: Typed) -> Typed | None:
    b = cx.b
    if not large.is_within_65_bits(mask):
        return None
    low, overflowed = _low_bits(cx, tree)
    bits = large.low_bits(cx, mask)
    if is_big(mask):
        return large.from_unsigned(cx, b.and_(low, bits))
    cx.require_fit(b.or_(b.or_(b.icmp("sge", bits, 0), large.is_large(cx, mask)), b.not_(overflowed)))
    return large.binary(cx, "&", integer(low), mask) if mask.type is not INT else integer(b.and_(low, bits))


def _reduce(cx: Context, op: str, tree: Tree, right: Typed) -> Typed | None:
    b, amount = cx.b, known(right)
    if op == ">>":
        return _shifted_product(cx, tree, amount) if amount is not None and 0 < amount < 128 else None
    if amount is not None and amount > 0 and amount.bit_count() == 1:
        return _mask(cx, tree, literal(amount - 1))
    if right.type is not INT or not _is_polynomial(tree):
        return None
    low, overflowed = _low_bits(cx, tree)
    modulus = right.parts[0]
    is_short = b.or_(b.not_(overflowed), b.icmp("eq", modulus, 0))
    return cx.choose(
        is_short,
        lambda: integers.python(cx, "%", low, modulus),
        lambda: integer(_modulo(cx, tree, modulus)),
        0.9,
    )


def _is_polynomial(value: Tree | Typed) -> bool:
    if isinstance(value, Tree):
        return value.op in integers.OVERFLOWS and _is_polynomial(value.left) and _is_polynomial(value.right)
    return abs(known(value) or 0) < 2**64


def _widened(cx: Context, value: Tree | Typed, modulus: Value) -> Value:
    """An i128 with the same remainder, and small enough to be multiplied."""
    if isinstance(value, Tree):
        return cx.b.sext(_modulo(cx, value, modulus), I128)
    wide = large.widened(cx, value)
    return wide if value.type is INT else cx.b.sext(_wide_remainder(cx, wide, modulus), I128)


def _modulo(cx: Context, tree: Tree, modulus: Value) -> Value:
    x, y = _widened(cx, tree.left, modulus), _widened(cx, tree.right, modulus)
    return _wide_remainder(cx, cx.b.binary(integers.RING[tree.op], x, y), modulus)


def _wide_remainder(cx: Context, wide: Value, modulus: Value) -> Value:
    b = cx.b
    rest = b.trunc(b.srem(wide, b.sext(modulus, I128)), I64)
    has_other_sign = b.and_(b.icmp("ne", rest, 0), b.icmp("slt", b.xor(rest, modulus), 0))
    return b.select(has_other_sign, b.add(rest, modulus), rest)


def multiply_modulo(cx: Context, x: Value, y: Value, modulus: Value) -> Value:
    result = _reduce(cx, "%", Tree("*", integer(x), integer(y)), integer(modulus))
    assert result is not None
    return result.parts[0]


def _shifted_product(cx: Context, tree: Tree, count: int) -> Typed | None:
    b = cx.b
    factors = [computed(cx, tree.left), computed(cx, tree.right)]
    if not all(map(large.is_within_65_bits, factors)):
        return None
    product = b.mul(*[large.widened(cx, factor) for factor in factors])
    if all(factor.type is INT for factor in factors):
        return integer(large.as_int(cx, b.ashr(product, count)))
    is_unsigned = b.and_(*[large.is_large(cx, factor) for factor in factors])  # only then can it reach 2**127
    return large.narrowed(cx, b.select(is_unsigned, b.lshr(product, count), b.ashr(product, count)))
