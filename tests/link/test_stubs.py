import re

import pytest

from jitney.object.reader import read_object
from jitney.targets.x86_64 import foreign, stubs
from tests.support.oracles import run_tool

LISTINGS = {
    name: value
    for name, value in (vars(stubs) | vars(foreign)).items()
    if isinstance(value, str) and re.match(r"\n +[0-9a-f]+  ", value)
}


def assemble(lines):
    flags = ["--triple=x86_64", "--x86-asm-syntax=intel", "--filetype=obj"]
    obj = read_object(run_tool("llvm-mc-19", *flags, stdin="\n".join(lines).encode()))
    return next(section.data for section in obj.sections if section.name == ".text")


@pytest.mark.parametrize("name", LISTINGS)
def test_bytes_agree_with_the_assembly_beside_them(name):
    codes, lines = zip(*(line.split(None, 1) for line in LISTINGS[name].strip().splitlines()))
    assert "".join(codes) == assemble(lines).hex()


def test_forwarder():
    expected = [
        "mov r8, rcx",
        "mov rcx, rdx",
        "mov rdx, rsi",
        "mov rsi, rdi",
        "movabs rdi, 1",
        "movabs r9, 2",
    ]
    assert stubs.forwarder(99, 4, before=[1], after=[2]) == assemble(expected) + stubs.far_jump(99)
