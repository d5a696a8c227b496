"""Tell debuggers and profilers about compiled code, if any are listening.

gdb is told when this process is being traced, or when JITNEY_GDB=1 (to attach later, or to read a core).
`perf` gets its map file when JITNEY_PERF=1.
"""

from __future__ import annotations

import os

from jitney.object.model import EXECUTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.link.image import Image

_is_traced: bool | None = None
_wants_perf_map = False


def ask_for_perf_map() -> None:
    """As JITNEY_PERF=1 does, but unseen by the program."""
    global _wants_perf_map
    _wants_perf_map = True


def announce(image: Image) -> None:
    if _wants_perf_map or _is_on("JITNEY_PERF"):
        _add_to_perf_map(image)
    if _is_on("JITNEY_GDB") or _has_tracer():
        from jitney.link import gdb

        gdb.register(image)


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")


def _has_tracer() -> bool:
    global _is_traced
    if _is_traced is None:
        try:
            with open("/proc/self/status", "rb") as status:
                _is_traced = b"TracerPid:\t0\n" not in status.read()
        except OSError:
            _is_traced = False
    return _is_traced


def _add_to_perf_map(image: Image) -> None:
    """One line for each function, as in Linux's tools/perf/Documentation/jit-interface.txt."""
    lines = []
    for name, symbol in image.symbols.items():
        if symbol.size and symbol.section in image.addresses and symbol.section.flags & EXECUTE:
            address = image.addresses[symbol.section] + symbol.value
            lines.append(f"{address:x} {symbol.size:x} {name if name.isprintable() else ascii(name)}\n")
    path = f"/tmp/perf-{image.memory.process_id}.map"  # perf looks nowhere else
    try:
        with open(path, "ab", opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW, 0o600)) as file:
            file.write("".join(lines).encode())
    except OSError as error:
        raise image.error(f"cannot write {path}: {error.strerror}", hint="unset JITNEY_PERF") from None
