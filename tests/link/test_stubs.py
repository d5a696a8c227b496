import re

import pytest

from jitney.object.reader import read_object
from jitney.targets import part
from tests.support.oracles import need_module, run_tool

LISTINGS = {
    (arch, name): value
    for arch in ("x86_64", "aarch64")
    for name, value in (vars(part(arch, "stubs")) | vars(part(arch, "foreign"))).items()
    if isinstance(value, str) and re.match(r"\n +[0-9a-f]+  ", value)
}


def assemble(arch, lines):
    flags = [f"--triple={arch}", "--x86-asm-syntax=intel", "--filetype=obj"]
    obj = read_object(run_tool("llvm-mc-19", *flags, stdin="\n".join(lines).encode()))
    return next(section.data for section in obj.sections if section.name == ".text")


@pytest.mark.parametrize(("arch", "name"), LISTINGS)
def test_bytes_agree_with_the_assembly_beside_them(arch, name):
    codes, lines = zip(*(line.split(None, 1) for line in LISTINGS[arch, name].strip().splitlines()))
    assert "".join(codes) == assemble(arch, lines).hex()


def test_forwarder():
    stubs = part("x86_64", "stubs")
    expected = [
        "mov r8, rcx",
        "mov rcx, rdx",
        "mov rdx, rsi",
        "mov rsi, rdi",
        "movabs rdi, 1",
        "movabs r9, 2",
    ]
    assert stubs.forwarder(99, 4, before=[1], after=[2]) == assemble("x86_64", expected) + stubs.far_jump(99)


@pytest.mark.parametrize(
    ("arch", "table"), [("x86_64", "ENUM_RELOC_TYPE_x64"), ("aarch64", "ENUM_RELOC_TYPE_AARCH64")]
)
def test_relocation_numbers_agree_with_elftools(arch, table):
    numbers = getattr(need_module("elftools.elf.enums"), table)
    ours = {rule.name: kind for kind, rule in part(arch, "relocations").RULES.items() if rule.name in numbers}
    assert len(ours) > 25 and ours == {name: numbers[name] for name in ours} | {f"R_{arch.upper()}_NONE": 0}
