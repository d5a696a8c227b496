"""Compare every array routine with NumPy, over dtypes, layouts, shapes, empty arrays and NaN.

Each seed compiles one line of the table for one choice of types, and runs it on several random arrays.
Results must agree in dtype, shape and every bit, and so must the arguments afterwards.
"""

import random

import numpy as np

import jitney
from fuzz.python.support import load, outcome, same

DTYPES = ["f8", "f8", "f8", "f4", "i8", "i8", "i4", "u1", "i2", "u8", "?", "c16"]

# `a` and `b` are arrays that usually have one shape, `v` has one axis, `m` is a mask shaped like `a`, `p` holds
# positions along its first axis, `k` is a small int and `x` a float. The heading says how many axes `a` may have.
TABLE = """
[0 1 2 3]
a + b ; a - x ; k * a ; a / b ; a // 3 ; a % b ; -a ; abs(a) + 1 ; a ** 2 ; a < b ; (a == k) | m ; ~m & (b > x)
a * b + a * x - 2 ; a + v ; np.sqrt(np.abs(a) * 1.0) ; np.maximum(a, b) + 0 ; np.isnan(a) ; a + 300 ; np.floor(a)
a + (1, 2) ; np.where(m, a, b) ; np.where(a > 0, x, 0) ; np.clip(a, -1, 2) + 0 ; a.clip(None, x) + 0 ; np.round(a, 1)
a.astype(np.float32) ; (a + b).astype(bool) ; a.copy() ; np.copy(a).sum() ; np.conj(a) ; a.real ; np.imag(a)
a += b ; a *= 2 ; a -= v ; a[...] = b ; a[...] = v ; a.fill(k) ; np.add(a, b, out=a) ; np.negative(b, a)
a.sum() ; np.sum(a * b) ; a.prod() ; a.min() + 0 ; np.amax(a - b) + 0 ; a.argmin() ; np.argmax(a) ; a.any()
np.all(a > 0) ; a.mean() ; a.var() ; np.std(a, ddof=1) ; np.count_nonzero(a) ; a.sum(dtype=np.float64) ; np.ptp(a) + 0
np.median(a) + 0
np.nansum(a) ; np.nanmean(a) ; np.nanmin(a) + 0 ; np.nanmax(a) + 0 ; np.average(a, weights=b) ; a.sum(keepdims=True)
np.isclose(a, b) ; np.allclose(a, a + 1e-9) ; np.array_equal(a, b) ; a.cumsum() ; np.cumprod(a)
a.ravel() ; a.flatten("F") ; a.reshape(-1) ; a.reshape(k, -1) ; np.reshape(a, (-1, 2), "F") ; a.T ; np.transpose(a)
a.reshape(2, -1)[0] = 1 ; a.ravel()[:] = 0 ; a.reshape(-1)[::2] = 1 ; np.ascontiguousarray(a)[...] = 1
np.asfortranarray(a)
np.expand_dims(a, k) ; np.atleast_1d(a) ; np.atleast_2d(a) ; np.flip(a) ; np.broadcast_to(v, a.shape)
np.shape(a), np.size(a) ; a.flat[k] = 1 ; sum(1 for e in a.flat if e) ; a.item(k) ; a.tolist() ; a.view() ; np.ndim(a)
np.array(a) ; np.asarray(a, np.complex128) ; np.array([a, b]) ; np.array([a * i for i in range(1, 3)])
np.stack((a, b), k)
np.hstack((a, b)) ; np.vstack([a, b, a]) ; np.append(a, x) ; np.repeat(a, k) ; np.roll(a, k) ; np.flatnonzero(a)
np.zeros_like(a) ; np.ones_like(a, np.int8) ; np.full_like(a, 2) ; np.empty_like(a).shape ; np.take(a, p)
np.sort(a, None) + 0 ; np.unique(a) + 0 ; np.unique(a, True, True, True)[1:] ; np.searchsorted(np.sort(v), a)
[1 2 3]
a[1:] = a[:-1] ; a[:-1] += a[1:] ; a += a[::-1] ; a[::2] = b[::2] * 2 + a[::-2] ; a[k] = b[0] ; a[:] = a[:1]
a[..., :2] = [1, 0]
a[m] ; a[a > 0] = 0 ; a[m] = b[m] ; a[m] += 1 ; a[p] ; a[p] = 1 ; a[p] = b[p] ; a[p] += 1 ; a[[0, -1]] ; a[..., p]
a[p, None]
a[p[:, None] + p] ; a[p] = a[:1] ; a[np.nonzero(m)] ; np.where(m) ; np.argwhere(a) ; a.take(p, k) ; a[[True, False]]
a.sum(0) ; a.sum(axis=k) ; (a * 2).sum(-1, keepdims=True) ; a.prod(k) ; a.min(k) + 0 ; a.argmax(k) ; a.any(0)
a.all(-1) ; a.mean(k) ; a.var(0) ; a.std(-1) ; a.cumsum(k) ; np.diff(a) ; np.diff(a, 2, 0) ; np.count_nonzero(a, 0)
a - a.mean(axis=0)
a.sort() ; np.sort(a, k) + 0 ; a.argsort(kind="stable") ; np.argsort(a, 0, "mergesort") ; np.roll(a, k, 0)
np.concatenate((a, b)) ; np.concatenate([a, b], k) ; np.concatenate([a[i:] for i in range(3)])
np.column_stack((a, b))
a.swapaxes(0, k) ; np.moveaxis(a, 0, -1) ; np.flipud(a) ; np.flip(a, k) ; a[:1].squeeze(0) ; a.view(np.uint8)
[2 3]
a[:, p] ; a[p, p] ; a[p, ..., p] ; a[k, p] = 0 ; a[m[:, 0]] ; a[:, 0] = a[:, -1] ; a[p, 1:] = b[0, 1:]
a.max((0, 1)) + 0
a[:, None] * b[None] ; a - a[:, :1] ; np.fliplr(a) ; a.transpose(1, 0, *(2,)[: a.ndim - 2]) ; a[1:, 1:].sum()
[2]
a += a.T ; a.diagonal(k) ; np.diag(a) ; a[:] = a.T
[1]
np.diag(a, k) ; np.tile(a, k) ; np.bincount(p) ; np.bincount(np.arange(len(v) or 1) % 3, v, 2)
np.searchsorted(np.sort(a), x, "right") ; k in a
np.arange(k) ; np.arange(-3, 9, k) ; np.arange(x, 5, 0.3) ; np.arange(k, dtype=np.float32) ; np.linspace(x, k, 7)
np.eye(3, k=k) ; np.linspace(0, x, k, False) ; np.identity(k) ; np.array([k, x]) ; np.array([[k, 1], [2, 3]], np.int8)
np.array(range(k))
np.array([i for i in range(k)]) ; np.array([i if i < 2 else 0.5 for i in range(k)]) ; np.array(x) ; np.zeros([2, k])
np.frombuffer(a.copy(), np.uint8) ; np.sum([x, k]) ; np.repeat(a, np.abs(p[:1]))
"""


