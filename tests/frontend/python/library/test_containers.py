"""Lists, deques, dicts, sets, heaps and dataclasses against CPython."""

import heapq
import math
import random
from collections import deque, namedtuple
from dataclasses import dataclass, field

import numpy as np
import pytest

import jitney
from tests.dispatch.helpers import agree, resident_megabytes


def test_list_operations():
    def edit(items, script):
        log = []
        for action, a, b in script:
            try:
                if action == 0:
                    items.insert(a, b)
                elif action == 1:
                    log.append(items.pop(a))
                elif action == 2:
                    items.remove(a)
                elif action == 3:
                    del items[a]
                elif action == 4:
                    items[a:b] = [a, b]
                elif action == 5:
                    del items[a::b]
                elif action == 6:
                    log += items[a:b] + items[::b]
                elif action == 7:
                    items.reverse()
                    log.append(items.count(a) + items.index(b))
                else:
                    items += [a] * b
            except (IndexError, ValueError):
                log.append(-99)
        return log

    rng = random.Random(1)
    scripts = [
        [(rng.randrange(9), rng.randint(-5, 5), rng.randint(-3, 5)) for _ in range(60)] for _ in range(40)
    ]
    agree(edit, *[([1, 2, 3], script) for script in scripts])


def test_nested_and_mixed_lists():
    def build(n):
        rows = [[] for _ in range(n)]
        for i in range(n):
            rows[i % 2].append(i / 2 if i > 2 else i)
        rows.append(rows[0])
        rows[0].append(None)
        return rows, rows[-1] is rows[0], [len(row) for row in reversed(rows)]

    agree(build, (5,), (0,))


def test_list_comparisons():
    agree(lambda a, b: (a == b, a < b, a >= b, 2 in a), ([1, 2], [1, 2]), ([1], [1, 0]), ([3], [1, 0]))


def test_one_list_in_two_places():
    def grow(first, second):
        first.append(1)
        second.append(2.5)
        return len(first)

    shared = []
    agree(grow, (shared, shared), ([], []))


def test_a_list_changes_under_its_loop():
    def walk(queue):
        for item in queue:
            if item > 0:
                queue.append(item - 2)
        queue[7] = 0

    agree(walk, ([5, 2],), ([9, 9],))


def test_sorting_is_stable():
    def order(pairs):
        pairs.sort(key=lambda pair: pair[0], reverse=True)
        return sorted(pairs), sorted(x for _, x in pairs)

    rng = random.Random(2)
    agree(order, *[([(rng.randrange(5), rng.random()) for _ in range(n)],) for n in (1, 2, 12, 13, 100)])


def test_what_depends_on_nan_raises():
    for function in (lambda x: sorted([1.0, x]), lambda x: {x: 1}, lambda x: x in [x] * 2):
        with pytest.raises(ValueError, match="NaN"):
            jitney.jit(function)(math.nan)


def test_deque_operations():
    def edit(queue, script):
        log = []
        for action, x in script:
            try:
                if action <= 1:
                    queue.append([x])
                elif action <= 3:
                    queue.appendleft([x])
                elif action == 4:
                    log += queue.pop()
                elif action == 5:
                    log += queue.popleft()
                elif action == 6:
                    queue.rotate(x)
                elif action == 7:
                    queue[x] = queue[0] + queue[-1][:1]
                else:
                    log.append(queue.count([x]) + ([1] in queue) + len(queue))
            except IndexError:
                log.append(-99)
        return log, list(reversed(queue)), queue.copy(), queue.maxlen, isinstance(queue, deque)

    rng = random.Random(7)
    script = [(rng.randrange(9), rng.randint(-5, 5)) for _ in range(900)]
    agree(edit, *[(deque([[1], [2]], limit), script) for limit in (None, 1, 7)], (deque(maxlen=0), script))


def test_a_deque_as_a_queue_and_as_a_window():
    def search(n, width):
        pending, window = deque([(1, 0)]), deque(maxlen=width)
        while pending:
            node, depth = pending.popleft()
            window.append(node / 2)
            pending.extend((child, depth + 1) for child in (2 * node, 2 * node + 1) if child < n)
        window.extendleft(window)
        pending.clear()
        return depth, window, pending

    agree(search, (500, 3), (1, 0), (5, -1), (9, None))


