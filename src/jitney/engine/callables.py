"""The callables that an engine has handed out, kept true to their names.

A callable jumps to its function's entry, so it follows replacements by itself. It is revoked when its name goes
away or gets another type.
"""

from __future__ import annotations

from jitney.engine.modules import has_loop
from jitney.engine.symbols import Binding, same_type
from jitney.ir import ops
from jitney.link.linker import missing_symbol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from jitney.engine.modules import ModuleUnit
    from jitney.engine.session import Session
    from jitney.engine.symbols import Definition
    from jitney.ir.module import Function

_LARGEST_BRIEF_FUNCTION = 200  # instructions
_CALLS = (ops.CALL, ops.INVOKE, ops.ASM)


class Callables:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._made: dict[Binding, tuple[Any, Definition | None]] = {}

    def get(self, binding: Binding) -> Callable[..., Any] | None:
        return self._made[binding][0] if binding in self._made else None

    def make(self, binding: Binding, definition: Definition, function: Function) -> Callable[..., Any]:
        session = self.session
        session.finalize([definition.unit])
        address = session.locator.locate(binding)
        assert isinstance(address, int)
        session.memory.finalize()
        if session.interpreter:
            made = session.interpreter.make_callable(function, address)
        else:
            keep_gil = function is definition.symbol and self._compile_if_brief(binding, definition, function)
            made = session.host.make_callable(function, address, keep_gil)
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
                self._made[binding] = session.host.make_callable(function, address, False), None
        made: Callable[..., Any] = self._made[binding][0]
        return made

    def _compile_if_brief(self, binding: Binding, definition: Definition, function: Function) -> bool:
        """A call may keep the GIL only if it can never come to the resolver, so the code must be there."""
        if self.session.hot_calls or binding.entry is None or not _is_brief(function):
            return False
        self.session.locator.resolve(binding.entry)
        image = definition.image
        return image is not None and (image in definition.unit.images or not image.calls)

    def unresolved(self, binding: Binding) -> None:
        """Note that a name's next call may lead to the resolver, and from there to any code."""
        if binding in self._made and not _is_generic(self._made[binding][0]):
            from jitney.engine.calls.native import release_gil

            release_gil(self._made[binding][0])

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
        made, message = self._made.pop(binding)[0], f"{binding.name}() cannot be called: {reason}"
        if _is_generic(made):
            made.revoked = message
        else:
            from jitney.engine.calls.native import revoke

            revoke(made, message)


def _is_generic(made: object) -> bool:
    """Whether it is a `GenericCaller`, without importing that for the many engines that need none."""
    return hasattr(made, "revoked")


def _is_brief(function: Function) -> bool:
    """Whether a function surely returns at once, so that releasing the GIL would be most of a call's cost."""
    if function.size_hint > _LARGEST_BRIEF_FUNCTION or has_loop(function):
        return False
    return not any(value.op in _CALLS for block in function.blocks for value in block.values)
