"""Lists, tuples and ranges as the arguments of routines that are written for arrays.

These entries are tried last. They make arrays of such arguments, as NumPy does, and call the function again.
"""

from __future__ import annotations

from jitney.frontend.python.library.arrays import fusion
from jitney.frontend.python.registry import emitter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.values import Typed

# The first parameters, with "_" for one that is not an array, and the functions that have them
_FUNCTIONS = {
    "a": """argpartition argwhere diff flatnonzero median nanargmax nanargmin nancumprod nancumsum nanmax nanmean
        nanmedian nanmin nanprod nanstd nansum nanvar nonzero partition ptp roll std take trace var
        linalg.cholesky linalg.det linalg.eig linalg.eigh linalg.eigvals linalg.eigvalsh linalg.inv linalg.pinv
        linalg.qr linalg.slogdet linalg.svd""",
    "a b": "cross dot inner kron matmul outer vdot linalg.lstsq linalg.solve",
    "a q": "nanpercentile nanquantile percentile quantile",
    "a v": "convolve correlate",
    "a bins": "histogram",
    "a _ _ p": "random.choice",
    "a _ weights": "average",
    "A": "tile",
    "alpha": "random.dirichlet",
    "_ pvals": "random.multinomial",
    "ar": "unique",
    "ar1 ar2": "intersect1d setdiff1d setxor1d union1d",
    "arr obj": "delete",
    "condition": "where",
    "element test_elements": "isin",
    "m": "tril triu",
    "p x": "polyval",
    "v": "diag",
    "x": "nan_to_num linalg.norm",
    "x bins": "digitize",
    "x weights": "bincount",
    "x xp fp": "interp",
    "x y": "meshgrid",
    "y x": "trapezoid",
}


def _register(key: str, parameters: list[str]) -> None:
    @emitter(key)
    def with_arrays(cx: Context, /, *arguments: Typed, **keywords: Typed) -> Any:
        given: dict[Any, Typed] = {**dict(enumerate(arguments)), **keywords}
        places = [
            place for position, name in enumerate(parameters) if name != "_" for place in (position, name)
        ]
        sequences = [place for place in places if place in given and fusion.is_sequence(given[place].type)]
        if not sequences:
            return NotImplemented
        for place in sequences:
            given[place] = cx.call("numpy.asarray", given[place])
        return cx.call(key, *[given.pop(position) for position in range(len(arguments))], **given)


for _parameters, _names in _FUNCTIONS.items():
    for _name in _names.split():
        _register(f"numpy.{_name}", _parameters.split())
_register("Generator.choice", ["_", "a", "_", "_", "p"])
