"""What the iterations of a `prange` loop share: reductions, which are combined, and dependences, which are refused.

This looks only at the text of the loop, and refuses only what plainly goes wrong: a variable that one
iteration leaves for the next, an element that every iteration updates, and neighbours such as `a[i]` and
`a[i - 1]`. Where an index is computed, as in `out[order[i]]`, the user's word is taken.
"""

from __future__ import annotations

from jitney.frontend.python.lowering.effects import peek
from jitney.frontend.python.lowering.expressions import SYMBOLS
from jitney.frontend.python.registry import family_of, key_of
from jitney.frontend.python.syntax import ast, children, walk
from jitney.frontend.python.types import nested

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from typing import NoReturn

    from jitney.frontend.python.context import Context

# How partial results are combined, for each way of updating a reduction
_COMBINED_BY = {"+": "+", "-": "+", "*": "*", "/": "*", "&": "&", "|": "|", "^": "^"}
_EXTREMES = ("builtins.min", "builtins.max", "numpy.minimum", "numpy.maximum", "numpy.fmin", "numpy.fmax")
_USE_RANGE = "use range for this loop"


def _refuse(cx: Context, node: ast.AST, message: str, hint: str = _USE_RANGE) -> NoReturn:
    cx.at(node)
    raise cx.refuse(f"this loop cannot run in parallel: {message}", hint)


def check_exits(cx: Context, loop: ast.For) -> None:
    pending: list[tuple[ast.AST, bool]] = [(node, False) for node in loop.body]
    for node, is_nested in pending:
        if isinstance(node, (ast.Return, ast.Yield)) or (isinstance(node, ast.Break) and not is_nested):
            _refuse(cx, node, "it is left early")
        if isinstance(node, (ast.For, ast.While)):
            pending += [(inner, True) for inner in node.body] + [(inner, is_nested) for inner in node.orelse]
        elif not isinstance(node, (ast.FunctionDef, ast.Lambda)):
            pending += [(inner, is_nested) for inner in children(node)]


# Variables


def _is_name(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _update(cx: Context, node: ast.AST, name: str) -> tuple[str, list[ast.AST]] | None:
    """If a statement updates a reduction: how it is combined, and the mentions of its name that do that."""
    if isinstance(node, ast.AugAssign) and _is_name(node.target, name):
        return _COMBINED_BY.get(SYMBOLS[type(node.op)], ""), [node.target]
    if isinstance(node, ast.If) and isinstance(node.test, ast.Compare):
        return _conditional_extreme(node, node.test, name)
    if not isinstance(node, ast.Assign) or len(node.targets) != 1 or not _is_name(node.targets[0], name):
        return None
    value, how = node.value, ""
    operands: list[ast.expr] = []
    if isinstance(value, ast.BinOp):
        how = _COMBINED_BY.get(SYMBOLS[type(value.op)], "")
        while isinstance(value, ast.BinOp) and _COMBINED_BY.get(SYMBOLS[type(value.op)]) == how:
            if SYMBOLS[type(value.op)] == how:  # so not what is subtracted, or divided by
                operands.append(value.right)
            value = value.left
        operands.append(value)
    elif isinstance(value, ast.Call) and not value.keywords:
        key = key_of(peek(cx, value.func))
        if key in _EXTREMES and (key.startswith("builtins.") or len(value.args) == 2):
            how, operands = key, value.args
    return how, [node.targets[0], *[operand for operand in operands if _is_name(operand, name)][:1]]


def _conditional_extreme(node: ast.If, test: ast.Compare, name: str) -> tuple[str, list[ast.AST]] | None:
    """`if x > best: best = x`"""
    assignment, op = node.body[0], SYMBOLS.get(type(test.ops[0]), "=")
    if len(node.body) > 1 or node.orelse or len(test.ops) > 1 or op[0] not in "<>":
        return None
    if not isinstance(assignment, ast.Assign) or not _is_name(assignment.targets[0], name):
        return None
    for best, other, larger in ((test.comparators[0], test.left, ">"), (test.left, test.comparators[0], "<")):
        if _is_name(best, name) and _shape(other) == _shape(assignment.value):
            return "builtins.max" if op[0] == larger else "builtins.min", [best, assignment.targets[0]]
    return None


def _shape(node: ast.AST) -> list[object]:
    """Equal for expressions that are written alike."""
    return [
        (
            type(each),
            getattr(each, "id", None),
            getattr(each, "attr", None),
            isinstance(each, ast.Constant) and each.value,
        )
        for each in walk(node)
    ]


def reduction_of(cx: Context, loop: ast.For, name: str) -> str:
    """The operator, or the function's key, that combines a variable which iterations both read and assign."""
    nodes = [node for line in loop.body for node in walk(line)]
    ways: set[str] = set()
    explained: list[ast.AST] = []
    for node in nodes:
        is_explained = isinstance(node, ast.Assign) and node.targets[0] in explained
        update = None if is_explained else _update(cx, node, name)
        if update is not None and update[0] and (len(update[1]) == 2 or isinstance(node, ast.AugAssign)):
            ways.add(update[0])
            explained += update[1]
    others = [node for node in nodes if _is_name(node, name) and node not in explained]
    if others or len(ways) != 1:
        hint = f"only update it, with one of += *= min max, or assign it first in each iteration; or {_USE_RANGE}"
        _refuse(
            cx, (others or explained or [loop])[0], f"{name} is passed from one iteration to the next", hint
        )
    return ways.pop()


def check_captured(cx: Context, loop: ast.For, reductions: Collection[str]) -> None:
    """An inner function that the loop calls would see one chunk's share of a variable, or change only that."""
    scope = cx.frame.source.scope
    used = [cx.variables[name].type for name in scope.names(loop)[0] if name in cx.variables]
    if any(family_of(each) in ("Inner", "Closure") for type in used for each in nested(type)):
        for name in sorted(scope.shared.intersection(reductions) | scope.rebound.intersection(cx.variables)):
            _refuse(cx, loop, f"an inner function may pass {name} from one iteration to the next")


def is_updated_in_place(loop: ast.For, name: str) -> bool:
    """`total += row` changes the array that `total` was before the loop, and `total = total + row` does not."""
    return any(isinstance(node, ast.AugAssign) and _is_name(node.target, name) for node in walk(loop))


# Elements


def _access(node: ast.Subscript) -> tuple[str, list[ast.expr]]:
    """The array's name and all the indices, so that a[i][j] is a[i, j]."""
    indices: list[ast.expr] = []
    base: ast.expr = node
    while isinstance(base, ast.Subscript):
        indices[:0] = base.slice.elts if isinstance(base.slice, ast.Tuple) else [base.slice]
        base = base.value
    return base.id if isinstance(base, ast.Name) else "", indices


def _offset(node: ast.expr, counter: str) -> int | None:
    """c, if the index is the counter plus the constant c."""
    if (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, (ast.Add, ast.Sub))
        and _is_name(node.left, counter)
    ):
        amount = node.right.value if isinstance(node.right, ast.Constant) else None
        return (amount if isinstance(node.op, ast.Add) else -amount) if isinstance(amount, int) else None
    return 0 if _is_name(node, counter) else None


