"""Calls of any signature, by way of a *frame*: a struct of the callee, the arguments and the result.

A small compiled thunk moves values between the frame and the places where the calling convention wants them.
This serves what the fast call path does not: aggregates, vectors, and calls into another process.
"""

from __future__ import annotations

from jitney.engine.calls.signatures import convention, signature_key
from jitney.engine.calls.values import GenericCaller, act_on_bits, pack, unpack
from jitney.ir.attributes import UNALIGNED, Signature
from jitney.ir.builder import Builder
from jitney.ir.module import Function, Module
from jitney.ir.types import I8, I64, PTR, VOID, struct
from jitney.ir.values import constant
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.engine.host import Host
    from jitney.ir.types import Type

# void dispatch(i64 number, ptr frame, i64 size): what a callback's thunk calls
DISPATCH = Signature(VOID, (I64, PTR, I64))


def frame_type(signature: Signature) -> Type:
    return struct([PTR, *signature.params, I8 if signature.result is VOID else signature.result])


def _start_thunk(signature: Signature, attributes: dict[str, str]) -> tuple[Function, Builder]:
    module = Module("thunk")
    thunk = module.add(Function(module, "thunk", signature))
    thunk.attributes = attributes  # their target features decide how vectors are passed
    return thunk, Builder(thunk.add_block())


def call_thunk(signature: Signature, call_flags: int, attributes: dict[str, str]) -> Module:
    """void thunk(ptr frame)"""
    layout = frame_type(signature)
    thunk, build = _start_thunk(Signature(VOID, [PTR]), attributes)
    *places, result_place = (build.ptr_add(thunk.params[0], offset) for offset in layout.offsets)
    callee, *arguments = (build.load(type, place, UNALIGNED) for type, place in zip(layout.fields, places))
    result = build.call(callee, arguments, signature, call_flags)
    if signature.result is not VOID:
        build.store(result_place, result, UNALIGNED)
    build.ret()
    return thunk.module


def _callback_thunk(function: Function, dispatch: int, number: int) -> Module:
    signature, layout = function.signature, frame_type(function.signature)
    thunk, build = _start_thunk(signature, function.attributes)
    thunk.flags = convention(function)
    frame = build.alloca(layout)
    for parameter, offset in zip(thunk.params, layout.offsets[1:]):
        build.store(build.ptr_add(frame, offset), parameter)
    arguments = [constant(I64, number), frame, constant(I64, layout.size)]
    build.call(build.inttoptr(constant(I64, dispatch)), arguments, DISPATCH)
    result_place = build.ptr_add(frame, layout.offsets[-1])
    build.ret(None if signature.result is VOID else build.load(signature.result, result_place))
    return thunk.module


class FrameCaller(GenericCaller):
    def __init__(self, host: Host, function: Function, address: int) -> None:
        super().__init__(function, address, host.pointers)
        self._host = host
        self._usual = self._prepare(function.signature)

    def _prepare(self, signature: Signature) -> tuple[Type, Callable[[int], object]]:
        """The layout of a frame, and what runs the thunk on one."""
        host, function = self._host, self.function
        key = (signature_key(function), signature.params, *sorted(function.attributes.items()))
        with host.lock, LOCK:
            if key not in host.thunks:
                thunk = call_thunk(signature, convention(function), function.attributes)
                host.thunks[key] = host.runner(host.link_thunk(thunk))
            return frame_type(signature), host.thunks[key]

    def call(self, signature: Signature, arguments: list[Any]) -> Any:
        layout, run_thunk = self._usual if signature is self.function.signature else self._prepare(signature)
        frame = bytearray(pack([self.address, *arguments], layout))
        with self._make_pointers() as pointers:
            run_thunk(pointers.address(frame))
        return unpack(frame, layout.fields[-1], layout.offsets[-1])


def make_frame_callback(host: Host, function: Function, action: Callable[..., Any]) -> int:
    """The address of a function that calls `action`. It lasts as long as the host."""
    layout = frame_type(function.signature)

    def handle(frame: bytes) -> bytes:
        _, *arguments, _ = unpack(frame, layout)
        return pack([0, *arguments, act_on_bits(function, action, arguments) or 0], layout)

    host.frame_handlers.append(handle)
    return host.link_thunk(_callback_thunk(function, host.dispatcher(), len(host.frame_handlers) - 1))


def make_dispatcher(handle: Callable[[int, bytes], bytes]) -> Any:
    """A callback of the type DISPATCH in this process. `handle` maps a number and a frame to a new frame."""
    import ctypes

    from jitney.engine.calls.callbacks import make_callback

    def dispatch(number: int, frame: int, size: int) -> None:
        ctypes.memmove(frame, handle(number, ctypes.string_at(frame, size)), size)

    return make_callback(Function(Module(), "dispatch", DISPATCH), dispatch)
