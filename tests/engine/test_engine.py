"""What every kind of engine does alike."""

import array
import ctypes
import threading

import pytest

import jitney
from jitney import Engine, LinkError, parse
from tests.support.objects import MACHO, compile_c, make_archive
from tests.support.oracles import need_module

KINDS = {
    "lazy": {},
    "tiered": {"tiered": 2},
    "module": {"kind": "module"},
    "interpreter": {"kind": "interpreter"},
    "remote": {"remote": True},
}
SUM = "define i32 @sum(i32 %a, i32 %b) { %s = add i32 %a, %b  ret i32 %s }"


def constant(name, value, linkage=""):
    return parse(f"define {linkage} i32 @{name}() {{ ret i32 {value} }}", f"{name}{value}.ll")


def caller(name, callee):
    text = f"declare i32 @{callee}()  define i32 @{name}() {{ %r = call i32 @{callee}()  ret i32 %r }}"
    return parse(text, f"{name}.ll")


@pytest.fixture(scope="module", params=KINDS)
def shared_engine(request):
    with Engine(**KINDS[request.param]) as engine:
        yield engine


@pytest.fixture
def engine(shared_engine):
    """An engine that is emptied after each test, because a remote one is slow to start."""
    yield shared_engine
    session = shared_engine._session
    session.outside.defined.clear()
    while session.units:
        for unit in reversed(list(session.units)):
            try:
                shared_engine.remove_module(jitney.engine.handle.ModuleHandle(unit))
            except LinkError:
                continue
    assert not session.bindings and not session.entries.by_address


def test_states(engine):
    handle = engine.add_module(parse(SUM))
    assert handle.state == "added"
    handle.load()
    assert handle.state == "loaded"
    assert engine.run_function("sum", [4, -5]) == -1
    assert handle.state == "finalized"
    add = engine.function("sum")
    engine.remove_module(handle)
    assert handle.state == "removed"
    with pytest.raises(jitney.Error, match="removed"):
        add(1, 2)
    with pytest.raises(LinkError, match="no module defines 'sum'"):
        engine.function("sum")


def test_modules_call_each_other_in_any_order(engine):
    template = """
    declare i1 @OTHER(i32)
    define i1 @SELF(i32 %n) {
      %zero = icmp eq i32 %n, 0
      br i1 %zero, label %done, label %more
    done: ret i1 BASE
    more: %m = sub i32 %n, 1  %r = call i1 @OTHER(i32 %m)  ret i1 %r
    }"""
    for name, other, base in (("even", "odd", "true"), ("odd", "even", "false")):
        engine.add_module(parse(template.replace("SELF", name).replace("OTHER", other).replace("BASE", base)))
    assert [engine.function("even")(n) for n in (10, 7)] == [True, False]


def test_modules_come_before_defined_names_and_those_before_the_process(engine):
    for name in ("getpid", "getppid"):
        engine.define(name, lambda: -1)
    engine.add_module(constant("getpid", -2))
    for name in ("getpid", "getppid", "getpagesize"):
        engine.add_module(caller(f"my_{name}", name))
    assert [engine.run_function(name) for name in ("my_getpid", "my_getppid")] == [-2, -1]
    assert engine.run_function("my_getpagesize") >= 4096


def test_private_names_stay_apart(engine):
    for number in (1, 2):
        text = f"""
        @v = internal global i32 {number}
        define internal i32 @own() noinline {{ %r = load volatile i32, ptr @v  ret i32 %r }}
        define i32 @get{number}() {{ %r = call i32 @own()  ret i32 %r }}"""
        engine.add_module(parse(text))
    assert [engine.run_function(name) for name in ("get1", "get2", "own")] == [1, 2, 2]


def test_weak_common_and_duplicate_definitions(engine):
    engine.add_module(constant("f", 1, "weak"))
    engine.add_module(constant("f", 2, "linkonce"))
    engine.add_module(caller("g", "f"))
    assert engine.run_function("g") == 1
    strong = engine.add_module(constant("f", 3))
    assert engine.run_function("g") == 3
    with pytest.raises(LinkError, match=r"f4.ll: duplicate symbol: 'f' is already defined in f3.ll"):
        engine.add_module(constant("f", 4))
    engine.remove_module(strong)
    assert engine.run_function("g") == 1
    for text in ("weak global i8 9", "common global i32 0", "common global [2 x i32] zeroinitializer"):
        engine.add_module(parse(f"@v = {text}"))
    assert engine.read_global("v") == (0, 0)


