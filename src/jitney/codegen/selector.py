"""Instruction selection: one backward walk over the function, driven by demand.

A value is selected only if it has an effect or if some instruction already selected asked for its register.
So a rule folds an operand into its instruction simply by not asking: `mov eax, [p + 4*i]` asks for p and
i, and the shift and the addition vanish unless someone else needs them. Each rule emits forwards.

Constants have a recipe in place of a defining instruction. The allocator follows it wherever it wants the
value, and all uses inside one loop share one virtual register, so it can stay loaded there.

An i1 is 0 or 1 in its whole register. Above the width of any other integer, a register holds anything.
"""

from __future__ import annotations

from jitney.codegen.code import (
    GENERAL,
    VECTOR,
    Address,
    Demands,
    Instruction,
    MachineBlock,
    MachineFunction,
    MachineLoop,
    Virtual,
)
from jitney.errors import CompileError
from jitney.ir import ops
from jitney.ir.dominators import dominators, reverse_postorder
from jitney.ir.flags import NON_NEGATIVE, VOLATILE, WINDOWS
from jitney.ir.loops import loops
from jitney.ir.module import REPLACEABLE_LINKAGES
from jitney.ir.types import DOUBLE, FLOAT, I1, I8, I16, I32, I64, PTR, VOID
from jitney.ir.values import NOWHERE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from jitney.codegen.backend import Backend
    from jitney.codegen.calls import Convention
    from jitney.codegen.code import Recipe, Sizes, Slot
    from jitney.codegen.symbols import Symbols
    from jitney.errors import Error
    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.ir.values import Block, Value

_LOAD_REACH = 24  # how many instructions a load may move down to join its user
_OF_ANY_TYPE = frozenset((ops.CALL, ops.INVOKE, ops.ASM, ops.LANDING_PAD))
_HOMES = {
    I1: (GENERAL, 4), I8: (GENERAL, 4), I16: (GENERAL, 4), I32: (GENERAL, 4), I64: (GENERAL, 8), PTR: (GENERAL, 8),
    FLOAT: (VECTOR, 4), DOUBLE: (VECTOR, 8),
}  # fmt: skip
_CLEARS_ABOVE_ANY_WIDTH = frozenset((ops.CONST, ops.LOAD, ops.ZEXT, ops.LSHR))
# Selected at 32 bits, each of these clears the upper half of its register.
_CLEARS_UPPER_HALF = _CLEARS_ABOVE_ANY_WIDTH | frozenset((
    ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.UREM, ops.AND, ops.OR, ops.XOR, ops.SHL, ops.ASHR,
    ops.SEXT, ops.CTPOP, ops.BSWAP, ops.ABS, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX,
))  # fmt: skip
_MAY_ALIAS = frozenset((
    ops.TRUNC, ops.ZEXT, ops.PTRTOINT, ops.INTTOPTR, ops.FREEZE, ops.BITCAST, ops.CHECKED_INDEX,
))  # fmt: skip
_SMALL_LOOP = 48  # blocks; the loops inside such a one share their constants
_TWIN_REACH = 16
_RARE = 1 / 16  # a block that runs less often than this share of its loop keeps no constants loaded


