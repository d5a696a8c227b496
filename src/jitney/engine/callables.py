"""The callables that an engine has handed out, kept true to their names.

A callable jumps to its function's entry, so it follows replacements by itself. It is revoked when its name goes
away or gets another type.

Letting go of the GIL and taking it back costs as much as all the rest of a call. So the function and its callees
are surveyed for a reason to, and a callable that keeps the GIL gives that up when any of them is replaced.
"""

from __future__ import annotations

from jitney.engine.calls.signatures import BRIEF, CLOSED, LEAF, OPEN
from jitney.engine.modules import has_loop
from jitney.engine.symbols import Binding, same_type
from jitney.engine.units import check_convention
from jitney.errors import Error
from jitney.ir import flags, ops
from jitney.ir.module import Function
from jitney.link.linker import missing_symbol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from jitney.engine.modules import ModuleUnit
    from jitney.engine.session import Session
    from jitney.engine.symbols import Definition
    from jitney.ir.values import Value

_LONGEST_BRIEF_CALL, _LARGEST_SURVEY = 200, 1000  # instructions
_CALLS = (ops.CALL, ops.INVOKE)
_LEAVING = (ops.ASM, ops.POLL, ops.RESUME)
_SYNCHRONIZING = (ops.ATOMIC_UPDATE, ops.COMPARE_EXCHANGE, ops.FENCE)
_HIDDEN_LOOPS = (ops.MEMCPY, ops.MEMMOVE, ops.MEMSET)


class Callables:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._made: dict[Binding, tuple[Any, Definition | None]] = {}
        self._surveyed: dict[
            Binding, list[Binding]
        ] = {}  # for each that keeps the GIL, all that it can reach
        self._keepers: dict[Binding, set[Binding]] = {}  # the same, the other way round

    def get(self, binding: Binding) -> Callable[..., Any] | None:
        return self._made[binding][0] if binding in self._made else None

    def make(self, binding: Binding, definition: Definition, function: Function) -> Callable[..., Any]:
        session = self.session
        check_convention(definition.unit, function, is_caller=False)
        session.finalize([definition.unit])
        address = session.locator.locate(binding)
        assert isinstance(address, int)
        session.memory.finalize()
        if session.interpreter:
            made = session.interpreter.make_callable(function, address)
        else:
            made = session.host.make_callable(function, address, self._behaviour(binding, definition))
        self._made[binding] = made, definition
        return made

    def imported(self, function: Function, importer: ModuleUnit) -> Callable[..., Any]:
        """A callable for a function from outside the engine. It lasts as long as the module that declares it."""
        session = self.session
        binding = importer.private.setdefault(function.name, Binding(function.name))
        if binding not in self._made:
            address = session.locator.imported_address(function.name, importer)
            if not address:
                raise missing_symbol(function.name, importer.name, importer.name)
            if session.interpreter:
                self._made[binding] = session.interpreter.make_callable(function, address), None
            else:
                self._made[binding] = session.host.make_callable(function, address, OPEN), None
        made: Callable[..., Any] = self._made[binding][0]
        return made

    def _behaviour(self, binding: Binding, definition: Definition) -> str:
        callees = None if self.session.host.is_remote else _survey(binding)
        behaviour = _classify(binding, callees) if callees else OPEN
        if not callees or behaviour == OPEN:
            return OPEN
        if behaviour == BRIEF and not callees[binding] and self._compile_leaf(binding, definition):
            behaviour = LEAF
        self._surveyed[binding] = list(callees)
        for callee in callees:
            self._keepers.setdefault(callee, set()).add(binding)
        return behaviour

    def _compile_leaf(self, binding: Binding, definition: Definition) -> bool:
        """Give a function its code. Returns whether its calls can then never come to the resolver."""
        if self.session.hot_calls or binding.entry is None:
            return False
        self.session.locator.resolve(binding.entry)
        image = definition.image
        return image is not None and (image in definition.unit.images or not image.calls)

    def unresolved(self, binding: Binding) -> None:
        """Note that a name's next call may lead to the resolver, and from there to any code."""
        for keeper in list(self._keepers.get(binding, ())):
            self._forget_survey(keeper)
            if keeper in self._made and not _is_generic(self._made[keeper][0]):
                from jitney.engine.calls.native import release_gil

                release_gil(self._made[keeper][0])

    def _forget_survey(self, binding: Binding) -> None:
        for callee in self._surveyed.pop(binding, ()):
            self._keepers[callee].remove(binding)
            if not self._keepers[callee]:
                del self._keepers[callee]

    def update(self, bindings: Iterable[Binding | None]) -> None:
        """Note that these names may have other definitions now."""
        for binding in bindings if self._made else ():
            if binding is None or binding not in self._made:
                continue
            original, definition = self._made[binding][1], binding.chosen
            if definition is None:
                self._revoke(binding, "its module was removed")
            elif original and not same_type(definition, original):
                self._revoke(binding, "it was replaced by a function of another type")

    def close(self) -> None:
        for binding in list(self._made):
            self._revoke(binding, "its engine is closed")

    def _revoke(self, binding: Binding, reason: str) -> None:
        self._forget_survey(binding)
        made, message = self._made.pop(binding)[0], f"{binding.name}() cannot be called: {reason}"
        if _is_generic(made):
            made.revoked = message
        else:
            from jitney.engine.calls.native import revoke

            revoke(made, message)


def _is_generic(made: object) -> bool:
    """Whether it is a `GenericCaller`, without importing that for the many engines that need none."""
    return hasattr(made, "revoked")


def _survey(root: Binding) -> dict[Binding, list[Binding]] | None:
    """The callee at each call in each function that `root` can reach, unless some are unknown or too many."""
    callees: dict[Binding, list[Binding]] = {root: []}
    waiting, room = [root], _LARGEST_SURVEY
    for caller in waiting:
        definition = caller.chosen
        if definition is None or not isinstance(definition.symbol, Function):
            return None
        room -= definition.symbol.size_hint or definition.symbol.instruction_count()
        try:
            values = _instructions(definition.symbol) if room >= 0 else None
        except Error:  # it is reported if the function is ever called
            return None
        if values is None or any(value.op in _LEAVING for value in values):
            return None
        for target in [value.args[0] for value in values if value.op in _CALLS]:
            callee = definition.unit.binding(target.name) if isinstance(target, Function) else None
            if callee is None:
                return None
            callees[caller].append(callee)
            if callee not in callees:
                callees[callee] = []
                waiting.append(callee)
    return callees


def _classify(root: Binding, callees: dict[Binding, list[Binding]]) -> str:
    if _is_brief(root, callees):
        return BRIEF
    values = [value for binding in callees for value in _instructions(_function(binding))]
    may_wait = any(value.flags & flags.VOLATILE or value.op in _SYNCHRONIZING for value in values)
    return OPEN if may_wait else CLOSED


def _is_brief(root: Binding, callees: dict[Binding, list[Binding]]) -> bool:
    """Each call counts for its callee's whole length, so recursion uses up any allowance."""
    waiting, room = [root], _LONGEST_BRIEF_CALL
    for binding in waiting:
        values = _instructions(_function(binding))
        room -= len(values)
        if room < 0 or has_loop(_function(binding)):
            return False
        if any(value.op in _HIDDEN_LOOPS and value.args[2].op is not ops.CONST for value in values):
            return False
        waiting += callees[binding]
    return True


def _function(binding: Binding) -> Function:
    assert binding.chosen and isinstance(binding.chosen.symbol, Function)
    return binding.chosen.symbol


def _instructions(function: Function) -> list[Value]:
    return [value for block in function.load().blocks for value in block.values]
