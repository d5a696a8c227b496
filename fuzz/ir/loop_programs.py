"""Make a random function with loops over arrays, in the style of one of the front ends.

    i64 f(ptr a, ptr b, ptr c, i64 length of a, of b, of c, i64 count, i64 k, i64 m)

"managed" code has checks and polls, "try" code branches to handlers instead, and "c" code has neither and
counts in 32 bits. Floats hold small whole numbers and are only added into totals, so any order is exact.
"""

import struct

from jitney.ir import ops
from jitney.ir.builder import Builder
from jitney.ir.flags import FAST, INBOUNDS, NO_RETURN, NON_NEGATIVE, NSW
from jitney.ir.module import Module, Variable
from jitney.ir.types import DOUBLE, FLOAT, I1, I8, I16, I32, I64, PTR, VOID
from jitney.ir.values import constant

ARRAYS = 3
_CHECKED = {
    ops.ADD: (ops.CHECKED_ADD, ops.SADD_OVERFLOWS),
    ops.SUB: (ops.CHECKED_SUB, ops.SSUB_OVERFLOWS),
    ops.MUL: (ops.CHECKED_MUL, ops.SMUL_OVERFLOWS),
}
_PLAIN = (ops.AND, ops.OR, ops.XOR, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX)
_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "uge")
_CONSTANTS = (0, 1, 2, 3, 7, 16, 100, 127, 128, 255, 256, 1000, 32767, 65535, -1, -2, -128, -129)


