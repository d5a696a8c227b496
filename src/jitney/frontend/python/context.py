"""What every rule is handed while one function is lowered: the flow, failures, loops and the registry.

A failed check normally costs no code: it is a managed operation whose handler leaves for the caller in
Python. Only if an enclosing `try` or `with`, here or in a caller, would see that class of exception is it
a branch, whose path is set aside in `failures` with the exception as its value.
"""

from __future__ import annotations

import sys

from jitney.frontend.python import registry
from jitney.frontend.python.flow import Edge, Flow, PathEnds
from jitney.frontend.python.runtime.interface import HELD
from jitney.frontend.python.sites import WORDS, Call, Hole, Site, Text
from jitney.frontend.python.source import is_library
from jitney.frontend.python.types import ERROR, INT, LARGE, Number, Reference, Union, nested
from jitney.frontend.python.values import (
    NO_VALUE,
    NOT_BOUND,
    TRUE,
    Typed,
    as_plain_int,
    holds,
    integer,
    is_int_enum,
    narrow,
    static,
)
from jitney.ir import ops
from jitney.ir.flags import NSW
from jitney.ir.types import DOUBLE, I1, I64, VOID
from jitney.ir.values import Value, constant, zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, NoReturn, TypeVar

    from jitney.frontend.python.compiler import Program, Version
    from jitney.frontend.python.options import Options
    from jitney.frontend.python.source import Source
    from jitney.frontend.python.syntax import ast
    from jitney.frontend.python.types import PyType

    R = TypeVar("R", bound=Reference)

NEARLY_ALWAYS = 1 - 2**-20
EVERYTHING = object  # in `catching`: a `finally` or `with`, which sees even fatal errors
TOO_LARGE = "this int does not fit in 64 bits: mask it at once, use np.uint64, or compile with wrap=True"

_HOLE = Hole()
_CHECKED = {
    ops.ADD: (ops.CHECKED_ADD, ops.SADD_OVERFLOWS),
    ops.SUB: (ops.CHECKED_SUB, ops.SSUB_OVERFLOWS),
    ops.MUL: (ops.CHECKED_MUL, ops.SMUL_OVERFLOWS),
}


class Refusal(Exception):
    """What cannot be compiled, and what to write instead. It becomes a CompileError at the user's line."""

    def __init__(self, message: str, hint: str = "") -> None:
        self.message = message
        self.hint = hint


class Frame:
    """The names and exits of one body: the function's own, or that of a generator that it consumes."""

    def __init__(self, source: Source, function: Any, options: Options, suffix: str = "") -> None:
        self.source = source
        self.function = function  # whose globals and cells are seen
        self.options = options
        self.suffix = suffix
        self.keys = {name: name + suffix for name in source.scope.locals}  # into Flow.variables
        self.own_keys = self.keys  # without those of any comprehension that is under way
        self.is_library = is_library(function)
        self.breaks: list[Edge] = []
        self.continues: list[Edge] = []
        self.returns: list[Edge] = []
        self.consume: Callable[[Typed], None] | None = None  # what a `yield` runs

    def dead(self, names: frozenset[str]) -> frozenset[str]:
        return frozenset([name + self.suffix for name in names]) if self.suffix else names

    def assigned(self, node: ast.AST) -> list[str]:
        return [self.keys[name] for name in self.source.scope.assigned(node) if name in self.keys]


