"""Compare `jitney.jit` with CPython on random functions.

The functions mix ints, floats, booleans and NumPy scalars in the same variables, and have loops, exceptions,
views, allocations and calls. Results must agree in type and in every bit, and so must the arrays afterwards.
jitney may raise instead only where the answer depends on the identity of a NaN, or where a watched run of the
function met an int beyond 64 bits or a complex power.
"""

import ast
import copy
import math
import random

import numpy as np

import jitney
from fuzz.python.support import load, outcome, same

INTS = [0, 1, -1, 2, 3, 5, -7, 8, 63, 64, 255, 1000, -4096, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.5, 0.1, 2.5, 3.0, 1e-3, 7e10, 1e300, 2.0**53, math.inf, -math.inf, math.nan]
ERRORS = [
    "ZeroDivisionError",
    "ValueError",
    "IndexError",
    "ArithmeticError",
    "NameError",
    "(LookupError, ValueError)",
]
WHOLE, REAL = ("a", "b", "i", "k"), ("x", "y", "s", "t")
PARAMETERS = "a, b, x, y, flag, counts, values, grid"


class Writer:
    """Writes one random function. Variables in WHOLE hold integers of any type; those in REAL, any real."""

    def __init__(self, rng, helper):
        self.rng = rng
        self.helper = helper
        self.scalar = rng.choice([None, None, None, "int32", "uint8", "int64", "uint32"])
        self.lines = []

    def choose(self, *options):
        return self.rng.choice(options)

    def index(self):
        return self.choose("0", "1", "-1", "2", "int(i) % 3", "int(k)", "int(i)", "int(a) & 3")

    def whole(self, depth):
        rng = self.rng
        if depth <= 0:
            return self.choose(*WHOLE, *WHOLE, f"({rng.choice(INTS[:12])})", f"({rng.choice(INTS[:8])})")
        left, right = self.whole(depth - 1), self.whole(rng.randrange(depth))
        forms = [
            lambda: f"({left} {self.choose('+', '-', '*', '+', '-', '//', '%', '&', '|', '^')} {right})",
            lambda: f"({left} {self.choose('+', '-', '*')} {right})",
            lambda: f"({left} {self.choose('<<', '>>')} {self.choose('1', '3', '7', '(int(b) % 70)')})",
            lambda: (
                f"(({left} * {right} + {self.whole(0)}) {self.choose('% 101', '& 127', '% b', '& a', '% 64')})"
            ),
            lambda: f"({self.choose('-', '~', 'abs')}({left}))",
            lambda: f"{self.choose('min', 'max')}({left}, {right})",
            lambda: f"({left} if {self.condition(depth - 1)} else {right})",
            lambda: f"({left} {self.choose('and', 'or')} {right})",
            lambda: f"{self.choose('int', 'round', 'math.floor', 'math.ceil')}({self.real(depth - 1)})",
            lambda: (
                f"((int({left}) * 0x9E3779B97F4A7C15 ^ int({right})) % 2**64 >> {self.choose(1, 33, 60)})"
            ),
            lambda: f"int(counts[{self.index()}])",
            lambda: f"int({self.condition(depth - 1)})",
            lambda: self.choose(
                "len(row)", "grid.shape[1]", f"({left}) ** 2", f"({left}, {right}, 4)[{self.index()}]"
            ),
            lambda: f"np.{self.scalar}({left})" if self.scalar else left,
        ]
        return rng.choice(forms)()

    def real(self, depth):
        rng = self.rng
        if depth <= 0:
            element = self.choose(
                f"values[{self.index()}]", f"row[{self.index()}]", f"grid[{self.index()}, 1]"
            )
            return self.choose(*REAL, *REAL, element, element, f"({rng.choice(FLOATS[:9])})", self.whole(0))
        left, right = self.real(depth - 1), self.real(rng.randrange(depth))
        forms = [
            lambda: f"({left} {self.choose('+', '-', '*', '/', '//', '%')} {right})",
            lambda: f"({left} {self.choose('+', '-', '*', '/')} {right})",
            lambda: f"({left} ** {self.choose('2', '3', '0.5', '-1', '2.0', '1.5')})",
            lambda: f"({self.choose('-', 'abs', 'float')}({left}))",
            lambda: f"math.{self.choose('sqrt', 'log', 'exp', 'sin', 'tanh', 'fabs')}({left})",
            lambda: f"np.{self.choose('sqrt', 'abs', 'floor', 'sign')}({left} * 1.0)",
            lambda: f"{self.choose('min', 'max')}({left}, {right})",
            lambda: f"({left} if {self.condition(depth - 1)} else {right})",
            lambda: self.choose(
                f"sum(v * {left} for v in row if v > 0)", "max(row)", f"min(abs(v - {left}) for v in values)"
            ),
            lambda: self.whole(depth),
            lambda: f"helper(k, a, {left}, s, flag, counts, row, grid)[1]" if self.helper else left,
        ]
        return rng.choice(forms)()

    def condition(self, depth):
        operand = self.choose(self.whole, self.real)
        left, right, op = operand(depth), operand(0), self.choose("<", "<=", ">", ">=", "==", "!=")
        forms = [f"{left} {op} {right}"] * 4 + [f"{left} {op} {right} < {operand(0)}", "flag", left]
        forms += ["best is None", f"math.isnan({left})", f"{left} in (1, 2.5, {right})"]
        if depth > 0:
            forms += [f"not {self.condition(depth - 1)}"]
            forms += [f"{self.condition(depth - 1)} {self.choose('and', 'or')} {self.condition(depth - 1)}"]
        return f"({self.rng.choice(forms)})"

    def simple_statement(self):
        whole, real = self.choose(*WHOLE), self.choose(*REAL)
        forms = [
            lambda: f"{whole} = {self.whole(2)}",
            lambda: f"{real} = {self.real(2)}",
            lambda: f"{whole} {self.choose('+', '-', '*', '^', '//')}= {self.whole(1)}",
            lambda: f"{real} {self.choose('+', '+', '-', '*', '/')}= {self.real(1)}",
            lambda: f"{real} += {self.real(0)}",
            lambda: f"x, s, a = s, {self.real(1)}, {self.whole(1)}",
            lambda: f"{whole} *= {self.whole(0)}; {whole} {self.choose('&= 127', '%= 101')}",
            lambda: self.choose(
                "row = row * 2 + x", "values[1:] += values[:-1]", "s += (row * other[:1]).sum()"
            ),
            lambda: f"counts[{self.index()}] = {self.whole(1)}",
            lambda: (
                f"{self.choose('values', 'row')}[{self.index()}] {self.choose('', '+', '*')}= {self.real(1)}"
            ),
            lambda: f"grid[{self.index()}, {self.index()}] = {self.real(1)}",
            lambda: self.choose(
                f"best = {self.real(1)}", "best = None", "s += best if best is not None else 1"
            ),
            lambda: self.choose(
                f"late = {self.real(0)}", "t = late", "row, other = other, row", "other = row[1:]"
            ),
            lambda: (
                "row = "
                + self.choose("values[::-1]", "grid[:, 1]", "grid[1]", "np.ones(3)", "np.full(4, 0.5)")
            ),
            lambda: (
                f"other[{self.choose('', '1', '-2', 'int(k)')}:{self.choose('', '2', 'int(i)')}] = {self.real(0)}"
            ),
        ]
        return self.rng.choice(forms)()

    def block(self, header, indent, depth, in_loop):
        self.lines.append("    " * (indent - 1) + header)
        for _ in range(self.rng.randint(1, 3)):
            self.statement(indent, depth, in_loop)

    def statement(self, indent, depth, in_loop):
        rng, pad = self.rng, "    " * indent
        kind = (
            rng.choice(["simple"] * 5 + ["if", "if", "for", "for", "while", "try", "leave"])
            if depth
            else "simple"
        )
        inner = (indent + 1, depth - 1)
        if kind == "simple":
            self.lines.append(pad + self.simple_statement())
        elif kind == "leave":
            ways = ["return a, s, best", f"raise ValueError(f'{{{self.choose(*REAL)}}}')", "assert flag"]
            self.lines.append(
                f"{pad}if {self.condition(1)}: {rng.choice(ways + ['break', 'continue'] * 2 * in_loop)}"
            )
        elif kind == "if":
            self.block(f"if {self.condition(1)}:", *inner, in_loop)
            for header in (f"elif {self.condition(0)}:", "else:"):
                if rng.random() < 0.4:
                    self.block(header, *inner, in_loop)
        elif kind == "try":
            self.block("try:", *inner, in_loop)
            clauses = [f"except {error}:" for error in rng.sample(ERRORS, rng.randint(0, 2))]
            clauses += ["else:"] * (bool(clauses) and rng.random() < 0.3)
            for header in clauses + ["finally:"] * (not clauses or rng.random() < 0.3):
                self.block(header, *inner, in_loop)
        else:
            self.loop(kind, indent, depth, in_loop)

    def loop(self, kind, indent, depth, in_loop):
        if kind == "while":
            header = f"while (fuel := fuel - 1) > 0 and {self.condition(0)}:"
        else:
            header = "for " + self.choose(
                "i in range(3)", "i in range(len(row))", "k in range(int(a) % 5, -1, -1)", "i in range(1, 6, 2)",
                "k in range(0, 4, int(b) % 3)", "t in row", "t in reversed(values)", "i, t in enumerate(other)",
                "t, y in zip(row, values)", "other in grid", "t in (1, 2.5, x)", "i, k in np.ndindex(2, 2)",
            ) + ":"  # fmt: skip
        self.block(header, indent + 1, depth - 1, True)
        if self.rng.random() < 0.15:
            self.block("else:", indent + 1, depth - 1, in_loop)

    def function(self, name, size):
        self.lines = [
            f"def {name}({PARAMETERS}):",
            "    i, k, fuel, best, row, other = 0, 1, 9, None, values, grid[0]",
        ]
        self.lines.append(f"    s, t = {self.choose('0', '0.0')}, 0.5")
        self.lines.append("    if flag: late = 1")
        for _ in range(size):
            self.statement(1, 3 if size > 2 else 1, False)
        self.lines.append(f"    return k, s, a, b, i, x, y, t, best, {self.choose('row', 'len(other)')}")
        return "\n".join(self.lines) + "\n"


