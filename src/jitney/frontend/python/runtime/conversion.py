"""Converting a value to the type that a signature declares for it."""

from __future__ import annotations

from jitney.frontend.python import types, values
from jitney.frontend.python.values import Typed
from jitney.ir.types import I1, I64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.types import PyType
    from jitney.ir.builder import Builder
    from jitney.ir.types import Type
    from jitney.ir.values import Value


def convert(build: Builder, value: Typed, type: PyType) -> Typed:
    """As a C cast would. A number only ever goes to its own kind or a higher one."""
    old = value.type
    if old is not type and isinstance(old, types.Tuple) and isinstance(type, types.Tuple):
        return values.combine(
            type, [convert(build, *pair) for pair in zip(values.members(value), type.members)]
        )
    if old is type or not (isinstance(old, types.Number) and isinstance(type, types.Number)):
        return values.widen(build, value, type)
    parts = [_convert_part(build, part, type.parts[0], old.kind == "i") for part in value.parts]
    if len(parts) < len(type.parts):
        parts.append(build.constant(type.parts[1], 0.0))
    return Typed(type, parts)


def _convert_part(build: Builder, part: Value, type: Type, signed: bool) -> Value:
    if type.is_int:
        return build.resize(part, type, signed)
    if part.type.is_float:
        return build.fptrunc(part, type) if type.bits < part.type.bits else build.fpext(part, type)
    if signed:
        return build.sitofp(part, type)
    return build.uitofp(build.zext(part, I64) if part.type is I1 else part, type)
