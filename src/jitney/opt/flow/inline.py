"""Replace calls with copies of their callees. `inline_policy.py` says which.

The driver has already optimized each callee and inlined into it, so the copies need no second look. At an
`invoke`, the calls in the copy unwind to the same landing pad. A small function that calls itself is later
inlined into itself, which removes most of its calls: in a recursion most calls are the last ones.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.clone import clone_blocks, copy_function
from jitney.ir.edit import incoming, link, remove_pred, split_block, split_edge
from jitney.ir.flags import DEREFERENCEABLE, INVARIANT, NO_INLINE, NO_UNWIND, TAIL
from jitney.ir.module import Function
from jitney.ir.ops import ALLOCA, CALL, INVOKE, LOAD
from jitney.ir.types import I64, VOID
from jitney.ir.values import Value, constant, undef
from jitney.opt.flow import inline_policy as policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Block
    from jitney.opt.passes import Context

_GROWTH = 1  # times the caller's own size, on top of
_FREE_GROWTH = 600
_LARGEST_RECURSION = 110  # its size after it is inlined into itself
_MOST_RECURSION_LEVELS = 2


def inline_calls(function: Function, context: Context) -> bool:
    candidates = []
    sizes: dict[Function, int] = {}
    for call in policy.calls_in(function):
        callee = call.args[0]
        if not isinstance(callee, Function) or not callee.has_body or callee.name == function.name:
            continue
        body = context.optimizer.body_to_inline(callee)
        allowance = policy.allowance(call, function, context)
        if body is None or allowance < 0:
            _refuse(call, "it is too large" if allowance >= 0 else "that is not allowed", context)
            continue
        size = sizes.get(body) or sizes.setdefault(body, policy.cost_of(body))
        reason = "it is too large" if size > allowance else policy.obstacle(call, body, function, context)
        if reason:
            _refuse(call, reason, context)
        else:
            candidates.append((size / (allowance + 1), size, allowance, call, body))
    if not candidates:
        return False

    budget = _FREE_GROWTH + _GROWTH * policy.size_of(function)
    chosen: dict[Value, Function] = {}
    for _, size, allowance, call, body in sorted(candidates, key=lambda candidate: candidate[0]):
        if size <= max(budget, policy.TRIVIAL_SIZE) or allowance == policy.UNLIMITED:
            budget -= max(size - policy.TRIVIAL_SIZE, 0)
            chosen[call] = body
            context.remark(call.where, "inlined", body.name)
        else:
            _refuse(call, "the caller has grown enough", context)
    context.notes["calls through pointers"] = _inline_all(function, chosen)
    return bool(chosen)


def _refuse(call: Value, reason: str, context: Context) -> None:
    context.remark(call.where, "not inlined", f"{call.args[0].name}: {reason}")


def inline_recursion(function: Function, context: Context) -> bool:
    calls = _calls_to_itself(function, context)
    if not calls or not policy.can_leave_its_frame(function):
        return False
    if any(value.op is ALLOCA for value in function.blocks[0].values):
        return False  # every frame would grow, and a deep recursion might no longer fit on the stack
    size = policy.size_of(function)
    body = None
    for _ in range(_MOST_RECURSION_LEVELS):
        if policy.size_of(function) + len(calls) * size > _LARGEST_RECURSION:
            break
        if body is None:
            body = copy_function(function)
            context.remark(calls[0].where, "inlined", f"{function.name}, into itself")
        _inline_all(function, dict.fromkeys(calls, body))
        function.sweep()
        calls = _calls_to_itself(function, context)
    return body is not None


def _calls_to_itself(function: Function, context: Context) -> list[Value]:
    return [
        call
        for call in policy.calls_in(function)
        if call.op is CALL
        and policy.is_call_to_itself(call, function)
        and not call.call_flags() & NO_INLINE
        and isinstance(callee := call.args[0], Function)
        and policy.can_trust_body(callee, context)
    ]


def _inline_all(function: Function, bodies: dict[Value, Function]) -> list[Value]:
    """Returns the copies of the calls that went through a pointer, whose callee may now become known."""
    slots: list[Value] = []
    indirect: list[Value] = []
    blocks = dict.fromkeys([call.block for call in bodies])
    sites = [
        (value, index) for block in blocks for index, value in enumerate(block.values) if value in bodies
    ]
    # Last to first, so that each instruction moves to a new block only once.
    for call, position in reversed(sites):
        if position >= len(call.block.values) or call.block.values[position] is not call:
            position = call.block.values.index(call)  # its landing pad has been split off
        copies = _Site(call, bodies[call], slots).inline(position)
        indirect += [copy for value, copy in copies.items() if _is_indirect_call(value)]
    entry = function.blocks[0]
    for slot in slots:
        slot.block = entry
    entry.values[:0] = slots
    return indirect


def _is_indirect_call(value: Value) -> bool:
    return (value.op is CALL or value.op is INVOKE) and value.args[0].op is not ops.GLOBAL


class _Site:
    def __init__(self, call: Value, body: Function, slots: list[Value]) -> None:
        self.call = call
        self.body = body
        self.caller = call.block.function
        self.slots = slots  # for the caller's entry block
        self.build = Builder(call.block)
        self.build.where = call.where

    def inline(self, position: int) -> dict[Value, Value]:
        """Returns the copy of each of the callee's values."""
        call, block, build = self.call, self.call.block, self.build
        pad = None
        if call.op is INVOKE:
            after, pad = split_edge(block, block.succs[0]), block.succs[1]
            after.preds, block.succs = [], []
        else:
            after = split_block(block, position + 1)
        block.values.pop()

        values = {param: self._argument(param) for param in self.body.params}
        copies = list(clone_blocks(self.body.blocks, self.caller, values).values())
        self.caller.personality = self.caller.personality or self.body.personality
        self._adapt(copies)
        build.jump(copies[0])

        results = []
        for copy in copies:
            last = copy.values[-1]
            if last.op is ops.RETURN:
                results += last.args
                last.become(ops.JUMP, [])
                link(copy, after)
        if len(results) > 1:
            results = [build.at_start(after).phi(call.type, results)]
        call.replace(results[0] if results else undef(call.type))
        if pad:
            _Unwinding(pad, block).connect(copies)
        return values

    def _argument(self, param: Value) -> Value:
        given: Value = self.call.args[1 + param.aux]
        passing = self.body.signature.passing[param.aux]
        if passing.kind != "byval" or passing.pointee is None:
            return given
        size = constant(I64, passing.pointee.size)
        copy = Value(
            ALLOCA, given.type, [size], max(passing.align, passing.pointee.align), 0, self.call.block
        )
        self.slots.append(copy)
        self.build.emit(ops.MEMCPY, VOID, [copy, given, size])
        return copy

    def _adapt(self, copies: list[Block]) -> None:
        """Move the stack slots, and drop what only held while the callee was a function of its own."""
        entry = copies[0]
        self.slots += [value for value in entry.values if value.op is ALLOCA]
        entry.values = [value for value in entry.values if value.op is not ALLOCA]
        for copy in copies:
            for value in copy.values:
                if value.op is CALL:
                    value.flags &= ~TAIL
                elif value.op is LOAD:
                    value.flags &= ~(INVARIANT | DEREFERENCEABLE)


