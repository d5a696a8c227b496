"""Two ways to have NumPy do a piece of work, where its very bits are wanted.

`run_loop` calls the inner loop of a generalized ufunc, which needs no interpreter. `delegate` goes through the
interpreter, which costs some microseconds for each call, so it is for work that is rare or large.
"""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.library.addresses import WORD, located, word_at
from jitney.frontend.python.registry import intrinsic
from jitney.frontend.python.rules import elements
from jitney.frontend.python.rules.creation import as_dtype
from jitney.frontend.python.rules.numbers.conversions import as_index
from jitney.frontend.python.runtime.typeof import numpy_dtype
from jitney.frontend.python.types import INT, Array, Number
from jitney.frontend.python.values import Typed, integer, known, make_tuple, members, shape_of, strides_of
from jitney.ir.attributes import Signature
from jitney.ir.flags import NO_UNWIND
from jitney.ir.types import I64, PTR, VOID, array
from jitney.ir.values import constant, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

_UFUNC_LOOPS = object.__basicsize__ + 16  # in a PyUFuncObject, `functions` follows four ints


def _find_loop(name: str, dtypes: tuple[str, ...]) -> int:
    ufunc = getattr(np if name in ("matmul", "vecdot") else np.linalg._umath_linalg, name)
    for position, codes in enumerate(ufunc.types):
        if [np.dtype(code) for code in codes.replace("->", "")] == [np.dtype(each) for each in dtypes]:
            return word_at(word_at(id(ufunc) + _UFUNC_LOOPS) + WORD * position)
    raise LookupError(f"{name} has no loop for {', '.join(dtypes)}")


def _on_stack(cx: Context, words: Sequence[Value]) -> Value:
    memory = cx.b.alloca(array(I64, len(words)), WORD)
    for position, word in enumerate(words):
        cx.b.store(cx.b.ptr_add(memory, WORD * position), word)
    return memory


def _call_loop(cx: Context, name: Typed, sizes: Typed, steps: Typed, operands: list[Any]) -> None:
    """Each operand is a dtype and an address. The outer loop, over a stack of problems, has one turn."""
    loop = located(cx, _find_loop, known(name), tuple([numpy_dtype(dtype).str for dtype, _ in operands]))
    pointers = _on_stack(cx, [address for _, address in operands])
    lengths = _on_stack(cx, [constant(I64, 1), *[as_index(cx, size) for size in members(sizes)]])
    strides = _on_stack(cx, [*[zero(I64)] * len(operands), *[as_index(cx, step) for step in members(steps)]])
    cx.b.call(loop, [pointers, lengths, strides, zero(PTR)], Signature(VOID, [PTR] * 4), NO_UNWIND)


def _operands(arrays: Sequence[Typed]) -> list[Any]:
    return [(elements.type_of(each).dtype, each.parts[1]) for each in arrays]


@intrinsic
def run_loop(cx: Context, name: Typed, sizes: Typed, steps: Typed, *arrays: Typed) -> None:
    """`sizes` are the core dimensions, and `steps` the strides of each array in turn, inputs first."""
    _call_loop(cx, name, sizes, steps, _operands(arrays))


@intrinsic
def run_to_scalar(
    cx: Context, name: Typed, dtype: Typed, sizes: Typed, steps: Typed, *arrays: Typed
) -> Typed:
    """Like `run_loop`, for a loop whose last operand is one number."""
    type = as_dtype(cx, dtype)
    assert isinstance(type, Number)
    result = cx.b.alloca(array(I64, 2), 2 * WORD)
    _call_loop(cx, name, sizes, steps, [*_operands(arrays), (type, result)])
    return elements.load_number(cx, type, result)


class _Memory:
    """Lets NumPy see an array of compiled code where it lies."""

    def __init__(self, typestr: str, address: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> None:
        self.__array_interface__ = {
            "version": 3, "typestr": typestr, "data": (address, False), "shape": shape, "strides": strides,
        }  # fmt: skip


class _Delegation:
    def __init__(self, function: Callable[..., Any], typestrs: list[str]) -> None:
        self.function = function
        self.typestrs = typestrs  # empty for what is not an array

    def __call__(self, *arguments: Any) -> int:
        given = [
            np.asarray(_Memory(typestr, *value)) if typestr else value
            for typestr, value in zip(self.typestrs, arguments)
        ]
        return int(self.function(*given) or 0)


@intrinsic
def delegate(cx: Context, function: Typed, *arguments: Typed) -> Typed:
    """Interpret a function, which may write to the arrays that it is given. It returns an int or None."""
    typestrs, passed = [], []
    for value in arguments:
        type = value.type
        typestrs.append(numpy_dtype(type.dtype, type.swapped).str if isinstance(type, Array) else "")
        if isinstance(type, Array):
            axes = [make_tuple([*map(integer, each)]) for each in (shape_of(value), strides_of(cx.b, value))]
            value = make_tuple([integer(cx.b.ptrtoint(value.parts[1])), *axes])
        passed.append(value)
    return cx.call_python(_Delegation(known(function), typestrs), passed, INT)
