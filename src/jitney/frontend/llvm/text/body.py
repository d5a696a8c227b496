"""Reads the instructions of one function. `_READERS` has a method for each opcode."""

from __future__ import annotations

from jitney.errors import Error, VerifyError
from jitney.frontend.llvm import limits
from jitney.frontend.llvm.attributes import NONE, Prototype
from jitney.frontend.llvm.body import ORDERINGS, Body, unsupported_instruction
from jitney.frontend.llvm.constants import ASSEMBLY, Expression, metadata_operand
from jitney.frontend.llvm.operations import BINARY, CASTS
from jitney.frontend.llvm.text import words
from jitney.frontend.llvm.text.locals import Locals
from jitney.frontend.llvm.text.tokens import bare
from jitney.frontend.llvm.types import FunctionType, check_address_space, storable
from jitney.ir import flags, ops
from jitney.ir.types import I32, PTR, VOID
from jitney.ir.values import Value, constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.frontend.llvm.metadata import Metadata
    from jitney.frontend.llvm.text.grammar import Scope
    from jitney.ir.attributes import Access
    from jitney.ir.module import Function
    from jitney.ir.types import Type

_TAIL_MARKS = {"tail": flags.TAIL, "musttail": flags.TAIL | flags.MUST_TAIL, "notail": 0}


