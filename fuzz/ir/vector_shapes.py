"""What `fuzz.ir.vectors` computes. A shape builds an expression of a given type, and comes with the types to try."""

from fuzz.ir.vector_cases import (
    FLOATS,
    IN_MEMORY,
    INTEGERS,
    ODD,
    RARE_FLOATS,
    REGULAR,
    SLOT,
    VECTORS,
    Case,
    random_float,
    random_integer,
)
from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED
from jitney.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    VOID,
    X86_FP80,
    array,
    integer,
    struct,
    vector,
)  # fmt: skip
from jitney.ir.values import constant, undef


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


def _interleave(case, type):
    """Take a load apart into two to four members, and store them together again in another order."""
    build, factor, count = case.build, case.rng.randint(2, 4), type.count
    whole = case.variable(vector(type.lane, factor * count))
    members = [
        build.shuffle(whole, undef(whole.type), range(n, factor * count, factor)) for n in range(factor)
    ]
    chosen = case.rng.choices(members, k=4)
    low, high = (build.shuffle(*chosen[start : start + 2], range(2 * count)) for start in (0, 2))
    mixed = build.shuffle(low, high, [member * count + n for n in range(count) for member in range(factor)])
    build.store(case.slot(lambda: bytes(SLOT)), mixed, UNALIGNED)
    return chosen[3]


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
    length = rng.choice((2, 4, 8, 16, 2 * type.count))
    if rng.random() < 0.3:
        mask = build.and_(build.not_(mask), case.mask(type))
    return rng.choice((
        lambda: build.resize(mask, _other_lane(case, type, REGULAR), rng.random() < 0.5),
        lambda: build.emit(ops.REDUCE, I1, [mask], rng.choice((ops.AND, ops.OR, ops.XOR))),
        lambda: build.bitcast(mask, integer(type.count)),
        lambda: build.extract_lane(mask, rng.randrange(type.count)),
        lambda: build.shuffle(mask, case.mask(type), _picks(rng, type.count, length)),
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
    least = rng.choice((ops.SMIN, ops.UMIN))
    low, high = rng.choice(((0, type.lane.mask), (-1 << width - 1, type.lane.mask >> 1), (1, type.lane.mask)))
    result = rng.choice((
        lambda: build.lshr(build.add(build.add(left, 1), right), 1),
        lambda: build.lshr(build.mul(left, right), width),
        lambda: build.binary(ops.SMAX, build.binary(ops.SMIN, build.mul(left, right), high), low),
        lambda: build.binary(least, build.binary(ops.SMAX, build.sub(left, right), low), high),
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
    "compare": (Case.compare, (INTEGERS + FLOATS) * 3),
    "select": (_select, (INTEGERS + FLOATS) * 3),
    "resize": (_resize, INTEGERS * 4),
    "format": (_change_format, FLOATS * 3),
    "to_float": (_to_float, INTEGERS * 3),
    "from_float": (_from_float, INTEGERS * 3),
    "bitcast": (_bitcast, INTEGERS * 2),
    "shuffle": (_shuffle, VECTORS * 12),
    "interleave": (_interleave, [type for type in IN_MEMORY if type.size <= SLOT // 8] * 2),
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
