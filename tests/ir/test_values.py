import pytest

from jitney.ir import DOUBLE, I8, I32, I64, Builder, Module, array, integer, struct, vector
from jitney.ir.clone import copy_function
from jitney.ir.printer import print_function
from jitney.ir.values import constant


@pytest.fixture
def function():
    function = Module().add_function("f", I64, [I64, I64])
    build = Builder(function.add_block())
    x, y = function.params
    build.ret(build.add(build.mul(x, x), y))
    return function


def test_users_follow_every_change(function):
    x, y = function.params
    square, total, ending = function.blocks[0].values
    square.set_arg(0, y)
    assert [*x.users] == [square]
    assert [*y.users] == [total, square]
    square.replace(x)
    function.sweep()
    assert function.blocks[0].values == [total, ending]
    assert [*x.users] == [*y.users] == [total]


def test_a_copy_shares_nothing_that_changes(function):
    before = print_function(function)
    copy = copy_function(function)
    assert print_function(copy) == before
    copy.blocks[0].values[0].replace(copy.params[1])
    assert print_function(function) == before


@pytest.mark.parametrize(
    ("type", "size", "align"),
    [
        (integer(1), 1, 1),
        (integer(24), 4, 4),
        (integer(72), 16, 16),
        (vector(I32, 3), 16, 16),
        (struct([I8, DOUBLE, I8]), 24, 8),
        (struct([I8, DOUBLE], packed=True), 9, 1),
        (array(struct([I32, I8]), 3), 24, 4),
    ],
    ids=str,
)
def test_layout(type, size, align):
    assert (type.size, type.align) == (size, align)


def test_the_two_zeros_are_different_constants():
    assert Builder.constant(DOUBLE, 0.0) is not Builder.constant(DOUBLE, -0.0)
    assert constant(I8, -1) is constant(I8, 255)


def test_constants_that_nothing_holds_are_forgotten():
    type = integer(61)
    held = constant(type, 7)
    for bits in range(50_000):
        constant(type, bits)
    assert len(type.constants) <= 5000
    assert constant(type, 7) is held
