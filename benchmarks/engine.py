"""The engine beside llvmlite: start-up, the cost of a call, and 10,000 cycles of add, call and remove."""

import ctypes
import gc
import subprocess
import sys
import time
import timeit
from pathlib import Path

import jitney

SUM = "define i32 @sum(i32 %a, i32 %b) { %s = add i32 %a, %b  ret i32 %s }"
# The same sum in the ways that decide whether a call lets go of the GIL.
CALLED = {
    "a leaf": SUM,
    "a loop": """define i32 @sum(i32 %a, i32 %b) {
        start: br label %loop
        loop:
          %x = phi i32 [%a, %start], [%plain, %loop]  %y = phi i32 [%b, %start], [%carry, %loop]
          %plain = xor i32 %x, %y  %both = and i32 %x, %y  %carry = shl i32 %both, 1
          %more = icmp ne i32 %carry, 0  br i1 %more, label %loop, label %end
        end: ret i32 %plain
    }""",
    "a caller of C": """declare i32 @toupper(i32)
    define i32 @sum(i32 %a, i32 %b) { %s = add i32 %a, %b  %r = call i32 @toupper(i32 %s)  ret i32 %r }""",
}
CYCLES, WARM_UP = 10_000, 5_000  # the warm-up lets the IR's table of constants reach its bound

WITH_JITNEY = """
import jitney
engine = jitney.Engine()
engine.add_module(jitney.parse({!r}))
add = engine.function("sum")
assert add(4, 5) == 9
"""
WITH_LLVMLITE = """
import ctypes
import llvmlite.binding as llvm
llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
machine = llvm.Target.from_default_triple().create_target_machine()
engine = llvm.create_mcjit_compiler(llvm.parse_assembly({!r}), machine)
engine.finalize_object()
add = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int)(engine.get_function_address("sum"))
assert add(4, 5) == 9
"""


def start_up(scripts, repeats=15):
    """The least time for a fresh process to run each script. They take turns, so that they share any noise."""
    best = [float("inf")] * len(scripts)
    for _ in range(repeats):
        for index, script in enumerate(scripts):
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", script], check=True)
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def call_cost(script, calls=200_000):
    return min(timeit.repeat("add(4, 5)", script, number=calls, repeat=7)) / calls


def footprint():
    """Resident bytes, and the number of mappings."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * ctypes.pythonapi.getpagesize(), len(Path("/proc/self/maps").read_text().splitlines())


def cycles(engine, numbers):
    for number in numbers:
        text = f"define i32 @f{number}(i32 %a) {{ %s = add i32 %a, {number}  ret i32 %s }}"
        handle = engine.add_module(jitney.parse(text))
        assert engine.function(f"f{number}")(1) == number + 1
        engine.remove_module(handle)


def both(text):
    return [script.format(text) for script in (WITH_JITNEY, WITH_LLVMLITE)]


def main():
    print(f"{'':<28}{'jitney':>12}{'llvmlite':>12}{'ratio':>8}")
    for label, unit, scale, (ours, theirs) in (
        ("fresh process to a result", "ms", 1e3, start_up(both(SUM))),
        *((f"one call of {kind}", "ns", 1e9, map(call_cost, both(text))) for kind, text in CALLED.items()),
    ):
        print(f"{label:<28}{ours * scale:>9.1f} {unit}{theirs * scale:>9.1f} {unit}{ours / theirs:>8.2f}")
    with jitney.Engine() as engine:
        cycles(engine, range(WARM_UP))
        (memory, mappings), start = footprint(), time.perf_counter()
        cycles(engine, range(WARM_UP, WARM_UP + CYCLES))
        seconds, (later_memory, later_mappings) = time.perf_counter() - start, footprint()
    print(
        f"{CYCLES:,} cycles of add, call and remove: {seconds / CYCLES * 1e3:.2f} ms each, "
        f"memory {(later_memory - memory) / 1e6:+.1f} MB, mappings {later_mappings - mappings:+}"
    )


if __name__ == "__main__":
    main()
