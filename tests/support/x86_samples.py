"""Random operands for each form of the x86-64 table."""

from jitney.mc.buffer import SectionBuffer
from jitney.mc.operands import Memory
from jitney.object.model import Section
from jitney.targets.x86_64.isa import registers, slots
from jitney.targets.x86_64.isa.forms import forms_of, mnemonics
from jitney.targets.x86_64.isa.registers import GENERAL, Mask
from jitney.targets.x86_64.isa.selection import choose
from jitney.targets.x86_64.isa.target import ISA

DISPLACEMENTS = (0, 0, 1, -1, 8, 64, 127, 128, -128, -129, 256, 4096, 8128, -8192, 2**31 - 1, -(2**31))


def every_form():
    return [form for mnemonic in mnemonics() for form in forms_of(mnemonic)]


def encode(mnemonic, operands):
    buffer = SectionBuffer(Section(".text"))
    ISA.encode(buffer, mnemonic, operands)
    return bytes(buffer.data)


def sample(form, random):
    """A mnemonic and operands that the encoder gives this form, or None if an earlier form always wins."""
    mnemonic = "{vex} " + form.mnemonic if "explicit" in form.row.flags else form.mnemonic
    for _ in range(40):
        operands = [_operand(form, slot, random) for slot in form.slots]
        if form.rounding and not any(isinstance(o, Memory) for o in operands) and random.random() < 0.5:
            modes = registers.ROUNDINGS if form.rounding == "{er}" else [registers.SUPPRESS_EXCEPTIONS]
            operands.append(random.choice(modes))
        if form.element and random.random() < 0.6:
            operands.append(Mask(random.choice(registers.K[1:]), random.random() < 0.5))
        if form.opcode_at >= 0 and operands[0] is operands[-1] and mnemonic == "xchg":
            continue  # that is a nop, and is printed as one
        if form.takes(operands) and choose(mnemonic, operands).form is form:
            return mnemonic, operands
    return None


def _operand(form, slot, random):
    if slot.role == slots.FIXED:
        return slot.fixed
    if slot.role in (slots.IMMEDIATE, slots.BRANCH):
        bits = 8 * slot.size
        is_signed = slot.signed or slot.role == slots.BRANCH
        small = random.randrange(4, 32)  # 0 to 3 are shorter for some instructions
        return small if random.random() < 0.3 else random.randrange(4, 1 << bits) - (is_signed << bits - 1)
    if slot.role == slots.ADDRESS:
        return Memory(slot.memory, displacement=random.getrandbits(62))
    if slot.bank and (slot.memory is None or random.random() < 0.5):
        return random.choice(slot.bank[: 32 if form.element else 16])
    return _memory(form, slot, random)


def _memory(form, slot, random):
    bank = GENERAL[4 if random.random() < 0.1 else 8]
    memory = Memory(slot.memory, random.choice([*bank, None]), displacement=random.choice(DISPLACEMENTS))
    if slot.index or random.random() < 0.5:
        memory.index = random.choice(slot.index[: 32 if form.element else 16] or bank[:4] + bank[5:])
        memory.scale = random.choice((1, 2, 4, 8) if memory.base else (2, 4, 8))
    elif random.random() < 0.2:
        memory.base = registers.RIP
    if random.random() < 0.1:
        memory.segment = random.choice((registers.FS, registers.GS))
    if form.element and slot.broadcasts and random.random() < 0.5:
        memory.size, memory.broadcast = form.element, slot.memory // form.element
    return memory
