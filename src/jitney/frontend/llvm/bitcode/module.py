"""Reads a module's symbols and initializers, and notes where each function's body lies."""

from __future__ import annotations

import struct

from jitney.errors import CompileError, Error, ParseError
from jitney.frontend.llvm import limits, types
from jitney.frontend.llvm.bitcode import stream
from jitney.frontend.llvm.bitcode.body import BodyReader, Shared, alignment
from jitney.frontend.llvm.bitcode.stream import damaged, text
from jitney.frontend.llvm.bitcode.values import CONSTANTS_BLOCK
from jitney.frontend.llvm.constants import RESOLVED, intrinsic_name
from jitney.frontend.llvm.symbols import Symbols, unnamed
from jitney.ir.module import Alias, Function, Global, Variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from jitney.frontend.llvm.attributes import Prototype
    from jitney.frontend.llvm.bitcode.stream import Block, Record
    from jitney.ir.module import Module
    from jitney.ir.values import Value

    T = TypeVar("T")

_MAGIC = b"BC\xc0\xde"
_WRAPPER = struct.Struct("<8xII4x")  # after a magic number and a version: where the bitcode is, and its size
_MODULE_BLOCK, _FUNCTION_BLOCK, _IDENTIFICATION_BLOCK, _STRINGS_BLOCK = 8, 12, 13, 23
_VERSION, _TRIPLE, _LAYOUT, _ASSEMBLY, _SECTION, _VARIABLE, _FUNCTION = 1, 2, 3, 4, 5, 7, 8
_COMDAT, _ALIAS, _IFUNC = 12, 14, 18
_EPOCH = 2
_NO_DEDUPLICATE = 4
_LOCAL_UNNAMED_ADDRESS = 2  # which only LLVM's optimizer adds
_LINKAGES = {
    0: "external", 2: "appending", 3: "internal", 7: "extern_weak", 8: "common", 9: "private",
    12: "available_externally", 16: "weak", 17: "weak_odr", 18: "linkonce", 19: "linkonce_odr",
}  # fmt: skip
_VISIBILITIES = ("default", "hidden", "protected")
_BITS_IN_AN_INSTRUCTION = 64  # about
_PADDING = [0] * 20  # later versions add fields, and a field that is left out is zero


def read_module(data: bytes, name: str) -> Module:
    return _guarded(lambda: _ModuleReader(data, name).read(), name, "")


def _guarded(read: Callable[[], T], file: str, place: str) -> T:
    """Records are indexed freely. One that is too short, or names what is not there, ends up here."""
    try:
        try:
            return read()
        except (LookupError, ValueError, StopIteration):
            raise damaged("a record is incomplete, or refers to something that does not exist") from None
    except Error as error:
        if not error.file:
            error.file, error.message = file, place + error.message
        raise


def _unwrapped(data: bytes) -> bytes:
    if not data.startswith(_MAGIC):
        start, size = _WRAPPER.unpack_from(data.ljust(_WRAPPER.size))
        if start + size > len(data):
            raise stream.cut_short()
        data = data[start : start + size]
        if not data.startswith(_MAGIC):
            raise damaged("its wrapper holds something else")
    return data


