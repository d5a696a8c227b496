"""The fixups of x86-64, each with the ELF relocation that it becomes under each modifier."""

from __future__ import annotations

from jitney.mc.buffer import Gap
from jitney.mc.operands import Label, displaced
from jitney.mc.target import Field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.buffer import SectionBuffer
    from jitney.mc.operands import Expression

_THROUGH_TABLES = {"PLT": 4, "GOTPCREL": 9, "TLSGD": 19, "TLSLD": 20, "GOTTPOFF": 22, "TLSDESC": 34}
_OFFSETS = {"GOT": 3, "DTPOFF": 21, "TPOFF": 23, "SIZE": 32}
GLOBAL_OFFSET_TABLE = "_GLOBAL_OFFSET_TABLE_"

ABSOLUTE = {
    1: Field("FK_Data_1", 1, {"": 14}),
    2: Field("FK_Data_2", 2, {"": 12}),
    4: Field("FK_Data_4", 4, {"": 10} | _OFFSETS | _THROUGH_TABLES),
    8: Field(
        "FK_Data_8", 8, {"": 1, "DTPOFF": 17, "TPOFF": 18, "GOTOFF": 25, "GOT": 27, "PLTOFF": 31, "SIZE": 33}
    ),
}
RELATIVE = {
    1: Field("FK_PCRel_1", 1, {"": 15}, pc_relative=True),
    2: Field("FK_PCRel_2", 2, {"": 13}, pc_relative=True),
    4: Field("FK_PCRel_4", 4, {"": 2} | _THROUGH_TABLES, pc_relative=True),
    8: Field("FK_PCRel_8", 8, {"": 24}, pc_relative=True),
}
SIGN_EXTENDED = Field("reloc_signed_4byte", 4, {"": 11} | _OFFSETS, signed=True)
CALL = Field("reloc_branch_4byte_pcrel", 4, {"": 4, "PLT": 4}, pc_relative=True)
TLS_CALL = Field("FK_NONE", 0, {"TLSCALL": 35})


def _rip_relative(name: str, got_load: int) -> Field:
    relocations = {"": 2} | _THROUGH_TABLES | {"GOTPCREL": got_load, "GOTPCREL_NORELAX": 9}
    return Field(name, 4, relocations, pc_relative=True)


RIP_RELATIVE = _rip_relative("reloc_riprel_4byte", 9)
# These let the linker turn a load from the GOT into a computation of the address.
RELAXABLE = _rip_relative("reloc_riprel_4byte_relax", 41)
RELAXABLE_WITH_REX = _rip_relative("reloc_riprel_4byte_relax_rex", 42)
RELAXABLE_MOVE = _rip_relative("reloc_riprel_4byte_movq_load", 42)
TABLE_DISTANCE = Field("reloc_global_offset_table", 4, {"": 26}, pc_relative=True)
TABLE_ADDRESS = Field("FK_Data_8", 8, {"": 1})

# What `label - .` turns each field into.
TABLE_ADDRESS.relative = Field("reloc_global_offset_table8", 8, {"": 29}, pc_relative=True)
SIGN_EXTENDED.relative = RELATIVE[4]
for _size, _field in ABSOLUTE.items():
    _field.relative = RELATIVE[_size]


class Branch(Gap):
    """An opcode and a distance from the instruction's end: one byte of it if that is enough, else `field`."""

    __slots__ = ("opcode", "long_opcode", "field", "label", "addend", "target", "short")

    def __init__(self, opcode: bytes, long_opcode: bytes, field: Field, target: Label | Expression) -> None:
        self.opcode = opcode
        self.long_opcode = long_opcode
        self.field = field
        self.target = target
        self.short = True
        self.size = len(opcode) + 1
        self.label: Label | None
        if isinstance(target, Label):
            self.label, self.addend = target, 0
        else:
            self.label = None if target.modifier or target.minus else target.label
            self.addend = target.addend

    def smallest(self) -> tuple[bytes, int, Field, Expression]:
        return self.opcode + bytes(1), len(self.opcode), RELATIVE[1], displaced(self.target, -1)

    def distance(self, buffer: SectionBuffer) -> int | None:
        label = self.label
        if label is None or not buffer.is_near(label):
            return None
        return label.position + buffer.shifts[label.gaps] + self.addend - self.offset - self.size

    def resize(self, buffer: SectionBuffer, hurry: bool) -> bool:
        if not self.short:
            return False
        distance = self.distance(buffer)
        if distance is not None and -128 <= distance < 128 and not hurry:
            return False
        self.short = False
        self.opcode = self.long_opcode
        self.size = len(self.opcode) + self.field.size
        return True

    def contents(self, buffer: SectionBuffer, fixups: list[tuple[int, Field, Expression]]) -> bytes:
        distance = self.distance(buffer)
        if self.short and distance is not None:
            return self.opcode + bytes((distance & 0xFF,))
        width = self.field.size
        fixups.append((self.offset + len(self.opcode), self.field, displaced(self.target, -width)))
        return self.opcode + bytes(width)
