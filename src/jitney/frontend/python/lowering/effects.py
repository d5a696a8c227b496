"""What can be told about an expression without lowering it: what it names, and whether it may change anything."""

from __future__ import annotations

from jitney.frontend.python import operators, registry
from jitney.frontend.python.captures import look_up
from jitney.frontend.python.source import MISSING
from jitney.frontend.python.syntax import ast, walk
from jitney.frontend.python.types import Array, nested
from jitney.frontend.python.values import NOT_BOUND, known, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.frontend.python.context import Context

_READERS = ("builtins.len", "builtins.int", "builtins.float", "numpy.float32", "numpy.float64")


def may_write(cx: Context, node: ast.expr) -> bool:
    for each in walk(node):
        if isinstance(each, ast.Call) and not _only_reads(cx, each):
            return True
        if isinstance(each, ast.Name) and any(map(operators.has_hidden_calls, _classes_behind(cx, each))):
            return True
    return False


def _classes_behind(cx: Context, name: ast.Name) -> list[type]:
    """The user's classes among what a name stands for."""
    if name.id not in cx.frame.keys:
        return [type(peek(cx, name))]
    value = cx.variables.get(cx.frame.keys[name.id], NOT_BOUND)
    return list(filter(None, map(operators.users_class, nested(value.type, with_contents=True))))


def _only_reads(cx: Context, call: ast.Call) -> bool:
    callee = peek(cx, call.func)
    key = registry.key_of(callee) or ""
    if isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Name):
        receiver = cx.variables.get(cx.frame.keys.get(call.func.value.id, ""), NOT_BOUND)
        key = f"Array.{call.func.attr}" if isinstance(receiver.type, Array) else key
    has_output = len(call.args) > getattr(callee, "nin", 2 if key.endswith("round") else 3)
    if has_output or any(keyword.arg == "out" for keyword in call.keywords):
        return False
    return (
        key in _READERS
        or (key.startswith("math.") and key != "math.prod")
        or any(e.lazy for e in registry.entries(key))
    )


def peek(cx: Context, node: ast.expr) -> object:
    """The object that a global name, or an attribute of a module, stands for. Emits nothing."""
    if isinstance(node, ast.Name) and node.id not in cx.frame.keys:
        return look_up(cx, node.id)
    if isinstance(node, ast.Attribute):
        holder = peek(cx, node.value)
        if isinstance(holder, type(ast)):
            return known(operators.get_attribute(cx, literal(holder), node.attr))
    return MISSING
