"""The interpreter on its own: poison, faults, refusals and calls to C. `test_cases.py` runs whole programs."""

import pytest

import jitney
from fuzz.ir.programs import assert_agreement
from jitney.engine.interpreter.faults import Fault
from tests.support.interpret import Sandbox
from tests.support.objects import compile_c
from tests.support.oracles import run_tool


def run(body, *args, declarations="", **options):
    module = jitney.parse(f"define i8 @f(i8 %x) {{\n{body}\nret i8 %r\n}}\n{declarations}", "in.ll")
    return Sandbox(module, **options).call("f", *args)


@pytest.mark.parametrize(
    ("operation", "fine", "poisonous"),
    [
        ("add nsw i8 %x, 1", 255, 127),
        ("sub nuw i8 %x, 1", 128, 0),
        ("shl nsw i8 %x, 1", 192, 64),
        ("ashr exact i8 %x, 1", 254, 3),
        ("sdiv exact i8 %x, 3", 250, 4),
        ("or disjoint i8 %x, 4", 3, 5),
        ("lshr i8 1, %x", 7, 8),
    ],
)
def test_a_broken_promise_is_poison(operation, fine, poisonous):
    assert run(f"%r = {operation}", fine) == run(f"%r = {operation}", fine, strict=False)
    assert run(f"%p = {operation} %r = select i1 true, i8 9, i8 %p", poisonous) == 9
    assert run(f"%r = {operation}", poisonous, strict=False) in range(256)
    with pytest.raises(Fault, match=r"in\.ll:3: in @f: this depends on poison"):
        run(f"%p = {operation} %r = and i8 %p, 0", poisonous)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("%r = udiv i8 1, %x", "division by zero"),
        ("%r = load i8, ptr null", "invalid address 0x0"),
        ("%r = call i8 null()", "invalid address 0x0"),
        ("%a = alloca [9000 x i8] %r = call i8 @f(i8 0)", "stack overflowed"),
        ('%r = call i8 asm "nop", "=r"()', "cannot run inline assembly"),
        ("call void @llvm.trap() %r = add i8 0, 0", "called llvm.trap"),
    ],
)
@pytest.mark.parametrize("strict", [True, False])
def test_faults_and_refusals_name_their_line(body, words, strict):
    with pytest.raises(jitney.Error, match=rf"in\.ll:2: in @f: .*{words}"):
        run(body, 0, strict=strict)


def test_deep_recursion_is_not_recursion_in_python():
    module = jitney.parse(
        """define i32 @depth(i32 %n) {
          %done = icmp eq i32 %n, 0
          br i1 %done, label %base, label %step
        base: ret i32 0
        step:
          %less = sub i32 %n, 1
          %below = call i32 @depth(i32 %less)
          %r = add i32 %below, 1
          ret i32 %r }"""
    )
    assert Sandbox(module).call("depth", 20_000) == 20_000


SORTING = """@bytes = global [3 x i8] [i8 3, i8 1, i8 2]
declare void @qsort(ptr, i64, i64, ptr)
declare void @watch()
define i32 @order(ptr %p, ptr %q) {
  call void @watch()
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %r = call i32 @llvm.ucmp.i32.i8(i8 %a, i8 %b)
  ret i32 %r }"""
SORT = "call void @qsort(ptr @bytes, i64 3, i64 1, ptr @order) %r = load i8, ptr @bytes"


def test_c_calls_back():
    assert run(SORT, 0, declarations=SORTING, watch=lambda: None) == 1


def test_an_exception_in_a_callback_waits_for_c_to_return():
    with pytest.raises(ZeroDivisionError):
        run(SORT, 0, declarations=SORTING, watch=lambda: 1 / 0)