def test_a_variable_in_use_cannot_be_taken_away(engine):
    owner = engine.add_module(parse("@v = weak global i32 7", "owner.ll"))
    user = "@v = external global i32  define i32 @get() { %r = load i32, ptr @v  ret i32 %r }"
    engine.add_module(parse(user, "user.ll"))
    assert engine.run_function("get") == 7
    with pytest.raises(LinkError, match=r"user.ll still uses 'v'"):
        engine.remove_module(owner)
    with pytest.raises(LinkError, match="already in use"):
        engine.add_module(parse("@v = global i32 8"))


def test_a_function_has_one_address(engine):
    engine.add_module(
        parse("@table = global ptr @f  define ptr @f() { ret ptr @f }  @g = alias ptr (), ptr @f")
    )
    engine.add_module(parse("declare ptr @f()  define ptr @other() { ret ptr @f }"))
    found = [engine.run_function(name) for name in ("f", "g", "other")]
    assert {*found, engine.read_global("table"), engine.address("g")} == {engine.address("f")}


def test_missing_symbol(engine):
    engine.add_module(caller("inner", "nowhere"))
    engine.add_module(caller("outer", "inner"))
    for attempt in (engine.run_function, engine.run_function):
        with pytest.raises(LinkError, match="undefined symbol 'nowhere', used by 'inner'"):
            attempt("outer")
    engine.define("nowhere", lambda: 5)
    assert engine.run_function("outer") == 5


def test_calling_into_a_removed_module(engine):
    callee = engine.add_module(constant("f", 1))
    engine.add_module(caller("g", "f"))
    assert engine.run_function("g") == 1
    engine.remove_module(callee)
    with pytest.raises(LinkError, match="undefined symbol 'f'"):
        engine.run_function("g")
    engine.add_module(constant("f", 2))
    assert engine.run_function("g") == 2