def write_program(rng):
    has_helper = rng.random() < 0.3
    helper = Writer(rng, False).function("helper", 2) if has_helper else ""
    return helper + Writer(rng, has_helper).function("function", rng.randint(3, 6))


def make_arguments(rng, dtype, layout):
    def number(pool):
        return rng.choice(pool if rng.random() < 0.15 else pool[1:7])

    with np.errstate(over="ignore"):
        values = np.array([number(FLOATS) for _ in range(rng.choice([4, 5, 5, 5, 0]))], dtype)
    grid = np.array([[number(FLOATS) for _ in range(4)] for _ in range(4)], order=layout)
    counts = np.array([number(INTS) for _ in range(4)])
    return (
        number(INTS),
        number(INTS),
        number(FLOATS),
        number(FLOATS),
        rng.random() < 0.7,
        counts,
        values,
        grid,
    )


class BeyondLimits(BaseException):
    pass


class Watch(ast.NodeTransformer):
    """Passes the result of every operation through `within`."""

    def generic_visit(self, node):
        node = super().generic_visit(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            node = ast.Call(ast.Name("power", ast.Load()), [node.left, node.right], [])
        if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Call)):
            return ast.Call(ast.Name("within", ast.Load()), [node], [])
        if isinstance(node, ast.AugAssign):
            return [node, ast.parse(f"within({ast.unparse(node.target)})").body[0]]
        return node