class Context(Flow):
    def __init__(self, program: Program, version: Version, frame: Frame) -> None:
        super().__init__(version.function, program.runtime)
        self.program = program
        self.version = version
        self.frame = frame
        self.source, self.node = frame.source, frame.source.node  # the user's code that is being lowered
        self.catching = version.catching  # the classes that enclosing handlers take
        self.failures: list[Edge] = []
        self.handling: Typed | None = None  # the exception of the enclosing `except`
        self.generator_depth = 0
        # Inside a `prange`, the types of the mutable objects that all threads see
        self.shared = version.shared
        self.b.where = version.function.where

    @property
    def options(self) -> Options:
        return self.frame.options

    def at(self, node: Any) -> None:
        """Blame what follows on this node. A routine of the library leaves that to its caller."""
        frame = self.frame
        if not frame.is_library:
            self.source, self.node = frame.source, node
            self.b.where = self.program.where(frame.source, node.lineno)

    @staticmethod
    def refuse(message: str, hint: str = "") -> Refusal:
        return Refusal(message, hint)

    # Failures

    def exception(
        self,
        make: Call,
        values: Sequence[Typed],
        fatal: bool = False,
        link: str = "",
        identity: object = None,
    ) -> Typed:
        """An exception as a value. Sites of one line that have the same `identity` are shared."""
        plain = all(isinstance(v.type, Number) and v.type.kind != "c" and v.type is not LARGE for v in values)
        plain = plain and len(values) <= WORDS and link in ("", "none")
        kinds = tuple([value.type.name for value in values]) if plain else None
        key = (identity or make, kinds, self.b.where, fatal)
        number = self.program.site_numbers.get(key)
        if number is None:
            site = Site(make, kinds, self.program.place(self.b.where, self.version.name), fatal)
            site.link = link
            number = self.program.add_site(key, site)
        if plain:
            words = [self._word(value) for value in values]
        else:
            words = [self.call_python(self.program.sites[number].stash, values, INT).parts[0]]
        return Typed(ERROR, [constant(I64, number), *words, *[zero(I64)] * (WORDS - len(words))])

    def _word(self, value: Typed) -> Value:
        part = value.parts[0]
        if part.type.is_float:
            return self.b.bitcast(self.b.fpext(part, DOUBLE), I64)
        return self.b.resize(part, I64, signed=value.type.kind == "i")  # type: ignore[attr-defined]

    def _failure(
        self, cls: type, message: str | Typed, values: Sequence[Typed | Value], fatal: bool
    ) -> Typed:
        typed = [integer(value) if isinstance(value, Value) else value for value in values]
        if isinstance(message, Typed):
            return self.exception(Call(cls, [_HOLE]), [message], fatal, identity=cls)
        first, *others = message.split("{}") if values else [message]
        pieces: list[Any] = [first, *[piece for text in others for piece in ((_HOLE, "", ""), text)]]
        return self.exception(Call(cls, [Text(pieces)]), typed, fatal, identity=(cls, message))

    def intercepts(self, cls: type, fatal: bool = False) -> bool:
        """Whether compiled code has anything to do after this exception."""
        return EVERYTHING in self.catching or (not fatal and issubclass(cls, self.catching))

    def _handler(self, error: Typed) -> list[Value]:
        site, *words = error.parts
        while words and words[-1] is zero(I64) and site.op is ops.CONST:
            known = self.program.site(site)
            if known is not None and len(words) <= (1 if known.kinds is None else len(known.kinds)):
                break
            words.pop()
        return self.runtime.failure(site, *words)

    def propagate(self, error: Typed) -> NoReturn:
        """Raise an exception that is a value."""
        site = self.program.site(error.parts[0])
        if self.catching if site is None else self.intercepts(site.make.function, site.fatal):  # type: ignore[arg-type]
            self.failures.append(self.leave(error))
        else:
            self.b.terminate(ops.THROW, self._handler(error))
        raise PathEnds

    def throw(self, cls: type, message: str | Typed, *values: Typed | Value, fatal: bool = False) -> NoReturn:
        """Raise `cls(message)`, with each `{}` of the message replaced by a value.

        An error is `fatal` if it comes from a limit of ours: no `except` catches it.
        """
        self.propagate(self._failure(cls, message, values, fatal))

    def require(
        self, holding: Value, cls: type, message: str | Typed, *values: Typed | Value, fatal: bool = False
    ) -> None:
        """`throw`, unless an i1 is true."""
        if holding is TRUE:
            return
        shown = (message,) if isinstance(message, Typed) else values
        cheap = len(shown) <= WORDS and all(isinstance(v, Value) or v.type is INT for v in shown)
        if cheap and holding.op is not ops.CONST and not self.intercepts(cls, fatal):
            handler = self._handler(self._failure(cls, message, values, fatal))
            self.b.emit(ops.CHECK, VOID, [holding, *handler], cls.__name__)
        else:
            self.unless(holding, lambda: self.throw(cls, message, *values, fatal=fatal))

    def unless(self, holding: Value, fail: Callable[[], None]) -> None:
        """Go on if an i1 is true. Otherwise do something that ends the path."""
        passed, failed = self.fork(holding, NEARLY_ALWAYS)
        self.follow(failed, fail)
        self.merge(passed)

    def check_runtime(self, failed: Value | None) -> None:
        """Follow up a service of the runtime that was given `guarded=cx.sees_everything`."""
        if failed is not None:
            held = Typed(ERROR, [constant(I64, HELD), *[zero(I64)] * WORDS])
            self.unless(self.b.not_(failed), lambda: self.propagate(held))

    @property
    def sees_everything(self) -> bool:
        return EVERYTHING in self.catching

    def require_divisor(self, is_nonzero: Value, message: str) -> None:
        """From Python 3.14 on, every kind of division has the same message."""
        self.require(
            is_nonzero, ZeroDivisionError, message if sys.version_info < (3, 14) else "division by zero"
        )

    def require_fit(self, fits: Value) -> None:
        if not self.options.wrap:
            self.require(fits, OverflowError, TOO_LARGE, fatal=True)

    def checked(self, op: ops.Op, left: Value, right: Value) -> Value:
        """ADD, SUB or MUL on the i64 of Python ints."""
        b = self.b
        if self.options.wrap:
            return b.binary(op, left, right)
        managed, overflows = _CHECKED[op]
        if self.sees_everything:
            self.require_fit(b.not_(b.emit(overflows, I1, [left, right])))
            return b.binary(op, left, right)
        handler = self._handler(self._failure(OverflowError, TOO_LARGE, (), True))
        return b.emit(managed, I64, [left, right, *handler])

    def index(self, index: Value, length: Value, message: str) -> Value:
        """An index that may be negative, as a position in range. The message may show index and length."""
        b = self.b
        shown = [index, length][: message.count("{}")]
        if self.options.boundscheck and not self.intercepts(IndexError):
            site = self._failure(IndexError, message, shown, False).parts[0]
            handler = self.runtime.handler([I64, I64, I64])
            return b.emit(ops.CHECKED_INDEX, I64, [index, length, handler, site])
        position = b.binary(ops.WRAP_INDEX, index, length)
        if self.options.boundscheck:
            self.require(b.icmp("ult", position, length), IndexError, message, *shown)
        return position

    # Services

    def poll(self) -> None:
        self.check_runtime(self.runtime.poll(self.b, self.sees_everything))

    def allocate(self, size: Value, zeroed: bool = False) -> Value:
        """A block of the runtime with a count of 1. Pass the value that it ends up in to `own`."""
        block = self.runtime.allocate(self.b, size, zeroed)
        self.require(
            self.b.icmp("ne", block, 0), MemoryError, "unable to allocate {} bytes", size, fatal=True
        )
        return block

    def call_python(
        self, function: Callable[..., object], arguments: Sequence[Typed], result: Number | None = None
    ) -> Typed:
        """Have the interpreter run something rare. What it raises cannot be caught in compiled code."""
        value, failed = self.runtime.call_python(self.b, function, arguments, self.sees_everything, result)
        self.check_runtime(failed)
        return value or NOT_BOUND

    def count(
        self, trips: Value, body: Callable[..., Sequence[Typed] | None], *carried: Typed
    ) -> list[Typed]:
        """Run `body(i, *carried)` for each i64 below `trips`. It gives the next `carried`; this gives the last."""
        counter = self.temporary(integer(0))
        names = [self.temporary(value) for value in carried]
        done: list[Edge] = []

        def step() -> None:
            position = self.variables[counter].parts[0]
            more, finished = self.fork(self.b.icmp("slt", position, trips))
            done.extend(finished)
            self.merge(more)
            self.poll()
            following = body(position, *[self.variables[name] for name in names])
            self.variables.update(zip(names, following or ()))
            self.variables[counter] = integer(self.b.add(position, 1, NSW))

        with self.pinning():
            self.repeat(step, [counter, *names])
        self.merge(done)
        del self.variables[counter]
        return [self.variables.pop(name) for name in names]

    # Containers

    def undecided(self, label: str = "item") -> PyType:
        """The type of the items of an empty container that is made here."""
        return self.program.undecided((self.version.key, self.node, label))

    def settled(self, container: R) -> R:
        """The type to make a new container with: this one, or what it is known to grow into."""
        self._check_contents(container)
        return self.program.settled(container)  # type: ignore[return-value]

    def accommodate(self, container: Reference, wider: Reference) -> NoReturn:
        """Start compiling again, with room in every such container for what has to be put in this one."""
        self._check_contents(wider)
        self.program.accommodate(container, wider)

    def _check_contents(self, container: Reference) -> None:
        for type in [type for content in container.contents for type in nested(content)]:
            if type.is_transient or getattr(type, "captured", None):
                raise Refusal(f"a container cannot hold {type}", "keep the values that it is made from")

    # The registry

    def split(self, value: Typed, action: Callable[[Typed], Typed | None]) -> Typed:
        """Lower an action once for each type that a union may hold.

        A type that it refuses, such as the None of an optional value, raises TypeError if it turns up.
        """
        if not isinstance(value.type, Union):
            return action(value) or NOT_BOUND
        ends: list[Edge] = []
        refusals: list[Refusal] = []
        tried = 0
        rest = [self.leave()]
        for member in value.type.members:
            if not rest:
                break
            self.resume(rest[0])
            is_last = member is value.type.members[-1]
            chosen, rest = self.fork(TRUE if is_last else holds(self.b, value, [member]))
            if chosen:
                tried += 1
                ends += self._attempt(chosen[0], action, narrow(value, member), refusals)
        if len(refusals) == tried:
            raise refusals[0]
        return self.merge(ends)

    def _attempt(
        self, start: Edge, action: Callable[[Typed], Typed | None], value: Typed, refusals: list[Refusal]
    ) -> list[Edge]:
        mark = len(self.function.blocks)
        self.resume(Edge(self.function.add_block(), dict(start.variables), start.held, None))
        first = self.b.block
        try:
            ends = self.reach(action, value)
        except Refusal as refusal:
            refusals.append(refusal)
            self.discard(mark)
            message = refusal.message
            return self.follow([start], lambda: self.throw(TypeError, message, fatal=True))
        self.b.at_end(start.block).jump(first)
        return ends

    def force(self, value: Typed) -> Typed:
        if not value.type.is_deferred:
            return value
        entry = next(registry.entries(registry.family_of(value.type) + ".__force__"))
        forced: Typed = entry.action(self, value)
        return forced

    def try_key(self, key: str, arguments: Sequence[Any], keywords: Mapping[str, Typed] | None = None) -> Any:
        """What the first entry that takes the arguments gives, or NotImplemented."""
        keywords = keywords or {}
        entries = registry.entries(key)
        if any(isinstance(v, Typed) and v.type.is_deferred for v in (*arguments, *keywords.values())):
            for entry in entries:
                result = self.try_entry(entry, arguments, keywords) if entry.lazy else NotImplemented
                if result is not NotImplemented:
                    return result
            arguments = [self.force(v) if isinstance(v, Typed) else v for v in arguments]
            return self.try_key(key, arguments, {name: self.force(v) for name, v in keywords.items()})
        for entry in entries:
            if (result := self.try_entry(entry, arguments, keywords, key)) is not NotImplemented:
                return result
        return NotImplemented

    def try_entry(
        self, entry: registry.Entry, arguments: Sequence[Any], keywords: Mapping[str, Typed], key: str = ""
    ) -> Any:
        for place, value in () if entry.unions else (*enumerate(arguments), *keywords.items()):
            if isinstance(value, Typed) and isinstance(value.type, Union):
                return self._split_argument(key or entry, list(arguments), dict(keywords), place, value)
        try:
            return entry.action(self, *arguments, **keywords)
        except TypeError as error:
            if error.__traceback__ is None or error.__traceback__.tb_next is not None:
                raise
            return NotImplemented  # the arguments do not match its parameters

    def _split_argument(
        self, callee: object, arguments: list[Any], keywords: dict[str, Typed], place: Any, union: Typed
    ) -> Typed:
        def with_member(member: Typed) -> Typed:
            (keywords if isinstance(place, str) else arguments)[place] = member
            return self.call_lazily(callee, arguments, keywords)

        return self.split(union, lambda member: self.force(with_member(member)))

    def call_lazily(self, callee: object, arguments: Sequence[Any], keywords: Mapping[str, Typed]) -> Typed:
        """Like `call`, but the result may be deferred."""
        from jitney.frontend.python import calls

        if isinstance(callee, str):
            result = self.try_key(callee, arguments, keywords)
        elif isinstance(callee, registry.Entry):
            result = self.try_entry(callee, arguments, keywords)
        else:
            target = callee if isinstance(callee, Typed) else static(callee)
            return calls.call(self, target, list(arguments), dict(keywords))
        if result is NotImplemented and (place := _first_union(arguments)) is not None:
            return self._split_argument(callee, list(arguments), dict(keywords), place, arguments[place])
        if result is NotImplemented and any(map(is_int_enum, arguments)):
            return self.call_lazily(callee, [as_plain_int(value) for value in arguments], keywords)
        if result is NotImplemented:
            raise calls.unsupported(callee if isinstance(callee, str) else "this call", arguments, keywords)
        return result or NO_VALUE

    def call(self, callee: object, /, *arguments: Any, **keywords: Typed) -> Typed:
        """Call a key, a Python function, or a value of compiled code."""
        return self.force(self.call_lazily(callee, arguments, keywords))


def _first_union(arguments: Sequence[object]) -> int | None:
    unions = [isinstance(value, Typed) and isinstance(value.type, Union) for value in arguments]
    return unions.index(True) if any(unions) else None