def test_python_callables(engine):
    engine.define("ask", lambda: 1 // 0)
    engine.add_module(caller("f", "ask"))
    with pytest.raises(ZeroDivisionError):
        engine.run_function("f")
    engine.add_module(parse(SUM))
    engine.define("ask", lambda: engine.run_function("sum", [20, 22]))
    assert engine.run_function("f") == 42
    engine.define("ask", lambda: "no number")
    with pytest.raises(TypeError, match="@ask"):
        engine.run_function("f")
    with pytest.raises(LinkError, match="already linked"):
        engine.define("ask", 4096)


def test_generic_values(engine):
    engine.define("swap", lambda pair: pair[::-1])
    engine.add_module(
        parse("""
        declare {double, i64} @swap({i64, double})
        define {double, i64} @f({i64, double} %pair, ptr %out) {
          %r = call {double, i64} @swap({i64, double} %pair)
          %old = load i32, ptr %out  %new = add i32 %old, 1  store i32 %new, ptr %out
          ret {double, i64} %r
        }
        define <4 x i32> @double(<4 x i32> %v) { %r = add <4 x i32> %v, %v  ret <4 x i32> %r }
        define i128 @negate(i128 %v) { %r = sub i128 0, %v  ret i128 %r }""")
    )
    cell = array.array("i", [6])
    assert engine.run_function("f", [(-3, 0.5), cell]) == (0.5, -3) and cell[0] == 7
    assert engine.run_function("double", [(1, -2, 3, 4)]) == (2, -4, 6, 8)
    assert engine.run_function("negate", [1 << 100]) == -(1 << 100)
    with pytest.raises(TypeError, match=r"argument 1 of double\(\)"):
        engine.run_function("double", [(1, 2)])
    with pytest.raises(TypeError, match="takes 1 argument"):
        engine.run_function("negate", [])
    with pytest.raises(OverflowError):
        engine.run_function("negate", [1 << 128])


def test_globals(engine):
    engine.add_module(
        parse("""
        @count = global i32 -5
        @mixed = global {i1, [2 x float], ptr} {i1 true, [2 x float] [float 1.5, float 2.0], ptr null}
        @name = constant [3 x i8] c"ab\\00"
        @own = thread_local global i64 9
        define i32 @get() { %r = load i32, ptr @count  ret i32 %r }""")
    )
    assert [engine.read_global(name) for name in ("count", "mixed", "name", "own")] == [
        -5, (True, (1.5, 2.0), 0), b"ab\0", 9,
    ]  # fmt: skip
    engine.write_global("count", 12)
    assert engine.run_function("get") == 12
    assert engine.read_memory(engine.address("name"), 2) == b"ab"
    with pytest.raises(jitney.Error, match="constant"):
        engine.write_global("name", b"xyz")
    with pytest.raises(LinkError, match="not a function"):
        engine.function("count")
    with pytest.raises(LinkError, match="did you mean 'count'"):
        engine.read_global("cuont")


def test_constructors_and_destructors(engine):
    seen = []
    engine.define("note", seen.append)
    handle = engine.add_module(
        parse("""
        @llvm.global_ctors = appending global [2 x {i32, ptr, ptr}]
          [{i32, ptr, ptr} {i32 900, ptr @two, ptr null}, {i32, ptr, ptr} {i32 200, ptr @one, ptr null}]
        @llvm.global_dtors = appending global [1 x {i32, ptr, ptr}]
          [{i32, ptr, ptr} {i32 1, ptr @four, ptr null}]
        declare void @note(i32)  declare i32 @atexit(ptr)
        define void @one() { call void @note(i32 1)  ret void }
        define void @two() { call void @note(i32 2)  call i32 @atexit(ptr @three)  ret void }
        define void @three() { call void @note(i32 3)  ret void }
        define void @four() { call void @note(i32 4)  ret void }""")
    )
    assert seen == []
    engine.finalize()
    engine.finalize()
    assert seen == [1, 2]
    engine.remove_module(handle)
    assert seen == [1, 2, 3, 4]


def test_replacing_reaches_callers_that_inlined(engine):
    both = "define i32 @f() { ret i32 1 }  define i32 @g() { %r = call i32 @f()  ret i32 %r }"
    engine.add_module(parse(both))
    f, g, address = engine.function("f"), engine.function("g"), engine.address("f")
    assert (f(), g()) == (1, 1)
    engine.add_module(constant("f", 2), replace=True)
    newest = engine.add_module(constant("f", 3), replace=True)
    assert (f(), g(), engine.address("f")) == (3, 3, address)
    engine.remove_module(newest)
    assert (f(), g()) == (2, 2)


def test_replacing_with_another_type(engine):
    engine.add_module(constant("sum", 1))
    old = engine.function("sum")
    user = engine.add_module(caller("g", "sum"))
    assert engine.run_function("g") == 1
    with pytest.raises(LinkError, match="another type"):
        engine.add_module(parse(SUM), replace=True)
    engine.remove_module(user)
    engine.add_module(parse(SUM), replace=True)
    assert engine.run_function("sum", [1, 2]) == 3
    with pytest.raises(jitney.Error, match="replaced"):
        old()


def test_objects_and_archives(engine):
    members = {
        "wanted.o": compile_c("int deeper(void); int from_archive(void) { return deeper() + 1; }"),
        "deeper.o": compile_c("int deeper(void) { return 10; }"),
        "unwanted.o": compile_c("int nowhere(void); int unwanted(void) { return nowhere(); }"),
    }
    source = """int from_archive(void), from_ir(void); static volatile int start;
    __attribute__((constructor)) static void set(void) { start = 1000; }
    int from_object(void) { return start + from_archive() + from_ir(); }"""
    engine.add_archive(make_archive(members))
    engine.add_object(compile_c(source, MACHO))
    with pytest.raises(LinkError, match="type of 'from_object' is not known"):
        engine.function("from_object")
    engine.add_module(constant("from_ir", 100))
    engine.add_module(caller("f", "from_object"))
    engine.finalize()
    assert engine.run_function("f") == engine.run_function("from_object") == 1111


def test_names_of_one_function_in_an_object_share_its_address(engine):
    engine.add_object(compile_c('int f(void) { return 1; } int g(void) __attribute__((weak, alias("f")));'))
    engine.add_module(caller("h", "g"))
    assert engine.address("f") == engine.address("g") and engine.run_function("h") == 1


def test_module_for_another_machine(engine):
    with pytest.raises(jitney.CompileError, match="cpu0"):
        engine.add_module(parse('target triple = "cpu0-unknown-linux"'))


@pytest.mark.parametrize("options", KINDS.values(), ids=KINDS)
def test_a_closed_engine_raises(options):
    with Engine(**options) as engine:
        handle = engine.add_module(parse(SUM))
        add = engine.function("sum")
        assert add(1, 2) == 3
    engine.close()
    for action in (lambda: add(1, 2), lambda: engine.function("sum"), handle.finalize):
        with pytest.raises(jitney.Error, match=r"closed|removed"):
            action()


def test_one_module_serves_two_engines():
    module = parse(
        "@n = global i32 0  define i32 @f() { %r = atomicrmw add ptr @n, i32 1 seq_cst  ret i32 %r }"
    )
    with Engine() as first, Engine("module") as second:
        first.add_module(module)
        second.add_module(module)
        assert [engine.run_function("f") for engine in (first, first, second)] == [0, 1, 0]


def test_names_bound_to_this_process():
    cell, answer = ctypes.c_int(41), ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 1)
    with Engine() as engine:
        engine.define("cell", cell)
        engine.define("answer", answer)
        engine.add_module(
            parse("""@cell = external global i32  @own = thread_local global i32 3  declare i32 @answer()
            define i32 @f() {
              %a = load i32, ptr @cell  %b = call i32 @answer()  %r = add i32 %a, %b  ret i32 %r
            }""")
        )
        assert engine.run_function("f") == 42
        assert ctypes.CFUNCTYPE(ctypes.c_int)(engine.address("f"))() == 42
        thread = threading.Thread(target=engine.write_global, args=("own", 4))
        thread.start()
        thread.join()
        assert engine.read_global("own") == 3
        with pytest.raises(TypeError, match="cannot bind"):
            engine.define("text", "words")


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "eager"},
        {"opt": 4},
        {"kind": "module", "tiered": True},
        {"kind": "interpreter", "remote": True},
    ],
)
def test_bad_options(options):
    with pytest.raises(ValueError):
        Engine(**options)


