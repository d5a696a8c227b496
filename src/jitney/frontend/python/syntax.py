"""The classes of syntax tree nodes. `ast` itself takes longer to import than a kernel takes to lower."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
else:
    import _ast as ast

__all__ = ["ast", "children", "walk"]


def children(node: ast.AST) -> list[ast.AST]:
    found = []
    for field in node._fields:
        child = getattr(node, field, None)
        if isinstance(child, ast.AST):
            found.append(child)
        elif type(child) is list:
            found += [item for item in child if isinstance(item, ast.AST)]
    return found


def walk(node: ast.AST) -> list[ast.AST]:
    """The node and all that it contains."""
    found = [node]
    for each in found:
        found += children(each)
    return found
