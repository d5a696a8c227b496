"""Read a module of LLVM IR, as text or as bitcode."""

from __future__ import annotations

from jitney.errors import CompileError, ParseError
from jitney.files import decode_text, display_name, normalize_text, read_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.files import FilePath
    from jitney.ir.module import Module

_BITCODE_MAGICS = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_OTHER_FILES = {
    b"\x7fELF": "an ELF object or executable",
    b"\xcf\xfa\xed\xfe": "a Mach-O object or executable",
    b"!<arch>": "an archive",
    b"\0asm": "WebAssembly",
    b"\x1f\x8b": "compressed with gzip",
    b"PK\3\4": "a zip archive",
}
# Up to this size, which covers what people write by hand, every body is checked at once.
_EAGER_BYTES = 1 << 14


def parse(source: str | bytes | bytearray | memoryview, name: str = "<string>") -> Module:
    """A module from LLVM text or bitcode. `name` is what messages call it.

    The functions of a large module are read, and their errors raised, when they are first needed.
    """
    if isinstance(source, str):
        module = _parse_text(normalize_text(source), name)
    elif isinstance(source, (bytes, bytearray, memoryview)):
        module = _parse_bytes(bytes(source), name)
    else:
        raise TypeError(f"parse takes text or bytes, not {type(source).__name__}; to read a file, use load")
    if len(source) <= _EAGER_BYTES:
        for function in module.functions():
            try:
                function.load()
            except CompileError:
                pass  # valid, and no obstacle unless it is needed; then it is raised again
    return module


def load(path: FilePath) -> Module:
    """A module from a file of LLVM text or bitcode. The content tells which, not the name."""
    return parse(read_bytes(path), display_name(path))


def _parse_bytes(data: bytes, name: str) -> Module:
    if data.startswith(_BITCODE_MAGICS):
        from jitney.frontend.llvm.bitcode.module import read_module

        return read_module(data, name)
    for magic, kind in _OTHER_FILES.items():
        if data.startswith(magic):
            raise ParseError(
                f"the file is {kind}, not LLVM IR", file=name, hint="clang writes IR with -S -emit-llvm"
            )
    return _parse_text(decode_text(data, name), name)


def _parse_text(text: str, name: str) -> Module:
    from jitney.frontend.llvm.text.module import read_module

    if "\n" not in text:  # the old Macintosh line end, with which one comment would swallow the whole file
        text = text.replace("\r", "\n")
    return read_module(text, name)
