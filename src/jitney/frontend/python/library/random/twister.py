# mypy: allow-untyped-defs, allow-untyped-calls
"""The generator behind Python's `random` module, advanced where it lies.

It is Matsumoto and Nishimura's MT19937: a table of 624 words that is stirred each time it has been used up,
and the position of the next word. Both follow the header of the module's hidden `Random` object.
"""

from __future__ import annotations

import ctypes
import random

from jitney.engine.calls.writer import NULL, Writer, int32, outside, word
from jitney.frontend.python.library.addresses import located
from jitney.frontend.python.library.random.sharing import exclusively, require_order
from jitney.frontend.python.registry import intrinsic
from jitney.frontend.python.types import FLOAT
from jitney.frontend.python.values import Typed, boolean, integer, make_tuple
from jitney.ir.types import DOUBLE, I32, I64, PTR, VOID

_SIZE, _REACH, _TWIST = 624, 397, 0x9908B0DF
_POSITION, _TABLE = object.__basicsize__, object.__basicsize__ + I32.size


def _find_generator():
    generator = random.getstate.__self__  # type: ignore[attr-defined]
    *table, position = generator.getstate()[1]
    if (ctypes.c_uint32 * (1 + _SIZE)).from_address(id(generator) + _POSITION)[:] != [position, *table]:
        raise LookupError("a Random has an unknown layout")
    return id(generator)


def _stirring(module):
    """The function that renews the table. It is written as IR because it must not poll."""
    if "stir_twister" in module.globals:
        return module.globals["stir_twister"]
    write = Writer(module, "stir_twister", VOID, PTR)
    write.function.linkage = "internal"
    again, [index] = write.loop(word(0))

    def place(ahead):
        position = write.add(index, ahead)
        wrapped = write.select(write.icmp("ult", position, _SIZE), position, write.sub(position, _SIZE))
        return write.element(write.params[0], I32, wrapped)

    here, following, far = (write.load(I32, place(ahead)) for ahead in (0, 1, _REACH))
    mixed = write.or_(write.and_(here, 1 << 31), write.and_(following, (1 << 31) - 1))
    twist = write.and_(write.sub(int32(0), write.and_(mixed, 1)), _TWIST)
    write.store(
        write.element(write.params[0], I32, index), write.xor(write.xor(far, write.lshr(mixed, 1)), twist)
    )
    write.goto_if(write.icmp("ult", index, _SIZE - 1), again, write.add(index, 1))
    write.ret()
    return write.function


def _next_word(cx, generator):
    b = cx.b
    table, place = b.ptr_add(generator, _TABLE), b.ptr_add(generator, _POSITION)

    def start_again():
        b.call(_stirring(cx.runtime.module), [table])
        return integer(0)

    old = b.zext(b.load(I32, place), I64)
    [position] = cx.choose(b.icmp("ult", old, _SIZE), lambda: integer(old), start_again, 0.998).parts
    b.store(place, b.trunc(b.add(position, 1), I32))
    bits = b.load(I32, b.element(table, I32, position))
    bits = b.xor(bits, b.lshr(bits, 11))
    bits = b.xor(bits, b.and_(b.shl(bits, 7), 0x9D2C5680))
    bits = b.xor(bits, b.and_(b.shl(bits, 15), 0xEFC60000))
    return integer(b.zext(b.xor(bits, b.lshr(bits, 18)), I64))


def _next_words(cx, count):
    require_order(cx)
    generator = located(cx, _find_generator)
    return exclusively(cx, lambda: [_next_word(cx, generator) for _ in range(count)])


@intrinsic
def one_word(cx):
    return _next_words(cx, 1)[0]


@intrinsic
def two_words(cx):
    return make_tuple(_next_words(cx, 2))


@intrinsic
def swap_spare(cx, is_kept, value):
    """`gauss` keeps the second of each pair in an attribute. Gives whether there was one, and its value."""
    b, call = cx.b, cx.runtime.call
    generator, name = located(cx, _find_generator), cx.runtime.object("gauss_next")
    none = outside(cx.runtime.module, "_Py_NoneStruct")
    state = call(b, "PyGILState_Ensure", I32)
    old = call(b, "PyObject_GetAttr", PTR, generator, name)
    had_one = b.and_(b.icmp("ne", old, none), b.icmp("ne", old, NULL))
    spare = cx.choose(
        had_one, lambda: Typed(FLOAT, [call(b, "PyFloat_AsDouble", DOUBLE, old)]), lambda: value
    )
    new = call(b, "PyFloat_FromDouble", PTR, value.parts[0])
    call(b, "PyObject_SetAttr", I32, generator, name, b.select(is_kept.parts[0], new, none))
    for reference in (old, new):
        call(b, "Py_DecRef", VOID, reference)
    call(b, "PyGILState_Release", VOID, state)
    return make_tuple([boolean(had_one), spare])
