"""What selection must know about a vector instruction beyond its encoding, by how its mnemonic starts."""

from __future__ import annotations

COMMUTES = 1  # its two operands may be exchanged
NO_MEMORY = 2  # its last operand must be a register
SHIFTS = 4  # under SSE it overwrites its operand, even if it has only one
ACCUMULATES = 8  # it overwrites its first operand under AVX too
MASKABLE = 16  # under AVX-512 it takes a mask, with a bit for each lane of the kind that its name ends in
LEGACY_ONLY = 32  # it has no form with a `v`

_PREFIXES = {
    COMMUTES: "padd pmul vpmul pmin vpmin pmax vpmax pavg psad pmaddwd pcmpeq vptest addp mulp",
    NO_MEMORY: "k movmsk pmovmsk vextract vpmov vcvtps2ph vblendv vpblendv bextr bzhi psll psrl psra vpsraq",
    SHIFTS: "psll psrl psra",
    ACCUMULATES: "vfm vfnm vpermt2 vpermi2 vpternlog vpshldv vpshrdv vpdp vpmadd52 vfixupimm",
    MASKABLE: "padd psub pmull vpmull pmin vpmin pmax vpmax pabs vpabs pavg psll psrl psra vpsll vpsrl vpsra "
    "vpand vpor vpxor addp subp mulp divp minp maxp sqrtp cmpp vpcmp vptest",
    LEGACY_ONLY: "sha pdep pext bextr bzhi",
}
# Mnemonics that a prefix would give too much or too little
_EXCEPTIONS = {
    "pand": COMMUTES, "por": COMMUTES, "pxor": COMMUTES,
    "vpandd": COMMUTES | MASKABLE, "vpord": COMMUTES | MASKABLE, "vpxord": COMMUTES | MASKABLE,
    "vpandq": COMMUTES | MASKABLE, "vporq": COMMUTES | MASKABLE, "vpxorq": COMMUTES | MASKABLE,
    "psrldq": SHIFTS | NO_MEMORY, "pslldq": SHIFTS | NO_MEMORY, "vpmultishiftqb": 0,
    "pextrb": NO_MEMORY, "pextrw": NO_MEMORY, "pextrd": NO_MEMORY, "pextrq": NO_MEMORY,
}  # fmt: skip
_known = dict(_EXCEPTIONS)


def traits(name: str) -> int:
    found = _known.get(name)
    if found is None:
        found = sum(
            [trait for trait, prefixes in _PREFIXES.items() if name.startswith(tuple(prefixes.split()))]
        )
        _known[name] = found
    return found
