import doctest
import importlib.util

import pytest

import jitney
from fuzz.python.support import load

AWKWARD = '''\
import math
from math import pi
def keep(function): return function
class Holder:
\t@staticmethod
\t@keep
\tdef area(r,
  scale=1):
\t\t"""é
at the margin"""
# a comment at the margin
\t\treturn (math.pow(r, 2) * pi.conjugate()
* scale
)
first, second = (lambda x: x + 1), lambda x: (x
    * 2)
def last(x): return -x'''


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    "data",
    [
        AWKWARD.encode(),
        AWKWARD.replace("\n", "\r\n").encode("utf-8-sig"),
        ("# coding: latin-1\n" + AWKWARD).encode("latin-1"),
    ],
    ids=["plain", "crlf-bom", "latin-1"],
)
def test_functions_are_found_however_they_are_laid_out(tmp_path, data):
    path = tmp_path / "awkward.py"
    path.write_bytes(data)
    module = imported(path)
    for function in (module.Holder.area, module.first, module.second, module.last):
        assert jitney.jit(function)(3) == function(3)


def test_an_edited_file_is_refused(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("def f(a, b):\n    return a + b\n")
    function = imported(path).f
    path.write_text("def f(a, b):\n    return a - b\n")
    with pytest.raises(jitney.CompileError, match="has changed"):
        jitney.jit(function)(1, 2)


def test_missing_source_is_explained():
    with pytest.raises(jitney.CompileError, match="python -c"):
        jitney.jit(eval("lambda: 1"))()


def test_doctest_examples():
    text = ">>> @jit\n... def f(x):\n...     return x + 1\n>>> f(1)\n2\n"
    example = doctest.DocTestParser().get_doctest(text, {"jit": jitney.jit}, "example", None, 0)
    assert doctest.DocTestRunner().run(example) == (0, 2)


def test_long_chains_need_no_deep_recursion():
    branches = "".join(f"    elif x == {n}: y = {n * n}\n" for n in range(1, 200))
    text = f"def f(x):\n    if x == 0: y = 0\n{branches}    return y{' + x' * 400}\n"
    function = load(text)["f"]
    assert jitney.jit(function, opt=0)(150) == function(150)
