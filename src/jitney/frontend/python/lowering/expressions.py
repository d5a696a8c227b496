"""Expressions, evaluated in Python's order. A condition is lowered to branches, and narrows what it tests."""

from __future__ import annotations

from types import UnionType

from jitney.frontend.python import iteration, operators, registry
from jitney.frontend.python.captures import compile_in, look_up
from jitney.frontend.python.flow import PathEnds
from jitney.frontend.python.lowering.effects import may_write, peek
from jitney.frontend.python.lowering.variables import read_variable, write_variable
from jitney.frontend.python.scopes import COMPREHENSIONS
from jitney.frontend.python.source import MISSING
from jitney.frontend.python.syntax import ast
from jitney.frontend.python.types import (
    INT,
    NONE,
    Number,
    Union,
)
from jitney.frontend.python.values import (
    NO_VALUE,
    NOT_BOUND,
    Typed,
    boolean,
    integer,
    known,
    literal,
    make_slice,
    make_tuple,
    members,
    without,
)
from jitney.ir.flags import NSW

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.flow import Edge
    from jitney.frontend.python.types import PyType

    Paths = tuple[list[Edge], list[Edge]]

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.MatMult: "@",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.USub: "-", ast.UAdd: "+", ast.Invert: "~",
}  # fmt: skip


def evaluate(cx: Context, node: ast.expr) -> Typed:
    value = _LOWER.get(type(node), _rare)(cx, node)
    return cx.force(value) if value.type.is_deferred else value


def evaluate_lazily(cx: Context, node: ast.expr, earlier: list[Typed] | None = None) -> Typed:
    """The value may be deferred. Those in `earlier` are forced if the node might change what they read."""
    if earlier and any(value.type.is_deferred for value in earlier) and may_write(cx, node):
        earlier[:] = map(cx.force, earlier)
    return _LOWER.get(type(node), _rare)(cx, node)


# Names


def _name(cx: Context, node: ast.Name) -> Typed:
    if node.id in cx.frame.keys:
        value = cx.variables.get(cx.frame.keys[node.id], NOT_BOUND)
        if type(value.type) is Number:
            return value
        cx.at(node)
        value = read_variable(cx, node.id)
        if cx.frame.source.scope.has_inner:
            from jitney.frontend.python.lowering.closures import close

            return close(cx, value)
        return value
    cx.at(node)
    found = look_up(cx, node.id)
    if found is MISSING:
        cx.throw(NameError, f"name {node.id!r} is not defined")
    return compile_in(cx, found)


def _assignment(cx: Context, node: ast.NamedExpr) -> Typed:
    value = evaluate(cx, node.value)
    write_variable(cx, node.target.id, value)
    return value


# Operators

_GROWING = (ast.Add, ast.Sub, ast.Mult, ast.LShift, ast.Pow, ast.BitXor, ast.BitOr)


def _binary(cx: Context, node: ast.BinOp) -> Typed:
    chain = []  # a long sum nests to the left
    first: ast.expr = node
    while isinstance(first, ast.BinOp) and not _is_reduction(first):
        chain.append(first)
        first = first.left
    if isinstance(first, ast.BinOp):
        from jitney.frontend.python.lowering.wide import evaluate_reduced

        value = evaluate_reduced(cx, first)
    else:
        value = evaluate_lazily(cx, first)
    while chain:
        link, left = chain.pop(), [value]
        right = evaluate_lazily(cx, link.right, left)
        cx.at(link)
        op = SYMBOLS[type(link.op)]
        if op == "-" and chain and _subtracts_one(chain[-1]) and value.type is INT and right.type is INT:
            # n - i - 1 is n + ~i, which needs one check and has no intermediate that could overflow.
            op, right = "+", integer(cx.b.sub(integer(-1).parts[0], right.parts[0], NSW))
            chain.pop()
        value = operators.binary(cx, op, left[0], right)
    return value


def _subtracts_one(node: ast.BinOp) -> bool:
    amount = node.right.value if isinstance(node.right, ast.Constant) else None
    return isinstance(node.op, ast.Sub) and type(amount) is int and amount == 1


