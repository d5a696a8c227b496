"""What a function has become, as text: its IR, its assembly, or the optimizer's remarks beside its source.

Nothing is kept for this while compiling. The function is compiled again, which gives the same code.
"""

from __future__ import annotations

from jitney import targets
from jitney.collector import PausedCollector
from jitney.dispatch.compiling import translate
from jitney.errors import Error
from jitney.frontend.python.remedies import PYTHON_REMEDIES
from jitney.ir import ops
from jitney.ir.module import Module
from jitney.link.memory import LOCK
from jitney.opt.driver import Optimizer
from jitney.targets.compile import compile_text, optimized_closure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FunctionType

    from jitney.dispatch.settings import Settings
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import PyType
    from jitney.ir.module import Global
    from jitney.opt.passes import Remark
    from jitney.report.page import Explanation
    from jitney.report.record import Record


def describe(
    function: FunctionType, settings: Settings, view: str, signatures: Sequence[tuple[PyType, ...]]
) -> str:
    if not signatures:
        raise Error(f"{function.__qualname__} has not been compiled yet", hint="call it first")
    with LOCK, PausedCollector():
        return "\n".join([_describe_one(function, settings, view, tuple(types)) for types in signatures])


def explain(
    function: FunctionType, settings: Settings, signatures: Sequence[tuple[PyType, ...]]
) -> Explanation:
    from jitney.report.page import Explanation

    def records() -> list[Record]:
        from jitney.report.record import record

        found = []
        with LOCK:
            for types in signatures:
                program = translate(function, tuple(types), settings)
                title = _title(program, types)
                found += record(program.module, [program.function], targets.machine(), settings.level, title)
        return found

    return Explanation(describe(function, settings, "remarks", signatures), function.__qualname__, records)


def _title(program: Program, types: Sequence[PyType]) -> str:
    return f"{program.name}({', '.join(map(repr, types))}) -> {program.result}"


def _describe_one(function: FunctionType, settings: Settings, view: str, types: tuple[PyType, ...]) -> str:
    program, machine = translate(function, types, settings), targets.machine()
    module = program.module
    optimizer = Optimizer(module, machine, settings.level, remarks=True, remedies=PYTHON_REMEDIES)
    definitions = list(optimized_closure(optimizer, [program.function]))
    title = _title(program, types)
    if view == "ir":
        return f"; {title}\n{_module_of(module, definitions)}"
    if view == "asm":
        return f"// {title}\n{compile_text(module, definitions, machine, settings.level, annotate=True)}"
    return f"{title}\n{_annotated_source(module, optimizer.remarks or [])}"


def _module_of(original: Module, definitions: Sequence[Global]) -> Module:
    """The definitions, and the declarations that they use."""
    module = Module(original.name)
    module.sources = original.sources
    module.globals = {symbol.name: symbol for symbol in definitions}
    for symbol in definitions:
        for block in getattr(symbol, "blocks", ()):
            for value in (*block.phis, *block.values):
                for arg in value.args:
                    if arg.op is ops.GLOBAL:
                        module.globals.setdefault(arg.name, arg)
    return module


def _annotated_source(module: Module, remarks: Sequence[Remark]) -> str:
    by_line: dict[int, dict[str, int]] = {}
    for remark in remarks:
        notes = by_line.setdefault(remark.where, {})
        text = f"{remark.kind}: {remark.text}" if remark.text else remark.kind
        notes[text] = notes.get(text, 0) + 1
    lines, file = [], None
    for where, notes in sorted(by_line.items()):
        source, number = module.locate(where)
        if source.name != file:
            file = source.name
            lines.append(file)
        lines.append(f"{number:5} | {source.line(number).rstrip()}")
        lines += [f"      |     ^ {text}{f' ({count} times)' * (count > 1)}" for text, count in notes.items()]
    return "\n".join(lines or ["The optimizer has nothing to report."]) + "\n"
