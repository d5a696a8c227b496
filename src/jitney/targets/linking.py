"""The terms in which a target describes its relocations to the linker.

A target's `relocations` module has:

    RULES            the `Rule` for each ELF relocation type
    DYNAMIC_TYPES    the types with which the system's loader fills in thread-local words
    reach_data       makes an instruction reach an address that its field cannot, if there is a way

The linker works out a rule's operand, adds the addend, and hands the sum to the rule's `patch`.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.object.model import Relocation

    # (section content, offset of the field, value, address of the field) -> whether the value fits
    Patch = Callable[[bytearray, int, int, int], bool]

# Operands. A "slot" is a word or two in a table near the code, which the linker fills in.
ADDRESS = "address"
CALL = "call"  # the address, or that of a stub if it is out of reach
ADDRESS_SLOT = "address slot"
# Such a slot in a table of the object's own, measured from the start of the page in which that table begins
ADDRESS_SLOT_IN_PAGES = "address slot in pages"
TABLE_PAGE_SIZE = 4096
TABLE = "table"  # the origin of the table of slots
BLOCK_OFFSET = "block offset"  # of a thread-local variable, from the start of its module's block
THREAD_OFFSET = "thread offset"  # of a thread-local variable, from the thread pointer
THREAD_OFFSET_SLOT = "thread offset slot"
MODULE = "module"  # the loader's number for a block of thread-local variables
INDEX_SLOT = "index slot"  # module and block offset, as `__tls_get_addr` takes them
MODULE_INDEX_SLOT = "module index slot"  # the same, for the start of the block
DESCRIPTOR = "descriptor"  # a function and its argument, which give the thread offset
DESCRIPTOR_SLOT = "descriptor slot"
NOTHING = "nothing"

# Added to a name, these ask for that C function in another system's calling convention.
WINDOWS_SUFFIX, DARWIN_SUFFIX = "@win64", "@darwin"


class Rule:
    __slots__ = ("name", "size", "operand", "patch", "from_table", "addend_inside")

    def __init__(
        self,
        name: str,
        size: int,
        operand: str,
        patch: Patch,
        *,
        from_table: bool = False,
        addend_inside: bool = False,
    ) -> None:
        self.name = name
        self.size = size  # of the field, in bytes
        self.operand = operand
        self.patch = patch
        self.from_table = from_table  # whether the value is a distance from the table's origin
        self.addend_inside = addend_inside  # whether the addend moves the symbol, rather than its slot


class Shortfall:
    """A field that cannot reach its symbol, and the means to put a constant or some code near it."""

    def __init__(
        self,
        content: bytearray,
        relocation: Relocation,
        place: int,
        address: int,
        add_slot: Callable[[bytes], int],
        add_code: Callable[[bytes], int],
        read: Callable[[int, int], bytes],
    ) -> None:
        self.content = content
        self.relocation = relocation
        self.place = place  # of the field
        self.address = address  # of the symbol
        self.add_slot = add_slot
        self.add_code = add_code
        self.read = read


def integer_field(size: int, *, relative: bool = False, signed: bool | None = True) -> Patch:
    """The patch for a little-endian integer. With `signed=None`, either reading of its bits may fit."""
    bits = 8 * size
    mask = (1 << bits) - 1
    lowest = 0 if signed is False else -(1 << bits - 1)
    highest = mask >> 1 if signed else mask

    def patch(content: bytearray, offset: int, value: int, place: int) -> bool:
        if relative:
            value -= place
        if bits < 64 and not lowest <= value <= highest:
            return False
        content[offset : offset + size] = (value & mask).to_bytes(size, "little")
        return True

    return patch


def no_field(content: bytearray, offset: int, value: int, place: int) -> bool:
    """The patch for a relocation that only marks an instruction."""
    return True


def word(value: int) -> bytes:
    return (value & (1 << 64) - 1).to_bytes(8, "little")


def listed_code(listing: str) -> bytes:
    """The bytes of a listing whose lines are hexadecimal code, then its assembly."""
    return bytes.fromhex("".join(line.split()[0] for line in listing.strip().splitlines()))