def _is_reduction(node: ast.BinOp) -> bool:
    """Whether it masks or reduces something that may have outgrown 64 bits."""
    if isinstance(node.op, ast.BitAnd):
        return may_grow(node.left) or may_grow(node.right)
    if isinstance(node.op, ast.RShift):
        return isinstance(node.left, ast.BinOp) and isinstance(node.left.op, ast.Mult)
    return isinstance(node.op, ast.Mod) and may_grow(node.left)


def may_grow(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, (ast.USub, ast.Invert))
    return isinstance(node, ast.BinOp) and isinstance(node.op, _GROWING)


def _unary(cx: Context, node: ast.UnaryOp) -> Typed:
    value = evaluate_lazily(cx, node.operand)
    cx.at(node)
    if isinstance(node.op, ast.Not):
        return boolean(cx.b.not_(operators.truth(cx, value)))
    return operators.unary(cx, SYMBOLS[type(node.op)], value)


def _compare_once(cx: Context, node: ast.Compare, index: int, left: Typed) -> tuple[Typed, Typed]:
    """One link of a comparison: its outcome, and its right operand."""
    op, written = node.ops[index], node.comparators[index]
    operands = [left]
    is_search = isinstance(op, (ast.In, ast.NotIn))
    if is_search and isinstance(written, (ast.List, ast.Set)) and index == len(node.ops) - 1:
        right = make_tuple(evaluate_all(cx, written.elts))
    else:
        right = evaluate_lazily(cx, written, operands)
    cx.at(node)
    if type(op) in SYMBOLS:
        return operators.binary(cx, SYMBOLS[type(op)], operands[0], right), right
    left, right = cx.force(operands[0]), cx.force(right)
    found = operators.contains(cx, right, left) if is_search else operators.identical(cx, left, right)
    return boolean(cx.b.not_(found) if isinstance(op, (ast.NotIn, ast.IsNot)) else found), right


def _comparison(cx: Context, node: ast.Compare) -> Typed:
    left = evaluate_lazily(cx, node.left)
    if len(node.ops) == 1:
        return _compare_once(cx, node, 0, left)[0]
    ends: list[Edge] = []

    def links(left: Typed) -> Typed:
        for index in range(len(node.ops)):
            outcome, left = _compare_once(cx, node, index, left)
            outcome, left = cx.force(outcome), cx.force(left)
            if index < len(node.ops) - 1:
                passed, failed = cx.fork(operators.truth(cx, outcome))
                ends.extend(cx.follow(failed, lambda same: same, outcome))
                cx.merge(passed)
        return outcome

    last = cx.reach(links, left)
    return cx.merge(ends + last)


def _short_circuit(cx: Context, node: ast.BoolOp) -> Typed:
    ends: list[Edge] = []

    def operands() -> Typed:
        for operand in node.values[:-1]:
            value = evaluate(cx, operand)
            true, false = _branch_on(cx, operand, value)
            if isinstance(node.op, ast.Or):
                ends.extend(cx.follow(true, without, cx.b, value, [NONE]))
                cx.merge(false)
            else:
                ends.extend(cx.follow(false, lambda same: same, value))
                cx.merge(true)
        return evaluate(cx, node.values[-1])

    last = cx.reach(operands)
    return cx.merge(ends + last)


def _conditional(cx: Context, node: ast.IfExp) -> Typed:
    true, false = test(cx, node.test)
    return cx.merge(cx.follow(true, evaluate, cx, node.body) + cx.follow(false, evaluate, cx, node.orelse))


# Conditions


