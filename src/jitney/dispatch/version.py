"""A version: one function, compiled for one list of argument types and the present values of its globals."""

from __future__ import annotations

from itertools import count

from jitney.dispatch.binding import Default
from jitney.dispatch.guards import copies_fit
from jitney.engine.calls import records as r
from jitney.engine.calls.gate import Gate, Plan, Row
from jitney.frontend.python.runtime.passing import plan_value, slot_count
from jitney.frontend.python.types import Tuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.dispatch.guards import ArrayGuard, Guard
    from jitney.engine.cache import Store
    from jitney.frontend.python.runtime.unit import Unit
    from jitney.frontend.python.types import PyType


class Version(Gate):
    """As a gate, it takes one value for each parameter, and leaves the guards to its caller."""

    __slots__ = ("types", "unit", "guards", "store", "failed_plans")

    def __init__(
        self, types: tuple[PyType, ...], unit: Unit, guards: Sequence[Guard | ArrayGuard], store: Store | None
    ) -> None:
        super().__init__()
        self.types = types
        self.unit = unit
        self.guards = guards
        self.store = store
        self.failed_plans = 0
        if not self.is_direct:
            plan = Plan(1)
            plan.load(r.SLOT_ARGUMENTS, 0, r.FIRST_FREE_SLOT)
            self._add_row(Row(plan, 1, 0, unit.entry, unit), store)

    @property
    def is_direct(self) -> bool:
        return self.unit.compiled.packing is None

    def is_current(self) -> bool:
        return all(guard.holds() for guard in self.guards) and copies_fit(self.unit.compiled)

    def plan(self, sources: Sequence[int | range | Default], values: Sequence[Any]) -> Plan:
        """The steps that accept arguments like these."""
        plan, slots = Plan(sum(map(slot_count, self.types))), count(r.FIRST_FREE_SLOT)
        for source, type, value in zip(sources, self.types, values):
            if isinstance(source, range):
                assert isinstance(type, Tuple)
                for position, member, item in zip(source, type.members, value):
                    plan_value(plan, member, item, (r.SLOT_ARGUMENTS, r.WORD * position), slots)
            else:
                place = (
                    plan.hold(value) if isinstance(source, Default) else (r.SLOT_ARGUMENTS, r.WORD * source)
                )
                plan_value(plan, type, value, place, slots)
        return plan

    def run(self, values: Sequence[Any]) -> Any:
        packing = self.unit.compiled.packing
        if packing is None:
            return self(*values)
        from jitney.frontend.python.runtime.crossing import call_with_copies

        hidden = [value for value, _ in self.unit.compiled.copied]
        return call_with_copies(self, packing, (hidden, *values))

    def __call__(self, *values: Any) -> Any:
        if _holds_huge_int(values):
            from jitney.frontend.python.runtime.leaves import too_large

            raise too_large()
        row = Row(self.plan(range(len(values)), values), len(values), 0, self.unit.entry, self.unit)
        self._add_row(row, self.store)
        return self(*values)


def _holds_huge_int(value: object) -> bool:
    if type(value) is range:
        value = value.start, value.stop, value.step
    if isinstance(value, tuple):
        return any(map(_holds_huge_int, value))
    return type(value) is int and value >> 63 not in (0, -1)
