"""`cache=True` gives the code that compiling would give, and nothing older."""

import importlib.util
import sys
import textwrap

import numpy as np
import pytest

from jitney.dispatch import compiling
from tests.dispatch.helpers import run_script

SOURCE = """
    import dataclasses, math, typing
    import numpy as np
    import jitney

    SCALE = 2
    TABLE = np.array([1.0, 2.0])
    NAMES = ["a"]

    class Oops(Exception):
        pass

    class Pair(typing.NamedTuple):
        low: float
        high: float = 1.0

    @dataclasses.dataclass
    class Box:
        items: list

        def size(self):
            return len(self.items) + 0

    PAIRS = [Pair(low=3.0, high=5.0)]

    def helper(x, offset=1):
        if x < 0:
            raise Oops(f"{x} is negative")
        return x + offset

    def make(shift):
        @jitney.jit(cache=True)
        def work(x):
            return Pair(helper(x) * SCALE + TABLE[1] + shift), np.zeros(2)
        return work

    work = make(0.0)

    @jitney.jit(cache=True)
    def fill(box, function):
        box.items.append(function(len(NAMES)))
        return box.size()

    @jitney.jit(cache=True)
    def first_low():
        return PAIRS[0].low

    @jitney.jit(cache=True)
    def second_x(records):
        return records[1:3][0]["x"]

    @jitney.jit(cache=True)
    def append_to_both(first, second):
        first.append(1)
        second.append(2.5)
        return len(first)
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load the module afresh, with some text replaced. `load.count` is the number of compilations."""
    monkeypatch.setenv("JITNEY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    original = compiling.compile_call

    def counted(*arguments):
        load.count += 1
        return original(*arguments)

    def load(old="", new=""):
        path = tmp_path / "cached.py"
        path.write_text(textwrap.dedent(SOURCE).replace(old, new))
        spec = importlib.util.spec_from_file_location("cached", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "cached", module)
        spec.loader.exec_module(module)
        return module

    load.count = 0
    monkeypatch.setattr(compiling, "compile_call", counted)
    return load


def test_a_hit_uses_the_new_objects(load):
    load().work(1)
    module = load("[1.0, 2.0]", "[1.0, 3.0]")
    pair, zeros = module.work(1)
    assert (type(pair), pair, zeros.tolist()) == (module.Pair, (7.0, 1.0), [0.0, 0.0])
    with pytest.raises(module.Oops, match="-1 is negative"):
        module.work(-1)
    assert load.count == 1
    module.SCALE = 3
    assert module.work(1)[0].low == 9.0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SCALE = 2", "SCALE = 3"),
        ("x + offset", "x - offset"),
        ("offset=1", "offset=2"),
        ("make(0.0)", "make(0.5)"),
        ("high: float = 1.0", "high: float = 4.0"),
        ("[1.0, 2.0]", "[1, 7]"),
    ],
)
def test_any_change_is_seen(load, old, new):
    load().work(1)
    module = load(old, new)
    assert module.work(1)[0] == module.work.py_func(1)[0]
    load().work(1)
    assert load.count == 2


def test_containers_and_functions_as_arguments(load):
    for change, size, count in (((), 1, 1), ((), 1, 1), (("+ 0", "+ 5"), 6, 2)):
        module = load(*change)
        box = module.Box([])
        assert (module.fill(box, module.helper), box.items, load.count) == (size, [2], count)


def test_the_classes_inside_a_global_container_count(load):
    assert load().first_low() == 3.0
    assert load("low: float\n    high: float = 1.0", "high: float\n    low: float").first_low() == 3.0


def test_records_that_differ_only_in_size(load):
    for align in (False, True):
        records = np.array([(1, 0), (2, 0), (3, 0)], np.dtype([("x", "f8"), ("y", "i1")], align=align))
        assert load().second_x(records) == 2.0


def test_one_empty_list_given_twice(load):
    assert load().append_to_both([], []) == 1
    shared = []
    assert load().append_to_both(shared, shared) == 2


def test_another_numpy_means_other_code(load, monkeypatch):
    load().append_to_both([], [])
    monkeypatch.setattr(np, "__version__", "2.999.0")
    load().append_to_both([], [])
    assert load.count == 2


