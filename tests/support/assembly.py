"""Assemble with jitney and with llvm-mc, and reduce objects to what must be equal."""

from jitney.mc.parsing.parser import Parser, assemble_file
from jitney.mc.text_streamer import TextStreamer
from jitney.object import elf, model
from jitney.object.elf_writer import write_elf
from jitney.object.reader import read_object
from jitney.targets.instruction_sets import instruction_set
from tests.support.oracles import run_tool

ADDRESS_SIGNIFICANCE = 0x6FFF4C03  # a hint for LLVM's linker, which jitney does not write
BOOKKEEPING = (elf.SYMTAB, elf.STRTAB, elf.RELA, elf.REL, elf.GROUP, ADDRESS_SIGNIFICANCE)


def summary(data):
    """The sections, relocations and symbols of an ELF object, whatever their order in the file."""
    obj = read_object(data)
    found = {
        (section.name, section.group): (
            (section.kind, section.flags, section.alignment, section.entry_size, section.size),
            bytes(section.data).hex(),
            sorted((r.offset, r.kind, r.symbol.name, r.addend) for r in section.relocations),
        )
        for section in obj.sections
        if section.kind not in BOOKKEEPING
    }
    found["symbols"] = sorted(
        (s.name, s.section.name if s.section else "", s.value, s.size, s.binding, s.kind, s.visibility)
        for s in obj.symbols
        if s.kind != model.SECTION and not s.name.startswith(("$x", "$d"))  # Arm's marks for code and data
    )
    return found


def text_section(data):
    return next(section for section in read_object(data).sections if section.name == ".text")


def jitney_object(text, triple="x86_64", syntax=""):
    return write_elf(assemble_file(instruction_set(triple), text, "test.s", syntax))


def llvm_object(text, triple="x86_64"):
    features = ["--mattr=+all"] * (triple == "aarch64")
    return run_tool(
        "llvm-mc-19",
        f"--triple={triple}-linux-gnu",
        *features,
        "--filetype=obj",
        "-o",
        "-",
        stdin=text.encode(errors="surrogateescape"),
    )


def reprinted(text, triple="x86_64", syntax=""):
    streamer = TextStreamer(instruction_set(triple), syntax)
    Parser(streamer).feed(text)
    return streamer.finish()
