"""Outside tools that tests compare against."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def missing(what):
    """Skip the test for want of an oracle. In CI every oracle must be there."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed; add it to .ci/run")
    pytest.skip(f"{what} is not installed")


def need(tool):
    """The path of a program."""
    return shutil.which(tool) or missing(tool)


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return missing(name)


def run_tool(tool, *arguments, stdin=b""):
    """The standard output of a program that must succeed."""
    result = subprocess.run([need(tool), *map(str, arguments)], input=stdin, capture_output=True, timeout=300)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout


def run_jitney(*arguments, stdin=b"", **options):
    """Run jitney's command line in a child process."""
    command = [sys.executable, "-m", "jitney", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=300, **options)
