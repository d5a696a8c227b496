"""Routines that Mach-O and COFF objects expect their own system to have.

Windows code passes arguments in other registers than this system's C library expects. Without a function's
type there is no telling how to move them, so only functions that are known here get an adapter.
"""

from __future__ import annotations

from jitney.targets.linking import WINDOWS_SUFFIX, listed_code, word
from jitney.targets.x86_64.stubs import RETURN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Mach-O code calls this with rdi at (this function, a descriptor), and expects registers to be kept.
_THREAD_VARIABLE_GETTER = """
    488d4708          lea rax, [rdi + 8]
    50                push rax
    ff10              call qword ptr [rax]
    5f                pop rdi
    644803042500000000  add rax, fs:[0]
    c3                ret
"""

# Windows and macOS code calls this before it takes rax bytes of stack. Touch each page, and change nothing.
_STACK_PROBE = """
    4989e2            mov r10, rsp
    4989c3            mov r11, rax
    4981ea00100000    2: sub r10, 4096
    4d8512            test [r10], r10
    4981eb00100000    sub r11, 4096
    7fed              jg 2b
    c3                ret
"""

# Calls a System V function for Windows code, which also expects rdi, rsi and xmm6-15 to be kept.
_FROM_WINDOWS = """
    57                push rdi
    56                push rsi
    4881ec08020000    sub rsp, 520
    0fae0424          fxsave [rsp]
    4889cf            mov rdi, rcx
    4889d6            mov rsi, rdx
    4c89c2            mov rdx, r8
    4c89c9            mov rcx, r9
    ff1516000000      call qword ptr [rip + 22]
    0f298424a0000000  movaps [rsp + 160], xmm0
    0fae0c24          fxrstor [rsp]
    4881c408020000    add rsp, 520
    5e                pop rsi
    5f                pop rdi
    c3                ret
"""

# Turns what follows one fixed argument into a `va_list` whose registers are used up, and calls the next code.
_WITH_ARGUMENT_LIST = """
    4889542410        mov [rsp + 16], rdx
    4c89442418        mov [rsp + 24], r8
    4c894c2420        mov [rsp + 32], r9
    4883ec38          sub rsp, 56
    c744242030000000  mov dword ptr [rsp + 32], 48
    c7442424b0000000  mov dword ptr [rsp + 36], 176
    488d442448        lea rax, [rsp + 72]
    4889442428        mov [rsp + 40], rax
    488d542420        lea rdx, [rsp + 32]
    e805000000        call 1f
    4883c438          add rsp, 56
    c3                ret; 1:
"""
# The same after three fixed arguments.
_AFTER_THREE = {"488d442448": "488d442458", "488d542420": "4c8d4c2420"}  # rsp + 88, and r9

# Calls Windows code that takes no arguments, which may still use the 32 bytes above its return address.
_WITH_HOME_SPACE = """
    4883ec28          sub rsp, 40
    ff1505000000      call qword ptr [rip + 5]
    4883c428          add rsp, 40
    c3                ret
"""

# These take at most four integers and pointers, or else only floats, and have no `long` and no callback.
_ADAPTABLE = """
    memcpy memmove memset memcmp memchr strlen strcmp strncmp strcpy strncpy strcat strchr strrchr strstr
    malloc calloc realloc free abort exit abs atoi atof rand srand getenv puts putchar getchar toupper tolower
    sqrt cbrt exp exp2 log log2 log10 pow sin cos tan asin acos atan atan2 sinh cosh tanh hypot fmod fabs
    floor ceil trunc round sqrtf expf logf powf sinf cosf tanf fmodf floorf ceilf
"""


def windows_caller(target: int) -> bytes:
    """A function that runs a constructor or destructor of a COFF object."""
    return listed_code(_WITH_HOME_SPACE) + word(target)


def helper(name: str, find: Callable[[str], int | None]) -> bytes | None:
    plain_name = name.removesuffix(WINDOWS_SUFFIX)
    if name == "_tlv_bootstrap":
        return listed_code(_THREAD_VARIABLE_GETTER)
    if plain_name in ("__chkstk", "___chkstk_ms", "___chkstk_darwin"):
        return listed_code(_STACK_PROBE)
    if name == plain_name:
        return None
    if plain_name == "__main":  # MinGW's hook for constructors, which the engine runs by itself
        return RETURN
    if plain_name in ("printf", "snprintf"):
        listing = _WITH_ARGUMENT_LIST
        for first, other in _AFTER_THREE.items() if plain_name == "snprintf" else ():
            listing = listing.replace(first, other)
        return listed_code(listing) + listed_code(_FROM_WINDOWS) + word(find("v" + plain_name) or 0)
    real = find(plain_name) if plain_name in _ADAPTABLE.split() else None
    return listed_code(_FROM_WINDOWS) + word(real) if real else None
