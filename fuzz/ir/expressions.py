"""Random expressions whose results are fully defined, but for their flags, which `random_ir` trims to fit.

Values named "guard" keep an operation defined: they bound a shift, a divisor, an address or a loop, or hide
which NaN came out. The shrinker leaves them alone.
"""

import platform

from jitney.ir import flags, ops
from jitney.ir.attributes import Access
from jitney.ir.floats import float_bits
from jitney.ir.softfloat import convert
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
    I128,
    X86_FP80,
    array,
    integer,
    struct,
    vector,
)
from jitney.ir.values import constant, zero

MARGIN = 512

PLAIN_PAIRS = (ops.ADD, ops.SUB, ops.MUL, ops.AND, ops.OR, ops.XOR) * 4 + (
    ops.SMIN,
    ops.SMAX,
    ops.UMIN,
    ops.UMAX,
)
RARE_PAIRS = (ops.SADD_SAT, ops.UADD_SAT, ops.SSUB_SAT, ops.USUB_SAT)
DIVISIONS = (ops.UDIV, ops.SDIV, ops.UREM, ops.SREM)
OVERFLOW_TESTS = (
    ops.SADD_OVERFLOWS, ops.UADD_OVERFLOWS, ops.SSUB_OVERFLOWS, ops.USUB_OVERFLOWS, ops.SMUL_OVERFLOWS,
    ops.UMUL_OVERFLOWS,
)  # fmt: skip
FLOAT_UNARIES = (ops.FNEG, ops.FABS, ops.SQRT, ops.FLOOR, ops.CEIL, ops.FTRUNC, ops.RINT, ops.ROUND)
INTEGER_REDUCTIONS = (ops.ADD, ops.MUL, ops.AND, ops.OR, ops.XOR, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX)
PROMISES = {
    **dict.fromkeys(
        (ops.ADD, ops.SUB, ops.MUL, ops.SHL, ops.TRUNC), (flags.NSW, flags.NUW, flags.NSW | flags.NUW)
    ),
    **dict.fromkeys((ops.UDIV, ops.SDIV, ops.LSHR, ops.ASHR), (flags.EXACT,)),
    **dict.fromkeys((ops.ZEXT, ops.UITOFP), (flags.NON_NEGATIVE,)),
    ops.OR: (flags.DISJOINT,),
}
NOTABLE_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 2.5, -3.5, 1e10, 2.0**63, 1e-40, float("inf"), float("nan"))


def guard(value):
    if value.op is not ops.CONST and value.op is not ops.GLOBAL:
        value.name = "guard"
    return value


