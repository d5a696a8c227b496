import os
import pty
import subprocess
import sys

import pytest

import jitney
from jitney.cli.flags import Parser
from jitney.cli.main import COMMANDS, main
from jitney.engine.cache import FolderCache, make_key


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, capsys):
    assert main([command, "--help"]) == 0
    assert f"jitney {command}" in capsys.readouterr().out.lower().partition("example")[2]


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"jitney {jitney.__version__}\n"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "usage: jitney COMMAND"),
        (["rnu"], 2, "did you mean `jitney run`"),
        (["objdump", "-d"], 2, "FILE"),
        (["run", "--fast", "x.ll"], 2, "--fast"),
        (["run", "-O9", "x.ll"], 2, "-O"),
        (["run", "-mattr", "-sse2,-neon", "x.ll"], 1, "cannot compile for"),
        (["opt", "no such.ll"], 1, "jitney: error: no such.ll: cannot read the file"),
    ],
)
def test_mistakes(words, status, message, capsys):
    assert main(words) == status
    output = capsys.readouterr()
    assert message in output.err and "\x1b" not in output.err and not output.out


@pytest.mark.parametrize("flags", ["-mcpu=a -O1", "--mcpu a --O1", "-mcpu a -O=1"])
def test_one_dash_or_two(flags):
    parser = Parser("test", "")
    parser.add_cpu()
    parser.add_level()
    parser.add_input("a file")
    parser.add_argument("arguments", nargs="...")
    options = parser.parse([*flags.split(), "-", "--", "-mcpu=b", "--help"])
    assert vars(options) == {
        "mcpu": "a", "mattr": [], "level": 1, "file": "-", "arguments": ["--", "-mcpu=b", "--help"]
    }  # fmt: skip


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run(
        [sys.executable, "-m", "jitney", "--help"], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


def test_cache_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("JITNEY_CACHE_DIR", str(tmp_path))
    FolderCache(tmp_path).put(make_key("a"), bytes(3000))
    assert [main(["cache"]), main(["cache", "clear"]), main(["cache"])] == [0, 0, 0]
    expected = ["1 entry, 3 kB", "removed 1 entry, 3 kB", "0 entries, 0 kB"]
    assert capsys.readouterr().out.splitlines() == [f"{tmp_path}: {line}" for line in expected]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("--version >&-", 0, ""),
        ("--version >/dev/full", 1, "jitney: error: No space left on device\n"),
        ("opt a.ll >&-", 1, "jitney: error: <stdout>: cannot write the file: it is closed\n"),
        ("opt a.ll -o new/", 1, "jitney: error: new/: cannot write the file: Is a directory\n"),
        ("opt a.ll -o /dev/stdout >>a.ll && grep -c ret a.ll >&2", 0, "2\n"),
    ],
)
def test_awkward_outputs(line, status, message, tmp_path):
    (tmp_path / "a.ll").write_text("define void @f() { ret void }\n")
    command = ["sh", "-c", f'"$0" -m jitney {line}', sys.executable]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (status, message)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compile", "no input file"),
        ("compile -filetype=obj a.ll", "not for a terminal"),
        ("explain a.ll", "with -o"),
    ],
)
def test_a_terminal_is_not_taken_for_a_file(line, message, tmp_path, monkeypatch, capsys):
    (tmp_path / "a.ll").write_text("define void @f() { ret void }\n")
    controller, terminal = pty.openpty()
    with open(controller), open(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setattr(sys, "stdin", stream)
        patch.setattr(sys, "stdout", stream)
        assert main(line.split()) == 1
    assert message in capsys.readouterr().err


def test_a_misspelled_flag_gets_a_suggestion(capsys):
    assert main(["run", "-stat", "a.ll"]) == 2
    assert "did you mean --stats?" in capsys.readouterr().err


COUNT_BITS = """target triple = "x86_64-unknown-linux-gnu"
@llvm.used = appending global [1 x ptr] [ptr @kept]
@kept = internal global i8 1
@dropped = internal global i8 2
define i32 @f(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  %n = call i32 @llvm.ctpop.i32(i32 %y)
  ret i32 %n }"""


@pytest.mark.parametrize(
    ("line", "present", "absent"),
    [
        ("compile -relocation-model=pic", "kept:", "dropped:"),
        ("compile -march=x86-64 -mattr=popcnt", "popcntl", "shr"),
        ("compile -mcpu=haswell -mattr -popcnt", "shr", "popcnt"),
        ("compile -mattr=+popcnt -x86-asm-syntax=intel", "eax, edi", "%"),
        ("opt -passes=default<O2>", "@llvm.used", "alloca"),
        ("opt -passes=default<O0> -mattr=+novel", "+novel is ignored", "error"),
    ],
)
def test_the_flags_of_llvm(line, present, absent, tmp_path, capfd):
    (tmp_path / "a.ll").write_text(COUNT_BITS)
    assert main([*line.split(), str(tmp_path / "a.ll")]) == 0
    output = "".join(capfd.readouterr())
    assert present in output and absent not in output
