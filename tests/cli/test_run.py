"""`jitney run` as a process: what the program sees, and how it ends."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.objects import COFF, EMULATOR, compile_c, make_archive
from tests.support.oracles import need, run_jitney, run_tool

HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in ["locale", "pthread", "signal", "stdio", "stdlib", "sys/wait", "unistd"]
)

SURROUNDINGS = r"""
static void bye(void) { printf("bye"); }
__attribute__((constructor)) static void early(int argc, char **argv) { printf("%d %s ", argc, argv[argc - 1]); }
__attribute__((noinline)) static int deep(int n) {
    volatile char room[1000];
    room[0] = 1;
    return n ? deep(n - 1) + room[0] : 0;
}
int main(int argc, char **argv, char **envp) {
    for (int i = 1; i <= argc; i++) printf("[%s]", argv[i] ? argv[i] : "end");
    while (*envp) puts(*envp++);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        if (!sigaction(number, 0, &action)) printf("%d", action.sa_handler != SIG_DFL);
    }
    printf(" %s %c %d\n", setlocale(LC_ALL, 0), getchar(), deep(7000));
    atexit(bye);
    return 300;
}
"""

FORK_WHILE_COMPILING = r"""
#define TEN(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9)
#define DEFINE(n) __attribute__((weak)) int a##n(void) { return n; } \
    __attribute__((weak)) int b##n(void) { return n; }
