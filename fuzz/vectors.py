"""Check the legalizer and the vector rules: every operation, on every type, for every processor level.

    python -m fuzz.vectors [--count N] [--seed S] [--only SHAPE] [--cpu NAME]

With no count it runs the whole matrix. A case is one function that loads its operands from a buffer and
returns a result. It runs as native code and in the interpreter; inputs that the interpreter finds undefined
are skipped. Operands come in each guise that rules look for: loaded, constant, splat, or through a phi or call.
"""

import argparse
import ctypes
import itertools
import random
import sys

import jitney
from jitney import targets
from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED, Access
from jitney.ir.builder import Builder
from jitney.ir.evaluate import evaluate
from jitney.ir.floats import float_bits
from jitney.ir.module import Module
from jitney.ir.types import (
    DOUBLE,
    FLOAT,
    FP128,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    PTR,
    VOID,
    X86_FP80,
    array,
    integer,
    struct,
    vector,
)  # fmt: skip
from jitney.ir.values import constant, undef
from tests.support.interpret import Sandbox

CPUS = ("x86-64", "core2", "x86-64-v2", "sandybridge", "x86-64-v3", "x86-64-v4", "icelake-client")
REGULAR = (I8, I16, I32, I64)
ODD = tuple(integer(bits) for bits in (1, 3, 24, 48, 72, 128, 200, 256))
RARE_FLOATS = (HALF, X86_FP80, FP128)
SLOT = 1024  # bytes for each operand
SLOTS = 12
INPUTS = 4


