"""The `match` statement, with values, alternatives, captures, wildcards, classes and tuples as patterns."""

from __future__ import annotations

from jitney.frontend.python import operators
from jitney.frontend.python.flow import PathEnds
from jitney.frontend.python.lowering import statements
from jitney.frontend.python.lowering.expressions import evaluate, test
from jitney.frontend.python.lowering.variables import write_variable
from jitney.frontend.python.syntax import ast
from jitney.frontend.python.types import Tuple
from jitney.frontend.python.values import Typed, literal, members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context
    from jitney.frontend.python.flow import Edge
    from jitney.ir.values import Value

    Bindings = list[tuple[str, Typed]]


def lower_match(cx: Context, node: ast.Match) -> None:
    subject = evaluate(cx, node.subject)
    ends: list[Edge] = []
    untaken = [cx.leave()]
    with cx.pinning():
        for case in node.cases:
            failed: list[Edge] = []
            ends += cx.follow(untaken, _case, cx, case, subject, failed)
            untaken = failed
    cx.merge(ends + untaken, statements.dead_after(cx, node))


def _case(cx: Context, case: ast.match_case, subject: Typed, failed: list[Edge]) -> None:
    bindings: Bindings = []
    _match(cx, case.pattern, subject, failed, bindings)
    for name, value in bindings:
        write_variable(cx, name, value)
    if case.guard is not None:
        passed, refused = test(cx, case.guard)
        failed += refused
        cx.merge(passed)
    statements.run(cx, case.body)


def _match(cx: Context, pattern: ast.pattern, subject: Typed, failed: list[Edge], bindings: Bindings) -> None:
    """Go on if the subject matches. The paths on which it does not are added to `failed`."""

    def demand(holding: Value) -> None:
        passed, refused = cx.fork(holding)
        failed.extend(refused)
        cx.merge(passed)

    cx.at(pattern)
    if isinstance(pattern, ast.MatchValue):
        demand(operators.truth(cx, operators.binary(cx, "==", subject, evaluate(cx, pattern.value))))
    elif isinstance(pattern, ast.MatchSingleton):
        demand(operators.identical(cx, subject, literal(pattern.value)))
    elif isinstance(pattern, ast.MatchAs):
        if pattern.pattern is not None:
            _match(cx, pattern.pattern, subject, failed, bindings)
        if pattern.name is not None:
            bindings.append((pattern.name, subject))
    elif isinstance(pattern, ast.MatchOr) and not cx.frame.source.scope.names(pattern)[1]:
        matched: list[Edge] = []
        untaken = [cx.leave()]
        for alternative in pattern.patterns:
            rest: list[Edge] = []
            matched += cx.follow(untaken, _match, cx, alternative, subject, rest, bindings)
            untaken = rest
        failed += untaken
        cx.merge(matched)
    elif isinstance(pattern, ast.MatchClass) and not pattern.patterns and not pattern.kwd_patterns:
        demand(operators.truth(cx, cx.call("builtins.isinstance", subject, evaluate(cx, pattern.cls))))
    elif isinstance(pattern, ast.MatchSequence) and isinstance(subject.type, Tuple):
        _match_tuple(cx, pattern.patterns, members(subject), failed, bindings)
    else:
        raise cx.refuse(f"this pattern cannot be matched against {subject.type}", "write it with if and elif")


def _match_tuple(
    cx: Context, patterns: list[ast.pattern], items: list[Typed], failed: list[Edge], bindings: Bindings
) -> None:
    has_star = any(isinstance(pattern, ast.MatchStar) for pattern in patterns)
    starred = len(items) - len(patterns) + has_star  # the number of items that no plain pattern takes
    if starred < 0 or (starred and not has_star):
        failed.append(cx.leave())
        raise PathEnds
    for pattern in patterns:
        if isinstance(pattern, ast.MatchStar):
            if pattern.name is not None:
                bindings.append((pattern.name, cx.call("List.__new__", *items[:starred])))
            items = items[starred:]
        else:
            _match(cx, pattern, items[0], failed, bindings)
            items = items[1:]
