"""`ld2` to `ld4` and `st2` to `st4`, which take interleaved lanes apart or put them together on the way.

Their registers must be neighbours, so they are fixed ones, from the top of the bank, where the allocator
goes last. Accesses take turns with the groups, which saves copies when several are live at once.
"""

from __future__ import annotations

from jitney.codegen.code import Address, Demands
from jitney.codegen.legalize.legality import VECTOR
from jitney.codegen.legalize.memory import can_reload
from jitney.codegen.legalize.vectors.shuffles import matches
from jitney.ir import ops
from jitney.ir.flags import VOLATILE
from jitney.ir.types import VOID, struct
from jitney.targets.aarch64.isa import registers
from jitney.targets.aarch64.lower.units import NAMES
from jitney.targets.aarch64.lower.vectors.instructions import (
    LOAD_STRUCTURE,
    STORE_STRUCTURE,
    STRUCTURES,
    view,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value
    from jitney.targets.aarch64.lower.selector import AArch64Selector

_FACTORS = (2, 3, 4)
_GROUPS = (28, 24, 20, 16)  # the first register of each


def lower(build: Legalizer, value: Value) -> Value | None:
    if build.kind_of(value) != VECTOR or value.flags & VOLATILE:
        return None
    return _load(build, value) if value.op is ops.SHUFFLE else _store(build, value)


def _access(build: Legalizer, type: Type, args: list[Value]) -> Value:
    turn = sum([value.op in STRUCTURES for value in build.block.values[-64:]])
    return build.keep(
        STORE_STRUCTURE if type is VOID else LOAD_STRUCTURE, type, args, _GROUPS[turn % len(_GROUPS)]
    )


def _load(build: Legalizer, shuffle: Value) -> Value | None:
    """Every second, third or fourth lane of a load."""
    load, type, member = shuffle.args[0], shuffle.type, shuffle.aux[0]
    factor, register = load.type.count // type.count, build.part_types(type)[0]
    if factor not in _FACTORS or type.bits % 128 or factor * type.count != load.type.count:
        return None
    if not 0 <= member < factor or not matches(shuffle.aux, range(member, load.type.count, factor)):
        return None
    key = (LOAD_STRUCTURE, load, factor)  # the other members' shuffles share the instructions
    if key not in build.known:
        if not can_reload(build, load):
            return None
        addresses = [build.ptr_add(load.args[0], at) for at in range(0, load.type.store_size, 16 * factor)]
        groups = [_access(build, struct([register] * factor), [address]) for address in addresses]
        build.known[key] = build.join(struct([group.type for group in groups]), groups)
    groups = list(build.parts(build.known[key]))
    return build.join(type, [build.keep(ops.EXTRACT_VALUE, register, [group], member) for group in groups])


def _store(build: Legalizer, store: Value) -> Value | None:
    """A store of a shuffle that takes one lane from each of several runs in turn."""
    address, shuffle = store.args
    if shuffle.op is not ops.SHUFFLE:
        return None
    for factor in _FACTORS:
        length = shuffle.type.count // factor
        runs = [range(start, start + length) for start in shuffle.aux[:factor]]
        is_whole = shuffle.type.bits % (128 * factor) == 0 and all(run.start % length == 0 for run in runs)
        if is_whole and shuffle.aux == tuple([pick for row in zip(*runs) for pick in row]):
            members = [build.parts(build.shuffle(shuffle.args[0], shuffle.args[1], run)) for run in runs]
            return [
                _access(build, VOID, [build.ptr_add(address, 16 * factor * number), *group])
                for number, group in enumerate(zip(*members))
            ][-1]
    return None


def select(s: AArch64Selector, value: Value) -> None:
    pointer, *stored = value.args
    members = [s.reg(member) for member in stored] or s.results(value)
    type = stored[0].type if stored else value.type.fields[0]
    first = registers.VECTOR[view(type)][value.aux]
    places = [(member, unit) for unit, member in enumerate(members, NAMES[view(type)].index(first))]
    group = registers.RegisterList(first, len(members))
    s.effect(f"{'st' if stored else 'ld'}{len(members)}", 8, group, Address(16, s.reg(pointer)))
    s.demand(Demands(inputs=places) if stored else Demands(outputs=places))
