"""Statements. Each is lowered on the current path, and raises `PathEnds` if the path goes no further."""

from __future__ import annotations

import sys

from jitney.frontend.python import iteration, operators
from jitney.frontend.python.captures import attribute_of, compile_in
from jitney.frontend.python.flow import PathEnds, Setting
from jitney.frontend.python.lowering.expressions import SYMBOLS, evaluate, evaluate_lazily, test
from jitney.frontend.python.lowering.variables import as_declared, read_variable, write_variable
from jitney.frontend.python.rules.numbers.conversions import convert
from jitney.frontend.python.source import MISSING
from jitney.frontend.python.syntax import ast
from jitney.frontend.python.types import (
    INT,
    Array,
    Constant,
    Number,
)
from jitney.frontend.python.values import NO_VALUE, NOT_BOUND, Typed, literal, owners

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.flow import Edge


def lower_function(cx: Context) -> None:
    frame = cx.frame
    if frame.source.scope.is_generator:
        raise cx.refuse(
            "a generator can be used by compiled code, but not by Python", "return a list or an array"
        )
    if frame.options.synchronized:
        from jitney.frontend.python.lowering.handlers import holding

        cx.reach(holding, cx, cx.runtime.own_lock(frame.function), lambda: run_body(cx), frozenset())
    else:
        cx.reach(run_body, cx)


def run_body(cx: Context) -> None:
    frame = cx.frame
    for name in frame.source.scope.parameters:
        value = cx.variables[frame.keys[name]]
        if isinstance(value.type, Constant):
            value = cx.variables[frame.keys[name]] = literal(value.type.value)
        if name in frame.options.locals:
            write_variable(cx, name, value)
    run(cx, frame.source.scope.body)
    _leave(cx, NO_VALUE)


def run(cx: Context, body: Sequence[ast.stmt]) -> None:
    pending = list(reversed(body))
    while pending:
        node = pending.pop()
        if pending and _is_reduction(pending[-1]):
            from jitney.frontend.python.lowering.wide import as_one_statement

            if joined := as_one_statement(cx, node, pending[-1]):
                node = joined
                pending.pop()
        cx.at(node)
        _LOWER.get(type(node), _rare)(cx, node)
        cx.release_unused()


def _is_reduction(node: ast.stmt) -> bool:
    return isinstance(node, ast.AugAssign) and isinstance(node.op, (ast.BitAnd, ast.Mod))


def dead_after(cx: Context, node: ast.stmt) -> frozenset[str]:
    return cx.frame.dead(cx.frame.source.scope.dead_after[node])


def dead_at(cx: Context, node: ast.stmt) -> frozenset[str]:
    return cx.frame.dead(cx.frame.source.scope.dead_at[node])


# Assignment


def assign(cx: Context, target: ast.expr, value: Typed) -> None:
    if isinstance(target, ast.Name):
        write_variable(cx, target.id, value)
    elif isinstance(target, ast.Subscript):
        pending = [value]
        container = cx.force(evaluate_lazily(cx, target.value, pending))
        index = cx.force(evaluate_lazily(cx, target.slice, pending))
        cx.at(target)
        operators.set_item(cx, container, index, pending[0])
    elif isinstance(target, ast.Attribute):
        holder = evaluate(cx, target.value)
        cx.at(target)
        operators.set_attribute(cx, holder, target.attr, value)
    else:
        assert isinstance(target, (ast.Tuple, ast.List))
        cx.at(target)
        stars = [index for index, each in enumerate(target.elts) if isinstance(each, ast.Starred)]
        if stars:
            items = iteration.unpack_around(cx, value, stars[0], len(target.elts) - stars[0] - 1)
        else:
            items = iteration.unpack(cx, value, len(target.elts))
        for each, item in zip(target.elts, items):
            assign(cx, each.value if isinstance(each, ast.Starred) else each, item)


