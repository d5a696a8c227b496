"""The fixups of x86-64, each with the ELF relocation that it becomes under each modifier."""

from jitney.mc.target import Field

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
