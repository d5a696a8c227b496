"""Processors and their features, as every target describes them.

A table maps a name to the names that it includes: a processor to an older one and more features, or a feature
to those that it cannot do without. Features are spelled as in LLVM's "target-features".
"""

from __future__ import annotations

from jitney.errors import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def features_of(cpu: str, processors: dict[str, str], arch: str) -> set[str]:
    if cpu not in processors:
        hint = f"choose from native, {', '.join(processors)}"
        raise CompileError(f"there is no {arch} processor named {cpu!r}", hint=hint)
    return _expand(cpu, processors) - processors.keys()


def changed(features: Iterable[str], changes: str, needs: dict[str, str]) -> set[str]:
    """Apply changes such as `+avx2,-bmi`, with all that follows from each."""
    result = set(features)
    for change in changes.split(","):
        if change.startswith("+"):
            result |= _expand(change[1:], needs)
        elif change.startswith("-"):
            result = {feature for feature in result if change[1:] not in _expand(feature, needs)}
    return result


def _expand(name: str, table: dict[str, str]) -> set[str]:
    return {name}.union(*(_expand(other, table) for other in table.get(name, "").split()))
