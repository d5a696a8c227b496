"""Inner functions and lambdas.

An inner function is compiled like any other, with the variables that it captures as extra arguments. In
the variable that its `def` binds it is an `Inner`, which has captured nothing yet, so each call sees the
variables as they are then. Used in any other way it becomes a `Closure`, which holds their present values.
That is the same thing as long as they do not change while it exists, which `check_kept` makes sure of.
What it assigns through `nonlocal` comes back with its result.
"""

from __future__ import annotations

from jitney.frontend.python import calls
from jitney.frontend.python.compiler import Callee
from jitney.frontend.python.lowering.expressions import evaluate
from jitney.frontend.python.registry import emitter
from jitney.frontend.python.syntax import ast, walk
from jitney.frontend.python.types import Compound, Union, interned, nested
from jitney.frontend.python.values import NOT_BOUND, Typed, combine, known, make_tuple, members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.options import Options
    from jitney.frontend.python.source import Source
    from jitney.frontend.python.types import PyType


class Definition:
    """A `def` or `lambda` inside a compiled function."""

    def __init__(self, source: Source, outer: Source, function: Any, options: Options) -> None:
        self.source = source
        self.outer = outer
        self.function = function  # whose globals it sees
        self.options = options
        spec = source.node.args
        positional = [parameter.arg for parameter in (*spec.posonlyargs, *spec.args)]
        self.defaults = dict(zip(positional[len(positional) - len(spec.defaults) :], spec.defaults))
        self.defaults |= {each.arg: node for each, node in zip(spec.kwonlyargs, spec.kw_defaults) if node}


class Inner(Compound):
    """The members are the values of the default arguments."""

    __slots__ = ("definition",)

    def __init__(self, definition: Definition, *defaults: PyType) -> None:
        super().__init__(f"function {definition.source.name}", defaults)
        self.definition = definition


class Closure(Compound):
    """The members are the function, and the value of each name in `captured`."""

    __slots__ = ("captured",)

    def __init__(self, captured: tuple[str, ...], inner: Inner, *values: PyType) -> None:
        super().__init__(inner.name, (inner, *values))
        self.captured = captured


def define(cx: Context, node: ast.FunctionDef | ast.Lambda) -> Typed:
    frame = cx.frame
    for decorator in node.decorator_list if isinstance(node, ast.FunctionDef) else ():
        if getattr(known(evaluate(cx, decorator)), "__name__", "") not in ("jit", "njit"):
            raise cx.refuse("an inner function cannot have a decorator", "define it outside this function")
    options = frame.options.inherited()
    source = frame.source.inner(node)
    key = (source, frame.function, options.key)
    definition = cx.program.definitions.setdefault(
        key, Definition(source, frame.source, frame.function, options)
    )
    defaults = [evaluate(cx, default) for default in definition.defaults.values()]
    cx.at(node)
    return combine(interned(Inner, definition, *[value.type for value in defaults]), defaults)


def close(cx: Context, value: Typed, is_called: bool = False, enclosing: tuple[PyType, ...] = ()) -> Typed:
    """Let an inner function capture the variables as they are now. Other values are left alone."""
    type = value.type
    if isinstance(type, Union) and any(isinstance(member, Inner) for member in type.members):
        return cx.split(value, lambda member: close(cx, member, is_called, enclosing))
    if not isinstance(type, Inner):
        return value
    source = type.definition.source
    if type in enclosing:
        raise cx.refuse(
            "inner functions cannot call each other in a circle", "define them outside this function"
        )
    if _assigned(source) and not (is_called and not cx.catching):
        hint = "return the new values instead"
        raise cx.refuse(f"{source.name} assigns nonlocal variables, so it can only be called directly", hint)
    # Only a lambda that is made just now sees the variables of a comprehension.
    keys = cx.frame.keys if source.node is cx.node or cx.frame.is_library else cx.frame.own_keys
    seen = {
        name: cx.variables.get(keys[name], NOT_BOUND) for name in sorted(source.scope.free) if name in keys
    }
    # A function that calls itself finds itself under the name that it has here.
    names = [name if each.type is not type else f"={name}" for name, each in seen.items()]
    values = [
        close(cx, each, False, (*enclosing, type)) if each.type is not type else NOT_BOUND
        for each in seen.values()
    ]
    return combine(interned(Closure, tuple(names), type, *[each.type for each in values]), [value, *values])


def _assigned(source: Source) -> list[str]:
    return sorted(source.scope.nonlocals | (source.scope.rebound - source.scope.locals))


