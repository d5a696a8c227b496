"""Find the syntax tree of a function, and make sure that it is the one that Python is running.

Only the function's own lines are parsed. They are compiled again and the result is compared with the
function's code object, so a file that was edited after it was imported is never mistaken for its source.
"""

from __future__ import annotations

import sys

from jitney.errors import CompileError
from jitney.frontend.python.scopes import Scope
from jitney.frontend.python.syntax import ast, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FunctionType

MISSING = object()  # the value of a name that is not bound

_FUTURE_ANNOTATIONS = 0x1000000
_TAKES_ANY_ARGUMENTS = 0x4 | 0x8  # *args and **kwargs
_MOST_REMEMBERED = 512


class Source:
    """A `def` or `lambda`, with the text of the file that it is in."""

    __slots__ = ("node", "file", "lines", "name", "scope", "_inner")

    def __init__(self, node: ast.FunctionDef | ast.Lambda, file: str, lines: list[str]) -> None:
        self.node = node
        self.file = file
        self.lines = lines
        self.name = "<lambda>" if isinstance(node, ast.Lambda) else node.name
        self.scope = Scope(node)
        self._inner: dict[ast.AST, Source] = {}

    def inner(self, node: ast.FunctionDef | ast.Lambda) -> Source:
        """The source of a function that is defined inside this one."""
        return self._inner.get(node) or self._inner.setdefault(node, Source(node, self.file, self.lines))

    def error(self, node: ast.AST, message: str, hint: str = "") -> CompileError:
        line = getattr(node, "lineno", self.node.lineno)
        text = self.lines[line - 1]
        column = len(text.encode()[: getattr(node, "col_offset", 0)].decode(errors="ignore")) + 1
        return CompileError(message, file=self.file, line=line, column=column, text=text, hint=hint)


_remembered: dict[int, tuple[CodeType, Source]] = {}


def is_library(function: FunctionType) -> bool:
    """Whether it is one of our own routines, not the user's."""
    return str(function.__module__).startswith("jitney.")


def source_of(function: FunctionType) -> Source:
    code = function.__code__
    if found := _remembered.get(id(code)):
        return found[1]
    seen_text = False
    for text in _texts(function):
        seen_text = True
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        node = _find_lambda(function, lines) if code.co_name == "<lambda>" else _find_def(function, lines)
        if node is not None:
            if len(_remembered) >= _MOST_REMEMBERED:
                _remembered.clear()
            _mangle_private_attributes(node, code.co_qualname)
            source = Source(node, code.co_filename, lines)
            _remembered[id(code)] = code, source
            return source
    if seen_text:
        message = f"the source of {code.co_name} has changed since Python loaded it"
        hint = "reload the module, or start Python again"
    else:
        message = f"the source of {code.co_name} cannot be found, and jitney compiles from source"
        hint = "define it in a file, a notebook or IPython, not with `python -c`, `exec` or standard input"
    raise CompileError(message, file=code.co_filename, line=code.co_firstlineno, hint=hint)


def _mangle_private_attributes(node: ast.AST, qualified_name: str) -> None:
    """Inside `class Grid`, `self.__cells` stands for `self._Grid__cells`."""
    path = qualified_name.split(".")
    classes = [name for index, name in enumerate(path[:-1]) if "<locals>" not in path[index : index + 2]]
    owner = classes[-1].lstrip("_") if classes else ""
    for each in walk(node) if owner else ():
        if isinstance(each, ast.Attribute) and each.attr.startswith("__") and not each.attr.endswith("__"):
            each.attr = f"_{owner}{each.attr}"


