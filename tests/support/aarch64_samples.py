"""Random words for each form of the AArch64 table."""

from jitney.mc.buffer import SectionBuffer
from jitney.object.model import Section
from jitney.targets.aarch64.isa.target import ISA


def encode(mnemonic, operands):
    buffer = SectionBuffer(Section(".text"))
    ISA.encode(buffer, mnemonic, operands)
    return bytes(buffer.data)


def sample(form, random):
    """Bytes that decode to this form and that the encoder could have made, or None if there are none."""
    for attempt in range(3000):
        # Some aliases need a field of all ones, or two that are equal, which plain chance seldom gives.
        noise = random.getrandbits(32) | (random.getrandbits(32) if attempt % 2 else 0)
        if attempt % 3 == 2:
            noise = noise & ~(31 << 16) | (noise >> 5 & 31) << 16
        code = (form.bits | noise & ~form.fixed).to_bytes(4, "little")
        found = ISA.decoder()(code, 0, 0)
        is_this_form = found.valid and (found.mnemonic, found.form.bits, found.form.slots) == (
            form.mnemonic,
            form.bits,
            form.slots,
        )
        if is_this_form and encode(found.mnemonic, found.operands) == code:
            return code
    return None
