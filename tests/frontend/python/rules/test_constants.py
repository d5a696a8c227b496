"""Enums and other objects that are compiled in."""

import enum
import math

import numpy as np

from tests.frontend.python.compare import agrees, refused


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


class Cell(enum.IntEnum):
    EMPTY = 4


class Color(enum.StrEnum):
    RED = "r"
    BLUE = "b"

    def title(self):
        return "a colour"


class Side(enum.Enum):
    LEFT = 1


class Backlog(list):
    pass


VOWELS = frozenset("aeiou")
QUEUE = Backlog()


@agrees((0,), (1,))
def test_members_keep_their_class(k):
    both = Access.READ | Access.WRITE
    return both, ~Access.READ, Access.READ in both, Color.RED if k else Color.BLUE


@agrees()
def test_an_int_enum_is_an_int():
    return -Cell.EMPTY, np.full(2, Cell.EMPTY), math.hypot(Cell.EMPTY, 3)


@agrees(((1,),), ([1],), (1,), ("a",), (None,))
def test_values_of_different_kinds_are_unequal(x):
    return x == None, x != "a", x == Side.LEFT, x == 1  # noqa: E711


@agrees(("a",), ("b",))
def test_searching_a_frozenset(letter):
    return letter in VOWELS


@refused("cannot look into this Backlog")
def test_the_truth_of_what_may_change():
    return 1 if QUEUE else 0  # here


@agrees((Side.LEFT,), (Cell.EMPTY,), (Color.RED,), (Color.BLUE,), (Access.READ | Access.WRITE,))
def test_a_member_as_an_argument(member):
    return member, member is Side.LEFT, member == 4, member == "r", member.value, member.name


@agrees(([Color.RED, Color.BLUE, Color.RED], (Cell.EMPTY, 2)))
def test_members_inside_arguments(colors, pair):
    colors.append(Color.BLUE)
    return sum(1 for color in colors if color is Color.RED), pair[0] + pair[1]


@agrees((Color.RED,))
def test_a_string_member_has_its_own_methods_and_those_of_str(color):
    return color.title(), color.startswith("r"), len(color)
