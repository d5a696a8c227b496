"""What cannot be compiled is refused at its own line, never given another meaning."""

import random

import numpy as np

from tests.frontend.python.compare import refused

COUNTER = 0


@refused("not local")
def test_assigning_a_global():
    global COUNTER
    COUNTER = 1  # here


@refused("numpy.polyfit is not supported", np.ones(3))
def test_an_unknown_function(x):
    return np.polyfit(x, x, 1)  # here


@refused("random.Random is not supported")
def test_a_random_generator_of_the_standard_library():
    return random.Random(1)  # here


@refused("an integer is needed", 2.5)
def test_a_float_as_a_length(n):
    return np.zeros(n)  # here


@refused("cannot be kept in a variable", np.ones(3))
def test_an_iterator_that_could_be_used_twice(values):
    pairs = zip(values, values)  # here
    return sum(x for x, _ in pairs) + sum(y for _, y in pairs)


@refused("changes later")
def test_a_closure_that_would_go_stale():
    x = 1
    pair = (lambda: x), 0  # here
    x = 2
    return pair[0]()


@refused("a container cannot hold")
def test_closures_in_a_list():
    return [lambda: i for i in range(3)][0]()  # noqa: B023, RUF015  # here


@refused("new type in every round", 3)
def test_a_type_that_never_settles(n):
    nest = ()
    for i in range(n):  # here
        nest = (nest, i)
    return len(nest)


def helper(x):
    return x.missing  # here


@refused("no attribute 'missing'", 1.0)
def test_the_line_inside_a_callee(x):
    return helper(x)


@refused("missing the argument 'x'")
def test_a_call_that_does_not_match():
    return helper()  # here


@refused("threading.Lock", 1)
def test_other_context_managers(x):
    with x:  # here
        pass


@refused("not by Python")
def test_a_generator_at_the_top():  # here
    yield 1


@refused("a formatted string cannot be returned", 1)
def test_a_string_made_at_run_time(x):
    return 0, f"{x}"  # here


@refused("this loop changes factor")
def test_a_loop_that_changes_what_its_items_depend_on():
    def scaled():
        for i in range(3):
            yield i * factor

    factor = 1
    for item in scaled():  # here
        factor += item
