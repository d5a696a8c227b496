"""Entries and the resolver, with functions from clang, so that no code generator is involved."""

import ctypes
import os

import pytest

from jitney import targets
from jitney.engine.lazy.entries import EntryTable
from jitney.engine.lazy.resolver import Resolver
from jitney.engine.symbols import Binding
from jitney.link import process
from jitney.link.linker import Linker
from jitney.object.reader import read_object
from tests.support.objects import compile_c

SOURCE = """
#include <errno.h>
#include <fenv.h>
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, \\
    double p, double q, double r, double s, double t, double u, double v, double w, double x
struct big { long sum, mode, error; };
struct big entry(PARAMETERS);
struct big first(PARAMETERS) {
    long sum = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
    sum += p + 2 * q + 3 * r + 4 * s + 5 * t + 6 * u + 7 * v + 8 * w + 9 * x;
    return (struct big){sum, fegetround(), errno};
}
struct big second(PARAMETERS) { return (struct big){-1, fegetround(), errno}; }
int call(void) {
    fesetround(FE_UPWARD);
    errno = 77;
    struct big result = entry(1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    fesetround(FE_TONEAREST);
    return result.mode == FE_UPWARD && result.error == 77 ? result.sum : 0;
}
"""


class Rig:
    def __init__(self):
        self.linker = Linker(lambda name: self.entry.address if name == "entry" else None)
        self.resolver = Resolver(self.resolve)
        self.table = EntryTable(
            self.linker.memory, targets.host_architecture(), lambda: self.resolver.address
        )
        self.entry = [self.table.make(Binding("entry")) for _ in range(200)][-1]
        self.image = self.linker.link(read_object(compile_c(SOURCE, "-fPIC")))
        self.table.adopt_calls(self.image)
        self.asked, self.answer = [], "first"

    def resolve(self, address):
        three = 3.0
        self.asked.append((address, 1 / three))
        os.path.exists("no such file")  # sets errno
        self.point(self.answer)
        return self.entry.code

    def point(self, name, countdown=0):
        self.table.point(self.entry, name and self.image.address(name), countdown)
        self.linker.memory.finalize()

    def call(self):
        return ctypes.c_int(process.call(self.image.address("call"))).value


@pytest.fixture
def rig():
    rig = Rig()
    yield rig
    rig.linker.free()
    rig.table.free()


def test_the_resolver_leaves_no_trace(rig):
    assert [rig.call(), rig.call()] == [570, 570]
    assert rig.asked == [(rig.entry.address, 1 / 3)]


def test_calls_follow_the_code(rig):
    rig.point("second")
    assert rig.call() == -1 and not rig.asked
    rig.point(0)
    assert rig.call() == 570 and len(rig.asked) == 1


def test_the_countdown_leads_to_the_resolver(rig):
    rig.point("second", countdown=4)
    assert [rig.call() for _ in range(5)] == [-1, -1, -1, 570, 570]
    assert len(rig.asked) == 1