def read_table():
    cases = []
    for line in TABLE.strip().splitlines():
        if line.startswith("["):
            ndims = [int(word) for word in line.strip("[]").split()]
        else:
            cases += [(text.strip(), ndims) for text in line.split(" ; ")]
    return cases


CASES = read_table()


def make_array(rng, shape, dtype, layout):
    """The same seed gives an equal array, laid out alike."""
    values = np.random.default_rng(rng.getrandbits(32))
    numbers = values.integers(-4, 9, shape) if rng.random() < 0.5 else values.normal(2, 20, shape)
    if dtype in ("f8", "f4") and rng.random() < 0.25:
        numbers = np.where(values.random(shape) < 0.2, np.nan, numbers)
    if dtype == "c16":
        numbers = values.integers(-4, 9, shape) + 1j * values.integers(-2, 3, shape)
    numbers = np.asarray(
        np.abs(numbers) if dtype[0] == "u" else numbers > 1 if dtype == "?" else numbers
    ).astype(dtype)
    if layout == "A" and shape:
        spaced = np.zeros([2 * length + 1 for length in shape], dtype)
        view = spaced[tuple(rng.choice([slice(1, n + 1), slice(2 * n, 0, -2)]) for n in shape)]
        view[...] = numbers
        return view
    return numbers.copy("F" if layout == "F" else "C")


