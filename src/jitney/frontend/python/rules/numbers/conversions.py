"""Which type two numbers combine in, and the ways to turn a number into another type.

Promotion is NumPy 2's: a Python number takes on the type of a NumPy scalar of its own kind or a higher one.
`cast` is C's conversion, `convert` a call such as `int(x)` or `np.uint8(x)`, and `for_storing` what
`array[i] = x` does. They differ in what they check.
"""

from __future__ import annotations

from jitney.frontend.python.context import NEARLY_ALWAYS
from jitney.frontend.python.types import (
    BOOL,
    BOOL_,
    COMPLEX,
    COMPLEX64,
    COMPLEX128,
    DTYPES,
    FLOAT,
    FLOAT32,
    FLOAT64,
    INT,
    INT64,
    LARGE,
    UINT64,
    Array,
    Constant,
    Number,
    Union,
    alternatives,
    union_of,
)
from jitney.frontend.python.values import (
    FALSE,
    TRUE,
    FromArray,
    Typed,
    boolean,
    float_places,
    holds,
    is_big,
    known,
    number,
)
from jitney.ir import ops
from jitney.ir.types import DOUBLE, I8, I32, I64
from jitney.ir.values import constant, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType
    from jitney.ir.values import Value

AS_NUMPY = {BOOL: BOOL_, INT: INT64, LARGE: UINT64, FLOAT: FLOAT64, COMPLEX: COMPLEX128}
AS_PYTHON = {"b": BOOL, "i": INT, "u": INT, "f": FLOAT, "c": COMPLEX}


def is_numeric(type: PyType) -> bool:
    """A number, a union of numbers, or an int constant too large for 64 bits."""
    if isinstance(type, Union):
        return all(isinstance(member, Number) for member in type.members)
    return isinstance(type, Number) or (isinstance(type, Constant) and type.value.__class__ is int)


def numbers_in(value: Typed) -> Sequence[Number]:
    """The types that a numeric value may have."""
    return [member if isinstance(member, Number) else INT for member in alternatives(value.type)]


def may_be_integer(type: PyType) -> bool:
    if isinstance(type, Constant):
        return isinstance(type.value, int)
    return any(isinstance(member, Number) and member.kind in "iu" for member in alternatives(type))


def promote(first: Number, second: Number) -> Number:
    if first is second:
        return first
    if first.rank < second.rank:
        first, second = second, first
    if not second.is_numpy:
        return first
    if not first.is_numpy:
        if first.rank == second.rank:
            return second
        return COMPLEX64 if second is FLOAT32 else AS_NUMPY[first]
    if second.kind == "b":
        return first
    if first.rank == 1:
        if first.kind == second.kind:
            return max(first, second, key=lambda type: type.size)
        signed, unsigned = (first, second) if first.kind == "i" else (second, first)
        return DTYPES.get(("i", max(signed.size, 2 * unsigned.size)), FLOAT64)
    precision = max(_precision(first), _precision(second))
    return DTYPES[first.kind, precision * len(first.parts)]


def _precision(type: Number) -> int:
    """The size of the smallest float that NumPy thinks can hold it."""
    return (4 if type.size <= 2 else 8) if type.rank <= 1 else type.parts[0].size


def either(cx: Context, is_first: Value, first: Number, second: Number, parts: Sequence[Value]) -> Typed:
    """A number of the first type if an i1 is true, and else of the second. The two have the same parts."""
    if is_first.op is ops.CONST:
        return Typed(first if is_first.aux else second, parts)
    union = union_of([first, second])
    assert isinstance(union, Union)
    tags = [constant(I8, union.members.index(type)) for type in (first, second)]
    return Typed(union, [cx.b.select(is_first, *tags), *parts])


def shared_parts(value: Typed, type: Number) -> Sequence[Value] | None:
    """The parts of a union that hold its value as this type, whichever member it is, if there are such."""
    union = value.type
    assert isinstance(union, Union)
    kinds = numbers_in(value)
    if all(member.parts == type.parts and member.kind == type.kind for member in kinds):
        return [value.parts[index] for index in union.places[kinds[0]]]
    if type.kind == "f" and all(m.parts == type.parts or (not m.is_numpy and m.kind != "c") for m in kinds):
        for index in float_places(union):
            if union.parts[index] is type.parts[0]:
                return [value.parts[index]]
    return None


