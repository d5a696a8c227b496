"""Encode x86-64 instructions.

    [segment] [67] [prefixes] [REX | VEX | EVEX] opcode [ModRM [SIB] [displacement]] [immediates]

`selection` has already fixed the prefixes and the opcode. What is left is to spread the register
numbers over their fields: three bits in ModRM, SIB or the opcode, and the rest in REX, VEX or EVEX.
See Intel's Software Developer's Manual, volume 2, chapter 2.
"""

from __future__ import annotations

from jitney.mc.operands import Expression, Label, Memory, Register
from jitney.mc.target import EncodingError
from jitney.targets.x86_64.isa import fields, slots
from jitney.targets.x86_64.isa.forms import VEX
from jitney.targets.x86_64.isa.registers import HIGH_BYTE, RSP, Mask, Rounding
from jitney.targets.x86_64.isa.selection import choose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.mc.buffer import SectionBuffer
    from jitney.mc.target import Field
    from jitney.targets.x86_64.isa.forms import Form
    from jitney.targets.x86_64.isa.selection import Choice

SEGMENT_PREFIXES = b"\x26\x2e\x36\x3e\x64\x65"
_SCALES = {1: 0x00, 2: 0x40, 4: 0x80, 8: 0xC0}
_NO_INDEX, _NO_BASE, _WITH_SIB = 4, 5, 4


def encode(buffer: SectionBuffer, mnemonic: str, operands: Any) -> None:
    """Append an instruction. The choice of form vouches for the type of each operand."""
    choice = choose(mnemonic, operands)
    form = choice.form
    if form.rm_at < 0:
        return _encode_without_modrm(buffer, choice, operands)
    data = buffer.data
    reg = operands[form.reg_at].number if form.reg_at >= 0 else form.row.digit
    rm = operands[form.rm_at]
    # The bits X and B, which extend the r/m field or the index and the base.
    extension = rm.number >> 3 if type(rm) is Register else _begin_address(data, rm, form.rm_at)
    rex = 0
    if form.scheme == VEX:
        if extension and type(rm) is Register:  # the short VEX has no bit B, so try another field
            if choice.twin and reg < 8:
                choice, reg, rm, extension = choice.twin, rm.number, operands[form.reg_at], 0
            elif choice.commutes and operands[1].number < 8:
                operands, rm, extension = (operands[0], rm, operands[1]), operands[1], 0
        data += _vex(choice, operands, reg, extension)
    elif form.scheme:
        data += _evex(choice, operands, reg, extension)
    else:
        rex = choice.rex | reg >> 3 << 2 | extension
        if choice.has_bytes:
            rex = _rex_for_bytes(operands, rex)
        data += choice.legacy
        if rex:
            data.append(0x40 | rex)
    data += choice.opcode
    if type(rm) is Register:
        data.append(0xC0 | (reg & 7) << 3 | rm.number & 7)
    else:
        _write_address(buffer, form, (reg & 7) << 3, rm, rex)
    if form.trailing:
        _write_trailing(buffer, form, operands)


def _encode_without_modrm(buffer: SectionBuffer, choice: Choice, operands: Any) -> None:
    form, data = choice.form, buffer.data
    if choice.is_relaxed:
        assert choice.twin
        short, long = choice.legacy + choice.opcode, choice.legacy + choice.twin.opcode
        return buffer.add_gap(fields.Branch(short, long, _branch_field(operands[0]), operands[0]))
    number = operands[form.opcode_at].number if form.opcode_at >= 0 else 0
    if form.scheme:
        data += _vex(choice, operands, 0, 0)
    else:
        rex = choice.rex | number >> 3
        if choice.has_bytes:
            rex = _rex_for_bytes(operands, rex)
        if form.trailing and form.trailing[0][1].role == slots.ADDRESS:
            _begin_address(data, operands[form.trailing[0][0]], form.trailing[0][0])
        data += choice.legacy
        if rex:
            data.append(0x40 | rex)
    data += choice.opcode
    data[-1] += number & 7
    if form.trailing:
        _write_trailing(buffer, form, operands)


