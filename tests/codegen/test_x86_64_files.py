"""Files of IR whose CHECK lines match the assembly, and whose RUN lines hold for the running code."""

import platform
from pathlib import Path

import pytest

import jitney
from jitney import targets
from jitney.targets.compile import compile_text
from tests.opt.harness import cases


@pytest.mark.parametrize("case", cases(Path(__file__).parent / "x86_64"), ids=str)
def test_file(case, monkeypatch):
    monkeypatch.setenv("JITNEY_STRESS", "verify")
    optimizer = case.optimizer()
    module = optimizer.module
    definitions = [optimizer.optimized(function) for function in module.functions() if function.is_defined]
    case.match(compile_text(module, definitions, optimizer.machine, 2, variant="intel"))
    if platform.machine() == "x86_64":
        for level in (0, 2):
            case.run(case.text, opt=level)
        monkeypatch.setenv("JITNEY_STRESS", "verify,registers")
        case.run(case.text, opt=2)


def test_a_vector_that_cannot_be_passed_whole_is_refused():
    module = jitney.parse(
        "declare void @g(<8 x float>)\n"
        "define void @f() {\ncall void @g(<8 x float> zeroinitializer)\nret void\n}"
    )
    with pytest.raises(jitney.CompileError, match="no registers of 256 bits"):
        compile_text(module, [module.globals["f"]], targets.machine("x86_64", "sandybridge"), 0)


def test_a_frame_past_the_limit_is_refused():
    module = jitney.parse(
        "declare void @g(ptr)\ndefine void @f() {\n%a = alloca [3000000000 x i8]\ncall void @g(ptr %a)\nret void\n}"
    )
    with pytest.raises(jitney.CompileError, match="the limit is 1 GiB"):
        compile_text(module, [module.globals["f"]], targets.machine("x86_64"), 0)


@pytest.mark.parametrize(
    ("assembly", "message"),
    [
        ('"frobnicate $0", "=r"', "frobnicate"),
        ('"", "=y"', "constraint 'y'"),
        ('"nop $3", "=r"', "no operand 3"),
        ('"nop $0", "={@ccz}"', "is a flag"),
        ('"nop ${0:h}", "={si}"', "no high byte"),
        ('"", "=r,r"', "one constraint for each operand"),
        ('"", "={st}"', "constraint '{st}' for i32"),
    ],
)
def test_bad_inline_assembly_is_located(assembly, message):
    module = jitney.parse(f"define i32 @f() {{\n  %r = call i32 asm {assembly}()\n  ret i32 %r\n}}")
    with pytest.raises(jitney.CompileError, match=message) as caught:
        compile_text(module, [module.globals["f"]], targets.machine("x86_64"), 0)
    assert caught.value.line == 2
