"""The parts of the grammar that a module and its function bodies share: types, constants and attributes."""

from __future__ import annotations

from jitney.errors import ParseError, VerifyError
from jitney.frontend.llvm import attributes, constants, limits, types
from jitney.frontend.llvm.attributes import Attributes
from jitney.frontend.llvm.constants import FOLDER
from jitney.frontend.llvm.operations import BINARY, CASTS
from jitney.frontend.llvm.symbols import Symbols
from jitney.frontend.llvm.text import words
from jitney.frontend.llvm.text.literals import array_bytes, literal_bits
from jitney.frontend.llvm.text.tokens import CUT_SHORT, END, Cursor, bare, string_bytes
from jitney.ir import flags, ops
from jitney.ir.types import DOUBLE, FLOAT, FP128, HALF, I8, PTR, X86_FP80
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_ACCESSES = {"none": 0, "read": attributes.READS, "write": attributes.WRITES, "readwrite": 3}
_TYPE_SUFFIXES = ("*", "(", "addrspace")


class Scope(Symbols):
    """What the names of a file stand for."""

    __slots__ = ("types", "values", "groups", "operands")

    def __init__(self, name: str, file_size: int) -> None:
        super().__init__(name, file_size)
        self.types = {type.name: type for type in (PTR, HALF, FLOAT, DOUBLE, X86_FP80, FP128)}
        self.values: dict[str, Value] = {}
        self.groups: dict[str, Attributes] = {}
        self.operands: dict[tuple[str, Type], Value] = {}  # the numbers and symbols that bodies have used


