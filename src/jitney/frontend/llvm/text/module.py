"""Reads what stands outside function bodies.

Anything may be named before it is defined, so the tokens are gone over three times: for types and attribute
groups, for the heads of symbols, and at last in order, when the rest of each definition can be understood.
"""

from __future__ import annotations

import re

from jitney.errors import CompileError, Error, ParseError
from jitney.frontend.llvm import limits, types
from jitney.frontend.llvm.attributes import Prototype
from jitney.frontend.llvm.metadata import Metadata
from jitney.frontend.llvm.symbols import unnamed
from jitney.frontend.llvm.text import words
from jitney.frontend.llvm.text.body import BodyReader
from jitney.frontend.llvm.text.grammar import Grammar, Scope
from jitney.frontend.llvm.text.literals import literal_bits
from jitney.frontend.llvm.text.outline import Outline, without_block_comments
from jitney.frontend.llvm.text.tokens import END, Cursor, bare, canonical, string_text
from jitney.ir.module import Function, Global, Variable
from jitney.ir.types import I32, I64, PTR, integer
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.metadata import Node
    from jitney.ir.module import Module
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_OPENING_WORDS = ("define", "declare", "attributes", "target", "source_filename", "module", "uselistorder")
_TUPLE_DEFINITION = re.compile(r"^!(\d{1,19}) = (?:distinct )?!(?=\{)", re.MULTILINE | re.ASCII)
_LOOKS_LIKE_C = r"(?m)^(# *(include|define|pragma)|(int|void|static|typedef|struct|using|fn) +\w)"
_MARK_OF_THE_OPTIMIZER = "local_unnamed_addr"  # which no front end writes
_INTEGERS = {type.name: type for type in (integer(8), integer(16), I32, I64)}


def read_module(text: str, name: str) -> Module:
    if not text or text.isspace():
        raise ParseError("the file is empty", file=name, hint="check the command that was to write it")
    return _ModuleReader(without_block_comments(text), Scope(name, len(text))).read()


class _Qualifiers:
    __slots__ = ("linkage", "visibility", "thread_local")

    def __init__(self) -> None:
        self.linkage = ""
        self.visibility = "default"
        self.thread_local = False


