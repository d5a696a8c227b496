"""The object that `@jit` gives.

Its usual call never reaches this file: a row of its gate accepts the arguments and runs the code. What is
here is the slow path, which binds and types the arguments, finds or makes a version, and adds the row.
"""

from __future__ import annotations

from jitney.collector import PausedCollector
from jitney.dispatch import binding
from jitney.dispatch.guards import function_guards, plan_guards
from jitney.dispatch.version import Version
from jitney.engine.calls import routines
from jitney.engine.calls.gate import Gate, Row
from jitney.errors import CompileError, Error
from jitney.frontend.python.runtime.typeof import Unsupported, type_of
from jitney.frontend.python.runtime.unit import Unit
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import FunctionType
    from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

    from jitney.dispatch.guards import Guards
    from jitney.dispatch.pickling import Sources
    from jitney.dispatch.settings import Settings
    from jitney.frontend.python.runtime.unit import Compiled
    from jitney.frontend.python.types import PyType
    from jitney.report.page import Explanation

    P = ParamSpec("P")
    Q = ParamSpec("Q")
    R = TypeVar("R")
else:
    P = R = None
    Generic = {(P, R): object}  # `typing` is too slow to import

_VERSIONS_KEPT = 4  # for each signature, so that a global that flips back and forth costs no more compiling
_PLANS_TRIED = 8  # before it is plain that only Python can test a version's guards
_bind_method = type((lambda: None).__get__(0))


