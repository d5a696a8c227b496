"""The typing rule of each operation, as a test and the words that say what it asks for."""

from __future__ import annotations

from jitney.errors import VerifyError
from jitney.ir import ops
from jitney.ir.attributes import Access, InlineAsm, Signature
from jitney.ir.module import Global
from jitney.ir.types import DOUBLE, I1, I8, I32, I64, PTR, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jitney.ir.types import Type
    from jitney.ir.values import Value

    # Takes the instruction, its type, and the types of its operands
    Test = Callable[[Value, Type, list[Type]], object]


def _is_value(type: Type) -> bool:
    return bool(type.bits) or type.is_aggregate


def _uniform(count: int, floats: bool) -> tuple[Test, str]:
    words = f"{count} {'float' if floats else 'integer'} operand{'s' * (count > 1)} of the result's type"
    if floats:
        return lambda value, type, args: type.lane.is_float and args == [type] * count, words
    return lambda value, type, args: type.lane.is_int and args == [type] * count, words


def _exactly(result: Type, *operands: Type) -> tuple[Test, str]:
    wanted = list(operands)
    words = f"({', '.join(map(str, operands))}), giving {result}"
    return lambda value, type, args: type is result and args == wanted, words


def _conversion(allows: Callable[[Type, Type], bool], words: str) -> tuple[Test, str]:
    def test(value: Value, type: Type, args: list[Type]) -> bool:
        return len(args) == 1 and args[0].with_lane(type.lane) is type and allows(args[0].lane, type.lane)

    return test, words


def _bitcast(value: Value, type: Type, args: list[Type]) -> bool:
    return len(args) == 1 and args[0].bits == type.bits > 0 and args[0].lane.is_ptr == type.lane.is_ptr


def _compares(type: Type, args: list[Type]) -> bool:
    return len(args) == 2 and args[0] is args[1] and args[0].bits > 0 and type is args[0].with_lane(I1)


def _select(value: Value, type: Type, args: list[Type]) -> bool:
    return args[1:] == [type, type] and (args[0] is I1 or args[0] is type.with_lane(I1))


def _math(value: Value, type: Type, args: list[Type]) -> bool:
    if not type.lane.is_float or not isinstance(value.aux, str):
        return False
    if value.aux in ("ldexp", "powi"):
        return len(args) == 2 and args[0] is type and args[1].lane is I32 and args[1].count in (1, type.count)
    return args in ([type], [type, type])


def _has_member(type: Type, index: int, member: Type) -> bool:
    return type.is_aggregate and 0 <= index < type.count and type.member(index) is member


def _shuffle(value: Value, type: Type, args: list[Type]) -> bool:
    return (
        len(args) == 2
        and args[0] is args[1]
        and args[0].is_vector
        and type.is_vector
        and type.lane is args[0].lane
        and len(value.aux) == type.count
        and -1 <= min(value.aux) <= max(value.aux) < 2 * args[0].count
    )


def _reduce(value: Value, type: Type, args: list[Type]) -> bool:
    start = [type] if value.aux in (ops.FADD, ops.FMUL) else []
    return bool(args) and args[:-1] == start and args[-1].is_vector and args[-1].lane is type


def _masked(op: ops.Op) -> tuple[Test, str]:
    def test(value: Value, type: Type, args: list[Type]) -> bool:
        if len(args) != 3 or not isinstance(value.aux, Access):
            return False
        lanes = args[1] if op.writes else type
        address = lanes.with_lane(PTR) if op in (ops.GATHER, ops.SCATTER) else PTR
        mask = lanes.with_lane(I1)
        return lanes.is_vector and args == ([address, lanes, mask] if op.writes else [address, mask, lanes])

    return test, "an address, a vector and a mask with as many lanes"


def _atomic_update(value: Value, type: Type, args: list[Type]) -> bool:
    kind = value.aux[0]
    fits = type.mask > 0 if kind == "xchg" else type.is_float if kind[0] == "f" else type.is_int
    return fits and args == [PTR, type]


