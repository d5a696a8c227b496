"""What comes from outside an engine's IR: names given to `define`, object files and archives."""

from __future__ import annotations

import ctypes

from jitney import libc
from jitney.engine.calls.signatures import is_address
from jitney.engine.symbols import Binding
from jitney.engine.units import Unit, check_convention
from jitney.errors import LinkError
from jitney.ir.module import Function
from jitney.link.image import is_defined
from jitney.object.model import LOCAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.engine.calls.callbacks import Callback
    from jitney.engine.session import Session
    from jitney.link.image import Image
    from jitney.object.model import ObjectFile


class Outside:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.defined: dict[str, int | Callable[..., Any]] = {}
        self.actions: dict[Binding, tuple[Function, Callable[..., Any]]] = {}  # behind each unit's callbacks
        self._users: dict[str, dict[Unit, None]] = {}
        self._kept: list[object] = []  # what the addresses of names point into
        self._callbacks: dict[Unit, list[Callback]] = {}
        self._members: dict[str, ObjectFile] = {}  # of archives, by the names that they define

    def define(self, name: str, value: object) -> None:
        meaning, owner = self._meaning(name, value)
        old, users = self.defined.get(name), self._users.get(name, {})
        if users and meaning != old and not (callable(meaning) and callable(old)):
            raise LinkError(
                f"{name!r} is already linked into {next(iter(users)).name}",
                hint="only a Python callable can take the place of another",
            )
        self.defined[name] = meaning
        if owner is not None:
            self._kept.append(owner)
        for unit in users if callable(meaning) else ():
            self._connect(unit, name)
        self.session.memory.finalize()

    def _meaning(self, name: str, value: Any) -> tuple[int | Callable[..., Any], object]:
        """An address or a callable, and the object that keeps the address good."""
        if is_address(value):
            value = int(value)
            if not 0 <= value < 1 << 64:
                raise ValueError(f"{value} is not an address")
            return value, None
        is_c_function = isinstance(value, ctypes._CFuncPtr)  # type: ignore[attr-defined]
        if callable(value) and not is_c_function:
            return value, None
        if self.session.host.is_remote:
            raise TypeError(f"cannot bind {name!r} to this process's memory, as the code runs in another")
        if is_c_function or isinstance(value, ctypes.c_void_p):
            return libc.address_of(value), value
        try:
            view = (ctypes.c_char * 0).from_buffer(value)
        except (TypeError, ValueError):
            wanted = "an address, a callable or a writable buffer"
            raise TypeError(f"cannot bind {name!r} to {type(value).__name__}: give {wanted}") from None
        return ctypes.addressof(view), view

    def find(self, name: str, unit: Unit) -> int | None:
        meaning = self.defined.get(name)
        if meaning is None:
            return self.session.hazards.substitute(name, unit)
        address = meaning if isinstance(meaning, int) else self._callback(unit, name)
        self._users.setdefault(name, {})[unit] = None
        return address

    def _callback(self, unit: Unit, name: str) -> int:
        """Each unit has its own, of the type with which it declares the name."""
        if name not in unit.callbacks:
            self._connect(unit, name)
        entry = unit.callbacks[name].entry
        assert entry is not None
        return entry.address

    def _connect(self, unit: Unit, name: str) -> None:
        function = self.defined[name]
        assert callable(function)
        declaration = self._declaration(unit, name)
        check_convention(unit, declaration, is_caller=True)
        address, callback = self.session.host.make_callback(declaration, function)
        if callback:
            self._callbacks.setdefault(unit, []).append(callback)
        binding = unit.callbacks.setdefault(name, Binding(name))
        self.actions[binding] = declaration, function
        binding.entry = binding.entry or self.session.entries.make(binding)
        self.session.entries.point(binding.entry, address)

    def _declaration(self, user: Unit, name: str) -> Function:
        symbol = user.declaration(name) or self.session.declaration(name)
        if isinstance(symbol, Function):
            return symbol
        raise LinkError(
            f"{name!r} is bound to a Python callable, but no module declares a function of that name",
            file=user.name,
            hint="declare it in a module, so that its type is known",
        )

    def callback_images(self, unit: Unit) -> list[Image]:
        return [callback.image for callback in self._callbacks.get(unit, ())]

    def forget(self, unit: Unit) -> None:
        self._callbacks.pop(unit, None)
        for binding in unit.callbacks.values():
            del self.actions[binding]
        for users in self._users.values():
            users.pop(unit, None)

    def add_object(self, data: bytes, name: str) -> Unit:
        from jitney.object.reader import read_object

        unit = Unit(self.session, name, read_object(data, name))
        self.session.add(unit)
        return unit

    def add_archive(self, data: bytes, name: str) -> None:
        from jitney.object.reader import read_objects

        for member in read_objects(data, name):
            for symbol in member.symbols:
                if symbol.binding != LOCAL and is_defined(symbol):
                    self._members.setdefault(symbol.name, member)

    def offers(self, name: str) -> bool:
        return name in self._members

    def extract(self, name: str) -> bool:
        """Add the member of an archive that defines a name, if there is one."""
        member = None if name in self.defined else self._members.get(name)
        if member is not None:
            self.session.add(Unit(self.session, member.name, member))
            for symbol in member.symbols:
                if self._members.get(symbol.name) is member:
                    del self._members[symbol.name]
        return member is not None
