"""Makes random modules: statements, control flow and calls around the values of `ir_expressions`.

`i64 @run(i64, i64)` computes on `@memory` and leaves what it observes in `@trace`.
"""

import random

from fuzz.ir.expressions import MARGIN, Expressions, guard, is_plain_data, whole_bytes
from jitney.frontend.llvm.reader import parse
from jitney.ir import flags, ops
from jitney.ir.attributes import PLAIN, SIGN_EXTENDED, ZERO_EXTENDED, Access, Signature
from jitney.ir.builder import Builder
from jitney.ir.module import Function, Variable
from jitney.ir.types import (
    I1,
    I8,
    I16,
    I32,
    I64,
    PTR,
    VOID,
    array,
)
from jitney.ir.values import constant, zero

MEMORY_BYTES, TRACE_BYTES = 2048, 8192
FEATURES = ("floats", "odd", "vectors", "aggregates", "calls", "managed", "wide floats", "loops")

PRELUDE = """
@escape = internal global [64 x i64] zeroinitializer, align 16
@reason = internal global i64 0
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn

define internal void @fail(i64 %a, i64 %b, i64 %c) noinline noreturn {
  %ab = xor i64 %a, %b
  %reason = sub i64 %ab, %c
  store volatile i64 %reason, ptr @reason
  call void @longjmp(ptr @escape, i32 1)
  unreachable
}

define i64 @run(i64 %a, i64 %b) {
  %jumped = call i32 @_setjmp(ptr @escape)
  %first = icmp eq i32 %jumped, 0
  br i1 %first, label %work, label %failed
work:
  %result = call i64 @body(i64 %a, i64 %b)
  ret i64 %result
failed:
  %reason = load volatile i64, ptr @reason
  ret i64 %reason
}

declare i64 @body(i64, i64) noinline
"""


def generate(seed, features=None):
    """Each module uses its own few of the features, so that each is often tried hard."""
    rng = random.Random(seed)
    if features is None:
        features = [name for name in FEATURES if rng.random() < (0.15 if name == "wide floats" else 0.5)]
    module = parse(PRELUDE, f"seed-{seed}")
    content = bytes(
        rng.choice((0, 1, 255, 128, rng.randrange(256), rng.randrange(256))) for _ in range(MEMORY_BYTES)
    )
    module.add(Variable("memory", array(I8, MEMORY_BYTES), content)).align = 64
    module.add(Variable("trace", array(I8, TRACE_BYTES), b"")).align = 64
    generator = Generator(rng, module, features)
    for number in range(rng.randint(1, 3) if "calls" in features else 0):
        generator.add_helper(f"helper{number}")
    generator.fill(module.globals["body"], rng.randint(5, 40))
    return module