class BodyReader(Locals):
    __slots__ = ("metadata",)

    def __init__(self, text: str, scope: Scope, span: tuple[int, int, int], metadata: Metadata) -> None:
        super().__init__(text, scope, span)
        self.metadata = metadata

    def read(self, function: Function, prototype: Prototype, param_names: list[str]) -> None:
        start = 0
        try:
            body = self.body = Body(function, self.scope, prototype)
            for param, name in zip(function.params, param_names):
                self.define(name, param)
            base = function.where >> 32 << 32
            tokens = self.tokens
            self.begin_block(body.block)
            while True:
                start = self.at
                body.where = base + self.line()
                value = self._instruction()
                if value.op.ends_block and body.is_ended():
                    if tokens[self.at] == "}" or tokens[self.at] == "uselistorder":
                        break
                    self.begin_block(None)
            self.check_all_defined(function)
            body.finish()
        except Error as error:
            raise self.locate(error, start) from None

    def _goes_on(self) -> bool:
        """Pass a comma that leads to another operand, and not to metadata."""
        if self.tokens[self.at] == "," and self.tokens[self.at + 1][0] != "!":
            self.at += 1
            return True
        return False

    def _attachment(self) -> tuple[str, int | None]:
        tokens, at = self.tokens, self.at
        kind, node = tokens[at + 1], tokens[at + 2]
        if kind[0] == "!" == node[0] and node[1:].isdecimal():
            self.at = at + 3
            return kind[1:], int(node[1:20])
        self.at += 1
        return self.name("!", "metadata")[1:], self.skip_metadata()

    # Instructions

    def _instruction(self) -> Value:
        tokens, start = self.tokens, self.at
        name = ""
        if tokens[start + 1] == "=":
            name = tokens[start]
            if not name[1:].isalnum() or name[0] != "%":
                name = self.name("%", "an instruction")
            self.at = start + 2
        word = tokens[self.at]
        reader = _READERS.get(word)
        if reader is None:
            return self._no_instruction(word)
        self.at += 1
        value = reader(self, word)
        while tokens[self.at] == ",":
            self._attachment()
        if value.type is not VOID:
            self.define(name, value)
        elif name:
            raise VerifyError(f"this instruction gives no value to call %{bare(name)}")
        return value

    def _no_instruction(self, word: str) -> Value:
        if word.startswith("#dbg_"):
            self.at += 1
            self.skip_group()
            return undef(VOID)
        if word in words.UNSUPPORTED_INSTRUCTIONS:
            raise self.locate(unsupported_instruction(word), self.at)
        if word == "}" or word[-1] == ":":
            raise self.error("the block before this has no terminator", hint="end it with 'ret' or 'br'")
        raise self.expected("an instruction")

    def _binary(self, word: str) -> Value:
        marks = self.flags()
        left = self.typed_value()
        self.expect(",")
        return self.body.emit(BINARY[word], left.type, [left, self.value(left.type)], None, marks)

    def _unary(self, word: str) -> Value:
        marks = self.flags()
        return self.body.unary(ops.FNEG if word == "fneg" else ops.FREEZE, self.typed_value(), marks)

    def _cast(self, word: str) -> Value:
        marks = self.flags()
        value = self.typed_value()
        self.expect("to")
        return self.body.cast(CASTS[word], value, self.type(), marks)

    def _compare(self, word: str) -> Value:
        marks = self.flags()
        predicate = self.predicate(word)
        left = self.typed_value()
        self.expect(",")
        op = ops.ICMP if word == "icmp" else ops.FCMP
        return self.body.compare(op, predicate, left, self.value(left.type), marks)

    def _select(self, word: str) -> Value:
        marks = self.flags()
        args = [self.typed_value(), self.next_value(), self.next_value()]
        return self.body.emit(ops.SELECT, args[1].type, args, None, marks)

    def _phi(self, word: str) -> Value:
        marks = self.flags()
        type = self.type()
        incoming = {}
        more = self.tokens[self.at] == "["
        while more:
            self.expect("[")
            value = self.raw_value(type)
            self.expect(",")
            incoming[self.block()] = value
            self.expect("]")
            more = self._goes_on()
        return self.body.add_phi(type, incoming, marks)

    def _element_address(self, word: str) -> Value:
        inbounds = bool(self.flags() & flags.INBOUNDS)
        type = self.type()
        base = self._pointer()
        indices = []
        while self._goes_on():
            indices.append(self.typed_value())
        return self.body.element_address(type, base, indices, inbounds)

    def _indices(self) -> list[int]:
        self.expect(",")
        indices = [self.number()]
        while self._goes_on():
            indices.append(self.number())
        return indices

    def _extract_value(self, word: str) -> Value:
        return self.body.extract(self.typed_value(), self._indices())

    def _insert_value(self, word: str) -> Value:
        return self.body.insert(self.typed_value(), self.next_value(), self._indices())

    def _extract_lane(self, word: str) -> Value:
        lanes = self.typed_value()
        return self.body.emit(ops.EXTRACT_LANE, lanes.type.lane, [lanes, self.next_value()])

    def _insert_lane(self, word: str) -> Value:
        lanes = self.typed_value()
        return self.body.emit(ops.INSERT_LANE, lanes.type, [lanes, self.next_value(), self.next_value()])

    def _shuffle(self, word: str) -> Value:
        first, second = self.typed_value(), self.next_value()
        self.expect(",")
        return self.body.shuffle_lanes(first, second, self.typed_constant())

    # Memory

    def _alloca(self, word: str) -> Value:
        type = self.type()
        count, align = constant(I32, 1), 0
        while self._goes_on():
            if self.accept("align"):
                align = limits.check_alignment(self.number())
            elif self.accept("addrspace"):
                check_address_space(self.number_in_parentheses())
            else:
                count = self.typed_value()
        return self.body.allocate(type, count, align)

    def _ordering(self) -> str:
        if self.accept("syncscope"):
            self.skip_group()
        if self.tokens[self.at] not in ORDERINGS:
            raise self.expected("a memory ordering such as 'seq_cst'")
        return self.take()

    def _access(self, type: Type) -> tuple[Access, int]:
        """The alignment and metadata that end a memory instruction, and the flags that they give a load."""
        align, tbaa, marks = type.align, None, 0
        tokens = self.tokens
        if tokens[self.at + 1] == "align" and tokens[self.at] == ",":
            self.at += 2
            align = self.number()
        while tokens[self.at] == ",":
            kind, node = self._attachment()
            if kind == "tbaa":
                tbaa = node
            elif kind != "dbg":
                marks |= self.metadata.load_flags(kind, -1 if node is None else node)
        return self.metadata.access(align, tbaa), marks

    def _access_kind(self) -> tuple[bool, bool]:
        """Whether a load or store is atomic, and whether it is volatile."""
        if self.tokens[self.at] in self.types:
            return False, False
        return self.accept("atomic"), self.accept("volatile")

    def _pointer(self) -> Value:
        """The address of a load or getelementptr, which comes after the type of what is there."""
        if self.tokens[self.at] != ",":
            if self.tokens[self.at - 1] != "*":
                raise self.expected("','")
            raise self.error(
                "this is the syntax of LLVM 3.6 and before",
                hint="name the type that is pointed to first, as in `load i32, i32* %p`",
            )
        self.at += 1
        return self.typed_value()

    def _load(self, word: str) -> Value:
        atomic, volatile = self._access_kind()
        type = self.type()
        address = self._pointer()
        ordering = self._ordering() if atomic else ""
        access, marks = self._access(type)
        return self.body.read(type, address, access, flags.VOLATILE if volatile else marks, ordering)

    def _store(self, word: str) -> Value:
        atomic, volatile = self._access_kind()
        marks = flags.VOLATILE if volatile else 0
        value = self.typed_value()
        address = self.next_value()
        ordering = self._ordering() if atomic else ""
        return self.body.write(address, value, self._access(value.type)[0], marks, ordering)

    def _atomic_update(self, word: str) -> Value:
        self.accept("volatile")
        value = self.body.atomic_update(self.take(), self.typed_value(), self.next_value(), self._ordering())
        self._access(value.type)
        return value

    def _compare_exchange(self, word: str) -> Value:
        self.accept("weak")
        self.accept("volatile")
        address, expected, new = self.typed_value(), self.next_value(), self.next_value()
        orderings = [self._ordering(), self._ordering()]
        self._access(new.type)
        return self.body.compare_exchange(address, expected, new, orderings)

    def _fence(self, word: str) -> Value:
        return self.body.emit(ops.FENCE, VOID, [], self._ordering())

    def _next_argument(self, word: str) -> Value:
        arguments = self.typed_value()
        self.expect(",")
        return self.body.emit(ops.VA_ARG, self.type(), [arguments])

    # Calls

    def _call(self, word: str) -> Value:
        if word in _TAIL_MARKS:
            self.expect("call")
        marks = _TAIL_MARKS.get(word, 0) | self.flags() & flags.FAST
        convention = self.convention()
        result_attributes = self.attributes()
        type = self.any_type()
        callee = self._assembly() if self.accept("asm") else self.raw_value(PTR)
        args, param_attributes = [], []
        self.expect("(")
        more = not self.accept(")")
        while more:
            if word == "musttail" and self.accept("..."):
                pass
            elif self.accept("metadata"):
                args.append(self._metadata_operand())
                param_attributes.append(NONE)
            else:
                arg_type = self.type()
                param_attributes.append(self.attributes())
                args.append(self.value(arg_type))
            more = self.more(")")
        prototype = Prototype(
            convention, self.attributes(words.FUNCTION_ATTRIBUTES), result_attributes, param_attributes
        )
        if self.tokens[self.at] == "[":
            self.skip_group()  # operand bundles hold facts that can be ignored
        fixed = None
        if isinstance(type, FunctionType):
            fixed = len(type.params) if type.variadic else None
            if tuple([arg.type for arg in args[:fixed]]) != type.params:
                raise VerifyError("the arguments of this call do not have the types that it lists")
            type = type.result
        result = type if type is VOID else storable(type)
        return self.body.call_site(callee, result, args, fixed, prototype, marks)

    def _metadata_operand(self) -> Value:
        first = self.tokens[self.at]
        while self.tokens[self.at] not in (",", ")"):
            if self.tokens[self.at] in ("(", "[", "{", "<"):
                self.skip_group()
            else:
                self.take()
        return metadata_operand(first[2:-1] if first.startswith('!"') else "")

    def _assembly(self) -> Value:
        options = []
        while self.tokens[self.at] in ("sideeffect", "alignstack", "inteldialect", "unwind"):
            options.append(self.take())
        template = self.string()
        self.expect(",")
        return Expression(
            ASSEMBLY, PTR, [], (template, self.string(), "inteldialect" in options, "sideeffect" in options)
        )

    def _invoke(self, word: str) -> Value:
        call = self._call(word)
        self.expect("to")
        normal = self.label()
        self.expect("unwind")
        return self.body.invoke(call, normal, self.label())

    def _landing_pad(self, word: str) -> Value:
        type = self.type()
        cleanup = self.accept("cleanup")
        clauses = []
        while self.tokens[self.at] in ("catch", "filter"):
            clauses.append((self.take() == "filter", self.typed_constant()))
        return self.body.landing_pad(type, cleanup, clauses)

    # Terminators

    def _return(self, word: str) -> Value:
        if self.tokens[self.at + 1] != "(" and self.accept("void"):
            return self.body.ret()
        return self.body.ret(self.typed_value())

    def _branch(self, word: str) -> Value:
        if self.accept("label"):
            return self.body.jump(self.block())
        condition = self.typed_value()
        self.expect(",")
        if_true = self.label()
        self.expect(",")
        if_false = self.label()
        probability = None
        while self.tokens[self.at] == ",":
            kind, node = self._attachment()
            if kind == "prof" and node is not None:
                probability = self.metadata.probability(node)
        return self.body.branch(condition, if_true, if_false, probability)

    def _switch(self, word: str) -> Value:
        value = self.typed_value()
        self.expect(",")
        default = self.label()
        self.expect("[")
        cases = []
        while not self.accept("]"):
            case = self.typed_constant()
            self.expect(",")
            cases.append((case, self.label()))
        return self.body.choose(value, default, cases)

    def _indirect_jump(self, word: str) -> Value:
        address = self.typed_value()
        self.expect(",")
        self.expect("[")
        targets = []
        more = not self.accept("]")
        while more:
            targets.append(self.label())
            more = self.more("]")
        return self.body.terminate(ops.INDIRECT_JUMP, [address], dict.fromkeys(targets))


