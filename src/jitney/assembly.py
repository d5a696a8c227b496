"""Assemble and disassemble from Python, and call assembly text as a function."""

from __future__ import annotations

from jitney.errors import Error
from jitney.mc.instruction import decode_all
from jitney.mc.operands import Memory, Register
from jitney.targets.instruction_sets import instruction_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from jitney.mc.instruction import Instruction as Decoded
    from jitney.mc.printer import Printer
    from jitney.object.model import ObjectFile

__all__ = ["Instruction", "Memory", "Register", "asm_function", "assemble", "assemble_object", "disassemble"]


class Instruction:
    """One instruction of a disassembly. `str` gives its text."""

    __slots__ = ("address", "bytes", "mnemonic", "operands", "target", "valid", "text")

    def __init__(self, decoded: Decoded, printer: Printer) -> None:
        self.address = decoded.address
        self.bytes = decoded.data
        self.mnemonic = decoded.mnemonic  # the same in every syntax
        self.operands = decoded.operands  # the destination first
        self.target = decoded.target  # where a relative branch goes, or None
        self.valid = decoded.form is not None
        self.text = " ".join(printer.decoded(decoded).split()) if self.valid else decoded.mnemonic

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Instruction {self.address:#x}: {self.text}>"


def disassemble(
    code: bytes | bytearray | memoryview, *, address: int = 0, triple: str | None = None, syntax: str = ""
) -> list[Instruction]:
    """The instructions in `code`, which is loaded at `address`. Bytes that are none give invalid ones."""
    isa = instruction_set(triple, syntax)
    printer = isa.printer(syntax)
    return [
        Instruction(decoded, printer)
        for decoded in decode_all(isa.decoder(), bytes(memoryview(code)), address)
    ]


def assemble(
    text: str,
    *,
    address: int = 0,
    symbols: Mapping[str, int] | None = None,
    triple: str | None = None,
    syntax: str = "",
) -> bytes:
    """Machine code that is ready to run at `address`. `symbols` gives the addresses of undefined names."""
    from jitney.targets.flat import link_flat

    return bytes(link_flat([_object(text, triple, syntax)], instruction_set(triple), address, symbols)[0])


def assemble_object(text: str, *, triple: str | None = None, syntax: str = "") -> bytes:
    """An ELF object, for the system's linker or for `Engine.add_object`."""
    from jitney.object.elf_writer import write_elf

    return write_elf(_object(text, triple, syntax))


def asm_function(text: str, signature: str, *, syntax: str = "") -> Callable[..., Any]:
    """A callable that runs assembly text. `signature` is as in LLVM IR, such as "i64 @add(i64, i64)".

    The function starts at the label of that name or, if there is none, at the start of the code.
    """
    from jitney.engine.engine import Engine
    from jitney.frontend.llvm.reader import parse
    from jitney.object import model
    from jitney.object.elf_writer import write_elf

    if "@" not in signature:
        raise Error(
            f"the signature {signature!r} names no function", hint="write it like 'i64 @add(i64, i64)'"
        )
    module = parse(f"declare {signature}", "<signature>")
    name = next(iter(module.globals))
    obj = _object(text, None, syntax)
    entry = next((symbol for symbol in obj.symbols if symbol.name == name and symbol.section), None)
    if entry is None:
        if not obj.sections[0].size or any(
            symbol.binding and symbol.section is obj.sections[0] for symbol in obj.symbols
        ):
            raise Error(f"the assembly text defines no label {name!r}")
        entry = model.Symbol(name, obj.sections[0])
        obj.symbols.append(entry)
    entry.binding, entry.kind = model.GLOBAL, model.FUNCTION
    engine = Engine()
    engine.add_object(write_elf(obj))
    engine.add_module(module)
    return engine.function(name)


def _object(text: str, triple: str | None, syntax: str) -> ObjectFile:
    from jitney.mc.parsing.parser import assemble_file

    if not isinstance(text, str):
        raise TypeError(f"assembly text must be a str, not {type(text).__name__}")
    return assemble_file(instruction_set(triple, syntax), text, "<string>", syntax)
