"""Write one web page that shows what the compiler did: source, IR and assembly, each pass, the flow graph.

FILE is LLVM IR, as text or bitcode, or a Python script. A script is run, with the ARGs, so that its
@jitney.jit functions are called and their argument types are known.

example:
  jitney explain kernels.py:blur -o blur.html
"""

from __future__ import annotations

import gc
import os
import sys
from contextlib import redirect_stdout
from difflib import get_close_matches
from traceback import extract_tb
from types import ModuleType
from typing import TYPE_CHECKING, TextIO

from jitney import targets
from jitney.cli.flags import refuse_terminal
from jitney.cli.machine import chosen_machine
from jitney.errors import Error
from jitney.files import display_name, read_bytes, write_output
from jitney.frontend.llvm.reader import load, parse
from jitney.report.page import render
from jitney.report.record import record

if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Collection

    from jitney.cli.flags import Parser
    from jitney.report.record import Record

_MOST_INSTRUCTIONS = 50_000  # on one page, unless they are all in the function that was asked for
_HOW_TO_CALL = "decorate it with @jitney.jit and call it from Python, so that its argument types are known"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE[:FUNCTION]", help="default: every function in the file")
    parser.add_argument(
        "arguments", nargs="*", metavar="ARG", help="for a Python script; put -- before its flags"
    )
    parser.add_output()
    parser.add_level()
    parser.add_cpu()


def run(options: Namespace) -> int:
    refuse_terminal(options, "the page")
    path, name = options.file, ""
    if ":" in path and not os.path.exists(path):
        path, _, name = path.rpartition(":")
    records = (
        _explain_script(path, name, options) if path.endswith(".py") else _explain_module(path, name, options)
    )
    write_output(options.output, render(os.path.basename(options.file), records))
    return 0


def _check_name(path: str, name: str, known: Collection[str], what: str, hint: str) -> None:
    if not known:
        raise Error(f"there is no {what} to explain", file=display_name(path), hint=hint)
    if name and name not in known:
        closest = ", ".join(get_close_matches(name, known, 5, 0))
        raise Error(
            f"there is no {what} {name!r}", file=display_name(path), hint=f"the closest are {closest}"
        )


def _explain_module(path: str, name: str, options: Namespace) -> list[Record]:
    module = load(path)
    if not any(source.text for source in module.sources):  # bitcode has no lines to show
        module = parse(str(module), display_name(path))
    defined = {function.name: function for function in module.functions() if function.is_defined}
    _check_name(path, name, defined, "function", "the module only declares functions")
    roots = [defined[name]] if name else list(defined.values())
    if not name and sum(root.size_hint or root.instruction_count() for root in roots) > _MOST_INSTRUCTIONS:
        message = f"the module has over {_MOST_INSTRUCTIONS:,} instructions, too many for one page"
        raise Error(message, file=display_name(path), hint=f"name one function, as in {path}:{roots[0].name}")
    is_foreign = targets.architecture(module.triple) != targets.host_architecture()
    return record(
        module, roots, chosen_machine(module.triple if is_foreign else None, options), options.level
    )


def _explain_script(path: str, name: str, options: Namespace) -> list[Record]:
    from jitney.dispatch.dispatcher import Dispatcher

    if options.mcpu or options.mattr or options.level != 2:
        raise Error(
            "-O, --mcpu and --mattr apply only to LLVM IR", hint="a function's own opt= sets its level"
        )
    namespace = _run_script(path, options.arguments, sys.stderr if options.output == "-" else sys.stdout)
    jitted = [each for each in gc.get_objects() if type(each) is Dispatcher]
    ours = [each for each in jitted if each.py_func.__code__.co_filename == path or each.__name__ == name]
    called = [each for each in ours if each.signatures]
    called.sort(key=lambda each: each.py_func.__code__.co_firstlineno)
    names = dict.fromkeys(each.__name__ for each in called)
    if name in namespace and name not in names:
        raise Error(f"the script never calls {name} as a jitted function", file=path, hint=_HOW_TO_CALL)
    _check_name(path, name, names, "jitted function", _HOW_TO_CALL)
    return [found for each in called if name in ("", each.__name__) for found in each.explain().records()]


def _run_script(path: str, arguments: list[str], output: TextIO) -> dict[str, object]:
    """Run it as `python` would. Returns its globals, which keep its functions alive."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    sys.argv = [path, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        with redirect_stdout(output):
            exec(compile(read_bytes(path), path, "exec"), vars(module))
    except SystemExit as ending:
        if ending.code:
            raise Error(f"the script exited with {ending.code!r}", file=path) from None
    except SyntaxError as error:
        raise Error(
            error.msg, file=path, line=error.lineno or 0, column=error.offset or 0, text=error.text or ""
        ) from None
    except Error:
        raise
    except Exception as error:
        frame = [frame for frame in extract_tb(error.__traceback__) if frame.filename == path][-1]
        message = f"the script raised {type(error).__name__}: {error}"
        raise Error(message, file=path, line=frame.lineno or 0, text=frame.line or "") from None
    return vars(module)
