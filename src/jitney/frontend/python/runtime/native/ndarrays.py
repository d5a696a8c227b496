"""The routine that turns a native array into a NumPy array, without copying it.

A block that is given to Python leaves its call's list. From then on a capsule, its *holder*, owns it, and is
the base of every array that looks into it. A view of an argument gets that argument as its base.
"""

from __future__ import annotations

from jitney.engine.calls import records as r
from jitney.engine.calls.writer import NULL, Writer, outside
from jitney.frontend.python.runtime.native.blocks import header_of, unlink
from jitney.ir.types import I8, I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Module
    from jitney.ir.values import Value


def write(module: Module) -> None:
    _free_held(module)
    _box_array(module)


def _free_held(module: Module) -> None:
    write = Writer(module, "jitney.free_held", VOID, PTR)
    write.c("free", VOID, write.c("PyCapsule_GetPointer", PTR, write.params[0], NULL))
    write.ret()


def _box_array(module: Module) -> None:
    """`strides` may be null for a contiguous array, whose order is then in `flags`."""
    write = Writer(module, "jitney.box_array", PTR, PTR, PTR, PTR, I32, PTR, PTR, I32)
    owner, data, dtype, ndim, shape, strides, flags = write.params
    ndarray = outside(module, "jitney.numpy.ndarray")
    dtype = write.c("Py_NewRef", PTR, dtype)
    array = write.c("jitney.numpy.new_array", PTR, ndarray, dtype, ndim, shape, strides, data, flags, NULL)
    with write.when(write.or_(write.is_null(array), write.is_null(owner))):
        write.ret(array)

    adopt = write.label(PTR)
    with write.when(write.is_set(write.and_(write.ptrtoint(owner), r.BORROWED))):
        base = write.c("Py_NewRef", PTR, write.ptr_add(owner, -r.BORROWED))
        _return_if_same(write, array, base, ndim)
        write.goto(adopt, base)
    header = header_of(write, owner)
    holder = write.get(PTR, header, r.BLOCK_HOLDER)
    with write.when(write.is_set(holder)):
        write.goto(adopt, write.c("Py_NewRef", PTR, holder))
    memory = write.get(PTR, header, r.BLOCK_BASE)
    holder = write.c("PyCapsule_New", PTR, memory, NULL, module.globals["jitney.free_held"])
    with write.when(write.is_null(holder)):
        write.c("Py_DecRef", VOID, array)
        write.ret(NULL)
    unlink(write, header)
    write.put(header, r.BLOCK_HOLDER, holder)
    write.put(header, r.BLOCK_COUNT, r.IMMORTAL)
    write.goto(adopt, holder)

    [base] = write.place(adopt)
    write.c("jitney.numpy.set_base", I32, array, base)
    write.ret(array)


def _return_if_same(write: Writer, array: Value, base: Value, ndim: Value) -> None:
    """An argument that is returned whole comes back as the very object."""
    differs = write.label()
    fields = ((PTR, r.OBJECT_TYPE), (PTR, r.ARRAY_DATA), (I32, r.ARRAY_NDIM))
    for type, offset in fields:
        write.goto_if(
            write.icmp("ne", write.get(type, array, offset), write.get(type, base, offset)), differs
        )
    flags = [write.get(I32, each, r.ARRAY_FLAGS) for each in (array, base)]
    write.goto_if(write.is_set(write.and_(write.xor(*flags), r.WRITEABLE)), differs)
    dtypes = [write.get(PTR, each, r.ARRAY_DTYPE) for each in (array, base)]
    write.goto_if(write.is_null(write.c("jitney.numpy.same_dtype", I8, *dtypes)), differs)
    sizes = [write.get(PTR, each, r.ARRAY_SHAPE) for each in (array, base)]  # the strides follow the shape
    write.goto_if(write.is_set(write.c("memcmp", I32, *sizes, write.shl(write.zext(ndim, I64), 4))), differs)
    write.c("Py_DecRef", VOID, array)
    write.ret(base)
    write.place(differs)
