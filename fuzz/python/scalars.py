"""Compare every scalar operator and function with CPython and NumPy, for random pairs of types.

One function is compiled for each seed. It holds a sample of the expressions and is told which to evaluate.
"""

import cmath
import math
import random

import numpy as np

import jitney
from fuzz.python.support import load, outcome, same

PYTHON_TYPES = [bool, int, float, complex]
NUMPY_TYPES = [
    np.bool_, np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64,
    np.float32, np.float64, np.complex64, np.complex128,
]  # fmt: skip
INTS = [
    0,
    1,
    2,
    3,
    7,
    10,
    31,
    32,
    63,
    64,
    100,
    127,
    128,
    255,
    2**15,
    2**31,
    2**32,
    2**53 + 1,
    2**63 - 1,
    2**63,
]
FLOATS = [0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 1e-310, 1e30, 1e308, 2.0**53, 2.0**63, math.inf, math.nan]


def _each(form, names):
    return [form.format(name) for name in names.split()]


EXACT = [
    *_each("x {} y", "+ - * / // % ** << >> & | ^ == != < <= > >=") * 3,
    *_each("{}(x)", "- + ~ abs int float bool complex round"),
    *_each("{}(x, y)", "min max divmod"),
    *_each("x ** {}", "2 3 5 0.5 -1 -2 0"),
    *_each("round(x, {})", "0 1 2 -1 -2 17"),
    *_each("x {} 2**64", "& % // / < =="),
    "x & 0xFFFFFFFFFFFFFFFF", "x * y % 1000003", "(x * y + x) % y", "(x * y) & 0xFFFFFF", "(x * y) >> 62",
    "x.real", "x.imag", "x.conjugate()", "pow(x, 77, y)", "not x", "x - y - 1",
    *_each("(x & MASK) {} y", "+ - * / // % >> & | ^ == < >="),
    *_each("y {} (x & MASK)", "- / // % >> & < <="),
    *_each("(x & MASK) {} (y % 2**64)", "+ - / // % ^ <"),
    *_each("(x & MASK) {} 2**64", "/ % <"),
    *_each("{}(x & MASK)", "float int np.uint64 np.float32 - abs np.sqrt"),
    *_each("((x & MASK) * (y & MASK)) {}", ">>64 %1000003 &MASK &(x&MASK)"),
    "x / MASK", "x % MASK", "x ^ MASK", "((x * y) % 2**64).bit_count()", "max(x & MASK, y)",
    *_each("math.{}(x)", "sqrt log log2 log10 log1p exp expm1 sin cos tan asin acos atan sinh cosh tanh asinh"),
    *_each("math.{}(x)", "acosh atanh erf erfc floor ceil fabs isnan isinf isfinite degrees radians modf frexp"),
    *_each("math.{}(x)", "gamma lgamma isqrt cbrt exp2"),
    "math.factorial(x % 21)", "math.comb(x % 67, y % 70)", "math.perm(x % 15, y % 17)",
    *_each("math.{}(x, y)", "pow atan2 copysign fmod remainder hypot log gcd lcm nextafter isclose"),
    *_each("cmath.{}(x)", "sqrt exp log phase isnan"),
    *_each("np.{}(x)", "bool_ float32 float64 complex128 isnan isinf isfinite sign signbit floor ceil rint trunc"),
    *_each("np.{}(x)", "fabs square negative invert logical_not radians degrees round conj real imag"),
    *_each("np.{}(x, y)", "add subtract multiply divide floor_divide mod fmod copysign less logical_xor heaviside"),
    "np.round(x, 2)",
]  # fmt: skip
INTEGERS_ONLY = [*_each("np.{}(x)", "int8 uint8 int32 uint32 int64 uint64"), "np.gcd(x, y)", "x.bit_count()"]
# NumPy has vector code of its own for these, whose last digits differ from the C library's.
CLOSE = [
    *_each("np.{}(x)", "abs sqrt exp log log2 log10 log1p expm1 sin cos tanh arctan arcsinh cbrt"),
    *_each("np.{}(x, y)", "power arctan2 hypot logaddexp"),
    *_each("np.{}(x, y) + 0", "maximum minimum fmax fmin"),
]


