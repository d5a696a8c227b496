"""Explicit signatures, spelled as in Numba: `float64(float64[:], int64)`, with or without the quotes.

A signature limits what a function accepts, and converts numbers: an int given for a `float64` becomes a
float. It does not make a Python int narrower, since that would change the function's answers. Arrays keep
their own layout, so `float64[:]` costs nothing when the array turns out to be contiguous.
"""

from __future__ import annotations

from jitney.frontend.python import types
from jitney.frontend.python.options import Options
from jitney.frontend.python.types import BOOL, COMPLEX, FLOAT, INT, NONE, Number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from types import FunctionType
    from typing import Any

    from jitney.frontend.python.types import PyType

_PYTHON_TYPES = {types.BOOL_: BOOL, types.INT64: INT, types.FLOAT64: FLOAT, types.COMPLEX128: COMPLEX}
_BUILT_IN = {bool: types.BOOL_, int: types.INT64, float: types.FLOAT64, complex: types.COMPLEX128}
_CONTAINERS = {"list": types.List, "set": types.Set, "dict": types.Dict}


class Declared:
    """A type that a signature names. `kind` says which sort, and `inner` has the types that it is made of."""

    is_jitney_type = True

    def __init__(self, name: str, kind: str, *inner: Declared) -> None:
        self.name = name
        self.kind = kind  # "number", "array", "pointer", "tuple", "optional", "none", "any", or a container
        self.inner = inner

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Declared) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __call__(self, *parameters: Any) -> Any:
        return Signature(self, [as_declared(each) for each in parameters])


class DeclaredNumber(Declared):
    """It also serves as a dtype and as a cast, in compiled code and outside."""

    def __init__(self, number: Number) -> None:
        super().__init__(number.name, "number")
        self.number = number

    def __reduce__(self) -> tuple[object, ...]:
        return _number_named, (self.name,)

    @property
    def dtype(self) -> Any:
        from jitney.frontend.python.runtime.typeof import numpy_dtype

        return numpy_dtype(self.number)

    @property
    def numpy_class(self) -> type:
        return self.dtype.type  # type: ignore[no-any-return]

    def __call__(self, *arguments: Any) -> Any:
        if len(arguments) == 1 and not isinstance(arguments[0], (Declared, type)):
            return self.numpy_class(arguments[0])
        return super().__call__(*arguments)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> DeclaredArray:
        listed = axes if isinstance(axes, tuple) else (axes,)
        if not listed or not all(isinstance(axis, slice) for axis in listed):
            raise TypeError(f"write an array type as {self.name}[:] or {self.name}[:, ::1]")
        return DeclaredArray(self, len(listed), "C" if listed[-1].step else "F" if listed[0].step else "A")


class DeclaredArray(Declared):
    def __init__(
        self, dtype: DeclaredNumber, ndim: int, layout: str, readonly: bool = False, aligned: bool = True
    ) -> None:
        axes = [":"] * ndim
        if layout != "A" and axes:
            axes[-1 if layout == "C" else 0] = "::1"
        super().__init__(f"{dtype}[{', '.join(axes)}]", "array", dtype)
        self.number, self.ndim, self.layout = dtype.number, ndim, layout


class Signature:
    is_jitney_type = True

    def __init__(self, result: Declared | None, parameters: Sequence[Declared]) -> None:
        self.return_type = result
        self.args = tuple(parameters)

    def __repr__(self) -> str:
        return f"{self.return_type or ''}({', '.join(map(repr, self.args))})"


NUMBERS = {number.name: DeclaredNumber(number) for number in types.DTYPES.values()}
VOID = Declared("void", "none")


def _number_named(name: str) -> DeclaredNumber:
    return NUMBERS[name]


def as_declared(value: Any) -> Declared:
    if isinstance(value, Declared):
        return value
    if value is None:
        return VOID
    if isinstance(value, str):
        return as_declared(_evaluate(value))
    if isinstance(value, tuple):
        members = [as_declared(member) for member in value]
        return Declared(f"Tuple({members})", "tuple", *members)
    if isinstance(value, type) and value in _BUILT_IN:
        return NUMBERS[_BUILT_IN[value].name]
    name = getattr(value, "__name__", "")  # as NumPy's scalar classes have it
    if name not in NUMBERS and name != "bool":
        raise TypeError(f"{value!r} is not a type that a signature can name")
    return NUMBERS.get(name, NUMBERS["bool_"])


