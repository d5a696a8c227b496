"""Replace a load with phis of the values that the paths to it have already stored or loaded there.

Value numbering only forwards along dominators. This searches backward from a load, through joins and around
loops, until each path meets an access to the same place or something that may overwrite it. The paths that
bring no value get a load of their own, if they are taken seldom enough and the load is safe there.

For a local whose address is exposed this is dependent promotion: its fields live in registers, each store
still reaches memory, and a field is read back only after something that may have changed it.
"""

from __future__ import annotations

from jitney.ir.builder import Builder
from jitney.ir.dominators import reverse_postorder
from jitney.ir.flags import VOLATILE
from jitney.ir.ops import ALLOCA, DEAD, INVOKE, LOAD, PHI, STORE
from jitney.opt.flow.weights import weigh
from jitney.opt.memory.alias import Aliases, Place, can_load_early, split_address
from jitney.opt.operations import accessed_type, always_returns
from jitney.opt.ssa.repair import Definitions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Block, Value
    from jitney.opt.passes import Context

_MOST_BLOCKS = 24
_MOST_QUERIES = 80
_MOST_RELOADS = 3
_WORTHWHILE = 0.55  # the weight of the new loads, as a share of the old one's


def promote_exposed_locals(function: Function, context: Context) -> bool:
    return _Forwarding(function).run(for_locals=True)


def forward_loads(function: Function, context: Context) -> bool:
    return _Forwarding(function).run(for_locals=False)


class _Forwarding:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.aliases = Aliases()
        self.accesses: dict[Block, list[Value]] = {}  # with everything else that has an effect
        self.groups: dict[Value, list[Value]] = {}  # for each plain access, all those to its place
        self.phis: dict[Value, dict[Block, Value]] = {}  # those made so far, by the first access of a group
        self.is_weighed = False
        self.budget = 0

    def run(self, for_locals: bool) -> bool:
        if len(self.function.blocks) == 1:
            return False
        by_place: dict[object, list[Value]] = {}
        for block in reverse_postorder(self.function):
            accesses = self.accesses[block] = [value for value in block.values if not value.op.pure]
            for value in accesses:
                if (value.op is LOAD or value.op is STORE) and not value.flags & VOLATILE:
                    base, offset = split_address(value.args[0])
                    if (base.op is ALLOCA) == for_locals:
                        key = base, offset, accessed_type(value)
                        group = self.groups[value] = by_place.setdefault(key, [])
                        group.append(value)
        changed = False
        for value, group in list(self.groups.items()):
            if value.op is LOAD and len(group) > 1 and value.block.preds:
                changed |= self._forward(value)
        return changed

    def _scan(self, accesses: list[Value], load: Value, place: Place) -> Value | bool:
        """Going backward: the value at the place, or else whether it gets through unchanged."""
        group, group_of = self.groups[load], self.groups.get
        for access in reversed(accesses):
            if group_of(access) is group and access.op is not DEAD:
                return access if access.op is LOAD else access.args[1]
            if access.op.writes or access.flags & VOLATILE:
                self.budget -= 1
                if self.budget < 0 or self.aliases.may_write(access, place):
                    return False
        return True

    def _forward(self, load: Value) -> bool:
        home, place = load.block, self.aliases.place(load)
        accesses = self.accesses[home]
        self.budget = _MOST_QUERIES
        if place.base.block is home or len(accesses) > _MOST_QUERIES:
            return False
        before = accesses[: accesses.index(load)]
        if self._scan(before, load, place) is not True:
            return False
        phis = self.phis.setdefault(self.groups[load][0], {})
        if home in phis and phis[home].op is PHI:
            load.replace(phis[home])
            return True

        known: dict[Block, Value] = {}  # at the end of each
        passable: dict[Block, None] = {}
        seen: set[Block] = set()
        pending = list(home.preds)
        for block in pending:
            if block not in seen and len(seen) < _MOST_BLOCKS:
                seen.add(block)
                outcome = self._scan(self.accesses[block], load, place)
                if outcome is True and block in phis and phis[block].op is PHI:
                    known[block] = phis[block]
                elif not isinstance(outcome, bool):
                    known[block] = outcome
                elif (
                    outcome
                    and block.preds
                    and block is not place.base.block
                    and len(block.preds) < _MOST_BLOCKS
                ):
                    passable[block] = None
                    pending += block.preds
        if all(value is load for value in known.values()):
            return False

        supplied = list(known)
        for block in supplied:
            supplied += [succ for succ in block.succs if succ in passable and succ not in supplied]
        needy = [home, *supplied[len(known) :]]
        lacking = list(
            dict.fromkeys([pred for block in needy for pred in block.preds if pred not in supplied])
        )
        if lacking and not self._can_reload(load, before, lacking):
            return False
        for block in lacking:
            known[block] = self._reload(load, place, block)

        variable = Definitions(load.type, known)
        found = variable.at_start(home)
        known.update({block: found for block, value in known.items() if value is load})
        load.replace(found)
        variable.finish()
        phis.update({phi.block: phi for phi in variable.phis})
        return True

    def _can_reload(self, load: Value, before: list[Value], blocks: list[Block]) -> bool:
        if len(blocks) > _MOST_RELOADS or any(block.values[-1].op is INVOKE for block in blocks):
            return False
        is_bound_to_run = all(always_returns(value) and not value.flags & VOLATILE for value in before)
        if not (
            can_load_early(load) or (is_bound_to_run and all(block.succs == [load.block] for block in blocks))
        ):
            return False
        if not self.is_weighed:
            weigh(self.function)
            self.is_weighed = True
        return sum([block.weight for block in blocks]) <= _WORTHWHILE * load.block.weight

    def _reload(self, load: Value, place: Place, block: Block) -> Value:
        build = Builder(block).before_terminator(block)
        build.where = load.where
        reload = build.load(load.type, build.ptr_add(place.base, place.offset), load.aux)
        self.groups[reload] = self.groups[load]
        self.accesses[block].insert(-1, reload)
        return reload
