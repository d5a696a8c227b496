"""Spellings that the printers write and the reader must take back."""

SIZE_NAMES = {
    1: "byte",
    2: "word",
    4: "dword",
    8: "qword",
    10: "tbyte",
    16: "xmmword",
    32: "ymmword",
    64: "zmmword",
}

# A comparison's predicate is an immediate, but is written inside the mnemonic: `cmpltps`, `vpcmpneqd`.
_SSE = ("eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord")
_AVX = (
    *_SSE, "eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt", "true", "eq_os", "lt_oq", "le_oq", "unord_s",
    "neq_us", "nlt_uq", "nle_uq", "ord_s", "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",
    "gt_oq", "true_us",
)  # fmt: skip
_INTEGER = ("eq", "lt", "le", "", "neq", "nlt", "nle")
_FLOATS, _INTEGERS = ("ps", "pd", "ss", "sd"), ("b", "w", "d", "q", "ub", "uw", "ud", "uq")
COMPARISONS = {
    stem + lanes: {number: stem + name + lanes for number, name in enumerate(names) if name}
    for stem, names, kinds in (
        ("cmp", _SSE, _FLOATS),
        ("vcmp", _AVX, _FLOATS),
        ("vpcmp", _INTEGER, _INTEGERS),
    )
    for lanes in kinds
}

# The operands of string instructions are implied, but are written out. In Intel's order:
# D is the memory at rdi, S the memory at rsi, A the accumulator and P the port in dx.
STRING_OPERANDS = {
    "movs": "DS",
    "cmps": "SD",
    "stos": "DA",
    "lods": "AS",
    "scas": "AD",
    "ins": "DP",
    "outs": "PS",
}
STRING_SIZES = {"b": 1, "w": 2, "d": 4, "q": 8}
