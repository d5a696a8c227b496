"""The parent's side: a memory manager and a host that pass each request to a child process.

The linker builds each section in a buffer here, patched for the address that the child gave it, and sends the
bytes over. When the child dies, the call that was waiting raises `ChildEnded`, and so does every later one.
"""

from __future__ import annotations

import os
import select
import signal
import socket
import subprocess
import sys
from _thread import RLock

import jitney
from jitney.engine.calls.pointers import CTYPES_POINTERS, Pointers, contiguous_view, is_function
from jitney.engine.calls.values import GenericCaller
from jitney.engine.host import Host
from jitney.engine.remote.channel import Abandoned, Channel
from jitney.errors import Error, LinkError
from jitney.link.memory import MemoryManager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_BOOTSTRAP = """
import sys
sys.path.append(sys.argv[1])
from jitney.engine.remote.child import Child
Child(int(sys.argv[2]), low_addresses=sys.argv[3] == "True").serve()
"""
_CHECK_MILLISECONDS = 200  # a process that the child forked can keep the socket open after the child's death
_GRACE_SECONDS = 2
_BUFFER_ALIGNMENT = 64


class ChildEnded(Error):
    """`status` is the child's exit status, or minus the signal that killed it."""

    def __init__(self, status: int) -> None:
        if status < 0:
            super().__init__(f"the remote process died of signal {-status} ({_describe(-status)})")
        else:
            super().__init__(f"the remote process exited with status {status}")
        self.status = status


def _describe(number: int) -> str:
    names = {member.value: member.name for member in signal.Signals}
    return f"{names.get(number, 'unnamed')}: {signal.strsignal(number)}"


class Connection:
    """A child process, and the channel to it."""

    def __init__(self, serve: Callable[..., Any], low_addresses: bool) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            home = os.path.dirname(jitney.__path__[0])
            arguments = [home, str(theirs.fileno()), str(low_addresses)]
            self.child = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _BOOTSTRAP, *arguments], pass_fds=[theirs.fileno()]
            )
        self.lock = RLock()
        self.has_ended = False
        self._owner = os.getpid()
        self._channel = Channel(ours, serve, self._wait)
        self._poll = select.poll()
        self._poll.register(ours, select.POLLIN)

    @property
    def is_alive(self) -> bool:
        return not self.has_ended and self._owner == os.getpid()

    def ask(self, name: str, *arguments: object) -> Any:
        if self._owner != os.getpid():
            raise Error("a remote engine cannot be used after fork", hint="make a new one in this process")
        with self.lock:
            if self.has_ended:
                raise ChildEnded(self.child.returncode)
            self._channel.failure = None
            try:
                return self._channel.ask(name, *arguments)
            except (Abandoned, LinkError) as error:
                # What one of our callbacks raised has come back as a mere report.
                own, self._channel.failure = self._channel.failure, None
                if own is None and isinstance(error, Abandoned):
                    raise Error(f"in the remote process: {error}") from None
                raise own or error from None
            except EOFError:
                self.end()
                raise ChildEnded(self.child.returncode) from None
            except BaseException:  # interrupted in the middle of a call, which cannot be taken up again
                self.child.kill()
                self.end()
                raise

    def end(self) -> None:
        if self.is_alive:
            self.has_ended = True
            try:
                self._channel.connection.shutdown(socket.SHUT_RDWR)
                self.child.wait(_GRACE_SECONDS)
            except (OSError, subprocess.TimeoutExpired):
                self.child.kill()
                self.child.wait()
        self._channel.connection.close()

    def _wait(self) -> None:
        while not self._poll.poll(_CHECK_MILLISECONDS):
            if self.child.poll() is not None:
                raise EOFError


