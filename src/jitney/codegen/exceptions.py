"""The language-specific data area: the table in which a personality routine looks up a call site.

It has three parts (Itanium C++ ABI). Call sites cover the whole function and name a landing pad and a first
action. Actions are chains of numbers: a positive one selects a type to catch, a negative one a list of the
types that a filter allows, and 0 a cleanup. The types come last, indexed backwards from their end.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.mc.expressions import leb128
from jitney.mc.operands import Expression
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.code import MachineFunction
    from jitney.codegen.writer import Writer
    from jitney.ir.values import Value
    from jitney.mc.operands import Label

_OMITTED, _ULEB128, _INDIRECT_RELATIVE = 0xFF, 0x01, 0x9B


class _Actions:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.records = bytearray()
        self.filters = bytearray()
        self.chains: dict[tuple[int, ...], int] = {}

    def first(self, pad: Value) -> int:
        """One more than the offset of the pad's chain, or 0 if it only cleans up."""
        is_cleanup, clauses = pad.aux
        types = map(self.function.type_id, pad.args)
        numbers = []
        for length in clauses:
            if length < 0:
                numbers.append(next(types))
            else:
                numbers.append(-1 - len(self.filters))
                self.filters += b"".join(leb128(next(types), False) for _ in range(length)) + b"\0"
        if not numbers:
            return 0
        chain = (*numbers, 0) if is_cleanup else tuple(numbers)
        if chain not in self.chains:
            self.chains[chain] = len(self.records) + 1
            # Each record ends with the distance to the next one: one byte on, or none.
            self.records += b"\1".join(leb128(number, True) for number in chain) + b"\0"
        return self.chains[chain]


def write_exception_table(writer: Writer, table: Label, end: Label) -> None:
    streamer, function, start = writer.streamer, writer.function, writer.start
    actions = _Actions(function)
    sites: list[tuple[Label, Label, Label | None, int]] = []
    covered = start
    for begin, finish, landing, pad in writer.call_sites:
        sites += [(covered, begin, None, 0), (begin, finish, landing, actions.first(pad))]
        covered = finish
    sites.append((covered, end, None, 0))

    writer.symbols.enter_section(".gcc_except_table", function.source, model.ALLOC)
    streamer.align(4)
    streamer.bind(table)
    types_end, header_end, sites_start, sites_end = (streamer.temporary() for _ in range(4))
    streamer.emit_bytes(bytes((_OMITTED, _INDIRECT_RELATIVE)))
    streamer.emit_leb128(Expression(types_end, minus=header_end))
    streamer.bind(header_end)
    streamer.emit_bytes(bytes((_ULEB128,)))
    streamer.emit_leb128(Expression(sites_end, minus=sites_start))
    streamer.bind(sites_start)
    for begin, finish, target, action in sites:
        streamer.emit_leb128(Expression(begin, minus=start))
        streamer.emit_leb128(Expression(finish, minus=begin))
        streamer.emit_leb128(Expression(target, minus=start) if target else 0)
        streamer.emit_leb128(action)
    streamer.bind(sites_end)
    if actions.records:
        streamer.emit_bytes(bytes(actions.records))
    for descriptor in reversed(function.type_ids):
        if descriptor.op is ops.GLOBAL:
            streamer.emit_value(Expression(writer.symbols.cell(descriptor), minus=streamer.here()), 4)
        else:
            streamer.emit_value(0, 4)  # catches everything
    streamer.bind(types_end)
    if actions.filters:
        streamer.emit_bytes(bytes(actions.filters))
