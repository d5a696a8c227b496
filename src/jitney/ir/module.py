"""Modules and what they define: functions, variables, aliases and block labels."""

from __future__ import annotations

from jitney.errors import CompileError
from jitney.ir import ops
from jitney.ir.attributes import Signature
from jitney.ir.types import PTR
from jitney.ir.values import Block, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    from jitney.errors import Error
    from jitney.ir.types import Type

    G = TypeVar("G", bound="Global")

LOCAL_LINKAGES = ("private", "internal")
# Another module's definition may win over these and mean something else, so their bodies prove nothing.
REPLACEABLE_LINKAGES = ("weak", "linkonce", "common", "extern_weak")


class Global(Value):
    """A symbol. As a value it is the symbol's address."""

    __slots__ = ("linkage", "visibility", "section", "comdat", "align", "thread_local")

    def __init__(self, name: str, linkage: str = "external") -> None:
        super().__init__(ops.GLOBAL, PTR, [])
        self.name = name
        self.linkage = linkage  # LLVM's word
        self.visibility = "default"
        self.section = ""
        self.comdat = ""
        self.align = 0
        self.thread_local = False

    @property
    def is_defined(self) -> bool:
        """Whether its module gives it code or data. `available_externally` bodies serve inlining only."""
        return True

    def __repr__(self) -> str:
        return f"@{self.name}"


class Reference:
    """An address inside an initializer: `size` bytes at `offset` hold `target + addend - minus`."""

    __slots__ = ("offset", "size", "target", "addend", "minus")

    def __init__(
        self, offset: int, size: int, target: Global, addend: int = 0, minus: Global | None = None
    ) -> None:
        self.offset = offset
        self.size = size
        self.target = target
        self.addend = addend
        self.minus = minus


class Variable(Global):
    """Global data, flattened to bytes. `data` is None for a declaration; what it leaves of `size` is zero."""

    __slots__ = ("value_type", "size", "data", "references", "is_constant")

    def __init__(
        self, name: str, value_type: Type, data: bytes | None = None, linkage: str = "external"
    ) -> None:
        super().__init__(name, linkage)
        self.value_type = value_type
        self.size = value_type.size
        self.align = value_type.align
        self.data = data
        self.references: list[Reference] = []  # by rising offset
        self.is_constant = False

    @property
    def is_defined(self) -> bool:
        return self.data is not None and self.linkage != "available_externally"


class Table(Variable):
    """Constants that the optimizer made. It need be in no module: each object that reads it gets a copy."""

    __slots__ = ()

    def __init__(self, name: str, value_type: Type, data: bytes) -> None:
        super().__init__(name, value_type, data, "private")
        self.is_constant = True


class Alias(Global):
    __slots__ = ("target", "offset")

    def __init__(self, name: str, target: Global, offset: int = 0, linkage: str = "external") -> None:
        super().__init__(name, linkage)
        self.target = target
        self.offset = offset


class Label(Global):
    """A `blockaddress`. The block whose `label` this is has it; compiling the function defines it."""

    __slots__ = ("function",)

    def __init__(self, name: str, function: Function) -> None:
        super().__init__(name, "internal")
        self.function = function
        function.labels.append(self)


class Function(Global):
    """A declaration or a definition. Call `load` before looking at `blocks`.

    The first block is the entry; it has no predecessors and is never replaced. Parameters count as defined
    in it, but are not in its list.
    """

    __slots__ = (
        "module", "signature", "params", "blocks", "reader", "size_hint", "personality", "labels",
        "attributes", "analyses", "needs_check",
    )  # fmt: skip

    def __init__(self, module: Module, name: str, signature: Signature, linkage: str = "external") -> None:
        super().__init__(name, linkage)
        self.module = module
        self.signature = signature
        self.params: list[Value] = []  # made with the entry block
        self.blocks: list[Block] = []
        self.reader: Callable[[Function], None] | None = None  # fills in a body that has not been read yet
        self.needs_check = False  # see checking_builder.py
        self.size_hint = 0  # about how many instructions that body has
        self.personality: Global | None = None
        self.labels: list[Label] = []
        self.attributes: dict[str, str] = {}  # LLVM's string attributes, such as "target-features"
        self.analyses: dict[object, Any] = {}  # results that hold until an edge or block changes

    @property
    def has_body(self) -> bool:
        return self.reader is not None or bool(self.blocks)

    @property
    def is_defined(self) -> bool:
        return self.has_body and self.linkage != "available_externally"

    def load(self) -> Function:
        """Make the body ready to compile: read it, or check it if a user built it."""
        if self.needs_check:
            from jitney.ir.verifier import verify_function

            verify_function(self)
            self.needs_check = False
        return self.read()

    def read(self) -> Function:
        if self.reader is not None:
            try:
                self.reader(self)
            except BaseException:
                self.blocks = []
                raise
            self.reader = None
        return self

    def add_block(self, name: str = "") -> Block:
        block = Block(self, name)
        if not self.blocks:
            self.params = [
                Value(ops.PARAM, type, [], index, 0, block, self.where)
                for index, type in enumerate(self.signature.params)
            ]
        self.blocks.append(block)
        self.analyses.clear()
        return block

    def sweep(self) -> None:
        """Drop the instructions that were erased."""
        dead = ops.DEAD
        for block in self.blocks:
            if block.has_dead:
                block.has_dead = False
                block.values = [value for value in block.values if value.op is not dead]
                if block.phis:
                    block.phis = [phi for phi in block.phis if phi.op is not dead]

    def instruction_count(self) -> int:
        return sum([len(block.phis) + len(block.values) for block in self.blocks])


