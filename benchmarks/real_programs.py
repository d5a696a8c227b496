"""Whole programs, from the start of the process to the result: `jitney run` beside `lli-19`.

Lua, SQLite and zstd are fetched as Debian source packages, and each is compiled by clang to one module, which is
kept for later runs. Each does a task from `workloads/real`, and must print what clang's own binary prints. A Rust
program follows if rustc is installed.
"""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

TASKS = Path(__file__).parent / "workloads" / "real"


def run(*command, folder=None):
    return subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True).stdout


def fetch(package, folder):
    """The unpacked upstream source. apt keeps its state in `folder`, so this needs no privileges."""
    state = folder / "apt"
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": state / "partial",
        "Dir::State::Lists": state,
        "Dir::Cache": state,
    }
    apt = ["apt-get", *[f"-o{key}={value}" for key, value in settings.items()]]
    if not state.exists():
        (state / "partial").mkdir(parents=True)
        mirrors = run("apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)")
        (folder / "sources.list").write_bytes(mirrors.splitlines(keepends=True)[0])
        run(*apt, "update")
    run(*apt, "source", "--download-only", package, folder=folder)
    with tarfile.open(next(folder.glob(f"{package}_*.orig.tar.?z"))) as archive:
        top = archive.next().name.split("/")[0]
    run("tar", "xf", archive.name, folder=folder)
    return folder / top


def lua(folder):
    sources = [path for path in (fetch("lua5.4", folder) / "src").glob("*.c") if path.name != "luac.c"]
    return sources, ["-DLUA_USE_POSIX"]


def sqlite(folder):
    source = fetch("sqlite3", folder)
    run("./configure", folder=source)
    run("make", "sqlite3.c", folder=source)  # this takes tclsh
    return [source / "sqlite3.c", TASKS / "run_sql.c"], [f"-I{source}", "-DSQLITE_OMIT_LOAD_EXTENSION"]


def zstd(folder):
    library = fetch("libzstd", folder) / "lib"
    sources = [path for part in ("common", "compress", "decompress") for path in (library / part).glob("*.c")]
    return [*sources, TASKS / "round_trip.c"], [f"-I{library}", "-DZSTD_DISABLE_ASM", "-DZSTD_TRACE=0"]


PROGRAMS = {
    "lua": (lua, [TASKS / "text_and_tables.lua"]),
    "sqlite": (sqlite, [TASKS / "orders.sql"]),
    "zstd": (zstd, []),
}


def build_c(name, folder, level):
    """The module, as text, and the native program."""
    module, program = folder / f"{name}-O{level}.ll", folder / f"{name}-O{level}"
    if not program.exists():
        sources, flags = PROGRAMS[name][0](folder)
        with tempfile.TemporaryDirectory() as parts:
            run("clang-19", "-w", f"-O{level}", "-c", "-emit-llvm", *flags, *sources, folder=parts)
            run("llvm-link-19", "-S", *sorted(Path(parts).iterdir()), "-o", module)
        run("clang-19", f"-O{level}", "-Xclang", "-disable-llvm-passes", module, "-o", program, "-lm")
    return module, program


def build_rust(folder):
    """With link-time optimization the module holds the parts of the standard library that it uses."""
    module, program = folder / "rust.ll", folder / "rust"
    if not program.exists():
        run("rustc", "-O", "-Clto=fat", f"--emit=llvm-ir={module},link={program}", TASKS / "word_index.rs")
    return module, program


def seconds(command, expected, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        output = run(*command)
        times.append(time.perf_counter() - start)
        if output != expected:
            sys.exit(f"{' '.join(map(str, command))} printed something else than the native program")
    return min(times)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*PROGRAMS, "rust"])
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[1] / "build" / "real_programs")
    parser.add_argument("--clang-level", default="2")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args(arguments)
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    jitney = [sys.executable, "-m", "jitney", "run"]
    print(f"{'program':10}{'native s':>10}{'lli s':>10}{'jitney s':>10}{'jitney/lli':>12}")
    ratios = []
    for name in options.names:
        if name == "rust" and not shutil.which("rustc"):
            print(f"{name:10}  not run: rustc is not installed")
            continue
        module, program = build_rust(folder) if name == "rust" else build_c(name, folder, options.clang_level)
        task = [] if name == "rust" else PROGRAMS[name][1]
        expected = run(program, *task)
        native = seconds([program, *task], expected, options.repeats)
        ours = seconds([*jitney, module, *task], expected, options.repeats)
        if name == "rust":  # lli-19 cannot read what today's rustc writes
            print(f"{name:10}{native:10.2f}{'':10}{ours:10.2f}")
            continue
        theirs = seconds(["lli-19", module, *task], expected, options.repeats)
        ratios.append(ours / theirs)
        print(f"{name:10}{native:10.2f}{theirs:10.2f}{ours:10.2f}{ratios[-1]:12.2f}", flush=True)
    if ratios:
        print(f"{'geomean':40}{geometric_mean(ratios):12.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
