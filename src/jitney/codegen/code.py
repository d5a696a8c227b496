"""Machine code between selection and emission: real instructions on virtual registers, still in SSA form.

Every register of a target has a small number, its unit, and a set of registers is a bit mask of units.
Lower units are preferred. A place, where a value can be, is a unit, a `Slot`, or a constant `Virtual`
itself, which is always to be had from its recipe.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, TypeAlias

    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.mc.operands import Expression, Label, Register

    Place: TypeAlias = "int | Slot | Virtual"
    # The bytes of each register operand that an instruction uses: one number for all, or one for each
    # operand. 0 means the virtual register's own size, and a string a view that the target names.
    Sizes: TypeAlias = Any
    # One instruction that makes a constant, with None for the register that receives it.
    Recipe: TypeAlias = tuple[str, Sizes, tuple[Any, ...]]

# Register banks. The last is for floats wider than a double, which go from slot to slot without a register.
BANKS = 4
GENERAL, VECTOR, MASK, EXTENDED = range(BANKS)
NO_UNIT = -1


class Slot:
    """A piece of the stack frame."""

    __slots__ = ("size", "align", "offset", "incoming")

    def __init__(self, size: int, align: int, offset: int = 0, incoming: bool = False) -> None:
        self.size = size
        self.align = align
        self.offset = offset  # into the area of locals, or of the caller's stack arguments
        self.incoming = incoming


class Web:
    """Values that phis join and that are never live at once. They can share a register and a slot."""

    __slots__ = ("members", "conflicts", "unit", "slot")

    def __init__(self, member: Virtual, conflicts: set[Virtual]) -> None:
        self.members = {member}
        self.conflicts = conflicts
        self.unit = NO_UNIT  # the register that a member had last
        self.slot: Slot | None = None


class Virtual:
    """A virtual register. One instruction or phi defines it, unless it has a recipe."""

    __slots__ = (
        "number", "bank", "size", "allowed", "recipe", "memory",
        "block", "start", "positions", "avoid", "call_weight", "hint", "heir", "web",
        "slot", "born", "place",
    )  # fmt: skip

    def __init__(self, number: int, bank: int, size: int, allowed: int) -> None:
        self.number = number  # breaks ties, so that every run gives the same code
        self.bank = bank
        self.size = size
        self.allowed = allowed  # the units that may hold it
        self.recipe: Recipe | None = None
        self.memory: Address | None = None  # where a constant can be read, in place of a register
        # What the allocator learns first
        self.block: MachineBlock | None = None  # where it becomes live; None for a constant of one block
        self.start = 0  # and at which position
        self.positions: list[int] = []  # of the uses that want a register
        self.avoid = 0  # the units that are overwritten while it lives
        self.call_weight = 0.0  # how often a call happens while it lives
        self.hint = NO_UNIT  # the register in which it will be needed
        self.heir: Virtual | None = None  # the value that takes over its register
        self.web: Web | None = None
        # What it decides
        self.slot: Slot | None = None
        self.born: Place = NO_UNIT  # where its definition puts it
        self.place: Any = NO_UNIT  # the Place where the instruction being written finds it


class Address:
    """A memory operand: `size` bytes at `slot + symbol + base + index * scale + displacement`."""

    __slots__ = ("size", "base", "index", "scale", "displacement", "symbol", "slot", "mode", "broadcast")

    def __init__(
        self,
        size: int,
        base: Virtual | Register | None = None,
        index: Virtual | None = None,
        scale: int = 1,
        displacement: int = 0,
        symbol: Label | Expression | None = None,
        slot: Slot | None = None,
    ) -> None:
        self.size = size
        self.base = base
        self.index = index
        self.scale = scale
        self.displacement = displacement
        self.symbol = symbol
        self.slot = slot
        self.mode: Any = None  # whatever else the target's addresses have, such as a segment
        self.broadcast = 0

    def part(self, offset: int, size: int) -> Address:
        made = Address(
            size, self.base, self.index, self.scale, self.displacement + offset, self.symbol, self.slot
        )
        made.mode = self.mode
        return made


class Demands:
    """What an instruction asks of the allocator beyond one free register for each operand."""

    __slots__ = ("inputs", "outputs", "clobbers", "is_call", "early", "anywhere", "found", "detail")

    def __init__(
        self,
        inputs: Sequence[tuple[Virtual, int]] = (),
        outputs: Sequence[tuple[Virtual, int]] = (),
        clobbers: int = 0,
        *,
        is_call: bool = False,
        early: bool = False,
        anywhere: Sequence[Virtual] = (),
        detail: Any = None,
    ) -> None:
        self.inputs = inputs  # values and the units in which they must be
        self.outputs = outputs
        self.clobbers = clobbers
        self.is_call = is_call
        self.early = early  # results are written before the last operand is read
        self.anywhere = anywhere  # values that only a side exit reads, from wherever they are
        self.found: list[Place] = []  # and where that is
        self.detail = detail  # for the target's writer


class Instruction:
    """A mnemonic of the target's table, or a name that the target's writer expands, with its operands.

    An operand is a Virtual, an Address, or anything that the machine-code layer takes. The empty name
    stands for no instruction at all.
    """

    __slots__ = (
        "name", "sizes", "operands", "defs", "uses", "tied", "commutes", "demands", "where", "dying", "places",
    )  # fmt: skip

    def __init__(
        self, name: str, sizes: Sizes, operands: Sequence[Any], defs: Sequence[Virtual], where: int
    ) -> None:
        self.name = name
        self.sizes = sizes
        self.operands = operands
        self.defs = defs
        self.uses: list[Virtual] = []
        self.tied: Virtual | None = None  # what the register of defs[0] must hold beforehand
        self.commutes = False  # whether Backend.commute may tie another operand instead
        self.demands: Demands | None = None
        self.where = where
        self.dying: Sequence[Virtual] = ()  # read or defined here, and not live afterwards
        self.places: Sequence[Place] = ()  # of `uses`, once allocated


class Move:
    """A copy, spill, reload or remaking of `value` that the allocator added."""

    __slots__ = ("target", "source", "value", "needed")

    def __init__(self, target: Place, source: Place, value: Virtual) -> None:
        self.target = target
        self.source = source
        self.value = value
        self.needed = True  # a spill turns out needless if the value is stored elsewhere


class MachineLoop:
    __slots__ = ("header", "parent", "start", "end", "pressure", "call_pressure", "call_weight", "innermost")

    def __init__(self, header: MachineBlock, parent: MachineLoop | None, innermost: bool) -> None:
        self.header = header
        self.parent = parent
        self.innermost = innermost
        self.start = self.end = 0  # its range of positions
        # For each bank, in the blocks that run often: the most values live at once, and across a call
        self.pressure = [0] * BANKS
        self.call_pressure = [0] * BANKS
        self.call_weight = 0.0


class MachineBlock:
    """If it has successors and no terminator, it goes on to the first."""

    __slots__ = (
        "source", "weight", "cold", "loop", "preds", "succs", "phis", "code", "has_terminator", "constants",
        "live_in", "live_out", "start", "end", "at_entry", "at_exit", "final", "framed", "opens_frame", "label",
    )  # fmt: skip
    label: Label

    def __init__(self, source: Block | None, weight: float, cold: bool) -> None:
        self.source = source  # None for a block that the allocator put on an edge
        self.weight = weight
        self.cold = cold
        self.loop: MachineLoop | None = None
        self.preds: list[MachineBlock] = []
        self.succs: list[MachineBlock] = []
        self.phis: list[tuple[Virtual, list[Virtual]]] = []
        self.code: list[Instruction] = []
        self.has_terminator = False
        self.constants: list[Virtual] = []  # those that are live from its end on
        self.live_in: set[Virtual] = set()  # without the phis
        self.live_out: set[Virtual] = set()  # with what the successors' phis take
        self.start = self.end = 0
        self.at_entry: dict[Virtual, int] = {}  # the values in registers; the other live ones are in memory
        self.at_exit: dict[Virtual, int] | None = None
        self.final: list[Instruction | Move] = []  # the code after allocation
        self.framed = True  # whether the stack frame exists while it runs
        self.opens_frame = False

    def weight_to(self, succ: MachineBlock) -> float:
        """How often the edge is taken."""
        share = self.weight
        if len(self.succs) == 2:
            other = self.succs[self.succs[0] is succ]
            chance = self.source and self.source.values[-1].aux
            if len(other.preds) == 1 and len(succ.preds) > 1:
                share = max(share - other.weight, share / 64)
            elif isinstance(chance, float):
                share *= chance if self.succs[0] is succ else 1 - chance
            elif len(succ.preds) > 1 and self.loop is succ.loop is other.loop:
                share /= 2
        elif len(succ.preds) > 1:
            share /= len(self.succs)
        return min(share, succ.weight)


class MachineFunction:
    __slots__ = (
        "source", "order", "layout", "virtuals", "slots", "units", "used_units", "outgoing_size",
        "outgoing_align", "needs_frame_pointer", "calls_returns_twice", "widest", "type_ids", "has_calls", "start",
    )  # fmt: skip

    def __init__(self, source: Function, start: Label) -> None:
        self.source = source
        self.start = start  # of its code, where a call to itself can go directly
        self.order: list[MachineBlock] = []  # a reverse postorder in which each loop is contiguous
        self.layout: list[MachineBlock] = []  # the order of the code
        self.virtuals: list[Virtual] = []
        self.slots: list[Slot] = []
        self.units = -1  # those that the allocator may use
        self.used_units = 0
        self.outgoing_size = 0  # the most bytes of stack arguments that a call takes
        self.outgoing_align = 16
        self.has_calls = False
        self.needs_frame_pointer = False
        self.calls_returns_twice = False
        self.widest = 0  # the size of the widest virtual register
        self.type_ids: dict[Value, int] = {}  # the selector values of the C++ types that it catches

    def type_id(self, descriptor: Value) -> int:
        return self.type_ids.setdefault(descriptor, len(self.type_ids) + 1)

    def add_slot(self, size: int, align: int) -> Slot:
        self.slots.append(Slot(size, align))
        return self.slots[-1]
