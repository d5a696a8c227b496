"""Write AArch64 code: the frame, the allocator's moves, and the names that stand for several instructions.

From the top down, a frame holds the saved registers, with x29 and x30 lowest, then the slots, and then the
stack arguments of calls. Slots are addressed from sp, or from x29 where sp moves.
"""

from __future__ import annotations

from jitney.codegen.code import GENERAL, Address, Slot, Virtual
from jitney.codegen.writer import Writer
from jitney.ir.types import align_up
from jitney.mc.operands import Expression, Memory
from jitney.targets.aarch64.isa.encoder import fits
from jitney.targets.aarch64.isa.registers import FP, LR, POST, PRE, SP, XZR, Name, Shift, X
from jitney.targets.aarch64.isa.registers import Address as Indexed
from jitney.targets.aarch64.lower import atomics, units
from jitney.targets.aarch64.lower.conditions import NEGATED
from jitney.targets.aarch64.lower.immediates import halfword_moves, is_arithmetic_immediate
from jitney.targets.aarch64.lower.selector import PAIR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence
    from typing import Any

    from jitney.codegen.code import Instruction, MachineBlock, Move
    from jitney.mc.operands import Label, Register

_PAGE = 4096
_SCRATCH = X[16]
_WORDS = units.NAMES[8]


