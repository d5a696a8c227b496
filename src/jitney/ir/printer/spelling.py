"""How LLVM's text spells names, strings, constants, flags and attributes."""

from __future__ import annotations

from jitney.files import encode_text
from jitney.ir import flags, ops, softfloat
from jitney.ir.floats import bits_to_float
from jitney.ir.types import DOUBLE, FP128, HALF, I1, X86_FP80
from jitney.ir.values import signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.ir.attributes import Passing
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789$._-")
_ESCAPED = [chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in range(256)]

_WRAPPING = {flags.NUW: "nuw", flags.NSW: "nsw"}
_OPERATION_FLAGS = {
    **dict.fromkeys((ops.ADD, ops.SUB, ops.MUL, ops.SHL, ops.TRUNC), _WRAPPING),
    **{op: {flags.EXACT: "exact"} for op in (ops.UDIV, ops.SDIV, ops.LSHR, ops.ASHR)},
    **{op: {flags.NON_NEGATIVE: "nneg"} for op in (ops.ZEXT, ops.UITOFP)},
    ops.OR: {flags.DISJOINT: "disjoint"},
    ops.PTR_ADD: {flags.INBOUNDS: "inbounds"},
}
_FAST_MATH = {
    flags.REASSOCIATE: "reassoc", flags.NO_NANS: "nnan", flags.NO_INFINITIES: "ninf",
    flags.NO_SIGNED_ZEROS: "nsz", flags.RECIPROCAL: "arcp", flags.CONTRACT: "contract",
    flags.APPROXIMATE: "afn",
}  # fmt: skip
_NEVER_FAST = (
    ops.FPTRUNC, ops.FPEXT, ops.SITOFP, ops.BITCAST, ops.FREEZE, ops.EXTRACT_VALUE, ops.EXTRACT_LANE,
    ops.INSERT_LANE, ops.SHUFFLE, ops.SPLAT,
)  # fmt: skip
_RESULT_FACTS = {flags.NOALIAS: "noalias", flags.NONNULL: "nonnull"}
_PARAMETER_FACTS = _RESULT_FACTS | {flags.NOCAPTURE: "nocapture", flags.READ_ONLY: "readonly"}
_FUNCTION_FACTS = {
    flags.ALWAYS_INLINE: "alwaysinline", flags.COLD: "cold", flags.NO_INLINE: "noinline",
    flags.NO_RETURN: "noreturn", flags.NO_UNWIND: "nounwind", flags.RETURNS_TWICE: "returns_twice",
    flags.WILL_RETURN: "willreturn",
}  # fmt: skip


def quoted(text: str | bytes) -> str:
    data = encode_text(text) if isinstance(text, str) else text
    return '"' + "".join(map(_ESCAPED.__getitem__, data)) + '"'


def identifier(name: str) -> str:
    return name if name and _NAME_CHARACTERS.issuperset(name) and not name[0].isdigit() else quoted(name)


def mangled(type: Type) -> str:
    """The type as a suffix of an intrinsic's name."""
    if type.is_vector:
        return f"v{type.count}{mangled(type.lane)}"
    return "p0" if type.is_ptr else f"f{type.bits}" if type.is_float else type.name


def constant_text(type: Type, bits: Any) -> str:
    if type.is_int:
        return ("true" if bits else "false") if type is I1 else str(signed(bits, type.bits))
    if type.is_float:
        return _float_text(type, bits)
    if type.is_ptr:
        return f"inttoptr (i64 {bits} to ptr)" if bits else "null"
    if not any(bits):
        return "zeroinitializer"
    if type.is_vector and type.count > 1 and len(set(bits)) == 1 and not type.lane.is_ptr:
        return f"splat ({type.lane} {constant_text(type.lane, bits[0])})"
    members = [type.member(index) for index in range(type.count)]
    text = ", ".join([f"{member} {constant_text(member, part)}" for member, part in zip(members, bits)])
    if type.is_struct:
        return f"<{{ {text} }}>" if type.packed else f"{{ {text} }}"
    return f"<{text}>" if type.is_vector else f"[{text}]"


def _float_text(type: Type, bits: int) -> str:
    if type is HALF:
        return f"0xH{bits:04X}"
    if type is X86_FP80:
        return f"0xK{bits:020X}"
    if type is FP128:
        return f"0xL{bits & (1 << 64) - 1:016X}{bits >> 64:016X}"
    if not softfloat.format_of(type).is_finite(bits):
        return f"0x{softfloat.convert(bits, type, DOUBLE, quieten=False):016X}"
    text = repr(bits_to_float(bits, type))
    return text if "." in text else text.replace("e", ".0e")


def _words(table: dict[int, str], bits: int) -> str:
    return "".join([" " + word for bit, word in table.items() if bits & bit]) if bits else ""


# Each of the functions below gives words that have a space before them, or nothing.


def operation_flags(value: Value) -> str:
    op = value.op
    if op in _OPERATION_FLAGS:
        return _words(_OPERATION_FLAGS[op], value.flags)
    if op is not ops.FCMP and (not value.type.lane.is_float or op in _NEVER_FAST):
        return ""
    return " fast" if value.flags & flags.FAST == flags.FAST else _words(_FAST_MATH, value.flags)


def convention(facts: int) -> str:
    return " win64cc" if facts & flags.WINDOWS else ""


def non_negative_range(type: Type) -> str:
    return f"{type} 0, {-(1 << (type.bits - 1))}"


def value_attributes(type: Type, passing: Passing, facts: int, is_result: bool = False) -> str:
    """Those of a parameter, an argument or a result."""
    text = ""
    if type.is_ptr:
        text = _words(_RESULT_FACTS if is_result else _PARAMETER_FACTS, facts)
    elif type.is_int and type is not I1 and facts & flags.NON_NEGATIVE:
        text = f" range({non_negative_range(type)})"
    if passing.pointee is not None:
        return f"{text} {passing.kind}({passing.pointee}) align {passing.align or passing.pointee.align}"
    if passing.align:
        return f"{text} alignstack({passing.align})"
    return f"{text} {passing.kind}" if passing.kind else text


def function_attributes(facts: int) -> str:
    text = _words(_FUNCTION_FACTS, facts & ~flags.ALWAYS_INLINE if facts & flags.NO_INLINE else facts)
    access = "read" if facts & flags.READ_ONLY else "readwrite"
    if facts & flags.NO_MEMORY:
        return f"{text} memory(none)"
    if facts & flags.ARGUMENT_MEMORY:
        return f"{text} memory(argmem: {access})"
    return f"{text} memory(read)" if facts & flags.READ_ONLY else text
