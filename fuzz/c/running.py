"""Compares `jitney run` with clang's native program, for the fuzzers that start from C."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile

from fuzz.isolation import Failure, isolated
from jitney.cli.main import main as jitney_main


def clangs():
    """JITNEY_CLANGS lists more, such as conda-forge's clang 22, separated as PATH is."""
    names = ["clang-14", "clang-19", "clang-22", *os.environ.get("JITNEY_CLANGS", "").split(os.pathsep)]
    return list(dict.fromkeys(filter(None, map(shutil.which, filter(None, names)))))


def compile_with(clang, *arguments):
    subprocess.run([clang, "-w", *map(str, arguments)], check=True)


def native_output(command, seconds):
    """None if it fails or takes too long."""
    try:
        result = subprocess.run(command, capture_output=True, timeout=seconds, stdin=subprocess.DEVNULL)
    except subprocess.TimeoutExpired:
        return None
    return result.stdout if result.returncode == 0 else None


def difference(arguments, expected, stress="", seconds=120):
    """What is wrong with `jitney run` on these arguments, or nothing. A fork saves starting Python again."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:

        def run():
            os.dup2(output.fileno(), 1)
            os.dup2(errors.fileno(), 2)
            os.environ["JITNEY_STRESS"] = stress
            status = jitney_main(["run", *map(str, arguments)])
            sys.stderr.flush()
            os._exit(status)

        sys.stdout.flush()
        gc.freeze()
        ending = isolated(run, seconds=seconds)
        output.seek(0)
        errors.seek(0)
        if ending != Failure("exited with status 0"):
            return f"{ending}\n{errors.read().decode(errors='replace')[-600:]}".rstrip()
        return "" if output.read() == expected else "wrong output"
