"""Check the legalizer and the vector rules: every operation, on every type, for every processor level.

A case is one function that loads its operands from a buffer and returns a result.
It runs as native code and in the interpreter; inputs that the interpreter finds undefined are skipped.
Operands come in each guise that rules look for: loaded, constant, splat, or through a phi or call.
"""

import ctypes
import io
import itertools
import random
import subprocess
import tempfile
from pathlib import Path
from struct import pack

import jitney
from fuzz.ir.vector_cases import Case, to_bytes
from fuzz.ir.vector_shapes import SHAPES
from jitney import targets
from jitney.ir import ops
from jitney.ir.evaluate import evaluate
from jitney.ir.module import Module
from jitney.ir.types import I1
from jitney.object.elf_writer import write_elf
from jitney.targets.compile import compile_object
from tests.support.interpret import Sandbox

CPUS = ("x86-64", "core2", "x86-64-v2", "sandybridge", "x86-64-v3", "x86-64-v4", "icelake-client")
AARCH64, CROSS_COMPILER, EMULATOR = "aarch64", "aarch64-linux-gnu-gcc", "qemu-aarch64"
BATCH = 250  # cases in one emulated program
INPUTS = 4  # for each case; scalars get five times as many


def runnable_cpus():
    host = targets.machine()
    if host.arch != "x86_64":
        return ["native"]
    return [cpu for cpu in CPUS if targets.machine(cpu=cpu).features <= host.features]


def _lanes(type, data):
    """The lanes of a stored value, with all NaNs alike."""
    number, lane = int.from_bytes(data, "little"), type.lane
    lanes = [number >> index * lane.bits & lane.mask for index in range(type.count)]
    return [
        "nan" if lane.is_float and evaluate(ops.FCMP, I1, [lane, lane], [bits, bits], "uno") else hex(bits)
        for bits in lanes
    ]


class Trial:
    """One case, with its inputs and what the interpreter makes of them."""

    def __init__(self, shape, type, cpu, seed, name="case"):
        self.title, self.name, self.module = f"{shape} on {type}, for {cpu}, with seed {seed}", name, Module()
        case = Case(self.module, name, SHAPES[shape][0], type, random.Random(f"{shape} {type} {seed}"))
        self.type = case.type
        self.blank = b"\xa5" * (
            case.type.store_size + 64
        )  # the output buffer, with room to catch a stray write
        self.expected = {}
        self.needs_x86 = "x86_fp80" in str(self.module)
        sandbox = Sandbox(self.module, fused=cpu == AARCH64 or targets.machine(cpu=cpu).has_fma)
        for _ in range(INPUTS if type.is_vector else 5 * INPUTS):
            data = case.input()
            address = sandbox.buffer(data)
            try:
                result = to_bytes(case.type, sandbox.call(name, address))
            except jitney.Error:
                continue  # undefined
            self.expected[data] = ctypes.string_at(address, len(data)), _lanes(case.type, result)

    def judge(self, data, memory, output):
        """A report, if a run on this input left the wrong bytes in the two buffers."""
        (wanted_memory, wanted), size = self.expected[data], self.type.store_size
        found = _lanes(self.type, output[:size])
        if found != wanted:
            problem = f"got    {' '.join(found)}\nwanted {' '.join(wanted)}"
        elif output[size:] != self.blank[size:]:
            problem = "it wrote past the result"
        elif memory != wanted_memory:
            problem = "it left different memory"
        else:
            return None
        return f"{self.title}:\n{problem}\n{self.module}"


def check(shape, type, cpu, seed):
    """Run one case in this process. Returns a report if native code and the interpreter differ."""
    trial, buffers = Trial(shape, type, cpu, seed), Sandbox(Module())
    if trial.needs_x86 and targets.machine().arch != "x86_64":
        return None
    with jitney.Engine(kind="module", opt=0, cpu=cpu) as engine:
        engine.add_module(trial.module)
        native = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(engine.address("case_run"))
        for data in trial.expected:
            memory, output = buffers.buffer(data), buffers.buffer(trial.blank)
            native(memory, output)
            after = ctypes.string_at(memory, len(data)), ctypes.string_at(output, len(trial.blank))
            if report := trial.judge(data, *after):
                return report
    return None


_DRIVER = """
#include <stdio.h>
typedef void Run(void *, void *);
Run %s;
static Run *const runs[] = {%s};
static char memory[1 << 16] __attribute__((aligned(64))), output[1 << 12] __attribute__((aligned(64)));
int main(void) {
    for (unsigned job[3]; fread(job, sizeof job, 1, stdin);) {
        fread(memory, 1, job[1], stdin), fread(output, 1, job[2], stdin);
        runs[job[0]](memory, output);
        fwrite(memory, 1, job[1], stdout), fwrite(output, 1, job[2], stdout);
    }
}
"""


def check_emulated(chosen):
    """Run cases for AArch64, all in one program under qemu. Returns the reports."""
    trials = [Trial(*arguments, name=f"case{number}") for number, arguments in enumerate(chosen)]
    trials = [trial for trial in trials if not trial.needs_x86]
    jobs = [(number, trial, data) for number, trial in enumerate(trials) for data in trial.expected]
    request = b"".join(
        pack("<3I", n, len(data), len(trial.blank)) + data + trial.blank for n, trial, data in jobs
    )
    with tempfile.TemporaryDirectory() as name:
        folder, runs = Path(name), ", ".join(f"{trial.name}_run" for trial in trials)
        (folder / "driver.c").write_text(_DRIVER % (runs, runs))
        for trial in trials:
            code = compile_object(
                trial.module, trial.module.functions(), targets.machine(AARCH64), 0, whole=True
            )
            (folder / f"{trial.name}.o").write_bytes(write_elf(code))
        subprocess.run(
            [CROSS_COMPILER, "-w", "-static", *folder.iterdir(), "-lm", "-o", folder / "run"], check=True
        )
        answer = io.BytesIO(subprocess.check_output([EMULATOR, folder / "run"], input=request))
    reports = {}
    for _, trial, data in jobs:
        if report := trial.judge(data, answer.read(len(data)), answer.read(len(trial.blank))):
            reports.setdefault(trial, report)
    return list(reports.values())


def matrix(shapes, cpus):
    return [(shape, type, cpu) for shape in shapes for type, cpu in itertools.product(SHAPES[shape][1], cpus)]


def cases(shapes, cpus, seed, count):
    """A sample of the matrix, as arguments for `check`."""
    rng = random.Random(seed)
    return [(*row, rng.getrandbits(32)) for row in rng.choices(matrix(shapes, cpus), k=count)]


MATRIX = matrix(SHAPES, runnable_cpus())


def check_native(seed):
    return check(*MATRIX[seed % len(MATRIX)], seed)


def check_aarch64(seed):
    return "\n".join(check_emulated(cases(SHAPES, [AARCH64], seed, BATCH)))
