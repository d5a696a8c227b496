"""A module of IR in an engine.

Loading compiles the module's variables, and in the `module` kind all its functions too. Any function without
code is compiled alone when its entry is first called. That is the whole of the `lazy` kind, and also how
the others recover after code is freed or replaced.
"""

from __future__ import annotations

from jitney import targets
from jitney.engine.builds import Builds
from jitney.engine.symbols import COMMON, PRIVATE, STRONG, WEAK, Definition
from jitney.engine.units import Unit
from jitney.errors import CompileError
from jitney.ir.module import LOCAL_LINKAGES, REPLACEABLE_LINKAGES, Alias, Function, Label, Variable
from jitney.link.image import ThreadLocal
from jitney.link.linker import missing_symbol
from jitney.object import model
from jitney.targets.linking import word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from jitney.engine.session import Session
    from jitney.ir.module import Global, Module, Reference
    from jitney.link.image import Image, Location

_STRENGTHS = {"external": STRONG, "common": COMMON, **dict.fromkeys(LOCAL_LINKAGES, PRIVATE)}
_HASTY_LEVEL = 0


class ModuleUnit(Unit):
    def __init__(self, session: Session, module: Module, source: bytes | None = None) -> None:
        """`source` is what the module was read from, if it is known not to have changed since."""
        super().__init__(session, module.name, None)
        if targets.architecture(module.triple) != session.machine.arch:
            raise CompileError(
                f"the module is for {module.triple}, but this machine is {session.machine.arch}",
                file=module.name,
                hint="build it for this machine, or use `jitney compile`",
            )
        self.module = module
        self.builds = Builds(session, module, source)
        self._versions: dict[Definition, list[Image]] = {}  # all code that each function was given alone
        self._labels: dict[str, Label] = {}
        if module.assembly:
            self._object = self.builds.assembly()
            self._define_symbols(self._object, with_private=True)
        for name, symbol in module.globals.items():
            if isinstance(symbol, Function):
                self._labels.update((label.name, label) for label in symbol.labels)
            if symbol.is_defined and not isinstance(symbol, Label) and symbol.linkage != "appending":
                size = symbol.size if isinstance(symbol, Variable) else 0
                strength = _STRENGTHS.get(symbol.linkage, WEAK)
                self.definitions[name] = Definition(
                    self, symbol, strength, size, isinstance(symbol, Function)
                )

    def mentioned_names(self) -> Iterable[str]:
        public = [name for name, s in self.module.globals.items() if s.linkage not in LOCAL_LINKAGES]
        return [*public, *super().mentioned_names()]

    def required_names(self) -> Iterable[str]:
        declared = [
            name
            for name, symbol in self.module.globals.items()
            if name not in self.definitions and symbol.linkage == "external" and not name.startswith("llvm.")
        ]
        return [*declared, *super().required_names()]

    def declaration(self, name: str) -> Global | None:
        return self.module.globals.get(name)

    def find(self, name: str) -> Location | None:
        label = self._labels.get(name)
        return super().find(name) if label is None else self.label_address(label)

    def label_address(self, label: Label) -> int:
        if self.session.interpreter:
            return self.session.interpreter.machine.label_address(label)
        owner = self.definitions[label.function.name]
        self.code_of(owner)
        assert owner.image is not None
        return owner.image.address(label.name)

    def address_of(self, symbol: Global, user: str) -> Location:
        """Where a global is, as this module's code would find it."""
        location = self.find(symbol.name)
        if location is None:
            find = self.linker.find_thread_local if symbol.thread_local else self.linker.find_outside
            location = find(symbol.name)
        if location is None and symbol.linkage != "extern_weak":
            raise missing_symbol(symbol.name, user, self.name)
        return location or 0

    def load(self) -> None:
        is_whole = self.session.compiles_whole_modules or self.session.hazards.needs_all_code(self)
        wanted: list[Global] = []
        for definition in self.definitions.values():
            symbol = definition.symbol
            if isinstance(symbol, Variable):
                wanted.append(_without_label_distances(symbol))
            elif is_whole and isinstance(symbol, Function) and self._has_won(definition):
                wanted.append(symbol)
        if wanted:
            self._load(self.builds.compile(wanted, self.session.level))
        super().load()

    def complete_data(self) -> None:
        """Fill in the distances between labels, for which there is no relocation."""
        for definition in self.definitions.values() if self._labels else ():
            variable = definition.symbol
            for reference in variable.references if isinstance(variable, Variable) else ():
                if isinstance(reference.minus, Label):
                    self._write_distance(definition, reference, reference.minus)

    def _write_distance(self, variable: Definition, reference: Reference, origin: Label) -> None:
        place, target = self.locate(variable), self.address_of(reference.target, variable.symbol.name)
        if not isinstance(place, int) or not isinstance(target, int):
            raise CompileError(
                "a thread-local variable cannot hold the distance between labels", file=self.name
            )
        distance = target + reference.addend - self.label_address(origin)
        self.session.memory.write(place + reference.offset, word(distance)[: reference.size])

    def _has_won(self, function: Definition) -> bool:
        return function.strength == PRIVATE or self.session.bindings[function.symbol.name].chosen is function

    def locate(self, definition: Definition) -> Location:
        alias = definition.symbol
        if not isinstance(alias, Alias):
            return super().locate(definition)
        target, offset = follow_aliases(alias)
        location = self.address_of(target, alias.name)
        if isinstance(location, ThreadLocal):
            return ThreadLocal(location.base, location.offset + offset)
        return location + offset

    def code_of(self, definition: Definition) -> int:
        function = definition.symbol
        if definition.image is None and isinstance(function, Function):
            if self.session.interpreter:
                return self.session.interpreter.machine.native_entry(function)
            # A running loop cannot move to better code, so such a function gets the best at once.
            in_haste = bool(self.session.hot_calls) and not function.labels and not has_loop(function)
            self.compile(definition, _HASTY_LEVEL if in_haste else self.session.level)
        return super().code_of(definition)

    def compile(self, definition: Definition, level: int) -> None:
        """Give a function new code. Its older code stays, because other threads may be running it."""
        assert isinstance(definition.symbol, Function)
        image = self.linker.load(self.builds.compile([definition.symbol], level))
        before = definition.image
        definition.image = image  # for its own labels
        try:
            self.session.link([(self, image)])
        except BaseException:
            definition.image = before
            self.linker.unload(image)
            raise
        definition.is_provisional = bool(self.session.hot_calls) and level < self.session.level
        self._versions.setdefault(definition, []).append(image)

    def can_recompile(self, definition: Definition) -> bool:
        """Data may hold the addresses of a function's labels, and then its code must stay where it is."""
        function = definition.symbol
        return isinstance(function, Function) and not function.labels and not self.session.interpreter

    def versions(self, definition: Definition) -> list[Image]:
        return self._versions.get(definition, [])

    def free_code(self, definition: Definition) -> None:
        """Code that was compiled with the whole module goes only with the module."""
        definition.image = None
        for image in self._versions.pop(definition, ()):
            self.linker.unload(image)

    def distrust(self, function: Function) -> list[Definition]:
        """Stop inlining a function. Drops, and returns, all code that may rely on its body."""
        if function.linkage in REPLACEABLE_LINKAGES or not self.builds.make_opaque(function):
            return []
        stale = [d for d in self.definitions.values() if d.image is not None and self.can_recompile(d)]
        for definition in stale:
            definition.image = None
        return stale

    def listed_functions(self) -> Iterator[tuple[int, int, int]]:
        yield from super().listed_functions()
        lists = {model.INIT_ARRAY: self.module.constructors, model.FINI_ARRAY: self.module.destructors}
        for kind, functions in lists.items():
            for priority, function in functions:
                address = self.address_of(function, "the list of constructors or destructors")
                if address and isinstance(address, int):
                    yield kind, priority, address


def follow_aliases(symbol: Global) -> tuple[Global, int]:
    """What a global is in the end, and the offset from there."""
    offset, seen = 0, set()
    while isinstance(symbol, Alias):
        if symbol in seen:
            raise CompileError(f"the alias @{symbol.name} leads back to itself")
        seen.add(symbol)
        offset += symbol.offset
        symbol = symbol.target
    return symbol, offset


def _without_label_distances(variable: Variable) -> Variable:
    references = [reference for reference in variable.references if not isinstance(reference.minus, Label)]
    if len(references) == len(variable.references):
        return variable
    from copy import copy

    plain = copy(variable)
    plain.references = references
    return plain


def has_loop(function: Function) -> bool:
    from jitney.ir.dominators import reverse_postorder

    order = {block: number for number, block in enumerate(reverse_postorder(function.load()))}
    return any(order[succ] <= number for block, number in order.items() for succ in block.succs)
