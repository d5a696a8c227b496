"""The directives that describe the code to debuggers, unwinders and other tools."""

from __future__ import annotations

from functools import partial

from jitney.mc.line_table import Location, SourceFile
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.operands import Register
    from jitney.mc.parsing.reader import Reader
    from jitney.mc.parsing.source import Statement
    from jitney.mc.parsing.tokens import Directive, Tokens
    from jitney.mc.streamer import Streamer

# The arguments of each `.cfi_` directive: r for a register, n for a number.
_FRAME_ARGUMENTS = {
    "remember_state": "", "restore_state": "", "signal_frame": "", "negate_ra_state": "",
    "window_save": "", "def_cfa": "rn", "def_cfa_register": "r", "def_cfa_offset": "n",
    "adjust_cfa_offset": "n", "offset": "rn", "rel_offset": "rn", "restore": "r", "undefined": "r",
    "same_value": "r", "register": "rr", "return_column": "r", "gnu_args_size": "n", "val_offset": "rn",
}  # fmt: skip
_WITHOUT_EFFECT = (".addrsig", ".addrsig_sym", ".extern", ".cfi_sections", ".cg_profile")


class DebuggingDirectives:
    def __init__(self, streamer: Streamer, reader: Reader) -> None:
        self.streamer = streamer
        self.reader = reader
        self.is_statement = True
        self.open_frame: Statement | None = None
        self.table: dict[str, Directive] = {
            **{f".cfi_{name}": partial(self.frame_rule, name) for name in _FRAME_ARGUMENTS},
            **dict.fromkeys(_WITHOUT_EFFECT, self.pass_on),
            **dict.fromkeys((".cfi_personality", ".cfi_lsda"), self.frame_pointer),
            ".file": self.file,
            ".loc": self.location,
            ".ident": self.identify,
            ".cfi_startproc": self.start_frame,
            ".cfi_endproc": self.end_frame,
            ".cfi_escape": self.frame_bytes,
        }

    def pass_on(self, tokens: Tokens) -> None:
        tokens.rest()
        self.streamer.verbatim(tokens.statement.text)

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
        self.open_frame = tokens.statement

    def end_frame(self, tokens: Tokens) -> None:
        self.open_frame = None
        self.streamer.cfi("endproc")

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
