"""Builds one function's body from LLVM's instructions, in the order of the file.

A value may be used before the line that defines it. A placeholder stands in until `finish`, which also puts
the operands of phis in the order of the predecessors, drops unreachable blocks and verifies the result.
"""

from __future__ import annotations

from jitney.errors import CompileError, VerifyError
from jitney.frontend.llvm import constants
from jitney.frontend.llvm.attributes import PRIVATE_CONVENTIONS
from jitney.frontend.llvm.contraction import keep_roundings
from jitney.frontend.llvm.intrinsics.common import expand_intrinsic
from jitney.frontend.llvm.operations import Operations
from jitney.frontend.llvm.types import storable, vector
from jitney.ir import ops
from jitney.ir.attributes import PLAIN, Access, InlineAsm, Signature
from jitney.ir.edit import link, remove_unreachable
from jitney.ir.flags import MUST_TAIL, NO_MEMORY, READ_ONLY, VOLATILE
from jitney.ir.module import Function
from jitney.ir.types import I1, I64, PTR, VOID, struct
from jitney.ir.values import NOWHERE, Block, Value, constant, undef
from jitney.ir.verifier import verify_instructions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.attributes import Prototype
    from jitney.frontend.llvm.symbols import Symbols
    from jitney.ir.types import Type

FORWARD = ops.Op("forward reference")  # aux: the value, once it is defined

ATOMIC_UPDATES = (
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin",
    "fadd", "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
)  # fmt: skip
ORDERINGS = ("unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")


def unsupported_instruction(name: str) -> CompileError:
    return CompileError(
        f"jitney does not support the instruction '{name}'", hint="docs/llvm-ir.md lists what it reads"
    )


