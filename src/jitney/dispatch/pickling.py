"""Sending a jitted function to another process. Code never travels: each process compiles for its own CPU.

A function that can be imported goes by name. Any other goes as a *twin* of its plain function, named so that
`pickle` can find it by reference, while `cloudpickle` sends it by value as it would any function. The source
goes along, since the other side may have no way to read it.
"""

from __future__ import annotations

import linecache
import os
import sys
from types import CodeType, FunctionType

from jitney.dispatch.dispatcher import Dispatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.dispatch.settings import Settings

_MOST_ENTRIES = 256
_FAMILY = os.urandom(8)  # shared by a process and its forks, in which addresses mean the same


class _MemoryStore:
    """A worker may be sent one function with every task, and should compile it once."""

    def __init__(self) -> None:
        self.entries: dict[str, bytes] = {}

    def get(self, key: str, /) -> bytes | None:
        return self.entries.get(key)

    def put(self, key: str, data: bytes, /) -> None:
        if len(self.entries) >= _MOST_ENTRIES:
            del self.entries[next(iter(self.entries))]
        self.entries[key] = data


_received = _MemoryStore()


def look_up(module: str, qualname: str) -> object:
    found: object = sys.modules.get(module)
    for name in qualname.split("."):
        found = getattr(found, name, None)
    return found


def is_importable(value: Any) -> bool:
    return value.__module__ != "__main__" and look_up(value.__module__, value.__qualname__) is value


def reduce(dispatcher: Dispatcher[..., Any]) -> Any:
    if is_importable(dispatcher):
        return dispatcher.__qualname__
    dispatcher._install_sources()
    function = dispatcher.py_func
    state = twin_of(dispatcher), dispatcher.__qualname__, dispatcher._settings, Sources(function)
    # The state comes apart from the object, so that the function's globals may hold the object again.
    return _find_or_make, (dispatcher.__module__, dispatcher.__qualname__, _FAMILY, id(dispatcher)), state


def twin_of(dispatcher: Dispatcher[..., Any]) -> FunctionType:
    plain = dispatcher.py_func
    if look_up(plain.__module__, plain.__qualname__) is plain:
        return plain
    twin = dispatcher._twin
    if twin is None:
        twin = FunctionType(plain.__code__, plain.__globals__, plain.__name__, None, plain.__closure__)
        twin.__module__, twin.__qualname__ = plain.__module__, f"{dispatcher.__qualname__}._portable"
        twin.__doc__, dispatcher._twin = plain.__doc__, twin
    for name in ("__code__", "__defaults__", "__kwdefaults__"):
        setattr(twin, name, getattr(plain, name))
    return twin


def _find_or_make(module: str, qualname: str, family: bytes, address: int) -> object:
    found = look_up(module, qualname)
    return found if family == _FAMILY and id(found) == address else Dispatcher.__new__(Dispatcher)


def restore(
    dispatcher: Dispatcher[..., Any], twin: FunctionType, name: str, settings: Settings, sources: Sources
) -> None:
    if not hasattr(dispatcher, "py_func"):
        Dispatcher.__init__(dispatcher, twin, settings)
        dispatcher.__qualname__ = name
        dispatcher._store = dispatcher._store or _received
        dispatcher._sources = sources  # installed at the first call, when all that was sent has arrived


class Sources:
    """The text of a function and of what it may call, as far as they cannot be imported."""

    def __init__(self, function: FunctionType) -> None:
        self.files: dict[bytes, str] = {}  # cloudpickle leaves the file's name out of a code object
        self.lines: dict[str, list[str]] = {}
        for each in _travelling_with(function):
            file = self.files[_identity(each.__code__)] = each.__code__.co_filename
            self.lines[file] = linecache.getlines(file, each.__globals__)

    def install(self, function: FunctionType) -> None:
        for file, lines in self.lines.items():
            if lines:
                linecache.cache[file] = sum(map(len, lines)), None, lines, file  # with no time, it stays
        for each in _travelling_with(function):
            code = each.__code__
            file = self.files.get(_identity(code), code.co_filename)
            if file != code.co_filename:
                each.__code__ = code.replace(co_filename=file)


def _identity(code: CodeType) -> bytes:
    return f"{code.co_qualname} {code.co_firstlineno} ".encode() + code.co_code


def _travelling_with(function: FunctionType) -> list[FunctionType]:
    found: list[Any] = [function]
    seen = {id(function)}
    for each in found:
        if isinstance(each, type):
            reached = [
                getattr(member, "__func__", getattr(member, "fget", member)) for member in vars(each).values()
            ]
        else:
            reached = _named_by(each)
        for value in reached:
            value = value.py_func if isinstance(value, Dispatcher) and not is_importable(value) else value
            if isinstance(value, (FunctionType, type)) and id(value) not in seen and not is_importable(value):
                seen.add(id(value))
                found.append(value)
    return [each for each in found if isinstance(each, FunctionType)]


def _named_by(function: FunctionType) -> list[object]:
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    values = [function.__globals__.get(name) for code in codes for name in code.co_names]
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # not bound yet
            pass
    return [*values, *(function.__defaults__ or ())]
