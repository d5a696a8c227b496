"""Compile some functions while watching, and keep what the page shows as plain data.

Rows of source, IR and assembly are tied together by `Value.where`, written as a string so that it is exact
in JavaScript. Every value is given a name of its own when it is first seen, so that the difference between
two passes shows what changed and not how things were renumbered.
"""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from itertools import count
from typing import TYPE_CHECKING, Any

from jitney.frontend.python.remedies import PYTHON_REMEDIES
from jitney.ir.module import Function
from jitney.ir.printer import function_lines
from jitney.ir.values import Value
from jitney.opt.driver import Optimizer
from jitney.opt.passes import IR_REMEDIES
from jitney.report.colours import coloured
from jitney.report.graph import draw_graph
from jitney.targets.compile import compile_text, optimized_closure

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from jitney.ir.module import Module
    from jitney.ir.values import Block
    from jitney.machine import Machine
    from jitney.opt.passes import Pass

Record = dict[str, Any]

_CONTEXT = 3  # unchanged lines around each change
_WIDEST_GAP = 12  # source lines that made no code, but are shown because they lie between some that did
_ATTRIBUTES = re.compile(r' "[\w-]+"="[^"]*"')
_LINE_COMMENT = re.compile(r"\t(?:#|//) (.*):(\d+)$")


class _History:
    """The text of one function after each pass."""

    def __init__(self, function: Function) -> None:
        self.numbers = count()
        self.lines = self.snapshot(function)
        self.passes: list[Record] = [{"name": "input", "ms": 0, "diff": [(" ", line) for line in self.lines]}]

    def snapshot(self, function: Function) -> list[str]:
        taken: set[str] = set()
        values = [value for block in function.blocks for value in (*block.phis, *block.values)]
        things: list[Value | Block] = [
            *function.params,
            *function.blocks,
            *sorted(values, key=lambda v: v.id),
        ]
        for thing in things:
            if not thing.name or thing.name in taken:
                stem = thing.name.rstrip("0123456789") or ("v" if isinstance(thing, Value) else "b")
                thing.name = f"{stem}{next(self.numbers)}"
            taken.add(thing.name)
        return [_ATTRIBUTES.sub("", line) for line, _ in function_lines(function)]

    def add(self, name: str, function: Function, changed: bool, seconds: float) -> None:
        after = self.snapshot(function) if changed else self.lines
        self.passes.append({"name": name, "ms": seconds * 1000, "diff": _difference(self.lines, after)})
        self.lines = after


def _difference(before: list[str], after: list[str]) -> list[tuple[str, str]]:
    rows: list[tuple[str, str]] = []
    if before != after:
        for group in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
            rows.append(("@", f"line {group[0][3] + 1}"))
            for tag, old_start, old_end, new_start, new_end in group:
                rows += [(" " if tag == "equal" else "-", line) for line in before[old_start:old_end]]
                rows += [("+", line) for line in after[new_start:new_end] if tag != "equal"]
    return rows


def record(
    module: Module, roots: Sequence[Function], machine: Machine, level: int, title: str = ""
) -> list[Record]:
    """One record for each root.

    A Python function comes with a `title`, and then each function that it still calls gets a record too.
    """
    histories = {
        function.name: _History(function.load())
        for function in (module.functions() if title else roots)
        if function.has_body
    }

    def watch(row: Pass, function: Function, changed: bool, seconds: float) -> None:
        if function.name in histories:
            histories[function.name].add(row.name, function, changed, seconds)

    # A first run, so that the time of a pass is not that of its import
    Optimizer(module, machine, level).optimized(roots[0])
    remedies = PYTHON_REMEDIES if title else IR_REMEDIES
    optimizer = Optimizer(module, machine, level, watchers=[watch], remarks=True, remedies=remedies)
    optimized = optimized_closure(optimizer, roots, follow=bool(title))
    functions = [
        symbol for symbol in optimized if isinstance(symbol, Function) and (symbol.where or not title)
    ]
    records = []
    for function in functions:
        name = title if title and function is functions[0] else function.name
        records.append(
            _describe(function, name, optimizer, histories[function.name], "python" if title else "llvm")
        )
    return records


def _describe(
    function: Function, title: str, optimizer: Optimizer, history: _History, language: str
) -> Record:
    module, machine = function.module, optimizer.machine
    history.snapshot(function)
    lines = function_lines(function)
    places = [value.where if value else 0 for _, value in lines]
    remarks = [remark for remark in optimizer.remarks or () if remark.function == function.name]
    notes = dict.fromkeys((str(remark.where), remark.kind, remark.text) for remark in remarks)
    graph = draw_graph(function, lines)
    size = function.instruction_count()
    variant = "intel" if machine.arch == "x86_64" else ""
    listing = compile_text(module, [function], machine, optimizer.level, annotate=True, variant=variant)
    assembly = _assembly(module, listing)
    return {
        "title": title,
        "summary": f"{machine.arch} ({machine.cpu}), -O{optimizer.level}: {size:,} IR instructions",
        "source": _source(module, [function.where, *places, *(remark.where for remark in remarks)], language),
        "ir": _rows(places, [_ATTRIBUTES.sub("", text) for text, _ in lines], "llvm"),
        "asm": _rows([where for where, _ in assembly], [text for _, text in assembly], "assembly"),
        "passes": history.passes,
        "graph": graph,
        "remarks": sorted(notes, key=lambda note: int(note[0])),
    }


def _rows(places: Sequence[int], lines: Sequence[str], language: str) -> list[Any]:
    return [(str(where or ""), tokens) for where, tokens in zip(places, coloured(lines, language))]


def _assembly(module: Module, text: str) -> list[tuple[int, str]]:
    """The code with its source lines, without the directives and labels that only a tool would read."""
    files = {source.name: number << 32 for number, source in enumerate(module.sources, 1)}
    lines = [
        line
        for line in text.splitlines()
        if not line.startswith(("\t.cfi", "\t.size", "\t.type", "\t.intel"))
    ]
    mentioned = set(re.findall(r"\.Ltmp\d+\b(?!:)", "\n".join(lines)))
    rows, where = [], 0
    for line in lines:
        if comment := _LINE_COMMENT.match(line):
            where = files.get(comment[1], 0) + int(comment[2])
        elif not line.startswith(".Ltmp") or line[:-1] in mentioned:
            is_instruction = line[:1] == "\t" and line[1:2] != "."
            shown = line.replace("\t\t", " ").replace("\t", "  ", 1).expandtabs(14)  # two follow a prefix
            rows.append((where if is_instruction else 0, shown))
    return rows


def _source(module: Module, places: Iterable[int], language: str) -> list[Any]:
    """The lines that the code came from, file by file. A row with no place is a heading or a gap."""
    by_file: dict[int, set[int]] = {}
    for where in places:
        if where & 0xFFFFFFFF:
            by_file.setdefault(where >> 32 << 32, set()).add(where & 0xFFFFFFFF)
    rows: list[Any] = []
    for base, numbers in by_file.items():
        source = module.locate(base)[0]
        text = source.text.split("\n")
        rows.append(("", [("heading", source.name)]))
        runs: list[list[int]] = []
        for number in sorted(numbers):
            if runs and number - runs[-1][1] <= _WIDEST_GAP:
                runs[-1][1] = number
            else:
                runs.append([number, number])
        for first, last in runs:
            rows += _rows(range(base + first, base + last + 1), text[first - 1 : last], language)
            rows.append(("", []))
    return rows