class _Unwinding:
    """Sends the exceptions of an inlined body to the landing pad of the `invoke` that it replaced."""

    def __init__(self, pad: Block, invoker: Block) -> None:
        self.pad = pad
        self.invoker = invoker
        self.phi_args = incoming(pad, invoker)

    def connect(self, copies: list[Block]) -> None:
        resumes = []
        for block in copies:
            if block.values[0].op is ops.LANDING_PAD:
                self._add_clauses(block.values[0])
            last = block.values[-1]
            if last.op is ops.RESUME:
                resumes.append(last)
            for position in reversed(range(len(block.values))):
                value = block.values[position]
                if value.op is CALL and not value.call_flags() & NO_UNWIND:
                    after = split_block(block, position + 1)
                    value.op = INVOKE
                    link(block, after)
                    link(block, self.pad, self.phi_args)
        if resumes:
            self._continue_in_pad(resumes)
        remove_pred(self.pad, self.invoker)

    def _add_clauses(self, inner: Value) -> None:
        outer = self.pad.values[0]
        inner.set_args(inner.args + outer.args)
        inner.aux = (inner.aux[0] or outer.aux[0], inner.aux[1] + outer.aux[1])

    def _continue_in_pad(self, resumes: list[Value]) -> None:
        """A `resume` becomes a jump to what follows the `landingpad` instruction."""
        pad = self.pad
        rest = split_block(pad, 1)
        build = Builder(pad)
        build.jump(rest)
        for value in (*pad.phis, pad.values[0]):
            phi = build.at_start(rest).phi(value.type)
            value.replace_uses(phi)
            phi.add_arg(value)
        brought = incoming(pad, self.invoker)
        for resume in resumes:
            link(resume.block, rest, [*brought, resume.args[0]])
            resume.become(ops.JUMP, [])
