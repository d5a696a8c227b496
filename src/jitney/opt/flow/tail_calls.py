"""Turn a function's calls to itself, when they are the last thing it does, into a loop.

    f(n) = n < 2 ? 1 : n * f(n - 1)     becomes     p = 1; while (n >= 2) p *= n--; return p

An associative and commutative operation on the result does not spoil it: an accumulator takes it over. A
function with the attribute "disable-tail-calls" is left alone, so that it can still run out of stack.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.edit import keep_only, link, split_block
from jitney.ir.flags import RETURNS_TWICE, TAIL
from jitney.ir.module import Function
from jitney.ir.ops import CALL, JUMP, RETURN
from jitney.ir.values import constant
from jitney.opt.flow.inline_policy import calls_in, can_trust_body, is_call_to_itself

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_IDENTITIES = {ops.ADD: 0, ops.MUL: 1, ops.OR: 0, ops.XOR: 0, ops.AND: -1}


def _frame_is_unused(function: Function) -> bool:
    """Whether a callee can do without it."""
    if function.attributes.get("disable-tail-calls") == "true" or function.signature.fixed is not None:
        return False
    if any(passing.kind == "byval" for passing in function.signature.passing):
        return False
    return not any(
        value.op is ops.ALLOCA or (value.op is CALL and value.call_flags() & RETURNS_TWICE)
        for block in function.blocks
        for value in block.values
    )


def _returns(block: Block, result: Value) -> bool:
    """Whether the end of the block leads straight to returning the result, or nothing."""
    last = block.values[-1]
    if last.op is JUMP:
        exit = block.succs[0]
        last = exit.values[0]
        if last.op is RETURN and last.args and last.args[0] in exit.phis:
            return last.args[0].args[exit.preds.index(block)] is result
    return last.op is RETURN and (not last.args or last.args[0] is result)


def _last_step(call: Value) -> Value | None:
    """The call, or the one operation on its result, if nothing else is left to do after it."""
    values = call.block.values
    if call.op is not CALL:
        return None
    step = values[-2]
    if step is not call:
        follows = len(values) > 2 and values[-3] is call and list(call.users) == [step]
        if not follows or step.op not in _IDENTITIES or not step.type.is_int or step.args[0] is step.args[1]:
            return None
    return step if _returns(call.block, step) and len(step.users) <= 1 else None


def remove_tail_recursion(function: Function, context: Context) -> bool:
    steps = {
        call: step
        for call in calls_in(function)
        if is_call_to_itself(call, function)
        and isinstance(callee := call.args[0], Function)
        and can_trust_body(callee, context)
        and (step := _last_step(call))
    }
    if not steps or not _frame_is_unused(function):
        return False
    combine = next((step.op for step in steps.values() if step.op is not CALL), None)

    entry = function.blocks[0]
    header = split_block(entry, 0)
    build = Builder(entry)
    build.where = function.where
    build.jump(header)
    build.at_start(header)
    for param in function.params:
        phi = build.phi(param.type)
        param.replace_uses(phi)
        phi.add_arg(param)
        param.flags = 0  # they spoke of one call at a time
    result = function.signature.result
    total = build.phi(result, [constant(result, _IDENTITIES[combine])]) if combine else None

    for call, step in steps.items():
        if step is not call and step.op is not combine:
            continue
        block, carried = call.block, call.args[1:]
        if total and step is call:
            carried.append(total)
        elif total:
            step.become(step.op, [total, step.args[step.args[0] is call]])
            carried.append(step)
        keep_only(block, None)
        block.values[-1].op = JUMP
        link(block, header, carried)
        context.remark(call.where, "tail recursion", "turned into a loop")
        call.erase()
    for block in function.blocks:
        last = block.values[-1]
        if total and combine and last.op is RETURN:
            last.set_arg(0, build.before_terminator(block).binary(combine, total, last.args[0]))
    return True


def mark_tail_calls(function: Function, context: Context) -> bool:
    """Give each call that is the last thing done its own `ret`, and let the code generator jump instead."""
    calls = [
        call
        for block in function.blocks
        if len(block.values) > 1 and (call := block.values[-2]).op is CALL and _returns(block, call)
    ]
    if not calls:
        return False
    flag = TAIL if _frame_is_unused(function) else 0
    changed = False
    for call in calls:
        block = call.block
        if flag & ~call.flags:
            call.flags |= flag
            changed = True
        if call.flags & TAIL and block.succs:
            returned = [call] if block.succs[0].values[0].args else []
            keep_only(block, None)
            block.values[-1].become(RETURN, returned)
            changed = True
    return changed
