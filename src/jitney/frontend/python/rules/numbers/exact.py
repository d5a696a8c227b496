"""Ints that outgrow 64 bits for a moment: `(a * b) % m`, `(x * k + c) & mask`, and very large constants.

The operand of such a reduction is kept as a tree whose leaves have been evaluated. A mask needs only the
low bits, which wrapping arithmetic gives. A modulus tries 64 bits first, and after an overflow reduces
each leaf and each product on its own. If the tree meets anything but ints, it is computed as usual.
"""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.lowering.expressions import SYMBOLS, evaluate_lazily, may_grow, peek
from jitney.frontend.python.rules.numbers import arithmetic, integers, large
from jitney.frontend.python.rules.numbers.conversions import cast, convert, is_numeric, promote
from jitney.frontend.python.syntax import ast, walk
from jitney.frontend.python.types import BOOL, BOOL_, FLOAT, INT, LARGE, UINT64, Number, Union, alternatives
from jitney.frontend.python.values import (
    FALSE,
    INT_MAX,
    NOT_BOUND,
    TRUE,
    Typed,
    integer,
    is_big,
    known,
    literal,
)
from jitney.ir import ops
from jitney.ir.types import DOUBLE, I1, I64, I128
from jitney.ir.values import constant, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_LARGEST_EXPANDED_POWER = 4


class Tree:
    """An operation on Python ints that has not been emitted yet."""

    def __init__(self, op: str, left: Tree | Typed, right: Tree | Typed) -> None:
        self.op = op
        self.left = left
        self.right = right


def _is_int(value: Tree | Typed) -> bool:
    return isinstance(value, Tree) or is_big(value) or set(alternatives(value.type)) <= {INT, LARGE}


def _constant(value: Tree | Typed) -> int | None:
    return None if isinstance(value, Tree) else known(value)


def _gather(cx: Context, node: ast.expr, earlier: list[Typed]) -> Tree | Typed:
    if not may_grow(node):
        return evaluate_lazily(cx, node, earlier)
    if isinstance(node, ast.UnaryOp):
        operand = _gather(cx, node.operand, earlier)
        cx.at(node)
        if isinstance(operand, Tree) or (_is_int(operand) and known(operand) is None):
            return Tree("-", literal(0 if isinstance(node.op, ast.USub) else -1), operand)
        return operators.unary(cx, SYMBOLS[type(node.op)], operand)
    assert isinstance(node, ast.BinOp)
    left, right = _operands(cx, node, earlier)
    op = SYMBOLS[type(node.op)]
    if _is_int(left) and _is_int(right) and None in (_constant(left), _constant(right)):
        count = _constant(right)
        if op == "<<" and count is not None and 0 <= count < 128:
            return Tree("*", left, literal(1 << count))
        if op == "**" and count is not None and 2 <= count <= _LARGEST_EXPANDED_POWER:
            tree = Tree("*", left, left)
            for _ in range(count - 2):
                tree = Tree("*", tree, left)
            return tree
        if op == "<<" and (right := _plain(cx, right)).type is INT:
            cx.require(cx.b.icmp("sge", right.parts[0], 0), ValueError, "negative shift count")
            return Tree(op, left, right)
        if op in integers.RING:
            return Tree(op, left, right)
    return operators.binary(cx, op, _plain(cx, left), _plain(cx, right))


def _operands(cx: Context, node: ast.BinOp, earlier: list[Typed]) -> tuple[Tree | Typed, Tree | Typed]:
    left = _gather(cx, node.left, earlier)
    earlier.append(literal(None) if isinstance(left, Tree) else left)
    right = _gather(cx, node.right, earlier)
    waiting = earlier.pop()
    cx.at(node)
    left = left if isinstance(left, Tree) else waiting
    if _is_int(left) or _is_int(right):  # beside an int, a bool is one too
        return _without_bool(cx, left), _without_bool(cx, right)
    return left, right


