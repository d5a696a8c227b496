"""C++ exceptions among interpreted frames, in the two phases of the Itanium ABI.

The first looks for a handler, and changes nothing. The second goes to each landing pad in turn, and is taken up
again by `resume`. Exceptions themselves come from the C++ runtime, by way of `guarded.py`.
"""

from __future__ import annotations

from itertools import islice

from jitney.engine.interpreter import guarded
from jitney.engine.interpreter.faults import Fault, refusal
from jitney.ir import ops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.engine.interpreter.code import Frame
    from jitney.engine.interpreter.machine import Thread
    from jitney.errors import Error

_CLEANUP = 0  # the selector for a pad that catches nothing


def throw(thread: Thread, exception: int, floor: int) -> None:
    """Unwind from the innermost frame's call. Frames below `floor` are out of reach."""
    if not any(_selector(thread, frame, exception) for frame in reversed(thread.frames[floor:])):
        raise _uncaught(floor)
    unwind(thread, exception, floor)


def unwind(thread: Thread, exception: int, floor: int) -> None:
    """Leave frames until one has a landing pad for the exception, and go there."""
    frames = thread.frames
    for depth in reversed(range(floor, len(frames))):
        frame = frames[depth]
        selector = _selector(thread, frame, exception)
        if selector is not None:
            thread.leave_frames(depth + 1)
            thread.landing = exception, selector
            frame.go(frame.instruction.block, frame.instruction.block.succs[1])
            return
    raise _uncaught(floor)


def _uncaught(floor: int) -> Error:
    if floor:
        return refusal("pass an exception through native code")
    return Fault("nothing catches this exception")


def _selector(thread: Thread, frame: Frame, exception: int) -> int | None:
    """What the frame's landing pad would be told, or None if the exception passes the frame by."""
    call = frame.instruction
    if call.op is not ops.INVOKE:
        return None
    pad, _, fetch, _ = frame.code.steps(call.block.succs[1])[0]
    is_cleanup, clauses = pad.aux
    types = iter(fetch(frame.slots))
    for clause in clauses:
        is_catch = clause < 0
        listed = list(islice(types, 1 if is_catch else clause))
        is_match = any(guarded.matches(exception, type) for type in listed)
        if is_catch and is_match:
            return thread.interpreter.type_number(listed[0])
        if not is_catch and not is_match:
            raise refusal("go on after an exception has broken a `throw(...)` specification")
    return _CLEANUP if is_cleanup else None