def make_arguments(seed, ndim, dtypes, layouts):
    rng = random.Random(seed)
    lengths = [0, 1, 2, 2, 3, 3, 4, 5, 9] + [40, 300] * (ndim == 1) + [20] * (ndim == 2)
    shape = [rng.choice(lengths) for _ in range(ndim)]
    shape = shape[:1] * ndim if rng.random() < 0.3 else shape

    def like(lengths):
        return [length if rng.random() < 0.9 else rng.choice([1, 1, 2]) for length in lengths]

    a = make_array(rng, shape, dtypes[0], layouts[0])
    b = make_array(rng, like(shape), dtypes[1], layouts[1])
    v = make_array(rng, like(shape[-1:] or [1]), dtypes[1], layouts[1])
    mask = make_array(rng, like(shape) if rng.random() < 0.2 else shape, "?", layouts[1])
    reach = min(shape, default=1) + (rng.random() < 0.1)
    positions = np.array(
        [rng.randrange(-reach, reach) for _ in range(rng.randrange(5) if reach else 0)], np.int64
    )
    return a, b, v, mask, positions, rng.choice([-2, -1, 0, 0, 1, 1, 2, 3]), rng.choice([0.5, -1.25, 3.0])


def is_unchecked_by_numpy(text, arguments, error):
    """NumPy lets a mask of the wrong shape, a position out of range or a negative count pass on an empty array."""
    a, _, _, mask, positions, count, _ = arguments
    if isinstance(error, IndexError) and "boolean index" in str(error):
        return mask.size == 0
    if isinstance(error, IndexError) and "take" in text:
        return a.size == 0 and positions.size > 0
    counts = "tile" in text or "repeat" in text
    return isinstance(error, ValueError) and counts and a.size == 0 and count < 0


def check(seed):
    rng = random.Random(seed)
    text, ndims = CASES[seed % len(CASES)]
    is_statement = any(sign in text for sign in (" = ", "+= ", "-= ", "*= "))
    function = load(f"def function(a, b, v, m, p, k, x):\n    {'' if is_statement else 'return '}{text}\n")[
        "function"
    ]
    compiled = jitney.jit(function)
    dtype, layout = rng.choice(DTYPES), rng.choice("CCFA")
    types = (
        rng.choice(ndims),
        [dtype, rng.choice([dtype, rng.choice(DTYPES)])],
        [layout, rng.choice([layout, "C"])],
    )
    for attempt in range(10):
        theirs, ours = (make_arguments(seed * 10 + attempt, *types) for _ in range(2))
        want, got = outcome(function, theirs), outcome(compiled, ours)
        if isinstance(got, jitney.CompileError) and (isinstance(want, Exception) or "c16" in types[1]):
            return None
        if is_unchecked_by_numpy(text, theirs, got):
            continue
        if isinstance(want, Exception) and (isinstance(want, type(got)) or isinstance(got, type(want))):
            want = got  # such as an AxisError for a ValueError, where a call has two faults
        if not same(want, got) or not same(theirs, ours):
            shapes = [(each.shape, each.strides) for each in theirs[:3]]
            report = (
                f"want {want!r}, got {got!r}"
                if not same(want, got)
                else f"want a = {theirs[0]!r}, got {ours[0]!r}"
            )
            return f"{text} for {types}, {shapes}, k={theirs[5]}: {' '.join(report.split())}"
    return None
