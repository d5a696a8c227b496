"""Say in a comment what a shuffle or a fused multiply-add computes, as LLVM's tools do.

    pshufd $0x4e, %xmm1, %xmm0    # xmm0 = xmm1[2,3,0,1]

A shuffle is described by a list that gives, for each lane of the result, a source and a lane of it.
Nearly all of them treat each 16-byte block of a vector alike, so they are written for one block.
"""

from __future__ import annotations

import re
from functools import cache
from itertools import groupby

from jitney.mc.operands import Memory, Register
from jitney.targets.x86_64.isa.registers import Mask, Rounding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    from jitney.mc.instruction import Instruction

    Lanes: TypeAlias = list[tuple[int, int]]

FIRST, SECOND, NEITHER = range(3)
_ZERO = (NEITHER, 0)
_SIZES = {"b": 1, "w": 2, "d": 4, "q": 8, "ps": 4, "ss": 4, "pd": 8, "sd": 8, "32": 4, "64": 8}
_FUSED = re.compile(r"vf(n?)m(addsub|subadd|add|sub)(\d*)[ps][sd]")
_FUSED_SIGNS = {"add": "+", "sub": "-", "addsub": "+/-", "subadd": "-/+"}


class _Shuffle:
    """`kind` and `element` are the parts of the mnemonic that its pattern picks out."""

    def __init__(self, instruction: Instruction, kind: str, element: str) -> None:
        operands = instruction.operands[: len(instruction.form.slots)]
        self.kind = kind
        self.size = _SIZES.get(element, 1)
        self.width = operands[0].size if isinstance(operands[0], Register) else 0
        self.count, self.block = self.width // self.size, 16 // self.size
        self.control = operands[-1] if isinstance(operands[-1], int) else 0
        self.is_masked = isinstance(instruction.operands[-1], Mask)
        self.has_memory = any(isinstance(operand, Memory) for operand in operands)

    def field(self, number: int, bits: int) -> int:
        return self.control >> (number * bits % 8) & ((1 << bits) - 1)

    def in_each_block(self, lanes: Lanes) -> Lanes:
        return [
            (source, start + lane) for start in range(0, self.count, self.block) for source, lane in lanes
        ]

    def unpack(self) -> Lanes:
        start = self.block // 2 * (self.kind == "h")
        return self.in_each_block([(n % 2, start + n // 2) for n in range(self.block)])

    def permute(self) -> Lanes:
        bits = self.block // 2
        return [(SECOND, n - n % self.block + self.field(n, bits)) for n in range(self.count)]

    def permute_two(self) -> Lanes:
        return [(2 * n // self.block % 2, lane) for n, (_, lane) in enumerate(self.permute())]

    def permute_words(self) -> Lanes:
        start = 4 * (self.kind == "h")
        return self.in_each_block(
            [(SECOND, start + self.field(n, 2) if n & 4 == start else n) for n in range(8)]
        )

    def permute_across(self) -> Lanes:
        return [(SECOND, n & 4 | self.field(n, 2)) for n in range(self.count)]

    def permute_halves(self) -> Lanes:
        fields = [self.field(half, 4) for half in range(2)]
        return [_ZERO if f & 8 else (f >> 1 & 1, (f & 1) * 2 + n) for f in fields for n in range(2)]

    def permute_blocks(self) -> Lanes:
        blocks, size = self.width // 16, self.block
        return [
            (2 * b // blocks, self.field(b, blocks // 2) * size + n)
            for b in range(blocks)
            for n in range(size)
        ]

    def align_bytes(self) -> Lanes:
        joined = [(source, n) for source in (SECOND, FIRST) for n in range(16)] + [_ZERO] * 256
        return self.in_each_block(joined[self.control : self.control + 16])

    def align(self) -> Lanes:
        joined = [(source, n) for source in (SECOND, FIRST) for n in range(self.count)]
        return joined[self.control % self.count :][: self.count]

    def shift(self) -> Lanes:
        moved = [n + (self.control if self.kind == "r" else -self.control) for n in range(16)]
        return self.in_each_block([(SECOND, lane) if 0 <= lane < 16 else _ZERO for lane in moved])

    def duplicate(self) -> Lanes:
        step = 2 if self.kind == "d" else 4
        return [(SECOND, n & ~1 | (self.kind == "sh")) for n in range(self.width * step // 16)]

    def move_half(self) -> Lanes:
        half = self.block // 2
        kept, loaded = [(FIRST, n) for n in range(self.block)], [(SECOND, n) for n in range(half)]
        return kept[:half] + loaded if self.kind == "h" else loaded + kept[half:]

    def move_between_halves(self) -> Lanes:
        return [(FIRST, 0), (SECOND, 0)] if self.kind == "lh" else [(SECOND, 1), (FIRST, 1)]

    def move_scalar(self) -> Lanes:
        lanes = [(SECOND, 0), *((FIRST, n) for n in range(1, self.count))]
        return [] if self.has_memory or self.is_masked else lanes

    def move_low(self) -> Lanes:
        return [] if self.has_memory else [(SECOND, 0), _ZERO]

    def blend(self) -> Lanes:
        return [(self.field(n, 1), n) for n in range(self.count)]

    def insert(self) -> Lanes:
        lanes = [(FIRST, n) for n in range(4)]
        lanes[self.field(2, 2)] = SECOND, self.field(3, 2)
        return [_ZERO if self.field(n, 1) else lane for n, lane in enumerate(lanes)]

    def extend(self) -> Lanes:
        step = _SIZES[self.kind] // self.size
        lanes = [_ZERO if n % step else (SECOND, n // step) for n in range(self.count)]
        return [] if self.has_memory else lanes

    def broadcast(self) -> Lanes:
        return [(SECOND, n % int(self.kind or 2)) for n in range(self.count)]


_SHUFFLES: dict[str, Callable[[_Shuffle], Lanes]] = {
    "punpck(?P<kind>[lh])(?P<element>[bwdq]).+": _Shuffle.unpack,
    "unpck(?P<kind>[lh])(?P<element>p[sd])": _Shuffle.unpack,
    "pshuf(?P<element>d)": _Shuffle.permute,
    "permil(?P<element>p[sd])": _Shuffle.permute,
    "shuf(?P<element>p[sd])": _Shuffle.permute_two,
    "pshuf(?P<kind>[lh])(?P<element>w)": _Shuffle.permute_words,
    "perm(?P<element>q|pd)": _Shuffle.permute_across,
    "perm2[fi]128": _Shuffle.permute_halves,
    "shuf[fi](?P<element>32|64)x.": _Shuffle.permute_blocks,
    "palignr": _Shuffle.align_bytes,
    "align(?P<element>[dq])": _Shuffle.align,
    "ps(?P<kind>[lr])ldq": _Shuffle.shift,
    "mov(?P<kind>d|sl|sh)dup": _Shuffle.duplicate,
    "mov(?P<kind>[lh])(?P<element>p[sd])": _Shuffle.move_half,
    "mov(?P<kind>lh|hl)ps": _Shuffle.move_between_halves,
    "mov(?P<element>s[sd])": _Shuffle.move_scalar,
    "movq": _Shuffle.move_low,
    "p?blend(?P<element>w|d|p[sd])": _Shuffle.blend,
    "insertps": _Shuffle.insert,
    "pmovzx(?P<element>[bwd])(?P<kind>[wdq])": _Shuffle.extend,
    "broadcast[fi](?P<element>32|64)x(?P<kind>.)": _Shuffle.broadcast,
}


@cache
def _pattern(mnemonic: str) -> tuple[Callable[[_Shuffle], Lanes], str, str] | None:
    name = re.sub(r"^v(broadcast[fi])128", r"\g<1>64x2", mnemonic).removeprefix("v")
    for pattern, lanes in _SHUFFLES.items():
        if found := re.fullmatch(pattern, name):
            return lanes, found.groupdict().get("kind", ""), found.groupdict().get("element", "")
    return None


def explain(instruction: Instruction) -> str:
    form = instruction.form
    pattern = _pattern(form.mnemonic)
    if not (pattern or form.mnemonic.startswith("vf")):
        return ""
    places = [operand for operand in instruction.operands if isinstance(operand, (Register, Memory))]
    names = [place.name if isinstance(place, Register) else "mem" for place in places]
    if pattern:
        is_variable = form.mnemonic.startswith("vperm") and not form.trailing
        is_odd = any(place.size < 16 if isinstance(place, Register) else place.broadcast for place in places)
        is_exchanged = form.mnemonic.startswith("vmov") and form.rm_at == 0
        if is_variable or is_odd or is_exchanged or names[0] == "mem":
            return ""
        result = _listed(pattern[0](_Shuffle(instruction, *pattern[1:])), [*names, *names][-2:])
    elif any(isinstance(operand, Rounding) for operand in instruction.operands):
        return ""
    else:
        result = _fused(form.mnemonic, names)
    mask = instruction.operands[-1]
    suffix = f" {{%{mask.register}}}" + " {z}" * mask.zeroing if isinstance(mask, Mask) else ""
    return f"{names[0]}{suffix} = {result}" if result else ""


def _listed(lanes: Lanes, sources: list[str]) -> str:
    runs = groupby(lanes, key=lambda lane: (*sources, "")[lane[0]])
    return ",".join(
        f"{name}[{','.join(str(lane) for _, lane in run)}]" if name else ",".join("zero" for _ in run)
        for name, run in runs
    )


def _fused(mnemonic: str, names: list[str]) -> str:
    found = _FUSED.fullmatch(mnemonic)
    if not found:
        return ""
    negated, operation, order = found.groups()
    left, right, addend = (names[int(digit) - 1] for digit in order or "234")
    return f"{'-' * bool(negated)}({left} * {right}) {_FUSED_SIGNS[operation]} {addend}"
