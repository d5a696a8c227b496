"""Which calls are worth inlining.

A callee's size, after its own optimization, is held against an allowance that depends on the call: more
inside loops, more for each argument that is a constant or the address of a local, next to nothing on a path
that is about to fail. `Function.size_hint` rules out large callees without reading them.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import ALWAYS_INLINE, COLD, MUST_TAIL, NO_INLINE, NO_RETURN, RETURNS_TWICE
from jitney.ir.loops import loops
from jitney.ir.module import REPLACEABLE_LINKAGES, Function
from jitney.ir.ops import ALLOCA, CALL, CONST, GLOBAL, INVOKE
from jitney.opt.memory.alias import split_address
from jitney.opt.memory.library import distrusts_more
from jitney.opt.ssa.construct import fixed_slots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.ir.attributes import Signature
    from jitney.ir.values import Value
    from jitney.opt.passes import Context

TRIVIAL_SIZE = 8  # no larger than the call itself
UNLIMITED = 1 << 30
_ALLOWANCES = {1: (14, 30, 30), 2: (30, 130, 200), 3: (50, 200, 300)}  # by level, then by loop depth
_LARGE_MODULE = 15_000  # instructions; most of such a program is never hot, so it gets less
_FOR_KNOWN_ARGUMENT = {1: 2, 2: 12, 3: 16}
_MOST_KNOWN_ARGUMENTS = 3
_UNDER_STRESS = 1000
_UNOPTIMIZED_BULK = 4  # how much larger a body may be before its locals are promoted
_LARGEST_FRAME = 8192
_LARGEST_FRAME_IN_RECURSION = 256  # every level of the caller would pay for it

_FREE = frozenset([ops.JUMP, ops.RETURN, ops.UNREACHABLE, ALLOCA, ops.TRUNC, ops.PTR_ADD, ops.INSERT_VALUE])
_BOUND_TO_FRAME = frozenset([ops.VA_START, ops.INDIRECT_JUMP, ops.STACK_SAVE])
_FRAME_INTRINSICS = ("llvm.returnaddress", "llvm.frameaddress", "llvm.addressofreturnaddress")


def size_of(function: Function) -> int:
    """Roughly, the machine instructions on its normal paths."""
    normal = [block for block in function.blocks if block.succs or block.values[-1].op is ops.RETURN]
    return sum([value.op not in _FREE for block in normal for value in block.values])


def calls_in(function: Function) -> list[Value]:
    """The calls that name their callee."""
    return [
        value
        for block in function.blocks
        for value in block.values
        if (value.op is CALL or value.op is INVOKE) and isinstance(value.args[0], Function)
    ]


def is_call_to_itself(call: Value, function: Function) -> bool:
    return call.args[0].name == function.name and _same_signature(call.aux, function.signature)


def can_trust_body(callee: Function, context: Context) -> bool:
    """Whether the body that the module has is the one that will run."""
    return (
        callee.has_body
        and callee.linkage not in REPLACEABLE_LINKAGES
        and callee not in context.optimizer.opaque
    )


def _same_signature(call: Signature, callee: Signature) -> bool:
    return call is callee or (
        call.result is callee.result
        and call.params == callee.params
        and [each.kind == "byval" for each in call.passing]
        == [each.kind == "byval" for each in callee.passing]
    )


def allowance(call: Value, caller: Function, context: Context) -> int:
    """The size of the largest callee to inline here. Negative if none may be."""
    callee, flags = call.args[0], call.call_flags()
    assert isinstance(callee, Function)
    if flags & (NO_INLINE | MUST_TAIL) or callee.name == caller.name or not can_trust_body(callee, context):
        return -1
    if not _same_signature(call.aux, callee.signature):
        return -1
    if flags & ALWAYS_INLINE:
        return UNLIMITED
    if "inline" in context.stress:
        return _UNDER_STRESS
    if flags & (COLD | NO_RETURN) or call.block.values[-1].op in (ops.UNREACHABLE, ops.THROW, ops.RESUME):
        return TRIVIAL_SIZE
    level = max(context.level, 1)
    depth = loops(caller).depth(call.block) if len(caller.blocks) > 1 else 0
    if context.notes.get("recursive"):
        depth += 1
    known = min(sum(map(_worth_knowing, call.args[1:])), _MOST_KNOWN_ARGUMENTS)
    plain = _ALLOWANCES[level][0]
    extra = _ALLOWANCES[level][min(depth, 2)] - plain + _FOR_KNOWN_ARGUMENT[level] * known
    return plain + (extra // 3 if context.optimizer.module_size > _LARGE_MODULE and level < 3 else extra)


def _worth_knowing(argument: Value) -> int:
    """How much it helps to see an argument. A function helps most, since calls to it may be inlined in turn."""
    if isinstance(argument, Function):
        return _MOST_KNOWN_ARGUMENTS
    return argument.op is CONST or argument.op is GLOBAL or split_address(argument)[0].op is ALLOCA


def cost_of(body: Function) -> int:
    """Its size, but less if it has no call or loop: with it inlined, the caller has no registers to save."""
    size = size_of(body)
    return size if calls_in(body) or loops(body).all else size * 2 // 3


def promising_callees(caller: Function, context: Context) -> Iterator[Function]:
    """The callees that are worth reading and optimizing, to see how small they get."""
    calls = calls_in(caller)
    context.notes["recursive"] = any(call.args[0].name == caller.name for call in calls)
    for call in calls:
        callee = call.args[0]
        if isinstance(callee, Function) and callee.has_body:
            size = callee.size_hint or callee.instruction_count()
            allowed = allowance(call, caller, context)
            if allowed >= 0 and size <= _UNOPTIMIZED_BULK * (allowed + TRIVIAL_SIZE):
                yield callee


def deserves_another_round(context: Context) -> bool:
    """Whether inlining has shown where a call through a pointer goes."""
    calls = context.notes.pop("calls through pointers", [])
    assert isinstance(calls, list)
    return any(call.args and isinstance(call.args[0], Function) for call in calls)


def might_be_inlined(function: Function, context: Context) -> bool:
    level = max(context.level, 1)
    largest = _ALLOWANCES[level][-1] + _FOR_KNOWN_ARGUMENT[level] * _MOST_KNOWN_ARGUMENTS
    if function.flags & NO_INLINE:
        return False
    if "inline" in context.stress:
        largest = _UNDER_STRESS
    if not function.flags & ALWAYS_INLINE and size_of(function) > largest:
        return False
    return can_leave_its_frame(function)


def can_leave_its_frame(function: Function) -> bool:
    if function.labels:
        return False
    for block in function.blocks:
        for value in block.values:
            op = value.op
            if op is ALLOCA:
                if block.preds or value.args[0].op is not CONST:
                    return False
            elif op is CALL or op is INVOKE:
                if value.call_flags() & (RETURNS_TWICE | MUST_TAIL):
                    return False
            elif op in _BOUND_TO_FRAME or (op is ops.INTRINSIC and value.aux.startswith(_FRAME_INTRINSICS)):
                return False
    return _frame_is_within(function, _LARGEST_FRAME)


def _frame_is_within(function: Function, limit: int) -> bool:
    size = sum([slot.args[0].aux for slot in fixed_slots(function)])
    return size <= limit or bool(function.flags & ALWAYS_INLINE)


def obstacle(call: Value, body: Function, caller: Function, context: Context) -> str:
    """Why this body cannot stand in for this call, if it cannot."""
    wanted, offered = (each.attributes.get("target-features", "") for each in (body, caller))
    if wanted != offered and not set(wanted.split(",")) - {""} <= set(offered.split(",")):
        return "it needs other processor features"
    if distrusts_more(body, caller) and not body.flags & ALWAYS_INLINE:
        return "it was compiled with -fno-builtin"
    if body.personality and caller.personality and body.personality is not caller.personality:
        return "it handles exceptions differently"
    if call.op is INVOKE and any(
        value.op in ops.HANDLER_POSITION for block in body.blocks for value in block.values
    ):
        return "its failed checks are caught here"
    if not body.flags & ALWAYS_INLINE and any(each.args[0].name == body.name for each in calls_in(body)):
        return "it is recursive"
    if context.notes.get("recursive") and not _frame_is_within(body, _LARGEST_FRAME_IN_RECURSION):
        return "its locals would take stack at every level of the recursion"
    return ""
