"""The child process: a memory manager and a way to call code, at the parent's service."""

from __future__ import annotations

import signal
import socket
import threading

from jitney import libc
from jitney.engine import program
from jitney.engine.host import guarded_runner
from jitney.engine.lazy.resolver import Resolver
from jitney.engine.remote.channel import Channel
from jitney.link import process
from jitney.link.memory import MemoryManager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SET_PARENT_DEATH_SIGNAL = 1


class Child:
    def __init__(self, descriptor: int, low_addresses: bool) -> None:
        connection = socket.socket(fileno=descriptor)
        connection.set_inheritable(False)
        self.channel = Channel(connection, self._serve, lambda: None)
        self.memory = MemoryManager(low_addresses=low_addresses)
        # Whose turn it is to use the channel. The main thread gives it up only while it runs the user's code,
        # since only then is the parent listening.
        self._turn = threading.RLock()
        self._resolver = Resolver(lambda entry: self._ask("resolve", entry))
        self._dispatcher: Any = None
        self._runners: dict[int, Callable[[int], object]] = {}
        self._is_program = False

    def serve(self) -> None:
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the parent to act on
        self._turn.acquire()
        try:
            self.channel.listen()
        except EOFError:
            self._turn.release()
            libc.blocking.exit(0)

    def _serve(self, name: str, *arguments: Any) -> Any:
        return getattr(self if hasattr(self, name) else self.memory, name)(*arguments)

    def _ask(self, name: str, *arguments: object) -> Any:
        with self._turn:
            libc.blocking.fflush(None)
            return self.channel.ask(name, *arguments)

    def write_all(self, changes: list[tuple[int, bytes]]) -> None:
        for address, data in changes:
            self.memory.write(address, data)

    def return_addresses(self) -> list[int]:
        return process.return_addresses()

    def resolver(self) -> int:
        return self._resolver.address

    def dispatcher(self) -> int:
        from jitney.engine.calls.frames import make_dispatcher

        self._dispatcher = self._dispatcher or make_dispatcher(lambda *call: self._ask("dispatch", *call))
        return int(self._dispatcher.address)

    def become_program(self) -> None:
        self._is_program = True
        libc.quick.prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL), 0, 0, 0)
        program.become_program()

    def run(self, address: int, argument: int) -> None:
        if not self._is_program and address not in self._runners:
            self._runners[address] = guarded_runner(address)
        self._turn.release()
        try:
            if self._is_program:
                self.memory.call(address, argument)
            else:
                self._runners[address](argument)
        finally:
            self._turn.acquire()
            if not self._is_program:
                libc.blocking.fflush(None)

    def run_main(self, address: int, arguments: list[bytes], status_mask: int) -> None:
        self._turn.release()
        program.run_main(program.native_main(address), arguments, status_mask)