_READERS: dict[str, Callable[[BodyReader, str], Value]] = {
    **dict.fromkeys(BINARY, BodyReader._binary),
    **dict.fromkeys(CASTS, BodyReader._cast),
    **dict.fromkeys(("call", *_TAIL_MARKS), BodyReader._call),
    "fneg": BodyReader._unary,
    "freeze": BodyReader._unary,
    "icmp": BodyReader._compare,
    "fcmp": BodyReader._compare,
    "select": BodyReader._select,
    "phi": BodyReader._phi,
    "getelementptr": BodyReader._element_address,
    "extractvalue": BodyReader._extract_value,
    "insertvalue": BodyReader._insert_value,
    "extractelement": BodyReader._extract_lane,
    "insertelement": BodyReader._insert_lane,
    "shufflevector": BodyReader._shuffle,
    "alloca": BodyReader._alloca,
    "load": BodyReader._load,
    "store": BodyReader._store,
    "atomicrmw": BodyReader._atomic_update,
    "cmpxchg": BodyReader._compare_exchange,
    "fence": BodyReader._fence,
    "va_arg": BodyReader._next_argument,
    "invoke": BodyReader._invoke,
    "landingpad": BodyReader._landing_pad,
    "ret": BodyReader._return,
    "br": BodyReader._branch,
    "switch": BodyReader._switch,
    "indirectbr": BodyReader._indirect_jump,
    "resume": lambda reader, word: reader.body.terminate(ops.RESUME, [reader.typed_value()]),
    "unreachable": lambda reader, word: reader.body.unreachable(),
}
