import doctest
import importlib.util
import sys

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


ON_ONE_LINE = """
maker = lambda x: (lambda x: x + 1) if x is None else x * 10
with_default = lambda x, f=(lambda x: x + 2): f(x) * 10
by_position, by_name = lambda *x: len(x), lambda **x: len(x)
"""


def test_lambdas_on_one_line_are_told_apart(tmp_path):
    path = tmp_path / "lambdas.py"
    path.write_text(ON_ONE_LINE)
    module = imported(path)
    assert jitney.jit(module.maker(None))(2) == 3
    assert jitney.jit(module.with_default.__defaults__[0])(2) == 4
    assert jitney.jit(module.with_default)(2) == 40
    assert jitney.jit(lambda: module.by_name(a=1, b=2))() == 2


@pytest.mark.skipif(sys.version_info < (3, 15), reason="lazy imports came with Python 3.15")
def test_a_lazy_import_is_carried_out(tmp_path):
    path = tmp_path / "lazily.py"
    path.write_text("lazy import math\nlazy from math import pi\ndef area(r): return math.pow(r, 2) * pi\n")
    assert jitney.jit(imported(path).area)(2) == 12.566370614359172
