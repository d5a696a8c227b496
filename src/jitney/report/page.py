"""Put records, style and script into one page that needs nothing else.

Users' text reaches the page only as JSON, and the script shows it only through `textContent`.
"""

from __future__ import annotations

import html
import json
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.report.record import Record


def render(title: str, records: list[Record]) -> str:
    assets = files("jitney.report")
    data = json.dumps({"title": title, "functions": records}, separators=(",", ":")).replace("<", "\\u003c")
    head, middle, between, tail = assets.joinpath("page.html").read_text("utf-8").split("/*INSERT*/")
    style, script = (assets.joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    return head + style + middle + data + between + script + tail


class Explanation(str):
    """What `f.explain()` gives: the remarks as text, which a notebook shows as the whole page."""

    __slots__ = ("_title", "_record")
    _title: str
    _record: Callable[[], list[Record]]

    def __new__(cls, text: str, title: str, record: Callable[[], list[Record]]) -> Explanation:
        made = super().__new__(cls, text)
        made._title, made._record = title, record
        return made

    def __repr__(self) -> str:
        return str(self)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def records(self) -> list[Record]:
        return self._record()

    def html(self) -> str:
        """The page that `jitney explain` would write."""
        return render(self._title, self.records())

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" style="width:100%;height:640px;border:0"'
        return f'<iframe title="jitney explain" {frame} srcdoc="{html.escape(self.html())}"></iframe>'
