"""Compile LLVM IR to position-independent assembly text or an ELF object, as llc does.

example:
  jitney compile -O2 --filetype=obj prog.ll -o prog.o
"""

from __future__ import annotations

from jitney import targets
from jitney.errors import CompileError
from jitney.files import write_output
from jitney.frontend.llvm.reader import load
from jitney.ir.module import LOCAL_LINKAGES
from jitney.object.elf_writer import write_elf
from jitney.opt.driver import Optimizer
from jitney.targets.compile import compile_object, compile_text, optimized_closure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    from jitney.cli.flags import Parser
    from jitney.ir.module import Global, Module
    from jitney.machine import Machine

_OTHER_SYSTEMS = ("apple", "darwin", "windows", "mingw", "cygwin", "uefi")
_ONLY_IF_USED = (*LOCAL_LINKAGES, "linkonce", "linkonce_odr")


def add_arguments(parser: Parser) -> None:
    parser.add_input("LLVM IR, as text or bitcode")
    parser.add_output()
    parser.add_level()
    parser.add_cpu()
    parser.add_argument(
        "--mtriple", metavar="TRIPLE", help="the machine to compile for (default: the module's)"
    )
    parser.add_argument(
        "--filetype", choices=("asm", "obj"), help="default: obj if the output's name ends in .o, or else asm"
    )


def optimized_definitions(module: Module, machine: Machine, level: int) -> Iterator[Global]:
    """What the module exports, and those of its local symbols that are still used once that is optimized."""
    roots = [
        symbol for symbol in module.globals.values() if symbol.linkage not in _ONLY_IF_USED or module.assembly
    ]
    roots += [function for _, function in module.constructors + module.destructors]
    roots += [symbol for symbol in module.globals.values() if symbol.section]
    return optimized_closure(Optimizer(module, machine, level), roots)


def run(options: Namespace) -> int:
    module = load(options.file)
    triple = options.mtriple or module.triple or targets.host_architecture()
    if any(system in triple for system in _OTHER_SYSTEMS):
        hint = "use a Linux triple, for clang's --target too"
        raise CompileError(f"jitney writes ELF objects for Linux, and no code for {triple}", hint=hint)
    machine = targets.machine(triple, options.mcpu)
    definitions = optimized_definitions(module, machine, options.level)
    if (options.filetype or ("obj" if options.output.endswith(".o") else "asm")) == "obj":
        write_output(
            options.output, write_elf(compile_object(module, definitions, machine, options.level, whole=True))
        )
    else:
        write_output(options.output, compile_text(module, definitions, machine, options.level, whole=True))
    return 0
