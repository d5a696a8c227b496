"""Rules for the members of aggregates and the lanes of vectors."""

from __future__ import annotations

from jitney.ir.ops import CONST, EXTRACT_LANE, EXTRACT_VALUE, INSERT_LANE, INSERT_VALUE, SHUFFLE, SPLAT
from jitney.ir.values import undef
from jitney.opt.morph.rules import ANY, rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


_LONGEST_CHAIN = 128


@rule(EXTRACT_VALUE, INSERT_VALUE, vectors=True)
def extract_inserted_member(build: Builder, value: Value, whole: Value, _: Value) -> Value | None:
    for _step in range(_LONGEST_CHAIN):
        if whole.op is not INSERT_VALUE:
            return build.extract_value(whole, value.aux)
        if whole.aux == value.aux:
            return whole.args[1]
        whole = whole.args[0]
    return None


@rule(INSERT_VALUE, ANY, EXTRACT_VALUE)
def reassemble_aggregate(build: Builder, value: Value, rest: Value, last: Value) -> Value | None:
    """Putting all the members of a value back together gives that value."""
    source, step = last.args[0], value
    if source.type is not value.type or value.aux != value.type.count - 1:
        return None
    for index in reversed(range(value.type.count)):
        if step.op is not INSERT_VALUE or step.aux != index:
            return None
        step, member = step.args
        if member.op is not EXTRACT_VALUE or member.aux != index or member.args[0] is not source:
            return None
    return source


@rule(EXTRACT_LANE, INSERT_LANE, CONST)
def extract_inserted_lane(build: Builder, value: Value, lanes: Value, index: Value) -> Value | None:
    start = lanes
    for _step in range(_LONGEST_CHAIN):
        if lanes.op is not INSERT_LANE or lanes.args[2].op is not CONST:
            return None if lanes is start else build.extract_lane(lanes, index.aux)
        if lanes.args[2].aux == index.aux:
            return lanes.args[1]
        lanes = lanes.args[0]
    return None


@rule(EXTRACT_LANE, SPLAT)
def extract_from_splat(build: Builder, value: Value, lanes: Value, _: Value) -> Value | None:
    return lanes.args[0]


@rule(EXTRACT_LANE, SHUFFLE, CONST)
def extract_before_shuffling(build: Builder, value: Value, shuffled: Value, index: Value) -> Value | None:
    if index.aux >= len(shuffled.aux) or shuffled.aux[index.aux] < 0:
        return undef(value.type)
    side, lane = divmod(shuffled.aux[index.aux], shuffled.args[0].type.count)
    return build.extract_lane(shuffled.args[side], lane)


@rule(SHUFFLE, vectors=True)
def shuffle_changes_nothing(build: Builder, value: Value, first: Value, second: Value) -> Value | None:
    if first.type is value.type:
        for start, source in ((0, first), (first.type.count, second)):
            if all(pick in (-1, start + lane) for lane, pick in enumerate(value.aux)):
                return source
    return None


@rule(SHUFFLE, INSERT_LANE, vectors=True)
def recognize_splat(build: Builder, value: Value, lanes: Value, _: Value) -> Value | None:
    index = lanes.args[2]
    if (
        index.op is CONST
        and index.aux < lanes.type.count
        and all(pick in (-1, index.aux) for pick in value.aux)
    ):
        return build.splat(lanes.args[1], value.type.count)
    return None
