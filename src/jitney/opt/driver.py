"""Run the pipeline over one function at a time, on private copies, so that the module never changes.

A function goes through three stages (see `pipeline.py`). The middle one inlines, so the small callees must
have been through it first: `_prepare` visits them bottom-up with a stack of its own, and keeps them for the
next caller. Nothing else in the module is read, which is what lazy compiling needs.

Since one loop runs every pass, any of them can be switched off, verified, timed or dumped.
"""

from __future__ import annotations

import os
from time import perf_counter

from jitney.errors import Error, VerifyError
from jitney.ir.clone import copy_function
from jitney.ir.edit import remove_unreachable
from jitney.ir.loops import loops
from jitney.ir.module import Function, Module, Table, Variable
from jitney.opt.passes import IR_REMEDIES, Context
from jitney.opt.pipeline import AFTER_LLVM, FINAL, INLINING, LOCAL, PIPELINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from jitney.ir.ops import Op
    from jitney.ir.types import Type
    from jitney.machine import Machine
    from jitney.opt.passes import Pass, Remark

    # Called after each pass, with whether it changed the function and the seconds that it took
    Watcher = Callable[[Pass, Function, bool, float], None]

STRESS_MODES = ("inline", "clone", "skip", "verify", "registers")  # the last is the code generator's
_SKIPPED_UNDER_STRESS = 0.25


class _Job:
    """A function on its way through the pipeline."""

    __slots__ = ("function", "context", "clock", "ran", "changed", "_operations")

    def __init__(self, function: Function, context: Context) -> None:
        self.function = function
        self.context = context
        self.clock = 0  # counts the passes that changed something
        self.ran: dict[str, int] = {}  # the clock when each pass last finished
        self.changed: dict[str, int] = {}  # and when it last made a change
        self._operations: set[Op] | None = None

    def has_work_for(self, row: Pass) -> bool:
        last = self.ran.get(row.name, -1)
        if last == self.clock:
            return False
        if row.triggers and all(self.changed.get(name, -1) <= last for name in row.triggers):
            return False
        function = self.function
        if row.needs:
            if self._operations is None:
                self._operations = {value.op for block in function.blocks for value in block.values}
            if row.needs.isdisjoint(self._operations):
                return False
        return not row.needs_loop or (len(function.blocks) > 1 and bool(loops(function).all))

    def run(self, row: Pass) -> bool:
        function = self.function
        changed = row.run(function, self.context)
        if changed:
            if not function.analyses:  # an edge has changed
                remove_unreachable(function)
            function.sweep()
            self.clock += 1
            self.changed[row.name] = self.clock
            self._operations = None
        self.ran[row.name] = self.ran[row.includes] = self.clock
        return changed

    def fork(self) -> _Job:
        twin = _Job(copy_function(self.function), self.context)
        twin.clock, twin.ran, twin.changed = self.clock, dict(self.ran), dict(self.changed)
        return twin


