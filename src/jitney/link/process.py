"""What this process offers to compiled code: its libraries, their symbols, and its unwinder."""

from __future__ import annotations

import os
from ctypes import c_char_p, c_int, c_size_t

from jitney import libc
from jitney.errors import LinkError

_CLOSE_ON_EXEC, _DUPLICATE_CLOSE_ON_EXEC = 1, 1030
_FIRST_OWN_DESCRIPTOR = 200  # out of the way of a program that counts on getting 3
_UNWINDER = "libgcc_s.so.1"
# What a C compiler's driver would link without being asked, and how the names in each begin.
_RUNTIME_LIBRARIES = (
    ("libm.so.6", ("",)),
    (_UNWINDER, ("_",)),
    ("libatomic.so.1", ("__atomic_",)),
    ("libstdc++.so.6", ("_Z", "__cxa_", "__gxx_", "__dynamic_cast", "__once_proxy")),
)
# Names that libgcc exports only under an old version.
_HIDDEN_VERSIONS = {"__cpu_model": "GCC_4.8.0", "__cpu_indicator_init": "GCC_4.8.0"}
_FIRST_TRACE_LENGTH = 256

# The loader has a lock of its own, whose holder may be waiting for the GIL.
_dlopen = libc.function("dlopen", c_size_t, c_char_p, c_int, library=libc.blocking)
_dlsym = libc.function("dlsym", c_size_t, c_size_t, c_char_p, library=libc.blocking)
_dlerror = libc.function("dlerror", c_char_p)
_dlclose = libc.function("dlclose", c_int, c_size_t, library=libc.blocking)

# Searches every global library. Unlike RTLD_DEFAULT, it does not pin those in which it finds something.
_EVERYWHERE: int = _dlopen(None, os.RTLD_NOW)

_runtime_handles: dict[str, int] = {}
_image_files: dict[int, int] = {}  # the descriptor behind each library that was loaded from memory


def load_library(path: str) -> int:
    """Load a shared library, make its symbols visible to all, and return its handle."""
    if os.sep not in path and os.path.isfile(path):
        path = os.path.join(os.curdir, path)
    handle: int = _dlopen(os.fsencode(path), os.RTLD_NOW | os.RTLD_GLOBAL)
    if not handle:
        reason = os.fsdecode(_dlerror() or b"").removeprefix(path + ": ")
        raise LinkError(f"cannot load the library: {reason}", file=path)
    return handle


def load_image(image: bytes) -> int:
    """Load a shared library from memory."""
    file = _memory_file()
    try:
        os.write(file, image)
        # The loader knows libraries by path, so the descriptor stays open and keeps its number taken.
        handle = load_library(f"/proc/{os.readlink('/proc/self')}/fd/{file}")
    except BaseException:
        os.close(file)
        raise
    _image_files[handle] = file
    return handle


def _memory_file() -> int:
    """An empty file under a number that no loaded library has, even if a program has closed that one's."""
    file = libc.check(libc.quick.memfd_create(b"jitney", _CLOSE_ON_EXEC))  # not every Python has it in `os`
    taken = set(_image_files.values())
    number = _FIRST_OWN_DESCRIPTOR
    while number in taken:
        number += 1
    moved: int = libc.quick.fcntl(file, _DUPLICATE_CLOSE_ON_EXEC, number)
    if moved < 0:  # the limit on descriptors is lower
        return file
    os.close(file)
    return moved


def unload_library(handle: int) -> None:
    _dlclose(handle)
    if handle in _image_files:
        os.close(_image_files.pop(handle))


def find_symbol(name: str, library: int = _EVERYWHERE) -> int | None:
    """The address of a symbol in one library, or else anywhere in the process or in the C runtime."""
    if "\0" in name:
        return None
    address = _look_up(library, name)
    if address or library != _EVERYWHERE:
        return address or None
    for path, prefixes in _RUNTIME_LIBRARIES:
        handle = name.startswith(prefixes) and _runtime_library(path)
        if handle and (address := _look_up(handle, name)):
            return address
    return None


def _look_up(library: int, name: str) -> int:
    """An assembler's `.symver` asks for a version after an at sign, as in `memcpy@GLIBC_2.2.5`."""
    address = int(_dlsym(library, name.encode("utf-8", "surrogateescape")))
    plain_name, _, version = name.partition("@")
    version = _HIDDEN_VERSIONS.get(name, version)
    if address or not version[:1].isupper():
        return address
    dlvsym = libc.function("dlvsym", c_size_t, c_size_t, c_char_p, c_char_p, library=libc.blocking)
    return int(dlvsym(library, os.fsencode(plain_name), os.fsencode(version)))


def _runtime_library(path: str) -> int:
    if path not in _runtime_handles:
        _runtime_handles[path] = _dlopen(path.encode(), os.RTLD_NOW | os.RTLD_GLOBAL)
    return _runtime_handles[path]


def call(address: int, *arguments: int) -> int:
    """Call a function of integers and pointers, without the GIL."""
    result: int = libc.AnyFunction(address)(*map(c_size_t, arguments))
    return result


def return_addresses() -> list[int]:
    """Where each call that is under way on this thread will go on."""
    room = _FIRST_TRACE_LENGTH
    while True:
        addresses = (c_size_t * room)()
        count = libc.blocking.backtrace(addresses, room)
        if count < room:
            return addresses[:count]
        room *= 4


def register_frames(address: int) -> None:
    _tell_unwinder("__register_frame", address)


def deregister_frames(address: int) -> None:
    _tell_unwinder("__deregister_frame", address)


_unwinder_functions: dict[str, int | None] = {}


def _tell_unwinder(name: str, address: int) -> None:
    if name not in _unwinder_functions:
        library = _runtime_library(_UNWINDER)
        _unwinder_functions[name] = find_symbol(name, library) if library else None
    function = _unwinder_functions[name]
    if function:  # with no unwinder installed, nothing can throw
        call(function, address)
