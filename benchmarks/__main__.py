"""`make bench`: run every benchmark, or the named ones, one at a time and each in a process of its own."""

import subprocess
import sys

NAMES = (
    "kernels",
    "startup",
    "calls",
    "passes",
    "c_programs",
    "real_programs",
    "engine",
    "machine_code",
    "aarch64_size",
    "numba_packages",
)


def main(names):
    if unknown := set(names) - set(NAMES):
        return f"there is no benchmark {min(unknown)!r}; choose from {', '.join(NAMES)}"
    failed = []
    for name in names or NAMES:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
    return f"these did not finish: {', '.join(failed)}" if failed else 0


sys.exit(main(sys.argv[1:]))
