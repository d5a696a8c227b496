"""`llvm.experimental.constrained.*`: float operations in code that changes the rounding mode or tests exceptions.

Each becomes the ordinary operation, with its operands and result passed through volatile memory. The optimizer
can then neither work it out ahead of time, nor drop it, nor move it past a call such as `fesetround`.
"""

from __future__ import annotations

from jitney.frontend.llvm.intrinsics.common import CONSTRAINED, Call, expand_intrinsic
from jitney.frontend.llvm.operations import BINARY, CASTS
from jitney.frontend.llvm.types import METADATA
from jitney.ir import ops
from jitney.ir.flags import VOLATILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.body import Body
    from jitney.ir.values import Value


def hidden(body: Body, value: Value) -> Value:
    slot = body.alloca(value.type)
    body.store(slot, value, None, VOLATILE)
    return body.load(value.type, slot, None, VOLATILE)


def expand_constrained(body: Body, call: Call) -> Value | None:
    name = call.name.removeprefix(CONSTRAINED)
    word = name.partition(".")[0]
    args = [hidden(body, arg) for arg in call.args if arg.type is not METADATA]
    words = [arg.aux for arg in call.args if arg.type is METADATA]
    if word in BINARY:
        result = body.emit(BINARY[word], call.result, args)
    elif word in CASTS:
        result = body.emit(CASTS[word], call.result, args)
    elif word in ("fcmp", "fcmps") and words:
        result = body.emit(ops.FCMP, call.result, args, words[0])
    elif word != "experimental":
        result = expand_intrinsic(body, f"llvm.{name}", call.result, args, 0, call.prototype)
    else:
        return None
    return hidden(body, result) if result.type.bits else None
