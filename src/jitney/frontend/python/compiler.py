"""From a Python function and the types of its arguments to a module of IR.

Each function is lowered once for each list of argument types, when a call to it is met. Two things are
guessed, and corrected by starting again. A recursive call is first taken never to return, which lets
the other paths show the type of the result. A container is first taken to hold only what it is made with.
"""

from __future__ import annotations

from jitney.frontend.python.context import Context, Frame, Refusal
from jitney.frontend.python.flow import NeverSettles, PathEnds
from jitney.frontend.python.lowering import statements
from jitney.frontend.python.runtime.interface import NO_ERROR, Runtime, Unsupported
from jitney.frontend.python.source import is_library, source_of
from jitney.frontend.python.types import (
    ERROR,
    NEVER,
    Dict,
    Instance,
    Reference,
    Strided,
    Tuple,
    Undecided,
    Union,
    instance_type,
    interned,
    join,
    nested,
    tuple_type,
    union_of,
)
from jitney.frontend.python.values import TooIntricate, Typed, owners, widen
from jitney.ir import flags, ops
from jitney.ir.attributes import Signature
from jitney.ir.module import Function, Module
from jitney.ir.types import I64, VOID, struct
from jitney.ir.values import constant, signed_constant, undef, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, NoReturn

    from jitney.frontend.python.options import Options
    from jitney.frontend.python.sites import Site
    from jitney.frontend.python.source import Source
    from jitney.frontend.python.types import PyType
    from jitney.ir.builder import Builder
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_DEEPEST_CALLS = 48
_MOST_RESTARTS = 64
_INLINING = {"always": flags.ALWAYS_INLINE, "never": flags.NO_INLINE}


class Callee:
    """Something that can be lowered to a function of its own."""

    def __init__(self, source: Source, function: Any, options: Options, names: Sequence[str] = ()) -> None:
        self.source = source
        self.function = function  # whose globals it sees
        self.options = options
        self.names = names or source.scope.parameters  # of the variables that the arguments go to
        self.name = source.name
        self.identity: object = (source, function, options.key)

    def prepare(self, cx: Context) -> None:
        """Turn any arguments that are not parameters into variables."""

    def lower(self, cx: Context) -> None:
        """Lower the body, leaving every path that returns in `cx.frame.returns`."""
        self.prepare(cx)
        statements.lower_function(cx)


class Version:
    """A callee for one list of argument types and one set of exceptions that its callers look at."""

    def __init__(
        self,
        key: object,
        name: str,
        function: Function,
        catching: tuple[type, ...],
        shared: frozenset[PyType],
    ) -> None:
        self.key = key
        self.name = name
        self.function = function
        self.catching = catching
        self.shared = shared  # see Context
        self.result: PyType = NEVER
        self.fails = False  # whether it also returns an exception, with NO_ERROR as its site if all is well
        self.depth: Value | None = None  # the parameter of a recursive function: how deep it may yet go
        self.is_finished = False
        self.awaits: set[Version] = set()  # unfinished versions whose guessed result this one relies on
        self.uses: list[tuple[Value, Version]] = []  # the instructions that refer to other versions


class _Restart(Exception):
    pass


