"""`make fuzz`: run every fuzzer, or the named ones, each in a process of its own."""

import subprocess
import sys

RUNS = {
    "rules": [],
    "random_ir": ["--count", "2000"],
    "loops": ["--count", "2000", "--native"],
    "loops.interpreted": ["--count", "500"],
    "loop_functions": ["--count", "3000"],
    "vectors": [],
    "vectors.aarch64": ["--cpu", "aarch64", "--count", "8000"],
    "python_scalars": ["--count", "2000"],
    "python_functions": ["--count", "20000"],
    "python_arrays": [],
    "opt_output": [],
    "readers": [],
    "cases": [],
    "csmith": ["--count", "1000"],
    "aarch64": [],
    "objects": [],
    "machine_code": [],
    "compiler_assembly": [],
}


def main(names):
    if unknown := set(names) - set(RUNS):
        return f"there is no fuzzer {min(unknown)!r}; choose from {', '.join(RUNS)}"
    failed = []
    for name in names or RUNS:
        print(f"== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"fuzz.{name.partition('.')[0]}", *RUNS[name]]).returncode:
            failed.append(name)
    return f"faults were found by {', '.join(failed)}" if failed else 0


sys.exit(main(sys.argv[1:]))
