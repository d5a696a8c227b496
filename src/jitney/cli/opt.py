"""Optimize a module of LLVM IR and print it as text that LLVM's own tools accept.

example:
  jitney opt -O2 program.ll -o optimized.ll
  jitney opt --passes=build-ssa,number-values --print-after-all program.ll
"""

from __future__ import annotations

import sys

from jitney.cli.flags import input_path
from jitney.cli.machine import chosen_machine
from jitney.files import write_output
from jitney.frontend.llvm.reader import load
from jitney.ir.printer import print_function
from jitney.opt.driver import Optimizer
from jitney.opt.pipeline import PIPELINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from jitney.cli.flags import Parser
    from jitney.ir.module import Function
    from jitney.opt.passes import Pass

_LLVM_PIPELINES = {f"default<O{level}>": level for level in range(4)}


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def add_arguments(parser: Parser) -> None:
    parser.add_input("LLVM IR, as text or bitcode")
    parser.add_output()
    parser.add_level()
    parser.add_cpu()
    parser.add_argument("-S", action="store_true", help="write text, as it always does")
    parser.add_argument(
        "--passes", type=_names, metavar="A,B", help="run these passes instead of the pipeline"
    )
    parser.add_argument(
        "--skip-passes", type=_names, default=[], metavar="A,B", help="leave these passes out"
    )
    parser.add_argument("--print-passes", action="store_true", help="list the passes of this level, in order")
    parser.add_argument("--print-after-all", action="store_true", help="print a function whenever it changes")
    parser.add_argument("--verify-each", action="store_true", help="check the IR after every pass")
    parser.add_argument("--time-passes", action="store_true", help="report the time that each pass took")
    parser.add_argument("--remarks", action="store_true", help="report what was done to which line")


def run(options: Namespace) -> int:
    if options.print_passes:
        write_output("-", _describe_pipeline(options.level))
        return 0
    module = load(input_path(options))
    level, passes = options.level, options.passes
    if passes and len(passes) == 1 and passes[0] in _LLVM_PIPELINES:
        level, passes = _LLVM_PIPELINES[passes[0]], None
    timer = _Timer()
    optimizer = Optimizer(
        module,
        chosen_machine(module.triple or None, options),
        level,
        passes=passes,
        skip=options.skip_passes,
        verify_each=options.verify_each,
        watchers=[timer, _print_function] if options.print_after_all else [timer],
        remarks=options.remarks,
    )
    write_output(options.output, str(optimizer.optimized_module()))
    for remark in optimizer.remarks or ():
        source, line = module.locate(remark.where)
        print(f"{source.name}:{line}: {remark.kind}: {remark.text}", file=sys.stderr)
    if options.time_passes:
        timer.report()
    return 0


def _describe_pipeline(level: int) -> str:
    rows = [row for row in PIPELINE if row.level <= level]
    return "".join(
        f"{row.name:24}{'after a change by ' + ', '.join(row.triggers) if row.triggers else ''}".rstrip()
        + "\n"
        for row in rows
    )


def _print_function(row: Pass, function: Function, changed: bool, seconds: float) -> None:
    if changed:
        print(f"; after {row.name}\n{print_function(function)}", file=sys.stderr)


class _Timer:
    def __init__(self) -> None:
        self.runs: dict[str, list[tuple[float, bool]]] = {}

    def __call__(self, row: Pass, function: Function, changed: bool, seconds: float) -> None:
        self.runs.setdefault(row.name, []).append((seconds, changed))

    def report(self) -> None:
        from rich.console import Console
        from rich.table import Column, Table

        totals = {name: sum(seconds for seconds, _ in runs) for name, runs in self.runs.items()}
        whole = sum(totals.values())
        numbers = [Column(title, justify="right") for title in ("ms", "share", "runs", "changes")]
        table = Table("pass", *numbers, box=None)
        for name in sorted(totals, key=totals.__getitem__, reverse=True):
            runs, seconds = self.runs[name], totals[name]
            changes = sum(changed for _, changed in runs)
            table.add_row(
                name, f"{1000 * seconds:.1f}", f"{seconds / whole:.0%}", str(len(runs)), str(changes)
            )
        table.add_row("total", f"{1000 * whole:.1f}")
        Console(stderr=True).print(table)