def _call(value: Value, type: Type, args: list[Type]) -> bool:
    signature = value.aux
    return (
        isinstance(signature, Signature)
        and signature.result is type
        and args == [PTR, *signature.params]
        and len(signature.passing) == len(signature.params)
        and all(map(_is_value, args))
    )


def _handles(args: list[Type], position: int) -> bool:
    passed = args[position + 1 :]
    return args[position : position + 1] == [PTR] and all(t.is_int or t is PTR or t is DOUBLE for t in passed)


def _landing_pad(value: Value, type: Type, args: list[Type]) -> bool:
    named = all(arg.op is ops.GLOBAL or arg.op is ops.CONST for arg in value.args)
    return named and type.fields == (PTR, I32) and args == [PTR] * sum(map(abs, value.aux[1]))


def _returns(value: Value, type: Type, args: list[Type]) -> bool:
    result = value.block.function.signature.result
    return args == ([] if result is VOID else [result])


def _switch(value: Value, type: Type, args: list[Type]) -> bool:
    if len(args) != 1 or not args[0].is_int:
        return False
    targets = len(value.block.succs)
    return all(0 <= bits <= args[0].mask and 0 <= index < targets for bits, index in value.aux.items())


def _thread_local(value: Value, type: Type, args: list[Type]) -> bool:
    return args == [type] and isinstance(value.args[0], Global) and value.args[0].thread_local


_HANDLER = "a handler, and integers, pointers or doubles to pass to it"

_INTEGER_PAIRS = (
    ops.ADD, ops.SUB, ops.MUL, ops.UDIV, ops.SDIV, ops.UREM, ops.SREM, ops.FLOOR_DIV, ops.FLOOR_MOD,
    ops.UMUL_HIGH, ops.SMUL_HIGH, ops.AND, ops.OR, ops.XOR, ops.SHL, ops.LSHR, ops.ASHR, ops.SMIN, ops.SMAX,
    ops.UMIN, ops.UMAX, ops.SADD_SAT, ops.UADD_SAT, ops.SSUB_SAT, ops.USUB_SAT, ops.WRAP_INDEX,
)  # fmt: skip
_OVERFLOW_TESTS = (
    ops.SADD_OVERFLOWS, ops.UADD_OVERFLOWS, ops.SSUB_OVERFLOWS, ops.USUB_OVERFLOWS, ops.SMUL_OVERFLOWS,
    ops.UMUL_OVERFLOWS,
)  # fmt: skip
_FLOAT_PAIRS = (
    ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FREM, ops.COPYSIGN, ops.MINNUM, ops.MAXNUM, ops.MINIMUM,
    ops.MAXIMUM,
)  # fmt: skip

