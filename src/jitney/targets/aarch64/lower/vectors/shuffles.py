"""Moving lanes. A shuffle that no instruction has a pattern for reads a table of byte indices."""

from __future__ import annotations

from jitney.codegen.legalize.vectors.registers import with_lane_bits
from jitney.codegen.legalize.vectors.shuffles import divided, matches, merged
from jitney.ir import ops
from jitney.ir.values import constant
from jitney.targets.aarch64.lower.vectors.instructions import letter, view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from jitney.codegen.legalize.vectors.shuffles import Picks
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.vectors.instructions import Emitter

_NO_BYTE = 0xFF  # an index past the table: tbl gives zero, and tbx leaves the byte alone


def _lane(value: Value, index: int) -> str:
    return f"{letter(value.type)}[{index}]"


def splat(neon: Emitter, value: Value) -> Value:
    scalar = value.args[0]
    source = _lane(scalar, 0) if scalar.type.is_float else view(scalar.type)
    return neon("dup", value.type, scalar, views=f"{view(value.type)} {source}")


def extract_lane(neon: Emitter, value: Value) -> Value:
    lane, register = value.type, value.args[0]
    if lane.is_float and value.aux == 0:
        return neon.cast(register, lane)
    return neon(
        "dup" if lane.is_float else "umov", lane, register, views=f"{view(lane)} {_lane(register, value.aux)}"
    )


def insert_lane(neon: Emitter, value: Value) -> Value:
    register, scalar = value.args
    lane = scalar.type
    if value.aux == 0 and register.op is ops.UNDEF:
        if lane.is_float:
            return neon.cast(scalar, value.type)
        return neon("fmov", value.type, scalar, views="d x" if lane.bits == 64 else "s w")
    source = _lane(scalar, 0) if lane.is_float else view(lane)
    return neon.update("ins", register, scalar, views=f"{_lane(register, value.aux)} {source}")


def shuffle(neon: Emitter, value: Value) -> Value:
    picks, width = value.aux, value.type.lane.bits
    while width < 64 and (wider := merged(picks, 2)):
        picks, width = wider, 2 * width
    first = neon.lanes(value.args[0], width)
    second = first if value.args[1].op is ops.UNDEF else neon.lanes(value.args[1], width)
    result = (
        _by_pattern(neon, first, second, picks)
        or _within_one(neon, first, second, picks)
        or _by_insertion(neon, first, second, picks)
        or _by_table(neon, first, second, picks)
    )
    return neon.cast(result, value.type)


def _patterns(count: int) -> Iterator[tuple[str, list[int]]]:
    for part in (0, 1):
        yield f"zip{part + 1}", [n // 2 + part * count // 2 + n % 2 * count for n in range(count)]
        yield f"uzp{part + 1}", [2 * n + part for n in range(count)]
        yield f"trn{part + 1}", [n - n % 2 + part + n % 2 * count for n in range(count)]


def _by_pattern(neon: Emitter, first: Value, second: Value, picks: Picks) -> Value | None:
    """`ext` comes first, since widening instructions know it as the way to an upper half."""
    type, count = first.type, len(picks)
    modulus = count if first is second else 2 * count
    for left, right, start in ((first, second, 0), (second, first, count))[: modulus // count]:
        for distance in range(1, count):
            if matches(picks, [(start + distance + n) % modulus for n in range(count)]):
                return neon("ext", type, left, right, distance * type.lane.size, views="16b")
        for name, pattern in _patterns(count):
            if matches(picks, [(start + pick) % modulus for pick in pattern]):
                return neon(name, type, left, right)
    return None


def _within_one(neon: Emitter, first: Value, second: Value, picks: Picks) -> Value | None:
    type = first.type
    if first is not second:
        return None
    if matches(picks, [max(picks)] * len(picks)):
        return neon("dup", type, first, views=f"{view(type)} {_lane(first, max(picks))}")
    for bits in (16, 32, 64):
        if bits > type.lane.bits and matches(
            picks, [n ^ bits // type.lane.bits - 1 for n in range(len(picks))]
        ):
            return neon(f"rev{bits}", type, first)
    return None


def _by_insertion(neon: Emitter, first: Value, second: Value, picks: Picks) -> Value | None:
    """If all lanes but one or two are in their places already."""
    count, operands = len(picks), (first, second)
    moves = [[n for n, pick in enumerate(picks) if pick not in (-1, side * count + n)] for side in (0, 1)]
    side = len(moves[1]) < len(moves[0])
    if len(moves[side]) > (1 if first is second else 2):
        return None
    result = operands[side]
    for place in moves[side]:
        source, index = divmod(picks[place], count)
        result = neon.update(
            "ins", result, operands[source], views=f"{_lane(first, place)} {_lane(first, index)}"
        )
    return result


def _by_table(neon: Emitter, first: Value, second: Value, picks: Picks) -> Value:
    """A table of two registers needs neighbours, which the allocator does not promise. So each has its turn."""
    type, places = with_lane_bits(first.type, 8), divided(picks, first.type.lane.size)
    tables = [
        constant(type, tuple([n % 16 if n // 16 == side else _NO_BYTE for n in places])) for side in (0, 1)
    ]
    result = neon("tbl", type, first, tables[0], views="16b {16b} 16b")
    return result if first is second else neon.update("tbx", result, second, tables[1], views="16b {16b} 16b")
