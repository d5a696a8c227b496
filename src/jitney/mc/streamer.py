"""The one interface through which code and data leave a producer, be it the compiler or the parser.

Each method is one line of assembly language. `TextStreamer` writes that line; `ObjectStreamer` does what
an assembler would do on reading it. So the two cannot disagree. A streamer starts in `.text`.
"""

from __future__ import annotations

from jitney.mc.operands import Label
from jitney.mc.target import EncodingError
from jitney.object import model
from jitney.object.model import ALLOC, EXECUTE, NOBITS, PROGBITS, THREAD_LOCAL, WRITE, Section

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.line_table import Location, SourceFile
    from jitney.mc.operands import Expression, Operands, Register, Value
    from jitney.mc.target import InstructionSet

_PREINIT_ARRAY = 16
# The kind and flags of a section with one of these names, or with one of them and a dotted suffix.
_USUAL_SECTIONS = {
    "text": (PROGBITS, ALLOC | EXECUTE),
    "init": (PROGBITS, ALLOC | EXECUTE),
    "fini": (PROGBITS, ALLOC | EXECUTE),
    "rodata": (PROGBITS, ALLOC),
    "data": (PROGBITS, ALLOC | WRITE),
    "bss": (NOBITS, ALLOC | WRITE),
    "tdata": (PROGBITS, ALLOC | WRITE | THREAD_LOCAL),
    "tbss": (NOBITS, ALLOC | WRITE | THREAD_LOCAL),
    "init_array": (model.INIT_ARRAY, ALLOC | WRITE),
    "fini_array": (model.FINI_ARRAY, ALLOC | WRITE),
    "preinit_array": (_PREINIT_ARRAY, ALLOC | WRITE),
    "note": (model.NOTE, 0),
}
# How assembly text spells these.
SECTION_FLAGS = {
    "a": ALLOC, "e": 1 << 31, "x": EXECUTE, "w": WRITE, "M": model.MERGE, "S": model.STRINGS,
    "T": THREAD_LOCAL, "R": 1 << 21, "l": 1 << 28,
}  # fmt: skip
SECTION_KINDS = {
    "progbits": PROGBITS, "nobits": NOBITS, "note": model.NOTE, "init_array": model.INIT_ARRAY,
    "fini_array": model.FINI_ARRAY, "preinit_array": _PREINIT_ARRAY, "unwind": 0x70000001,
}  # fmt: skip
SYMBOL_KINDS = {
    "notype": model.NO_TYPE, "object": model.DATA, "function": model.FUNCTION, "tls_object": model.TLS,
    "gnu_indirect_function": model.INDIRECT_FUNCTION,
}  # fmt: skip


def usual_section(name: str) -> tuple[int, int]:
    """The kind and flags that a section's name implies."""
    if not name.startswith(".") or name == ".note.GNU-stack":
        return PROGBITS, 0
    return _USUAL_SECTIONS.get(name.split(".")[1], (PROGBITS, 0))


