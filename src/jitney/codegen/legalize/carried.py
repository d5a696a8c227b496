"""Types that no register has, but whose bits another type carries.

A vector of pointers is one of integers. `half` is computed in `float`: with more than twice the digits, the
second rounding of a sum, product, quotient or root changes nothing (Figueroa, "When is double rounding
innocuous?", 1995). `fp128` is computed by libgcc.
"""

from __future__ import annotations

from jitney.codegen.legalize import wide
from jitney.codegen.legalize.floats import C_NAMES, GCC_MODES, call_c_library
from jitney.codegen.legalize.legality import CARRIED, carrier
from jitney.codegen.legalize.scalars import expand_or_refuse
from jitney.codegen.legalize.vectors.conversions import convert_lanes
from jitney.codegen.legalize.vectors.reductions import reduce_in_order
from jitney.codegen.legalize.vectors.scattered import lane_by_lane
from jitney.ir import ops
from jitney.ir.types import DOUBLE, FLOAT, FP128, HALF, I32, I64, PTR, integer, vector
from jitney.ir.values import constant, undef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jitney.codegen.legalize.legalizer import Legalizer
    from jitney.ir.types import Type
    from jitney.ir.values import Value

_MOVES = frozenset((
    ops.LOAD, ops.STORE, ops.SELECT, ops.FREEZE, ops.SHUFFLE, ops.SPLAT, ops.EXTRACT_LANE, ops.INSERT_LANE,
    ops.MASKED_LOAD, ops.MASKED_STORE, ops.GATHER, ops.SCATTER, ops.ICMP,
))  # fmt: skip
_SIGN_CHANGES = (ops.FNEG, ops.FABS, ops.COPYSIGN)
_LIBGCC_ARITHMETIC = {ops.FADD: "__addtf3", ops.FSUB: "__subtf3", ops.FMUL: "__multf3", ops.FDIV: "__divtf3"}
_LIBGCC_INTEGER_MODES = {I32: "si", I64: "di"}


def lower(build: Legalizer, value: Value) -> Value:
    op, args, type = value.op, value.args, value.type
    if op is ops.BITCAST:
        return _bitcast(build, args[0], type)
    if op is ops.PTRTOINT or op is ops.INTTOPTR:
        return _wrap(build, _unwrap(build, args[0]), type)
    if op is ops.PTR_ADD:
        return _wrap(build, build.add(_unwrap(build, args[0]), args[1]), type)
    if op in _MOVES:
        return _move(build, value)
    if op in _SIGN_CHANGES:
        return expand_or_refuse(build, value)
    if op is ops.FPEXT or op is ops.FPTRUNC:
        return _change_format(build, value)
    if any(part.type.lane is HALF for part in (value, *args)):
        return _compute_in_float(build, value)
    return _compute_in_library(build, value)


def _carrier_of(build: Legalizer, type: Type) -> Type:
    return carrier(type) if build.legality.kind(type) == CARRIED else type


def _unwrap(build: Legalizer, value: Value) -> Value:
    return build.parts(value)[0] if build.legality.kind(value.type) == CARRIED else value


def _wrap(build: Legalizer, bits: Value, type: Type) -> Value:
    return bits if bits.type is type else build.join(type, [bits])


def _move(build: Legalizer, value: Value) -> Value:
    """An operation that does not look at what it moves."""
    op, type = value.op, value.type
    args = [_unwrap(build, arg) for arg in value.args]
    if type.lane is PTR and op is ops.EXTRACT_LANE:
        return build.inttoptr(build.emit(op, I64, args))
    if type.lane is PTR and op in (ops.SPLAT, ops.INSERT_LANE):
        args = [build.ptrtoint(arg) if arg.type is PTR else arg for arg in args]
    return _wrap(build, build.emit(op, _carrier_of(build, type), args, value.aux, value.flags), type)


def _bitcast(build: Legalizer, source: Value, type: Type) -> Value:
    if source.type is type:
        return source
    return _wrap(build, build.bitcast(_unwrap(build, source), _carrier_of(build, type)), type)


