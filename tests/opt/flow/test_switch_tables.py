"""Random switches that pick constants, as machine code, beside what their cases say."""

import random

import pytest

import jitney
from jitney import targets
from jitney.opt.driver import Optimizer


def random_switch(rng):
    """Returns a function's text, and the same function in Python."""
    bits, result_bits = rng.choice([8, 32, 64]), rng.choice([1, 8, 16, 32, 64])
    first, span = rng.randrange(-128, 20), rng.choice([4, 9, 40, 64, 65, 100])
    most = rng.choice([2, 1 << result_bits])
    cases = rng.sample(range(first, first + span), rng.randrange(2, span + 1))
    picks = {case: (rng.randrange(most), rng.randrange(300)) for case in cases}
    default = rng.choice([None, rng.randrange(most)])  # None: the second argument
    result = f"i{result_bits}"
    arms = "".join(f"case{index}:\n  br label %join\n" for index in range(len(cases)))

    def column(place):
        return ", ".join(f"[{picks[case][place]}, %case{index}]" for index, case in enumerate(cases))

    text = f"""
define i64 @f(i{bits} %x, {result} %other) {{
entry:
  switch i{bits} %x, label %join [{" ".join(f"i{bits} {case}, label %case{index}" for index, case in enumerate(cases))}]
{arms}join:
  %a = phi {result} [{"%other" if default is None else default}, %entry], {column(0)}
  %b = phi i64 [1, %entry], {column(1)}
  %wide = {"bitcast" if result_bits == 64 else "zext"} {result} %a to i64
  %r = xor i64 %wide, %b
  ret i64 %r
}}"""

    def wanted(x):
        a, b = picks.get(x, (1 if default is None else default, 1))
        return a ^ b

    return text, wanted


@pytest.mark.parametrize("seed", range(40))
def test_a_switch_gives_its_cases(seed):
    text, wanted = random_switch(random.Random(seed))
    module = jitney.parse(text)
    if seed % 2:  # then the tables are symbols of the module too
        module = Optimizer(module, targets.machine()).optimized_module()
    with jitney.Engine() as engine:
        engine.add_module(module)
        compiled = engine.function("f")
        assert [compiled(x, True) % 2**64 for x in range(-128, 128)] == list(map(wanted, range(-128, 128)))
