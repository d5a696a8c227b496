"""Addresses inside Python or NumPy, such as that of a C function, in code that can be cached."""

from __future__ import annotations

import ctypes

from jitney.ir.flags import INVARIANT
from jitney.ir.types import PTR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.ir.values import Value

WORD = 8


class Address(ctypes.c_void_p):
    """What `find(*details)` gives. A process that loads the code from the cache looks for it again."""

    def __init__(self, find: Callable[..., int], *details: object) -> None:
        super().__init__(find(*details))
        self.recipe = (find, *details)

    def __reduce__(self) -> tuple[Any, ...]:
        return Address, self.recipe


_addresses: dict[object, Address] = {}


def located(cx: Context, find: Callable[..., int], *details: object) -> Value:
    key = (find, details)
    if key not in _addresses:
        try:
            _addresses[key] = Address(find, *details)
        except (LookupError, AttributeError, OSError) as error:
            message = (
                f"this build of Python or NumPy does not let compiled code reach what it needs ({error})"
            )
            raise cx.refuse(message, "make this call outside compiled code") from None
    holder = cx.runtime.object(_addresses[key])
    # A ctypes object starts with a pointer to its C value.
    place = cx.b.load(PTR, cx.b.ptr_add(holder, object.__basicsize__), flags=INVARIANT)
    return cx.b.load(PTR, place, flags=INVARIANT)


def word_at(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value
