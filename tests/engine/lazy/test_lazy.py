"""Compiling on demand, and changing code while it is in use."""

import ctypes
import gc
import mmap
import os
import signal
import threading
import tracemalloc

import pytest

import jitney
from jitney import Engine, LinkError, parse
from jitney.link.arena import Zone
from jitney.link.memory import MemoryManager
from tests.support.objects import IS_X86
from tests.support.oracles import run_tool

CHAIN = """
define i32 @leaf(i32 %n) noinline { %r = mul i32 %n, 3  ret i32 %r }
define i32 @root(i32 %n) { %a = call i32 @leaf(i32 %n)  %r = add i32 %a, 1  ret i32 %r }
define i32 @unused() { %r = call i32 @nowhere()  ret i32 %r }
declare i32 @nowhere()
"""


def compiled(engine):
    return engine._session.monitor.functions_compiled


def from_c(source, *flags):
    return parse(
        run_tool("clang-19", "-O1", "-S", "-emit-llvm", *flags, "-xc", "-", "-o-", stdin=source.encode())
    )


def run_threads(count, action):
    threads = [threading.Thread(target=action) for _ in range(count)]
    for thread in threads:
        thread.start()
    return threads


@pytest.fixture
def engine():
    with Engine() as engine:
        yield engine


def test_only_what_is_called_is_compiled(engine):
    engine.add_module(parse(CHAIN))
    root = engine.function("root")
    assert compiled(engine) == 0
    assert (root(2), root(3), compiled(engine)) == (7, 10, 2)


def test_calls_go_direct_once_the_callee_is_compiled(engine):
    engine.add_module(parse(CHAIN))
    engine.run_function("root", [1])
    leaf = engine._session.bindings["leaf"].entry
    ((site,),) = leaf.calls.values()
    assert engine.read_memory(site.address, site.rule.size) == site.aimed_at(leaf.code) != site.field


def test_an_address_is_not_given_out_if_its_callees_cannot_link(engine):
    engine.add_module(parse(CHAIN))
    engine.add_module(parse("declare i32 @unused()  define i32 @f() { %r = call i32 @unused()  ret i32 %r }"))
    with pytest.raises(LinkError, match="'nowhere'"):
        engine.address("f")
    assert ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(engine.address("root"))(1) == 4


def test_racing_threads_compile_once(engine):
    engine.add_module(parse(CHAIN))
    root, barrier, results = engine.function("root"), threading.Barrier(8), []
    for thread in run_threads(8, lambda: (barrier.wait(), results.append(root(5)))):
        thread.join()
    assert (results, compiled(engine)) == ([16] * 8, 2)


def test_a_first_call_keeps_arguments_errno_and_rounding(engine):
    source = """
    #include <errno.h>
    #include <fenv.h>
    #include <stdarg.h>
    typedef int wide __attribute__((vector_size(64)));
    __attribute__((weak)) int last_lane(wide a, wide b) { return a[15] + b[14]; }
    __attribute__((weak)) double total(int count, ...) {
        va_list list; va_start(list, count);
        double sum = 0;
        while (count--) sum += va_arg(list, double) * va_arg(list, int);
        return sum;
    }
    __attribute__((weak)) double third(void) { volatile int zero = 0; double one = 1; return one / 3 + zero; }
    int check(void) {
        errno = 77;
        wide a = {0}, b = {0};
        a[15] = 5, b[14] = 6;
        if (last_lane(a, b) != 11) return 1;
        if (total(6, 1., 1, 2., 2, 3., 3, 4., 4, 5., 5, 6., 6) != 91) return 2;
        fesetround(FE_UPWARD);
        double folded = third();
        int mode = fegetround();
        fesetround(FE_TONEAREST);
        return folded != 1. / 3 ? 3 : mode != FE_UPWARD ? 4 : errno;
    }"""
    engine.add_module(from_c(source, "-march=native" if IS_X86 else "-w", "-O0"))
    assert engine.run_function("check") == 77


def test_signal_handlers_are_compiled_before_they_can_run(engine):
    source = """
    #include <signal.h>
    __attribute__((weak)) void helper(void) {}
    static void handler(int number) { helper(); }
    void install(int really) { if (really) signal(SIGUSR1, handler); }"""
    engine.add_module(from_c(source))
    engine.run_function("install", [0])
    assert compiled(engine) == 3


def test_a_thread_cannot_meet_a_missing_symbol(engine):
    source = """
    #include <pthread.h>
    void *nowhere(void);
    static void *work(void *unused) { return nowhere(); }
    void start(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }"""
    engine.add_module(from_c(source))
    with pytest.raises(LinkError, match="'nowhere', used by 'work'"):
        engine.run_function("start")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [KeyboardInterrupt, TimeoutError])
