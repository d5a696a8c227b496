"""Run a program that is given as LLVM IR, in text or bitcode, as lli does.

The words after FILE are the program's arguments, and the program's exit status is jitney's.

example:
  clang -O2 -S -emit-llvm hello.c && jitney run hello.ll world
"""

from __future__ import annotations

import argparse
import ctypes
import os
import sys

from jitney import files, libc
from jitney.cli.allocators import export_allocators
from jitney.cli.flags import input_path
from jitney.cli.machine import chosen_machine
from jitney.cli.progress import make_monitor
from jitney.engine import program
from jitney.engine.lazy.resolver import die, hold_signals
from jitney.engine.modules import ModuleUnit, follow_aliases
from jitney.engine.session import HOT_CALLS, Session
from jitney.errors import CompileError, Error, LinkError
from jitney.frontend.llvm.reader import parse
from jitney.ir.attributes import Signature
from jitney.ir.module import Function, Global
from jitney.ir.types import I32, PTR, VOID
from jitney.link import tools
from jitney.link.memory import LOCK, MemoryManager
from jitney.object.archive import is_archive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.cli.flags import Parser
    from jitney.engine.builds import Monitor
    from jitney.engine.host import Host

_KINDS = {"mcjit": "module", "orc": "module", "orc-lazy": "lazy"}
_SIGNALLED = 128  # a shell adds this to the number of a fatal signal


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    parser.add_level()
    add(
        "--jit-kind",
        choices=_KINDS,
        default="orc-lazy",
        help="orc-lazy (the default) compiles each function at its "
        "first call; the others compile whole modules",
    )
    add(
        "--disable-lazy-compilation",
        action="store_const",
        dest="jit_kind",
        const="orc",
        help="the same as --jit-kind=orc",
    )
    add("--force-interpreter", action="store_true", help="interpret instead of compiling")
    add("--tiered", action="store_true", help="compile quickly first, and optimize what proves hot")
    add(
        "--remote",
        "--remote-mcjit",
        action="store_true",
        help="run in a child process, and report its crash",
    )
    add("--entry-function", metavar="NAME", default="main", help="the function to run (default: main)")
    add("--fake-argv0", metavar="NAME", help="the program's own name, as it sees it (default: FILE)")
    add("--extra-module", metavar="FILE", action="append", default=[], help="more IR to link")
    add(
        "--extra-object",
        metavar="FILE",
        action="append",
        default=[],
        help="an object file or archive to link",
    )
    add("--extra-archive", metavar="FILE", action="append", dest="extra_object", help="the same")
    add("--load", "--dlopen", metavar="LIBRARY", action="append", default=[], help="a shared library to load")
    add("--object-cache-dir", metavar="DIR", help="keep compiled code in this folder")
    add("--mtriple", "--march", metavar="TRIPLE", help="take the modules to be for this machine")
    parser.add_cpu()
    parser.add_relocation_model()
    add("--perf", action="store_true", help="write a map of compiled functions for perf")
    add("--stats", action="store_true", help="print what was compiled, at the end")
    parser.add_input("LLVM IR")
    add("arguments", metavar="ARG", nargs=argparse.REMAINDER, help="the program's arguments")


def run(options: argparse.Namespace) -> int:
    if options.force_interpreter and options.remote:
        raise Error("--remote runs compiled code", hint="leave out --force-interpreter")
    options.file = input_path(options)
    program.restore_environment()
    if options.perf:
        tools.ask_for_perf_map()
    session = _load(options)
    with session.host.lock, LOCK:
        address, status_mask = _entry_point(session, options.entry_function, options.file)
    arguments = [os.fsencode(word) for word in (options.fake_argv0 or options.file, *options.arguments)]
    session.lifetimes.arguments = arguments
    if options.remote:
        return _run_remotely(session, address, arguments, status_mask, options.stats)
    # The callback must outlive `exit`, and this frame does.
    at_exit = ctypes.CFUNCTYPE(None)(lambda: _print_statistics(session.monitor))
    if options.stats:
        libc.quick["__cxa_atexit"](at_exit, None, None)
    program.become_program()
    if session.hazards.sets_handlers:
        hold_signals()
    try:
        session.lifetimes.initialize()
        program.run_main(_main_at(session, address), arguments, status_mask)
    except Error as error:  # Python must not shut down, as the program's exit handlers would run after that
        die(error)


def _main_at(session: Session, address: int) -> Callable[[int, int, int], int | None]:
    interpreter = session.interpreter
    if interpreter is None:
        return program.native_main(address)
    return lambda *arguments: interpreter.call(address, Signature(I32, [I32, PTR, PTR]), list(arguments))


