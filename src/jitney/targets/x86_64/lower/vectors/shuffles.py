"""Choose instructions for a shuffle of one or two registers.

A shuffle is first brought to one register size and to the widest lanes that can express it. Then patterns
are tried from the cheapest down: those with an immediate, those that read a table of indices, and last a
split into simpler shuffles. Most instructions treat each 128-bit chunk alike and apart from the others, so
those patterns look at the shuffle of one chunk.
"""

from __future__ import annotations

from jitney.codegen.legalize.vectors.known import is_zero
from jitney.codegen.legalize.vectors.registers import pick_registers, resized, with_lane_bits
from jitney.codegen.legalize.vectors.shuffles import divided, matches, merged
from jitney.ir import ops
from jitney.ir.types import DOUBLE, FLOAT, I1, I8, integer, vector
from jitney.ir.values import constant, undef, zero
from jitney.targets.x86_64.lower.vectors.conversions import UNPACK_SUFFIXES
from jitney.targets.x86_64.lower.vectors.instructions import (
    AVX,
    AVX2,
    AVX512,
    SSE41,
    SSSE3,
    SUFFIXES,
    is_mask,
    suffix,
)
from jitney.targets.x86_64.lower.vectors.lanes import broadcast, chunk, with_chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.codegen.legalize.vectors.shuffles import Picks
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.x86_64.lower.vectors.instructions import Emitter

_CLEAR = 0x80  # the index with which pshufb gives zero


def _immediate(picks: Picks, bits: int) -> int:
    return sum([max(pick, 0) % (1 << bits) << bits * index for index, pick in enumerate(picks)])


def _one_chunk(picks: Picks, per: int) -> list[int] | None:
    """What every chunk does, if all do the same with their own lanes."""
    count, pattern = len(picks), [-1] * per
    for index, pick in enumerate(picks):
        if pick >= 0:
            local = pick % per + pick // count * per
            if pick % count // per != index // per or pattern[index % per] not in (-1, local):
                return None
            pattern[index % per] = local
    return pattern


