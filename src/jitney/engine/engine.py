"""`Engine`: add modules of IR, and call their functions. `session.py` does the work."""

from __future__ import annotations

import os

from jitney import files, targets
from jitney.engine.handle import ModuleHandle
from jitney.engine.host import Host
from jitney.engine.modules import ModuleUnit, follow_aliases
from jitney.engine.session import HOT_CALLS, Session
from jitney.engine.units import REMOVED
from jitney.errors import Error, LinkError
from jitney.ir.module import Function, Global, Module, Variable
from jitney.link.memory import LOCK, MemoryManager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Self

    from jitney.engine.cache import Store
    from jitney.engine.symbols import Binding, Definition
    from jitney.files import FilePath

KINDS = ("lazy", "module", "interpreter")


class Engine:
    """Runs modules of IR. It may be used from any thread, and holds its memory until it is closed.

    kind     "lazy" compiles each function at its first call, "module" compiles whole modules, and
             "interpreter" compiles none
    opt      the level of optimization, 0 to 3
    cache    a folder, an object with `get(key)` and `put(key, data)`, or True for the folder of `@jit`
    cpu      the processor to compile for, if not this one
    tiered   compile quickly first, and at `opt` after many calls; a number says how many
    remote   run the code in a child process, where a crash becomes an error
    memory   a `MemoryManager` of your own
    """

    def __init__(
        self,
        kind: str = "lazy",
        opt: int = 2,
        cache: FilePath | Store | bool | None = None,
        *,
        cpu: str | None = None,
        tiered: bool | int = False,
        remote: bool = False,
        memory: MemoryManager | None = None,
    ) -> None:
        _check_options(kind, opt, tiered, remote, memory)
        machine, store = targets.machine(None, cpu), _open_cache(cache)
        if remote:
            from jitney.engine.remote.parent import RemoteHost

            host: Host = RemoteHost()
        else:
            host = Host(memory or MemoryManager())
        hot_calls = HOT_CALLS if tiered is True else tiered
        self._session: Session | None = Session(host, machine, kind, opt, cache=store, hot_calls=hot_calls)
        self._lock = host.lock

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Run destructors and free everything. None of the engine's code may be running."""
        session = self._session
        if session is None:
            return
        with self._lock, LOCK:
            session.check_idle(session.units, session.host.thunk_images(), "close an engine")
        try:
            session.lifetimes.finish_all()
        finally:
            with self._lock, LOCK:
                if self._session:
                    self._session = None
                    session.close()

    # Adding and removing

    def add_module(self, module: Module, *, replace: bool = False) -> ModuleHandle:
        """Add a module, which must not change from now on.

        With `replace`, its functions take the place of those of the same names, even while threads call them.
        """
        if not isinstance(module, Module):
            raise TypeError(
                f"expected a module from jitney.parse or jitney.load, not {_class_name(module)}; "
                "for text or a module of llvmlite, pass jitney.parse(str(module))"
            )
        with self._lock, LOCK:
            session = self._open()
            unit = ModuleUnit(session, module)
            session.add(unit, replace)
        if replace:
            session.lifetimes.initialize()
        return ModuleHandle(unit)

    def add_object(self, source: FilePath | bytes) -> ModuleHandle:
        """Add an ELF, Mach-O or COFF object, given by its path or its bytes."""
        with self._lock, LOCK:
            return ModuleHandle(self._open().outside.add_object(*_read(source)))

    def add_archive(self, source: FilePath | bytes) -> None:
        """Add a static library. Its members are added when they define a name that is needed."""
        with self._lock, LOCK:
            self._open().outside.add_archive(*_read(source))

    def load_library(self, path: FilePath) -> None:
        """Load a shared library, for as long as the process lives."""
        with self._lock, LOCK:
            self._open().memory.load_library(os.fsdecode(path))

    def define(self, name: str, value: object) -> None:
        """Bind a name to an address, a Python callable, a `ctypes` function or a writable buffer."""
        with self._lock, LOCK:
            self._open_for(name).outside.define(name, value)

    def remove_module(self, handle: ModuleHandle) -> None:
        """Run a module's destructors and free it. None of its code may be running."""
        if not isinstance(handle, ModuleHandle):
            raise TypeError(f"expected the handle that add_module returned, not {_class_name(handle)}")
        session, unit = self._open(), handle._unit
        with self._lock, LOCK:
            if unit not in session.units:
                raise Error("the module is not in this engine", file=unit.name)
            session.check_removable(unit)
        session.lifetimes.finish([unit])
        with self._lock, LOCK:
            if unit.state != REMOVED:
                session.remove(unit)

    def finalize(self) -> None:
        """Finalize every module, and so run all constructors."""
        with self._lock, LOCK:
            session = self._open()
            session.finalize(list(session.units))
        session.lifetimes.initialize()

    # Functions

    def function(self, name: str) -> Callable[..., Any]:
        """A callable that is typed from the function's IR. It follows the name through replacements."""
        with self._lock, LOCK:
            session = self._open_for(name)
            if importer := session.importer(name):
                return session.callables.imported(self._declaration(name, Function), importer)
            binding, definition = self._find(name)
            found = session.callables.get(binding)
            if found is None:
                found = session.callables.make(binding, definition, self._declaration(name, Function))
        session.lifetimes.initialize()
        return found

    def run_function(self, name: str, arguments: Iterable[object] = ()) -> Any:
        """Call a function with generic values: numbers, buffers, and tuples for structs and vectors."""
        return self.function(name)(*arguments)

    def address(self, name: str) -> int:
        """The address of a variable or function. A function keeps it through replacements."""
        with self._lock, LOCK:
            session = self._open_for(name)
            if importer := session.importer(name):
                return session.locator.imported_address(name, importer)
            address = session.locator.ready_address(self._find(name)[0])
        session.lifetimes.initialize()
        return address

    def recompile(self, name: str, opt: int) -> None:
        """Give a function new code at another level of optimization. Threads may be calling it."""
        _check_level(opt)
        with self._lock, LOCK:
            session = self._open()
            session.locator.recompile(self._find(name)[0], opt)
        session.lifetimes.initialize()

    def free_function(self, name: str) -> None:
        """Free a function's code, which must not be running. Its next call compiles it again."""
        with self._lock, LOCK:
            self._open().locator.free_code(self._find(name)[0])

    # Data

    def read_global(self, name: str) -> Any:
        """The generic value of a variable."""
        from jitney.engine.calls.values import from_bits, unpack

        variable, address = self._variable(name)
        type = variable.value_type
        return from_bits(unpack(self.read_memory(address, type.size), type), type)

    def write_global(self, name: str, value: object) -> None:
        from jitney.engine.calls.values import pack, to_bits

        variable, address = self._variable(name)
        if variable.is_constant:
            raise Error(f"@{name} is a constant", hint="define it with `global`")
        data = pack(to_bits(value, variable.value_type), variable.value_type)
        with self._lock, LOCK:
            self._open().memory.write(address, data)

    def read_memory(self, address: int, size: int) -> bytes:
        """Bytes from the process in which the code runs."""
        if size < 0:
            raise ValueError("the size is negative")
        if size and not 0 < address < 1 << 64:
            raise ValueError(f"there is no memory at the address {address:#x}")
        return self._open().memory.read(address, size)

    def _open(self) -> Session:
        if self._session is None:
            raise Error("the engine is closed")
        return self._session

    def _open_for(self, name: object) -> Session:
        if not isinstance(name, str):
            raise TypeError(f"a name must be a str, not {_class_name(name)}")
        return self._open()

    def _variable(self, name: str) -> tuple[Variable, int]:
        address = self.address(name)
        if not address:
            raise LinkError(f"nothing defines the weak symbol {name!r}")
        with self._lock, LOCK:
            return self._declaration(name, Variable), address

    def _find(self, name: str) -> tuple[Binding, Definition]:
        binding = self._open_for(name).search(name)
        assert binding.chosen is not None
        return binding, binding.chosen

    def _declaration(self, name: str, wanted: type[Any]) -> Any:
        """The IR that gives a name its type. What no module defines gets it from a module's declaration."""
        session = self._open()
        binding = session.lookup(name)
        definition = binding.chosen if binding else None
        file = definition.unit.name if definition else ""
        symbol = definition and definition.symbol
        if not isinstance(symbol, Global):
            symbol = session.declaration(name)
        if symbol is None:
            hint = "add a module that declares it, or use `address`"
            raise LinkError(f"the type of {name!r} is not known", file=file, hint=hint)
        symbol, offset = follow_aliases(symbol)
        if offset or not isinstance(symbol, wanted):
            raise LinkError(f"@{name} is not a {wanted.__name__.lower()}", file=file)
        return symbol


