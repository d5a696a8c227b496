"""Calls: what each kind of callable stands for, and how arguments meet parameters."""

from __future__ import annotations

from types import FunctionType

from jitney.frontend.python import operators, registry
from jitney.frontend.python.captures import compile_in
from jitney.frontend.python.compiler import Callee
from jitney.frontend.python.context import Refusal
from jitney.frontend.python.operators import SEE_THE_LIST, Method
from jitney.frontend.python.options import Options
from jitney.frontend.python.source import is_library
from jitney.frontend.python.types import ERROR, NONE, Compound, Constant, Slice, Tuple, Union, nested
from jitney.frontend.python.values import Typed, known, make_tuple, members, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.source import Source

_LIBRARY_OPTIONS = Options()
_NOT_THE_USERS = ("numpy", "scipy", "numba", "random", "functools", "typing", "dataclasses", "copy")


class Mismatch(Refusal):
    """The arguments do not fit the parameters."""


class Entrance(Callee):
    """Calls a recursive function from outside, which takes a budget for its depth."""

    def __init__(self, inner: Callee) -> None:
        super().__init__(inner.source, inner.function, inner.options)
        self.inner = inner
        self.identity = (Entrance, inner.identity)

    def lower(self, cx: Context) -> None:
        cx.frame.returns += cx.reach(cx.program.call, cx, self.inner, [cx.variables[n] for n in self.names])


def unsupported(key: str, arguments: Sequence[object], keywords: Mapping[str, Typed]) -> Refusal:
    name = key.removeprefix("builtins.")
    if "." in key and not registry.has(key):
        return Refusal(f"{name} is not supported in compiled code", hint_for(name))
    shown = [str(value.type) for value in arguments if isinstance(value, Typed)]
    shown += [f"{keyword}={value.type}" for keyword, value in keywords.items()]
    return Refusal(f"{name} cannot be compiled for ({', '.join(shown)})", SEE_THE_LIST)


def hint_for(name: str) -> str:
    """What to do about a function that cannot be called."""
    is_random = "Random" in name or name.startswith("random.")
    return "pass in a np.random.default_rng() and call its methods" if is_random else SEE_THE_LIST


def call(cx: Context, callee: Typed, arguments: list[Typed], keywords: dict[str, Typed]) -> Typed:
    """The arguments and the result may be deferred."""
    type = callee.type
    if isinstance(type, Constant):
        return _call_object(cx, type.value, arguments, keywords)
    if isinstance(type, Method):
        target = type.target if isinstance(type.target, str) else Typed(type.target)
        return cx.call_lazily(target, [*members(callee), *arguments], keywords)
    if isinstance(type, Union):
        return cx.split(callee, lambda member: cx.call(member, *arguments, **keywords))
    if type is NONE:
        cx.throw(TypeError, "'NoneType' object is not callable")
    result = cx.try_key(registry.family_of(type) + ".__call__", [callee, *arguments], keywords)
    if result is NotImplemented:
        return call(cx, operators.get_attribute(cx, callee, "__call__"), arguments, keywords)
    return result  # type: ignore[no-any-return]


def _call_object(cx: Context, callee: Any, arguments: list[Typed], keywords: dict[str, Typed]) -> Typed:
    if isinstance(callee, registry.Entry):
        return cx.call_lazily(callee, [cx.force(value) for value in arguments], keywords)
    if isinstance(callee, type) and issubclass(callee, BaseException):
        from jitney.frontend.python.lowering.handlers import construct

        return construct(cx, callee, arguments, keywords)
    key = registry.key_of(callee)
    if key is not None:
        return cx.call_lazily(key, arguments, keywords)
    arguments = [cx.force(value) for value in arguments]
    keywords = {name: cx.force(value) for name, value in keywords.items()}
    function = callee if isinstance(callee, FunctionType) else getattr(callee, "py_func", callee)
    is_function = isinstance(function, FunctionType) and not hasattr(callee, "__self__")
    if is_function and str(function.__module__).partition(".")[0] not in _NOT_THE_USERS:
        return _call_function(cx, callee, function, arguments, keywords)
    from jitney.frontend.python.rules.callables import call_rare

    return call_rare(cx, callee, arguments, keywords)