def _types(lanes, rare):
    """Scalars, vectors of each register size, and short, long and ragged ones."""
    counts = [(lane, bits // lane.bits) for lane in lanes for bits in (128, 256, 512, 1024)]
    counts += [(lane, count) for lane in lanes for count in (1, 2, 3, 4, 7, 8, 24)]
    counts += [(lane, count) for lane in rare for count in ((2, 8, 19, 64) if lane.bits <= 16 else (2,))]
    return [*lanes, *rare, *dict.fromkeys(vector(*pair) for pair in counts)]


INTEGERS = _types(REGULAR, ODD)
FLOATS = _types((FLOAT, DOUBLE), RARE_FLOATS)
VECTORS = [type for type in INTEGERS + FLOATS if type.is_vector]
IN_MEMORY = [type for type in VECTORS if type.lane.bits == 8 * type.lane.size]


def random_integer(rng, type):
    edge = rng.choice((0, 1, 2, 7, -1, -2, 1 << type.bits - 1, type.mask >> 1, 1 << rng.randrange(type.bits)))
    some = rng.getrandbits(rng.randint(1, type.bits))
    return rng.choice((edge, some, -some, rng.getrandbits(type.bits))) & type.mask


def random_float(rng, type, lowest=None, highest=None):
    if highest is None:
        edge = rng.choice(
            (0.0, 0.5, 1.0, 1.5, 2.5, 0.49999997, 2.0**23 + 1, 2.0**63, float("inf"), float("nan"))
        )
        number = rng.choice((edge, rng.uniform(0, 9), rng.uniform(0, 2.0 ** rng.randrange(70)))) * rng.choice(
            (1, -1)
        )
    else:
        number = rng.uniform(lowest, highest) / 2 ** rng.choice((0, 0, rng.randrange(12)))
    if type.bits <= 64:
        return float_bits(number, type)
    bits = evaluate(ops.FPEXT, type, [DOUBLE], [float_bits(number, DOUBLE)])
    return bits | rng.getrandbits(8) if 1 < abs(number) < 1e300 and rng.random() < 0.5 else bits


def to_bytes(type, bits):
    if type.is_vector:
        bits = sum(lane << index * type.lane.bits for index, lane in enumerate(bits))
    return bits.to_bytes(type.store_size, "little")


class Case:
    """One function under construction, and the recipe for its input buffer."""

    def __init__(self, module, name, shape, type, rng):
        self.name, self.title, self.rng = name, f"{shape} on {type}", rng
        self.function = module.add_function(name, VOID, [PTR])
        self.build = Builder(self.function.add_block())
        self.fillers = []
        result = SHAPES[shape][0](self, type)
        self.type = self.function.signature.result = result.type
        self.build.ret(result)
        runner = module.add_function(f"{name}.run", VOID, [PTR, PTR])
        build = Builder(runner.add_block())
        build.store(runner.params[1], build.call(self.function, runner.params[:1]), UNALIGNED)
        build.ret()

    def slot(self, filler):
        """The address of some bytes that `filler` makes afresh for each run."""
        self.fillers.append(filler)
        return self.build.ptr_add(self.function.params[0], SLOT * (len(self.fillers) - 1))

    def operand(self, type, lane_maker=None, guises=("load", "load", "load", "constant", "uniform", "splat")):
        rng, build = self.rng, self.build
        lane_maker = lane_maker or (
            lambda: (random_float if type.lane.is_float else random_integer)(rng, type.lane)
        )

        def make():
            return tuple(lane_maker() for _ in range(type.count)) if type.is_vector else lane_maker()

        guise = rng.choice(guises)
        if guise in ("constant", "uniform"):
            return constant(type, make() if guise == "constant" else lane_maker())
        if guise == "splat" and type.is_vector:
            return build.splat(self.operand(type.lane, lane_maker, ["load"]), type.count)
        access = Access(rng.choice((1, min(type.align, 64))))
        return self.disguise(build.load(type, self.slot(lambda: to_bytes(type, make())), access))

    def variable(self, type, lane_maker=None):
        return self.operand(type, lane_maker, ["load"])

    def disguise(self, value):
        """Now and then, the same value by way of a phi or a call."""
        rng, build, type = self.rng, self.build, value.type
        chance = rng.random()
        if chance < 0.06:
            following = self.function.add_block()
            build.jump(following)
            return build.at_end(following).phi(type, [value])
        if chance < 0.12:
            pair = struct([I8, type])
            fillers = [I64] * rng.randrange(7) + [DOUBLE] * rng.choice((0, 8))
            module = self.function.module
            callee = module.add_function(f"pass{len(module.globals)}", pair, [*fillers, type])
            inner = Builder(callee.add_block())
            inner.ret(
                inner.insert_value(inner.insert_value(undef(pair), constant(I8, 1), 0), callee.params[-1], 1)
            )
            return build.extract_value(
                build.call(callee, [*[constant(each, 0) for each in fillers], value]), 1
            )
        return value

    def mask(self, type):
        """A condition for each lane, from a comparison of lanes of any width."""
        rng, compared = self.rng, type.with_lane(self.rng.choice((*REGULAR, type.lane, type.lane)))
        if rng.random() < 0.2 or compared.size > SLOT:
            return self.operand(type.with_lane(I1))
        return self.disguise(_compare(self, compared))

    def input(self):
        return b"".join(filler().ljust(SLOT, b"\x5a") for filler in self.fillers)


def _simple(op, arity, aux=None, gives_flag=False):
    def shape(case, type):
        args = [case.variable(type), *[case.operand(type) for _ in range(arity - 1)]]
        case.rng.shuffle(args)
        if op in (ops.FSHL, ops.FSHR) and case.rng.random() < 0.5:
            args[1] = args[0]
        if op in (ops.FMA, ops.FMULADD):
            args = [case.build.unary(ops.FNEG, arg) if case.rng.random() < 0.3 else arg for arg in args]
        result = case.build.emit(op, type.with_lane(I1) if gives_flag else type, args, aux)
        return _without_negative_zero(case, result) if op in (ops.MINNUM, ops.MAXNUM) else result

    return shape


def _without_negative_zero(case, value):
    return case.build.fadd(value, constant(value.type, 0))


def _shift(op):
    def shape(case, type):
        width = type.lane.bits
        amounts = case.operand(
            type, lambda: case.rng.choice((width - 1, *case.rng.choices(range(width), k=4)))
        )
        return case.build.binary(op, case.variable(type), amounts)

    return shape


def _divide(op):
    def shape(case, type):
        divisor = case.operand(type, lambda: random_integer(case.rng, type.lane) or 1)
        least = 1 << type.lane.bits - 1
        dividend = case.variable(
            type, lambda: (bits := random_integer(case.rng, type.lane)) + (bits == least) & type.lane.mask
        )
        return case.build.binary(op, dividend, divisor)

    return shape


def _compare(case, type):
    if type.lane.is_float:
        return case.build.fcmp(
            case.rng.choice(list(ops.FCMP_NEGATED)), case.variable(type), case.operand(type)
        )
    return case.build.icmp(case.rng.choice(list(ops.ICMP_NEGATED)), case.variable(type), case.operand(type))


def _other_lane(case, type, lanes):
    return type.with_lane(case.rng.choice([lane for lane in lanes if lane.size * type.count <= SLOT]))


def _resize(case, type):
    other = _other_lane(case, type, REGULAR * 4 + ODD[:6])
    return case.build.resize(case.variable(type), other, case.rng.random() < 0.5)


def _change_format(case, type):
    other = _other_lane(case, type, (FLOAT, DOUBLE) * 3 + RARE_FLOATS)
    convert = case.build.fpext if other.bits > type.bits else case.build.fptrunc
    return convert(case.variable(type), other)


def _to_float(case, type):
    other = _other_lane(case, type, (FLOAT, DOUBLE) * 3 + RARE_FLOATS)
    return case.build.emit(case.rng.choice((ops.SITOFP, ops.UITOFP)), other, [case.variable(type)])


def _from_float(case, type):
    rng, source = case.rng, _other_lane(case, type, (FLOAT, DOUBLE) * 3 + RARE_FLOATS)
    op = rng.choice((ops.FPTOSI, ops.FPTOUI, ops.FPTOSI_SAT, ops.FPTOUI_SAT))
    if op in (ops.FPTOSI_SAT, ops.FPTOUI_SAT):
        return case.build.emit(op, type, [case.variable(source)])
    limit = 0.99 * 2.0 ** min(
        type.lane.bits - (op is ops.FPTOSI),
        15 if source.lane is HALF else 127 if source.lane is FLOAT else 999,
    )
    number = case.variable(source, lambda: random_float(rng, source.lane, -limit * (op is ops.FPTOSI), limit))
    return case.build.emit(op, type, [number])


def _bitcast(case, type):
    others = [integer(type.bits), *[other for other in FLOATS + VECTORS if other.bits == type.bits]]
    other = case.rng.choice([other for other in others if other.lane is not X86_FP80])
    return case.build.bitcast(
        case.build.bitcast(case.variable(other), type), case.rng.choice([type, others[0]])
    )


def _select(case, type):
    rng, build = case.rng, case.build
    first, second = case.variable(type), case.operand(type)
    if type.lane.is_float and rng.random() < 0.4:
        condition = build.fcmp(rng.choice(list(ops.FCMP_NEGATED)), *rng.sample((first, second), 2))
    else:
        condition = case.mask(type) if rng.random() < 0.8 else case.variable(I1)
        if rng.random() < 0.5:
            operations = (ops.FADD, ops.FSUB, ops.FMUL) if type.lane.is_float else _CHAINED
            first = build.binary(rng.choice(operations), first, case.operand(type))
    return build.select(condition, *rng.sample((first, rng.choice((second, second, constant(type, 0)))), 2))


def _picks(rng, count, length):
    """Shuffles that instructions exist for, and random ones."""
    per, step = rng.choice((2, 4, 8, 16)), rng.choice((2, 4))
    start, local = (
        rng.randrange(2 * count),
        [rng.randrange(per) + count * rng.randrange(2) for _ in range(per)],
    )
    groups = [rng.randrange(2 * count) for _ in range(length)]
    pick = rng.choice((
        lambda n: groups[n],
        lambda n: groups[n] % count,
        lambda n: groups[n // per] * per + n % per,
        lambda n: n + count * (groups[n] & 1),
        lambda n: n // per * per + local[n % per],
        lambda n: n // per * per + local[n % per] % count,
        lambda n: n // per * per + n % per // 2 + start % 2 * per // 2 + n % 2 * count,
        lambda n: n // per * per + (n % per + start % per) % per + (n % per + start % per) // per * count,
        lambda n: n // 2 + n % 2 * count,
        lambda n: n * step + start % step,
        lambda n: n + start,
        lambda n: n + start // length * length,
        lambda n: count - 1 - n,
        lambda n: start * (step == 2),
    ))  # fmt: skip
    return [pick(n) % (2 * count) for n in range(length)]


def _shuffle(case, type):
    rng, build, count = case.rng, case.build, type.count
    length = rng.choice((count, count, count, max(count // 2, 1), max(count // 4, 1), min(2 * count, 128), 3))
    picks = _picks(rng, count, length)
    first = case.mask(type) if type.lane is I1 else case.variable(type)
    second = constant(type, 0) if rng.random() < 0.2 else case.operand(type)
    if rng.random() < 0.7:
        return build.shuffle(first, second, picks)
    kept = [n if n == 0 or rng.random() < 0.6 else 0 for n in range(length)]
    holed = build.shuffle(first, second, [pick if n in kept else -1 for n, pick in enumerate(picks)])
    return build.shuffle(holed, undef(holed.type), kept)


def _index(case, type):
    return case.operand(I32, lambda: case.rng.randrange(type.count), ("load", "constant", "constant"))


def _extract(case, type):
    return case.build.emit(ops.EXTRACT_LANE, type.lane, [case.variable(type), _index(case, type)])


def _insert(case, type):
    lanes = case.operand(type)
    for _ in range(case.rng.randint(1, 4)):
        lanes = case.build.emit(ops.INSERT_LANE, type, [lanes, case.operand(type.lane), _index(case, type)])
    return lanes


def _reduce(case, type):
    rng, build = case.rng, case.build
    if type.lane.is_int:
        op = rng.choice((ops.ADD, ops.MUL, ops.AND, ops.OR, ops.XOR, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX))
        return build.emit(ops.REDUCE, type.lane, [case.variable(type)], op)
    op = rng.choice((ops.FADD, ops.FMUL, ops.MINNUM, ops.MAXNUM, ops.MINIMUM, ops.MAXIMUM))
    start = [case.operand(type.lane)] * (op in (ops.FADD, ops.FMUL))
    return _without_negative_zero(case, build.emit(ops.REDUCE, type.lane, [*start, case.variable(type)], op))


def _use_masks(case, type):
    rng, build, form = case.rng, case.build, type.with_lane(I1)
    mask = build.binary(rng.choice((ops.AND, ops.OR, ops.XOR)), case.mask(type), case.mask(type))
    if rng.random() < 0.3:
        mask = build.and_(build.not_(mask), case.mask(type))
    return rng.choice((
        lambda: build.resize(mask, _other_lane(case, type, REGULAR), rng.random() < 0.5),
        lambda: build.emit(ops.REDUCE, I1, [mask], rng.choice((ops.AND, ops.OR, ops.XOR))),
        lambda: build.bitcast(mask, integer(type.count)),
        lambda: build.extract_lane(mask, rng.randrange(type.count)),
        lambda: build.shuffle(mask, case.mask(type), _picks(rng, type.count, rng.choice((2, 4, 8, 16, 2 * type.count)))),
        lambda: build.select(mask, case.mask(type), case.operand(form)),
        lambda: build.select(mask, case.operand(type), case.operand(type)),
    ))()  # fmt: skip


def _access_masked(case, type):
    rng, build, lane = case.rng, case.build, type.lane
    place = case.slot(lambda: rng.randbytes(SLOT))
    if is_indexed := rng.random() < 0.5:
        index = type.with_lane(rng.choice((I8, I32, I64)))
        indices = case.operand(index, lambda: rng.randrange(-8, 8) & index.lane.mask)
        offsets = build.mul(build.sext(indices, type.with_lane(I64)), lane.size * rng.choice((1, 1, 3)))
        place = build.ptr_add(build.splat(build.ptr_add(place, SLOT // 2), type.count), offsets)
    mask, data = case.mask(type), case.operand(type)
    if rng.random() < 0.5:
        return build.emit(ops.GATHER if is_indexed else ops.MASKED_LOAD, type, [place, mask, data], UNALIGNED)
    build.emit(ops.SCATTER if is_indexed else ops.MASKED_STORE, VOID, [place, data, mask], UNALIGNED)
    return data


_CHAINED = (ops.AND, ops.OR, ops.XOR, ops.AND, ops.OR, ops.XOR, ops.ADD, ops.SUB, ops.MUL, ops.SMIN, ops.UMAX)


def _chain(case, type):
    """Several operations that share operands, as the rules that look through an operand need."""
    rng, build, width = case.rng, case.build, type.lane.bits
    values = [case.variable(type), case.variable(type), case.operand(type)]
    for _ in range(rng.randint(2, 7)):
        last, other, amount = values[-1], rng.choice(values), rng.choice((width // 2, rng.randrange(width)))
        values.append(rng.choice((
            *[build.binary(rng.choice(_CHAINED), last, other)] * 4,
            build.not_(last),
            build.and_(last, (1 << amount) - 1),
            build.ashr(build.shl(last, amount), amount),
            build.lshr(other, amount),
        )))  # fmt: skip
    return build.resize(
        values[-1], rng.choice((type, type, _other_lane(case, type, REGULAR))), rng.random() < 0.5
    )


def _widen_and_narrow(case, type):
    """The idioms for averages, wide products and saturation, and near misses of them."""
    rng, build, width = case.rng, case.build, type.lane.bits
    wide, is_signed = type.with_lane(integer(width * rng.choice((2, 2, 4)))), rng.random() < 0.5
    left, right = (
        build.resize(case.variable(type), wide, is_signed),
        build.resize(case.operand(type), wide, is_signed),
    )
    low, high = rng.choice(((0, type.lane.mask), (-1 << width - 1, type.lane.mask >> 1), (1, type.lane.mask)))
    result = rng.choice((
        lambda: build.lshr(build.add(build.add(left, 1), right), 1),
        lambda: build.lshr(build.mul(left, right), width),
        lambda: build.binary(ops.SMAX, build.binary(ops.SMIN, build.mul(left, right), high), low),
        lambda: build.binary(rng.choice((ops.SMIN, ops.UMIN)), build.binary(ops.SMAX, build.sub(left, right), low), high),
    ))()  # fmt: skip
    return build.trunc(result, type)


def _sum_widened(case, type):
    """Dot products and sums of differences, whose lanes may be regrouped only if nothing else sees them."""
    rng, build = case.rng, case.build
    wide, is_signed = type.with_lane(rng.choice((I32, I32, I64))), rng.random() < 0.4
    total = case.variable(wide)
    for _ in range(2):
        term, other = (
            build.resize(arg, wide, is_signed) for arg in (case.variable(type), case.operand(type))
        )
        if (chance := rng.random()) < 0.8:
            term = build.mul(term, other) if chance < 0.4 else build.unary(ops.ABS, build.sub(term, other))
        total = case.disguise(build.add(total, term))
    return build.emit(ops.REDUCE, wide.lane, [total], rng.choice((ops.ADD, ops.ADD, ops.ADD, ops.XOR)))


def _float_chain(case, type):
    values = [case.variable(type), case.operand(type)]
    for _ in range(case.rng.randint(2, 10)):
        op = case.rng.choice((ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV))
        values.append(case.build.binary(op, *case.rng.sample((values[-1], case.rng.choice(values)), 2)))
    return values[-1]


def _aggregate(case, type):
    build, whole = case.build, struct([I8, array(type, case.rng.randint(1, 5)), I64])
    members = build.extract_value(
        constant(whole, (1, (constant(type, 0).aux,) * whole.fields[1].count, 2)), 1
    )
    members = build.insert_value(members, case.variable(type), 0)
    value = build.insert_value(
        build.insert_value(build.insert_value(undef(whole), members, 1), case.variable(I8), 0),
        case.variable(I64),
        2,
    )
    slot = build.alloca(whole)
    build.store(slot, case.disguise(value))
    return build.extract_value(build.extract_value(case.disguise(build.load(whole, slot)), 1), 0)


def _named(make, *operations):
    return {op.name.removeprefix("llvm.").removeprefix("jitney."): make(op) for op in operations}


SHAPES = {
    **_named(lambda op: (_simple(op, 2), INTEGERS), ops.ADD, ops.SUB, ops.MUL, ops.AND, ops.OR, ops.XOR,
             ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX, ops.UMUL_HIGH, ops.SMUL_HIGH,
             ops.SADD_SAT, ops.UADD_SAT, ops.SSUB_SAT, ops.USUB_SAT),
    **_named(lambda op: (_simple(op, 1), INTEGERS), ops.ABS, ops.CTPOP, ops.CTLZ, ops.CTTZ, ops.BITREVERSE, ops.FREEZE),
    **_named(lambda op: (_simple(op, 3), INTEGERS), ops.FSHL, ops.FSHR),
    **_named(lambda op: (_simple(op, 2, gives_flag=True), INTEGERS), ops.SADD_OVERFLOWS, ops.UADD_OVERFLOWS,
             ops.SSUB_OVERFLOWS, ops.USUB_OVERFLOWS, ops.SMUL_OVERFLOWS, ops.UMUL_OVERFLOWS),
    **_named(lambda op: (_shift(op), INTEGERS), ops.SHL, ops.LSHR, ops.ASHR),
    **_named(lambda op: (_divide(op), INTEGERS), ops.UDIV, ops.SDIV, ops.UREM, ops.SREM, ops.FLOOR_DIV, ops.FLOOR_MOD),
    **_named(lambda op: (_simple(op, 2), FLOATS), ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.FREM, ops.COPYSIGN,
             ops.MINNUM, ops.MAXNUM, ops.MINIMUM, ops.MAXIMUM),
    **_named(lambda op: (_simple(op, 1), FLOATS), ops.FNEG, ops.FABS, ops.SQRT, ops.FLOOR, ops.CEIL, ops.FTRUNC,
             ops.RINT, ops.ROUND),
    "fma": (_simple(ops.FMA, 3), FLOATS),
    "fmuladd": (_simple(ops.FMULADD, 3), [type for type in FLOATS if type.lane not in RARE_FLOATS]),
    "sin": (_simple(ops.MATH, 1, "sin"), [FLOAT, DOUBLE, vector(FLOAT, 3), vector(DOUBLE, 4)]),
    "bswap": (_simple(ops.BSWAP, 1), [type for type in INTEGERS if type.lane.bits % 16 == 0]),
    "compare": (_compare, (INTEGERS + FLOATS) * 3),
    "select": (_select, (INTEGERS + FLOATS) * 3),
    "resize": (_resize, INTEGERS * 4),
    "format": (_change_format, FLOATS * 3),
    "to_float": (_to_float, INTEGERS * 3),
    "from_float": (_from_float, INTEGERS * 3),
    "bitcast": (_bitcast, INTEGERS * 2),
    "shuffle": (_shuffle, VECTORS * 12),
    "extract": (_extract, VECTORS),
    "insert": (_insert, VECTORS * 2),
    "reduce": (_reduce, VECTORS * 2),
    "masks": (_use_masks, VECTORS * 3),
    "masked_memory": (_access_masked, [type for type in IN_MEMORY if type.lane.size <= 16] * 3),
    "chain": (_chain, INTEGERS * 3),
    "idioms": (_widen_and_narrow, [type for type in INTEGERS if type.lane in REGULAR] * 3),
    "sums": (_sum_widened, [type for type in VECTORS if type.lane in (I8, I16)] * 6),
    "float_chain": (_float_chain, FLOATS),
    "aggregate": (_aggregate, INTEGERS + FLOATS),
}  # fmt: skip


def runnable_cpus():
    host = targets.machine().features
    return [cpu for cpu in CPUS if targets.machine(cpu=cpu).features <= host]


def _lanes(type, data):
    """The lanes of a stored value, with all NaNs alike."""
    number, lane = int.from_bytes(data, "little"), type.lane
    lanes = [number >> index * lane.bits & lane.mask for index in range(type.count)]
    is_nan = lambda bits: lane.is_float and evaluate(ops.FCMP, I1, [lane, lane], [bits, bits], "uno")  # noqa: E731
    return ["nan" if is_nan(bits) else hex(bits) for bits in lanes]


def check(shape, type, cpu, seed):
    """Run one case. Returns a report if native code and the interpreter differ."""
    module, rng = Module(), random.Random(f"{shape} {type} {seed}")
    case = Case(module, "case", shape, type, rng)
    sandbox = Sandbox(module, fused=targets.machine(cpu=cpu).has_fma)
    inputs = [case.input() for _ in range(INPUTS if type.is_vector else 5 * INPUTS)]
    size = case.type.store_size
    with jitney.Engine(kind="module", opt=0, cpu=cpu) as engine:
        engine.add_module(module)
        native = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(engine.address("case.run"))
        for data in inputs:
            theirs, ours, output = (
                sandbox.buffer(data),
                sandbox.buffer(data),
                sandbox.buffer(b"\xa5" * (size + 64)),
            )
            try:
                wanted = _lanes(case.type, to_bytes(case.type, sandbox.call("case", theirs)))
            except jitney.Error:
                continue  # undefined
            native(ours, output)
            found = _lanes(case.type, ctypes.string_at(output, size))
            if found != wanted:
                problem = f"got    {' '.join(found)}\nwanted {' '.join(wanted)}"
            elif ctypes.string_at(output + size, 64) != b"\xa5" * 64:
                problem = "it wrote past the result"
            elif ctypes.string_at(ours, len(data)) != ctypes.string_at(theirs, len(data)):
                problem = "it left different memory"
            else:
                continue
            return f"{case.title}, for {cpu}, with seed {seed}:\n{problem}\n{module}"
    return None


def cases(shapes, cpus, seed, count=None):
    """Arguments for `check`: the whole matrix, or a sample of it."""
    matrix = [
        (shape, type, cpu) for shape in shapes for type, cpu in itertools.product(SHAPES[shape][1], cpus)
    ]
    rng = random.Random(seed)
    return [
        (*row, rng.getrandbits(32)) for row in (matrix if count is None else rng.choices(matrix, k=count))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, help="how many cases; all of the matrix if left out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=SHAPES, metavar="SHAPE")
    parser.add_argument("--cpu", action="append", choices=CPUS)
    options = parser.parse_args()
    chosen = cases(options.only or SHAPES, options.cpu or runnable_cpus(), options.seed, options.count)
    findings = 0
    for arguments in chosen:
        if report := check(*arguments):
            findings += 1
            print(report)
    print(f"{len(chosen)} cases, {findings} findings")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
