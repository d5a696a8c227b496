"""The public builder turns mistakes into errors, and never into bad code."""

import pytest

import jitney
from jitney.ir import I32, I64, Builder, Module


def begin():
    function = Module().add_function("f", I64, [I64])
    return function, Builder(function.add_block()), function.params[0]


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (
            lambda build, x: build.store(x, build.alloca(I64)),
            jitney.VerifyError,
            "in @f: store needs a pointer",
        ),
        (lambda build, x: build.add(x, build.constant(I32, 1)), jitney.VerifyError, r"has \(i64, i32\)"),
        (lambda build, x: build.icmp("<", x, 0), jitney.VerifyError, "needs a predicate"),
        (lambda build, x: build.sub(0, x), TypeError, "sub needs a value, not 0"),
        (lambda build, x: build.ret(3), TypeError, "ret needs a value, not 3"),
    ],
)
def test_a_bad_instruction_is_refused_and_leaves_no_trace(mistake, kind, words):
    function, build, x = begin()
    with pytest.raises(kind, match=words):
        mistake(build, x)
    build.ret(build.mul(x, 2))
    with pytest.raises(jitney.VerifyError, match="add cannot follow ret"):
        build.add(x, x)
    with jitney.Engine() as engine:
        engine.add_module(function.module)
        assert engine.function("f")(21) == 42


@pytest.mark.parametrize("kind", ["lazy", "module", "interpreter"])
@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda build, x: build.add(x, 1), "has no terminator"),
        (lambda build, x: build.ret(), "declared to return"),
        (lambda build, x: build.ret(begin()[2]), "in no block of this function"),
    ],
)
def test_a_bad_function_can_be_printed_but_not_run(mistake, words, kind):
    function, build, x = begin()
    mistake(build, x)
    assert "define i64 @f" in str(function.module)
    with jitney.Engine(kind) as engine, pytest.raises(jitney.VerifyError, match=words):
        engine.add_module(function.module)
        engine.function("f")(1)