class Program:
    """The result of `translate`, and the state that all its functions share while they are lowered."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.definitions: dict[object, Any] = {}  # of inner functions, whose types must outlast a restart
        self._wider: dict[PyType, PyType] = {}
        self.parallel_loop: tuple[Source, Any] | None = None  # the last `prange` loop that was begun
        self.ordered_loops: set[object] = set()  # those that have turned out to need one thread
        self.reads_integer_arrays = False  # so a bool may stand where CPython has one of NumPy's
        self._reset()

    def _reset(self) -> None:
        self.module = Module(self.name)
        self.runtime = Runtime(self.module, self.settled)
        self.function: Function
        self.parameters: tuple[PyType, ...] = ()
        self.result: PyType = NEVER
        self.guards: list[tuple[object, str | None, object]] = []  # what was read, from where, and its value
        self.functions: list[Any] = []
        self.sites: list[Site] = []
        self.site_numbers: dict[object, int] = {}
        self.at_end: list[Callable[[], None]] = []
        self._guarded: set[tuple[int, str | None]] = set()
        self._files: dict[str, int] = {}
        self._versions: dict[object, Version] = {}
        self._under_way: list[Version] = []
        self._results: dict[object, tuple[PyType, bool]] = {}  # `result` and `fails` of recursive versions

    # Places, sites and guards

    def where(self, source: Source, line: int) -> int:
        base = self._files.get(source.file)
        if base is None:
            base = self._files[source.file] = self.module.add_source(source.file, "\n".join(source.lines))
        return base + line

    def place(self, where: int, function: str) -> tuple[str, int, str]:
        file, line = self.module.locate(where)
        return file.name, line, function

    def add_site(self, key: object, site: Site) -> int:
        site.table = self.sites
        self.sites.append(site)
        return self.site_numbers.setdefault(key, len(self.sites) - 1)

    def site(self, number: Value) -> Site | None:
        return self.sites[number.aux] if number.op is ops.CONST and signed_constant(number) >= 0 else None

    def guard(self, holder: object, name: str | None, value: object) -> None:
        if (id(holder), name) not in self._guarded:
            self._guarded.add((id(holder), name))
            self.guards.append((holder, name, value))

    def source_of(self, function: Any) -> Source:
        if function not in self.functions and not is_library(function):
            self.functions.append(function)
        return source_of(function)

    # Containers

    @staticmethod
    def undecided(origin: object) -> PyType:
        return interned(Undecided, origin)

    def settled(self, type: PyType) -> PyType:
        """The type with every container in it as wide as it has turned out to need."""
        if not self._wider:
            return type
        for _ in range(_MOST_RESTARTS):
            wider = self._wider.get(type) or self._settle_members(type)
            if wider is type:
                break
            type = wider
        return type

    def _settle_members(self, type: PyType) -> PyType:
        if isinstance(type, Instance):
            return instance_type(type.cls, type.names, map(self.settled, type.contents))
        if isinstance(type, Reference):
            return interned(type.__class__, *map(self.settled, type.contents))
        if isinstance(type, Tuple):
            return tuple_type(map(self.settled, type.members), type.cls)
        return union_of(map(self.settled, type.members)) if isinstance(type, Union) else type

    def accommodate(self, container: Reference, wider: Reference) -> NoReturn:
        is_circular = any(container in nested(type, with_contents=True) for type in wider.contents)
        if is_circular or len(self._wider) > _MOST_RESTARTS:
            kind = "dict" if isinstance(container, Dict) else "container"
            raise Refusal(f"this {kind} would have to hold others of its own type", "refer to them by index")
        self._wider[container] = wider
        raise _Restart

    def keep_in_order(self, reason: str) -> NoReturn:
        """Start compiling again, with the `prange` loop that is under way as a plain one."""
        import warnings

        assert self.parallel_loop is not None
        source, loop = self.parallel_loop
        message = f"this prange loop runs on one thread, because it {reason}"
        warnings.warn_explicit(message, RuntimeWarning, source.file, loop.lineno)
        self.ordered_loops.add(loop)
        raise _Restart

    # Functions

    @property
    def is_outermost(self) -> bool:
        """Whether the function being lowered is the one that Python calls."""
        return len(self._under_way) == 1

    def version(
        self, callee: Callee, types: Sequence[PyType], caller: Context | None, catching: tuple[type, ...]
    ) -> Version:
        is_shared = getattr(callee.function, "is_shared", False)
        if caller is not None and is_library(callee.function) and not is_shared:
            # Its errors show the user's call.
            name, where = caller.version.name, caller.b.where
        else:
            name, where = callee.name, self.where(callee.source, callee.source.node.lineno)
        shared = caller.shared if caller else frozenset()
        key = (callee.identity, tuple(types), catching, where, shared)
        while key not in self._versions:
            if len(self._under_way) > _DEEPEST_CALLS:
                hint = "a recursive function must call itself with the same types"
                raise Refusal(f"calls nest more than {_DEEPEST_CALLS} functions deep", hint)
            parameters = [part for type in types for part in type.parts] + [I64] * (key in self._results)
            function = Function(self.module, callee.name, Signature(VOID, parameters), "internal")
            function.where = where
            function.flags = flags.NO_UNWIND | _INLINING.get(callee.options.inline, 0)
            self._attempt(Version(key, name, function, catching, shared), callee, types)
        version = self._versions[key]
        if caller is not None:
            caller.version.awaits |= version.awaits if version.is_finished else {version}
        return version

    def _attempt(self, version: Version, callee: Callee, types: Sequence[PyType]) -> None:
        """Lower a version, and keep it unless a guess about recursion was wrong."""
        key = version.key
        self._versions[key] = version
        version.result, version.fails = self._results.get(key, (NEVER, False))
        _declare_result(version)
        cx = Context(self, version, Frame(callee.source, callee.function, callee.options))
        is_recursive = key in self._results
        if is_recursive:
            version.depth = version.function.params[-1]
        self._under_way.append(version)
        try:
            result = _lower(cx, callee, types)
        except BaseException:
            self._forget(version)
            raise
        finally:
            self._under_way.pop()
        outcome = result, version.fails or bool(cx.current(cx.failures))
        if version.awaits and (
            not is_recursive or (version in version.awaits and outcome != self._results[key])
        ):
            self._results[key] = outcome
            self._forget(version)
            if len(result.name) > 2000:
                raise callee.source.error(callee.source.node, "the type of the result grows without end")
            return
        (version.result, version.fails), version.is_finished = outcome, True
        for other in self._versions.values():
            if version in other.awaits:
                other.awaits = (other.awaits | version.awaits) - {version}
        _finish(cx)

    def _forget(self, version: Version) -> None:
        self._versions = {
            key: other
            for key, other in self._versions.items()
            if other is not version and version not in other.awaits
        }

    def call(self, cx: Context, callee: Callee, arguments: Sequence[Typed]) -> Typed:
        version = self.version(callee, [value.type for value in arguments], cx, cx.catching)
        return call_version(cx, version, [part for value in arguments for part in value.parts])

    def translate(self, function: Any, types: Sequence[PyType], options: Options) -> None:
        from jitney.frontend.python.calls import Entrance

        callee = Callee(self.source_of(function), function, options)
        self.parameters = tuple(map(self.settled, types))
        root = self.version(callee, self.parameters, None, ())
        if root.depth is not None:
            root = self.version(Entrance(callee), self.parameters, None, ())
        self.function, self.result = root.function, root.result
        reached = [root]
        for version in reached:
            for use, other in version.uses:
                if use.op is not ops.DEAD and other not in reached:
                    reached.append(other)
            symbol = version.function
            symbol.name = f"py.{symbol.name.strip('<>')}"
            if symbol.name in self.module.globals:
                symbol.name += f".{len(self.module.globals)}"
            self.module.add(symbol)
        for finish in self.at_end:
            finish()


def translate(function: Any, types: Sequence[PyType], options: Options) -> Program:
    """Compile a Python function, given one type for each parameter, in the order of `co_varnames`."""
    program = Program(function.__qualname__)
    while True:
        try:
            program.translate(function, types, options)
            return program
        except _Restart:
            program._reset()
        except RecursionError:
            source = source_of(function)
            hint = "split it into smaller expressions and functions"
            raise source.error(source.node, "this function nests too deeply to compile", hint) from None


def _lower(cx: Context, callee: Callee, types: Sequence[PyType]) -> PyType:
    """Lower a body, and give the type of its result."""
    position = 0
    for name, type in zip(callee.names, types):
        parts = cx.function.params[position : position + len(type.parts)]
        position += len(parts)
        for part in parts:
            part.name = name.lstrip(".")
        _mark_lengths(Typed(type, parts))
        cx.variables[name] = Typed(type, parts)
        cx.frame.keys.setdefault(name, name)
    try:
        try:
            callee.lower(cx)
        except NeverSettles as error:
            name, loop = error.args
            cx.at(loop or cx.node)
            message = f"{'a value' if name[0] == '.' else name} gets a new type in every round of this loop"
            raise Refusal(message, "collect the values in a list or an array") from None
        except TooIntricate:
            raise Refusal("too many kinds of value meet here", "keep each kind in its own variable") from None
        except Unsupported as error:
            raise Refusal(f"compiled code cannot use {error}", error.hint) from None
    except Refusal as refusal:
        if cx.frame.is_library and not cx.program.is_outermost:
            raise
        raise cx.source.error(cx.node, refusal.message, refusal.hint) from None
    result = cx.version.result
    for edge in cx.current(cx.frame.returns):
        assert edge.value is not None
        result = join(result, edge.value.type)
    return result


def _mark_lengths(value: Typed) -> None:
    if isinstance(value.type, Strided):
        for length in value.parts[2 : 2 + value.type.ndim]:
            length.flags |= flags.NON_NEGATIVE


def _returned_parts(version: Version) -> tuple[Type, ...]:
    return version.result.parts + (ERROR.parts if version.fails else ())


def _declare_result(version: Version) -> None:
    parts = _returned_parts(version)
    returned = struct(parts) if len(parts) > 1 else parts[0] if parts else VOID
    version.function.signature = Signature(returned, version.function.signature.params)


def _finish(cx: Context) -> None:
    """End every path that leaves the function."""
    version = cx.version
    _declare_result(version)
    no_error = [constant(I64, NO_ERROR), *map(zero, ERROR.parts[1:])] if version.fails else []
    for edge in cx.current(cx.frame.returns):
        assert edge.value is not None
        cx.resume(edge)
        result = widen(cx.b, edge.value, version.result)
        cx.hand_over(owners(result), edge.held)
        _return(cx.b, [*result.parts, *no_error])
    for edge in cx.current(cx.failures):
        assert edge.value is not None
        cx.resume(edge)
        cx.hand_over((), edge.held)
        _return(cx.b, [*map(zero, version.result.parts), *edge.value.parts])


def _return(b: Builder, parts: Sequence[Value]) -> None:
    returned = parts[0] if parts else None
    if len(parts) > 1:
        returned = undef(b.block.function.signature.result)
        for index, part in enumerate(parts):
            returned = b.insert_value(returned, part, index)
    b.ret(returned)


def call_version(cx: Context, version: Version, parts: list[Value]) -> Typed:
    b = cx.b
    if version.depth is not None:
        depth = cx.version.depth if version.awaits or not version.is_finished else None
        if depth is None:
            parts.append(cx.runtime.depth_budget(b))
        else:
            cx.require(
                b.icmp("sgt", depth, 0), RecursionError, "maximum recursion depth exceeded", fatal=True
            )
            cx.poll()
            parts.append(b.sub(depth, 1, flags.NSW))
    call = b.call(version.function, parts)
    cx.version.uses.append((call, version))
    count = len(_returned_parts(version))
    returned = [b.extract_value(call, index) for index in range(count)] if count > 1 else [call] * count
    if version.fails:
        error = Typed(ERROR, returned[-len(ERROR.parts) :])
        cx.unless(b.icmp("eq", error.parts[0], NO_ERROR), lambda: cx.propagate(error))
    if version.result is NEVER:
        b.unreachable()
        raise PathEnds
    return cx.own(Typed(version.result, returned[: len(version.result.parts)]))