def _load(options: argparse.Namespace) -> Session:
    objects = [(files.read_bytes(path), files.display_name(path)) for path in options.extra_object]
    kind = "interpreter" if options.force_interpreter else _KINDS[options.jit_kind]
    cache = None
    if options.object_cache_dir:
        from jitney.engine.cache import FolderCache

        cache = FolderCache(options.object_cache_dir)
        try:
            os.makedirs(cache.folder, mode=0o700, exist_ok=True)
        except OSError as error:
            raise Error(f"cannot make the cache's folder: {error.strerror}", file=cache.folder) from None
    machine = chosen_machine(None, options)
    hot_calls = HOT_CALLS if options.tiered and kind == "lazy" and not options.remote else 0
    host = _make_host(options.remote, objects)
    session = Session(
        host, machine, kind, options.level, cache=cache, hot_calls=hot_calls, monitor=make_monitor()
    )
    for path in (options.file, *options.extra_module):
        source = files.read_bytes(path)
        module = parse(source, files.display_name(path))
        module.triple = options.mtriple or module.triple
        session.add(ModuleUnit(session, module, source))
    for data, name in objects:
        (session.outside.add_archive if is_archive(data) else session.outside.add_object)(data, name)
    # Another library's constructors would call the operators under the loader's lock, which compiling needs.
    if all("libstdc++" in library for library in options.load):
        export_allocators(session)
    for library in options.load:
        session.memory.load_library(library)
    return session


def _make_host(is_remote: bool, objects: list[tuple[bytes, str]]) -> Host:
    low = False
    if objects:
        from jitney.link.linker import needs_low_addresses
        from jitney.object.reader import read_objects

        low = any(needs_low_addresses(obj) for file in objects for obj in read_objects(*file))
    if is_remote:
        from jitney.engine.remote.parent import RemoteHost

        return RemoteHost(low)
    return program.ProgramHost(MemoryManager(low_addresses=low))


def _entry_point(session: Session, name: str, file: str) -> tuple[int, int]:
    """Its address, and the bits of its result that make the exit status."""
    try:
        binding = session.search(name)
    except LinkError:
        hint = "name the function to run with --entry-function"
        raise LinkError(f"there is no function {name!r}", file=files.display_name(file), hint=hint) from None
    assert binding.chosen is not None
    symbol, status_mask = binding.chosen.symbol, 0xFF
    if isinstance(symbol, Global):
        status_mask &= _check_entry_type(follow_aliases(symbol)[0], binding.chosen.unit.name)
    session.finalize(list(session.units))
    address = session.locator.locate(binding)
    assert isinstance(address, int)
    if binding.entry:
        session.locator.resolve(binding.entry)
    session.hazards.settle()
    session.memory.finalize()
    return address, status_mask


def _check_entry_type(symbol: Global, file: str) -> int:
    if isinstance(symbol, Function):
        result, parameters = symbol.signature.result, symbol.signature.params
        are_right = all(type.is_int if index == 0 else type.is_ptr for index, type in enumerate(parameters))
        if are_right and len(parameters) <= 3 and (result.is_int or result is VOID):
            return result.mask
    raise CompileError(
        f"@{symbol.name} cannot be run as a program",
        file=file,
        hint="it must return an integer or nothing, and take no more than (i32 argc, ptr argv, ptr envp)",
    )


def _run_remotely(
    session: Session, address: int, arguments: list[bytes], status_mask: int, stats: bool
) -> int:
    from jitney.cli.main import report
    from jitney.engine.remote.parent import ChildEnded, RemoteMemory

    assert isinstance(session.memory, RemoteMemory)
    try:
        session.memory.ask("become_program")
        session.lifetimes.initialize()
        session.memory.ask("run_main", address, arguments, status_mask)
    except ChildEnded as ended:
        if ended.status < 0:
            report(ended)
        if stats:
            _print_statistics(session.monitor)
        return ended.status if ended.status >= 0 else _SIGNALLED - ended.status
    raise AssertionError("the program outlived its exit")


def _print_statistics(monitor: Monitor) -> None:
    rows = {
        "functions compiled": f"{monitor.functions_compiled:,}",
        "compile time": f"{monitor.compile_seconds:.3f} s",
        "machine code": f"{monitor.code_bytes:,} bytes",
    }
    if monitor.cache_hits or monitor.cache_misses:
        rows |= {"cache hits": f"{monitor.cache_hits:,}", "cache misses": f"{monitor.cache_misses:,}"}
    print(
        *(f"jitney: {name + ':':<20}{value}" for name, value in rows.items()),
        sep="\n",
        file=sys.stderr,
        flush=True,
    )
