"""Arrays, buffers, strings and `print`."""

import array
import math

import numpy as np

import jitney
from tests.frontend.python.compare import agrees, refused

VALUES = np.array([1.5, -2.0, 0.0, 4.25])
GRID = np.arange(12.0).reshape(3, 4)


@agrees((GRID, 1), (np.asfortranarray(GRID), -1), (GRID[::-1, ::2], 0), (GRID, 3))
def test_views(grid, i):
    grid[1:, ::-2] = 7
    return grid[i], grid[:, i], grid[..., None, i:], grid.T[i, 1:], grid[i:][::2], grid[-99:99, 2:1]


@agrees((3,), (0,))
def test_arrays_are_replaced_in_loops(n):
    old, new = np.zeros(2), np.ones((2, 2), np.float64)[0]
    for i in range(n):
        old, new = new, np.full(2, i + old[0])
        kept = new if i else old
    return old, kept


@agrees((np.zeros(2, np.int8), 3.9), (np.zeros(2, np.int8), 200.0), (np.zeros(2, np.int64), math.nan))
def test_stores_convert(out, value):
    out[0] = value
    return np.zeros_like(out), np.ones(2, out.dtype.type), np.iinfo(out.dtype).max


@agrees(
    (b"ab\x00", bytearray(3), array.array("f", [0.5])), (b"\xff" * 3, bytearray(3), array.array("f", [0.0]))
)
def test_buffers(data, out, floats):
    for i, byte in enumerate(data):
        out[i] = byte + 1
    return data[1:][0], 0 in data, 1 / floats[0]


@agrees(("kitten", "ten"), ("naïve €", "€"), ("", "x"))
def test_strings(text, part):
    kind = "long" if len(text) > 6 else "short"
    vowels = sum(1 for letter in text if letter in "aeiou")
    return (
        kind,
        vowels,
        text.find(part),
        text.endswith(part),
        text < part,
        part in ("ten", "six"),
        ord(text[-1]),
    )


def test_print(capsys):
    def report(x, values):
        print("x is", x, f"and {x / 3:.2f}", values[:2], None, sep=" | ")

    report(4, VALUES)
    expected = capsys.readouterr().out
    jitney.jit(report)(4, VALUES)
    assert capsys.readouterr().out == expected


@agrees((" a1é Ω ",), ("",), ("xxA",))
def test_stripping_and_classes_of_characters(text):
    classes = [(c.isalpha(), c.isdigit(), c.isspace(), c.isupper()) for c in text]
    return text.strip(), text.lstrip("x"), text.rstrip(), text.isalpha(), classes


def test_a_formatted_string_shows_what_a_list_was(capsys):
    @jitney.jit
    def show(items):
        print(f"{items} {items.pop()}", "-" * 3, len(items) * "=")

    show([1, 2, 3])
    assert capsys.readouterr().out == "[1, 2, 3] 3 --- ==\n"


@refused("cannot be printed", 1)
def test_printing_a_function(k):
    print(lambda: k)  # here


@agrees((np.array(2),))
def test_an_array_without_axes_as_a_number(n):
    return math.sqrt(n), len(range(n)), np.float32(n)


@refused("result_type cannot be compiled", "int8")
def test_a_dtype_named_at_run_time(name):
    return np.zeros(1, np.result_type(name))  # here


@agrees((GRID, 3, 1), (GRID, 1, 1), (GRID, 0, 2), (GRID, 3, 2), (GRID.T, 4, 1), (GRID.T, 2, 1))
def test_flags(grid, rows, step):
    views = grid, grid[:rows, ::step], grid[0], grid[:rows, 0]
    return [(view.flags.c_contiguous, view.flags["F_CONTIGUOUS"], view.flags.writeable) for view in views]