def references(symbol: Global) -> list[Global]:
    """The symbols that a definition mentions, perhaps more than once."""
    if isinstance(symbol, Variable):
        return [other for entry in symbol.references for other in (entry.target, entry.minus) if other]
    if isinstance(symbol, Function):
        values = [value for block in symbol.load().blocks for value in (*block.phis, *block.values)]
        found = [arg for value in values for arg in value.args if isinstance(arg, Global)]
        return [*found, symbol.personality] if symbol.personality else found
    if isinstance(symbol, Alias):
        return [symbol.target]
    return [symbol.function] if isinstance(symbol, Label) else []


class Source:
    """A file that instructions came from."""

    __slots__ = ("name", "text")

    def __init__(self, name: str, text: str = "") -> None:
        self.name = name
        self.text = text

    def line(self, number: int) -> str:
        lines = self.text.split("\n", number)
        return lines[number - 1] if 0 < number <= len(lines) else ""


class Module:
    __slots__ = (
        "name",
        "triple",
        "globals",
        "constructors",
        "destructors",
        "retained",
        "assembly",
        "sources",
        "is_optimized",
    )

    def __init__(self, name: str = "module") -> None:
        self.name = name
        self.triple = ""  # empty if it suits any machine
        self.globals: dict[str, Global] = {}
        self.constructors: list[tuple[int, Global]] = []  # with their priorities
        self.destructors: list[tuple[int, Global]] = []
        self.retained: list[Global] = []  # `llvm.used`: to be kept, though no IR may mention them
        self.assembly = ""  # module-level inline assembly
        self.sources: list[Source] = []
        self.is_optimized = False  # by its producer, so that the costly passes would find nothing

    def add(self, symbol: G) -> G:
        if symbol.name in self.globals:
            raise CompileError(
                f"@{symbol.name} is already in the module", file=self.name, hint="rename one of them"
            )
        self.globals[symbol.name] = symbol
        return symbol

    def add_function(
        self, name: str, result: Type, params: Iterable[Type], variadic: bool = False
    ) -> Function:
        """A new function. It stays a declaration until it gets a block."""
        types = tuple(params)
        return self.add(Function(self, name, Signature(result, types, len(types) if variadic else None)))

    def outside_function(self, name: str, signature: Signature, flags: int = 0) -> Global:
        """The symbol to call for a library routine: the module's own of that name, or a bare declaration."""
        found = self.globals.get(name)
        if found is None:
            found = Function(self, name, signature)
            found.flags = flags
        return found

    def functions(self) -> list[Function]:
        return [symbol for symbol in self.globals.values() if isinstance(symbol, Function)]

    def add_source(self, name: str, text: str = "") -> int:
        """Returns the number that, added to a line number of this file, gives a `Value.where`."""
        self.sources.append(Source(name, text))
        return len(self.sources) << 32

    def locate(self, where: int) -> tuple[Source, int]:
        """The file and line of a `Value.where`. Line 0 means unknown."""
        source = self.sources[(where >> 32) - 1] if where >> 32 else Source(self.name)
        return source, where & 0xFFFFFFFF

    def error(self, kind: type[Error], where: int, message: str, hint: str = "") -> Error:
        source, line = self.locate(where)
        return kind(message, file=source.name, line=line, text=source.line(line), hint=hint)

    def __str__(self) -> str:
        from jitney.ir.printer import print_module

        return print_module(self)
