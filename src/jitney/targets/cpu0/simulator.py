"""Run Cpu0 programs, one decoded instruction at a time.

The simulator knows no encodings: it acts on the mnemonics and operands that the decoder gives. Delay slots
come from keeping two addresses, of this instruction and of the next; a delayed branch changes only the one
after those. There are no interrupts, so an overflow just sets V.
"""

from __future__ import annotations

import operator
from math import gcd

from jitney.errors import Error
from jitney.mc.expressions import OPERATORS, signed
from jitney.mc.operands import Memory, Register
from jitney.targets.cpu0.isa.table import COPROCESSOR, GENERAL, HAS_DELAY_SLOT, LR, SP, SW, ZERO
from jitney.targets.cpu0.isa.target import ISAS
from jitney.targets.flat import link_flat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.mc.instruction import Instruction
    from jitney.object.model import ObjectFile

_WORD = 0xFFFF_FFFF
_EXIT = _WORD - 3  # the return address of the outermost call
NEGATIVE, EQUAL, OVERFLOW = 1, 2, 8  # bits of $sw


def _signed(value: int) -> int:
    return signed(value, 32)


def _rotate_left(value: int, count: int) -> int:
    return value << count % 32 | value >> (32 - count % 32)


# Instructions that set their first operand to a function of the others, which come as unsigned words.
_FUNCTIONS: dict[str, Callable[..., int]] = {
    "addu addiu addiu32": operator.add,
    "subu": operator.sub,
    "mul": operator.mul,
    "and andi": operator.and_,
    "or ori": operator.or_,
    "xor xori": operator.xor,
    "nor": lambda a, b: ~(a | b),
    "move mfc0 mtc0 c0mov": lambda a: a,
    "lui": lambda a: a << 16,
    "clz": lambda a: 32 - a.bit_length(),
    "clo": lambda a: 32 - (a ^ _WORD).bit_length(),
    "shl shlv": lambda a, b: a << min(b, 32),
    "shr shrv": operator.rshift,
    "sra srav": lambda a, b: _signed(a) >> b,
    "rol rolv": _rotate_left,
    "ror rorv": lambda a, b: _rotate_left(a, -b),
    "slt slti": lambda a, b: _signed(a) < _signed(b),
    "sltu sltiu": operator.lt,
    "gcd": lambda a, b: gcd(_signed(a), _signed(b)),
}
_COMPUTATIONS = {name: function for names, function in _FUNCTIONS.items() for name in names.split()}
_LOADS = {
    "ld": (4, False),
    "ll": (4, False),
    "lb": (1, True),
    "lbu": (1, False),
    "lh": (2, True),
    "lhu": (2, False),
}
_STORES = {"st": 4, "sc": 4, "sti32": 4, "sh": 2, "sb": 1}
_CONDITIONS: dict[str, Callable[..., object]] = {
    "jeq": lambda status: status & EQUAL,
    "jne": lambda status: not status & EQUAL,
    "jlt": lambda status: status & NEGATIVE,
    "jgt": lambda status: not status & (NEGATIVE | EQUAL),
    "jle": lambda status: status & (NEGATIVE | EQUAL),
    "jge": lambda status: status & EQUAL or not status & NEGATIVE,
    "beq": operator.eq,
    "bne": operator.ne,
}
_LINKS = {"bal": 4, "jsub": 8, "jalr": 8}  # how far past the call its return address is


