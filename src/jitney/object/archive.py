"""Read static libraries: `ar` archives in the GNU, BSD and Microsoft styles.

The archive's own index is skipped, because the members themselves say what they define.
"""

from __future__ import annotations

from struct import Struct

from jitney.object.source import Source

MAGIC, THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"

_HEADER = Struct("16s32x10s2s")
_HEADER_END = b"`\n"
_LONG_NAMES = b"//"
_BSD_LONG_NAME = b"#1/"
_INDEXES = ("", "/SYM64", "__.SYMDEF", "__.SYMDEF SORTED", "__.SYMDEF_64", "/<ECSYMBOLS>")


def is_archive(data: bytes) -> bool:
    return data.startswith((MAGIC, THIN_MAGIC))


def read_archive(data: bytes, name: str = "") -> list[tuple[str, bytes]]:
    """The name and content of each member."""
    source = Source(data, name)
    if not data.startswith(MAGIC):
        raise source.unsupported("thin archives, which only point at other files")
    members = []
    long_names = b""
    position = len(MAGIC)
    while position < len(data):
        label, size, end = source.record(_HEADER, position, "a member's header")
        if end != _HEADER_END:
            raise source.damaged("a member's header is malformed")
        content = source.slice(position + _HEADER.size, _number(source, size), "a member")
        position += _HEADER.size + len(content) + len(content) % 2
        label = label.rstrip()
        if label == _LONG_NAMES:
            long_names = content.replace(b"\n", b"\0")
            continue
        if label.startswith(_BSD_LONG_NAME):
            length = _number(source, label.removeprefix(_BSD_LONG_NAME))
            label, content = content[:length], content[length:]
        if label.startswith(b"/") and label[1:].isdigit():
            member = source.string(long_names, int(label[1:]))
        else:
            member = source.string(label + b"\0", 0)
        if member.removesuffix("/") not in _INDEXES:
            members.append((member.removesuffix("/"), content))
    return members


def _number(source: Source, field: bytes) -> int:
    if not field.strip().isdigit():
        raise source.damaged("a member's size is not a number")
    return int(field)
