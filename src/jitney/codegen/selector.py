"""Instruction selection: one backward walk over the function, driven by demand.

A value is selected only if it has an effect or if some instruction already selected asked for its register.
So a rule folds an operand into its instruction simply by not asking: `mov eax, [p + 4*i]` asks for p and
i, and the shift and the addition vanish unless someone else needs them. Each rule emits forwards.

Constants have a recipe in place of a defining instruction. The allocator follows it wherever it wants the
value, and all uses inside one loop share one virtual register, so it can stay loaded there.
"""

from __future__ import annotations

from jitney.codegen.code import (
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
from jitney.ir.flags import MUST_TAIL, NON_NEGATIVE, TAIL, VOLATILE
from jitney.ir.loops import loops
from jitney.ir.module import REPLACEABLE_LINKAGES
from jitney.ir.values import NOWHERE, signed_constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Mapping, Sequence
    from typing import Any

    from jitney.codegen.backend import Backend
    from jitney.codegen.code import Recipe, Sizes, Slot
    from jitney.codegen.symbols import Symbols
    from jitney.errors import Error
    from jitney.ir.loops import Loop
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.ir.values import Block, Value

_LOAD_REACH = 24  # how many instructions a load may move down to join its user
_OF_ANY_TYPE = frozenset((ops.CALL, ops.INVOKE, ops.ASM, ops.LANDING_PAD))
_MOST_ENTRIES = 3
_LARGEST_STEP = 1 << 16
_SMALL_LOOP = 48  # blocks; the loops inside such a one share their constants
_RARE = 1 / 16  # a block that runs less often than this share of its loop keeps no constants loaded


class Selector:
    """A target subclasses this, and supplies the rules and the methods that raise NotImplementedError."""

    rules: dict[ops.Op, Callable[[Any, Value], None]]  # for values whose type is in `plain_types`
    plain_types: Container[Type]
    aliasing_ops: Container[ops.Op]  # those about which `same_bits` is asked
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
        self.fused: dict[Value, Value] = {}  # an overflow test, and the result that its branch must define
        self.absorbed: set[Value] = set()  # those results
        self.tail_call: Value | None = None  # the call that the last return selected stands for
        self.steps: dict[Value, tuple[Value, int]] = {}
        self.loops = loops(function)
        self.block = function.blocks[0]
        self.position = 0  # in the block, of the value being selected
        self.where = 0
        self.anchor: MachineBlock | None = None  # where the constants of this block become live
        self.code: list[Instruction] = []

    # What a target supplies

    def bank_and_size(self, type: Type) -> tuple[int, int]:
        raise NotImplementedError

    def select_other(self, value: Value) -> None:
        """Select a value that `rules` does not cover."""
        raise NotImplementedError

    def select_entry(self) -> None:
        """Define the parameters."""
        raise NotImplementedError

    def materialize(self, value: Value) -> Virtual:
        """The register of a constant, a global's address or a fixed alloca: see `constant`."""
        raise NotImplementedError

    def same_bits(self, value: Value) -> Value | None:
        """The operand whose register serves for this value as it is, if there is one."""
        raise NotImplementedError

    def polish(self, block: MachineBlock) -> None:
        """A chance to improve a block's instructions, once all are selected."""

    # Registers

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
            source = self.same_bits(value) if value.op in self.aliasing_ops else None
            if value.op is ops.CHECKED_INDEX and value.flags & NON_NEGATIVE:
                source = value.args[0]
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

    def invoke(self, value: Value) -> None:
        """The rule for INVOKE: the rule for CALL, between two marks for the exception table."""
        self.effect("invoke.begin", 0)
        self.rules[ops.CALL](self, value)
        self.effect("invoke.end", 0, self.block.succs[1].values[0])

    def side_exit(self, handler: Value, arguments: Sequence[Virtual]) -> None:
        """Let the instruction just added leave through `Writer.side_exit`."""
        self.demand(Demands(anywhere=arguments, detail=self.symbols.label(handler)))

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

    def is_local(self, value: Value) -> bool:
        """Whether to redo this value here would run it no more often than it runs already."""
        innermost = self.loops.innermost
        return value.block is self.block or innermost.get(value.block) is innermost.get(self.block)

    def after_step(self, value: Value) -> tuple[Value, int]:
        """A loop counter that has been stepped already, as its new value and what to add to get the old."""
        if value.op is ops.PHI:
            if value not in self.steps:
                self.steps[value] = _step_of(value)
            step, position = self.steps[value]
            if step is not value and (
                position < self.position
                if step.block is self.block
                else dominators(self.function).dominates(step.block, self.block)
            ):
                return step, -signed_constant(step.args[1])
        return value, 0

    def is_itself(self, callee: Value) -> bool:
        return callee.name == self.function.name and self.function.linkage not in REPLACEABLE_LINKAGES

    def tail_candidate(self, ending: Value) -> Value | None:
        """The call that this return only hands on the result of, if it may reuse the frame."""
        position = self.position - 1
        while position > 0 and self.block.values[position].op is ops.EXTRACT_VALUE:
            position -= 1
        call = self.block.values[position]
        if call.op is not ops.CALL or not call.flags & (TAIL | MUST_TAIL):
            return None
        ours, theirs = self.function.signature, call.aux
        pieces = [(arg.args[0], arg.aux) for arg in ending.args if arg.op is ops.EXTRACT_VALUE]
        if ending.args != [call] and pieces != [(call, index) for index in range(len(ending.args))]:
            return None
        if ours.result_passing.kind not in ("", theirs.result_passing.kind):
            return None
        if call.flags & MUST_TAIL:
            return call if ours.fixed is None else None
        return None if any(passing.kind == "sret" for passing in ours.passing) else call

    # The walk

    def run(self) -> MachineFunction:
        output = self.output
        order = self._mirror_blocks()
        for value in self.function.blocks[0].values:
            if value.op is ops.ALLOCA and value.args[0].op is ops.CONST:
                self.slots[value] = output.add_slot(value.args[0].aux, value.aux)
        for block in order:
            if block.phis:
                self.blocks[block].phis = [(self.reg(phi), [*map(self.reg, phi.args)]) for phi in block.phis]
            ending = block.values[-1]
            if ending.op is ops.BRANCH and ending.args[0].op in self.overflow_tests:
                self._fuse(ending.args[0], block)
        for block in reversed(order):
            self._select_block(block)
        self.code = []
        self.select_entry()
        output.order[0].code[:0] = self.code
        return output

    def _fuse(self, test: Value, block: Block) -> None:
        """Find the sum, difference or product that the branch on this test can give for nothing."""
        if len(test.users) > 1 or test.block is not block:
            return
        op = self.overflow_tests[test.op]
        for twin in test.args[0].users:
            if twin.op is op and twin.args == test.args and twin not in self.absorbed:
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
            paths: dict[Loop | None, tuple[int, ...]] = {
                None: ()
            }  # the headers around a loop, outermost first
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


def _step_of(phi: Value) -> tuple[Value, int]:
    """The small constant step that feeds a phi, and its position in its block; or else the phi itself."""
    for step in phi.args[:_MOST_ENTRIES]:
        is_sum = (step.op is ops.ADD or step.op is ops.PTR_ADD) and step.args[0] is phi
        if is_sum and step.args[1].op is ops.CONST and abs(signed_constant(step.args[1])) <= _LARGEST_STEP:
            return step, step.block.values.index(step)
    return phi, 0