def test_what_a_module_only_declares_can_be_used_from_python(engine):
    handle = engine.add_module(
        parse("""declare i32 @abs(i32)  declare i32 @twice(i32)  declare extern_weak void @absent()
        @opterr = external global i32""")
    )
    engine.define("twice", lambda number: 2 * number)
    absolute = engine.function("abs")
    assert (absolute(-3), engine.run_function("twice", [4]), engine.read_global("opterr")) == (3, 8, 1)
    assert engine.address("absent") == 0
    with pytest.raises(LinkError, match="undefined symbol 'absent'"):
        engine.function("absent")
    engine.remove_module(handle)
    with pytest.raises(jitney.Error, match="its module was removed"):
        absolute(1)


def test_constructors_go_on_from_the_one_that_raised(engine):
    engine.add_module(
        parse("""@value = global i32 0
        @llvm.global_ctors = appending global [2 x {i32, ptr, ptr}]
            [{i32, ptr, ptr} {i32 1, ptr @first, ptr null}, {i32, ptr, ptr} {i32 2, ptr @second, ptr null}]
        declare void @prepare()
        define void @first() { call void @prepare()  ret void }
        define void @second() { store i32 5, ptr @value  ret void }""")
    )
    engine.define("prepare", [].pop)
    for _ in range(2):
        with pytest.raises(IndexError):
            engine.read_global("value")
    engine.define("prepare", [None].pop)
    assert engine.read_global("value") == engine.read_global("value") == 5


def test_a_function_can_be_stored_in_a_variable(engine):
    engine.add_module(parse("@hook = global ptr null\n" + SUM))
    engine.write_global("hook", engine.function("sum"))
    assert engine.read_global("hook") == engine.address("sum")


