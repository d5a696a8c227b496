"""The module under construction: its symbols, and what the readers of its function bodies share."""

from __future__ import annotations

from jitney.errors import CompileError, ParseError
from jitney.frontend.llvm import constants, iostreams, limits
from jitney.frontend.llvm.intrinsics.common import is_intrinsic
from jitney.frontend.llvm.types import Aggregates, storable
from jitney.ir import flags, ops
from jitney.ir.attributes import Signature
from jitney.ir.module import Alias, Function, Global, Label, Module, Variable
from jitney.ir.types import PTR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.llvm.attributes import Prototype
    from jitney.frontend.llvm.types import FunctionType
    from jitney.ir.types import Type
    from jitney.ir.values import Value

# Compilers know these by name, so a hand-written declaration may lack the attribute.
_RETURN_TWICE = ("setjmp", "sigsetjmp", "setjmp_syscall", "savectx", "qsetjmp", "vfork", "getcontext")
# In bits, as `ir/types.py` has them, by their names in a data layout
_ALIGNMENTS = {
    "p": "64", "p0": "64", "i8": "8", "i16": "16", "i32": "32", "i64": "64", "i128": "128",
    "f16": "16", "f32": "32", "f64": "64", "f80": "128", "f128": "128",
}  # fmt: skip


def unnamed(number: int | str) -> str:
    """The name of a symbol that has only a number."""
    return f"__unnamed_{number}"


