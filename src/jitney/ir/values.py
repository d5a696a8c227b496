"""Values and the blocks that hold them.

One class serves every operation; `ops.py` says what the fields mean for each. Read `args` freely, but
change it only through the methods here, which keep `users` in step. Constants and globals are shared
between functions: their block is NOWHERE and they record no users.

Erasing only marks an instruction DEAD, so a pass may erase while it walks a block. `Function.sweep` then
drops all the marked ones in one go.
"""

from __future__ import annotations

import sys
from itertools import count

from jitney.ir import ops
from jitney.ir.flags import NO_MEMORY, NO_UNWIND, READ_ONLY, VOLATILE, WILL_RETURN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.ir.module import Function, Label
    from jitney.ir.types import Type

_next_id = count().__next__
_ALWAYS_COMES_BACK = NO_UNWIND | WILL_RETURN


class Block:
    """Phis, then instructions, of which the last is the terminator. `edit.py` changes the edges."""

    __slots__ = (
        "function",
        "name",
        "phis",
        "values",
        "preds",
        "succs",
        "weight",
        "cold",
        "label",
        "has_dead",
    )

    def __init__(self, function: Function, name: str = "") -> None:
        self.function = function
        self.name = name  # a hint for the printer; need not be unique
        self.phis: list[Value] = []
        self.values: list[Value] = []
        self.preds: list[Block] = []
        self.succs: list[Block] = []
        self.weight = 1.0  # expected runs for each call of the function
        self.cold = False  # belongs in the cold section
        self.label: Label | None = None  # set if its address is taken; such a block must keep its start
        self.has_dead = False

    def __repr__(self) -> str:
        return f"<block {self.name or hex(id(self))}>"


NOWHERE = Block(None, "nowhere")  # type: ignore[arg-type]


class Value:
    __slots__ = ("id", "op", "type", "args", "aux", "flags", "block", "users", "where", "name")

    def __init__(
        self,
        op: ops.Op,
        type: Type,
        args: list[Value],
        aux: Any = None,
        flags: int = 0,
        block: Block = NOWHERE,
        where: int = 0,
    ) -> None:
        self.id = _next_id()  # rises with age, to order values the same way in every run
        self.op = op
        self.type = type
        self.args = args
        self.aux = aux
        self.flags = flags
        self.block = block
        self.users: dict[Value, None] = {}  # an ordered set; a user of two operands counts once
        self.where = where  # the source line: see Module.locate
        self.name = ""  # a hint for the printer
        for arg in args:
            if arg.block is not NOWHERE:
                arg.users[self] = None

    def add_arg(self, arg: Value) -> None:
        self.args.append(arg)
        if arg.block is not NOWHERE:
            arg.users[self] = None

    def set_arg(self, index: int, arg: Value) -> None:
        args = self.args
        old = args[index]
        args[index] = arg
        if arg.block is not NOWHERE:
            arg.users[self] = None
        if old.block is not NOWHERE and old not in args:
            del old.users[self]

    def remove_arg(self, index: int) -> Value:
        old = self.args.pop(index)
        if old.block is not NOWHERE and old not in self.args:
            del old.users[self]
        return old

    def set_args(self, args: list[Value]) -> None:
        for old in self.args:
            old.users.pop(self, None)
        self.args = args
        for arg in args:
            if arg.block is not NOWHERE:
                arg.users[self] = None

    def become(self, op: ops.Op, args: list[Value], aux: Any = None, flags: int = 0) -> None:
        """Turn into another operation of the same type, keeping place and users."""
        self.op, self.aux, self.flags = op, aux, flags
        self.set_args(args)

    def replace_uses(self, new: Value) -> None:
        users, self.users = self.users, {}
        for user in users:
            args = user.args
            for index, arg in enumerate(args):
                if arg is self:
                    args[index] = new
        if new.block is not NOWHERE:
            new.users.update(users)

    def erase(self) -> None:
        for arg in self.args:
            arg.users.pop(self, None)
        self.args = []
        self.op = ops.DEAD
        self.block.has_dead = True

    def replace(self, new: Value) -> None:
        """Hand all users to `new`, and go."""
        self.replace_uses(new)
        self.erase()

    def call_flags(self) -> int:
        """What is known of a CALL, INVOKE or INTRINSIC, at the call and at a direct callee."""
        if self.op is not ops.INTRINSIC and self.args[0].op is ops.GLOBAL:
            return self.flags | self.args[0].flags
        return self.flags

    def has_effect(self) -> bool:
        """Whether it must stay even if nothing uses its result."""
        op = self.op
        if op.removable:
            return bool(self.flags & VOLATILE)
        if op is ops.CALL or op is ops.INTRINSIC:
            flags = self.call_flags()
            if flags & VOLATILE:
                return True
            return not (flags & (NO_MEMORY | READ_ONLY) and flags & _ALWAYS_COMES_BACK == _ALWAYS_COMES_BACK)
        return True

    def __repr__(self) -> str:
        if self.op is ops.CONST:
            return f"<{self.type} {self.aux}>"
        return f"<{self.op.name} {self.type} {self.name or self.id}>"


_CONSTANTS_BEFORE_PURGE = 1 << 12


def constant(type: Type, bits: Any) -> Value:
    """The one constant of this type with these bits: an int, wrapped to fit, or a tuple for other shapes.

    An int given for a vector goes in every lane.
    """
    if type.mask:
        bits &= type.mask
    elif isinstance(bits, int):
        bits = (bits & type.lane.mask,) * type.count
    table = type.constants
    found = table.get(bits)
    if found is None:
        if len(table) >= _CONSTANTS_BEFORE_PURGE and len(table).bit_count() == 1:
            _purge(table)
        found = table.setdefault(bits, Value(ops.CONST, type, [], bits))
    return found


def _purge(table: dict[object, Value]) -> None:
    """Forget the constants that only the table holds, so that a long-lived process does not grow."""
    sample = {0: object()}
    unheld = sys.getrefcount(sample.get(0))
    for key in list(table):
        if sys.getrefcount(table.get(key)) <= unheld:
            table.pop(key, None)


def undef(type: Type) -> Value:
    return type.constants.get(None) or type.constants.setdefault(None, Value(ops.UNDEF, type, []))


def zero(type: Type) -> Value:
    return constant(type, _zero_bits(type))


def _zero_bits(type: Type) -> object:
    if type.is_struct:
        return tuple(map(_zero_bits, type.fields))
    return (_zero_bits(type.element),) * type.count if type.is_array or type.is_vector else 0


def signed(bits: int, width: int) -> int:
    """Read unsigned bits as a two's complement number."""
    return bits - (1 << width) if bits >> (width - 1) else bits


def signed_constant(value: Value) -> int:
    return signed(value.aux, value.type.bits)
