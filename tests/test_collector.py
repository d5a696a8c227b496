"""Pausing the garbage collector leaves the program's own settings as they were."""

import gc
import sys
import weakref

import pytest

from jitney.collector import PausedCollector


@pytest.fixture
def load_many_modules(monkeypatch):
    def load():
        for number in range(50):
            monkeypatch.setitem(sys.modules, f"made_up_{number}", sys)

    return load


def test_a_collector_that_was_off_stays_off():
    with PausedCollector():
        with PausedCollector():
            pass
        assert not gc.isenabled()
    assert gc.isenabled()


def test_garbage_from_a_pause_is_still_collected(load_many_modules):
    with PausedCollector():
        load_many_modules()

        def cycle():
            pass

        cycle.itself = cycle
        watch = weakref.ref(cycle)
        del cycle
    gc.collect()
    assert watch() is None


def test_what_the_program_has_frozen_stays_frozen(load_many_modules):
    gc.freeze()
    try:
        with PausedCollector():
            load_many_modules()
        assert gc.get_freeze_count() > 1000
    finally:
        gc.unfreeze()
