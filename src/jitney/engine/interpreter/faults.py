"""The ways in which interpreted code stops early."""

from __future__ import annotations

from jitney.errors import CompileError, Error


class Fault(Error):
    """The program trapped, or did something whose behaviour is undefined."""


def refusal(what: str) -> CompileError:
    return CompileError(f"the interpreter cannot {what}", hint="run the program as compiled code")
