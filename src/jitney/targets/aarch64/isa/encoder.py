"""Encode AArch64 instructions.

The shapes of the operands narrow a mnemonic's forms to a few, and that list is remembered. The values then
decide: the first form whose slots can all hold them wins. So `ldr` falls back on the unscaled offset,
`add` of a negative number becomes `sub`, and `mov` finds whichever instruction can make its constant.
"""

from __future__ import annotations

from jitney.mc.operands import Expression, Label, Memory, displaced
from jitney.mc.target import EncodingError, Field
from jitney.targets.aarch64.isa import fields
from jitney.targets.aarch64.isa.forms import forms_of
from jitney.targets.aarch64.isa.registers import SP, WSP, Address, as_address
from jitney.targets.aarch64.isa.slots import modifier_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.buffer import SectionBuffer
    from jitney.mc.operands import Operands
    from jitney.targets.aarch64.isa.forms import Form

_RELAXED = (fields.TARGETS["near"], fields.TARGETS["close"])
_HINTS = {
    "number": "only some numbers fit an instruction; `ldr x0, =number` loads any",
    "memory": "the offset may be too large or not a multiple of the size, or the index shifted by another amount",
}
_candidates: dict[tuple[str, ...], list[Form]] = {}


def select(mnemonic: str, operands: Operands) -> tuple[Form, int]:
    """The form for an instruction, and its word with zeros where symbols go."""
    key = (mnemonic, *["number" if isinstance(operand, int) else operand.shape for operand in operands])
    forms = _candidates.get(key)
    if forms is None:
        forms = _candidates[key] = _with_shapes(mnemonic, key[1:])
    if "memory" in key:
        operands = [as_address(operand) if type(operand) is Memory else operand for operand in operands]
    fault = 0
    for form in forms:
        word = form.bits
        for at, slot in enumerate(form.slots):
            bits = slot.encode(operands[at], word)
            if bits is None:
                fault = max(fault, at)
                break
            word |= bits
        else:
            if not form.needs_sp or SP in operands or WSP in operands:
                return form, word
    raise EncodingError(f"'{mnemonic}' cannot encode this operand", fault, _HINTS.get(key[1 + fault], ""))


def fits(mnemonic: str, operands: Operands) -> bool:
    """Whether one instruction can do this, as for an immediate or an offset that may be too large."""
    try:
        select(mnemonic, operands)
    except EncodingError:
        return False
    return True


def _with_shapes(mnemonic: str, shapes: tuple[str, ...]) -> list[Form]:
    faults: list[list[int]] = []
    for is_vector in (False, True):  # integer code never loads the second table
        forms = [form for form in forms_of(mnemonic, is_vector) if len(form.slots) == len(shapes)]
        wrong = [
            [at for at, slot in enumerate(form.slots) if shapes[at] not in slot.shapes] for form in forms
        ]
        if [] in wrong:
            return [form for form, indexes in zip(forms, wrong) if not indexes]
        faults += wrong
    if faults:
        closest = min(faults, key=lambda indexes: (len(indexes), -indexes[0]))
        raise EncodingError(
            f"invalid operand for instruction '{mnemonic}'", closest[0], f"it was given {', '.join(shapes)}"
        )
    if forms_of(mnemonic, False) or forms_of(mnemonic, True):
        raise EncodingError(f"'{mnemonic}' does not take {len(shapes)} operand{'s' * (len(shapes) != 1)}")
    raise EncodingError(f"unknown instruction '{mnemonic}'")


class LateNumber(Field):
    """An operand whose value is not known yet. It may decide the form, so the whole word waits for it."""

    __slots__ = ("mnemonic", "operands", "at")

    def __init__(self, mnemonic: str, operands: Operands, at: int) -> None:
        super().__init__("fixup_aarch64_number", 4, {})
        self.mnemonic, self.operands, self.at = mnemonic, operands, at
        shapes = ["number" if isinstance(operand, int) else operand.shape for operand in self._given(0)]
        _with_shapes(mnemonic, tuple(shapes))  # which refuses what no number could mend

    def _given(self, value: int) -> Operands:
        operands = list(self.operands)
        old = operands[self.at]
        operands[self.at] = (
            Address(old.base, value, as_address(old).mode) if isinstance(old, Memory) else value
        )
        return operands

    def insert(self, word: int, value: int) -> int:
        return select(self.mnemonic, self._given(value))[1]


def _late_number(mnemonic: str, operands: Operands) -> tuple[LateNumber, Label | Expression] | None:
    """The fixup for an instruction that has a plain symbol where only a number can go."""
    for at, operand in enumerate(operands):
        symbol: object = operand.symbol if isinstance(operand, Memory) else operand
        if isinstance(symbol, (Label, Expression)) and not modifier_of(symbol):
            return LateNumber(mnemonic, operands, at), symbol
    return None


def encode(buffer: SectionBuffer, mnemonic: str, operands: Operands) -> None:
    if mnemonic == ".tlsdesccall":  # marks the `blr` that follows, for the linker
        (variable,) = operands
        assert isinstance(variable, (Label, Expression))
        marked = displaced(variable, 0)
        marked.modifier = "tlsdesc"
        return buffer.fixup(fields.TLS_CALL, marked)
    try:
        _encode(buffer, mnemonic, operands)
    except EncodingError:
        late = _late_number(mnemonic, operands)
        if late is None:
            raise
        buffer.fixup(*late)
        buffer.data += bytes(4)


def _encode(buffer: SectionBuffer, mnemonic: str, operands: Operands) -> None:
    form, word = select(mnemonic, operands)
    for at, operand in enumerate(operands):
        symbol: object = operand.symbol if isinstance(operand, Memory) else operand
        if isinstance(symbol, (Label, Expression)):
            modifier = modifier_of(symbol)
            field = form.slots[at].field(modifier)
            if field is None or (modifier not in field.relocations and (modifier or field.relocations)):
                wanted = f"the modifier :{modifier}:" if modifier else "a symbol with no modifier"
                raise EncodingError(f"'{mnemonic}' cannot take {wanted}", at)
            if field in _RELAXED and mnemonic not in ("b.al", "b.nv"):
                return buffer.add_gap(fields.ConditionalBranch(word, field, symbol))
            buffer.fixup(field, symbol, operand.displacement if isinstance(operand, Memory) else 0)
    buffer.data += word.to_bytes(4, "little")
