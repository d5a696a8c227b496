"""A fresh process beside Numba's: the time to import, compile and get a first result, and the memory that it adds.

NumPy is imported before the clock starts. jitney runs from a copy that is laid out as pip would install it, since
in a checkout every cache lookup first checks each source file for changes.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import jitney

PROGRAM = """
import importlib, sys, time
import numpy as np

def peak_kilobytes():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])

grid = np.ones((32, 32))
memory, start = peak_kilobytes(), time.perf_counter()
peer = importlib.import_module(sys.argv[1])

@peer.njit(cache=sys.argv[2] == "cache")
def smooth(a):
    b = np.zeros(a.shape)
    for i in range(1, a.shape[0] - 1):
        for j in range(1, a.shape[1] - 1):
            b[i, j] = 0.25 * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])
    return b

assert smooth(grid)[1, 1] == 1.0
print(time.perf_counter() - start, peak_kilobytes() - memory)
"""


def least(folder, mode, repeats=9):
    """For jitney and for Numba, the least seconds and kilobytes. The first run of each fills its cache."""
    environment = os.environ | {"JITNEY_CACHE_DIR": str(folder), "NUMBA_CACHE_DIR": str(folder)}
    environment["PYTHONPATH"] = str(folder / "site-packages")
    runs = {"jitney": [], "numba": []}
    for _ in range(1 + repeats):
        for peer, results in runs.items():
            command = [sys.executable, folder / "first_result.py", peer, mode]
            results.append([*map(float, subprocess.check_output(command, env=environment).split())])
    return [[min(column) for column in zip(*results[1:])] for results in runs.values()]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "first_result.py").write_text(PROGRAM)
        installed = shutil.copytree(Path(jitney.__file__).parent, folder / "site-packages" / "jitney")
        compileall.compile_dir(installed, quiet=1)
        cold, warm = least(folder, "fresh"), least(folder, "cache")
    print(f"{'':32}{'jitney':>9}{'Numba':>9}{'/ Numba':>9}")
    for label, (ours, theirs), index, unit in (
        ("first result, ms", cold, 0, 1e3),
        ("with a warm cache, ms", warm, 0, 1e3),
        ("peak memory added, MB", cold, 1, 1 / 1024),
    ):
        print(
            f"{label:32}{ours[index] * unit:9.1f}{theirs[index] * unit:9.1f}{ours[index] / theirs[index]:9.3f}"
        )


if __name__ == "__main__":
    main()
