import pytest

import jitney
from jitney import targets
from jitney.cli.main import main
from jitney.ir import ops
from jitney.opt.driver import Optimizer
from jitney.opt.pipeline import AFTER_LLVM, PIPELINE
from tests.support.interpret import Sandbox
from tests.support.oracles import ROOT

SMALL = """
define internal i32 @double(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}
define i32 @f(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  %r = call i32 @double(i32 %y)
  ret i32 %r
}
"""


def operations(module, name="f", **options):
    function = Optimizer(module, targets.machine(), **options).optimized(module.globals[name])
    return {value.op for block in function.blocks for value in block.values}


def test_the_table_keeps_its_own_rules():
    names = {row.name for row in PIPELINE}
    assert names >= AFTER_LLVM
    earlier = set()
    for row in PIPELINE:
        for name, reason in row.after.items():
            assert name in earlier, f"{row.name} must follow {name}: {reason}"
        assert earlier.issuperset(row.triggers), row.name
        earlier.add(row.name)


def test_every_pass_is_described():
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("optimizer.md", "loops.md"))
    assert [row.name for row in PIPELINE if f"`{row.name}`" not in manual] == []


def test_the_module_never_changes():
    module = jitney.parse(SMALL)
    before = str(module)
    assert operations(module) == {ops.ADD, ops.RETURN}
    assert str(module) == before


def test_passes_can_be_left_out(monkeypatch):
    module = jitney.parse(SMALL)
    assert ops.CALL in operations(module, skip=["inline"])
    assert ops.ALLOCA in operations(module, level=0)
    assert ops.ALLOCA in operations(module, limit=1)
    monkeypatch.setenv("JITNEY_SKIP_PASSES", "inline,sink")
    assert ops.CALL in operations(module)


def test_an_opaque_callee_proves_nothing():
    module = jitney.parse(SMALL)
    assert ops.CALL in operations(module, opaque=[module.globals["double"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": ["nope"]}, "no pass"),
        ({"skip": ["layout"]}, "cannot be skipped"),
        ({"stress": ["x"]}, "no stress"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(jitney.Error, match=message):
        operations(jitney.parse(SMALL), **options)


def test_a_large_callee_is_not_even_read():
    steps = "".join(f"  %v{n + 1} = mul i32 %v{n}, %v{n}\n" for n in range(2000))
    module = jitney.parse(
        SMALL.replace("  %r = add i32 %x, %x\n", f"  %v0 = add i32 %x, 1\n{steps}  %r = add i32 %v2000, 1\n")
    )
    assert ops.CALL in operations(module)
    assert module.globals["double"].reader is not None


def test_a_deep_call_graph_needs_no_recursion():
    depth = 1500
    step = "define i32 @f{0}(i32 %x) {{\n%y = call i32 @f{1}(i32 %x)\n%r = add i32 %y, 1\nret i32 %r\n}}\n"
    text = (
        "".join(step.format(n, n + 1) for n in range(depth))
        + f"define i32 @f{depth}(i32 %x) {{\nret i32 %x\n}}"
    )
    assert operations(jitney.parse(text), "f0") == {ops.ADD, ops.RETURN}


def test_a_long_chain_of_blocks_needs_no_recursion():
    count = 1500
    link = (
        "b{0}:\n%x{0} = load i32, ptr %slot\n%c{0} = icmp eq i32 %x{0}, %n\n%y{0} = add i32 %x{0}, %step\n"
        "store i32 %y{0}, ptr %slot\nbr i1 %c{0}, label %b{2}, label %b{1}\n"
    )
    module = jitney.parse(
        "define i32 @f(i32 %n, i32 %step) {\n%slot = alloca i32\nstore i32 0, ptr %slot\nbr label %b0\n"
        + "".join(link.format(n, n + 1, count) for n in range(count))
        + f"b{count}:\n%r = load i32, ptr %slot\nret i32 %r\n}}"
    )
    assert Sandbox(Optimizer(module, targets.machine()).optimized_module()).call("f", 700, 1) == 701


def test_a_rule_that_peels_a_long_chain_needs_no_deep_recursion():
    count = 600
    link = "%a{1} = add i32 %x, %a{0}\n%b{1} = add i32 %x, %b{0}\n"
    module = jitney.parse(
        "define i32 @f(i32 %x, i32 %a0, i32 %b0) {\n"
        + "".join(link.format(n, n + 1) for n in range(count))
        + f"%r = sub i32 %a{count}, %b{count}\nret i32 %r\n}}"
    )
    assert Sandbox(Optimizer(module, targets.machine()).optimized_module()).call("f", 3, 9, 2) == 7


def test_the_command(tmp_path, capfd):
    source = tmp_path / "small.ll"
    source.write_text(SMALL)
    assert main(["opt", str(source), "--print-after-all", "-time-passes", "--verify-each", "--remarks"]) == 0
    output, errors = capfd.readouterr()
    assert "call" not in output
    assert "; after inline" in errors
    assert "small.ll:10: inlined: double" in errors
    assert "total" in errors
    assert main(["opt", str(source), "--passes=build-ssa", "-o", str(tmp_path / "out.ll")]) == 0
    assert "call i32 @double(i32 %x)" in (tmp_path / "out.ll").read_text()
    assert main(["opt", "-O0", "--print-passes"]) == 0
    assert capfd.readouterr().out.split() == ["weigh", "layout"]
    assert main(["opt", str(source), "--passes=nope"]) == 1
    assert "no pass called 'nope'" in capfd.readouterr().err
