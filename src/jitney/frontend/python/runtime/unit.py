"""A unit: the linked code of one compilation, with the Python objects that it refers to."""

from __future__ import annotations

import ctypes
import sys

from jitney.engine.calls import records as r
from jitney.engine.calls.routines import field
from jitney.frontend.python.runtime import symbols
from jitney.link.linker import Linker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import TracebackType

    from jitney.engine.cache import Store
    from jitney.frontend.python.sites import Site
    from jitney.frontend.python.types import PyType
    from jitney.object.model import ObjectFile

_NO_COLUMNS = bytes([0x80 | 13 << 3, 0])  # an entry of a line table: one instruction, on the same line


class Compiled:
    """What a compilation gives, and the cache stores."""

    __slots__ = ("code", "objects", "sites", "frame_size", "views", "packing", "copied")

    def __init__(
        self, code: ObjectFile, objects: list[object], sites: Callable[[], Sequence[Site]], frame_size: int
    ) -> None:
        self.code = code
        self.objects = objects
        self.sites = sites  # a function, so that the cache need not read them before a failure
        self.frame_size = frame_size  # of the largest function
        self.views: Sequence[int] = ()  # the places in the call record that hold memoryviews
        self.packing: PyType | None = None  # unless they are direct: (hidden arguments, arguments)
        self.copied: Sequence[tuple[object, PyType]] = ()  # the hidden arguments


class Unit:
    """Frees its code when it goes. A gate holds on to it for as long as a call runs."""

    __slots__ = ("compiled", "entry", "_linker", "_frame_size", "_name")

    def __init__(self, name: str, compiled: Compiled, store: Store | None) -> None:
        self._name = name
        self.compiled = compiled
        self._frame_size = ctypes.c_int64(compiled.frame_size)
        own = {"jitney.frame_size": ctypes.addressof(self._frame_size), "jitney.unit": id(self)}

        def find(name: str) -> int | None:
            kind, _, number = name.rpartition(".")
            if kind == "jitney.object":
                return id(compiled.objects[int(number)])
            if kind == "jitney.data":
                return field(id(compiled.objects[int(number)]), r.ARRAY_DATA).value
            return own.get(name) or symbols.find(name, store)

        self._linker = Linker(find)
        self.entry = self._linker.link(compiled.code).address("jitney.entry")

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing() and hasattr(self, "_linker"):  # a daemon thread may be running it still
            self._linker.free()

    def __repr__(self) -> str:
        return f"<compiled {self._name}>"

    def __call__(self, call: int) -> BaseException | None:
        """Tidy up after a call that failed, and make its exception unless it holds one."""
        for offset in self.compiled.views:
            ctypes.pythonapi.Py_DecRef(ctypes.c_size_t(field(call, offset).value))
        if self.compiled.packing is not None:
            from jitney.frontend.python.runtime.actions import current

            if current.crossing is not None:
                current.crossing.write_back()
        number, *words = (ctypes.c_int64 * (1 + r.FAILURE_WORDS)).from_address(call + r.CALL_SITE)
        if number == r.HELD:
            return None
        site = self.compiled.sites()[number]
        return site.build(words).with_traceback(_traceback(site))


def _traceback(site: Site) -> TracebackType:
    """An entry that shows the site, as if Python had been running it."""
    from types import FunctionType, TracebackType

    code = (lambda: (yield)).__code__
    code = code.replace(
        co_filename=site.file,
        co_name=site.function,
        co_qualname=site.function,
        co_firstlineno=site.line,
        co_linetable=_NO_COLUMNS * (len(code.co_code) // 2),
    )
    return TracebackType(None, FunctionType(code, {})().gi_frame, 0, site.line)
