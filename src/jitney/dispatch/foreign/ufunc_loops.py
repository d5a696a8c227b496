"""The inner loops of ufuncs, as NumPy calls them: `loop(char **data, npy_intp *sizes, npy_intp *steps, void *)`.

`sizes[0]` is the number of rounds, and `steps[k]` takes operand k from one round to the next. For a generalized
ufunc the sizes of the named axes follow, as do the strides of every operand's own axes.

The work is in `jitney.rounds`, which runs a range of the rounds. A parallel loop has the pool call it for each
chunk, unless one round depends on another: NumPy uses the same loop for `reduce` and `accumulate`.
"""

from __future__ import annotations

from jitney.dispatch.compiling import refusal
from jitney.dispatch.foreign import programs
from jitney.engine.calls.records import WORD
from jitney.engine.calls.writer import NULL, Writer, int32, word
from jitney.frontend.python import types, values
from jitney.frontend.python.runtime.conversion import convert
from jitney.frontend.python.runtime.entry import call_program
from jitney.frontend.python.runtime.typeof import numpy_dtype
from jitney.frontend.python.values import Typed
from jitney.ir import flags, ops
from jitney.ir.types import I8, I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from jitney.dispatch.foreign.ufuncs import Loops
    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import Number, PyType
    from jitney.ir.values import Value

_EVERY_FLAG = int32(-1)  # the C library keeps the bits that its machine has


def result_samples(loops: Loops, inputs: Sequence[Number]) -> list[Any]:
    """What the function may give, as arguments for `numpy.result_type`."""
    result = programs.translate(loops.function, [*map(_element_of, inputs)], None, loops.settings).result
    kinds = [each for each in types.alternatives(result) if isinstance(each, types.Number)]
    if not kinds or len(kinds) < len(types.alternatives(result)):
        raise refusal(loops.function, f"a ufunc cannot give {result}", "return a number on every path")
    # A Python number gives way to a NumPy one, as it does in NumPy's own arithmetic.
    return [numpy_dtype(kind) if kind.is_numpy else numpy_dtype(kind).type(0).item() for kind in kinds]


def elementwise_program(loops: Loops, dtypes: Sequence[Number]) -> Program:
    """The last dtype is the result's. Contiguous operands get a loop of their own, which can be vectorized."""
    program = programs.translate(loops.function, [*map(_element_of, dtypes[:-1])], dtypes[-1], loops.settings)
    rounds = _Rounds(program, len(dtypes))
    write = rounds.write

    def one_round(places: Sequence[Value]) -> None:
        elements = [_load(write, dtype, place) for dtype, place in zip(dtypes[:-1], places)]
        arguments = [convert(write, *pair) for pair in zip(elements, program.parameters)]
        answer = call_program(write, program, arguments)
        if answer.type is not types.NEVER:
            _store(write, places[-1], convert(write, answer, dtypes[-1]))

    contiguous = values.TRUE
    for step, dtype in zip(rounds.steps, dtypes):
        contiguous = write.and_(contiguous, write.icmp("eq", step, dtype.size))
    with write.when(contiguous):
        rounds.repeat([word(dtype.size) for dtype in dtypes], one_round)
    rounds.repeat(rounds.steps, one_round)
    rounds.add_entry((lambda loop: _elements_are_independent(loop, dtypes)) if loops.is_parallel else None)
    return program


def generalized_program(loops: Loops, dtypes: Sequence[Number], is_array: Sequence[bool]) -> Program:
    """`is_array` tells which operands are declared as arrays, even if they have no axes."""
    axes = loops.axes
    first_written = loops.inputs if loops.inputs < len(axes) else 0
    parameters = [
        types.array_type(dtype, len(own) or 1, "A", writable=position >= first_written)
        if own or is_array[position] or position >= loops.inputs
        else _element_of(dtype)
        for position, (dtype, own) in enumerate(zip(dtypes, axes))
    ]
    program = programs.translate(loops.function, parameters, None, loops.settings)
    rounds = _Rounds(program, len(dtypes))
    write = rounds.write
    names = list(dict.fromkeys([name for own in axes for name in own]))
    lengths = dict(zip(names, rounds.words(rounds.size_table, 1, len(names))))
    own_strides = iter(rounds.words(rounds.step_table, len(dtypes), sum(map(len, axes))))
    shapes = [([lengths[name] for name in own], [next(own_strides) for _ in own]) for own in axes]

    def operand(type: PyType, dtype: Number, place: Value, shape: list[Value], strides: list[Value]) -> Typed:
        if not isinstance(type, types.Array):
            return convert(write, _load(write, dtype, place), type)
        return values.make_array(type, NULL, place, shape or [word(1)], strides or [word(0)])

    def one_round(places: Sequence[Value]) -> None:
        listed = zip(program.parameters, dtypes, places, shapes)
        arguments = [operand(type, dtype, place, *shape) for type, dtype, place, shape in listed]
        call_program(write, program, arguments)

    def is_independent(loop: _Operands) -> Value:
        """NumPy has copied outputs that overlap inputs, but a writable operand may be broadcast."""
        holds = values.TRUE
        for type, step in zip(parameters, loop.steps):
            if isinstance(type, types.Array) and type.writable:
                holds = loop.write.and_(holds, loop.write.is_set(step))
        return holds

    rounds.repeat(rounds.steps, one_round)
    rounds.add_entry(is_independent if loops.is_parallel else None)
    return program


