"""The part of the assembly parser that a target supplies."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from jitney.mc.operands import Operands, Register
    from jitney.mc.parsing.tokens import Tokens
    from jitney.mc.streamer import Streamer


class Reader:
    comment = "#"
    word_size = 4  # of `.word`
    align_is_exponent = True  # whether `.align 4` means 16 bytes

    def modifiers(self) -> Mapping[str, str]:
        """What may follow a symbol and an `@`, by its lower-case spelling."""
        return {}

    def instruction(self, tokens: Tokens) -> list[tuple[str, Operands]]:
        """Read a statement as the instructions to emit: one, unless it is short for several."""
        raise NotImplementedError

    def register(self, tokens: Tokens) -> Register | None:
        """Read a register, if one comes next."""
        raise NotImplementedError

    def name_register(self, name: str, tokens: Tokens) -> bool:
        """If the value of an assignment is a register, read it into the scope's names, and say so."""
        return False

    def directive(self, name: str, tokens: Tokens, streamer: Streamer) -> bool:
        """Read the rest of a directive if the target has one of that name, and say whether it has."""
        return False
