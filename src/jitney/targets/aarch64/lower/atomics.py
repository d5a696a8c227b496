"""Write atomic updates: one instruction with the LSE extension, or else a loop of exclusive accesses.

The loops are written only after allocation, because a spill inside one would make it fail for ever.
"""

from __future__ import annotations

from jitney.mc.operands import Memory
from jitney.targets.aarch64.isa.registers import GENERAL, W
from jitney.targets.aarch64.lower.memory import SUFFIXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.codegen.code import Instruction
    from jitney.codegen.writer import Writer

_STATUS = W[17]
# For each update: its instruction in a loop, LSE's, and what the operand of LSE's needs first
UPDATES = {
    "xchg": ("", "swp", ""),
    "add": ("add", "ldadd", ""),
    "sub": ("sub", "ldadd", "neg"),
    "and": ("and", "ldclr", "mvn"),
    "or": ("orr", "ldset", ""),
    "xor": ("eor", "ldeor", ""),
}


def write_update(writer: Writer, instruction: Instruction, operands: list[Any]) -> None:
    old, pointer, change, update, size = operands
    emit, cell, suffix = writer.emit, Memory(0, pointer), SUFFIXES.get(size, "")
    scratch = GENERAL[old.size][16]
    operation, single, preparation = UPDATES[update]
    if "lse" in writer.backend.machine.features:
        if preparation:
            emit(preparation, (scratch, change))
        emit(f"{single}al{suffix}", (scratch if preparation else change, old, cell))
        return
    again = writer.streamer.here()
    emit("ldaxr" + suffix, (old, cell))
    if operation:
        emit(operation, (scratch, old, change))
    emit("stlxr" + suffix, (_STATUS, scratch if operation else change, cell))
    emit("cbnz", (_STATUS, again))


def write_compare_exchange(writer: Writer, instruction: Instruction, operands: list[Any]) -> None:
    old, pointer, expected, new, size = operands
    emit, cell, suffix = writer.emit, Memory(0, pointer), SUFFIXES.get(size, "")
    if "lse" in writer.backend.machine.features:
        emit("mov", (old, expected))
        emit("casal" + suffix, (old, new, cell))
        return
    again, done = writer.streamer.here(), writer.streamer.temporary()
    emit("ldaxr" + suffix, (old, cell))
    emit("cmp", (old, expected))
    emit("b.ne", (done,))
    emit("stlxr" + suffix, (_STATUS, new, cell))
    emit("cbnz", (_STATUS, again))
    writer.streamer.bind(done)
