"""The inner loops of ufuncs, as NumPy calls them: `loop(char **data, npy_intp *sizes, npy_intp *steps, void *)`.

`sizes[0]` is the number of rounds, and `steps[k]` takes operand k from one round to the next. For a generalized
ufunc the sizes of the named axes follow, as do the strides of every operand's own axes.
"""

from __future__ import annotations

from jitney.dispatch import foreign
from jitney.engine.calls.records import WORD
from jitney.engine.calls.writer import NULL, Writer, word
from jitney.frontend.python import types, values
from jitney.frontend.python.runtime.conversion import convert
from jitney.frontend.python.runtime.entry import call_program
from jitney.frontend.python.values import Typed
from jitney.ir import flags
from jitney.ir.types import I8, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from jitney.frontend.python.compiler import Program
    from jitney.frontend.python.types import Number, PyType
    from jitney.ir.values import Value


def element_of(dtype: Number) -> Number:
    """What the function is given: the same as if it had read the element from an array."""
    return types.INT if dtype.kind in "iu" and dtype is not types.UINT64 else dtype


def add_elementwise_loop(program: Program, dtypes: Sequence[Number]) -> None:
    """The last dtype is the result's. Contiguous operands get a loop of their own, which can be vectorized."""
    write, data, sizes, steps = _start(program, len(dtypes))

    def one_round(places: Sequence[Value]) -> None:
        elements = [_load(write, dtype, place) for dtype, place in zip(dtypes[:-1], places)]
        answer = call_program(
            write, program, [convert(write, *pair) for pair in zip(elements, program.parameters)]
        )
        if answer.type is not types.NEVER:
            _store(write, places[-1], convert(write, answer, dtypes[-1]))

    rounds, strides = write.load(I64, sizes), _words(write, steps, 0, len(dtypes))
    contiguous = values.TRUE
    for stride, dtype in zip(strides, dtypes):
        contiguous = write.and_(contiguous, write.icmp("eq", stride, dtype.size))
    with write.when(contiguous):
        _repeat(program, write, rounds, data, [word(dtype.size) for dtype in dtypes], one_round)
    _repeat(program, write, rounds, data, strides, one_round)


def add_generalized_loop(program: Program, dtypes: Sequence[Number], axes: Sequence[Sequence[str]]) -> None:
    write, data, sizes, steps = _start(program, len(dtypes))
    names = list(dict.fromkeys([name for own in axes for name in own]))
    lengths = dict(zip(names, _words(write, sizes, 1, len(names))))
    own_strides = iter(_words(write, steps, len(dtypes), sum(map(len, axes))))
    shapes = [([lengths[name] for name in own], [next(own_strides) for _ in own]) for own in axes]

    def operand(type: PyType, dtype: Number, place: Value, shape: list[Value], strides: list[Value]) -> Typed:
        if not isinstance(type, types.Array):
            return convert(write, _load(write, dtype, place), type)
        return values.make_array(type, NULL, place, shape or [word(1)], strides or [word(0)])

    def one_round(places: Sequence[Value]) -> None:
        listed = zip(program.parameters, dtypes, places, shapes)
        call_program(
            write, program, [operand(type, dtype, place, *shape) for type, dtype, place, shape in listed]
        )

    _repeat(program, write, write.load(I64, sizes), data, _words(write, steps, 0, len(dtypes)), one_round)


def _start(program: Program, operands: int) -> tuple[Writer, list[Value], Value, Value]:
    """Write the entry, and begin the body. Gives each operand's address, the sizes and the steps."""
    write = foreign.start_body(program)
    entry = Writer(program.module, "jitney.entry", VOID, PTR, PTR, PTR, PTR)
    memory = entry.scratch(3 * WORD)
    for index in range(3):
        entry.put(memory, WORD * index, entry.params[index])
    foreign.run_body(entry, memory, caller_looks=True)
    entry.ret()
    data, sizes, steps = (write.get(PTR, write.params[0], WORD * index) for index in range(3))
    return write, [write.get(PTR, data, WORD * index) for index in range(operands)], sizes, steps


def _words(write: Writer, table: Value, first: int, count: int) -> list[Value]:
    return [write.get(I64, table, WORD * index) for index in range(first, first + count)]


def _repeat(
    program: Program,
    write: Writer,
    rounds: Value,
    data: Sequence[Value],
    strides: Sequence[Value],
    one_round: Callable[[Sequence[Value]], None],
) -> None:
    """Run the rounds and return."""
    again, [index] = write.loop(word(0))
    with write.when(write.icmp("slt", index, rounds)):
        program.runtime.poll(write)
        one_round(
            [
                write.ptr_add(start, write.mul(index, stride, flags.NSW))
                for start, stride in zip(data, strides)
            ]
        )
        write.goto(again, write.add(index, 1, flags.NSW))
    write.ret()


def _load(write: Writer, dtype: Number, place: Value) -> Typed:
    if dtype.kind == "b":
        return Typed(dtype, [write.is_set(write.load(I8, place))])
    return values.load(write, dtype, place)


def _store(write: Writer, place: Value, value: Typed) -> None:
    if value.type is types.BOOL_:
        write.store(place, write.zext(value.parts[0], I8))
    else:
        values.store(write, place, value)
