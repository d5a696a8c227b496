"""Runs functions: frames, control flow, and calls in and out.

Each function is first turned into `Code`. Frames are kept in a list, so deep recursion in the program is not
recursion in Python.
"""

from __future__ import annotations

import ctypes
import threading

from jitney.engine.calls.values import unpack
from jitney.engine.interpreter import exceptions, guarded, memory, native, pure
from jitney.engine.interpreter.code import Code, Frame
from jitney.engine.interpreter.effects import EFFECTS, decided
from jitney.engine.interpreter.faults import Fault, refusal
from jitney.engine.lazy.resolver import die
from jitney.errors import CompileError, Error
from jitney.ir import flags, ops
from jitney.ir.module import Function, Global, Label
from jitney.ir.values import zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, Protocol

    from jitney.engine.interpreter.code import Step
    from jitney.ir.attributes import Signature
    from jitney.ir.module import Module
    from jitney.ir.values import Block, Value

    class Host(Protocol):
        """Owns the memory of variables, and says what symbols stand for."""

        def address(self, symbol: Global, user: Function) -> int: ...

        def function_at(self, address: int) -> Function | Callable[..., Any] | None:
            """An IR function, a Python function of bits, or None for native code."""


_FRAME_BYTES = 64  # charged for each call, so that endless recursion ends as it would in compiled code
_SET_JUMP = ("setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp")
_LONG_JUMP = ("longjmp", "_longjmp", "siglongjmp", "__longjmp_chk")
_THROWERS = ("__cxa_throw", "__cxa_rethrow", "_Unwind_RaiseException")
_STACK_SWITCHERS = (
    "_Unwind_Resume", "_Unwind_ForcedUnwind", "pthread_exit", "vfork", "getcontext", "setcontext",
    "swapcontext",
)  # fmt: skip


class Interpreter:
    """`fused` says whether `fmuladd` rounds once. `pure.py` says what `strict` does."""

    def __init__(self, host: Host, *, fused: bool = False, strict: bool = False) -> None:
        self.host = host
        self.fused = fused
        self.strict = strict
        self.has_handlers = False  # whether any function that has run could catch an exception
        self._type_numbers: dict[int, int] = {}
        self._codes: dict[Function, Code] = {}
        self._entries: dict[Function, Any] = {}
        self._threads = threading.local()

    def call(self, function: Function, args: Sequence[Any]) -> Any:
        return self._thread().run(function, function.signature, args)

    def call_address(self, address: int, signature: Signature, args: Sequence[Any], convention: int) -> Any:
        return self._thread().call_address(address, signature, args, convention)

    def running_modules(self) -> set[Module]:
        """Those with a function under way on this thread."""
        frames = self._threads.state.frames if hasattr(self._threads, "state") else ()
        return {frame.code.function.module for frame in frames}

    def type_number(self, type: int) -> int:
        """The selector that stands for the C++ type at this address."""
        return self._type_numbers.setdefault(type, len(self._type_numbers) + 1)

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
            with native.KeptErrno():
                self._codes[function] = Code(function.load(), self)
            self.has_handlers |= function.personality is not None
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


class _LongJump(Exception):
    def __init__(self, buffer: int, result: int) -> None:
        self.buffer, self.result = buffer, result


class Thread:
    __slots__ = (
        "interpreter", "host", "stack", "frames", "landing", "_marks", "_native_floor", "_native_calls",
        "_pending",
    )  # fmt: skip

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.host = interpreter.host
        self.stack = memory.Stack()
        self.frames: list[Frame] = []
        self.landing = (0, 0)  # the exception and the selector for the landing pad that is being entered
        self._marks: dict[int, tuple[int, Frame, list[Step], int, int]] = {}  # what setjmp saw, by buffer
        self._native_floor = 0  # the frames below this are on the far side of native code
        self._native_calls = 0  # that are under way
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
            where, function = frame.instruction.where, frame.code.function
            message = f"in @{function.name}: {error.message}"
            raise function.module.error(type(error), where, message, error.hint) from None
        finally:
            del self.frames[floor:]
            self.stack.top = top

    def leave_frames(self, depth: int) -> None:
        """Keep only this many."""
        if depth < len(self.frames):
            self.stack.top = self.frames[depth].stack_top
            del self.frames[depth:]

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
                bits = unpack(memory.encode(bits, signature.params[slot]), type)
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
                self._call(frame, value, fetch(slots), floor)
            elif op is ops.JUMP:
                frame.go(value.block, value.block.succs[0])
            elif op in EFFECTS:
                slots[slot] = EFFECTS[op](value, self, *fetch(slots))
                frame.position += 1
            elif op is ops.RESUME:
                exceptions.unwind(self, decided(fetch(slots)[0][0]), floor)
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

    def _call(self, frame: Frame, call: Value, operands: Sequence[Any], floor: int) -> None:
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
        elif name in _STACK_SWITCHERS:
            raise refusal(f"call {name}, which would unwind the stack or switch it")
        elif target is not None:
            frame.resume(target(*decided(tuple(args))))
        else:
            convention, may_throw = call.flags & flags.WINDOWS, self._may_throw(call, name)
            result, exception = self._call_native(address, call.aux, args, convention, may_throw)
            if exception:
                exceptions.throw(self, exception, floor)
            else:
                frame.resume(result)

    def _may_throw(self, call: Value, name: str) -> bool:
        """Whether a native call is worth guarding. A C program's are not, and so need no compiler."""
        if call.call_flags() & flags.NO_UNWIND:
            return False
        is_thrower = name in _THROWERS or (name.startswith("_ZSt") and "__throw_" in name)
        return is_thrower or self.interpreter.has_handlers

    def call_address(
        self, address: int, signature: Signature, args: Sequence[Any], convention: int = 0
    ) -> Any:
        target = self.host.function_at(address)
        if isinstance(target, Function):
            return self.run(target, signature, args)
        if target is not None:
            return target(*decided(tuple(args)))
        return self._call_native(address, signature, args, convention, False)[0]

    def _call_native(
        self, address: int, signature: Signature, args: Sequence[Any], convention: int, may_throw: bool
    ) -> tuple[Any, int]:
        """The result, and the C++ exception or 0. Raises what a callback raised meanwhile."""
        args = decided(tuple(args))
        self._native_calls += 1
        try:
            if not convention and not may_throw:
                try:
                    return native.call(address, signature, args), 0
                except CompileError:  # `ctypes` has no way to make this call
                    pass
            attributes = self.frames[-1].code.function.attributes if self.frames else {}
            return guarded.call(address, signature, args, attributes, convention, may_throw)
        finally:
            self._native_calls -= 1
            if self._pending is not None:
                error, self._pending = self._pending, None
                raise error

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
            if not self._native_calls:
                die(error)  # a new thread or an exit handler: there is no one to raise it to
            self._pending = error
            return None
        finally:
            self._native_floor, self.stack.top = floor, top