def truth_of_number(cx: Context, value: Typed) -> Value:
    b = cx.b
    if is_big(value):
        return TRUE
    if isinstance(value.type, Union):
        parts = shared_parts(value, numbers_in(value)[-1]) if FLOAT32 not in value.type.places else None
        if parts is None:
            return cx.split(value, lambda member: boolean(truth_of_number(cx, member))).parts[0]
    else:
        parts = value.parts
    answer = FALSE
    for part in parts:
        if part.type.is_float:
            part = b.fcmp("une", part, 0.0)
        elif part.type.bits > 1:
            part = b.icmp("ne", part, 0)
        answer = part if answer is FALSE else b.or_(answer, part)
    return answer


def cast(cx: Context, value: Typed, type: Number) -> Typed:
    """Convert with no checks, as `astype` does."""
    old = value.type
    if old is type:
        return value
    if not isinstance(old, Number):
        return _from_other(cx, value, type, cast)
    if type.kind == "b":
        return Typed(type, [truth_of_number(cx, value)])
    b, part, target = cx.b, value.parts[0], type.parts[0]
    if type.rank >= 2:
        if old.rank >= 2:
            resize = b.fptrunc if target.bits < part.type.bits else b.fpext
            parts = [resize(each, target) for each in value.parts]
        elif old in (INT, LARGE):  # Python's ints go through a double
            parts = [b.fptrunc((b.sitofp if old is INT else b.uitofp)(part, DOUBLE), target)]
        elif old.size < 4 or old.kind == "i":
            parts = [b.sitofp(b.resize(part, I32, old.kind == "i") if old.size < 4 else part, target)]
        else:
            parts = [b.uitofp(part, target) if old is UINT64 else b.sitofp(b.zext(part, I64), target)]
        return Typed(type, [*parts, zero(target)][: len(type.parts)])
    if old.rank <= 1:
        return Typed(type, [b.resize(part, target, old.kind == "i")])
    whole = b.fptosi(part, I32 if type.limits[1] < 2**31 else I64)
    if type is UINT64:
        whole = b.select(b.fcmp("olt", part, 2.0**63), whole, b.fptoui(part, I64))
    return Typed(type, [b.trunc(b.unary(ops.FREEZE, whole), target)])


def _from_other(
    cx: Context, value: Typed, type: Number, how: Callable[[Context, Typed, Number], Typed]
) -> Typed:
    """Convert a union or a constant."""
    if isinstance(value.type, Union):
        parts = shared_parts(value, type) if is_numeric(value.type) else None
        return Typed(type, parts) if parts else cx.split(value, lambda member: how(cx, member, type))
    given = known(value)
    if isinstance(given, str) and type.kind in "fi" and how is convert:
        try:
            return number(type, float(given) if type.kind == "f" else int(given))
        except ValueError as error:
            cx.throw(ValueError, str(error))
    if not isinstance(given, (int, float)):
        raise cx.refuse(f"{value.type} cannot be converted to {type}", "a number is needed here")
    if type.rank == 1 and not type.limits[0] <= given <= type.limits[1] and not cx.options.wrap:
        if type is INT:
            cx.require_fit(FALSE)
        cx.throw(OverflowError, f"Python integer out of bounds for {type}")
    try:
        return number(type, bool(given) if type.kind == "b" else float(given) if type.rank > 1 else given)
    except OverflowError as error:
        cx.throw(OverflowError, str(error))


def convert(cx: Context, value: Typed, type: Number) -> Typed:
    """Call a numeric type."""
    old = value.type
    if old is type:
        return value
    if not isinstance(old, Number):
        return _from_other(cx, value, type, convert)
    if old is COMPLEX and type.kind in "iuf":
        cx.throw(TypeError, f"{type}() argument must be a real number, not 'complex'")
    if type.rank == 1 and (type is INT or not old.is_numpy):
        return _exact_integer(cx, value, type)
    return cast(cx, value, type)


