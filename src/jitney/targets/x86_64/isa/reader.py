"""Read x86-64 instructions, in AT&T or Intel syntax, into the table's mnemonics and operand order.

Intel syntax nearly is that already. An AT&T name such as `movzbl` or `addq` is matched against the names
that the table gives to forms, and the form that fits then supplies the size of the memory operand.
"""

from __future__ import annotations

from contextlib import suppress

from jitney.mc.expressions import fixed_address
from jitney.mc.operands import Memory, Register
from jitney.mc.parsing.reader import Reader
from jitney.mc.target import EncodingError
from jitney.targets.x86_64.isa import fields, registers, slots
from jitney.targets.x86_64.isa.forms import att_renamings, forms_of
from jitney.targets.x86_64.isa.operand_syntax import BareAddress, read_att, read_intel, read_register
from jitney.targets.x86_64.isa.registers import ST, Mask
from jitney.targets.x86_64.isa.selection import DEMANDS, PREFIXES, canonical, mismatch, shapes
from jitney.targets.x86_64.isa.spelling import COMPARISONS, STRING_OPERANDS, STRING_SIZES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from jitney.mc.operands import Operand, Operands
    from jitney.mc.parsing.tokens import Tokens
    from jitney.mc.streamer import Streamer
    from jitney.targets.x86_64.isa.forms import Form

_LONE_PREFIXES = ("data16", "addr32", "rex64", "cs", "ds", "es", "ss", "fs", "gs")
_WAITING = {f"f{name}": f"fn{name}" for name in ("stsw", "stcw", "stenv", "save", "init", "clex")}
_ROUNDINGS = {rounding.name: rounding for rounding in (*registers.ROUNDINGS, registers.SUPPRESS_EXCEPTIONS)}
_PREDICATES = {alias: (name, n) for name, aliases in COMPARISONS.items() for n, alias in aliases.items()}
_PREDICATES |= {
    f"{v}pclmul{first}q{second}qdq": (f"{v}pclmulqdq", (first == "h") | (second == "h") << 4)
    for v in ("", "v")
    for first in "lh"
    for second in "lh"
}
# AVX's first sixteen predicates also have names that say whether they are ordered, and quiet or signalling.
_LONG_PREDICATES = """eq_oq lt_os le_os unord_q neq_uq nlt_us nle_us ord_q
    eq_uq nge_us ngt_us false_oq neq_oq ge_os gt_os true_uq"""
_PREDICATES |= {
    f"vcmp{name}{lanes}": (f"vcmp{lanes}", number)
    for number, name in enumerate(_LONG_PREDICATES.split())
    for lanes in ("ps", "pd", "ss", "sd")
}
_SIZE_SUFFIXES = {0: "", 2: "w", 4: "l", 8: "q"}
_OLD_SPELLINGS = {
    "fildq": "fildll",
    "fistpq": "fistpll",
    "fisttpq": "fisttpll",
    "leaveq": "leave",
    "jmpq": "jmp",
    "movzxb": "movzb",
    "movzxw": "movzw",
    "movsxb": "movsb",
    "movsxw": "movsw",
}
# Without a size, the memory operand of these has that of their first form.
_USUAL_SIZE = ("push", "pop", "nop", "cvtsi2ss", "cvtsi2sd", "vcvtsi2ss", "vcvtsi2sd")

_RENAMINGS = att_renamings()
_matches: tuple[dict[tuple[object, ...], Form], ...] = ({}, {})  # by shapes, for AT&T and for Intel


