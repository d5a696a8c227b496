"""The selection rules: what they choose, and that random mixes of their patterns compute what llc's do."""

import random
import subprocess
from pathlib import Path

import pytest

import jitney
from jitney import targets
from jitney.cli.main import main
from jitney.object.elf_writer import write_elf
from jitney.opt.driver import Optimizer
from jitney.targets.compile import compile_object, compile_text
from tests.support.oracles import need, run_tool

BOTH = "%x = icmp sgt i64 %a, 0; %y = icmp ult i64 %b, %c"
# Code from the integers %a, %b and %c, the double %f and the pointer %p to %r, and the mnemonics that it gives
CHOICES = [
    (f"{BOTH}; %z = and i1 %x, %y; %r = select i1 %z, i64 %a, i64 %c", "cmp ccmp csel"),
    (f"{BOTH}; %z = select i1 %x, i1 true, i1 %y; %r = sext i1 %z to i64", "cmp ccmp csetm"),
    (f"{BOTH}; %s = select i1 %y, i64 %a, i64 %b; %r = select i1 %y, i64 %s, i64 %c", "cmp csel csel"),
    (f"{BOTH}; %n = sub i64 0, %b; %r = select i1 %x, i64 %n, i64 %c", "cmp csneg"),
    ("%n = load i8, ptr %p; %x = icmp sgt i8 %n, 5; %r = zext i1 %x to i64", "ldrsb cmp cset"),
    ("%s = shl i64 %a, 3; %r = and i64 %s, 2040", "ubfiz"),
    ("%s = call i64 @llvm.fshl(i64 %a, i64 %a, i64 7); %r = xor i64 %s, %b", "eor"),
    ("%s = and i64 %a, 255; %r = add i64 %s, %b", "add"),
    ("%s = call double @llvm.floor(double %f); %r = fptosi double %s to i64", "fcvtms"),
    ("%r = atomicrmw or ptr %p, i64 %a seq_cst", "ldsetal mov"),
    ('call void asm sideeffect "bl g", "~{lr}"(); %r = add i64 0, 0', "stp bl mov add ldp"),
    ('%r = call i64 asm "add $0, $1, $2", "=r,r,rI"(i64 %a, i64 5000)', "mov mov add"),
    ('%r = call i64 asm "cnt $0.8b, $1.8b", "=w,w"(i64 %a)', "fmov cnt fmov"),
    (
        'call void asm "str ${1:x}, $0", "=*Q,rZ"(ptr elementtype(i64) %p, i64 0); %r = add i64 %a, 1',
        "mov mov str add",
    ),
    ("call void @llvm.aarch64.hint(i32 1); %r = call i64 @llvm.readcyclecounter()", "hint mrs"),
    ("call void @llvm.prefetch(ptr %p, i32 1, i32 3, i32 1); %r = add i64 %a, 1", "prfm add"),
]


@pytest.mark.parametrize(("code", "wanted"), CHOICES, ids=[wanted for _, wanted in CHOICES])
def test_instructions(code, wanted):
    text = f"define i64 @f(i64 %a, i64 %b, i64 %c, double %f, ptr %p) {{; {code}; ret i64 %r; }}"
    module = jitney.parse(text.replace("; ", "\n"))
    lines = compile_text(
        module, [module.globals["f"]], targets.machine("aarch64", "neoverse-n1"), 2
    ).splitlines()
    mnemonics = [line.split()[0] for line in lines if line[:1].isspace() and line.strip()[:1].isalpha()]
    assert mnemonics[:-1] == wanted.split()


def test_a_check_that_passes_takes_no_branch():
    module = jitney.parse("""declare void @abort() cold noreturn
        define i64 @f(i64 %a) {
          %bad = icmp eq i64 %a, 7
          br i1 %bad, label %fail, label %fine
        fail:
          call void @abort()
          unreachable
        fine:
          ret i64 %a
        }""")
    machine = targets.machine("aarch64")
    obj = compile_object(module, [Optimizer(module, machine, 2).optimized(module.globals["f"])], machine, 2)
    found = jitney.disassemble(obj.sections[0].data, triple="aarch64")
    assert [instruction.mnemonic for instruction in found] == ["cmp", "b.eq", "ret", "b"]


INTEGER_KINDS = (
    "binary " * 5 + "shift " * 3 + "resize resize select select unary condition rotate float extreme wide"
).split()
CONDITION_KINDS = ("icmp " * 3 + "logic " * 4 + "fcmp trunc not").split()


