"""The runtime as lowering sees it: each method emits a use of one service into a module.

A method that can fail takes `guarded`. Unguarded, a failure leaves for the gate by itself and the method
gives None. Guarded, it gives an i1 that says whether the call now holds a Python exception (site `HELD`).

Code refers to routines and to Python objects by symbol, never by address, so it can be cached.
"""

from __future__ import annotations

from jitney.engine.calls import records
from jitney.engine.calls.records import HELD, MOST_CHUNKS, NO_ERROR, WORD
from jitney.engine.calls.writer import declare, outside, process_record
from jitney.frontend.python.runtime import actions
from jitney.frontend.python.runtime.typeof import Unsupported
from jitney.ir import flags, ops
from jitney.ir.types import DOUBLE, I1, I8, I32, I64, PTR, VOID
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.frontend.python.types import PyType
    from jitney.frontend.python.values import Typed
    from jitney.ir.builder import Builder
    from jitney.ir.module import Function, Module
    from jitney.ir.types import Type
    from jitney.ir.values import Value

__all__ = ["HELD", "MOST_CHUNKS", "NO_ERROR", "Runtime", "Unsupported"]

_RETURNS = flags.NO_UNWIND | flags.WILL_RETURN
_LETTERS = {I64: "i", PTR: "p", DOUBLE: "d"}


