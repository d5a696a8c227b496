"""Compare `jitney.jit` with CPython on random loops over NumPy arrays, long enough to run in vectors.

The arrays may be strided, reversed, or views of one another. The result or the exception must agree, and so
must the arrays afterwards. For CPython, each integer result passes through a check that it fits in 64 bits.
"""

import random

import numpy as np

import jitney
from fuzz.python.support import load, outcome, same

_DTYPES = ("uint8", "int8", "int16", "uint16", "int32", "int64", "int64", "float64", "float64")
_LOOPS = (
    "for i in range(n):", "for i in range(n):", "for i in range(len(a)):", "for i in range(1, n - 1):",
    "for i in range(n - 1, -1, -1):", "for i in range(0, n, 2):", "for i in range(r, n):",
    "for i, _ in enumerate(b):", "for i in range(k, n, m or 1):",
)  # fmt: skip
_INDEXES = (*["i"] * 14, "i + 1", "i - 1", "i + r", "i + k", "n - 1 - i", "-i - 1", "2 * i", "r", "i * m")
_EDGES = ("(i + 1) % n", "(i - 1) % n", "max(i - 1, 0)", "min(i + 2, n - 1)", "t & 7")
_NUMBERS = (0, 1, 1, 2, 3, -1, 5, 100)


class _TooLarge(Exception):
    """Where jitney raises an OverflowError that no `except` catches, since Python would go on."""


def _fit(number):
    if not -(2**63) <= number < 2**63:
        raise _TooLarge
    return number


class _Writer:
    """Writes a function in which `fit(...)` marks each integer operation, on a line of its own."""

    def __init__(self, rng):
        self.rng = rng
        self.dtypes = {name: rng.choice(_DTYPES) for name in "abc"}
        if rng.random() < 0.6:
            self.dtypes["b"] = self.dtypes["a"]
        self.lines = ["def f(a, b, c, n, k, m):", "    s = t = r = 0", "    x = 0.0"]
        self.depth = 1
        self.temporaries = 0
        has_try = rng.random() < 0.25
        if has_try:
            self._open("try:")
        if rng.random() < 0.4:
            self._open("for r in range(m + 1):")
        self._open(rng.choice(_LOOPS))
        for _ in range(rng.choice([1, 1, 2, 3])):
            self._statement(2)
        self.depth = 1
        if has_try:
            self.lines += ["    except (IndexError, OverflowError):", "        t = -77"]
        self._add("return s, t, x")

    def _add(self, line):
        self.lines.append("    " * self.depth + line)

    def _open(self, line):
        self._add(line)
        self.depth += 1

    def _name(self, expression):
        self.temporaries += 1
        self._add(f"v{self.temporaries} = {expression}")
        return f"v{self.temporaries}"

    def _element(self, array):
        return f"{array}[{self.rng.choice(_EDGES if self.rng.random() < 0.08 else _INDEXES)}]"

    def _integer(self, depth):
        rng = self.rng
        if not depth or rng.random() < 0.2:
            leaves = [f"fit(int({self._element(rng.choice('abc'))}))"] * 4
            return self._name(rng.choice([*leaves, "i", "k", str(rng.choice(_NUMBERS))]))
        left = self._integer(depth - 1)
        if rng.random() < 0.25:
            return self._name(
                f"fit({rng.choice(['{} // 4', '{} % 10', '{} >> 3', 'abs({})', '-{}']).format(left)})"
            )
        form = rng.choice(
            ["{} + {}", "{} + {}", "{} - {}", "{} * {}", "{} ^ {}", "min({}, {})", "max({}, {})"]
        )
        return self._name(f"fit({form.format(left, self._integer(depth - 1))})")

    def _float(self, depth):
        rng = self.rng
        if not depth:
            return rng.choice([f"float({self._element(rng.choice('abc'))})"] * 4 + ["0.5", "float(i)"])
        form = rng.choice(["({} + {})", "({} * {})", "({} / {})", "max({}, {})", "(math.sqrt(abs({})) - {})"])
        return form.format(self._float(depth - 1), self._float(rng.randrange(depth)))

    def _statement(self, depth):
        rng = self.rng
        choice = rng.randrange(10 if depth else 8)
        if choice < 5:
            self._store(rng.choice("aab"))
        elif choice < 7:
            total, term = rng.choice("sst"), self._integer(rng.randrange(3))
            self._add(
                f"{total} = fit({rng.choice(['{} + {}', '{} - {}', 'max({}, {})']).format(total, term)})"
            )
        elif choice < 8:
            self._add(f"x += {self._float(1)}")
        else:
            self._open(f"if {self._integer(0)} {rng.choice(['<', '>', '==', '!='])} {rng.choice(_NUMBERS)}:")
            if rng.random() < 0.1:
                self._add(rng.choice(["break", "continue", "raise ValueError"]))
            else:
                self._statement(depth - 1)
            self.depth -= 1
            if rng.random() < 0.4:
                self._open("else:")
                self._statement(depth - 1)
                self.depth -= 1

    def _store(self, array):
        if self.dtypes[array] == "float64":
            value = self._float(self.rng.randrange(3))
        else:
            value = self._integer(self.rng.randrange(3)) + self.rng.choice(["", " & 127", " & 127"])
        self._add(f"{self._element(array)} = {value}")


def _arguments(seed, dtypes, layouts):
    """The same for the same seed, so that each side has its own."""
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    count = rng.choice([0, 3, 9, 40, 64, 75, 130, 300])
    stores = {name: numbers.integers(1, 100, 4 * count + 80).astype(dtype) for name, dtype in dtypes.items()}
    for store in stores.values():
        if rng.random() < 0.3:
            extreme = 1e300 if store.dtype.kind == "f" else np.iinfo(store.dtype).max
            store[rng.randrange(len(store) // 3)] = rng.choice([0, extreme])
    if dtypes["a"] == dtypes["b"] and rng.random() < 0.3:
        stores["b"] = stores["a"]
    views = []
    for name, layout in zip(dtypes, layouts):
        view = stores[name][rng.randrange(12) :]
        views.append(view[::layout][: rng.choice([count, count + 8, count + 8, 2 * count + 8])])
    return [*views, count, rng.choice([0, 1, 2, -1, 2**40]), rng.choice([0, 1, 1, 2])], list(stores.values())


def check(seed):
    rng = random.Random(seed)
    writer = _Writer(rng)
    text = "\n".join(writer.lines) + "\n"
    plain, compiled = load(text, fit=_fit)["f"], jitney.jit(load(text.replace("fit(", "("))["f"])
    layouts = [rng.choice([1] * 8 + [2, -1]) for _ in writer.dtypes]
    for _ in range(6):
        choice = rng.getrandbits(32)
        (arguments, wanted), (twins, got) = (_arguments(choice, writer.dtypes, layouts) for _ in range(2))
        want, result = outcome(plain, arguments), outcome(compiled, twins)
        want = OverflowError() if isinstance(want, _TooLarge) else want
        if not same(want, result) or not all(
            np.array_equal(*pair, equal_nan=True) for pair in zip(wanted, got)
        ):
            return f"{result!r} for {want!r}, or the arrays differ; {writer.dtypes}, {arguments[3:]}\n{text}"
    return None