def test_a_numpy_integer_is_an_address_and_not_a_buffer(engine):
    engine.add_module(
        parse("define {ptr} @same(ptr %p) { %r = insertvalue {ptr} undef, ptr %p, 0  ret {ptr} %r }")
    )
    assert engine.run_function("same", [need_module("numpy").uint64(4096)]) == (4096,)


def test_a_remote_engine_refuses_addresses_in_this_process():
    with Engine(remote=True) as engine:
        engine.add_module(parse("define i8 @peek(ptr %p) { %byte = load i8, ptr %p  ret i8 %byte }"))
        with pytest.raises(TypeError, match="means nothing in a remote one"):
            engine.run_function("peek", [ctypes.c_char_p(b"A")])


def test_the_interpreter_refuses_a_module_that_it_has():
    module = constant("f", 1, "weak")
    with Engine("interpreter") as engine:
        handle = engine.add_module(module)
        with pytest.raises(LinkError, match="has this module already"):
            engine.add_module(module)
        engine.remove_module(handle)
        engine.add_module(module)
        assert engine.run_function("f") == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda engine: engine.add_module(SUM), "not str; for text"),
        (lambda engine: engine.remove_module(parse(SUM)), "the handle that add_module returned"),
        (lambda engine: engine.function(b"sum"), "a name must be a str"),
        (lambda engine: engine.define(print, "log"), "a name must be a str"),
        (lambda engine: Engine(memory=jitney.MemoryManager), "an instance of MemoryManager"),
    ],
)
def test_arguments_of_the_wrong_class(mistake, message):
    with Engine() as engine, pytest.raises(TypeError, match=message):
        mistake(engine)


@pytest.mark.parametrize("options", KINDS.values(), ids=KINDS)
def test_a_callback_cannot_take_away_the_code_that_waits_for_it(options):
    text = "declare i32 @{1}()  define i32 @{0}() {{ %r = call i32 @{1}()  %s = add i32 %r, 1  ret i32 %s }}"
    with Engine(**options) as engine:
        texts = (text.format("outer", "inner"), text.format("inner", "act"), SUM)
        outer, inner, idle = (engine.add_module(parse(text)) for text in texts)
        assert engine.run_function("sum", [1, 2]) == 3
        for action in (
            engine.close,
            lambda: engine.remove_module(outer),
            lambda: engine.remove_module(inner),
        ):
            engine.define("act", action)
            with pytest.raises(jitney.Error, match="while its code is running"):
                engine.run_function("outer")
        engine.define("act", lambda: engine.remove_module(idle) or 4)
        assert (engine.run_function("outer"), idle.state) == (6, "removed")


def test_a_module_is_finished_before_those_that_were_started_earlier():
    template = """@llvm.global_dtors = appending global [1 x {i32, ptr, ptr}]
      [{i32, ptr, ptr} {i32 1, ptr @end, ptr null}]
    declare void @note(i32)  define internal void @end() { call void @note(i32 N)  ret void }"""
    seen = []
    with Engine() as engine:
        engine.define("note", seen.append)
        handles = [engine.add_module(parse(template.replace("N", number))) for number in "12"]
        for handle in reversed(handles):
            handle.finalize()
    assert seen == [1, 2]


def test_variadic_calls(engine):
    numpy = need_module("numpy")
    engine.add_module(parse("declare i32 @snprintf(ptr, i64, ptr, ...)"))
    snprintf, out = engine.function("snprintf"), bytearray(32)
    assert out[: snprintf(out, 32, b"%ld %.1f %s", -3, numpy.float32(2.5), b"x")] == b"-3 2.5 x"
    with pytest.raises(TypeError, match="takes at least 3 arguments, not 1"):
        snprintf(out)


def test_numpy_booleans(engine):
    numpy = need_module("numpy")
    engine.define("is_even", lambda number: numpy.int64(number) % 2 == 0)
    text = """declare i1 @is_even(i32)
    define i1 @f(i1 %a) { %b = call i1 @is_even(i32 4)  %r = and i1 %a, %b  ret i1 %r }"""
    engine.add_module(parse(text))
    assert [engine.run_function("f", [value]) for value in (numpy.True_, numpy.False_)] == [True, False]
