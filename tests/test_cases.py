"""Every program in tests/cases/llvm prints under `jitney run` what clang's own build of it prints.

Each runs in a fork of this process, which spares it the compiler's start-up.
"""

import functools
import os
import signal
import sys
import traceback

import pytest

from jitney.cli.main import main
from tests.support.objects import EMULATOR
from tests.support.oracles import ROOT, run_jitney, run_tool

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

CASES = sorted(path for path in (ROOT / "tests/cases/llvm").iterdir() if path.suffix in (".c", ".cpp", ".ll"))
SECONDS = 120
# clang's flags, then jitney's.
WAYS = {
    "lazy": ("-O2 -S", ""),
    "lazy-bitcode": ("-O0 -c", ""),
    "module": ("-O2 -c", "--jit-kind=mcjit -O1"),
    "remote": ("-O0 -S", "--remote -O0"),
    "interpreter": ("-O2 -S", "--force-interpreter"),
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")

    @functools.cache
    def build(case, flags):
        output = folder / (case.stem + flags.replace(" ", ""))
        run_tool(
            "clang++-19" if case.suffix == ".cpp" else "clang-19", "-w", case, *flags.split(), "-o", output
        )
        return output

    return build


@pytest.fixture(scope="module", autouse=True)
def warm_compiler(build):
    for flags in ("-emit-llvm -O2 -S", "-emit-llvm -O2 -c"):
        assert main(["compile", str(build(CASES[1], flags)), "--filetype=obj", "-o", os.devnull]) == 0


def run_in_fork(arguments, folder):
    """The exit status, standard output and standard error of `jitney run`."""
    if EMULATOR:  # qemu aborts when a forked child starts a thread
        result = run_jitney("run", *arguments)
        return result.returncode, result.stdout, result.stderr.decode(errors="replace")
    paths = {1: folder / "stdout", 2: folder / "stderr"}
    child = os.fork()
    if not child:
        try:
            for number, path in paths.items():
                os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
            sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
            signal.alarm(SECONDS)
            os._exit(main(["run", *arguments]))
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status, paths[1].read_bytes(), paths[2].read_text(errors="replace")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, way, build, tmp_path):
    if (case.name, way) == ("tail_calls.c", "interpreter"):
        pytest.skip("takes minutes")
    clang_flags, flags = WAYS[way]
    if case.suffix == ".ll":
        module = case if "-S" in clang_flags else build(case, "-emit-llvm -O0 -c")
    else:
        module = build(case, f"-emit-llvm {clang_flags}")
    expected = run_tool(*EMULATOR, str(build(case, "-O0 -lm -lpthread")))
    status, output, errors = run_in_fork([*flags.split(), str(module)], tmp_path)
    if way == "interpreter" and status == 1 and "the interpreter cannot" in errors:
        pytest.skip(errors.partition("the interpreter ")[2].splitlines()[0])
    assert (status, output) == (0, expected), errors
