"""What each pure operation computes. Constant folding and the interpreter share this one definition.

Operands and results are bits, as in the `aux` of a constant: unsigned integers, and tuples of them for
vectors and aggregates. Where the result is undefined or poison there is None; flags such as `nsw` are not
looked at. `FMULADD` is not fused here: for a machine that fuses it, ask for `FMA`.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.values import signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.ir.types import Type

    # Takes the result's type, the first operand's type, `aux`, and then the operands
    Rule = Callable[..., Any]


def evaluate(
    op: ops.Op, type: Type, operand_types: Sequence[Type], operand_bits: Sequence[Any], aux: Any = None
) -> Any:
    """The bits of the result, or None if it is undefined, in any lane, or the operation is not pure."""
    rule = _LANE_RULES.get(op)
    if rule is None:
        if op in _WHOLE_RULES:
            return _WHOLE_RULES[op](type, operand_types, aux, *operand_bits)
        rule = _float_rule(op)
        if rule is None:
            return None
    if not type.is_vector:
        return rule(type, operand_types[0], aux, *operand_bits)
    lanes = _each_lane(rule, type, operand_types[0], aux, operand_bits)
    return None if None in lanes else lanes


def evaluator(op: ops.Op, type: Type, operand_types: Sequence[Type], aux: Any) -> Callable[..., Any] | None:
    """The operation as a function of its operands. A vector result has None in just its undefined lanes."""
    from functools import partial

    if op in _WHOLE_RULES:
        return partial(_WHOLE_RULES[op], type, operand_types, aux)
    rule = _LANE_RULES.get(op) or _float_rule(op)
    if rule is None:
        return None
    source = operand_types[0]
    if type.is_vector:
        return lambda *bits: _each_lane(rule, type, source, aux, bits)
    return partial(rule, type, source, aux)


def _float_rule(op: ops.Op) -> Rule | None:
    from jitney.ir.evaluate_floats import RULES

    _LANE_RULES.update(RULES)
    return RULES.get(op)


def _each_lane(rule: Rule, type: Type, source: Type, aux: Any, operands: Sequence[Any]) -> tuple[Any, ...]:
    columns = [bits if isinstance(bits, tuple) else (bits,) * type.count for bits in operands]
    return tuple([rule(type.lane, source.lane, aux, *lane) for lane in zip(*columns)])


def _unsigned(function: Callable[..., int]) -> Rule:
    return lambda type, source, aux, *bits: function(*bits) & type.mask


def _signed(function: Callable[[int, int], int]) -> Rule:
    return lambda type, source, aux, a, b: function(signed(a, type.bits), signed(b, type.bits)) & type.mask


def _signed_division(function: Callable[[int, int], int]) -> Rule:
    def rule(type: Type, source: Type, aux: None, a: int, b: int) -> int | None:
        if not b or (b == type.mask and a == 1 << (type.bits - 1)):
            return None
        return function(signed(a, type.bits), signed(b, type.bits)) & type.mask

    return rule


def _toward_zero(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _exact(
    function: Callable[[int, int], int], is_signed: bool, type: Type, a: int, b: int
) -> tuple[int, int]:
    """The true result, and the nearest to it that the type can hold."""
    low = -(1 << (type.bits - 1)) if is_signed else 0
    result = function(signed(a, type.bits), signed(b, type.bits)) if is_signed else function(a, b)
    return result, min(max(result, low), low + type.mask)


def _saturating(function: Callable[[int, int], int], is_signed: bool) -> Rule:
    return lambda type, source, aux, a, b: _exact(function, is_signed, type, a, b)[1] & type.mask


def _overflows(function: Callable[[int, int], int], is_signed: bool) -> Rule:
    return lambda type, source, aux, a, b: int(int.__ne__(*_exact(function, is_signed, source, a, b)))


_ORDERS = {
    "eq": (0, 1, 0),
    "ne": (1, 0, 1),
    "lt": (1, 0, 0),
    "le": (1, 1, 0),
    "gt": (0, 0, 1),
    "ge": (0, 1, 1),
}


def compare(relation: str, a: int, b: int) -> int:
    return _ORDERS[relation][(a >= b) + (a > b)]


def _compare_integers(type: Type, source: Type, predicate: str, a: int, b: int) -> int:
    if predicate[0] == "s" and (a ^ b) >> (source.bits - 1):  # of two signs, the larger bits are the less
        a, b = b, a
    return _ORDERS[predicate[-2:]][(a >= b) + (a > b)]


_LANE_RULES: dict[ops.Op, Rule] = {
    ops.ADD: lambda type, source, aux, a, b: (a + b) & type.mask,
    ops.PTR_ADD: lambda type, source, aux, a, b: (a + b) & type.mask,
    ops.SUB: lambda type, source, aux, a, b: (a - b) & type.mask,
    ops.MUL: lambda type, source, aux, a, b: a * b & type.mask,
    ops.AND: lambda type, source, aux, a, b: a & b,
    ops.OR: lambda type, source, aux, a, b: a | b,
    ops.XOR: lambda type, source, aux, a, b: a ^ b,
    ops.UDIV: lambda type, source, aux, a, b: a // b if b else None,
    ops.UREM: lambda type, source, aux, a, b: a % b if b else None,
    ops.SDIV: _signed_division(_toward_zero),
    ops.SREM: _signed_division(lambda a, b: a - b * _toward_zero(a, b)),
    ops.FLOOR_DIV: _signed_division(int.__floordiv__),
    ops.FLOOR_MOD: _signed_division(int.__mod__),
    ops.UMUL_HIGH: lambda type, source, aux, a, b: a * b >> type.bits,
    ops.SMUL_HIGH: lambda type, source, aux, a, b: (
        signed(a, type.bits) * signed(b, type.bits) >> type.bits & type.mask
    ),
    ops.SHL: lambda type, source, aux, a, b: a << b & type.mask if b < type.bits else None,
    ops.LSHR: lambda type, source, aux, a, b: a >> b if b < type.bits else None,
    ops.ASHR: lambda type, source, aux, a, b: (
        signed(a, type.bits) >> b & type.mask if b < type.bits else None
    ),
    ops.FSHL: lambda type, source, aux, a, b, c: (
        (a << type.bits | b) << c % type.bits >> type.bits & type.mask
    ),
    ops.FSHR: lambda type, source, aux, a, b, c: (a << type.bits | b) >> c % type.bits & type.mask,
    ops.SMIN: _signed(min),
    ops.SMAX: _signed(max),
    ops.UMIN: _unsigned(min),
    ops.UMAX: _unsigned(max),
    ops.ABS: lambda type, source, aux, a: abs(signed(a, type.bits)) & type.mask,
    ops.CTPOP: _unsigned(int.bit_count),
    ops.CTLZ: lambda type, source, aux, a: type.bits - a.bit_length(),
    ops.CTTZ: lambda type, source, aux, a: (a & -a).bit_length() - 1 if a else type.bits,
    ops.BSWAP: lambda type, source, aux, a: int.from_bytes(a.to_bytes(type.bits >> 3, "little"), "big"),
    ops.BITREVERSE: lambda type, source, aux, a: int(f"{a:0{type.bits}b}"[::-1], 2),
    ops.SADD_SAT: _saturating(int.__add__, True),
    ops.UADD_SAT: _saturating(int.__add__, False),
    ops.SSUB_SAT: _saturating(int.__sub__, True),
    ops.USUB_SAT: _saturating(int.__sub__, False),
    ops.SADD_OVERFLOWS: _overflows(int.__add__, True),
    ops.UADD_OVERFLOWS: _overflows(int.__add__, False),
    ops.SSUB_OVERFLOWS: _overflows(int.__sub__, True),
    ops.USUB_OVERFLOWS: _overflows(int.__sub__, False),
    ops.SMUL_OVERFLOWS: _overflows(int.__mul__, True),
    ops.UMUL_OVERFLOWS: _overflows(int.__mul__, False),
    ops.WRAP_INDEX: lambda type, source, aux, a, b: (a + b) & type.mask if a >> (type.bits - 1) else a,
    ops.ICMP: _compare_integers,
    ops.TRUNC: lambda type, source, aux, a: a & type.mask,
    ops.SEXT: lambda type, source, aux, a: signed(a, source.bits) & type.mask,
    **dict.fromkeys((ops.ZEXT, ops.PTRTOINT, ops.INTTOPTR), lambda type, source, aux, a: a),
}


def join_lanes(bits: Any, type: Type) -> int:
    """A scalar or vector as one integer, with the first lane lowest."""
    if not type.is_vector:
        return int(bits)
    return sum([lane << index * type.lane.bits for index, lane in enumerate(bits)])


def split_lanes(whole: int, type: Type) -> Any:
    lane = type.lane
    if not type.is_vector:
        return whole & type.mask
    return tuple([whole >> shift & lane.mask for shift in range(0, type.bits, lane.bits)])


def _select(type: Type, sources: Sequence[Type], aux: None, condition: Any, a: Any, b: Any) -> Any:
    if sources[0].is_vector:
        return tuple([x if chosen else y for chosen, x, y in zip(condition, a, b)])
    return a if condition else b


def _replaced(members: tuple[Any, ...], index: int, member: Any) -> tuple[Any, ...] | None:
    return (*members[:index], member, *members[index + 1 :]) if index < len(members) else None


def _shuffle(type: Type, sources: Sequence[Type], picks: tuple[int, ...], a: Any, b: Any) -> tuple[int, ...]:
    both = (*a, *b, 0)  # a pick of -1 may give anything
    return tuple([both[pick] for pick in picks])


def _reduce(type: Type, sources: Sequence[Type], op: ops.Op, *operands: Any) -> Any:
    result, *rest = list(operands[:-1]) + list(operands[-1])
    for lane in rest:
        result = evaluate(op, type, (type, type), (result, lane))
    return result


# These take all the operands' types, and do not work lane by lane.
_WHOLE_RULES: dict[ops.Op, Rule] = {
    ops.SELECT: _select,
    ops.FREEZE: lambda type, sources, aux, a: a,
    ops.BITCAST: lambda type, sources, aux, a: split_lanes(join_lanes(a, sources[0]), type),
    ops.EXTRACT_VALUE: lambda type, sources, index, a: a[index],
    ops.INSERT_VALUE: lambda type, sources, index, a, member: _replaced(a, index, member),
    ops.EXTRACT_LANE: lambda type, sources, aux, a, index: a[index] if index < len(a) else None,
    ops.INSERT_LANE: lambda type, sources, aux, a, lane, index: _replaced(a, index, lane),
    ops.SHUFFLE: _shuffle,
    ops.SPLAT: lambda type, sources, aux, a: (a,) * type.count,
    ops.REDUCE: _reduce,
}
