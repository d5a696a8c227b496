import os
import platform
import signal

import pytest

from tests.support.oracles import ROOT


def pytest_runtest_setup(item):
    if item.get_closest_marker("x86_host") and platform.machine() != "x86_64":
        pytest.skip("runs x86-64 code")


@pytest.fixture(autouse=True, scope="session")
def child_environment(tmp_path_factory):
    """Child processes run this checkout, and no test touches the user's cache."""
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT / "src"), str(ROOT)])
    os.environ["JITNEY_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A shell starts its background jobs with SIGINT ignored, and the tests of Ctrl-C would wait for ever."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
