"""Late choices of floating-point instructions: fused multiply-adds, and square roots without the call."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.edit import split_block
from jitney.ir.flags import CONTRACT, FAST, MUST_TAIL
from jitney.ir.ops import CALL, FADD, FMUL, FSUB
from jitney.ir.types import DOUBLE, FLOAT
from jitney.opt.memory.library import library_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_SQUARE_ROOTS = {"sqrt": DOUBLE, "sqrtf": FLOAT}


def fuse_multiplies(function: Function, context: Context) -> bool:
    """a * b + c in one step, where the flags allow it to be rounded once."""
    if not context.machine.has_fma:
        return False
    build = Builder(function.blocks[0])
    changed = False
    for block in function.blocks:
        if any(value.flags & CONTRACT for value in block.values):
            for value in build.rewrite(block):
                if (value.op is FADD or value.op is FSUB) and value.flags & CONTRACT:
                    changed |= _fuse(build, value)
    return changed


def _fuse(build: Builder, total: Value) -> bool:
    for index in (1, 0):
        product, addend = total.args[index], total.args[1 - index]
        is_private = len(product.users) == 1 and product.block is total.block and product is not addend
        if product.op is FMUL and product.flags & CONTRACT and is_private:
            left, right = product.args
            if total.op is FSUB and index == 1:
                left = build.unary(ops.FNEG, left)
            elif total.op is FSUB:
                addend = build.unary(ops.FNEG, addend)
            total.become(ops.FMULADD, [left, right, addend], None, total.flags & product.flags)
            return True
    return False


def _is_square_root(value: Value) -> bool:
    type = _SQUARE_ROOTS.get(value.args[0].name)
    if value.type is not type or value.flags & MUST_TAIL:
        return False
    return [arg.type for arg in value.args[1:]] == [type] and bool(library_name(value))


def guard_square_roots(function: Function, context: Context) -> bool:
    """C's `sqrt` is one instruction, except that it must set `errno` for a negative number."""
    changed = False
    for block in [block for block in function.blocks if not block.cold]:
        positions = [
            index for index, value in enumerate(block.values) if value.op is CALL and _is_square_root(value)
        ]
        for position in reversed(positions):
            _guard(block, position)
            changed = True
    return changed


def _guard(block: Block, position: int) -> None:
    call = block.values[position]
    after = split_block(block, position + 1)
    slow = split_block(block, position)
    slow.cold = True
    build = Builder(block)
    build.where = call.where
    # The instruction gives the same result, so the call is made for its effect alone.
    call.replace_uses(build.unary(ops.SQRT, call.args[1], call.flags & FAST))
    build.branch(build.fcmp("olt", call.args[1], 0.0), slow, after)
    build.at_end(slow).jump(after)
