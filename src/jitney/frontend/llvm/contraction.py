"""Keeps multiplies and adds apart in a function that was written for a processor with no fused multiply-add.

`llvm.fmuladd` and the `contract` flag allow fusing, and jitney compiles for the processor at hand, which may
well have it. But clang's own binary would round twice, and a program should print the same numbers under both.
"""

from __future__ import annotations

from jitney import targets
from jitney.errors import Error
from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.flags import CONTRACT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function


def keep_roundings(function: Function) -> None:
    blocks = {
        block: None
        for block in function.blocks
        for value in block.values
        if value.op is ops.FMULADD or value.flags & CONTRACT
    }
    if not blocks or _may_fuse(function):
        return
    builder = Builder(function.blocks[0])
    for block in blocks:
        for value in builder.rewrite(block):
            value.flags &= ~CONTRACT
            if value.op is ops.FMULADD:
                left, right, addend = value.args
                value.become(ops.FADD, [builder.fmul(left, right, value.flags), addend], None, value.flags)


def _may_fuse(function: Function) -> bool:
    cpu, features = function.attributes.get("target-cpu"), function.attributes.get("target-features")
    if cpu is None and features is None:
        return True
    triple = function.module.triple or targets.host_architecture()
    try:  # clang lists every feature of the processor, and rustc only those that it adds
        baseline = targets.with_features(targets.machine(triple), features or "")
        return baseline.has_fma or (features is None and targets.machine(triple, cpu).has_fma)
    except Error:
        return False  # an unknown processor; rounding twice is right for any