class Runtime:
    def __init__(self, module: Module, settled: Callable[[PyType], PyType] = lambda type: type) -> None:
        """`settled` widens the type of a global container to what the program puts in it."""
        self.module = module
        self.settled = settled
        self.objects: list[object] = []  # what the symbols jitney.object.N and jitney.data.N stand for
        self._numbers: dict[int, int] = {}
        self.shared: list[object] = []  # captured arrays, whose shapes are compiled in
        self.copied: list[tuple[object, PyType]] = []  # captured objects that are copied for each call

    # Symbols

    def routine(self, name: str, result: Type, params: Sequence[Type], traits: int = 0) -> Function:
        """The declaration of a routine of the runtime, the C library or CPython."""
        return declare(self.module, name, result, params, traits | flags.NO_UNWIND)

    def call(self, build: Builder, name: str, result: Type, *args: Value, traits: int = 0) -> Value:
        return build.call(self.routine(name, result, [arg.type for arg in args], traits), args)

    def variable(self, name: str, type: Type = I8) -> Value:
        return outside(self.module, name, type)

    def number_of(self, value: Any) -> int:
        number = self._numbers.setdefault(id(value), len(self.objects))
        if number == len(self.objects):
            self.objects.append(value)
        return number

    def object(self, value: Any) -> Value:
        """The address of a Python object, which lives as long as the code."""
        return self.variable(f"jitney.object.{self.number_of(value)}")

    # Failures

    def handler(self, types: Sequence[Type]) -> Function:
        """The handler for a site number and up to five integers or pointers and two doubles, in any order.

        All are one routine: integers and doubles travel in registers of their own.
        """
        name = "jitney.fail." + "".join([_LETTERS[type] for type in types])
        return self.routine(name, VOID, types, flags.NO_RETURN | flags.COLD)

    def failure(self, site: Value, *values: Value) -> list[Value]:
        """The last operands of a managed operation."""
        return [self.handler([I64, *[value.type for value in values]]), site, *values]

    def _outcome(self, build: Builder, status: Value, guarded: bool) -> Value | None:
        if guarded:
            return build.icmp("ne", status, 0)
        build.emit(ops.CHECK, VOID, [build.icmp("eq", status, 0), *self.failure(constant(I64, HELD))], "call")
        return None

    def poll(self, build: Builder, guarded: bool = False) -> Value | None:
        """Serve Ctrl-C and let other threads run."""
        name, result = ("jitney.serve_guarded_poll", I32) if guarded else ("jitney.serve_poll", VOID)
        handler = self.routine(name, result, [], flags.COLD)
        flag = build.ptr_add(process_record(self.module), records.PROCESS_POLL_FLAG)
        failed = build.emit(ops.POLL, I1, [flag, handler])
        return failed if guarded else None

    def depth_budget(self, build: Builder) -> Value:
        """How deep a recursion that starts here may go: Python's limit, or less if the stack is short."""
        frame_size = build.load(I64, self.variable("jitney.frame_size", I64), flags=flags.INVARIANT)
        return self.call(build, "jitney.depth_budget", I64, frame_size, traits=_RETURNS | flags.NO_MEMORY)

    # Memory

    def allocate(self, build: Builder, size: Value, zeroed: bool = False) -> Value:
        """A block with a count of 1, or null. Its address is both its owner and its data.

        Blocks that are left when the outermost call ends are freed then, whatever their counts.
        """
        return self.call(
            build, "jitney.allocate", PTR, size, constant(I32, zeroed), traits=_RETURNS | flags.NOALIAS
        )

    def retain(self, build: Builder, owner: Value) -> None:
        self.call(build, "jitney.retain", VOID, owner, traits=_RETURNS | flags.ARGUMENT_MEMORY)

    def release(self, build: Builder, owner: Value) -> None:
        self.call(build, "jitney.release", VOID, owner, traits=_RETURNS)

    def set_finalizer(self, build: Builder, block: Value, finalizer: Value) -> None:
        """`finalizer(block)` releases the block's children when its count reaches zero."""
        build.store(build.ptr_add(block, records.BLOCK_FINALIZER - records.BLOCK_HEADER), finalizer)

    # Python objects

    def captured(self, build: Builder, value: Any) -> Typed:
        """A global array, buffer, container or dataclass, borrowed. Changes are seen on both sides."""
        from jitney.frontend.python.runtime.captures import capture

        return capture(self, build, value)

    def call_python(
        self,
        build: Builder,
        function: Callable[..., Any],
        arguments: Sequence[Typed],
        guarded: bool = False,
        result: PyType | None = None,
    ) -> tuple[Typed | None, Value | None]:
        """Take the GIL and call a Python callable. Gives its result, which must be a number, and `failed`."""
        from jitney.frontend.python.runtime.captures import call_python

        typed, status = call_python(self, build, function, arguments, result)
        return typed, self._outcome(build, status, guarded)

    def own_lock(self, function: Any) -> Value:
        """The lock of a synchronized function."""
        return self.object(actions.lock_of(function))

    def acquire(self, build: Builder, lock: Value, guarded: bool = False) -> Value | None:
        return self._outcome(
            build, self.call(build, "jitney.python", I32, self.object(actions.acquire), lock), guarded
        )

    def unlock(self, build: Builder, lock: Value) -> None:
        self._outcome(build, self.call(build, "jitney.python", I32, self.object(actions.unlock), lock), False)

    # Threads

    def chunk_count(self, build: Builder, trips: Value) -> Value:
        """Into how many pieces, from 0 to MOST_CHUNKS, to cut a parallel loop."""
        most = build.load(I64, self.variable("jitney.chunk_limit", I64))
        return build.binary(ops.SMIN, build.binary(ops.SMAX, trips, 0), most)

    def parallel_for(
        self,
        build: Builder,
        body: Value,
        environment: Value,
        trips: Value,
        chunks: Value,
        guarded: bool = False,
    ) -> list[Value] | None:
        """Run `body(environment, start, stop, chunk)` on the pool for every chunk of `range(trips)`.

        Guarded, gives the site (NO_ERROR if all went well) and the values of the earliest chunk that failed.
        """
        failure = self.call(build, "jitney.parallel_for", PTR, body, environment, trips, chunks)
        site = build.load(I64, failure)
        if guarded:
            return [site, *[build.load(I64, build.ptr_add(failure, WORD * k)) for k in range(1, 5)]]
        leave = self.routine("jitney.leave", VOID, [], flags.NO_RETURN | flags.COLD)
        build.emit(ops.CHECK, VOID, [build.icmp("eq", site, NO_ERROR), leave], "call")
        return None
