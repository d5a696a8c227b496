"""The runtime's native routines: finding them by name, and compiling them when first needed.

Routines come in families. Each family is a Python module whose `write(module)` builds their IR; it is
imported only if the cache does not have the family's code. Once linked, a family stays for ever.
"""

from __future__ import annotations

import _thread
import ctypes
import os
import sys
from ctypes import c_int, c_size_t, c_uint

from jitney import libc, targets
from jitney.engine.calls import records
from jitney.link.linker import Linker
from jitney.link.memory import LOCK, MemoryManager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.engine.cache import Store
    from jitney.ir.module import Module
    from jitney.link.image import Image
    from jitney.object.model import ObjectFile

_homes: dict[str, str] = {}
_images: dict[str, Image] = {}
_addresses: dict[str, Callable[[], int]] = {}

_get_specific = libc.function("pthread_getspecific", c_size_t, c_uint)
_set_specific = libc.function("pthread_setspecific", c_int, c_uint, c_size_t)
_calloc = libc.function("calloc", c_size_t, c_size_t, c_size_t)


def add_family(home: str, names: str) -> None:
    """Say which routines the module `home` writes."""
    for name in names.split():
        _homes[f"jitney.{name}"] = home


def add_address(name: str, find: Callable[[], int]) -> None:
    """Give a name to an address that is worked out when some code needs it."""
    _addresses[f"jitney.{name}"] = find


def find(name: str, store: Store | None = None) -> int | None:
    """The address of a routine or of the runtime's data, or None if the name is not ours."""
    if name in _addresses:
        return _addresses[name]()
    if name.startswith("jitney.fail."):  # one routine, declared once for each list of parameters
        name = "jitney.fail"
    home = _homes.get(name)
    if home is None:
        return None
    if home not in _images:
        with LOCK:
            if home not in _images:
                _images[home] = Linker(lambda name: _find_abroad(name, home, store)).link(
                    _family(home, store)
                )
    return _images[home].address(name)


def address(name: str, store: Store | None = None) -> int:
    found = find(f"jitney.{name}", store)
    assert found is not None, name
    return found


def is_linked(name: str) -> bool:
    return _homes[f"jitney.{name}"] in _images


def _find_abroad(name: str, home: str, store: Store | None) -> int | None:
    return None if _homes.get(name) == home else find(name, store)


def _family(home: str, store: Store | None) -> ObjectFile:
    def write() -> Module:
        from jitney.ir.module import Module

        module = Module(home.rpartition(".")[2])
        __import__(home, fromlist=["write"]).write(module)
        return module

    return compile_cached(home, write, store)


def compile_cached(description: str, write: Callable[[], Module], store: Store | None) -> ObjectFile:
    """The code of the module that `write` makes, which `description` must tell from all others."""
    if store is None:
        return compile_module(write())
    from jitney.engine.cache import machine_key, make_key
    from jitney.object.packing import pack_object, unpack_object

    key = make_key("routines", description, machine_key(targets.machine()))
    if entry := store.get(key):
        return unpack_object(entry)
    obj = compile_module(write())
    store.put(key, pack_object(obj))
    return obj


def compile_module(module: Module) -> ObjectFile:
    from jitney.engine.compiler import compile_definitions

    definitions = [symbol for symbol in module.globals.values() if symbol.is_defined]
    return compile_definitions(module, definitions, targets.machine(), 0)


def field(record: int, offset: int = 0) -> ctypes.c_int64:
    """A word of native memory; read and write its `value`."""
    return ctypes.c_int64.from_address(record + offset)


def object_at(address: int) -> object:
    return ctypes.cast(address, ctypes.py_object).value


def _start_process() -> int:
    record = MemoryManager().allocate_data(records.PROCESS_SIZE, 64, "jitney.process", False)
    create_key = libc.function("pthread_key_create", c_int, c_size_t, ctypes.c_void_p)
    if error := create_key(record + records.PROCESS_THREAD_KEY, libc.quick.free):
        raise OSError(error, os.strerror(error))
    field(record, records.PROCESS_POLL_FLAG).value = 1  # the first poll starts the clock
    return record


PROCESS = _start_process()
_THREAD_KEY = field(PROCESS, records.PROCESS_THREAD_KEY).value


def thread_record(is_main: bool = False) -> int:
    """This thread's record, made if it has none. The C library frees it when the thread ends."""
    record: int = _get_specific(_THREAD_KEY)
    if not record:
        record = _calloc(records.THREAD_SIZE, 1)
        if not record or _set_specific(_THREAD_KEY, record):
            raise MemoryError
        is_main = is_main or _is_main_thread()
    if is_main:
        field(PROCESS, records.PROCESS_MAIN_THREAD).value = record
    return record


def _is_main_thread() -> bool:
    threading = sys.modules.get("threading")
    if threading is not None and threading.main_thread().ident == _thread.get_ident():
        return True
    return _thread.get_native_id() == os.getpid()


def _after_fork() -> None:
    """The forking thread is now the main one, and the thread that would have raised the flag is gone."""
    thread_record(is_main=True)
    field(PROCESS, records.PROCESS_CLOCK_RUNS).value = 0
    field(PROCESS, records.PROCESS_POLL_FLAG).value = 1


os.register_at_fork(after_in_child=_after_fork)
add_address("process", lambda: PROCESS)
add_family("jitney.engine.calls.entering", "enter fail leave raise int detach attach")
add_family("jitney.engine.calls.reentering", "python")
