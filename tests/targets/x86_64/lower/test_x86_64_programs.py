"""Programs that only x86-64 can run print what clang's build of the same IR prints."""

import subprocess
from pathlib import Path

import pytest

from tests.support.oracles import run_jitney, run_tool

pytestmark = pytest.mark.x86_host


@pytest.mark.parametrize(
    ("name", "level", "cpu", "stress"),
    [
        ("assembly.c", "-O2", "native", "verify"),
        ("environment.c", "-O2", "x86-64", "verify"),
        ("extended.c", "-O2", "native", "verify"),
        ("extended.c", "-O1", "x86-64", "verify,registers"),
    ],
)
def test_program(name, level, cpu, stress, tmp_path, monkeypatch):
    module, program = tmp_path / "program.ll", tmp_path / "program"
    source = Path(__file__).parent / name
    run_tool("clang-19", "-w", level, "-fno-math-errno", "-S", "-emit-llvm", source, "-o", module)
    run_tool("clang-19", "-w", level, module, "-lm", "-o", program)
    monkeypatch.setenv("JITNEY_STRESS", stress)
    result = run_jitney("run", level, f"--mcpu={cpu}", module)
    assert result.returncode == 0, result.stderr.decode()
    assert result.stdout == subprocess.run([program], capture_output=True, check=True).stdout
