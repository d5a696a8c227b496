"""Lets the C++ library use a program's own `operator new` and `operator delete`.

The system's loader binds libstdc++ to the first definitions that it finds, and it knows nothing of compiled
code. So a tiny library goes ahead of libstdc++, with a jump to each operator that the program replaces.
"""

from __future__ import annotations

from jitney import libc, targets
from jitney.link.memory import LOCK
from jitney.object.model import ALLOC, EXECUTE, FUNCTION, GLOBAL, PROGBITS, ObjectFile, Section, Symbol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.engine.session import Session

_OPERATORS = ("_Znw", "_Zna", "_Zdl", "_Zda")  # how new, new[], delete and delete[] begin when mangled
_JUMP_ALIGNMENT = 16


def export_allocators(session: Session) -> None:
    """Call this once the modules are added, and before anything has loaded libstdc++."""
    replaced = [
        binding
        for name, binding in session.bindings.items()
        if name.startswith(_OPERATORS) and binding.chosen and binding.chosen.is_function
    ]
    if not replaced:
        return
    from jitney.object.shared_writer import write_shared_library

    stubs = targets.part(session.machine.arch, "stubs")
    library, text = (
        ObjectFile(session.machine.arch),
        Section(".text", PROGBITS, ALLOC | EXECUTE, _JUMP_ALIGNMENT),
    )
    library.sections = [text]
    code = b""
    with session.host.lock, LOCK:
        for binding in replaced:
            library.symbols.append(Symbol(binding.name, text, len(code), GLOBAL, FUNCTION))
            code += stubs.far_jump(session.locator.locate(binding))
            code += bytes(-len(code) % _JUMP_ALIGNMENT)
        session.memory.finalize()
    text.data = code
    session.memory.load_library(write_shared_library(library, libc.PAGE_SIZE))
