"""`cache=True`: finding a function's code on disk without compiling anything.

What code depends on is known only after compiling, so the cache has two kinds of entry. The *route* is filed
under the function, its options and its argument types. It lists the guards, each holder being named by the
way that leads to it from the function or from an earlier guard's value. Following the route gives today's
values, and the *code* is filed under their fingerprints. So no entry is ever trusted to be current: a change
to any callee, global or option leads to another key.

The objects met on the way are *known* by their position, and the code refers to them by that.
"""

from __future__ import annotations

import marshal
import os
import sys

from jitney import targets
from jitney.dispatch.fingerprints import Uncacheable, as_bytes, fingerprint, of_types, types_within
from jitney.dispatch.guards import ArrayGuard, Guard, copies_fit, read
from jitney.engine.cache import machine_key, make_key
from jitney.frontend.python.runtime.unit import Compiled
from jitney.frontend.python.types import Constant
from jitney.object.packing import pack_object, unpack_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from types import FunctionType
    from typing import Any

    from jitney.dispatch.guards import Guards
    from jitney.dispatch.settings import Settings
    from jitney.engine.cache import Store
    from jitney.frontend.python.types import PyType

    Way = tuple[str, int, int]  # "itself", "cell" or an attribute; of which known object; and which cell

_FUNCTION, _MODULE = type(lambda: None), type(sys)
_DEBUGGING_SWITCHES = ("JITNEY_SKIP_PASSES", "JITNEY_STRESS")


class Known:
    """The objects that can be reached again in another process, in the order in which they are met."""

    def __init__(self, function: FunctionType, types: Sequence[PyType]) -> None:
        self.objects: list[Any] = []
        self.positions: dict[int, int] = {}
        self.marks = [of_types(types)]  # the fingerprints so far
        self.meet(function)
        for each in types_within(types):
            if isinstance(each, Constant):
                self.meet(each.value)
            elif hasattr(each, "cls"):
                self.meet(each.cls)

    def meet(self, value: Any) -> None:
        self.marks.append(fingerprint(value))
        pending = [value]
        for each in pending:
            if each is None or type(each) in (bool, int, float, complex):
                continue
            position = len(self.objects)
            self.objects.append(each)
            first = self.positions.setdefault(id(each), position)
            if not isinstance(each, (str, bytes, tuple)):  # code may have asked whether two are one
                self.marks.append(first)
            pending += _inside(each)

    def ways(self, start: int) -> Iterator[Way]:
        """To each holder that the objects from this position on lead to."""
        for position, value in enumerate(self.objects[start:], start):
            yield "itself", position, 0
            if type(value) is _FUNCTION:
                yield "__globals__", position, 0
                yield "__builtins__", position, 0
                for cell in range(len(value.__closure__ or ())):
                    yield "cell", position, cell
            elif isinstance(value, _MODULE):
                yield "__dict__", position, 0

    def follow(self, way: Way) -> object:
        kind, position, cell = way
        value = self.objects[position]
        if kind == "cell":
            return value.__closure__[cell]
        return value if kind == "itself" else getattr(value, kind)


def _inside(value: Any) -> Sequence[object]:
    """What the compiler may take from an object without a guard. Its fingerprint covers the same."""
    if isinstance(value, tuple):
        return (*value, type(value))
    if isinstance(value, (type, _MODULE, _FUNCTION)):
        return ()
    inner = [getattr(value, name, None) for name in ("py_func", "jitney_scalar", "__func__", "fget", "fset")]
    if getattr(getattr(value, "__dataclass_params__", None), "frozen", False):
        inner += [getattr(value, name, None) for name in value.__dataclass_fields__]
    return (*inner, type(value))


def cached(
    function: FunctionType,
    types: Sequence[PyType],
    settings: Settings,
    store: Store,
    compile: Callable[[], tuple[Compiled, Guards]],
    purpose: str = "call",
) -> tuple[Compiled, Guards]:
    """What `compile` gives, from the store if it is there."""
    try:
        key = _route_key(Known(function, types), settings, purpose)
        found = _load(Known(function, types), key, store)
    except Uncacheable as error:
        _warn(function, settings, error)
        return compile()
    if found is None:
        found = compile()
        try:
            _save(Known(function, types), key, store, *found)
        except Uncacheable as error:
            _warn(function, settings, error)
    return found


def _warn(function: FunctionType, settings: Settings, error: Uncacheable) -> None:
    if settings.cache:
        import warnings

        code = function.__code__
        message = f"jitney cannot cache {function.__qualname__}: {error}"
        warnings.warn_explicit(message, RuntimeWarning, code.co_filename, code.co_firstlineno)