class Dispatcher(Gate, Generic[P, R], method=True):
    """A compiled function."""

    # Not in `__dict__`, which `functools.wraps` copies: a wrapper must not pass for the function that it wraps.
    __slots__ = (
        "py_func", "options", "_settings", "_versions", "_store", "_sources", "_twin", "__dict__", "__weakref__",
    )  # fmt: skip

    __name__: str
    __qualname__: str

    def __init__(self, function: FunctionType, settings: Settings) -> None:
        super().__init__()
        self.__dict__.update(function.__dict__)
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(function, name))
        self.py_func = self.__wrapped__ = function
        self.options = settings.options
        self._settings = settings
        self._versions: dict[tuple[PyType, ...], list[Version]] = {}
        self._store = settings.open_store()
        self._sources: Sources | None = None  # of a function that came from another process
        self._twin: FunctionType | None = None  # see `pickling.py`

    def __repr__(self) -> str:
        return f"<jitted function {self.__qualname__}>"

    def __getattr__(self, name: str) -> Any:
        if name in ("__annotations__", "__code__", "__defaults__", "__kwdefaults__"):
            return getattr(self.py_func, name)
        raise AttributeError(f"a jitted function has no attribute {name!r}")

    if TYPE_CHECKING:

        @overload
        def __get__(self, instance: None, owner: type | None = None) -> Self: ...
        @overload
        def __get__(
            self: Dispatcher[Concatenate[Any, Q], R], instance: object, owner: type | None = None
        ) -> Callable[Q, R]: ...

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _bind_method(self, instance)

    # Calling

    def __call__(self, /, *positional: P.args, **keywords: P.kwargs) -> R:
        try:
            version, values = self._prepare(positional, keywords)
        except Error as error:
            _hide_our_frames(error)
            raise
        try:
            return version.run(values)  # type: ignore[no-any-return]
        except BaseException as error:
            _hide_our_frames(error)
            raise

    def _prepare(
        self, positional: tuple[object, ...], keywords: dict[str, object]
    ) -> tuple[Version, list[object]]:
        """The code for a call, and the value of each parameter."""
        self._install_sources()
        function = self.py_func
        if binding.takes_any_keyword(function):
            raise self._refusal("a function with **keywords cannot be compiled", "name each parameter")
        sources = binding.bind(function, len(positional), keywords)
        if sources is None:
            function(*positional, **keywords)  # for Python's own TypeError
            raise AssertionError("Python took arguments that seemed not to fit")
        arguments = (*positional, *keywords.values())
        values = [binding.value_of(source, arguments) for source in sources]
        version = self._version(self._types(values))
        routines.thread_record()
        if version.is_direct:
            self._learn(version, sources, values, len(positional), tuple(keywords))
        return version, values

    def _types(self, values: Sequence[object]) -> tuple[PyType, ...]:
        types = []
        origins: dict[int, int] = {}  # one empty list in two places must come to have one type
        for position, value in enumerate(values):
            try:
                types.append(type_of(value, origins.setdefault(id(value), position)))
            except Unsupported as error:
                name = self.py_func.__code__.co_varnames[position]
                raise self._refusal(
                    f"compiled code cannot take {error}, given for {name!r}", error.hint
                ) from None
        return tuple(types)

    def _refusal(self, message: str, hint: str) -> CompileError:
        from jitney.dispatch.compiling import refusal

        return refusal(self.py_func, message, hint)

    def _version(self, types: tuple[PyType, ...]) -> Version:
        found = self._current_version(types)
        if found is None:
            with LOCK, PausedCollector():
                found = self._current_version(types) or self._new_version(types)
        return found

    def _current_version(self, types: tuple[PyType, ...]) -> Version | None:
        for version in self._versions.get(types, ()):
            if version.is_current():
                return version
        return None

    def _new_version(self, types: tuple[PyType, ...]) -> Version:
        function, settings, store = self.py_func, self._settings, self._store

        def compile() -> tuple[Compiled, Guards]:
            from jitney.dispatch.compiling import compile_call

            return compile_call(function, types, settings)

        if store is None:
            compiled, guards = compile()
        else:
            from jitney.dispatch.caching import cached

            compiled, guards = cached(function, types, settings, store, compile)
        version = Version(types, Unit(self.__qualname__, compiled, store), guards, store)
        self._versions[types] = [version, *self._versions.get(types, ())][:_VERSIONS_KEPT]
        return version

    def _learn(
        self,
        version: Version,
        sources: Sequence[Any],
        values: Sequence[object],
        count: int,
        names: tuple[str, ...],
    ) -> None:
        if version.failed_plans > _PLANS_TRIED:
            return
        plan = version.plan(sources, values)
        if names:
            plan.expect_keywords(names)
        key = version.types, count, plan.expectations()
        guards = list(version.guards)
        if any(isinstance(source, binding.Default) for source in sources):
            guards += function_guards(self.py_func)
        if not plan_guards(plan, guards):
            version.failed_plans += 1
        elif version.is_current():  # asked again, since the steps only see what changes from now on
            self._add_row(Row(plan, count, len(names), version.unit.entry, version.unit, key), self._store)

    # Looking inside

    @property
    def signatures(self) -> list[tuple[PyType, ...]]:
        """The argument types that there is code for, oldest first."""
        return list(self._versions)

    def inspect_ir(self, signature: tuple[PyType, ...] | None = None) -> str:
        """The optimized code as LLVM IR, for one of `signatures` or for all."""
        return self._inspect("ir", signature)

    def inspect_asm(self, signature: tuple[PyType, ...] | None = None) -> str:
        """The machine code as assembly text, for one of `signatures` or for all."""
        return self._inspect("asm", signature)

    def explain(self, signature: tuple[PyType, ...] | None = None) -> Explanation:
        """The source, with what the optimizer did to each line and what it could not do."""
        from jitney.dispatch.inspection import explain

        return explain(self.py_func, self._settings, self._chosen(signature))

    def _inspect(self, view: str, signature: tuple[PyType, ...] | None) -> str:
        from jitney.dispatch.inspection import describe

        return describe(self.py_func, self._settings, view, self._chosen(signature))

    def _chosen(self, signature: tuple[PyType, ...] | None) -> list[tuple[PyType, ...]]:
        if signature is None:
            return self.signatures
        if signature not in self.signatures:
            hint = f"give one of {self.__name__}.signatures, or nothing for all of them"
            raise Error(f"{self.__qualname__} has not been compiled for {signature!r}", hint=hint)
        return [signature]

    # Pickling

    def __reduce__(self) -> Any:
        from jitney.dispatch.pickling import reduce

        return reduce(self)

    def __setstate__(self, state: Any) -> None:
        from jitney.dispatch.pickling import restore

        restore(self, *state)

    def _install_sources(self) -> None:
        if self._sources is not None:
            with LOCK:
                if self._sources is not None:
                    self._sources.install(self.py_func)
                    self._sources = None

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def _portable(self) -> FunctionType:
        from jitney.dispatch.pickling import twin_of

        return twin_of(self)


def _hide_our_frames(error: BaseException) -> None:
    """Make the traceback go from the caller straight to the user's line, as it does on the fast path."""
    entry = error.__traceback__
    while entry is not None and str(entry.tb_frame.f_globals.get("__name__")).startswith("jitney."):
        entry = entry.tb_next
    error.__traceback__ = entry
