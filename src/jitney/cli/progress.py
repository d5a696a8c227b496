"""Show on a terminal what a long compile is busy with."""

from __future__ import annotations

import os
import sys
from time import perf_counter

from jitney.engine.builds import Monitor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1
_LARGE_FUNCTION = 5_000  # instructions, which take about as long as the quiet time
_STANDARD_ERROR = 2
# The program may be in the middle of a line of its own, so the cursor stays put and the text does not wrap.
_SHOW = "\x1b7\x1b[?7l\x1b[K\x1b[2m{}\x1b[0m\x1b[?7h\x1b8"
_ERASE = b"\x1b[K"


def make_monitor() -> Monitor:
    is_watched = sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return _Progress() if is_watched else Monitor()


class _Progress(Monitor):
    def __init__(self) -> None:
        super().__init__()
        self._started = 0.0  # when work on the current object began
        self._shown = 0.0  # when the text on the screen was written

    def compiling(self, function: Function, waiting: int) -> None:
        super().compiling(function, waiting)
        now = perf_counter()
        self._started = self._started or now
        is_long = self.compile_seconds + now - self._started > _QUIET_SECONDS
        size = function.instruction_count() or function.size_hint
        if size > _LARGE_FUNCTION or (is_long and now - self._shown > _REFRESH_SECONDS):
            count = f"{self.functions_compiled:,}" + (
                f" of {self.functions_compiled + waiting:,}" * bool(waiting)
            )
            name = "".join(filter(str.isprintable, function.name[:60]))
            self._write(_SHOW.format(f"jitney: compiling function {count}: {name}").encode())
            self._shown = now

    def compiled(self, seconds: float) -> None:
        super().compiled(seconds)
        if self._shown:
            self._write(_ERASE)
        self._started = self._shown = 0.0

    def _write(self, text: bytes) -> None:
        if os.isatty(_STANDARD_ERROR):  # the program may have redirected it since
            os.write(_STANDARD_ERROR, text)
