"""`prange` loops, which the runtime's pool runs in chunks.

The loop's body becomes a function of the variables that it reads and a run of iterations. It returns its
share of each reduction, and the last value that it gave each variable that is read after the loop. The
pool calls it through a thunk that unpacks those arguments from memory and stores the result in the
chunk's slot. The shares are then combined in the order of the chunks, so timing never changes the answer.
"""

from __future__ import annotations

from jitney.frontend.python import iteration, operators, registry
from jitney.frontend.python.compiler import Callee, call_version
from jitney.frontend.python.context import EVERYTHING
from jitney.frontend.python.lowering import dependences, statements
from jitney.frontend.python.lowering.effects import peek
from jitney.frontend.python.lowering.expressions import evaluate
from jitney.frontend.python.runtime.interface import MOST_CHUNKS, NO_ERROR
from jitney.frontend.python.syntax import ast
from jitney.frontend.python.types import (
    ERROR,
    INT,
    NEVER,
    RANGE,
    UNBOUND,
    Array,
    Number,
    PyType,
    Reference,
    nested,
)
from jitney.frontend.python.values import (
    NO_VALUE,
    NOT_BOUND,
    Typed,
    holds,
    integer,
    known,
    load,
    make_tuple,
    members,
    number,
    store,
    without,
)
from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE
from jitney.ir.types import PTR, array, struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.compiler import Version
    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

    Roles = tuple[list[str], dict[str, str], list[str]]  # inputs, reductions with how each combines, outputs

_ADDRESS = PyType("address", (PTR,))  # of the environment, which every parallel loop shares
_NEUTRAL = {"+": 0, "^": 0, "*": 1}  # min, max, & and | start from the value before the loop


def is_parallel(cx: Context, call: ast.Call) -> bool:
    """A `prange` inside another is a plain range."""
    if cx.shared or cx.frame.consume is not None:
        return False
    return registry.key_of(peek(cx, call.func)) in ("jitney.prange", "numba.prange")


class Chunk(Callee):
    """Some iterations. Its arguments are `inputs`, and the range to run over."""

    def __init__(self, cx: Context, loop: ast.For, roles: Roles, step: int | None) -> None:
        inputs, self.reductions, self.outputs = roles
        super().__init__(cx.frame.source, cx.frame.function, cx.options, [*inputs, ".span"])
        self.loop = loop
        self.step = step
        # The same after a restart, so that what has been learned about its containers still applies
        self.identity = (self.identity, loop, step, *map(tuple, roles))

    def lower(self, cx: Context) -> None:
        loop = self.loop
        cx.frame.keys.pop(".span")
        span = cx.variables.pop(".span")
        if self.step is not None:
            span = Typed(RANGE, [*span.parts[:2], *integer(self.step).parts])
        cx.at(loop)
        for name, how in self.reductions.items():
            cx.variables[name] = _first_share(cx, cx.variables[name], how)
        kept = {*self.reductions, *self.outputs}
        assigned = cx.frame.assigned(loop)

        def step(item: Typed) -> None:
            statements.assign(cx, loop.target, item)
            statements.run_loop_body(cx, loop, [])

        def run() -> Typed:
            iteration.each(
                cx, span, step, [name for name in assigned if name in kept], frozenset(assigned) - kept
            )
            return make_tuple(
                [cx.variables.get(name, NOT_BOUND) for name in (*self.reductions, *self.outputs)]
            )

        cx.frame.returns += cx.reach(run)


def _first_share(cx: Context, before: Typed, how: str) -> Typed:
    """What a chunk starts a reduction from. An array is its own, since it may be updated in place."""

    def start(old: Typed) -> Typed:
        if not isinstance(old.type, (Array, Number)):
            raise cx.refuse(f"{old.type} cannot be a reduction of a parallel loop", "use range for this loop")
        if how not in _NEUTRAL:
            return cx.call("Array.copy", old) if isinstance(old.type, Array) else old
        if isinstance(old.type, Array):
            return cx.call("numpy.ones_like" if _NEUTRAL[how] else "numpy.zeros_like", old)
        return number(old.type, _NEUTRAL[how] or (-0.0 if old.type.kind == "f" else 0))

    return before if _is_function(how) else cx.split(before, start)


def _is_function(how: str) -> bool:
    return "." in how


class Thunk(Callee):
    """What the pool calls: `void (environment, start, stop, chunk)`."""

    def __init__(self, chunk: Chunk, body: Version, arguments: list[Value], passed: list[Value]) -> None:
        super().__init__(
            chunk.source, chunk.function, chunk.options, [".environment", ".start", ".stop", ".chunk"]
        )
        self.identity = self
        self.body = body
        self.arguments = arguments  # in the outer function: the inputs' parts, the whole range, and the slots
        self.passed = passed  # those of them that are in the environment

    def lower(self, cx: Context) -> None:
        b = cx.b
        environment, first, last, chunk = cx.function.params
        offsets = struct([value.type for value in self.passed]).offsets
        here = {
            value: b.load(
                value.type, b.ptr_add(environment, offset), flags=NON_NEGATIVE if _is_length(value) else 0
            )
            for value, offset in zip(self.passed, offsets)
        }
        *inputs, start, stop, step, trips, slots = (here.get(value, value) for value in self.arguments)
        end = b.select(b.icmp("eq", last, trips), stop, b.add(start, b.mul(last, step)))

        def run() -> Typed:
            share = call_version(cx, self.body, [*inputs, b.add(start, b.mul(first, step)), end, step])
            store(b, b.element(slots, share.type.in_memory, chunk), cx.retain(share))
            return NO_VALUE

        cx.frame.returns += cx.reach(run)


