"""Which names of a function are local, and where each is dead: not read again before it is assigned.

Lowering drops dead variables wherever paths meet. They then need no phi, their arrays are freed, and a
temporary that holds an int in one loop and an array in the next is not mistaken for a union.

Liveness runs backwards over the statements. What a loop needs at its head is found by one walk of its
body that records nothing, so a nest of loops costs its size times its depth.
"""

from __future__ import annotations

from jitney.frontend.python.syntax import ast, children

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Names = frozenset[str]

NO_NAMES: Names = frozenset()
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BLOCKS = (ast.If, ast.For, ast.While, ast.Try, ast.With, ast.ExceptHandler, ast.Match, ast.match_case)


class Scope:
    def __init__(self, node: ast.FunctionDef | ast.Lambda) -> None:
        spec = node.args
        listed = [*spec.posonlyargs, *spec.args, *spec.kwonlyargs, spec.vararg, spec.kwarg]
        self.parameters = [parameter.arg for parameter in listed if parameter]  # as in `co_varnames`
        self.body: list[ast.stmt]
        if isinstance(node, ast.Lambda):
            self.body = [
                ast.Return(
                    node.body,
                    lineno=node.body.lineno,
                    end_lineno=node.end_lineno,
                    col_offset=node.body.col_offset,
                )
            ]
        else:
            self.body = node.body
        self.is_generator = False
        self.has_inner = False
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.shared: set[str] = set()  # mentioned by inner functions, so always live
        self.rebound: set[str] = set()  # declared nonlocal by inner functions, so any call may assign them
        self._names: dict[ast.AST, tuple[Names, Names]] = {}
        reads, writes = self._names_in(self.body)
        self.locals = (writes | set(self.parameters)) - self.globals - self.nonlocals
        self.free = (reads | self.nonlocals) - self.locals - self.globals
        if isinstance(node, ast.FunctionDef) and node.name in self.free:
            self.rebound |= self.nonlocals  # by a call of itself
        self.dead_after: dict[ast.AST, Names] = {}  # for compound statements
        self.dead_at: dict[ast.AST, Names] = {}  # for the head of a loop, and the handlers of a `try`
        self._live(self.body, NO_NAMES, _Targets(frozenset(self.shared | self.nonlocals)), True)

    def assigned(self, node: ast.AST) -> list[str]:
        """The variables that running the node may change."""
        return sorted(self.names(node)[1] | self.rebound)

    def exposed(self, loop: ast.For) -> Names:
        """The variables that an iteration may read before it has assigned them."""
        return self._live(loop.body, NO_NAMES, _Targets(NO_NAMES), False) - self._surely_bound(loop.target)

    def is_fixed_before(self, name: str, line: int) -> bool:
        """Whether a local is assigned only by statements that are over before the one on this line starts."""
        later = [node for node in self.body if (node.end_lineno or node.lineno) >= line]
        return name in self.locals - self.rebound and name not in self._names_in(later)[1]

    # Reads and writes

    def _names_in(self, nodes: Sequence[ast.AST]) -> tuple[Names, Names]:
        found = [self.names(node) for node in nodes]
        return NO_NAMES.union(*[pair[0] for pair in found]), NO_NAMES.union(*[pair[1] for pair in found])

    def names(self, node: ast.AST) -> tuple[Names, Names]:
        """The names that a node reads, and those that it binds."""
        found = self._names.get(node)
        if found is None:
            if isinstance(node, _BLOCKS):
                found = self._names_in(children(node))
                if isinstance(node, ast.ExceptHandler) and node.name:
                    found = found[0], found[1] | {node.name}
            else:
                found = self._scan(node)
            self._names[node] = found
        return found

    def _scan(self, root: ast.AST) -> tuple[Names, Names]:
        reads, writes = set(), set()
        pending = [root]
        while pending:
            node = pending.pop()
            if type(node) is ast.Name:
                if type(node.ctx) is not ast.Store:
                    reads.add(node.id)
                if type(node.ctx) is not ast.Load:
                    writes.add(node.id)
            elif type(node) is ast.BinOp:
                pending += node.left, node.right
            elif type(node) is ast.Subscript:
                pending += node.value, node.slice
            elif type(node) is not ast.Constant:
                pending += self._visit(node, reads, writes)
        return frozenset(reads), frozenset(writes)

    def _visit(self, node: ast.AST, reads: set[str], writes: set[str]) -> list[ast.AST]:
        """Note what the node itself does to names, and give the nodes inside it that are of this scope."""
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            inner = Scope(node)
            self.has_inner = True
            reads |= inner.free
            self.shared |= inner.free
            self.rebound |= inner.nonlocals | (inner.rebound - inner.locals)
            if isinstance(node, ast.FunctionDef):
                writes.add(node.name)
            return [default for default in (*node.args.defaults, *node.args.kw_defaults) if default]
        if isinstance(node, COMPREHENSIONS):
            own = self._names_in([clause.target for clause in node.generators])[1]
            inner_reads, inner_writes = self._names_in(children(node))
            reads |= inner_reads - own
            writes |= inner_writes - own
            return [node.generators[0].iter]
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            reads.add(node.target.id)
        elif isinstance(node, ast.alias):
            writes.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, (ast.MatchAs, ast.MatchStar)) and node.name:
            writes.add(node.name)
        elif isinstance(node, ast.Global):
            self.globals.update(node.names)
        elif isinstance(node, ast.Nonlocal):
            self.nonlocals.update(node.names)
        elif isinstance(node, (ast.Yield, ast.YieldFrom)):
            self.is_generator = True
        return children(node)

    # Liveness

    def _live(self, body: Sequence[ast.stmt], live: Names, to: _Targets, record: bool) -> Names:
        """The names that are live before some statements, given those that are live after them."""
        for node in reversed(body):
            if isinstance(node, _BLOCKS):
                if record:
                    self.dead_after[node] = self.locals - live - to.always
                live = self._live_before_block(node, live, to, record)
            elif isinstance(node, ast.Break):
                live = to.breaking
            elif isinstance(node, ast.Continue):
                live = to.continuing
            elif isinstance(node, (ast.Return, ast.Raise)):
                live = self.names(node)[0]
            else:
                live = (live - self._surely_bound(node)) | self.names(node)[0]
        return live

    def _surely_bound(self, node: ast.AST) -> Names:
        """Unlike `:=`, which may be skipped, the targets of an assignment are always bound by it."""
        if isinstance(node, ast.Assign):
            return NO_NAMES.union(*map(self._surely_bound, node.targets))
        if isinstance(node, (ast.Tuple, ast.List)):
            return NO_NAMES.union(*map(self._surely_bound, node.elts))
        if isinstance(node, ast.AnnAssign) and node.value:
            return self._surely_bound(node.target)
        return frozenset([node.id]) if isinstance(node, ast.Name) else NO_NAMES

    def _live_before_block(self, node: ast.stmt, after: Names, to: _Targets, record: bool) -> Names:
        if isinstance(node, ast.If):
            arms = self._live(node.body, after, to, record) | self._live(node.orelse, after, to, record)
            return arms | self.names(node.test)[0]
        if isinstance(node, (ast.For, ast.While)):
            return self._live_before_loop(node, after, to, record)
        if isinstance(node, ast.With):
            return self._live(node.body, after, to, record) | self._names_in(node.items)[0]
        if isinstance(node, ast.Match):
            before = after
            for case in node.cases:
                before |= self._live(case.body, after, to, record)
            return before | self.names(node)[0]
        assert isinstance(node, ast.Try)
        # A `finally` runs on the way to anywhere, and a handler may start at any point of the body.
        onward = after | to.breaking | to.continuing
        final = self._live(node.finalbody, onward, to, record) if node.finalbody else NO_NAMES
        to = _Targets(to.always | final, to.breaking, to.continuing)
        handling = final.union(*[self._live(handler.body, after, to, record) for handler in node.handlers])
        handling = handling.union(*[self.names(handler.type)[0] for handler in node.handlers if handler.type])
        if record:
            self.dead_at[node] = self.locals - handling - to.always
        passed = self._live(node.orelse, after, to, record)
        to = _Targets(to.always | handling, to.breaking, to.continuing)
        return self._live(node.body, passed, to, record) | handling

    def _live_before_loop(self, node: ast.For | ast.While, after: Names, to: _Targets, record: bool) -> Names:
        head = self._live(node.body, NO_NAMES, _Targets(to.always, after), False)
        if isinstance(node, ast.For):
            head = (head - self._surely_bound(node.target)) | self.names(node.target)[0]
            if _is_lazy(node.iter):
                head |= self.names(node.iter)[0]
        else:
            head |= self.names(node.test)[0]
        head |= self._live(node.orelse, after, to, record)
        if record:
            self.dead_at[node] = self.locals - head - to.always
            self._live(node.body, head, _Targets(to.always, after, head), True)
        return head | self.names(node.iter)[0] if isinstance(node, ast.For) else head


def _is_lazy(iterable: ast.expr) -> bool:
    """Whether it may go on reading variables while its loop runs."""
    if isinstance(iterable, ast.Call):
        return any(map(_is_lazy, [*iterable.args, *[keyword.value for keyword in iterable.keywords]]))
    return isinstance(iterable, ast.GeneratorExp)


class _Targets:
    """What is live everywhere, and at the places that `break` and `continue` go to."""

    __slots__ = ("always", "breaking", "continuing")

    def __init__(self, always: Names, breaking: Names = NO_NAMES, continuing: Names = NO_NAMES) -> None:
        self.always = always
        self.breaking = breaking
        self.continuing = continuing
