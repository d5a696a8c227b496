"""The records that instructions keep in `aux`. None is changed once it is in use."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from jitney.ir.types import Type

    # A landing pad's (is cleanup, clauses). -1 is a catch of one operand; n is a filter of n operands.
    Clauses = tuple[bool, tuple[int, ...]]


class AliasType:
    """A node of the `tbaa` type graph: a struct and its members, or a scalar with its parent at offset 0."""

    __slots__ = ("name", "members")

    def __init__(self, name: str, members: tuple[tuple[int, AliasType], ...] = ()) -> None:
        self.name = name
        self.members = members  # (offset, type), by rising offset


class AliasTag:
    """A `tbaa` tag: an access to the `scalar` that lies `offset` bytes into a `base`."""

    __slots__ = ("base", "scalar", "offset")

    def __init__(self, base: AliasType, scalar: AliasType, offset: int = 0) -> None:
        self.base = base
        self.scalar = scalar
        self.offset = offset


class Access:
    """How a load or store touches memory."""

    __slots__ = ("align", "tag", "ordering")

    def __init__(self, align: int = 1, tag: AliasTag | None = None, ordering: str = "") -> None:
        self.align = align
        self.tag = tag
        self.ordering = ordering  # "" unless atomic


UNALIGNED = Access()


class Passing:
    """What changes the way that one argument or result is passed."""

    __slots__ = ("kind", "pointee", "align")

    def __init__(self, kind: str, pointee: Type | None = None, align: int = 0) -> None:
        self.kind = kind  # "", "zeroext", "signext", "byval" or "sret"
        self.pointee = pointee  # for byval and sret
        self.align = align  # of the pointee, or else of the argument's place on the stack


PLAIN, ZERO_EXTENDED, SIGN_EXTENDED = Passing(""), Passing("zeroext"), Passing("signext")


class Signature:
    """The type of a function or of one call, under the C calling convention."""

    __slots__ = ("result", "params", "fixed", "passing", "result_passing")

    def __init__(
        self,
        result: Type,
        params: Iterable[Type],
        fixed: int | None = None,
        passing: Iterable[Passing] = (),
        result_passing: Passing = PLAIN,
    ) -> None:
        self.result = result
        self.params = tuple(params)
        self.fixed = fixed  # if variadic, the number of parameters before the dots
        self.passing = tuple(passing) or (PLAIN,) * len(self.params)
        self.result_passing = result_passing


class InlineAsm:
    __slots__ = ("template", "constraints", "pointees", "intel", "side_effects")

    def __init__(
        self,
        template: str,
        constraints: str,
        pointees: tuple[Type | None, ...],
        intel: bool = False,
        side_effects: bool = True,
    ) -> None:
        self.template = template
        self.constraints = constraints
        self.pointees = pointees  # the `elementtype` of each argument, where it has one
        self.intel = intel
        self.side_effects = side_effects