_GROUPS: dict[tuple[ops.Op, ...], tuple[Test, str]] = {
    (ops.ABS, ops.CTPOP, ops.CTLZ, ops.CTTZ, ops.BITREVERSE): _uniform(1, False),
    (ops.BSWAP,): (
        lambda value, type, args: type.lane.is_int and args == [type] and type.lane.bits % 16 == 0,
        "an integer with an even number of bytes",
    ),
    _INTEGER_PAIRS: _uniform(2, False),
    (ops.FSHL, ops.FSHR): _uniform(3, False),
    _OVERFLOW_TESTS: (
        lambda value, type, args: _compares(type, args) and args[0].lane.is_int,
        "two integers of one type",
    ),
    (ops.FNEG, ops.FABS, ops.SQRT, ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.RINT, ops.ROUND): _uniform(1, True),
    _FLOAT_PAIRS: _uniform(2, True),
    (ops.FMA, ops.FMULADD): _uniform(3, True),
    (ops.MATH,): (_math, "float operands of the result's type"),
    (ops.ICMP,): (
        lambda value, type, args: (
            _compares(type, args) and not args[0].lane.is_float and value.aux in ops.ICMP_NEGATED
        ),
        "a predicate and two integers or pointers of one type",
    ),
    (ops.FCMP,): (
        lambda value, type, args: (
            _compares(type, args) and args[0].lane.is_float and value.aux in ops.FCMP_NEGATED
        ),
        "a predicate and two floats of one type",
    ),
    (ops.SELECT,): (_select, "an i1 and two values of one type"),
    (ops.FREEZE,): (lambda value, type, args: args == [type], "one operand of the result's type"),
    (ops.PHI,): (
        lambda value, type, args: _is_value(type) and args == [type] * len(value.block.preds),
        "a value of its own type for each predecessor",
    ),
    (ops.TRUNC,): _conversion(lambda a, b: a.is_int and b.is_int and a.bits > b.bits, "a wider integer"),
    (ops.ZEXT, ops.SEXT): _conversion(
        lambda a, b: a.is_int and b.is_int and a.bits < b.bits, "a narrower integer"
    ),
    (ops.FPTRUNC,): _conversion(lambda a, b: a.is_float and b.is_float and a.bits > b.bits, "a wider float"),
    (ops.FPEXT,): _conversion(lambda a, b: a.is_float and b.is_float and a.bits < b.bits, "a narrower float"),
    (ops.FPTOSI, ops.FPTOUI, ops.FPTOSI_SAT, ops.FPTOUI_SAT): _conversion(
        lambda a, b: a.is_float and b.is_int, "a float, giving an integer"
    ),
    (ops.SITOFP, ops.UITOFP): _conversion(lambda a, b: a.is_int and b.is_float, "an integer, giving a float"),
    (ops.PTRTOINT,): _conversion(lambda a, b: a is PTR and b is I64, "a pointer, giving i64"),
    (ops.INTTOPTR,): _conversion(lambda a, b: a is I64 and b is PTR, "an i64, giving a pointer"),
    (ops.BITCAST,): (_bitcast, "a value of the same width, and cannot make or unmake a pointer"),
    (ops.EXTRACT_VALUE,): (
        lambda value, type, args: len(args) == 1 and _has_member(args[0], value.aux, type),
        "an aggregate that has such a member",
    ),
    (ops.INSERT_VALUE,): (
        lambda value, type, args: (
            len(args) == 2 and args[0] is type and _has_member(type, value.aux, args[1])
        ),
        "an aggregate and a value of the member's type",
    ),
    (ops.EXTRACT_LANE,): (
        lambda value, type, args: (
            len(args) == 2 and args[0].is_vector and args[0].lane is type and args[1].is_int
        ),
        "a vector and an integer",
    ),
    (ops.INSERT_LANE,): (
        lambda value, type, args: type.is_vector and args[:-1] == [type, type.lane] and args[2].is_int,
        "a vector, a value of its lane type and an integer",
    ),
    (ops.SHUFFLE,): (_shuffle, "two vectors of one type, and a mask that picks from their lanes"),
    (ops.SPLAT,): (
        lambda value, type, args: type.is_vector and args == [type.lane],
        "a value of the lane type",
    ),
    (ops.REDUCE,): (_reduce, "a vector of the result's type"),
    (ops.PTR_ADD,): (
        lambda value, type, args: type.lane is PTR and args == [type, type.with_lane(I64)],
        "a pointer and an i64, with the same number of lanes",
    ),
    (ops.ALLOCA,): (lambda value, type, args: type is PTR and args == [I64] and value.aux > 0, "an i64 size"),
    (ops.LOAD,): (
        lambda value, type, args: args == [PTR] and _is_value(type) and isinstance(value.aux, Access),
        "a pointer",
    ),
    (ops.STORE,): (
        lambda value, type, args: args[:-1] == [PTR] and _is_value(args[1]) and isinstance(value.aux, Access),
        "a pointer to store at, and a value",
    ),
    **{(op,): _masked(op) for op in (ops.MASKED_LOAD, ops.MASKED_STORE, ops.GATHER, ops.SCATTER)},
    (ops.MEMCPY, ops.MEMMOVE): _exactly(VOID, PTR, PTR, I64),
    (ops.MEMSET,): _exactly(VOID, PTR, I8, I64),
    (ops.ATOMIC_UPDATE,): (_atomic_update, "a pointer and a scalar that suits the operation"),
    (ops.COMPARE_EXCHANGE,): (
        lambda value, type, args: (type.is_int or type is PTR) and args == [PTR, type, type],
        "a pointer and two integers or pointers of one type",
    ),
    (ops.FENCE, ops.JUMP, ops.UNREACHABLE): _exactly(VOID),
    (ops.THREAD_ADDRESS,): (_thread_local, "a thread-local variable"),
    (ops.STACK_SAVE,): _exactly(PTR),
    (ops.STACK_RESTORE, ops.INDIRECT_JUMP): _exactly(VOID, PTR),
    (ops.VA_START,): (
        lambda value, type, args: args == [PTR] and value.block.function.signature.fixed is not None,
        "a pointer, and a variadic function around it",
    ),
    (ops.VA_COPY,): _exactly(VOID, PTR, PTR),
    (ops.VA_ARG,): (lambda value, type, args: args == [PTR] and _is_value(type), "a pointer"),
    (ops.CALL, ops.INVOKE): (_call, "a pointer to call, and the arguments and result of its signature"),
    (ops.ASM,): (
        lambda value, type, args: isinstance(value.aux, InlineAsm) and all(map(_is_value, args)),
        "values",
    ),
    (ops.INTRINSIC,): (
        lambda value, type, args: isinstance(value.aux, str) and all(map(_is_value, args)),
        "values",
    ),
    (ops.LANDING_PAD,): (_landing_pad, "type descriptors, giving { ptr, i32 }"),
    (ops.TYPE_ID,): _exactly(I32, PTR),
    (ops.CHECK,): (lambda value, type, args: _handles(args, 1) and args[0] is I1, f"an i1, {_HANDLER}"),
    (ops.CHECKED_ADD, ops.CHECKED_SUB, ops.CHECKED_MUL): (
        lambda value, type, args: type in (I32, I64) and args[:2] == [type, type] and _handles(args, 2),
        f"two i32 or two i64, {_HANDLER}",
    ),
    (ops.CHECKED_INDEX,): (
        lambda value, type, args: type is I64 and args[:2] == [I64, I64] and _handles(args, 2),
        f"two i64, {_HANDLER}",
    ),
    (ops.POLL,): (
        lambda value, type, args: type is I1 and _handles(args, 1) and args[0] is PTR,
        f"a pointer, {_HANDLER}, giving i1",
    ),
    (ops.THROW,): (lambda value, type, args: _handles(args, 0), _HANDLER),
    (ops.BRANCH,): _exactly(VOID, I1),
    (ops.SWITCH,): (_switch, "an integer, and cases that fit it"),
    (ops.RETURN,): (_returns, "what the function is declared to return"),
    (ops.RESUME,): (
        lambda value, type, args: len(args) == 1 and args[0].fields == (PTR, I32),
        "a { ptr, i32 }",
    ),
}

TESTS = {op: test for group, (test, _) in _GROUPS.items() for op in group}
_WORDS = {op: words for group, (_, words) in _GROUPS.items() for op in group}


def check_types(value: Value) -> None:
    """Raises an error that has no place yet."""
    if value.op not in TESTS:
        raise VerifyError(f"{value.op} is not an instruction")
    args = [arg.type for arg in value.args]
    if not TESTS[value.op](value, value.type, args):
        gives = "" if value.type is VOID else f" and gives {value.type}"
        raise VerifyError(
            f"{value.op} needs {_WORDS[value.op]}; this one has ({', '.join(map(str, args))}){gives}"
        )
