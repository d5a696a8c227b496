"""Assemble a file into an object or into canonical text, or disassemble a list of bytes.

example:
  jitney mc --filetype=obj hello.s -o hello.o
  echo 'addl $1, (%rdi)' | jitney mc --show-encoding
  echo '0x83 0x07 0x01' | jitney mc --disassemble
"""

from __future__ import annotations

import re
import sys

from jitney import files
from jitney.cli.flags import refuse_terminal
from jitney.cli.main import FAILURE, report
from jitney.errors import Error, ParseError
from jitney.mc.instruction import decode_all
from jitney.mc.listing_streamer import ListingStreamer
from jitney.mc.parsing.parser import ParseErrors, assemble_file
from jitney.mc.parsing.parser import Parser as AssemblyParser
from jitney.object.elf_writer import write_elf
from jitney.targets.instruction_sets import instruction_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from jitney.cli.flags import Parser

_WORD = re.compile(r"#.*|[^\s,\[\]#]+")
_VARIANTS = {"0": "", "1": "intel", "att": "", "intel": "intel"}


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="assembly (default: standard input)"
    )
    parser.add_output()
    parser.add_argument("--mcpu", metavar="CPU", help="for Cpu0: cpu032I, or cpu032II (the default)")
    parser.add_argument("--triple", "--arch", help="x86_64, aarch64, cpu0 or cpu0el (default: this machine)")
    parser.add_argument(
        "--filetype", choices=("asm", "obj"), default="asm", help="what to write (default: asm)"
    )
    parser.add_argument("--disassemble", action="store_true", help="read bytes, written like 0x90 0xc3")
    parser.add_argument(
        "--show-encoding", action="store_true", help="show each instruction's bytes and fixups"
    )
    parser.add_argument("--show-inst", action="store_true", help="show each instruction's operands")
    parser.add_argument("--output-asm-variant", choices=_VARIANTS, help="write AT&T (0) or Intel (1) syntax")
    parser.add_argument(
        "--x86-asm-syntax", choices=("att", "intel"), default="att", help="the syntax to read"
    )


def run(options: Namespace) -> int:
    reads = _VARIANTS[options.x86_asm_syntax]
    writes = _VARIANTS[options.output_asm_variant or options.x86_asm_syntax]
    isa = instruction_set(options.triple, reads or writes)
    isa = isa.for_cpu(options.mcpu) if options.mcpu else isa
    text, name = files.read_text(options.file), files.display_name(options.file)
    if options.disassemble and options.filetype == "obj":
        raise Error("--disassemble writes text, so it cannot be used with --filetype=obj")
    try:
        if options.filetype == "obj":
            refuse_terminal(options, "an object file")
            files.write_output(options.output, write_elf(assemble_file(isa, text, name, reads)))
            return 0
        listing = ListingStreamer(isa, writes, options.show_encoding, options.show_inst)
        if options.disassemble:
            _disassemble(listing, text, name)
        else:
            AssemblyParser(listing, reads).feed(text, name)
    except ParseErrors as failure:
        for error in failure.errors:
            report(error)
        return FAILURE
    files.write_output(options.output, listing.finish())
    return 0


def _disassemble(listing: ListingStreamer, text: str, name: str) -> None:
    def problem(message: str, number: int, column: int) -> ParseError:
        return ParseError(message, file=name, line=number + 1, column=column + 1, text=lines[number])

    lines, data, places = text.split("\n"), bytearray(), []
    for number, line in enumerate(lines):
        for word in _WORD.finditer(line):
            if word[0][0] != "#":
                try:
                    data.append(int(word[0], 0))
                except ValueError:
                    raise problem("expected a byte, such as 0x90", number, word.start()) from None
                places.append((number, word.start()))
    for instruction in decode_all(listing.isa.decoder(), bytes(data)):
        if instruction.valid:
            listing.emit_decoded(instruction)
        else:
            warning = problem("invalid instruction encoding", *places[instruction.address])
            print(f"jitney: warning: {warning}", file=sys.stderr)
