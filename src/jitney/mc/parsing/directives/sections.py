"""The directives that choose a section."""

from __future__ import annotations

import re

from jitney.mc.streamer import SECTION_FLAGS, SECTION_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.parsing.tokens import Directive, Tokens
    from jitney.mc.streamer import Streamer
    from jitney.object.model import Section

_SECTION_NAME = re.compile(r"[^\s,]+")
_LAST_SUBSECTION = 8192


class SectionDirectives:
    def __init__(self, streamer: Streamer) -> None:
        self.streamer = streamer
        self.previous = streamer.current
        self.pushed: list[tuple[Section, Section]] = []
        self.table: dict[str, Directive] = {
            **dict.fromkeys((".text", ".data", ".bss", ".rodata"), self.usual_section),
            ".section": self.section,
            ".subsection": self.subsection,
            ".pushsection": self.push_section,
            ".popsection": self.pop_section,
            ".previous": self.previous_section,
        }

    def usual_section(self, tokens: Tokens) -> None:
        number, self.previous = _subsection_number(tokens), self.streamer.current
        self.streamer.section(tokens.items[0].lower())
        self.streamer.subsection(number)

    def subsection(self, tokens: Tokens) -> None:
        number, self.previous = _subsection_number(tokens), self.streamer.current
        self.streamer.subsection(number)

    def section(self, tokens: Tokens) -> None:
        name = self._section_name(tokens)
        number = _subsection_number(tokens) if tokens.peek(1).isdigit() and tokens.accept(",") else 0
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
        self.streamer.subsection(number)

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


def _subsection_number(tokens: Tokens) -> int:
    return tokens.number(0, _LAST_SUBSECTION, "the number of a subsection") if tokens.next else 0
