"""Definitions in plain LLVM IR of the `@jitney.*` operations, so that LLVM can run a printed module.

jitney's own reader skips them, and turns the calls back into operations.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.printer.spelling import constant_text, mangled
from jitney.ir.types import DOUBLE, FLOAT, FP128, HALF, I1, X86_FP80, integer
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_FAIL_UNLESS_FINE = """br i1 %fine, label %done, label %fail
fail:
  call void %a{handler}({passed})
  unreachable
done:"""

_CHECKED = f"""%pair = call {{{{ {{type}}, i1 }}}} @{{overflow}}({{type}} %a0, {{type}} %a1)
  %overflows = extractvalue {{{{ {{type}}, i1 }}}} %pair, 1
  %fine = xor i1 %overflows, true
  {_FAIL_UNLESS_FINE}
  %result = extractvalue {{{{ {{type}}, i1 }}}} %pair, 0
  ret {{type}} %result"""

_WRAPPED = """%negative = icmp slt {type} %a0, zeroinitializer
  %wrapped = add {type} %a0, %a1
  %result = select {mask} %negative, {type} %wrapped, {type} %a0"""

_FLOORED = """%rest = srem {type} %a0, %a1
  %signs = xor {type} %rest, %a1
  %opposed = icmp slt {type} %signs, zeroinitializer
  %inexact = icmp ne {type} %rest, zeroinitializer
  %adjust = and {mask} %opposed, %inexact
  """

_HIGH_HALF = """%left = {extend} {type} %a0 to {wide}
  %right = {extend} {type} %a1 to {wide}
  %product = mul {wide} %left, %right
  %high = lshr {wide} %product, {width}
  %result = trunc {wide} %high to {type}
  ret {type} %result"""

_BODIES = {
    ops.CHECK: _FAIL_UNLESS_FINE.replace("%fine", "%a0") + "\n  ret void",
    ops.CHECKED_ADD: _CHECKED,
    ops.CHECKED_SUB: _CHECKED,
    ops.CHECKED_MUL: _CHECKED,
    ops.CHECKED_INDEX: f"""{_WRAPPED}
  %fine = icmp ult i64 %result, %a1
  {_FAIL_UNLESS_FINE}
  ret i64 %result""",
    ops.WRAP_INDEX: _WRAPPED + "\n  ret {type} %result",
    ops.THROW: "call void %a0({passed})\n  unreachable",
    ops.POLL: """%flag = load volatile i32, ptr %a0
  %raised = icmp ne i32 %flag, 0
  br i1 %raised, label %serve, label %done
serve:
  %answer = call i32 %a1({passed})
  %result = icmp ne i32 %answer, 0
  ret i1 %result
done:
  ret i1 false""",
    ops.FLOOR_DIV: _FLOORED
    + """%quotient = sdiv {type} %a0, %a1
  %lower = sub {type} %quotient, {one}
  %result = select {mask} %adjust, {type} %lower, {type} %quotient
  ret {type} %result""",
    ops.FLOOR_MOD: _FLOORED
    + """%other = add {type} %rest, %a1
  %result = select {mask} %adjust, {type} %other, {type} %rest
  ret {type} %result""",
    ops.UMUL_HIGH: _HIGH_HALF,
    ops.SMUL_HIGH: _HIGH_HALF,
}
_OVERFLOW_TESTS = {
    ops.CHECKED_ADD: ops.SADD_OVERFLOWS,
    ops.CHECKED_SUB: ops.SSUB_OVERFLOWS,
    ops.CHECKED_MUL: ops.SMUL_OVERFLOWS,
}
_LIBRARY_SUFFIXES = {HALF: "f16", FLOAT: "f", DOUBLE: "", X86_FP80: "l", FP128: "f128"}


def function_name(value: Value) -> str:
    """One name for each combination of types."""
    stem = f"jitney.math.{value.aux}" if value.op is ops.MATH else value.op.name
    types = [value.type] if value.type.bits and value.op is not ops.POLL else []
    if value.op in ops.HANDLER_POSITION:
        types += [arg.type for arg in value.args[ops.HANDLER_POSITION[value.op] + 1 :]]
    return ".".join([stem, *map(mangled, types)])


def definition(value: Value, declarations: dict[str, str]) -> str:
    """The function for this instruction to call. What that calls in turn is added to `declarations`."""
    op, type = value.op, value.type
    params = [f"{arg.type} %a{index}" for index, arg in enumerate(value.args)]
    if op is ops.MATH:
        body = _library_calls(value.aux, type, len(params), declarations)
    else:
        handler = ops.HANDLER_POSITION.get(op, len(params))
        passed = params[handler + 1 :] + (params[:2] if op is ops.CHECKED_INDEX else [])
        words = {"type": type, "mask": type.with_lane(I1), "handler": handler, "passed": ", ".join(passed)}
        if op in _OVERFLOW_TESTS:
            name = words["overflow"] = f"{_OVERFLOW_TESTS[op].name}.{type}"
            declarations[name] = f"declare {{ {type}, i1 }} @{name}({type}, {type})"
        if type.lane.is_int:
            wide = words["wide"] = type.with_lane(integer(2 * type.lane.bits))
            words["one"] = constant_text(type, constant(type, 1).aux)
            words["width"] = constant_text(wide, constant(wide, type.lane.bits).aux)
            words["extend"] = "sext" if op is ops.SMUL_HIGH else "zext"
        body = _BODIES[op].format_map(words)
    return f"define internal {type} @{function_name(value)}({', '.join(params)}) {{\n  {body}\n}}"


def _library_calls(function: str, type: Type, arity: int, declarations: dict[str, str]) -> str:
    lane = type.lane
    name = function + _LIBRARY_SUFFIXES[lane]
    declarations[name] = f"declare {lane} @{name}({', '.join([lane.name] * arity)})"
    if not type.is_vector:
        args = ", ".join([f"{lane} %a{index}" for index in range(arity)])
        return f"%result = call {lane} @{name}({args})\n  ret {lane} %result"
    lines, result = [], "poison"
    for at in range(type.count):
        lines += [f"%a{index}.{at} = extractelement {type} %a{index}, i64 {at}" for index in range(arity)]
        args = ", ".join([f"{lane} %a{index}.{at}" for index in range(arity)])
        lines.append(f"%lane.{at} = call {lane} @{name}({args})")
        lines.append(f"%result.{at} = insertelement {type} {result}, {lane} %lane.{at}, i64 {at}")
        result = f"%result.{at}"
    return "\n  ".join([*lines, f"ret {type} {result}"])
