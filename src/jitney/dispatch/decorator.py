"""`@jit`, and `prange`."""

from __future__ import annotations

import os

from jitney.collector import PausedCollector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping, Sequence
    from typing import Any, ParamSpec, Protocol, TypedDict, TypeVar, Unpack, overload

    from jitney.dispatch.dispatcher import Dispatcher
    from jitney.dispatch.signatures import Signature

    P = ParamSpec("P")
    R = TypeVar("R")

    class Keywords(TypedDict, total=False):
        fastmath: bool | Collection[str]
        wrap: bool
        boundscheck: bool | None
        cache: bool
        nogil: bool
        parallel: bool
        synchronized: bool
        opt: int
        error_model: str
        inline: str | bool
        locals: Mapping[str, object]
        nopython: bool

    class Decorator(Protocol):
        @overload
        def __call__(
            self, signatures: str | Signature | Sequence[object] | None = None, /, **options: Unpack[Keywords]
        ) -> Callable[[Callable[P, R]], Dispatcher[P, R]]: ...
        @overload
        def __call__(self, function: Callable[P, R], /, **options: Unpack[Keywords]) -> Dispatcher[P, R]: ...


def _keeping_signatures(decorator: Any) -> Decorator:
    """Tells editors the overloads, without importing `typing`, which is slow."""
    return decorator  # type: ignore[no-any-return]


@_keeping_signatures
def jit(function: Any = None, /, **options: Any) -> Any:
    """Compile a function to native code, once for each set of argument types that it is called with.

    The call returns what CPython would return, or raises. Explicit signatures may stand in the place of
    the function, as in `@jit("float64(float64[:])")`.

    fastmath      let floats be reordered and fused; or a set of LLVM's flags, such as {"reassoc"}
    wrap          let ints wrap at 64 bits instead of raising OverflowError
    boundscheck   False drops the checks on indexes
    cache         keep the code on disk for later processes
    nogil         release the GIL at once, and not only when the call proves long
    parallel      run `prange` loops on several threads
    synchronized  let one thread at a time into the function
    opt           the level of optimization, from 0 to 3
    """
    from jitney.dispatch.settings import Settings

    is_bare = callable(function) and not hasattr(function, "is_jitney_type")
    settings = Settings(None if is_bare else function, options)

    def decorate(plain: Any) -> Any:
        if isinstance(plain, (staticmethod, classmethod)):
            return type(plain)(decorate(plain.__func__))
        plain = plain_function(plain)
        if is_disabled():
            return plain
        with PausedCollector():
            from jitney.dispatch.dispatcher import Dispatcher

            return Dispatcher(plain, settings)

    return decorate(function) if is_bare else decorate


njit = jit


def is_disabled() -> bool:
    return os.environ.get("JITNEY_DISABLE", "") not in ("", "0")


def plain_function(function: Any) -> Any:
    """The function itself, or the one that it was compiled from."""
    for candidate in (function, getattr(function, "py_func", None)):
        if type(candidate) is type(prange):
            return candidate
    raise TypeError(f"jitney compiles functions made with def or lambda, not {function!r}")


def prange(*bounds: int) -> range:
    """A `range` whose iterations may run at the same time, in a function with `parallel=True`."""
    return range(*bounds)