class X86Reader(Reader):
    word_size = 2
    align_is_exponent = False

    def __init__(self, is_intel: bool) -> None:
        self.is_intel = is_intel

    def modifiers(self) -> Mapping[str, str]:
        every = (*fields.ABSOLUTE.values(), fields.RIP_RELATIVE, fields.TLS_CALL)
        return {modifier.lower(): modifier for field in every for modifier in field.relocations}

    def register(self, tokens: Tokens) -> Register | None:
        return read_register(tokens, needs_sigil=False)

    def name_register(self, name: str, tokens: Tokens) -> bool:
        is_register = tokens.next == "%" or tokens.next in tokens.scope.registers
        register = read_register(tokens, needs_sigil=True) if is_register else None
        if register:
            tokens.scope.registers[name] = register
        return is_register

    def directive(self, name: str, tokens: Tokens, streamer: Streamer) -> bool:
        if name in (".intel_syntax", ".att_syntax"):
            self.is_intel = name == ".intel_syntax"
            if not tokens.accept("prefix") and self.is_intel:
                tokens.accept("noprefix")
        elif name in (".code16", ".code32"):
            raise tokens.error("only 64-bit code is supported", 0)
        elif name == ".arch":  # every instruction is always accepted
            tokens.rest()
        return name in (".intel_syntax", ".att_syntax", ".code64", ".arch")

    def instruction(self, tokens: Tokens) -> list[tuple[str, Operands]]:
        before: list[tuple[str, Operands]] = []
        prefixes = ""
        name = _read_mnemonic(tokens)
        while tokens.next and (canonical(name) in PREFIXES or name in DEMANDS or name in _LONE_PREFIXES):
            if name in _LONE_PREFIXES:
                before.append((name, ()))
            else:
                prefixes += canonical(name) + " "
            name = _read_mnemonic(tokens)
        if name in _WAITING:
            before.append(("wait", ()))
            name = _WAITING[name]
        operands, decorations = self._read_operands(name, tokens)
        name = _fill_in(name, operands, self.is_intel)
        operands += decorations
        try:
            form = self._match(prefixes, name, operands)
        except EncodingError as error:
            form = self._match_complement(prefixes, name, operands, error)
        return [*before, (prefixes + form.mnemonic, operands)]

    def _match_complement(
        self, prefixes: str, name: str, operands: list[Operand | int], error: EncodingError
    ) -> Form:
        """`~0x80` is below the signed range of a byte, but is a byte all the same. Otherwise raise `error`."""
        value = operands[-1] if operands else None
        for size in (1, 2, 4):
            if isinstance(value, int) and value >> 8 * size == -1:
                with suppress(EncodingError):
                    form = self._match(prefixes, name, [*operands[:-1], value + (1 << 8 * size)])
                    if form.slots[-1].role == slots.IMMEDIATE and form.slots[-1].extended == size:
                        operands[-1] = value + (1 << 8 * size)
                        return form
        raise error

    def _read_operands(self, name: str, tokens: Tokens) -> tuple[list[Operand | int], list[Operand]]:
        operands: list[Operand | int] = []
        decorations: list[Operand] = []
        is_branch = name.startswith(("j", "call", "loop", "xbegin"))
        for at in tokens.each():
            if tokens.next != "{":
                operand = self._read_operand(tokens, is_branch)
                operands.append(operand)
                tokens.operand_starts.append(at)
            while tokens.next == "{":
                _read_decoration(tokens, operands, decorations)
        if not self.is_intel and not name.startswith("enter"):
            operands.reverse()
            tokens.operand_starts.reverse()
        decorations.sort(key=lambda decoration: isinstance(decoration, Mask))
        return operands, decorations

    def _read_operand(self, tokens: Tokens, is_branch: bool) -> Operand | int:
        is_target = is_branch and (self.is_intel or not tokens.accept("*"))
        operand = read_intel(tokens) if self.is_intel else read_att(tokens)
        if isinstance(operand, BareAddress):
            if not is_target:
                return Memory(0, displacement=operand.displacement, symbol=operand.symbol)
            operand = operand.value()
        if is_target and isinstance(operand, int):
            tokens.uses_symbols = True  # each has its own place, for errors
            return fixed_address(operand, tokens.statement.place())
        return operand

    def _match(self, prefixes: str, name: str, operands: list[Operand | int]) -> Form:
        """Find the form, and give its size to a memory operand that has none."""
        memory = next((operand for operand in operands if isinstance(operand, Memory)), None)
        if memory and memory.index and memory.index.bank == "vector":
            memory.size = 0  # assemblers disagree on what size to write for a gather
        key = shapes(prefixes + name, operands)
        matches = _matches[self.is_intel]
        form = matches.get(key)
        if form is None:
            forms = forms_of(canonical(name)) if self.is_intel else _att_forms(name, operands)
            for demand in set(prefixes.split()) & set(DEMANDS):
                forms = [form for form in forms if form.scheme == DEMANDS[demand]]
            form = matches[key] = self._only_fit(name, forms, operands, memory)
        if memory:
            size = next(slot.memory or 0 for slot in form.slots if slot.memory is not None)
            memory.size = form.element if memory.broadcast else size
            memory.broadcast = memory.broadcast and size // form.element
        return form

    def _only_fit(
        self, name: str, forms: list[Form], operands: list[Operand | int], memory: Memory | None
    ) -> Form:
        fitting = [form for form in forms if form.takes(operands)]
        if not fitting:
            raise mismatch(name, forms, operands)
        sizes = {slot.memory for form in fitting for slot in form.slots if slot.memory is not None}
        if memory and len(sizes) > 1 and name not in _USUAL_SIZE:
            hint = "write a size, as in 'dword ptr'" if self.is_intel else "add a suffix, such as 'l' or 'q'"
            raise EncodingError(f"the size of the memory operand of '{name}' is ambiguous", hint=hint)
        return fitting[0]


def _read_mnemonic(tokens: Tokens) -> str:
    if tokens.accept("{"):
        name = f"{{{tokens.take().lower()}}}"
        tokens.expect("}")
        return name
    if not tokens.next[:1].isalpha():
        raise tokens.wanted("an instruction, a directive or a label")
    return tokens.take().lower()


