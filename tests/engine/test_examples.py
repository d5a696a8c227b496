import io
import runpy

import pytest

from tests.support.oracles import ROOT

SESSION = """
fib(n) = n if n < 2 else fib(n - 1) + fib(n - 2)
fib(20)
area(r) = pi() * r * r
area(2)
pi() = 3
area(2)
pi() = 4 * atan(1)
area(2) == 4 * pi()
area(1, 2)
area(2)
"""


def run(name, capsys):
    runpy.run_path(str(ROOT / "examples/embedding" / name), run_name="__main__")
    return capsys.readouterr().out.splitlines()


@pytest.mark.x86_host
def test_raw_bytes(capsys):
    assert run("raw_bytes.py", capsys) == ["9"]


def test_sum(capsys):
    assert run("sum.py", capsys) == ["sum(4, 5) = 9", "sum(9, 6) = 15"]


def test_memory_manager(capsys):
    assert run("memory_manager.py", capsys) == [
        "2.0",
        "refused: undefined symbol 'getpid', used by 'f'",
        "over budget: .bss wants 1000000 bytes",
        "10000 bytes left",
    ]


def test_repl(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(SESSION.lstrip()))
    assert run("repl.py", capsys) == [
        "6765",
        "error: undefined symbol 'pi', used by 'area'",
        "12",
        "1",
        "error: area takes 1 arguments, not 2",
        "12.5664",
    ]
