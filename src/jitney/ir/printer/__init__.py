"""Prints the IR as LLVM 19 text, which LLVM's tools accept and jitney's reader turns back into the same IR.

This file prints modules and their data; `body.py` prints functions.
"""

from __future__ import annotations

from jitney.ir.module import Alias, Function, Variable
from jitney.ir.printer.body import FunctionPrinter, Needs, declaration, placement, qualifiers
from jitney.ir.printer.spelling import constant_text, identifier, quoted
from jitney.ir.types import I8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Global, Module, Reference
    from jitney.ir.types import Type
    from jitney.ir.values import Value


def function_lines(function: Function) -> list[tuple[str, Value | None]]:
    """The lines of a function, each with the instruction that it shows, if any."""
    if not function.read().blocks:
        return [(declaration(function), None)]
    return FunctionPrinter(function, Needs()).lines()


def print_function(function: Function) -> str:
    """The function alone, without the declarations and metadata that it refers to."""
    return "".join([line + "\n" for line, _ in function_lines(function)])


def print_module(module: Module) -> str:
    needs = Needs()
    functions = [function.read() for function in module.functions()]
    printers = [FunctionPrinter(function, needs) for function in functions if function.blocks]
    bodies = ["\n".join([line for line, _ in printer.lines()]) for printer in printers]
    data = [_data(symbol, needs) for symbol in module.globals.values() if not isinstance(symbol, Function)]
    for name, entries in (("global_ctors", module.constructors), ("global_dtors", module.destructors)):
        rows = [f"{{ i32 {rank}, ptr {needs.symbol(function)}, ptr null }}" for rank, function in entries]
        data += _special_list(name, "{ i32, ptr, ptr }", rows)
    data += _special_list("used", "ptr", [needs.symbol(symbol) for symbol in module.retained])

    declarations = {name: text for name, text in needs.declarations.items() if name not in module.globals}
    for symbol in (*needs.symbols.values(), *functions):
        known = module.globals.get(symbol.name)
        if isinstance(symbol, Function) and (known is None or (known is symbol and not symbol.blocks)):
            declarations[symbol.name] = declaration(symbol)
        elif known is None:
            data.append(_outside_data(symbol))

    head = [f"target triple = {quoted(module.triple)}"] if module.triple else []
    head += [f"module asm {quoted(line)}" for line in module.assembly.splitlines()]
    comdats = dict.fromkeys([symbol.comdat for symbol in module.globals.values() if symbol.is_defined])
    sections = [
        "\n".join(head),
        "\n".join([f"${identifier(name)} = comdat any" for name in comdats if name]),
        "\n".join(data),
        *bodies,
        *needs.definitions.values(),
        "\n".join([declarations[name] for name in sorted(declarations)]),
        "\n".join([f"!{number} = {node}" for node, number in needs.nodes.items()]),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _special_list(name: str, type: str, rows: list[str]) -> list[str]:
    members = ", ".join([f"{type} {row}" for row in rows])
    return [f"@llvm.{name} = appending global [{len(rows)} x {type}] [{members}]"] if rows else []


def _outside_data(symbol: Global) -> str:
    type = symbol.value_type if isinstance(symbol, Variable) else I8
    return f"@{identifier(symbol.name)} ={qualifiers(symbol, False)} global {type}, align 1"


def _data(symbol: Global, needs: Needs) -> str:
    head = f"@{identifier(symbol.name)} ="
    if isinstance(symbol, Alias):
        return (
            f"{head}{qualifiers(symbol, True)} alias i8, ptr {_address(symbol.target, symbol.offset, needs)}"
        )
    if not isinstance(symbol, Variable):
        return _outside_data(symbol)
    content = str(symbol.value_type) if symbol.data is None else _initializer(symbol, symbol.data, needs)
    kind = "constant" if symbol.is_constant else "global"
    return f"{head}{qualifiers(symbol, symbol.data is not None)} {kind} {content}{placement(symbol, ',')}"


def _address(target: Global, offset: int, needs: Needs) -> str:
    name = needs.symbol(target)
    return f"getelementptr (i8, ptr {name}, i64 {offset})" if offset else name


def _initializer(variable: Variable, data: bytes, needs: Needs) -> str:
    """Numbers and arrays of them keep their type. All else is shown as the bytes and addresses that it is."""
    type = variable.value_type
    if not variable.references and type.size == variable.size:
        if not any(data):
            return f"{type} {constant_text(type, 0) if type.mask else 'zeroinitializer'}"
        if type.element.mask and not type.is_vector and type.element is not I8:
            return f"{type} {_numbers(type, data.ljust(type.size, bytes(1)))}"
    parts: list[tuple[str, str]] = []
    start = 0
    for reference in variable.references:
        parts += _bytes(data, start, reference.offset)
        parts.append(_reference(reference, needs))
        start = reference.offset + reference.size
    parts += _bytes(data, start, variable.size)
    if len(parts) == 1:
        return " ".join(parts[0])
    return f"<{{ {', '.join([type for type, _ in parts])} }}> <{{ {', '.join(map(' '.join, parts))} }}>"


def _numbers(type: Type, data: bytes) -> str:
    size, mask = type.element.size, type.element.mask
    numbers = [int.from_bytes(data[at : at + size], "little") & mask for at in range(0, len(data), size)]
    return constant_text(type, numbers if type.is_array else numbers[0])


def _bytes(data: bytes, start: int, end: int) -> list[tuple[str, str]]:
    given = data[start:end].rstrip(b"\0")
    zeros = end - start - len(given)
    if given and zeros < 16:
        given, zeros = given + bytes(zeros), 0
    parts = [(f"[{len(given)} x i8]", "c" + quoted(given))] if given else []
    return [*parts, (f"[{zeros} x i8]", "zeroinitializer")] if zeros else parts


def _reference(reference: Reference, needs: Needs) -> tuple[str, str]:
    text = _address(reference.target, reference.addend, needs)
    if reference.minus is None and reference.size == 8:
        return "ptr", text
    text = f"ptrtoint (ptr {text} to i64)"
    if reference.minus is not None:
        text = f"sub (i64 {text}, i64 ptrtoint (ptr {needs.symbol(reference.minus)} to i64))"
    type = f"i{reference.size * 8}"
    return type, text if reference.size == 8 else f"trunc (i64 {text} to {type})"
