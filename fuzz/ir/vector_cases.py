"""The types, operands and inputs of which `fuzz.ir.vectors` makes its cases."""

from jitney.ir import ops
from jitney.ir.attributes import UNALIGNED, Access
from jitney.ir.builder import Builder
from jitney.ir.evaluate import evaluate
from jitney.ir.floats import float_bits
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
    integer,
    struct,
    vector,
)  # fmt: skip
from jitney.ir.values import constant, undef

REGULAR = (I8, I16, I32, I64)
ODD = tuple(integer(bits) for bits in (1, 3, 24, 48, 72, 128, 200, 256))
RARE_FLOATS = (HALF, X86_FP80, FP128)
SLOT = 1024  # bytes for each operand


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
        self.rng = rng
        self.function = module.add_function(name, VOID, [PTR])
        self.build = Builder(self.function.add_block())
        self.fillers = []
        result = shape(self, type)
        self.type = self.function.signature.result = result.type
        self.build.ret(result)
        runner = module.add_function(f"{name}_run", VOID, [PTR, PTR])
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
            following.weight = rng.choice((1, 100))  # as in a loop, out of which code is hoisted
            build.jump(following)
            return build.at_end(following).phi(type, [value])
        if chance < 0.12:
            pair = struct([I8, type])
            fillers = [I64] * rng.randrange(7) + [DOUBLE] * rng.choice((0, 8))
            module = self.function.module
            callee = module.add_function(
                f"{self.function.name}_pass{len(module.globals)}", pair, [*fillers, type]
            )
            inner = Builder(callee.add_block())
            inner.ret(
                inner.insert_value(inner.insert_value(undef(pair), constant(I8, 1), 0), callee.params[-1], 1)
            )
            return build.extract_value(
                build.call(callee, [*[constant(each, 0) for each in fillers], value]), 1
            )
        return value

    def compare(self, type):
        if type.lane.is_float:
            return self.build.fcmp(
                self.rng.choice(list(ops.FCMP_NEGATED)), self.variable(type), self.operand(type)
            )
        return self.build.icmp(
            self.rng.choice(list(ops.ICMP_NEGATED)), self.variable(type), self.operand(type)
        )

    def mask(self, type):
        """A condition for each lane, from a comparison of lanes of any width."""
        rng, compared = self.rng, type.with_lane(self.rng.choice((*REGULAR, type.lane, type.lane)))
        if rng.random() < 0.2 or compared.size > SLOT:
            return self.operand(type.with_lane(I1))
        return self.disguise(self.compare(compared))

    def input(self):
        return b"".join(filler().ljust(SLOT, b"\x5a") for filler in self.fillers)
