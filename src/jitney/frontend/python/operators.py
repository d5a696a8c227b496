"""Each of Python's operations on values of any type. Numbers go straight to their rules, the rest to hooks."""

from __future__ import annotations

from types import FunctionType

from jitney.frontend.python import registry
from jitney.frontend.python.captures import attribute_of, compile_in
from jitney.frontend.python.rules.numbers import arithmetic
from jitney.frontend.python.rules.numbers.conversions import is_numeric, truth_of_number
from jitney.frontend.python.source import MISSING
from jitney.frontend.python.types import (
    BOOL,
    BOOL_,
    NONE,
    Compound,
    Constant,
    DType,
    Instance,
    Opaque,
    Reference,
    Tuple,
    Union,
    alternatives,
    interned,
)
from jitney.frontend.python.values import FALSE, TRUE, Typed, boolean, holds, known, literal, static

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from jitney.frontend.python.context import Context
    from jitney.frontend.python.types import PyType
    from jitney.ir.values import Value


SEE_THE_LIST = "docs/python.md lists what can be compiled; do this outside the compiled function"
_NEVER_IMPLIED = (
    "__new__", "__init__", "__post_init__", "__call__", "__repr__", "__str__", "__replace__", "__getnewargs__",
    "__annotate_func__",
)  # fmt: skip
_CHANGED_IN_PLACE = ("Array", "Buffer", "List", "Set", "Dict")  # so `x += y` is never `x = x + y`


class Method(Compound):
    """A receiver, and the key or Python function that is called with it."""

    __slots__ = ("target", "is_transient")

    def __init__(self, target: Any, receiver: PyType) -> None:
        super().__init__(f"method of {receiver}", (receiver,))
        self.target = target
        self.is_transient = receiver.is_deferred


def hook(cx: Context, name: str, receiver: Typed, *arguments: object) -> Any:
    """What the receiver's family does for a special method, or NotImplemented."""
    return cx.try_key(f"{registry.family_of(receiver.type)}.{name}", (receiver, *arguments))


def _required(cx: Context, name: str, complaint: str, receiver: Typed, *arguments: Any) -> Typed:
    if isinstance(receiver.type, Union):
        return cx.split(receiver, lambda member: cx.force(_required(cx, name, complaint, member, *arguments)))
    if receiver.type is NONE:
        cx.throw(TypeError, complaint.format("'NoneType' object", *map(_shown, arguments)))
    result = call_special(cx, name, receiver, *arguments)
    if result is NotImplemented:
        result = hook(cx, name, receiver, *arguments)
    if result is NotImplemented and receiver.type.is_deferred:
        return _required(cx, name, complaint, cx.force(receiver), *arguments)
    if result is NotImplemented:
        raise cx.refuse(complaint.format(receiver.type, *map(_shown, arguments)), SEE_THE_LIST)
    return result or literal(None)


def _shown(argument: object) -> object:
    return argument.type if isinstance(argument, Typed) else argument


def users_class(type: PyType) -> Any:
    """The user's own class, for a named tuple, a dataclass, or an object that is compiled in."""
    if isinstance(type, Constant):
        return type.value.__class__
    return type.cls if isinstance(type, (Instance, Tuple)) and type.cls is not tuple else None


def _is_handwritten(method: object) -> bool:
    """Not made by `dataclass` or `namedtuple`, nor inherited from an enum."""
    if not isinstance(method, FunctionType):
        return False
    return method.__code__.co_filename != "<string>" and method.__module__ != "enum"


def _special(cx: Context, type: PyType, name: str) -> Any:
    """A special method that the user has written."""
    cls = users_class(type)
    return attribute_of(cx, cls, name) if _is_handwritten(getattr(cls, name, None)) else None


def has_hidden_calls(cls: type) -> bool:
    """Whether an operator or an attribute of one of its objects may run the user's code."""
    return any(
        isinstance(member, property)
        or (name[:2] == "__" and name not in _NEVER_IMPLIED and _is_handwritten(member))
        for base in cls.__mro__
        for name, member in vars(base).items()
    )


def call_special(cx: Context, name: str, receiver: Typed, *arguments: Typed) -> Any:
    method = _special(cx, receiver.type, name)
    return NotImplemented if method is None else cx.call(method, receiver, *arguments)


# Operators

_METHOD_NAMES = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow",
    "<<": "lshift", ">>": "rshift", "&": "and", "|": "or", "^": "xor", "@": "matmul",
    "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge",
}  # fmt: skip
_MIRRORED = {"==": "eq", "!=": "ne", "<": "gt", "<=": "ge", ">": "lt", ">=": "le"}


