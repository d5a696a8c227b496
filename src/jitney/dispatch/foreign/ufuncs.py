"""`@vectorize` and `@guvectorize`: functions as NumPy ufuncs.

With signatures, the result is a real `numpy.ufunc`. Without, it is a stand-in that adds a loop for each new
set of dtypes and passes the call on to a real one.
"""

from __future__ import annotations

import ctypes
from ctypes import c_char_p, c_int, c_void_p

import numpy

from jitney.dispatch.decorator import plain_function
from jitney.dispatch.dispatcher import Dispatcher
from jitney.dispatch.foreign.linking import link
from jitney.dispatch.settings import Settings
from jitney.dispatch.signatures import DeclaredArray, DeclaredNumber, parse_signatures
from jitney.frontend.python import types
from jitney.frontend.python.runtime.symbols import numpy_entry
from jitney.frontend.python.runtime.typeof import numpy_dtype
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import FunctionType
    from typing import Any

    from jitney.dispatch.signatures import Declared, Signature
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import Number

_FROM_FUNC_AND_DATA_AND_SIGNATURE = 31
_IDENTITIES = {None: -1, 0: 0, 1: 1, "reorderable": -2}
_MakeUfunc = ctypes.PYFUNCTYPE(
    ctypes.py_object,
    c_void_p, c_void_p, c_char_p, c_int,  # the loops, their data, their type numbers, and how many loops
    c_int, c_int, c_int,  # inputs, outputs, identity
    c_char_p, c_char_p, c_int, c_char_p,  # name, documentation, unused, layout
)  # fmt: skip

_tables: list[object] = []  # NumPy keeps pointers into them


def vectorize(signatures: Any = None, /, **options: Any) -> Any:
    """Make a ufunc of a function of numbers, with a loop for each signature such as "float64(float64)".

    `identity` may be 0, 1 or "reorderable", for reductions. With `target="parallel"` the elements are shared
    among the threads of `prange`. The other options are those of `jit`.
    """
    if callable(signatures) and not hasattr(signatures, "is_jitney_type"):
        return vectorize(**options)(signatures)
    return lambda function: Loops(plain_function(function), None, options).finish(signatures)