class Body(Operations):
    __slots__ = ("function", "symbols", "pins_locals", "_placeholders", "_phis", "_pairs", "_scaffolding")

    def __init__(self, function: Function, symbols: Symbols, prototype: Prototype) -> None:
        try:
            prototype.check_supported()
        except CompileError as error:
            if not function.where:
                raise
            raise function.module.error(CompileError, function.where, error.message, error.hint) from None
        super().__init__(function.add_block())
        self.function = function
        self.symbols = symbols
        self.pins_locals = False  # whether stack slots must stay in memory
        self._placeholders: list[Value] = []
        self._phis: list[tuple[Value, dict[Block, Value]]] = []
        self._pairs: dict[Value, tuple[Value, Value]] = {}
        self._scaffolding: list[Value] = []  # to be dropped if nothing comes to use them
        for param, attributes in zip(function.params, prototype.params):
            param.flags = attributes.flags & ~NO_MEMORY | (READ_ONLY if attributes.flags & NO_MEMORY else 0)

    # Operands

    def operand(self, value: Value) -> Value:
        """A constant, made fit for an instruction to use."""
        if value.type.is_aggregate:
            self.symbols.budget.spend(self.symbols.aggregates.check_value(value.type) // 8)
        return constants.materialize(self.symbols.ifunc_aliases.get(value, value), self, self.symbols.budget)

    def placeholder(self, type: Type) -> Value:
        made = Value(FORWARD, type, [], None, 0, self.block, self.where)
        self._placeholders.append(made)
        return made

    def resolve(self, placeholder: Value, value: Value) -> None:
        if placeholder.type is not value.type:
            raise VerifyError(f"this value has the type {value.type}, but was used as {placeholder.type}")
        placeholder.aux = value

    def pair(self, first: Value, second: Value) -> Value:
        """A struct of two results, which vanishes if it is only taken apart."""
        half = self.insert_value(undef(struct((first.type, second.type))), first, 0)
        whole = self.insert_value(half, second, 1)
        self._pairs[whole] = (first, second)
        self._scaffolding += (first, second, half, whole)
        return whole

    # Instructions

    def add_phi(self, type: Type, incoming: dict[Block, Value], flags: int) -> Value:
        """Constants among `incoming` are left as they were read: their instructions go in the predecessor."""
        if self.block.values:
            raise VerifyError("phis must come first in their block")
        phi = self.phi(type)
        phi.flags = flags
        self._phis.append((phi, incoming))
        return phi

    def allocate(self, type: Type, count: Value, align: int) -> Value:
        if not count.type.is_int:
            raise VerifyError(f"the count of an alloca must be an integer, not {count.type}")
        if count.op is ops.CONST:
            size = constant(I64, count.aux * storable(type).size)
        else:
            size = self.resize(count, I64)
            if storable(type).size != 1:
                size = self.mul(size, type.size)
        return self.emit(ops.ALLOCA, PTR, [size], align or type.align)

    def read(self, type: Type, address: Value, access: Access, flags: int, ordering: str) -> Value:
        if type.is_aggregate:
            self.symbols.aggregates.check_value(type)
        if ordering:
            access, flags = Access(access.align, None, ordering), VOLATILE
        return self.emit(ops.LOAD, type, [address], access, flags)

    def write(self, address: Value, value: Value, access: Access, flags: int, ordering: str) -> Value:
        if ordering:
            access, flags = Access(access.align, None, ordering), VOLATILE
        return self.emit(ops.STORE, VOID, [address, value], access, flags)

    def atomic_update(self, kind: str, address: Value, value: Value, ordering: str) -> Value:
        if kind not in ATOMIC_UPDATES:
            raise unsupported_instruction(f"atomicrmw {kind}")
        return self.emit(ops.ATOMIC_UPDATE, value.type, [address, value], (kind, ordering))

    def compare_exchange(self, address: Value, expected: Value, new: Value, orderings: list[str]) -> Value:
        success, failure = orderings
        if failure != "monotonic" and success != failure:  # one ordering must serve for both outcomes
            merged = {"monotonic": "acquire", "release": "acq_rel"}.get(success, success)
            success = "seq_cst" if failure == "seq_cst" else merged
        old = self.emit(ops.COMPARE_EXCHANGE, new.type, [address, expected, new], success)
        return self.pair(old, self.emit(ops.ICMP, I1, [old, expected], "eq"))

    def extract(self, aggregate: Value, indices: list[int]) -> Value:
        for index in indices:
            _check_member(aggregate.type, index)
            pair = self._pairs.get(aggregate)
            aggregate = pair[index] if pair else self.extract_value(aggregate, index)
        return aggregate

    def insert(self, aggregate: Value, member: Value, indices: list[int]) -> Value:
        levels = [aggregate]
        for index in indices[:-1]:
            levels.append(self.extract(levels[-1], [index]))
        for level, index in zip(reversed(levels), reversed(indices)):
            _check_member(level.type, index)
            member = self.insert_value(level, member, index)
        return member

    def shuffle_lanes(self, first: Value, second: Value, mask: Value) -> Value:
        picks = constants.shuffle_picks(mask)
        type = vector(first.type.lane, len(picks))
        if first.op is ops.INSERT_LANE and first.type is second.type and max(picks) == 0:
            _, scalar, index = first.args
            if index.op is ops.CONST and index.aux == 0 and scalar.type is type.lane:
                self._scaffolding.append(first)
                return self.splat(scalar, len(picks))
        return self.emit(ops.SHUFFLE, type, [first, second], picks)

    def call_site(
        self,
        callee: Value,
        result: Type,
        args: list[Value],
        fixed: int | None,
        prototype: Prototype,
        flags: int,
    ) -> Value:
        """A call. Constants among `args` are operands already, and the callee is as it was read."""
        flags = prototype.flags(flags)
        if callee.op is constants.INTRINSIC_NAME:
            return expand_intrinsic(self, callee.aux, result, args, flags | callee.flags, prototype)
        prototype.check_supported()
        if callee.op is constants.ASSEMBLY:
            template, constraints, intel, side_effects = callee.aux
            pointees = tuple([param.pointee for param in prototype.params])
            assembly = InlineAsm(template, constraints, pointees, intel, side_effects)
            return self.emit(ops.ASM, result, args, assembly, flags)
        if (
            prototype.convention in PRIVATE_CONVENTIONS
            and isinstance(callee, Function)
            and not callee.is_defined
        ):
            raise CompileError(
                f"jitney supports '{prototype.convention}' only for functions that the module defines",
                hint=f"give @{callee.name} the C calling convention",
            )
        if flags & MUST_TAIL and fixed is not None:
            raise CompileError(
                "jitney cannot pass on a function's variable arguments with 'musttail'",
                hint="C++ needs this for a variadic virtual function of a second base class; use a va_list",
            )
        if callee.block is NOWHERE:
            callee = self.operand(callee)
        if result.is_aggregate:
            self.symbols.aggregates.check_value(result)
        signature = _signature(callee, result, tuple([arg.type for arg in args]), fixed, prototype)
        return self.emit(ops.CALL, result, [callee, *args], signature, flags)

    def landing_pad(self, type: Type, cleanup: bool, clauses: list[tuple[bool, Value]]) -> Value:
        """Each clause says whether it is a filter, and has its constant as it was read."""
        descriptors: list[Value] = []
        for is_filter, clause in clauses:
            descriptors += clause.args if is_filter else [clause]
        counts = tuple([len(clause.args) if is_filter else -1 for is_filter, clause in clauses])
        return self.emit(ops.LANDING_PAD, type, list(map(self.operand, descriptors)), (cleanup, counts))

    # Terminators

    def invoke(self, call: Value, normal: Block, unwind: Block) -> Value:
        """Turn the call that was just made into a terminator."""
        if call.op is not ops.CALL or call is not self.block.values[-1]:
            raise CompileError("jitney cannot invoke an intrinsic or inline assembly", hint="use 'call'")
        if normal is unwind:
            raise VerifyError("an invoke cannot return to its own landing pad")
        call.op = ops.INVOKE
        link(self.block, normal)
        link(self.block, unwind)
        return call

    def choose(self, value: Value, default: Block, cases: list[tuple[Value, Block]]) -> Value:
        if not value.type.is_int or any(c.op is not ops.CONST or c.type is not value.type for c, _ in cases):
            raise VerifyError("a switch needs an integer, and cases that are constants of its type")
        switch = self.switch(value, default, [(case.aux, target) for case, target in cases])
        if len(switch.aux) < len(cases):
            raise VerifyError("this switch has the same case twice")
        return switch

    def is_ended(self) -> bool:
        """Whether the block has its terminator. A throw is written as a call, so `unreachable` follows it."""
        values = self.block.values
        return bool(values) and values[-1].op.ends_block and values[-1].op is not ops.THROW

    def finish(self) -> None:
        function = self.function
        for placeholder in self._placeholders:
            placeholder.replace_uses(_definition(placeholder))
        for phi, incoming in self._phis:
            self._fill_phi(phi, incoming)
        for block in function.blocks:
            if block.values[-1].op is ops.UNREACHABLE and block.values[-2:][0].op is ops.THROW:
                block.values.pop()
        for value in reversed(self._scaffolding):
            if not value.users and value.op.removable:
                value.erase()
        if function.blocks[0].preds:
            raise function.module.error(
                VerifyError,
                function.blocks[0].preds[0].values[-1].where,
                "no branch may go to the entry block",
            )
        if self.pins_locals:
            for slot in function.blocks[0].values:
                for user in slot.users if slot.op is ops.ALLOCA else ():
                    user.flags |= VOLATILE if user.op is ops.LOAD or user.op is ops.STORE else 0
        remove_unreachable(function)
        function.sweep()
        verify_instructions(function)
        keep_roundings(function)

    def _fill_phi(self, phi: Value, incoming: dict[Block, Value]) -> None:
        preds = phi.block.preds
        if len(preds) != len(incoming) or not all(map(incoming.__contains__, preds)):
            message = "a phi needs one value for each block that branches to its own, and no others"
            raise self.function.module.error(VerifyError, phi.where, message)
        self.where = phi.where
        for pred in preds:
            value = incoming[pred]
            if value.op is FORWARD:
                value = _definition(value)
            elif value.block is NOWHERE and value.op is not ops.CONST:
                self.before_terminator(pred)
                value = self.operand(value)
            phi.add_arg(value)


def _check_member(type: Type, index: int) -> None:
    if not type.is_aggregate or index >= type.count:
        raise VerifyError(f"{type} has no member {index}")


def _definition(placeholder: Value) -> Value:
    """Casts that need no code can chain placeholders, and in unreachable code make a ring of them."""
    chain = {placeholder: None}
    value: Value = placeholder.aux
    while value.op is FORWARD:
        if value in chain:
            value = undef(placeholder.type)
        else:
            chain[value] = None
            value = value.aux
    for step in chain:
        step.aux = value
    return value


def _signature(
    callee: Value, result: Type, types: tuple[Type, ...], fixed: int | None, prototype: Prototype
) -> Signature:
    passing = prototype.passing(types)
    result_passing = prototype.result.passing
    if isinstance(callee, Function):
        own = callee.signature
        if fixed is None and own.fixed is not None and own.params == types[: own.fixed]:
            fixed = own.fixed  # `call i32 @printf(...)`, as people write it, without the function's type
        if own.result is result and own.fixed == fixed and own.params == types[:fixed]:
            # What the callee says of its parameters holds even where the call does not repeat it.
            if own.passing != passing:
                named = [theirs if ours is PLAIN else ours for ours, theirs in zip(passing, own.passing)]
                passing = (*named, *passing[len(named) :])
            if result_passing is PLAIN:
                result_passing = own.result_passing
            if own.passing == passing and own.result_passing is result_passing:
                return own
    return Signature(result, types, fixed, passing, result_passing)