def sample(rng, cls):
    kind = np.dtype(cls).kind
    if kind == "b":
        return cls(rng.random() < 0.5)
    if kind == "c":
        return cls(
            complex(*[rng.choice([0.0, 1.0, -2.0, rng.uniform(-3, 3), rng.uniform(-3, 3)]) for _ in "xy"])
        )
    sign = rng.choice([1, 1, -1])
    if kind == "f":
        with np.errstate(over="ignore"):
            return cls(
                sign * rng.choice([*FLOATS, *[rng.random() * 10 ** rng.randint(-3, 5) for _ in range(9)]])
            )
    limits = np.iinfo(cls)
    value = sign * rng.choice([*INTS, *[rng.getrandbits(rng.randint(1, 64)) for _ in range(6)]])
    return cls(min(max(value, limits.min), limits.max))


def is_excused(want, got, expression, is_negative):
    """jitney raises where Python needs more than 64 bits, or turns a float into a complex number."""
    if isinstance(got, OverflowError) and "64" in str(got):
        parts = want if isinstance(want, tuple) else [want]
        too_large = any(type(part) is int and abs(part) >= 2**63 for part in parts)
        too_large |= "MASK" in expression and is_negative and any(sign in expression for sign in "/%")
        return too_large or isinstance(want, Exception) or expression.startswith(("math.", "pow", "x - y -"))
    return isinstance(got, ValueError) and "complex" in str(got)


def write_function(expressions):
    lines = [f"    if which == {number}: return {text}\n" for number, text in enumerate(expressions)]
    return load(
        "def function(which, x, y):\n" + "".join(lines) + "    return None\n", cmath=cmath, MASK=2**64 - 1
    )["function"]


def check(seed):
    rng = random.Random(seed)
    classes = [rng.choice(rng.choice([PYTHON_TYPES, [int, float], NUMPY_TYPES])) for _ in "xy"]
    kinds = {np.dtype(cls).kind for cls in classes}
    expressions = rng.sample(EXACT + CLOSE + INTEGERS_ONLY * (kinds <= set("iu")), 12)
    while True:
        function = write_function(expressions)
        compiled = jitney.jit(function)
        refusal = outcome(compiled, (-1, *[cls(1) for cls in classes]))
        if not isinstance(refusal, jitney.CompileError):
            break
        refused = expressions.pop(refusal.line - 2)
        works = not isinstance(
            outcome(write_function([refused]), (0, *[cls(1) for cls in classes])), Exception
        )
        if works and not kinds & set("bc") and "float16" not in refusal.message:
            return f"{classes}: {refusal}"
    for which, expression in enumerate(expressions):
        for _ in range(40):
            x, y = (sample(rng, cls) for cls in classes)
            if ("** y" in expression or "<<" in expression) and type(y) is int and type(x) in (int, bool):
                y = min(y, 200)
            is_power = "** y" in expression or "np.power" in expression
            if is_power and "c" in kinds and not abs(complex(y)) < 200:
                continue  # the phase of such a power is all rounding error
            want, got = outcome(function, (which, x, y)), outcome(compiled, (which, x, y))
            is_ufunc = type(want) not in [*PYTHON_TYPES, type(x)] or type(want) is np.complex64
            is_close = (
                expression in CLOSE
                or ("c" in kinds and expression.startswith("np."))
                or ("**" in expression and is_ufunc)
            )
            if not same(want, got, 16 * is_close) and not is_excused(
                want, got, expression, x.real < 0 or y.real < 0
            ):
                return f"{expression} with x={x!r}, y={y!r}: want {want!r}, got {got!r}"
    return None