class LoopProgram:
    def __init__(self, rng):
        self.rng = rng
        self.style = rng.choice(["managed", "managed", "try", "c"])
        self.is_checked = self.style != "c"
        self.word = I64 if self.is_checked else rng.choice([I32, I32, I64])
        if rng.random() < 0.2:
            self.elements = [rng.choice([FLOAT, DOUBLE])] * ARRAYS
        else:
            usual = rng.choice([I8, I8, I16, I32, I64])
            self.elements = [rng.choice([usual, usual, I8, I32, I64]) for _ in range(ARRAYS)]
        self.is_signed = [rng.random() < 0.5 for _ in range(ARRAYS)]
        self.module = Module("loops")
        self.fail = self.module.add_function("fail", VOID, [I64] * 3)
        self.fail.flags |= NO_RETURN
        self.interrupt = self.module.add_function("interrupt", I32, [])
        self.flag = self.module.add(Variable("flag", I32, b""))
        self.function = self.module.add_function("f", I64, [PTR] * ARRAYS + [I64] * (ARRAYS + 3))
        self.build = Builder(self.function.add_block("entry"))
        self.sites = 0
        self.counters = []
        self.cursors = {}  # pointers that move through an array with the innermost loop
        self._write()

    def fill(self, rng, size):
        element = self.elements[0]
        if element.is_float:
            numbers = [rng.randrange(-9, 10) for _ in range(211)]
            pattern = struct.pack(f"211{'f' if element is FLOAT else 'd'}", *numbers)
        elif rng.random() < 0.5:
            pattern = rng.randbytes(1999)
        else:
            pattern = struct.pack("211q", *(rng.randrange(-3, 30) for _ in range(211)))
        return (pattern * (size // len(pattern) + 1))[:size]

    def _write(self):
        build, params = self.build, self.function.params
        self.arrays, self.lengths = params[:ARRAYS], params[ARRAYS : 2 * ARRAYS]
        for length in self.lengths:
            length.flags |= NON_NEGATIVE
        self.count, *self.others = (build.trunc(param, self.word) for param in params[2 * ARRAYS :])
        self.variables = [build.alloca(self.word) for _ in range(2)]
        for variable in self.variables:
            build.store(variable, self.rng.choice([self._constant(0), *self.others]))
        self.float_total = build.alloca(DOUBLE)
        build.store(self.float_total, build.constant(DOUBLE, 1))
        for _ in range(self.rng.choice([1, 1, 2])):
            if not self.is_checked and self.rng.random() < 0.5:
                self._unusual_loop()
            else:
                self._loop(nested=self.rng.random() < 0.25)
        self._return(0)

    def _return(self, extra):
        build = self.build
        result = build.add(build.fptosi(build.load(DOUBLE, self.float_total), I64), extra)
        for variable in self.variables:
            result = build.add(build.mul(result, 1009), build.sext(build.load(self.word, variable), I64))
        build.ret(result)

    def _constant(self, number):
        return constant(self.word, number)

    # Guards

    def _handler(self, padded=True):
        self.sites += 1
        return [self.fail, *(constant(I64, self.sites) for _ in range(3 if padded else 1))]

    def _leave_if(self, condition, probability=0.0001):
        self.sites += 1
        handler, onward = self.function.add_block("handler"), self.function.add_block()
        self.build.branch(condition, handler, onward, probability)
        self.build.at_end(handler)
        self._return(self.sites)
        self.build.at_end(onward)

    def _arithmetic(self, op, left, right, signed=True):
        build = self.build
        if self.style == "managed":
            return build.emit(_CHECKED[op][0], I64, [left, right, *self._handler()])
        result = build.binary(op, left, right, NSW if signed and self.style == "c" else 0)
        if self.style == "try":
            self._leave_if(build.emit(_CHECKED[op][1], I1, [left, right]))
        return result

    def _address(self, array, index=None):
        if not index and array in self.cursors and self.rng.random() < 0.7:
            return self.build.ptr_add(
                self.cursors[array], self.rng.choice([0, 0, 1]) * self.elements[array].size
            )
        build, index, length = self.build, index or self._index(), self.lengths[array]
        if self.style == "managed":
            index = build.emit(ops.CHECKED_INDEX, I64, [index, length, *self._handler(padded=False)])
        elif self.style == "try":
            index = build.emit(ops.WRAP_INDEX, I64, [index, length])
            self._leave_if(build.icmp("uge", index, length))
        offset = build.mul(build.sext(index, I64), self.elements[array].size)
        return build.ptr_add(self.arrays[array], offset, INBOUNDS)

    # Expressions

    def _index(self):
        rng, counter = self.rng, self.counters[-1]
        if self.is_checked and rng.random() < 0.1:
            return self._edge_index(
                self._arithmetic(ops.ADD, counter, self._constant(rng.choice([-2, -1, 1, 3])))
            )
        choice = rng.randrange(30)
        if choice < 15:
            return counter
        if choice < 21:
            return self._arithmetic(ops.ADD, counter, self._constant(rng.choice([1, 2, 4, 9, -1, -2, -8])))
        if choice < 23:
            return self._arithmetic(ops.ADD, counter, rng.choice([*self.others, self.counters[0]]))
        if choice < 25:
            return self._arithmetic(
                ops.SUB, self._arithmetic(ops.SUB, self.count, self._constant(1)), counter
            )
        if choice < 27:
            return self._arithmetic(
                ops.MUL, counter, rng.choice([*map(self._constant, (2, 3)), self.others[0]])
            )
        if choice < 28:
            return rng.choice([self._constant(0), self.others[1], self.counters[0]])
        if choice < 29 and self.is_checked:
            return self.build.load(I64, self.variables[0])
        return self.build.and_(self._integer(1), 15)

    def _edge_index(self, near):
        """An index that wraps around, is clamped, or counts from the end."""
        build, choice = self.build, self.rng.randrange(4)
        if choice == 0:
            return build.binary(ops.FLOOR_MOD, near, self.count)
        if choice == 1:
            return build.binary(ops.SMAX, near, 0)
        if choice == 2:
            return build.binary(ops.SMIN, near, build.add(self.count, -1, NSW))
        return self._arithmetic(ops.SUB, self._constant(-1), near)

    def _load(self, array):
        return self.build.load(self.elements[array], self._address(array))

    def _integer(self, depth):
        rng, build = self.rng, self.build
        choice = rng.randrange(20 if depth else 9)
        if choice < 6:
            array = rng.randrange(ARRAYS)
            if self.elements[array].is_float:
                return build.zext(build.fcmp("ogt", self._load(array), 2), self.word)
            return build.resize(self._load(array), self.word, self.is_signed[array])
        if choice < 7:
            return self._constant(rng.choice(_CONSTANTS))
        if choice < 9:
            return rng.choice([*self.counters, *self.others])
        left = self._integer(depth - 1)
        if choice < 14:
            return self._arithmetic(rng.choice(list(_CHECKED)), left, self._integer(depth - 1), signed=False)
        if choice < 16:
            return build.binary(rng.choice(_PLAIN), left, self._integer(depth - 1))
        if choice < 17:
            return build.binary(rng.choice([ops.SHL, ops.LSHR, ops.ASHR]), left, rng.choice([1, 4, 8, 9, 17]))
        if choice < 18:
            op = rng.choice([ops.FLOOR_DIV, ops.FLOOR_MOD, ops.SDIV, ops.SREM, ops.UDIV])
            return build.binary(op, left, rng.choice([2, 3, 10, 16]))
        if choice < 19:
            return build.unary(ops.ABS, left)
        return build.select(self._condition(), left, self._integer(depth - 1))

    def _float(self):
        """Never large, however often it is stored and read again."""
        build, type = self.build, self.elements[0]
        value = self._load(self.rng.randrange(ARRAYS))
        if self.rng.random() < 0.5:
            other = build.sitofp(build.and_(self._integer(0), 7), type)
            value = build.binary(self.rng.choice([ops.FADD, ops.FSUB, ops.FMUL]), value, other)
            small = build.fcmp("olt", build.unary(ops.FABS, value), 20)
            value = build.select(small, value, build.constant(type, 3))
        return value

    def _condition(self):
        rng = self.rng
        left = rng.choice([self.counters[-1], self.others[0]]) if rng.random() < 0.3 else self._integer(0)
        right = rng.choice([self._constant(rng.choice(_CONSTANTS)), self.count, self.others[1]])
        return self.build.icmp(rng.choice(_PREDICATES), left, right)

    # Statements

    def _statement(self, depth):
        rng, build = self.rng, self.build
        choice = rng.randrange(20 if depth else 15)
        if choice < 9:
            array = rng.choice([0, 0, 1])
            element = self.elements[array]
            value = (
                self._float() if element.is_float else build.resize(self._integer(rng.randrange(4)), element)
            )
            if rng.random() < 0.15:
                self._store_record(array, value)
            else:
                build.store(self._address(array), value)
        elif choice < 15:
            self._accumulate()
        elif choice < 19:
            arms = [self.function.add_block(name) for name in ("then", "else")]
            join = self.function.add_block("join")
            build.branch(self._condition(), *arms)
            for arm in arms:
                build.at_end(arm)
                if arm is arms[0] or rng.random() < 0.5:
                    self._statement(depth - 1)
                build.jump(join)
            build.at_end(join)
        elif self.style == "managed" and rng.random() < 0.7:
            build.emit(ops.CHECK, VOID, [self._condition(), *self._handler()], "random")
        else:
            self._leave_if(self._condition(), rng.choice([None, 0.0001]))

    def _store_record(self, array, last):
        """Write all the fields of a record, from those of another."""
        rng, build, element = self.rng, self.build, self.elements[array]
        size = rng.choice([2, 2, 3, 4])
        source = rng.choice([index for index in range(ARRAYS) if self.elements[index] is element])
        first = self._arithmetic(ops.MUL, self.counters[-1], self._constant(size))

        def field(of, number):
            return self._address(of, self._arithmetic(ops.ADD, first, self._constant(number)))

        for number in rng.sample(range(size), size):
            value = build.load(element, field(source, rng.randrange(-1, size + 1))) if number else last
            build.store(field(array, number), value)

    def _update_each_field(self):
        """Do the same to all the fields of a record, or nearly, with the stores at once or at the end."""
        rng, build = self.rng, self.build
        size, target, source = rng.choice([2, 3, 4, 5]), rng.randrange(2), rng.randrange(ARRAYS)
        element, shift, stores_late = self.elements[target], rng.choice([0, 0, 1, -1, 3]), rng.random() < 0.5
        first = self._arithmetic(ops.MUL, self.counters[-1], self._constant(size))
        op = rng.choice(
            [ops.MINIMUM, ops.COPYSIGN] if element.is_float else [ops.ADD, ops.SUB, ops.MUL, *_PLAIN]
        )
        stores = []
        for number in rng.choice([range(size), rng.sample(range(size), size)]):
            index = self._arithmetic(ops.ADD, first, self._constant(number))
            near = self._arithmetic(ops.ADD, index, self._constant(shift + (rng.random() < 0.03)))
            other = build.load(self.elements[source], self._address(source, near))
            address = self._address(target, index)
            other = other if element.is_float else build.resize(other, element)
            stores.append((address, build.binary(op, build.load(element, address), other)))
            if not stores_late:
                build.store(*stores.pop())
        for store in stores:
            build.store(*store)

    def _accumulate(self):
        rng, build = self.rng, self.build
        if self.elements[0].is_float and rng.random() < 0.7:
            term = build.fpext(self._float(), DOUBLE)
            total = build.fadd(build.load(DOUBLE, self.float_total), term, rng.choice([0, FAST, FAST]))
            build.store(self.float_total, total)
            return
        variable = rng.choice(self.variables)
        if rng.random() < 0.1:
            build.store(self.variables[0], build.load(self.word, self.variables[1]))
            variable = self.variables[1]
        term = self._constant(rng.choice([1, 2])) if rng.random() < 0.2 else self._integer(rng.randrange(3))
        op = rng.choice([ops.ADD, ops.ADD, ops.ADD, ops.SUB, None, rng.choice([*_PLAIN, ops.MUL])])
        if op in _CHECKED:
            term = self._arithmetic(op, build.load(self.word, variable), term, signed=False)
        elif op:
            term = build.binary(op, build.load(self.word, variable), term)
        build.store(variable, term)

    def _bounds(self, nested):
        """The first value, the limit, the step and the comparison."""
        rng, build = self.rng, self.build
        if nested or rng.random() < 0.1:
            return self._constant(0), rng.choice([self._constant(3), build.and_(self.others[0], 3)]), 1, "slt"
        start = rng.choice([*map(self._constant, (0, 0, 0, 1, 2)), *self.counters])
        limits = [
            self.count,
            self.count,
            build.add(self.count, -1, NSW),
            self._constant(rng.choice([16, 40])),
        ]
        limit = rng.choice([*limits, self.lengths[0]] if self.is_checked else limits)
        if rng.random() < 0.15:
            return limit, start, rng.choice([-1, -1, -2]), rng.choice(["sgt", "sge"])
        if rng.random() < 0.15:
            return self._constant(0), self.count, 1, rng.choice(["ne", "ult"])
        variable_step = build.add(build.and_(self.others[1], 3), 1)
        return start, limit, rng.choice([1] * 9 + [2, 3, variable_step]), rng.choice(["slt"] * 5 + ["sle"])

    def _unusual_loop(self):
        """A do-while loop that moves a pointer, and ends by that or by a narrow counter, which may wrap."""
        rng, build = self.rng, self.build
        type, array, direction = (
            rng.choice([I8, I8, self.word]),
            rng.randrange(ARRAYS),
            rng.choice([1, 1, -1]),
        )
        stride = direction * rng.choice([1, 1, 1, 2]) * self.elements[array].size
        count = build.add(self.count, 1)
        end = build.ptr_add(self.arrays[array], build.mul(build.sext(count, I64), stride))
        start = build.trunc(rng.choice([self._constant(0), self._constant(100), self.others[0]]), type)
        limit = build.add(start, build.trunc(build.mul(count, direction), type))
        header, after = self.function.add_block("header"), self.function.add_block("after")
        build.jump(header)
        counter, cursor = build.at_end(header).phi(type, [start]), build.phi(PTR, [self.arrays[array]])
        self.counters.append(build.resize(counter, self.word, rng.random() < 0.5))
        self.cursors = {array: cursor}
        for _ in range(rng.choice([1, 1, 2])):
            self._statement(1)
        self.counters, self.cursors = [], {}
        counter.add_arg(build.add(counter, direction))
        cursor.add_arg(build.ptr_add(cursor, stride, INBOUNDS))
        order = "lt" if direction > 0 else "gt"
        if rng.random() < 0.5:
            more = build.icmp(rng.choice(["ne", "u" + order]), cursor.args[1], end)
        else:
            more = build.icmp(rng.choice(["ne", "u" + order, "s" + order]), counter.args[1], limit)
        build.branch(more, header, after)
        build.at_end(after)

    def _loop(self, nested):
        rng, build = self.rng, self.build
        start, limit, step, predicate = self._bounds(nested)
        header, body, after = (self.function.add_block(name) for name in ("header", "body", "after"))
        build.jump(header)
        counter = build.at_end(header).phi(self.word, [start])
        build.branch(build.icmp(predicate, counter, limit), body, after)
        build.at_end(body)
        self.counters.append(counter)
        if self.is_checked:
            interrupted = build.emit(ops.POLL, I1, [self.flag, self.interrupt])
            if self.style == "try":
                self._leave_if(interrupted)
        if nested:
            self._loop(nested=False)
        if rng.random() < (0.05 if self.is_checked else 0.25):
            for _ in range(rng.choice([1, 1, 2])):
                self._update_each_field()
        else:
            for _ in range(rng.choice([0, 1] if nested else [1, 1, 1, 2, 2, 3])):
                self._statement(2)
        self.counters.pop()
        counter.add_arg(build.add(counter, step, NSW if rng.random() < 0.85 else 0))
        build.jump(header)
        build.at_end(after)
