"""What a pass is, and what it is told.

A pass is a function `run(function, context) -> bool` that says whether it changed anything. It may count on
every block being reachable and no instruction being DEAD: the driver tidies up after each pass that changed
something.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from jitney.ir.module import Function
    from jitney.ir.ops import Op
    from jitney.machine import Machine
    from jitney.opt.driver import Optimizer

    Run = Callable[[Function, "Context"], bool]

# What the author of a function can do about a remark. A front end says it in the terms of its own language.
UNCHECKED_INDEX, WRAPPING, ANY_ORDER, WITHOUT_NANS = (
    "unchecked index",
    "wrapping",
    "any order",
    "without NaNs",
)
IR_REMEDIES = {
    ANY_ORDER: "the reassoc flag, as from -ffast-math, lifts that",
    WITHOUT_NANS: "the nnan flag, as from -ffast-math, allows a float minimum or maximum",
}


class Pass:
    """One row of the pipeline table. Its module is imported when a function first needs it.

    The conditions only save time. A row is also passed over if nothing changed since its pass last ran.
    """

    __slots__ = (
        "name",
        "home",
        "level",
        "required",
        "needs",
        "needs_loop",
        "triggers",
        "after",
        "includes",
        "_run",
    )

    def __init__(
        self,
        name: str,
        home: str,
        level: int = 2,
        *,
        required: bool = False,
        needs: Iterable[Op] = (),
        needs_loop: bool = False,
        triggers: Iterable[str] = (),
        after: dict[str, str] | None = None,
        includes: str = "",
    ) -> None:
        self.name = name
        self.home = home  # "package.module:function", under jitney.opt
        self.level = level  # the lowest that runs it
        self.required = required  # cannot be switched off
        self.needs = frozenset(needs)  # runs only if the function has one of these operations
        self.needs_loop = needs_loop
        self.triggers = tuple(triggers)  # runs only if one of these made a change since it last ran
        self.after = after or {}  # passes that must come earlier in the table, each with the reason
        self.includes = includes  # a pass whose work this one does too
        self._run: Run | None = None

    def again(self, *triggers: str, level: int = 2) -> Pass:
        """A later row for the same pass, to clean up after the named ones, or after any if none is named."""
        row = Pass(
            self.name, self.home, level, needs=self.needs, needs_loop=self.needs_loop, triggers=triggers
        )
        row.includes = self.includes
        return row

    def run(self, function: Function, context: Context) -> bool:
        if self._run is None:
            module, name = self.home.split(":")
            self._run = getattr(__import__(f"jitney.opt.{module}", fromlist=[name]), name)
        return self._run(function, context)


class Remark:
    """Something done to a function, or left undone, and why. `Module.locate` turns `where` into a line."""

    __slots__ = ("function", "where", "kind", "text")

    def __init__(self, function: str, where: int, kind: str, text: str) -> None:
        self.function = function
        self.where = where
        self.kind = kind  # such as "inlined", "hoisted" or "check kept"
        self.text = text

    def __repr__(self) -> str:
        return f"<{self.kind} in {self.function}, line {self.where & 0xFFFFFFFF}: {self.text}>"


class Context:
    """The circumstances in which one function is optimized."""

    __slots__ = ("optimizer", "machine", "level", "stress", "remarks", "name", "notes")

    def __init__(self, optimizer: Optimizer, machine: Machine, name: str) -> None:
        self.optimizer = optimizer
        self.machine = machine
        self.level = optimizer.level
        self.stress = optimizer.stress  # with "inline" or "clone" in it, do that even where it does not pay
        self.remarks = optimizer.remarks  # None unless someone asked for them
        self.name = name
        self.notes: dict[str, object] = {}  # what one pass leaves for a later one

    def remark(self, where: int, kind: str, text: str, remedy: str = "") -> None:
        if self.remarks is not None:
            if advice := self.optimizer.remedies.get(remedy):
                text = f"{text}; {advice}"
            self.remarks.append(Remark(self.name, where, kind, text))