#define CALL(n) a##n();
#define FORK(n) if (!fork()) _exit(b##n()); wait(&status); total += WEXITSTATUS(status);
TEN(DEFINE)
static void *compile(void *unused) { TEN(CALL) return 0; }
static void *forks(void *unused) { int status; long total = 0; TEN(FORK) return (void *)total; }
int main(void) {
    pthread_t first, second; void *total;
    pthread_create(&first, 0, compile, 0); pthread_create(&second, 0, forks, 0);
    pthread_join(first, 0); pthread_join(second, &total);
    return (long)total;
}
"""

# Each of these would be hurt by a compiler that ran on its stacks, took its signals or used its descriptors.
LATE = r"""
#include <fcntl.h>
#include <setjmp.h>
#include <ucontext.h>
__attribute__((weak)) int late(int n) { int sum = 0; while (n) sum += n-- % 7; return sum; }
static void *work(void *unused) { printf("%d", late(20)); return 0; }
"""
UNUSUAL_PROGRAMS = {
    "small stack": """int main(void) {
        pthread_attr_t attributes; pthread_t thread;
        pthread_attr_init(&attributes); pthread_attr_setstacksize(&attributes, 16384);
        pthread_create(&thread, &attributes, work, 0); return pthread_join(thread, 0); }""",
    "coroutine": """int main(void) {
        ucontext_t home, away; getcontext(&away);
        away.uc_stack = (stack_t){.ss_sp = malloc(8192), .ss_size = 8192}; away.uc_link = &home;
        makecontext(&away, (void (*)(void))work, 0); return swapcontext(&home, &away); }""",
    "jump from a handler": """static sigjmp_buf back; static void handler(int n) { siglongjmp(back, 1); }
        int main(void) {
            signal(SIGALRM, handler);
            if (!sigsetjmp(back, 1)) for (ualarm(2000, 0);; pause()) late(1);
            return (long)work(0); }""",
    "descriptors": """__thread int own = 4; __attribute__((weak)) int get(void) { return own++; }
        int main(void) {
            printf("%d", open("/dev/null", O_RDONLY));
            for (int file = 3; file < 999; file++) close(file);
            return get(); }""",
    "own name": """extern char *program_invocation_name; int strcmp(const char *, const char *);
        int main(int argc, char **argv) { return !!strcmp(program_invocation_name, argv[0]); }""",
    "section bounds": """__attribute__((used, section("items"))) static int first = 3, second = 4;
        extern int __start_items[], __stop_items[];
        int main(void) { int sum = 0; for (int *p = __start_items; p < __stop_items;) sum += *p++; return sum; }""",
}


@pytest.fixture
def build(tmp_path):
    def build(source, name="program.ll", flags="-S -emit-llvm"):
        path = tmp_path / name
        run_tool(
            "clang-19", "-O1", "-w", *flags.split(), "-xc", "-", "-o", path, stdin=(HEADERS + source).encode()
        )
        return path

    return build


@pytest.mark.skipif(bool(EMULATOR), reason="the emulator changes the environment")
@pytest.mark.parametrize("flags", ["", "--remote"])
def test_the_program_sees_what_a_native_one_sees(build, flags):
    environment = {"PYTHONPATH": os.environ["PYTHONPATH"], "ODD": "\udcff"}
    words = ["a b", "--help", "", "\udcfe"]
    native = subprocess.run(
        [build(SURROUNDINGS, "native", ""), *words], input=b"x", capture_output=True, env=environment
    )
    ours = run_jitney("run", *flags.split(), build(SURROUNDINGS), *words, stdin=b"x", env=environment)
    assert (ours.returncode, ours.stdout, ours.stderr) == (native.returncode, native.stdout, b"")


@pytest.mark.parametrize("name", UNUSUAL_PROGRAMS)
def test_unusual_program(name, build):
    source = LATE + UNUSUAL_PROGRAMS[name]
    native = subprocess.run([*EMULATOR, build(source, "native", "")], capture_output=True)
    ours = run_jitney("run", build(source))
    assert (ours.returncode, ours.stdout, ours.stderr) == (native.returncode, native.stdout, b"")


OWN_ALLOCATOR = b"""#include <cstdio>
#include <cstdlib>
#include <stdexcept>
static int made, freed;
void *operator new(std::size_t size) { made++; return (char *)malloc(size + 16) + 16; }
void operator delete(void *p) noexcept { freed++; free((char *)p - 16); }
int main() {
    try { throw std::runtime_error("allocated and freed by the library"); }
    catch (std::exception &e) { puts(e.what()); }
    return 10 * made + freed;
}"""


@pytest.mark.parametrize("flags", ["", "--remote --load libstdc++.so.6"])
def test_the_cpp_library_uses_the_programs_allocator(flags):
    module = run_tool("clang-19", "-O1", "-S", "-emit-llvm", "-xc++", "-", "-o", "-", stdin=OWN_ALLOCATOR)
    result = run_jitney("run", *flags.split(), stdin=module)
    assert (result.returncode, result.stdout) == (11, b"allocated and freed by the library\n")


def test_a_program_can_be_given_another_name(build):
    program = build("int main(int argc, char **argv) { return !puts(argv[0]); }")
    flags = ["-fake-argv0", "-sh", "-disable-lazy-compilation", "-relocation-model=pic"]
    assert run_jitney("run", *flags, program).stdout == b"-sh\n"


def test_the_triple_can_be_overridden():
    program = b'target triple = "riscv64-linux"\ndefine i32 @main() { ret i32 3 }'
    assert run_jitney("run", stdin=program).returncode == 1
    assert run_jitney("run", f"-mtriple={os.uname().machine}-linux", stdin=program).returncode == 3


def test_with_no_file_it_reads_standard_input():
    program = b"define i32 @main() { ret i32 3 }"
    assert run_jitney("run", "-force-interpreter=false", stdin=program).returncode == 3


def test_death_by_signal(build):
    program = build("int main(void) { return *(volatile int *)0; }")
    assert run_jitney("run", program).returncode == -signal.SIGSEGV
    remote = run_jitney("run", "--remote", program)
    assert remote.returncode == 128 + signal.SIGSEGV and b"jitney: error: " in remote.stderr


def test_a_late_missing_symbol_keeps_earlier_output(build):
    source = """int nowhere(void); __attribute__((weak)) int late(void) { return nowhere(); }
    int main(void) { puts("early"); return late(); }"""
    result = run_jitney("run", "-", stdin=build(source).read_bytes())
    assert (result.returncode, result.stdout) == (1, b"early\n")
    assert result.stderr.startswith(b"jitney: error: <stdin>: undefined symbol 'nowhere', used by 'late'")


def test_children_compile_whatever_other_threads_were_doing(build):
    result = run_jitney("run", build(FORK_WHILE_COMPILING))
    assert (result.returncode, result.stderr) == (45, b"")


@pytest.mark.x86_host
def test_extra_inputs(build, tmp_path):
    main = build("int a(), b(), c(), d(), e(); int start(void) { return a() + b() + c() + d() + e(); }")
    files = {
        "b.o": compile_c("int x = 2; int *volatile p; int b(void) { p = &x; return *p; }", "-fno-pic"),
        "c.a": make_archive({"c.o": compile_c("int c(void) { return 4; }")}),
        "d.obj": compile_c("int d(void) { return 8; }", COFF),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    result = run_jitney(
        "run", "-entry-function=start", "--extra-module", build("int a(void) { return 1; }", "a.ll"),
        *(f"--extra-object={name}" for name in files),
        "-load", build("int e(void) { return 16; }", "libe.so", "-shared").name, main, cwd=tmp_path,
    )  # fmt: skip
    assert (result.returncode, result.stderr) == (31, b"")


def test_cache_and_statistics(build, tmp_path):
    words = ["run", "--stats", "--object-cache-dir", tmp_path / "cache", build("int main(void) { exit(3); }")]
    results = [run_jitney(*words) for _ in range(2)]
    assert [result.returncode for result in results] == [3, 3]
    assert [result.stderr.splitlines()[0].split()[-1] for result in results] == [b"1", b"0"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), ("@x = global i8 0", "no function 'main'"), ("@main = global i8 0", "cannot be run")],
)
def test_nothing_to_run(text, message):
    result = run_jitney("run", "-", stdin=text.encode())
    assert result.returncode == 1 and message in result.stderr.decode()


def test_progress_shows_only_on_a_terminal(tmp_path):
    body = "".join(f"  %v{number + 1} = add i32 %v{number}, 0\n" for number in range(6000))
    (tmp_path / "big.ll").write_text(f"define i32 @main(i32 %v0) {{\n{body}  ret i32 %v6000\n}}")
    command = [sys.executable, "-m", "jitney", "run", tmp_path / "big.ll"]
    controller, terminal = pty.openpty()
    assert subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}).returncode == 1
    assert b"compiling function 1: main" in os.read(controller, 1000)
    os.close(controller)
    os.close(terminal)
    assert subprocess.run(command, capture_output=True).stderr == b""


NESTED = """__attribute__((weak)) void inner(void) { abort(); }
__attribute__((weak)) int outer(void) { inner(); return 1; }
int main(void) { printf("%d", getpid()); fflush(stdout); return outer() + 1; }"""


@pytest.mark.x86_host
def test_gdb_shows_names_and_frames(build):
    command = [
        need("gdb"),
        "-nx",
        "-batch",
        "-ex",
        "set breakpoint pending on",
        "-ex",
        "break outer",
        "-ex",
        "run",
    ]
    command += [
        "-ex",
        "continue",
        "-ex",
        "backtrace 12",
        "--args",
        sys.executable,
        "-m",
        "jitney",
        "run",
        build(NESTED),
    ]
    output = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    frames = [line.split(" in ")[-1].split()[0] for line in output.splitlines() if line.startswith("#")]
    assert "Breakpoint 1," in output and "inner outer main" in " ".join(frames)
    assert any("ffi" in name or "ctypes" in name for name in frames)


def test_perf_map(build):
    path = Path(f"/tmp/perf-{int(run_jitney('run', '--perf', build(NESTED)).stdout)}.map")
    rows = [line.split() for line in path.read_text().splitlines()]
    path.unlink()
    assert {name for _, size, name in rows if int(size, 16)} >= {"main", "outer", "inner"}