def _without_bool(cx: Context, value: Tree | Typed) -> Tree | Typed:
    return cast(cx, value, INT) if isinstance(value, Typed) and value.type is BOOL else value


def _plain(cx: Context, value: Tree | Typed) -> Typed:
    if isinstance(value, Tree):
        return arithmetic.binary(cx, value.op, _plain(cx, value.left), _plain(cx, value.right))
    return value


def evaluate_reduced(cx: Context, node: ast.BinOp) -> Typed:
    left, right = _operands(cx, node, [])
    op = SYMBOLS[type(node.op)]
    if op == "&" and isinstance(right, Tree) and not isinstance(left, Tree):
        left, right = right, left
    if isinstance(left, Tree) and _is_int(right):
        right = _plain(cx, right)
        if is_big(right) or not cx.options.wrap:
            result = _mask(cx, left, right) if op == "&" else _reduce(cx, op, left, right)
            if result is not None:
                return result
    return operators.binary(cx, op, _plain(cx, left), _plain(cx, right))


def as_one_statement(cx: Context, first: ast.stmt, second: ast.stmt) -> ast.Assign | None:
    """`h *= k` followed by `h &= mask`, if nothing could see the int in between."""
    assert isinstance(second, ast.AugAssign)
    if not isinstance(first, (ast.Assign, ast.AugAssign)) or not isinstance(second.target, ast.Name):
        return None
    name = second.target.id
    targets: list[ast.expr] = first.targets if isinstance(first, ast.Assign) else [first.target]
    if [getattr(each, "id", None) for each in targets] != [name] or cx.catching or name in cx.options.locals:
        return None
    if any(
        isinstance(each, (ast.Call, ast.NamedExpr)) or getattr(each, "id", "") == name
        for each in walk(second.value)
    ):
        return None
    place: Any = {"lineno": first.lineno, "col_offset": first.col_offset}
    value = first.value
    is_number = is_numeric(cx.variables.get(cx.frame.keys.get(name, ""), NOT_BOUND).type)
    if isinstance(first, ast.AugAssign):
        value = ast.BinOp(ast.Name(name, ast.Load(), **place), first.op, value, **place)
    else:  # even an array would come out the same, if what reduces it is an int
        is_number |= isinstance(getattr(second.value, "value", None) or peek(cx, second.value), int)
    if not is_number or not may_grow(value):
        return None
    return ast.Assign(targets, ast.BinOp(value, second.op, second.value, **place), **place)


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
    factors = [_plain(cx, tree.left), _plain(cx, tree.right)]
    if not all(map(large.is_within_65_bits, factors)):
        return None
    product = b.mul(*[large.widened(cx, factor) for factor in factors])
    if all(factor.type is INT for factor in factors):
        return integer(_narrowed(cx, b.ashr(product, count)))
    is_unsigned = b.and_(*[large.is_large(cx, factor) for factor in factors])  # only then can it reach 2**127
    return large.narrowed(cx, b.select(is_unsigned, b.lshr(product, count), b.ashr(product, count)))


def _narrowed(cx: Context, wide: Value) -> Value:
    low = cx.b.trunc(wide, I64)
    cx.require_fit(cx.b.icmp("eq", cx.b.sext(low, I128), wide))
    return low


def with_large(cx: Context, op: str, left: Typed, right: Typed) -> Typed | None:
    """An operand may be a large int. Gives None if the unions have to be split first."""
    if large.is_within_65_bits(left) and large.is_within_65_bits(right):
        return large.binary(cx, op, left, right)
    amount = known(right) if is_big(right) and large.is_within_65_bits(left) else None
    if op == "%" and amount == 2**64:
        return large.from_unsigned(cx, large.low_bits(cx, left))
    if op == "/" and amount is not None and 0 < amount < 2**900 and amount.bit_count() == 1:
        return arithmetic.binary(cx, "*", convert(cx, left, FLOAT), literal(1 / amount))
    if isinstance(left.type, Union) or isinstance(right.type, Union):
        return None
    if BOOL_ in (left.type, right.type) and op != "/":
        cx.throw(OverflowError, "Python int too large to convert to C long")
    is_exact = op in arithmetic.COMPARISONS and not any(
        getattr(v.type, "is_numpy", False) for v in (left, right)
    )
    if is_exact or is_big(left) or is_big(right):
        return _in_python(cx, op, left, right)
    return arithmetic.ordinary(cx, op, left, right)