def _texts(function: FunctionType) -> Iterator[str]:
    """Each text that may be the function's file, the cheapest to get first."""
    file = function.__code__.co_filename
    try:
        with open(file, "rb") as stream:
            data = stream.read()
    except (OSError, ValueError):
        pass
    else:
        if not any(b"coding" in line for line in data.split(b"\n", 2)[:2]):
            yield data.decode(errors="replace").removeprefix("\ufeff")
    import linecache  # knows encodings, notebook cells, doctests and zip files

    lines = linecache.getlines(file, function.__globals__)
    if not lines and hasattr(linecache, "_getlines_from_code"):  # the interactive prompt, from Python 3.13
        lines = linecache._getlines_from_code(function.__code__)
    if lines:
        yield "\n".join([line.removesuffix("\n") for line in lines])


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _find_def(function: FunctionType, lines: list[str]) -> ast.FunctionDef | None:
    code = function.__code__
    first = code.co_firstlineno
    last = max([first, *[line for _, _, line in code.co_lines() if line]])
    if last > len(lines):
        return None
    depth = _indentation(lines[first - 1])
    # The function ends before a line that is indented no further, unless that is inside a string or brackets.
    for end in range(last, len(lines) + 1):
        following = lines[end] if end < len(lines) else "end"
        if _indentation(following) > depth or following.lstrip()[:1] in ("", "#", ")", "]"):
            continue
        text = "\n".join(lines[first - 1 : end]) + "\n"
        if depth:
            text = "\n" * (first - 2) + f"def outer({', '.join(code.co_freevars)}):\n" + text
        else:
            text = "\n" * (first - 1) + text
        tree = _parse(text)
        if tree is not None and tree.body:
            node = tree.body[0].body[0] if depth else tree.body[0]  # type: ignore[attr-defined]
            if isinstance(node, ast.AsyncFunctionDef):
                message = "an async function cannot be compiled"
                raise CompileError(message, file=code.co_filename, line=first, text=lines[first - 1])
            if isinstance(node, ast.FunctionDef) and _compiles_to(function, text, lines):
                return node
            break
    return None


def _find_lambda(function: FunctionType, lines: list[str]) -> ast.Lambda | None:
    code = function.__code__
    tree = _parse("\n".join(lines))
    for node in walk(tree) if tree else ():
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            span = [line.encode() for line in lines[node.lineno - 1 : node.end_lineno]]
            span[-1] = span[-1][: node.end_col_offset]
            written = b"\n".join(span)[node.col_offset :].decode()
            if _compiles_to(
                function, f"def outer({', '.join(code.co_freevars)}):\n return ({written})\n", []
            ):
                return node
    return None


def _parse(text: str) -> ast.Module | None:
    tree: ast.Module | None = _compile(text, ast.PyCF_ONLY_AST)  # type: ignore[assignment]
    return tree


def _compile(text: str, flags: int) -> object:
    warnings = sys.modules.get("warnings")
    try:
        if warnings is None:
            return compile(text, "<source>", "exec", flags, dont_inherit=True)
        with warnings.catch_warnings():  # Python gave them when it first read the file
            warnings.simplefilter("ignore")
            return compile(text, "<source>", "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError):
        return None


def _compiles_to(function: FunctionType, text: str, whole_file: list[str]) -> bool:
    code = function.__code__
    if any(name.startswith("@py") for each in _nested(code) for name in each.co_names):
        return True  # pytest has rewritten its assertions
    # A method call compiles differently when its object is a name that the module imports.
    names = {name for each in _nested(code) for name in each.co_names}
    modules = [name for name in names if isinstance(function.__globals__.get(name), type(sys))]
    texts = [text + "".join([f"import {name}\n" for name in modules]), text]
    wanted = _fingerprint(code)
    for attempt in range(3 if whole_file else 2):
        made = _compile(
            texts[attempt] if attempt < 2 else "\n".join(whole_file), code.co_flags & _FUTURE_ANNOTATIONS
        )
        for each in _candidates(made, code.co_name) if isinstance(made, type(code)) else ():
            same_place = attempt < 2 or each.co_firstlineno == code.co_firstlineno
            if each.co_name == code.co_name and same_place and _fingerprint(each) == wanted:
                return True
    return False


def _candidates(module: CodeType, name: str) -> list[CodeType]:
    """A lambda must match as a whole, and not by another that is in its body or among its defaults."""
    return _inner(_inner(module)[0])[-1:] if name == "<lambda>" else _nested(module)


def _inner(code: CodeType) -> list[CodeType]:
    return [inner for inner in code.co_consts if isinstance(inner, type(code))]


def _nested(code: CodeType) -> list[CodeType]:
    found = [code]
    for each in found:
        found += _inner(each)
    return found


def _fingerprint(code: CodeType) -> list[object]:
    """What the code does, leaving out where it stands."""
    marks: list[object] = []
    for each in _nested(code):
        constants = [_comparable(value) for value in each.co_consts if not isinstance(value, type(code))]
        marks += each.co_code, each.co_names, each.co_varnames, constants
        marks += each.co_argcount, each.co_posonlyargcount, each.co_flags & _TAKES_ANY_ARGUMENTS
    return marks


def _comparable(constant: object) -> object:
    """Its text tells 0.0 from -0.0 and 1 from True. A long int has no text, and that of a set has no order."""
    if isinstance(constant, frozenset):
        return sorted(map(repr, constant))
    return constant if type(constant) is int else repr(constant)