class Generator(Expressions):
    """Adds statements, control flow and functions."""

    def __init__(self, rng, module, features):
        super().__init__(rng, module, features)
        self.helpers, self.variables = [], []
        self.traced = self.fuel = 0

    def add_helper(self, name):
        rng = self.rng
        result, *params = rng.choices(self.types, k=rng.choice((1, 2, 3, 4, 8, 14)))
        extended = (PLAIN, ZERO_EXTENDED, SIGN_EXTENDED)
        passing = [rng.choice(extended) if type in (I8, I16) else PLAIN for type in params]
        signature = Signature(result, [*params, PTR], None, [*passing, PLAIN])
        function = self.module.add(
            Function(self.module, name, signature, rng.choice(("internal", "external")))
        )
        function.flags = flags.NO_INLINE if self.chance(0.5) else 0
        self.fill(function, rng.randint(1, 8))
        self.helpers.append(function)

    def fill(self, function, statements):
        self.build = Builder(function.add_block())
        self.pool = [param for param in function.params if param.type is not PTR]
        self.regions = [(self.module.globals["memory"], MEMORY_BYTES)] * 2
        self.regions += [(param, MARGIN - 64) for param in function.params if param.type is PTR]
        if self.chance(0.3):
            local = guard(self.build.alloca(array(I8, MARGIN * 2), 16))
            size = constant(I64, MARGIN * 2)
            self.emit(ops.MEMCPY, VOID, [local, self.module.globals["memory"], size])
            self.regions.append((local, MARGIN * 2))
        self.variables = []
        for type in self.rng.choices(self.types, k=self.rng.randint(1, 4)):
            self.variables.append((guard(self.build.alloca(type)), type))
            self.build.store(self.variables[-1][0], self.operand(type, 1))
        self.fuel = statements
        while self.fuel > 0:
            self.statement(2)
        for value in self.rng.sample(self.pool, min(len(self.pool), self.rng.choice((2, 6, 20)))):
            self.observe(value)
        for slot, type in self.variables:
            self.observe(self.build.load(type, slot))
        self.build.ret(self.value(function.signature.result))

    def statement(self, nesting):
        self.fuel -= 1
        makers = [self.watch] * 4 + [self.store, self.store, self.assign, self.assign, self.move_bytes]
        if self.helpers:
            makers += [self.call] * 2
        if "managed" in self.features:
            makers += [self.managed] * 2
        if nesting > 0:
            makers += [self.branches] * 2 + (
                [self.loop, self.loop, self.maze] if "loops" in self.features else []
            )
        self.rng.choice(makers)(nesting)

    def statements(self, nesting):
        for _ in range(self.rng.randint(0, 3)):
            self.statement(nesting - 1)

    def data(self, value):
        """The value as integers and floats whose bytes are the same everywhere."""
        type = value.type
        if type.is_aggregate:
            return [
                part
                for index in range(type.count)
                for part in self.data(self.build.extract_value(value, index))
            ]
        if type.lane.is_float:
            return [self.settled(value)]
        widen = self.rng.choice((self.build.zext, self.build.sext))
        return [value if is_plain_data(type) else guard(widen(value, type.with_lane(whole_bytes(type.lane))))]

    def observe(self, value):
        for part in self.data(value):
            if self.traced + part.type.size > TRACE_BYTES:
                self.traced = 0
            self.build.store(
                guard(self.build.ptr_add(self.module.globals["trace"], self.traced)), part, Access(1)
            )
            self.traced += part.type.size

    def watch(self, nesting):
        self.observe(self.value(self.rng.choice(self.types), 3))

    def store(self, nesting):
        value = self.data(self.operand(self.rng.choice(self.types), 2))[0]
        if value.type.is_vector and value.type.lane.bits == 8 * value.type.lane.size and self.chance(0.2):
            mask = self.value(value.type.with_lane(I1))
            self.emit(ops.MASKED_STORE, VOID, [self.address(2), value, mask], Access(1))
        else:
            self.build.store(self.address(2), value, Access(1), flags.VOLATILE if self.chance(0.05) else 0)

    def assign(self, nesting):
        slot, type = self.rng.choice(self.variables)
        self.pool.append(self.build.load(type, slot))
        self.build.store(slot, self.value(type, 2))

    def move_bytes(self, nesting):
        size = constant(I64, self.rng.choice((0, 1, 3, 4, 8, 12, 16, 24, 33, 70, 130)))
        if self.chance(0.2):
            size = guard(self.build.and_(self.value(I64), 63))
        if self.chance(0.5):
            self.emit(ops.MEMSET, VOID, [self.address(1), self.operand(I8, 1), size])
        else:
            self.emit(ops.MEMMOVE, VOID, [self.address(1), self.address(1), size])

    def call(self, nesting):
        callee = self.rng.choice(self.helpers)
        args = [self.operand(type, 1) for type in callee.signature.params[:-1]]
        base = self.rng.choice([base for base, size in self.regions if size > MARGIN])
        self.pool.append(
            self.build.call(callee, [*args, guard(self.build.ptr_add(base, self.rng.randrange(40)))])
        )

    def managed(self, nesting):
        """Checks are made to pass most of the time, or little would run."""
        build, failure = self.build, [self.module.globals["fail"], self.value(I64, 1)]
        kind = self.rng.randrange(3)
        if kind == 0:
            holds = build.or_(self.value(I1), build.icmp("ugt", self.value(I8), 40))
            self.emit(ops.CHECK, VOID, [holds, *failure, self.constant(I64), self.value(I64, 0)])
        elif kind == 1:
            type = self.rng.choice((I32, I64))
            operands = [
                build.ashr(self.value(type), self.rng.choice((1, type.bits // 2, type.bits - 4)))
                for _ in "ab"
            ]
            if self.chance(0.4):
                operands[1] = constant(type, self.rng.randint(-4, 4))
            op = self.rng.choice((ops.CHECKED_ADD, ops.CHECKED_SUB, ops.CHECKED_MUL))
            self.pool.append(
                self.emit(op, type, [*operands, *failure, self.constant(I64), self.constant(I64)])
            )
        else:
            index = build.srem(self.value(I64), self.rng.randint(2, 40))
            length = guard(build.add(guard(build.and_(self.value(I64), 31)), self.rng.randint(0, 40)))
            self.pool.append(self.emit(ops.CHECKED_INDEX, I64, [index, length, *failure]))

    def new_block(self):
        return self.build.block.function.add_block()

    def branches(self, nesting):
        """An if or a switch. Its arms may be empty, and may fall into the next."""
        build, rng, join = self.build, self.rng, self.new_block()
        arms = [self.new_block() for _ in range(rng.choice((2, 2, 2, 3, 6)))]
        types = rng.choices(self.types, k=rng.randint(0, 3))
        if len(arms) == 2:
            build.branch(self.value(I1, 3), *arms, rng.choice((None, None, 0.999, 0.001)))
        else:
            value = self.value(rng.choice([type for type in self.scalars if type.is_int]))
            start, step = rng.choice((0, 0, 1, -3, self._bits(value.type))), rng.choice((1, 1, 1, 3, 1000))
            cases = [
                (start + step * index, arm) for index, arm in enumerate(arms[1:] + rng.choices(arms, k=4))
            ]
            if value.type.bits > 4:
                value = build.add(build.and_(value, 15), start) if self.chance(0.7) else value
            else:
                value = build.zext(value, I32)
            build.switch(value, arms[0], {bits & value.type.mask: arm for bits, arm in cases}.items())
        visible, incoming = len(self.pool), []
        for arm, following in zip(arms, [*arms[1:], None]):
            build.at_end(arm)
            self.statements(nesting if arm.preds else 0)
            if following and self.chance(0.15):
                build.jump(following)
            else:
                incoming.append([self.operand(type, 1) for type in types])
                build.jump(join)
            del self.pool[visible:]
        build.at_end(join)
        self.pool += [build.phi(type, values) for type, values in zip(types, zip(*incoming))]

    def loop(self, nesting):
        """A counted loop, tested at the bottom, which may walk over memory."""
        build, rng = self.build, self.rng
        type = rng.choice((I8, I32, I32, I64, I64))
        trips = constant(type, rng.choice((1, 2, 3, 4, 7, 16, 19)))
        if self.chance(0.5):
            trips = guard(build.add(guard(build.and_(self.value(type), 15 if nesting < 2 else 31)), 1))
        starts = [self.operand(carried, 1) for carried in rng.choices(self.types, k=rng.randint(0, 4))]
        header, after = self.new_block(), self.new_block()
        build.jump(header)
        build.at_end(header)
        counter = guard(build.phi(type, [zero(type)]))
        phis = [build.phi(start.type, [start]) for start in starts]
        self.pool += [*phis, counter]
        step = guard(
            build.mul(guard(build.resize(counter, I64, self.chance(0.5))), rng.choice((1, 2, 4, 4, 8, 8)))
        )
        regions, base = self.regions, rng.choice([base for base, size in self.regions if size > MARGIN])
        self.regions = regions + [(guard(build.ptr_add(base, step, flags.INBOUNDS)), MARGIN - 64)] * 4
        self.statements(nesting)
        self.regions = regions
        updates = [self.value(phi.type, 2) for phi in phis]
        following = guard(build.add(counter, 1, rng.choice((0, flags.NSW, flags.NSW | flags.NUW))))
        for phi, update in zip([counter, *phis], [following, *updates]):
            phi.add_arg(update)
        again = guard(build.icmp(rng.choice(("slt", "ult", "ne")), following, trips))
        build.branch(again, header, after)
        build.at_end(after)

    def maze(self, nesting):
        """Blocks that branch to one another at random, so that loops may have several entries."""
        build, rng = self.build, self.rng
        steps = guard(build.alloca(I32))
        build.store(steps, guard(build.add(zero(I32), rng.randint(1, 9))))
        rooms, after = [self.new_block() for _ in range(rng.randint(2, 4))], self.new_block()
        build.branch(self.value(I1), rooms[0], rooms[1])
        visible = len(self.pool)
        for index, room in enumerate(rooms):
            build.at_end(room)
            self.assign(0)
            self.statements(min(nesting, 1))
            left = guard(build.sub(guard(build.load(I32, steps)), 1))
            build.store(steps, left)
            door = self.new_block()
            build.branch(guard(build.icmp("sgt", left, 0)), door, after)
            build.at_end(door).branch(self.value(I1), rooms[(index + 1) % len(rooms)], rng.choice(rooms))
            del self.pool[visible:]
        build.at_end(after)
