"""What jitney keeps of LLVM's attributes: facts become flags, and ABI attributes become a `Passing`."""

from __future__ import annotations

from jitney.errors import CompileError, ParseError
from jitney.ir import flags
from jitney.ir.attributes import PLAIN, SIGN_EXTENDED, ZERO_EXTENDED, Passing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.types import Type

READS, WRITES = 1, 2

FLAGS = {
    "noalias": flags.NOALIAS,
    "nonnull": flags.NONNULL,
    "nocapture": flags.NOCAPTURE,
    "readonly": flags.READ_ONLY,
    "readnone": flags.NO_MEMORY,
    "argmemonly": flags.ARGUMENT_MEMORY,
    "nounwind": flags.NO_UNWIND,
    "willreturn": flags.WILL_RETURN,
    "noreturn": flags.NO_RETURN,
    "returns_twice": flags.RETURNS_TWICE,
    "cold": flags.COLD,
    "noinline": flags.NO_INLINE,
    "alwaysinline": flags.ALWAYS_INLINE,
}
EXTENSIONS = {"zeroext": ZERO_EXTENDED, "signext": SIGN_EXTENDED}
WITH_TYPE = ("byval", "sret", "elementtype")
REFUSED = ("inalloca", "preallocated", "nest", "swiftself", "swifterror", "swiftasync", "naked")
# These only change which registers are used and kept, so C's will do if jitney compiles both ends of the call.
PRIVATE_CONVENTIONS = ("preserve_mostcc", "preserve_allcc", "preserve_nonecc")
CONVENTIONS = {
    **dict.fromkeys(("ccc", "fastcc", "coldcc", "x86_64_sysvcc", *PRIVATE_CONVENTIONS), 0),
    "win64cc": flags.WINDOWS,
}
_CONVENTION_NAMES = {
    0: "ccc", 8: "fastcc", 9: "coldcc", 10: "ghccc", 14: "preserve_mostcc", 15: "preserve_allcc", 16: "swiftcc",
    18: "tailcc", 21: "preserve_nonecc", 78: "x86_64_sysvcc", 79: "win64cc",
}  # fmt: skip


def convention_name(number: int) -> str:
    return _CONVENTION_NAMES.get(number, f"cc {number}")


class Attributes:
    """Those of one function, call, parameter or result."""

    __slots__ = ("flags", "passing", "pointee", "align", "strings", "unoptimized", "strict_floats", "refused")

    def __init__(self) -> None:
        self.flags = 0
        self.passing = PLAIN
        self.pointee: Type | None = None
        self.align = 0
        self.strings: dict[str, str] = {}
        self.unoptimized = False
        self.strict_floats = False
        self.refused = ""  # what makes the function or call one that jitney cannot compile

    def add_word(self, word: str) -> None:
        if word in FLAGS:
            self.flags |= FLAGS[word]
        elif word in EXTENSIONS:
            self.passing = EXTENSIONS[word]
        elif word in REFUSED:
            self.refused = f"the attribute '{word}'"
        elif word == "optnone":
            self.unoptimized = True
        elif word == "strictfp":
            self.strict_floats = True

    def add_type(self, word: str, type: Type) -> None:
        self.pointee = type
        if word != "elementtype":
            self.passing = Passing(word, type, self.align or type.align)

    def add_alignment(self, alignment: int) -> None:
        self.align = alignment
        if self.passing.pointee is not None:
            self.passing = Passing(self.passing.kind, self.passing.pointee, alignment)

    def add_stack_alignment(self, alignment: int) -> None:
        if not self.passing.kind:
            self.passing = Passing("", None, alignment)

    def add_memory(self, arguments: int, elsewhere: int) -> None:
        """Each is a set of READS and WRITES."""
        if not arguments | elsewhere:
            self.flags |= flags.NO_MEMORY
            return
        if not (arguments | elsewhere) & WRITES:
            self.flags |= flags.READ_ONLY
        if not elsewhere:
            self.flags |= flags.ARGUMENT_MEMORY

    def add_range(self, low: int, high: int, type: Type) -> None:
        self.flags |= range_flags(low & type.mask, high & type.mask, type)

    def merge(self, other: Attributes) -> None:
        self.flags |= other.flags
        self.strings.update(other.strings)
        self.unoptimized |= other.unoptimized
        self.strict_floats |= other.strict_floats
        self.refused = self.refused or other.refused


NONE = Attributes()


def range_flags(low: int, high: int, type: Type) -> int:
    """What follows for a value in the range from `low` up to, but not including, `high`."""
    return flags.NON_NEGATIVE if type.is_int and low < high <= 1 << (type.bits - 1) else 0


class Prototype:
    """All that is said of a function, or of a call, besides its types."""

    __slots__ = ("convention", "function", "result", "params")

    def __init__(
        self, convention: str, function: Attributes, result: Attributes, params: list[Attributes]
    ) -> None:
        self.convention = convention
        self.function = function
        self.result = result
        self.params = params

    def check_supported(self) -> None:
        refused = self.function.refused
        if self.convention not in CONVENTIONS:
            refused = f"the calling convention '{self.convention}'"
        for param in self.params:
            refused = refused or param.refused
        if refused:
            raise CompileError(f"jitney does not support {refused}", hint="use the C calling convention")

    def passing(self, types: tuple[Type, ...]) -> tuple[Passing, ...]:
        for param, type in zip(self.params, types):
            if param.passing.pointee is not None and not type.is_ptr:
                raise ParseError(f"'{param.passing.kind}' is for pointers, not for {type}")
        return tuple([param.passing for param in self.params])

    def flags(self, known: int = 0) -> int:
        found = known | self.function.flags | self.result.flags | CONVENTIONS.get(self.convention, 0)
        for param in self.params:
            if param.passing.kind == "byval":  # the call itself reads the caller's memory, to copy it
                found &= ~flags.TAIL
                if found & flags.NO_MEMORY:
                    found = found & ~flags.NO_MEMORY | flags.READ_ONLY | flags.ARGUMENT_MEMORY
        return found
