"""The names of barriers, prefetches, cache operations and the system registers that programs use."""

from __future__ import annotations

from jitney.targets.aarch64.isa.registers import Name
from jitney.targets.aarch64.isa.slots import NameSlot

_PARTS = ((14, 2), (11, 3), (7, 4), (3, 4), (0, 3))  # the shift and width of op0, op1, CRn, CRm and op2


def _number(*parts: int) -> int:
    return sum(part << shift for part, (shift, _) in zip(parts, _PARTS))


_REGISTERS = {
    "midr_el1": (3, 0, 0, 0, 0), "mpidr_el1": (3, 0, 0, 0, 5), "id_aa64pfr0_el1": (3, 0, 0, 4, 0),
    "id_aa64pfr1_el1": (3, 0, 0, 4, 1), "id_aa64isar0_el1": (3, 0, 0, 6, 0),
    "id_aa64isar1_el1": (3, 0, 0, 6, 1), "ctr_el0": (3, 3, 0, 0, 1), "dczid_el0": (3, 3, 0, 0, 7),
    "rndr": (3, 3, 2, 4, 0), "nzcv": (3, 3, 4, 2, 0), "fpcr": (3, 3, 4, 4, 0), "fpsr": (3, 3, 4, 4, 1),
    "tpidr_el0": (3, 3, 13, 0, 2), "tpidrro_el0": (3, 3, 13, 0, 3), "cntfrq_el0": (3, 3, 14, 0, 0),
    "cntpct_el0": (3, 3, 14, 0, 1), "cntvct_el0": (3, 3, 14, 0, 2),
}  # fmt: skip
_DATA_CACHE = {
    "zva": (4, 1),
    "gva": (4, 3),
    "gzva": (4, 4),
    "cvac": (10, 1),
    "cvau": (11, 1),
    "civac": (14, 1),
}
_BARRIERS = {
    domain + kind or "sy": 4 * high + low
    for high, domain in enumerate(("osh", "nsh", "ish", ""))
    for low, kind in enumerate(("ld", "st", ""), 1)
}
_PREFETCHES = {
    f"{kind}{level}{policy}": 8 * high + 2 * middle + low
    for high, kind in enumerate(("pld", "pli", "pst"))
    for middle, level in enumerate(("l1", "l2", "l3", "slc"))
    for low, policy in enumerate(("keep", "strm"))
}


class SystemRegister(NameSlot):
    """One with no name is written by its number, as in `S3_3_C13_C0_5`."""

    def __init__(self) -> None:
        super().__init__({name: _number(*parts) for name, parts in _REGISTERS.items()}, 16, 5)

    def encode(self, operand: Name, word: int) -> int | None:
        parts = [part.lstrip("sc") for part in operand.name.lower().split("_")]
        if len(parts) == 5 and all(part.isdecimal() and len(part) < 3 for part in parts):
            fits = all(int(part) >> width == 0 for part, (_, width) in zip(parts, _PARTS))
            return _number(*map(int, parts)) << 5 if fits and int(parts[0]) >= 2 else None
        return super().encode(operand, word)

    def decode(self, word: int) -> Name | None:
        known = super().decode(word)
        parts = [word >> 5 + shift & (1 << width) - 1 for shift, width in _PARTS]
        if parts[0] < 2:
            return None
        return Name(known.name.upper() if known else "S{}_{}_C{}_C{}_{}".format(*parts))


SLOTS = {
    "system": SystemRegister(),
    "barrier": NameSlot(_BARRIERS, 4, 8),
    "prefetch": NameSlot(_PREFETCHES, 5, 0),
    "landing": NameSlot({"c": 1, "j": 2, "jc": 3}, 2, 6),
    "dcache": NameSlot({name: _number(0, 0, 0, *parts) for name, parts in _DATA_CACHE.items()}, 7, 5),
    "ivau": NameSlot({"ivau": 0}, 0, 0),
    "sy": NameSlot({"sy": 0}, 0, 0),
}