def _statements(
    body: list[ast.stmt], around: tuple[ast.AST, ...] = ()
) -> Iterator[tuple[ast.stmt, tuple[ast.AST, ...]]]:
    """Each statement, with the conditions that it runs under."""
    for node in body:
        yield node, around
        inner = (*around, node.test) if isinstance(node, (ast.If, ast.While)) else around
        if not isinstance(node, (ast.With, ast.FunctionDef)):  # under a lock, anything goes
            yield from _statements([each for each in children(node) if isinstance(each, ast.stmt)], inner)


def _varying(cx: Context, loop: ast.For) -> set[str]:
    """The variables that may differ between iterations."""
    names = cx.frame.source.scope.names
    varying = set(names(loop.target)[1])
    size = 0
    while size != len(varying):
        size = len(varying)
        for node, around in _statements(loop.body):
            parts = [node.target, node.iter] if isinstance(node, ast.For) else [getattr(node, "test", node)]
            if any(varying & names(each)[0] for each in (*parts, *around)):
                varying.update(*[names(each)[1] for each in parts])
    return varying


def _targets(node: ast.stmt) -> list[ast.expr]:
    if isinstance(node, ast.Assign):
        return [each for whole in node.targets for each in getattr(whole, "elts", [whole])]
    return [node.target] if isinstance(node, ast.AugAssign) else []


def _picks_one_iteration(test: ast.AST, counter: str) -> bool:
    return isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq) and _is_name(test.left, counter)


def check_elements(cx: Context, loop: ast.For, step: int | None) -> None:
    assert isinstance(loop.target, ast.Name)
    names = cx.frame.source.scope.names
    private, varying = names(loop)[1], _varying(cx, loop)
    accesses = [_access(node) for line in loop.body for node in walk(line) if isinstance(node, ast.Subscript)]
    for node, around in _statements(loop.body):
        for target in _targets(node):
            array, indices = _access(target) if isinstance(target, ast.Subscript) else ("", [])
            if not array or array in private:
                continue
            if not any(varying & names(index)[0] for index in indices):
                assert isinstance(node, (ast.Assign, ast.AugAssign))
                reads = names(node.value)[0]
                is_rare = any(_picks_one_iteration(test, loop.target.id) for test in around)
                if not is_rare and (isinstance(node, ast.AugAssign) or array in reads or varying & reads):
                    hint = f"add up in a variable, or make {array} inside the loop; or {_USE_RANGE}"
                    _refuse(cx, target, f"every iteration changes the same elements of {array}", hint)
            for other, others in accesses:
                if other == array and step and _are_neighbours(indices, others, loop.target.id, step):
                    _refuse(cx, target, f"one iteration uses an element of {array} that another changes")


def _are_neighbours(first: list[ast.expr], second: list[ast.expr], counter: str, step: int) -> bool:
    """Whether two lists of indices differ only by a whole number of steps of the counter."""
    are_apart = False
    for one, other in zip(first, second):
        here, there = _offset(one, counter), _offset(other, counter)
        if here is not None and there is not None and (here - there) % step == 0:
            if here == there:
                return False
            are_apart = True
        elif _shape(one) != _shape(other):
            return False
    return are_apart
