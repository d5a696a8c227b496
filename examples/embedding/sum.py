"""Load bitcode, call a function, and feed its result to a second call."""

from pathlib import Path

import jitney

with jitney.Engine() as engine:
    engine.add_module(jitney.load(Path(__file__).with_name("sum.bc")))
    add = engine.function("sum")
    first = add(4, 5)
    print("sum(4, 5) =", first)
    print(f"sum({first}, 6) =", engine.run_function("sum", [first, 6]))
