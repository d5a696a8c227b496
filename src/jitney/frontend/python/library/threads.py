"""`get_num_threads` in compiled code."""

from __future__ import annotations

from jitney.frontend.python.registry import emitter
from jitney.frontend.python.runtime.threads import POOL_THREADS
from jitney.frontend.python.values import Typed, integer
from jitney.ir.types import I64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context


@emitter("jitney.get_num_threads", "numba.get_num_threads")
def thread_count(cx: Context) -> Typed:
    return integer(cx.b.load(I64, cx.b.ptr_add(cx.runtime.variable("jitney.pool"), POOL_THREADS)))
