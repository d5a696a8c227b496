"""The intrinsics that most modules use, and the way from a name to its row."""

from __future__ import annotations

from jitney.errors import CompileError, VerifyError
from jitney.frontend.llvm import limits
from jitney.ir import flags as flag
from jitney.ir import ops
from jitney.ir.attributes import Access
from jitney.ir.types import I1, I32, I64, VOID
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.frontend.llvm.attributes import Prototype
    from jitney.frontend.llvm.body import Body
    from jitney.ir.types import Type
    from jitney.ir.values import Value

    Expander = Callable[[Body, "Call"], Value | None]


class Call:
    __slots__ = ("name", "result", "args", "flags", "prototype")

    def __init__(self, name: str, result: Type, args: list[Value], flags: int, prototype: Prototype) -> None:
        self.name = name
        self.result: Type = result
        self.args: list[Value] = args
        self.flags = flags
        self.prototype = prototype


def _as(op: ops.Op, operands: int | None = None, aux: object = None) -> Expander:
    return lambda body, call: body.emit(op, call.result, call.args[:operands], aux, call.flags & flag.FAST)


def _nothing(body: Body, call: Call) -> Value:
    return undef(call.result)


def _first(body: Body, call: Call) -> Value:
    return call.args[0]


def _left_to_target(body: Body, call: Call) -> Value:
    return body.emit(ops.INTRINSIC, call.result, call.args, call.name, call.flags & ~flag.TAIL)


def _with_overflow(op: ops.Op, test: ops.Op) -> Expander:
    def expand(body: Body, call: Call) -> Value:
        left, right = call.args
        return body.pair(
            body.binary(op, left, right), body.emit(test, left.type.with_lane(I1), [left, right])
        )

    return expand


def _block_operation(op: ops.Op) -> Expander:
    def expand(body: Body, call: Call) -> Value:
        destination, source, size = call.args[:3]
        is_volatile = call.args[-1].aux  # before LLVM 7, and in tutorials still, an alignment comes before it
        if size.type is not I64:
            size = constant(I64, size.aux) if size.op is ops.CONST else body.resize(size, I64)
        return body.emit(op, VOID, [destination, source, size], None, flag.VOLATILE if is_volatile else 0)

    return expand


def _masked(op: ops.Op) -> Expander:
    def expand(body: Body, call: Call) -> Value:
        args = call.args
        address = int(op.writes)  # a store has its value first
        align = call.prototype.params[address].align
        if len(args) == 4:  # before LLVM 22 the alignment is an operand
            given = args.pop(address + 1)
            align = given.aux if given.op is ops.CONST and given.type.is_int else 1
        args.insert(0, args.pop(address))
        return body.emit(op, call.result, args, Access(limits.check_alignment(align or 1)))

    return expand


def _with_exponent(name: str) -> Expander:
    def expand(body: Body, call: Call) -> Value:
        number, exponent = call.args
        if exponent.type.lane.bits > 32:
            exponent = body.binary(ops.SMAX, body.binary(ops.SMIN, exponent, (1 << 31) - 1), -1 << 31)
        exponent = body.resize(exponent, exponent.type.with_lane(I32), signed=True)
        return body.emit(ops.MATH, call.result, [number, exponent], name, call.flags & flag.FAST)

    return expand


def _start_arguments(body: Body, call: Call) -> Value:
    """Where a `va_list` is one pointer, the module has left too little room for Linux's."""
    triple = body.function.module.triple
    if "-windows" in triple or ("-apple" in triple and not triple.startswith("x86_64")):
        raise CompileError(
            f"@{body.function.name} takes variable arguments in the way of {triple}",
            hint="compile the source again for Linux",
        )
    return body.emit(ops.VA_START, VOID, call.args)


def _thread_address(body: Body, call: Call) -> Value:
    """Every use of a thread-local has been given its THREAD_ADDRESS already."""
    if call.args[0].op is not ops.THREAD_ADDRESS:
        raise VerifyError(f"{call.name} needs a thread-local variable")
    return call.args[0]


def _check(body: Body, call: Call) -> Value:
    return body.emit(ops.CHECK, call.result, call.args, call.prototype.function.strings.get("check"))


