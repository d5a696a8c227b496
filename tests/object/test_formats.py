import io

import pytest

from fuzz.machine_code.objects import check
from jitney import LinkError
from jitney.object.archive import read_archive
from jitney.object.elf_writer import write_elf
from jitney.object.model import ALLOC, GLOBAL, PROGBITS, ObjectFile, Relocation, Section, Symbol
from jitney.object.reader import read_object
from tests.support.objects import COFF, EMULATOR, PORTABLE, compile_c, make_archive
from tests.support.oracles import need_module, run_tool


def elf_file(data):
    return need_module("elftools.elf.elffile").ELFFile(io.BytesIO(data))


def test_rewritten_object_links_with_the_system_linker(tmp_path):
    source = "inline int next() { static int n = 40; return ++n; } int NAME() { return next(); }"
    for name, extra in (
        ("other", ""),
        ("start", "int other(); int main() { other(); return start() - 42; }"),
    ):
        original = compile_c(source + extra, f"-DNAME={name}", "-O0", "-g", language="c++")
        (tmp_path / f"{name}.o").write_bytes(write_elf(read_object(original)))
    run_tool("gcc", tmp_path / "other.o", tmp_path / "start.o", "-o", tmp_path / "program")
    run_tool(*EMULATOR, str(tmp_path / "program"))


def test_reader_agrees_with_elftools():
    data = compile_c(PORTABLE, "-fPIC")
    theirs, ours = elf_file(data), read_object(data)
    assert [(s.name, s.size) for s in ours.sections] == [
        (s.name, s.data_size) for s in theirs.iter_sections()
    ][1:]
    text = next(section for section in ours.sections if section.name == ".text")
    assert [(r.offset, r.kind, r.addend) for r in text.relocations] == [
        (r["r_offset"], r["r_info_type"], r["r_addend"])
        for r in theirs.get_section_by_name(".rela.text").iter_relocations()
    ]


@pytest.mark.parametrize(("arch", "is_little"), [("cpu0", False), ("cpu0el", True)])
def test_32_bit_files(arch, is_little):
    obj, section = ObjectFile(arch), Section(".data", PROGBITS, ALLOC, 4)
    section.data = bytes(8)
    section.relocations.append(Relocation(4, 2, Symbol("far")))
    obj.sections.append(section)
    obj.symbols.append(Symbol("near", section, 4, GLOBAL))
    theirs = elf_file(write_elf(obj))
    assert (theirs.elfclass, theirs.little_endian) == (32, is_little)
    (relocation,) = theirs.get_section_by_name(".rel.data").iter_relocations()
    assert theirs.get_section_by_name(".symtab").get_symbol(relocation["r_info_sym"]).name == "far"
    assert write_elf(read_object(write_elf(obj))) == write_elf(obj)


def test_more_sections_than_16_bits_can_count():
    obj = ObjectFile("x86_64")
    obj.sections = [Section(".text") for _ in range(66_000)] + [Section(".last")]
    obj.symbols.append(Symbol("last", obj.sections[-1], 0, GLOBAL))
    assert read_object(write_elf(obj)).symbols[0].section.name == ".last"


@pytest.mark.parametrize("style", ["gnu", "bsd", "coff"])
def test_archive_members(style):
    members = {"a_member_with_a_long_name.o": compile_c("int a;"), "b.o": compile_c("int b;")}
    found = read_archive(make_archive(members, f"--format={style}"))
    assert {name: content[: len(members[name])] for name, content in found} == members


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "empty"), (b"int x;", "not an object"), (b"BC\xc0\xde", "bitcode"), (b"\x7fELF\2\1", "damaged")],
)
def test_what_is_not_an_object(data, message):
    with pytest.raises(LinkError, match=f"^x.o: .*{message}"):
        read_object(data, "x.o")


def test_windows_thread_locals_are_refused():
    with pytest.raises(LinkError, match="Windows thread-local"):
        read_object(compile_c("_Thread_local int x; int f(void) { return x; }", COFF))


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-Wa,--crel,--allow-experimental-crel", "compact relocations"),
        ("--target=aarch64-pc-windows-msvc", "arm64 COFF"),
        ("--target=i386-apple-macos10.10", "32-bit Mach-O"),
    ],
)
def test_variants_that_are_refused(flag, message):
    with pytest.raises(LinkError, match=message):
        read_object(compile_c("int x; int f(void) { return x; }", flag))


def test_damaged_objects_raise_only_jitney_errors():
    for seed in range(1000):
        check(seed)