def test_a_failed_check_hands_its_handler_the_index_and_length():
    def handler(*args):
        raise IndexError(*args)

    body = """%i = sext i8 %x to i64
    %j = call i64 @jitney.checked_index(i64 %i, i64 5, ptr @handler, i64 77)
    %r = trunc i64 %j to i8"""
    declarations = (
        "declare i64 @jitney.checked_index(i64, i64, ptr, i64) declare void @handler(i64, i64, i64)"
    )
    assert run(body, 255, declarations=declarations, handler=handler) == 4
    with pytest.raises(IndexError, match="77, 5, 5"):
        run(body, 5, declarations=declarations, handler=handler)


@pytest.mark.parametrize("seed", range(12))
def test_native_code_agrees_on_random_ir(seed):
    assert_agreement(seed)


def test_wide_values_pass_to_and_from_c():
    body = """%pair = call {i64, i64} @ldiv(i64 47, i64 10)  %rest = extractvalue {i64, i64} %pair, 1
    %a = sitofp i8 16 to fp128  %b = sitofp i8 2 to fp128  %half = call fp128 @__divtf3(fp128 %a, fp128 %b)
    %eight = fptosi fp128 %half to i64  %sum = add i64 %rest, %eight  %r = trunc i64 %sum to i8"""
    declarations = "declare {i64, i64} @ldiv(i64, i64)  declare fp128 @__divtf3(fp128, fp128)"
    assert run(body, 0, declarations=declarations) == 15


EXCEPTIONS = """
struct Left { virtual ~Left() {} int left = 1; };
struct Right { virtual ~Right() {} int right = 2; };
struct Both : Left, Right {};
int dropped;
struct Counted { ~Counted() { dropped++; } };
void fail(int kind) { Counted counted; if (kind) throw Both(); throw 1.5; }
extern "C" int f(int kind) {
    try { Counted counted; fail(kind); } catch (int) { return -1; } catch (Right &base) { return base.right; }
    return 0;
}"""


def test_a_handler_gets_its_base_and_an_uncaught_exception_runs_no_destructor():
    text = run_tool("clang-19", "-S", "-emit-llvm", "-xc++", "-", "-o-", stdin=EXCEPTIONS.encode())
    with jitney.Engine("interpreter") as engine:
        engine.add_module(jitney.parse(text))
        assert (engine.run_function("f", [1]), engine.read_global("dropped")) == (2, 2)
        with pytest.raises(Fault, match="nothing catches this exception"):
            engine.run_function("f", [0])
        assert engine.read_global("dropped") == 2


CROWDED = """
struct floats { double a, b, c; };
struct words { long a, b; };
struct large { long cells[4]; };
long by_floats(struct floats, struct floats, struct floats, double);
long by_words(int, int, int, int, int, int, int, struct words, long);
long by_pair(int, int, int, int, int, int, int, __int128, long);
struct large by_address(long);
"""
CROWDED_CALLEES = """
#define SEVEN int a, int b, int c, int d, int e, int f, int g
long by_floats(struct floats x, struct floats y, struct floats z, double last) { return z.a + 10 * z.c + 100 * last; }
long by_words(SEVEN, struct words w, long last) { return w.a + 10 * w.b + 100 * last; }
long by_pair(SEVEN, __int128 w, long last) { return w + 10 * (w >> 64) + 100 * last; }
struct large by_address(long n) { return (struct large){{0, 0, 0, n}}; }
"""
CROWDED_CALLER = """
long f(void) {
    struct floats floats = {1, 0, 2};
    return by_floats(floats, floats, floats, 3) + by_words(0, 0, 0, 0, 0, 0, 0, (struct words){1, 2}, 3)
        + by_pair(0, 0, 0, 0, 0, 0, 0, ((__int128)2 << 64) + 1, 3) + by_address(321).cells[3];
}"""


def test_arguments_that_find_too_few_registers():
    text = run_tool(
        "clang-19", "-S", "-emit-llvm", "-xc", "-", "-o-", stdin=(CROWDED + CROWDED_CALLER).encode()
    )
    with jitney.Engine("interpreter") as engine:
        engine.add_module(jitney.parse(text))
        engine.add_object(compile_c(CROWDED + CROWDED_CALLEES))
        assert engine.run_function("f") == 4 * 321