def binary(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    """An arithmetic operator or a comparison. The result may be deferred."""
    if is_numeric(left.type) and is_numeric(right.type) and op != "@":
        return arithmetic.binary(cx, op, left, right)
    if isinstance(left.type, Union):
        return cx.split(left, lambda member: cx.force(binary(cx, op, member, right)))
    if isinstance(right.type, Union) and not _broadcasts(left, right):
        return cx.split(right, lambda member: cx.force(binary(cx, op, left, member)))
    result = _user_operator(cx, op, left, right)
    for family in dict.fromkeys([registry.family_of(left.type), registry.family_of(right.type)]):
        if result is NotImplemented:
            result = cx.try_key(family + ".__binary__", (left, right, op))
    if result is not NotImplemented:
        return result  # type: ignore[no-any-return]
    if left.type.is_deferred or right.type.is_deferred:
        return binary(cx, op, cx.force(left), cx.force(right))
    from jitney.frontend.python.rules.constants import combine_unrelated

    return combine_unrelated(cx, op, left, right)


def _broadcasts(left: Typed, right: Typed) -> bool:
    return is_numeric(right.type) and (left.type.is_deferred or registry.family_of(left.type) == "Array")


def _user_operator(cx: Context, op: str, left: Typed, right: Typed) -> Any:
    name = _METHOD_NAMES[op]
    result = call_special(cx, f"__{name}__", left, right)
    if result is NotImplemented:
        result = call_special(cx, f"__{_MIRRORED.get(op, 'r' + name)}__", right, left)
    if result is NotImplemented and op == "!=" and any(_special(cx, v.type, "__eq__") for v in (left, right)):
        return boolean(cx.b.not_(truth(cx, binary(cx, "==", left, right))))
    if result is not NotImplemented and static(NotImplemented).type in alternatives(result.type):
        raise cx.refuse(f"__{name}__ may return NotImplemented", "call a method with a plain name")
    return result


def inplace(cx: Context, op: str, left: Typed, right: Typed) -> Typed:
    if is_numeric(left.type):
        return cx.force(binary(cx, op, left, right))
    if isinstance(left.type, Union):
        return cx.split(left, lambda member: inplace(cx, op, member, right))
    result = call_special(cx, f"__i{_METHOD_NAMES[op]}__", left, right)
    if result is NotImplemented:
        result = hook(cx, "__inplace__", left, right, op)
    if result is NotImplemented and registry.family_of(left.type) in _CHANGED_IN_PLACE:
        raise cx.refuse(f"unsupported operand types for {op}=: {left.type} and {right.type}", SEE_THE_LIST)
    return cx.force(binary(cx, op, left, right) if result is NotImplemented else result)


def unary(cx: Context, op: str, value: Typed) -> Typed:
    if is_numeric(value.type):
        return arithmetic.unary(cx, op, value)
    if isinstance(value.type, Union):
        return cx.split(value, lambda member: cx.force(unary(cx, op, member)))
    result = call_special(cx, {"-": "__neg__", "+": "__pos__", "~": "__invert__"}[op], value)
    if result is NotImplemented:
        return _required(cx, "__unary__", "bad operand type for unary {1}: {0}", value, op)
    return result  # type: ignore[no-any-return]


def truth(cx: Context, value: Typed) -> Value:
    """`bool(value)`, as an i1."""
    type = value.type
    if is_numeric(type):
        return truth_of_number(cx, value)
    if isinstance(type, Union):
        return cx.split(value, lambda member: boolean(truth(cx, member))).parts[0]
    if type is NONE:
        return FALSE
    value = cx.force(value)
    result = call_special(cx, "__bool__", value)
    if result is NotImplemented and isinstance(type, Constant) and not _special(cx, type, "__len__"):
        if hasattr(type.value.__class__, "__len__"):
            require_unchanging(cx, type)
        return TRUE if type.value else FALSE
    if result is NotImplemented:
        result = hook(cx, "__bool__", value)
    if result is not NotImplemented:
        return truth(cx, result)
    if isinstance(type, (Instance, Opaque)) and not hasattr(type.cls, "__len__"):
        return TRUE
    return cx.b.icmp("ne", length(cx, value).parts[0], 0)


def require_unchanging(cx: Context, type: Constant) -> None:
    """What an object holds may be read while compiling only if it cannot change, which having a hash promises."""
    if type.value.__class__.__hash__ is None:
        message = f"compiled code cannot look into this {type.value.__class__.__name__}"
        raise cx.refuse(message, "pass in what is needed from it")


def identical(cx: Context, left: Typed, right: Typed) -> Value:
    """`left is right`, as an i1."""
    b = cx.b
    for one, other in ((left, right), (right, left)):
        if one.type is NONE or (isinstance(one.type, Constant) and type(known(one)) not in (str, int)):
            return holds(b, other, [one.type])
    if isinstance(left.type, Union):
        return cx.split(left, lambda member: boolean(identical(cx, member, right))).parts[0]
    if isinstance(right.type, Union):
        return identical(cx, right, left)
    if left.type is right.type and (left.type in (BOOL, BOOL_) or isinstance(left.type, (Reference, Opaque))):
        return b.icmp("eq", left.parts[0], right.parts[0])
    if left.type is not right.type and any(
        v.type is BOOL or isinstance(v.type, Reference) for v in (left, right)
    ):
        return FALSE
    if isinstance(left.type, DType) and isinstance(right.type, DType):
        return TRUE if left.type is right.type else FALSE
    raise cx.refuse(f"`is` cannot tell {left.type} and {right.type} apart in compiled code", "use ==")


# Containers


def length(cx: Context, value: Typed) -> Typed:
    return _required(cx, "__len__", "{} has no len()", value)


def contains(cx: Context, container: Typed, item: Typed) -> Value:
    return truth(cx, _required(cx, "__contains__", "`in` cannot search {} for {}", container, item))


def get_item(cx: Context, container: Typed, index: Typed) -> Typed:
    return _required(cx, "__getitem__", "{} cannot be indexed by {}", container, index)


def set_item(cx: Context, container: Typed, index: Typed, item: Typed) -> None:
    _required(cx, "__setitem__", "{0} does not support assigning {2} at {1}", container, index, item)


def delete_item(cx: Context, container: Typed, index: Typed) -> None:
    _required(cx, "__delitem__", "{} does not support deleting at {}", container, index)


# Attributes


def get_attribute(cx: Context, value: Typed, name: str) -> Typed:
    type = value.type
    if isinstance(type, Union):
        return cx.split(value, lambda member: cx.force(get_attribute(cx, member, name)))
    if type is NONE:
        cx.throw(AttributeError, f"'NoneType' object has no attribute {name!r}")
    family = registry.family_of(type)
    if family == "Constant" or (isinstance(type, Constant) and _adds_to_str(type.value.__class__, name)):
        found = attribute_of(cx, known(value), name)
        if found is MISSING:
            raise cx.refuse(f"{type} has no attribute {name!r}")
        return compile_in(cx, found)
    result: Any = NotImplemented
    if family in ("Tuple", "Instance", "Record"):  # their fields hide their methods
        result = hook(cx, "__getattr__", value, name)
    if result is NotImplemented and users_class(type) is not None and family != "str":
        result = _class_attribute(cx, value, name)
    if result is NotImplemented:
        result = cx.try_key(f"{family}:{name}", (value,))
    if result is NotImplemented and registry.has(f"{family}.{name}"):
        result = Typed(interned(Method, f"{family}.{name}", type), value.parts)
    if result is NotImplemented and type.is_deferred:
        result = get_attribute(cx, cx.force(value), name)
    if result is NotImplemented:
        result = hook(cx, "__getattr__", value, name)
    if result is NotImplemented:
        raise cx.refuse(f"{type} has no attribute {name!r} in compiled code", SEE_THE_LIST)
    return result  # type: ignore[no-any-return]


def _adds_to_str(cls: type, name: str) -> bool:
    """Whether the attribute is that of a subclass, such as a StrEnum."""
    return cls is not str and (not hasattr(str, name) or getattr(cls, name) is not getattr(str, name))


def _class_attribute(cx: Context, value: Typed, name: str) -> Any:
    """A method, property or constant that the user's class defines."""
    cls = users_class(value.type)
    owner = next((base for base in cls.__mro__ if name in vars(base)), object)
    found = vars(owner).get(name)
    if owner in (object, tuple) or getattr(found, "__module__", "") == "collections" or name == "_make":
        return NotImplemented
    seen = attribute_of(cx, cls, name)
    if isinstance(found, property):
        return cx.call(found.fget, value)
    if isinstance(found, FunctionType) or hasattr(found, "py_func"):
        return Typed(interned(Method, static(found).type, value.type), value.parts)
    if hasattr(found, "__get__") and not isinstance(found, (staticmethod, classmethod)):
        return NotImplemented
    return compile_in(cx, seen)


def set_attribute(cx: Context, value: Typed, name: str, item: Typed) -> None:
    if isinstance(value.type, Union):
        cx.split(value, lambda member: set_attribute(cx, member, name, item))
        return
    found = getattr(users_class(value.type), name, None)
    if isinstance(found, property) and found.fset is not None:
        cx.call(found.fset, value, item)
    elif (
        _special(cx, value.type, "__setattr__")
        or hook(cx, "__setattr__", value, name, item) is NotImplemented
    ):
        raise cx.refuse(f"the attribute {name!r} of {value.type} cannot be assigned in compiled code")
