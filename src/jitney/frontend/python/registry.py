"""What compiled code can do with each type, and which library functions it can call.

Everything is filed under a key. A function's key is where Python has it, under its `__name__`:
"math.sqrt", "builtins.len", "numpy.absolute", "numpy.linalg.norm". A method's is the *family* of its
receiver and its name: "Array.sum", "List.append", "str.startswith". The family is the name of the type's
class in `types.py` (for `Opaque`, of the Python class). There are three ways to add to the registry:

    @routine("numpy.cumsum", "Array.cumsum", when=lambda a: isinstance(a, Array) and a.ndim == 1)
    def running_total(a):                       # jitney's own subset of Python
        ...

    @emitter("Array.fill")
    def fill(cx, array, value):                 # runs while compiling; takes and gives `Typed` values
        return cx.call(fill_rows, array, value) # any Python function is compiled; a str is a key

    @attribute("Array.nbytes")
    def count_bytes(cx, array): ...

The entries for a key are tried in order, until one takes the arguments and gives other than
`NotImplemented`. It must decline before it emits anything; `raise cx.refuse(why, hint)` works at any time.
Unions are split before an entry sees them, unless it says `unions=True`; then they are split if it declines.

**In the subset**, tests of types are settled while compiling, and the branch not taken is never looked
at: `isinstance(x, np.ndarray)`, `axis is None`, `a.ndim == 1`, `a.dtype.kind == "f"`, and any comparison
of `static` parameters. `@intrinsic` makes an emitter that only such code calls, and `@compiled(...)` gives
a function `Options`; the caller's do not apply. Errors are reported at the line of the user's call.

**Hooks** are methods with these names. All take `cx` first, and all but `__new__` then take the receiver.

    __binary__(left, right, op)    "+", "//", "<", "==", "@"...; asked of the left family, then the right
    __inplace__(left, right, op)   for `+=`; if it declines, `__binary__` is used
    __unary__(value, op)           "-", "+", "~"
    __getitem__(value, index)   __setitem__(value, index, item)   __delitem__(value, index)
    __getattr__(value, name)    __setattr__(value, name, item)    with `name` a str
    __len__(value)   __bool__(value)   __contains__(value, item)   __call__(value, ...)
    __iter__(value)   __reversed__(value)     give an `iteration.Cursor`
    __new__(...)                   displays: List and Set take the items, Dict keys and values in turn,
                                   Instance the class and then the constructor's arguments
    __force__(value)               computes a value whose type `is_deferred`

**Fusion.** An operator, or an entry marked `lazy=True`, may give a value of a type that `is_deferred`,
such as an array expression with its operands as parts. Only operators, `lazy` entries and the item of a
lazy `__setitem__` are given such values; they are forced before anything else sees them, and before any
call that might write to their operands. So a `lazy` function must not write to memory that exists.

`context.py` has failures, loops and allocation; `flow.py` ownership (a result is borrowed unless it went
through `cx.own`; never `select` an owner, use `cx.choose`); `operators.py` every operation by name.
Modules are imported on first use, in the order that FAMILIES gives here and then in `library`.
"""

from __future__ import annotations

import sys

from jitney.frontend.python.options import Options
from jitney.frontend.python.types import Constant, Opaque, PyType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeVar

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.values import Typed

    F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = "jitney.frontend.python."

# For each module of Python and each family of types, the modules that have its keys
FAMILIES = {
    "builtins": "rules.builtins rules.reductions rules.strings rules.output",
    "math": "rules.numbers.mathlib rules.numbers.counting rules.numbers.special",
    "cmath": "rules.numbers.cmathlib",
    "operator": "rules.operator",
    "functools": "rules.reductions",
    "numpy": "rules.creation rules.dtypes rules.ufuncs rules.indices",
    "jitney": "rules.builtins",
    "numba": "rules.builtins",
    "Number": "rules.dtypes",
    "DType": "rules.dtypes",
    "Array": "rules.arrays rules.records",
    "ArrayAddress": "rules.foreign",
    "Flags": "rules.flags",
    "Buffer": "rules.arrays rules.buffers",
    "Record": "rules.records",
    "Constant": "rules.constants",
    "Keywords": "rules.keywords",
    "Tuple": "rules.tuples",
    "range": "rules.tuples",
    "Slice": "rules.tuples",
    "itertools": "rules.indices",
    "str": "rules.strings rules.output",
    "Formatted": "rules.output",
    "Inner": "lowering.closures",
    "Closure": "lowering.closures",
}


