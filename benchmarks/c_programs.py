"""The C workloads: run time beside clang's own binary, and compile time beside llc.

Each program is compiled to an object and linked by clang, so that its run time holds no compiling. A run
time is the least CPU time of several runs. llc is timed as a process, less its time on an empty module;
jitney in this process, once warm, from the text of the module to the object.
"""

import argparse
import gc
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import jitney
from jitney import targets
from jitney.cli.compile import optimized_definitions
from jitney.object.elf_writer import write_elf
from jitney.targets.compile import compile_object

WORKLOADS = Path(__file__).parent / "workloads" / "c"
CLANG = ["clang-19", "-O2", "-march=native"]
UNOPTIMIZED = ["-Xclang", "-disable-llvm-passes"]
COLUMNS = ("run, -O2 IR", "run, raw IR", "compile -O2", "compile -O0", "raw -O2", "raw -O0")


def cpu_seconds(command):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return spent() - before, output


def llc_seconds(module, repeats):
    command = ["llc-19", "-O2", "-mcpu=native", "-filetype=obj", module, "-o", "/dev/null"]
    return min(cpu_seconds(command)[0] for _ in range(repeats))


def compile_with_jitney(path, level):
    gc.disable()  # as the engine does while it compiles
    start = time.process_time()
    module, machine = jitney.load(path), targets.machine()
    compiled = compile_object(
        module, optimized_definitions(module, machine, level), machine, level, whole=True
    )
    seconds = time.process_time() - start
    gc.enable()
    return seconds, compiled


def measure(source, folder, repeats, llc_start):
    """The ratios of one program, in the order of COLUMNS."""
    programs = [folder / "clang"]
    subprocess.run([*CLANG, source, "-o", programs[0], "-lm"], check=True)
    compile_ratios = []
    for name, flags in (("optimized", []), ("raw", UNOPTIMIZED)):
        module, built = folder / f"{name}.ll", folder / f"{name}.o"
        subprocess.run([*CLANG, *flags, "-S", "-emit-llvm", source, "-o", module], check=True)
        built.write_bytes(write_elf(compile_with_jitney(module, 2)[1]))
        programs.append(folder / name)
        subprocess.run([CLANG[0], built, "-o", programs[-1], "-lm"], check=True)
        llc = llc_seconds(module, repeats) - llc_start
        compile_ratios += [
            min(compile_with_jitney(module, level)[0] for _ in range(repeats)) / llc for level in (2, 0)
        ]
    rounds = [[cpu_seconds([program]) for program in programs] for _ in range(repeats)]
    if len({output for runs in rounds for _, output in runs}) != 1:
        raise SystemExit(f"{source.name}: jitney's build prints something else than clang's")
    clang, *ours = (min(seconds for seconds, _ in runs) for runs in zip(*rounds))
    return [seconds / clang for seconds in ours] + compile_ratios


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args(arguments)
    print("C workloads: run time / clang-19 -O2 -march=native, and compile time / llc-19 -O2")
    print(f"{'':16}" + "".join(f"{column:>13}" for column in COLUMNS))
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "empty.ll").write_text("")
        llc_start = llc_seconds(folder / "empty.ll", 5)
        for source in sorted(WORKLOADS.glob("*.c")):
            if source.stem in options.names or not options.names:
                rows[source.stem] = measure(source, folder, options.repeats, llc_start)
                print(
                    f"{source.stem:16}" + "".join(f"{ratio:13.2f}" for ratio in rows[source.stem]), flush=True
                )
    print(
        f"{'geometric mean':16}"
        + "".join(f"{geometric_mean(column):13.2f}" for column in zip(*rows.values()))
    )
    return rows


if __name__ == "__main__":
    main(None)
