"""Names and what they stand for.

Several modules may define one name. As in a static linker, a strong definition wins over a common one, a
larger common one over a smaller, and any of those over a weak one; among equals the first wins, and two
strong ones are an error. A replacement wins over all, until its module is removed.
"""

from __future__ import annotations

from jitney.errors import LinkError
from jitney.ir.module import Function, Variable
from jitney.object.model import INDIRECT_FUNCTION, Symbol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.engine.lazy.entries import Entry
    from jitney.engine.units import Unit
    from jitney.ir.module import Global
    from jitney.link.image import Image

PRIVATE, WEAK, COMMON, STRONG, REPLACEMENT = range(5)


class Definition:
    """What one module or object offers for a name."""

    __slots__ = ("unit", "symbol", "strength", "size", "is_function", "image", "is_provisional")

    def __init__(
        self, unit: Unit, symbol: Global | Symbol, strength: int, size: int, is_function: bool
    ) -> None:
        self.unit = unit
        self.symbol = symbol
        self.strength = strength
        self.size = size
        self.is_function = is_function
        self.image: Image | None = None  # where its data or its current code is
        self.is_provisional = False  # compiled in haste, to be compiled again if it proves hot

    @property
    def is_indirect(self) -> bool:
        """Whether it is an object's `ifunc`, whose code is chosen at its first call."""
        return isinstance(self.symbol, Symbol) and self.symbol.kind == INDIRECT_FUNCTION

    def beats(self, other: Definition) -> bool:
        if self.strength != other.strength:
            return self.strength > other.strength
        return self.strength == REPLACEMENT or (self.strength == COMMON and self.size > other.size)


class Binding:
    """A name, its definitions in the order of their adding, and the units whose code or data refer to it."""

    __slots__ = ("name", "definitions", "users", "entry")

    def __init__(self, name: str) -> None:
        self.name = name
        self.definitions: list[Definition] = []
        self.users: dict[Unit, None] = {}
        self.entry: Entry | None = None  # a function's permanent address, once something needs it

    @property
    def chosen(self) -> Definition | None:
        if len(self.definitions) == 1:
            return self.definitions[0]
        best = None
        for definition in self.definitions:
            if best is None or definition.beats(best):
                best = definition
        return best

    @property
    def common_alignment(self) -> int:
        """The largest that any common definition asks for. The winner must have it."""
        commons = [definition.symbol for definition in self.definitions if definition.strength == COMMON]
        sizes = [symbol.value for symbol in commons if isinstance(symbol, Symbol)]
        sizes += [symbol.align for symbol in commons if isinstance(symbol, Variable)]
        return max(sizes, default=1)

    def check(self, new: Definition) -> None:
        """Raise if this name cannot take another definition."""
        old = self.chosen
        if old and new.strength == STRONG and old.strength >= STRONG:
            hint = "make one of them weak or internal"
            if old.is_function and new.is_function:
                hint += ", or add the new module with replace=True"
            raise self._conflict(new, f"is already defined in {old.unit.name}", hint)
        if old and not new.beats(old):
            return
        if not new.is_function and self.entry:
            raise self._conflict(new, "is already in use as a function", "rename one of them")
        if old and not old.is_function and (self.users or new.strength == REPLACEMENT):
            problem = f"is a variable of {old.unit.name} that is already in use"
            raise self._conflict(new, problem, "add all modules before running any")
        if old and not same_type(old, new) and any(user is not old.unit for user in self.users):
            problem = f"has another type in {old.unit.name}, and other modules call it so"
            raise self._conflict(new, problem, "remove those modules first, or use a new name")

    def _conflict(self, new: Definition, problem: str, hint: str) -> LinkError:
        return LinkError(f"duplicate symbol: {self.name!r} {problem}", file=new.unit.name, hint=hint)


def same_type(first: Definition, second: Definition) -> bool:
    """Whether callers of one can call the other. Objects have no types, so they are trusted."""
    if not isinstance(first.symbol, Function) or not isinstance(second.symbol, Function):
        return True
    one, other = first.symbol.signature, second.symbol.signature
    return (one.result, one.params, one.fixed) == (other.result, other.params, other.fixed)
