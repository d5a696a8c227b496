"""The machine that `--mcpu` and `--mattr` ask for."""

from __future__ import annotations

import sys

from jitney import targets
from jitney.errors import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from jitney.machine import Machine


def chosen_machine(triple: str | None, options: Namespace) -> Machine:
    machine = targets.machine(triple, options.mcpu)
    names = [name for names in options.mattr for name in names.split(",") if name]
    if not names:
        return machine
    changes = [name if name[0] in "+-" else "+" + name for name in names]
    table = targets.part(machine.arch, "cpu")
    known = set(table.NEEDS).union(*(targets.machine(machine.arch, cpu).features for cpu in table.PROCESSORS))
    for change in changes:
        if change[1:] not in known:
            print(
                f"jitney: warning: --mattr={change} is ignored: jitney knows no such feature", file=sys.stderr
            )
    machine = targets.with_features(machine, ",".join(changes))
    if lacking := targets.machine(machine.arch).features - machine.features:
        raise CompileError(
            f"jitney cannot compile for {machine.arch} without {', '.join(sorted(lacking))}",
            hint="--mattr can take away only what some such processors lack",
        )
    return machine