def test_a_deque_must_not_change_under_its_loop():
    def turn(queue, backwards):
        if backwards:
            for item in reversed(queue):
                queue.append(item)
        for _ in queue:
            queue.rotate(0)

    agree(turn, (deque([1]), False), (deque([1]), True), (deque([1, 2]), True), (deque(), True))


def test_heaps():
    def drain(heap, extra):
        heapq.heapify(heap)
        taken = [heapq.heappushpop(heap, extra), heapq.heapreplace(heap, extra)]
        heapq.heappush(heap, extra)
        while len(heap) > 5:
            taken.append(heapq.heappop(heap))
        return taken, heapq.nlargest(2, heap)

    rng = random.Random(3)
    agree(drain, *[([(rng.random(), k) for k in range(n)], (0.5, -1)) for n in (1, 7, 40)])


def test_dict_operations():
    def edit(table, script):
        log = []
        for action, key in script:
            try:
                if action <= 2:
                    table[key] = table.get(key, 0) + 1
                elif action == 3:
                    del table[key]
                elif action == 4:
                    log.append(table.pop(key, -1) + table.setdefault(key + 1, 7))
                elif action == 5:
                    log.append(table.popitem()[0])
                else:
                    log.append(table[key] + len(table))
            except KeyError:
                log.append(-99)
        return log, list(table.items()), [key for key in reversed(table)], table == dict(table)  # noqa: C416

    rng = random.Random(4)
    scripts = [[(rng.randrange(7), rng.randint(-n, n) << 20) for _ in range(400)] for n in (2, 10, 100, 1000)]
    agree(edit, *[({0: 1, -1: 2}, script) for script in scripts])


@pytest.mark.parametrize(
    "keys",
    [
        [0, -1, -2, 2**61 - 1, 2**61, -(2**63), 2**63 - 1],
        [0.5, -0.0, 1e300, math.inf, 3.0],
        ["", "a", "café", "€"],
        [(1, 2.5), (-1, 0.0)],
        [np.uint64(2**64 - 1), np.uint64(3)],
    ],
)
def test_hashes_are_pythons(keys):
    """Python hashes the keys of the dict that it copies in, and native code those that it looks up."""
    agree(lambda table, keys: [table[key] for key in keys], (dict(zip(keys, range(9))), keys))


def test_equal_keys_of_different_types():
    agree(lambda x: {1: "int", x: "float", x > 0: "bool"}, (1.0,), (2.0,))


def test_a_dict_must_not_grow_under_its_loop():
    def grow(table):
        for key in table:
            table[key + 1] = 0

    agree(grow, ({1: 1},), ({},))


def test_sets():
    def combine(items, other):
        mine = set(items)
        mine.discard(3)
        other -= {9}
        return [sorted(each) for each in (mine | other, mine & other, mine ^ other)], mine <= other, 1 in mine

    agree(combine, ([1, 2, 3, 2], {2, 4, 9}), ([2], {2}))
    agree(
        lambda a, b: (a.isdisjoint(b), a.issubset(b), a.update(b, [7]), a.difference_update(b), sorted(a)),
        ({1}, [2]),
        ({2}, [2]),
    )


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.randrange(-99, 99) << rng.randrange(56),
        lambda rng: (rng.random(), str(rng.randrange(9))),
    ],
    ids=["ints", "tuples"],
)
def test_a_set_that_has_only_grown_has_cpythons_order(draw):
    def orders(items, given):
        grown = set(items[::2])
        grown.update(items[1::3])
        for item in items:
            grown.add(item)
        return list(grown), list(enumerate(given)), [item for item in {each for each in items}]  # noqa: C416

    rng, compiled = random.Random(5), jitney.jit(orders)
    for count in (1, 2, 4, 5, 6, 18, 19, 20, 77, 400, 2000):
        items = [draw(rng) for _ in range(count)]
        given = set(items) - set(items[2::3])
        assert compiled(items, given) == orders(items, given)


def test_the_order_of_a_large_set():
    agree(lambda n: sum([k * x for k, x in enumerate({i * i for i in range(n)})][::999]), (80_000,))


