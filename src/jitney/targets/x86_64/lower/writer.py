"""Write x86-64 code: the frame, the allocator's moves, and the names that stand for several instructions.

From the top down, a frame holds the return address, the saved registers, the slots, and the stack arguments
of calls. Slots are addressed from rsp, or from rbp where rsp moves.
"""

from __future__ import annotations

from jitney.codegen.code import EXTENDED, GENERAL, MASK, Address, Instruction, Move, Virtual
from jitney.codegen.writer import Writer
from jitney.ir.types import align_up
from jitney.mc.operands import Expression, Memory
from jitney.targets.x86_64.isa.registers import EAX, EDX, R11, RAX, RBP, RDI, RIP, RSP, Mask
from jitney.targets.x86_64.lower import units
from jitney.targets.x86_64.lower.conditions import EQUAL, NEGATED, UNEQUAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.codegen.code import MachineBlock, MachineFunction
    from jitney.mc.operands import Label, Register

_PAGE = 4096
_FLAG_READERS = ("cmov", "set", "adc", "sbb", "branch", "exit")
_FLAG_WRITERS = frozenset(
    ("cmp", "test", "add", "sub", "and", "or", "xor", "call", "clear", "return", "imul")
)
_FLAG_HORIZON = 12


class X86Writer(Writer):
    names = units.NAMES
    argument_units = (units.INTEGER_ARGUMENTS, units.VECTOR_ARGUMENTS)
    negated = NEGATED
    function_alignment = 16
    loop_alignment = 32

    def plan_frame(self, locals_size: int) -> None:
        function = self.function
        self.v = "v" if "avx" in self.backend.machine.features else ""
        saved = function.used_units & units.CALLEE_SAVED
        self.pushed = [self.names[8][unit] for unit in range(units.RBP, -1, -1) if saved >> unit & 1]
        if function.needs_frame_pointer:
            self.pushed.insert(0, RBP)
        self.outgoing = align_up(function.outgoing_size, function.outgoing_align)
        above = 8 + 8 * len(self.pushed)
        self.reserved = locals_size + self.outgoing
        if self.reserved or function.has_calls or function.needs_frame_pointer:
            self.reserved += above % 16
        self.frame_size = above + self.reserved  # from the caller's rsp down to ours
        self.dirty_calls = _find_dirty_calls(function) if function.widest > 16 else set()
        self.uses_x87 = function.widest >= 16 and any(value.bank == EXTENDED for value in function.virtuals)
        if self.uses_x87:
            from jitney.targets.x86_64.lower.x87 import stack

            stack.empty_before_leaving(function)
            self.expanders = self.expanders | stack.EXPANDERS

    def prologue(self) -> None:
        emit, cfi = self.emit, self.streamer.cfi
        has_pointer = self.function.needs_frame_pointer
        for count, register in enumerate(self.pushed, 2):
            emit("push", (register,))
            if count == 2 or not has_pointer:
                cfi("def_cfa_offset", 8 * count)
            cfi("offset", register, -8 * count)
            if count == 2 and has_pointer:
                emit("mov", (RBP, RSP))
                cfi("def_cfa_register", RBP)
        self._reserve(self.reserved)
        if self.function.outgoing_align > 16:
            emit("and", (RSP, -self.function.outgoing_align))

    def _reserve(self, size: int) -> None:
        """Touch each page on the way down, so that the guard page is met and not jumped over."""
        emit = self.emit
        describes = not self.function.needs_frame_pointer
        pages, rest = divmod(size, _PAGE)
        if pages:
            emit("lea", (R11, Memory(0, RSP, None, 1, -pages * _PAGE)))
            if describes:
                self.streamer.cfi("def_cfa", R11, self.frame_size - rest)
            again = self.streamer.here()
            emit("sub", (RSP, _PAGE))
            emit("test", (Memory(4, RSP), EAX))
            emit("cmp", (RSP, R11))
            emit("jne", (again,))
            if describes:
                self.streamer.cfi("def_cfa_register", RSP)
        if rest:
            emit("sub", (RSP, rest))
            if describes:
                self.streamer.cfi("def_cfa_offset", self.frame_size)

    def _epilogue(self) -> None:
        if not self.block.framed or self.frame_size == 8:
            return
        emit, cfi = self.emit, self.streamer.cfi
        has_pointer = self.function.needs_frame_pointer
        depth = 8 + 8 * len(self.pushed)
        if has_pointer:
            emit("lea", (RSP, Memory(0, RBP, None, 1, 16 - depth)))
        elif self.reserved:
            emit("add", (RSP, self.reserved))
            cfi("def_cfa_offset", depth)
        for register in reversed(self.pushed):
            emit("pop", (register,))
            depth -= 8
            if not has_pointer:
                cfi("def_cfa_offset", depth)
        if has_pointer:
            cfi("def_cfa", RSP, 8)
        self.framed = None

    def describe_frame(self, framed: bool) -> None:
        cfi = self.streamer.cfi
        if self.frame_size == 8:
            return
        if not framed:
            cfi("def_cfa", RSP, 8)
            for register in self.pushed:
                cfi("restore", register)
            return
        cfi("def_cfa", *((RBP, 16) if self.function.needs_frame_pointer else (RSP, self.frame_size)))
        if self.framed is not None:
            for count, register in enumerate(self.pushed, 2):
                cfi("offset", register, -8 * count)

    def memory(self, address: Address) -> Memory:
        base: Any = address.base
        index, slot, displacement = address.index, address.slot, address.displacement
        if base.__class__ is Virtual:
            base = _WORDS[base.place]
        elif slot:
            displacement += slot.offset + (self.frame_size if slot.incoming else self.outgoing)
            base = RSP
            if self.function.needs_frame_pointer:
                base, displacement = RBP, displacement + 16 - self.frame_size
        elif address.symbol:
            base = RIP
        register = (
            (_WORDS if index.bank == GENERAL else self.names[index.size])[index.place] if index else None
        )
        return Memory(
            address.size,
            base,
            register,
            address.scale,
            displacement,
            address.symbol,
            address.mode,
            address.broadcast,
        )

    def other_operand(self, operand: list[Any]) -> Mask:
        mask = operand[0]
        return Mask(_WORDS[mask.place] if isinstance(mask, Virtual) else mask, len(operand) > 1)

    def move(self, move: Move) -> None:
        target, source, value = move.target, move.source, move.value
        if value.bank == EXTENDED:
            from jitney.targets.x86_64.lower.x87 import stack

            stack.move(self, move)
            return
        if isinstance(source, Virtual):
            assert isinstance(target, int)
            if source.recipe == ("mov", 4, (None, 0)) and not self._flags_are_live():
                self.emit("xor", (self.names[4][target],) * 2)
            else:
                self.follow_recipe(source, target)
            return
        size = value.size
        if value.bank == GENERAL:
            name, size = "mov", 8 if size > 4 or not isinstance(target, int) else 4
        elif value.bank == MASK:
            name = "kmovw" if size <= 2 else "kmovq"
            size = 2 if size <= 2 else 8
        elif isinstance(target, int) and isinstance(source, int):
            name = self.v + "movaps"
        else:
            name = self.v + ("movss" if size == 4 else "movsd" if size == 8 else "movups")
        ends = [
            self.names[size][end] if isinstance(end, int) else self.memory(Address(size, slot=end))  # type: ignore[arg-type]
            for end in (target, source)
        ]
        self.emit(name, ends)

    def _flags_are_live(self) -> bool:
        if self.step < 0:
            return False
        upcoming = self.block.final[self.step : self.step + _FLAG_HORIZON]
        for step in upcoming:
            if isinstance(step, Instruction):
                if step.name.startswith(_FLAG_READERS):
                    return True
                if step.name in _FLAG_WRITERS:
                    return False
        return len(upcoming) == _FLAG_HORIZON

    def jump(self, label: Label) -> None:
        self.emit("jmp", (label,))

    def call_handler(self, handler: Label) -> None:
        depth = self.frame_size if self.framed else 8
        if self.function.widest > 16:
            self.emit("vzeroupper")
        for register in _WORDS[units.ST0 :] if self.uses_x87 else ():
            self.emit("ffree", (register,))
        if depth % 16:
            self.emit("push", (RAX,))
            self.streamer.cfi("def_cfa_offset", depth + 8)
        self.emit("call", (handler,))
        if depth % 16:
            self.streamer.cfi("def_cfa_offset", depth)

    def jump_if(self, condition: str, label: Label, operands: Sequence[Any] = ()) -> None:
        if condition == UNEQUAL:
            self.emit("jne", (label,))
            self.emit("jp", (label,))
        elif condition == EQUAL:
            past = self.streamer.temporary()
            self.emit("jne", (past,))
            self.emit("jnp", (label,))
            self.streamer.bind(past)
        else:
            self.emit("j" + condition, (label,))

    def jump_through(self, register: Register) -> None:
        self.emit("jmp", (register,))

    def test_index(self, index: Register, length: Any) -> str:
        self.emit("cmp", (index, length))
        return "ae"

    def wrap_index(self, index: Register, length: Any, resume: Label) -> None:
        self.emit("add", (index, length))
        self.emit("jb", (resume,))
        self.emit("sub", (index, length))

    # Expansions

    def _sum(self, instruction: Instruction, operands: list[Any]) -> None:
        result, first, second = operands
        base = _WORDS[instruction.operands[1].place]
        if result is first or result is second:
            self.emit("add", (result, second if result is first else first))
        elif isinstance(second, int):
            self.emit("lea", (result, Memory(0, base, None, 1, second)))
        else:
            self.emit("lea", (result, Memory(0, base, _WORDS[instruction.operands[2].place])))

    def _divide(self, instruction: Instruction, operands: list[Any]) -> None:
        divisor, signed = operands
        if signed:
            self.emit("cqo" if divisor.size == 8 else "cdq")
        else:
            self.emit("xor", (EDX, EDX))
        self.emit("idiv" if signed else "div", (divisor,))

    def _allocate(self, instruction: Instruction, operands: list[Any]) -> None:
        emit, bottom = self.emit, operands[0]
        emit("neg", (bottom,))
        emit("add", (bottom, RSP))
        emit("and", (bottom, -self.function.outgoing_align))
        again = self.streamer.here()
        emit("test", (Memory(4, RSP), EAX))
        emit("sub", (RSP, _PAGE))
        emit("cmp", (RSP, bottom))
        emit("ja", (again,))
        emit("mov", (RSP, bottom))
        if self.outgoing:
            emit("add", (bottom, self.outgoing))

    def _clean_vectors(self, instruction: Instruction) -> None:
        if instruction in self.dirty_calls:
            self.emit("vzeroupper")

    def _call(self, instruction: Instruction, operands: list[Any]) -> None:
        self._clean_vectors(instruction)
        self.emit("call", operands)

    def _leave(self, instruction: Instruction, operands: list[Any]) -> None:
        self._clean_vectors(instruction)
        self._epilogue()
        self.emit("jmp" if operands else "ret", operands)

    def _thread_address(self, instruction: Instruction, operands: list[Any]) -> None:
        """Linkers know this sequence by its exact bytes."""
        self.emit("data16")
        self.emit("lea", (RDI, operands[0]))
        for prefix in ("data16", "data16", "rex64"):
            self.emit(prefix)
        self.emit("call", (Expression(self.streamer.symbol("__tls_get_addr"), 0, "PLT"),))

    expanders = {  # noqa: RUF012
        **Writer.expanders,
        "sum": _sum,
        "add.flags": lambda writer, _, operands: writer.emit("add", operands),
        "clear": lambda writer, _, operands: writer.emit("xor", operands * 2),
        "divide": _divide,
        "allocate": _allocate,
        "call": _call,
        "tail.call": _leave,
        "return": _leave,
        "thread.address": _thread_address,
    }


_WORDS = units.NAMES[8]


def _find_dirty_calls(function: MachineFunction) -> set[Instruction]:
    """The calls and returns that the upper halves of vector registers reach unused. SSE code stalls on those."""
    found = set()
    dirty_at_entry: dict[MachineBlock, bool] = {function.layout[0]: False}
    pending = [function.layout[0]]
    while pending:
        block = pending.pop()
        dirty = dirty_at_entry[block]
        for step in block.final:
            if isinstance(step, Move):
                dirty |= step.value.size > 16
            elif step.demands and step.name in ("call", "tail.call", "return", ""):
                if dirty and step.name and all(value.size <= 16 for value, _ in step.demands.inputs):
                    found.add(step)
                    dirty = False
                dirty |= any(value.size > 16 for value, _ in step.demands.outputs)
            elif not dirty:
                dirty = any(value.size > 16 for value in step.defs)
        for succ in block.succs:
            if succ not in dirty_at_entry or dirty > dirty_at_entry[succ]:
                dirty_at_entry[succ] = dirty
                pending.append(succ)
    return found
