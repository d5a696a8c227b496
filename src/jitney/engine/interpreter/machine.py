"""Runs functions: frames, control flow, and calls in and out.

Each function is first turned into `Code`, where every value has a numbered slot and every instruction is a
Python function of the slots that it reads. Frames are kept in a list, so deep recursion in the program is not
recursion in Python.
"""

from __future__ import annotations

import ctypes
import threading
from operator import itemgetter

from jitney.engine.interpreter import memory, native, pure
from jitney.engine.interpreter.effects import EFFECTS, decided
from jitney.engine.interpreter.faults import Fault, refusal
from jitney.engine.lazy.resolver import die
from jitney.errors import Error
from jitney.ir import flags, ops
from jitney.ir.module import Function, Global, Label
from jitney.ir.values import zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, Protocol

    from jitney.ir.attributes import Signature
    from jitney.ir.values import Block, Value

    class Host(Protocol):
        """Owns the memory of variables, and says what symbols stand for."""

        def address(self, symbol: Global, user: Function) -> int: ...

        def function_at(self, address: int) -> Function | Callable[..., Any] | None:
            """An IR function, a Python function of bits, or None for native code."""

    Fetch = Callable[[list[Any]], Sequence[Any]]
    # The instruction, the slot of its result, how to get its operands, and its meaning if it is pure
    Step = tuple[Value, int, Fetch, Callable[..., Any] | None]

_FRAME_BYTES = 64  # charged for each call, so that endless recursion ends as it would in compiled code
_SET_JUMP = ("setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp")
_LONG_JUMP = ("longjmp", "_longjmp", "siglongjmp", "__longjmp_chk")
_UNWINDERS = (
    "__cxa_throw", "__cxa_rethrow", "_Unwind_RaiseException", "_Unwind_Resume", "_Unwind_ForcedUnwind",
    "pthread_exit", "vfork", "getcontext", "setcontext", "swapcontext",
)  # fmt: skip


class Interpreter:
    """`fused` says whether `fmuladd` rounds once. `pure.py` says what `strict` does."""

    def __init__(self, host: Host, *, fused: bool = False, strict: bool = False) -> None:
        self.host = host
        self.fused = fused
        self.strict = strict
        self._codes: dict[Function, Code] = {}
        self._entries: dict[Function, Any] = {}
        self._threads = threading.local()

    def call(self, function: Function, args: Sequence[Any]) -> Any:
        return self._thread().run(function, function.signature, args)

    def label_address(self, label: Label) -> int:
        return id(label)

    def native_entry(self, function: Function) -> int:
        """An address at which native code can call the function."""
        if function not in self._entries:
            entry = native.callback(function.signature, lambda args: self._thread().serve(function, args))
            self._entries.setdefault(function, entry)
        return ctypes.cast(self._entries[function], ctypes.c_void_p).value or 0

    def forget(self, functions: Iterable[Function]) -> None:
        for function in functions:
            self._codes.pop(function, None)
            self._entries.pop(function, None)

    def code(self, function: Function) -> Code:
        if function not in self._codes:
            self._codes[function] = Code(function.load(), self)
        return self._codes[function]

    def meaning(self, value: Value) -> Callable[..., Any] | None:
        """A pure instruction as a function of its operands."""
        if not value.op.pure or value.op in EFFECTS:
            return None
        return pure.operation(value, self.strict, self.fused)

    def _thread(self) -> Thread:
        if not hasattr(self._threads, "state"):
            self._threads.state = Thread(self)
        state: Thread = self._threads.state
        return state