def test_a_pending_signal_raises_its_own_exception_from_a_first_call(engine, kind):
    def handler(*_):
        raise kind("from the handler")

    source = f"""int raise(int);
    __attribute__((weak)) int later(void) {{ return 1; }}
    int f(void) {{ raise({signal.SIGUSR1:d}); return later(); }}"""
    engine.add_module(from_c(source))
    before = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(kind, match="from the handler"):
            engine.run_function("f")
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert engine.run_function("later") == 1


def test_an_interrupt_while_code_is_published_loses_none_of_it(engine, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    engine.add_module(parse("define i32 @f(i32 %n) { %r = xor i32 %n, 21845  ret i32 %r }"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Zone, "rewrite", interrupt)
        engine.function("f")
    assert engine.run_function("f", [1]) == 21844


def test_free_and_recompile(engine):
    engine.add_module(parse(CHAIN))
    root = engine.function("root")
    root(1)
    engine.free_function("leaf")
    assert (compiled(engine), root(1), compiled(engine)) == (2, 4, 3)
    engine.recompile("leaf", opt=0)
    assert (compiled(engine), root(1), compiled(engine)) == (4, 4, 4)


def test_tiering_recompiles_what_is_hot():
    with Engine(tiered=100) as engine:
        engine.add_module(parse(CHAIN))
        leaf, root = engine.function("leaf"), engine.function("root")
        assert [root(n) for n in range(50)] == list(range(1, 150, 3)) and compiled(engine) == 2
        assert [leaf(n) for n in range(500)] == list(range(0, 1500, 3)) and compiled(engine) == 3
        assert root(1) == 4 and compiled(engine) == 3


def test_a_faulty_replacement_changes_nothing(engine):
    engine.add_module(parse(CHAIN))
    assert engine.run_function("root", [1]) == 4
    faulty = "declare i32 @nowhere()  define i32 @leaf(i32) { %r = call i32 @nowhere()  ret i32 %r }"
    with pytest.raises(LinkError):
        engine.add_module(parse(faulty), replace=True)
    assert engine.run_function("root", [1]) == 4


@pytest.mark.parametrize("kind", ["lazy", "module"])
def test_replacing_while_threads_call(kind):
    spin = """
    declare i32 @version()
    define i32 @spin(i32 %last) {
    start: br label %loop
    loop:
      %before = phi i32 [0, %start], [%now, %next]
      %now = call i32 @version()
      %back = icmp slt i32 %now, %before
      br i1 %back, label %done, label %next
    next: %end = icmp eq i32 %now, %last  br i1 %end, label %done, label %loop
    done: ret i32 %now
    }"""
    with Engine(kind) as engine:
        engine.add_module(parse(spin))
        engine.add_module(parse("define i32 @version() { ret i32 0 }"))
        function, results = engine.function("spin"), []
        threads = run_threads(2, lambda: results.append(function(30)))
        for number in range(1, 31):
            engine.add_module(parse(f"define i32 @version() {{ ret i32 {number} }}"), replace=True)
        for thread in threads:
            thread.join()
    assert results == [30, 30]


def test_a_brief_function_gives_up_the_gil_once_replaced(engine):
    engine.add_module(parse("define i32 @f() { ret i32 7 }"))
    function = engine.function("f")
    assert {function() for _ in range(2000)} == {7}
    text = (
        "declare i32 @PyGILState_Check()  define i32 @f() { %r = call i32 @PyGILState_Check()  ret i32 %r }"
    )
    engine.add_module(parse(text), replace=True)
    assert function() == 0


def mapping_count():
    with open("/proc/self/maps") as maps:
        return len(maps.readlines())


@pytest.mark.parametrize("kind", ["lazy", "module"])
def test_cycles_leave_nothing_behind(kind):
    """benchmarks/engine.py makes 10,000."""

    def cycle(engine, number):
        text = f"""@own = thread_local global i32 {number}  declare i32 @ask()
        define i32 @f{number}() {{ call i32 @ask()  %r = load i32, ptr @own  ret i32 %r }}"""
        handle = engine.add_module(parse(text))
        assert engine.run_function(f"f{number}") == number
        address = engine.address(f"f{number}")
        engine.remove_module(handle)
        return address

    def used():
        gc.collect()
        return tracemalloc.get_traced_memory()[0], mapping_count()

    with Engine(kind) as engine:
        engine.define("ask", int)
        addresses = {cycle(engine, number) for number in range(5)}
        tracemalloc.start()
        try:
            memory, mappings = used()
            assert {cycle(engine, number % 5) for number in range(60)} <= addresses
            later_memory, later_mappings = used()
        finally:
            tracemalloc.stop()
    assert later_memory - memory < 30_000 and later_mappings - mappings <= 2


def test_sections_can_be_mapped_before_finalizing():
    page = mmap.mmap(-1, 4096)
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    with Engine("module") as engine:
        text = "@n = global i32 7  @p = global ptr @n  define ptr @f() { %r = load ptr, ptr @p  ret ptr %r }"
        handle = engine.add_module(parse(text))
        assert {".text", ".data"} <= handle.sections().keys()
        handle.map_section(".data", address)
        assert engine.run_function("f") == engine.address("n") == address
        assert page[:4] == (7).to_bytes(4, "little")
        with pytest.raises(LinkError, match="cannot move"):
            handle.map_section(".data", address)


def test_memory_manager_sees_every_step():
    class Watcher(MemoryManager):
        def __init__(self):
            super().__init__()
            self.blocks, self.frames = set(), set()

        def allocate_code(self, size, alignment, name):
            self.blocks.add(address := super().allocate_code(size, alignment, name))
            return address

        def free(self, address, size):
            self.blocks.discard(address)
            super().free(address, size)

        def register_frames(self, address, size):
            self.frames.add(address)

        def deregister_frames(self, address, size):
            self.frames.remove(address)

        def find_symbol(self, name):
            return super().find_symbol("getpagesize" if name == "nowhere" else name)

    memory = Watcher()
    with Engine(memory=memory) as engine:
        engine.add_module(parse(CHAIN))
        assert engine.run_function("unused") == mmap.PAGESIZE
        assert memory.blocks and memory.frames
    assert not memory.blocks and not memory.frames


def test_a_remote_crash_is_an_error():
    with Engine(remote=True) as engine:
        engine.add_module(parse("define i32 @get(ptr %p) { %r = load i32, ptr %p  ret i32 %r }"))
        get = engine.function("get")
        assert get(b"\5\0\0\0") == 5
        for _ in range(2):
            with pytest.raises(jitney.Error, match="SIGSEGV"):
                get(None)


BEHAVIOURS = """
declare i32 @getpid()
define i32 @leaf(i32 %n) { ret i32 %n }
define i32 @brief(i32 %n) { %a = call i32 @leaf(i32 %n)  %b = call i32 @leaf(i32 %a)  ret i32 %b }
define i32 @recursive(i32 %n) { %r = call i32 @recursive(i32 %n)  ret i32 %r }
define i32 @open() { %r = call i32 @getpid()  ret i32 %r }
define i32 @indirect(ptr %f) { %r = call i32 %f()  ret i32 %r }
define void @fill(ptr %p, i64 %n) { call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)  ret void }
define void @spin(ptr %p) {
start: br label %again
again: %v = load atomic i8, ptr %p acquire, align 1  %c = icmp eq i8 %v, 0  br i1 %c, label %again, label %end
end: ret void
}
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
"""


def test_a_call_lets_go_of_the_gil_unless_it_is_known_not_to_wait(engine):
    engine.add_module(parse(BEHAVIOURS))
    expected = {"leaf": "leaf", "brief": "brief", "recursive": "closed", "fill": "closed"}
    expected |= {"open": "open", "indirect": "open", "spin": "open"}
    assert {name: engine.function(name)._behaviour for name in expected} == expected


@pytest.mark.parametrize("has_run", [False, True])
def test_a_caller_gives_up_the_gil_once_its_callee_is_replaced(engine, has_run):
    engine.add_module(parse(BEHAVIOURS))
    brief = engine.function("brief")
    assert not has_run or brief(5) == 5
    text = """declare i32 @PyGILState_Check()
    define i32 @leaf(i32) { %r = call i32 @PyGILState_Check()  ret i32 %r }"""
    engine.add_module(parse(text), replace=True)
    assert brief(5) == 0


def test_a_closed_loop_lets_other_threads_run():
    """Only the other thread can end the loop, which is left unoptimized so that it looks each time."""
    text = """define void @spin(ptr %p) {
    start: store i8 1, ptr %p  br label %again
    again: %v = load i8, ptr %p  %c = icmp eq i8 %v, 1  br i1 %c, label %again, label %end
    end: ret void
    }"""
    flag = bytearray(1)

    def stop():
        while not flag[0]:
            os.sched_yield()
        flag[0] = 2

    with Engine(opt=0) as engine:
        engine.add_module(parse(text))
        spin = engine.function("spin")
        [thread] = run_threads(1, stop)
        spin(flag)
        thread.join()
    assert (spin._behaviour, flag[0]) == ("closed", 2)


def test_a_thread_that_cannot_be_compiled_is_not_started(engine):
    source = """
    #include <pthread.h>
    __attribute__((noinline)) static void deeper(void) { __asm__("no_such_instruction"); }
    static void *work(void *unused) { deeper(); return 0; }
    void start(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }
    int other(void) { return 7; }"""
    engine.add_module(from_c(source))
    for _ in range(2):
        with pytest.raises(jitney.Error, match="no_such_instruction"):
            engine.run_function("start")
    assert engine.run_function("other") == 7


def test_a_running_function_cannot_be_freed(engine):
    engine.define("act", lambda: engine.free_function("f"))
    engine.add_module(parse("declare void @act()  define i32 @f() { call void @act()  ret i32 1 }"))
    with pytest.raises(jitney.Error, match="while its code is running"):
        engine.run_function("f")
