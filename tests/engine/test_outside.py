"""Other compilers' objects in an engine, where they must behave as if a static linker had joined them."""

import os
import sys

import pytest

from jitney import Engine, parse
from tests.support.objects import COFF, MACHO, MINGW, compile_c
from tests.support.oracles import run_tool

x86 = pytest.mark.x86_host
OTHER_SYSTEMS = [MACHO, pytest.param(COFF, marks=x86), pytest.param(MINGW, marks=x86)]


def result_of(*objects, module=""):
    with Engine() as engine:
        engine.add_module(parse("declare i32 @f()\n" + module))
        for content in objects:
            engine.add_object(content)
        engine.finalize()
        return engine.run_function("f")


def constructor(digit, priority=""):
    return f"__attribute__((constructor{priority})) static void set{digit}(void) {{ seen = 10 * seen + {digit}; }}"


@pytest.mark.parametrize("flag", ["-fPIC", "-fno-use-init-array", *OTHER_SYSTEMS])
def test_constructors_run_in_order(flag):
    constructors = constructor(3) + constructor(2, "(300)") + constructor(1, "(101)") + constructor(4)
    source = "volatile int seen; int f(void) { return seen; }" + constructors
    assert result_of(compile_c(source, flag)) == 1234


STARTING = """extern char **environ; unsigned long strlen(const char *); static int total;
__attribute__((constructor)) static void start(int count, char **words, char **environment) {
    for (int i = 0; i < count; i++) total += 1 + strlen(words[i]);
    if (words[count] || environment != environ) total = -1;
}
int f(void) { return total; }"""


def module_of(source, *flags):
    text = run_tool(
        "clang-19", "-w", "-O1", "-S", "-emit-llvm", *flags, "-xc", "-", "-o-", stdin=source.encode()
    )
    return parse(text.decode())


@pytest.mark.parametrize("options", [{}, {"kind": "interpreter"}, {"remote": True}])
def test_constructors_get_the_arguments_of_the_process(options):
    with Engine(**options) as engine:
        engine.add_module(module_of(STARTING, "-fPIC"))
        assert engine.run_function("f") == sum(1 + len(os.fsencode(word)) for word in sys.orig_argv)


@x86
def test_a_windows_constructor_may_use_its_home_space():
    source = """int seen; int f(void) { return seen; }
    __attribute__((constructor, naked)) void start(void) {
        __asm__(".irp at, 8, 16, 24, 32\\n movq $-1, \\\\at(%rsp)\\n .endr\\n movl $7, seen(%rip)\\n ret");
    }"""
    assert result_of(compile_c(source, COFF)) == 7


@x86
@pytest.mark.parametrize("size", [32, 64])
@pytest.mark.parametrize("options", [{}, {"kind": "interpreter"}])
def test_wide_vectors_come_back_in_the_registers_that_a_function_was_built_for(size, options):
    shared = f"typedef int V __attribute__((vector_size({size}))); V theirs(int), ours(int);"
    body = "(int n) { V v; for (int i = 0; i < sizeof v / 4; i++) v[i] = n + i; return v; }"
    ours = f"""{shared} V ours{body} V (*volatile pointer)(int) = theirs;
    int f(void) {{ return 100 * theirs(1)[7] + pointer(2)[6]; }}"""
    with Engine(**options) as engine:
        engine.add_module(module_of(ours))
        engine.add_object(compile_c(f"{shared} V theirs{body}"))
        assert engine.run_function("f") == 808
        assert list(engine.run_function("ours", [3])) == list(range(3, 3 + size // 4))


def test_priorities_count_across_objects():
    first = compile_c("volatile int seen; int f(void) { return seen; }" + constructor(2))
    assert result_of(first, compile_c("extern volatile int seen;" + constructor(1, "(101)"))) == 12


@pytest.mark.parametrize("flag", ["-fPIC", *OTHER_SYSTEMS])
def test_a_shared_variable_is_initialized_once(flag):
    shared = (
        "int next(); template <class T> struct S { static int v; }; template <class T> int S<T>::v = next();"
    )
    first = 'int calls; int next() { return ++calls; } extern "C" int f() { return 10 * S<int>::v + calls; }'
    sources = (shared + first, shared + "int g() { return S<int>::v; }")
    assert (
        result_of(*(compile_c(source, flag, "-fno-exceptions", language="c++") for source in sources)) == 11
    )


@pytest.mark.parametrize("flag", ["-fPIC", pytest.param("-mtls-dialect=gnu2", marks=x86)])
def test_a_hidden_thread_local_of_another_object(flag):
    source = """__attribute__((visibility("hidden"))) extern __thread int theirs; static __thread volatile int ours = 5;
    int f(void) { return 10 * theirs + ours; }"""
    assert (
        result_of(compile_c(source, "-fPIC", flag), compile_c("__thread int pad = 1, theirs = 7;", "-fPIC"))
        == 75
    )


@pytest.mark.parametrize("flag", ["-fPIC", *OTHER_SYSTEMS])
def test_addresses_of_labels(flag):
    source = """int f(void) {
        static void *volatile places[] = {&&one, &&two}; volatile int index = 1;
        goto *places[index];
        one: return 1;
        two: return 2;
    }"""
    assert result_of(compile_c(source, flag)) == 2


def test_one_weak_name_of_a_function_is_overridden_alone():
    source = """static int usual(void) { return 1; }
    __attribute__((weak, alias("usual"))) int first(void), second(void);
    int f(void) { return 10 * first() + second(); }"""
    assert result_of(compile_c(source), module="define i32 @first() { ret i32 9 }") == 91


def test_indirect_functions():
    source = """static int next(int n) { return n + 1; }
    static void *choose(void) { return next; }
    __attribute__((ifunc("choose"))) int shown(int);
    __attribute__((ifunc("choose"))) static int hidden(int);
    int f(void) { return 10 * shown(1) + hidden(2); }"""
    assert result_of(compile_c(source, compiler="gcc")) == 23


WINDOWS_CODE = "double back(int, double, int); int f(int a, int b, double c) { return back(a, c, b) + 1; }"


@x86
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"kind": "interpreter"}, {"remote": True}])
def test_python_follows_the_convention_of_windows(options):
    with Engine(**options) as engine:
        engine.add_object(compile_c(WINDOWS_CODE, COFF))
        engine.add_module(
            parse("declare win64cc i32 @f(i32, i32, double)  declare win64cc double @back(i32, double, i32)")
        )
        engine.define("back", lambda a, c, b: 100 * a + 10 * b + c)
        assert engine.run_function("f", [1, 2, 3.0]) == 124


@x86
@pytest.mark.parametrize("name", ["f", "back"])
def test_a_function_that_lacks_win64cc_is_reported(name):
    text = "declare win64cc i32 @f(i32, i32, double)  define win64cc double @back(i32, double, i32) { ret double 0.0 }"
    text = text.replace("win64cc i32", "i32") if name == "f" else text.replace("win64cc double", "double")
    with Engine() as engine, pytest.warns(RuntimeWarning, match=f"@{name} .* mark it win64cc"):
        engine.add_object(compile_c(WINDOWS_CODE, COFF))
        engine.add_module(parse(text))
        engine.function("f")


@pytest.mark.parametrize("module", ["", "@cells = common global [99 x i8] zeroinitializer"])
def test_a_common_symbol_has_the_largest_alignment(module):
    aligned = "_Alignas(4096) char cells[8]; int f(void) { char *volatile p = cells; return (long)p % 4096; }"
    objects = [compile_c(source, "-fcommon") for source in ("char pad[3], cells[64];", aligned)]
    assert result_of(*objects, module=module) == 0