def _is_length(value: Value) -> bool:
    return value.op in (ops.PARAM, ops.LOAD) and bool(value.flags & NON_NEGATIVE)


def lower(cx: Context, loop: ast.For) -> None:
    span = evaluate(cx, loop.iter)
    cx.at(loop)
    if not isinstance(loop.target, ast.Name):
        raise cx.refuse("the variable of a parallel loop must be a plain name")
    chunk = Chunk(cx, loop, _sort_variables(cx, loop), known(integer(span.parts[2])))
    dependences.check_elements(cx, loop, chunk.step)
    cx.at(loop)
    inputs = [cx.variables[name] for name in chunk.names[:-1]]
    cx.program.parallel_loop = cx.frame.source, loop
    with cx.setting(shared=_containers_in(inputs) | {_ADDRESS}):
        body = cx.program.version(chunk, [*[value.type for value in inputs], RANGE], cx, ())
    if body.awaits:
        raise cx.refuse("a parallel loop cannot call the function that it is in", "use range for this loop")

    b = cx.b
    trips = iteration.count_range(cx, span).length
    slots = b.alloca(array(body.result.in_memory, MOST_CHUNKS))
    arguments = [*[part for value in (*inputs, span) for part in value.parts], trips, slots]
    passed = [value for value in dict.fromkeys(arguments) if value.op not in (ops.CONST, ops.GLOBAL)]
    layout = struct([value.type for value in passed])
    environment = b.alloca(layout)
    for value, offset in zip(passed, layout.offsets):
        b.store(b.ptr_add(environment, offset), value)
    thunk = cx.program.version(Thunk(chunk, body, arguments, passed), [_ADDRESS, INT, INT, INT], cx, ())
    chunks = cx.runtime.chunk_count(b, trips)
    error = cx.runtime.parallel_for(b, thunk.function, environment, trips, chunks, bool(cx.catching))
    cx.version.uses.append((b.block.values[-1], thunk))
    if error is not None:
        cx.unless(b.icmp("eq", error[0], NO_ERROR), lambda: cx.propagate(Typed(ERROR, error)))
    if body.result is not NEVER and body.result.parts:
        _combine(cx, chunk, body.result, slots, chunks)
    statements.run(cx, loop.orelse)


def _sort_variables(cx: Context, loop: ast.For) -> Roles:
    """Sort the variables into those that go in, those that are reduced, and those that come out."""
    scope = cx.frame.source.scope
    dependences.check_exits(cx, loop)
    assigned = cx.frame.assigned(loop)
    bound = [name for name, value in cx.variables.items() if value.type is not UNBOUND and name[0] != "."]
    exposed = scope.exposed(loop)
    reductions = {
        name: dependences.reduction_of(cx, loop, name)
        for name in assigned
        if name in exposed and name in bound
    }
    dependences.check_captured(cx, loop, reductions)
    outputs = [name for name in assigned if name not in reductions and name not in scope.dead_at[loop]]
    outputs = [name for name in outputs if name not in exposed]
    for name in assigned:
        if name not in reductions and name not in outputs:
            cx.variables.pop(name, None)
    if (reductions or outputs) and any(cls is not EVERYTHING for cls in cx.catching):
        cx.at(loop)
        message = (
            f"an `except` could not tell how far {[*reductions, *outputs][0]} had got in this parallel loop"
        )
        raise cx.refuse(message, "catch the exception inside the loop, or outside compiled code")
    mentioned = scope.names(loop)[0] | scope.shared
    inputs = [name for name in bound if name in mentioned and (name in reductions or name not in assigned)]
    return inputs, reductions, outputs


def _containers_in(values: list[Typed]) -> frozenset[PyType]:
    types = [type for value in values for type in nested(value.type, with_contents=True)]
    return frozenset([type for type in types if isinstance(type, Reference)])


def _combine(cx: Context, chunk: Chunk, result: PyType, slots: Value, chunks: Value) -> None:
    names = [*chunk.reductions, *chunk.outputs]

    def merged(name: str, old: Typed, share: Typed) -> Typed:
        how = chunk.reductions.get(name)
        if how is None:
            is_unset = holds(cx.b, share, [UNBOUND])
            return cx.choose(is_unset, lambda: old, lambda: without(cx.b, share, [UNBOUND]))
        if _is_function(how):
            return cx.call(how, old, share)
        if dependences.is_updated_in_place(chunk.loop, name):
            return operators.inplace(cx, how, old, share)
        return cx.force(operators.binary(cx, how, old, share))

    def take(index: Value, *olds: Typed) -> list[Typed]:
        shares = cx.own(load(cx.b, result, cx.b.element(slots, result.in_memory, index)))
        return [merged(*row) for row in zip(names, olds, members(shares))]

    totals = cx.count(chunks, take, *[cx.variables.get(name, NOT_BOUND) for name in names])
    cx.variables.update(zip(names, totals))