def _rex_for_bytes(operands: Any, rex: int) -> int:
    """Byte registers 4 to 7 are ah to bh without a REX prefix, and spl to dil with one."""
    high = -1
    for at, operand in enumerate(operands):
        if type(operand) is Register and operand.size == 1 and operand.number >= 4:
            if operand in HIGH_BYTE:
                high = at
            else:
                rex |= 0x40
    if rex and high >= 0:
        raise EncodingError(
            f"'{operands[high]}' cannot be used in an instruction that needs a REX prefix", high
        )
    return rex


def _vex(choice: Choice, operands: Any, reg: int, extension: int) -> bytes:
    form = choice.form
    vvvv = operands[form.vvvv_at].number if form.vvvv_at >= 0 else 0
    last = (vvvv ^ 15) << 3 | form.length >> 5 << 2 | form.row.pp
    if extension or choice.is_long_vex:
        first = ((reg >> 3 << 2 | extension) ^ 7) << 5 | form.row.map
        return choice.legacy + bytes((0xC4, first, (form.w or 0) << 7 | last))
    return choice.legacy + bytes((0xC5, (reg < 8) << 7 | last))


def _evex(choice: Choice, operands: Any, reg: int, extension: int) -> bytes:
    form, rm = choice.form, operands[choice.form.rm_at]
    vvvv = operands[form.vvvv_at].number if form.vvvv_at >= 0 else 0
    last = form.length & 0x60  # the length field: 32 bytes are 1, 64 are 2
    if type(rm) is Memory:
        last |= bool(rm.broadcast) << 4
        vvvv |= rm.index.number & 16 if rm.index else 0
    for decoration in operands[len(form.slots) :]:
        if isinstance(decoration, Rounding):
            last = decoration.number << 5 | 0x10
        elif isinstance(decoration, Mask):
            last |= decoration.zeroing << 7 | decoration.register.number
    first = ((reg & 8) << 4 | extension << 5 | reg & 16) ^ 0xF0 | form.row.map
    second = (form.w or 0) << 7 | (~vvvv & 15) << 3 | 4 | form.row.pp
    return choice.legacy + bytes((0x62, first, second, last | (vvvv < 16) << 3))


def _begin_address(data: bytearray, memory: Memory, at: int) -> int:
    """Write the prefixes that an address needs, and return its bits X and B."""
    base, index = memory.base, memory.index
    if memory.segment:
        data.append(SEGMENT_PREFIXES[memory.segment.number])
    if index is None:
        if base is None:
            return 0
        if base.size == 8 and base.bank == "general":
            return base.number >> 3
    elif base and base.size == index.size == 8 and base.bank == index.bank == "general" and index is not RSP:
        return index.number >> 3 << 1 | base.number >> 3
    if _address_size(base, index, at) == 4:
        data.append(0x67)
    return (index.number >> 2 & 2 if index else 0) | (base.number >> 3 if base else 0)


def _address_size(base: Register | None, index: Register | None, at: int) -> int:
    if base and (
        base.size not in (4, 8) or base.bank not in (("general",) if index else ("general", "pointer"))
    ):
        raise EncodingError(f"'{base}' cannot be the base of this address", at)
    if index is None or index.bank == "vector":
        return base.size if base else 8
    is_usable = index.bank == "zero" or (index.bank == "general" and index.number != _NO_INDEX)
    if not is_usable or index.size not in ((base.size,) if base else (4, 8)):
        raise EncodingError(f"'{index}' cannot be the index of this address", at)
    return index.size


