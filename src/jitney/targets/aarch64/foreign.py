"""Routines that other compilers' objects expect: libgcc's outlined atomics, and what macOS provides.

libgcc keeps `__aarch64_ldadd4_relax` and its kin in its static library only. The ones here serve every ordering
by having the strongest.
"""

from __future__ import annotations

from jitney.targets.aarch64.stubs import RETURN
from jitney.targets.linking import DARWIN_SUFFIX, listed_code, word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# x0 is the operand and x1 the address.
_READ_MODIFY_WRITE = """
    f00300aa  mov x16, x0
    20fc5fc8  1: ldaxr x0, [x1]
    1100108b  add x17, x0, x16
    31fc0fc8  stlxr w15, x17, [x1]
    afffff35  cbnz w15, 1b
    bf3b03d5  dmb ish
    c0035fd6  ret
"""
_OPERATIONS = {
    "ldadd": 0x8B10_0011,
    "ldclr": 0x8A30_0011,
    "ldeor": 0xCA10_0011,
    "ldset": 0xAA10_0011,
    "swp": 0xAA10_03F1,
}

# x0 is the expected value, x1 the new one and x2 the address. The first instruction clears unused bits.
_COMPARE_EXCHANGE = """
    10fc40d3  ubfm x16, x0, 0, 63
    40fc5fc8  1: ldaxr x0, [x2]
    1f0010eb  cmp x0, x16
    61000054  b.ne 2f
    41fc11c8  stlxr w17, x1, [x2]
    91ffff35  cbnz w17, 1b
    bf3b03d5  2: dmb ish
    c0035fd6  ret
"""

# The same for pairs. A pair is read in one piece only if a store then succeeds, so one is always made.
_COMPARE_EXCHANGE_PAIR = """
    f00300aa  mov x16, x0
    f10301aa  mov x17, x1
    80847fc8  1: ldaxp x0, x1, [x4]
    1f0010eb  cmp x0, x16
    200051fa  ccmp x1, x17, 0, eq
    4e00809a  csel x14, x2, x0, eq
    6f00819a  csel x15, x3, x1, eq
    8ebc2dc8  stlxp w13, x14, x15, [x4]
    4dffff35  cbnz w13, 1b
    bf3b03d5  dmb ish
    c0035fd6  ret
"""
_SIZE_CODES = {"1": 0, "2": 1, "4": 2, "8": 3}

# Mach-O code calls this with x0 at (this function, a descriptor), and expects registers to be kept.
_THREAD_VARIABLE_GETTER = """
    fd7bbfa9  stp x29, x30, [sp, -16]!
    108c40f8  ldr x16, [x0, 8]!
    00023fd6  blr x16
    50d03bd5  mrs x16, tpidr_el0
    0000108b  add x0, x0, x16
    fd7bc1a8  ldp x29, x30, [sp], 16
    c0035fd6  ret
"""

# Apple passes all variable arguments on the stack. This makes of them a `va_list` whose registers are used up,
# and passes it in x0, or in the register that is added to the fifth instruction.
_WITH_ARGUMENT_LIST = """
    f0030091  mov x16, sp
    fd7bbda9  stp x29, x30, [sp, -48]!
    f07f01a9  stp x16, xzr, [sp, 16]
    ff7f02a9  stp xzr, xzr, [sp, 32]
    e0430091  add x0, sp, 16
    b0000058  ldr x16, 1f
    00023fd6  blr x16
    fd7bc3a8  ldp x29, x30, [sp], 48
    c0035fd6  ret
    1f2003d5  nop; 1:
"""
_FIXED_ARGUMENTS = {
    "printf": 1,
    "fprintf": 2,
    "sprintf": 2,
    "snprintf": 3,
    "scanf": 1,
    "fscanf": 2,
    "sscanf": 2,
}


def helper(name: str, find: Callable[[str], int | None]) -> bytes | None:
    plain_name = name.removesuffix(DARWIN_SUFFIX)
    if name.startswith("__aarch64_"):
        return _atomic(name.removeprefix("__aarch64_").partition("_")[0])
    if name == "_tlv_bootstrap":
        return listed_code(_THREAD_VARIABLE_GETTER)
    if name == "__chkstk_darwin":  # only a probe: the caller moves the stack pointer
        return RETURN
    if name != plain_name and plain_name in _FIXED_ARGUMENTS:
        code = _instructions(_WITH_ARGUMENT_LIST)
        code[4] += _FIXED_ARGUMENTS[plain_name]
        return _bytes(code) + word(find("v" + plain_name) or 0)
    return None


def _atomic(name: str) -> bytes | None:
    operation, size_code = name[:-1], _SIZE_CODES.get(name[-1:])
    if name == "cas16":
        return listed_code(_COMPARE_EXCHANGE_PAIR)
    if size_code is None or (operation != "cas" and operation not in _OPERATIONS):
        return None
    if operation == "cas":
        code, exclusives = _instructions(_COMPARE_EXCHANGE), (1, 4)
        code[0] = code[0] & ~(63 << 10) | (8 << size_code) - 1 << 10
    else:
        code, exclusives = _instructions(_READ_MODIFY_WRITE), (1, 3)
        code[2] = _OPERATIONS[operation]
    for index in exclusives:
        code[index] = code[index] & ~(3 << 30) | size_code << 30
    return _bytes(code)


def _instructions(listing: str) -> list[int]:
    code = listed_code(listing)
    return [int.from_bytes(code[offset : offset + 4], "little") for offset in range(0, len(code), 4)]


def _bytes(instructions: list[int]) -> bytes:
    return b"".join(instruction.to_bytes(4, "little") for instruction in instructions)
