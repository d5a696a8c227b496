"""Show the code, symbols, relocations and sections of objects, executables, shared libraries and archives.

example:
  jitney objdump -d -r hello.o
  jitney objdump -M intel --disassemble-symbols=main hello
"""

from __future__ import annotations

import sys
from itertools import islice

from jitney import files
from jitney.errors import Error
from jitney.mc.objdump.disassembly import Disassembly
from jitney.mc.objdump.dump import Dump
from jitney.object.reader import read_objects
from jitney.targets import part
from jitney.targets.instruction_sets import instruction_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    from jitney.cli.flags import Parser
    from jitney.object.model import ObjectFile


def add_arguments(parser: Parser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="a file to show, or - for standard input")
    parser.add_argument("-d", "--disassemble", action="store_true", help="show the code")
    parser.add_argument("-r", "--reloc", action="store_true", help="show the relocations")
    parser.add_argument("-t", "--syms", action="store_true", help="show the symbols")
    parser.add_argument("-h", "--section-headers", "--headers", action="store_true", help="list the sections")
    parser.add_argument("-s", "--full-contents", action="store_true", help="show the bytes of each section")
    parser.add_argument(
        "--disassemble-symbols", metavar="A,B", action="append", default=[], help="show only this code"
    )
    parser.add_argument("--no-show-raw-insn", action="store_true", help="leave out the bytes of instructions")
    parser.add_argument("-M", "--x86-asm-syntax", dest="syntax", choices=("att", "intel"), help="the syntax")


def run(options: Namespace) -> int:
    wanted = [name for names in options.disassemble_symbols for name in names.split(",") if name]
    options.disassemble |= bool(wanted)
    if not any(
        (options.disassemble, options.reloc, options.syms, options.section_headers, options.full_contents)
    ):
        raise Error("nothing was asked for", hint="give at least one of -d, -r, -t, -h and -s")
    missing = set(wanted)
    for path in options.files:
        for obj in read_objects(files.read_bytes(path), files.display_name(path)):
            lines = _lines(obj, options, wanted, missing)
            while chunk := list(islice(lines, 1000)):
                sys.stdout.buffer.write(files.encode_text("\n".join(chunk) + "\n"))
    if missing:
        raise Error(f"there is no symbol {', '.join(sorted(missing))}", hint="-t lists the symbols")
    return 0


def _lines(obj: ObjectFile, options: Namespace, wanted: list[str], missing: set[str]) -> Iterator[str]:
    variant = options.syntax if options.syntax == "intel" else ""
    rules = part(obj.arch, "relocations").RULES if options.reloc else {}
    dump = Dump(obj, instruction_set(obj.arch, variant), {kind: rule.name for kind, rule in rules.items()})
    yield from dump.title()
    if options.section_headers:
        yield from dump.headers()
    if options.syms:
        yield from dump.symbols()
    if options.reloc and not options.disassemble:
        yield from dump.relocations()
    if options.full_contents:
        yield from dump.contents()
    if options.disassemble:
        disassembly = Disassembly(dump, variant, not options.no_show_raw_insn, options.reloc)
        missing -= {name for name in wanted if disassembly.has_symbol(name)}
        yield from disassembly.lines(wanted)