class RemoteMemory(MemoryManager):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._changes: list[tuple[int, bytes]] = []

    @property
    def process_id(self) -> int:
        return self._connection.child.pid

    @property
    def is_alive(self) -> bool:
        return self._connection.is_alive

    def ask(self, name: str, *arguments: object) -> Any:
        """Pass on a request, after the writes that came before it."""
        with self._connection.lock:
            if self._changes:
                changes, self._changes = self._changes, []
                self._connection.ask("write_all", changes)
            return self._connection.ask(name, *arguments)

    def _tidy(self, name: str, *arguments: object) -> None:
        """Pass on a request that means nothing once the child is gone."""
        if self._connection.is_alive:
            self.ask(name, *arguments)

    def allocate_code(self, size: int, alignment: int, name: str) -> int:
        return int(self.ask("allocate_code", size, alignment, name))

    def allocate_data(self, size: int, alignment: int, name: str, read_only: bool) -> int:
        return int(self.ask("allocate_data", size, alignment, name, read_only))

    def free(self, address: int, size: int) -> None:
        self._tidy("free", address, size)

    def write(self, address: int, data: bytes) -> None:
        with self._connection.lock:
            self._changes.append((address, data))

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.ask("read", address, size))

    def finalize(self) -> None:
        self._tidy("finalize")

    def can_patch(self, address: int) -> bool:
        return True

    def find_symbol(self, name: str) -> int | None:
        address: int | None = self.ask("find_symbol", name)
        return address

    def load_library(self, library: str | bytes) -> int:
        return int(self.ask("load_library", library))

    def unload_library(self, handle: int) -> None:
        self._tidy("unload_library", handle)

    def call(self, address: int, *arguments: int) -> int:
        return int(self.ask("call", address, *arguments))

    def register_frames(self, address: int, size: int) -> None:
        self.ask("register_frames", address, size)

    def deregister_frames(self, address: int, size: int) -> None:
        self._tidy("deregister_frames", address, size)


class _CopiedPointers(Pointers):
    """A buffer is copied to the child for the call, and back after it."""

    def __init__(self, memory: RemoteMemory) -> None:
        super().__init__()
        self._memory = memory
        self._copies: dict[int, tuple[int, memoryview]] = {}

    def address(self, value: Any) -> int:
        if isinstance(value, GenericCaller):
            return value.address
        if isinstance(value, CTYPES_POINTERS) or is_function(value):
            raise TypeError("an address in this process means nothing in a remote one; pass a buffer")
        if id(value) not in self._copies:
            view = contiguous_view(value)
            if not view.c_contiguous:
                raise TypeError("only a buffer in C order can be copied to a remote process")
            # One more byte, because `bytes` objects end in a zero that C strings rely on.
            address = self._memory.allocate_data(view.nbytes + 1, _BUFFER_ALIGNMENT, "argument", False)
            self._memory.write(address, view.tobytes())
            self._copies[id(value)] = address, view
        return self._copies[id(value)][0]

    def __exit__(self, *exception: object) -> None:
        for address, view in self._copies.values() if self._memory.is_alive else ():
            if view.nbytes and not view.readonly:
                view.cast("B")[:] = self._memory.read(address, view.nbytes)
            self._memory.free(address, view.nbytes + 1)
        self._copies.clear()


class RemoteHost(Host):
    is_remote = True

    def __init__(self, low_addresses: bool = False) -> None:
        self._connection = Connection(self._serve, low_addresses)
        self.remote = RemoteMemory(self._connection)
        super().__init__(self.remote)
        self.lock = self.initializing = self._connection.lock
        self._serving = 0  # callbacks that are under way

    def close(self) -> None:
        self._connection.end()
        super().close()

    def is_alive(self) -> bool:
        return self._connection.is_alive

    def resolver(self) -> int:
        return int(self.remote.ask("resolver"))

    def c_function(self, name: str) -> int:
        return self.remote.find_symbol(name) or 0

    def return_addresses(self) -> list[int]:
        with self.lock:
            return list(self.remote.ask("return_addresses")) if self._serving and self.is_alive() else []

    def runner(self, address: int) -> Callable[[int], object]:
        return lambda argument: self.remote.ask("run", address, argument)

    def pointers(self) -> Pointers:
        return _CopiedPointers(self.remote)

    def dispatcher(self) -> int:
        return int(self.remote.ask("dispatcher"))

    def _serve(self, name: str, number: int, frame: bytes = b"") -> object:
        self._serving += 1
        try:
            if name == "resolve":
                result: object = self.session.locator.on_entry(number)
            else:
                result = self.frame_handlers[number](frame)
        finally:
            self._serving -= 1
        self.remote.finalize()
        return result