def guvectorize(*description: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a generalized ufunc, as in `@guvectorize(["void(float64[:], float64[:])"], "(n)->()")`.

    The function writes its results to its last arguments; a scalar result is an array of one element.
    With no "->" in the layout there are no results, and it may write to any argument.
    """
    if len(description) not in (1, 2) or not isinstance(description[-1], str):
        raise TypeError("guvectorize takes a list of signatures and a layout, such as '(n),()->(n)'")
    signatures, layout = (None, *description)[-2:]
    return lambda function: Loops(plain_function(function), layout, options).finish(signatures)


class Loops:
    """The loops that one function has been compiled to."""

    def __init__(self, function: FunctionType, layout: str | None, options: dict[str, Any]) -> None:
        options = dict(options)
        identity, target = options.pop("identity", None), options.pop("target", "cpu")
        if identity not in _IDENTITIES:
            raise ValueError(f"identity={identity!r} is not one of 0, 1, 'reorderable' or None")
        if target not in ("cpu", "parallel"):
            raise ValueError(f"jitney compiles for the CPU, not for {target!r}")
        self.function = function
        self.settings = Settings(None, options)
        self.identity = _IDENTITIES[identity]
        self.is_parallel = target == "parallel"
        self.layout = None if layout is None else "".join(layout.split())
        self.inputs = function.__code__.co_argcount
        self.axes: list[list[str]] = []
        if self.layout is not None:
            self.inputs, self.axes = _read_layout(self.layout)
        self.loops: list[tuple[Sequence[Number], int]] = []

    def finish(self, signatures: Any) -> Any:
        if not signatures:
            return LazyUfunc(self)
        for signature in parse_signatures(list(signatures) if _is_several(signatures) else signatures):
            self._add_declared(signature)
        return self.ufunc()

    def _add_declared(self, signature: Signature) -> None:
        dtypes = [_dtype_of(each) for each in signature.args]
        if self.layout:
            self.add_generalized(dtypes, [isinstance(each, DeclaredArray) for each in signature.args])
        elif any(isinstance(each, DeclaredArray) for each in (*signature.args, signature.return_type)):
            raise TypeError(f"vectorize works on numbers, so {signature} needs guvectorize")
        else:
            self.add_elementwise(dtypes, _dtype_of(signature.return_type) if signature.return_type else None)

    def add_elementwise(self, inputs: Sequence[Number], output: Number | None) -> None:
        dtypes = [*inputs, output or self._natural_output(inputs)]

        def make_program() -> Program:
            from jitney.dispatch.foreign.ufunc_loops import elementwise_program

            return elementwise_program(self, dtypes)

        self._add(dtypes, "ufunc", make_program)

    def _natural_output(self, inputs: Sequence[Number]) -> Number:
        from jitney.dispatch.foreign.ufunc_loops import result_samples

        with LOCK:
            return _number_of(numpy.result_type(*result_samples(self, inputs)))

    def add_generalized(self, dtypes: Sequence[Number], is_array: Sequence[bool]) -> None:
        if len(dtypes) != len(self.axes):
            raise TypeError(f"the layout {self.layout} has {len(self.axes)} operands, not {len(dtypes)}")

        def make_program() -> Program:
            from jitney.dispatch.foreign.ufunc_loops import generalized_program

            return generalized_program(self, dtypes, is_array)

        self._add(dtypes, f"gufunc {self.layout} {is_array}", make_program)

    def _add(self, dtypes: Sequence[Number], kind: str, make_program: Callable[[], Program]) -> None:
        purpose = f"{kind} {list(dtypes)} parallel={self.is_parallel}"
        self.loops.append((dtypes, link(self.function, self.settings, purpose, make_program)))

    def ufunc(self, loops: Sequence[tuple[Sequence[Number], int]] = ()) -> Any:
        function, loops = self.function, loops or self.loops
        count, outputs = len(loops), len(loops[0][0]) - self.inputs
        addresses, data = (c_void_p * count)(*[address for _, address in loops]), (c_void_p * count)()
        codes = bytes([numpy_dtype(dtype).num for dtypes, _ in loops for dtype in dtypes])
        name, doc = function.__name__.encode(), (function.__doc__ or "").encode()
        _tables.append((addresses, data, codes, name, doc))
        make = _MakeUfunc(numpy_entry("_UFUNC_API", _FROM_FUNC_AND_DATA_AND_SIGNATURE))
        layout = self.layout.encode() if self.layout else None
        made = make(addresses, data, codes, count, self.inputs, outputs, self.identity, name, doc, 0, layout)
        if hasattr(made, "__dict__"):  # from NumPy 2.2
            vars(made).update(__module__=function.__module__, __qualname__=function.__qualname__)
            vars(made).update(__wrapped__=function, jitney_scalar=Dispatcher(function, self.settings))
        return made


class LazyUfunc:
    """Compiles a loop for each set of dtypes that it is called with."""

    def __init__(self, loops: Loops) -> None:
        self._loops = loops
        self._ufuncs: dict[tuple[Number, ...], Any] = {}
        self.__wrapped__ = loops.function
        self.jitney_scalar: object = Dispatcher(loops.function, loops.settings)  # what compiled code calls
        self.nin, self.signature = loops.inputs, loops.layout
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(loops.function, name))

    def __repr__(self) -> str:
        return f"<lazy ufunc {self.__wrapped__.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__wrapped__.__qualname__

    def _for(self, operands: Sequence[Any]) -> Any:
        loops = self._loops
        wanted = len(loops.axes) or loops.inputs
        if len(operands) < wanted:
            outputs = ", its outputs included" if loops.layout else ""
            raise TypeError(f"{self.__wrapped__.__name__}() needs {wanted} operands{outputs}")
        return self._for_dtypes([_dtype_given(operand) for operand in operands[:wanted]])

    def _for_dtypes(self, given: Sequence[Any]) -> Any:
        loops, dtypes = self._loops, tuple(map(_number_of, given))
        with LOCK:
            if dtypes not in self._ufuncs:
                if loops.layout:
                    loops.add_generalized(dtypes, [False] * len(dtypes))
                else:
                    loops.add_elementwise(dtypes, None)
                self._ufuncs[dtypes] = loops.ufunc(loops.loops[-1:])
            return self._ufuncs[dtypes]

    def _for_reducing(self, array: Any, dtype: Any) -> Any:
        """Results are fed back in, so the loop must take the dtype that it gives."""
        if self.nin != 2 or self.signature:
            raise ValueError(f"{self.__wrapped__.__name__} cannot reduce, since it does not take two numbers")
        dtype = _dtype_given(array) if dtype is None else numpy.dtype(dtype)
        while True:
            ufunc = self._for_dtypes((dtype, dtype))
            wider = numpy.promote_types(dtype, ufunc.types[0][-1])
            if wider == dtype:
                return ufunc
            dtype = wider

    def __call__(self, *operands: Any, **keywords: Any) -> Any:
        out = keywords.get("out", ())
        return self._for((*operands, *(out if isinstance(out, tuple) else (out,))))(*operands, **keywords)

    def outer(self, first: Any, second: Any, /, **keywords: Any) -> Any:
        return self._for((first, second)).outer(first, second, **keywords)

    def at(self, array: Any, indices: Any, /, *other: Any) -> None:
        self._for((array, *other)).at(array, indices, *other)

    def reduce(self, array: Any, axis: Any = 0, dtype: Any = None, *others: Any, **keywords: Any) -> Any:
        return self._for_reducing(array, dtype).reduce(array, axis, dtype, *others, **keywords)

    def accumulate(self, array: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
        return self._for_reducing(array, dtype).accumulate(array, axis, dtype, out)

    def reduceat(self, array: Any, indices: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
        return self._for_reducing(array, dtype).reduceat(array, indices, axis, dtype, out)


def _is_several(signatures: Any) -> bool:
    return isinstance(signatures, tuple) and not isinstance(signatures[0], (DeclaredNumber, DeclaredArray))


def _dtype_given(operand: Any) -> Any:
    dtype = getattr(operand, "dtype", None)
    return dtype if isinstance(dtype, numpy.dtype) else numpy.asarray(operand).dtype


def _number_of(dtype: Any) -> Number:
    if (dtype.kind, dtype.itemsize) not in types.DTYPES:
        raise TypeError(f"a compiled ufunc cannot take {dtype}")
    return types.DTYPES[dtype.kind, dtype.itemsize]


def _dtype_of(declared: Declared) -> Number:
    if not isinstance(declared, (DeclaredNumber, DeclaredArray)):
        raise TypeError(f"a ufunc works on numbers and arrays, not on {declared}")
    return declared.number


def _read_layout(layout: str) -> tuple[int, list[list[str]]]:
    """The number of inputs, and the names of each operand's axes."""
    sides = [side[1:-1].split("),(") for side in layout.split("->") if side[:1] == "(" and side[-1:] == ")"]
    axes = [operand.split(",") if operand else [] for side in sides for operand in side]
    are_names = all(name.isidentifier() or name.isdecimal() for own in axes for name in own)
    if len(sides) != layout.count("->") + 1 or len(sides) > 2 or not are_names:
        raise ValueError(f"{layout!r} is not a layout such as '(n),()->(n)'")
    return len(sides[0]), axes