def test(cx: Context, node: ast.expr) -> Paths:
    """The paths on which an expression is true, and false."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        true, false = test(cx, node.operand)
        return false, true
    decided: list[Edge] = []
    is_or = isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or)
    try:
        if isinstance(node, ast.BoolOp):
            for operand in node.values[:-1]:
                true, false = test(cx, operand)
                decided += true if is_or else false
                cx.merge(false if is_or else true)
            true, false = test(cx, node.values[-1])
        elif isinstance(node, ast.Compare) and len(node.ops) > 1:
            left = evaluate(cx, node.left)
            for index in range(len(node.ops)):
                if index:
                    decided += false
                    cx.merge(true)
                outcome, left = _compare_once(cx, node, index, left)
                left = cx.force(left)
                true, false = cx.fork(operators.truth(cx, outcome))
        else:
            true, false = _branch_on(cx, node, evaluate(cx, node))
    except PathEnds:
        true, false = [], []
    return (decided + true, false) if is_or else (true, decided + false)


def _branch_on(cx: Context, node: ast.expr, value: Typed) -> Paths:
    """Branch on the value of a condition. A variable that it tests keeps, on each path, the types that lead there."""
    true, false = cx.fork(operators.truth(cx, value))
    subject, outcome_for = _subject_of(cx, node)
    key = cx.frame.keys.get(subject.id, "") if isinstance(subject, ast.Name) else ""
    tested = cx.variables.get(key, NOT_BOUND)
    if isinstance(tested.type, Union):
        for edges, other_outcome in ((true, False), (false, True)):
            for edge in edges:
                cx.resume(edge)
                excluded = [type for type in tested.type.members if outcome_for(type) is other_outcome]
                cx.variables[key] = without(cx.b, tested, excluded)
    return true, false


def _subject_of(cx: Context, node: ast.expr) -> tuple[ast.expr, Callable[[PyType], bool | None]]:
    """What a condition tests, and its outcome for each type of that, or None if the type does not settle it."""
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Is, ast.IsNot)) and len(node.ops) == 1:
        other, wants_none = node.comparators[0], isinstance(node.ops[0], ast.Is)
        if isinstance(other, ast.Constant) and other.value is None:
            return node.left, lambda type: (type is NONE) == wants_none
    if isinstance(node, ast.Call) and len(node.args) == 2 and peek(cx, node.func) is isinstance:
        from jitney.frontend.python.rules.builtins import is_instance

        subject, written = node.args
        listed = written.elts if isinstance(written, ast.Tuple) else [written]
        classes = tuple([peek(cx, each) for each in listed])
        if all(isinstance(cls, (type, UnionType)) for cls in classes):
            return subject, lambda type: is_instance(cx, type, classes)
    return node, lambda type: False if type is NONE else None


# Calls, subscripts and displays


def evaluate_all(cx: Context, nodes: Sequence[ast.expr], lazily: bool = False) -> list[Typed]:
    """The values of a list of expressions, with each `*tuple` spread out."""
    values: list[Typed] = []
    for node in nodes:
        _check_closures(cx, values, node)
        if isinstance(node, ast.Starred):
            values[:] = map(cx.force, values)
            spread = evaluate(cx, node.value)
            cx.at(node)
            items = iteration.known_items(cx, spread)
            if items is None:
                raise cx.refuse(f"* cannot spread {spread.type}, whose length is not known", "use a tuple")
            values += items
        else:
            value = evaluate_lazily(cx, node, values) if lazily else evaluate(cx, node)
            values.append(value)
    return values


def _check_closures(cx: Context, earlier: Sequence[Typed], node: ast.expr) -> None:
    if cx.frame.source.scope.shared:
        from jitney.frontend.python.lowering.closures import check_passed

        check_passed(cx, earlier, node)


def _call(cx: Context, node: ast.Call) -> Typed:
    if cx.frame.source.scope.has_inner and isinstance(node.func, ast.Name) and node.func.id in cx.frame.keys:
        cx.at(node)
        callee = read_variable(cx, node.func.id)  # an inner function sees what its arguments leave behind
    else:
        callee = evaluate(cx, node.func)
    return call_with(cx, callee, node)


def call_with(cx: Context, callee: Typed, node: ast.Call) -> Typed:
    written = [*node.args, *[keyword.value for keyword in node.keywords]]
    for each in written:
        _check_closures(cx, [callee], each)
    method = callee.type
    if method.is_transient and isinstance(method, operators.Method):  # of an expression that is deferred
        name = method.target.rpartition(".")[2]
        if any(may_write(cx, each) for each in written):
            callee = operators.get_attribute(cx, cx.force(members(callee)[0]), name)
    if any(isinstance(each, ast.List) for each in written) and _is_numpys(callee):
        written = [_as_tuples(each) for each in written]
    values = evaluate_all(cx, written, lazily=True)
    plain = len(values) - len(node.keywords)
    cx.at(node)
    return cx.call_lazily(callee, values[:plain], by_keyword(cx, node, values[plain:]))


def by_keyword(cx: Context, node: ast.Call, values: Sequence[Typed]) -> dict[str, Typed]:
    """The keyword arguments of a call, given the value of each that is written."""
    keywords: dict[str, Typed] = {}
    for keyword, value in zip(node.keywords, values):
        if keyword.arg is None:
            from jitney.frontend.python.rules.keywords import spread

            given = spread(cx, value)
        else:
            given = {keyword.arg: value}
        for name in given:
            if name in keywords:
                cx.throw(TypeError, f"got multiple values for keyword argument {name!r}")
        keywords |= given
    return keywords


def _is_numpys(callee: Typed) -> bool:
    return (registry.key_of(known(callee)) or "").startswith("numpy.")


def _as_tuples(node: ast.expr) -> ast.expr:
    """NumPy takes a list that is written out as it does a tuple, which needs no memory and has a known length."""
    if not isinstance(node, ast.List):
        return node
    return ast.Tuple([_as_tuples(item) for item in node.elts], ast.Load())


def _attribute(cx: Context, node: ast.Attribute) -> Typed:
    value = evaluate_lazily(cx, node.value)
    cx.at(node)
    return operators.get_attribute(cx, value, node.attr)


def _subscript(cx: Context, node: ast.Subscript) -> Typed:
    container, index = evaluate(cx, node.value), evaluate(cx, node.slice)
    cx.at(node)
    return operators.get_item(cx, container, index)


def _slice(cx: Context, node: ast.Slice) -> Typed:
    return make_slice(
        [evaluate(cx, bound) if bound else NO_VALUE for bound in (node.lower, node.upper, node.step)]
    )


def _display(cx: Context, node: ast.List | ast.Set) -> Typed:
    family = type(node).__name__
    stars = [index for index, each in enumerate(node.elts) if isinstance(each, ast.Starred)]
    first_star = stars[0] if stars else len(node.elts)
    items = evaluate_all(cx, node.elts[:first_star])
    cx.at(node)
    result = cx.call(f"{family}.__new__", *items)
    add_one, add_all = ("List.append", "List.extend") if family == "List" else ("Set.add", "Set.update")
    for each in node.elts[first_star:]:
        value = evaluate(cx, each.value if isinstance(each, ast.Starred) else each)
        cx.at(each)
        cx.call(add_all if isinstance(each, ast.Starred) else add_one, result, value)
    return result


def _dict(cx: Context, node: ast.Dict) -> Typed:
    items: list[Typed] = []
    for key, value in zip(node.keys, node.values):
        if key is None:
            cx.at(node)
            raise cx.refuse("** cannot spread a dict in compiled code", "use its update method")
        items += evaluate(cx, key), evaluate(cx, value)
    cx.at(node)
    return cx.call("Dict.__new__", *items)


def _constant(cx: Context, node: ast.Constant) -> Typed:
    return compile_in(cx, node.value) if isinstance(node.value, bytes) else literal(node.value)


def _rare(cx: Context, node: ast.expr) -> Typed:
    """The kinds of expression whose modules are loaded when one is met."""
    cx.at(node)
    if isinstance(node, ast.JoinedStr):
        from jitney.frontend.python.rules.output import formatted

        return formatted(cx, node)
    if isinstance(node, ast.Lambda):
        from jitney.frontend.python.lowering.closures import close, define

        return close(cx, define(cx, node))
    if isinstance(node, (*COMPREHENSIONS, ast.Yield, ast.YieldFrom)):
        from jitney.frontend.python.lowering.generators import lower

        return lower(cx, node)
    raise cx.refuse(f"this kind of expression ({type(node).__name__}) cannot be compiled")


_LOWER: dict[type, Callable[[Context, Any], Typed]] = {
    ast.Name: _name,
    ast.Constant: _constant,
    ast.NamedExpr: _assignment,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _comparison,
    ast.BoolOp: _short_circuit,
    ast.IfExp: _conditional,
    ast.Call: _call,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Tuple: lambda cx, node: make_tuple(evaluate_all(cx, node.elts)),
    ast.List: _display,
    ast.Set: _display,
    ast.Dict: _dict,
}
