"""Where AAPCS64 puts arguments ("Parameter passing rules", and its appendix on `va_list`), for the interpreter.

A variadic function saves the integer registers, and then the float ones at 16 bytes each. Places are offsets
into that block.
"""

from __future__ import annotations

from struct import Struct

INTEGER_REGISTERS, FLOAT_REGISTERS = 8, 8
ALIGNS_PAIRS = True  # whether an integer of two registers begins at an even one
KEEPS_ORDER = True  # whether, once an argument finds no room in registers, none of its kind uses one
KEEPS_ARRAYS_WHOLE = True  # whether an array goes all in registers or all on the stack
HAS_RESULT_REGISTER = True  # whether `sret` uses a register that no argument does

_LIST = Struct("<QQQii")  # __stack, __gr_top, __vr_top, __gr_offs, __vr_offs
LIST_SIZE = _LIST.size
_INTEGERS_END = 8 * INTEGER_REGISTERS
_FLOATS_END = _INTEGERS_END + 16 * FLOAT_REGISTERS


def pack_list(block: int, integer: int, float: int, stack: int) -> bytes:
    """A `va_list`, from the block's address, the places of the next registers, and the next stack address."""
    tops = block + _INTEGERS_END, block + _FLOATS_END
    return _LIST.pack(stack, *tops, integer - _INTEGERS_END, float - _FLOATS_END)


def unpack_list(data: bytes) -> tuple[int, int, int, int]:
    stack, integers_top, _, integer, float = _LIST.unpack(data)
    return integers_top - _INTEGERS_END, integer + _INTEGERS_END, float + _FLOATS_END, stack
