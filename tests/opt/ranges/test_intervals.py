"""Interval arithmetic against the evaluator, on integers so narrow that every case can be tried."""

import itertools
import random

import pytest

from jitney.ir import ops
from jitney.ir.evaluate import evaluate
from jitney.ir.types import integer
from jitney.ir.values import Value, signed
from jitney.opt.ranges import intervals

NARROW = integer(4)
BINARY = (
    ops.ADD, ops.SUB, ops.MUL, ops.AND, ops.OR, ops.XOR, ops.SHL, ops.LSHR, ops.ASHR, ops.SDIV, ops.UDIV, ops.SREM,
    ops.UREM, ops.FLOOR_DIV, ops.FLOOR_MOD, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX,
)  # fmt: skip
UNARY = {ops.ABS: 4, ops.CTPOP: 4, ops.CTLZ: 4, ops.CTTZ: 4, ops.ZEXT: 6, ops.SEXT: 6, ops.TRUNC: 3}


def is_defined(op, numbers):
    if op in (ops.SHL, ops.LSHR, ops.ASHR):
        return 0 <= numbers[1] < NARROW.bits
    return op.safe or (numbers[1] != 0 and (numbers != (-8, -1) or op in (ops.UDIV, ops.UREM)))


@pytest.mark.parametrize("op", [*BINARY, *UNARY], ids=str)
def test_the_interval_holds_every_result(op):
    rng = random.Random(op.name)
    type = integer(UNARY.get(op, NARROW.bits))
    operands = [Value(ops.PARAM, NARROW, []) for _ in range(1 if op in UNARY else 2)]
    value = Value(op, type, operands)
    for _ in range(300):
        bounds = {operand: tuple(sorted(rng.choices(range(-8, 8), k=2))) for operand in operands}
        low, high = intervals.evaluate(value, bounds.get)
        assert intervals.fits((low, high), type.bits)
        for numbers in itertools.product(*(range(least, most + 1) for least, most in bounds.values())):
            if is_defined(op, numbers):
                bits = evaluate(op, type, [NARROW] * len(numbers), [n & NARROW.mask for n in numbers], None)
                assert low <= signed(bits, type.bits) <= high, (bounds.values(), numbers)