def _callee(cx: Context, decorated: Any, function: Any) -> Callee:
    # `functools.wraps` gives a user's plain function the attributes of the compiled one that it wraps.
    is_wrapper = decorated is function and hasattr(function, "py_func")
    options = None if is_wrapper else getattr(decorated, "options", None)
    if not isinstance(options, Options):
        options = _LIBRARY_OPTIONS if is_library(function) else cx.options.inherited()
    return Callee(cx.program.source_of(function), function, options)


def _defaults(cx: Context, function: Any) -> Callable[[str], Typed | None]:
    def default(name: str) -> Typed | None:
        positional = function.__code__.co_varnames[: function.__code__.co_argcount]
        values = dict(zip(reversed(positional), reversed(function.__defaults__ or ())))
        values |= function.__kwdefaults__ or {}
        return compile_in(cx, values[name]) if name in values else None

    return default


def _call_function(
    cx: Context, decorated: Any, function: Any, arguments: Sequence[Typed], keywords: Mapping[str, Typed]
) -> Typed:
    callee = _callee(cx, decorated, function)
    bound = bind(callee.source, arguments, keywords, _defaults(cx, function))
    return enter(cx, callee, bound)


def enter(cx: Context, callee: Callee, arguments: Sequence[Typed]) -> Typed:
    for value in arguments:
        check_lasting(value, "passed to a function")
    if callee.source.scope.is_generator:
        from jitney.frontend.python.lowering.generators import start

        return start(callee, arguments)
    return cx.program.call(cx, callee, arguments)


def check_lasting(value: Typed, use: str) -> None:
    for type in nested(value.type):
        if type.is_transient:
            hint = "write it where it is used, as in `for x in ...`, or make a list of it"
            raise Refusal(f"{type} cannot be {use} in compiled code", hint)


def check_visible(value: Typed, use: str) -> None:
    """Refuse a value that has no Python object to stand for it."""
    for type in nested(value.type, with_contents=True):
        if type is ERROR or (isinstance(type, Compound) and not isinstance(type, (Tuple, Slice))):
            raise Refusal(f"{type} cannot be {use}", "use the values that it is made from")


def call_routine(
    cx: Context,
    function: Any,
    arguments: Sequence[Typed],
    keywords: Mapping[str, Typed],
    when: Callable[..., bool] | None,
    fixed: Sequence[str],
) -> Any:
    callee = _callee(cx, function, function)
    try:
        bound = bind(callee.source, arguments, keywords, _defaults(cx, function))
    except Mismatch:
        return NotImplemented
    if when is not None and not when(*[value.type for value in bound]):
        return NotImplemented
    for index, name in enumerate(callee.names):
        if name in fixed and known(bound[index]) is not None:
            bound[index] = static(known(bound[index]))
    return enter(cx, callee, bound)


def bind(
    source: Source,
    arguments: Sequence[Typed],
    keywords: Mapping[str, Typed],
    default: Callable[[str], Typed | None],
) -> list[Typed]:
    """One value for each parameter, in the order of `Scope.parameters`."""
    spec = source.node.args
    names = source.scope.parameters
    positional = len(spec.posonlyargs) + len(spec.args)
    bound = dict(zip(names[:positional], arguments))
    if spec.vararg is not None:
        bound[spec.vararg.arg] = make_tuple(arguments[positional:])
    elif len(arguments) > positional:
        raise Mismatch(
            f"{source.name}() takes {positional} positional arguments but {len(arguments)} were given"
        )
    nameable = names[len(spec.posonlyargs) : positional + len(spec.kwonlyargs)]
    if spec.kwarg is not None:
        from jitney.frontend.python.rules.keywords import gather

        bound[spec.kwarg.arg] = gather({name: keywords[name] for name in keywords if name not in nameable})
        keywords = {name: keywords[name] for name in keywords if name in nameable}
    for name, value in keywords.items():
        if name not in nameable:
            raise Mismatch(f"{source.name}() got an unexpected keyword argument {name!r}")
        if name in bound:
            raise Mismatch(f"{source.name}() got multiple values for argument {name!r}")
        bound[name] = value
    for name in names:
        if name not in bound:
            found = default(name)
            if found is None:
                raise Mismatch(f"{source.name}() is missing the argument {name!r}")
            bound[name] = found
    return [bound[name] for name in names]
