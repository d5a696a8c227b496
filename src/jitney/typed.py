"""The spellings of `numba.typed`. Compiled code takes plain lists and dicts, so that is what these make."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

__all__ = ["Dict", "List"]


def List(items: Iterable[Any] = ()) -> list[Any]:
    return list(items)


def Dict() -> dict[Any, Any]:
    return {}


def _empty_list(item_type: object, allocated: int = 0) -> list[Any]:
    return []


def _empty_dict(key_type: object, value_type: object, n_keys: int = 0) -> dict[Any, Any]:
    return {}


vars(List)["empty_list"] = _empty_list
vars(Dict)["empty"] = _empty_dict
