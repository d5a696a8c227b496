import gc

import pytest

from jitney.assembly import Memory, asm_function, assemble, assemble_object, disassemble
from jitney.errors import Error, LinkError
from tests.support.assembly import text_section


def test_assemble_resolves_symbols_for_an_address():
    text = "call far; leaq value(%rip), %rax; .data; value: .byte 6"
    code = assemble(text, address=0x1000, symbols={"far": 0x2000}, triple="x86_64")
    assert code.hex() == "e8fb0f0000" + "488d0500000000" + "06"


def test_assemble_leaves_no_symbol_unresolved():
    with pytest.raises(LinkError, match="'far' is not defined"):
        assemble("call far", triple="x86_64")
    with pytest.raises(LinkError, match="out of reach"):
        assemble("call far", symbols={"far": 1 << 40}, triple="x86_64")
    with pytest.raises(LinkError, match="needs a table"):
        assemble("call *far@GOTPCREL(%rip)", symbols={"far": 0}, triple="x86_64")


def test_assemble_object_keeps_relocations():
    (relocation,) = text_section(assemble_object("call far", triple="x86_64")).relocations
    assert (relocation.offset, relocation.symbol.name, relocation.addend) == (1, "far", -4)


def test_disassemble_gives_operands():
    add, jump, bad = disassemble(
        bytes.fromhex("480344f710 75f9 06"), address=64, triple="x86_64", syntax="intel"
    )
    register, memory = add.operands
    assert (add.mnemonic, str(add)) == ("add", "add rax, qword ptr [rdi + 8*rsi + 0x10]")
    assert isinstance(memory, Memory)
    assert (register.name, memory.base.name, memory.index.name) == ("rax", "rdi", "rsi")
    assert (memory.size, memory.scale, memory.displacement) == (8, 8, 16)
    assert (jump.address, jump.bytes, jump.target) == (69, b"\x75\xf9", 64)
    assert not bad.valid


def test_an_unknown_syntax_is_refused():
    with pytest.raises(Error, match="no syntax called 'nasm'"):
        assemble("nop", triple="x86_64", syntax="nasm")


@pytest.mark.x86_host
def test_assembly_becomes_a_callable():
    add = asm_function("lea rax, [rdi + rsi]; ret", "i64 @add(i64, i64)", syntax="intel")
    length = asm_function("ud2\nlength: jmp strlen@PLT", "i64 @length(ptr)")
    gc.collect()
    assert (add(2, -5), length(b"four\0")) == (-3, 4)
    with pytest.raises(Error, match="no label 'other'"):
        asm_function(".globl f; f: ret", "void @other()")
