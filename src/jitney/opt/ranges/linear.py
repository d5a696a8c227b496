"""Linear expressions over SSA values: `3*i - n + 2`. The values in one are its atoms."""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import DISJOINT, NON_NEGATIVE, NSW
from jitney.ir.types import I64
from jitney.ir.values import constant, signed_constant
from jitney.opt.operations import constant_factor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.builder import Builder
    from jitney.ir.values import Value
    from jitney.opt.ranges.intervals import Bounds, Interval

    Key = frozenset[tuple[Value, int]]


class Linear:
    """Never changed once made. No coefficient is zero."""

    __slots__ = ("terms", "offset")

    def __init__(self, terms: dict[Value, int], offset: int = 0) -> None:
        self.terms = terms
        self.offset = offset

    def plus(self, other: Linear, factor: int = 1) -> Linear:
        """This, plus `factor` times the other."""
        terms = self.terms
        if other.terms:
            terms = terms.copy()
            for atom, coefficient in other.terms.items():
                total = terms.get(atom, 0) + coefficient * factor
                if total:
                    terms[atom] = total
                else:
                    terms.pop(atom, None)
        return Linear(terms, self.offset + other.offset * factor)

    def minus(self, other: Linear) -> Linear:
        return self.plus(other, -1)

    def shifted(self, amount: int) -> Linear:
        return Linear(self.terms, self.offset + amount)

    def times(self, factor: int) -> Linear:
        return ZERO.plus(self, factor)

    def is_zero(self) -> bool:
        return not self.terms and not self.offset

    def key(self) -> Key:
        """Equal for expressions that differ by a constant."""
        return frozenset(self.terms.items())

    def interval(self, bounds: Bounds) -> Interval:
        low = high = self.offset
        for atom, coefficient in self.terms.items():
            least, most = bounds(atom)
            if coefficient < 0:
                least, most = most, least
            low += coefficient * least
            high += coefficient * most
        return low, high

    def emit(self, build: Builder) -> Value:
        """Compute it in 64 bits, which may wrap. With a pointer among its atoms the result is a pointer."""
        pointer = total = None
        for atom, coefficient in sorted(self.terms.items(), key=lambda term: term[1] < 0):
            if atom.type.is_ptr and coefficient == 1 and pointer is None:
                pointer = atom
                continue
            term = build.ptrtoint(atom) if atom.type.is_ptr else build.sext(atom, I64)
            if total is None:
                total = term if coefficient == 1 else build.mul(term, coefficient)
            else:
                term = term if abs(coefficient) == 1 else build.mul(term, abs(coefficient))
                total = build.add(total, term) if coefficient > 0 else build.sub(total, term)
        if pointer is not None:
            return build.ptr_add(pointer if total is None else build.ptr_add(pointer, total), self.offset)
        if total is None:
            return constant(I64, self.offset)
        return build.add(total, self.offset) if self.offset else total

    def emit_integer(self, build: Builder) -> Value:
        result = self.emit(build)
        return build.ptrtoint(result) if result.type.is_ptr else result

    def __repr__(self) -> str:
        return " + ".join([f"{count}*{atom}" for atom, count in self.terms.items()] + [str(self.offset)])


ZERO = Linear({})


def number(amount: int) -> Linear:
    return Linear({}, amount)


def atom(value: Value) -> Linear:
    return Linear({}, signed_constant(value)) if value.op is ops.CONST else Linear({value: 1})


SUMS = {ops.ADD: 1, ops.CHECKED_ADD: 1, ops.PTR_ADD: 1, ops.OR: 1, ops.SUB: -1, ops.CHECKED_SUB: -1}


def is_sum(value: Value) -> bool:
    """Whether it adds or subtracts its first two operands, as `SUMS` gives the sign."""
    return value.op in SUMS and (value.op is not ops.OR or bool(value.flags & DISJOINT))


def never_wraps(value: Value) -> bool:
    """Whether a sum or product is its exact signed result."""
    return bool(value.flags & NSW) or value.op.fails or value.op is ops.OR


def keeps_number(value: Value) -> bool:
    """Whether it is an extension that leaves the signed number as it is."""
    return value.op is ops.SEXT or (value.op is ops.ZEXT and bool(value.flags & NON_NEGATIVE))


def exact_form(value: Value, depth: int = 4) -> Linear:
    """A signed integer as an expression that equals it exactly, not just modulo its width."""
    if depth and value.args:
        if keeps_number(value):
            return exact_form(value.args[0], depth)
        if never_wraps(value):
            if is_sum(value):
                left, right = exact_form(value.args[0], depth - 1), exact_form(value.args[1], depth - 1)
                return left.plus(right, SUMS[value.op])
            factor = constant_factor(value)
            if factor is not None:
                return exact_form(value.args[0], depth - 1).times(factor)
    return atom(value)