_MATH_FUNCTIONS = {
    **dict.fromkeys(
        ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "exp2", "exp10"), "f f"
    ),
    **dict.fromkeys(("log", "log2", "log10"), "f f"),
    "pow": "f ff", "atan2": "f ff",
}  # fmt: skip

_SAME_NAME = {
    "i i": (ops.CTPOP, ops.BSWAP, ops.BITREVERSE),
    "i ii": (
        ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX, ops.SADD_SAT, ops.UADD_SAT, ops.SSUB_SAT, ops.USUB_SAT,
        ops.FLOOR_DIV, ops.FLOOR_MOD, ops.UMUL_HIGH, ops.SMUL_HIGH, ops.WRAP_INDEX,
    ),
    "i iii": (ops.FSHL, ops.FSHR),
    "f f": (ops.FABS, ops.SQRT, ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.RINT, ops.ROUND),
    "f ff": (ops.COPYSIGN, ops.MINNUM, ops.MAXNUM, ops.MINIMUM, ops.MAXIMUM),
    "f fff": (ops.FMA, ops.FMULADD),
    "i f": (ops.FPTOSI_SAT, ops.FPTOUI_SAT),
    "p ": (ops.STACK_SAVE,),
    "v p": (ops.STACK_RESTORE,),
    "v pp": (ops.VA_COPY,),
    "i p": (ops.TYPE_ID,),
    "i iip*": (ops.CHECKED_ADD, ops.CHECKED_SUB, ops.CHECKED_MUL, ops.CHECKED_INDEX),
    "i pp*": (ops.POLL,),
    "v p*": (ops.THROW,),
}  # fmt: skip

_NO_CODE = (
    "assume", "dbg.declare", "dbg.value", "dbg.label", "dbg.assign", "dbg.addr", "donothing", "sideeffect",
    "lifetime.start", "lifetime.end", "invariant.start", "invariant.end", "experimental.noalias.scope.decl",
    "va_end", "var.annotation", "fake.use", "pseudoprobe", "codeview.annotation",
)  # fmt: skip
_IDENTITIES = (
    "expect", "expect.with.probability", "annotation", "ptr.annotation", "launder.invariant.group",
    "strip.invariant.group", "ssa.copy",
)  # fmt: skip
CONSTRAINED = "llvm.experimental.constrained."
_TARGET_PREFIXES = ("llvm.x86.", "llvm.aarch64.")