class Code:
    __slots__ = (
        "function",
        "initial",
        "entry",
        "takes_plain_values",
        "_interpreter",
        "_slots",
        "_steps",
        "_edges",
    )

    def __init__(self, function: Function, interpreter: Interpreter) -> None:
        self.function = function
        self._interpreter = interpreter
        self._slots = {param: slot for slot, param in enumerate(function.params)}
        self._steps: dict[Block, list[Step]] = {}
        self._edges: dict[tuple[Block, Block], tuple[list[int], Fetch]] = {}
        for block in function.blocks:
            for value in (*block.phis, *block.values):
                for each in (value, *value.args):
                    self._slots.setdefault(each, len(self._slots))
        self.initial = list(map(self._initial_bits, self._slots))
        self.entry = self.steps(function.blocks[0])
        signature = function.signature
        self.takes_plain_values = signature.fixed is None and all(
            p.kind != "byval" for p in signature.passing
        )

    def _initial_bits(self, value: Value) -> Any:
        if isinstance(value, Label):
            return self._interpreter.label_address(value)
        if isinstance(value, Global):
            return 0 if value.thread_local else self._interpreter.host.address(value, self.function)
        return value.aux if value.op is ops.CONST else zero(value.type).aux if value.op is ops.UNDEF else None

    def _fetch(self, values: list[Value]) -> Fetch:
        slots = [self._slots[value] for value in values]
        if len(slots) > 1:
            return itemgetter(*slots)
        return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))

    def steps(self, block: Block) -> list[Step]:
        if block not in self._steps:
            self._steps[block] = [
                (value, self._slots[value], self._fetch(value.args), self._interpreter.meaning(value))
                for value in block.values
                if value.op is not ops.DEAD
            ]
        return self._steps[block]

    def edge(self, pred: Block, succ: Block) -> tuple[list[int], Fetch]:
        """The slots of the phis that this edge sets, and how to get their values."""
        if (pred, succ) not in self._edges:
            phis = [phi for phi in succ.phis if phi.op is ops.PHI]
            index = succ.preds.index(pred)
            fetch = self._fetch([phi.args[index] for phi in phis])
            self._edges[pred, succ] = ([self._slots[phi] for phi in phis], fetch)
        return self._edges[pred, succ]


class Frame:
    __slots__ = ("code", "slots", "steps", "position", "stack_top", "argument_list")

    def __init__(self, code: Code, stack_top: int) -> None:
        self.code = code
        self.slots = code.initial[:]
        self.steps = code.entry
        self.position = 0  # of the instruction that is running
        self.stack_top = stack_top  # as it was before the call
        self.argument_list = b""

    def go(self, pred: Block, succ: Block) -> None:
        if succ.phis:
            targets, fetch = self.code.edge(pred, succ)
            for slot, bits in zip(targets, fetch(self.slots)):
                self.slots[slot] = bits
        self.steps, self.position = self.code.steps(succ), 0

    def resume(self, result: Any) -> None:
        """Go on after the call at `position`."""
        call, slot, _, _ = self.steps[self.position]
        self.slots[slot] = result
        self.position += 1
        if call.op is ops.INVOKE:
            self.go(call.block, call.block.succs[0])


class _LongJump(Exception):
    def __init__(self, buffer: int, result: int) -> None:
        self.buffer, self.result = buffer, result