class Symbols:
    __slots__ = (
        "module",
        "budget",
        "aggregates",
        "labels",
        "ifunc_aliases",
        "unmerged_comdats",
        "_unoptimized",
        "_looks_at_frames",
    )

    def __init__(self, name: str, file_size: int) -> None:
        self.module = Module(name)
        self.budget = limits.Budget(file_size)
        self.aggregates = Aggregates()
        self.labels: dict[Function, dict[object, Label]] = {}  # by the reader's own key for the block
        self.ifunc_aliases: dict[Value, Value] = {}
        self.unmerged_comdats: set[str] = set()  # those of the kind `nodeduplicate`
        self._unoptimized: list[Function] = []
        self._looks_at_frames = False

    def set_triple(self, triple: str) -> None:
        self.module.triple = "" if triple.partition("-")[0] == "unknown" else triple

    def check_layout(self, layout: str) -> None:
        for part in layout.split("-"):
            kind, _, sizes = part.partition(":")
            if kind == "E" or (kind in ("p", "p0") and not sizes.startswith("64")):
                machine = self.module.triple or (
                    "a big-endian machine" if kind == "E" else "a 32-bit machine"
                )
                raise CompileError(
                    f"the module is for another machine: {machine}",
                    hint="compile the source again for this one; jitney needs a 64-bit little-endian layout",
                )
            alignment = sizes.split(":")[kind in ("p", "p0") :][:1]
            if kind in _ALIGNMENTS and alignment not in ([], [_ALIGNMENTS[kind]]):
                raise CompileError(
                    f"the module's data layout has {part}, which is not how this machine aligns such a value",
                    hint="remove the 'target datalayout' line, or compile the source again for this machine",
                )

    def _enter(self, symbol: Global) -> None:
        symbol.name = symbol.name.removeprefix("\x01")  # LLVM's mark for a name that takes no prefix
        if not symbol.name or "\0" in symbol.name:
            raise ParseError("the name of a symbol cannot be empty or hold a zero byte")
        if symbol.name in self.module.globals:
            raise ParseError(f"@{symbol.name} is defined twice", hint="rename or remove one of them")
        self.module.globals[symbol.name] = symbol

    def add_function(self, name: str, type: FunctionType, prototype: Prototype, linkage: str) -> Value:
        """A `Function`, or for an intrinsic just its name."""
        if is_intrinsic(name):
            self._looks_at_frames |= name.startswith(("llvm.returnaddress", "llvm.frameaddress"))
            intrinsic = constants.intrinsic_name(name)
            intrinsic.flags = prototype.flags()
            return intrinsic
        for member in (type.result, *map(storable, type.params)):
            if member.is_aggregate:
                self.aggregates.check_value(member)
        fixed = len(type.params) if type.variadic else None
        passing = prototype.passing(type.params)
        signature = Signature(type.result, type.params, fixed, passing, prototype.result.passing)
        function = Function(self.module, name, signature, linkage)
        function.flags = prototype.flags()
        function.attributes.update(prototype.function.strings)
        if prototype.function.strict_floats:  # its calls to `sqrt` and the like depend on the rounding mode
            function.attributes["no-builtins"] = ""
            function.flags = function.flags & ~flags.ALWAYS_INLINE | flags.NO_INLINE
        elif prototype.function.unoptimized:
            self._unoptimized.append(function)
        if name.lstrip("_") in _RETURN_TWICE:
            function.flags |= flags.RETURNS_TWICE
        pointers = [param for param, type in zip(prototype.params, type.params) if type.is_ptr]
        if pointers and fixed is None and all(param.flags & flags.NOCAPTURE for param in pointers):
            function.flags |= flags.NOCAPTURE
        self._enter(function)
        return function

    def add_variable(self, name: str, type: Type, linkage: str) -> Variable:
        variable = Variable(name, storable(type), None, linkage)
        if not name.startswith("llvm."):
            self._enter(variable)
        return variable

    def add_alias(self, name: str, linkage: str) -> Alias:
        alias = Alias(name, Global(""), 0, linkage)
        self._enter(alias)
        return alias

    def add_ifunc(self) -> Value:
        """It gets no symbol: each use asks the resolver."""
        return constants.Expression(constants.RESOLVED, PTR, [])

    def aim_alias(self, alias: Value, target: Value) -> None:
        """Give an alias its target, or an ifunc its resolver."""
        if not isinstance(alias, Alias):
            alias.add_arg(constants.address_of(target, self.budget)[0])
        elif target.op is constants.RESOLVED:  # clang writes one for each `target_clones` function
            self.ifunc_aliases[alias] = target
            del self.module.globals[alias.name]
        elif isinstance(target, Global):
            alias.target = target
        else:
            alias.target, alias.offset = constants.address_of(target, self.budget)

    def initialize(self, variable: Variable, value: Value) -> None:
        if value.type is not variable.value_type:
            raise ParseError(f"@{variable.name} has an initializer of another type")
        if variable.name == "llvm.global_ctors":
            self.module.constructors += self._prioritized(value)
        elif variable.name == "llvm.global_dtors":
            self.module.destructors += self._prioritized(value)
        elif variable.name in ("llvm.used", "llvm.compiler.used"):
            self.module.retained += [entry for entry in value.args if isinstance(entry, Global)]
        elif not variable.name.startswith("llvm."):
            constants.initialize(variable, value, self.budget)

    def _prioritized(self, table: Value) -> list[tuple[int, Global]]:
        entries = []
        for entry in table.args:
            if entry.op is not constants.ZEROS:
                if len(entry.args) < 2 or entry.args[0].op is not ops.CONST or not entry.args[0].type.is_int:
                    raise ParseError(
                        "a constructor or destructor is listed as {i32 priority, ptr function, ptr}"
                    )
                if entry.args[1].op is not ops.CONST:
                    entries.append((entry.args[0].aux, constants.address_of(entry.args[1], self.budget)[0]))
        return entries

    def label(self, function: Value, block: object) -> Label:
        """The symbol for a `blockaddress`. Reading the function's body ties it to the block."""
        if not isinstance(function, Function) or not function.has_body:
            raise ParseError("blockaddress needs a function that this module defines")
        labels = self.labels.setdefault(function, {})
        if block not in labels:
            if function.reader is None:
                raise CompileError(
                    f"only @{function.name} and initializers can take the address of its blocks"
                )
            labels[block] = Label(f"{function.name}.label.{len(labels)}", function)
        return labels[block]

    def finish(self) -> Module:
        if not self._looks_at_frames:  # clang -O0 marks every function noinline, which is no one's wish
            for function in self._unoptimized:
                function.flags &= ~flags.NO_INLINE
        if iostreams.MARKER in self.module.assembly:
            iostreams.add_stream_initializer(self.module)
        self._shorten_aliases()
        self._settle_comdats()
        return self.module

    def _settle_comdats(self) -> None:
        """Only one module's copy of a comdat is kept, so its members and their aliases cannot clash."""
        for symbol in self.module.globals.values():
            member = symbol.target if isinstance(symbol, Alias) else symbol
            if member.comdat in self.unmerged_comdats:
                member.comdat = ""
            elif member.comdat and symbol.linkage == "external" and symbol.is_defined:
                symbol.linkage = "weak_odr"

    def _shorten_aliases(self) -> None:
        for symbol in self.module.globals.values():
            chain: dict[Alias, None] = {}
            while isinstance(symbol, Alias):
                if symbol in chain:
                    raise ParseError(f"the alias @{symbol.name} stands for itself")
                chain[symbol] = None
                symbol = symbol.target
            offset = 0
            for alias in reversed(chain):
                offset += alias.offset
                alias.target, alias.offset = symbol, offset
