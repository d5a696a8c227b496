"""Decode x86-64 instructions with the table that encodes them.

Prefixes and the opcode are read first. They, with the parts of the ModRM byte that can pick an instruction,
make a key. The form for a key is searched for once, among the forms with that opcode, and remembered.
The form then says which field holds each operand.

As in LLVM, a `lock` that comes first is an instruction of its own.
"""

from __future__ import annotations

from functools import cache

from jitney.mc.instruction import Instruction
from jitney.mc.operands import Memory
from jitney.targets.x86_64.isa import registers, slots
from jitney.targets.x86_64.isa.encoder import SEGMENT_PREFIXES, displacement_unit
from jitney.targets.x86_64.isa.forms import EVEX, LEGACY, VEX, forms_of, mnemonics
from jitney.targets.x86_64.isa.registers import GENERAL, HIGH_BYTE, Mask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Operand, Register
    from jitney.targets.x86_64.isa.forms import Form

_LONGEST = 15
_LOCK, _OPERAND_SIZE, _ADDRESS_SIZE, _REP, _REPNE, _NO_TRACK = 0xF0, 0x66, 0x67, 0xF3, 0xF2, 0x3E
_PREFIXES = frozenset(
    (_LOCK, _OPERAND_SIZE, _ADDRESS_SIZE, _REP, _REPNE, *SEGMENT_PREFIXES, *range(0x40, 0x50))
)
_ESCAPES = frozenset((0x0F, 0xC4, 0xC5, 0x62))
_NOP = 0x90
_BYTES, _BYTES_WITHOUT_REX = GENERAL[1], (*GENERAL[1][:4], *HIGH_BYTE)
_REPEATS = {2: "rep ", 3: "repne "}  # by the value of pp


class _Invalid(Exception):
    pass


class _Head:
    """All that comes before the opcode. Most instructions change few of these defaults."""

    scheme = LEGACY
    map = 0
    pp = 0  # the prefix that may be part of the opcode: none, 66, F3 or F2
    is_16_bit = False
    rex = 0  # the bits W, R, X and B, wherever they were
    length = 0
    vvvv = 0
    high_reg = 0  # EVEX's fifth bit of the reg field
    evex = 0  # its last byte: zeroing, length, broadcast, mask
    segment = 0
    is_locked = False
    has_short_address = False


_PLAIN_HEADS = {rex: _Head() for rex in (0, *range(0x40, 0x50))}
for _rex, _head in _PLAIN_HEADS.items():
    _head.rex = _rex


def decode(data: bytes, offset: int, address: int) -> Instruction:
    window = data[offset : offset + _LONGEST]
    try:
        return _decode(window, address)
    except (_Invalid, IndexError):  # the second is for reading past the window
        forms = (
            _opcodes().get((LEGACY, 0, window[0])) if len(window) == 1 and window[0] in _PREFIXES else None
        )
        if forms:
            return Instruction(address, window, forms[-1].mnemonic, (), forms[-1])
        return Instruction(address, window[:1])


def _decode(window: bytes, address: int) -> Instruction:
    opcode = window[0]
    at = opcode & 0xF0 == 0x40
    if window[at] in _PREFIXES or window[at] in _ESCAPES:
        if opcode == _LOCK:
            return Instruction(address, window[:1], "lock", (), forms_of("lock")[0])
        head = _Head()
        position = _read_head(window, head)
    else:
        head, position = _PLAIN_HEADS[opcode * at], int(at)
    opcode, rex = window[position], head.rex
    position += 1
    selector = _modrm_masks().get((head.scheme, head.map, opcode))
    if selector:
        modrm = window[position]
        position += 1
        selector = modrm & (selector if modrm >= 0xC0 else 0x38)
    else:
        modrm = selector = rex & 1 if opcode == _NOP else 0
    form = _find_form(
        head.scheme, head.map, opcode, head.pp, head.is_16_bit, rex >> 3 & 1, head.length, selector
    )

    operands: list[Operand | int] = []
    memory = target = None
    for index, slot in enumerate(form.slots):
        if index == form.rm_at:
            if modrm < 0xC0:
                memory, position = _read_memory(window, position, modrm, head, form)
                operands.append(memory)
                continue
            number = modrm & 7 | rex << 3 & (24 if form.element and len(slot.bank) == 32 else 8)
        elif index == form.reg_at:
            number = modrm >> 3 & 7 | rex << 1 & 8 | head.high_reg
        elif index == form.opcode_at:
            number = opcode & 7 | rex << 3 & 8
        elif index == form.vvvv_at:
            number = head.vvvv
        else:
            operands.append(slot.fixed or 0)
            continue
        bank = slot.bank
        if bank is _BYTES and not rex:
            bank = _BYTES_WITHOUT_REX
        operands.append(bank[number if number < 8 or len(bank) > 8 or head.scheme else number & 7])
    for index, slot in form.trailing:
        end = position + (slot.size or 1)
        if end > len(window):
            raise _Invalid
        value = int.from_bytes(
            window[position:end], "little", signed=slot.signed or slot.role == slots.BRANCH
        )
        position = end
        if slot.role == slots.IMMEDIATE:
            operands[index] = value
        elif slot.role == slots.BRANCH:
            operands[index], target = value, (address + end + value) % 2**64
        elif slot.role == slots.HIGH_NIBBLE:
            operands[index] = slot.bank[value >> 4]
        else:
            operands[index] = _fixed_address(slot.memory or 0, value, head)

    mnemonic = form.mnemonic
    if head.scheme:
        mnemonic = _finish_vector(form, head, operands, memory is not None)
    elif head.pp > 1 or head.segment or head.is_locked:
        mnemonic = _with_prefixes(form, head)
    instruction = Instruction(address, window[:position], mnemonic, tuple(operands), form)
    instruction.target = target
    if memory and memory.base is registers.RIP and not memory.segment:
        instruction.reference = (address + position + memory.displacement) % 2**64
    return instruction