def _change_format(build: Legalizer, value: Value) -> Value:
    number, type = value.args[0], value.type
    source = number.type
    if source.lane is HALF and type.lane is not FLOAT:
        return build.fpext(build.fpext(number, type.with_lane(FLOAT)), type)
    if {source.lane, type.lane} == {HALF, FLOAT} and build.legality.converts_halves:
        lanes = _unwrap(build, number)
        if not type.is_vector:
            lanes = build.insert_lane(undef(vector(lanes.type, 2)), lanes, 0)
        result = convert_lanes(build, value.op, lanes, lanes.type.with_lane(_carrier_of(build, type.lane)))
        assert result is not None
        return _wrap(build, result if type.is_vector else build.extract_lane(result, 0), type)
    if type.is_vector:
        return lane_by_lane(build, value)
    verb = "extend" if value.op is ops.FPEXT else "trunc"
    return build.call_library(f"__{verb}{GCC_MODES[source]}{GCC_MODES[type]}2", type, [number])


def _compute_in_float(build: Legalizer, value: Value) -> Value:
    if value.op is ops.FMULADD:
        return expand_or_refuse(build, value)
    if value.op is ops.REDUCE:
        return reduce_in_order(build, value)
    lane = DOUBLE if value.op is ops.FMA else FLOAT
    args = [
        build.fpext(arg, arg.type.with_lane(lane)) if arg.type.lane is HALF else arg for arg in value.args
    ]
    if value.type.lane is not HALF:
        return build.emit(value.op, value.type, args, value.aux, value.flags)
    return build.fptrunc(
        build.emit(value.op, value.type.with_lane(lane), args, value.aux, value.flags), value.type
    )


def _compute_in_library(build: Legalizer, value: Value) -> Value:
    op, args, type = value.op, value.args, value.type
    if op in _LIBGCC_ARITHMETIC and type is FP128:
        return build.call_library(_LIBGCC_ARITHMETIC[op], type, args)
    if op is ops.FCMP:
        return _compare(build, value.aux, *args)
    if op in (ops.SITOFP, ops.UITOFP, ops.FPTOSI, ops.FPTOUI):
        return _convert(build, value)
    return (call_c_library(build, value) if op in C_NAMES else None) or expand_or_refuse(build, value)


def _compare(build: Legalizer, predicate: str, left: Value, right: Value) -> Value:
    """libgcc's routines give a number to compare with zero. For a NaN it makes the named relation false."""
    if predicate == "one":
        return build.or_(_compare(build, "olt", left, right), _compare(build, "ogt", left, right))
    if predicate == "uno":
        return build.icmp("ne", build.call_library("__unordtf2", I32, [left, right]), 0)
    if predicate == "ord" or predicate[0] == "u":
        return build.not_(_compare(build, ops.FCMP_NEGATED[predicate], left, right))
    relation = predicate[1:]
    order = build.call_library(f"__{relation}tf2", I32, [left, right])
    return build.icmp(relation if relation == "eq" else "s" + relation, order, constant(I32, 0))


def _convert(build: Legalizer, value: Value) -> Value:
    """To or from an integer."""
    op, source, type = value.op, value.args[0], value.type
    to_float, is_signed = type.is_float, op in (ops.SITOFP, ops.FPTOSI)
    whole = source.type if to_float else type
    if whole not in _LIBGCC_INTEGER_MODES:
        wider = I32 if whole.bits < 32 else integer(-(-whole.bits // 64) * 64)
        if wider is whole:
            return wide.lower(build, value)
        if to_float:
            return build.sitofp(build.resize(source, wider, is_signed), type)
        return build.trunc(build.fptosi(source, wider), type)
    mode = _LIBGCC_INTEGER_MODES[whole]
    if to_float:
        return build.call_library(
            f"__float{'' if is_signed else 'un'}{mode}{GCC_MODES[type]}", type, [source]
        )
    return build.call_library(
        f"__fix{'' if is_signed else 'uns'}{GCC_MODES[source.type]}{mode}", type, [source]
    )