class Entry:
    __slots__ = ("action", "unions", "lazy")

    def __init__(self, action: Callable[..., Any], unions: bool = False, lazy: bool = False) -> None:
        self.action = action
        self.unions = unions
        self.lazy = lazy


_by_module: dict[str, dict[str, list[Entry]]] = {}


def _file(module: str, keys: tuple[str, ...], entry: Entry) -> None:
    table = _by_module.setdefault(module.removeprefix(_PACKAGE), {})
    for key in keys:
        table.setdefault(key, []).append(entry)


def emitter(*keys: str, unions: bool = False, lazy: bool = False) -> Callable[[F], F]:
    def register(action: F) -> F:
        _file(action.__module__, keys, Entry(action, unions, lazy))
        return action

    return register


def attribute(*keys: str) -> Callable[[F], F]:
    return emitter(*[key.replace(".", ":") for key in keys])


def routine(
    *keys: str, when: Callable[..., bool] | None = None, static: tuple[str, ...] = ()
) -> Callable[[F], F]:
    """`when` is given the type of each parameter. Those named in `static` are compiled in, if constant."""

    def register(function: F) -> F:
        def call(cx: Context, /, *arguments: Typed, **keywords: Typed) -> Any:
            from jitney.frontend.python.calls import call_routine

            return call_routine(cx, function, arguments, keywords, when, static)

        _file(function.__module__, keys, Entry(call))
        return function

    return register


def intrinsic(action: Callable[..., Any]) -> Any:
    """An emitter that routines call by its name."""
    return Entry(action)


def compiled(**options: Any) -> Callable[[F], F]:
    def mark(function: F) -> F:
        function.options = Options(**options)  # type: ignore[attr-defined]
        return function

    return mark


def shared(function: F) -> F:
    """Compile a routine once for all its callers. It should raise nothing, as its errors show its own lines."""
    function.is_shared = True  # type: ignore[attr-defined]
    return function


def _families() -> Iterator[dict[str, str]]:
    """The library's table is imported only if the caller reads that far."""
    yield FAMILIES
    from jitney.frontend.python import library

    yield library.FAMILIES


def _modules(prefix: str) -> Iterator[str]:
    for table in _families():
        yield from table.get(prefix, "").split()


def _table(module: str) -> dict[str, list[Entry]]:
    __import__(_PACKAGE + module)
    return _by_module.get(module, {})


def entries(key: str) -> Iterator[Entry]:
    """The entries for a key. Modules are imported only as far as the caller reads."""
    for module in _modules(key.replace(":", ".").rpartition(".")[0]):
        yield from _table(module).get(key, ())


def has(key: str) -> bool:
    return next(entries(key), None) is not None


def _prefixes() -> Iterator[str]:
    for table in _families():
        yield from table


def all_keys() -> list[str]:
    return sorted({key for prefix in _prefixes() for module in _modules(prefix) for key in _table(module)})


def key_of(value: object) -> str | None:
    """The key of a function or class, if it belongs to a module that has any entries."""
    name = getattr(value, "__name__", None)
    if isinstance(name, str):
        for prefix in _prefixes():
            module = sys.modules.get(prefix)
            if module is not None and vars(module).get(name) is value:
                return f"{prefix}.{name}"
    return None


def family_of(type: PyType) -> str:
    if isinstance(type, Opaque):
        return type.cls.__name__
    if isinstance(type, Constant) and isinstance(type.value, str):
        return "str"
    return type.name if type.__class__ is PyType else type.__class__.__name__
