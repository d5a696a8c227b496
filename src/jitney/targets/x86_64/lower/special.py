"""Instructions out of the ordinary: they use fixed registers, answer in the flags, or have effects."""

from __future__ import annotations

from jitney.codegen.code import GENERAL, Demands
from jitney.ir import ops
from jitney.ir.types import PTR, struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.codegen.code import Virtual
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.codegen.selector import Selector
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.selector import X86Selector

_PURE = ops.Op("x86.special", "safe")
_WITH_EFFECT = ops.Op("x86.special", "reads writes")


class Special:
    """One instruction. Of its value's operands the last go in `inputs`, and the others are written out."""

    __slots__ = (
        "name",
        "inputs",
        "outputs",
        "clobbers",
        "immediates",
        "tied",
        "defines",
        "masked",
        "condition",
    )

    def __init__(
        self,
        name: str,
        *,
        inputs: tuple[int, ...] = (),
        outputs: tuple[int, ...] = (),
        clobbers: int = 0,
        immediates: tuple[int, ...] = (),
        tied: bool = False,
        defines: bool = False,
        masked: bool = False,
        condition: str = "",
    ) -> None:
        self.name = name
        self.inputs = inputs  # units
        self.outputs = outputs
        self.clobbers = clobbers
        self.immediates = immediates
        self.tied = tied  # the first result overwrites the first operand
        self.defines = defines  # the first result is written out, before the operands
        self.masked = masked  # the last operand is a write mask
        self.condition = condition  # the last result is this condition of the flags


def emit(build: Legalizer, form: Special, type: Type, args: Sequence[Value]) -> Value:
    """An instruction with one result and no effect, or with an effect and no result."""
    return build.keep(_PURE if type.size else _WITH_EFFECT, type, list(args), form)


def emit_several(build: Legalizer, form: Special, types: list[Type], args: Sequence[Value]) -> list[Value]:
    """An instruction with an effect and several results."""
    results = build.keep(_WITH_EFFECT, struct(types), list(args), form)
    return [build.keep(ops.EXTRACT_VALUE, type, [results], index) for index, type in enumerate(types)]


def select(s: X86Selector, value: Value) -> None:
    form: Special = value.aux
    results, split = s.results(value), len(value.args) - len(form.inputs)
    written, fixed = value.args[:split], value.args[split:]
    operands: list[Any] = [s.address(arg, 0) if arg.type is PTR else s.reg(arg) for arg in written]
    sizes = [0 if arg.type is PTR else arg.type.size for arg in written] + [0] * len(form.immediates)
    inputs = [(s.loose(arg), unit) for arg, unit in zip(fixed, form.inputs)]
    if form.masked:
        operands[-1] = [operands[-1]]
    if form.tied:
        s.update(form.name, tuple(sizes), results[0], s.reg(written[0]), *operands[1:])
    elif form.defines:
        s.define(form.name, value.type.member(0).size, results[0], *operands)
    else:
        s.emit(form.name, tuple(sizes), (*operands, *form.immediates))
    if inputs or form.outputs or form.clobbers:
        s.demand(Demands(inputs, list(zip(results, form.outputs)), form.clobbers))
    if form.condition:
        read_flags(s, form.condition, results[-1])


def read_flags(s: Selector, condition: str, result: Virtual) -> None:
    s.define("movzx", (4, 1), result, s.define("set" + condition, 1, s.temp(GENERAL, 4)))
