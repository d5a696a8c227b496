"""Short and masked vectors at the very end of a page: one byte too many would fault."""

import ctypes
import mmap

import pytest

import jitney
from fuzz.ir.vectors import runnable_cpus
from jitney import libc

pytestmark = pytest.mark.x86_host

LANES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8}
WHOLE = """
define void @whole{n}(ptr %p) {{
  %a = load <{n} x {t}>, ptr %p, align 1
  %b = xor <{n} x {t}> %a, splat ({t} -1)
  store <{n} x {t}> %b, ptr %p, align 1
  ret void
}}
define void @masked{n}(ptr %p) {{
  %one = insertelement <{m} x i32> poison, i32 {n}, i32 0
  %count = shufflevector <{m} x i32> %one, <{m} x i32> poison, <{m} x i32> zeroinitializer
  %on = icmp ult <{m} x i32> <{numbers}>, %count
  %a = call <{m} x {t}> @llvm.masked.load(ptr %p, i32 1, <{m} x i1> %on, <{m} x {t}> poison)
  %b = xor <{m} x {t}> %a, splat ({t} -1)
  call void @llvm.masked.store(<{m} x {t}> %b, ptr %p, i32 1, <{m} x i1> %on)
  ret void
}}
"""


@pytest.fixture
def page_end():
    size = mmap.PAGESIZE
    start = libc.map_pages(2 * size, libc.PROT_READ | libc.PROT_WRITE)
    libc.protect_pages(start + size, size, libc.PROT_NONE)
    yield start + size
    libc.unmap_pages(start, 2 * size)


@pytest.mark.parametrize("lane", LANES)
@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v3", "x86-64-v4"])
def test_no_access_passes_the_last_lane(cpu, lane, page_end):
    if cpu not in runnable_cpus():
        pytest.skip(f"this processor is no {cpu}")
    counts = (2, 3, 7, 21)
    numbers = [", ".join(f"i32 {index}" for index in range(count + 2)) for count in counts]
    text = "".join(WHOLE.format(t=lane, n=n, m=n + 2, numbers=each) for n, each in zip(counts, numbers))
    with jitney.Engine(kind="module", opt=0, cpu=cpu) as engine:
        engine.add_module(jitney.parse(text))
        for count in counts:
            for name in ("whole", "masked"):
                size = count * LANES[lane]
                ctypes.memset(page_end - size - 1, 0x0F, size + 1)
                ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.address(f"{name}{count}"))(page_end - size)
                assert ctypes.string_at(page_end - size - 1, size + 1) == b"\x0f" + b"\xf0" * size