class _ModuleReader(Grammar):
    __slots__ = (
        "outline",
        "base",
        "metadata",
        "_type_places",
        "_node_places",
        "_node_offsets",
        "_heads",
        "_starred",
    )

    def __init__(self, text: str, scope: Scope) -> None:
        self.outline = Outline(text, scope.module.name)
        super().__init__(text, scope, self.outline.pieces)
        self.base = scope.module.add_source(scope.module.name, text)
        self.metadata = Metadata(self._node)
        self._type_places: dict[str, int] = {}
        self._node_places: dict[int, int] = {}  # among the tokens
        self._node_offsets: dict[int, int] | None = None  # in the text that was skipped
        self._heads: dict[int, tuple[int, Value | None]] = {}  # where each head ends, and what it defined
        self._starred = "*" in self.tokens

    def read(self) -> Module:
        try:
            self._check_language()
            marks = [at for at, token in enumerate(self.tokens) if token in ("=", "define", "declare")]
            self._read_target(marks)
            self.scope.module.is_optimized = _MARK_OF_THE_OPTIMIZER in self.tokens
            self._read_types_and_groups(marks)
            self._read_heads(marks)
            self.at = 0
            while self.tokens[self.at] is not END:
                self._definition()
            return self.scope.finish()
        except Error as error:
            raise self.locate(error, max(self.at - 1, 0)) from None

    def _check_language(self) -> None:
        first = self.tokens[0]
        if first is not END and first not in _OPENING_WORDS and first[0] not in "@%$!^":
            if re.search(_LOOKS_LIKE_C, self.text[:10_000]):
                hint = "compile it first: clang -S -emit-llvm FILE, or rustc -Clto --emit=llvm-ir,link FILE"
                raise self.error("this looks like source code, not LLVM IR", hint=hint)
            raise self.expected("LLVM IR, which begins with a word such as 'define'")

    def _read_target(self, marks: list[int]) -> None:
        """This comes first, as a module for another machine is likely to have other faults too."""
        for word, apply in (("triple", self.scope.set_triple), ("datalayout", self.scope.check_layout)):
            for at in marks:
                if self.tokens[at - 1] == word:
                    self.at = at + 1
                    apply(self.string())

    # Types and attribute groups

    def _read_types_and_groups(self, marks: list[int]) -> None:
        tokens = self.tokens
        named = [at for at in marks if tokens[at + 1] == "type" and tokens[at - 1][0] == "%"]
        for at in named:
            if self._type_places.setdefault(canonical(tokens[at - 1]), at + 2) != at + 2:
                raise self.error(f"the type {tokens[at - 1]} is defined twice", at - 1)
        for name in list(self._type_places):
            if name not in self.types:
                self.named_type(name)
        for at in marks:
            if tokens[at - 2] == "attributes" and tokens[at - 1][0] == "#":
                self.at = at + 1
                self.expect("{")
                self.scope.groups[tokens[at - 1]] = self.attributes(None)
                self.expect("}")
                self._heads[at - 2] = (self.at, None)

    def named_type(self, name: str) -> Type:
        start = self._type_places.get(name)
        if start is None:
            return super().named_type(name)
        if start < 0:
            raise self.error(f"the type %{bare(name)} contains itself", self.at - 1)
        self._type_places[name] = -1
        back, self.at = self.at, start
        self.descend()
        type = self.types[name] = types.OPAQUE if self.accept("opaque") else self.member_type()
        self.depth -= 1
        self._heads[start - 3] = (self.at, None)
        self.at = back
        return type

    def member_type(self) -> Type:
        """A typed pointer may point to the struct that holds it, so what it points to is not read."""
        if self._starred:
            start = self.at
            if self.tokens[start] in ("[", "{", "<"):
                self.skip_group()
            else:
                self.take()
            while self.tokens[self.at] in ("*", "("):
                if not self.accept("*"):
                    self.skip_group()
            if self.at > start + 1 and self.tokens[self.at - 1] == "*":
                return PTR
            self.at = start
        return self.type()

    # The heads of symbols

    def _read_heads(self, marks: list[int]) -> None:
        tokens = self.tokens
        bodies = iter(self.outline.bodies)
        for at in marks:
            symbol: Value | None
            if tokens[at] == "define":
                self.at = at + 1
                symbol = self._function_head(next(bodies, (0, 0, 0)))
            elif tokens[at] == "declare":
                symbol = self._declaration(at + 1)
            elif tokens[at - 1][0] == "@":
                self.at = at = at - 1
                symbol = self._data_head()
            else:
                continue
            self._heads[at] = (self.at, symbol)

    def _declaration(self, start: int) -> Value | None:
        """An intrinsic with a type that jitney lacks is passed over: only the functions that call it are refused."""
        self.at = start
        try:
            return self._function_head(None)
        except CompileError:
            name = next((at for at in range(start, len(self.tokens)) if self.tokens[at][0] == "@"), start)
            if not canonical(self.tokens[name]).startswith("@llvm."):
                raise
        self.at, self.depth = name + 1, 0
        self.skip_group()
        self._qualifiers()
        self.attributes(words.FUNCTION_ATTRIBUTES)
        return None

    def _qualifiers(self) -> _Qualifiers:
        found = _Qualifiers()
        while True:
            token = self.tokens[self.at]
            if token in words.LINKAGES:
                found.linkage = token
            elif token in words.VISIBILITIES:
                found.visibility = token
            elif token not in words.IGNORED_QUALIFIERS and token not in ("thread_local", "addrspace"):
                return found
            self.at += 1
            if token == "thread_local":
                found.thread_local = True
                self.skip_group()
            elif token == "addrspace":
                types.check_address_space(self.number_in_parentheses())

    def _symbol_name(self) -> tuple[str, str]:
        """The name as the file knows it, and as the module will."""
        key = self.name("@", "a name that begins with @")
        if key in self.scope.values:
            raise self.error(f"@{bare(key)} is defined twice", self.at - 1, "rename or remove one of them")
        return key, unnamed(key[1:]) if key[1:].isdigit() else bare(key)

    def _data_head(self) -> Value:
        where = self.base + self.line()
        key, name = self._symbol_name()
        self.expect("=")
        qualifiers = self._qualifiers()
        kind = self.tokens[self.at]
        if kind not in ("global", "constant", "alias", "ifunc"):
            raise self.expected("'global', 'constant' or 'alias'")
        self.at += 1
        symbol: Global
        if kind in ("alias", "ifunc"):
            self.any_type()
            self.expect(",")
            if kind == "ifunc":
                return self.scope.values.setdefault(key, self.scope.add_ifunc())
            symbol = self.scope.add_alias(name, qualifiers.linkage or "external")
        else:
            symbol = self.scope.add_variable(name, self.type(), qualifiers.linkage or "external")
            symbol.is_constant = kind == "constant"
            if qualifiers.linkage not in ("external", "extern_weak"):
                symbol.data = b""
        symbol.visibility, symbol.thread_local = qualifiers.visibility, qualifiers.thread_local
        symbol.where = where
        self.scope.values[key] = symbol
        return symbol

    def _function_head(self, span: tuple[int, int, int] | None) -> Value:
        where = self.base + self.line()
        self._skip_attachments()
        qualifiers = self._qualifiers()
        convention = self.convention()
        result_attributes = self.attributes()
        result = self.any_type()
        key, name = self._symbol_name()
        params, param_attributes, param_names = [], [], []
        variadic = False
        self.expect("(")
        more = not self.accept(")")
        while more:
            if self.accept("..."):
                variadic = True
                self.expect(")")
                break
            params.append(self.any_type())
            param_attributes.append(self.attributes())
            param_names.append(self.name("%", "a name") if self.tokens[self.at][0] == "%" else "")
            more = self.more(")")
        self._qualifiers()
        prototype = Prototype(
            convention, self.attributes(words.FUNCTION_ATTRIBUTES), result_attributes, param_attributes
        )
        type = types.FunctionType(result, params, variadic)
        symbol = self.scope.add_function(name, type, prototype, qualifiers.linkage or "external")
        self.scope.values[key] = symbol
        if isinstance(symbol, Function):
            symbol.visibility, symbol.where = qualifiers.visibility, where
            if span:
                symbol.size_hint = self.text.count("\n", *span[:2]) - self.text.count("#dbg_", *span[:2])
                text, scope, metadata = self.text, self.scope, self.metadata
                symbol.reader = lambda function: BodyReader(text, scope, span, metadata).read(
                    function, prototype, param_names
                )
        return symbol

    def _skip_attachments(self) -> None:
        while self.tokens[self.at][0] == "!" and self.tokens[self.at + 1] != "=":
            self.at += 1
            self.skip_metadata()

    # The rest of each definition

    def _definition(self) -> None:
        token = self.tokens[self.at]
        if self.at in self._heads:
            self.at, symbol = self._heads[self.at]
            if symbol is not None:
                self._rest_of_symbol(symbol, token)
        elif token == "module":
            self.at += 1
            self.expect("asm")
            self.scope.module.assembly += self.string() + "\n"
        elif token in ("target", "source_filename"):
            self.at += 1
            if token == "target" and not self.accept("triple"):
                self.expect("datalayout")
            self.expect("=")
            self.string()
        elif token[0] == "$":
            self.at += 1
            self.expect("=")
            self.expect("comdat")
            if self.take() == "nodeduplicate":
                self.scope.unmerged_comdats.add(bare(canonical(token)))
        elif token[0] == "!":
            self.at += 1
            self.expect("=")
            self.accept("distinct")
            if token[1:].isdecimal():
                self._node_places[int(token[1:20])] = self.at
            self.skip_metadata()
        elif token in ("^", "uselistorder", "uselistorder_bb"):  # a ThinLTO summary, or an order of uses
            while self.tokens[self.at] != ("=" if token == "^" else "{"):
                self.take()
            self.at += 2 if token == "^" else 0
            if self.tokens[self.at].isdigit():
                self.at += 1
            self.skip_group()
        else:
            raise self.expected("a definition or declaration")

    def _rest_of_symbol(self, value: Value, opening: str) -> None:
        symbol = value if isinstance(value, Global) else Global("")  # an intrinsic's properties go nowhere
        if opening in ("define", "declare"):
            while self._property(symbol):
                pass
            if opening == "define":
                self._skip_attachments()
                self.expect("{")
            return
        if not isinstance(symbol, Variable):
            implied = self.tokens[self.at] in ("bitcast", "getelementptr", "addrspacecast", "inttoptr")
            self.scope.aim_alias(value, self.constant(PTR) if implied else self.typed_constant())
        elif symbol.data is not None:
            self.scope.initialize(symbol, self.constant(symbol.value_type))
        while self.accept(","):
            if self.tokens[self.at][0] == "!":
                self._skip_attachments()
            elif not self._property(symbol):
                raise self.expected("a property such as 'align'")
        self.attributes(frozenset())

    def _property(self, symbol: Global) -> bool:
        token = self.tokens[self.at]
        if self.accept("align"):
            symbol.align = limits.check_alignment(self.number())
            self.attributes(words.FUNCTION_ATTRIBUTES)
        elif self.accept("section"):
            symbol.section = self.string()
        elif self.accept("comdat"):
            symbol.comdat = symbol.name
            if self.accept("("):
                symbol.comdat = bare(self.name("$", "the name of a comdat"))
                self.expect(")")
        elif isinstance(symbol, Function) and self.accept("personality"):
            personality = self.typed_constant()
            symbol.personality = personality if isinstance(personality, Global) else None
        elif token in ("partition", "code_model"):
            self.at += 1
            self.string()
        elif token in ("gc", "prefix", "prologue"):
            raise self.locate(CompileError(f"jitney does not support '{token}' on a function"), self.at)
        elif token.startswith(("sanitize_", "no_sanitize_")):
            self.at += 1
        else:
            return False
        return True

    # Metadata, when an instruction asks for it

    def _node(self, number: int) -> Node:
        if self._node_offsets is None:
            self._node_offsets = {
                int(match[1]): match.end()
                for start, end in self.outline.metadata
                for match in _TUPLE_DEFINITION.finditer(self.text, start, end)
            }
        if number in self._node_offsets:
            start = self._node_offsets[number]
            return _node_items(
                Cursor(self.text, self.file, [(start, self.text.index("\n", start), 0)]).tokens, 0
            )
        return _node_items(self.tokens, self._node_places[number] + 1) if number in self._node_places else []


def _node_items(tokens: list[str], at: int) -> Node:
    """The items of a tuple, or none if it holds more than strings, integers and references."""
    items: Node = []
    while tokens[at] == ("," if items else "{"):
        token = tokens[at + 1]
        at += 2
        if token.startswith('!"'):
            items.append(string_text(token))
        elif token[0] == "!" and token[1:].isdecimal():
            items.append(int(token[1:20]))
        elif token in _INTEGERS and (bits := literal_bits(tokens[at], _INTEGERS[token])) is not None:
            items.append(constant(_INTEGERS[token], bits))
            at += 1
        else:
            return []
    return items
