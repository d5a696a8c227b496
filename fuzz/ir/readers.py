"""Mutated modules, as text and as bitcode. Each must give a module that verifies, or a `jitney.Error`."""

import random
import re
import subprocess
import time
import traceback
from functools import cache

import jitney
from fuzz import ROOT, save
from fuzz.ir.generator import generate
from jitney.ir.verifier import verify_module

TOKEN = re.compile(rb'"[^"\n]*"|[-\w%@!#.$]+|\s+|.', re.DOTALL)
ODD_TOKENS = (
    b"0", b"-1", b"99999999999999999999999", b"4294967296", b"i0", b"i1", b"i999999", b"void", b"label", b"metadata",
    b"{}", b"[0 x i8]", b"<1 x ptr>", b"x86_fp80", b"undef", b"zeroinitializer", b"null", b'"', b'""', b'@""', b"%",
    b"\xff", b"\0", b"\xd9\xa3", b"\xc2\xb2", b"*", b"(", b"...", b"\n",
)  # fmt: skip
SLOWEST_SECONDS = 5


@cache
def samples():
    """Pairs of text and bitcode."""
    paths = [*(ROOT / "tests/cases/llvm").glob("*.ll"), *(ROOT / "tests/frontend/llvm").glob("*.ll")]
    texts = [path.read_bytes() for path in sorted(paths)] + [str(generate(seed)).encode() for seed in (1, 3)]
    return [(text, assemble(text)) for text in texts]


def assemble(text):
    return subprocess.run(["llvm-as-19"], input=text, capture_output=True, check=True).stdout


def mutate_text(text, rng):
    tokens = TOKEN.findall(text)
    for _ in range(rng.choice((1, 1, 2, 3))):
        at, kind = rng.randrange(len(tokens)), rng.randrange(10)
        alike = [token for token in tokens if token[:1] == tokens[at][:1]]
        if kind < 4:
            tokens[at] = rng.choice(alike)
        elif kind < 6:
            tokens[at] = rng.choice(ODD_TOKENS)
        elif kind < 8:
            tokens[at] = rng.choice(tokens)
        elif kind == 8:
            tokens[at : at + rng.choice((1, 3, 20, len(tokens)))] = [b" "]
        else:
            start = rng.randrange(len(tokens))
            tokens[at:at] = tokens[start : start + rng.randrange(30)]
    return b"".join(tokens)


def mutate_bitcode(bitcode, rng):
    data = bytearray(bitcode)
    for _ in range(rng.choice((1, 1, 2, 4))):
        data[rng.randrange(4, len(data))] ^= (
            1 << rng.randrange(8) if rng.random() < 0.8 else rng.randrange(256)
        )
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.02 else data)


def fault_in_reading(data):
    """Nothing if the reader did as it should."""
    start = time.process_time()
    try:
        try:
            module = jitney.parse(data, "mutant")
            for function in module.functions():
                function.load()
        except jitney.Error as error:
            if not str(error).startswith("mutant"):
                return f"an error that does not name the file: {error}"
        else:
            verify_module(module)
            str(module)
    except Exception:
        return traceback.format_exc(-2)
    return "too slow" if time.process_time() - start > SLOWEST_SECONDS else ""


def check(seed):
    rng = random.Random(seed)
    text, bitcode = rng.choice(samples())
    mutant = mutate_text(text, rng) if rng.random() < 0.5 else mutate_bitcode(bitcode, rng)
    fault = fault_in_reading(mutant)
    return fault and f"{save(f'mutant-{seed}', mutant)}: {fault}"