class RandomFunction:
    """`i64 (i64, i64, i64, ptr)`, without poison. Some values are used twice, which changes what is folded."""

    def __init__(self, rng):
        self.rng, self.lines, self.made = rng, [], {}
        self.ending = f"ret i64 {self.integer(64, 5)}"
        if rng.random() < 0.5:
            test = self.condition(4)
            self.ending = f"br i1 {test}, label %yes, label %no\nyes: {self.ending}\nno: ret i64 %a"

    def text(self, name):
        return "\n".join(
            [f"define i64 @{name}(i64 %a, i64 %b, i64 %c, ptr %p) {{", *self.lines, self.ending, "}"]
        )

    def add(self, bits, instruction):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        self.made.setdefault(bits, []).append(name)
        return name

    def number(self, bits):
        run = (1 << self.rng.choice((1, 3, 8, 16, 32))) - 1
        choices = (0, 0, 1, -1, 31, 32, -31, -32, 4096, run, run, run << self.rng.randrange(8))
        return self.rng.choice(choices) % (1 << bits)

    def operand(self, bits, depth):
        return self.number(bits) if self.rng.random() < 0.4 else self.integer(bits, depth)

    def integer(self, bits, depth):
        rng, type = self.rng, f"i{bits}"
        if bits in self.made and rng.random() < 0.15:
            return rng.choice(self.made[bits])
        if depth <= 0 and bits == 64:
            return rng.choice(("%a", "%b", "%c"))
        if depth <= 0 and rng.random() < 0.5:
            return self.add(bits, f"load {type}, ptr %p")
        kind = rng.choice(INTEGER_KINDS) if depth > 0 else "resize"
        if kind == "resize":
            return self.resized(bits, rng.choice([n for n in (8, 16, 32, 64) if n != bits]), depth - 1)
        if kind == "condition":
            return self.add(bits, f"{rng.choice('sz')}ext i1 {self.condition(depth - 1)} to {type}")
        if kind == "float":
            return self.add(
                bits, f"call {type} @llvm.fpto{rng.choice('su')}i.sat.{type}.f64(double {self.real(depth)})"
            )
        if kind == "wide" and bits == 64:
            halves = [self.resized(128, 64, depth - 2) for _ in range(2)]
            wide = self.add(128, f"{rng.choice(('add', 'sub'))} i128 {halves[0]}, {halves[1]}")
            return self.add(64, f"trunc i128 {self.add(128, f'lshr i128 {wide}, 64')} to i64")
        left = self.integer(bits, depth - 1)
        if kind == "shift":
            return self.add(
                bits, f"{rng.choice(('shl', 'lshr', 'ashr'))} {type} {left}, {rng.randrange(bits)}"
            )
        if kind == "unary":
            forms = (f"sub {type} 0, {left}", f"xor {type} {left}, -1", f"add {type} {left}, 1")
            return self.add(bits, rng.choice(forms))
        if kind == "rotate":
            arguments = f"{type} {left}, {type} {left}, {type} {rng.randrange(2 * bits)}"
            return self.add(bits, f"call {type} @llvm.fsh{rng.choice('lr')}.{type}({arguments})")
        left, right = (
            rng.sample((left, self.operand(bits, depth - 1)), 2) if kind == "select" else (left, None)
        )
        if kind == "select":
            return self.add(bits, f"select i1 {self.condition(depth - 1)}, {type} {left}, {type} {right}")
        right = self.operand(bits, depth - 1)
        if kind == "extreme":
            name = rng.choice(("smin", "smax", "umin", "umax"))
            return self.add(bits, f"call {type} @llvm.{name}.{type}({type} {left}, {type} {right})")
        return self.add(
            bits, f"{rng.choice(('add', 'sub', 'and', 'and', 'or', 'xor', 'mul'))} {type} {left}, {right}"
        )

    def resized(self, bits, before, depth):
        cast = "trunc" if before > bits else self.rng.choice(("sext", "zext"))
        return self.add(bits, f"{cast} i{before} {self.integer(before, depth)} to i{bits}")

    def real(self, depth):
        """Quotients, so that there are fractions, infinities and NaNs."""
        left, right = (self.add(0, f"sitofp i8 {self.integer(8, depth - 3)} to double") for _ in range(2))
        value = self.add(0, f"fdiv double {left}, {right}")
        steps = self.rng.choice(("floor", "ceil", "round", "trunc", "fsub fabs", "fmul fneg", "copysign", ""))
        for step in steps.split():
            if step in ("fsub", "fmul", "fneg"):
                value = self.add(0, f"{step} double {value}" + f", {left}" * (step != "fneg"))
            else:
                sign = f", double {right}" * (step == "copysign")
                value = self.add(0, f"call double @llvm.{step}.f64(double {value}{sign})")
        return value

    def condition(self, depth):
        rng = self.rng
        if 1 in self.made and rng.random() < 0.2:
            return rng.choice(self.made[1])
        kind = rng.choice(CONDITION_KINDS) if depth > 0 else "icmp"
        if kind == "icmp":
            bits = rng.choice((8, 16, 32, 64))
            predicate = rng.choice(("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"))
            return self.add(
                1,
                f"icmp {predicate} i{bits} {self.integer(bits, depth - 1)}, {self.operand(bits, depth - 1)}",
            )
        if kind == "fcmp":
            predicate = rng.choice("ou") + rng.choice(("eq", "ne", "lt", "le", "gt", "ge"))
            return self.add(1, f"fcmp {predicate} double {self.real(depth)}, {self.real(depth)}")
        if kind == "trunc":
            return self.resized(1, 32, depth - 1)
        left = self.condition(depth - 1)
        if kind == "not":
            return self.add(1, f"xor i1 {left}, true")
        right = self.condition(depth - 1)
        forms = (
            "and i1 {}, {}",
            "or i1 {}, {}",
            "select i1 {}, i1 {}, i1 false",
            "select i1 {}, i1 true, i1 {}",
        )
        return self.add(1, rng.choice(forms).format(left, right))


