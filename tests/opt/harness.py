"""Tests that are files of IR. Comments in a file say what to do with it and what should happen:

    ; PASSES: build-ssa,simplify      the passes to run, or
    ; LEVEL: 2                        the whole pipeline
    ; CPU: x86-64-v3                  the machine to optimize for (default: x86-64)
    ; CHECK: add i32                  FileCheck directives, matched against the optimized module
    ; REMARK: inlined: square         part of the "kind: text" of some remark
    ; RUN: gcd(12, 18) == 6           Python that must be true of the functions, before and after

In a RUN line, `array` is `array.array`, and `fails(f, *arguments)` tells whether the call reaches the handler
`@fail`. The verifier runs after every pass, and the printed result must parse again.
"""

import math
import re
from array import array
from pathlib import Path

from filecheck.finput import FInput
from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options
from filecheck.parser import Parser

import jitney
from jitney import targets
from jitney.opt.driver import Optimizer


class CheckFailed(Exception):
    pass


def _fail(*arguments):
    raise CheckFailed(*arguments)


def _fails(function, *arguments):
    try:
        function(*arguments)
    except CheckFailed:
        return True
    return False


class Case:
    def __init__(self, path):
        self.path = Path(path)
        self.text = self.path.read_text()

    def __str__(self):
        return self.path.stem

    def directives(self, word):
        return re.findall(rf"^\s*; {word}: *(.*\S)", self.text, re.MULTILINE)

    def optimizer(self):
        passes = [name.strip() for line in self.directives("PASSES") for name in line.split(",")]
        [level] = self.directives("LEVEL") or [2]
        [cpu] = self.directives("CPU") or ["x86-64"]
        machine = targets.machine("x86_64-unknown-linux-gnu", cpu)
        module = jitney.load(str(self.path))
        return Optimizer(module, machine, int(level), passes=passes or None, verify_each=True, remarks=True)

    def match(self, output):
        options = parse_argv_options(["filecheck", str(self.path)])
        status = Matcher(options, FInput(self.path.name, output), Parser.from_opts(options)).run()
        assert status == 0, output

    def run(self, text, **engine_options):
        """Evaluate the RUN lines against a module."""
        module = jitney.parse(text)
        with jitney.Engine(**engine_options) as engine:
            engine.define("fail", _fail)
            engine.add_module(module)
            for line in self.directives("RUN"):
                called = set(re.findall(r"\w+", line)) & set(module.globals)
                names = {name: engine.function(name) for name in called}
                assert eval(line, {"array": array, "math": math, "fails": _fails, **names}), f"{line}\n{text}"

    def check(self):
        optimizer = self.optimizer()
        output = str(optimizer.optimized_module())
        self.match(output)
        remarks = [f"{remark.kind}: {remark.text}" for remark in optimizer.remarks]
        for wanted in self.directives("REMARK"):
            assert any(wanted in remark for remark in remarks), remarks
        for text in (self.text, output):
            self.run(text, kind="interpreter")


def cases(folder):
    return [Case(path) for path in sorted(Path(folder).rglob("*.ll"))]
