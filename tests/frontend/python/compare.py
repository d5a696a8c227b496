"""Run a function in CPython and compiled, and demand the same outcome."""

import copy

import pytest

import jitney
from fuzz.python.support import outcome, same


def agrees(*calls, messages=False, **options):
    """Turn a function into a test. Each call is a tuple of arguments, which must also end up the same."""

    def make_test(function):
        def test():
            compiled = jitney.jit(function, **options)
            for arguments in calls or [()]:
                theirs, ours = copy.deepcopy(arguments), copy.deepcopy(arguments)
                want, got = outcome(function, theirs), outcome(compiled, ours)
                if isinstance(got, Exception) and type(got) is not type(want):
                    raise got
                assert same(want, got), f"for {arguments}: want {want!r}, got {got!r}"
                assert same(theirs, ours), f"the arguments should end as {theirs}, not {ours}"
                if messages:
                    assert repr(got) == repr(want)

        return test

    return make_test


def refused(reason, *arguments, **options):
    """Turn a function into a test that compiling it fails briefly, at the line that is marked `# here`."""

    def make_test(function):
        def test():
            with pytest.raises(jitney.CompileError, match=reason) as caught:
                jitney.jit(function, **options)(*arguments)
            assert caught.value.text.endswith("# here")
            assert len(str(caught.value).splitlines()) <= 8

        return test

    return make_test
