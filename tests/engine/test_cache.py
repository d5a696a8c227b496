import os
import subprocess
import sys
import threading

import pytest

from jitney import Engine, parse
from jitney.engine.cache import FolderCache, _identify_compiler, make_key

TEXT = """
@base = internal global i32 40
define internal i32 @inner() noinline { %r = load volatile i32, ptr @base  ret i32 %r }
define i32 @f() { %a = call i32 @inner()  %r = add i32 %a, 2  ret i32 %r }
"""


class Store(dict):
    put = dict.__setitem__


def run(cache, text=TEXT, **options):
    """The result, and how many functions had to be compiled for it."""
    with Engine(cache=cache, **options) as engine:
        engine.add_module(parse(text))
        return engine.run_function("f"), engine._session.monitor.functions_compiled


@pytest.mark.parametrize("kind", ["lazy", "module"])
@pytest.mark.parametrize("is_folder", [True, False])
def test_hits_and_misses(kind, is_folder, tmp_path):
    cache = tmp_path / "new" if is_folder else Store()
    assert [run(cache, kind=kind), run(cache, kind=kind)] == [(42, 2), (42, 0)]
    assert run(cache, TEXT.replace("40", "50"), kind=kind) == (52, 2)
    assert run(cache, kind=kind, opt=1) == (42, 2)
    assert run(cache, kind=kind, cpu="generic") == (42, 2)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-1] + b"?"])
def test_damaged_entries_are_rebuilt(damage, tmp_path):
    store = Store()
    run(tmp_path), run(store)
    for path in tmp_path.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    store.update({key: damage(data) for key, data in store.items()})
    assert [run(tmp_path), run(store), run(tmp_path), run(store)] == [(42, 2), (42, 2), (42, 0), (42, 0)]


def test_an_unwritable_folder_warns_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(RuntimeWarning, match="cannot write to its cache") as warnings:
        assert run(tmp_path / "file" / "cache") == (42, 2)
    assert len(warnings) == 1


def test_readers_never_see_half_an_entry(tmp_path):
    cache, key, seen = FolderCache(tmp_path), make_key("shared"), set()
    contents = [bytes([number]) * 100_000 for number in range(4)]
    cache.put(key, contents[0])

    def churn(content):
        for _ in range(30):
            cache.put(key, content)
            seen.add(cache.get(key))

    threads = [threading.Thread(target=churn, args=(content,)) for content in contents]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen <= set(contents) and len(list(tmp_path.iterdir())) == 1


def test_trimming_leaves_other_files(tmp_path):
    cache = FolderCache(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    for number in range(5):
        cache.put(make_key(str(number)), bytes(1000))
    cache.trim(2500)
    assert len(cache.entries()) == 2
    cache.trim(0)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_hit_does_not_import_the_compiler(tmp_path):
    script = f"""
import sys, jitney
engine = jitney.Engine(cache={str(tmp_path)!r})
engine.add_module(jitney.parse({TEXT!r}))
print(engine.function("f")(), any(name.startswith(("jitney.opt", "jitney.codegen")) for name in sys.modules))
"""
    outputs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert outputs == ["42 True\n", "42 False\n"]


@pytest.mark.parametrize(("home", "changed"), [("src", "opt/fold.py"), ("site-packages", "__init__.py")])
def test_other_sources_are_another_compiler(home, changed, tmp_path):
    package = tmp_path / home / "jitney"
    (package / "opt").mkdir(parents=True)
    for name in ("__init__.py", "opt/fold.py"):
        (package / name).write_text("")
    before = _identify_compiler(str(package))
    (package / "__pycache__").mkdir()
    assert _identify_compiler(str(package)) == before
    os.utime(package / changed, ns=(1, 1))
    assert _identify_compiler(str(package)) != before
