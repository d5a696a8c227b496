import ctypes
import os
import threading

import pytest

from jitney import LinkError
from jitney.link import process
from jitney.link.linker import Linker
from jitney.link.memory import MemoryManager
from jitney.object.packing import pack_object, unpack_object
from jitney.object.reader import read_object
from tests.support.objects import COFF, IS_X86, MACHO, MINGW, PORTABLE, compile_c
from tests.support.oracles import run_tool

x86 = pytest.mark.x86_host


@pytest.fixture
def linker():
    linker = Linker()
    yield linker
    linker.free()


def link(linker, source, *flags, **options):
    return linker.link(read_object(compile_c(source, *flags, **options), "test.o"))


def call(image, name, *arguments):
    return ctypes.c_int(process.call(image.address(name), *arguments)).value


def in_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


@pytest.mark.parametrize("compiler", ["clang-19", "gcc"])
@pytest.mark.parametrize(
    "flags",
    [
        "-fPIE -g",
        "-fPIC -fno-plt",
        "-fpic",
        pytest.param("-fPIC -mcmodel=large", marks=x86),
        "-fno-pic -mcmodel=large",
        "-O0 -fdata-sections",
    ],
)
def test_elf(linker, compiler, flags):
    assert call(link(linker, PORTABLE, *flags.split(), compiler=compiler), "check") == 0


@pytest.mark.parametrize("target", [MACHO, pytest.param(COFF, marks=x86), pytest.param(MINGW, marks=x86)])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_other_systems(linker, target, level):
    assert call(link(linker, PORTABLE, target, level, "-g"), "check") == 0


@x86
def test_windows_code_cannot_call_an_unknown_function(linker):
    with pytest.raises(LinkError, match="another calling convention"):
        link(linker, "double ldexp(double, int); double f(double x, int n) { return ldexp(x, n); }", COFF)


@x86
def test_position_dependent_code_needs_low_addresses(linker):
    with pytest.raises(LinkError, match=r"(?s)out of reach.*-fPIC"):
        link(linker, PORTABLE, "-fno-pic")
    low = Linker(memory=MemoryManager(low_addresses=True))
    assert call(link(low, PORTABLE, "-fno-pic"), "check") == 0
    low.free()


def test_packed_object_links_alike(linker):
    obj = unpack_object(pack_object(read_object(compile_c(PORTABLE, "-fPIC"))))
    assert call(linker.link(obj), "check") == 0


THREAD_LOCALS = """
_Thread_local int counter = 40;
static _Thread_local _Alignas(32) char zeroed[40];
static _Thread_local const char *label = "fresh";
int bump(void) {
    char *volatile where = zeroed;
    if ((unsigned long)where % 32) return -1;
    return ++counter * 1000 + ++where[39] * 100 + (*label++ == 'f');
}
"""


@pytest.mark.parametrize(
    "flags",
    [
        "-fPIE",
        "-fPIC",
        "-fPIC -ftls-model=initial-exec",
        pytest.param("-fPIC -mtls-dialect=gnu2", marks=x86),
        MACHO,
    ],
)
def test_each_thread_has_its_own_variables(linker, flags):
    image = link(linker, THREAD_LOCALS, *flags.split())
    assert [call(image, "bump"), call(image, "bump")] == [41101, 42200]
    assert in_thread(lambda: call(image, "bump")) == 41101


