"""The entry of a compiled function: what a gate calls. It reads the slots, makes the call and boxes the result."""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.writer import Writer
from jitney.frontend.python import types, values
from jitney.frontend.python.runtime.actions import Reply
from jitney.frontend.python.runtime.boxing import Unboxer, box, can_box
from jitney.frontend.python.runtime.conversion import convert
from jitney.frontend.python.runtime.passing import is_direct
from jitney.frontend.python.values import Typed
from jitney.ir.types import I32, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import PyType
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value

_MAY_DETACH = ("jitney.serve_poll", "jitney.serve_guarded_poll", "jitney.parallel_for", "jitney.detach")


class Entry:
    """Adds `jitney.entry` to the program. `passed` are the types of the objects that it will be given."""

    def __init__(self, program: Program, passed: Sequence[PyType], nogil: bool) -> None:
        self.program = program
        self.views: Sequence[int] = ()
        self.packing: PyType | None = None
        module = program.module
        write = self.write = Writer(module, "jitney.entry", PTR, PTR)
        [call] = write.params
        if program.runtime.copied or not all(map(is_direct, passed)):
            arguments = self._unpack(call, passed)
        else:
            unboxer = Unboxer(write, call)
            arguments = unboxer.read(passed)
            self.views = unboxer.views
        arguments = [convert(write, *pair) for pair in zip(arguments, program.parameters)]
        if "jitney.depth_budget" in module.globals:
            write.put(write.process(), r.PROCESS_RECURSION_LIMIT, write.c("Py_GetRecursionLimit", I32))
        if nogil:
            write.c("jitney.detach", VOID, call)
        result = call_program(write, program, arguments)
        if result.type is types.NEVER:
            write.unreachable()
            return
        if any(name in module.globals for name in _MAY_DETACH):
            write.c("jitney.attach", VOID, call)
        answer = self._box(result)
        for offset in self.views:
            write.c("Py_DecRef", VOID, write.get(PTR, call, offset))
        write.ret(answer)

    def _unpack(self, call: Value, passed: Sequence[PyType]) -> list[Typed]:
        write = self.write
        hidden = types.tuple_type([type for _, type in self.program.runtime.copied])
        shown = [old if is_direct(old) else new for old, new in zip(passed, self.program.parameters)]
        self.packing = types.tuple_type([hidden, *shown])
        memory = write.ptr_add(write.get(PTR, call, r.CALL_SLOTS + r.WORD * r.FIRST_FREE_SLOT), r.BYTES_DATA)
        write.put(call, r.CALL_CAPTURES, memory)
        return values.members(values.load(write, self.packing, memory))[1:]

    def _box(self, result: Typed) -> Value:
        write, runtime = self.write, self.program.runtime
        if self.packing is None and can_box(result.type):
            return box(runtime, write, result)
        memory = write.scratch(result.type.in_memory.size or 1)
        values.store(write, memory, result)
        return write.call_with_address(runtime.object(Reply(result.type, self.packing is not None)), memory)


def call_program(build: Builder, program: Program, arguments: Sequence[Typed]) -> Typed:
    returned = build.call(program.function, [part for argument in arguments for part in argument.parts])
    count = len(program.result.parts)
    parts = [returned] if count == 1 else [build.extract_value(returned, index) for index in range(count)]
    return Typed(program.result, parts)
