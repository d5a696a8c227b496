"""The verifier notices each way in which a pass can break a function."""

import pytest

import jitney
from jitney.ir import ops
from jitney.ir.dominators import dominators
from jitney.ir.type_rules import TESTS
from jitney.ir.types import I8, I32
from jitney.ir.values import Value, constant
from jitney.ir.verifier import verify_function

DIAMOND = """define i32 @f(i32 %x, i1 %c) {
entry:
  %a = add i32 %x, 1
  br i1 %c, label %side, label %join
side:
  %b = mul i32 %a, %a
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %b, %side ]
  ret i32 %r
}"""


BREAKAGES = {
    "not defined on every path": lambda f, entry, side, join: join.values[0].set_arg(0, side.values[0]),
    "%b is used where": lambda f, entry, side, join: join.phis[0].set_args(join.phis[0].args[::-1]),
    "for each predecessor": lambda f, entry, side, join: join.phis[0].remove_arg(0),
    "2 integer operands": lambda f, entry, side, join: side.values[0].set_arg(1, constant(I8, 1)),
    "do not fit": lambda f, entry, side, join: side.values[0].set_arg(1, Value(ops.CONST, I32, [], -1)),
    "was erased": lambda f, entry, side, join: entry.values[0].erase(),
    "does not list it as a user": lambda f, entry, side, join: entry.values[0].users.clear(),
    "lists a user": lambda f, entry, side, join: f.params[0].users.update({side.values[0]: None}),
    "no terminator": lambda f, entry, side, join: side.values.pop(),
    "cannot have 1 successors": lambda f, entry, side, join: entry.succs.pop(),
    "does not list it": lambda f, entry, side, join: side.preds.clear(),
    "names another block": lambda f, entry, side, join: side.values.insert(0, entry.values.pop(0)),
    "cached dominators": lambda f, entry, side, join: dominators(f).parent.update({join: side}),
}


@pytest.mark.parametrize("words", BREAKAGES)
def test_breakage(words):
    function = jitney.parse(DIAMOND, "in.ll").globals["f"]
    verify_function(function)
    BREAKAGES[words](function, *function.blocks)
    with pytest.raises(jitney.VerifyError, match=rf"in\.ll:\d+: in @f: .*{words}"):
        verify_function(function)


def test_every_instruction_has_a_typing_rule():
    unruled = {op for op in vars(ops).values() if isinstance(op, ops.Op)} - set(TESTS)
    assert unruled == {ops.CONST, ops.UNDEF, ops.GLOBAL, ops.PARAM, ops.DEAD}
