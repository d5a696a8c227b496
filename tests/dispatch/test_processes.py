"""Jitted functions in other processes, and in IPython."""

import pickle

import jitney
from tests.dispatch.helpers import run_script
from tests.support.oracles import ROOT, need_module

PROGRAM = """
    import sys, jitney

    OFFSET = 1

    def helper(x):
        return x + OFFSET

    @jitney.jit
    def work(n):
        return helper(0) if n == 0 else work(n - 1) + n

    if __name__ == "__main__":
"""


@jitney.jit
def double(x):
    return 2 * x


def test_an_importable_function_goes_by_name():
    assert pickle.loads(pickle.dumps(double)) is double


def test_a_closure_goes_by_value():
    offset = 3
    inner = jitney.jit(wrap=True)(lambda x: double(1) * x + offset)
    copy = pickle.loads(need_module("cloudpickle").dumps(inner))
    assert (copy is not inner, copy(2**62)) == (True, 3 - 2**63)


def test_multiprocessing_and_joblib(tmp_path):
    need_module("joblib")
    main = """
        import joblib, multiprocessing, pickle
        print(work(1), pickle.loads(pickle.dumps(work)) is work)
        for method in ("fork", "spawn"):
            with multiprocessing.get_context(method).Pool(1) as pool:
                print(pool.map(work, [2, 3]))
        print(joblib.Parallel(2)(joblib.delayed(work)(n) for n in [2, 3]))
    """
    assert run_script(tmp_path, PROGRAM + main).split("\n") == ["2 True", *["[4, 7]"] * 3]


def test_ipython(tmp_path):
    """A cell has no file, so the source must travel with the function."""
    need_module("IPython")
    need_module("cloudpickle")
    source = """
        import cloudpickle, subprocess, sys
        from IPython.core.interactiveshell import InteractiveShell

        shell = InteractiveShell.instance()
        for cell in (
            "import jitney\\ndef helper(x):\\n    return x + 1",
            "@jitney.jit\\ndef work(x):\\n    return helper(x) * 2\\nprint(work(1))",
            "def helper(x):\\n    return x + 2\\nprint(work(1))",
            "@jitney.jit(cache=True)\\ndef work(x):\\n    return helper(x) * 3\\nprint(work(1))",
        ):
            shell.run_cell(cell, store_history=True).raise_error()
        sys.stdout.flush()
        receiver = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(2.0))"
        subprocess.run([sys.executable, "-c", receiver], input=cloudpickle.dumps(shell.user_ns["work"]), check=True)
    """
    assert run_script(tmp_path, source, IPYTHONDIR=str(tmp_path)).split() == ["4", "6", "9", "12.0"]


def test_dask(tmp_path):
    need_module("distributed")
    source = (ROOT / "examples" / "dask_primes.py").read_text()
    assert run_script(tmp_path, source, "100000") == "9592 primes below 100000"
