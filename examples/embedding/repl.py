"""A small language of functions on floats, compiled as you type. It borrows Python's grammar.

    > fib(n) = n if n < 2 else fib(n - 1) + fib(n - 2)
    > area(r) = pi() * r * r
    > pi() = 3
    > area(2)
    12
    > pi() = 4 * atan(1)
    > area(2)
    12.5664

Each line is a module of its own. A function may be used before it is defined, and may be defined again: its
callers follow without being compiled again.
"""

import ast
import re
import sys

import jitney
from jitney.ir import DOUBLE, Builder, Module

DEFINITION = re.compile(r"^(\w+\([^()]*\))\s*=(?!=)")
C_FUNCTIONS = {"sqrt": 1, "sin": 1, "cos": 1, "atan": 1, "exp": 1, "log": 1, "pow": 2}
ARITHMETIC = {ast.Add: Builder.fadd, ast.Sub: Builder.fsub, ast.Mult: Builder.fmul, ast.Div: Builder.fdiv}
COMPARISONS = {ast.Lt: "olt", ast.LtE: "ole", ast.Gt: "ogt", ast.GtE: "oge", ast.Eq: "oeq", ast.NotEq: "une"}


class Translator:
    """Turns one definition into a module. `arities` says how many arguments each known function takes."""

    def __init__(self, name, parameters, arities):
        self.module = Module(name)
        self.arities = arities
        self.function = self.declare(name, len(parameters))
        self.build = Builder(self.function.add_block())
        self.variables = dict(zip(parameters, self.function.params))

    def declare(self, name, count):
        if self.arities.setdefault(name, count) != count:
            raise SyntaxError(f"{name} takes {self.arities[name]} arguments, not {count}")
        return self.module.globals.get(name) or self.module.add_function(name, DOUBLE, [DOUBLE] * count)

    def translate(self, body):
        self.build.ret(self.value(body))
        return self.module

    def value(self, node):
        build = self.build
        match node:
            case ast.Constant(int(number) | float(number)):
                return build.constant(DOUBLE, number)
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.UnaryOp(ast.USub(), operand):
                return build.fmul(self.value(operand), -1)
            case ast.BinOp(left, operator, right) if type(operator) in ARITHMETIC:
                return ARITHMETIC[type(operator)](build, self.value(left), self.value(right))
            case ast.Compare(left, [operator], [right]) if type(operator) in COMPARISONS:
                truth = build.fcmp(COMPARISONS[type(operator)], self.value(left), self.value(right))
                return build.uitofp(truth, DOUBLE)
            case ast.Call(ast.Name(name), arguments, []):
                return build.call(self.declare(name, len(arguments)), [self.value(a) for a in arguments])
            case ast.IfExp(test, then, otherwise):
                return self.choice(test, (then, otherwise))
        raise SyntaxError(f"cannot compile `{ast.unparse(node)}`")

    def choice(self, test, arms):
        build = self.build
        *starts, join = (self.function.add_block() for _ in range(3))
        build.branch(build.fcmp("une", self.value(test), 0), *starts)
        results = []
        for start, arm in zip(starts, arms):
            build.at_end(start)
            results.append(self.value(arm))
            build.jump(join)
        return build.at_end(join).phi(DOUBLE, results)


class Calculator:
    def __init__(self, engine):
        self.engine = engine
        self.arities = dict(C_FUNCTIONS)
        self.handles = {}

    def enter(self, line):
        """Define a function, or give the value of an expression."""
        match ast.parse(DEFINITION.sub(r"def \1: return ", line)).body:
            case [ast.FunctionDef(name, parameters, [ast.Return(body)])] if name not in C_FUNCTIONS:
                return self.define(name, [parameter.arg for parameter in parameters.args], body)
            case [ast.Expr(body)]:
                return self.evaluate(body)
        raise SyntaxError(
            "expected an expression, or `name(parameters) = expression` with a name of your own"
        )

    def define(self, name, parameters, body):
        arities = dict(self.arities)
        module = Translator(name, parameters, arities).translate(body)
        if name in self.handles:
            self.engine.remove_module(self.handles[name])  # nothing is running, so the old code can go
        self.handles[name] = self.engine.add_module(module)
        self.arities = arities

    def evaluate(self, body):
        handle = self.engine.add_module(Translator("<input>", [], dict(self.arities)).translate(body))
        try:
            return self.engine.function("<input>")()
        finally:
            self.engine.remove_module(handle)


def main():
    with jitney.Engine() as engine:
        calculator = Calculator(engine)
        while True:
            try:
                result = calculator.enter(input("> " if sys.stdin.isatty() else "").strip())
                if result is not None:
                    print(f"{result:g}")
            except SyntaxError as error:
                print("error:", error.msg)
            except jitney.Error as error:
                print("error:", error.message)
            except EOFError:
                return


if __name__ == "__main__":
    main()
