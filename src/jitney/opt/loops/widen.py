"""Induction-variable widening: count in 64 bits where a narrow counter is extended to make addresses.

    i = phi i32; p[sext(i + 1)]        becomes        w = phi i64; p[w + 1]

Arithmetic with `nsw` gives the same number in either width, so the extension moves through it to the
values from before the loop. Comparisons follow, and any other use takes the low half of the wide counter.
"""

from __future__ import annotations

from jitney.ir import ops
from jitney.ir.flags import NON_NEGATIVE, NSW, NUW
from jitney.ir.types import I64
from jitney.ir.values import NOWHERE
from jitney.opt.loops.induction import builder_before, find_counter, step_of
from jitney.opt.loops.shape import simple_loops
from jitney.opt.morph.fold import FoldingBuilder
from jitney.opt.ranges.linear import keeps_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.ir.module import Function
    from jitney.ir.values import Value
    from jitney.opt.loops.shape import SimpleLoop
    from jitney.opt.passes import Context

_ARITHMETIC = (ops.ADD, ops.SUB, ops.MUL, ops.SHL)
_MOST_DERIVED = 64


def widen_counters(function: Function, context: Context) -> bool:
    changed = False
    for loop in simple_loops(function):
        for phi in loop.header.phis.copy():
            if phi.type.is_int and phi.type.bits < 64 and not loop.header.cold and step_of(loop, phi):
                following = loop.following(phi)
                signed = bool(following.flags & NSW)
                if following.op in _ARITHMETIC and (signed or _stays_unsigned(loop, phi)):
                    changed |= _Widening(loop, phi, signed).run()
    return changed


def _stays_unsigned(loop: SimpleLoop, phi: Value) -> bool:
    following = loop.following(phi)
    counter = find_counter(loop)
    if counter and counter.phi is phi and counter.predicate == "ult" and counter.has_trip_count():
        following.flags |= NUW
    return bool(following.flags & NUW)


class _Widening:
    __slots__ = ("loop", "phi", "signed", "flag", "derived", "wide")

    def __init__(self, loop: SimpleLoop, phi: Value, signed: bool) -> None:
        self.loop = loop
        self.phi = phi
        self.signed = signed
        self.flag = NSW if signed else NUW
        self.derived = {phi: None}  # the phi, and arithmetic on it that does not wrap
        self.wide: dict[Value, Value] = {}

    def run(self) -> bool:
        loop, phi = self.loop, self.phi
        extensions = self._find_extensions()
        following = loop.following(phi)
        if not extensions or following not in self.derived:
            return False
        counter = self.wide[phi] = loop.add_phi(
            builder_before(loop).resize(loop.first(phi), I64, self.signed)
        )
        counter.name = phi.name
        loop.set_following(counter, self._widen(following, following))
        for extension in extensions:
            extension.replace(self._widen(extension.args[0], extension))
        for narrow in (following, phi):
            for user in list(narrow.users):
                if user.op is ops.ICMP and user.aux[0] != ("u" if self.signed else "s"):
                    user.set_args([self._widen(arg, user) for arg in user.args])
        following.become(ops.TRUNC, [self.wide[following]])
        phi.replace(FoldingBuilder(loop.header).at_start(loop.header).trunc(counter, phi.type))
        return True

    def _find_extensions(self) -> list[Value]:
        found = []
        pending = [self.phi]
        for value in pending:
            for user in value.users:
                if user.type is I64 and self._extends(user):
                    found.append(user)
                elif user.op in _ARITHMETIC and user.flags & self.flag and user not in self.derived:
                    scales = user.op is not ops.SHL or user.args[1].op is ops.CONST
                    if scales and len(pending) < _MOST_DERIVED:
                        self.derived[user] = None
                        pending.append(user)
        return found

    def _extends(self, user: Value) -> bool:
        if self.signed:
            return keeps_number(user)
        return user.op is ops.ZEXT or (user.op is ops.SEXT and bool(user.flags & NON_NEGATIVE))

    def _widen(self, value: Value, user: Value) -> Value:
        """The 64-bit form of an operand of `user`."""
        if value in self.derived:
            if value not in self.wide:
                left, right = (self._widen(arg, value) for arg in value.args)
                build = FoldingBuilder(value.block).before(value)
                self.wide[value] = build.binary(value.op, left, right, self.flag)
            return self.wide[value]
        outside = value.block is NOWHERE or (
            value.block not in self.loop.blocks and user.block in self.loop.blocks
        )
        build = builder_before(self.loop) if outside else FoldingBuilder(user.block).before(user)
        return build.resize(value, I64, self.signed)
