"""Feed an allocated function to the streamer: its blocks, then its side exits, then its tables.

Cold blocks and side exits go to `.text.cold`, as a function of their own in the unwind tables. A side exit
is the way out of a failed check: it moves the handler's arguments into place and calls it, never to return,
so the hot path saves nothing for it. Exits that would be the same code are written once.
"""

from __future__ import annotations

from jitney.codegen.code import Address, Move, Slot, Virtual
from jitney.codegen.layout import blocks_worth_copying
from jitney.codegen.regalloc.moves import sequence_moves
from jitney.errors import CompileError
from jitney.ir import ops
from jitney.ir.flags import COLD
from jitney.ir.types import align_up
from jitney.mc.operands import Expression
from jitney.mc.target import EncodingError
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from jitney.codegen.backend import Backend
    from jitney.codegen.code import Demands, Instruction, MachineBlock, MachineFunction, Sizes
    from jitney.codegen.symbols import Symbols
    from jitney.ir.values import Value
    from jitney.mc.operands import Label, Register

    Expander = Callable[[Any, Instruction, list[Any]], None]

_LARGEST_FRAME = 1 << 30
_PERSONALITY_ENCODING, _TABLE_ENCODING = 0x9B, 0x1B  # PC-relative and 4 bytes; the first also indirect


