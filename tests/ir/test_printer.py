"""LLVM runs a printed module, managed operations and all, and gets what the interpreter gets."""

import pytest

import jitney
from fuzz.ir.programs import INPUTS, make_case
from jitney.ir import Builder, Module, ops
from jitney.ir.attributes import Signature
from jitney.ir.printer import function_lines
from jitney.ir.types import DOUBLE, I32
from tests.support.oracles import run_tool

MAIN = f"""
@format = constant [6 x i8] c"%llu\\0A\\00"
declare i32 @printf(ptr, ...)
define i32 @main() {{
  %result = call i64 @run(i64 {INPUTS[0][0]}, i64 {INPUTS[0][1]})
  call i32 (ptr, ...) @printf(ptr @format, i64 %result)
  ret i32 0
}}"""


@pytest.mark.parametrize("seed", range(8))
def test_random_modules(seed):
    text, (results, *_) = make_case(seed, ("managed", "floats", "aggregates", "loops", "calls"))
    assert str(jitney.parse(text)) == text
    assert int(run_tool("lli-19", "-O0", stdin=(text + MAIN).encode())) == results[0]


def test_callees_outside_the_module_are_declared(tmp_path):
    module = Module()
    main = module.add_function("main", I32, [])
    build = Builder(main.add_block("odd name"))
    root = build.emit(ops.MATH, DOUBLE, [build.constant(DOUBLE, -343.5)], "cbrt")
    absolute = module.outside_function("abs", Signature(I32, [I32]))
    build.ret(build.sub(build.call(absolute, [build.fptosi(root, I32)]), 7))
    run_tool("lli-19", stdin=str(module).encode())
    assert jitney.parse(str(module)).globals["main"].blocks[0].values[0].aux == "cbrt"


def test_each_line_knows_its_instruction():
    function = jitney.parse("define i32 @f(i32 %x) { %y = add i32 %x, 1 ret i32 %y }").globals["f"]
    add, ret = function.blocks[0].values
    assert [pair for pair in function_lines(function) if pair[1]] == [
        ("  %y = add i32 %x, 1", add),
        ("  ret i32 %y", ret),
    ]
