"""A memory manager that gives an engine a budget of bytes, and lets it see only some of the C library."""

import jitney


class Rationed(jitney.MemoryManager):
    def __init__(self, budget, symbols):
        super().__init__()
        self.budget = budget
        self.symbols = symbols

    def allocate_code(self, size, alignment, name):
        self.charge(size, name)
        return super().allocate_code(size, alignment, name)

    def allocate_data(self, size, alignment, name, read_only):
        self.charge(size, name)
        return super().allocate_data(size, alignment, name, read_only)

    def free(self, address, size):
        self.budget += size
        super().free(address, size)

    def find_symbol(self, name):
        return super().find_symbol(name) if name in self.symbols else None

    def charge(self, size, name):
        if size > self.budget:
            raise MemoryError(f"{name} wants {size} bytes")
        self.budget -= size


PROGRAMS = [
    """declare double @cbrt(double)
    define double @f(double %x) { %root = call double @cbrt(double %x)  ret double %root }""",
    "declare i32 @getpid()  define double @f(double %x) { call i32 @getpid()  ret double %x }",
    "@table = global [1000000 x i8] zeroinitializer  define double @f(double %x) { ret double %x }",
]

memory = Rationed(budget=10_000, symbols={"cbrt"})
for text in PROGRAMS:
    with jitney.Engine(memory=memory) as engine:
        engine.add_module(jitney.parse(text))
        try:
            print(engine.function("f")(8.0))
        except MemoryError as error:
            print("over budget:", error)
        except jitney.LinkError as error:
            print("refused:", error.message)
print(memory.budget, "bytes left")