DRIVER = r"""
#include <stdio.h>
typedef long Function(long, long, long, const long *);
Function OURS, THEIRS;
static Function *const ours[] = {OURS}, *const theirs[] = {THEIRS};
static const long inputs[] = {0, 1, -1, 31, -32, 128, 255, 0x8000, 1L << 31, 1L << 63, 0x123456789abcdef7};
int main(void) {
    for (int f = 0; f < sizeof ours / sizeof *ours; f++)
        for (int n = 0; n < 11 * 11 * 11; n++) {
            long a = inputs[n % 11], b = inputs[n / 11 % 11], c = inputs[n / 121];
            if (ours[f](a, b, c, inputs + n % 7 + 4) != theirs[f](a, b, c, inputs + n % 7 + 4)) {
                printf("%d ", f);
                break;
            }
        }
}"""


def link_both(our_ir, their_ir, folder, c_source=""):
    """Make `folder / "program"` of IR that jitney compiles, as it stands, and IR that llc does."""
    module, ours, theirs = jitney.parse(our_ir), folder / "ours.o", folder / "theirs.o"
    definitions = [function for function in module.functions() if function.is_defined]
    ours.write_bytes(
        write_elf(compile_object(module, definitions, targets.machine("aarch64"), 2, whole=True))
    )
    run_tool("llc-19", "-O1", "-mtriple=aarch64", "-filetype=obj", "-o", theirs, stdin=their_ir.encode())
    link = ["aarch64-linux-gnu-gcc", "-static", ours, theirs, "-o", folder / "program"]
    run_tool(*link, "-xc", "-", stdin=c_source.encode())


def wrong_functions(seed, count, folder):
    rng = random.Random(seed)
    functions = [RandomFunction(rng) for _ in range(count)]
    driver, texts = DRIVER, {}
    for side in ("ours", "theirs"):
        texts[side] = "\n".join(function.text(f"{side}{n}") for n, function in enumerate(functions))
        driver = driver.replace(side.upper(), ", ".join(f"{side}{n}" for n in range(count)))
    link_both(texts["ours"], texts["theirs"], folder, driver)
    output = subprocess.check_output([need("qemu-aarch64"), folder / "program"])
    return [functions[int(number)].text("f") for number in output.split()]


def test_random_functions_agree_with_llc(tmp_path, monkeypatch):
    monkeypatch.setenv("JITNEY_STRESS", "verify")
    assert wrong_functions(1, 200, tmp_path) == []


def test_intrinsics_agree_with_clang(tmp_path):
    clang = ["clang-19", "--target=aarch64-linux-gnu", "-march=armv8.6-a+sha2+sha3", "-O1"]
    module, ours, theirs = tmp_path / "module.ll", tmp_path / "ours.o", tmp_path / "theirs.o"
    run_tool(*clang, "-S", "-emit-llvm", Path(__file__).with_name("intrinsics.c"), "-o", module)
    run_tool(*clang, "-c", module, "-o", theirs)
    assert main(["compile", str(module), "-o", str(ours)]) == 0
    outputs = []
    for path in (ours, theirs):
        run_tool("aarch64-linux-gnu-gcc", "-static", path, "-o", tmp_path / "program")
        outputs.append(run_tool("qemu-aarch64", tmp_path / "program"))
    assert outputs[0] == outputs[1] != b""


HALVES = "double, " * 8 + "[3 x half], [4 x half]"
TAKES_HALVES = f"""define i64 @take({HALVES}) {{
  %first = extractvalue [3 x half] %8, 1
  %last = extractvalue [4 x half] %9, 3
  %sum = fadd half %first, %last
  %result = fptosi half %sum to i64
  ret i64 %result
}}"""
GIVES_HALVES = f"""declare i64 @take({HALVES})
define i64 @main() {{
  %result = call i64 @take({"double 0.0, " * 8}
                           [3 x half] [half 1.0, half 2.0, half 4.0],
                           [4 x half] [half 8.0, half 16.0, half 32.0, half 64.0])
  ret i64 %result
}}"""


@pytest.mark.parametrize(
    ("ours", "theirs"), [(TAKES_HALVES, GIVES_HALVES), (GIVES_HALVES, TAKES_HALVES)], ids=["take", "give"]
)
def test_halves_are_packed_on_the_stack(ours, theirs, tmp_path):
    link_both(ours, theirs, tmp_path)
    assert subprocess.run([need("qemu-aarch64"), tmp_path / "program"]).returncode == 2 + 64
