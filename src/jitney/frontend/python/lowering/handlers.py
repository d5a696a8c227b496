"""Raising, catching and cleaning up.

An exception is a value: the number of its site and a few words. Most that reach an `except` come from a
site that is known while compiling, so they jump straight to the right clause. Those that come out of a
call are looked up in a table of sites. The normal path through a `try` has no code of its own.

A `finally` is lowered once for each way of leaving its body, so that each copy knows where it goes next.
"""

from __future__ import annotations

from jitney.frontend.python.context import EVERYTHING
from jitney.frontend.python.flow import PathEnds, Setting
from jitney.frontend.python.lowering import statements
from jitney.frontend.python.lowering.expressions import by_keyword, call_with, evaluate, evaluate_all, test
from jitney.frontend.python.lowering.variables import write_variable
from jitney.frontend.python.rules.builtins import as_classes
from jitney.frontend.python.rules.output import with_templates
from jitney.frontend.python.runtime.interface import HELD
from jitney.frontend.python.sites import Call
from jitney.frontend.python.syntax import ast
from jitney.frontend.python.types import ERROR, NONE, Opaque, is_text
from jitney.frontend.python.values import FALSE, NOT_BOUND, TRUE, Typed, boolean, integer, known
from jitney.ir import ops
from jitney.ir.module import Variable
from jitney.ir.types import I8, array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.flow import Edge
    from jitney.ir.values import Value

_LOCKS = ("lock", "RLock")


def lower(cx: Context, node: ast.Raise | ast.Assert | ast.Try | ast.With) -> None:
    if isinstance(node, ast.Raise):
        _raise(cx, node)
    elif isinstance(node, ast.Assert):
        _assert(cx, node)
    elif cx.frame.consume is not None:
        raise cx.refuse("a generator cannot use `try` or `with` in compiled code", "move it to the caller")
    elif isinstance(node, ast.With):
        _with(cx, node, 0)
    elif node.finalbody:
        cleanup = lambda: statements.run(cx, node.finalbody)  # noqa: E731
        _protect(cx, lambda: _try_except(cx, node), cleanup, statements.dead_after(cx, node))
    else:
        _try_except(cx, node)


# Raising


def construct(
    cx: Context,
    cls: type,
    arguments: Sequence[Typed],
    keywords: Mapping[str, Typed],
    cause: Typed | None = None,
) -> Typed:
    """Call an exception's class. Its constructor runs only if the exception gets out to Python."""
    if cls is OSError and len(arguments) > 1 and cx.catching:
        cls = _class_for_errno(cx, arguments[0])
    earlier = cause or cx.handling
    link = "" if earlier is None else "none" if earlier.type is NONE else "cause" if cause else "context"
    linked = [] if earlier is None else list(map(integer, earlier.parts))

    def make(templates: list[object], values: list[Typed]) -> Typed:
        return cx.exception(Call(cls, templates, list(keywords)), values + linked, link=link)

    return with_templates(cx, [*arguments, *keywords.values()], make)


def _class_for_errno(cx: Context, number: Typed) -> type:
    """`OSError(2, ...)` makes a FileNotFoundError."""
    if number.parts and not is_text(number.type) and known(number) is None:
        message = "the class of an OSError depends on its number, which is not known here"
        raise cx.refuse(message, "raise the class that you mean, such as FileNotFoundError")
    return type(OSError(known(number), ""))


def _is_exception_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


def _raise(cx: Context, node: ast.Raise) -> None:
    if node.exc is None:
        if cx.handling is None:
            raise cx.refuse("a bare `raise` must be inside an `except` clause", "name the exception")
        cx.propagate(cx.handling)
    written = node.exc
    head = evaluate(cx, written.func if isinstance(written, ast.Call) else written)
    if _is_exception_class(known(head)):
        call = written if isinstance(written, ast.Call) else None
        arguments = evaluate_all(cx, call.args) if call else []
        keywords = by_keyword(cx, call, [evaluate(cx, each.value) for each in call.keywords]) if call else {}
        cause = evaluate(cx, node.cause) if node.cause else None
        cx.at(node)
        if cause is not None and cause.type not in (NONE, ERROR):
            raise cx.refuse("the cause must be None, or an exception that was caught")
        cx.propagate(construct(cx, known(head), arguments, keywords, cause))
    if isinstance(written, ast.Call):
        head = cx.force(call_with(cx, head, written))
    cx.at(node)
    if node.cause is not None:
        raise cx.refuse(
            "`from` needs an exception that is made on the spot", "write `raise Error(...) from ...`"
        )
    cx.split(head, lambda error: _raise_value(cx, error))


def _raise_value(cx: Context, error: Typed) -> None:
    given = known(error)
    if _is_exception_class(given):
        error = construct(cx, given, [], {})
    elif isinstance(given, BaseException):
        error = cx.exception(Call(type(given), given.args), [])
    if error.type is not ERROR:
        raise cx.refuse(f"only an exception can be raised, not {error.type}")
    cx.propagate(error)


def _assert(cx: Context, node: ast.Assert) -> None:
    def fail() -> None:
        message = [evaluate(cx, node.msg)] if node.msg else []
        cx.at(node)
        cx.propagate(construct(cx, AssertionError, message, {}))

    if __debug__:
        passed, failed = test(cx, node.test)
        cx.follow(failed, fail)
        cx.merge(passed)


# Catching


