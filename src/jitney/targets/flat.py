"""Link objects into one run of bytes for a known address, as for a patch, a ROM or a simulator.

Code comes first, then data, then what starts as zeros. There are no tables, stubs or threads, so only
relocations that want a plain address can be applied.
"""

from __future__ import annotations

from jitney.errors import LinkError
from jitney.mc.buffer import LARGEST_FILL
from jitney.object import model
from jitney.targets import part
from jitney.targets.linking import ADDRESS, CALL, NOTHING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from jitney.mc.target import InstructionSet
    from jitney.object.model import ObjectFile, Section, Symbol


def link_flat(
    objects: Sequence[ObjectFile],
    isa: InstructionSet,
    address: int = 0,
    outside: Mapping[str, int] | None = None,
) -> tuple[bytearray, dict[str, int]]:
    """The bytes, and the address of each global symbol. `outside` gives the addresses of undefined ones."""
    image = _Image(isa, address)
    sections = [(section, obj) for obj in objects for section in obj.sections if _is_wanted(section)]
    sections.sort(key=lambda pair: (not pair[0].flags & model.EXECUTE, pair[0].kind == model.NOBITS))
    for section, _ in sections:
        image.starts[section] = image.append(section.data, section.size, section.alignment)
    for obj in objects:
        image.export(obj)
    image.addresses = {**(outside or {}), **image.addresses}
    for section, obj in sections:
        image.relocate(section, obj.name)
    return image.content, image.addresses


def _is_wanted(section: Section) -> bool:
    return bool(section.flags & model.ALLOC) and section.name != ".eh_frame" and section.kind != model.NOTE


class _Image:
    def __init__(self, isa: InstructionSet, address: int) -> None:
        self.isa = isa
        self.address = address
        self.content = bytearray()
        self.starts: dict[Section, int] = {}
        self.addresses: dict[str, int] = {}
        self.strong: set[str] = set()

    def append(self, data: bytes | bytearray, size: int, alignment: int) -> int:
        if len(self.content) + size > LARGEST_FILL:
            raise LinkError(f"a flat image may have at most {LARGEST_FILL} bytes")
        if self.content and size:  # the first section goes exactly where it was asked for
            self.content += bytes(-(self.address + len(self.content)) % alignment)
        self.content += data or bytes(size)
        return self.address + len(self.content) - size

    def export(self, obj: ObjectFile) -> None:
        for symbol in obj.symbols:
            name, is_strong = symbol.name, symbol.binding == model.GLOBAL and not symbol.common
            if symbol.binding == model.LOCAL or not (
                symbol.section in self.starts or symbol.absolute or symbol.common
            ):
                continue
            if is_strong and name in self.strong:
                raise LinkError(f"symbol {name!r} is defined twice", file=obj.name)
            if is_strong:
                self.strong.add(name)
            elif name in self.addresses:
                continue
            self.addresses[name] = (
                self.append(b"", symbol.size, symbol.value) if symbol.common else self._own(symbol)
            )

    def _own(self, symbol: Symbol) -> int:
        return symbol.value + (self.starts[symbol.section] if symbol.section else 0)

    def _address(self, symbol: Symbol, file: str) -> int:
        if symbol.binding == model.LOCAL and (symbol.absolute or symbol.section in self.starts):
            return self._own(symbol)
        if symbol.name not in self.addresses and symbol.binding != model.WEAK:
            raise LinkError(
                f"symbol {symbol.name!r} is not defined", file=file, hint="define it, or give its address"
            )
        return self.addresses.get(symbol.name, 0)

    def relocate(self, section: Section, file: str) -> None:
        if not section.relocations:
            return
        target, order = part(self.isa.arch, "relocations"), self.isa.byte_order
        if self.isa.addend_in_field:
            rules, addends = target.rules(order), target.addends(section, order)
        else:
            rules, addends = target.RULES, [relocation.addend for relocation in section.relocations]
        for relocation, addend in zip(section.relocations, addends):
            rule, name = rules.get(relocation.kind), relocation.symbol.name
            if rule is None or rule.operand not in (ADDRESS, CALL, NOTHING) or rule.from_table:
                kind = rule.name if rule else f"relocation {relocation.kind}"
                raise LinkError(
                    f"{kind} of {name!r} needs a table that a flat image does not have", file=file
                )
            place = self.starts[section] + relocation.offset
            if not rule.patch(
                self.content, place - self.address, self._address(relocation.symbol, file) + addend, place
            ):
                raise LinkError(f"symbol {name!r} is out of reach of {rule.name}", file=file)
