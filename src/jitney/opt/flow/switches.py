"""Simplify switches, leaving to the code generator only those that need a jump table or a search.

Cases that go where the default does are dropped. One run of cases to one place is a comparison. A switch that
only picks constants reads them out of a table, or out of the bits of one number if they fit there.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.edit import incoming, keep_only, link, split_edge
from jitney.ir.ops import CONST, JUMP, PHI, SWITCH
from jitney.ir.types import I1, I8, I64, array
from jitney.ir.values import constant, signed
from jitney.opt.flow.branches import swap_targets
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.morph.implications import check_range

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_LONGEST_TABLE = 1024
_SPARSEST_TABLE = 10  # entries for each case
_FEWEST_CASES = 4  # for a table in memory
_MOST_TABLES = 4


def simplify_switches(function: Function, context: Context) -> bool:
    changed = False
    for block in list(function.blocks):
        if block.values[-1].op is SWITCH:
            changed |= _drop_needless_cases(block)
        if block.values[-1].op is SWITCH:
            changed |= _compare_instead(block) or _look_up_instead(block, context)
    return changed


def _drop_needless_cases(block: Block) -> bool:
    switch, succs = block.values[-1], block.succs
    if len(succs) == 1 or (len(succs) == 2 and succs[0].values[0].op is ops.UNREACHABLE):
        keep_only(block, succs[-1])
        return True
    if all(switch.aux.values()):
        return False
    switch.aux = {case: index for case, index in switch.aux.items() if index}
    return True


def _span(switch: Value) -> tuple[int, int]:
    """The lowest case, and the number of values from it to the highest."""
    cases = [signed(case, switch.args[0].type.bits) for case in switch.aux]
    return min(cases), max(cases) - min(cases) + 1


def _builder_before(switch: Value) -> FoldingBuilder:
    build = FoldingBuilder(switch.block)
    build.before_terminator(switch.block).where = switch.where
    return build


def _compare_instead(block: Block) -> bool:
    switch = block.values[-1]
    first, count = _span(switch)
    if len(block.succs) > 2 or count != len(switch.aux):
        return False
    switch.become(ops.BRANCH, [check_range(_builder_before(switch), switch.args[0], first, count)])
    swap_targets(block)
    return True


def _destination(block: Block, succ: Block) -> tuple[Block, Block]:
    """The edge that a switch's edge amounts to, past an empty block."""
    if len(succ.values) == 1 and succ.values[0].op is JUMP and not succ.phis:
        return succ, succ.succs[0]
    return block, succ


def _look_up_instead(block: Block, context: Context) -> bool:
    switch = block.values[-1]
    subject = switch.args[0]
    first, count = _span(switch)
    if count > min(max(64, _SPARSEST_TABLE * len(switch.aux)), _LONGEST_TABLE, subject.type.mask):
        return False
    edges = [_destination(block, succ) for succ in block.succs]
    join = edges[1][1]
    join.phis = [phi for phi in join.phis if phi.op is PHI]
    if any(succ is not join for _, succ in edges[1:]):
        return False
    rows = [incoming(join, pred) if succ is join else None for pred, succ in edges]
    usual = incoming(join, edges[1][0])
    varying = _varying_places([row for row in rows[1:] if row], rows[0])
    listed = [row if row and _suits_tables(row, usual, varying) else None for row in rows]
    if not 0 < len(varying) <= _MOST_TABLES or not all(listed[1:]):
        return False
    entries = [listed[switch.aux.get(case & subject.type.mask, 0)] for case in range(first, first + count)]
    has_holes = not all(entries)  # where the default is taken, and does something else
    columns = {place: [(row or usual)[place] for row in entries] for place in varying}
    if has_holes and count > 64:
        return False
    if len(switch.aux) < _FEWEST_CASES and (has_holes or not all(map(_packed_width, columns.values()))):
        return False

    build = _builder_before(switch)
    index = build.add(subject, -first)
    is_listed = build.icmp("ult", index, count)
    index = build.resize(index, I64)
    if has_holes:
        present = _read(
            build, [constant(I1, row is not None) for row in entries], build.and_(index, 63), context
        )
        is_listed = build.and_(is_listed, present)
    detour = split_edge(block, block.succs[0])
    keep_only(block, detour)
    block.values[-1].become(ops.BRANCH, [is_listed])
    lookup = block.function.add_block("lookup")
    link(block, lookup)
    swap_targets(block)
    build.at_end(lookup)
    results = [
        _read(build, columns[place], index, context) if place in columns else value
        for place, value in enumerate(usual)
    ]
    build.terminate(JUMP, [])
    link(lookup, join, results)
    return True


def _varying_places(cases: list[list[Value]], default: list[Value] | None) -> list[int]:
    """The phis that need a table: those in which the cases differ, or only the default's number does."""
    found = []
    for place, column in enumerate(map(set, zip(*cases))):
        if default and all(map(_is_number, (*column, default[place]))):
            column.add(default[place])
        if len(column) > 1:
            found.append(place)
    return found


def _suits_tables(row: list[Value], usual: list[Value], varying: list[int]) -> bool:
    """Whether what an edge gives the phis is a number where the cases differ, and the usual value elsewhere."""
    return all(
        _is_number(value) if place in varying else value is usual[place] for place, value in enumerate(row)
    )


def _is_number(value: Value) -> bool:
    type = value.type
    return value.op is CONST and (type.is_int or type.is_float) and type.bits in (1, 8, 16, 32, 64)


def _packed_width(entries: list[Value]) -> int:
    """The bits that each takes in one 64-bit number, or 0 if they do not fit."""
    width: int = max(max([entry.aux for entry in entries]).bit_length(), 1)
    return width if entries[0].type.is_int and width * len(entries) <= 64 else 0


def _read(build: Builder, entries: list[Value], index: Value, context: Context) -> Value:
    type = entries[0].type
    if width := _packed_width(entries):
        packed = constant(I64, sum([entry.aux << width * position for position, entry in enumerate(entries)]))
        return build.resize(build.and_(build.lshr(packed, build.mul(index, width)), (1 << width) - 1), type)
    stored = I8 if type is I1 else type
    data = b"".join([entry.aux.to_bytes(stored.size, "little") for entry in entries])
    table = context.optimizer.table(array(stored, len(entries)), data)
    loaded = build.load(stored, build.element(table, stored, index))
    return build.trunc(loaded, I1) if type is I1 else loaded
