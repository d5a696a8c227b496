"""The table of rewrite rules.

A rule is a small named function, filed under an opcode and the opcodes of the first two operands:

    @rule(SHL, SHL, CONST)
    def merge_shifts(build, value, inner, amount): ...

It gets the instruction and those operands. It returns None if it does not apply; otherwise a replacement,
which it may make with `build`, or the instruction itself if it changed that in place. Every rule moves
toward a canonical form, so rewriting ends. Rules for one instruction are tried in the order written.

The operands are in canonical form already: in particular a constant is on the right of anything that
commutes. A rule sees scalar results only, unless it says `vectors=True`. No rule looks inside a phi, so
front ends can fold while their loops are still open.
"""

from __future__ import annotations

from jitney.ir.ops import Op
from jitney.ir.types import I1
from jitney.ir.values import constant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.ir.builder import Builder
    from jitney.ir.values import Value

    Rule = Callable[[Builder, Value, Value, Value], "Value | None"]
    Pattern = Op | tuple[Op, ...] | None
    Shape = tuple[Op, Op, Op, bool]

ANY = None
ONLY = 2  # for `vectors`: not scalars
GONE = constant(I1, 1)  # the replacement for an instruction that has no result and is not needed

_MODULES = (
    "general", "arithmetic", "bits", "comparisons", "choices", "conversions",
    "floats", "memory", "calls", "managed", "members",
)  # fmt: skip
_filed: dict[Op, list[tuple[Pattern, Pattern, int, Rule]]] = {}

# The rules for each (opcode, first operand's, second operand's, is a vector) met so far
RULES_BY_SHAPE: dict[Shape, tuple[Rule, ...]] = {}


def rule(
    op: Op | tuple[Op, ...], first: Pattern = ANY, second: Pattern = ANY, vectors: int = False
) -> Callable[[Rule], Rule]:
    """File a rule. An instruction with one operand has it as its second too."""

    def file(function: Rule) -> Rule:
        for each in (op,) if isinstance(op, Op) else op:
            _filed.setdefault(each, []).append((first, second, vectors, function))
        return function

    return file


def _matches(pattern: Pattern, op: Op) -> bool:
    return pattern is ANY or pattern is op or (isinstance(pattern, tuple) and op in pattern)


def find_rules(shape: Shape) -> tuple[Rule, ...]:
    from jitney.opt.morph.rules.general import universal_rules

    if not RULES_BY_SHAPE:  # the first time
        for module in _MODULES:
            __import__(f"{__name__}.{module}")
    op, first_op, second_op, is_vector = shape
    found = universal_rules(op, first_op, second_op)
    for first, second, vectors, function in _filed.get(op, ()):
        if (
            _matches(first, first_op)
            and _matches(second, second_op)
            and (vectors if is_vector else vectors != ONLY)
        ):
            found.append(function)
    rules = RULES_BY_SHAPE[shape] = tuple(dict.fromkeys(found))
    return rules