def _write_address(buffer: SectionBuffer, form: Form, reg: int, memory: Memory, rex: int) -> None:
    data, base, index, displacement = buffer.data, memory.base, memory.index, memory.displacement
    symbol = memory.symbol
    if not -0x8000_0000 <= displacement < 0x8000_0000:
        displacement = _wrapped_displacement(memory, form.rm_at)
    if base and base.bank == "pointer":
        data.append(reg | _NO_BASE)
        if symbol:
            ahead = 4 + sum([slot.size or 1 for _, slot in form.trailing])
            buffer.fixup(_rip_field(form, symbol, displacement, rex), symbol, displacement - ahead)
        data += (0 if symbol else displacement).to_bytes(4, "little", signed=True)
        return
    if isinstance(symbol, Expression) and symbol.modifier == "TLSCALL":
        buffer.fixup(fields.TLS_CALL, symbol, ahead=-1)
        symbol = None
    number = base.number & 7 if base else _NO_BASE
    short = _compressed(form, memory, displacement) if form.element else displacement
    if base is None or (symbol is None and displacement == 0 and number != _NO_BASE):
        mode = 0x00
    else:
        mode = 0x40 if symbol is None and -128 <= short < 128 else 0x80
    if index or base is None or number == _WITH_SIB:
        if memory.scale not in _SCALES:
            raise EncodingError("the scale of an index must be 1, 2, 4 or 8", form.rm_at)
        data.append(mode | reg | _WITH_SIB)
        data.append((_SCALES[memory.scale] | (index.number & 7) << 3 if index else _NO_INDEX << 3) | number)
    else:
        data.append(mode | reg | number)
    if mode == 0x40:
        data.append(short & 0xFF)
    elif mode or base is None:
        if symbol:
            buffer.fixup(fields.SIGN_EXTENDED, symbol, displacement)
        data += (0 if symbol else displacement).to_bytes(4, "little", signed=True)


def _wrapped_displacement(memory: Memory, at: int) -> int:
    register = memory.base or memory.index
    displacement = memory.displacement - (1 << 32 if register and register.size == 4 else 1 << 64)
    if not -0x8000_0000 <= displacement < 0:
        raise EncodingError(f"displacement {memory.displacement} does not fit in 32 signed bits", at)
    return displacement


def displacement_unit(form: Form, is_broadcast: bool) -> int:
    """EVEX counts a one-byte displacement in units of the memory that the instruction touches."""
    return form.element if is_broadcast else form.row.unit or form.slots[form.rm_at].memory or 1


def _compressed(form: Form, memory: Memory, displacement: int) -> int:
    units, rest = divmod(displacement, displacement_unit(form, memory.broadcast > 0))
    return 128 if rest else units


def _rip_field(form: Form, symbol: Label | Expression, displacement: int, rex: int) -> Field:
    label, addend = (symbol, 0) if isinstance(symbol, Label) else (symbol.label, symbol.addend)
    if label.name == fields.GLOBAL_OFFSET_TABLE:
        return fields.TABLE_DISTANCE
    if "got" in form.row.flags and not (addend or displacement or form.is_16_bit):
        if form.mnemonic == "mov" and form.size == 8:
            return fields.RELAXABLE_MOVE
        return fields.RELAXABLE_WITH_REX if rex else fields.RELAXABLE
    return fields.RIP_RELATIVE


def _branch_field(target: Label | Expression) -> Field:
    if isinstance(target, Label):
        return fields.CALL
    is_bare = target.label.name and not (target.addend or target.minus or target.modifier)
    return fields.CALL if is_bare else fields.RELATIVE[4]


def _write_trailing(buffer: SectionBuffer, form: Form, operands: Any) -> None:
    data = buffer.data
    for at, slot in form.trailing:
        value, size = operands[at], slot.size
        if slot.role == slots.HIGH_NIBBLE:
            value, size = value.number << 4, 1
        elif slot.role == slots.ADDRESS:
            if value.base or value.index:
                raise EncodingError("a 64-bit address takes no registers", at)
            if value.symbol:
                buffer.fixup(fields.ABSOLUTE[8], value.symbol, value.displacement)
            value = 0 if value.symbol else value.displacement
        elif not isinstance(value, int):
            _note_symbol(buffer, slot, value)
            value = 0
        data += (value & ((1 << 8 * size) - 1)).to_bytes(size, "little")


def _note_symbol(buffer: SectionBuffer, slot: slots.Slot, value: Label | Expression) -> None:
    size = slot.size
    if slot.role == slots.BRANCH:
        buffer.fixup(_branch_field(value) if size == 4 else fields.RELATIVE[size], value, -size)
    elif size == 8 and isinstance(value, Expression) and value.label.name == fields.GLOBAL_OFFSET_TABLE:
        buffer.fixup(fields.TABLE_ADDRESS, value)
    else:
        buffer.fixup(fields.SIGN_EXTENDED if slot.extended > size else fields.ABSOLUTE[size], value)
