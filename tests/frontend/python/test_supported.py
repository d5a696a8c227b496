"""The manual lists what the registry has. Run this file as a module to bring the list up to date."""

import textwrap
from collections import defaultdict

from jitney.frontend.python import registry
from tests.support.oracles import ROOT

PAGE = ROOT / "docs" / "python.md"
MARK = "test_supported`. -->\n"
TITLES = {
    "builtins": "Built-in functions", "Array": "Arrays", "Buffer": "Buffers", "Number": "Numbers", "DType": "Dtypes",
    "List": "Lists", "Deque": "Deques", "Dict": "Dicts", "Set": "Sets", "Tuple": "Tuples", "str": "Strings",
    "Generator": "`numpy.random.Generator`",
}  # fmt: skip


def listing():
    names = defaultdict(set)
    for key in registry.all_keys():
        prefix, _, name = key.replace(":", ".").rpartition(".")
        if not name.startswith("__") and prefix != "numba" and (prefix.islower() or prefix in TITLES):
            names[prefix].add(name)
    paragraphs = [
        f"**{TITLES.get(prefix, f'`{prefix}`')}:** " + " ".join(f"`{name}`" for name in sorted(names[prefix]))
        for prefix in sorted(
            names, key=lambda prefix: (prefix != "builtins", prefix in TITLES, prefix.lower())
        )
    ]
    return "".join(f"\n{textwrap.fill(paragraph, 110)}\n" for paragraph in paragraphs)


def test_the_manual_lists_the_registry():
    assert PAGE.read_text("utf-8").partition(MARK)[2] == listing(), f"run python -m {__spec__.name}"


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").partition(MARK)[0] + MARK + listing(), "utf-8")
