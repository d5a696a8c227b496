"""The few pieces of AArch64 code that the linker and the engine need.

They are written as bytes, because loading the assembler would cost more than the whole way to a cached
function. Each line has its assembly beside it, and a test checks that the two agree. Between a call and its
callee, only x16 and x17 may be changed.
"""

from __future__ import annotations

from jitney.targets.aarch64.relocations import low_bits, page
from jitney.targets.linking import listed_code, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

RETURN = bytes.fromhex("c0035fd6")
STAT_VERSION = 0  # of `struct stat`, as glibc before 2.33 wants to be told

_FAR_JUMP = """
    50000058  ldr x16, .+8
    00021fd6  br x16
"""

# A function's permanent address. Its cell holds four words: where to jump, a countdown, the code that the
# countdown guards, and the resolver. A thread may see the first word change before the third does.
ENTRY_SIZE = 64
COUNTING_OFFSET, RESOLVING_OFFSET, REPORTED_OFFSET = 12, 48, 0
_ENTRY = """
    10000090  0: adrp x16, 0
    110240f9  ldr x17, [x16]
    20021fd6  br x17
    10000090  adrp x16, 0
    10020091  add x16, x16, 0
    110640f9  ldr x17, [x16, 8]
    310600f1  subs x17, x17, 1
    110600f9  str x17, [x16, 8]
    8d000054  b.le 1f
    110a40f9  ldr x17, [x16, 16]
    510000b4  cbz x17, 1f
    20021fd6  br x17
    11000090  1: adrp x17, 0
    310240f9  ldr x17, [x17]
    50feff10  adr x16, 0b
    20021fd6  br x17
"""
# Each `adrp`: its offset, the offset in the cell, and the size of the access that follows it
_ENTRY_FIELDS = ((0, 0, 8), (COUNTING_OFFSET, 0, 1), (RESOLVING_OFFSET, 24, 8))

# An entry jumps here with its own address in x16, and the arguments of some function in place. This does what
# `lazy/resolver.py` spells out in C, and keeps registers and floating-point modes meanwhile. The table that
# it uses follows, at 3.
_RESOLVER = """
    fd7bafa9  stp x29, x30, [sp, -272]!
    fd030091  mov x29, sp
    e00701a9  stp x0, x1, [sp, 16]
    e20f02a9  stp x2, x3, [sp, 32]
    e41703a9  stp x4, x5, [sp, 48]
    e61f04a9  stp x6, x7, [sp, 64]
    e84305a9  stp x8, x16, [sp, 80]
    e00704ad  stp q0, q1, [sp, 128]
    e20f05ad  stp q2, q3, [sp, 160]
    e41706ad  stp q4, q5, [sp, 192]
    e61f07ad  stp q6, q7, [sp, 224]
    00443bd5  mrs x0, fpcr
    21443bd5  mrs x1, fpsr
    e00706a9  stp x0, x1, [sp, 96]
    1f441bd5  msr fpcr, xzr
    f0070058  ldr x16, 3f
    00023fd6  blr x16
    010040b9  ldr w1, [x0]
    e00710a9  stp x0, x1, [sp, 256]
    ffc302d1  sub sp, sp, 176
    a02f40f9  ldr x0, [x29, 88]
    e00700f9  str x0, [sp, 8]
    00018052  mov w0, 8
    e02f00b9  str w0, [sp, 44]
    00008052  mov w0, 0
    61080058  ldr x1, 3f + 56
    e2c30091  add x2, sp, 48
    b0060058  ldr x16, 3f + 8
    00023fd6  blr x16
    b0060058  ldr x16, 3f + 16
    00023fd6  blr x16
    e02b00b9  str w0, [sp, 40]
    e0430091  2: add x0, sp, 16
    e1630091  add x1, sp, 24
    e2830091  add x2, sp, 32
    30060058  ldr x16, 3f + 24
    00023fd6  blr x16
    20070058  ldr x0, 3f + 64
    41070058  ldr x1, 3f + 72
    e2030091  mov x2, sp
    d0050058  ldr x16, 3f + 32
    00023fd6  blr x16
    000100b5  cbnz x0, 1f
    e12f40b9  ldr w1, [sp, 44]
    21040071  subs w1, w1, 1
    e12f00b9  str w1, [sp, 44]
    41feff54  b.ne 2b
    a0060058  ldr x0, 3f + 88
    50060058  ldr x16, 3f + 80
    00023fd6  blr x16
    d0040058  1: ldr x16, 3f + 40
    00023fd6  blr x16
    e02b40b9  ldr w0, [sp, 40]
    b0040058  ldr x16, 3f + 48
    00023fd6  blr x16
    40008052  mov w0, 2
    e1c30091  add x1, sp, 48
    020080d2  mov x2, 0
    d0020058  ldr x16, 3f + 8
    00023fd6  blr x16
    f1074bf8  ldr x17, [sp], 176
    e00750a9  ldp x0, x1, [sp, 256]
    010000b9  str w1, [x0]
    e00746a9  ldp x0, x1, [sp, 96]
    00441bd5  msr fpcr, x0
    21441bd5  msr fpsr, x1
    e00744ad  ldp q0, q1, [sp, 128]
    e20f45ad  ldp q2, q3, [sp, 160]
    e41746ad  ldp q4, q5, [sp, 192]
    e61f47ad  ldp q6, q7, [sp, 224]
    e00741a9  ldp x0, x1, [sp, 16]
    e20f42a9  ldp x2, x3, [sp, 32]
    e41743a9  ldp x4, x5, [sp, 48]
    e61f44a9  ldp x6, x7, [sp, 64]
    e82b40f9  ldr x8, [sp, 80]
    fd7bd1a8  ldp x29, x30, [sp], 272
    df3f03d5  isb
    20021fd6  br x17; 3:
"""

_MOVE, _MOVE_ZEROING, _MOVE_KEEPING = 0xAA00_03E0, 0xD280_0000, 0xF280_0000


def far_jump(target: int) -> bytes:
    """A veneer: code that jumps anywhere."""
    return listed_code(_FAR_JUMP) + word(target)


def entries(address: int, cells: int, count: int) -> bytes:
    """Entries that follow one another from `address`, with cells as far apart as they are."""
    code = bytearray(listed_code(_ENTRY) * count)
    for field, part, size in _ENTRY_FIELDS:
        patch_low_bits = low_bits(size)
        for start in range(0, len(code), ENTRY_SIZE):
            page(code, start + field, cells + start + part, address + start + field)
            patch_low_bits(code, start + field + 4, cells + start + part, 0)
    return bytes(code)


def resolver(table: bytes, features: frozenset[str]) -> bytes:
    return listed_code(_RESOLVER) + table


def forwarder(target: int, count: int, before: Sequence[int] = (), after: Sequence[int] = ()) -> bytes:
    """A function of `count` integers that jumps to `target` with constants before and after them."""
    code = [_MOVE | index << 16 | index + len(before) for index in reversed(range(count if before else 0))]
    for register, value in [*enumerate(before), *enumerate(after, len(before) + count)]:
        for piece, opcode in enumerate((_MOVE_ZEROING, _MOVE_KEEPING, _MOVE_KEEPING, _MOVE_KEEPING)):
            code.append(opcode | piece << 21 | (value >> 16 * piece & 0xFFFF) << 5 | register)
    return b"".join(instruction.to_bytes(4, "little") for instruction in code) + far_jump(target)


def foreign_helper(name: str, find: Callable[[str], int | None]) -> bytes | None:
    """The code of a routine that other compilers' objects expect, if `name` is one."""
    from jitney.targets.aarch64.foreign import helper

    return helper(name, find)