class AArch64Writer(Writer):
    names = units.NAMES
    argument_units = (units.INTEGER_ARGUMENTS, units.VECTOR_ARGUMENTS)
    negated = NEGATED | {"cbz": "cbnz", "cbnz": "cbz", "tbz": "tbnz", "tbnz": "tbz"}
    function_alignment = 4
    loop_alignment = 4
    near: Container[Label] = ()  # the blocks that are being written, one after another
    islands: dict[Label, Label] | None = (
        None  # for each other label, the jump to it that follows those blocks
    )

    def plan_frame(self, locals_size: int) -> None:
        function = self.function
        self.groups: list[Sequence[Register]] = []  # what each 16 bytes of the saved area hold, lowest first
        if function.has_calls or function.needs_frame_pointer:
            self.groups.append((FP, LR))
        for bank in (units.SAVED_GENERAL, units.SAVED_VECTORS):
            saved = [name for unit, name in enumerate(_WORDS) if (function.used_units & bank) >> unit & 1]
            self.groups += [saved[start : start + 2] for start in range(0, len(saved), 2)]
        self.saved_size = 16 * len(self.groups)
        self.outgoing = align_up(function.outgoing_size, 16)
        self.reserved = locals_size + self.outgoing
        self.frame_size = self.saved_size + self.reserved

    def _transfer_group(self, verb: str, index: int, mode: str) -> None:
        """The first group's instruction also moves sp over the whole saved area."""
        group, step = self.groups[index], self.saved_size if mode == POST else -self.saved_size
        place = Memory(0, SP, displacement=16 * index) if index else Indexed(SP, step, mode)
        self.emit(verb + "pr"[len(group) == 1], (*group, place))

    def prologue(self) -> None:
        for index in range(len(self.groups)):
            self._transfer_group("st", index, PRE)
        has_pointer = self.function.needs_frame_pointer
        if has_pointer:
            self.emit("mov", (FP, SP))
        if self.reserved > _PAGE:
            self._add(_SCRATCH, SP, -self.reserved)
            self._descend()
        elif self.reserved:
            self.emit("sub", (SP, SP, self.reserved))
        self.describe_frame(True)

    def _descend(self) -> None:
        """Lower sp to x16, touching each page on the way, so that the guard page is met and not jumped over."""
        self.emit("mov", (X[17], SP))
        again, done = self.streamer.here(), self.streamer.temporary()
        self.emit("sub", (X[17], X[17], _PAGE))
        self.emit("cmp", (X[17], _SCRATCH))
        self.emit("b.lo", (done,))
        self.emit("mov", (SP, X[17]))
        self.emit("str", (XZR, Memory(0, SP)))
        self.emit("b", (again,))
        self.streamer.bind(done)
        self.emit("mov", (SP, _SCRATCH))

    def describe_frame(self, framed: bool) -> None:
        if not self.frame_size:
            return
        cfi = self.streamer.cfi
        has_pointer = framed and self.function.needs_frame_pointer
        cfi("def_cfa", *((FP, self.saved_size) if has_pointer else (SP, self.frame_size * framed)))
        for index, group in enumerate(self.groups):
            for position, register in enumerate(group):
                if framed:
                    cfi("offset", register, 16 * index + 8 * position - self.saved_size)
                else:
                    cfi("restore", register)

    def _leave(self, instruction: Instruction, operands: list[Any]) -> None:
        if self.block.framed and self.frame_size:
            if self.function.needs_frame_pointer:
                self.emit("mov", (SP, FP))
            elif self.reserved:
                self._add(SP, SP, self.reserved)
                self.streamer.cfi("def_cfa_offset", self.saved_size)
            for index in reversed(range(len(self.groups))):
                self._transfer_group("ld", index, POST)
            self._set_framed(False)
        self.emit(("br" if operands[0].shape == "x" else "b") if operands else "ret", operands)

    def _integer(self, register: Register, bits: int) -> None:
        if fits("mov", (register, bits)):
            self.emit("mov", (register, bits))
        else:
            for name, half, shift in halfword_moves(bits, register.size):
                self.emit(name, (register, half, Shift("lsl", shift)))

    def _add(self, result: Register, base: Register, number: int) -> None:
        name, size = "sub" if number < 0 else "add", abs(number)
        if is_arithmetic_immediate(size):
            self.emit(name, (result, base, size))
        elif size < 1 << 24:
            self.emit(name, (result, base, size & -4096))
            self.emit(name, (result, result, size & 4095))
        else:
            self._integer(_SCRATCH, size)
            self.emit(name, (result, base, _SCRATCH))

    def _slot_place(self, slot: Slot) -> tuple[Register, int]:
        offset = slot.offset + (self.frame_size if slot.incoming else self.outgoing)
        return (FP, offset - self.reserved) if self.function.needs_frame_pointer else (SP, offset)

    def memory(self, address: Address) -> Memory:
        """An address that no instruction can hold is first built in x16."""
        base: Any = address.base
        displacement, size, symbol = address.displacement, address.size, address.symbol
        if isinstance(base, Virtual):
            base = _WORDS[base.place]
        elif address.slot:
            base, offset = self._slot_place(address.slot)
            displacement += offset
        elif base is None and symbol:
            self.emit("adrp", (_SCRATCH, symbol))
            return Memory(0, _SCRATCH, symbol=Expression(symbol, 0, "lo12"))  # type: ignore[arg-type]
        if address.index:
            index = self.names[4 if address.mode else 8][address.index.place]
            return Indexed(
                base, index=index, extend=address.mode or "lsl", shift=address.scale.bit_length() - 1 or None
            )
        if address.mode == PAIR:
            is_near = not displacement % (size // 2) and -64 <= displacement // (size // 2) < 64
        else:
            is_near = -256 <= displacement < 256 or (
                not displacement % size and 0 <= displacement < 4096 * size
            )
        if not is_near:
            self._add(_SCRATCH, base, displacement)
            base, displacement = _SCRATCH, 0
        return Memory(0, base, displacement=displacement, symbol=symbol)

    def move(self, move: Move) -> None:
        target, source, value = move.target, move.source, move.value
        is_general = value.bank == GENERAL
        size = 8 if is_general else max(value.size, 4)
        if isinstance(target, Slot):
            assert isinstance(source, int)
            self.emit("str", (self.names[size][source], self.memory(Address(size, slot=target))))
            return
        assert isinstance(target, int)
        if isinstance(source, Virtual):
            self.follow_recipe(source, target)
        elif isinstance(source, Slot):
            self.emit("ldr", (self.names[size][target], self.memory(Address(size, slot=source))))
        else:
            names = self.names[value.size if is_general else "16b"]
            self.emit("mov", (names[target], names[source]))

    def _write_blocks(self, blocks: list[MachineBlock], tops: set[MachineBlock]) -> None:
        """Hot code reaches cold code by way of a jump at its own end.

        A conditional branch cannot count on reaching another section. The assembler would make it the opposite
        branch around a jump, and then every check that passes would take a branch.
        """
        if blocks and blocks[0] is self.function.layout[0]:
            self.near, self.islands = {block.label for block in blocks}, {}
        super()._write_blocks(blocks, tops)
        for target, island in (self.islands or {}).items():
            self.streamer.bind(island)
            self.jump(target)
        self.islands = None

    def jump(self, label: Label) -> None:
        self.emit("b", (label,))

    def jump_if(self, condition: str, label: Label, operands: Sequence[Any] = ()) -> None:
        if self.islands is not None and label not in self.near:
            label = self.islands.get(label) or self.islands.setdefault(label, self.streamer.temporary())
        self.emit(condition if operands else "b." + condition, (*operands, label))

    def jump_through(self, register: Register) -> None:
        self.emit("br", (register,))

    def call_handler(self, handler: Label) -> None:
        self.emit("bl", (handler,))

    def test_index(self, index: Register, length: Any) -> str:
        self.emit("cmp", (index, length))
        return "hs"

    def wrap_index(self, index: Register, length: Any, resume: Label) -> None:
        self.emit("adds", (index, index, length))
        self.emit("b.hs", (resume,))
        self.emit("sub", (index, index, length))

    # Expansions

    def _slot_address(self, instruction: Instruction, operands: list[Any]) -> None:
        result, slot, displacement = operands
        base, offset = self._slot_place(slot)
        self._add(result, base, offset + displacement)

    def _near(self, instruction: Instruction, operands: list[Any]) -> None:
        result, label = operands
        self.emit("adrp", operands)
        self.emit("add", (result, result, Expression(label, 0, "lo12")))

    def _far(self, instruction: Instruction, operands: list[Any]) -> None:
        result, label = operands
        self.emit("adrp", (result, Expression(label, 0, "got")))
        self.emit("ldr", (result, Memory(0, result, symbol=Expression(label, 0, "got_lo12"))))

    def _allocate(self, instruction: Instruction, operands: list[Any]) -> None:
        result, size = operands
        self.emit("sub", (_SCRATCH, SP, size))
        self.emit("and", (_SCRATCH, _SCRATCH, -16))
        self._descend()
        self._add(result, SP, self.outgoing)

    def _thread_address(self, instruction: Instruction, operands: list[Any]) -> None:
        """Linkers know this sequence by its exact form."""
        emit, low = self.emit, Expression(operands[0], 0, "tlsdesc_lo12")
        emit("adrp", (X[0], Expression(operands[0], 0, "tlsdesc")))
        emit("ldr", (X[1], Memory(0, X[0], symbol=low)))
        emit("add", (X[0], X[0], low))
        emit(".tlsdesccall", operands)
        emit("blr", (X[1],))
        emit("mrs", (X[1], Name("tpidr_el0")))
        emit("add", (X[0], X[1], X[0]))

    expanders = {  # noqa: RUF012
        **Writer.expanders,
        "integer": lambda writer, _, operands: writer._integer(*operands),
        "slot": _slot_address,
        "near": _near,
        "far": _far,
        "allocate": _allocate,
        "call": lambda writer, _, operands: writer.emit(
            "blr" if operands[0].shape == "x" else "bl", operands
        ),
        "tail.call": _leave,
        "return": _leave,
        "thread.address": _thread_address,
        "atomic.update": atomics.write_update,
        "compare.exchange": atomics.write_compare_exchange,
    }