def test_damaged_entries_are_rebuilt(load, tmp_path):
    load().work(1)
    for entry in (tmp_path / "cache").iterdir():
        entry.write_bytes(entry.read_bytes()[:-3])
    assert load().work(1)[0].low == load().work(1)[0].low == 6.0
    assert load.count == 2


def test_a_folder_that_cannot_be_written_gives_one_warning(load, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    with pytest.warns(RuntimeWarning, match="cannot write") as warned:
        assert load().work(1)[0].low == load().work(np.int8(1))[0].low
    assert len(warned) == 1


def test_a_hit_imports_no_compiler_and_no_numpy(tmp_path):
    source = """
        import sys, jitney

        @jitney.jit(cache=True)
        def total(n):
            return sum(range(n)) if n < 2 else total(n - 1) + n

        heavy = ("jitney.opt", "jitney.codegen", "jitney.ir.builder", "jitney.frontend.python.compiler", "numpy")
        print(total(10), len([name for name in heavy if name in sys.modules]))
    """
    outputs = [run_script(tmp_path, source, JITNEY_CACHE_DIR=str(tmp_path / "cache")) for _ in range(2)]
    assert outputs == ["54 4", "54 0"]


def test_cached_ufuncs_and_cfuncs_import_no_compiler(tmp_path):
    source = """
        import sys, jitney

        twice = jitney.vectorize(["f8(f8)"], cache=True, target="parallel")(lambda x: 2 * x)
        half = jitney.cfunc("f8(f8)", cache=True)(lambda x: x / 2)
        print(twice([1, 2]), half.ctypes(3), "jitney.frontend.python.compiler" in sys.modules)
    """
    outputs = [run_script(tmp_path, source, JITNEY_CACHE_DIR=str(tmp_path / "cache")) for _ in range(2)]
    assert outputs == ["[2. 4.] 1.5 True", "[2. 4.] 1.5 False"]


def test_what_a_hit_may_import(tmp_path):
    """Loading modules is nearly all that a hit costs, so think twice before adding to these."""
    source = """
        import sys
        import numpy as np

        before = set(sys.modules)
        import jitney

        @jitney.jit(cache=True)
        def doubled(values):
            result = np.zeros(values.shape)
            for index in range(len(values)):
                result[index] = 2 * values[index]
            return result

        assert doubled(np.ones(3))[2] == 2
        print(*set(sys.modules) - before)
    """
    run_script(tmp_path, source, JITNEY_CACHE_DIR=str(tmp_path / "cache"))
    loaded = set(run_script(tmp_path, source, JITNEY_CACHE_DIR=str(tmp_path / "cache")).split())
    ours = {name.removeprefix("jitney.") for name in loaded if name.startswith("jitney")}
    unwanted = ("opt", "codegen", "mc", "cli", "report", "files", "frontend.llvm", "ir.", "engine.engine")
    assert {name for name in ours if name.startswith(unwanted)} <= {"ir.types"}
    assert not {"isa", "lower", "lowering", "rules", "library"} & {
        p for name in ours for p in name.split(".")
    }
    assert len(ours) <= 52
    assert {name for name in loaded if not name.startswith(("jitney", "_", "ctypes."))} <= {"gc"}


def test_cached_code_draws_from_the_generators_of_its_own_process(tmp_path):
    source = """
        import random, sys
        import numpy as np
        import jitney

        def draw():
            return random.randint(0, 10**9), random.gauss(0.0, 1.0), np.random.randint(0, 10**9)

        def seeded(function):
            random.seed(int(sys.argv[1]))
            np.random.seed(int(sys.argv[1]))
            return function(), random.random()

        assert seeded(jitney.jit(draw, cache=True)) == seeded(draw)
        print("jitney.dispatch.compiling" in sys.modules)
    """
    environment = {"JITNEY_CACHE_DIR": str(tmp_path / "cache"), "PYTHONWARNINGS": "error"}
    assert [run_script(tmp_path, source, seed, **environment) for seed in "12"] == ["True", "False"]