def shuffle(x: Emitter, value: Value) -> Value | None:
    type, (first, second), picks = value.type, value.args, list(value.aux)
    if is_mask(type):
        return _shuffle_masks(x, type, first, second, picks)
    count, build = first.type.count, x.build
    if type.bits > 128 and max(picks[type.count // 2 :]) < 0:
        return x.cast(build.shuffle(first, second, picks[: type.count // 2]), type)
    if count > type.count:
        used = {pick // type.count for pick in picks if pick >= 0}
        if len(used) == 1 or (len(used) == 2 and (x.level < AVX512 or type.lane is I8)):
            pieces = {
                n: chunk(x, value.args[n * type.count // count], n % (count // type.count), type.bits)
                for n in used
            }
            local = [None if pick < 0 else (pieces[pick // type.count], pick % type.count) for pick in picks]
            return pick_registers(build, type, local)[0]
        picks += [-1] * (count - type.count)
    elif count < type.count:
        picks = [pick + (pick >= count) * (type.count - count) for pick in picks]
        first, second = x.cast(first, type), x.cast(second, type)
    result = _Shuffle(x, first, second, picks).lower()
    return result and x.cast(result, type)


def _shuffle_masks(x: Emitter, type: Type, first: Value, second: Value, picks: Picks) -> Value:
    """Shift each run of consecutive lanes into its place, and join them. There are seldom more than two."""
    runs: list[tuple[int, Value, int]] = []  # where it begins in the result, its register, and where in that
    for place, pick in enumerate(picks):
        source, lane = (first, second)[pick >= first.type.count], pick % first.type.count
        if pick >= 0 and not (runs and runs[-1][1] is source and lane - runs[-1][2] == place - runs[-1][0]):
            runs.append((place, source, lane))
    half = runs[-1][0]
    if half in (8, 16, 32) and type.count <= 2 * half and [run[::2] for run in runs] == [(0, 0), (half, 0)]:
        return x(f"kunpck{SUFFIXES[half]}{SUFFIXES[2 * half]}", type, runs[1][1], runs[0][1])
    width = max(type.count, first.type.count, 16)

    def shifted(direction: str, mask: Value, amount: int) -> Value:
        return x(f"kshift{direction}{SUFFIXES[width]}", type, mask, amount) if amount else mask

    pieces = []
    for (place, piece, lane), following in zip(runs, [*runs[1:], None]):
        if following:  # push the lanes above the run out at the top
            above = width - lane - (following[0] - place)
            piece, lane = shifted("l", piece, max(above, 0)), lane + max(above, 0)
        pieces.append(shifted("l", shifted("r", piece, lane), place))
    result = pieces.pop()
    for piece in pieces:
        result = x("kor" + SUFFIXES[width], type, piece, result)
    return result


class _Shuffle:
    """A shuffle within one register size. Each pattern gives a result of any type, or None."""

    __slots__ = ("x", "first", "second", "picks", "type", "count", "width", "is_single")

    def __init__(self, x: Emitter, first: Value, second: Value, picks: Picks) -> None:
        lane = first.type.lane
        while lane.bits < 64 and (wider := merged(picks, 2)):
            picks, lane = wider, DOUBLE if lane is FLOAT else integer(2 * lane.bits)
        self.x, self.picks, self.count, self.width = x, picks, len(picks), lane.bits
        self.type = vector(lane, self.count)
        self.is_single = second.op is ops.UNDEF
        self.first = x.cast(first, self.type)
        self.second = self.first if self.is_single else x.cast(second, self.type)

    def lower(self) -> Value | None:
        local = _one_chunk(self.picks, 128 // self.width)
        return (
            self._broadcast()
            or self._move_chunks()
            or (local and (self._permute_in_chunk(local) or self._combine_in_chunk(local)))
            or self._blend()
            or self._permute_by_immediate()
            or self._permute_by_table()
            or self._split()
        ) or None

    def _operand(self, number: int) -> Value:
        return self.second if number else self.first

    def _operand_pairs(self, per: int) -> Iterable[tuple[Value, Value, int, int]]:
        """Both orders of the operands, with the number that each one's lanes start at."""
        if self.is_single:
            return ((self.first, self.first, 0, 0),)
        return (self.first, self.second, 0, per), (self.second, self.first, per, 0)

    def _broadcast(self) -> Value | None:
        if self.x.level >= AVX2 and max(self.picks) == 0 and self.picks.count(0) > 1:
            return broadcast(self.x, self.first, self.type)
        return None

    def _move_chunks(self) -> Value | None:
        x, type = self.x, self.type
        for bits in (256, 128):
            chunks = merged(self.picks, bits // self.width) if bits < type.bits else None
            if chunks is None:
                continue
            count = len(chunks)
            for base in (0, 1):
                moved = [n for n, pick in enumerate(chunks) if pick not in (-1, base * count + n)]
                if len(moved) == 1 and chunks[moved[0]] % count == 0:
                    inserted = x.cast(self._operand(chunks[moved[0]]), resized(type, bits))
                    return with_chunk(x, self._operand(base), inserted, moved[0])
            if type.bits == 256 and not self.is_single:
                return x("vperm2f128", type, self.first, self.second, _immediate(chunks, 4))
            if type.bits == 512 and bits == 128:
                sides = [{pick // 4 for pick in half if pick >= 0} for half in (chunks[:2], chunks[2:])]
                if all(len(side) <= 1 for side in sides):
                    operands = [self._operand(max(side, default=0)) for side in sides]
                    return x("vshuff64x2", type, *operands, _immediate(chunks, 2))
        return None

    def _permute_in_chunk(self, local: Picks) -> Value | None:
        x, type = self.x, self.type
        if not self.is_single:
            return None
        if self.width >= 32:
            name = "vpermilps" if type.lane.is_float and x.level >= AVX else "pshufd"
            return x(name, type, self.first, _immediate(divided(local, self.width // 32), 2))
        if self.width == 16 and max(local[:4]) < 4 and all(pick < 0 or pick >= 4 for pick in local[4:]):
            halves = (("pshuflw", local[:4], range(4)), ("pshufhw", local[4:], range(4, 8)))
            steps = [(name, picks) for name, picks, in_place in halves if not matches(picks, in_place)]
            if len(steps) == 1 or x.level < SSSE3:
                result = self.first
                for name, picks in steps:
                    result = x(name, type, result, _immediate(picks, 2))
                return result
        return None

    def _combine_in_chunk(self, local: Picks) -> Value | None:
        x, type, per = self.x, self.type, len(local)
        if type.count == 2 and local[0] == 0 and local[1] >= 2 and is_zero(self.second):
            return x("movq", type, self.first, last_size=8)
        for left, right, left_at, right_at in self._operand_pairs(per):
            for side, start in (("l", 0), ("h", per // 2)):
                if matches(local, [at + start + n for n in range(per // 2) for at in (left_at, right_at)]):
                    if type.lane.is_float:
                        return x(f"unpck{side}{suffix(type)}", type, left, right)
                    return x(f"punpck{side}{UNPACK_SUFFIXES[self.width]}", type, left, right)
            if self.width >= 32:
                words = divided(local, self.width // 32)
                if matches([word // 4 for word in words], [left_at // per] * 2 + [right_at // per] * 2):
                    return x("shufps", type, left, right, _immediate(words, 2))
            joined = [*range(left_at, left_at + per), *range(right_at, right_at + per)]
            distance = next((n for n in range(1, per) if matches(local, joined[n:])), 0) * self.width // 8
            if distance and (result := self._slide(left, right, distance, local)):
                return result
        return None

    def _slide(self, low: Value, high: Value, distance: int, local: Picks) -> Value | None:
        """The bytes of `high:low` in each chunk, from `distance` on."""
        x, type = self.x, self.type
        from_low = (16 - distance) * 8 // self.width
        if is_zero(high) or max(local[from_low:]) < 0:
            return x("psrldq", type, low, distance)
        if is_zero(low) or max(local[:from_low]) < 0:
            return x("pslldq", type, high, 16 - distance)
        if x.level >= SSSE3:
            return x("palignr", type, high, low, distance)
        if self.width == 32:
            return None  # shufps does better
        return x("por", type, x("psrldq", type, low, distance), x("pslldq", type, high, 16 - distance))

    def _blend(self) -> Value | None:
        x, type, count = self.x, self.type, self.count
        if not matches([-1 if pick < 0 else pick % count for pick in self.picks], range(count)):
            return None
        choices = [int(pick >= count) for pick in self.picks]
        if x.level >= SSE41 and type.bits <= 256 and self.width >= 32:
            return x(
                "blendps" if self.width == 32 else "blendpd",
                type,
                self.first,
                self.second,
                _immediate(choices, 1),
            )
        if x.level < SSE41 and self.width == 32:
            return None  # shufps does better
        if x.level >= SSE41 and count * self.width == 128 and self.width == 16:
            return x("pblendw", type, self.first, self.second, _immediate(choices, 1))
        return x.build.select(constant(vector(I1, count), tuple(choices)), self.second, self.first)

    def _permute_by_immediate(self) -> Value | None:
        x, type, picks, count = self.x, self.type, self.picks, self.count
        if self.width == 64 and count == 4 and self.is_single:
            return x("vpermpd", type, self.first, _immediate(picks, 2))
        for left, right, left_at, right_at in self._operand_pairs(count):
            if self.width == 64 and matches(
                [pick // 2 for pick in picks],
                [at // 2 + n for n in range(count // 2) for at in (left_at, right_at)],
            ):
                return x("shufpd", type, left, right, _immediate(picks, 1))
            if x.level == AVX512 and self.width >= 32:
                joined = [*range(left_at, left_at + count), *range(right_at, right_at + count)]
                if distance := next((n for n in range(1, count) if matches(picks, joined[n:])), 0):
                    return x("valign" + SUFFIXES[self.width], type, right, left, distance)
        return None

    def _permute_by_table(self) -> Value | None:
        x, type, picks = self.x, self.type, self.picks
        if x.level >= SSSE3 and (table := self._bytes_within_chunks()):
            source = self.second if is_zero(self.first) else self.first
            return x("pshufb", type, source, constant(with_lane_bits(type, 8), table))
        indices = constant(with_lane_bits(type, self.width), tuple([max(pick, 0) for pick in picks]))
        if x.level == AVX512 and (self.width > 8 or x.has("avx512vbmi")):
            if self.is_single:
                return x("vperm" + suffix(type), type, indices, self.first)
            return x("vpermt2" + suffix(type), type, self.first, indices, self.second)
        if self.is_single and self.width == 32:
            return x("vperm" + suffix(type), type, indices, self.first)
        return None

    def _bytes_within_chunks(self) -> tuple[int, ...] | None:
        """The table for pshufb, if each byte is zero or comes from its own chunk of one operand."""
        size, cleared = self.type.size, [is_zero(self.first), is_zero(self.second)]
        if not self.is_single and not any(cleared):
            return None
        table = []
        for index, pick in enumerate(divided(self.picks, self.width // 8)):
            if pick < 0 or cleared[pick // size]:
                table.append(_CLEAR)
            elif pick % size // 16 == index // 16:
                table.append(pick % 16)
            else:
                return None
        return tuple(table)

    def _split(self) -> Value | None:
        if self.type.bits == 512:  # bytes, without VBMI
            return self._by_halves()
        if self.type.bits == 256 and (result := self._bring_chunks_together()):
            return result
        if self.is_single:
            return self._permute_words() if self.width == 16 else self._permute_bytes_as_words()
        if self.width == 32 and self.x.level < SSE41:
            return self._two_shufps()
        return self._permute_each_and_merge()

    def _by_halves(self) -> Value:
        x, bits, half = self.x, self.type.bits // 2, self.count // 2
        pieces = [chunk(x, self._operand(n // 2), n % 2, bits) for n in range(4)]
        picks = [None if pick < 0 else (pieces[pick // half], pick % half) for pick in self.picks]
        low, high = pick_registers(x.build, resized(self.type, bits), picks)
        return with_chunk(x, x.cast(low, self.type), high, 1)

    def _bring_chunks_together(self) -> Value | None:
        """If each half needs two chunks at most, move those into place, so that no lane has to cross."""
        build, picks, count, per = self.x.build, self.picks, self.count, self.count // 2
        needs = [
            list({pick // per: None for pick in half if pick >= 0}) for half in (picks[:per], picks[per:])
        ]
        if max(map(len, needs)) > 2 or all(piece % 2 == n for n in (0, 1) for piece in needs[n]):
            return None
        local = [
            -1 if pick < 0 else needs[n // per].index(pick // per) * count + n // per * per + pick % per
            for n, pick in enumerate(picks)
        ]
        if _one_chunk(local, per) is None:
            if not any(piece % 2 for pieces in needs for piece in pieces):
                return self._by_halves()
            if self.width >= 32:
                return None
        orders = [[pieces[slot] if slot < len(pieces) else -1 for pieces in needs] for slot in (0, 1)]
        first, second = (build.shuffle(self.first, self.second, divided(order, per)) for order in orders)
        return build.shuffle(first, second, local)

    def _permute_each_and_merge(self) -> Value:
        build, picks, count = self.x.build, self.picks, self.count
        sides = [[pick % count if pick // count == side else -1 for pick in picks] for side in (0, 1)]
        stays_in_chunks = all(
            pick < 0 or (pick % count ^ n) * self.width < 128 for n, pick in enumerate(picks)
        )
        both_move = not any(matches(side, range(count)) for side in sides)
        if self.width < 32 and self.x.level >= SSSE3 and stays_in_chunks and both_move:
            # pshufb clears the lanes that the other operand fills, so `or` can merge them.
            cleared = [[count + n if pick < 0 else pick for n, pick in enumerate(side)] for side in sides]
            first, second = (build.shuffle(self._operand(n), zero(self.type), cleared[n]) for n in (0, 1))
            return build.or_(first, second)
        first, second = (build.shuffle(self._operand(n), undef(self.type), sides[n]) for n in (0, 1))
        return build.shuffle(
            first, second, [-1 if pick < 0 else n + pick // count * count for n, pick in enumerate(picks)]
        )

    def _two_shufps(self) -> Value:
        """shufps fills its low half from one register, and its high half from another."""
        x, picks = self.x, self.picks
        sides = [[pick for pick in picks if pick // 4 == side] for side in (0, 1)]
        if max(map(len, sides)) <= 2:
            gathered = [*(sides[0] * 2)[:2], *(sides[1] * 2)[:2]]
            both = x("shufps", self.type, self.first, self.second, _immediate(gathered, 2))
            return x(
                "pshufd",
                self.type,
                both,
                _immediate([gathered.index(pick) if pick >= 0 else -1 for pick in picks], 2),
            )
        # One lane is from the other register: first pair it with its neighbour.
        (lone,) = min(sides, key=len)
        place, rare, common = picks.index(lone), self._operand(lone // 4), self._operand(1 - lone // 4)
        pair = x("shufps", self.type, rare, common, _immediate([lone, -1, picks[place ^ 1], -1], 2))
        final = list(picks)
        final[place], final[place ^ 1] = 0, 2
        return x(
            "shufps", self.type, *((pair, common) if place < 2 else (common, pair)), _immediate(final, 2)
        )

    def _permute_words(self) -> Value | None:
        """With SSE2 alone: if each half needs two doublewords at most, bring those first."""
        build, picks, nothing = self.x.build, self.picks, undef(self.type)
        needs = [list({pick // 2: None for pick in half if pick >= 0}) for half in (picks[:4], picks[4:])]
        if max(map(len, needs)) > 2:
            return None
        order = [piece for pieces in needs for piece in [*pieces, -1, -1][:2]]
        local = [
            -1 if pick < 0 else n // 4 * 4 + 2 * needs[n // 4].index(pick // 2) + pick % 2
            for n, pick in enumerate(picks)
        ]
        return build.shuffle(build.shuffle(self.first, nothing, divided(order, 2)), nothing, local)

    def _permute_bytes_as_words(self) -> Value:
        """With SSE2 alone."""
        x, words = self.x, with_lane_bits(self.type, 16)
        low, high = (x(f"punpck{side}bw", words, self.first, zero(self.type)) for side in "lh")
        halves = [x.build.shuffle(low, high, self.picks[start : start + 8]) for start in (0, 8)]
        return x("packuswb", self.type, *halves)
