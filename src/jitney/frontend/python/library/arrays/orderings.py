# mypy: allow-untyped-defs, allow-untyped-calls
"""The sorting algorithms, on one-dimensional arrays. NaN sorts last, so it is moved there first.

Values are sorted by quicksort with a partition that has no branch to mispredict. As in pdqsort, a pivot
that equals the one before it gathers its equals in one pass, and heapsort takes over if the splits are bad.
Positions are sorted by merging, which keeps equal values in their order.
"""

from __future__ import annotations

import numpy as np

from jitney.frontend.python.registry import compiled, shared

_SHORT = 20
_unchecked = compiled(boundscheck=False, wrap=True)


@shared
@_unchecked
def sort_values(a):
    count = len(a)
    if a.dtype.kind == "f":
        count = 0
        for i in range(len(a)):
            value = a[i]
            if value == value:
                a[i], a[count] = a[count], value
                count += 1
    _quicksort(a, 0, count, 2 * count.bit_length())


@shared
@_unchecked
def _quicksort(a, low, high, patience):
    while high - low > _SHORT:
        if patience == 0:
            _heapsort(a[low:high])
            return
        patience -= 1
        quarter = (high - low) >> 2
        middle = _median_of_three(a, low + quarter, low + 2 * quarter, low + 3 * quarter)
        pivot = a[middle]
        a[middle] = a[low]
        is_repeated = low > 0 and not a[low - 1] < pivot
        split = low
        for i in range(low + 1, high):
            value = a[i]
            a[split] = value
            goes_left = bool(value < pivot) | (is_repeated & bool(value == pivot))
            split += goes_left
            a[i] = a[split]
        a[split] = pivot
        if not is_repeated:
            _quicksort(a, low, split, patience)
        low = split + 1
    for i in range(low + 1, high):
        value, place = a[i], i
        while place > low and value < a[place - 1]:
            a[place] = a[place - 1]
            place -= 1
        a[place] = value


@_unchecked
def _median_of_three(a, i, j, k):
    if bool(a[i] < a[j]) == bool(a[j] < a[k]):
        return j
    return k if bool(a[i] < a[j]) == bool(a[i] < a[k]) else i


@_unchecked
def _heapsort(a):
    start, end = len(a) >> 1, len(a)
    while end > 1:
        if start > 0:
            start -= 1
        else:
            end -= 1
            a[0], a[end] = a[end], a[0]
        parent = start
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and a[child] < a[child + 1]:
                child += 1
            if not a[parent] < a[child]:
                break
            a[parent], a[child] = a[child], a[parent]
            parent = child


@shared
@_unchecked
def sort_positions(a, result):
    size = len(a)
    keys, places = np.empty((2, size), a.dtype), np.empty((2, size), np.int64)
    count, end = 0, size
    for i in range(size):
        value = a[i]
        if value == value:
            place = count  # insertion sort, within runs of eight
            while place & 7 and value < keys[0, place - 1]:
                keys[0, place], places[0, place] = keys[0, place - 1], places[0, place - 1]
                place -= 1
            keys[0, place], places[0, place] = value, i
            count += 1
        else:
            end -= 1
            places[1, end] = i
    side, width = 0, 8
    while width < count:
        _merge_runs(keys[side], places[side], keys[1 - side], places[1 - side], count, width)
        side, width = 1 - side, 2 * width
    for i in range(size):
        result[i] = places[side, i] if i < count else places[1, size - 1 + count - i]


@_unchecked
def _merge_runs(keys, places, new_keys, new_places, count, width):
    for start in range(0, count, 2 * width):
        left, middle, end = start, min(start + width, count), min(start + 2 * width, count)
        right = middle
        for out in range(start, end):
            takes_right = left == middle or (right < end and bool(keys[right] < keys[left]))
            taken = right if takes_right else left
            new_keys[out], new_places[out] = keys[taken], places[taken]
            left += not takes_right
            right += takes_right


@_unchecked
def insertion_point(a, value, after_equals):
    low, high = 0, len(a)
    if value != value:  # NaN sorts last. Keeping it out of the usual loop shortens each of its steps.
        return np.int64(high if after_equals else _first_nan(a))
    while low < high:
        middle = (low + high) >> 1
        item = type(value)(a.dtype.type(a[np.uint64(middle)]))  # unsigned, so not tested for being negative
        if item <= value if after_equals else item < value:
            low = middle + 1
        else:
            high = middle
    return np.int64(low)


def _first_nan(a):
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) >> 1
        if a[middle] == a[middle]:
            low = middle + 1
        else:
            high = middle
    return low
