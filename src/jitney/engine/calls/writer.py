"""A builder for the runtime's own routines, with records, C calls and labels that take arguments.

    again = write.label(I64)                  a block with one phi
    write.goto(again, zero)
    [count] = write.place(again)
    with write.when(write.icmp("ult", count, 8)):
        write.goto(again, write.add(count, 1))

The routines come out in SSA form, so they need no optimizer.
"""

from __future__ import annotations

from jitney.engine.calls import records
from jitney.ir import flags, ops
from jitney.ir.attributes import Access, Signature
from jitney.ir.builder import Builder
from jitney.ir.module import Variable
from jitney.ir.types import I8, I32, I64, PTR, VOID, array
from jitney.ir.values import Block, Value, constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from jitney.ir.module import Function, Module
    from jitney.ir.types import Type

NULL = constant(PTR, 0)
LEAVES = flags.NO_RETURN | flags.COLD
_RARELY = 0.001


def declare(module: Module, name: str, result: Type, params: Sequence[Type], traits: int = 0) -> Function:
    """The module's function of this name, declared if it has none."""
    function: Function | None = module.globals.get(name)  # type: ignore[assignment]
    if function is None:
        function = module.add_function(name, result, params)
        function.flags = traits
    return function


def outside(module: Module, name: str, type: Type = I8) -> Value:
    """The address of data that the linker will find."""
    return module.globals.get(name) or module.add(Variable(name, type))


def process_record(module: Module) -> Value:
    record: Variable = outside(module, "jitney.process", array(I64, records.PROCESS_SIZE // 8))  # type: ignore[assignment]
    record.visibility = "hidden"  # it lies in the linker's memory, within reach of all code
    return record


def word(number: int) -> Value:
    return constant(I64, number)


def int32(number: int) -> Value:
    return constant(I32, number)


class Writer(Builder):
    __slots__ = ("module", "function", "params")

    def __init__(self, module: Module, name: str, result: Type, *params: Type, traits: int = 0) -> None:
        """Start a new function."""
        self.module = module
        self.function = declare(module, name, result, params, traits)
        super().__init__(self.function.add_block("entry"))
        self.params = self.function.params

    # Records

    def get(self, type: Type, record: Value, offset: int = 0) -> Value:
        return self.load(type, self.ptr_add(record, offset))

    def put(self, record: Value, offset: int, value: Value | int) -> None:
        self.store(self.ptr_add(record, offset), value if isinstance(value, Value) else word(value))

    def get_shared(self, type: Type, record: Value, offset: int = 0) -> Value:
        """Read a field that other threads write."""
        return self.load(
            type, self.ptr_add(record, offset), Access(type.align, None, "acquire"), flags.VOLATILE
        )

    def put_shared(self, record: Value, offset: int, value: Value) -> None:
        access = Access(value.type.align, None, "release")
        self.store(self.ptr_add(record, offset), value, access, flags.VOLATILE)

    def update(self, operation: str, record: Value, offset: int, value: Value) -> Value:
        """Change a field atomically, and give its old value."""
        address = self.ptr_add(record, offset)
        return self.emit(ops.ATOMIC_UPDATE, value.type, [address, value], (operation, "acq_rel"))

    def scratch(self, size: int) -> Value:
        return self.alloca(array(I8, size), 16)

    def text(self, text: str) -> Value:
        """A C string."""
        name, data = f"text.{text}", text.encode() + b"\0"
        if name not in self.module.globals:
            self.module.add(Variable(name, array(I8, len(data)), data, "private")).is_constant = True
        return self.module.globals[name]

    def process(self) -> Value:
        return process_record(self.module)

    def thread(self) -> Value:
        """The record of this thread, or null."""
        return self.c("pthread_getspecific", PTR, self.get(I32, self.process(), records.PROCESS_THREAD_KEY))

    def current_call(self) -> Value:
        return self.get(PTR, self.thread(), records.THREAD_CALL)

    # Calls

    def c(self, name: str, result: Type, *args: Value, traits: int = 0) -> Value:
        """Call a function of the runtime, the C library or CPython."""
        return self.call(declare(self.module, name, result, [arg.type for arg in args], traits), args)

    def c_variadic(self, name: str, result: Type, fixed: int, *args: Value) -> Value:
        types = [arg.type for arg in args[:fixed]]
        callee = self.module.globals.get(name) or self.module.add_function(name, result, types, variadic=True)
        return self.call(callee, args)

    def call_pointer(self, callee: Value, result: Type, *args: Value) -> Value:
        return self.call(callee, args, Signature(result, [arg.type for arg in args]))

    def call_with_address(self, action: Value, address: Value) -> Value:
        """Call a Python callable with an address as an int. Needs the GIL."""
        return self.c_variadic("PyObject_CallFunction", PTR, 2, action, self.text("n"), address)

    def leave(self) -> None:
        """Abandon the current call, whose site is set."""
        self.c("jitney.leave", VOID, traits=LEAVES)
        self.unreachable()

    def fail(self, site: int) -> None:
        self.c("jitney.fail.i", VOID, word(site), traits=LEAVES)
        self.unreachable()

    # Control

    def is_null(self, value: Value) -> Value:
        return self.icmp("eq", value, 0)

    def is_set(self, value: Value) -> Value:
        return self.icmp("ne", value, 0)

    def label(self, *types: Type) -> Block:
        block = self.function.add_block()
        block.phis = [Value(ops.PHI, type, [], None, 0, block, self.where) for type in types]
        return block

    def place(self, label: Block) -> list[Value]:
        """Go on writing at a label, and give its arguments. Blocks are laid out in the order of placing."""
        self.function.blocks.remove(label)
        self.function.blocks.append(label)
        self.at_end(label)
        return list(label.phis)

    def goto(self, label: Block, *values: Value) -> None:
        self.jump(label)
        for phi, value in zip(label.phis, values):
            phi.add_arg(value)

    def goto_if(self, condition: Value, label: Block, *values: Value, rarely: bool = False) -> None:
        rest = self.label()
        self.branch(condition, label, rest, _RARELY if rarely else None)
        for phi, value in zip(label.phis, values):
            phi.add_arg(value)
        self.at_end(rest)

    def loop(self, *values: Value) -> tuple[Block, list[Value]]:
        """Start a loop with these first values. Gives its label and its variables."""
        head = self.label(*[value.type for value in values])
        self.goto(head, *values)
        return head, self.place(head)

    def when(self, condition: Value, rarely: bool = False) -> _When:
        return _When(self, condition, rarely)

    @property
    def is_open(self) -> bool:
        return not (self.block.values and self.block.values[-1].op.ends_block)


class _When:
    __slots__ = ("write", "rest")

    def __init__(self, write: Writer, condition: Value, rarely: bool) -> None:
        body, self.rest, self.write = write.label(), write.label(), write
        write.branch(condition, body, self.rest, _RARELY if rarely else None)
        write.at_end(body)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        if self.write.is_open:
            self.write.jump(self.rest)
        self.write.place(self.rest)
