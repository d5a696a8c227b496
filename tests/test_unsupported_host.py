"""On a host that jitney does not support, running code is one clear error and the cross tools still work."""

import subprocess
import sys

from tests.support.oracles import ROOT

ON_ANOTHER_PROCESSOR = """
import os, sys
os.uname = lambda real=os.uname(): os.uname_result((*real[:4], "riscv64"))
from jitney.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def run_elsewhere(*arguments):
    command = [sys.executable, "-c", ON_ANOTHER_PROCESSOR, *arguments, ROOT / "examples/queens.ll"]
    return subprocess.run(command, capture_output=True, text=True)


def test_running_is_refused():
    result = run_elsewhere("run")
    assert result.returncode == 1
    assert "cannot run code on linux on riscv64" in result.stderr
    assert "Traceback" not in result.stderr


def test_cross_compiling_works():
    result = run_elsewhere("compile", "--mtriple=aarch64-linux-gnu")
    assert result.returncode == 0, result.stderr
    assert "\tbl\tprintf" in result.stdout


def test_jit_on_another_system():
    program = "import os, sys, jitney; sys.platform = 'win32'; del os.sysconf; jitney.jit(lambda: 0)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "CompileError: jitney cannot run code on win32" in result.stderr
