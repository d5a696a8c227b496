"""What was said to the decorator, checked."""

from __future__ import annotations

from jitney.frontend.python.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from jitney.dispatch.signatures import Signature
    from jitney.engine.cache import Store

_SWITCHES = ("wrap", "cache", "nogil", "parallel", "synchronized")
_KNOWN = (*_SWITCHES, "fastmath", "boundscheck", "opt", "error_model", "inline", "locals")
# Numba's, with nothing to choose here
_IGNORED = ("nopython", "debug", "looplift", "forceinline", "no_cpython_wrapper", "no_cfunc_wrapper")


class Settings:
    __slots__ = ("given", "options", "signatures", "cache", "nogil", "level")

    def __init__(self, signatures: object, given: Mapping[str, Any]) -> None:
        self.given = signatures, dict(given)
        for name in given:
            if name not in _KNOWN and name not in _IGNORED and (name != "forceobj" or given[name]):
                raise TypeError(f"jitney has no option {name!r}; its options are {', '.join(sorted(_KNOWN))}")
        wrap, self.cache, self.nogil, parallel, synchronized = (bool(given.get(name)) for name in _SWITCHES)
        self.level = int(_choice(given, "opt", 2, 0, 1, 3))
        always_inlines = _choice(given, "inline", "never", "always", False, True) in ("always", True)
        self.signatures: list[Signature] = []
        declared, result = {}, None
        if signatures is not None or given.get("locals"):
            from jitney.dispatch.signatures import common_result, declared_locals, parse_signatures

            self.signatures = parse_signatures(signatures) if signatures is not None else []
            declared, result = declared_locals(given.get("locals") or {}), common_result(self.signatures)
        self.options = Options(
            fastmath=_fast_math(given.get("fastmath", False)),
            wrap=wrap,
            boundscheck=given.get("boundscheck") is None or bool(given["boundscheck"]),
            parallel=parallel,
            synchronized=synchronized,
            error_model=_choice(given, "error_model", "python", "numpy"),
            inline="always" if always_inlines else "",  # Numba's "never" leaves LLVM free to inline
            locals=declared,
            result=result,  # for compiled callers, which do not choose a signature
        )

    def open_store(self) -> Store | None:
        if not self.cache:
            return None
        from jitney.engine.cache import FolderCache, default_folder

        return FolderCache(default_folder())

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Settings, self.given


def _choice(given: Mapping[str, Any], name: str, *allowed: object) -> Any:
    """The first of `allowed` is the default."""
    value = given.get(name, allowed[0])
    if value not in allowed:
        raise ValueError(f"{name}={value!r} is not one of {', '.join(sorted(map(repr, allowed)))}")
    return value


def _fast_math(value: Any) -> int:
    """The IR's flags for a switch, one name, a set of names, or a dict from names to switches."""
    if not value:
        return 0
    from jitney.ir import flags

    if isinstance(value, int):
        return flags.FAST
    known = {
        "fast": flags.FAST, "nnan": flags.NO_NANS, "ninf": flags.NO_INFINITIES, "nsz": flags.NO_SIGNED_ZEROS,
        "arcp": flags.RECIPROCAL, "contract": flags.CONTRACT, "afn": flags.APPROXIMATE,
        "reassoc": flags.REASSOCIATE,
    }  # fmt: skip
    bits = 0
    for name in [value] if isinstance(value, str) else value:
        if name not in known:
            raise ValueError(f"{name!r} is not a fastmath flag; they are {', '.join(known)}")
        if not isinstance(value, dict) or value[name]:
            bits |= known[name]
    return bits
