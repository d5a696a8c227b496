import ctypes
import random
from itertools import pairwise

import pytest

from jitney import LinkError, libc
from jitney.link.arena import Zone

SIZE = 8 << 20


@pytest.fixture
def space():
    start = libc.map_pages(SIZE, libc.PROT_NONE)
    yield start
    libc.unmap_pages(start, SIZE)


def test_blocks_are_aligned_apart_and_zeroed(space):
    zone = Zone("data", space, SIZE, libc.PROT_READ | libc.PROT_WRITE)
    chance, live = random.Random(1), []
    for _ in range(3000):
        if live and chance.random() < 0.48:
            zone.free(*live.pop(chance.randrange(len(live))))
            continue
        size, alignment = chance.randrange(1, 1 << chance.randrange(1, 15)), 1 << chance.randrange(10)
        address = zone.allocate(size, alignment)
        assert address % alignment == 0 and ctypes.string_at(address, size) == bytes(size)
        ctypes.memset(address, 0xFF, size)
        live.append((address, size))
    assert all(start + size <= following for (start, size), (following, _) in pairwise(sorted(live)))
    for address, size in live:
        assert ctypes.string_at(address, size) == b"\xff" * size
        zone.free(address, size)
    assert zone.allocate(SIZE, 16) == space


def test_rewriting_many_pages_leaves_few_mappings(space):
    zone = Zone("constants", space, SIZE, libc.PROT_READ)
    for number in range(1000):
        zone.rewrite([(zone.allocate(3000, 16), b"old"), (space, number.to_bytes(2, "little"))])
    zone.rewrite([(space + 4095, b"abc"), (space + 4094, b"xy")])
    assert ctypes.string_at(space, 2) == (999).to_bytes(2, "little")
    assert ctypes.string_at(space + 4094, 4) == b"xybc"
    with open("/proc/self/maps") as maps:
        assert sum(space <= int(line.split("-")[0], 16) < space + SIZE for line in maps) < 150


def test_a_full_zone_says_so(space):
    with pytest.raises(LinkError, match="no room"):
        Zone("data", space, SIZE, libc.PROT_READ).allocate(SIZE + 1, 16)
