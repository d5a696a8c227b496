"""Flag parsing that all subcommands share: `argparse`, with one dash or two as in LLVM's tools."""

from __future__ import annotations

import argparse
import os
import sys

from jitney.cli.main import BAD_USAGE
from jitney.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

_HELP_COLUMNS = 100
_SWITCH_VALUES = {"true": True, "1": True, "false": False, "0": False}


def input_path(options: argparse.Namespace) -> str:
    """A FILE that is left out is standard input, unless a person would have to type that."""
    if not options.file and sys.stdin and sys.stdin.isatty():
        raise Error("no input file was given", hint="name one, or use - to type it here")
    return options.file or "-"


def refuse_terminal(options: argparse.Namespace, what: str) -> None:
    """For output that is not for reading."""
    if options.output == "-" and sys.stdout.isatty():
        raise Error(f"{what} is not for a terminal", hint="name a file to write it to, with -o")


def _make_formatter(prog: str) -> argparse.HelpFormatter:
    """Left to find the width itself, argparse would import `shutil`, and with it the compression modules."""
    columns = os.get_terminal_size(1).columns if os.isatty(1) else 0
    return argparse.RawDescriptionHelpFormatter(prog, width=(columns or _HELP_COLUMNS) - 2)


class Parser(argparse.ArgumentParser):
    """Declare each flag in one spelling; the other is accepted too."""

    def __init__(self, program: str, description: str) -> None:
        self._flags: dict[str, argparse.Action] = {}
        self._passes_on_arguments = False
        super().__init__(
            prog=program,
            description=description,
            formatter_class=_make_formatter,
            allow_abbrev=False,
            add_help=False,
        )

    def add_argument(self, *names: str, **settings: Any) -> argparse.Action:
        action = super().add_argument(*names, **settings)
        self._flags.update(dict.fromkeys(action.option_strings, action))
        if action.nargs == argparse.REMAINDER:
            self._passes_on_arguments, action.required = True, False
        return action

    def add_input(self, help: str) -> None:
        """`input_path(options)`"""
        self.add_argument(
            "file", metavar="FILE", nargs="?", default="", help=f"{help} (default: standard input, as for -)"
        )

    def add_output(self) -> None:
        """`options.output`"""
        self.add_argument(
            "-o", dest="output", metavar="OUT", default="-", help="where to write (default: standard output)"
        )

    def add_level(self, default: int | None = 2) -> None:
        """`options.level`"""
        self.add_argument(
            "-O",
            dest="level",
            type=int,
            choices=range(4),
            default=default,
            help="optimization level, as in -O1 (default: 2)",
        )

    def add_cpu(self) -> None:
        """`options.mcpu` and `options.mattr`"""
        self.add_argument(
            "--mcpu", metavar="CPU", help="processor to compile for, such as x86-64-v3 or native"
        )
        self.add_argument(
            "--mattr", metavar="+A,-B", action="append", default=[], help="features to add to it or take away"
        )

    def add_relocation_model(self) -> None:
        self.add_argument(
            "--relocation-model",
            choices=("static", "pic", "dynamic-no-pic"),
            help="changes nothing: position-independent code suits them all",
        )

    def parse(self, words: list[str]) -> argparse.Namespace:
        spellings = [flag for flag in ("-h", "--help") if flag not in self._flags]
        self.add_argument(*spellings, action="help", help="show this help")
        words, passed_on = self._respell(words)
        options, unknown = self.parse_known_args(words)
        if unknown:
            self.error(f"unrecognized arguments: {' '.join(unknown)}{self._suggestion(unknown[0])}")
        if self._passes_on_arguments:
            options.arguments = passed_on
        return options

    def error(self, message: str) -> NoReturn:
        self.exit(BAD_USAGE, f"{self.prog}: error: {message}\nhint: see `{self.prog} --help`\n")

    def _suggestion(self, word: str) -> str:
        from difflib import get_close_matches

        close = get_close_matches("--" + word.lstrip("-").partition("=")[0], self._flags, n=1, cutoff=0.8)
        return f" (did you mean {close[0]}?)" if close and word.startswith("-") else ""

    def _respell(self, words: list[str]) -> tuple[list[str], list[str]]:
        """The flags as they were declared, then the operands; and the words that belong to the user's program."""
        flags: list[str] = []
        operands: list[str] = []
        rest = iter(words)
        flags_ended = False
        for word in rest:
            if flags_ended or word == "-" or not word.startswith("-"):
                operands.append(word)
                if self._passes_on_arguments:
                    break
            elif word == "--":
                flags_ended = True
            else:
                flags += self._flag_words(self._declared_spelling(word), rest)
        return [*flags, "--", *operands] if operands else flags, list(rest)

    def _flag_words(self, word: str, rest: Iterator[str]) -> list[str]:
        flag, equals, setting = word.partition("=")
        action = self._flags.get(flag)
        if action and action.nargs == 0 and setting.lower() in _SWITCH_VALUES:
            return [flag] if _SWITCH_VALUES[setting.lower()] else []  # as in -force-interpreter=false
        value = next(rest, None) if action and action.nargs is None and not equals else None
        return [word if value is None else f"{word}={value}"]  # joined, as the value may begin with a dash

    def _declared_spelling(self, word: str) -> str:
        name, equals, value = word.lstrip("-").partition("=")
        for flag in ("--" + name, "-" + name):
            if flag in self._flags:
                return flag + equals + value
        return word[1:] if word.startswith("--O") else word
