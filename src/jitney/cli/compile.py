"""Compile LLVM IR to position-independent assembly text or an ELF object, as llc does.

example:
  jitney compile -O2 --filetype=obj prog.ll -o prog.o
"""

from __future__ import annotations

from jitney import targets
from jitney.cli.flags import input_path, refuse_terminal
from jitney.cli.machine import chosen_machine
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
        "--mtriple", "--march", metavar="TRIPLE", help="the machine to compile for (default: the module's)"
    )
    parser.add_relocation_model()
    parser.add_argument(
        "--x86-asm-syntax", choices=("att", "intel"), help="the syntax to write (default: att)"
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
    roots += module.retained
    return optimized_closure(Optimizer(module, machine, level), roots)


def run(options: Namespace) -> int:
    module = load(input_path(options))
    triple = options.mtriple or module.triple or targets.host_architecture()
    if any(system in triple for system in _OTHER_SYSTEMS):
        hint = "use a Linux triple, for clang's --target too"
        raise CompileError(f"jitney writes ELF objects for Linux, and no code for {triple}", hint=hint)
    machine = chosen_machine(triple, options)
    definitions = optimized_definitions(module, machine, options.level)
    if (options.filetype or ("obj" if options.output.endswith(".o") else "asm")) == "obj":
        refuse_terminal(options, "an object file")
        obj = compile_object(module, definitions, machine, options.level, whole=True)
        write_output(options.output, write_elf(obj))
    else:
        variant = "intel" if options.x86_asm_syntax == "intel" and machine.arch == "x86_64" else ""
        text = compile_text(module, definitions, machine, options.level, whole=True, variant=variant)
        write_output(options.output, text)
    return 0
