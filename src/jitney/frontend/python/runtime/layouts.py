"""Where the fields of lists, deques, dicts and sets lie in their blocks.

A list is a length and a second block of items. A dict keeps its entries (hash, key, value) in the order of
insertion in just the same way, and adds an index: an open-addressed table of i32s, each an entry's number plus
one. A deleted entry keeps its place until the table is rebuilt.
A set is a dict with no values. A deque is a list whose first item may lie further into the block. A dataclass is
the parts of its fields, side by side.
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

# Of a deque: where its items start, how often it has changed, and its maxlen
HEAD, CHANGES, LIMIT, DEQUE_SIZE = 24, 32, 40, 48
NO_LIMIT = 2**63 - 1


def is_table(container: types.PyType) -> bool:
    return isinstance(container, (types.Dict, types.Set))


def size_of(container: types.Reference) -> int:
    """Of the container's own block."""
    if isinstance(container, types.Instance):
        return item_type(container).in_memory.size
    return (
        TABLE_SIZE if is_table(container) else DEQUE_SIZE if isinstance(container, types.Deque) else LIST_SIZE
    )


def item_type(container: types.Reference) -> types.PyType:
    """What a container has an array of, or what a dataclass is."""
    if isinstance(container, (types.List, types.Deque)):
        return container.item
    if isinstance(container, types.Instance):
        return types.tuple_type(container.contents)
    return types.tuple_type((types.INT, *container.contents))
