"""A function as the interpreter runs it, and one call of it.

Every value has a numbered slot, and every instruction is a *step* that knows which slots it reads.
"""

from __future__ import annotations

from operator import itemgetter

from jitney.ir import ops
from jitney.ir.module import Global, Label
from jitney.ir.values import zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.engine.interpreter.machine import Interpreter
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value

    Fetch = Callable[[list[Any]], Sequence[Any]]
    # The instruction, the slot of its result, how to get its operands, and its meaning if it is pure
    Step = tuple[Value, int, Fetch, Callable[..., Any] | None]


class Code:
    __slots__ = (
        "function",
        "initial",
        "entry",
        "takes_plain_values",
        "_interpreter",
        "_slots",
        "_steps",
        "_edges",
    )

    def __init__(self, function: Function, interpreter: Interpreter) -> None:
        self.function = function
        self._interpreter = interpreter
        self._slots = {param: slot for slot, param in enumerate(function.params)}
        self._steps: dict[Block, list[Step]] = {}
        self._edges: dict[tuple[Block, Block], tuple[list[int], Fetch]] = {}
        for block in function.blocks:
            for value in (*block.phis, *block.values):
                for each in (value, *value.args):
                    self._slots.setdefault(each, len(self._slots))
        self.initial = list(map(self._initial_bits, self._slots))
        self.entry = self.steps(function.blocks[0])
        copies_arguments = any(passing.kind == "byval" for passing in function.signature.passing)
        self.takes_plain_values = function.signature.fixed is None and not copies_arguments

    def _initial_bits(self, value: Value) -> Any:
        if isinstance(value, Label):
            return self._interpreter.label_address(value)
        if isinstance(value, Global):
            return 0 if value.thread_local else self._interpreter.host.address(value, self.function)
        return value.aux if value.op is ops.CONST else zero(value.type).aux if value.op is ops.UNDEF else None

    def _fetch(self, values: list[Value]) -> Fetch:
        slots = [self._slots[value] for value in values]
        if len(slots) > 1:
            return itemgetter(*slots)
        return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))

    def steps(self, block: Block) -> list[Step]:
        if block not in self._steps:
            self._steps[block] = [
                (value, self._slots[value], self._fetch(value.args), self._interpreter.meaning(value))
                for value in block.values
                if value.op is not ops.DEAD
            ]
        return self._steps[block]

    def edge(self, pred: Block, succ: Block) -> tuple[list[int], Fetch]:
        """The slots of the phis that this edge sets, and how to get their values."""
        if (pred, succ) not in self._edges:
            phis = [phi for phi in succ.phis if phi.op is ops.PHI]
            index = succ.preds.index(pred)
            fetch = self._fetch([phi.args[index] for phi in phis])
            self._edges[pred, succ] = ([self._slots[phi] for phi in phis], fetch)
        return self._edges[pred, succ]


class Frame:
    __slots__ = ("code", "slots", "steps", "position", "stack_top", "argument_list")

    def __init__(self, code: Code, stack_top: int) -> None:
        self.code = code
        self.slots = code.initial[:]
        self.steps = code.entry
        self.position = 0  # of the instruction that is running
        self.stack_top = stack_top  # as it was before the call
        self.argument_list = b""

    def go(self, pred: Block, succ: Block) -> None:
        if succ.phis:
            targets, fetch = self.code.edge(pred, succ)
            for slot, bits in zip(targets, fetch(self.slots)):
                self.slots[slot] = bits
        self.steps, self.position = self.code.steps(succ), 0

    @property
    def instruction(self) -> Value:
        return self.steps[self.position][0]

    def resume(self, result: Any) -> None:
        """Go on after the call at `position`."""
        call, slot, _, _ = self.steps[self.position]
        self.slots[slot] = result
        self.position += 1
        if call.op is ops.INVOKE:
            self.go(call.block, call.block.succs[0])