def _route_key(known: Known, settings: Settings, purpose: str) -> str:
    choices = settings.options.key, settings.nogil, settings.level, repr(settings.signatures)
    switches = [os.environ.get(name, "") for name in _DEBUGGING_SWITCHES]
    versions = sys.version, sys.flags.optimize, getattr(sys.modules.get("numpy"), "__version__", None)
    return make_key(
        purpose, machine_key(targets.machine()), as_bytes((known.marks, choices, switches, versions))
    )


def _code_key(key: str, route: bytes, known: Known) -> str:
    return make_key(key, route, as_bytes(known.marks))


def _load(known: Known, key: str, store: Store) -> tuple[Compiled, Guards] | None:
    route = store.get(key)
    if route is None:
        return None
    guards: Guards = []
    try:
        for way, name in marshal.loads(route):
            holder = known.follow(way)
            if type(holder) is dict and name not in holder and "__getattr__" in holder:
                # A module that loads its parts on first use, as NumPy does `random`
                getattr(sys.modules.get(holder.get("__name__", "")), name, None)
            value = read(holder, name)
            guards.append(Guard(holder, name, value))
            known.meet(value)
    except (IndexError, AttributeError, TypeError, Uncacheable):  # the route leads somewhere else now
        return None
    entry = store.get(_code_key(key, route, known))
    if entry is None:
        return None
    code, objects, sites, frame_size, views, shared, copying = marshal.loads(entry)
    try:
        objects = [_decode(known, *each) for each in objects]
        packing, copied = _decode(known, "pickle", copying) if copying else (None, ())
    except (ImportError, AttributeError):  # something that was pickled by its name has moved
        return None
    compiled = Compiled(unpack_object(code), objects, _Later(known, sites), frame_size)
    compiled.views, compiled.packing, compiled.copied = views, packing, copied
    if not copies_fit(compiled):  # a global container holds other functions or classes of the same names
        return None
    return compiled, guards + [ArrayGuard(known.objects[position]) for position in shared]


def _save(known: Known, key: str, store: Store, compiled: Compiled, guards: Guards) -> None:
    from jitney.dispatch.freezing import freeze

    steps: list[tuple[Way, str | None]] = []
    ways: dict[int, Way] = {}
    searched = 0
    for guard in guards:
        if isinstance(guard, Guard):
            for way in known.ways(searched):
                ways.setdefault(id(known.follow(way)), way)
            searched = len(known.objects)
            if id(guard.holder) not in ways:
                raise Uncacheable(f"it reads {guard.name!r} from something that another process cannot find")
            steps.append((ways[id(guard.holder)], guard.name))
            known.meet(guard.value)
    arrays = [guard.array for guard in guards if isinstance(guard, ArrayGuard)]
    for value in (*arrays, *[value for value, _ in compiled.copied]):
        if id(value) not in known.positions:
            raise Uncacheable(f"it uses a {type(value).__name__} that another process cannot find")
    shared = [known.positions[id(array)] for array in arrays]
    objects = [_encode(known, value) for value in compiled.objects]
    copying = compiled.packing and freeze(known, (compiled.packing, compiled.copied))
    sites = freeze(known, list(compiled.sites()))
    route = as_bytes(steps)
    code, views = pack_object(compiled.code), list(compiled.views)
    entry: Any = code, objects, sites, compiled.frame_size, views, shared, copying
    store.put(_code_key(key, route, known), marshal.dumps(entry))
    store.put(key, route)


def _encode(known: Known, value: Any) -> tuple[str, object]:
    """The usual objects are spelled so that reading them back does not import `pickle`."""
    from jitney.dispatch.freezing import freeze

    if id(value) in known.positions:
        return "known", known.positions[id(value)]
    if type(value) in (str, int):
        return "plain", value
    if type(value).__module__ == "numpy.dtypes" and value.isbuiltin == 1:
        return "dtype", value.char
    return "pickle", freeze(known, value)


def _decode(known: Known, kind: str, data: Any) -> Any:
    if kind == "dtype":
        import numpy

        return numpy.dtype(data)
    if kind == "pickle":
        from jitney.dispatch.freezing import thaw

        return thaw(known, data)
    return known.objects[data] if kind == "known" else data


class _Later:
    """The sites, read when the first failure asks for them."""

    def __init__(self, known: Known, data: bytes) -> None:
        self.known, self.data = known, data
        self.sites: Any = None

    def __call__(self) -> Any:
        self.sites = self.sites or _decode(self.known, "pickle", self.data)
        return self.sites
