"""The options that change what code a function becomes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from jitney.frontend.python.types import Number


class Options:
    __slots__ = (
        "fastmath", "wrap", "boundscheck", "parallel", "synchronized", "error_model", "inline", "locals",
        "result", "key",
    )  # fmt: skip

    def __init__(
        self,
        fastmath: int = 0,
        wrap: bool = False,
        boundscheck: bool = True,
        parallel: bool = False,
        synchronized: bool = False,
        error_model: str = "python",
        inline: str = "",
        locals: Mapping[str, Number] | None = None,
        result: Number | None = None,
    ) -> None:
        self.fastmath = fastmath  # bits of `ir.flags`
        self.wrap = wrap
        self.boundscheck = boundscheck
        self.parallel = parallel
        self.synchronized = synchronized
        self.error_model = error_model  # "python", or "numpy" for division by zero without an exception
        self.inline = inline  # "always", "never", or "" to let the optimizer choose
        self.locals = dict(locals or {})  # the declared types of local variables
        self.result = result  # the declared type of the result
        declared = (*[(name, type.name) for name, type in self.locals.items()], result and result.name)
        # Equal for equal options, and made of plain data.
        self.key = (fastmath, wrap, boundscheck, parallel, synchronized, error_model, inline, declared)

    def inherited(self) -> Options:
        """The options of an undecorated function that this one calls."""
        return Options(self.fastmath, self.wrap, self.boundscheck, error_model=self.error_model)
