"""Which instruction set extensions an x86-64 processor has, by its name or by asking the host.

Features are spelled as LLVM spells them. The host answers CPUID; vector features count only if XGETBV
says that the operating system saves their registers (Intel SDM volume 1, sections 14.3 and 15.2).
"""

from __future__ import annotations

from jitney.machine import Machine

# A processor is another processor, then more features.
PROCESSORS = {
    "x86-64": "cmov cx8 fxsr mmx sse sse2 x87",
    "generic": "x86-64",
    "core2": "x86-64 cx16 sahf sse3 ssse3",
    "x86-64-v2": "core2 crc32 popcnt sse4.1 sse4.2",
    "x86-64-v3": "x86-64-v2 avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
    "x86-64-v4": "x86-64-v3 avx512f avx512bw avx512cd avx512dq avx512vl",
    "nehalem": "x86-64-v2",
    "westmere": "nehalem pclmul",
    "sandybridge": "westmere avx xsave",
    "ivybridge": "sandybridge f16c rdrnd",
    "haswell": "x86-64-v3 pclmul rdrnd ermsb",
    "core-avx2": "haswell",
    "broadwell": "haswell adx prfchw rdseed",
    "skylake": "broadwell aes",
    "alderlake": "skylake avxvnni fsrm gfni sha vaes vpclmulqdq",
    "skylake-avx512": "skylake x86-64-v4",
    "cascadelake": "skylake-avx512 avx512vnni",
    "icelake-client": "cascadelake avx512bitalg avx512ifma avx512vbmi avx512vbmi2 avx512vpopcntdq fsrm gfni "
    "sha vaes vpclmulqdq",
    "icelake-server": "icelake-client",
    "tigerlake": "icelake-client",
    "sapphirerapids": "icelake-server avx512bf16 avx512fp16 avxvnni",
    "znver1": "x86-64-v3 adx aes pclmul prfchw rdrnd rdseed sha sse4a",
    "znver2": "znver1",
    "znver3": "znver2 fsrm vaes vpclmulqdq",
    "znver4": "znver3 icelake-client avx512bf16",
    "znver5": "znver4 avxvnni",
}

# The features that a feature cannot do without.
NEEDS = {
    "sse2": "sse", "sse3": "sse2", "ssse3": "sse3", "sse4.1": "ssse3", "sse4.2": "sse4.1", "sse4a": "sse3",
    "avx": "sse4.2", "avx2": "avx", "fma": "avx", "f16c": "avx", "avxvnni": "avx2", "vaes": "avx2 aes",
    "vpclmulqdq": "avx pclmul", "avx512f": "avx2 fma f16c", "avx512bw": "avx512f", "avx512cd": "avx512f",
    "avx512dq": "avx512f", "avx512vl": "avx512f", "avx512ifma": "avx512f", "avx512vnni": "avx512f",
    "avx512vpopcntdq": "avx512f", "avx512vbmi": "avx512bw", "avx512vbmi2": "avx512bw",
    "avx512bitalg": "avx512bw", "avx512bf16": "avx512bw", "avx512fp16": "avx512bw avx512dq avx512vl",
}  # fmt: skip

_EAX, _EBX, _ECX, _EDX = range(4)
_EXTENDED = 0x8000_0000
# (leaf, subleaf, register): the feature that each bit reports
_CPUID_BITS = {
    (1, 0, _ECX): {
        0: "sse3", 1: "pclmul", 9: "ssse3", 12: "fma", 13: "cx16", 19: "sse4.1", 20: "sse4.2", 22: "movbe",
        23: "popcnt", 25: "aes", 27: "xsave", 28: "avx", 29: "f16c", 30: "rdrnd",
    },
    (7, 0, _EBX): {
        3: "bmi", 5: "avx2", 8: "bmi2", 9: "ermsb", 16: "avx512f", 17: "avx512dq", 18: "rdseed", 19: "adx",
        21: "avx512ifma", 28: "avx512cd", 29: "sha", 30: "avx512bw", 31: "avx512vl",
    },
    (7, 0, _ECX): {
        1: "avx512vbmi", 6: "avx512vbmi2", 8: "gfni", 9: "vaes", 10: "vpclmulqdq", 11: "avx512vnni",
        12: "avx512bitalg", 14: "avx512vpopcntdq",
    },
    (7, 0, _EDX): {4: "fsrm", 23: "avx512fp16"},
    (7, 1, _EAX): {4: "avxvnni", 5: "avx512bf16"},
    (_EXTENDED + 1, 0, _ECX): {0: "sahf", 5: "lzcnt", 6: "sse4a", 8: "prfchw"},
}  # fmt: skip
_YMM_STATE, _ZMM_STATE = 0b110, 0b1110_0110

