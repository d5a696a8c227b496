"""Functions that a C toolchain links into each program, and that no shared library therefore exports.

Most are glibc's `libc_nonshared.a`: they pass their arguments on to a real function, adding the handle of
the calling program or the version of a structure. The rest are what Mach-O and COFF objects expect.
"""

from __future__ import annotations

import os

from jitney import targets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.link.tables import Tables

# name: the real function, the number of arguments, and the zeros between them and the program's handle
_WITH_HANDLE = {
    "atexit": ("__cxa_atexit", 1, 1),
    "at_quick_exit": ("__cxa_at_quick_exit", 1, 0),
    "pthread_atfork": ("__register_atfork", 3, 0),
}
# name: the real function before glibc 2.33, and the number of arguments
_WITH_VERSION = {
    "stat": ("__xstat", 2),
    "lstat": ("__lxstat", 2),
    "fstat": ("__fxstat", 2),
    "fstatat": ("__fxstatat", 4),
}
_OTHER_NAMES = {
    "__stack_chk_fail_local": "__stack_chk_fail",
    "__bzero": "bzero",
    "__error": "__errno_location",
    "__stdinp": "stdin",
    "__stdoutp": "stdout",
    "__stderrp": "stderr",
}


def make_helper(name: str, tables: Tables) -> int | None:
    stubs = targets.part(tables.arch, "stubs")
    find = tables.memory.find_symbol
    if name in _OTHER_NAMES:
        return find(_OTHER_NAMES[name])
    if name in _WITH_HANDLE:
        real, count, zeros = _WITH_HANDLE[name]
        return tables.code(stubs.forwarder(find(real), count, after=[0] * zeros + [tables.origin()]))
    if name.removesuffix("64") in _WITH_VERSION:
        real, count = _WITH_VERSION[name.removesuffix("64")]
        return tables.code(stubs.forwarder(find(real), count, before=[stubs.STAT_VERSION]))
    if name == "__stack_chk_guard":
        return tables.slot(os.urandom(8))
    code = stubs.foreign_helper(name, find)
    return tables.code(code) if code else None
