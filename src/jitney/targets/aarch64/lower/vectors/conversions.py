"""Conversions between lanes of different kinds and widths. An instruction doubles or halves the width at most."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.registers import require, uncast, with_lane_bits
from jitney.ir import ops
from jitney.ir.types import DOUBLE, vector
from jitney.targets.aarch64.lower.vectors.arithmetic import long_views
from jitney.targets.aarch64.lower.vectors.instructions import half_view, mnemonic, view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.vectors.instructions import Emitter

NUMERIC = {
    ops.SITOFP: "scvtf", ops.UITOFP: "ucvtf", ops.FPTOSI: "fcvtzs", ops.FPTOUI: "fcvtzu",
    ops.FPTOSI_SAT: "fcvtzs", ops.FPTOUI_SAT: "fcvtzu",
}  # fmt: skip


def widen(neon: Emitter, name: str, type: Type, source: Value, *immediates: int) -> Value:
    """A widening instruction. If the source is an upper half that was moved down, its `2` form reads that in place."""
    moved = uncast(source)
    upper, operand = (
        ("2", moved.args[0]) if mnemonic(moved) == "ext" and moved.aux[2] == (8,) else ("", source)
    )
    return neon(name + upper, type, operand, *immediates, views=" ".join(long_views(type, upper)))


def narrow(neon: Emitter, name: str, type: Type, source: Value) -> Value:
    """A narrowing instruction, which fills the low half of its result."""
    return neon(name, type, source, views=f"{half_view(type)} {view(source.type)}")


def extend(neon: Emitter, value: Value) -> Value:
    source, name = value.args[0], "sshll" if value.op is ops.SEXT else "ushll"
    while source.type is not value.type:
        source = widen(neon, name, with_lane_bits(value.type, 2 * source.type.lane.bits), source, 0)
    return source


def truncate(neon: Emitter, value: Value) -> Value:
    source = value.args[0]
    while source.type is not value.type:
        source = narrow(neon, "xtn", with_lane_bits(value.type, source.type.lane.bits // 2), source)
    return source


def pack(neon: Emitter, value: Value) -> Value:
    return neon("uzp1", value.type, *value.args, views=view(value.type))


def change_format(neon: Emitter, value: Value) -> Value:
    if value.op is ops.FPEXT:
        return widen(neon, "fcvtl", value.type, value.args[0])
    return narrow(neon, "fcvtn", value.type, value.args[0])


def convert(neon: Emitter, value: Value) -> Value | None:
    """Between integers and floats, by way of 64-bit lanes if the widths differ."""
    build, op, source, type = neon.build, value.op, value.args[0], value.type
    before, after = source.type.lane, type.lane
    if before.bits == after.bits:
        return neon(NUMERIC[op], type, source)
    if op is ops.FPTOSI_SAT or op is ops.FPTOUI_SAT or (before.is_int and before.bits > after.bits):
        return None  # rounding twice would not do
    if before.bits > after.bits:
        return narrow(neon, "xtn", type, neon(NUMERIC[op], with_lane_bits(type, 64), source))
    if before.is_float:
        return neon(NUMERIC[op], type, require(build, ops.FPEXT, vector(DOUBLE, 2), [source]))
    extension = ops.SEXT if op is ops.SITOFP else ops.ZEXT
    return neon(NUMERIC[op], type, require(build, extension, with_lane_bits(type, 64), [source]))
