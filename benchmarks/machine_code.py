"""Instructions a second: decoding and printing beside capstone and llvm-objdump, assembling beside llvm-mc.

Then, how much of the system's libraries `jitney objdump` prints exactly as llvm-objdump does.
"""

import ctypes.util
import itertools
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jitney.mc.instruction import decode_all
from jitney.mc.object_streamer import ObjectStreamer
from jitney.mc.parsing.parser import assemble_file
from jitney.object.reader import read_object
from jitney.targets.x86_64.isa.target import ISA

WORKLOADS = Path(__file__).parent / "workloads" / "c"


def output(*command):
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def library(name):
    return output("clang-19", f"-print-file-name={ctypes.util.find_library(name)}").strip()


def seconds(work, repeats=3):
    """The least processor time that `work` takes, in this process and its children."""

    def spent():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(repeats):
        start = spent()
        work()
        times.append(spent() - start)
    return min(times)


def show(task, count, ours, peer, theirs):
    print(
        f"{task:22} jitney {count / ours:9,.0f}/s   {peer:16} {count / theirs:11,.0f}/s   ratio {theirs / ours:.2f}"
    )


def decoding(empty):
    import capstone

    path = library("c")
    code = next(bytes(s.data) for s in read_object(Path(path).read_bytes()).sections if s.name == ".text")
    decode, printer = ISA.decoder(), ISA.printer()
    engine = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    engine.skipdata = True
    count = sum(1 for _ in decode_all(decode, code))
    ours = seconds(lambda: [printer.decoded(found) for found in decode_all(decode, code) if found.valid])
    theirs = seconds(lambda: [f"{found.mnemonic} {found.op_str}" for found in engine.disasm(code, 0)])
    show("decode and print", count, ours, "capstone", theirs)
    ours = seconds(lambda: output(sys.executable, "-m", "jitney", "objdump", "-d", path), repeats=1)
    theirs = seconds(lambda: output("llvm-objdump-19", "-d", f"--debug-file-directory={empty}", path))
    show("objdump -d", count, ours, "llvm-objdump-19", theirs)


def with_own_names(text, tag):
    """Assembly whose symbols cannot clash with another file's."""
    defined = set(re.findall(r"^([\w.]+):", text, re.MULTILINE) + re.findall(r"\.comm\s+([\w.]+)", text))
    return re.sub(r"[\w.]+", lambda word: f"{word[0]}.{tag}" if word[0] in defined else word[0], text)


def assembling(folder):
    """What clang makes of the workloads at each level, as one file."""
    builds = itertools.product(sorted(WORKLOADS.glob("*.c")), ("-O0", "-O1", "-O3"))
    texts = [output("clang-19", level, "-march=x86-64-v3", "-S", "-o", "-", path) for path, level in builds]
    text = "".join(map(with_own_names, texts, itertools.count()))
    (source := folder / "workloads.s").write_text(text)
    decoded = list(decode_all(ISA.decoder(), bytes(assemble_file(ISA, text, "").sections[0].data)))
    theirs = seconds(lambda: output("llvm-mc-19", "--filetype=obj", "-o", folder / "workloads.o", source))
    show("assemble", len(decoded), seconds(lambda: assemble_file(ISA, text, "")), "llvm-mc-19", theirs)

    def emit_all():
        streamer = ObjectStreamer(ISA)
        for found in decoded:
            streamer.emit(found.mnemonic, found.operands)

    show("encode, with no text", len(decoded), seconds(emit_all), "llvm-mc-19", theirs)


def agreement(empty):
    for path in (library("c"), library("m"), library("stdc++"), shutil.which("python3", path="/usr/bin")):
        if path:
            theirs = output("llvm-objdump-19", "-d", f"--debug-file-directory={empty}", path).splitlines()
            ours = set(output(sys.executable, "-m", "jitney", "objdump", "-d", path).splitlines())
            wrong = sum(line not in ours for line in theirs)
            print(
                f"{Path(path).name:22} {wrong} of {len(theirs):,} lines differ ({1 - wrong / len(theirs):.4%} agree)"
            )


def main():
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as folder:
        decoding(empty)
        assembling(Path(folder))
        agreement(empty)


if __name__ == "__main__":
    main()
