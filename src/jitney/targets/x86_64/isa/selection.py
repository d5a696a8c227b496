"""Choose the form for a mnemonic and its operands, and work out the bytes that the choice fixes.

Operands of the same shapes always get the same choice, so each is made once and then looked up.
A mnemonic may begin with prefixes ("lock add") and with a demand for a scheme ("{evex} vaddps").
"""

from __future__ import annotations

from bisect import bisect_right

from jitney.mc.operands import Memory, Register
from jitney.mc.target import EncodingError
from jitney.targets.x86_64.isa import slots
from jitney.targets.x86_64.isa.forms import ESCAPES, EVEX, MANDATORY_PREFIXES, VEX, forms_of
from jitney.targets.x86_64.isa.registers import by_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Operand, Operands
    from jitney.targets.x86_64.isa.forms import Form

# The immediates between two neighbouring bounds fit the same forms.
_BOUNDS = (
    -(2**63), -(2**31), -(2**15), -128, 1, 2, 128, 256, 2**15, 2**16 - 128, 2**16, 2**31, 2**32 - 128, 2**32,
    2**64 - 2**31, 2**64 - 128, 2**64,
)  # fmt: skip
_CONDITION_ALIASES = {
    "c": "b", "nae": "b", "nb": "ae", "nc": "ae", "z": "e", "nz": "ne", "na": "be", "nbe": "a", "pe": "p",
    "po": "np", "nge": "l", "nl": "ge", "ng": "le", "nle": "g",
}  # fmt: skip
_ALIASES = {
    "sal": "shl", "fucomip": "fucompi", "fcomip": "fcompi", "fwait": "wait", "loopz": "loope",
    "loopnz": "loopne", "repe": "rep", "repz": "rep", "repnz": "repne", "pushf": "pushfq",
    "popf": "popfq", "ud2a": "ud2", "xlat": "xlatb", "bnd": "repne", "xacquire": "repne", "xrelease": "rep",
}  # fmt: skip
PREFIXES = {"rep": b"\xf3", "repne": b"\xf2", "lock": b"\xf0", "notrack": b"\x3e"}
DEMANDS = {"{vex}": VEX, "{vex2}": VEX, "{vex3}": VEX, "{evex}": EVEX}


class Choice:
    __slots__ = (
        "form", "prefixes", "legacy", "rex", "opcode", "has_bytes", "is_long_vex", "twin", "is_relaxed",
        "commutes",
    )  # fmt: skip

    def __init__(self, form: Form, prefixes: list[str]) -> None:
        row = form.row
        self.form = form
        self.prefixes = prefixes
        self.legacy = b"\x66" * form.is_16_bit
        for prefix in prefixes:
            byte = PREFIXES.get(prefix, b"")
            self.legacy = byte + self.legacy if prefix.startswith("rep") else self.legacy + byte
        self.rex = 0x48 if form.w else 0
        self.opcode = bytes((row.opcode,)) + row.tail
        if not form.scheme:
            self.legacy += MANDATORY_PREFIXES[row.pp]
            self.opcode = ESCAPES[row.map] + self.opcode
        self.has_bytes = any(slot.bank and slot.bank[0].size == 1 for slot in form.slots)
        self.is_long_vex = row.map > 1 or form.w == 1 or "{vex3}" in prefixes
        self.twin: Choice | None = None  # a branch's long form, or a move with its fields exchanged
        self.is_relaxed = False
        self.commutes = False


def canonical(name: str) -> str:
    """The table's spelling of a mnemonic."""
    for stem in ("j", "set", "cmov"):
        if name.startswith(stem) and name[len(stem) :] in _CONDITION_ALIASES:
            return stem + _CONDITION_ALIASES[name[len(stem) :]]
    return _ALIASES.get(name, name)


_choices: dict[tuple[object, ...], Choice] = {}


def choose(mnemonic: str, operands: Operands) -> Choice:
    key = shapes(mnemonic, operands)
    choice = _choices.get(key)
    if choice is None:
        choice = _choices[key] = _search(mnemonic, operands)
    return choice


def shapes(mnemonic: str, operands: Operands) -> tuple[object, ...]:
    key: list[object] = [mnemonic]
    for operand in operands:
        if type(operand) is Register:
            key.append(operand.shape)
        elif type(operand) is Memory:
            index = operand.index
            if operand.broadcast or (index is not None and index.size > 8):
                key.append((operand.size, operand.broadcast, index and index.shape))
            else:
                key.append(~operand.size)
        elif isinstance(operand, int):
            key.append(bisect_right(_BOUNDS, operand))
        else:
            key.append(operand.shape)
    return tuple(key)


def _search(mnemonic: str, operands: Operands) -> Choice:
    *prefixes, name = map(canonical, mnemonic.split())
    forms = forms_of(name)
    for prefix in prefixes:
        if prefix in DEMANDS:
            forms = [form for form in forms if form.scheme == DEMANDS[prefix]]
        elif prefix not in PREFIXES:
            raise EncodingError(f"'{prefix}' is not a prefix")
    is_constant = not operands or isinstance(operands[-1], int)
    fitting = (f for f in forms if f.takes(operands) and (is_constant or "constant" not in f.row.flags))
    form = next(fitting, None)
    if form is None:
        raise mismatch(name, forms, operands)
    choice = Choice(form, prefixes)
    if form.trailing and form.trailing[0][1].role == slots.BRANCH:
        long = None if isinstance(operands[0], int) else next(fitting, None)
        choice.twin, choice.is_relaxed = Choice(long, prefixes) if long else None, long is not None
    elif form.scheme == VEX and not choice.is_long_vex:
        from jitney.targets.x86_64.isa.table_vector import COMMUTATIVE

        choice.commutes = name[1:] in COMMUTATIVE.split()
        other = next(fitting, None) if name.startswith("vmov") else None
        if other and other.scheme == VEX and other.reg_at == form.rm_at:
            choice.twin = Choice(other, prefixes)
    return choice


def mismatch(name: str, forms: list[Form], operands: Operands) -> EncodingError:
    """Why no form fits: it blames the first operand that the closest form does not take."""
    if not forms:
        return EncodingError(f"unknown instruction '{name}'")
    ordinary = [operand for operand in operands if not _is_decoration(operand)]
    counts = sorted({len(form.slots) for form in forms})
    if len(ordinary) not in counts:
        wanted = " or ".join(map(str, counts))
        return EncodingError(f"'{name}' takes {wanted} operand{'s' * (counts != [1])}, not {len(ordinary)}")
    faults = [
        [at for at, slot in enumerate(form.slots) if not slot.takes(ordinary[at], form.element)]
        for form in forms
        if len(form.slots) == len(ordinary)
    ]
    closest = min(faults, key=lambda wrong: (len(wrong), [-at for at in wrong]))
    at = closest[0] if closest else len(operands) - 1
    return EncodingError(f"invalid operand for instruction '{name}'", at, _hint(ordinary))


def _hint(operands: Operands) -> str:
    for operand in operands:
        if isinstance(operand, Memory) and str(operand.symbol).lower() in by_name():
            return f"AT&T syntax writes %{operand.symbol}; for Intel syntax, begin with .intel_syntax"
    return f"it was given, with the destination first: {', '.join(map(_kind, operands))}"


def _kind(operand: Operand | int) -> str:
    if isinstance(operand, Memory):
        return f"{operand.size} bytes of memory" if operand.size else "memory"
    return str(operand)


def _is_decoration(operand: Operand | int) -> bool:
    return not isinstance(operand, int) and operand.shape.startswith("{")
