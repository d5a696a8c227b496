"""Where System V's C convention puts arguments (psABI, 3.2.3 and 3.5.7), for the interpreter.

A variadic function saves the integer registers, and then the float ones at 16 bytes each. Places are offsets
into that block.
"""

from __future__ import annotations

from struct import Struct

INTEGER_REGISTERS, FLOAT_REGISTERS = 6, 8
ALIGNS_PAIRS = False  # whether an integer of two registers begins at an even one
KEEPS_ORDER = False  # whether, once an argument finds no room in registers, none of its kind uses one
KEEPS_ARRAYS_WHOLE = False  # whether an array goes all in registers or all on the stack
HAS_RESULT_REGISTER = False  # whether `sret` uses a register that no argument does

_LIST = Struct("<IIQQ")  # gp_offset, fp_offset, overflow_arg_area, reg_save_area
LIST_SIZE = _LIST.size


def pack_list(block: int, integer: int, float: int, stack: int) -> bytes:
    """A `va_list`, from the block's address, the places of the next registers, and the next stack address."""
    return _LIST.pack(integer, float, stack, block)


def unpack_list(data: bytes) -> tuple[int, int, int, int]:
    integer, float, stack, block = _LIST.unpack(data)
    return block, integer, float, stack
