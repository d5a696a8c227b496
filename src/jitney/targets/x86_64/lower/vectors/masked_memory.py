"""Masked loads and stores, gathers and scatters: which of them the processor has, and their selection."""

from __future__ import annotations

from jitney.codegen.code import MASK, VECTOR, Address, Demands
from jitney.codegen.legalize.vectors.known import is_zero
from jitney.ir import ops
from jitney.ir.values import zero
from jitney.targets.x86_64.isa.registers import Mask
from jitney.targets.x86_64.lower.units import K0, NAMES, XMM0
from jitney.targets.x86_64.lower.vectors.instructions import AVX, AVX2, AVX512, is_mask, suffix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import Virtual
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector
    from jitney.targets.x86_64.lower.vectors.instructions import Emitter

# A gather or scatter clears its mask as it goes, so the mask has a register that nothing else needs to keep.
_SPENT_MASKS = {MASK: K0 + 7, VECTOR: XMM0 + 15}
_LEAST_LEVELS = {ops.MASKED_LOAD: AVX, ops.MASKED_STORE: AVX, ops.GATHER: AVX2, ops.SCATTER: AVX512}


def lower_access(x: Emitter, value: Value) -> Value | None:
    op, args, type = value.op, list(value.args), value.type
    width = (type if type.is_vector else args[-2].type).lane.bits
    is_indexed = op is ops.GATHER or op is ops.SCATTER
    if x.level < _LEAST_LEVELS[op] or (width < 32 and (is_indexed or x.level < AVX512)):
        return None
    if op is ops.MASKED_LOAD and x.level < AVX512 and args[2].op is not ops.UNDEF and not is_zero(args[2]):
        loaded = x.build.keep(op, type, [*args[:2], zero(type)], value.aux)  # the other lanes become zero
        return x.build.on_registers(ops.SELECT, type, [args[1], loaded, args[2]])
    return x.build.keep(op, type, args, value.aux)


def select_load(s: X86Selector, value: Value) -> None:
    pointer, mask, others = value.args
    type, result = value.type, s.reg(value)
    address = s.address(pointer, type.size)
    if not is_mask(mask.type):
        s.define("vmaskmovp" + "sd"[type.lane.bits == 64], type.size, result, s.reg(mask), address)
    elif others.op is ops.UNDEF or is_zero(others):
        s.define(f"vmovdqu{type.lane.bits}", type.size, result, address, [s.reg(mask), "z"])
    else:
        s.update(f"vmovdqu{type.lane.bits}", type.size, result, s.reg(others), address, [s.reg(mask)])


def select_store(s: X86Selector, value: Value) -> None:
    pointer, data, mask = value.args
    type = data.type
    address = s.address(pointer, type.size)
    if is_mask(mask.type):
        s.effect(f"vmovdqu{type.lane.bits}", type.size, address, s.reg(data), [s.reg(mask)])
    else:
        s.effect("vmaskmovp" + "sd"[type.lane.bits == 64], type.size, address, s.reg(mask), s.reg(data))


def select_indexed(s: X86Selector, value: Value) -> None:
    base, indices, *rest = value.args
    is_gather = value.op is ops.GATHER
    mask, data = rest if is_gather else rest[::-1]
    count, lane = min(indices.type.count, data.type.count), data.type.lane
    size, index_size = max(count * lane.size, 16), max(count * indices.type.lane.size, 16)
    name = f"v{'p' * lane.is_int}{'gather' if is_gather else 'scatter'}{suffix(indices.type)}{suffix(lane)}"
    address = Address(lane.size, s.reg(base), _own_copy(s, indices, index_size), value.aux)
    spent = _own_copy(s, mask, 8 if is_mask(mask.type) else size)
    unit = _SPENT_MASKS[spent.bank]
    named = Mask(NAMES[size][unit]) if spent.bank == MASK else NAMES[size][unit]
    if is_gather:
        others = zero(data.type) if data.op is ops.UNDEF else data
        s.update(name, size, s.reg(value), s.loose(others), address, named)
    else:
        s.effect(name, size, address, s.reg(data), named)
    s.demand(Demands([(spent, unit)], clobbers=1 << unit, early=True))


def _own_copy(s: X86Selector, value: Value, size: int) -> Virtual:
    """A register of just this size, which no other operand shares."""
    source = s.loose(value)
    return s.copy(s.temp(source.bank, size), source)
