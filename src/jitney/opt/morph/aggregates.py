"""Break up struct and array values, so that their members can live in registers.

    %p = load { i64, double }, ptr %q     becomes two loads, at %q and at %q + 8

Loads, stores, phis and selects are done member by member. They are joined to the rest by `insertvalue` and
`extractvalue`, which cancel under the rewrite rules, except where a whole value is passed or returned.
"""

from __future__ import annotations

from jitney.ir.attributes import Access
from jitney.ir.flags import DEREFERENCEABLE, INVARIANT, VOLATILE
from jitney.ir.ops import INVOKE, LOAD, SELECT, STORE
from jitney.ir.values import undef
from jitney.opt.morph.fold import FoldingBuilder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.module import Function
    from jitney.ir.types import Type
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_MOST_SCALARS = 64


def split_aggregates(function: Function, context: Context) -> bool:
    build = FoldingBuilder(function.blocks[0])
    changed = False
    for block in function.blocks:
        for phi in block.phis:  # this meets the new phis too, and so reaches nested members
            if phi.type.is_aggregate and _is_small(phi.type) and not _takes_an_invoke(phi):
                _split_phi(build, phi)
                changed = True
        if _has_whole_values(block):
            for value in build.rewrite(block):
                changed |= _split(build, value)
    return changed


def _has_whole_values(block: Block) -> bool:
    for value in block.values:
        if value.type.is_aggregate or (value.op is STORE and value.args[1].type.is_aggregate):
            return True
    return False


def _scalar_count(type: Type) -> int:
    if type.is_struct:
        return max(sum(map(_scalar_count, type.fields)), 1)
    return max(type.count * _scalar_count(type.element), 1) if type.is_array else 1


def _is_small(type: Type) -> bool:
    return _scalar_count(type) <= _MOST_SCALARS


def _takes_an_invoke(phi: Value) -> bool:
    """Then there is no place on the edge to take the value apart."""
    return any(arg.op is INVOKE and arg.block is pred for arg, pred in zip(phi.args, phi.block.preds))


def _split(build: Builder, value: Value) -> bool:
    type = value.args[1].type if value.op is STORE else value.type
    if not type.is_aggregate or value.flags & VOLATILE or not _is_small(type):
        return False
    if value.op is LOAD:
        flags = value.flags & (INVARIANT | DEREFERENCEABLE)
        value.replace(_load(build, type, value.args[0], value.aux.align, flags))
    elif value.op is STORE:
        _store(build, value.args[0], value.args[1], value.aux.align)
        value.erase()
    elif value.op is SELECT:
        value.replace(_select(build, *value.args))
    else:
        return False
    return True


def alignment_at(align: int, offset: int) -> int:
    return min(align, offset & -offset) if offset else align


def _assemble(build: Builder, type: Type, members: list[Value]) -> Value:
    whole = undef(type)
    for index, member in enumerate(members):
        whole = build.insert_value(whole, member, index)
    return whole


def _load(build: Builder, type: Type, address: Value, align: int, flags: int) -> Value:
    if not type.is_aggregate:
        return build.load(type, address, Access(align), flags)
    members = []
    for index in range(type.count):
        offset = type.offset_of(index)
        inside = build.ptr_add(address, offset)
        members.append(_load(build, type.member(index), inside, alignment_at(align, offset), flags))
    return _assemble(build, type, members)


def _store(build: Builder, address: Value, value: Value, align: int) -> None:
    if not value.type.is_aggregate:
        build.store(address, value, Access(align))
        return
    for index in range(value.type.count):
        offset = value.type.offset_of(index)
        _store(
            build,
            build.ptr_add(address, offset),
            build.extract_value(value, index),
            alignment_at(align, offset),
        )


def _select(build: Builder, condition: Value, if_true: Value, if_false: Value) -> Value:
    if not if_true.type.is_aggregate:
        return build.select(condition, if_true, if_false)
    members = [
        _select(build, condition, build.extract_value(if_true, index), build.extract_value(if_false, index))
        for index in range(if_true.type.count)
    ]
    return _assemble(build, if_true.type, members)


def _split_phi(build: Builder, phi: Value) -> None:
    block = phi.block
    build.where = phi.where
    members = []
    for index in range(phi.type.count):
        args = [
            build.before_terminator(pred).extract_value(arg, index)
            for arg, pred in zip(phi.args, block.preds)
        ]
        members.append(build.at_start(block).phi(phi.type.member(index), args))
    phi.replace(_assemble(build.at_start(block), phi.type, members))
