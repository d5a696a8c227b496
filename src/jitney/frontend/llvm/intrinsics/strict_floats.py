"""`llvm.experimental.constrained.*`: float operations in code that changes the rounding mode or tests exceptions.

Each becomes the ordinary operation, with its operands and result passed through volatile memory. The optimizer
can then neither work it out ahead of time, nor drop it, nor move it past a call such as `fesetround`.
"""

from __future__ import annotations

from jitney.frontend.llvm.intrinsics.common import CONSTRAINED, Call, expand_intrinsic
from jitney.frontend.llvm.operations import BINARY, CASTS
from jitney.frontend.llvm.types import METADATA
from jitney.ir import ops
from jitney.ir.attributes import Signature
from jitney.ir.flags import NO_UNWIND, VOLATILE
from jitney.ir.types import DOUBLE, FLOAT, FP128, I64, X86_FP80

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.body import Body
    from jitney.ir.types import Type
    from jitney.ir.values import Value

LIBRARY_SUFFIXES = {FLOAT: "f", DOUBLE: "", X86_FP80: "l", FP128: "f128"}
# The ordinary operations for these assume the usual rounding mode, or raise other flags than C's functions.
_LEFT_TO_LIBRARY = {"minnum": "fmin", "maxnum": "fmax"} | {
    name: name for name in ("floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint")
}
_TO_INTEGER = ("lrint", "llrint", "lround", "llround")


def hidden(body: Body, value: Value) -> Value:
    slot = body.alloca(value.type)
    body.store(slot, value, None, VOLATILE)
    return body.load(value.type, slot, None, VOLATILE)


def _call_library(body: Body, word: str, result: Type, args: list[Value]) -> Value | None:
    name, wanted = (word, I64) if word in _TO_INTEGER else (_LEFT_TO_LIBRARY.get(word), args and args[0].type)
    if not name or not args or args[0].type not in LIBRARY_SUFFIXES or result is not wanted:
        return None
    signature = Signature(result, [arg.type for arg in args])
    callee = body.function.module.outside_function(
        name + LIBRARY_SUFFIXES[args[0].type], signature, NO_UNWIND
    )
    return body.call(callee, args, signature)


def _signal_if_unordered(body: Body, left: Value, right: Value) -> None:
    """`<` raises "invalid" for any NaN, as zero times infinity does."""
    type = left.type.with_lane(DOUBLE)
    zero, infinity = body.constant(type, 0.0), body.constant(type, float("inf"))
    factor = hidden(body, body.select(body.fcmp("uno", left, right), infinity, zero))
    hidden(body, body.fmul(factor, hidden(body, zero)))


def expand_constrained(body: Body, call: Call) -> Value | None:
    name = call.name.removeprefix(CONSTRAINED)
    word = name.partition(".")[0]
    args = [hidden(body, arg) for arg in call.args if arg.type is not METADATA]
    words = [arg.aux for arg in call.args if arg.type is METADATA]
    if found := _call_library(body, word, call.result, args):
        return found
    if word in BINARY:
        result = body.emit(BINARY[word], call.result, args)
    elif word in CASTS and word != "trunc":  # which here rounds, and is not the instruction
        result = body.emit(CASTS[word], call.result, args)
    elif word in ("fcmp", "fcmps") and words:
        result = body.emit(ops.FCMP, call.result, args, words[0])
        if word == "fcmps" and len(args) == 2 and args[0].type is args[1].type and args[0].type.lane.is_float:
            _signal_if_unordered(body, *args)
    elif word != "experimental":
        result = expand_intrinsic(body, f"llvm.{name}", call.result, args, 0, call.prototype)
    else:
        return None
    return hidden(body, result) if result.type.bits else None