_TABLE: dict[str, tuple[str, Expander]] = {
    **{op.name: (shape, _as(op)) for shape, group in _SAME_NAME.items() for op in group},
    **{op.name: ("i i*", _as(op, 1)) for op in (ops.ABS, ops.CTLZ, ops.CTTZ)},
    **{f"llvm.{name}": (shape, _as(ops.MATH, None, name)) for name, shape in _MATH_FUNCTIONS.items()},
    **{f"llvm.{name}": ("? *", _nothing) for name in _NO_CODE},
    **{f"llvm.{name}": ("? ?*", _first) for name in _IDENTITIES},
    **{
        f"llvm.vector.reduce.{name}": (shape, _as(ops.REDUCE, None, op))
        for op, (name, shape) in {
            **{op: (op.name, "i i") for op in (ops.ADD, ops.MUL, ops.AND, ops.OR, ops.XOR)},
            **{op: (op.name[5:], "i i") for op in (ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX)},
            ops.FADD: ("fadd", "f ff"),
            ops.FMUL: ("fmul", "f ff"),
            ops.MINNUM: ("fmin", "f f"),
            ops.MAXNUM: ("fmax", "f f"),
            ops.MINIMUM: ("fminimum", "f f"),
            ops.MAXIMUM: ("fmaximum", "f f"),
        }.items()
    },
    **{
        test.name: ("? ii", _with_overflow(op, test))
        for op, tests in (
            (ops.ADD, (ops.SADD_OVERFLOWS, ops.UADD_OVERFLOWS)),
            (ops.SUB, (ops.SSUB_OVERFLOWS, ops.USUB_OVERFLOWS)),
            (ops.MUL, (ops.SMUL_OVERFLOWS, ops.UMUL_OVERFLOWS)),
        )
        for test in tests
    },
    "llvm.powi": ("f fi", _with_exponent("powi")),
    "llvm.ldexp": ("f fi", _with_exponent("ldexp")),
    "llvm.va_start": ("v p", _start_arguments),
    "llvm.arithmetic.fence": ("f f", _as(ops.FREEZE)),  # nothing is regrouped or fused across one
    "llvm.nearbyint": ("f f", _as(ops.RINT)),
    "llvm.roundeven": ("f f", _as(ops.RINT)),
    "llvm.memcpy": ("v ppic*", _block_operation(ops.MEMCPY)),
    "llvm.memmove": ("v ppic*", _block_operation(ops.MEMMOVE)),
    "llvm.memset": ("v piic*", _block_operation(ops.MEMSET)),
    "llvm.masked.load": ("? pi?*", _masked(ops.MASKED_LOAD)),
    "llvm.masked.gather": ("? pi?*", _masked(ops.GATHER)),
    "llvm.masked.store": ("v ?pi*", _masked(ops.MASKED_STORE)),
    "llvm.masked.scatter": ("v ?pi*", _masked(ops.SCATTER)),
    "llvm.threadlocal.address": ("p p", _thread_address),
    "llvm.trap": ("v ", _left_to_target),
    "llvm.debugtrap": ("v ", _left_to_target),
    "llvm.frameaddress": ("p c", _left_to_target),
    "llvm.returnaddress": ("p c", _left_to_target),
    "llvm.prefetch": ("v pccc", _left_to_target),
    "llvm.readcyclecounter": ("i ", _left_to_target),
    "jitney.check": ("v ip*", _check),
    "jitney.math": ("f f*", lambda body, call: _as(ops.MATH, None, call.name.split(".")[2])(body, call)),
}


def is_intrinsic(name: str) -> bool:
    return name.startswith("llvm.") or (name.startswith("jitney.") and _stem(name) in _TABLE)


def _stem(name: str) -> str:
    parts = name.split(".")
    if parts[0] == "jitney":
        return ".".join(parts[:2]) if len(parts) > 2 or parts[1] != "math" else ""
    for position, part in enumerate(parts):
        if part[:1] in "vifp" and part[1:2].isdigit():
            return ".".join(parts[:position])
    return name


_KINDS: dict[str, Callable[[Type], bool]] = {
    "i": lambda type: type.lane.is_int,
    "c": lambda type: type.is_int,
    "f": lambda type: type.lane.is_float,
    "p": lambda type: type.lane.is_ptr,
    "V": lambda type: type.is_vector,
    "v": lambda type: type is VOID,
    "?": lambda type: True,
}


def _has_shape(shape: str, result: Type, args: list[Value]) -> bool:
    kinds = shape[2:].rstrip("*")
    if len(args) < len(kinds) or (len(args) > len(kinds) and shape[-1] != "*"):
        return False
    for kind, arg in zip(kinds, args):
        if not _KINDS[kind](arg.type) or (kind == "c" and arg.op is not ops.CONST):
            return False
    return _KINDS[shape[0]](result)


def expand_intrinsic(
    body: Body, name: str, result: Type, args: list[Value], flags: int, prototype: Prototype
) -> Value:
    call = Call(name, result, args, flags, prototype)
    if name.startswith(_TARGET_PREFIXES):
        return _left_to_target(body, call)
    stem = CONSTRAINED if name.startswith(CONSTRAINED) else _stem(name)
    row = _TABLE.get(stem)
    if row is None:
        from jitney.frontend.llvm.intrinsics.rare import EXPANSIONS

        row = EXPANSIONS.get(stem)
    if row is None:
        raise CompileError(
            f"jitney does not know the intrinsic @{name}", hint="docs/llvm-ir.md lists those it does"
        )
    shape, expander = row
    value = expander(body, call) if _has_shape(shape, result, args) else None
    if value is None or value.type is not result:
        given = ", ".join([str(arg.type) for arg in args])
        raise VerifyError(f"@{name} cannot take ({given}) and give {result}")
    return value
