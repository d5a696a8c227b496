"""`jitney COMMAND ...`: find the subcommand, run it, and turn its errors into messages.

A subcommand is a module beside this one. Its docstring is its help and ends with an example; it has
`add_arguments(parser)` and `run(options)`, which returns the exit status.
"""

from __future__ import annotations

import gc
import io
import os
import sys

import jitney
from jitney.errors import Error

COMMANDS = {
    "run": "run LLVM IR, like lli",
    "opt": "optimize LLVM IR and print it, like opt -S",
    "compile": "compile LLVM IR to assembly or an object file, like llc",
    "mc": "assemble or disassemble, like llvm-mc",
    "objdump": "show what an object file holds, like llvm-objdump",
    "explain": "write a web page that shows what the compiler did",
    "cache": "show or clear the cache of compiled code",
}

_VERSION_FLAGS = ("-version", "--version")
_UNCOLLECTED_OBJECTS, _YOUNG_OBJECTS = 1_000_000, 10_000  # a million take about 130 MB

FAILURE, BAD_USAGE = 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(arguments: list[str] | None = None) -> int:
    try:
        if arguments is None:  # the process is ours
            _put_off_collecting()
            _adopt_streams()
        status = _dispatch(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
        return status
    except Error as error:
        report(error)
        return FAILURE
    except MemoryError:
        report("out of memory")
        return FAILURE
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except OSError as error:  # commands report what goes wrong with their files, so this is mostly a `print`
        _discard_output()
        report(Error(error.strerror or str(error), file=str(error.filename or "")))
        return FAILURE


def _discard_output() -> None:
    """Python flushes again as it exits, and would complain."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())


def _adopt_streams() -> None:
    """Stand in for the streams that were closed when the process began, and let any file name be printed."""
    if not sys.stdout:
        sys.stdout = io.StringIO()
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")
    sys.stderr = sys.stderr or io.StringIO()


def report(problem: Error | str) -> None:
    """Print an error, in colour if a person is looking."""
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    label = "\x1b[1;31merror:\x1b[0m" if colour else "error:"
    print(f"jitney: {label} {problem}", file=sys.stderr, flush=True)


def _put_off_collecting() -> None:
    """Trade a bounded amount of memory for time: most commands end before any garbage is collected."""

    def start_collecting(phase: str, details: object) -> None:
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS, 500)  # what survives is mostly the module, so seldom look again
        gc.callbacks.remove(start_collecting)

    gc.callbacks.append(start_collecting)
    gc.set_threshold(_UNCOLLECTED_OBJECTS)


def _dispatch(words: list[str]) -> int:
    if not words:
        print(_overview(), file=sys.stderr)
        return BAD_USAGE
    name, *rest = words
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("-h", "-help", "--help", "help"):
        print(_overview())
        return 0
    if name in _VERSION_FLAGS or (name in COMMANDS and rest and rest[0] in _VERSION_FLAGS):
        print(f"jitney {jitney.__version__}")
        return 0
    if name not in COMMANDS:
        report(Error(f"there is no command {name!r}", hint=_suggestion(name)))
        return BAD_USAGE
    return _run_command(name, rest)


def _run_command(name: str, words: list[str]) -> int:
    from jitney.cli.flags import Parser

    command = __import__(f"jitney.cli.{name}", fromlist=["run"])
    parser = Parser(f"jitney {name}", command.__doc__ or "")
    command.add_arguments(parser)
    try:
        options = parser.parse(words)
    except SystemExit as stop:  # after --help or a bad flag
        return int(stop.code or 0)
    return int(command.run(options))


def _suggestion(word: str) -> str:
    import difflib

    if os.path.isfile(word):
        return f"to run this file: jitney run {word}"
    close = difflib.get_close_matches(word, COMMANDS, n=1)
    return f"did you mean `jitney {close[0]}`?" if close else f"the commands are {', '.join(COMMANDS)}"


def _overview() -> str:
    commands = "\n".join(f"  {name:<9} {summary}" for name, summary in COMMANDS.items())
    return (
        "usage: jitney COMMAND [flags] ...\n       jitney --version\n\n"
        f"commands:\n{commands}\n\n"
        "example:\n  clang -O2 -S -emit-llvm hello.c && jitney run hello.ll\n\n"
        "`jitney COMMAND --help` describes a command."
    )