def _assign(cx: Context, node: ast.Assign) -> None:
    first = node.targets[0]
    if len(node.targets) == 1 and isinstance(first, ast.Subscript):
        value = evaluate_lazily(cx, node.value)
    elif isinstance(node.value, ast.Lambda) and all(isinstance(each, ast.Name) for each in node.targets):
        from jitney.frontend.python.lowering.closures import define

        value = define(cx, node.value)
    else:
        value = evaluate(cx, node.value)
    for target in node.targets:
        assign(cx, target, value)


def _annotated(cx: Context, node: ast.AnnAssign) -> None:
    if node.value is not None:
        assign(cx, node.target, evaluate(cx, node.value))


def _augmented(cx: Context, node: ast.AugAssign) -> None:
    target = node.target

    def updated(old: Typed) -> Typed:
        operand = evaluate_lazily(cx, node.value)
        cx.at(node)
        return operators.inplace(cx, SYMBOLS[type(node.op)], old, operand)

    if isinstance(target, ast.Name):
        write_variable(cx, target.id, updated(evaluate(cx, target)))
    elif isinstance(target, ast.Subscript):
        container, index = evaluate(cx, target.value), evaluate(cx, target.slice)
        cx.at(target)
        old = cx.force(operators.get_item(cx, container, index))
        new = updated(old)
        if new is not old or not _is_view(container, old):
            operators.set_item(cx, container, index, new)
    else:
        holder = evaluate(cx, target.value)
        cx.at(target)
        new = updated(cx.force(operators.get_attribute(cx, holder, target.attr)))
        operators.set_attribute(cx, holder, target.attr, new)


def _is_view(container: Typed, item: Typed) -> bool:
    """After `a[i:j] += x` has changed the view in place, storing it back would copy it onto itself."""
    return (
        isinstance(container.type, Array)
        and isinstance(item.type, Array)
        and owners(item) == owners(container)
    )


def _delete(cx: Context, targets: Sequence[ast.expr]) -> None:
    for target in targets:
        if isinstance(target, (ast.Tuple, ast.List)):
            _delete(cx, target.elts)
        elif isinstance(target, ast.Name) and target.id in cx.frame.keys:
            read_variable(cx, target.id)
            cx.variables[cx.frame.keys[target.id]] = NOT_BOUND
        elif isinstance(target, ast.Subscript):
            container, index = evaluate(cx, target.value), evaluate(cx, target.slice)
            cx.at(target)
            operators.delete_item(cx, container, index)
        else:
            raise cx.refuse("only local variables and items can be deleted in compiled code")


# Branches and loops


def _if(cx: Context, node: ast.If) -> None:
    dead = dead_after(cx, node)
    ends: list[Edge] = []
    while True:
        true, false = test(cx, node.test)
        ends += cx.follow(true, run, cx, node.body)
        if not false or len(node.orelse) != 1 or not isinstance(node.orelse[0], ast.If):
            break
        node = node.orelse[0]
        cx.merge(false)
    cx.merge(ends + (cx.follow(false, run, cx, node.orelse) if node.orelse else false), dead)


def run_loop_body(cx: Context, node: ast.For | ast.While, breaks: list[Edge]) -> None:
    continues: list[Edge] = []
    with Setting(cx.frame, {"breaks": breaks, "continues": continues}):
        ends = cx.reach(run, cx, node.body)
    cx.merge(continues + ends, dead_at(cx, node))


def _finish_loop(cx: Context, node: ast.For | ast.While, done: list[Edge], breaks: list[Edge]) -> None:
    if node.orelse:
        done = cx.follow(done, run, cx, node.orelse)
    cx.merge(done + breaks, dead_after(cx, node))


def _while(cx: Context, node: ast.While) -> None:
    done: list[Edge] = []
    breaks: list[Edge] = []

    def step() -> None:
        true, false = test(cx, node.test)
        done.extend(false)
        cx.merge(true)
        cx.at(node)
        cx.poll()
        run_loop_body(cx, node, breaks)

    cx.repeat(step, cx.frame.assigned(node), dead_at(cx, node), node)
    _finish_loop(cx, node, done, breaks)


