"""Check the legalizer and the vector rules: every operation, on every type, for every processor level.

    python -m fuzz.vectors [--count N] [--seed S] [--only SHAPE] [--cpu NAME]

With no count it runs the whole matrix. A case is one function that loads its operands from a buffer and
returns a result. It runs as native code and in the interpreter; inputs that the interpreter finds undefined
are skipped. Operands come in each guise that rules look for: loaded, constant, splat, or through a phi or call.
"""

import argparse
import ctypes
import itertools
import random
import sys

import jitney
from fuzz.vector_cases import (
    Case,
    to_bytes,
)
from fuzz.vector_shapes import SHAPES
from jitney import targets
from jitney.ir import ops
from jitney.ir.evaluate import evaluate
from jitney.ir.module import Module
from jitney.ir.types import (
    I1,
)  # fmt: skip
from tests.support.interpret import Sandbox

CPUS = ("x86-64", "core2", "x86-64-v2", "sandybridge", "x86-64-v3", "x86-64-v4", "icelake-client")
INPUTS = 4  # for each case; scalars get five times as many


def runnable_cpus():
    host = targets.machine().features
    return [cpu for cpu in CPUS if targets.machine(cpu=cpu).features <= host]


def _lanes(type, data):
    """The lanes of a stored value, with all NaNs alike."""
    number, lane = int.from_bytes(data, "little"), type.lane
    lanes = [number >> index * lane.bits & lane.mask for index in range(type.count)]
    return [
        "nan" if lane.is_float and evaluate(ops.FCMP, I1, [lane, lane], [bits, bits], "uno") else hex(bits)
        for bits in lanes
    ]


def check(shape, type, cpu, seed):
    """Run one case. Returns a report if native code and the interpreter differ."""
    module, rng = Module(), random.Random(f"{shape} {type} {seed}")
    case = Case(module, SHAPES[shape][0], type, rng)
    sandbox = Sandbox(module, fused=targets.machine(cpu=cpu).has_fma)
    inputs = [case.input() for _ in range(INPUTS if type.is_vector else 5 * INPUTS)]
    size = case.type.store_size
    with jitney.Engine(kind="module", opt=0, cpu=cpu) as engine:
        engine.add_module(module)
        native = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(engine.address("case.run"))
        for data in inputs:
            theirs, ours, output = (
                sandbox.buffer(data),
                sandbox.buffer(data),
                sandbox.buffer(b"\xa5" * (size + 64)),
            )
            try:
                wanted = _lanes(case.type, to_bytes(case.type, sandbox.call("case", theirs)))
            except jitney.Error:
                continue  # undefined
            native(ours, output)
            found = _lanes(case.type, ctypes.string_at(output, size))
            if found != wanted:
                problem = f"got    {' '.join(found)}\nwanted {' '.join(wanted)}"
            elif ctypes.string_at(output + size, 64) != b"\xa5" * 64:
                problem = "it wrote past the result"
            elif ctypes.string_at(ours, len(data)) != ctypes.string_at(theirs, len(data)):
                problem = "it left different memory"
            else:
                continue
            return f"{shape} on {type}, for {cpu}, with seed {seed}:\n{problem}\n{module}"
    return None


def cases(shapes, cpus, seed, count=None):
    """Arguments for `check`: the whole matrix, or a sample of it."""
    matrix = [
        (shape, type, cpu) for shape in shapes for type, cpu in itertools.product(SHAPES[shape][1], cpus)
    ]
    rng = random.Random(seed)
    return [
        (*row, rng.getrandbits(32)) for row in (matrix if count is None else rng.choices(matrix, k=count))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, help="how many cases; all of the matrix if left out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=SHAPES, metavar="SHAPE")
    parser.add_argument("--cpu", action="append", choices=CPUS)
    options = parser.parse_args()
    chosen = cases(options.only or SHAPES, options.cpu or runnable_cpus(), options.seed, options.count)
    findings = 0
    for arguments in chosen:
        if report := check(*arguments):
            findings += 1
            print(report)
    print(f"{len(chosen)} cases, {findings} findings")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
