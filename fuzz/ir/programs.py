"""Random IR, run by the strict interpreter and as native code at each level, on each CPU and under stress.

A difference is shrunk, and bisected to the pass that caused it.
"""

import ctypes
import os
import random
from typing import NamedTuple

import jitney
from fuzz import save
from fuzz.ir.generator import generate
from fuzz.ir.shrinker import shrink
from fuzz.isolation import Failure, isolated
from jitney import targets
from jitney.engine.interpreter import pure
from jitney.engine.interpreter.faults import Fault
from jitney.engine.interpreter.machine import Interpreter
from jitney.object.elf_writer import write_elf
from jitney.opt.driver import Optimizer
from jitney.targets.compile import compile_object
from tests.support.interpret import Sandbox

INPUTS = ((3, 2**64 - 5), (0x123456789ABCDEF0, 77))
OBSERVED = ("memory", "trace")
FIXED_FUNCTIONS = ("run", "fail")
CPUS = ("x86-64", "x86-64-v3", "native") if targets.host_architecture() == "x86_64" else ("native",)


class Setting(NamedTuple):
    level: int
    cpu: str
    stress: tuple[str, ...] = ()
    seed: int = 0
    limit: int | None = None

    def __str__(self):
        return f"-O{self.level} --mcpu={self.cpu} JITNEY_STRESS={','.join(self.stress)} (seed {self.seed})"


class Wary(Interpreter):
    """Lets no poison arise. A flag that would make some is taken off its instruction, or else is a fault."""

    trims = False

    def meaning(self, value):
        strict = super().meaning(value)

        def compute(*bits):
            result = strict(*bits)
            if pure.is_poison(result) and self.trims:
                value.flags = 0
                result = pure.operation(value, True, self.fused)(*bits)
            if pure.is_poison(result):
                raise Fault("this makes poison")
            return result

        return strict and compute


def interpret(module, wary=False, trims=False):
    sandbox = Sandbox(module)
    if wary:
        sandbox.interpreter = Wary(sandbox, strict=True)
        sandbox.interpreter.trims = trims
    return [sandbox.call("run", *args) for args in INPUTS], *map(sandbox.read, OBSERVED)


def optimize(text, setting, watchers=()):
    machine = targets.machine(None, setting.cpu)
    options = {"stress": setting.stress, "seed": setting.seed, "limit": setting.limit, "watchers": watchers}
    return Optimizer(jitney.parse(text), machine, setting.level, **options).optimized_module()


def run_natively(text, setting):
    module = optimize(text, setting)
    definitions = [symbol for symbol in module.globals.values() if symbol.is_defined]
    os.environ["JITNEY_STRESS"] = ",".join(setting.stress)  # the code generator reads it there
    try:
        code = compile_object(
            module, definitions, targets.machine(None, setting.cpu), setting.level, whole=True
        )
    finally:
        del os.environ["JITNEY_STRESS"]
    with jitney.Engine() as engine:
        engine.add_object(write_elf(code))
        run = ctypes.CFUNCTYPE(*[ctypes.c_uint64] * 3)(engine.address("run"))
        results = [run(*args) for args in INPUTS]
        return results, *[
            ctypes.string_at(engine.address(name), module.globals[name].size) for name in OBSERVED
        ]


def settings_for(seed):
    rng = random.Random(seed)
    cpus = rng.sample(CPUS * 3, 3)
    modes = [mode for mode in ("inline", "clone", "skip", "registers") if rng.random() < 0.5]
    return [
        Setting(0, cpus[0]),
        Setting(rng.choice((1, 2, 3)), cpus[1]),
        Setting(rng.choice((2, 3)), cpus[2], ("verify", *modes), seed),
    ]


def make_case(seed, features=None):
    module = generate(seed, features)
    expected = interpret(module, wary=True, trims=True)
    return str(module), expected


def symptom(outcome, expected):
    """Nothing if all is well."""
    if isinstance(outcome, Failure):
        return outcome.partition("\n")[0]
    return "" if outcome == expected else "wrong result"


def assert_agreement(seed):
    text, expected = make_case(seed)
    for setting in settings_for(seed):
        assert run_natively(text, setting) == expected, f"seed {seed}, {setting}"


def try_once(text, setting):
    """The symptom, and the whole outcome."""
    expected = isolated(lambda: interpret(jitney.parse(text), wary=True), seconds=5)
    if isinstance(expected, Failure):
        return "", expected
    outcome = isolated(run_natively, text, setting, seconds=5)
    return symptom(outcome, expected), outcome


def blame(text, setting):
    """The first pass after which the interpreter gives another result, or failing that, native code does."""
    expected = interpret(jitney.parse(text))
    passes = []
    optimize(
        text, setting, [lambda row, function, *_: row.required or passes.append((row.name, function.name))]
    )
    for runner, verdict in (
        (lambda limited: interpret(optimize(text, limited)), "the pass {} changes the meaning of @{}"),
        (lambda limited: run_natively(text, limited), "code generation goes wrong once {} has run on @{}"),
    ):
        low, high = 0, len(passes) + 1
        while low < high:
            middle = (low + high) // 2
            wrong = symptom(isolated(runner, setting._replace(limit=middle), seconds=5), expected)
            low, high = (low, middle) if wrong else (middle + 1, high)
        if low <= len(passes):
            return verdict.format(*passes[low - 1]) if low else "it goes wrong with no optional pass"
    return "it did not happen again"


def report(seed, text, setting, found):
    small = shrink(text, lambda other: try_once(other, setting)[0] == found, FIXED_FUNCTIONS)
    path = save(f"program-{seed}.ll", f"; {setting}\n{small}".encode())
    outcome = try_once(small, setting)[1]
    raised = isinstance(outcome, Failure) and "\n" in outcome
    return f"{path}: {setting}: {outcome if raised else f'{found}; {blame(small, setting)}'}"


def check(seed):
    failure = isolated(assert_agreement, seed)
    if failure is None:
        return None
    text = make_case(seed)[0]
    for setting in settings_for(seed):
        if found := try_once(text, setting)[0]:
            return report(seed, text, setting, found)
    return f"only when the settings run in one process: {failure}"


def warm_up():
    """Have the compiler import its parts and prepare its tables once, and not in every child."""
    for seed in range(6):
        text = str(generate(seed))
        if not isinstance(isolated(compile_only, text), Failure):
            compile_only(text)
    jitney.Engine().close()


def compile_only(text):
    for cpu in CPUS:
        module = optimize(text, Setting(2, cpu))
        compile_object(module, [f for f in module.functions() if f.is_defined], targets.machine(None, cpu), 2)
