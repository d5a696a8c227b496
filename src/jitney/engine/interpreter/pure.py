"""Pure operations as functions of their operands, with or without regard for poison.

A strict interpreter holds an operation to its flags: `add nsw` that overflows gives poison, which spreads
through what is computed from it, and is a fault once it decides anything. That is how a pass that sets a flag
wrongly is caught. Otherwise every undefined result is zero. Division by zero is a fault either way.
"""

from __future__ import annotations

from jitney.engine.interpreter.faults import Fault, refusal
from jitney.ir import flags, ops
from jitney.ir.evaluate import evaluate, evaluator
from jitney.ir.softfloat import format_of
from jitney.ir.types import DOUBLE, FLOAT
from jitney.ir.values import signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.ir.types import Type
    from jitney.ir.values import Value

    Operation = Callable[..., Any]

_EXACT_RESULTS: dict[ops.Op, Callable[..., int]] = {
    ops.ADD: int.__add__,
    ops.SUB: int.__sub__,
    ops.MUL: int.__mul__,
    ops.TRUNC: int,
}
_PARTIAL = (ops.SHL, ops.LSHR, ops.ASHR, ops.FPTOSI, ops.FPTOUI, ops.EXTRACT_LANE, ops.INSERT_LANE, ops.MATH)
_MOVES_LANES = (ops.EXTRACT_VALUE, ops.INSERT_VALUE, ops.SHUFFLE, ops.SPLAT)


def poison(type: Type) -> Any:
    if type.mask:
        return None
    return tuple([poison(type.member(index)) for index in range(type.count)])


def frozen(bits: Any) -> Any:
    return tuple(map(frozen, bits)) if isinstance(bits, tuple) else bits or 0


def is_poison(bits: Any) -> bool:
    return any(map(is_poison, bits)) if isinstance(bits, tuple) else bits is None


def operation(value: Value, strict: bool, fused: bool) -> Operation:
    op, type = ops.FMA if fused and value.op is ops.FMULADD else value.op, value.type
    types = [arg.type for arg in value.args]
    if op is ops.MATH and type.lane not in (DOUBLE, FLOAT) and value.aux not in ("powi", "ldexp"):
        raise refusal(f"compute {value.aux} of {type}")
    whole = evaluator(op, type, types, value.aux)
    assert whole is not None
    if not strict:
        if not op.safe:
            return lambda *bits: _divided(whole(*bits))
        if op not in _PARTIAL:
            return whole
        if type.mask:
            return lambda *bits: whole(*bits) or 0
        return lambda *bits: frozen(whole(*bits) or poison(type))
    if op is ops.FREEZE:
        return frozen
    if op in _MOVES_LANES:
        return whole
    if op is ops.EXTRACT_LANE or op is ops.INSERT_LANE:
        return lambda *bits: poison(type) if bits[-1] is None or bits[-1] >= types[0].count else whole(*bits)
    if op is ops.SELECT and not types[0].is_vector:
        return lambda condition, *choices: poison(type) if condition is None else choices[not condition]
    if op is ops.BITCAST or op is ops.REDUCE:
        return lambda *bits: _whole_vector(op, type, whole, bits)
    lane = _strict_lane(op, type.lane, [each.lane for each in types], value.aux, value.flags)
    if not type.is_vector:
        return lane
    return lambda *bits: tuple(map(lane, *[b if isinstance(b, tuple) else (b,) * type.count for b in bits]))


def _whole_vector(op: ops.Op, type: Type, whole: Operation, bits: tuple[Any, ...]) -> Any:
    """A bitcast between vectors spoils only some lanes; here it forgives them."""
    if is_poison(bits) and (op is ops.REDUCE or not type.is_vector):
        return None
    return whole(*frozen(bits))


def _divided(result: Any) -> Any:
    if is_poison(result):
        raise Fault("a division by zero, or one that overflows")
    return result


def _strict_lane(op: ops.Op, type: Type, types: list[Type], aux: Any, promises: int) -> Operation:
    def lane(*bits: Any) -> Any:
        if op is ops.SELECT:
            return None if bits[0] is None else bits[1 if bits[0] else 2]
        if not op.safe and not bits[1]:
            return _divided(None)
        if None in bits:
            return None
        result = evaluate(op, type, types, bits, aux)
        if result is None:
            return result if op.safe else _divided(result)
        return None if promises and _breaks(promises, op, type, types[0], bits, result) else result

    return lane


def _breaks(promises: int, op: ops.Op, type: Type, source: Type, bits: Sequence[int], result: int) -> bool:
    if source.is_float:
        format = format_of(source)
        numbers = [*bits[: 1 if op is ops.MATH else None], *([result] if type is source else [])]
        return any(
            promises & (flags.NO_NANS if format.is_nan(number) else flags.NO_INFINITIES)
            for number in numbers
            if not format.is_finite(number)
        )
    if op in _EXACT_RESULTS or op is ops.SHL:
        exact: Callable[..., int] = _EXACT_RESULTS.get(op, lambda number, _: number << bits[1])
        if promises & flags.NUW and exact(*bits) != result:
            return True
        as_signed = [signed(each, source.bits) for each in bits]
        return bool(promises & flags.NSW) and exact(*as_signed) != signed(result, type.bits)
    if promises & flags.EXACT and op in (ops.LSHR, ops.ASHR):
        return bool(bits[0] & (1 << bits[1]) - 1)
    if promises & flags.EXACT and op in (ops.UDIV, ops.SDIV):
        return result * bits[1] & type.mask != bits[0]
    if promises & flags.DISJOINT and op is ops.OR:
        return bool(bits[0] & bits[1])
    if promises & flags.NON_NEGATIVE and op in (ops.ZEXT, ops.UITOFP):
        return signed(bits[0], source.bits) < 0
    return False
