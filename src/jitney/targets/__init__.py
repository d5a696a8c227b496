"""All knowledge of particular machines. Each package here is one architecture.

The layers above never import such a package by name. They ask `part(arch, name)` for one of its modules:

    arguments    where the calling convention puts each value, for the calls that the engine makes by hand
    cpu          processor names and features, and what the host has
    isa          the instruction table
    lower        instruction selection and the calling convention
    relocations  how the linker patches each kind of field
    stubs        the few pieces of code that the linker and the engine need
"""

from __future__ import annotations

import os
import sys

from jitney.errors import CompileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.machine import Machine

# The first word of a triple, and the architecture that it means.
_ARCHITECTURES = {
    "x86_64": "x86_64",
    "x86-64": "x86_64",
    "amd64": "x86_64",
    "aarch64": "aarch64",
    "arm64": "aarch64",
    "cpu0": "cpu0",
    "cpu0el": "cpu0el",
}
_SHARED_PACKAGES = {"cpu0el": "cpu0"}

_machines: dict[tuple[str | None, str | None], Machine] = {}
_variants: dict[tuple[Machine, str], Machine] = {}


def part(arch: str, name: str) -> Any:
    """One module of an architecture's package, imported on first use."""
    package = f"jitney.targets.{_SHARED_PACKAGES.get(arch, arch)}"
    module = f"{package}.{name}"
    try:
        return __import__(module, fromlist=["__name__"])
    except ModuleNotFoundError as error:
        if error.name not in (package, module):
            raise
    raise CompileError(f"jitney cannot compile or run code for {arch}")


def architecture(triple: str | None) -> str:
    """The architecture that a triple names. One that names none means the host's."""
    if triple in _ARCHITECTURES:
        return _ARCHITECTURES[triple]
    first = (triple or "").partition("-")[0]
    if first in ("", "unknown"):
        return host_architecture()
    if first not in _ARCHITECTURES:
        known = ", ".join(dict.fromkeys(_ARCHITECTURES.values()))
        raise CompileError(f"jitney has no target for {triple!r}", hint=f"its targets are {known}")
    return _ARCHITECTURES[first]


def host_architecture() -> str:
    """The architecture of this process, if jitney can run code in it."""
    arch = _supported_host()
    if not arch:
        processor = os.uname().machine if hasattr(os, "uname") else "this processor"
        raise CompileError(
            f"jitney cannot run code on {sys.platform} on {processor}",
            hint="it needs 64-bit Linux on x86-64 or AArch64; set JITNEY_DISABLE=1 to make @jit do nothing",
        )
    return arch


def _supported_host() -> str:
    if sys.platform != "linux" or sys.maxsize < 1 << 32:
        return ""
    return _ARCHITECTURES.get(os.uname().machine, "")


def machine(triple: str | None = None, cpu: str | None = None) -> Machine:
    """What to compile for. With no `cpu`: the host's processor, or the baseline if a triple is given."""
    found = _machines.get((triple, cpu))
    if found is None:
        arch = architecture(triple)
        name = cpu or ("generic" if triple else "native")
        if name == "native" and arch != _supported_host():
            raise CompileError(f"there is no native {arch} processor here", hint="name one with --mcpu")
        table = part(arch, "cpu")
        if name == "native":
            features = table.host_features()
        else:
            from jitney.targets.features import features_of

            features = features_of(name, table.PROCESSORS, arch)
        found = _machines[triple, cpu] = table.describe(name, features)
    return found


def with_features(base: Machine, changes: str) -> Machine:
    """`base` with features switched as in LLVM's "target-features": `+avx2,-bmi`."""
    if (base, changes) not in _variants:
        from jitney.targets.features import changed

        table = part(base.arch, "cpu")
        features = changed(base.features, changes, table.NEEDS)
        _variants[base, changes] = base if features == base.features else table.describe(base.cpu, features)
    return _variants[base, changes]