class Grammar(Cursor):
    __slots__ = ("scope", "types", "depth")

    def __init__(
        self, text: str, scope: Scope, pieces: list[tuple[int, int, int]], is_code: bool = False
    ) -> None:
        super().__init__(text, scope.module.name, pieces, is_code)
        self.scope = scope
        self.types = scope.types
        self.depth = 0

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise self.locate(limits.too_large("the nesting here", limits.NESTING), self.at)

    def more(self, closer: str) -> bool:
        """After an item of a list: whether another follows."""
        token = self.tokens[self.at]
        if token != "," and token != closer:
            raise self.expected(f"',' or '{closer}'")
        self.at += 1
        return token == ","

    # Types

    def type(self) -> Type:
        """The type of a value."""
        at = self.at
        found = self.types.get(self.tokens[at])
        if found is not None and self.tokens[at + 1] not in _TYPE_SUFFIXES:
            self.at = at + 1
            return found
        found = self.any_type()
        if not found.bits and not found.is_aggregate:
            raise self.error(f"expected the type of a value, found {found}", at)
        return found

    def any_type(self) -> Type:
        tokens = self.tokens
        type = self.types.get(tokens[self.at])
        if type is None:
            type = self._new_type()
        else:
            self.at += 1
        while (token := tokens[self.at]) in _TYPE_SUFFIXES:
            self.at += 1
            if token == "*":
                type = PTR
            elif token == "(":
                type = self._function_type(type)
            else:
                types.check_address_space(self.number_in_parentheses())
        return type

    def number_in_parentheses(self) -> int:
        self.expect("(")
        number = self.number()
        self.expect(")")
        return number

    def _new_type(self) -> Type:
        token = self.tokens[self.at]
        if token in words.SPECIAL_TYPES:
            self.at += 1
            return words.SPECIAL_TYPES[token]
        if token[0] == "%":
            name = self.name("%", "a type")
            return self.types.get(name) or self.named_type(name)
        if token[0] == "i" and token[1:].isdecimal():
            self.at += 1
            return self.types.setdefault(token, types.integer(int(token[1:20])))
        if token in words.UNSUPPORTED_TYPES:
            raise self.locate(types.unsupported_type(token), self.at)
        if token not in ("[", "{", "<"):
            raise self.expected("a type")
        self.descend()
        self.at += 1
        if token == "{" or (token == "<" and self.accept("{")):
            fields = []
            more = not self.accept("}")
            while more:
                fields.append(self.member_type())
                more = self.more("}")
            type = self.scope.aggregates.struct(fields, token == "<")
        else:
            if self.tokens[self.at] == "vscale":
                raise self.locate(types.unsupported_type("<vscale x ...>"), self.at)
            count = self.number()
            self.expect("x")
            type = (types.vector if token == "<" else self.scope.aggregates.array)(self.member_type(), count)
        if token != "{":
            self.expect(">" if token == "<" else "]")
        self.depth -= 1
        return type

    def member_type(self) -> Type:
        return self.type()

    def named_type(self, name: str) -> Type:
        raise self.error(f"the type %{bare(name)} is not defined", self.at - 1)

    def _function_type(self, result: Type) -> Type:
        self.descend()
        params = []
        variadic = False
        more = not self.accept(")")
        while more and not variadic:
            variadic = self.accept("...")
            if not variadic:
                params.append(self.any_type())
            more = self.more(")")
        self.depth -= 1
        return types.FunctionType(result, params, variadic)

    # Constants

    def typed_constant(self) -> Value:
        return self.constant(self.type())

    def constant(self, type: Type) -> Value:
        at = self.at
        token = self.tokens[at]
        if token[0] == "@":
            value = self.symbol()
        else:
            bits = literal_bits(token, type)
            if bits is not None:
                self.at = at + 1
                return constant(type, bits)
            self.descend()
            value = self._compound_constant(token, type)
            self.depth -= 1
        if value.type is not type:
            raise self.locate(VerifyError(f"this constant has the type {value.type}, not {type}"), at)
        return value

    def symbol(self) -> Value:
        name = self.name("@", "the name of a function or variable")
        found = self.scope.values.get(name)
        if found is None:
            if not name.startswith("@llvm."):
                hint = f"declare or define it; if a compiler wrote this, {CUT_SHORT}"
                raise self.error(f"@{bare(name)} is not declared", self.at - 1, hint)
            found = constants.intrinsic_name(name[1:])
        return found

    def _compound_constant(self, token: str, type: Type) -> Value:
        if token is END:
            raise self.expected("a value")
        self.at += 1
        if token == "zeroinitializer":
            return constants.zeros(type)
        if token in ("undef", "poison"):
            return undef(type)
        if token == "c":
            if self.tokens[self.at][0] != '"' or len(self.tokens[self.at]) < 2:
                raise self.expected("a string")
            data = string_bytes(self.take())
            return constants.Expression(constants.DATA, self.scope.aggregates.array(I8, len(data)), [], data)
        if token in ("[", "{", "<"):
            return self._aggregate(token, type)
        if token[0] == "[" and type.is_array:
            return constants.Expression(constants.DATA, type, [], array_bytes(token, type))
        if token in ("dso_local_equivalent", "no_cfi"):
            return self.symbol()
        if token == "blockaddress":
            self.expect("(")
            function = self.symbol()
            self.expect(",")
            label = self.scope.label(function, self.name("%", "a label"))
            self.expect(")")
            return label
        if token in CASTS or token in BINARY or token in words.OTHER_EXPRESSIONS:
            return self._expression(token, type)
        self.at -= 1
        raise self.expected(f"a value of the type {type}")

    def _aggregate(self, opener: str, type: Type) -> Value:
        packed = opener == "<" and self.accept("{")
        closer = "}" if packed or opener == "{" else "]" if opener == "[" else ">"
        if not {"}": type.is_struct, "]": type.is_array, ">": type.is_vector}[closer]:
            self.at -= 1
            raise self.expected(f"a value of the type {type}")
        members = [] if self.accept(closer) else self._constants(closer)
        if packed:
            self.expect(">")
        return constants.aggregate(type, members)

    def _constants(self, closer: str) -> list[Value]:
        members = []
        while True:
            self.accept("inrange")
            members.append(self.constant(self.type()))
            if not self.more(closer):
                return members

    def _expression(self, word: str, type: Type) -> Value:
        marks = self.flags()
        predicate = self.predicate(word) if word in ("icmp", "fcmp") else ""
        if self.accept("inrange"):
            self.skip_group()
        self.expect("(")
        if word in CASTS:
            value = self.typed_constant()
            self.expect("to")
            value = FOLDER.cast(CASTS[word], value, self.type())
            self.expect(")")
            return value
        if word == "getelementptr":
            element = self.type()
            self.expect(",")
            base, *indices = self._constants(")")
            return FOLDER.element_address(element, base, indices, bool(marks & flags.INBOUNDS))
        args = self._constants(")")
        if len(args) != words.OTHER_EXPRESSIONS.get(word, 2):
            raise ParseError(f"'{word}' takes {words.OTHER_EXPRESSIONS.get(word, 2)} operands")
        if word == "splat":
            return FOLDER.splat(args[0], types.vector(args[0].type, type.count).count)
        if word == "select":
            return FOLDER.select(*args)
        if predicate:
            return FOLDER.compare(ops.ICMP if word == "icmp" else ops.FCMP, predicate, args[0], args[1])
        return FOLDER.binary(BINARY[word], args[0], args[1])

    def flags(self) -> int:
        found = 0
        while (bits := words.FLAGS.get(self.tokens[self.at])) is not None:
            found |= bits
            self.at += 1
        return found

    def predicate(self, instruction: str) -> str:
        token = self.tokens[self.at]
        if token not in words.PREDICATES[instruction]:
            raise self.expected(f"a predicate of {instruction}")
        self.at += 1
        return token

    # Attributes and metadata

    def convention(self) -> str:
        token = self.tokens[self.at]
        if token == "cc" or (token.startswith("cc") and token[2:].isdecimal()):
            self.at += 1
            return attributes.convention_name(self.number() if token == "cc" else int(token[2:20]))
        if token[0].isalpha() and token.endswith(("cc", "_kernel", "_pcs", "_device")):
            return self.take()
        return "ccc"

    def attributes(self, known: frozenset[str] | None = words.VALUE_ATTRIBUTES) -> Attributes:
        """A run of attributes. In a group any word is one, and `known` is None."""
        tokens = self.tokens
        if tokens[self.at] == "noundef":
            self.at += 1
        if tokens[self.at][0] in "%@":  # by far the most common case
            return attributes.NONE
        found = attributes.NONE
        while True:
            token = tokens[self.at]
            if token[0] == "#" and token[1:].isdigit():
                self.at += 1
                group = self.scope.groups.get(token, attributes.NONE)  # as in LLVM, it need not exist
                if found is attributes.NONE and tokens[self.at][0] in "%,{":
                    return group
                found = Attributes() if found is attributes.NONE else found
                found.merge(group)
            elif (token[0].isalpha() if known is None else token in known) or token[0] == '"' == token[-1]:
                found = Attributes() if found is attributes.NONE else found
                self._attribute(token, found)
            else:
                return found

    def _attribute(self, word: str, found: Attributes) -> None:
        if word[0] == '"':
            key = self.string()
            found.strings[key] = self.string() if self.accept("=") else ""
            return
        self.at += 1
        if word in attributes.WITH_TYPE:
            self.expect("(")
            found.add_type(word, self.any_type() if word == "elementtype" else self.type())
            self.expect(")")
        elif word in ("align", "alignstack") or self.tokens[self.at] == "=":
            self.accept("=")
            number = self.number_in_parentheses() if self.tokens[self.at] == "(" else self.number()
            if word == "align":
                found.add_alignment(limits.check_alignment(number))
            elif word == "alignstack":
                found.add_stack_alignment(limits.check_alignment(number))
        else:
            start = self.at
            if self.tokens[start] == "(":
                self.skip_group()
            if word == "memory":
                found.add_memory(*_memory_accesses(self.tokens[start + 1 : self.at - 1]))
            elif word == "captures" and self.tokens[start + 1 : self.at - 1] == ["none"]:
                found.add_word("nocapture")
            elif word == "range" and self.at == start + 6 and self.tokens[start + 1] in self.types:
                type = self.types[self.tokens[start + 1]]
                low, high = (
                    literal_bits(self.tokens[start + 2], type),
                    literal_bits(self.tokens[start + 4], type),
                )
                found.add_range(low or 0, high or 0, type)
            else:
                found.add_word(word)

    def skip_metadata(self) -> int | None:
        """Pass over a reference to a node, or a node in full. Returns the number of a reference."""
        token = self.tokens[self.at]
        if token[0] != "!":
            raise self.expected("metadata")
        self.at += 1
        if token[1:].isdecimal():
            return int(token[1:20])
        if token[-1] != '"':
            self.skip_group()
        return None


def _memory_accesses(tokens: list[str]) -> tuple[int, int]:
    """What `memory(...)` allows for the arguments' memory, and for all the rest."""
    default, arguments, elsewhere = 0, None, 0
    for previous, token in zip([",", *tokens], tokens):
        if token in _ACCESSES:
            if previous == ",":
                default = _ACCESSES[token]
            elif previous == "argmem:":
                arguments = _ACCESSES[token]
            else:
                elsewhere |= _ACCESSES[token]
    return default if arguments is None else arguments, default | elsewhere
