"""The evaluator against Python's integers, NumPy's floats and the C library."""

import ctypes
import itertools
import random

import numpy as np
import pytest

from jitney.ir import ops
from jitney.ir.evaluate import evaluate
from jitney.ir.softfloat import format_of
from jitney.ir.types import DOUBLE, FLOAT, FP128, HALF, I1, I8, I16, I64, X86_FP80, integer, vector

LONG_DOUBLE = X86_FP80 if np.finfo(np.longdouble).nmant == 63 else FP128
NUMPY_TYPES = {HALF: np.float16, FLOAT: np.float32, DOUBLE: np.float64, LONG_DOUBLE: np.longdouble}
NUMPY_OPERATIONS = {
    ops.FADD: np.add, ops.FSUB: np.subtract, ops.FMUL: np.multiply, ops.FDIV: np.divide, ops.FREM: np.fmod,
    ops.SQRT: np.sqrt, ops.FLOOR: np.floor, ops.CEIL: np.ceil, ops.FTRUNC: np.trunc, ops.RINT: np.rint,
    ops.COPYSIGN: np.copysign,
}  # fmt: skip


def number(bits, type):
    return np.frombuffer(bits.to_bytes(type.size, "little"), NUMPY_TYPES[type])[0]


def same(bits, expected, type):
    if np.isnan(expected):
        return format_of(type).is_nan(bits)
    return bits == int.from_bytes(expected.tobytes(), "little") & type.mask


def samples(type, count):
    rng, format = random.Random(type.bits), format_of(type)
    edges = [
        0,
        1,
        format.smallest_normal,
        format.infinity,
        format.quiet_nan,
        format.pack(5, -1),
        format.pack(1, 0),
    ]
    powers = [
        rng.choice((format.lowest, -format.lowest - 2 * format.precision, -format.precision))
        for _ in range(count)
    ]
    others = [format.pack(rng.getrandbits(format.precision), power + rng.randint(-3, 6)) for power in powers]
    return [bits | sign for bits in edges + others for sign in (0, format.sign)]


@pytest.mark.parametrize("type", NUMPY_TYPES, ids=str)
def test_float_arithmetic(type):
    with np.errstate(all="ignore"):
        for op, function in NUMPY_OPERATIONS.items():
            for bits in itertools.product(
                samples(type, 8 if function.nin == 2 else 100), repeat=function.nin
            ):
                expected = function(*[number(each, type) for each in bits])
                assert same(evaluate(op, type, [type] * 2, bits), expected, type), (op, bits)


@pytest.mark.parametrize(
    ("source", "target"), [(DOUBLE, HALF), (LONG_DOUBLE, FLOAT), (HALF, LONG_DOUBLE)], ids=str
)
def test_float_conversion(source, target):
    op = ops.FPEXT if target.bits > source.bits else ops.FPTRUNC
    with np.errstate(all="ignore"):
        for bits in samples(source, 200):
            assert same(
                evaluate(op, target, [source], [bits]), NUMPY_TYPES[target](number(bits, source)), target
            )


def test_fused_multiply_add():
    fma = ctypes.CDLL("libm.so.6").fma
    fma.restype, fma.argtypes = ctypes.c_double, [ctypes.c_double] * 3
    for bits in itertools.product(samples(DOUBLE, 3), repeat=3):
        expected = np.float64(fma(*[number(each, DOUBLE) for each in bits]))
        assert same(evaluate(ops.FMA, DOUBLE, [DOUBLE] * 3, bits), expected, DOUBLE)


@pytest.mark.parametrize(
    ("op", "type", "source", "bits", "aux", "expected"),
    [
        (ops.SDIV, I8, I8, (249, 2), None, 253),
        (ops.SREM, I8, I8, (249, 2), None, 255),
        (ops.FLOOR_DIV, I8, I8, (249, 2), None, 252),
        (ops.FLOOR_MOD, I8, I8, (249, 2), None, 1),
        (ops.SDIV, I8, I8, (128, 255), None, None),
        (ops.UREM, I8, I8, (1, 0), None, None),
        (ops.SHL, I8, I8, (1, 8), None, None),
        (ops.ASHR, integer(3), integer(3), (4, 1), None, 6),
        (ops.FSHL, I8, I8, (0x12, 0x34, 12), None, 0x23),
        (ops.SMUL_HIGH, I8, I8, (128, 3), None, 254),
        (ops.SADD_SAT, I8, I8, (100, 100), None, 127),
        (ops.USUB_OVERFLOWS, I1, I8, (1, 2), None, 1),
        (ops.CTTZ, I8, I8, (0,), None, 8),
        (ops.ICMP, I1, I8, (255, 0), "slt", 1),
        (ops.ICMP, I1, I8, (255, 0), "ult", 0),
        (ops.FCMP, I1, HALF, (0x7E00, 0), "une", 1),
        (ops.FCMP, I1, HALF, (0x8000, 0), "oeq", 1),
        (ops.ROUND, HALF, HALF, (0x4100,), None, 0x4200),
        (ops.MINIMUM, HALF, HALF, (0, 0x8000), None, 0x8000),
        (ops.MAXNUM, HALF, HALF, (0x7E00, 0xBC00), None, 0xBC00),
        (ops.FPTOSI, I8, HALF, (0x5800,), None, None),
        (ops.FPTOSI_SAT, I8, HALF, (0x5800,), None, 127),
        (ops.UITOFP, FLOAT, I64, ((1 << 63) + (1 << 39) + 1,), None, 0x5F000001),
        (ops.MATH, FLOAT, FLOAT, (0x40400000,), "exp2", 0x41000000),
        (ops.MATH, HALF, HALF, (0x4000, 0xFFFFFFFE), "powi", 0x3400),
        (ops.ADD, vector(I8, 2), vector(I8, 2), ((255, 1), (2, 3)), None, (1, 4)),
        (ops.LSHR, vector(I8, 2), vector(I8, 2), ((4, 4), (1, 9)), None, None),
        (ops.BITCAST, I16, vector(I8, 2), ((1, 2),), None, 0x201),
        (ops.REDUCE, I8, vector(I8, 3), ((1, 200, 7),), ops.SMIN, 200),
        (ops.LOAD, I8, I64, (0,), None, None),
    ],
)
def test_known_results(op, type, source, bits, aux, expected):
    assert evaluate(op, type, [source] * len(bits), bits, aux) == expected