def _for(cx: Context, node: ast.For) -> None:
    if cx.options.parallel and isinstance(node.iter, ast.Call):
        from jitney.frontend.python.lowering import parallel

        if node not in cx.program.ordered_loops and parallel.is_parallel(cx, node.iter):
            parallel.lower(cx, node)
            return
    iterable = evaluate(cx, node.iter)
    breaks: list[Edge] = []

    def step(item: Typed) -> None:
        name = getattr(node.target, "id", "")
        declared = cx.options.locals.get(name)
        if item.type is INT and declared is not None and declared.rank == 1 and declared.size < 8:
            # A counter is checked and not cut, so that its loop can be vectorized.
            convert(cx, item, declared)
            cx.variables[cx.frame.keys[name]] = item
        else:
            assign(cx, node.target, item)
        run_loop_body(cx, node, breaks)

    cx.at(node.iter)
    if cx.frame.source.scope.has_inner:
        from jitney.frontend.python.lowering.closures import check_iterated

        check_iterated(cx, iterable, node)
    with cx.setting(pinned=cx.pinned | cx.held.intersection(owners(iterable))):
        done = cx.reach(iteration.each, cx, iterable, step, cx.frame.assigned(node), dead_at(cx, node), node)
    _finish_loop(cx, node, done, breaks)


def _break(cx: Context, node: ast.Break) -> None:
    cx.frame.breaks.append(cx.leave())
    raise PathEnds


def _continue(cx: Context, node: ast.Continue) -> None:
    cx.frame.continues.append(cx.leave())
    raise PathEnds


def _return(cx: Context, node: ast.Return) -> None:
    _leave(cx, evaluate(cx, node.value) if node.value else NO_VALUE)


def _leave(cx: Context, value: Typed) -> None:
    if cx.options.result is not None:
        value = as_declared(cx, value, cx.options.result)
    if not isinstance(value.type, Number):
        from jitney.frontend.python.calls import check_lasting, check_visible

        check_lasting(value, "returned")
        if cx.program.is_outermost and cx.frame.consume is None:
            check_visible(value, "returned to Python")
    cx.frame.returns.append(cx.leave(value))
    raise PathEnds


def _import(cx: Context, node: ast.Import | ast.ImportFrom) -> None:
    """Only a module that is already loaded can be named, since importing one runs its code."""
    for alias in node.names:
        name = alias.name if isinstance(node, ast.Import) else "" if node.level else str(node.module)
        found = sys.modules.get(name, MISSING)
        if isinstance(node, ast.ImportFrom) and found is not MISSING:
            found = attribute_of(cx, found, alias.name)
        elif alias.asname is None and found is not MISSING:
            found = sys.modules[name.partition(".")[0]]
        if found is MISSING:
            raise cx.refuse(f"compiled code cannot import {alias.name}", "import it at the top of the file")
        write_variable(cx, alias.asname or alias.name.partition(".")[0], compile_in(cx, found))


def _rare(cx: Context, node: ast.stmt) -> None:
    """The kinds of statement whose modules are loaded when one is met."""
    if isinstance(node, (ast.Raise, ast.Assert, ast.Try, ast.With)):
        from jitney.frontend.python.lowering import handlers

        handlers.lower(cx, node)
    elif isinstance(node, ast.FunctionDef):
        from jitney.frontend.python.lowering.closures import define

        write_variable(cx, node.name, define(cx, node))
    elif isinstance(node, ast.Match):
        from jitney.frontend.python.lowering.patterns import lower_match

        lower_match(cx, node)
    else:
        raise cx.refuse(
            f"this kind of statement ({type(node).__name__}) cannot be compiled", "move it outside"
        )


def _nothing(cx: Context, node: ast.stmt) -> None:
    pass


_LOWER: dict[type, Callable[[Context, Any], object]] = {
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: lambda cx, node: _delete(cx, node.targets),
    ast.Expr: lambda cx, node: evaluate(cx, node.value),
    ast.If: _if,
    ast.While: _while,
    ast.For: _for,
    ast.Break: _break,
    ast.Continue: _continue,
    ast.Return: _return,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.Pass: _nothing,
    ast.Global: _nothing,
    ast.Nonlocal: _nothing,
}
