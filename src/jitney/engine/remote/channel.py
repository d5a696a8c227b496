"""Calls between two processes over one socket, in both directions.

A side that has asked waits for the answer, and meanwhile serves what the other side asks. Calls thus nest
like those of one thread. Messages are marshalled tuples, each after its length.
"""

from __future__ import annotations

import marshal
from socket import MSG_NOSIGNAL

from jitney.errors import LinkError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from socket import socket
    from typing import Any

_ASK, _ANSWER, _LINK_ERROR, _FAILURE = range(4)
_LENGTH_SIZE = 8


class Abandoned(BaseException):
    """The other side failed in a call that we asked of it, and holds the exception."""


class Channel:
    def __init__(self, connection: socket, serve: Callable[..., Any], wait: Callable[[], None]) -> None:
        """`serve(name, *arguments)` answers the other side. `wait` is called before each read."""
        self.connection = connection
        self.failure: BaseException | None = None  # the last exception that `serve` raised
        self._serve = serve
        self._wait = wait

    def ask(self, name: str, *arguments: object) -> Any:
        self._send(_ASK, (name, *arguments))
        return self.listen()

    def listen(self) -> Any:
        """Serve requests until an answer comes. Raises EOFError if the other side is gone."""
        while True:
            kind, content = marshal.loads(self._read(int.from_bytes(self._read(_LENGTH_SIZE), "little")))
            if kind == _ANSWER:
                return content
            if kind == _LINK_ERROR:
                raise LinkError(content[0], file=content[1], hint=content[2])
            if kind == _FAILURE:
                raise Abandoned(content)
            self._answer(content)

    def _answer(self, request: tuple[Any, ...]) -> None:
        try:
            result = self._serve(*request)
        except BaseException as error:
            self.failure = error
            if isinstance(error, LinkError):
                self._send(_LINK_ERROR, (error.message, error.file, error.hint))
            else:
                self._send(_FAILURE, repr(error))
        else:
            self._send(_ANSWER, result)

    def _send(self, kind: int, content: Any) -> None:
        data = marshal.dumps((kind, content))
        try:
            self.connection.sendall(len(data).to_bytes(_LENGTH_SIZE, "little") + data, MSG_NOSIGNAL)
        except OSError:
            raise EOFError from None

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            self._wait()
            try:
                part = self.connection.recv(min(size - len(data), 1 << 20))
            except ConnectionError:
                raise EOFError from None
            if not part:
                raise EOFError
            data += part
        return data
