"""Random loops over arrays, run before and after optimization: the loop passes and the vectorizer.

Each function is run in the strict interpreter as it was made. It is then optimized for each vector width,
and must give the same result or the same failure, and leave the same bytes in its arrays, which may overlap.
The optimized function is interpreted too, or runs as machine code for each width that this processor has.
"""

import ctypes
import random

import jitney
from fuzz import Inconclusive
from fuzz.ir.loop_programs import ARRAYS, LoopProgram
from jitney import targets
from jitney.engine.interpreter.faults import Fault
from jitney.opt.driver import Optimizer
from tests.support.interpret import Sandbox

PROCESSORS = ("x86-64", "x86-64-v3", "x86-64-v4")
_INPUTS = 5
_LONGEST = 150
_MARGIN = 1 << 14  # room on each side of every array for the indexes that unchecked code makes
_ARENA = ARRAYS * 2 * _MARGIN
_LARGE = (2**31, -(2**31), 2**43, 2**62, -(2**62), 2**63 - 1, 2**63 - 9, -(2**63), 3 * 10**9)


class CheckFailed(Exception):
    pass


def _fail(site, *details):
    raise CheckFailed(site)


class Input:
    """Arrays inside one arena, their lengths, and three numbers: a count and two others."""

    def __init__(self, rng, program):
        count = rng.choice([0, 1, 3, 8, 17, 33, 64, rng.randrange(_LONGEST), rng.randrange(_LONGEST)])
        self.data = program.fill(rng, _ARENA)
        self.offsets = [_MARGIN + index * _ARENA // ARRAYS for index in range(ARRAYS)]
        for index in range(1, ARRAYS):
            if program.elements[index] is program.elements[0] and rng.random() < 0.2:
                self.offsets[index] = self.offsets[0] + rng.randrange(-20, 20) * program.elements[0].size
        lengths = [rng.choice([count, count + 9, 3 * count + 20, 3 * count + 20, 470]) for _ in range(ARRAYS)]
        others = [
            rng.choice(_LARGE)
            if program.is_checked and rng.random() < 0.1
            else rng.choice([0, 1, 1, 2, 3, -1])
            for _ in range(2)
        ]
        self.numbers = [*lengths, count, *others]

    def run(self, call):
        arena = ctypes.create_string_buffer(self.data, _ARENA)
        try:
            outcome = (
                call(*(ctypes.addressof(arena) + offset for offset in self.offsets), *self.numbers) % 2**64
            )
        except CheckFailed as failure:
            outcome = f"failure at {failure}"
        return outcome, arena.raw


def _interpreted(module):
    sandbox = Sandbox(module, fail=_fail, interrupt=lambda: 0)
    return lambda *arguments: sandbox.call("f", *(argument % 2**64 for argument in arguments))


def _differences(call, expected):
    for case, wanted in expected:
        outcome, memory = case.run(call)
        if (outcome, memory) != wanted:
            what = "memory differs" if outcome == wanted[0] else f"{outcome} instead of {wanted[0]}"
            return f"{what} for {case.numbers}, arrays at {case.offsets}"
    return None


def _run_optimized(program, processor, stress, native, expected):
    machine = targets.machine("x86_64-unknown-linux-gnu", processor)
    optimizer = Optimizer(
        program.module, machine, 2, verify_each=True, stress=stress, seed=program.sites, remarks=True
    )
    optimized = optimizer.optimized_module()
    kinds = {remark.kind for remark in optimizer.remarks}
    if not native:
        return _differences(_interpreted(optimized), expected), kinds
    with jitney.Engine(kind="module", opt=0, cpu=processor) as engine:
        engine.define("fail", _fail)
        engine.define("interrupt", lambda: 0)
        engine.add_module(jitney.parse(str(optimized)))
        return _differences(engine.function("f"), expected), kinds


def examine(seed, processors=PROCESSORS, native=False):
    """Returns a description of what went wrong or None, and the kinds of remark that the passes made."""
    rng = random.Random(seed)
    program = LoopProgram(rng)
    reference = _interpreted(program.module)
    expected = []
    for _ in range(_INPUTS):
        case = Input(rng, program)
        try:
            expected.append((case, case.run(reference)))
        except Fault:
            continue  # the program is undefined for this input
    seen = set()
    for processor in processors:
        stress = [mode for mode, chance in (("clone", 0.6), ("skip", 0.2)) if rng.random() < chance]
        try:
            problem, kinds = _run_optimized(program, processor, stress, native, expected)
        except (jitney.Error, Fault) as error:
            problem, kinds = str(error), set()
        seen |= kinds
        if problem:
            return f"{processor}, stress {stress}: {problem}", seen
    return None, seen


def host_processors():
    """Those of the PROCESSORS whose code this one can run."""
    host = targets.machine()
    if host.arch != "x86_64":
        return ()
    return [name for name in PROCESSORS if targets.machine(None, name).features <= host.features]


def check_interpreted(seed):
    return examine(seed)[0]


def check_native(seed):
    if not host_processors():
        raise Inconclusive("this processor runs no x86-64 code")
    return examine(seed, host_processors(), native=True)[0]
