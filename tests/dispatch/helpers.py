import copy
import gc
import os
import subprocess
import sys
import textwrap

import jitney


def python_frames(function, *arguments, **keywords):
    """How many Python functions run during a call."""
    events = []
    gc.disable()  # a finalizer would count
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        function(*arguments, **keywords)
    finally:
        sys.setprofile(None)
        gc.enable()
    return events.count("call")


def outcome(function, arguments):
    arguments = copy.deepcopy(arguments)
    try:
        result = function(*arguments)
    except jitney.Error:
        raise
    except Exception as error:
        result = type(error)
    return repr(result), repr(arguments)


def agree(function, *calls):
    """The compiled function gives what the plain one gives, and leaves the same arguments."""
    compiled = jitney.jit(function)
    for arguments in calls:
        got, wanted = outcome(compiled, arguments), outcome(function, arguments)
        assert got == wanted, f"got {got}, wanted {wanted}"


def run_script(folder, source, *arguments, name="script.py", **environment):
    """Run a program in a fresh process, and give what it prints."""
    path = folder / name
    path.write_text(textwrap.dedent(source))
    done = subprocess.run(
        [sys.executable, path, *arguments],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | environment,
        cwd=folder,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def resident_megabytes():
    with open("/proc/self/statm") as status:
        return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
