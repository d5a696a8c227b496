"""Run `main` as the program of this process, as if Python were not here."""

from __future__ import annotations

import _locale
import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import ctypes
import os
from ctypes import c_int, c_size_t

from jitney import libc
from jitney.engine.host import Host
from jitney.link import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn


class ProgramHost(Host):
    """The process belongs to the program, so an error need not find its way back to a Python caller."""

    has_caller = False

    def runner(self, address: int) -> Callable[[int], object]:
        return lambda argument: process.call(address, argument)


def restore_environment() -> None:
    """Python sets LC_CTYPE for itself and its children if it starts in the C locale."""
    try:
        with open("/proc/self/environ", "rb") as file:
            original = [entry for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
    except OSError:
        return
    if original:
        os.environb[b"LC_CTYPE"] = original[0].partition(b"=")[2]
    else:
        os.environb.pop(b"LC_CTYPE", None)


def become_program() -> None:
    """Undo what Python changed in the process as it started."""
    restore_environment()
    _locale.setlocale(_locale.LC_ALL, "C")
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    if _signal.getsignal(_signal.SIGINT) != _signal.SIG_IGN:  # as for a job in the background
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)


def native_main(address: int) -> Callable[[int, int, int], int]:
    ctypes.set_errno(0)
    return ctypes.CFUNCTYPE(c_int, c_int, c_size_t, c_size_t, use_errno=True)(address)


def _name_program(address: int, name: bytes) -> None:
    """Have `assert`, `err` and their kin print this name, which lies at `address`, instead of Python's."""
    c_size_t.in_dll(libc.quick, "program_invocation_name").value = address
    c_size_t.in_dll(libc.quick, "program_invocation_short_name").value = address + name.rfind(b"/") + 1


def run_main(
    main: Callable[[int, int, int], int | None], arguments: list[bytes], status_mask: int
) -> NoReturn:
    """Call `main(argc, argv, envp)`, then C's `exit`. Python is not shut down: exit handlers may need it."""
    strings = [ctypes.create_string_buffer(argument) for argument in arguments]
    _name_program(ctypes.addressof(strings[0]), arguments[0])
    vector = (c_size_t * (len(strings) + 1))(*map(ctypes.addressof, strings))
    status = main(len(strings), ctypes.addressof(vector), c_size_t.in_dll(libc.quick, "environ").value)
    libc.blocking.exit((status or 0) & status_mask)
    raise AssertionError("exit returned")
