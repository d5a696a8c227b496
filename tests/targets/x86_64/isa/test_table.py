"""Every form of the table, against itself and against LLVM."""

import os
import random
import re
from pathlib import Path

import pytest

from jitney.assembly import assemble
from jitney.cli.main import main
from jitney.mc.instruction import decode_all
from jitney.targets.x86_64.isa.target import ISA
from tests.support.assembly import jitney_object, llvm_object, summary
from tests.support.oracles import run_jitney, run_tool
from tests.support.x86_samples import encode, every_form, sample


@pytest.fixture(scope="module")
def samples():
    """Each form that the encoder can choose, with the bytes of a random instance."""
    generator = random.Random(8)
    drawn = [(form, sample(form, generator)) for form in every_form()]
    assert {form.mnemonic for form, instance in drawn if not instance} == {"vmovss", "vmovsd"}  # see below
    return [(form, encode(*instance)) for form, instance in drawn if instance]


@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_every_form_survives_decoding_printing_and_parsing(samples, syntax):
    printer = ISA.printer(syntax)
    lines = []
    for form, code in samples:
        (instruction,) = decode_all(ISA.decoder(), code)
        assert instruction.valid, form.mnemonic
        assert encode(instruction.mnemonic, instruction.operands) == code, form.mnemonic
        text = printer.decoded(instruction, in_listing=False)
        if instruction.target is not None:  # as in LLVM, it is printed as a distance and read as an address
            text = f"{text.split()[0]} . + {instruction.target - (instruction.target >> 63 << 64)}"
        lines.append(text)
    assembled = assemble("\n".join(lines), triple="x86_64", syntax=syntax)
    for line, (_, code) in zip(lines, samples):
        assert assembled.startswith(code), line
        assembled = assembled[len(code) :]


@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_every_form_prints_as_in_llvm(samples, syntax, tmp_path, capfd):
    whole = [
        code for form, code in samples if form.slots or len(code) > 1 or ISA.decoder()(code * 2, 0, 0).valid
    ]
    path = tmp_path / "forms.o"
    path.write_bytes(jitney_object("".join(f".byte {', '.join(map(str, code))}\n" for code in whole)))
    assert main(["objdump", "-d", "-M", syntax, str(path)]) == 0
    ours, theirs = capfd.readouterr().out, run_tool("llvm-objdump-19", "-d", "-M", syntax, path).decode()
    assert re.sub(r"\s*#.*", "", ours).splitlines() == re.sub(r"\s*#.*", "", theirs).splitlines()
    assert len(set(theirs.splitlines()) - set(ours.splitlines())) < len(whole) / 100


@pytest.mark.parametrize("digits", ["c54211e5", "c54311e5", "62e1460811e5", "62e1c70811e5"])
def test_scalar_moves_with_exchanged_fields_mean_the_same(digits):
    """No text asks for these forms: the encoder takes one only where it is shorter."""
    (exchanged,) = decode_all(ISA.decoder(), bytes.fromhex(digits))
    (again,) = decode_all(ISA.decoder(), encode(exchanged.mnemonic, exchanged.operands))
    assert exchanged.form.rm_at == 0
    assert (again.mnemonic, again.operands, len(again.data)) == (
        exchanged.mnemonic,
        exchanged.operands,
        len(digits) // 2,
    )


def test_spellings_assemble_as_in_llvm():
    text = Path(__file__).with_name("spellings.s").read_text()
    assert summary(jitney_object(text)) == summary(llvm_object(text))


def test_padding_is_llvms():
    text = "".join(f".zero {count}\n.p2align 5\n" for count in range(1, 33))
    assert summary(jitney_object(text)) == summary(llvm_object(text))


def test_compiling_loads_no_more_of_the_layer_than_it_needs():
    program = b"define i32 @f(i32 %a) { %b = add i32 %a, 1  ret i32 %b }"
    flags = ("--mtriple=x86_64", "--filetype=obj", "-o", "-")
    imports = run_jitney(
        "compile", "-", *flags, stdin=program, env=os.environ | {"PYTHONVERBOSE": "1"}
    ).stderr
    loaded = set(re.findall(r"import 'jitney\.(?:mc|targets\.x86_64\.isa)\.(\w+)'", imports.decode()))
    assert "encoder" in loaded
    assert not loaded & {"parsing", "objdump", "decoder", "printer", "reader", "table_avx512"}
