"""The directives that write data, or leave room for it."""

from __future__ import annotations

import re
import struct
from functools import partial

from jitney.errors import Error
from jitney.files import read_bytes
from jitney.mc.buffer import LARGEST_FILL
from jitney.mc.expressions import combine
from jitney.mc.operands import Expression
from jitney.mc.parsing.macros import included_path, over_limit
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.parsing.reader import Reader
    from jitney.mc.parsing.tokens import Directive, Tokens
    from jitney.mc.streamer import Streamer

LARGEST_ALIGNMENT = 1 << 24
_INTEGERS = {
    1: ".byte .dc.b",
    2: ".short .value .hword .2byte .dc.w",
    4: ".long .int .4byte .dc.l",
    8: ".quad .xword .dword .8byte",
}
_FLOATS = {".float16": "e", ".float": "f", ".single": "f", ".double": "d"}  # each with its code for `struct`
_FLOAT_PREFIX = re.compile(r"0[fdFD](?=.)")


class DataDirectives:
    def __init__(self, streamer: Streamer, reader: Reader) -> None:
        self.streamer = streamer
        self.filled = 0
        self.table: dict[str, Directive] = {
            **{name: partial(self.integers, size) for size in _INTEGERS for name in _INTEGERS[size].split()},
            **{name: partial(self.floats, code) for name, code in _FLOATS.items()},
            **dict.fromkeys((".asciz", ".string"), partial(self.strings, b"\0")),
            **dict.fromkeys((".zero", ".skip", ".space"), self.space),
            ".word": partial(self.integers, reader.word_size),
            ".dc.a": partial(self.integers, streamer.isa.pointer_size),
            ".octa": self.wide_integers,
            ".ascii": partial(self.strings, b""),
            ".uleb128": partial(self.leb128, False),
            ".sleb128": partial(self.leb128, True),
            ".fill": self.fill,
            ".nops": self.nops,
            ".org": self.origin,
            ".incbin": self.include_bytes,
            ".reloc": self.relocation,
            ".p2align": partial(self.align, True),
            ".balign": partial(self.align, False),
            ".align": partial(self.align, reader.align_is_exponent),
        }

    def integers(self, size: int, tokens: Tokens) -> None:
        for at in tokens.each():
            value = tokens.expression()
            if isinstance(value, int) and not -(1 << 8 * size - 1) <= value < 1 << 8 * size:
                raise tokens.error(f"{value} does not fit in {8 * size} bits", at)
            self.streamer.emit_value(value, size)

    def wide_integers(self, tokens: Tokens) -> None:
        for _ in tokens.each():
            self.streamer.emit_value(
                -tokens.wide_literal() if tokens.accept("-") else tokens.wide_literal(), 16
            )

    def floats(self, code: str, tokens: Tokens) -> None:
        for at in tokens.each():
            text = ""
            while tokens.next not in (",", ""):
                text += tokens.take()
            if _FLOAT_PREFIX.match(text):
                text = text[2:]
            try:
                packed = struct.pack(f"<{code}", float.fromhex(text) if "x" in text.lower() else float(text))
            except (ValueError, OverflowError):
                raise tokens.error(f"'{text}' is not a floating-point number of this size", at) from None
            self.streamer.emit_value(int.from_bytes(packed, "little"), len(packed))

    def strings(self, end: bytes, tokens: Tokens) -> None:
        for _ in tokens.each():
            data = tokens.string()
            while tokens.is_string():
                data += tokens.string()
            self.streamer.emit_bytes(data + end)

    def leb128(self, signed: bool, tokens: Tokens) -> None:
        for _ in tokens.each():
            self.streamer.emit_leb128(tokens.expression(), signed)

    def space(self, tokens: Tokens) -> None:
        count = tokens.expression()
        self._emit_fill(tokens, count, _optional_byte(tokens) or 0, 1)

    def fill(self, tokens: Tokens) -> None:
        count = tokens.expression()
        size = tokens.number(1, 8, "the size") if tokens.accept(",") else 1
        self._emit_fill(tokens, count, tokens.number() & 0xFFFF_FFFF if tokens.accept(",") else 0, size)

    def _place(self, tokens: Tokens) -> Expression:
        """An expression, in which a plain number counts from the start of the section."""
        value = tokens.expression()
        if isinstance(value, int):
            return Expression(self.streamer.section_start(), value, place=tokens.statement.place())
        return value

    def relocation(self, tokens: Tokens) -> None:
        where = self._place(tokens)
        tokens.expect(",")
        kind, known = tokens.name(), self.streamer.isa.relocation_types()
        if kind == "BFD_RELOC_NONE":
            kind = min(known, key=known.__getitem__)
        if kind not in known:
            raise tokens.error(f"'{kind}' is not a type of relocation that jitney knows", tokens.at - 1)
        self.streamer.relocation(where, kind, tokens.expression() if tokens.accept(",") else 0)

    def origin(self, tokens: Tokens) -> None:
        count = combine("-", self._place(tokens), Expression(self.streamer.here()))
        self._emit_fill(tokens, count, _optional_byte(tokens) or 0, 1)

    def _emit_fill(self, tokens: Tokens, count: int | Expression, value: int, size: int) -> None:
        if isinstance(count, int):
            if not 0 <= count < 2**48:
                raise tokens.error(f"the count must be from 0 to 2**48, not {count}", 1)
            if value or self.streamer.current.kind != model.NOBITS:
                self._charge(tokens, count * size)
        self.streamer.emit_fill(count, value, size)

    def _charge(self, tokens: Tokens, size: int) -> None:
        self.filled += size
        if self.filled > LARGEST_FILL:
            message = f"filling directives may add up to at most {LARGEST_FILL} bytes"
            raise over_limit(tokens.statement, message, "put large zeroed data in .bss")

    def nops(self, tokens: Tokens) -> None:
        count = tokens.number(0, LARGEST_ALIGNMENT, "the count")
        self._charge(tokens, count)
        self.streamer.emit_bytes(self.streamer.isa.padding(count))

    def include_bytes(self, tokens: Tokens) -> None:
        path = included_path(tokens)
        try:
            data = read_bytes(path)
        except Error as error:
            raise tokens.error(f"cannot include '{path}': {error.message}", 1) from None
        self._charge(tokens, len(data))
        data = data[tokens.number(0, len(data)) :] if tokens.accept(",") else data
        self.streamer.emit_bytes(data[: tokens.number(0)] if tokens.accept(",") else data)

    def align(self, is_exponent: bool, tokens: Tokens) -> None:
        if is_exponent:
            alignment = 1 << tokens.number(0, LARGEST_ALIGNMENT.bit_length() - 1, "the exponent")
        else:
            alignment = read_alignment(tokens)
        fill = _optional_byte(tokens)
        self.streamer.align(alignment, fill, tokens.number(0) if tokens.accept(",") else 0)


def read_alignment(tokens: Tokens) -> int:
    at, alignment = tokens.at, tokens.number(0, LARGEST_ALIGNMENT, "the alignment")
    if alignment & (alignment - 1):
        raise tokens.error("the alignment must be a power of 2", at)
    return alignment or 1


def _optional_byte(tokens: Tokens) -> int | None:
    if tokens.accept(",") and tokens.next != ",":
        return tokens.number(-128, 255, "the filler") & 0xFF
    return None
