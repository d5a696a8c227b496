"""The streamer that writes assembly text, in the style of clang."""

from __future__ import annotations

from jitney.mc.operands import Label, Register
from jitney.mc.printer import quoted
from jitney.mc.streamer import SECTION_FLAGS, SECTION_KINDS, SYMBOL_KINDS, Streamer, usual_section
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.line_table import Location, SourceFile
    from jitney.mc.operands import Expression, Operands, Value
    from jitney.mc.target import InstructionSet
    from jitney.object.model import Section

_BINDINGS = {model.LOCAL: ".local", model.GLOBAL: ".globl", model.WEAK: ".weak"}
_VISIBILITIES = {model.INTERNAL: ".internal", model.HIDDEN: ".hidden", model.PROTECTED: ".protected"}
_KIND_NAMES = {kind: name for name, kind in SYMBOL_KINDS.items()}
_SECTION_KIND_NAMES = {kind: name for name, kind in SECTION_KINDS.items()}


class TextStreamer(Streamer):
    def __init__(self, isa: InstructionSet, variant: str = "") -> None:
        super().__init__(isa)
        self.printer = isa.printer(variant)
        self.lines: list[str] = []
        self.temporary_names: set[str] = set()
        self.selected: Section | None = None
        self.first_lines: dict[Section, int] = {}  # where each section was first selected
        self.starts: dict[Section, Label] = {}
        self.section(".text")
        if self.printer.preamble:
            self.verbatim(self.printer.preamble)

    def finish(self) -> str:
        self.emit_last_literals()
        return "\n".join(self.lines) + "\n"

    def _write(self, directive: str, *arguments: object) -> None:
        self.lines.append(f"\t{directive}\t{', '.join(map(str, arguments))}".rstrip())

    def switch(self, section: Section) -> None:
        self.current = section
        if section is self.selected:
            return
        self.selected = section
        whole, number = self.subsections.get(section, (section, 0))
        self.first_lines.setdefault(whole, len(self.lines))
        self._select(whole)
        if number:
            self._write(".subsection", number)

    def _select(self, section: Section) -> None:
        is_usual = (section.kind, section.flags) == usual_section(section.name) and not section.group
        if is_usual and section.name in (".text", ".data", ".bss") and section not in self.unique:
            return self._write(section.name)
        flags = "".join(letter for letter, flag in SECTION_FLAGS.items() if section.flags & flag)
        parts = [self.printer.name(section.name), f'"{flags}{"G" * bool(section.group)}"']
        parts.append(f"@{_SECTION_KIND_NAMES.get(section.kind, hex(section.kind))}")
        if section.flags & model.MERGE:
            parts.append(str(section.entry_size))
        if section.group:
            parts += [self.printer.name(section.group), "comdat"]
        if section in self.unique:
            parts += ["unique", str(self.unique[section])]
        self._write(".section", ",".join(parts))

    def section_start(self) -> Label:
        section = self.subsections.get(self.current, (self.current, 0))[0]
        if section not in self.starts:
            label = self.starts[section] = self.temporary()
            self.define(label)
            self.lines[self.first_lines[section]] += f"\n{label.name}:"
        return self.starts[section]

    def symbol(self, name: str) -> Label:
        label = super().symbol(name)
        if label.name in self.temporary_names:
            label.name = self.temporary().name  # it is private, so any free name will do
            self.temporary_names.remove(label.name)
            self.labels[label.name] = label
        return label

    def temporary(self) -> Label:
        label = super().temporary()
        while label.name in self.labels:
            label = super().temporary()
        self.temporary_names.add(label.name)
        return label

    def bind(self, label: Label) -> None:
        self.define(label)
        self.lines.append(f"{self.printer.value(label)}:")

    def assign(self, label: Label, value: Value) -> None:
        super().assign(label, value)
        self._write(".set", self.printer.value(label), self.printer.value(value))

    def common(self, label: Label, size: int, alignment: int) -> None:
        self.define(label)
        self._write(".comm", f"{self.printer.value(label)},{size},{alignment}")

    def set_binding(self, label: Label, binding: int) -> None:
        super().set_binding(label, binding)
        self._write(_BINDINGS[binding], self.printer.value(label))

    def set_visibility(self, label: Label, visibility: int) -> None:
        super().set_visibility(label, visibility)
        if visibility != model.DEFAULT:
            self._write(_VISIBILITIES[visibility], self.printer.value(label))

    def set_kind(self, label: Label, kind: int) -> None:
        super().set_kind(label, kind)
        self._write(".type", f"{self.printer.value(label)},@{_KIND_NAMES[kind]}")

    def set_size(self, label: Label, size: int | Expression) -> None:
        self._write(".size", self.printer.value(label), self.printer.value(size))

    def version(self, label: Label, name: str, removes: bool) -> None:
        self._write(".symver", self.printer.value(label), name, *["remove"] * removes)

    def source_file(self, name: str) -> None:
        self._write(".file", quoted(name.encode(errors="surrogateescape")))

    def debug_file(self, number: int, file: SourceFile) -> None:
        self._write(".file", f"{number} {file}")

    def debug_location(self, location: Location) -> None:
        self._write(".loc", location)

    def emit(self, mnemonic: str, operands: Operands = ()) -> None:
        self.lines.append("\t" + self.printer.instruction(mnemonic, operands))

    def emit_bytes(self, data: bytes) -> None:
        if data.endswith(b"\0"):
            self._write(".asciz", quoted(data[:-1]))
        elif data:
            self._write(".ascii", quoted(data))

    def emit_value(self, value: Value, size: int) -> None:
        if isinstance(value, int) and (
            size not in self.printer.data_directives or abs(value) >> 8 * size - 1
        ):
            value &= (1 << 8 * size) - 1
            if size not in self.printer.data_directives:
                return self.emit_bytes(value.to_bytes(size, self.isa.byte_order))
        self._write(self.printer.data_directives[size], self.printer.value(value))

    def emit_leb128(self, value: int | Expression, signed: bool = False) -> None:
        self._write(".sleb128" if signed else ".uleb128", self.printer.value(value))

    def emit_fill(self, count: int | Expression, value: int = 0, size: int = 1) -> None:
        if size > 1 or value:
            self._write(".fill", self.printer.value(count), size, hex(value))
        elif count:
            self._write(".zero", self.printer.value(count))

    def relocation(self, where: Expression, kind: str, value: int | Expression) -> None:
        self._write(".reloc", self.printer.value(where), kind, self.printer.value(value))

    def align(self, alignment: int, fill: int | None = None, limit: int = 0) -> None:
        if alignment > 1:
            arguments = f"{alignment.bit_length() - 1}, {'' if fill is None else hex(fill)}, {limit or ''}"
            self._write(".p2align", arguments.rstrip(", "))

    def cfi(self, directive: str, *arguments: int | Register | Label) -> None:
        words = [
            self.printer.register(a) if isinstance(a, Register) else self.printer.value(a) for a in arguments
        ]
        if directive == "startproc" and arguments:
            words = ["simple"]
        self.verbatim(f".cfi_{directive} {', '.join(words)}".rstrip())

    def comment(self, text: str) -> None:
        self.lines += (f"\t{self.printer.comment} {line}" for line in text.splitlines())

    def verbatim(self, line: str) -> None:
        self.lines.append("\t" + line)
