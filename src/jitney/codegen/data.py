"""Write a module's variables, aliases and lists of constructors."""

from __future__ import annotations

from jitney.ir.module import Alias, Function
from jitney.mc.operands import Expression
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.symbols import Symbols
    from jitney.ir.module import Global, Variable

_DEFAULT_PRIORITY = 65535


def write_variable(symbols: Symbols, variable: Variable) -> None:
    streamer, data = symbols.streamer, variable.data or b""
    label = symbols.declare(variable, model.TLS if variable.thread_local else model.DATA)
    align = max(variable.align, 1)
    if variable.linkage == "common":
        streamer.common(label, max(variable.size, 1), align)
        return
    is_zero = not variable.references and data.count(0) == len(data)
    if variable.section and not variable.thread_local:
        writable = variable.references or not variable.is_constant
        streamer.section(variable.section, flags=model.ALLOC | (model.WRITE if writable else 0))
    else:
        symbols.enter_section(_usual_section(variable, is_zero), variable)
    streamer.align(align)
    streamer.bind(label)
    done = 0
    for reference in variable.references:
        _write_bytes(symbols, data, done, reference.offset)
        minus = symbols.label(reference.minus) if reference.minus else None
        streamer.emit_value(
            Expression(symbols.label(reference.target), reference.addend, minus=minus), reference.size
        )
        done = reference.offset + reference.size
    _write_bytes(symbols, b"" if is_zero else data, done, max(variable.size, 1))
    streamer.set_size(label, variable.size)


def _usual_section(variable: Variable, is_zero: bool) -> str:
    if variable.thread_local:
        return ".tbss" if is_zero else ".tdata"
    if variable.is_constant and not (is_zero and variable.size > 4096):
        return ".data.rel.ro" if variable.references else ".rodata"
    return ".bss" if is_zero else ".data"


def _write_bytes(symbols: Symbols, data: bytes, start: int, end: int) -> None:
    given = data[start:end]
    if given:
        symbols.streamer.emit_bytes(given)
    if end - start > len(given):
        symbols.streamer.emit_zeros(end - start - len(given))


def write_alias(symbols: Symbols, alias: Alias) -> None:
    target, offset = alias.target, alias.offset
    while isinstance(target, Alias):
        offset += target.offset
        target = target.target
    kind = (
        model.FUNCTION if isinstance(target, Function) else model.TLS if target.thread_local else model.DATA
    )
    symbols.streamer.assign(symbols.declare(alias, kind), Expression(symbols.label(target), offset))


def write_function_list(symbols: Symbols, section: str, functions: list[tuple[int, Global]]) -> None:
    """`.init_array` or `.fini_array`."""
    for priority, function in functions:
        symbols.streamer.section(section if priority == _DEFAULT_PRIORITY else f"{section}.{priority}")
        symbols.streamer.align(8)
        symbols.streamer.emit_value(symbols.label(function), 8)