def _read_head(window: bytes, head: _Head) -> int:
    """Fill in the head, and return the position of the opcode."""
    at = 0
    while (byte := window[at]) in _PREFIXES:
        at += 1
        head.rex = byte if byte & 0xF0 == 0x40 else 0  # a REX counts only if it comes last
        if byte == _OPERAND_SIZE:
            head.is_16_bit, head.pp = True, head.pp or 1
        elif byte in (_REP, _REPNE):
            head.pp = 2 if byte == _REP else 3
        elif byte == _ADDRESS_SIZE:
            head.has_short_address = True
        elif byte == _LOCK:
            head.is_locked = True
        elif not head.rex:
            head.segment = byte
    if byte == 0x0F:
        head.map = {0x38: 2, 0x3A: 3}.get(window[at + 1], 1)
        return at + min(head.map, 2)
    if byte not in _ESCAPES:
        return at
    if head.rex or head.pp or head.is_locked:
        raise _Invalid
    first = window[at + 1]
    if byte == 0xC5:  # the short VEX is the long one with its usual values left out
        first, second, at = first & 0x80 | 0x61, first & 0x7F, at + 2
    else:
        second, at = window[at + 2], at + 3
    head.rex = 0x40 | second >> 7 << 3 | ~first >> 5 & 7
    head.vvvv, head.pp = ~second >> 3 & 15, second & 3
    if byte != 0x62:
        head.scheme, head.map, head.length = VEX, first & 31, 32 if second & 4 else 16
        return at
    if not second & 4:
        raise _Invalid
    last = head.evex = window[at]
    head.scheme, head.map, head.high_reg = EVEX, first & 15, ~first & 16
    head.vvvv |= (~last & 8) << 1
    is_rounding = last & 0x10 and window[at + 2] >= 0xC0  # then the length field holds the mode
    head.length = 64 if is_rounding else 16 << (last >> 5 & 3)
    return at + 1


def _read_memory(window: bytes, at: int, modrm: int, head: _Head, form: Form) -> tuple[Memory, int]:
    slot, rex, is_short = form.slots[form.rm_at], head.rex, head.has_short_address
    bank = GENERAL[4 if is_short else 8]
    mode, number = modrm >> 6, modrm & 7
    base: Register | None
    index, scale = None, 1
    if number == 4:
        sib = window[at]
        at += 1
        number, scale, index_number = sib & 7, 1 << (sib >> 6), sib >> 3 & 7 | rex << 2 & 8
        base = None if mode == 0 and number == 5 else bank[number | rex << 3 & 8]
        if slot.index:
            index = slot.index[index_number | head.vvvv & 16]
        elif index_number != 4:
            index = bank[index_number]
        elif scale != 1 or (number != 4 if base else is_short):
            index = registers.EIZ if is_short else registers.RIZ
    elif slot.index:
        raise _Invalid
    elif mode == 0 and number == 5:
        base = registers.EIP if is_short else registers.RIP
    else:
        base = bank[number | rex << 3 & 8]
    memory = Memory(slot.memory or 0, base, index, scale)
    if head.evex & 0x10:
        if not slot.broadcasts:
            raise _Invalid
        memory.size, memory.broadcast = form.element, memory.size // form.element
    if mode == 1:
        memory.displacement = (window[at] ^ 0x80) - 0x80
        if form.element:
            memory.displacement *= displacement_unit(form, memory.broadcast > 0)
        at += 1
    elif mode == 2 or number == 5:
        at += 4
        if at > len(window):
            raise _Invalid
        memory.displacement = int.from_bytes(window[at - 4 : at], "little", signed=True)
    if head.segment and not _is_untracked(form, head):
        memory.segment = registers.SEGMENT[SEGMENT_PREFIXES.index(head.segment)]
    return memory, at


