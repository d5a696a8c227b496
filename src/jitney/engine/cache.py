"""The store of compiled code, shared by `Engine` and `@jit`.

An entry is one file, named by a hash of everything that went into it, jitney's own files included. Entries
of another version are therefore never looked at. A checksum guards each entry, and a damaged one counts as
missing. Files are replaced in one step, so any number of processes can share a folder without locks.
"""

from __future__ import annotations

import os
import sys
from _blake2 import blake2b  # `hashlib` would load OpenSSL first

import jitney

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from jitney.files import FilePath
    from jitney.machine import Machine

    class Store(Protocol):
        def get(self, key: str, /) -> bytes | None: ...
        def put(self, key: str, data: bytes, /) -> object: ...


_SUFFIX = ".jitney"
_INSTALLATION_FOLDERS = ("site-packages", "dist-packages")
_DIGEST_SIZE = 20
_SIZE_LIMIT = 1 << 30

_compiler_identity = b""
_folders_warned_about: set[str] = set()


def default_folder() -> str:
    if os.environ.get("JITNEY_CACHE_DIR"):
        return os.environ["JITNEY_CACHE_DIR"]
    home = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "jitney")


def make_key(*parts: str | bytes) -> str:
    """A name for whatever this installation of jitney makes from these parts."""
    global _compiler_identity
    _compiler_identity = _compiler_identity or _identify_compiler(jitney.__path__[0])
    digest = blake2b(_compiler_identity, digest_size=_DIGEST_SIZE)
    for part in parts:
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()


def machine_key(machine: Machine) -> str:
    return " ".join([machine.arch, machine.cpu, *sorted(machine.features)])


def _identify_compiler(package: str) -> bytes:
    """The version is not enough: two checkouts, or two installations from the repository, may share one."""
    facts: list[object] = [jitney.__version__, sys.implementation.cache_tag or sys.version]
    if os.path.basename(os.path.dirname(package)) in _INSTALLATION_FOLDERS:
        status = os.stat(os.path.join(package, "__init__.py"))  # installing writes every file anew
        facts += status.st_ino, status.st_size, status.st_mtime_ns
    elif os.path.isdir(package):
        facts += _source_facts(package)
    return blake2b(repr(facts).encode()).digest()


def _source_facts(package: str) -> list[int]:
    """The size and age of each source file, in the order of their names."""
    facts: list[int] = []
    folders = [package]
    for folder in folders:
        descriptor = os.open(folder, os.O_RDONLY)  # spares the kernel a walk down the path for each file
        try:
            for name in sorted(os.listdir(descriptor)):
                if name.endswith(".py"):
                    status = os.stat(name, dir_fd=descriptor)
                    facts += status.st_size, status.st_mtime_ns
                elif name.isidentifier() and name != "__pycache__" and os.path.isdir(f"{folder}/{name}"):
                    folders.append(f"{folder}/{name}")
        finally:
            os.close(descriptor)
    return facts


def seal(key: str, data: bytes) -> bytes:
    return _checksum(key, data) + data


def unseal(key: str, entry: bytes | None) -> bytes | None:
    """The data that was sealed under this key, or None if the entry is anything else."""
    data = entry and bytes(entry[_DIGEST_SIZE:])
    return data if entry and entry[:_DIGEST_SIZE] == _checksum(key, data or b"") else None


def _checksum(key: str, data: bytes) -> bytes:
    digest = blake2b(key.encode(), digest_size=_DIGEST_SIZE)
    digest.update(data)
    return digest.digest()


class FolderCache:
    def __init__(self, folder: FilePath) -> None:
        self.folder = os.path.abspath(folder)

    def get(self, key: str) -> bytes | None:
        try:
            with open(self._path(key), "rb", buffering=0) as file:
                return unseal(key, file.read())
        except OSError:
            return None

    def put(self, key: str, data: bytes) -> None:
        from jitney.files import replace_file

        try:
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            replace_file(self._path(key), seal(key, data))
            if key.startswith("00"):  # keys are hashes, so this is one entry in 256
                self.trim(_SIZE_LIMIT)
        except OSError as error:
            self._warn(error)

    def entries(self) -> list[tuple[str, os.stat_result]]:
        """The path and status of each entry. Other files in the folder are not ours."""
        found = []
        try:
            for entry in os.scandir(self.folder):
                if entry.name.endswith(_SUFFIX) and entry.is_file():
                    found.append((entry.path, entry.stat()))
        except OSError:  # there is no folder yet, or another process is clearing it
            pass
        return found

    def trim(self, limit: int) -> None:
        """Remove the least recently used entries until the rest fit in `limit` bytes."""
        room = limit
        for path, status in sorted(self.entries(), key=lambda entry: -entry[1].st_atime):
            room -= max(status.st_size, 1)
            if room < 0:
                try:
                    os.unlink(path)
                except FileNotFoundError:
                    pass

    def _path(self, key: str) -> str:
        return os.path.join(self.folder, key + _SUFFIX)

    def _warn(self, error: OSError) -> None:
        if self.folder not in _folders_warned_about:
            import warnings

            _folders_warned_about.add(self.folder)
            message = f"jitney cannot write to its cache in {self.folder}: {error.strerror}"
            warnings.warn(f"{message}; set JITNEY_CACHE_DIR to another folder", RuntimeWarning, stacklevel=2)


class CheckedCache:
    """A user's own store, with the same guard against damaged entries."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def get(self, key: str) -> bytes | None:
        return unseal(key, self.store.get(key))

    def put(self, key: str, data: bytes) -> None:
        self.store.put(key, seal(key, data))