class Optimizer:
    """Optimizes the functions of one module. Not for use by two threads at once.

    `passes` names the passes to run in place of the pipeline, and `skip` those to leave out, as does
    JITNEY_SKIP_PASSES. `stress` holds any of STRESS_MODES, as does JITNEY_STRESS; `seed` decides what "skip"
    skips. With a `limit`, only that many optional passes run in all, so a wrong result can be bisected.
    The bodies of `opaque` functions prove nothing about calls to them, because others may take their place.
    """

    def __init__(
        self,
        module: Module,
        machine: Machine,
        level: int = 2,
        *,
        passes: Iterable[str] | None = None,
        skip: Iterable[str] = (),
        verify_each: bool = False,
        watchers: Iterable[Watcher] = (),
        stress: Iterable[str] = (),
        seed: int = 0,
        limit: int | None = None,
        remarks: bool = False,
        remedies: dict[str, str] = IR_REMEDIES,
        opaque: Iterable[Function] = (),
    ) -> None:
        self.module = module
        self.machine = machine
        self.level = level
        self.stress = frozenset([*stress, *_words("JITNEY_STRESS")])
        if unknown := self.stress.difference(STRESS_MODES):
            raise Error(f"there is no stress mode {min(unknown)!r}", hint=f"use {', '.join(STRESS_MODES)}")
        self.remarks: list[Remark] | None = [] if remarks else None
        self.remedies = remedies
        self.watchers = list(watchers)
        if verify_each or "verify" in self.stress:
            self.watchers.append(_verify)
        self.limit = limit
        self.passes_run = 0  # optional ones
        self.inferred_flags: dict[str, int] = {}  # what is known of the functions seen so far, by name
        self.strings: dict[object, Variable] = {}  # the first constant met with each text
        self.opaque = set(opaque)
        self._seed = seed
        self._tables: dict[tuple[Type, bytes], Table] = {}
        self._prepared: dict[Function, _Job] = {}  # those small enough to inline
        self._rejected: set[Function] = set()  # those that turned out not to be
        self._stages = _choose_rows(level, passes, [*skip, *_words("JITNEY_SKIP_PASSES")])
        if module.is_optimized and level < 3 and passes is None and not self.stress:
            self._stages = [[row for row in stage if row.name in AFTER_LLVM] for stage in self._stages]
        self.module_size = sum([function.size_hint for function in module.functions()])
        self._inlines = any(row.name == "inline" for row in self._stages[1])

    def optimized(self, function: Function, machine: Machine | None = None) -> Function:
        """An optimized copy of a definition. Give `machine` if the function has features of its own."""
        job = self._prepared.get(function) or self._prepare(function)
        if function in self._prepared:
            job = job.fork()
        job.context = Context(self, machine or self.machine, function.name)
        self._run(job, self._stages[2])
        return job.function

    def optimized_module(self) -> Module:
        """A module with each definition optimized. It shares its data and declarations with the original."""
        result = Module(self.module.name)
        for field in Module.__slots__:
            setattr(result, field, getattr(self.module, field))
        result.globals = {
            name: self.optimized(symbol) if isinstance(symbol, Function) and symbol.has_body else symbol
            for name, symbol in list(self.module.globals.items())
        }
        result.globals.update((table.name, table) for table in self._tables.values())
        return result

    def table(self, type: Type, data: bytes) -> Table:
        if (type, data) not in self._tables:
            name = f"table.{len(self._tables)}"
            while name in self.module.globals:
                name += ".new"
            self._tables[type, data] = Table(name, type, data)
        return self._tables[type, data]

    def body_to_inline(self, callee: Function) -> Function | None:
        """The callee after its own inlining, if it is ready and small enough. Do not change it."""
        job = self._prepared.get(callee)
        return job.function if job else None

    def _prepare(self, root: Function) -> _Job:
        """Take a function through the first two stages, after the callees that it might inline."""
        job = self._start(root)
        if not self._inlines:
            self._run(job, self._stages[1])
            return job
        from jitney.opt.flow.inline_policy import deserves_another_round, might_be_inlined, promising_callees

        stack: list[tuple[Function, _Job, Iterator[Function]]] = []
        stack.append((root, job, promising_callees(job.function, job.context)))
        started = {root}
        repeated: set[Function] = set()
        while stack:
            original, job, callees = stack[-1]
            for callee in callees:
                if callee in started or callee in self._prepared or callee in self._rejected:
                    continue
                started.add(callee)
                inner = self._start_callee(callee)
                if inner and might_be_inlined(inner.function, inner.context):
                    stack.append((callee, inner, promising_callees(inner.function, inner.context)))
                    break
                self._rejected.add(callee)
            else:
                stack.pop()
                self._run(job, self._stages[1])
                if deserves_another_round(job.context) and original not in repeated:
                    repeated.add(original)
                    job.ran.pop("inline")
                    stack.append((original, job, promising_callees(job.function, job.context)))
                elif might_be_inlined(job.function, job.context):
                    self._prepared[original] = job
                else:
                    self._rejected.add(original)
        return job

    def _start(self, function: Function) -> _Job:
        job = _Job(copy_function(function), Context(self, self.machine, function.name))
        remove_unreachable(job.function)
        self._run(job, self._stages[0])
        return job

    def _start_callee(self, callee: Function) -> _Job | None:
        try:
            callee.load()
        except Error:
            return None  # reported when the callee itself is compiled, which may be never
        return self._start(callee)

    def _run(self, job: _Job, rows: list[Pass]) -> None:
        for row in rows:
            if job.has_work_for(row) and (row.required or self._allows_optional_pass()):
                started = perf_counter()
                changed = job.run(row)
                seconds = perf_counter() - started
                for watch in self.watchers:
                    watch(row, job.function, changed, seconds)

    def _allows_optional_pass(self) -> bool:
        if "skip" in self.stress:
            self._seed = (self._seed * 6364136223846793005 + 1442695040888963407) % 2**64
            if self._seed < _SKIPPED_UNDER_STRESS * 2**64:
                return False
        if self.limit is not None and self.passes_run >= self.limit:
            return False
        self.passes_run += 1
        return True


def _words(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def find_pass(name: str) -> Pass:
    for row in PIPELINE:
        if row.name == name:
            return row
    raise Error(f"there is no pass called {name!r}", hint="`jitney opt --print-passes` lists them")


def _choose_rows(level: int, passes: Iterable[str] | None, skip: list[str]) -> list[list[Pass]]:
    """The rows of each of the three stages."""
    for name in skip:
        if find_pass(name).required:
            raise Error(f"the pass {name!r} cannot be skipped", hint="code generation depends on it")
    if passes is None:
        stages = [[row for row in stage if row.level <= level] for stage in (LOCAL, INLINING, FINAL)]
    else:
        names = list(passes)
        rows = [find_pass(name).again() for name in names]
        cut = names.index("inline") if "inline" in names else len(rows)
        stages = [rows[:cut], rows[cut:], []]
    return [[row for row in stage if row.name not in skip] for stage in stages]


def _verify(row: Pass, function: Function, changed: bool, seconds: float) -> None:
    from jitney.ir.verifier import verify_function

    try:
        verify_function(function)
    except VerifyError as error:
        error.message = f"after the pass {row.name!r}: {error.message}"
        error.hint = f"this is a fault in jitney; JITNEY_SKIP_PASSES={row.name} may avoid it"
        raise
