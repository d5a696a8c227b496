"""Bad input gets one error that says where it is and what is wrong."""

import pytest

import jitney
from fuzz.ir.readers import check, fault_in_reading
from jitney import CompileError, ParseError, VerifyError
from tests.support.oracles import ROOT, need


def error_of(source):
    with pytest.raises(jitney.Error) as caught:
        for function in jitney.parse(source, "in.ll").functions():
            function.load()
    return caught.value


@pytest.mark.parametrize(
    ("line", "kind", "column", "words"),
    [
        ("%r = ad i32 %x, 1", ParseError, 6, "expected an instruction, found 'ad'"),
        ("%r = add i32 %x 1", ParseError, 17, "expected ','"),
        ("%r = add i32 %x, 1.5", ParseError, 18, "a value of the type i32"),
        ("%r = add i32 %y, 1", ParseError, 14, "%y is not defined"),
        ("%r = add i64 %x, 1", VerifyError, 14, "%x has the type i32, not i64"),
        ("%x = add i32 1, 1", VerifyError, 1, "%x is defined twice"),
        ("%r = fadd i32 %x, %x", VerifyError, 0, "fadd needs 2 float operands"),
        ("%r = zext i32 %x to i8", VerifyError, 0, "zext needs a narrower integer"),
        ("%r = add i32 %r, 1", VerifyError, 0, "%r is used where it is not defined"),
        ("%r = load i32, i32 %x", VerifyError, 0, "load needs a pointer"),
        ("%r = load i32, ptr null, align 3", ParseError, 1, "power of two"),
        ("%r = getelementptr { i8 }, ptr null, i32 0, i32 1", VerifyError, 1, "constant below 1"),
        ("%r = call i32 @missing()", ParseError, 15, "@missing is not declared"),
        ("%r = call i32 @llvm.ctpop.i32(i32 1, i32 2)", VerifyError, 1, "cannot take (i32, i32)"),
        ("%r = call i32 @llvm.coro.size.i32()", CompileError, 1, "intrinsic @llvm.coro.size.i32"),
        ("%r = call ghccc i32 @f(i32 1)", CompileError, 1, "calling convention 'ghccc'"),
        ("%r = fadd bfloat 1.0, 1.0", CompileError, 11, "type bfloat"),
        ('callbr void asm "", ""() to label %next []', CompileError, 1, "'callbr'"),
        ("%r = load i32* null", ParseError, 16, "LLVM 3.6"),
        ("%r = musttail call i32 (i32, ...) @f(i32 1, ...)", CompileError, 1, "variable arguments"),
        ("br label %nowhere", ParseError, 10, "no block called nowhere"),
        ("next:", ParseError, 1, "no terminator"),
        ("ret i64 0", VerifyError, 0, "declared to return"),
        ("br label %b b: %r = phi i32 [ 1, %b ]", VerifyError, 0, "one value for each block"),
        ("switch i32 %x, label %b [ i32 1, label %b i32 1, label %b ] b:", VerifyError, 1, "same case twice"),
    ],
)
def test_a_bad_instruction(line, kind, column, words):
    error = error_of(f"define i32 @f(i32 %x) {{\nentry:\n{line}\nret i32 0\n}}\n")
    assert (type(error), error.file, error.line, error.column, error.text) == (kind, "in.ll", 3, column, line)
    assert words in error.message


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (b"", "the file is empty"),
        (b"#include <stdio.h>\nint main(void) { return 0; }", "looks like source code"),
        (b"// A program.\nint main(void) {", "looks like source code"),
        (b"\x1b[32mdefine\x1b[0m void @f()", "colour codes"),
        (b"\x7fELF\2\1\1", "an ELF object"),
        (b"BC\xc0\xde", "cut short"),
        (b"define i32 @f() {\n  ret i3", "cut short"),
        (b'@s = global [3 x i8] c"ab', "cut short"),
        (b"declare void @f(i32,", "cut short"),
        (b'target datalayout = "e-p:32:32"\ntarget triple = "i686-linux"', "another machine: i686-linux"),
        (b"declare void @f()\ndeclare void @f()", "@f is defined twice"),
        (b"@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "stands for itself"),
        (
            b"\ndefine ghccc void @f() {\n ret void }",
            "in.ll:2: jitney does not support the calling convention",
        ),
        (b'target datalayout = "e-i64:32:64"', "data layout has i64:32:64"),
        (b'target datalayout = "e-p:64:32"', "data layout has p:64:32"),
        (
            b"declare preserve_nonecc void @g()\ndefine void @f() { call preserve_nonecc void @g() ret void }",
            "only for functions that the module defines",
        ),
        (
            b'target triple = "arm64-apple-ios"\ndefine void @f(...) { call void @llvm.va_start(ptr null) ret void }',
            "in the way of arm64-apple-ios",
        ),
        (b"@f = ifunc void (), ptr @g\ndeclare ptr @g()\n@p = global ptr @f", "address of an ifunc"),
        (b"%t = type { %t }", "contains itself"),
        (b"@a = global [2 x i8] [i8 1]", "1 members"),
        (b"@a = global i64 mul (i64 ptrtoint (ptr @a to i64), i64 2)", "not an address plus a number"),
    ],
)
def test_a_bad_file(source, words):
    text = str(error_of(source))
    assert text.startswith("in.ll") and words in text


@pytest.mark.parametrize(
    "source",
    [
        "@a = global " + "[1 x " * 100_000,
        "@a = global ptr " + "getelementptr (i8, ptr " * 100_000,
        "".join(f"%t{n} = type {{ %t{n + 1} }}\n" for n in range(5000)),
        "%t0 = type {}\n" + "".join(f"%t{n + 1} = type {{ %t{n}, %t{n} }}\n" for n in range(60)),
        "@a = global i99999999 0",
        "@a = global <99999999 x i8> zeroinitializer",
        "@a = global [99999999999 x [99999999999 x i8]] zeroinitializer",
        "@a = global { [99999999999 x i8], i8 } { [99999999999 x i8] zeroinitializer, i8 1 }",
        "define void @f() { store [99999999999 x i8] zeroinitializer, ptr null ret void }",
        "define void @f() { load [99999999999 x {}], ptr null ret void }",
    ],
    ids=range(10),
)
def test_a_small_file_cannot_ask_for_much(source):
    assert "limit" in error_of(source).message


def test_a_file_cut_anywhere():
    text = (ROOT / "tests/cases/llvm/syntax_corners.ll").read_bytes()
    assert [end for end in range(0, len(text), 5) if fault_in_reading(text[:end])] == []


def test_mutants():
    need("llvm-as-19")
    assert list(filter(None, map(check, range(200)))) == []