class Simulator:
    """A machine whose memory holds the objects, linked at address 0, and a stack above them."""

    def __init__(self, objects: Sequence[ObjectFile], stack_size: int = 1 << 16) -> None:
        self.isa = ISAS[objects[0].arch]
        image, self.symbols = link_flat(objects, self.isa)
        self.memory = image + bytes(-len(image) % 8 + stack_size)
        self.registers = dict.fromkeys((*GENERAL, *COPROCESSOR), 0)
        self.high = self.low = 0
        self.address = 0

    def call(self, name: str, *arguments: int, most_steps: int = 1_000_000) -> int:
        """Call a global function, and return its result as a signed number."""
        if name not in self.symbols:
            raise Error(f"the program has no global symbol {name!r}")
        stack = self.registers[SP] = len(self.memory) - 8 * ((len(arguments) + 1) // 2)
        self.registers[LR] = _EXIT
        self.registers.update(zip(GENERAL[4:6], (argument & _WORD for argument in arguments)))
        for position, argument in enumerate(arguments[2:], 2):
            self.store(stack + 4 * position, 4, argument)
        self.address, delayed = self.symbols[name], None
        for _ in range(most_steps):
            instruction = self.isa.decode(
                bytes(self.memory[self.address : self.address + 8]), 0, self.address
            )
            if not instruction.valid:
                raise self._fault("there is no valid instruction")
            target = self._execute(instruction)
            following = self.address + len(instruction.data) if delayed is None else delayed
            if instruction.mnemonic in HAS_DELAY_SLOT:
                self.address, delayed = following, target
            else:
                self.address, delayed = following if target is None else target, None
            if self.address == _EXIT:
                return _signed(self.registers[GENERAL[2]])
        raise self._fault(f"the program is still running after {most_steps} steps")

    def load(self, address: int, size: int, is_signed: bool = False) -> int:
        return int.from_bytes(self.memory[self._span(address, size)], self.isa.byte_order, signed=is_signed)

    def store(self, address: int, size: int, value: int) -> None:
        self.memory[self._span(address, size)] = (value % 256**size).to_bytes(size, self.isa.byte_order)

    def _span(self, address: int, size: int) -> slice:
        if address + size > len(self.memory):
            raise self._fault(f"address {address:#x} is outside memory")
        return slice(address, address + size)

    def _fault(self, message: str) -> Error:
        return Error(f"at {self.address:#x}: {message}")

    def _value(self, operand: Any) -> int:
        if isinstance(operand, Memory):
            return (self._value(operand.base) + operand.displacement) & _WORD
        return self.registers[operand] if isinstance(operand, Register) else int(operand) & _WORD

    def _set(self, register: Any, value: int) -> None:
        if register is not ZERO:
            self.registers[register] = value & _WORD

    def _execute(self, instruction: Instruction) -> int | None:
        """Carry out an instruction, and return where it branches to, if it does."""
        name, operands = instruction.mnemonic, instruction.operands
        values = [self._value(operand) for operand in operands]
        if name in _LINKS:
            self._set(LR, instruction.address + _LINKS[name])
        if name in _CONDITIONS:
            return instruction.target if _CONDITIONS[name](*values[:-1]) else None
        if name in ("jr", "ret", "jalr"):
            return values[0]
        if name in _COMPUTATIONS:
            self._set(operands[0], _COMPUTATIONS[name](*values[1:]))
        elif name in _LOADS:
            self._set(operands[0], self.load(values[1], *_LOADS[name]))
        elif name in _STORES:
            self.store(values[1], _STORES[name], values[0])
            if name == "sc":
                self._set(operands[0], 1)  # with one processor it cannot fail
        elif name in ("movz", "movn"):
            self._set(operands[0], values[1] if (values[2] == 0) == (name == "movz") else values[0])
        elif name in ("mfhi", "mflo"):
            self._set(operands[0], self.high if name == "mfhi" else self.low)
        elif name in ("add", "sub", "cmp", "cmpu"):
            self._set_status(name, operands[0], *values[1:])
        elif name in ("mult", "multu", "div", "divu", "mthi", "mtlo"):
            self._set_pair(name, *(values if name.endswith("u") else map(_signed, values)))
        return instruction.target

    def _set_status(self, name: str, result: Any, left: int, right: int) -> None:
        status = self.registers[SW]
        if name != "cmpu":
            left, right = _signed(left), _signed(right)
        if name.startswith("cmp"):
            self._set(SW, status & ~(NEGATIVE | EQUAL) | NEGATIVE * (left < right) | EQUAL * (left == right))
        else:
            exact = left + right if name == "add" else left - right
            self._set(SW, status & ~OVERFLOW | OVERFLOW * (exact != _signed(exact)))
            self._set(result, exact)

    def _set_pair(self, name: str, left: int, right: int = 0) -> None:
        if name.startswith("mult"):
            self.high, self.low = divmod(left * right, 2**32)
        elif name.startswith("div"):
            if right == 0:
                raise self._fault("division by zero")
            self.high, self.low = OPERATORS["%"](left, right), OPERATORS["/"](left, right)
        else:
            self.high, self.low = (left, self.low) if name == "mthi" else (self.high, left)
