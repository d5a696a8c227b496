"""The process in which an engine's code runs: this one, unless `remote/` stands in."""

from __future__ import annotations

import atexit
from _thread import RLock

from jitney.engine.calls.signatures import OPEN
from jitney.engine.lazy import resolver
from jitney.errors import LinkError
from jitney.ir.module import Module
from jitney.ir.types import I64, VOID
from jitney.link import process
from jitney.link.linker import Linker
from jitney.link.memory import LOCK
from jitney.targets.linking import word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.engine.cache import Store
    from jitney.engine.calls.callbacks import Callback
    from jitney.engine.calls.pointers import Pointers
    from jitney.engine.session import Session
    from jitney.ir.module import Function
    from jitney.link.image import Image
    from jitney.link.memory import MemoryManager

# Native code may hold a session's addresses unknown to Python, so only `close` lets go of one.
_sessions: dict[Session, None] = {}
_resolvers: list[resolver.Resolver] = []


class Host:
    is_remote = False
    has_caller = True  # whether Python code is waiting for results and errors

    def __init__(self, memory: MemoryManager) -> None:
        self.memory = memory
        self.session: Session
        self.lock = LOCK  # taken before LOCK, to use the engine
        self.initializing = RLock()  # held while constructors run
        self.thunks: dict[object, Callable[[int], object]] = {}
        self.frame_handlers: list[Callable[[bytes], bytes]] = []
        self._linker = Linker(memory=memory)
        self._dispatcher: Any = None
        self._blocks: list[tuple[int, int]] = []

    def attach(self, session: Session) -> None:
        self.session = session
        _sessions[session] = None

    def close(self) -> None:
        self._linker.free()
        while self._blocks:
            self.memory.free(*self._blocks.pop())
        self.frame_handlers.clear()
        self._dispatcher = None
        del _sessions[self.session]

    def is_alive(self) -> bool:
        return True

    def argument_vector(self, arguments: list[bytes]) -> int:
        """The address of an `argv` where the code runs. It lasts as long as the host."""
        strings = b"".join(argument + b"\0" for argument in arguments)
        table_size = len(word(0)) * (len(arguments) + 1)
        address = self.memory.allocate_data(table_size + len(strings), 8, ".data", False)
        self._blocks.append((address, table_size + len(strings)))
        table, string = b"", address + table_size
        for argument in arguments:
            table += word(string)
            string += len(argument) + 1
        self.memory.write(address, table + word(0) + strings)
        return address

    # What a remote host does in another way

    def resolver(self) -> int:
        if not _resolvers:
            _resolvers.append(resolver.Resolver(_find_code))
        return _resolvers[0].address

    def c_function(self, name: str) -> int:
        address = process.find_symbol(name)
        if address is None:
            raise LinkError(f"this system's C library has no {name}")
        return address

    def return_addresses(self) -> list[int]:
        """Those of the native calls that are waiting for this thread."""
        return process.return_addresses()

    def runner(self, address: int) -> Callable[[int], object]:
        """A callable for a function of one integer, which raises the errors of lazy code and callbacks."""
        return guarded_runner(address, self.session.cache)

    def pointers(self) -> Pointers:
        from jitney.engine.calls.pointers import Pointers

        return Pointers()

    def dispatcher(self) -> int:
        """The address of the function that passes frames to `frame_handlers`."""
        from jitney.engine.calls.frames import make_dispatcher

        self._dispatcher = self._dispatcher or make_dispatcher(lambda n, frame: self.frame_handlers[n](frame))
        return int(self._dispatcher.address)

    # Calls to and from Python

    def make_callable(self, function: Function, address: int, behaviour: str) -> Callable[..., Any]:
        if self._has_fast_path(function):
            from jitney.engine.calls.native import NativeFunction

            return NativeFunction(function, address, behaviour, self.session.cache)
        from jitney.engine.calls.frames import FrameCaller

        return FrameCaller(self, function, address)

    def make_callback(self, function: Function, action: Callable[..., Any]) -> tuple[int, Callback | None]:
        """The address of a function that calls `action`, and an object that keeps the address good."""
        if self._has_fast_path(function):
            from jitney.engine.calls.callbacks import make_callback

            callback = make_callback(function, action, store=self.session.cache)
            return callback.address, callback
        from jitney.engine.calls.frames import make_frame_callback

        return make_frame_callback(self, function, action), None

    def _has_fast_path(self, function: Function) -> bool:
        types = (function.signature.result, *function.signature.params)
        return not self.is_remote and not any(type.is_aggregate or type.is_vector for type in types)

    def thunk_images(self) -> list[Image]:
        return list(self._linker.images)

    def link_thunk(self, module: Module) -> int:
        from jitney.engine.compiler import compile_definitions

        obj = compile_definitions(module, module.functions(), self.session.machine, 0)
        return self._linker.link(obj).address("thunk")


def guarded_runner(address: int, store: Store | None = None) -> Callable[[int], object]:
    from jitney.engine.calls.native import NativeFunction

    return NativeFunction(Module().add_function("run", VOID, [I64]), address, OPEN, store)


def local_sessions() -> list[Session]:
    """The open sessions whose code runs in this process. Callers hold LOCK."""
    return [session for session in _sessions if not session.host.is_remote]


def _find_code(entry: int) -> int:
    with LOCK:
        owners = [session for session in local_sessions() if entry in session.entries.by_address]
    if not owners:
        raise LinkError("a function was called through a pointer after its module was removed")
    return owners[0].locator.on_entry(entry)


@atexit.register
def _finish_all() -> None:
    """Run destructors while Python can still compile them. The code stays, as threads may be running it."""
    for session in reversed(list(_sessions)):
        session.lifetimes.finish_all()
        if session.hazards.immortal and session.host.is_alive():
            with session.host.lock, LOCK:
                session.hazards.complete_all()