# Constants beyond 64 bits


def with_big_constant(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    is_first = is_big(left)
    big, other = (left, right) if is_first else (right, left)
    value, type = known(big), other.type
    if not isinstance(type, Number):
        return _in_python(cx, op, left, right)

    def retried(replacement: Typed) -> Typed:
        return arithmetic.binary(cx, op, *((replacement, other) if is_first else (other, replacement)))

    if (
        op in arithmetic.COMPARISONS
        and (type.rank == 1 or type is BOOL)
        and not (type is UINT64 and 0 <= value < 2**64)
    ):
        answer = arithmetic.IN_PYTHON[op](*((value, 0) if is_first else (0, value)))
        return Typed(BOOL_ if type.is_numpy else BOOL, [TRUE if answer else FALSE])
    if type.rank > 1 or (op == "/" and type.is_numpy):
        if (
            op in arithmetic.COMPARISONS
            and not type.is_numpy
            and (abs(value) >> 1023 or float(value) != value)
        ):
            return _in_python(cx, op, left, right)
        return retried(convert(cx, big, FLOAT))
    if type.is_numpy:
        return retried(convert(cx, big, promote(type, INT)))
    if cx.options.wrap and op in integers.OVERFLOWS:
        return retried(integer(value))
    if large.is_within_65_bits(big):
        return large.binary(cx, op, left, right)
    if op == "%" and value == 2**64 and not is_first:
        return large.from_unsigned(cx, large.low_bits(cx, other))
    return _int_with_big(cx, op, value, cast(cx, other, INT).parts[0], is_first) or _in_python(
        cx, op, left, right
    )


def _int_with_big(cx: Context, op: str, value: int, small: Value, is_first: bool) -> Typed | None:
    b = cx.b
    if op == "*" and abs(value) >= 2**64:
        cx.require_fit(b.icmp("eq", small, 0))
        return integer(0)
    if abs(value) > 2**126:
        return None
    wide, big = b.sext(small, I128), constant(I128, value)
    if op in integers.RING:
        return integer(
            _narrowed(cx, b.binary(integers.RING[op], *((big, wide) if is_first else (wide, big))))
        )
    if is_first or value <= INT_MAX:
        return None
    if op == "%":
        return integer(_narrowed(cx, b.select(b.icmp("slt", small, 0), b.add(wide, big), wide)))
    if op == "/" and value.bit_count() == 1:
        return Typed(FLOAT, [b.fmul(b.sitofp(small, DOUBLE), b.constant(DOUBLE, 1 / value))])
    return integer(b.ashr(small, 63)) if op == "//" else None


def _in_python(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    """What is left is rare, and needs Python's own long arithmetic."""
    if op in ("**", "<<") and is_big(right):
        raise cx.refuse(f"the right operand of {op} is too large")
    if op[0] in "/%" and not is_big(right):
        cx.require(operators.truth(cx, right), ZeroDivisionError, "division by zero")
    if op in ("**", "<<"):
        cx.require_fit(FALSE)
    if op == ">>" and not is_big(right):
        cx.require(cx.b.icmp("sge", cast(cx, right, INT).parts[0], 0), ValueError, "negative shift count")
    result = BOOL if op in arithmetic.COMPARISONS else FLOAT if op == "/" else INT
    return cx.call_python(arithmetic.IN_PYTHON[op], [left, right], result)
