"""Where the fields of lists, dicts and sets lie in their blocks.

A list is a length and a second block of items. A dict keeps its entries (hash, key, value) in the order of
insertion in just the same way, and adds an index: an open-addressed table of i32s, each an entry's number plus
one. A deleted entry keeps its place until the table is rebuilt.
A set is a dict with no values. A dataclass is the parts of its fields, side by side.
"""

from __future__ import annotations

from jitney.frontend.python import types

LENGTH, ITEMS, CAPACITY, LIST_SIZE = 0, 8, 16, 24
ROOM = CAPACITY  # of a table: how many more entries it takes before it is rebuilt
USED = 24  # entries, counting the deleted ones
INDEX, INDEX_MASK, HISTORY, TABLE_SIZE = 32, 40, 48, 56

# The history of a set is one of these, or else its length when it was copied in. See `containers/set_order.py`.
GROWN, FORGOTTEN = 0, 1 << 62

DELETED = -1  # in the place of a hash; Python never gives this one
SLOTS_PER_ENTRY = 2  # at least


def item_type(container: types.Reference) -> types.PyType:
    """What a list, dict or set has an array of, or what a dataclass is."""
    if isinstance(container, types.List):
        return container.item
    if isinstance(container, types.Instance):
        return types.tuple_type(container.contents)
    return types.tuple_type((types.INT, *container.contents))