class _ModuleReader:
    __slots__ = ("symbols", "file", "strings", "sections", "comdats", "unnamed_count")

    def __init__(self, data: bytes, name: str) -> None:
        self.symbols = Symbols(name, 8 * len(data))
        self.file = stream.top_level(_unwrapped(data))
        self.strings = b""
        self.sections = [""]
        self.comdats = [""]
        self.unnamed_count = 0

    def read(self) -> Module:
        block, records = self._open_module()
        for code, apply in ((_TRIPLE, self.symbols.set_triple), (_LAYOUT, self.symbols.check_layout)):
            for record in records:
                if record[0] == code:
                    apply(text(record[1:]))
        shared = Shared(block, self.symbols)
        bodies = iter([child for child in block.children if child.id == _FUNCTION_BLOCK])
        made: list[tuple[Value, Record]] = []
        for code, *fields in records:
            if code == _ASSEMBLY:
                self.symbols.module.assembly = text(fields)
            elif code == _SECTION:
                self.sections.append(text(fields))
            elif code == _COMDAT:
                self.comdats.append(self._string(fields[0], fields[1]))
                if fields[2] == _NO_DEDUPLICATE:
                    self.symbols.unmerged_comdats.add(self.comdats[-1])
            elif code == _IFUNC:
                made.append((self.symbols.add_ifunc(), fields[2:]))
            elif code in (_VARIABLE, _FUNCTION, _ALIAS):
                name, fields = self._name(fields), fields[2:] + _PADDING
                if code == _FUNCTION:
                    is_declaration = fields[2]
                    symbol = self._function(name, fields, shared, None if is_declaration else next(bodies))
                else:
                    symbol = (self._alias if code == _ALIAS else self._variable)(name, fields, shared)
                made.append((symbol, fields))
        values = shared.values
        values.own += [symbol for symbol, _ in made]
        values.add_constants(block.child(CONSTANTS_BLOCK))
        for symbol, fields in made:
            if isinstance(symbol, Variable) and fields[2]:
                self.symbols.initialize(symbol, values[fields[2] - 1])
            elif isinstance(symbol, Alias) or symbol.op is RESOLVED:
                self.symbols.aim_alias(symbol, values[fields[2]])
            elif isinstance(symbol, Function) and fields[14]:
                personality = values[fields[14] - 1]
                symbol.personality = personality if isinstance(personality, Global) else None
        return self.symbols.finish()

    def _open_module(self) -> tuple[Block, list[Record]]:
        modules = [block for block in self.file.children if block.id == _MODULE_BLOCK]
        if not modules:
            raise stream.cut_short()
        if len(modules) > 1:
            raise ParseError("the file holds several modules", hint="join them with llvm-link")
        records = modules[0].records()
        identification = self.file.child_records(_IDENTIFICATION_BLOCK)
        if [_VERSION, 2] not in records or [_EPOCH, 0] not in identification:
            producer = text(identification[0][1:]) if identification else "an old LLVM"
            raise ParseError(
                f"this version of bitcode, from {producer!r}, cannot be read",
                hint="jitney reads that of LLVM 14 to 22; try the text form",
            )
        table = self.file.child(_STRINGS_BLOCK)
        if table is None:
            raise ParseError("the bitcode has no table of names", hint="the file may have been cut short")
        table.records()
        self.strings = table.blobs[0]
        return modules[0], records

    def _string(self, start: int, size: int) -> str:
        if start + size > len(self.strings):
            raise damaged("a name lies outside the table of names")
        self.symbols.budget.spend(size // limits.BYTES_IN_A_STEP)
        return text(self.strings[start : start + size])

    def _name(self, fields: Record) -> str:
        if fields[1]:
            return self._string(*fields[:2])
        self.unnamed_count += 1
        return unnamed(self.unnamed_count - 1)

    def _variable(self, name: str, fields: Record, shared: Shared) -> Value:
        type, traits, _, linkage, align, section, visibility, thread_local = fields[:8]
        unnamed_address, _, _, comdat = fields[8:12]
        self.symbols.module.is_optimized |= unnamed_address == _LOCAL_UNNAMED_ADDRESS
        types.check_address_space(traits >> 2)
        variable = self.symbols.add_variable(name, shared.types[type], _LINKAGES[linkage])
        variable.is_constant, variable.thread_local = bool(traits & 1), bool(thread_local)
        self._place(variable, align, section, visibility, comdat)
        return variable

    def _alias(self, name: str, fields: Record, shared: Shared) -> Value:
        _, _, _, linkage, visibility, _, thread_local = fields[:7]
        alias = self.symbols.add_alias(name, _LINKAGES[linkage])
        alias.visibility, alias.thread_local = _VISIBILITIES[visibility], bool(thread_local)
        return alias

    def _function(self, name: str, fields: Record, shared: Shared, body: Block | None) -> Value:
        number, convention, _, linkage, attributes, align, section, visibility = fields[:8]
        collector, unnamed_address, prologue, _, comdat, prefix = fields[8:14]
        if collector or prologue or prefix:
            raise CompileError(f"jitney does not support 'gc', 'prologue' or 'prefix', which @{name} has")
        self.symbols.module.is_optimized |= unnamed_address == _LOCAL_UNNAMED_ADDRESS
        try:
            type = shared.types.function(number)
        except CompileError:
            if not name.startswith("llvm."):
                raise
            return intrinsic_name(name)  # only the functions that call it are refused
        self.symbols.budget.spend(len(type.params))
        prototype = shared.attributes.prototype(attributes, convention, len(type.params))
        function = self.symbols.add_function(name, type, prototype, _LINKAGES[linkage])
        if isinstance(function, Function):
            self._place(function, align, section, visibility, comdat)
            if body is not None:
                function.size_hint = (body.end - body.start) // _BITS_IN_AN_INSTRUCTION
                function.reader = _body_reader(shared, body, prototype)
        return function

    def _place(self, symbol: Global, align: int, section: int, visibility: int, comdat: int) -> None:
        symbol.align = alignment(align) or symbol.align
        symbol.section, symbol.comdat = self.sections[section], self.comdats[comdat]
        symbol.visibility = _VISIBILITIES[visibility]


def _body_reader(shared: Shared, block: Block, prototype: Prototype) -> Callable[[Function], None]:
    def read(function: Function) -> None:
        file, place = function.module.name, f"in @{function.name}: "
        _guarded(lambda: BodyReader(shared, function, prototype).read(block), file, place)

    return read