class Thread:
    __slots__ = ("interpreter", "host", "stack", "frames", "_marks", "_native_floor", "_pending")

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.host = interpreter.host
        self.stack = memory.Stack()
        self.frames: list[Frame] = []
        self._marks: dict[int, tuple[int, Frame, list[Step], int, int]] = {}  # what setjmp saw, by buffer
        self._native_floor = 0  # the frames below this are on the far side of native code
        self._pending: BaseException | None = None  # raised in a callback, waiting for the native call to end

    def run(self, function: Function, signature: Signature, args: Sequence[Any]) -> Any:
        floor, top = len(self.frames), self.stack.top
        try:
            self._enter(function, signature, args)
            while True:
                try:
                    return self._run_until(floor)
                except _LongJump as jump:
                    depth, frame, steps, position, stack_top = self._marks[jump.buffer]
                    if depth <= floor:
                        raise
                    del self.frames[depth:]
                    frame.steps, frame.position, self.stack.top = steps, position, stack_top
                    frame.resume(jump.result)
        except Error as error:
            if error.file or len(self.frames) == floor:
                raise
            frame = self.frames[-1]
            where, function = frame.steps[frame.position][0].where, frame.code.function
            message = f"in @{function.name}: {error.message}"
            raise function.module.error(type(error), where, message, error.hint) from None
        finally:
            del self.frames[floor:]
            self.stack.top = top

    def _enter(self, function: Function, signature: Signature, args: Sequence[Any]) -> None:
        frame = Frame(self.interpreter.code(function), self.stack.top)
        self.stack.allocate(_FRAME_BYTES, 16)
        if frame.code.takes_plain_values and signature.params == function.signature.params:
            frame.slots[: len(args)] = args
        else:
            self._pass_arguments(frame, signature, args)
        self.frames.append(frame)

    def _pass_arguments(self, frame: Frame, signature: Signature, args: Sequence[Any]) -> None:
        own = frame.code.function.signature
        if own.fixed is not None:
            if frame.code.function.flags & flags.WINDOWS:
                raise refusal("run a variadic function that has the convention of Windows")
            frame.argument_list = native.argument_list(signature, args, self.stack, own.fixed)
        for slot, (type, passing) in enumerate(zip(own.params, own.passing)):
            bits = args[slot] if slot < len(args) else zero(type).aux
            if slot < len(args) and signature.params[slot] is not type:  # C lets a caller be careless
                bits = memory.decode(memory.encode(bits, signature.params[slot]), type)
            if passing.kind == "byval" and passing.pointee is not None:
                bits = self.stack.push(memory.read(bits, passing.pointee.size), passing.align or 16)
            frame.slots[slot] = bits

    def _run_until(self, floor: int) -> Any:
        """Run until the frame above `floor` returns."""
        frames = self.frames
        while True:
            frame = frames[-1]
            slots, steps = frame.slots, frame.steps
            value, slot, fetch, meaning = steps[frame.position]
            while meaning is not None:
                slots[slot] = meaning(*fetch(slots))
                frame.position += 1
                value, slot, fetch, meaning = steps[frame.position]
            op = value.op
            if op is ops.CALL or op is ops.INVOKE:
                self._call(frame, value, fetch(slots))
            elif op is ops.JUMP:
                frame.go(value.block, value.block.succs[0])
            elif op in EFFECTS:
                slots[slot] = EFFECTS[op](value, self, *fetch(slots))
                frame.position += 1
            elif op is not ops.RETURN:
                frame.go(value.block, self._successor(value, fetch(slots)[0]))
            elif len(frames) == floor + 1:
                return decided(fetch(slots)[0]) if value.args else None
            else:
                self.stack.top = frames.pop().stack_top
                frames[-1].resume(fetch(slots)[0] if value.args else None)

    def _successor(self, terminator: Value, bits: int | None) -> Block:
        succs: list[Block] = terminator.block.succs
        if bits is None:
            decided(bits)
        if terminator.op is ops.SWITCH:
            return succs[int(terminator.aux.get(bits, 0))]
        if terminator.op is not ops.INDIRECT_JUMP:
            return succs[not bits]
        for succ in succs:
            if succ.label is not None and self.interpreter.label_address(succ.label) == bits:
                return succ
        raise Fault("indirectbr was given an address that is not one of its targets")

    def _call(self, frame: Frame, call: Value, operands: Sequence[Any]) -> None:
        address, args = operands[0] or memory.checked(operands[0]), operands[1:]
        target = self.host.function_at(address)
        if isinstance(target, Function):
            if call.flags & flags.MUST_TAIL and frame.code.takes_plain_values:
                self.stack.top = self.frames.pop().stack_top
            self._enter(target, call.aux, args)
            return
        name = call.args[0].name if isinstance(call.args[0], Global) else ""
        if name in _SET_JUMP:
            self._marks[args[0]] = (len(self.frames), frame, frame.steps, frame.position, self.stack.top)
            frame.resume(0)
        elif name in _LONG_JUMP:
            depth, marked, *_ = self._marks.get(args[0]) or (0, None)
            if depth <= self._native_floor or self.frames[depth - 1 : depth] != [marked]:
                raise refusal("longjmp across native code, or to a function that has returned")
            raise _LongJump(args[0], args[1] or 1)
        elif name in _UNWINDERS or (name.startswith("_ZSt") and "__throw_" in name):
            raise refusal(f"call {name}, which would unwind the stack or switch it")
        elif target is None and call.flags & flags.WINDOWS:
            raise refusal("call native code by the convention of Windows")
        else:
            frame.resume(self.call_address(address, call.aux, args))

    def call_address(self, address: int, signature: Signature, args: Sequence[Any]) -> Any:
        target = self.host.function_at(address)
        if isinstance(target, Function):
            return self.run(target, signature, args)
        if target is not None:
            return target(*decided(tuple(args)))
        result = native.call(address, signature, decided(tuple(args)))
        if self._pending is not None:
            error, self._pending = self._pending, None
            raise error
        return result

    def serve(self, function: Function, arguments: Callable[[memory.Stack], list[Any]]) -> Any:
        """Run a function for native code.

        No exception can pass through that, so one waits for it to return.
        """
        if self._pending is not None:
            return None
        floor, top = self._native_floor, self.stack.top
        self._native_floor = len(self.frames)
        try:
            if function.flags & flags.WINDOWS:
                raise refusal("be called by the convention of Windows")
            return self.run(function, function.signature, arguments(self.stack))
        except BaseException as error:
            if not self.frames:
                die(error)  # a new thread or an exit handler: there is no one to raise it to
            self._pending = error
            return None
        finally:
            self._native_floor, self.stack.top = floor, top
