"""Comprehensions, generator expressions and generator functions.

A generator has no state at run time. Its body is lowered into the function that consumes it, and each
`yield` lowers the consumer's loop body in its place. So it must be consumed once, where it is made.
"""

from __future__ import annotations

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.context import Frame
from jitney.frontend.python.flow import Setting
from jitney.frontend.python.lowering import statements
from jitney.frontend.python.lowering.expressions import evaluate, test
from jitney.frontend.python.syntax import ast, walk
from jitney.frontend.python.values import NO_VALUE, Typed, literal, make_tuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.frontend.python.compiler import Callee
    from jitney.frontend.python.context import Context

    Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    Consume = Callable[[Typed], None]

_DEEPEST = 8


def lower(cx: Context, node: Comprehension | ast.Yield | ast.YieldFrom) -> Typed:
    if isinstance(node, (ast.Yield, ast.YieldFrom)):
        return _yield(cx, node)
    first = evaluate(cx, node.generators[0].iter)
    cx.at(node)
    if (node.value is None) if isinstance(node, ast.DictComp) else isinstance(node.elt, ast.Starred):
        raise cx.refuse("a comprehension cannot unpack with * or ** in compiled code", "add a second `for`")
    frame, keys = cx.frame, cx.frame.keys
    if isinstance(node, ast.GeneratorExp):

        def run(cx: Context, values: Sequence[Typed], consume: Consume) -> None:
            with cx.setting(frame=frame), Setting(frame, {"keys": keys}):
                _run_clauses(cx, node, values[0], lambda: consume(evaluate(cx, node.elt)))

        def expand(cx: Context, values: Sequence[Typed]) -> list[Typed] | None:
            with cx.setting(frame=frame), Setting(frame, {"keys": keys}):
                return _expand(cx, node, values[0])

        return iteration.generator(run, [first], expand)
    family = type(node).__name__.removesuffix("Comp")
    result = cx.call(f"{family}.__new__")

    def add() -> None:
        if isinstance(node, ast.DictComp):
            key, value = evaluate(cx, node.key), evaluate(cx, node.value)
            cx.at(node)
            operators.set_item(cx, result, key, value)
        else:
            item = evaluate(cx, node.elt)
            cx.at(node)
            cx.call("List.append" if family == "List" else "Set.add", result, item)

    _run_clauses(cx, node, first, add)
    return result


def _expand(cx: Context, node: ast.GeneratorExp, first: Typed) -> list[Typed] | None:
    """The items of `(n + 1 for n in shape)`, each with its own type."""
    clause = node.generators[0]
    items = None if len(node.generators) > 1 or clause.ifs else iteration.known_items(cx, first)
    if items is None:
        return None
    results = []

    def run() -> None:
        for item in items:
            statements.assign(cx, clause.target, item)
            results.append(evaluate(cx, node.elt))

    _with_own_variables(cx, node, run)
    return results


def _with_own_variables(cx: Context, node: Comprehension, action: Callable[[], None]) -> None:
    frame = cx.frame
    targets = [sorted(frame.source.scope.names(clause.target)[1]) for clause in node.generators]
    own = {name: cx.temporary() for names in targets for name in names}
    with Setting(frame, {"keys": frame.keys | own}):
        action()
    for key in own.values():
        cx.variables.pop(key, None)


def _run_clauses(cx: Context, node: Comprehension, first: Typed, produce: Callable[[], None]) -> None:
    frame = cx.frame
    assigned = frame.assigned(node)

    def run_clause(index: int) -> None:
        if index == len(node.generators):
            produce()
            return
        clause = node.generators[index]

        def step(item: Typed) -> None:
            statements.assign(cx, clause.target, item)
            skipped = []
            passed = [cx.leave()]
            for condition in clause.ifs:
                if passed:
                    cx.merge(passed)
                    passed, failed = test(cx, condition)
                    skipped += failed
            cx.merge(skipped + cx.follow(passed, run_clause, index + 1))

        iterable = evaluate(cx, clause.iter) if index else first
        cx.at(clause.iter)
        if frame.source.scope.has_inner:
            from jitney.frontend.python.lowering.closures import check_iterated

            check_iterated(cx, iterable, node)
        with cx.pinning():
            iteration.each(cx, iterable, step, assigned)

    _with_own_variables(cx, node, lambda: run_clause(0))


def enumerate_generator(inner: Typed, first: Typed) -> Typed:
    def run(cx: Context, values: Sequence[Typed], consume: Consume) -> None:
        counter = cx.temporary(values[1])

        def step(item: Typed) -> None:
            number = cx.variables[counter]
            cx.variables[counter] = operators.binary(cx, "+", number, literal(1))
            consume(make_tuple([number, item]))

        iteration.each(cx, values[0], step, [counter])
        del cx.variables[counter]

    return iteration.generator(run, [inner, first])


# Generator functions


def start(callee: Callee, arguments: Sequence[Typed]) -> Typed:
    def run(cx: Context, values: Sequence[Typed], consume: Consume) -> None:
        if cx.generator_depth > _DEEPEST:
            raise cx.refuse("a generator cannot be recursive in compiled code", "keep a list as a stack")
        frame = Frame(callee.source, callee.function, callee.options, "@" + cx.temporary()[1:])
        frame.consume = consume
        for name, value in zip(callee.names, values):
            cx.variables[frame.keys.setdefault(name, name + frame.suffix)] = value
        with cx.setting(frame=frame, generator_depth=cx.generator_depth + 1), cx.pinning():
            callee.prepare(cx)
            cx.reach(statements.run_body, cx)
            for edge in frame.returns:
                edge.value = None
            cx.merge(frame.returns, frozenset(frame.keys.values()))

    return iteration.generator(run, arguments)


def _yield(cx: Context, node: ast.Yield | ast.YieldFrom) -> Typed:
    consume = cx.frame.consume
    assert consume is not None
    if not any(isinstance(line, ast.Expr) and line.value is node for line in walk(cx.frame.source.node)):
        raise cx.refuse(
            "`yield` must be a statement of its own in compiled code", "nothing can be sent to it"
        )
    value = evaluate(cx, node.value) if node.value else NO_VALUE
    with cx.pinning():
        if isinstance(node, ast.Yield):
            consume(value)
        else:
            iteration.each(cx, value, consume)
    return NO_VALUE