def power(base, exponent):
    """A complex power that is too large to compute is still complex."""
    try:
        return base**exponent
    except OverflowError as error:
        if "complex" in str(error):
            return complex(math.inf)
        raise


def goes_beyond_limits(text, arguments):
    met = []

    def within(value):
        if type(value) is complex or (type(value) is int and not -(2**63) <= value < 2**63):
            met.append(value)
            raise BeyondLimits
        return value

    watched = load(
        ast.unparse(ast.fix_missing_locations(Watch().visit(ast.parse(text)))), within=within, power=power
    )
    try:
        outcome(watched["function"], copy.deepcopy(arguments))
    except BeyondLimits:
        pass
    return bool(met)


def check(seed):
    rng = random.Random(seed)
    text = write_program(rng)
    function = load(text)["function"]
    compiled = jitney.jit(function)
    dtype, layout = rng.choice([np.float64, np.float64, np.float32]), rng.choice("CCF")
    for _ in range(8):
        arguments = make_arguments(rng, dtype, layout)
        theirs, ours = copy.deepcopy(arguments), copy.deepcopy(arguments)
        got = outcome(compiled, ours)
        if isinstance(got, ValueError) and "one NaN matches another" in str(got):
            continue
        if type(got) in (OverflowError, ValueError) and goes_beyond_limits(text, arguments):
            continue
        want = outcome(function, theirs)
        if not same(want, got) or not same(theirs, ours):
            return f"\n{text}\narguments {arguments}\nwant {want!r}\ngot  {got!r}\n{theirs[5:]}\n{ours[5:]}"
    return None
