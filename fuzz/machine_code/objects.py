"""Damage real object files at random. Reading and linking one may only succeed or raise `jitney.Error`."""

import random
from functools import cache

import jitney
from jitney.link.linker import Linker
from jitney.link.memory import MemoryManager
from jitney.object.archive import is_archive, read_archive
from jitney.object.reader import read_object
from tests.support.objects import COFF, MACHO, PORTABLE, compile_c, make_archive

THREAD_LOCAL = "_Thread_local int x = 1, y; int f(void) { return x++ + y++; }"
TELLING_BYTES = (0, 1, 2, 4, 8, 0x7F, 0x80, 0xFF)


class QuietMemory(MemoryManager):
    """Keeps damaged unwind tables away from the unwinder: only their outline is the linker's to check."""

    def register_frames(self, address, size):
        pass

    deregister_frames = register_frames


@cache
def samples():
    objects = [
        compile_c(PORTABLE, *flags.split())
        for flags in ("-fPIC", "-fno-pic -mcmodel=large", MACHO, COFF, "--target=arm64-apple-macos11")
    ]
    objects += [compile_c(THREAD_LOCAL, flag) for flag in ("-fPIC", MACHO)]
    members = {"a_member_with_a_long_name.o": objects[-2], "b.o": objects[-1]}
    return objects + [make_archive(members, f"--format={style}") for style in ("gnu", "bsd")]


def damage(data, chance):
    damaged = bytearray(data)
    for _ in range(chance.choice((1, 1, 2, 8))):
        damaged[chance.randrange(len(data))] = chance.choice((*TELLING_BYTES, chance.randrange(256)))
    return bytes(damaged[: chance.randrange(len(data))] if chance.random() < 0.05 else damaged)


def load(data):
    linker = Linker(memory=QuietMemory())
    try:
        for name, member in read_archive(data) if is_archive(data) else [("damaged.o", data)]:
            linker.link(read_object(member, name))
    except jitney.Error as error:
        str(error)
    finally:
        linker.free()


def check(seed):
    chance = random.Random(seed)
    load(damage(chance.choice(samples()), chance))
