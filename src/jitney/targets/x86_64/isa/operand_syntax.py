"""Read one x86-64 operand, in either syntax.

    AT&T     $8   %rax   %fs:table+8(%rax,%rbx,4)            *%rax   target
    Intel    8    rax    dword ptr fs:[rax + 4*rbx + table + 8]   table[rip]   offset table

A bare expression comes back as `Memory` with nothing but a displacement, because only the instruction
can tell whether it is an address to load from or a place to jump to.
"""

from __future__ import annotations

from jitney.mc.expressions import combine, signed
from jitney.mc.operands import Expression, Memory
from jitney.mc.parsing.tokens import PRODUCT, SUM
from jitney.targets.x86_64.isa import registers
from jitney.targets.x86_64.isa.spelling import SIZE_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Operand, Register
    from jitney.mc.parsing.tokens import Tokens

REGISTERS = registers.by_name()
_SIZES = {name: size for size, name in SIZE_NAMES.items()} | {"xword": 10, "oword": 16, "mmword": 8}


class BareAddress(Memory):
    __slots__ = ()

    def value(self) -> int | Expression:
        return self.symbol if isinstance(self.symbol, Expression) else self.displacement


def read_register(tokens: Tokens, needs_sigil: bool) -> Register | None:
    if tokens.next in tokens.scope.registers:
        tokens.uses_symbols = True  # the name may be given to another
        return tokens.scope.registers[tokens.take()]
    has_sigil = tokens.accept("%")
    register = REGISTERS.get(tokens.next.lower()) if has_sigil or not needs_sigil else None
    if register is None:
        if has_sigil:
            raise tokens.error(f"'%{tokens.next}' is not a register", tokens.at - 1)
        return None
    tokens.take()
    if register is registers.ST[0] and tokens.accept("("):
        register = registers.ST[tokens.number(0, 7, "the number of an x87 register")]
        tokens.expect(")")
    return register


def _set_displacement(memory: Memory, value: int | Expression) -> Memory:
    if isinstance(value, int):
        memory.displacement = signed(value)
    else:
        memory.symbol = value
    return memory


def read_att(tokens: Tokens) -> Operand | int:
    if tokens.accept("$"):
        return tokens.expression()
    segment = read_register(tokens, needs_sigil=True)
    if segment and not (segment.bank == "segment" and tokens.accept(":")):
        return segment
    inner = tokens.peek(1) if tokens.next == "(" else ""
    has_displacement = inner not in ("%", ",") and inner not in tokens.scope.registers
    displacement = tokens.expression() if has_displacement else 0
    if not tokens.accept("("):
        return _set_displacement(Memory(0, segment=segment) if segment else BareAddress(0), displacement)
    memory = Memory(0, read_register(tokens, needs_sigil=True), segment=segment)
    if tokens.accept(","):
        memory.index = read_register(tokens, needs_sigil=True)
        if (tokens.accept(",") or not memory.index) and tokens.next != ")":
            memory.scale = _read_scale(tokens)
    if not (memory.base or memory.index or has_displacement):
        raise tokens.wanted("a register")
    tokens.expect(")")
    return _set_displacement(memory, displacement)


def _read_scale(tokens: Tokens) -> int:
    at, scale = tokens.at, tokens.expression(PRODUCT + 1)
    if not isinstance(scale, int) or scale not in (1, 2, 4, 8):
        raise tokens.error("the scale of an index must be 1, 2, 4 or 8", at)
    return scale


def read_intel(tokens: Tokens) -> Operand | int:
    if tokens.next.lower() == "offset":
        tokens.take()
        if tokens.next.lower() == "flat":
            tokens.take()
            tokens.expect(":")
        return tokens.expression()
    if tokens.next.lower() == "short" and tokens.peek(1) not in ("", ","):
        tokens.take()
    is_wrapped = tokens.next == "[" and tokens.peek(2).lower() == "ptr"  # gcc's `call [QWORD PTR [rax]]`
    if is_wrapped:
        tokens.take()
    operand = _read_intel_place(tokens)
    if is_wrapped:
        tokens.expect("]")
    return operand


def _read_intel_place(tokens: Tokens) -> Operand | int:
    memory = Memory(0)
    if tokens.peek(1).lower() in ("ptr", "bcst"):
        if tokens.next.lower() not in _SIZES:
            raise tokens.wanted("a size, such as 'dword'")
        memory.size = _SIZES[tokens.take().lower()]
        memory.broadcast = -(tokens.take().lower() == "bcst")  # the instruction decides how many lanes
    memory.segment = read_register(tokens, needs_sigil=False)
    if memory.segment and not (memory.segment.bank == "segment" and tokens.accept(":")):
        if memory.size:
            raise tokens.error("a size belongs before memory, not before a register", tokens.at - 1)
        return memory.segment
    displacement = 0 if tokens.next == "[" else _read_number(tokens, 1)
    if tokens.next != "[" and not (memory.size or memory.segment):
        if isinstance(displacement, int) or displacement.minus or not displacement.label.name:
            return displacement
        memory = BareAddress(0)
    while tokens.accept("["):
        displacement = _read_terms(tokens, memory, displacement)
        tokens.expect("]")
        if tokens.next in ("+", "-"):
            displacement = combine("+", displacement, _read_number(tokens, 1))
    if memory.base and memory.index and memory.scale == 1 and _must_be_base(memory.index, memory.base):
        memory.base, memory.index = memory.index, memory.base
    return _set_displacement(memory, displacement)


def _read_number(tokens: Tokens, weakest: int) -> int | Expression:
    """An expression, in which a register or a size would otherwise pass for a symbol."""
    start, value = tokens.at, tokens.expression(weakest)
    for at in range(start, tokens.at) if isinstance(value, Expression) else ():
        word = tokens.items[at].lower()
        if word in REGISTERS:
            raise tokens.error(
                "a register cannot be part of this expression", at, "write [base + 4*index + 8]"
            )
        if word in _SIZES and tokens.next == "[":
            raise tokens.error(f"expected 'ptr' after '{word}'", at)
    return value


def _must_be_base(index: Register, base: Register) -> bool:
    return base.bank == "vector" or index in (registers.RSP, registers.ESP)


def _read_terms(tokens: Tokens, memory: Memory, displacement: int | Expression) -> int | Expression:
    """Read a sum. Its registers go into `memory`, and the rest is added to `displacement`."""
    sign = "+"
    while True:
        at, scale = tokens.at, 0
        if tokens.peek(1) == "*" and (tokens.peek(2).lower() in REGISTERS or tokens.peek(2) == "%"):
            scale = _read_scale(tokens)
            tokens.expect("*")
        register = read_register(tokens, needs_sigil=False)
        if register is None:
            displacement = combine(sign, displacement, _read_number(tokens, SUM + 1))
        else:
            scale = _read_scale(tokens) if not scale and tokens.accept("*") else scale
            is_base = not (scale or memory.base or register.bank in ("vector", "zero"))
            if sign == "-" or (memory.index and not is_base):
                raise tokens.error("an address can add only one base and one scaled index", at)
            if is_base:
                memory.base = register
            else:
                memory.index, memory.scale = register, scale or 1
        if tokens.next not in ("+", "-"):
            return displacement
        sign = tokens.take()