class Selector:
    """A target subclasses this, and supplies the rules and the methods that raise NotImplementedError."""

    rules: dict[ops.Op, Callable[[Any, Value], None]]  # for values whose type is in `plain_types`
    plain_types = frozenset((*_HOMES, VOID))
    # The module with `select`, `materialize`, `bank_and_size` and `same_bits` for vectors and intrinsics
    other_types: str
    convention: Convention
    overflow_tests: Mapping[ops.Op, ops.Op] = {}  # those whose instruction also computes this operation

    def __init__(self, backend: Backend, function: Function, symbols: Symbols) -> None:
        self.backend = backend
        self.machine = backend.machine
        self.function = function
        self.symbols = symbols
        self.output = MachineFunction(function, symbols.streamer.temporary())
        self.virtuals: dict[Value, Virtual] = {}
        self.members: dict[tuple[Value, int], Virtual] = {}
        self.constants: dict[tuple[object, MachineBlock], Virtual] = {}
        self.nearby_constants: dict[object, Virtual] = {}  # those of this block alone
        self.slots: dict[Value, Slot] = {}  # of the fixed allocas
        self.blocks: dict[Block, MachineBlock] = {}
        self.fused: dict[Value, Value] = {}  # an operation, and a second result that it must define
        self.absorbed: set[Value] = set()  # those results
        self.tail_call: Value | None = None  # the call that the last return selected stands for
        self.steps: dict[Value, tuple[Value, int]] = {}  # for `split_address`
        # The registers that must hold at a return what they held at first
        self.kept: list[tuple[Virtual, int]] = []
        self.save_area: Slot | None = None  # for the register arguments of a variadic function
        self.loops = loops(function)
        self.block = function.blocks[0]
        self.position = 0  # in the block, of the value being selected
        self.where = 0
        self.anchor: MachineBlock | None = None  # where the constants of this block become live
        self.code: list[Instruction] = []

    # What a target supplies

    def materialize_plain(self, value: Value) -> Virtual:
        """The register of a constant, a global's address or a fixed alloca: see `constant`."""
        raise NotImplementedError

    def by_products(self, test: Value) -> list[Value]:
        """The values that the instructions for a test compute on the way, such as the sum that may overflow."""
        op = self.overflow_tests.get(test.op)
        return [twin for twin in test.args[0].users if twin.op is op and twin.args == test.args] if op else []

    def polish(self, block: MachineBlock) -> None:
        """A chance to improve a block's instructions, once all are selected."""

    # Registers

    def other_rules(self, *types: Type) -> Any:
        """The module for an operation on these types, not all of which are plain."""
        return __import__(self.other_types, fromlist=["select"])

    def materialize(self, value: Value) -> Virtual:
        if value.type in _HOMES:
            return self.materialize_plain(value)
        made: Virtual = self.other_rules(value.type).materialize(self, value)
        return made

    def bank_and_size(self, type: Type) -> tuple[int, int]:
        home = _HOMES.get(type)
        if home is None:
            home = self.other_rules(type).bank_and_size(self, type)
            self.output.widest = max(self.output.widest, home[1])
        return home

    def select_other(self, value: Value) -> None:
        self.other_rules(value.type, *[arg.type for arg in value.args]).select(self, value)

    def same_bits(self, value: Value) -> Value | None:
        """The operand whose register serves for this value as it is, if there is one."""
        op, source = value.op, value.args[0]
        if op is ops.FREEZE or (op is ops.CHECKED_INDEX and value.flags & NON_NEGATIVE):
            return source
        if op is ops.CHECKED_INDEX:
            return None
        if value.type not in _HOMES or source.type not in _HOMES:
            found: Value | None = self.other_rules(value.type, source.type).same_bits(self, value)
            return found
        if op is ops.ZEXT:
            return source if self.is_zero_extended(source) else None
        return source if op is not ops.BITCAST and value.type is not I1 else None

    @staticmethod
    def is_zero_extended(value: Value) -> bool:
        """Whether the rules leave nothing but zeros above this integer in its register."""
        if value.type is I1:
            return True
        if value.type is I64:
            return False
        sources = value.args if value.op is ops.PHI and len(value.args) < 8 else (value,)
        clearing = _CLEARS_UPPER_HALF if value.type is I32 else _CLEARS_ABOVE_ANY_WIDTH
        return all(source.op in clearing for source in sources)

    def temp(self, bank: int, size: int) -> Virtual:
        virtuals = self.output.virtuals
        made = Virtual(len(virtuals), bank, size, self.backend.banks[bank])
        virtuals.append(made)
        return made

    def temp_for(self, type: Type) -> Virtual:
        return self.temp(*self.bank_and_size(type))

    def reg(self, value: Value) -> Virtual:
        """The register of an operand, or of the value being selected."""
        while True:
            found = self.virtuals.get(value)
            if found:
                return found
            if value.block is NOWHERE or value in self.slots:
                return self.materialize(value)
            if value.op is ops.EXTRACT_VALUE:
                return self.member(value.args[0], value.aux)
            source = self.same_bits(value) if value.op in _MAY_ALIAS else None
            if source is None:
                found = self.virtuals[value] = self.temp(*self.bank_and_size(value.type))
                return found
            value = source

    def loose(self, value: Value) -> Virtual:
        """As `reg`, but a constant is not kept loaded through the loop, as suits one that is only copied."""
        anchor, self.anchor = self.anchor, None
        found = self.reg(value)
        self.anchor = anchor
        return found

    def member(self, value: Value, index: int) -> Virtual:
        """The register of one of the several results of a call, inline assembly or landing pad."""
        found = self.members.get((value, index))
        if found is None:
            found = self.members[value, index] = self.temp_for(value.type.member(index))
        return found

    def results(self, value: Value) -> list[Virtual]:
        if value.type.is_aggregate:
            return [self.member(value, index) for index in range(value.type.count)]
        return [self.reg(value)] if value.type.size else []

    def constant(
        self, key: object, bank: int, size: int, recipe: Recipe, memory: Address | None = None
    ) -> Virtual:
        """A register that `recipe` fills. Equal keys mean equal contents. The recipe must leave the flags alone."""
        anchor = self.anchor
        found = self.constants.get((key, anchor)) if anchor else self.nearby_constants.get(key)
        if found is None:
            found = self.temp(bank, size)
            found.recipe, found.memory = recipe, memory
            if anchor:
                self.constants[key, anchor] = found
                anchor.constants.append(found)
            else:
                self.nearby_constants[key] = found
        return found

    # Instructions

    def emit(
        self, name: str, sizes: Sizes, operands: Sequence[Any], defs: Sequence[Virtual] = ()
    ) -> Instruction:
        """Add an instruction that writes `defs` and reads the other registers among its operands."""
        made = Instruction(name, sizes, operands, defs, self.where)
        uses = made.uses
        for operand in operands:
            kind = operand.__class__
            if kind is Virtual:
                if operand not in defs:
                    uses.append(operand)
            elif kind is Address:
                if operand.base.__class__ is Virtual:
                    uses.append(operand.base)
                if operand.index:
                    uses.append(operand.index)
            elif kind is list:
                uses += [part for part in operand if part.__class__ is Virtual and part not in defs]
        self.code.append(made)
        return made

    def effect(self, name: str, sizes: Sizes, *operands: Any) -> Instruction:
        """`name operands...`, which writes no register."""
        return self.emit(name, sizes, operands)

    def define(self, name: str, sizes: Sizes, result: Virtual, *sources: Any) -> Virtual:
        """`name result, sources...`, which writes all of `result`."""
        self.emit(name, sizes, (result, *sources), (result,))
        return result

    def update(
        self, name: str, sizes: Sizes, result: Virtual, first: Virtual, *sources: Any, commutes: bool = False
    ) -> Virtual:
        """`name result, sources...`, where the register of `result` must start out holding `first`."""
        made = self.emit(name, sizes, (result, *sources), (result,))
        made.tied, made.commutes = first, commutes
        return result

    def copy(self, result: Virtual, source: Virtual) -> Virtual:
        """Within one bank. It costs nothing if `source` dies here."""
        return self.update("", 0, result, source)

    def demand(self, demands: Demands) -> None:
        """Put further demands on the instruction just added."""
        self.code[-1].demands = demands

    def terminate(self, name: str, sizes: Sizes, *operands: Any) -> Instruction:
        """End the block with an instruction that the target's writer expands, given the successors."""
        self.blocks[self.block].has_terminator = True
        return self.emit(name, sizes, operands)

    def refuse(self, message: str, hint: str = "") -> Error:
        return self.function.module.error(CompileError, self.where, message, hint)

    # Questions that rules ask

    def can_fold_load(self, value: Value) -> bool:
        """Whether this is a load that can happen inside the instruction being selected, its only user."""
        if value.op is not ops.LOAD or value.block is not self.block or value.flags & VOLATILE:
            return False
        if len(value.users) != 1 or value in self.virtuals or next(iter(value.users)).args.count(value) != 1:
            return False
        values = self.block.values
        for position in range(self.position - 1, max(self.position - _LOAD_REACH, -1), -1):
            between = values[position]
            if between is value:
                return True
            if between.op.writes or between.flags & VOLATILE:
                break
        return False

    def is_ours(self, value: Value, op: ops.Op) -> bool:
        """Whether an operand is this operation, and can be merged into its only user."""
        return (
            value.op is op
            and len(value.users) == 1
            and value.block is self.block
            and value not in self.absorbed
        )

    def joins_twin(self, value: Value, op: ops.Op) -> bool:
        """Leave a value to an operation on the same operands shortly before it, which can give both results."""
        for twin in self.block.values[max(self.position - _TWIN_REACH, 0) : self.position]:
            if (
                twin.op is op
                and twin.args == value.args
                and twin not in self.fused
                and twin not in self.absorbed
            ):
                self.fused[twin] = value
                self.reg(twin)
                return True
        return False

    def is_local(self, value: Value) -> bool:
        """Whether to redo this value here would run it no more often than it runs already."""
        innermost = self.loops.innermost
        return value.block is self.block or innermost.get(value.block) is innermost.get(self.block)

    def is_itself(self, callee: Value) -> bool:
        return callee.name == self.function.name and self.function.linkage not in REPLACEABLE_LINKAGES

    # The walk

    def run(self) -> MachineFunction:
        output = self.output
        if self.function.flags & WINDOWS:
            self.convention = self.convention.other(self)
        self.kept = [(self.temp(bank, size), unit) for bank, size, unit in self.convention.also_kept]
        order = self._mirror_blocks()
        for value in self.function.blocks[0].values:
            if value.op is ops.ALLOCA and value.args[0].op is ops.CONST:
                self.slots[value] = output.add_slot(value.args[0].aux, value.aux)
        for block in order:
            if block.phis:
                self.blocks[block].phis = [(self.reg(phi), [*map(self.reg, phi.args)]) for phi in block.phis]
            ending = block.values[-1]
            if ending.op is ops.BRANCH:
                self._fuse(ending.args[0], block)
        for block in reversed(order):
            self._select_block(block)
        self.code, self.where = [], self.function.where
        self.convention.enter(self)
        output.order[0].code[:0] = self.code
        return output

    def _fuse(self, test: Value, block: Block) -> None:
        """Find a value that the branch on this test can give for nothing."""
        if len(test.users) > 1 or test.block is not block:
            return
        for twin in self.by_products(test):
            if twin not in self.absorbed:
                is_needed_sooner = any(user.block is block and user.op is not ops.PHI for user in twin.users)
                if not is_needed_sooner and dominators(self.function).dominates(block, twin.block):
                    self.fused[test] = twin
                    self.absorbed.add(twin)
                    return

    def _mirror_blocks(self) -> list[Block]:
        order = reverse_postorder(self.function)
        innermost = self.loops.innermost
        blocks = self.blocks
        for block in order:
            blocks[block] = MachineBlock(block, block.weight, block.cold)
        for block, twin in blocks.items():
            twin.preds = [blocks[pred] for pred in block.preds]
            twin.succs = [blocks[succ] for succ in block.succs]
        if innermost:
            number = {block: index for index, block in enumerate(order)}
            twins: dict[Loop | None, MachineLoop] = {}
            # The headers around each loop, outermost first
            paths: dict[Loop | None, tuple[int, ...]] = {None: ()}
            for loop in reversed(self.loops.all):
                twins[loop] = MachineLoop(blocks[loop.header], twins.get(loop.parent), not loop.children)
                paths[loop] = (*paths[loop.parent], number[loop.header])
            for block, loop in innermost.items():
                blocks[block].loop = twins[loop]
            order = sorted(order, key=lambda block: (*paths[innermost.get(block)], number[block]))
        self.output.order = [blocks[block] for block in order]
        self.output.layout = [blocks[block] for block in self.function.blocks]
        return order

    def _select_block(self, block: Block) -> None:
        self.block = block
        self.nearby_constants = {}
        loop = self.loops.innermost.get(block)
        if loop and not block.cold and block.weight >= loop.header.weight * _RARE:
            while loop.parent and len(loop.parent.blocks) <= _SMALL_LOOP:
                loop = loop.parent
            self.anchor = self.blocks[dominators(self.function).parent[loop.header]]
        else:
            self.anchor = None
        virtuals, rules, plain_types = self.virtuals, self.rules, self.plain_types
        values = block.values
        code = self.code = []
        backwards = self.blocks[block].code
        for position in range(len(values) - 1, -1, -1):
            value = values[position]
            op = value.op
            if value in virtuals or not op.removable or value.flags & VOLATILE:
                self.position, self.where = position, value.where
                rule = rules.get(op) if value.type in plain_types or op in _OF_ANY_TYPE else None
                if rule:
                    rule(self, value)
                else:
                    self.select_other(value)
                while code:
                    backwards.append(code.pop())
        backwards.reverse()
        self.polish(self.blocks[block])
