import pytest

import jitney


@pytest.fixture
def four_threads():
    before = jitney.get_num_threads()
    jitney.set_num_threads(4)
    yield
    jitney.set_num_threads(before)
