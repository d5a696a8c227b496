"""Finding the ints that may outgrow 64 bits because they are reduced at once, as in `(a * b) % m`.

The operands of such a `%`, `&` or `>>` are evaluated in order, but the operations on Python ints among them
are only gathered into a tree, for `rules/numbers/exact.py`. Anything else is computed as usual.
"""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.lowering.effects import peek
from jitney.frontend.python.lowering.expressions import SYMBOLS, evaluate_lazily, may_grow
from jitney.frontend.python.rules.numbers import integers
from jitney.frontend.python.rules.numbers.conversions import cast, is_numeric
from jitney.frontend.python.rules.numbers.exact import Tree, computed, is_int, reduced
from jitney.frontend.python.syntax import ast, walk
from jitney.frontend.python.types import BOOL, INT
from jitney.frontend.python.values import (
    NOT_BOUND,
    Typed,
    known,
    literal,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context

_LARGEST_EXPANDED_POWER = 4


def evaluate_reduced(cx: Context, node: ast.BinOp) -> Typed:
    return reduced(cx, SYMBOLS[type(node.op)], *_operands(cx, node, []))


def _constant(value: Tree | Typed) -> int | None:
    return None if isinstance(value, Tree) else known(value)


def _gather(cx: Context, node: ast.expr, earlier: list[Typed]) -> Tree | Typed:
    if not may_grow(node):
        return evaluate_lazily(cx, node, earlier)
    if isinstance(node, ast.UnaryOp):
        operand = _gather(cx, node.operand, earlier)
        cx.at(node)
        if isinstance(operand, Tree) or (is_int(operand) and known(operand) is None):
            return Tree("-", literal(0 if isinstance(node.op, ast.USub) else -1), operand)
        return operators.unary(cx, SYMBOLS[type(node.op)], operand)
    assert isinstance(node, ast.BinOp)
    left, right = _operands(cx, node, earlier)
    op = SYMBOLS[type(node.op)]
    if is_int(left) and is_int(right) and None in (_constant(left), _constant(right)):
        count = _constant(right)
        if op == "<<" and count is not None and 0 <= count < 128:
            return Tree("*", left, literal(1 << count))
        if op == "**" and count is not None and 2 <= count <= _LARGEST_EXPANDED_POWER:
            tree = Tree("*", left, left)
            for _ in range(count - 2):
                tree = Tree("*", tree, left)
            return tree
        if op == "<<" and (right := computed(cx, right)).type is INT:
            cx.require(cx.b.icmp("sge", right.parts[0], 0), ValueError, "negative shift count")
            return Tree(op, left, right)
        if op in integers.RING:
            return Tree(op, left, right)
    return operators.binary(cx, op, computed(cx, left), computed(cx, right))


def _operands(cx: Context, node: ast.BinOp, earlier: list[Typed]) -> tuple[Tree | Typed, Tree | Typed]:
    left = _gather(cx, node.left, earlier)
    earlier.append(literal(None) if isinstance(left, Tree) else left)
    right = _gather(cx, node.right, earlier)
    waiting = earlier.pop()
    cx.at(node)
    left = left if isinstance(left, Tree) else waiting
    if is_int(left) or is_int(right):  # beside an int, a bool is one too
        return _without_bool(cx, left), _without_bool(cx, right)
    return left, right


def _without_bool(cx: Context, value: Tree | Typed) -> Tree | Typed:
    return cast(cx, value, INT) if isinstance(value, Typed) and value.type is BOOL else value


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
