"""The IR by which compiled code reaches Python objects that are not its arguments."""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.writer import process_record, word
from jitney.frontend.python import types, values
from jitney.frontend.python.runtime.actions import PythonCall
from jitney.frontend.python.runtime.typeof import type_of
from jitney.frontend.python.values import Typed
from jitney.ir import flags
from jitney.ir.types import I8, I32, I64, PTR, array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.runtime.interface import Runtime
    from jitney.frontend.python.types import PyType
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value


def capture(runtime: Runtime, build: Builder, value: Any) -> Typed:
    type = runtime.settled(type_of(value, ("global", id(value))))
    if isinstance(type, types.Array):
        if not any(value is other for other in runtime.shared):
            runtime.shared.append(value)
        data = runtime.variable(f"jitney.data.{runtime.number_of(value)}")
        owner = build.ptr_add(runtime.object(value), r.BORROWED)
        return values.make_array(type, owner, data, [*map(word, value.shape)], [*map(word, value.strides)])
    if isinstance(type, types.Buffer) and type.cls is bytes:
        whole = runtime.object(value)
        return Typed(
            type, [build.ptr_add(whole, r.BORROWED), build.ptr_add(whole, r.BYTES_DATA), word(len(value))]
        )
    if isinstance(type, types.Opaque):
        return Typed(type, [runtime.object(value)])
    assert isinstance(type, (types.Reference, types.Buffer)), type
    return _copied(runtime, build, value, type)


def _copied(runtime: Runtime, build: Builder, value: object, type: PyType) -> Typed:
    """An object that can change shape between calls is passed to each call as a hidden argument."""
    position = next((k for k, (other, _) in enumerate(runtime.copied) if other is value), len(runtime.copied))
    if position == len(runtime.copied):
        runtime.copied.append((value, type))
    hidden = types.tuple_type([each for _, each in runtime.copied])
    key = build.load(I32, build.ptr_add(process_record(runtime.module), r.PROCESS_THREAD_KEY))
    thread = runtime.call(build, "pthread_getspecific", PTR, key, traits=flags.WILL_RETURN | flags.READ_ONLY)
    call = build.load(PTR, build.ptr_add(thread, r.THREAD_CALL))
    table = build.load(PTR, build.ptr_add(call, r.CALL_CAPTURES))
    offset = hidden.in_memory.offsets[hidden.starts[position]]
    return values.load(build, hidden.members[position], build.ptr_add(table, offset))


def call_python(
    runtime: Runtime,
    build: Builder,
    function: Callable[..., object],
    arguments: Sequence[Typed],
    result: PyType | None,
) -> tuple[Typed | None, Value]:
    """The result overwrites the arguments. Gives it and the status."""
    packed = values.make_tuple(arguments)
    size = max(packed.type.in_memory.size, result.in_memory.size if result else 0, 1)
    memory = build.alloca(array(I8, size), I64.align)
    values.store(build, memory, packed)
    action = runtime.object(PythonCall(function, packed.type, result))
    status = runtime.call(build, "jitney.python", I32, action, memory)
    return (values.load(build, result, memory) if result else None), status