def _evaluate(text: str) -> object:
    from jitney import types as spellings

    try:
        return eval(text, {"__builtins__": {}, "types": spellings}, vars(spellings))
    except (NameError, SyntaxError, AttributeError) as error:
        raise TypeError(f"cannot read the signature {text!r}: {error}") from None


def parse_signatures(given: Any) -> list[Signature]:
    return [parse_signature(each) for each in (given if isinstance(given, list) else [given])]


def parse_signature(given: Any) -> Signature:
    if isinstance(given, str):
        given = _evaluate(given)
    if isinstance(given, Signature):
        return given
    if not isinstance(given, (tuple, Declared)):
        raise TypeError(f"expected a function, or a signature such as 'float64(float64[:])', not {given!r}")
    return Signature(None, [as_declared(each) for each in (given if isinstance(given, tuple) else [given])])


def held_as(declared: Declared | None) -> Number | None:
    """The type in which compiled code holds a number that is declared so."""
    if not isinstance(declared, DeclaredNumber):
        return None
    return _PYTHON_TYPES.get(declared.number, declared.number)


def common_result(signatures: Sequence[Signature]) -> Number | None:
    results = {held_as(signature.return_type) for signature in signatures}
    return results.pop() if len(results) == 1 else None


def declared_locals(given: Mapping[str, object]) -> dict[str, Number]:
    """Only numbers have anything to declare; the type of any other local follows from what is assigned."""
    found = {name: held_as(as_declared(value)) for name, value in given.items()}
    return {name: number for name, number in found.items() if number is not None}


def with_result(options: Options, result: Number | None) -> Options:
    kept = {name: getattr(options, name) for name in Options.__slots__ if name not in ("key", "result")}
    return Options(**kept, result=result)


def choose(
    function: FunctionType, signatures: Sequence[Signature], passed: tuple[PyType, ...], options: Options
) -> tuple[tuple[PyType, ...], Options]:
    """The parameter types under the signature that needs the least conversion."""
    fitting = []
    for position, signature in enumerate(signatures):
        if fit := _fit_all(signature.args, passed):
            cost, converted = fit
            fitting.append((cost, position, converted))
    if not fitting:
        raise TypeError(
            f"{function.__qualname__}() has no signature for ({', '.join(map(repr, passed))}); "
            f"it takes {' or '.join(map(repr, signatures))}"
        )
    _, position, chosen = min(fitting)
    return chosen, with_result(options, held_as(signatures[position].return_type))


def _fit(declared: Declared, type: PyType) -> tuple[int, PyType] | None:
    """What the conversion costs and the type that it gives, if there is one."""
    kind = declared.kind
    if isinstance(declared, DeclaredNumber):
        return _fit_number(declared.number, type) if isinstance(type, Number) else None
    if kind == "optional" and type is not NONE:
        return _fit(declared.inner[0], type)
    if kind == "tuple":
        return _fit_tuple(declared.inner, type) if isinstance(type, types.Tuple) else None
    if isinstance(declared, DeclaredArray):
        fits = isinstance(type, types.Strided) and (type.dtype, type.ndim) == (declared.number, declared.ndim)
    elif kind in _CONTAINERS:
        fits = isinstance(type, _CONTAINERS[kind])
    else:
        fits = type is NONE or kind != "none"
    return (0, type) if fits else None


def _fit_all(declared: Sequence[Declared], given: Sequence[PyType]) -> tuple[int, tuple[PyType, ...]] | None:
    fits = [fit for fit in map(_fit, declared, given) if fit is not None]
    if not len(fits) == len(declared) == len(given):
        return None
    return sum(cost for cost, _ in fits), tuple(type for _, type in fits)


def _fit_tuple(declared: Sequence[Declared], given: types.Tuple) -> tuple[int, PyType] | None:
    fit = _fit_all(declared, given.members)
    return None if fit is None else (fit[0], types.tuple_type(fit[1], given.cls))


def _fit_number(wanted: Number, given: Number) -> tuple[int, PyType] | None:
    if given.rank > wanted.rank:
        return None
    if (given.kind, given.size) == (wanted.kind, wanted.size):
        return 0, given
    cost = 1 + 2 * (wanted.rank - given.rank) + 8 * (wanted.size < given.size)
    if wanted.rank == INT.rank and given is types.LARGE:
        return cost, given
    if wanted.rank == INT.rank:
        return cost, types.UINT64 if types.UINT64 in (wanted, given) else INT
    return cost, _PYTHON_TYPES.get(wanted, wanted)