class Streamer:
    current: Section

    def __init__(self, isa: InstructionSet) -> None:
        self.isa = isa
        self.labels: dict[str, Label] = {}
        self.sections: dict[tuple[str, str, int], Section] = {}
        self.unique: dict[Section, int] = {}  # what tells apart sections of one name and group
        self.subsections: dict[
            Section, tuple[Section, int]
        ] = {}  # each with its whole section and its number
        self.literals: dict[Section, dict[object, tuple[Label, int | Expression, int]]] = {}  # still to write
        self.temporaries = 0

    # Sections

    def section(
        self,
        name: str,
        kind: int | None = None,
        flags: int | None = None,
        entry_size: int = 0,
        group: str = "",
        unique: int = -1,
    ) -> Section:
        """Go on in the named section. Its kind and flags follow from the name unless they are given."""
        section = self.sections.get((name, group, unique))
        if section is None:
            usual_kind, usual_flags = usual_section(name)
            section = Section(name, usual_kind if kind is None else kind, usual_flags | (flags or 0))
            section.entry_size = entry_size
            section.group = group
            self.sections[name, group, unique] = section
            if unique >= 0:
                self.unique[section] = unique
        self.switch(section)
        return section

    def subsection(self, number: int) -> None:
        """Go on in a part of the current section. The parts are joined in the order of their numbers."""
        whole = self.subsections.get(self.current, (self.current, 0))[0]
        part = next((part for part, home in self.subsections.items() if home == (whole, number)), whole)
        if number and part is whole:
            part = Section(whole.name, whole.kind, whole.flags)
            part.group = whole.group
            self.subsections[part] = whole, number
        self.switch(part)

    def switch(self, section: Section) -> None:
        """Go back to a section that `section` returned, or that was `current`."""
        self.current = section

    def section_start(self) -> Label:
        """A label at the start of the current section."""
        raise NotImplementedError

    # Symbols

    def symbol(self, name: str) -> Label:
        """The label of this name. One that starts with ".L" stays out of the symbol table."""
        label = self.labels.get(name)
        if label is None:
            label = self.labels[name] = Label(name, name.startswith(self.isa.private_prefixes))
        return label

    def temporary(self) -> Label:
        """A new private label."""
        self.temporaries += 1
        return Label(f".Ltmp{self.temporaries - 1}", True)

    def bind(self, label: Label) -> None:
        """Put a label here."""
        raise NotImplementedError

    def here(self) -> Label:
        """A new private label, bound here."""
        label = self.temporary()
        self.bind(label)
        return label

    def assign(self, label: Label, value: Value) -> None:
        """Make a label another name for a value."""
        self.define(label)
        label.value = value

    def common(self, label: Label, size: int, alignment: int) -> None:
        """Leave the linker to allocate a label; or allocate it in .bss, if it was made LOCAL."""
        raise NotImplementedError

    def define(self, label: Label) -> None:
        if label.defined:
            raise EncodingError(f"symbol '{label.name}' is already defined")
        label.defined = True

    def set_binding(self, label: Label, binding: int) -> None:
        label.binding = binding

    def set_visibility(self, label: Label, visibility: int) -> None:
        label.visibility = visibility

    def set_kind(self, label: Label, kind: int) -> None:
        label.kind = kind

    def set_size(self, label: Label, size: int | Expression) -> None:
        raise NotImplementedError

    def version(self, label: Label, name: str, removes: bool) -> None:
        """Give a symbol a name with a version, such as `f@V1`: beside its own, unless that is removed."""
        raise NotImplementedError

    def source_file(self, name: str) -> None:
        raise NotImplementedError

    def debug_file(self, number: int, file: SourceFile) -> None:
        raise NotImplementedError

    def debug_location(self, location: Location) -> None:
        """Say which source line the next instructions come from."""
        raise NotImplementedError

    # Contents

    def emit(self, mnemonic: str, operands: Operands = ()) -> None:
        """An instruction, with its destination first."""
        raise NotImplementedError

    def emit_bytes(self, data: bytes) -> None:
        raise NotImplementedError

    def emit_value(self, value: Value, size: int) -> None:
        """An integer, an address or a distance, in `size` bytes."""
        raise NotImplementedError

    def emit_leb128(self, value: int | Expression, signed: bool = False) -> None:
        raise NotImplementedError

    def emit_fill(self, count: int | Expression, value: int = 0, size: int = 1) -> None:
        """`count` copies of a value of `size` bytes."""
        raise NotImplementedError

    def emit_zeros(self, count: int) -> None:
        self.emit_fill(count)

    def literal(self, value: int | Expression, size: int) -> Label:
        """The label of a value that the next `emit_literals` in this section will write."""
        pool = self.literals.setdefault(self.current, {})
        key = (
            size,
            value if isinstance(value, int) else (value.label, value.addend, value.modifier, value.minus),
        )
        if key not in pool:
            pool[key] = self.temporary(), value, size
        return pool[key][0]

    def emit_literals(self) -> None:
        for label, value, size in self.literals.pop(self.current, {}).values():
            self.align(size, 0)
            self.bind(label)
            self.emit_value(value, size)

    def emit_last_literals(self) -> None:
        """Write those that still wait, each at the end of its section."""
        for section in list(self.literals):
            self.switch(section)
            self.emit_literals()

    def relocation(self, where: Expression, kind: str, value: int | Expression) -> None:
        """Add a relocation whose type is one of `isa.relocation_types`, and change no byte."""
        raise NotImplementedError

    def check_zeros(self) -> None:
        """Refuse what was last written to the current section, which has no contents, unless it is zeros."""

    def align(self, alignment: int, fill: int | None = None, limit: int = 0) -> None:
        """Pad to a multiple of `alignment` bytes, unless that takes over `limit`. Code gets NOPs."""
        raise NotImplementedError

    def cfi(self, directive: str, *arguments: int | Register | Label) -> None:
        """A `.cfi_` directive, such as `cfi("offset", RBX, -16)` or `cfi("lsda", 0x1B, label)`."""
        raise NotImplementedError

    def comment(self, text: str) -> None:
        """A remark for readers of assembly text."""

    def verbatim(self, line: str) -> None:
        """A directive that belongs in assembly text and adds nothing to an object."""
