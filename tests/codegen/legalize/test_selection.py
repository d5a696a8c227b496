"""Common vector expressions become the few instructions that they should."""

import pytest

import jitney
from jitney import targets
from jitney.targets.compile import compile_text

SSE2, AVX2, AVX512, NEON = (
    ("x86_64", "x86-64"),
    ("x86_64", "x86-64-v3"),
    ("x86_64", "x86-64-v4"),
    ("aarch64", None),
)
ODD_LANES = "<8 x i32> <i32 1, i32 9, i32 3, i32 11, i32 5, i32 13, i32 7, i32 15>"
WIDENED = "%x = zext T %a to <8 x i32>; %y = zext T %b to <8 x i32>"

# The machine, the type T of %a, %b, %c and the result %r, the code, and the mnemonics that it gives
CASES = [
    (SSE2, "<4 x i32>", "%x = load T, ptr %p, align 16; %r = add T %a, %x", "paddd"),
    (SSE2, "<4 x i32>", "%x = load T, ptr %p, align 4; %r = add T %a, %x", "movups paddd"),
    (SSE2, "<2 x i64>", "%x = load T, ptr %p; %y = shufflevector T %x, T zeroinitializer, <2 x i32> <i32 0, i32 2>; "
        "%r = sub T %a, %y", "movq psubq"),
    (SSE2, "<4 x float>", "%m = fcmp olt T %a, %b; %r = select <4 x i1> %m, T %a, T %b", "minps"),
    (SSE2, "<2 x i32>", "%r = mul T %a, splat (i32 8)", "pslld"),
    (AVX2, "<8 x i32>", "%x = load <8 x i8>, ptr %p; %r = zext <8 x i8> %x to T", "vpmovzxbd"),
    (AVX2, "<8 x i32>", "%m = icmp sgt T %b, %c; %x = zext <8 x i1> %m to T; %r = add T %a, %x", "vpcmpgtd vpsubd"),
    (AVX2, "<8 x float>", "%x = fneg T %b; %r = call T @llvm.fma(T %x, T %c, T %a)", "vfnmadd231ps"),
    (AVX2, "<8 x i16>", f"{WIDENED}; %z = mul <8 x i32> %x, %y; %h = lshr <8 x i32> %z, splat (i32 16); "
        "%r = trunc <8 x i32> %h to T", "vpmulhuw"),
    (AVX2, "<8 x i16>", "%r = udiv T %a, splat (i16 10)", "vpmulhuw vpsrlw"),
    (AVX2, "<8 x i16>", f"%r = shufflevector T %a, T %b, {ODD_LANES}", "vpsrldq vpblendw"),
    (AVX512, "<16 x i32>", "%x = and T %b, %c; %r = xor T %x, %a", "vpternlogd"),
    (AVX512, "<16 x i32>", "%m = icmp ult T %b, %c; %x = add T %b, %c; %r = select <16 x i1> %m, T %x, T %a",
        "vpcmpltud vpaddd"),
    (AVX512, "<8 x i64>", "%r = call T @llvm.fshl(T %a, T %a, T splat (i64 7))", "vprolq"),
    (NEON, "<4 x i32>", "%x = mul T %b, %c; %r = add T %a, %x", "mla"),
    (NEON, "<8 x i16>", f"%r = shufflevector T %a, T %b, {ODD_LANES}", "trn2"),
    (NEON, "<8 x i16>", f"{WIDENED}; %z = mul <8 x i32> %x, %y; %r = trunc <8 x i32> %z to T", "umull umull2 uzp1"),
    (NEON, "<16 x i8>", "%m = icmp ugt T %b, %c; %r = select <16 x i1> %m, T %b, T %a", "cmhi bit"),
]  # fmt: skip


@pytest.mark.parametrize(("machine", "type", "code", "wanted"), CASES, ids=[case[-1] for case in CASES])
def test_instructions(machine, type, code, wanted):
    text = f"define T @f(T %a, T %b, T %c, ptr %p) {{; {code}; ret T %r; }}".replace("T", type).replace(
        "; ", "\n"
    )
    module = jitney.parse(text)
    lines = compile_text(module, [module.globals["f"]], targets.machine(*machine), 2).splitlines()
    mnemonics = [line.split()[0] for line in lines if line[:1].isspace() and line.strip()[:1].isalpha()]
    assert mnemonics[:-1] == wanted.split()
