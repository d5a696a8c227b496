"""What a linker adds to its objects: slots that hold addresses, far jumps, and thread-local blocks.

Slots are the "global offset table" of ELF, but need not be adjacent. Each is made when first needed, and is
found again by its content.
"""

from __future__ import annotations

from jitney import targets
from jitney.errors import LinkError
from jitney.targets.linking import (
    BLOCK_OFFSET,
    DESCRIPTOR,
    DESCRIPTOR_SLOT,
    INDEX_SLOT,
    MODULE,
    MODULE_INDEX_SLOT,
    THREAD_OFFSET,
    THREAD_OFFSET_SLOT,
    word,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.link.image import ThreadLocal
    from jitney.link.memory import MemoryManager

TABLE_NAME = "_GLOBAL_OFFSET_TABLE_"


class Tables:
    def __init__(self, memory: MemoryManager, arch: str) -> None:
        self.memory = memory
        self.arch = arch
        self._slots: dict[bytes, int] = {}
        self._code: dict[bytes, int] = {}
        self._thread_blocks: dict[str, int] = {}
        self._answers: dict[tuple[str, str, int], bytes] = {}

    def slot(self, content: bytes) -> int:
        """The address of a constant."""
        if content not in self._slots:
            self._slots[content] = self.memory.allocate_data(len(content), 16, ".got", True)
            self.memory.write(self._slots[content], content)
        return self._slots[content]

    def code(self, content: bytes) -> int:
        """The address of a piece of position-independent code."""
        if content not in self._code:
            self._code[content] = self.memory.allocate_code(len(content), 16, ".plt")
            self.memory.write(self._code[content], content)
        return self._code[content]

    def far_jump(self, target: int) -> int:
        return self.code(targets.part(self.arch, "stubs").far_jump(target))

    def origin(self) -> int:
        """The address from which slots are measured. The C library also knows this code by it."""
        return self.slot(word(0))

    @property
    def has_origin(self) -> bool:
        return word(0) in self._slots

    def own_symbol(self, name: str) -> int | None:
        """The names that every linked program has for itself."""
        return self.origin() if name in (TABLE_NAME, "__dso_handle") else None

    def has_block(self, name: str) -> bool:
        return name in self._thread_blocks

    def is_thread_local(self, name: str) -> bool:
        """Whether a loaded library defines this variable."""
        try:
            return bool(self._number(name, MODULE))
        except LinkError:
            return False

    def define_block(self, name: str, content: bytes, size: int, alignment: int) -> None:
        from jitney.link.thread_locals import define_block

        self._thread_blocks[name] = define_block(self.memory, self.arch, name, content, size, alignment)

    def thread_value(self, operand: str, variable: ThreadLocal) -> int:
        """The value for a relocation against a thread-local variable."""
        base, offset = variable.base, variable.offset
        if operand == INDEX_SLOT:
            content = self._ask(base, MODULE) + word(self._number(base, BLOCK_OFFSET) + offset)
        elif operand == MODULE_INDEX_SLOT:
            content = self._ask(base, MODULE) + word(0)
        elif operand == THREAD_OFFSET_SLOT:
            content = word(self._number(base, THREAD_OFFSET) + offset)
        elif operand == DESCRIPTOR_SLOT:
            content = self._ask(base, DESCRIPTOR, offset)
        elif operand == DESCRIPTOR:
            return int.from_bytes(self._ask(base, DESCRIPTOR, offset), "little")
        elif operand == MODULE:
            return self._number(base, MODULE)
        else:
            return self._number(base, operand) + offset
        return self.slot(content)

    def free(self) -> None:
        for table in (self._slots, self._code):
            while table:
                content, address = table.popitem()
                self.memory.free(address, len(content))
        while self._thread_blocks:
            self.memory.unload_library(self._thread_blocks.popitem()[1])
        self._answers.clear()

    def _number(self, name: str, operand: str) -> int:
        return int.from_bytes(self._ask(name, operand), "little", signed=True)

    def _ask(self, name: str, operand: str, addend: int = 0) -> bytes:
        from jitney.link.thread_locals import ask_loader

        question = (name, operand, addend)
        if question not in self._answers:
            self._answers[question] = ask_loader(self.memory, self.arch, *question)
        return self._answers[question]