@pytest.mark.parametrize(
    "change",
    [
        lambda given, own: own.discard(1) or own,
        lambda given, own: given.add(5) or given,
        lambda given, own: own | given,
        lambda given, own: own.copy(),
        lambda given, own: own.update(given) or own,
        lambda given, own: set({1: 0, 9: 0}),
        lambda given, own: {1, 9, 17},
    ],
)
def test_an_order_that_is_lost_raises(change):
    with pytest.raises(ValueError, match="sorted"):
        jitney.jit(lambda given: list(change(given, set(range(4)))))({8, 16})


def test_changes_to_a_set_reach_the_caller():
    agree(lambda given: (given.discard(1), given.add(1.0)), ({1},))
    ours, theirs = ({0, 8, 16, 24} - {8} for _ in range(2))
    theirs.update([32, 8])
    jitney.jit(lambda given: given.update([32, 8]))(ours)
    assert list(ours) == list(theirs)


def test_a_key_must_not_have_a_hash_of_its_own():
    class Odd(namedtuple("Odd", "x")):
        def __hash__(self):
            return 1

    with pytest.raises(jitney.CompileError, match="hash"):
        jitney.jit(lambda table, key: table[key])({Odd(1): 2}, Odd(1))


def test_a_set_must_not_change_under_its_loop():
    def shrink(members):
        for member in members:
            members.remove(member)

    agree(shrink, ({1, 2},), ({1},))


def test_slices_of_wide_strings_are_found_as_keys():
    def look_up(table, text):
        return [table.get(text[start : start + size], -1) for start in range(len(text)) for size in range(4)]

    keys = ["", "a", "ab", "bé", "abé", "€", "é€", "€😀", "😀"]
    agree(look_up, *[({key: k for k, key in enumerate(keys)}, text) for text in ("abé", "abé€", "abé€😀")])


def test_fsum():
    rng = random.Random(6)
    cases = [[rng.gauss(0, 1) * 2.0 ** rng.randrange(-n, n) for _ in range(9)] for n in range(1, 200)]
    cases += [[1e16, 1.0, tiny] for tiny in (1e-9, 0.0, -1e-9)] + [[1e100, 1.0, -1e100], [-0.0], [1e308] * 2]
    cases += [[math.inf, 1.0], [math.inf, -math.inf], [math.nan, math.inf], [1e308, math.inf, 1e308], []]
    agree(lambda items: math.fsum(items), *[(case,) for case in cases])
    agree(lambda n: math.fsum(1 / k if k % 2 else k for k in range(n)), (50,))


@dataclass(order=True)
class Job:
    due: float
    name: str = field(default="job", compare=False)
    notes: list = field(default_factory=list, compare=False)

    def __post_init__(self):
        self.due += 1


def test_dataclasses():
    def schedule(jobs, due):
        new = Job(due, name="new")
        new.notes.append(len(jobs))
        jobs.append(new)
        jobs.sort()
        jobs[0].due = 0.25
        return new, new == jobs[0]

    agree(schedule, ([Job(3.0), Job(1.0, notes=[4])], 2.0), ([Job(3.0)], 2.0))


def test_an_item_outlives_its_place():
    def replace(rows):
        first = rows[0]
        rows[0] = [first[0] + 1]
        held = rows[0]
        rows[0] = [0]
        filler = [7]
        return held[0] + filler[0] + rows[0][0]

    agree(replace, ([[1]],))


def test_containers_free_what_they_hold():
    @jitney.jit
    def churn(rounds):
        kept, recent = {}, deque(maxlen=3)
        for i in range(rounds):
            recent.append(np.ones(1000))
            deque([np.ones(1000), np.ones(1000)]).popleft()
            rows = [np.ones(1000), np.ones(1000)]
            rows[0] = rows.pop()
            kept[i % 4] = rows
            if i % 7 == 0:
                del kept[i % 4]
        return kept

    churn(1)
    before = resident_megabytes()
    assert churn(30_000)[0][0].sum() == 1000
    assert resident_megabytes() - before < 16


def test_long_lists_of_tuples_and_numpy_scalars_cross_unchanged():
    rows = [(k, np.float32(k), (np.uint8(250), np.int16(-k)), None, (), k or 0.5, [k], "x") for k in range(9)]
    assert repr(jitney.jit(lambda rows: rows[:])(rows)) == repr(rows)