def _read_decoration(tokens: Tokens, operands: list[Operand | int], decorations: list[Operand]) -> None:
    at = tokens.at
    tokens.expect("{")
    text = ""
    while tokens.next not in ("}", ""):
        text += tokens.take().lower().lstrip("%")
    tokens.expect("}")
    last = operands[-1] if operands else None
    masks = {register.name: register for register in registers.K[1:]}
    if text in masks:
        decorations.append(Mask(masks[text]))
    elif text == "z" and decorations and isinstance(decorations[-1], Mask):
        decorations[-1] = Mask(decorations[-1].register, zeroing=True)
    elif text in _ROUNDINGS:
        decorations.append(_ROUNDINGS[text])
    elif text in ("1to2", "1to4", "1to8", "1to16") and isinstance(last, Memory):
        last.broadcast = int(text[3:])
    else:
        raise tokens.error(f"'{{{text}}}' is not a mask, a broadcast or a rounding mode that fits here", at)


def _fill_in(name: str, operands: list[Operand | int], is_intel: bool) -> str:
    """Undo an abbreviation: add the operands that it leaves out, and return the full name."""
    count = len(operands)
    if name in _PREDICATES and not forms_of(name):
        name, predicate = _PREDICATES[name]
        operands.append(predicate)
    elif name[0] == "f":
        return _fill_in_x87(name, operands)
    elif name.startswith("imul") and count == 2 and not isinstance(operands[1], (Register, Memory)):
        operands.insert(0, operands[0])
    elif name.startswith(("shld", "shrd")) and count == 2:
        operands.append(registers.CL)
    elif name == "int" and operands == [3]:
        operands.clear()
        return "int3"
    elif name.rstrip("bwl") in ("in", "out"):  # GNU tools write the port as if it were an address
        port = registers.GENERAL[2][2]
        operands[:] = [port if isinstance(each, Memory) and each.base is port else each for each in operands]
    elif (name in STRING_OPERANDS or name[:-1] in STRING_OPERANDS) and _are_implied(name, operands):
        size = max(
            operand.size
            for operand in operands
            if isinstance(operand, (Register, Memory)) and operand.shape != "dx"
        )
        operands.clear()
        if name in STRING_OPERANDS:
            letter = next((letter for letter in STRING_SIZES if STRING_SIZES[letter] == size), "")
            return name + (letter if is_intel else letter.replace("d", "l"))
    return name


def _are_implied(name: str, operands: list[Operand | int]) -> bool:
    """Whether these are the operands that a string instruction has anyway."""
    letters = ""
    for operand in operands:
        if isinstance(operand, Register):
            letters += (
                "P" if operand.name == "dx" else "A" if operand.shape in ("al", "ax", "eax", "rax") else "?"
            )
        elif isinstance(operand, Memory) and not (operand.index or operand.displacement or operand.symbol):
            place = f"{operand.segment or ''}:{operand.base}"
            letters += {":rdi": "D", "es:rdi": "D", ":rsi": "S", "ds:rsi": "S"}.get(place, "?")
        else:
            return False
    wanted = STRING_OPERANDS.get(name) or STRING_OPERANDS[name[:-1]]
    return letters in (wanted, wanted.replace("A", ""))


def _fill_in_x87(name: str, operands: list[Operand | int]) -> str:
    """x87 instructions may leave out st, and st(1) too."""
    if any(operand not in ST for operand in operands):
        return name
    if not operands and name in ("fadd", "fmul", "fsub", "fsubr", "fdiv", "fdivr"):
        name += "p"
    form = next(
        (form for form in forms_of(canonical(name)) if form.slots[-1:] and form.slots[-1].memory is None),
        None,
    )
    if name == "fnstsw" and not operands:
        operands.append(registers.GENERAL[2][0])
    elif form and len(operands) < len(form.slots):
        other = operands[0] if operands else ST[1]
        operands[:] = [ST[0] if slot.fixed else other for slot in form.slots]
    return name


def _att_forms(name: str, operands: Operands) -> list[Form]:
    """The forms that an AT&T name may mean: those that are printed so, or else those that it abbreviates."""
    name = _OLD_SPELLINGS.get(name, name)
    exact: list[Form] = []
    loose: list[Form] = []
    for cut in (len(name), len(name) - 1, len(name) - 2):
        stem, suffix = canonical(name[:cut]), name[cut:]
        for mnemonic in dict.fromkeys((stem, *_RENAMINGS.get(stem, ()))):
            for form in forms_of(mnemonic):
                if stem + suffix in (form.att_name(True), form.att_name(False)):
                    exact.append(form)
                elif mnemonic != stem and form.row.att_name != stem:
                    continue
                elif suffix in ("", _SIZE_SUFFIXES[form.size], form.row.suffix) or (
                    suffix == "b" and stem.startswith("set")
                ):
                    loose.append(form)
    return exact if any(form.takes(operands) for form in exact) else exact + loose
