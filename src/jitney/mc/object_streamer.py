"""The streamer that makes a relocatable object.

Bytes go straight into the current section's buffer. `finish` lays the sections out, adds the unwind
tables, patches each fixup whose value is now known, and turns the others into relocations. Which symbol
a relocation names follows LLVM: a local label is replaced by its section wherever that means the same.
"""

from __future__ import annotations

from jitney.mc.buffer import Fill, Leb128, Padding, SectionBuffer, absolute, lay_out
from jitney.mc.expressions import evaluate, leb128
from jitney.mc.operands import Expression, Label, displaced
from jitney.mc.streamer import Streamer
from jitney.mc.target import EncodingError
from jitney.mc.unwind import FrameTable
from jitney.object import model
from jitney.object.model import GLOBAL, LOCAL, ObjectFile, Relocation, Symbol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.line_table import LineTable, Location, SourceFile
    from jitney.mc.operands import Operands, Register, Value
    from jitney.mc.target import Field, InstructionSet
    from jitney.object.model import Section

_ADDRESS_ZERO = Label("")
_ADDRESS_ZERO.value, _ADDRESS_ZERO.defined = 0, True


class ObjectStreamer(Streamer):
    buffer: SectionBuffer

    def __init__(self, isa: InstructionSet, name: str = "") -> None:
        super().__init__(isa)
        self.name = name
        self.encode = isa.encode
        self.buffers: dict[Section, SectionBuffer] = {}
        self.frames = FrameTable(self)
        self.lines: LineTable | None = None
        self.files: list[str] = []
        self.aliases: list[Label] = []
        self.sizes: dict[Label, int | Expression] = {}
        self.commons: dict[Label, int] = {}  # each with its alignment
        self.versions: list[tuple[Label, str, bool]] = []
        self.own_relocations: list[tuple[Expression, int, int | Expression]] = []  # from `.reloc`
        self.subsection_labels: list[Label] = []
        self.checked: dict[Section, tuple[int, int]] = {}  # how many bytes and gaps are known to be zeros
        self.symbols: dict[Label, Symbol] = {}
        self.section_symbols: dict[Section, Symbol] = {}
        self.section(".text").alignment = 4

    def switch(self, section: Section) -> None:
        self.current = section
        if section not in self.buffers:
            self.buffers[section] = SectionBuffer(section)
        self.buffer = self.buffers[section]

    def section_start(self) -> Label:
        label = self.temporary()
        self.define(label)
        label.buffer = self.buffers[self.subsections.get(self.current, (self.current, 0))[0]]
        return label

    def bind(self, label: Label) -> None:
        self.define(label)
        buffer = label.buffer = self.buffer
        label.position = len(buffer.data)
        label.gaps = len(buffer.gaps)
        if self.subsections:
            self.subsection_labels.append(label)

    def assign(self, label: Label, value: Value) -> None:
        super().assign(label, value)
        self.aliases.append(label)

    def common(self, label: Label, size: int, alignment: int) -> None:
        label.kind = model.DATA
        self.sizes[label] = size
        if label.binding != LOCAL:
            self.define(label)
            label.binding = label.binding or GLOBAL
            self.commons[label] = alignment
            return
        before = self.current
        self.section(".bss")
        self.align(alignment)
        self.bind(label)
        self.emit_zeros(size)
        self.switch(before)

    def set_size(self, label: Label, size: int | Expression) -> None:
        self.sizes[label] = size

    def version(self, label: Label, name: str, removes: bool) -> None:
        self.versions.append((label, name, removes))

    def source_file(self, name: str) -> None:
        self.files.append(name)

    def debug_file(self, number: int, file: SourceFile) -> None:
        self._line_table().files[number] = file

    def debug_location(self, location: Location) -> None:
        self._line_table().add(location)

    def _line_table(self) -> LineTable:
        from jitney.mc.line_table import LineTable

        self.lines = self.lines or LineTable(self)
        return self.lines

    def emit(self, mnemonic: str, operands: Operands = ()) -> None:
        self.encode(self.buffer, mnemonic, operands)

    def emit_bytes(self, data: bytes) -> None:
        self.buffer.data += data

    def emit_value(self, value: Value, size: int) -> None:
        if not isinstance(value, int):
            if size not in self.isa.data_fields:
                raise EncodingError(f"a symbol does not fit a value of {size} bytes")
            self.buffer.fixup(self.isa.data_fields[size], value)
            value = 0
        self.buffer.data += self._pack(value, size)

    def _pack(self, value: int, size: int) -> bytes:
        return (value & ((1 << 8 * size) - 1)).to_bytes(size, self.isa.byte_order)

    def emit_leb128(self, value: int | Expression, signed: bool = False) -> None:
        if isinstance(value, int):
            self.buffer.data += leb128(value, signed)
        else:
            self.buffer.add_gap(Leb128(value, signed))

    def emit_fill(self, count: int | Expression, value: int = 0, size: int = 1) -> None:
        pattern = self._pack(value, size)
        if isinstance(count, int) and (value or count < 4096 or self.current.kind != model.NOBITS):
            self.buffer.data += pattern * count
        else:
            self.buffer.add_gap(Fill(count, pattern))

    def relocation(self, where: Expression, kind: str, value: int | Expression) -> None:
        self.own_relocations.append((where, self.isa.relocation_types()[kind], value))

    def check_zeros(self) -> None:
        buffer = self.buffer
        start = self.checked.get(self.current, (0, 0))
        self.checked[self.current] = len(buffer.data), len(buffer.gaps)
        try:
            buffer.check_zeros(*start)
        finally:
            buffer.fixups.clear()  # so that the next statement is not blamed too

    def align(self, alignment: int, fill: int | None = None, limit: int = 0) -> None:
        if alignment > 1:
            section = self.current
            section.alignment = max(section.alignment, alignment)
            is_code = section.flags & model.EXECUTE and fill in (None, self.isa.nop_byte)
            filler = self.isa.padding if is_code else self._pack(fill or 0, 1).__mul__
            self.buffer.add_gap(Padding(alignment, limit, filler))
            if self.lines:
                self.lines.skip_padding(self.buffer)

    def cfi(self, directive: str, *arguments: int | Register | Label) -> None:
        self.frames.add(directive, arguments)

    def finish(self) -> ObjectFile:
        """The object. Afterwards `label.offset` tells where each label fell, private ones too."""
        self.emit_last_literals()
        self._join_subsections()
        self._name_versions()
        self._place_aliases()
        lay_out(self.buffers.values())
        self.frames.write()
        if self.lines and self.lines.files:
            self.lines.write()
        self._place_section_names()
        fixups = [(buffer, buffer.close()) for buffer in self.buffers.values()]
        for label in self.labels.values():
            if label.binding or (not label.private and (label.defined or label.visibility or label.kind)):
                self._symbol(label)
        for where, kind, target in self.own_relocations:
            try:
                self._add_own_relocation(where, kind, target)
            except EncodingError as error:
                raise error.at(where.place) from None
        for buffer, pending in fixups:
            for offset, field, value in pending:
                try:
                    self._resolve(buffer, offset, field, value)
                except EncodingError as error:
                    raise error.at(value.place) from None
            buffer.section.relocations.sort(key=lambda relocation: relocation.offset)
        result = ObjectFile(self.isa.arch, self.name)
        result.sections = list(self.buffers)
        result.symbols = self._symbol_table()
        return result

    def _join_subsections(self) -> None:
        for part, (section, _) in sorted(self.subsections.items(), key=lambda entry: entry[1][1]):
            whole, buffer = self.buffers[section], self.buffers.pop(part)
            whole.append(buffer, [label for label in self.subsection_labels if label.buffer is buffer])
            if self.lines and buffer in self.lines.rows:
                self.lines.rows.setdefault(whole, []).extend(self.lines.rows.pop(buffer))

    def _name_versions(self) -> None:
        """A definition gains a name. A reference, or a definition that loses its own, is renamed."""
        for label, name, removes in self.versions:
            if removes or "@@@" in name or not label.defined:
                label.name = name.replace("@@@", "@@" if label.defined else "@")
            else:
                alias = self.labels[name] = Label(name)
                alias.binding, alias.visibility = label.binding, label.visibility
                self.assign(alias, label)

    def _place_aliases(self) -> None:
        """An alias of a place becomes a label of that place, with its kind and size unless it has its own."""
        for label in self.aliases:
            try:
                value = evaluate(label, laid_out=False)
            except EncodingError as error:
                raise error.at(label.value.place if isinstance(label.value, Expression) else None) from None
            if isinstance(value, Expression) and value.label.buffer and not (value.minus or value.modifier):
                base = value.label
                label.buffer, label.gaps = base.buffer, base.gaps
                label.position = base.position + value.addend
                label.kind = label.kind or base.kind
                if base in self.sizes:
                    self.sizes.setdefault(label, self.sizes[base])

    def _place_section_names(self) -> None:
        """The name of a section, unless it is declared as a symbol, stands for the section's start."""
        for section, buffer in self.buffers.items():
            label = self.labels.get(section.name)
            if label and not (label.defined or label.binding):
                label.buffer, label.defined, label.private = buffer, True, True

    def _resolve(self, buffer: SectionBuffer, offset: int, field: Field, written: Expression) -> None:
        section = buffer.section
        is_plain = written.minus is None and written.label.value is None
        value = written if is_plain else evaluate(written, laid_out=True)
        if isinstance(value, int):
            if not field.pc_relative or written.minus:
                return self._patch(section, offset, field, value)
            if written.modifier not in field.relocations or self.isa.addend_in_field:
                raise EncodingError("a relative field needs a label, not a fixed address")
            kind = field.relocations[written.modifier]
            return section.relocations.append(Relocation(offset, kind, self._address_zero(), value))
        label = value.label
        if value.minus:
            if value.minus.buffer is not buffer or field.relative is None:
                self._check_defined(label)
                self._check_defined(value.minus)
                raise EncodingError("no relocation can express this difference between sections")
            field = field.relative
            value = displaced(value, offset - value.minus.offset)
        if field.pc_relative and field.resolves and not value.modifier and buffer.is_near(label):
            return self._patch(section, offset, field, label.offset + value.addend - offset - field.origin)
        self._check_defined(label)
        if not field.relocations:
            hint = "define it as one, or use an instruction or a directive that takes an address"
            raise EncodingError(f"'{value}' must be a number here", hint=hint)
        if value.modifier not in field.relocations:
            raise EncodingError(f"'{value}' has no relocation for a field of kind {field.name}")
        symbol, addend = self._relocation_target(value)
        section.relocations.append(Relocation(offset, field.relocations[value.modifier], symbol, addend))
        if self.isa.addend_in_field:
            self._patch(section, offset, field, addend)

    def _add_own_relocation(self, written: Expression, kind: int, target: int | Expression) -> None:
        where, value = evaluate(written, laid_out=True), evaluate(target, laid_out=True)
        if isinstance(where, int) or where.minus or not where.label.buffer:
            raise EncodingError("a relocation needs a place in this file")
        section, offset = where.label.buffer.section, where.label.offset + where.addend
        if not 0 <= offset <= len(section.data):
            raise EncodingError(f"this place is outside section {section.name}")
        if isinstance(value, int):
            symbol, addend = self._address_zero(), value
        elif value.minus or value.modifier:
            raise EncodingError("the value of a relocation is a symbol plus a number")
        else:
            self._check_defined(value.label)
            symbol, addend = self._relocation_target(value)
        section.relocations.append(Relocation(offset, kind, symbol, addend))

    def _address_zero(self) -> Symbol:
        """What a relocation names in place of a symbol, if its value is a number."""
        return self._symbol(_ADDRESS_ZERO)

    def _check_defined(self, label: Label) -> None:
        if not label.name:
            raise EncodingError("this expression is neither a number nor a symbol plus a number")
        if label.private and not label.defined and not label.binding:
            raise EncodingError(f"label '{label.name}' is never defined")

    def _patch(self, section: Section, offset: int, field: Field, value: int) -> None:
        data, order, end = section.data, self.isa.byte_order, offset + field.size
        assert isinstance(data, bytearray)
        word = field.insert(int.from_bytes(data[offset:end], order), value)
        data[offset:end] = word.to_bytes(field.size, order)

    def _relocation_target(self, value: Expression) -> tuple[Symbol, int]:
        label = value.label
        if value.modifier in self.isa.thread_modifiers:
            self._symbol(label).kind = model.TLS
        elif label.buffer and label.buffer.is_near(label) and value.modifier not in self.isa.table_modifiers:
            section = label.buffer.section
            # The linker moves the pieces of a merged section apart, so an offset must stay with its piece.
            if not (section.flags & model.THREAD_LOCAL or (section.flags & model.MERGE and value.addend)):
                if section not in self.section_symbols:
                    self.section_symbols[section] = Symbol(section.name, section, kind=model.SECTION)
                return self.section_symbols[section], label.offset + value.addend
        return self._symbol(label), value.addend

    def _symbol(self, label: Label) -> Symbol:
        if label in self.symbols:
            return self.symbols[label]
        binding = label.binding or (LOCAL if label.defined else GLOBAL)
        symbol = Symbol(label.name, binding=binding, kind=label.kind)
        symbol.visibility = label.visibility
        symbol.size = absolute(self.sizes.get(label, 0))
        if label.buffer:
            symbol.section, symbol.value = label.buffer.section, label.offset
            if symbol.section.flags & model.THREAD_LOCAL:
                symbol.kind = model.TLS
        elif label in self.commons:
            symbol.common, symbol.value = True, self.commons[label]
        elif label.value is not None:
            value = evaluate(label, laid_out=True)
            if isinstance(value, int):
                symbol.absolute, symbol.value = True, value & ((1 << 8 * self.isa.pointer_size) - 1)
            elif value.label.buffer and not value.minus:
                symbol.section, symbol.value = value.label.buffer.section, value.label.offset + value.addend
            else:
                return symbol  # another name for an undefined symbol, which takes its place wherever used
        self.symbols[label] = symbol
        return symbol

    def _symbol_table(self) -> list[Symbol]:
        """The symbols, in an order that does not depend on when each was first mentioned."""
        files = [Symbol(name, kind=model.FILE) for name in self.files]
        for symbol in files:
            symbol.absolute = True
        rank: dict[Section | None, int] = {section: n for n, section in enumerate(self.buffers)}
        others = [*self.section_symbols.values(), *self.symbols.values()]
        others.sort(key=lambda s: (s.kind != model.SECTION, rank.get(s.section, len(rank)), s.value, s.name))
        return files + others