@pytest.mark.parametrize("flags", ["-fPIE", "-fPIC"])
def test_thread_local_of_a_library(linker, flags, tmp_path):
    name = f"shared{flags[2:]}"
    library = f"_Thread_local int before = 1, {name} = 7; int get_{name}(void) {{ return {name}; }}"
    run_tool("gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "lib.so", stdin=library.encode())
    process.load_library(str(tmp_path / "lib.so"))
    source = f"extern _Thread_local int {name}; int get_{name}(void); int f(void) {{ {name}++; "
    image = link(linker, source + f"return get_{name}(); }}", flags)
    assert [call(image, "f"), call(image, "f"), in_thread(lambda: call(image, "f"))] == [8, 9, 8]


def test_too_much_static_thread_storage_is_refused(linker):
    with pytest.raises(LinkError, match="-fPIC"):
        link(linker, "_Thread_local char big[1 << 20]; int f(void) { return big[5]; }", "-fPIE")


@pytest.mark.parametrize("type", ["char", "short", "int", "long"])
def test_atomics(linker, type):
    """On AArch64 these are calls to routines that only a static library has."""
    source = f"""
    struct {{ {type} value, guard; }} cell = {{12, 77}};
    #define DO(name, operand) __atomic_##name(&cell.value, operand, __ATOMIC_SEQ_CST)
    int f(void) {{
        if (DO(fetch_add, 2) != 12 || DO(fetch_and, 7) != 14 || DO(fetch_or, 3) != 6) return 1;
        if (DO(fetch_xor, 5) != 7 || DO(exchange_n, -1) != 2) return 2;
        if (__sync_bool_compare_and_swap(&cell.value, 5, 9)) return 3;
        return __sync_bool_compare_and_swap(&cell.value, -1, 23) ? cell.value + cell.guard : 4;
    }}"""
    assert call(link(linker, source, compiler="gcc"), "f") == 100


def test_far_calls_and_addresses():
    source = "extern char far[]; int abs(int); long f(int n) { return abs(n) + (long)(far + 2); }"
    linker = Linker({"far": 1 << 33}.get, MemoryManager(low_addresses=True))
    image = link(linker, source, "-fno-builtin", compiler="gcc")
    assert process.call(image.address("f"), -7) == (1 << 33) + 9
    source = "extern void *stderr; int fileno(void *); int f() { return fileno(stderr); }"
    assert call(link(linker, source, compiler="gcc"), "f") == 2
    linker.free()


def test_exceptions_unwind(linker):
    source = """
    struct Guard { int &count; ~Guard() { count += 10; } };
    [[gnu::noinline]] void fail(int &count) { Guard guard{count}; throw 5; }
    extern "C" int f() { int count = 0; try { fail(count); } catch (int n) { count += n; } return count; }
    """
    assert call(link(linker, source, language="c++"), "f") == 15


@pytest.mark.parametrize("register", ["rax", "rbp", "r12", "r13"])
@x86
def test_a_far_environment_is_read_afresh(register):
    pointer = ctypes.c_long(1)
    linker = Linker({"environ": ctypes.addressof(pointer)}.get, MemoryManager(low_addresses=True))
    code = f"f: push %rbp; push %r12; push %r13; mov environ(%rip), %{register}; mov %{register}, %rax\n"
    image = link(linker, code + "pop %r13; pop %r12; pop %rbp; ret", language="assembler")
    pointer.value = 2
    assert call(image, "f") == 2
    linker.free()


def test_missing_symbol_names_its_user(linker):
    with pytest.raises(LinkError, match=r"test\.o: undefined symbol 'nowhere', used by 'second'"):
        link(
            linker, "int nowhere(void); int first(void) { return 1; } int second(void) { return nowhere(); }"
        )
    assert not linker.images


def test_object_for_another_machine(linker):
    other = "aarch64" if IS_X86 else "x86_64"
    with pytest.raises(LinkError, match=f"for {other}, but this machine is"):
        link(linker, "int x;", f"--target={other}-linux-gnu")


def test_no_page_is_writable_and_executable(linker):
    address = link(linker, PORTABLE).address("check")
    with open("/proc/self/maps") as maps:
        for line in maps:
            start, end = (int(part, 16) for part in line.split()[0].split("-"))
            if start <= address < end:
                assert line.split()[1] == "r-xp"


def test_code_keeps_running_while_its_page_is_rewritten(linker):
    spin = link(linker, "int spin(volatile int *flag) { *flag = 1; while (*flag == 1); return *flag; }")
    flag = ctypes.c_int()
    thread = threading.Thread(target=call, args=(spin, "spin", ctypes.addressof(flag)))
    thread.start()
    while not flag.value:
        os.sched_yield()
    images = [link(linker, "int f(void) { return 42; }") for _ in range(300)]
    flag.value = 2
    thread.join()
    assert {call(image, "f") for image in images} == {42}
    assert len({image.address("f") >> 12 for image in images}) < 30


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_child_has_its_own_code(linker):
    image = link(linker, "int f(void) { return 42; }")
    other = read_object(compile_c("int f(void) { return 7; }"))
    child = os.fork()
    if not child:
        linker.unload(image)
        os._exit(call(linker.link(other), "f"))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert call(image, "f") == 42


@x86
def test_an_object_of_gcc_bytecode_is_refused(linker):
    with pytest.raises(LinkError, match="without -flto"):
        link(linker, "int f(void) { return 1; }", "-flto", compiler="gcc")


@x86
def test_an_executable_stack_is_refused(linker):
    source = "int apply(int (*)(void)); int f(int x) { int nested(void) { return x; } return apply(nested); }"
    with pytest.raises(LinkError, match="its stack to be both writable and executable"):
        link(linker, source, compiler="gcc")


@x86
def test_a_symbol_with_a_version(linker):
    source = """__asm__(".symver old_copy, memcpy@GLIBC_2.2.5"); void *old_copy(void *, const void *, long);
    int f(void) { int from = 3, to; old_copy(&to, &from, sizeof to); return to; }"""
    assert call(link(linker, source), "f") == 3


@x86
def test_a_large_common_symbol(linker):
    source = "int cells[100000]; int f(void) { return ++cells[5]; }"
    assert call(link(linker, source, "-fcommon", "-mcmodel=medium", compiler="gcc"), "f") == 1


def test_the_unwinder_finds_the_hot_and_the_cold_code_of_many_objects(linker):
    source = 'int hot(int x) { return x + 1; }  __attribute__((section(".text.cold"))) int cold(int x) { return x; }'
    data = compile_c(source)
    find = ctypes.CDLL("libgcc_s.so.1")._Unwind_Find_FDE
    find.argtypes, find.restype = [ctypes.c_void_p] * 2, ctypes.c_void_p
    bases = (ctypes.c_size_t * 3)()  # the last is the start of the function
    images = []
    for turn in range(60):
        images.append(linker.link(read_object(data, "test.o")))
        if turn % 3 == 2:
            linker.unload(images.pop(turn % len(images)))
        for address in [image.address(name) for image in images for name in ("hot", "cold")]:
            assert find(address + 1, bases) and bases[2] == address