def _fixed_address(size: int, address: int, head: _Head) -> Memory:
    if head.has_short_address:
        raise _Invalid
    segment = registers.SEGMENT[SEGMENT_PREFIXES.index(head.segment)] if head.segment else None
    return Memory(size, displacement=address - (address >> 63 << 64), segment=segment)


def _is_untracked(form: Form, head: _Head) -> bool:
    return head.segment == _NO_TRACK and form.mnemonic in ("jmp", "call") and form.rm_at == 0


def _with_prefixes(form: Form, head: _Head) -> str:
    repeat = "" if head.pp == form.row.pp else _REPEATS.get(head.pp, "")
    prefixes = "lock " * head.is_locked + "notrack " * _is_untracked(form, head) + repeat
    return prefixes + form.mnemonic if prefixes else form.mnemonic


def _finish_vector(form: Form, head: _Head, operands: list[Operand | int], has_memory: bool) -> str:
    """Check the fields that a VEX or EVEX form leaves unused, add decorations, and return its mnemonic."""
    is_gather = has_memory and form.slots[form.rm_at].index
    if form.vvvv_at < 0 and head.vvvv & (15 if is_gather else 31):
        raise _Invalid
    if head.scheme == VEX:
        return "{vex} " + form.mnemonic if "explicit" in form.row.flags else form.mnemonic
    if head.evex & 0x10 and not has_memory:
        is_mode = form.rounding == "{er}"
        operands.append(registers.ROUNDINGS[head.evex >> 5 & 3] if is_mode else registers.SUPPRESS_EXCEPTIONS)
    if head.evex & 7:
        operands.append(Mask(registers.K[head.evex & 7], zeroing=head.evex > 0x7F))
    elif head.evex > 0x7F:
        raise _Invalid
    if not form.takes_decorations(operands):
        raise _Invalid
    return form.mnemonic


@cache
def _opcodes() -> dict[tuple[int, int, int], list[Form]]:
    """The forms that each scheme, map and opcode may be."""
    found: dict[tuple[int, int, int], list[Form]] = {}
    for mnemonic in mnemonics():
        for form in forms_of(mnemonic):
            for number in range(8 if form.opcode_at >= 0 else 1):
                found.setdefault((form.scheme, form.row.map, form.row.opcode + number), []).append(form)
    return found


@cache
def _modrm_masks() -> dict[tuple[int, int, int], int]:
    """For each opcode that has a ModRM byte, the bits of it that can matter to the choice of form."""
    return {
        key: 0xFF if any(form.row.tail for form in forms) else 0xF8
        for key, forms in _opcodes().items()
        if forms[0].rm_at >= 0 or forms[0].row.tail
    }


@cache
def _find_form(
    scheme: int, map: int, opcode: int, pp: int, is_16_bit: bool, w: int, length: int, modrm: int
) -> Form:
    forms = [
        form
        for form in _opcodes().get((scheme, map, opcode), ())
        if form.w in (None, w) and form.length in (0, length) and length <= 64 and _fits_modrm(form, modrm)
    ]
    if scheme:
        forms = [form for form in forms if form.row.pp == pp]
    else:
        if opcode == _NOP and not map:  # it is `xchg` only with REX.B, which stands in for ModRM here
            forms = [form for form in forms if (form.opcode_at >= 0) == bool(modrm)]
        is_16_bit = is_16_bit and not w
        forms = [form for form in forms if _fits_prefixes(form, pp, is_16_bit)]
        forms.sort(key=lambda f: (not f.row.tail, f.row.pp != pp, f.is_16_bit != is_16_bit, f.w != w))
    if not forms:
        raise _Invalid
    return forms[0]


def _fits_modrm(form: Form, modrm: int) -> bool:
    row = form.row
    if row.tail or form.rm_at < 0:
        return not row.tail or row.tail[0] == modrm
    slot = form.slots[form.rm_at]
    return row.digit in (-1, modrm >> 3 & 7) and (
        bool(slot.bank) if modrm >= 0xC0 else slot.memory is not None
    )


def _fits_prefixes(form: Form, pp: int, is_16_bit: bool) -> bool:
    """An instruction ignores a prefix that it has no use for, unless it works on vectors."""
    if form.is_16_bit and not is_16_bit:
        return False
    if form.row.pp or any(slot.bank and slot.bank[0].bank in ("vector", "mmx") for slot in form.slots):
        return form.row.pp == pp
    return True
