"""Arithmetic on the lane numbers of a shuffle, for targets to match their instructions with."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    Picks = Sequence[int]  # for each lane, one of both operands' lanes, or -1 for any


def matches(picks: Picks, pattern: Iterable[int]) -> bool:
    return all(pick < 0 or pick == wanted for pick, wanted in zip(picks, pattern))


def merged(picks: Picks, factor: int) -> list[int] | None:
    """The same shuffle on lanes that are `factor` times as wide, if there is one."""
    result = []
    for start in range(0, len(picks), factor):
        group = picks[start : start + factor]
        wide = max(group) // factor
        if not matches(group, range(wide * factor, (wide + 1) * factor)):
            return None
        result.append(wide)
    return result


def divided(picks: Picks, factor: int) -> list[int]:
    """The same shuffle on lanes that are narrower."""
    return [-1 if pick < 0 else pick * factor + part for pick in picks for part in range(factor)]
