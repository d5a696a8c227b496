"""The directives that every ELF target shares. Each reads its arguments and calls the streamer."""

from __future__ import annotations

import re
import struct
from functools import partial

from jitney.errors import Error
from jitney.files import read_bytes
from jitney.mc.buffer import LARGEST_FILL
from jitney.mc.expressions import combine
from jitney.mc.line_table import Location, SourceFile
from jitney.mc.operands import Expression, Label
from jitney.mc.parsing.macros import included_path, over_limit
from jitney.mc.streamer import SECTION_FLAGS, SECTION_KINDS, SYMBOL_KINDS
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.mc.operands import Register
    from jitney.mc.parsing.reader import Reader
    from jitney.mc.parsing.tokens import Tokens
    from jitney.mc.streamer import Streamer

LARGEST_ALIGNMENT = 1 << 24
_INTEGERS = {
    1: ".byte", 2: ".short .value .hword .2byte", 4: ".long .int .4byte", 8: ".quad .xword .8byte",
}  # fmt: skip
_BINDINGS = {".globl": model.GLOBAL, ".global": model.GLOBAL, ".local": model.LOCAL, ".weak": model.WEAK}
_VISIBILITIES = {".hidden": model.HIDDEN, ".protected": model.PROTECTED, ".internal": model.INTERNAL}
_KIND_SPELLINGS = {
    "stt_func": "function", "stt_object": "object", "stt_notype": "notype", "stt_tls": "tls_object",
    "stt_gnu_ifunc": "gnu_indirect_function", "common": "object", "gnu_unique_object": "object",
}  # fmt: skip
# The arguments of each `.cfi_` directive: r for a register, n for a number.
_FRAME_ARGUMENTS = {
    "endproc": "", "remember_state": "", "restore_state": "", "signal_frame": "", "negate_ra_state": "",
    "window_save": "", "def_cfa": "rn", "def_cfa_register": "r", "def_cfa_offset": "n",
    "adjust_cfa_offset": "n", "offset": "rn", "rel_offset": "rn", "restore": "r", "undefined": "r",
    "same_value": "r", "register": "rr", "return_column": "r", "gnu_args_size": "n",
}  # fmt: skip
_WITHOUT_EFFECT = (".addrsig", ".addrsig_sym", ".extern", ".cfi_sections", ".cg_profile")
_SECTION_NAME = re.compile(r"[^\s,]+")


