"""Instruction tables that stay text until they are needed.

Importing such a table costs nothing, and a mnemonic is found by searching for it. A family is a paragraph.
Its lines that start with a colon list the members with their arguments. Its other lines are rows, which
hold for every member:

    : add=00,0 or=08,1
      *  rv/m sb  | 83 /$2

`$1`, `$2` are the member's arguments, and are empty if it has fewer. A row starts with a pattern for the
mnemonic, in which `*` is the member's name. The rest of the row is the target's own notation.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MOST_ARGUMENTS = 6


def _filled(rows: list[str], arguments: str) -> list[str]:
    text = "\n".join(rows)
    values = arguments.split(",")
    for number in range(_MOST_ARGUMENTS):
        text = text.replace(f"${number + 1}", values[number] if number < len(values) else "")
    return text.splitlines()


def rows_of(table: str, member: str, pattern: str = "*") -> Iterator[str]:
    """The rows with this pattern, in each family that has this member."""
    key = f" {member}="
    at = table.find(key)
    while at >= 0:
        end = table.find("\n\n", at)
        first, *lines = table[at + len(key) : end if end > 0 else -1].split("\n")
        rows = [
            line for line in lines if line.startswith(pattern, 2) and not line[2 + len(pattern)].isalnum()
        ]
        yield from _filled(rows, first.partition(" ")[0])
        at = table.find(key, at + 1)


def every_row(table: str, containing: str = "") -> Iterator[tuple[str, str]]:
    """Each member with each of its rows that holds some text, in the order of the table."""
    for family in table.strip().split("\n\n"):
        lines = family.split("\n")
        rows = [line for line in lines if line[0] != ":" and containing in line]
        members = [
            word.partition("=") for line in lines if line[0] == ":" and rows for word in line.split()[1:]
        ]
        for member, _, arguments in members:
            for row in _filled(rows, arguments):
                yield member, row
