"""An object as bytes, in the form that is quickest to read back. The cache stores these."""

from __future__ import annotations

import marshal

from jitney.object.model import ObjectFile, Relocation, Section, Symbol


def pack_object(obj: ObjectFile) -> bytes:
    section_numbers = {section: number for number, section in enumerate(obj.sections)}
    symbol_numbers = {symbol: number for number, symbol in enumerate(obj.symbols)}
    sections = [
        (
            s.name, s.kind, s.flags, s.alignment, bytes(s.data), s.zero_size, s.entry_size, s.group,
            [
                (r.offset, r.kind, symbol_numbers.setdefault(r.symbol, len(symbol_numbers)), r.addend)
                for r in s.relocations
            ],
        )
        for s in obj.sections
    ]  # fmt: skip
    symbols = [
        (
            s.name, s.section and section_numbers[s.section], s.value, s.binding, s.kind, s.size,
            s.visibility, s.absolute, s.common,
        )
        for s in symbol_numbers
    ]  # fmt: skip
    return marshal.dumps((obj.arch, obj.name, sections, symbols))


def unpack_object(data: bytes) -> ObjectFile:
    """The inverse of `pack_object`. It trusts its input: the cache checks entries before they come here."""
    arch, object_name, sections, symbols = marshal.loads(data)
    obj = ObjectFile(arch, object_name)
    for fields in sections:
        section = Section(*fields[:4])
        section.data, section.zero_size, section.entry_size, section.group = fields[4:8]
        obj.sections.append(section)
    for name, number, value, binding, kind, *rest in symbols:
        symbol = Symbol(name, None if number is None else obj.sections[number], value, binding, kind)
        symbol.size, symbol.visibility, symbol.absolute, symbol.common = rest
        obj.symbols.append(symbol)
    for section, fields in zip(obj.sections, sections):
        section.relocations = [
            Relocation(offset, kind, obj.symbols[number], addend)
            for offset, kind, number, addend in fields[8]
        ]
    return obj
