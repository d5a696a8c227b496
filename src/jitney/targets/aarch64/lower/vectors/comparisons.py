"""Making masks, whose lanes are 0 or -1, and using them."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.known import is_all_ones, is_zero
from jitney.ir import ops
from jitney.ir.types import I32
from jitney.ir.values import constant
from jitney.targets.aarch64.lower.vectors.arithmetic import invert, inverted
from jitney.targets.aarch64.lower.vectors.instructions import letter, view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.vectors.instructions import Emitter

_INTEGER_TESTS = {"eq": "cmeq", "sgt": "cmgt", "sge": "cmge", "ugt": "cmhi", "uge": "cmhs"}
_TESTS_AGAINST_ZERO = ("eq", "sgt", "sge", "slt", "sle")
_FLOAT_TESTS = {"oeq": "fcmeq", "ogt": "fcmgt", "oge": "fcmge"}


def compare_integers(neon: Emitter, value: Value) -> Value:
    predicate, form, (left, right) = value.aux, value.type, value.args
    if is_zero(right) and predicate == "ne":
        made = neon.build.origin(left)
        return neon("cmtst", form, *(made.args if made.op is ops.AND else (left, left)))
    if is_zero(right) and predicate in _TESTS_AGAINST_ZERO:
        return neon("cm" + predicate[-2:], form, left, 0)
    if predicate == "ne":
        return invert(neon, neon("cmeq", form, left, right))
    if predicate not in _INTEGER_TESTS:
        predicate, left, right = ops.ICMP_SWAPPED[predicate], right, left
    return neon(_INTEGER_TESTS[predicate], form, left, right)


def compare_floats(neon: Emitter, value: Value) -> Value:
    if value.aux[0] == "u":
        return invert(neon, _compare_ordered(neon, ops.FCMP_NEGATED[value.aux], value.type, *value.args))
    return _compare_ordered(neon, value.aux, value.type, *value.args)


def _compare_ordered(neon: Emitter, predicate: str, form: Type, left: Value, right: Value) -> Value:
    if predicate in ("one", "ord"):
        above = neon("fcmgt" if predicate == "one" else "fcmge", form, left, right)
        return neon("orr", form, above, neon("fcmgt", form, right, left), views="16b")
    if predicate not in _FLOAT_TESTS:
        predicate, left, right = ops.FCMP_SWAPPED[predicate], right, left
    return neon(_FLOAT_TESTS[predicate], form, left, right)


def select(neon: Emitter, value: Value) -> Value:
    type, (mask, if_true, if_false) = value.type, value.args
    if plain := inverted(neon, mask):
        mask, if_true, if_false = plain, if_false, if_true
    if is_zero(if_false):
        return neon("and", type, if_true, mask, views="16b")
    if is_zero(if_true):
        return neon("bic", type, if_false, mask, views="16b")
    if is_all_ones(if_true):
        return neon("orr", type, if_false, mask, views="16b")
    return neon.update("bit", if_false, if_true, mask, views="16b")


def mask_bits(neon: Emitter, value: Value) -> Value:
    """Keep a different bit of each lane, and add the lanes up."""
    type = value.args[0].type
    bits = neon.build.and_(
        value.args[0], constant(type, tuple([1 << index % 8 for index in range(type.count)]))
    )
    if type.count == 16:  # a byte has too few bits: pair each lane with the one eight further on
        upper = neon("ext", type, bits, bits, 8)
        bits = neon.lanes(neon("zip1", type, bits, upper), 16)
    return neon("fmov", I32, across_lanes(neon, "add", bits), views="w s")


def across_lanes(neon: Emitter, stem: str, lanes: Value, arrangement: str = "") -> Value:
    """A register with the lanes' sum, least or greatest in the lowest one, and zeros above."""
    type, arrangement = lanes.type, arrangement or view(lanes.type)
    name = stem + ("p" if arrangement[0] == "2" else "v")
    return neon(name, type, lanes, views=f"{letter(type)} {arrangement}")
