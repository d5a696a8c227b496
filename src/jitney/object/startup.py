"""Sections that list constructors or destructors, and the order in which a static linker would put them.

Everything is told in terms of ELF's arrays: they are sorted by rising priority, and then `.init_array` runs
forward and `.fini_array` backward.
"""

from __future__ import annotations

from jitney.object.model import FINI_ARRAY, INIT_ARRAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.object.model import Section

_LAST_PRIORITY = 65535
_OLD_LISTS = {".ctors": INIT_ARRAY, ".dtors": FINI_ARRAY}  # both their entries and their numbers run backward
_MICROSOFT_PREFIX = ".CRT$X"
# Microsoft's linker sorts by name. These are the priorities for which clang uses a letter with no number.
_MICROSOFT_LETTERS = {"A": 0, "B": 199, "C": 200, "L": 400}
_ENDS = (0, (1 << 64) - 1)  # what start-up files put around an old list


def listed_functions(section: Section, content: bytes) -> tuple[int, int, list[int]]:
    """The kind of array that a section belongs to, its priority, and the addresses in its linked content."""
    words = [int.from_bytes(content[offset : offset + 8], "little") for offset in range(0, len(content), 8)]
    addresses = [word for word in words if word not in _ENDS]
    name = section.name
    if name.startswith(_MICROSOFT_PREFIX):
        letter, digits = name[len(_MICROSOFT_PREFIX) + 1 :][:1], name[len(_MICROSOFT_PREFIX) + 2 :]
        return section.kind, _number(digits, _MICROSOFT_LETTERS.get(letter, _LAST_PRIORITY)), addresses
    suffix = name.rpartition(".")[2]
    for prefix, kind in _OLD_LISTS.items():
        if name == prefix or name.startswith(prefix + "."):
            return kind, _LAST_PRIORITY - _number(suffix, 0), addresses[::-1]
    return section.kind, _number(suffix, _LAST_PRIORITY), addresses


def _number(digits: str, default: int) -> int:
    return int(digits) if digits.isdecimal() and len(digits) <= 5 else default
