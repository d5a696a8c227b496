"""Reading users' files as they really have them, and writing files whole or not at all."""

from __future__ import annotations

import os
import stat
import sys

from jitney.errors import Error, ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"
_DESCRIPTOR_PATHS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def display_name(path: FilePath) -> str:
    """What messages call this input."""
    return "<stdin>" if path == STANDARD_STREAM else os.fspath(path)


def read_bytes(path: FilePath) -> bytes:
    """The content of a file, or of standard input for `-`."""
    try:
        if path == STANDARD_STREAM:
            return sys.stdin.buffer.read() if sys.stdin else b""
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise Error(f"cannot read the file: {error.strerror}", file=display_name(path)) from None


def decode_text(data: bytes, name: str = "") -> str:
    """Source text with `\\n` line ends, whatever editor or shell wrote it.

    Bytes that are not UTF-8 survive as lone surrogates, and `encode_text` gives them back, so Latin-1 is
    harmless in a comment and keeps its bytes in a string constant.
    """
    wide = _wide_encoding(data)
    if wide:
        try:
            text = data.decode(wide)
        except UnicodeDecodeError as error:
            raise ParseError(
                f"the file begins as {wide.upper()} text, but: {error.reason}", file=name
            ) from None
    else:
        text = data.decode("utf-8", "surrogateescape")
    return normalize_text(text)


def normalize_text(text: str) -> str:
    """Text without a byte-order mark or CRLF line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _wide_encoding(data: bytes) -> str:
    """Which UTF-16 this is, told by its mark or by the zero halves of its first two characters."""
    head = data[:4]
    zeros = [byte == 0 for byte in head]
    if head.startswith(b"\xff\xfe") or zeros == [False, True, False, True]:
        return "utf-16-le"
    if head.startswith(b"\xfe\xff") or zeros == [True, False, True, False]:
        return "utf-16-be"
    return ""


def encode_text(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def read_text(path: FilePath) -> str:
    return decode_text(read_bytes(path), display_name(path))


def replace_file(path: FilePath, data: bytes | bytearray, mode: int | None = None) -> None:
    """Give `path` this content in one step: readers see the old file or the new. Raises `OSError`."""
    temporary = os.path.join(os.path.dirname(path), f".jitney-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
        os.replace(temporary, path)
    except BaseException:
        if os.path.lexists(temporary):
            os.unlink(temporary)
        raise


def _is_replaceable(path: str, mode: int | None) -> bool:
    """Not so a device, a pipe, what is spelled as a folder, or a file that the shell has opened for us."""
    if not os.path.basename(path) or path.startswith(_DESCRIPTOR_PATHS):
        return False
    return mode is None or stat.S_ISREG(mode)


def write_output(path: FilePath, content: str | bytes | bytearray) -> None:
    """Write a command's result to a file, or to standard output for `-`."""
    data = encode_text(content) if isinstance(content, str) else content
    try:
        if path == STANDARD_STREAM:
            if not hasattr(sys.stdout, "buffer"):
                raise Error("cannot write the file: it is closed", file="<stdout>")
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            return
        mode = os.stat(path).st_mode if os.path.exists(path) else None
        if _is_replaceable(os.fspath(path), mode):
            replace_file(os.path.realpath(path), data, mode and stat.S_IMODE(mode))
        else:
            with open(path, "ab") as file:
                file.write(data)
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "<stdout>" if path == STANDARD_STREAM else os.fspath(path)
        raise Error(f"cannot write the file: {error.strerror}", file=name) from None