def _class_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")


def _check_level(opt: int) -> None:
    if type(opt) is not int or not 0 <= opt <= 3:
        raise ValueError(f"opt must be 0, 1, 2 or 3, not {opt!r}")


def _check_options(kind: str, opt: int, tiered: int, remote: bool, memory: object) -> None:
    _check_level(opt)
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(map(repr, KINDS))}, not {kind!r}")
    if tiered and (tiered < 0 or kind != "lazy" or remote):
        raise ValueError("tiered takes True or a number of calls, and needs a lazy engine in this process")
    if memory is not None and not isinstance(memory, MemoryManager):
        raise TypeError(f"memory must be an instance of MemoryManager, not {memory!r}")
    if remote and (kind == "interpreter" or memory):
        raise ValueError("a remote engine cannot interpret, and has a memory manager of its own")


def _open_cache(cache: Any) -> Store | None:
    if cache is None or cache is False:
        return None
    from jitney.engine.cache import CheckedCache, FolderCache, default_folder

    if cache == "":
        raise ValueError("cache names no folder; pass None for no cache")
    if cache is True or isinstance(cache, (str, os.PathLike)):
        return FolderCache(default_folder() if cache is True else cache)
    if not (hasattr(cache, "get") and hasattr(cache, "put")):
        raise TypeError("cache must be a folder, or an object with get(key) and put(key, data)")
    return CheckedCache(cache)


def _read(source: FilePath | bytes) -> tuple[bytes, str]:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return bytes(source), "<bytes>"
    return files.read_bytes(source), files.display_name(source)
