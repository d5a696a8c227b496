"""Loops that count bits give what they gave before, in each of their shapes."""

import itertools

import pytest

import jitney
from jitney import targets
from jitney.opt.driver import Optimizer
from tests.frontend.python.compare import agrees

LOOP = """
define i32 @f({t} %start) {{
entry:
  br label %loop
loop:
  %x = phi {t} [%start, %entry], [%next, %loop]
  %n = phi i32 [7, %entry], [%total, %loop]
  %less = add {t} %x, -1
  %next = {step}
  %low = and {t} %x, 1
  %bit = {resize} {t} %low to i32
  %total = add i32 %n, {term}
  %more = icmp {test} {t} %next, 0
  br i1 %more, label %loop, label %done
done:
  %last = {resize} {t} %x to i32
  %both = mul i32 %total, 1000
  %result = add i32 %both, %last
  ret i32 %result
}}
"""
STEPS = {"clear": "and {t} %x, %less", "lshr": "lshr {t} %x, 1", "ashr": "ashr {t} %x, 1"}


def results(text, starts):
    with jitney.Engine(kind="interpreter") as engine:
        engine.add_module(jitney.parse(text))
        return [engine.function("f")(start) for start in starts]


@pytest.mark.parametrize("bits", [8, 64])
@pytest.mark.parametrize(
    ("step", "test", "term"), [*itertools.product(STEPS, ["ne", "sgt"], ["1", "-1", "%bit"])]
)
def test_each_shape(bits, step, test, term):
    type, resize = f"i{bits}", "zext" if bits < 32 else "trunc"
    text = LOOP.format(t=type, step=STEPS[step].format(t=type), resize=resize, term=term, test=test)
    top = 1 << bits - 1
    starts = [0, 1, 2, 3, 12, 85, 96, top - 1, top >> 1]
    if (step, test) != ("ashr", "ne"):  # which never ends for these
        starts += [-1, -2, -top, 5 - top]
    optimizer = Optimizer(jitney.parse(text), targets.machine(), verify_each=True, remarks=True)
    assert results(str(optimizer.optimized_module()), starts) == results(text, starts)
    is_replaced = any("counts bits" in remark.text for remark in optimizer.remarks)
    assert is_replaced == ((step, term) != ("clear", "%bit"))


@agrees((0, 0), (1, 5), (0b101101, -3), (2**63 - 1, 0), (7, 2**63 - 4))
def test_in_python(number, count):
    rest, length = number, 0
    while rest:
        rest &= rest - 1
        count += 1
    while number > 0:
        number //= 2
        length += 1
    return count, length, rest, number


@pytest.mark.parametrize(("number", "count", "line"), [(-6, 0, 2), (7, 2**63 - 3, 3), (-1, 2**63 - 9, 3)])
def test_the_first_overflow_still_raises(number, count, line):
    def ones(number, count):
        while number:
            number &= number - 1
            count += 1
        return count

    with pytest.raises(OverflowError) as caught:
        jitney.jit(ones)(number, count)
    assert caught.traceback[-1].lineno + 1 == ones.__code__.co_firstlineno + line