class Directives:
    def __init__(self, streamer: Streamer, reader: Reader) -> None:
        self.streamer = streamer
        self.reader = reader
        self.previous = streamer.current
        self.pushed: list[tuple[model.Section, model.Section]] = []
        self.filled = 0
        self.is_statement = True
        self.table: dict[str, Callable[[Tokens], None]] = {
            ".text": self.usual_section, ".data": self.usual_section, ".bss": self.usual_section,
            ".rodata": self.usual_section, ".section": self.section, ".pushsection": self.push_section,
            ".popsection": self.pop_section, ".previous": self.previous_section,
            ".type": self.type, ".size": self.size, ".set": self.set, ".equ": self.set, ".equiv": self.set,
            ".comm": self.common, ".lcomm": self.common, ".weakref": self.weak_reference,
            ".word": partial(self.integers, reader.word_size), ".octa": self.wide_integers,
            ".float": partial(self.floats, "f"), ".single": partial(self.floats, "f"),
            ".double": partial(self.floats, "d"), ".ascii": partial(self.strings, b""),
            ".asciz": partial(self.strings, b"\0"), ".string": partial(self.strings, b"\0"),
            ".uleb128": partial(self.leb128, False), ".sleb128": partial(self.leb128, True),
            ".zero": self.space, ".skip": self.space, ".space": self.space, ".fill": self.fill,
            ".nops": self.nops, ".org": self.origin, ".incbin": self.include_bytes,
            ".p2align": partial(self.align, True), ".balign": partial(self.align, False),
            ".align": partial(self.align, reader.align_is_exponent),
            ".file": self.file, ".loc": self.location, ".ident": self.identify,
            ".error": self.fail, ".err": self.fail, ".cfi_startproc": self.start_frame,
            ".cfi_personality": self.frame_pointer, ".cfi_lsda": self.frame_pointer,
            ".cfi_escape": self.frame_bytes,
        }  # fmt: skip
        self.table |= {
            name: partial(self.integers, size) for size in _INTEGERS for name in _INTEGERS[size].split()
        }
        self.table |= {name: partial(self.binding, binding) for name, binding in _BINDINGS.items()}
        self.table |= {name: partial(self.visibility, value) for name, value in _VISIBILITIES.items()}
        self.table |= {f".cfi_{name}": partial(self.frame_rule, name) for name in _FRAME_ARGUMENTS}
        self.table |= dict.fromkeys(_WITHOUT_EFFECT, self.pass_on)

    def pass_on(self, tokens: Tokens) -> None:
        tokens.rest()
        self.streamer.verbatim(tokens.statement.text)

    def fail(self, tokens: Tokens) -> None:
        raise tokens.error(
            tokens.string().decode(errors="replace") if tokens.next else "this must not be assembled", 0
        )

    # Sections

    def usual_section(self, tokens: Tokens) -> None:
        if tokens.next and tokens.number():
            raise tokens.error("subsections are not supported", 1, "use .pushsection with a name of its own")
        self.previous = self.streamer.current
        self.streamer.section(tokens.items[0].lower())

    def section(self, tokens: Tokens) -> None:
        name = self._section_name(tokens)
        letters, kind, flags, entry_size, group, unique = "", None, 0, 0, "", -1
        if tokens.accept(","):
            letters = tokens.string().decode("latin-1")
            for letter in letters.replace("G", "").replace("?", ""):
                if letter not in SECTION_FLAGS:
                    raise tokens.error(f"'{letter}' is not a supported section flag", tokens.at - 1)
                flags |= SECTION_FLAGS[letter]
        if tokens.accept(","):
            kind = self._section_kind(tokens)
        if "M" in letters:
            tokens.expect(",")
            entry_size = tokens.number(0, 2**31, "the size of an entry")
        if "G" in letters:
            tokens.expect(",")
            group = self._section_name(tokens)
            if tokens.peek(1) == "comdat":
                tokens.expect(",")
                tokens.take()
        elif "?" in letters:
            group = self.streamer.current.group
        if tokens.accept(","):
            tokens.expect("unique")
            tokens.expect(",")
            unique = tokens.number(0)
        self.previous = self.streamer.current
        self.streamer.section(name, kind, flags, entry_size, group, unique)

    def _section_name(self, tokens: Tokens) -> str:
        found = _SECTION_NAME.match(tokens.statement.text, tokens.offset(tokens.at))
        if not found or tokens.is_string():
            return tokens.name()
        tokens.skip_to(found.end())
        return found[0]

    def _section_kind(self, tokens: Tokens) -> int:
        if (tokens.accept("@") or tokens.accept("%")) and not tokens.is_name():
            return tokens.number(1, 2**32 - 1)
        kind = SECTION_KINDS.get(tokens.name())
        if kind is None:
            raise tokens.error(f"the type of a section is one of {', '.join(SECTION_KINDS)}", tokens.at - 1)
        return kind

    def push_section(self, tokens: Tokens) -> None:
        self.pushed.append((self.streamer.current, self.previous))
        self.section(tokens)

    def pop_section(self, tokens: Tokens) -> None:
        if not self.pushed:
            raise tokens.error(".popsection has no matching .pushsection", 0)
        section, self.previous = self.pushed.pop()
        self.streamer.switch(section)

    def previous_section(self, tokens: Tokens) -> None:
        section, self.previous = self.previous, self.streamer.current
        self.streamer.switch(section)

    # Symbols

    def binding(self, binding: int, tokens: Tokens) -> None:
        for _ in tokens.each():
            label = tokens.label()
            if not (binding == model.GLOBAL and label.binding == model.WEAK):
                self.streamer.set_binding(label, binding)

    def visibility(self, visibility: int, tokens: Tokens) -> None:
        for _ in tokens.each():
            self.streamer.set_visibility(tokens.label(), visibility)

    def type(self, tokens: Tokens) -> None:
        label = tokens.label()
        while tokens.next in (",", "@", "%"):
            tokens.take()
        name = tokens.name().lower()
        kind = SYMBOL_KINDS.get(_KIND_SPELLINGS.get(name, name))
        if kind is None:
            raise tokens.error(f"the type of a symbol is one of {', '.join(SYMBOL_KINDS)}", tokens.at - 1)
        self.streamer.set_kind(label, kind)

    def size(self, tokens: Tokens) -> None:
        label = tokens.label()
        tokens.expect(",")
        self.streamer.set_size(label, tokens.expression())

    def set(self, tokens: Tokens) -> None:
        name = tokens.name()
        tokens.expect(",")
        self.assign(name, tokens, may_change=tokens.items[0].lower() != ".equiv")

    def assign(self, name: str, tokens: Tokens, may_change: bool = True) -> None:
        if name == ".":
            return self.origin(tokens)
        value = tokens.expression()
        label = old = self.streamer.symbol(name)
        if old.value is not None and may_change:
            # Earlier uses keep the old value, so the name moves on to a new label.
            label = self.streamer.labels[name] = Label(old.name, old.private)
            label.binding, label.kind, label.visibility = old.binding, old.kind, old.visibility
            old.binding = None
        self.streamer.assign(label, value)

    def weak_reference(self, tokens: Tokens) -> None:
        alias = tokens.label()
        tokens.expect(",")
        target = tokens.label()
        if target.binding is None and not target.defined:
            self.streamer.set_binding(target, model.WEAK)
        self.streamer.assign(alias, target)

    def common(self, tokens: Tokens) -> None:
        label = tokens.label()
        tokens.expect(",")
        size = tokens.number(0, 2**48, "the size")
        alignment = self._alignment(tokens) if tokens.accept(",") else 1
        if tokens.items[0].lower() == ".lcomm":
            self.streamer.set_binding(label, model.LOCAL)
        self.streamer.common(label, size, alignment)

    # Data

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
        self._emit_fill(tokens, count, self._optional_byte(tokens) or 0, 1)

    def fill(self, tokens: Tokens) -> None:
        count = tokens.expression()
        size = tokens.number(1, 8, "the size") if tokens.accept(",") else 1
        self._emit_fill(tokens, count, tokens.number() & 0xFFFF_FFFF if tokens.accept(",") else 0, size)

    def origin(self, tokens: Tokens) -> None:
        place = tokens.statement.place()
        goal = tokens.expression()
        if isinstance(goal, int):
            goal = Expression(self.streamer.section_start(), goal, place=place)
        count = combine("-", goal, Expression(self.streamer.here(), place=place))
        self._emit_fill(tokens, count, self._optional_byte(tokens) or 0, 1)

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
            alignment = self._alignment(tokens)
        fill = self._optional_byte(tokens)
        self.streamer.align(alignment, fill, tokens.number(0) if tokens.accept(",") else 0)

    def _alignment(self, tokens: Tokens) -> int:
        at, alignment = tokens.at, tokens.number(0, LARGEST_ALIGNMENT, "the alignment")
        if alignment & (alignment - 1):
            raise tokens.error("the alignment must be a power of 2", at)
        return alignment or 1

    def _optional_byte(self, tokens: Tokens) -> int | None:
        if tokens.accept(",") and tokens.next != ",":
            return tokens.number(-128, 255, "the filler") & 0xFF
        return None

    # What tools want to know

    def identify(self, tokens: Tokens) -> None:
        text, before = tokens.string(), self.streamer.current
        is_first = (".comment", "", -1) not in self.streamer.sections
        self.streamer.section(".comment", flags=model.MERGE | model.STRINGS, entry_size=1)
        self.streamer.emit_bytes(b"\0" * is_first + text + b"\0")
        self.streamer.switch(before)

    def file(self, tokens: Tokens) -> None:
        if tokens.is_string():
            return self.streamer.source_file(tokens.string().decode(errors="surrogateescape"))
        number = tokens.number(0, 2**20, "the number of a file")
        directory, name = b"", tokens.string()
        if tokens.is_string():
            directory, name = name, tokens.string()
        checksum = tokens.wide_literal() % 2**128 if tokens.accept("md5") else None
        self.streamer.debug_file(number, SourceFile(directory, name, checksum))

    def location(self, tokens: Tokens) -> None:
        numbers = [tokens.wide_literal() for _ in range(3) if tokens.next.isdigit()]
        if len(numbers) < 2:
            raise tokens.wanted("the numbers of a file and a line")
        location = Location(*numbers)
        while tokens.next:
            word = tokens.take()
            if word in ("prologue_end", "epilogue_begin", "basic_block"):
                location.marks.append(word)
            elif word == "is_stmt":
                self.is_statement = bool(tokens.number(0, 1))
            elif word == "discriminator":
                location.discriminator = tokens.number(0)
            elif word == "view" and tokens.is_name():
                self.streamer.assign(tokens.label(), 0)  # debuggers do without the numbers of views
            elif word in ("view", "isa"):
                tokens.number()
            else:
                raise tokens.error(f"'{word}' is not an option of .loc", tokens.at - 1)
        location.is_statement = self.is_statement
        self.streamer.debug_location(location)

    # Unwinding

    def start_frame(self, tokens: Tokens) -> None:
        self.streamer.cfi("startproc", *[1] * tokens.accept("simple"))

    def frame_pointer(self, tokens: Tokens) -> None:
        encoding = tokens.number(0, 255, "the encoding")
        if encoding != 0xFF:
            tokens.expect(",")
            self.streamer.cfi(tokens.items[0].lower().removeprefix(".cfi_"), encoding, tokens.label())

    def frame_bytes(self, tokens: Tokens) -> None:
        self.streamer.cfi("escape", *[tokens.number(-128, 255) for _ in tokens.each()])

    def frame_rule(self, name: str, tokens: Tokens) -> None:
        arguments: list[int | Register] = []
        for kind in _FRAME_ARGUMENTS[name]:
            if arguments:
                tokens.expect(",")
            register = self.reader.register(tokens) if kind == "r" else None
            if register and register.dwarf < 0:
                raise tokens.error(f"unwind tables have no number for '{register}'", tokens.at - 1)
            arguments.append(register or tokens.number(0 if kind == "r" else -(2**63)))
        self.streamer.cfi(name, *arguments)
