"""The fuzzers. Each is a function of a seed that returns a report of what went wrong, or nothing."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class Inconclusive(Exception):
    """The oracle has no answer for this seed."""


def save(name, data):
    """Keep the input behind a finding. Returns its path."""
    folder = ROOT / "build" / "fuzz"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)
    return folder / name