class _Operands:
    """What NumPy has passed, as read by a function whose first parameter points to the three tables."""

    def __init__(self, write: Writer, count: int) -> None:
        self.write = write
        data, self.size_table, self.step_table = (write.get(PTR, write.params[0], WORD * k) for k in range(3))
        self.data = [write.get(PTR, data, WORD * index) for index in range(count)]
        self.steps = self.words(self.step_table, 0, count)
        self.round_count = write.load(I64, self.size_table)

    def words(self, table: Value, first: int, count: int) -> list[Value]:
        return [self.write.get(I64, table, WORD * index) for index in range(first, first + count)]


class _Rounds(_Operands):
    """Writes `jitney.rounds(tables, start, stop, chunk)`, and then the functions that lead to it."""

    def __init__(self, program: Program, count: int) -> None:
        super().__init__(Writer(program.module, "jitney.rounds", VOID, PTR, I64, I64, I64), count)
        self.write.function.linkage = "internal"
        self.program = program

    def repeat(self, steps: Sequence[Value], one_round: Callable[[Sequence[Value]], None]) -> None:
        """Run the rounds and return."""
        write = self.write
        _, start, stop, _ = write.params
        again, [index] = write.loop(start)
        with write.when(write.icmp("slt", index, stop)):
            self.program.runtime.poll(write)
            offsets = [write.mul(index, step, flags.NSW) for step in steps]
            one_round([write.ptr_add(*pair) for pair in zip(self.data, offsets)])
            write.goto(again, write.add(index, 1, flags.NSW))
        write.ret()

    def add_entry(self, may_share: Callable[[_Operands], Value] | None) -> None:
        """`may_share` writes the test for running the rounds on several threads, if that is wanted."""
        runtime, rounds = self.program.runtime, self.write.function
        write = programs.start_body(self.program)
        [tables], loop = write.params, _Operands(write, len(self.data))
        if may_share:
            with write.when(write.and_(write.icmp("sgt", loop.round_count, 1), may_share(loop))):
                chunks = runtime.chunk_count(write, loop.round_count)
                runtime.parallel_for(write, rounds, tables, loop.round_count, chunks)
                write.ret()
        write.call(rounds, [tables, word(0), loop.round_count, word(0)])
        write.ret()
        _write_entry(self.program, releases_gil=may_share is not None)


def _write_entry(program: Program, releases_gil: bool) -> None:
    """NumPy keeps the GIL for a short loop, while a thread of the pool may need it, say to print.

    NumPy also warns of each floating-point flag that a loop leaves. Optimized code computes both sides of a
    condition, so its flags mean nothing, and they are cleared.
    """
    write = Writer(program.module, "jitney.entry", VOID, PTR, PTR, PTR, PTR)
    tables = write.scratch(3 * WORD)
    for index in range(3):
        write.put(tables, WORD * index, write.params[index])
    if releases_gil:
        state = write.c("PyGILState_Ensure", I32)  # there is no sure way to ask whether this thread has it
        thread = write.c("PyEval_SaveThread", PTR)
    raised_before = write.c("fetestexcept", I32, _EVERY_FLAG)
    programs.run_body(write, tables, caller_looks=True)
    raised = write.and_(write.c("fetestexcept", I32, _EVERY_FLAG), write.xor(raised_before, _EVERY_FLAG))
    with write.when(write.is_set(raised)):
        write.c("feclearexcept", I32, raised)
    if releases_gil:
        write.c("PyEval_RestoreThread", VOID, thread)
        write.c("PyGILState_Release", VOID, state)
    write.ret()


def _elements_are_independent(loop: _Operands, dtypes: Sequence[Number]) -> Value:
    """Whether each round has a result of its own, and each input is either that very result or apart from all."""
    write = loop.write
    last = write.sub(loop.round_count, 1)

    def extent(index: int) -> tuple[Value, Value]:
        first = write.ptrtoint(loop.data[index])
        ends = first, write.add(first, write.mul(last, loop.steps[index]))
        return write.binary(ops.UMIN, *ends), write.add(write.binary(ops.UMAX, *ends), dtypes[index].size)

    holds = write.is_set(loop.steps[-1])
    result_low, result_high = extent(-1)
    for index in range(len(dtypes) - 1):
        low, high = extent(index)
        is_apart = write.or_(write.icmp("ule", high, result_low), write.icmp("ule", result_high, low))
        is_result = write.and_(
            write.icmp("eq", loop.data[index], loop.data[-1]),
            write.icmp("eq", loop.steps[index], loop.steps[-1]),
        )
        holds = write.and_(holds, write.or_(is_apart, is_result))
    return holds


def _element_of(dtype: Number) -> Number:
    """What the function is given: the same as if it had read the element from an array."""
    return types.INT if dtype.kind in "iu" and dtype is not types.UINT64 else dtype


def _load(write: Writer, dtype: Number, place: Value) -> Typed:
    if dtype.kind == "b":
        return Typed(dtype, [write.is_set(write.load(I8, place))])
    return values.load(write, dtype, place)


def _store(write: Writer, place: Value, value: Typed) -> None:
    if value.type is types.BOOL_:
        write.store(place, write.zext(value.parts[0], I8))
    else:
        values.store(write, place, value)