class Expressions:
    """Makes a value of any type from those in `pool`, which all dominate the place being built."""

    def __init__(self, rng, module, features):
        self.rng, self.module, self.features = rng, module, features
        self.build, self.pool, self.regions = None, [], []
        self.scalars = [I8, I16, I32, I32, I64, I64]
        if "odd" in features:
            self.scalars += [
                I1,
                I128,
                *[integer(rng.choice((2, 3, 7, 13, 24, 33, 48, 63, 65, 100, 200))) for _ in "ab"],
            ]
        self.floats = [FLOAT, DOUBLE] if "floats" in features else []
        if "wide floats" in features:
            self.floats += [
                DOUBLE,
                rng.choice((HALF, X86_FP80 if platform.machine() == "x86_64" else FP128, FP128)),
            ]
        self.scalars += self.floats
        self.types = self.scalars[:]
        if "vectors" in features:
            for count in rng.sample((2, 2, 4, 4, 4, 8, 8, 16, 32, 1, 3, 5, 12), 2):
                lanes = [
                    type for type in self.scalars if 0 < type.bits * count <= 1024 and type is not X86_FP80
                ]
                self.types += [vector(lane, count) for lane in rng.choices(lanes, k=4)]
        if "aggregates" in features:
            self.types.append(array(rng.choice(self.scalars), rng.randint(1, 4)))
            self.types += [struct(rng.choices(self.types, k=rng.randint(1, 3))) for _ in range(2)]

    def chance(self, probability):
        return self.rng.random() < probability

    def emit(self, op, type, args, aux=None):
        promise = self.rng.choice(PROMISES[op]) if op in PROMISES and self.chance(0.5) else 0
        return self.build.emit(op, type, args, aux, promise)

    def constant(self, type):
        return constant(type, self._bits(type))

    def _bits(self, type):
        rng = self.rng
        if type.is_vector and self.chance(0.6):
            return (self._bits(type.lane),) * type.count
        if not type.mask:
            return tuple(self._bits(type.member(index)) for index in range(type.count))
        if type.is_float:
            number = rng.choice(NOTABLE_FLOATS) if self.chance(0.5) else rng.uniform(-300, 300)
            return convert(float_bits(number, DOUBLE), DOUBLE, type)
        power = 1 << rng.choice((rng.randrange(type.bits), type.bits - 1, 7, 8, 31, 32, 63, 64))
        choices = (0, 1, -1, rng.randint(-9, 9), rng.randint(0, 70), power, power - 1, -power)
        return (rng.choice(choices) if self.chance(0.85) else rng.getrandbits(type.bits)) & type.mask

    def operand(self, type, depth):
        return self.constant(type) if self.chance(0.35) else self.value(type, depth)

    def value(self, type, depth=2):
        known = [value for value in self.pool if value.type is type]
        if known and (depth <= 0 or self.chance(0.4)):
            return self.rng.choice(known[-4:] if self.chance(0.6) else known)
        made = self.load(type, 0) if depth <= 0 else self.compute(type, depth - 1)
        self.pool.append(made)
        return made

    def compute(self, type, depth):
        makers = [self.load, self.select]
        if type.is_aggregate:
            makers += [self.insert_member] * 3
        elif type.lane is I1:
            makers += [self.comparison] * 12 + [self.arithmetic] * 3 + [self.conversion, self.overflow_test]
        elif type.lane.is_int:
            makers += (
                [self.arithmetic] * 7 + [self.shift, self.conversion] * 3 + [self.division, self.bit_trick]
            )
        else:
            makers += [self.float_arithmetic] * 6 + [self.conversion] * 2
        if type.is_vector:
            makers += [self.lanes] * 4
        if not type.is_aggregate:
            makers += [self.part, self.reinterpretation]
        return self.rng.choice(makers)(type, depth) or self.load(type, depth)

    # Memory

    def address(self, depth):
        """There are at least MARGIN bytes from here on."""
        base, size = self.rng.choice(self.regions)
        if size > MARGIN + 256 and depth > 0 and self.chance(0.5):
            index = guard(self.build.and_(self.value(self.rng.choice((I8, I32, I64)), depth - 1), 15))
            offset = guard(self.build.mul(guard(self.build.zext(index, I64)), self.rng.choice((1, 4, 8, 12))))
            base = guard(self.build.ptr_add(base, offset, flags.INBOUNDS))
        offset = self.rng.randrange(6) * 8 if self.chance(0.7) else self.rng.randrange(64)
        return guard(self.build.ptr_add(base, offset, flags.INBOUNDS))

    def load(self, type, depth):
        if type.is_aggregate and not is_plain_data(type):
            return self.insert_member(type, 0, zero(type))
        if is_plain_data(type):
            return self.build.load(type, self.address(depth), Access(1))
        wider = self.load(type.with_lane(I16 if type.lane.is_float else whole_bytes(type.lane)), depth)
        return self.build.sitofp(wider, type) if type.lane.is_float else self.build.trunc(wider, type)

    def settled(self, value):
        """The value with the same bits on every machine."""
        if not value.type.lane.is_float:
            return value
        is_nan = guard(self.build.fcmp("uno", value, value))
        return guard(self.build.select(is_nan, zero(value.type), value))

    # Operations

    def select(self, type, depth):
        condition = self.value(type.with_lane(I1) if self.chance(0.8) else I1, depth + 1)
        return self.build.select(condition, self.operand(type, depth), self.operand(type, depth))

    def arithmetic(self, type, depth):
        op = self.rng.choice(RARE_PAIRS if self.chance(0.08) else PLAIN_PAIRS)
        operands = [self.value(type, depth), self.operand(type, depth)]
        return self.emit(op, type, operands[:: -1 if self.chance(0.15) else 1])

    def shift(self, type, depth):
        bits = type.lane.bits
        if self.chance(0.6):
            amounts = [self.rng.randrange(bits) for _ in range(type.count)]
            amount = constant(type, tuple(amounts) if type.is_vector and self.chance(0.3) else amounts[0])
        else:
            amount = guard(self.build.and_(self.value(type, depth), (1 << bits.bit_length() - 1) - 1))
        return self.emit(
            self.rng.choice((ops.SHL, ops.LSHR, ops.ASHR)), type, [self.operand(type, depth), amount]
        )

    def division(self, type, depth):
        if type.lane.bits > 128:
            return None
        rounds_down = "managed" in self.features and type in (I32, I64) and self.chance(0.5)
        op = self.rng.choice((ops.FLOOR_DIV, ops.FLOOR_MOD) if rounds_down else DIVISIONS)
        divisor = self.operand(type, depth)
        if divisor.op is not ops.CONST or {0, type.lane.mask} & set(
            divisor.aux if type.is_vector else [divisor.aux]
        ):
            unsafe = guard(self.build.icmp("ult", guard(self.build.add(divisor, 1)), 2))
            divisor = guard(self.build.select(unsafe, constant(type, 1), divisor))
        return self.emit(op, type, [self.operand(type, depth), divisor])

    def bit_trick(self, type, depth):
        value = self.operand(type, depth)
        if self.chance(0.35):
            low = value if self.chance(0.5) else self.operand(type, depth)
            return self.emit(
                self.rng.choice((ops.FSHL, ops.FSHR)), type, [value, low, self.operand(type, depth)]
            )
        choices = [ops.ABS, ops.CTPOP, ops.CTLZ, ops.CTTZ, ops.BITREVERSE] + [ops.BSWAP] * (
            type.lane.bits % 16 == 0
        )
        return self.emit(self.rng.choice(choices), type, [value])

    def comparison(self, type, depth):
        compared = type.with_lane(self.similar_lane(type))
        op, table = (ops.FCMP, ops.FCMP_NEGATED) if compared.lane.is_float else (ops.ICMP, ops.ICMP_NEGATED)
        operands = [self.operand(compared, depth), self.operand(compared, depth)]
        return self.emit(op, type, operands, self.rng.choice(list(table)))

    def overflow_test(self, type, depth):
        tested = type.with_lane(self.similar_lane(type))
        if not tested.lane.is_int:
            return None
        return self.emit(
            self.rng.choice(OVERFLOW_TESTS), type, [self.operand(tested, depth), self.operand(tested, depth)]
        )

    def similar_lane(self, type):
        if not type.is_vector:
            return self.rng.choice(self.scalars)
        return self.rng.choice(
            [I8, I32] + [t.lane for t in self.types if t.is_vector and t.count == type.count] * 2
        )

    def conversion(self, type, depth):
        source = type.with_lane(I1 if self.chance(0.15) else self.similar_lane(type))
        narrower = type.lane.bits < source.lane.bits
        if source is type or (
            source.lane.is_float != type.lane.is_float and max(source.lane.bits, type.lane.bits) > 128
        ):
            return None
        if source.lane.is_int and type.lane.is_int:
            choices = [ops.TRUNC] if narrower else [ops.ZEXT, ops.SEXT]
        elif source.lane.is_int:
            choices = [ops.SITOFP, ops.UITOFP]
        elif type.lane.is_float:
            choices = [ops.FPTRUNC if narrower else ops.FPEXT]
        else:
            choices = [ops.FPTOSI_SAT, ops.FPTOUI_SAT] + [ops.FPTOSI, ops.FPTOUI] * 2 * (
                source.lane.bits in (32, 64)
            )
        op, value = self.rng.choice(choices), self.value(source, depth)
        if op in (ops.FPTOSI, ops.FPTOUI):
            if op is ops.FPTOUI:
                value = guard(self.build.unary(ops.FABS, value))
            size = guard(self.build.unary(ops.FABS, value))
            fits = guard(self.build.fcmp("olt", size, 2.0 ** (type.lane.bits - (op is ops.FPTOSI))))
            value = guard(self.build.select(fits, value, zero(source)))
        return self.emit(op, type, [value])

    def reinterpretation(self, type, depth):
        sources = [other for other in self.types if other.bits == type.bits and other is not type]
        if type.is_int and type.bits in (2, 8, 16, 32) and "vectors" in self.features:
            sources.append(vector(I1, type.bits))
        if not sources or type is X86_FP80:
            return None
        return self.build.bitcast(self.settled(self.value(self.rng.choice(sources), depth + 1)), type)

    def float_arithmetic(self, type, depth):
        rng, left = self.rng, self.operand(type, depth)
        if self.chance(0.25):
            return self.emit(rng.choice(FLOAT_UNARIES), type, [left])
        right = self.operand(type, depth)
        if self.chance(0.75):
            return self.emit(
                rng.choice((ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV) * 4 + (ops.FREM,)), type, [left, right]
            )
        op = rng.choice((ops.COPYSIGN, ops.MINNUM, ops.MAXNUM, ops.MINIMUM, ops.MAXIMUM, ops.FMA))
        if op is ops.FMA:
            return None if type.lane is HALF else self.emit(op, type, [left, right, self.value(type, depth)])
        if op in (ops.MINIMUM, ops.MAXIMUM):
            return self.emit(op, type, [left, right])
        if op is ops.COPYSIGN:
            return self.emit(op, type, [left, self.settled(right)])
        either = self.emit(op, type, [self.settled(left), self.settled(right)])
        return guard(self.build.fadd(either, zero(type)))  # either zero may come out of minnum

    def lanes(self, type, depth):
        rng = self.rng
        kind = rng.randrange(5)
        if kind == 0:
            return self.build.splat(self.value(type.lane, depth), type.count)
        if kind == 1:
            operands = [self.operand(type, depth), self.value(type.lane, depth), self.lane_index(type, depth)]
            return self.emit(ops.INSERT_LANE, type, operands)
        if kind == 2 and type.lane.bits == 8 * type.lane.size:
            operands = [
                self.address(depth),
                self.value(type.with_lane(I1), depth + 1),
                self.operand(type, depth),
            ]
            return self.emit(ops.MASKED_LOAD, type, operands, Access(1))
        source = vector(type.lane, rng.choice((type.count,) * 3 + (type.count * 2, max(type.count // 2, 1))))
        start, step, span = (
            rng.randrange(source.count),
            rng.choice((0, 1, 1, 2, -1)),
            source.count * rng.randint(1, 2),
        )
        picks = rng.choice((
            [(start + step * lane) % span for lane in range(type.count)],
            [(lane // 2 + lane % 2 * source.count) % (2 * source.count) for lane in range(type.count)],
            [lane % source.count + rng.randrange(2) * source.count for lane in range(type.count)],
            [rng.randrange(span) for _ in range(type.count)],
        ))  # fmt: skip
        if source.bits > 2048:
            return None
        return self.build.shuffle(self.value(source, depth), self.operand(source, depth), picks)

    def lane_index(self, type, depth):
        if self.chance(0.85):
            return constant(I32, self.rng.randrange(type.count))
        return guard(self.build.urem(self.value(I32, depth), type.count))

    def part(self, type, depth):
        """A member of an aggregate, a lane of a vector, or all the lanes combined."""
        wholes = [whole for whole in self.types if not whole.mask and type in (*whole.fields, whole.element)]
        wholes = [whole for whole in wholes if whole is not type]
        if type is I1:
            wholes += [whole.with_lane(I1) for whole in self.types if whole.is_vector]
        if not wholes:
            return None
        whole = self.value(self.rng.choice(wholes), depth + 1)
        if whole.type.is_aggregate:
            indices = [index for index in range(whole.type.count) if whole.type.member(index) is type]
            return self.build.extract_value(whole, self.rng.choice(indices))
        if self.chance(0.5):
            return self.emit(ops.EXTRACT_LANE, type, [whole, self.lane_index(whole.type, depth)])
        if type.is_float:
            return self.emit(
                ops.REDUCE, type, [self.operand(type, 0), whole], self.rng.choice((ops.FADD, ops.FMUL))
            )
        return self.emit(ops.REDUCE, type, [whole], self.rng.choice(INTEGER_REDUCTIONS))

    def insert_member(self, type, depth, whole=None):
        index = self.rng.randrange(type.count)
        return self.build.insert_value(
            whole or self.operand(type, depth), self.value(type.member(index), depth), index
        )


def whole_bytes(type):
    return integer((type.bits + 7) & -8) if type.bits > 64 else integer(8 * type.size)


def is_plain_data(type):
    """Whether any bytes in memory are a value of the type."""
    if type.is_aggregate:
        return type.size <= MARGIN // 2 and all(map(is_plain_data, type.fields or [type.element]))
    if type.is_vector:
        return type.lane.bits % 8 == 0
    return type.bits % 8 == 0 and type is not X86_FP80
