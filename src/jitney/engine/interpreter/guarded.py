"""Calls to native code that may throw a C++ exception, or that `ctypes` cannot make.

Such a call goes through a thunk that is compiled for its signature, under a *guard*:

    guard(callee, argument):  try { callee(argument); } catch (TYPE) { ... } catch (...) { ... }

The guard only reports the exception, and never tells the C++ runtime that it was caught. So the exception is
still in flight while the interpreter unwinds its own frames. To learn whether a handler of the program matches,
it is raised again under a guard of that handler's type. The runtime thus does all the matching, and leaves the
exception just as `__cxa_begin_catch` expects it.
"""

from __future__ import annotations

import ctypes

from jitney.engine.calls.frames import call_thunk, frame_type
from jitney.engine.calls.routines import compile_module
from jitney.engine.calls.signatures import signature_key
from jitney.engine.calls.values import unpack
from jitney.engine.calls.writer import NULL, Writer, declare, outside, word
from jitney.engine.interpreter import memory, native
from jitney.ir import ops
from jitney.ir.attributes import Signature
from jitney.ir.module import Function, Module
from jitney.ir.types import I32, I64, PTR, VOID, struct
from jitney.link import process
from jitney.link.linker import Linker
from jitney.link.memory import LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from jitney.object.model import ObjectFile

_MATCHED = 1  # added to the address of an exception, which is aligned
_CATCH = -1

_thunks: dict[object, int] = {}
_guards: dict[int, int] = {}  # by the address of the type that they catch
_guard_code: list[ObjectFile] = []


def call(
    address: int,
    signature: Signature,
    args: Sequence[Any],
    attributes: dict[str, str],
    convention: int,
    may_throw: bool,
) -> tuple[Any, int]:
    """The result, and the exception or 0. The caller's `attributes` decide how vectors are passed."""
    layout = frame_type(signature)
    frame = ctypes.create_string_buffer(memory.encode((memory.checked(address), *args), layout))
    with native.KeptErrno(), LOCK:
        thunk, guard = _thunk(signature, attributes, convention), _guard(0) if may_throw else 0
    if not guard:
        process.call(thunk, ctypes.addressof(frame))
    elif exception := process.call(guard, thunk, ctypes.addressof(frame)):
        return None, exception & ~_MATCHED
    return unpack(frame.raw, layout.fields[-1], layout.offsets[-1]), 0


def matches(exception: int, type: int) -> bool:
    """Whether `catch` of the type at this address takes the exception. Null takes any."""
    with native.KeptErrno(), LOCK:
        guard, raise_again = _guard(type), process.find_symbol("_Unwind_RaiseException") or 0
    return bool(process.call(guard, raise_again, exception) & _MATCHED) or not type


def _thunk(signature: Signature, attributes: dict[str, str], convention: int) -> int:
    callee = Function(Module(), "callee", signature)
    callee.flags = convention
    if any(type.is_vector or type.is_aggregate for type in (signature.result, *signature.params)):
        callee.attributes = attributes
    key = (signature_key(callee), *sorted(callee.attributes.items()))
    if key not in _thunks:
        code = compile_module(call_thunk(signature, convention, callee.attributes))
        _thunks[key] = Linker().link(code).address("thunk")
    return _thunks[key]


def _guard(type: int) -> int:
    if not _guard_code:
        _guard_code.append(compile_module(_write_guard()))
    if type not in _guards:
        _guards[type] = Linker({"type": type}.get).link(_guard_code[0]).address("guard")
    return _guards[type]


def _write_guard() -> Module:
    module = Module("guard")
    write = Writer(module, "guard", I64, PTR, PTR)
    write.function.personality = declare(module, "__gxx_personality_v0", I32, [])
    returned, thrown = write.label(), write.label()
    write.terminate(ops.INVOKE, list(write.params), [returned, thrown], Signature(VOID, [PTR]))
    write.place(returned)
    write.ret(word(0))

    write.place(thrown)
    type = outside(module, "type")
    landed = write.emit(ops.LANDING_PAD, struct([PTR, I32]), [type, NULL], (False, (_CATCH, _CATCH)))
    is_match = write.icmp("eq", write.extract_value(landed, 1), write.emit(ops.TYPE_ID, I32, [type]))
    write.ret(write.or_(write.ptrtoint(write.extract_value(landed, 0)), write.zext(is_match, I64)))
    return module