class Writer:
    """A target subclasses this, and supplies the attributes and the methods that raise NotImplementedError."""

    names: Mapping[Any, Sequence[Any]]  # by size and unit
    argument_units: tuple[Sequence[int], Sequence[int]]  # general and vector
    negated: Mapping[str, str]  # the opposite of each condition
    function_alignment: int
    loop_alignment: int
    frame_size: int  # set by `plan_frame`: all the stack that one call takes

    def __init__(self, backend: Backend, function: MachineFunction, symbols: Symbols) -> None:
        self.backend = backend
        self.function = function
        self.symbols = symbols
        self.streamer = symbols.streamer
        self.emit = symbols.streamer.emit
        self.block = function.layout[0]
        self.step = 0  # the index in `block.final` of what is being written
        self.following: MachineBlock | None = None
        self.framed: bool | None = False  # what the unwind table says here; None after an epilogue
        self.start = function.start
        self.exits: dict[object, tuple[Label, Demands, bool]] = {}
        self.out_of_line: list[tuple[bool, Callable[[], None]]] = []  # cold code, and whether it is framed
        self.index_exits: list[Label] = []
        self.jump_tables: dict[Label, list[Label]] = {}
        self.call_sites: list[tuple[Label, Label, Label, Value]] = []  # begin, end, and the landing pad twice
        self.invoke_start = self.start
        self.worth_copying: set[MachineBlock] = set()  # in place of a jump to them
        self.copy_depth = 0
        self.annotate = False
        self.where = 0

    # What a target supplies

    def plan_frame(self, locals_size: int) -> None:
        raise NotImplementedError

    def prologue(self) -> None:
        raise NotImplementedError

    def describe_frame(self, framed: bool) -> None:
        """Tell the unwind table that the whole frame exists, or that none of it does."""
        raise NotImplementedError

    def memory(self, address: Address) -> Any:
        raise NotImplementedError

    def other_operand(self, operand: list[Any]) -> Any:
        """The final form of a list operand, if the target has any."""
        raise NotImplementedError

    def move(self, move: Move) -> None:
        raise NotImplementedError

    def jump(self, label: Label) -> None:
        raise NotImplementedError

    def jump_if(self, condition: str, label: Label, operands: Sequence[Any] = ()) -> None:
        raise NotImplementedError

    def jump_through(self, register: Register) -> None:
        raise NotImplementedError

    def test_index(self, index: Register, length: Any) -> str:
        """Compare them as unsigned, and return the condition that means that the index is not below."""
        raise NotImplementedError

    def wrap_index(self, index: Register, length: Any, resume: Label) -> None:
        """Add the length, and resume if that carries, which brings the index in range. Or else undo it."""
        raise NotImplementedError

    def call_handler(self, handler: Label) -> None:
        """Call a function that does not return, whether or not there is a frame."""
        raise NotImplementedError

    # What its expanders use

    def final_operands(self, operands: Sequence[Any], sizes: Sizes) -> list[Any]:
        final = []
        for index, operand in enumerate(operands):
            kind = operand.__class__
            if kind is Virtual:
                size = (sizes[index] if sizes.__class__ is tuple else sizes) or operand.size
                place = operand.place
                if place.__class__ is int:
                    operand = self.names[size][place]
                elif place.__class__ is Slot:
                    operand = self.memory(Address(size, slot=place))
                else:
                    operand = self.memory(operand.memory.part(0, size))
            elif kind is Address:
                operand = self.memory(operand)
            elif kind is list:
                operand = self.other_operand(operand)
            final.append(operand)
        return final

    def follow_recipe(self, value: Virtual, unit: int) -> None:
        assert value.recipe
        name, sizes, operands = value.recipe
        value.place = unit
        final = self.final_operands([value if operand is None else operand for operand in operands], sizes)
        if name in self.expanders:
            self.expanders[name](self, None, final)  # type: ignore[arg-type]
        else:
            self.emit(name, final)

    def go_to(self, target: MachineBlock) -> None:
        if target is self.following:
            return
        if target in self.worth_copying and self.copy_depth < 2 and not self.block.cold and self.framed:
            self.copy_depth += 1
            self._write_steps(target)
            self.copy_depth -= 1
        else:
            self.jump(target.label)

    def side_exit(self, demands: Demands) -> Label:
        """Where to jump to call the handler `demands.detail` with the values `demands.anywhere`."""
        places = [place.recipe if isinstance(place, Virtual) else place for place in demands.found]
        key = (demands.detail, self.block.framed, *places, *(value.bank for value in demands.anywhere))
        if key not in self.exits:
            self.exits[key] = self.streamer.temporary(), demands, self.block.framed
        return self.exits[key][0]

    # The walk

    def write(self, level: int, annotate: bool) -> None:
        function, source, streamer = self.function, self.function.source, self.streamer
        self.annotate = annotate
        self.plan_frame(self._place_slots())
        if self.frame_size > _LARGEST_FRAME:
            message = f"@{source.name} needs {self.frame_size:,} bytes of stack; the limit is 1 GiB"
            raise source.module.error(
                CompileError, source.where, message, "allocate large arrays on the heap"
            )
        source.attributes = {**source.attributes, "frame-size": str(self.frame_size)}  # for stack limits
        for block in function.layout:
            block.label = streamer.temporary()
        # Exception tables and differences of labels need the whole function in one section.
        may_split = level > 0 and not (
            source.personality or source.labels or source.section or source.flags & COLD
        )
        hot = [block for block in function.layout if not (block.cold and may_split)]
        if source.section:
            streamer.section(source.section, flags=model.ALLOC | model.EXECUTE)
        else:
            self.symbols.enter_section(".text.cold" if source.flags & COLD else ".text", source)
        tops = self._loop_tops(hot) if level else set()
        self.worth_copying = blocks_worth_copying(hot) if level else set()
        streamer.align(max(source.align, self.loop_alignment if tops else self.function_alignment))
        label = self.symbols.declare(source, model.FUNCTION)
        streamer.bind(label)
        streamer.bind(self.start)
        streamer.cfi("startproc")
        table = streamer.temporary() if source.personality else None
        if source.personality and table:
            streamer.cfi("personality", _PERSONALITY_ENCODING, self.symbols.cell(source.personality))
            streamer.cfi("lsda", _TABLE_ENCODING, table)
        function.layout[0].opens_frame = function.layout[0].framed
        self._write_blocks(hot, tops)
        if may_split and (len(hot) < len(function.layout) or self.exits):
            self._end_part(label)
            self.symbols.enter_section(".text.cold", source)
            label = streamer.symbol(f"{label.name}.cold")
            streamer.set_kind(label, model.FUNCTION)
            streamer.bind(label)
            streamer.cfi("startproc")
            self.framed = False
            self._write_blocks(function.layout[len(hot) :], set())
        self._write_out_of_line()
        end = self._end_part(label)
        self._bind_labels()
        self._write_jump_tables()
        if table:
            from jitney.codegen.exceptions import write_exception_table

            write_exception_table(self, table, end)

    def _end_part(self, label: Label) -> Label:
        end = self.streamer.here()
        self.streamer.set_size(label, Expression(end, minus=label))
        self.streamer.cfi("endproc")
        return end

    def _place_slots(self) -> int:
        """Small slots go first, where short displacements reach them."""
        size = 0
        for slot in sorted(self.function.slots, key=lambda slot: slot.size):
            slot.offset = align_up(size, slot.align)
            size = slot.offset + max(slot.size, 1)
        return align_up(size, 16)

    @staticmethod
    def _loop_tops(blocks: list[MachineBlock]) -> set[MachineBlock]:
        """The first block of each innermost loop that runs often enough to be worth padding for."""
        tops: dict[object, MachineBlock] = {}
        for block in blocks:
            loop = block.loop if block.source else block.preds[0].loop
            if not block.source and loop is not block.succs[0].loop:
                continue
            if loop and loop.innermost and not block.cold and loop.header.weight >= 2:
                tops.setdefault(loop, block)
        return set(tops.values())

    def _set_framed(self, framed: bool) -> None:
        if framed != self.framed:
            self.describe_frame(framed)
            self.framed = framed

    def _write_blocks(self, blocks: list[MachineBlock], tops: set[MachineBlock]) -> None:
        for block, self.following in zip(blocks, [*blocks[1:], None]):
            if block in tops:
                self.streamer.align(self.loop_alignment)
            self._set_framed(block.framed and not block.opens_frame)
            self.streamer.bind(block.label)
            if block.opens_frame:
                self.prologue()
                self.framed = True
            try:
                self._write_steps(block)
            except EncodingError as error:  # such as from an intrinsic that was declared with the wrong types
                step = self.block.final[self.step]
                where = self.function.source.where if isinstance(step, Move) else step.where
                message = f"the machine has no instruction for this: {error.message}"
                raise self.function.source.module.error(CompileError, where, message) from None
            if block.succs and not block.has_terminator:
                self.go_to(block.succs[0])

    def _write_steps(self, block: MachineBlock) -> None:
        self.block = block
        emit, expanders, final_operands = self.emit, self.expanders, self.final_operands
        for self.step, step in enumerate(block.final):
            if isinstance(step, Move):
                if step.needed:
                    self.move(step)
                continue
            if self.annotate and step.where and step.where != self.where:
                self.where = step.where
                source, line = self.function.source.module.locate(step.where)
                self.streamer.comment(f"{source.name}:{line}")
            for value, place in zip(step.uses, step.places):
                value.place = place
            for value in step.defs:
                value.place = value.born
            name = step.name
            if name in expanders:
                expanders[name](self, step, final_operands(step.operands, step.sizes))
            elif name:
                emit(name, final_operands(step.operands, step.sizes))

    def branch(self, instruction: Instruction, operands: list[Any]) -> None:
        condition = operands[0]
        taken, other = self.block.succs
        dispatches = [each for each in (taken, other) if each in self.worth_copying and len(each.succs) > 2]
        if dispatches:
            prefers_other = taken in dispatches  # which then comes last, where a copy can stand for it
        elif taken.label.defined != other.label.defined and not self.block.cold:
            prefers_other = other.label.defined  # the conditional jump should be the one that closes a loop
        else:
            prefers_other = other.weight > taken.weight
        if taken is self.following or (other is not self.following and prefers_other):
            condition, taken, other = self.negated[condition], other, taken
        self.jump_if(condition, taken.label, operands[1:])
        self.go_to(other)

    def switch(self, instruction: Instruction, operands: list[Any]) -> None:
        """The table holds the 32-bit distance from its own start to the successor for each case."""
        target, table, cases = operands
        if table not in self.jump_tables:
            succs = self.block.succs
            self.jump_tables[table] = [succs[cases.get(case, 0)].label for case in range(max(cases) + 1)]
        self.jump_through(target)

    def exit(self, instruction: Instruction, operands: list[Any]) -> None:
        assert instruction.demands
        label = self.side_exit(instruction.demands)
        if operands[0] == "index":
            self.index_exits.append(label)
        else:
            self.jump_if(operands[0], label)

    def checked_index(self, instruction: Instruction, operands: list[Any]) -> None:
        """Its side exit is the next instruction."""
        adjust, number = self.streamer.temporary(), len(self.index_exits)
        self.jump_if(self.test_index(*operands), adjust)
        resume = self.streamer.here()

        def write() -> None:
            self.streamer.bind(adjust)
            self.wrap_index(operands[0], operands[1], resume)
            self.jump(self.index_exits[number])

        self.out_of_line.append((self.block.framed, write))

    def begin_invoke(self, instruction: Instruction, operands: list[Any]) -> None:
        self.invoke_start = self.streamer.here()

    def end_invoke(self, instruction: Instruction, operands: list[Any]) -> None:
        self.call_sites.append(
            (self.invoke_start, self.streamer.here(), self.block.succs[1].label, operands[0])
        )

    def inline_assembly(self, instruction: Instruction, operands: list[Any]) -> None:
        assert instruction.demands
        instruction.demands.detail(self)

    # For the names that are no mnemonic. Each gets the instruction and its final operands.
    expanders: Mapping[str, Expander] = {
        "branch": branch,
        "switch": switch,
        "exit": exit,
        "index": checked_index,
        "invoke.begin": begin_invoke,
        "invoke.end": end_invoke,
        "asm": inline_assembly,
    }

    def _write_out_of_line(self) -> None:
        self.step = -1
        for framed, write in self.out_of_line:
            self._set_framed(framed)
            write()
        for label, demands, framed in self.exits.values():
            self._set_framed(framed)
            self.streamer.bind(label)
            units = [iter(bank) for bank in self.argument_units]
            moves = [
                Move(next(units[value.bank]), place, value)
                for value, place in zip(demands.anywhere, demands.found)
            ]
            settled = sum(1 << move.target for move in moves if isinstance(move.target, int))
            moves = [move for move in moves if move.target != move.source]
            for move in sequence_moves(moves, self.function.units & ~settled, self.function):
                self.move(move)
            self.call_handler(demands.detail)

    def _bind_labels(self) -> None:
        """A block's address leads to the repairs on the indirect jump's edge, if there are any."""
        if not self.function.source.labels:
            return
        starts = {block.source.label: block for block in self.function.layout if block.source}
        for block in self.function.layout:
            if block.source and block.source.values[-1].op is ops.INDIRECT_JUMP:
                starts.update(zip([target.label for target in block.source.succs], block.succs))
        for label in self.function.source.labels:
            start = starts.get(label, self.function.layout[0])
            self.streamer.assign(self.symbols.declare(label, model.NO_TYPE), start.label)

    def _write_jump_tables(self) -> None:
        for label, targets in self.jump_tables.items():
            self.symbols.enter_section(".rodata", self.function.source)
            self.streamer.align(4)
            self.streamer.bind(label)
            for target in targets:
                self.streamer.emit_value(Expression(target, minus=label), 4)
