"""The names inside a function: its values and blocks, which may be used before they are defined."""

from __future__ import annotations

from jitney.errors import VerifyError
from jitney.frontend.llvm.body import Body
from jitney.frontend.llvm.text.grammar import Grammar
from jitney.frontend.llvm.text.tokens import bare, canonical
from jitney.ir import ops
from jitney.ir.values import NOWHERE, Block, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.text.grammar import Scope
    from jitney.ir.module import Function
    from jitney.ir.types import Type


class Locals(Grammar):
    __slots__ = ("body", "values", "blocks", "_awaited", "_awaited_blocks", "_last_number")

    body: Body

    def __init__(self, text: str, scope: Scope, span: tuple[int, int, int]) -> None:
        super().__init__(text, scope, [span], is_code=True)
        self.values: dict[str, Value] = {}
        self.blocks: dict[str, Block] = {}
        # What is used but not yet defined, with the place of its first use
        self._awaited: dict[str, tuple[Value, int]] = {}
        self._awaited_blocks: dict[str, int] = {}
        self._last_number = "%-1"

    def _numbered(self, name: str) -> str:
        """The name, or for what has none the next number."""
        if not name:
            name = f"%{int(self._last_number[1:20]) + 1}"
        if name[1:].isdecimal():
            self._last_number = name
        return name

    def define(self, name: str, value: Value) -> None:
        if name[1:].isdecimal():
            self._last_number = name
        elif not name:
            name = self._numbered(name)
        elif not value.name and value.block is not NOWHERE:
            value.name = bare(name)
        if name in self.values:
            raise VerifyError(
                f"%{bare(name)} is defined twice", hint="each value is assigned once: rename one"
            )
        self.values[name] = value
        if name in self._awaited:
            self.body.resolve(self._awaited.pop(name)[0], value)

    def begin_block(self, entry: Block | None) -> None:
        token = self.tokens[self.at]
        labelled = token[-1] == ":"
        name = self._numbered(canonical("%" + token[:-1]) if labelled else "")
        if name in self.blocks and self._awaited_blocks.pop(name, None) is None:
            raise self.error(f"the label {bare(name)} is defined twice")
        self.at += labelled
        function = self.body.function
        block = self.blocks[name] = entry or self.blocks.get(name) or Block(function)
        if not name[1:].isdecimal():
            block.name = bare(name)
        if entry is None:
            function.blocks.append(block)
        self.body.block = block

    def check_all_defined(self, function: Function) -> None:
        for name, (_, at) in self._awaited.items():
            raise self.error(f"%{bare(name)} is not defined", at)
        for name, at in self._awaited_blocks.items():
            raise self.error(f"there is no block called {bare(name)}", at)
        for key, label in self.scope.labels.get(function, {}).items():
            if not isinstance(key, str) or self.blocks.get(key, function.blocks[0]) is function.blocks[0]:
                raise self.error(f"a blockaddress names {key}, but no branch can go to such a block", 0)
            self.blocks[key].label = label

    def block(self) -> Block:
        found = self.blocks.get(self.tokens[self.at])
        if found is not None:
            self.at += 1
            return found
        name = self.name("%", "a label")
        if name not in self.blocks:
            self.blocks[name] = Block(self.body.function)
            self._awaited_blocks[name] = self.at - 1
        return self.blocks[name]

    def label(self) -> Block:
        if self.tokens[self.at] != "label":
            raise self.expected("'label'")
        self.at += 1
        return self.block()

    # Operands

    def raw_value(self, type: Type) -> Value:
        """A local, or a constant that is not yet an operand."""
        at = self.at
        token = self.tokens[at]
        if token[0] != "%":
            return self.constant(type)
        value = self.values.get(token)
        if value is None:
            name = self.name("%", "a value")
            value = self.values.get(name)
            if value is None:
                if name not in self._awaited:
                    self._awaited[name] = (self.body.placeholder(type), at)
                value = self._awaited[name][0]
        if value.type is not type:
            raise self.locate(VerifyError(f"{token} has the type {value.type}, not {type}"), at)
        self.at = at + 1
        return value

    def value(self, type: Type) -> Value:
        at = self.at
        token = self.tokens[at]
        value = self.values.get(token) or self.scope.operands.get((token, type))
        if value is not None and value.type is type:
            self.at = at + 1
            return value
        value = self.raw_value(type)
        if value.block is not NOWHERE:
            return value
        operand = value if value.op is ops.CONST else self.body.operand(value)
        if operand is value and self.at == at + 1 and token[0] != "%":
            self.scope.operands[token, type] = value
        return operand

    def typed_value(self) -> Value:
        tokens, at = self.tokens, self.at
        value = self.values.get(tokens[at + 1])
        if value is not None and value.type is self.types.get(tokens[at]):
            self.at = at + 2
            return value
        return self.value(self.type())

    def next_value(self) -> Value:
        if self.tokens[self.at] != ",":
            raise self.expected("','")
        self.at += 1
        return self.typed_value()
