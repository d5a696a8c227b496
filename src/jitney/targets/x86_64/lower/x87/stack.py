"""Write the x87 operations, once their registers are known, and empty those registers on the way out."""

from __future__ import annotations

from jitney.codegen.code import Address, Instruction, Move, Slot
from jitney.ir.types import X86_FP80
from jitney.mc.operands import Register
from jitney.targets.x86_64.isa.registers import ST
from jitney.targets.x86_64.lower.units import NAMES, ST0, X87_UNITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.codegen.code import MachineBlock, MachineFunction, Place
    from jitney.codegen.writer import Expander, Writer

_TOP = ST[0]
_REVERSED = {"fadd": "fadd", "fmul": "fmul", "fsub": "fsubr", "fdiv": "fdivr"}


def _after_push(operand: Any) -> Any:
    """A register has the next number while something is pushed."""
    return ST[operand.number + 1] if isinstance(operand, Register) else operand


def _transfer(push: str, pop: str) -> Expander:
    def write(writer: Writer, instruction: Instruction, operands: list[Any]) -> None:
        target, source = operands
        writer.emit(push, (source,))
        writer.emit(pop, (_after_push(target),))

    return write


def move(writer: Writer, step: Move) -> None:
    def operand(place: Place) -> Any:
        if isinstance(place, int):
            return NAMES[8][place]
        memory = Address(X86_FP80.store_size, slot=place) if isinstance(place, Slot) else place.memory
        assert memory
        return writer.memory(memory)

    writer.emit("fld", (operand(step.source),))
    writer.emit("fstp", (_after_push(operand(step.target)),))


def _unary(writer: Writer, instruction: Instruction, operands: list[Any]) -> None:
    result, source, name = operands
    if result is source is _TOP:
        writer.emit(name)
    else:
        writer.emit("fld", (source,))
        writer.emit(name)
        writer.emit("fstp", (_after_push(result),))


def _binary(writer: Writer, instruction: Instruction, operands: list[Any]) -> None:
    result, first, second, name = operands
    if result is second:
        first, second, name = second, first, _REVERSED[name]
    if result is not first:
        writer.emit("fld", (first,))
        writer.emit(name, (_TOP, _after_push(second)))
        writer.emit("fstp", (_after_push(result),))
    elif _TOP in (result, second):
        writer.emit(name, (result, second))
    else:
        writer.emit("fld", (second,))
        writer.emit(name + "p", (_after_push(result), _TOP))


def _compare(writer: Writer, instruction: Instruction, operands: list[Any]) -> None:
    """Sets the flags as `ucomisd` does."""
    left, right = operands
    if left is _TOP:
        writer.emit("fucomi", (_TOP, right))
    else:
        writer.emit("fld", (left,))
        writer.emit("fucompi", (_TOP, _after_push(right)))


def _select(writer: Writer, instruction: Instruction, operands: list[Any]) -> None:
    result, condition, if_true, if_false = operands
    writer.emit("test", (condition, condition))
    writer.emit("fld", (if_false,))
    writer.emit("fcmovne", (_TOP, _after_push(if_true)))
    writer.emit("fstp", (_after_push(result),))


EXPANDERS: dict[str, Expander] = {
    "x87.move": _transfer("fld", "fstp"),
    "x87.from_integer": _transfer("fild", "fstp"),
    "x87.to_integer": _transfer("fld", "fisttp"),
    "x87.unary": _unary,
    "x87.binary": _binary,
    "x87.compare": _compare,
    "x87.select": _select,
}


def empty_before_leaving(function: MachineFunction) -> None:
    """Before each call, return and piece of inline assembly, free the registers that may be full."""
    full_at_entry = {function.layout[0]: 0}
    pending = [function.layout[0]]
    while pending:
        block = pending.pop()
        _, full = _with_freeing(block, full_at_entry[block])
        for succ in block.succs:
            if succ not in full_at_entry or full & ~full_at_entry[succ]:
                full_at_entry[succ] = full_at_entry.get(succ, 0) | full
                pending.append(succ)
    for block, full in full_at_entry.items():
        block.final, _ = _with_freeing(block, full)


def _with_freeing(block: MachineBlock, full: int) -> tuple[list[Instruction | Move], int]:
    """The block's code with `ffree` added, and the units that may be full at its end."""
    code: list[Instruction | Move] = []
    for step in block.final:
        if isinstance(step, Move):
            written = [step.target]
        elif step.demands and (step.demands.clobbers & X87_UNITS or step.name in ("return", "tail.call")):
            given = sum({1 << unit for _, unit in step.demands.inputs}) & X87_UNITS
            for unit, register in enumerate(NAMES[8][ST0:], ST0):
                if (full & ~given) >> unit & 1:
                    code.append(Instruction("ffree", 0, (register,), (), step.where))
            # Assembly may leave its inputs behind, wherever its own pushes have moved them.
            full, written = X87_UNITS if given else 0, [unit for _, unit in step.demands.outputs]
        else:
            written = [value.born for value in step.defs]
        full |= sum({1 << place for place in written if isinstance(place, int)}) & X87_UNITS
        code.append(step)
    return code, full