# The assembler would cost more to load than everything else on the way to a cached function.
_CPUID_CODE = bytes.fromhex(  # void cpuid(leaf, subleaf, uint32_t out[4])
    "53 4989d0 89f8 89f1"  # push rbx; mov r8, rdx; mov eax, edi; mov ecx, esi
    "0fa2"  # cpuid
    "418900 41895804 41894808 4189500c"  # store eax, ebx, ecx and edx at r8
    "5b c3"  # pop rbx; ret
)
_XGETBV_CODE = bytes.fromhex("31c9 0f01d0 c3")  # xor ecx, ecx; xgetbv; ret


def describe(cpu: str, features: set[str]) -> Machine:
    avx512 = {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= features
    return Machine(
        "x86_64",
        cpu,
        frozenset(features),
        vector_bits=512 if avx512 else 256 if "avx2" in features else 128,
        vector_registers=32 if avx512 else 16,
        has_fma="fma" in features,
        has_masks=avx512,
    )


def host_features() -> set[str]:
    answers, saved_state = _ask_host()
    features = set(PROCESSORS["x86-64"].split())
    for (leaf, subleaf, register), names in _CPUID_BITS.items():
        bits = answers[leaf, subleaf][register]
        features.update(name for bit, name in names.items() if bits >> bit & 1)
    if "sse4.2" in features:
        features.add("crc32")
    if saved_state & _YMM_STATE != _YMM_STATE:
        return _without(features, "avx")
    if saved_state & _ZMM_STATE != _ZMM_STATE and any(name.startswith("avx512") for name in features):
        return _without(features, "avx512f")
    return features


def _without(features: set[str], name: str) -> set[str]:
    from jitney.targets.features import changed

    return changed(features, f"-{name}", NEEDS)


def code_changed() -> None:
    """Nothing: x86-64 keeps its instruction fetch coherent by itself."""


def _ask_host() -> tuple[dict[tuple[int, int], list[int]], int]:
    """What CPUID says for each leaf in the table, and the register XCR0."""
    import ctypes

    from jitney import libc

    code = _CPUID_CODE + _XGETBV_CODE
    page = libc.map_pages(libc.PAGE_SIZE, libc.PROT_READ | libc.PROT_WRITE)
    ctypes.memmove(page, code, len(code))
    libc.protect_pages(page, libc.PAGE_SIZE, libc.PROT_READ | libc.PROT_EXEC)
    prototype = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint32, ctypes.c_uint32, ctypes.c_void_p)
    registers = (ctypes.c_uint32 * 4)()

    def cpuid(leaf: int, subleaf: int) -> list[int]:
        prototype(page)(leaf, subleaf, registers)
        return list(registers)

    highest = {first: cpuid(first, 0)[_EAX] for first in (0, _EXTENDED)}
    answers = {
        (leaf, subleaf): cpuid(leaf, subleaf) if leaf <= highest[leaf & _EXTENDED] else [0] * 4
        for leaf, subleaf in {key[:2] for key in _CPUID_BITS}
    }
    has_xgetbv = answers[1, 0][_ECX] >> 27 & 1
    saved_state = prototype(page + len(_CPUID_CODE))(0, 0, None) if has_xgetbv else 0
    libc.unmap_pages(page, libc.PAGE_SIZE)
    return answers, saved_state
