"""Pickling what cached code refers to: known objects by their position, and types so that they stay interned."""

from __future__ import annotations

import io
import pickle

from jitney.dispatch.fingerprints import Uncacheable
from jitney.frontend.python import types
from jitney.frontend.python.runtime import actions
from jitney.frontend.python.runtime.typeof import LOCKS, typeof

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.dispatch.caching import Known


class _Freezer(pickle.Pickler):
    known: Known

    def persistent_id(self, value: object) -> int | None:
        return self.known.positions.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.PyType):
            return _reduce_type(value)
        if isinstance(value, LOCKS):
            for each in self.known.objects:
                if type(each) is type(_reduce_type) and vars(each).get(actions.LOCK_ATTRIBUTE) is value:
                    return actions.lock_of, (each,)
        if isinstance(typeof(value), (types.Array, types.Opaque)):  # a copy of it would not be the same
            raise Uncacheable(f"it uses a {type(value).__name__} that another process cannot find")
        return NotImplemented


def _reduce_type(type: types.PyType) -> tuple[object, ...]:
    for name, value in vars(types).items():
        if value is type:
            return _named_type, (name,)
    if isinstance(type, types.Constant):
        return types.constant_type, (type.value,)
    if isinstance(type, types.Undecided):
        return types.interned, (types.Undecided, None)
    for key, value in list(types._interned.items()):
        if value is type:
            return types.interned, key
    raise Uncacheable(f"it gives Python {type}")


def _named_type(name: str) -> object:
    return getattr(types, name)


def freeze(known: Known, value: object) -> bytes:
    stream = io.BytesIO()
    freezer = _Freezer(stream)
    freezer.known = known
    try:
        freezer.dump(value)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise Uncacheable(f"it uses an object that cannot be stored ({error})") from None
    return stream.getvalue()


class _Thawer(pickle.Unpickler):
    known: Known

    def persistent_load(self, position: int) -> object:
        return self.known.objects[position]


def thaw(known: Known, data: bytes) -> Any:
    thawer = _Thawer(io.BytesIO(data))
    thawer.known = known
    return thawer.load()
