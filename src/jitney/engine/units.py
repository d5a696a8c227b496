"""What was added to an engine: an object file here, and a module of IR in `modules.py`.

A unit is *added* when its names are known, *loaded* when it has memory, and *finalized* when it is linked.
Each has a linker of its own, so that removing the unit frees all that was made for it.
"""

from __future__ import annotations

from jitney.engine.symbols import COMMON, PRIVATE, STRONG, WEAK, Binding, Definition
from jitney.errors import LinkError
from jitney.ir.flags import WINDOWS
from jitney.ir.module import Function
from jitney.link.image import is_defined
from jitney.link.linker import Linker
from jitney.object import model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from jitney.engine.session import Session
    from jitney.ir.module import Global
    from jitney.link.image import Image, Location
    from jitney.object.model import ObjectFile, Symbol

ADDED, LOADED, FINALIZED, REMOVED = "added", "loaded", "finalized", "removed"
_ARRAYS, _OLD_LISTS = (model.PREINIT_ARRAY, model.INIT_ARRAY, model.FINI_ARRAY), (".ctors", ".dtors")
_HARDWARE_CAPABILITIES = 16  # AT_HWCAP


class Unit:
    def __init__(self, session: Session, name: str, obj: ObjectFile | None) -> None:
        self.session = session
        self.name = name
        self.state = ADDED
        self.linker = Linker(self.find, session.memory)
        self.definitions: dict[str, Definition] = {}
        self.private: dict[str, Binding] = {}  # made as they are needed
        self.uses: dict[Binding, None] = {}
        self.callbacks: dict[str, Binding] = {}  # names that are bound to Python callables
        self.images: list[Image] = []  # those made by `load`
        self._object = obj
        self._aliases: dict[
            str, str
        ] = {}  # a function's further names share the entry of its first strong one
        self._lacking: list[str] | None = None
        if obj:
            self.linker.check(obj)
            self._define_symbols(obj, with_private=False)

    def _define_symbols(self, obj: ObjectFile, with_private: bool) -> None:
        first_names: dict[tuple[object, int], str] = {}
        for symbol in sorted(obj.symbols, key=lambda symbol: symbol.binding != model.GLOBAL):
            is_indirect = symbol.kind == model.INDIRECT_FUNCTION
            is_wanted = with_private or is_indirect or symbol.binding != model.LOCAL
            if not is_wanted or not is_defined(symbol) or symbol.kind in (model.SECTION, model.FILE):
                continue
            name, strength, place = symbol.name, _strength(symbol), (symbol.section, symbol.value)
            is_function = is_indirect or symbol.kind == model.FUNCTION
            if symbol.kind == model.FUNCTION and place in first_names:
                self._aliases[name], is_function = first_names[place], False
            elif symbol.kind == model.FUNCTION and strength != WEAK:  # a weak name may change its meaning
                first_names[place] = name
            self.definitions[name] = Definition(self, symbol, strength, symbol.size, is_function)

    @property
    def is_for_windows(self) -> bool:
        return self._object is not None and self._object.format == "coff"

    def mentioned_names(self) -> Iterable[str]:
        """Every name that another unit might supply."""
        symbols = self._object.symbols if self._object else ()
        return [symbol.name for symbol in symbols if symbol.binding != model.LOCAL]

    def required_names(self) -> Iterable[str]:
        """The names that something else must supply."""
        symbols = self._object.symbols if self._object else ()
        return [
            symbol.name for symbol in symbols if symbol.binding == model.GLOBAL and not is_defined(symbol)
        ]

    def lacks_symbols(self) -> bool:
        """Whether some of its code might fail to link."""
        session = self.session
        if self._lacking is None:
            self._lacking = list(self.required_names())
        self._lacking = [
            name
            for name in self._lacking
            if not (session.public(name) or name in session.outside.defined or self._is_outside(name))
        ]
        return bool(self._lacking)

    def _is_outside(self, name: str) -> bool:
        return self.linker.find_outside(name) is not None

    def declaration(self, name: str) -> Global | None:
        """The IR that gives a name its type in this unit."""
        return None

    def binding(self, name: str) -> Binding | None:
        """What the name means within this unit, if any unit defines it."""
        definition = self.definitions.get(name)
        if definition is None or definition.strength != PRIVATE:
            return self.session.public(name)
        if name not in self.private:
            self.private[name] = Binding(name)
            self.private[name].definitions.append(definition)
        return self.private[name]

    def find(self, name: str) -> Location | None:
        """Where a name that this unit refers to is, short of looking in the process."""
        binding = self.binding(name)
        if binding is None and self.session.outside.offers(name) and name in self.required_names():
            self.session.outside.extract(name)  # from an archive that came after this unit was finalized
            binding = self.binding(name)
        if binding is None:
            return self._section_bound(name) or self.session.outside.find(name, self)
        if binding not in self.uses and binding.chosen and binding.chosen.is_function:
            owner = binding.chosen.unit
            check_convention(self, owner.declaration(name), is_caller=True)
            check_convention(owner, self.declaration(name), is_caller=False)
        location = self.session.locator.locate(binding)
        binding.users[self] = self.uses[binding] = None
        return location

    def _section_bound(self, name: str) -> int | None:
        """`__start_NAME` or `__stop_NAME`, which a linker defines at the ends of the section NAME."""
        if not name.startswith(("__start_", "__stop_")):
            return None
        end, _, wanted = name[2:].partition("_")
        places = [
            address + (section.size if end == "stop" else 0)
            for unit in self.session.units
            for image in unit.images
            for section, address in image.addresses.items()
            if section.name == wanted
        ]
        if len(places) > 1:
            raise LinkError(
                f"{name!r} needs the section {wanted!r} in one piece, but there are {len(places)}",
                file=self.name,
                hint="join the modules with llvm-link, or the objects with ld -r",
            )
        return places[0] if places else None

    def load(self) -> None:
        if self._object:
            self._load(self._object)

    def complete_data(self) -> None:
        """Write what linking has left open."""

    def _load(self, obj: ObjectFile) -> None:
        for symbol in obj.symbols:
            if symbol.common and (binding := self.binding(symbol.name)):
                symbol.value = max(symbol.value, binding.common_alignment)
        image = self.linker.load(obj)
        self.images.append(image)
        for name in image.symbols:
            if name in self.definitions:
                self.definitions[name].image = image

    def locate(self, definition: Definition) -> Location:
        """The place of a variable, or of a function's code once it has some."""
        if definition.symbol.name in self._aliases:
            return self.find(self._aliases[definition.symbol.name]) or 0
        image = definition.image
        assert image is not None
        return image.locate(image.symbols[definition.symbol.name])

    def code_of(self, definition: Definition) -> int:
        """The address of a function's code, which is made if need be."""
        if definition.is_indirect:
            return self._choose_code(definition)
        location = self.locate(definition)
        assert isinstance(location, int)
        return location

    def _choose_code(self, definition: Definition) -> int:
        """Run an indirect function's resolver, as the system's loader would."""
        image, symbol, memory = definition.image, definition.symbol, self.session.memory
        assert image is not None and isinstance(symbol, model.Symbol)
        if symbol.section not in image.addresses:
            raise image.error(f"the object file is damaged: {symbol.name!r} has no resolver")
        capabilities = memory.call(self.session.host.c_function("getauxval"), _HARDWARE_CAPABILITIES)
        return memory.call(image.addresses[symbol.section] + symbol.value, capabilities)

    def listed_functions(self) -> Iterator[tuple[int, int, int]]:
        """For each constructor and destructor: its kind of ELF array, its priority and its address."""
        for image in self.images:
            for section, address in image.addresses.items():
                is_list = section.kind in _ARRAYS or section.name.startswith(_OLD_LISTS)
                if is_list and not self._has_lost(section.group):
                    from jitney.object.startup import listed_functions

                    content = self.session.memory.read(address, section.size)
                    kind, priority, functions = listed_functions(section, content)
                    yield from ((kind, priority, function) for function in functions)

    def _has_lost(self, group: str) -> bool:
        """Whether another unit's copy of a COMDAT group is the one in use."""
        binding = self.binding(group) if group in self.definitions else None
        return binding is not None and binding.chosen is not self.definitions[group]


def check_convention(unit: Unit, function: Global | None, is_caller: bool) -> None:
    """Warn if a COFF object shares a function that IR gives the C convention.

    It is no error, because an object does not say which of its functions were compiled with `sysv_abi`.
    """
    if not unit.is_for_windows or not isinstance(function, Function) or function.flags & WINDOWS:
        return
    if is_caller or function.signature.params:
        import warnings

        warnings.warn(
            f"{unit.name} is a COFF object, but {function.module.name} gives @{function.name} this system's "
            "calling convention; mark it win64cc there, unless the object has it as sysv_abi",
            RuntimeWarning,
            stacklevel=1,
        )


def _strength(symbol: Symbol) -> int:
    if symbol.binding == model.LOCAL:
        return PRIVATE
    if symbol.common:
        return COMMON
    return WEAK if symbol.binding == model.WEAK or (symbol.section and symbol.section.group) else STRONG
