import pytest

import jitney
from fuzz.ir.rules import check
from jitney import targets
from jitney.ir import I8, I64, Module, ops
from jitney.ir.values import signed
from jitney.opt.driver import Optimizer
from jitney.opt.morph.fold import FoldingBuilder
from tests.support.interpret import Sandbox


def test_random_expressions_keep_their_meaning():
    assert [difference for seed in range(2000) if (difference := check(seed))] == []


def test_the_builder_folds_as_it_goes():
    function = Module().add_function("f", I64, [I64])
    build = FoldingBuilder(function.add_block())
    [x] = function.params
    assert build.sub(build.add(x, 5), 5) is x
    assert build.mul(build.constant(I64, 6), 7).aux == 42
    assert build.mul(x, 8).op is ops.SHL


@pytest.mark.parametrize("operation", ["udiv", "sdiv"])
def test_every_division_of_bytes(operation):
    def number(bits):
        return signed(bits, I8.bits) if operation == "sdiv" else bits

    divisors = range(2, 255)
    text = "".join(
        f"define i8 @by{d}(i8 %x) {{\n%r = {operation} i8 %x, {d}\nret i8 %r\n}}\n" for d in divisors
    )
    optimized = Optimizer(jitney.parse(text), targets.machine(), passes=["divide"]).optimized_module()
    assert operation not in str(optimized)
    sandbox = Sandbox(optimized)
    for divisor in divisors:
        quotients = [sandbox.call(f"by{divisor}", x) for x in range(256)]
        assert quotients == [int(number(x) / number(divisor)) & 0xFF for x in range(256)], divisor