def check_kept(cx: Context, value: Typed) -> None:
    """A closure may be kept only if this function will never change what it has captured."""
    scope = cx.frame.source.scope
    for type in nested(value.type):
        if isinstance(type, Closure) and _definition(type).outer is cx.frame.source:
            for name in [each.lstrip("=") for each in type.captured]:
                if not scope.is_fixed_before(name, cx.node.lineno):
                    message = (
                        f"a function that captures {name}, which changes later, cannot be kept like this"
                    )
                    raise cx.refuse(message, f"call it by its own name, or pass {name} as an argument")


def check_iterated(cx: Context, iterable: Typed, loop: ast.AST) -> None:
    """A closure that a loop calls for its items must not have captured what the loop changes."""
    for type in nested(iterable.type):
        if isinstance(type, Closure):
            for name in set(type.captured).intersection(cx.frame.source.scope.assigned(loop)):
                message = f"this loop changes {name}, which the function that gives its items has captured"
                raise cx.refuse(message, "make a list of the items first, or call the function in the loop")


def check_passed(cx: Context, values: Sequence[Typed], later: ast.expr) -> None:
    """Closures that wait for a call must not have captured what its next argument changes."""
    scope = cx.frame.source.scope
    changed = scope.names(later)[1]
    if any(isinstance(each, ast.Name) and each.id in cx.frame.keys for each in _called_in(later)):
        changed |= scope.rebound
    for type in [each for value in values for each in nested(value.type)] if changed else ():
        for name in changed.intersection(type.captured) if isinstance(type, Closure) else ():
            cx.at(later)
            message = f"this changes {name}, which a function that comes before it has captured"
            raise cx.refuse(message, "do that in a statement of its own")


def _called_in(node: ast.expr) -> list[ast.expr]:
    return [each.func for each in walk(node) if isinstance(each, ast.Call)]


def _definition(type: Closure) -> Definition:
    inner = type.members[0]
    assert isinstance(inner, Inner)
    return inner.definition


def _with_present_values(cx: Context, closure: Typed, assigned: list[str]) -> Typed:
    """A function that calls itself passes on what it has made of its nonlocal variables so far."""
    assert isinstance(closure.type, Closure)
    inner, *values = members(closure)
    for index, name in enumerate(closure.type.captured):
        if name in assigned:
            values[index] = cx.variables.get(cx.frame.own_keys[name], NOT_BOUND)
    type = interned(Closure, closure.type.captured, inner.type, *[value.type for value in values])
    return combine(type, [inner, *values])


class ClosureBody(Callee):
    """Its last argument is the closure."""

    def __init__(self, definition: Definition) -> None:
        names = [*definition.source.scope.parameters, ".closure"]
        super().__init__(definition.source, definition.function, definition.options, names)

    def prepare(self, cx: Context) -> None:
        frame = cx.frame
        closure = cx.variables.pop(frame.keys.pop(".closure"))
        assert isinstance(closure.type, Closure)
        for name, value in zip(closure.type.captured, members(closure)[1:]):
            key = frame.keys[name.lstrip("=")] = name.lstrip("=") + frame.suffix
            cx.variables[key] = closure if name[0] == "=" else value

    def lower(self, cx: Context) -> None:
        super().lower(cx)
        if assigned := _assigned(self.source):
            for edge in cx.frame.returns:
                assert edge.value is not None
                edge.value = make_tuple(
                    [edge.value, *[edge.variables.get(name, NOT_BOUND) for name in assigned]]
                )


@emitter("Inner.__call__", unions=True)
def call_inner(cx: Context, function: Typed, /, *arguments: Typed, **keywords: Typed) -> Typed:
    return call_closure(cx, close(cx, function, is_called=True), *arguments, **keywords)


@emitter("Closure.__call__", unions=True)
def call_closure(cx: Context, closure: Typed, /, *arguments: Typed, **keywords: Typed) -> Typed:
    assert isinstance(closure.type, Closure)
    definition = _definition(closure.type)
    source = definition.source
    assigned = _assigned(source)
    if assigned and cx.frame.source is source and not source.scope.is_generator and not cx.catching:
        closure = _with_present_values(cx, closure, assigned)
    elif assigned and (source.scope.is_generator or cx.frame.source is not definition.outer):
        raise cx.refuse(
            f"{source.name} assigns nonlocal variables, so only the function that defines it can call it"
        )
    if any(name not in cx.frame.keys for name in assigned):
        raise cx.refuse(
            f"{source.name} assigns a variable from outside the compiled function", "return the new value"
        )
    defaults = dict(zip(definition.defaults, members(members(closure)[0])))
    bound = calls.bind(source, arguments, keywords, defaults.get)
    for value in bound if assigned else ():
        check_kept(cx, value)
    result = calls.enter(cx, ClosureBody(definition), [*bound, closure])
    if not assigned:
        return result
    result, *values = members(result)
    cx.variables.update(zip([cx.frame.own_keys[name] for name in assigned], values))
    return result
