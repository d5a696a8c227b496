"""The directives that define symbols and give them their attributes."""

from __future__ import annotations

import re
from functools import partial

from jitney.mc.operands import Label
from jitney.mc.parsing.directives.data import read_alignment
from jitney.mc.streamer import SYMBOL_KINDS
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.mc.parsing.directives.data import DataDirectives
    from jitney.mc.parsing.reader import Reader
    from jitney.mc.parsing.tokens import Directive, Tokens
    from jitney.mc.streamer import Streamer

_BINDINGS = {".globl": model.GLOBAL, ".global": model.GLOBAL, ".local": model.LOCAL, ".weak": model.WEAK}
_VISIBILITIES = {".hidden": model.HIDDEN, ".protected": model.PROTECTED, ".internal": model.INTERNAL}
_KIND_SPELLINGS = {
    "stt_func": "function", "stt_object": "object", "stt_notype": "notype", "stt_tls": "tls_object",
    "stt_gnu_ifunc": "gnu_indirect_function", "common": "object", "gnu_unique_object": "object",
}  # fmt: skip
_VERSIONED_NAME = re.compile(r"[\w.$]+@{1,3}[\w.$]+")


class SymbolDirectives:
    def __init__(self, streamer: Streamer, reader: Reader, data: DataDirectives) -> None:
        self.streamer = streamer
        self.reader = reader
        self.data = data
        self.commons: set[tuple[Label, int, int]] = set()  # which may be declared again
        self.table: dict[str, Directive] = {
            **{name: partial(self.binding, binding) for name, binding in _BINDINGS.items()},
            **{name: partial(self.visibility, value) for name, value in _VISIBILITIES.items()},
            **dict.fromkeys((".set", ".equ", ".equiv"), self.set),
            **dict.fromkeys((".comm", ".lcomm"), self.common),
            ".type": self.type,
            ".size": self.size,
            ".weakref": self.weak_reference,
            ".symver": self.version,
        }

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
            return self.data.origin(tokens)
        if self.reader.name_register(name, tokens):
            return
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

    def version(self, tokens: Tokens) -> None:
        label = tokens.label()
        tokens.expect(",")
        found = _VERSIONED_NAME.match(tokens.statement.text, tokens.offset(tokens.at))
        if not found:
            raise tokens.wanted("a name with a version, such as name@V1")
        tokens.skip_to(found.end())
        removes = tokens.accept(",")
        if removes:
            tokens.expect("remove")
        self.streamer.version(label, found[0], removes)

    def common(self, tokens: Tokens) -> None:
        label = tokens.label()
        tokens.expect(",")
        size = tokens.number(0, 2**48, "the size")
        alignment = read_alignment(tokens) if tokens.accept(",") else 1
        if tokens.items[0].lower() == ".lcomm":
            self.streamer.set_binding(label, model.LOCAL)
        if (label, size, alignment) not in self.commons:
            self.streamer.common(label, size, alignment)
            self.commons.add((label, size, alignment))
