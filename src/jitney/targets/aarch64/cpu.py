"""Which extensions an AArch64 processor has, and how it is told of new code."""

from __future__ import annotations

from jitney.machine import Machine

_ARMV8_2 = "generic crc lse rdm"
PROCESSORS = {
    "generic": "fp-armv8 neon",
    "cortex-a53": "generic crc",
    "cortex-a72": "generic crc",
    "cortex-a76": f"{_ARMV8_2} dotprod fullfp16 rcpc",
    "neoverse-n1": "cortex-a76 aes sha2",
    "neoverse-n2": "cortex-a76 bf16 i8mm",
    "neoverse-v1": "neoverse-n1 bf16 i8mm sha3",
    "neoverse-v2": "neoverse-n2",
    "apple-m1": "neoverse-n1 sha3",
}
NEEDS = {
    "neon": "fp-armv8", "fullfp16": "fp-armv8", "aes": "neon", "sha2": "neon", "sha3": "sha2", "rdm": "neon",
    "dotprod": "neon", "bf16": "neon", "i8mm": "neon", "v8.1a": "crc lse rdm", "v8.2a": "v8.1a",
    "v8.3a": "v8.2a rcpc", "v8.4a": "v8.3a dotprod", "v8.5a": "v8.4a", "v9a": "v8.5a",
}  # fmt: skip

# The kernel's AT_HWCAP and AT_HWCAP2 (<asm/hwcap.h>): the feature that each bit reports
_CAPABILITIES = {
    16: {3: "aes", 6: "sha2", 7: "crc", 8: "lse", 10: "fullfp16", 12: "rdm", 15: "rcpc", 17: "sha3", 20: "dotprod"},
    26: {13: "i8mm", 14: "bf16"},
}  # fmt: skip
_MEMBARRIER, _SYNC_CORES, _REGISTER_SYNC_CORES = 283, 1 << 5, 1 << 6


def describe(cpu: str, features: set[str]) -> Machine:
    return Machine("aarch64", cpu, frozenset(features), vector_bits=128, vector_registers=32, has_fma=True)


def host_features() -> set[str]:
    from ctypes import c_ulong

    from jitney import libc

    ask_kernel = libc.function("getauxval", c_ulong, c_ulong)
    features = set(PROCESSORS["generic"].split())
    for key, names in _CAPABILITIES.items():
        features.update(name for bit, name in names.items() if ask_kernel(key) >> bit & 1)
    return features


def code_changed() -> None:
    """Make every thread drop the instructions that it has fetched ahead.

    The caches need nothing from us: new code always arrives in fresh pages, and the kernel cleans the data
    cache and invalidates the instruction cache for a page when it first becomes executable.
    """
    from jitney import libc

    if libc.quick.syscall(_MEMBARRIER, _SYNC_CORES, 0, 0):  # a process must register before its first use
        libc.quick.syscall(_MEMBARRIER, _REGISTER_SYNC_CORES, 0, 0)
        libc.quick.syscall(_MEMBARRIER, _SYNC_CORES, 0, 0)