def for_storing(cx: Context, value: Typed, dtype: Number) -> Typed:
    if isinstance(value.type, Union) and dtype.rank == 1:
        return cx.split(value, lambda member: for_storing(cx, member, dtype))
    if isinstance(value.type, Number) and dtype.kind == "i" and value.type is not COMPLEX:
        return _exact_integer(cx, value, dtype)
    return convert(cx, value, dtype)


def _exact_integer(cx: Context, value: Typed, type: Number) -> Typed:
    """Drop the fraction, and fail if what is left is out of range."""
    b, old, part = cx.b, value.type, value.parts[0]
    assert isinstance(old, Number)
    low, high = type.limits
    if old.rank >= 2:
        real = b.fpext(part, DOUBLE)
        _require_in_range(cx, real, type)
        return Typed(
            type, [b.fptoui(real, I64) if type is UINT64 else b.trunc(b.fptosi(real, I64), type.parts[0])]
        )
    least, most = old.limits
    if (least < low or most > high) and not cx.options.wrap:
        wide = b.resize(part, I64, old.kind == "i")
        if most >> 63 or high >> 63:
            fits = b.icmp("ule", wide, min(high, 2**63 - 1))
        else:
            fits = b.icmp("ule", b.sub(wide, low), high - low)
        if type is INT:
            cx.require_fit(fits)
        elif most >> 63:
            cx.require(fits, OverflowError, f"Python integer out of bounds for {type}")
        else:
            cx.require(fits, OverflowError, f"Python integer {{}} out of bounds for {type}", wide)
    return cast(cx, value, type)


def _require_in_range(cx: Context, real: Value, type: Number) -> None:
    b = cx.b
    low, high = type.limits

    def require(fits: Value) -> None:
        cx.unless(fits, lambda: _fail_to_integer(cx, real, type))

    if low == -(2**63):  # one comparison settles all but the lowest value
        is_inside = b.fcmp("olt", b.unary(ops.FABS, real), 2.0**63)
        cx.choose(is_inside, lambda: None, lambda: require(b.fcmp("oeq", real, float(low))), NEARLY_ALWAYS)
    else:
        require(b.and_(b.fcmp("ogt", real, low - 1.0), b.fcmp("olt", real, float(high + 1))))


def _fail_to_integer(cx: Context, real: Value, type: Number) -> None:
    b = cx.b
    cx.require(b.fcmp("ord", real, real), ValueError, "cannot convert float NaN to integer")
    is_finite = b.fcmp("one", b.unary(ops.FABS, real), float("inf"))
    cx.require(is_finite, OverflowError, "cannot convert float infinity to integer")
    if type is INT:
        cx.throw(OverflowError, "this float is too large for a 64-bit int: keep it a float", fatal=True)
    cx.throw(OverflowError, f"Python integer out of bounds for {type}")


def as_element(cx: Context, value: Typed) -> Typed:
    """What reading it from an array gives: every integer but a uint64 is an int."""
    type = value.type
    if not isinstance(type, Number) or type.rank != 1 or type is UINT64:
        return value
    cx.program.reads_integer_arrays |= not cx.frame.is_library
    return FromArray(INT, cast(cx, value, INT).parts)


def as_index(cx: Context, value: Typed) -> Value:
    """An integer of any type as an i64, like `operator.index`."""
    type = value.type
    if type is INT:
        return value.parts[0]
    if isinstance(type, Union):
        if set(type.members) == {INT, LARGE}:
            cx.require_fit(holds(cx.b, value, [INT]))
            return value.parts[1]
        parts = shared_parts(value, INT) if is_numeric(type) else None
        return (parts or cx.split(value, lambda member: Typed(INT, [as_index(cx, member)])).parts)[0]
    if isinstance(type, Array) and type.ndim == 0:
        return as_index(cx, cx.call("Array.item", value))
    if type is not BOOL and not may_be_integer(type):
        raise cx.refuse(f"an integer is needed here, not {type}", "convert it with int(), or divide with //")
    return convert(cx, value, INT).parts[0]


def as_double(cx: Context, value: Typed) -> Value:
    """A real number as a double, like the functions of `math` take it."""
    if isinstance(known(value), str):
        raise cx.refuse("a real number is needed here, not a string")
    if isinstance(value.type, Array) and value.type.ndim == 0:
        value = cx.call("Array.item", value)
    return convert(cx, value, FLOAT).parts[0]
