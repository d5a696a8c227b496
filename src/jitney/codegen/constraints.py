"""Read the constraints of inline assembly, as LLVM spells them: `=&r,{cx}I,0,*m|r,~{memory}`."""

from __future__ import annotations

import re

_PREFIX = re.compile(r"[~=&*%]*")
_LETTER = re.compile(r"\{[^}]*\}|\^..|\d+|[^&%]")


class Constraint:
    __slots__ = ("prefix", "letters")

    def __init__(self, prefix: str, code: str) -> None:
        self.prefix = prefix
        # Each allows one kind of place: a letter, `^` and two letters, `{register}` or an output's number.
        self.letters: list[str] = _LETTER.findall(code)

    def __str__(self) -> str:
        return self.prefix + "".join(self.letters)

    @property
    def is_clobber(self) -> bool:
        return "~" in self.prefix

    @property
    def is_output(self) -> bool:
        return "=" in self.prefix

    @property
    def is_early(self) -> bool:
        """Whether the output is written before the last input is read."""
        return "&" in self.prefix

    @property
    def is_indirect(self) -> bool:
        """Whether the argument is the operand's address."""
        return "*" in self.prefix

    @property
    def is_result(self) -> bool:
        return self.is_output and not self.is_indirect

    @property
    def named(self) -> str:
        """What is in braces: a register, or `@cc` and a condition."""
        return next((letter[1:-1] for letter in self.letters if letter[0] == "{"), "")

    @property
    def tied_to(self) -> int | None:
        return next((int(letter) for letter in self.letters if letter.isdecimal()), None)


def read_constraints(text: str) -> list[list[Constraint]]:
    """For each alternative, one constraint for each operand and clobber."""
    rows = []
    for constraint in filter(None, text.split(",")):
        prefix = _PREFIX.findall(constraint)[0]
        rows.append((prefix, constraint.removeprefix(prefix).split("|")))
    count = max([len(codes) for _, codes in rows], default=1)
    return [
        [Constraint(prefix, codes[index % len(codes)]) for prefix, codes in rows] for index in range(count)
    ]