def _matches(cx: Context, error: Typed, classes: tuple[type, ...]) -> Value:
    """Whether `except classes` takes an exception."""
    program, number = cx.program, error.parts[0]

    def answers() -> list[bool]:
        return [not site.fatal and issubclass(site.make.function, classes) for site in program.sites]  # type: ignore[arg-type]

    if number.op is ops.CONST:
        return TRUE if program.site(number) and answers()[number.aux] else FALSE
    table = program.module.add(Variable(f"catches.{len(program.module.globals)}", I8, b"", "private"))

    def fill() -> None:
        table.data = bytes([False] * -HELD + answers())
        table.value_type, table.size, table.is_constant = array(I8, len(table.data)), len(table.data), True

    program.at_end.append(fill)
    return cx.b.icmp("ne", cx.b.load(I8, cx.b.ptr_add(table, cx.b.sub(number, HELD))), 0)


def _try_except(cx: Context, node: ast.Try) -> None:
    clauses = [
        as_classes(cx, evaluate(cx, each.type)) if each.type else (BaseException,) for each in node.handlers
    ]
    failures: list[Edge] = []
    catching = tuple(dict.fromkeys([*cx.catching, *[cls for classes in clauses for cls in classes]]))
    with cx.setting(catching=catching, failures=failures):
        ends = cx.reach(statements.run, cx, node.body)
    ends = cx.follow(ends, statements.run, cx, node.orelse)
    for handler, classes in zip(node.handlers, clauses):
        cx.at(handler)
        caught: list[Edge] = []
        passed: list[Edge] = []
        for edge in cx.current(failures):
            assert edge.value is not None
            cx.resume(edge)
            yes, no = cx.fork(_matches(cx, edge.value, classes))
            for each in (*yes, *no):
                each.value = edge.value
            caught += yes
            passed += no
        failures = passed
        ends += cx.reach(_handle, cx, handler, caught, statements.dead_at(cx, node))
    for edge in cx.current(failures):
        cx.follow([edge], cx.propagate, edge.value)
    cx.merge(ends, None if node.finalbody else statements.dead_after(cx, node))


def _handle(cx: Context, handler: ast.ExceptHandler, caught: list[Edge], dead: frozenset[str]) -> None:
    error = cx.merge(caught, dead)
    with cx.setting(handling=error):
        if handler.name is not None:
            write_variable(cx, handler.name, error)
        statements.run(cx, handler.body)
    if handler.name is not None:
        cx.variables[cx.frame.keys[handler.name]] = NOT_BOUND


# Cleaning up


def _protect(
    cx: Context, body: Callable[[], None], cleanup: Callable[[], None], dead: frozenset[str]
) -> None:
    """Run `cleanup` however `body` is left."""
    frame = cx.frame
    exits: dict[str, list[Edge]] = {"breaks": [], "continues": [], "returns": []}
    failures: list[Edge] = []
    with cx.setting(catching=(EVERYTHING,), failures=failures), Setting(frame, dict(exits)):
        ends = cx.reach(body)

    def clean_up_after(edges: list[Edge]) -> Typed:
        value = cx.merge(edges)
        with cx.pinning():
            cleanup()
        return value

    for kind, edges in exits.items():
        onward = cx.reach(clean_up_after, edges)
        getattr(frame, kind).extend(onward)
    cx.reach(_clean_up_failure, cx, failures, cleanup)
    cx.merge(cx.follow(ends, cleanup), dead)


def _clean_up_failure(cx: Context, failures: list[Edge], cleanup: Callable[[], None]) -> None:
    """A jump out of the clean-up, or a new exception, replaces the exception, unless that is fatal."""
    error = cx.merge(failures)
    frame = cx.frame
    exits: dict[str, list[Edge]] = {"breaks": [], "continues": [], "returns": []}
    raised: list[Edge] = []
    with cx.setting(handling=error, catching=(EVERYTHING,), failures=raised), Setting(frame, dict(exits)):
        ends = cx.reach(cleanup)
    for onward, edges in [(None, raised), *[(getattr(frame, kind), exits[kind]) for kind in exits]]:
        for edge in cx.current(edges):
            try:
                cx.resume(edge)
                cx.unless(_matches(cx, error, (BaseException,)), lambda: cx.propagate(error))
                if onward is None:
                    assert edge.value
                    cx.propagate(edge.value)
                onward.append(cx.leave(edge.value))
            except PathEnds:
                pass
    cx.merge(ends)
    cx.propagate(error)


def holding(cx: Context, lock: Value, body: Callable[[], None], dead: frozenset[str]) -> None:
    cx.check_runtime(cx.runtime.acquire(cx.b, lock, cx.sees_everything))
    _protect(cx, body, lambda: cx.runtime.unlock(cx.b, lock), dead)


def _with(cx: Context, node: ast.With, index: int) -> None:
    if index == len(node.items):
        statements.run(cx, node.body)
        return
    item = node.items[index]
    manager = evaluate(cx, item.context_expr)
    cx.at(item.context_expr)
    cls = manager.type.cls if isinstance(manager.type, Opaque) else type(known(manager))
    if cls.__module__ != "_thread" or cls.__name__ not in _LOCKS:
        hint = "use it around the call instead, or write try and finally"
        raise cx.refuse(f"`with` works only on a threading.Lock or RLock, not on {manager.type}", hint)

    def body() -> None:
        if item.optional_vars is not None:
            statements.assign(cx, item.optional_vars, boolean(True))
        _with(cx, node, index + 1)

    lock = manager.parts[0] if manager.parts else cx.runtime.object(known(manager))
    holding(cx, lock, body, statements.dead_after(cx, node))
