"""Check the rewrite rules against the strict interpreter, on small random expressions.

Operands are reused and constants are drawn from the edges, so that the rules' patterns come up often.
Wherever the original gives a defined result, the rewritten function must give the same.
"""

import math
import random

from jitney import targets
from jitney.errors import Error
from jitney.ir import DOUBLE, FLOAT, I1, I8, I16, I32, I64, PTR, Builder, Module, flags, ops
from jitney.ir.floats import bits_to_float, float_bits
from jitney.ir.values import constant
from jitney.opt.driver import Optimizer
from tests.support.interpret import Sandbox

WRAPS = (0, 0, flags.NSW, flags.NSW, flags.NUW, flags.NSW | flags.NUW)
EXACT = (0, 0, 0, flags.EXACT)
BINARY = [
    *[(ops.ADD, WRAPS), (ops.SUB, WRAPS)] * 3,
    *[(ops.MUL, WRAPS), (ops.AND, (0,)), (ops.XOR, (0,)), (ops.OR, (0, 0, flags.DISJOINT))] * 2,
    *[(ops.SHL, WRAPS), (ops.LSHR, EXACT), (ops.ASHR, EXACT)] * 2,
    (ops.UDIV, EXACT), (ops.SDIV, EXACT),
    *[(op, (0,)) for op in (ops.UREM, ops.SREM, ops.FLOOR_DIV, ops.FLOOR_MOD)],
    *[(op, (0,)) for op in (ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX)],
]  # fmt: skip
SHIFTS = (ops.SHL, ops.LSHR, ops.ASHR)
CHECKED = (ops.CHECKED_ADD, ops.CHECKED_SUB, ops.CHECKED_MUL)
OVERFLOWS = (ops.SADD_OVERFLOWS, ops.SMUL_OVERFLOWS, ops.UADD_OVERFLOWS, ops.UMUL_OVERFLOWS)
NUMBERS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, 0.1, 1e30, 1e-40, math.inf, math.nan)


class CheckFailed(Exception):
    pass


def edge_bits(rng, type):
    if type.is_float:
        return float_bits(rng.choice(NUMBERS), type)
    near = rng.choice(
        [0, 0, 0, 1 << rng.randrange(type.bits), 1 << type.bits - 1, rng.getrandbits(type.bits)]
    )
    return near + rng.choice([0, 0, 0, 1, -1, rng.randint(-10, 10)]) & type.mask


class Expression:
    def __init__(self, rng):
        self.rng = rng
        self.type = rng.choice([I8, I8, I16, I32, I32, I64, I64, FLOAT, DOUBLE])
        self.module = Module()
        self.fail = self.module.add_function("fail", I1, [])
        self.function = self.module.add_function("f", self.type, [self.type] * 2)
        self.build = Builder(self.function.add_block())
        self.made = list(self.function.params)
        self.build.ret(self.make(self.type, rng.randint(2, 4)))

    def make(self, type, depth):
        rng = self.rng
        earlier = [value for value in self.made if value.type is type]
        if not depth or rng.random() < 0.15:
            return rng.choice(earlier) if earlier else constant(type, edge_bits(rng, type))
        maker = (
            self.truth if type is I1 and rng.random() < 0.6 else self.real if type.is_float else self.whole
        )
        self.made.append(maker(type, depth - 1))
        return self.made[-1]

    def pair(self, type, depth):
        left = self.make(type, depth)
        right = (
            constant(type, edge_bits(self.rng, type)) if self.rng.random() < 0.5 else self.make(type, depth)
        )
        return [left, right] if self.rng.random() < 0.85 else [right, left]

    def truth(self, _, depth):
        rng, type = self.rng, self.type if self.rng.random() < 0.7 else self.rng.choice([I8, I32, I64])
        if type.is_float:
            return self.build.fcmp(rng.choice(list(ops.FCMP_NEGATED)), *self.pair(type, depth))
        if rng.random() < 0.05:
            return self.build.emit(rng.choice(OVERFLOWS), I1, self.pair(type, depth))
        return self.build.icmp(rng.choice(list(ops.ICMP_NEGATED)), *self.pair(type, depth))

    def choice(self, type, depth):
        test = self.make(I1, depth + 1)
        arms = self.pair(type, depth)
        if test.op is ops.ICMP and test.args[0].type is type:
            arms = [self.rng.choice([*test.args, arm]) for arm in arms]
        return self.build.select(test, *arms)

    def whole(self, type, depth):
        rng, build, roll = self.rng, self.build, self.rng.random()
        if roll < 0.15:
            return self.choice(type, depth)
        if roll < 0.35:
            return build.resize(
                self.make(rng.choice([I1, I8, I32, I64, self.type if self.type.is_int else I16]), depth),
                type,
                rng.random() < 0.5,
            )
        if roll < 0.42 and type.bits >= 32:
            return build.emit(rng.choice(CHECKED), type, [*self.pair(type, depth), self.fail])
        if roll < 0.52 and type is I64:
            return build.ptrtoint(build.ptr_add(constant(PTR, 4096), self.make(I64, depth + 1)))
        op, choices = rng.choice(BINARY)
        left, right = self.pair(type, depth)
        if op in SHIFTS and rng.random() < 0.8:
            right = constant(type, rng.choice([1, 3, type.bits - 3, type.bits - 1]) % type.bits)
        return build.binary(op, left, right, rng.choice(choices))

    def real(self, type, depth):
        rng, build, roll = self.rng, self.build, self.rng.random()
        if roll < 0.1:
            return self.choice(type, depth)
        if roll < 0.3:
            other = self.make(DOUBLE if type is FLOAT else FLOAT, depth)
            return build.fptrunc(other, type) if type is FLOAT else build.fpext(other, type)
        if roll < 0.4:
            return build.emit(
                rng.choice([ops.SITOFP, ops.UITOFP]), type, [self.make(rng.choice([I32, I64]), depth)]
            )
        if roll < 0.55:
            return build.unary(rng.choice([ops.FNEG, ops.FABS, ops.SQRT]), self.make(type, depth))
        if roll < 0.65:
            return build.emit(ops.FMULADD, type, [*self.pair(type, depth), self.make(type, depth)])
        return build.binary(rng.choice([ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV]), *self.pair(type, depth))


def fail():
    raise CheckFailed


def outcome(sandbox, type, arguments):
    """None if the behaviour is undefined."""
    try:
        bits = sandbox.call("f", *arguments)
    except CheckFailed:
        return "failed"
    except Error:
        return None
    return "nan" if type.is_float and math.isnan(bits_to_float(bits, type)) else bits


def check(seed):
    rng = random.Random(seed)
    expression = Expression(rng)
    module, type = expression.module, expression.type
    passes = ["number-values", "divide", "simplify"] if seed % 2 else ["simplify"]
    optimized = Optimizer(module, targets.machine(), passes=passes, verify_each=True).optimized_module()
    before, after = (Sandbox(each, fused=seed % 3 == 0, fail=fail) for each in (module, optimized))
    for _ in range(12):
        arguments = [edge_bits(rng, type), edge_bits(rng, type)]
        expected = outcome(before, type, arguments)
        if expected is not None and (got := outcome(after, type, arguments)) != expected:
            return f"f{tuple(arguments)} is {got}, not {expected}\n{module}\n{optimized}"
    return None
