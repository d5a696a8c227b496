"""The page of `jitney explain`, in a real browser."""

import pytest

import jitney
from jitney.cli.main import main
from tests.support.oracles import need, need_module, run_jitney, run_tool

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
SCRIPT = f"""
from array import array
import jitney

@jitney.jit
def gather(values, picks):
    total = 0.0  # {HOSTILE}
    for i in range(len(picks)):
        total += values[picks[i]]
    return total

@jitney.jit
def idle(x):
    return x

if __name__ == "__main__":
    print(gather(array("d", [1.0, 2.0]), array("q", [1, 0])))
"""
ADDERS = """
import sys
import jitney

def adder(amount):
    @jitney.jit
    def add(x):
        return x + amount
    return add

adders = [adder(1), adder(float(sys.argv[1]))]
print([add(1) for add in adders])
"""
MODULE = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n"


@pytest.fixture(scope="module")
def browser():
    with need_module("playwright.sync_api").sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=need("chromium"), args=offline)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page throws, opens a dialog or fetches anything."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert not trouble


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "kernels.py"
    path.write_text(SCRIPT)
    return path


def test_a_python_function(visit, script):
    assert run_jitney("explain", f"{script}:gather", "-o", script.with_suffix(".html")).stdout == b"3.0\n"
    page = visit(script.with_suffix(".html"))
    assert HOSTILE in page.inner_text("#source")
    assert page.locator("img").count() == 0

    page.locator("#source .row", has_text="total +=").hover()
    assert "fadd" in " ".join(page.locator("#ir .linked").all_text_contents())
    assert "add" in " ".join(page.locator("#asm .linked").all_text_contents())
    assert "check kept" in page.locator("#source .remark.missed b").all_text_contents()

    page.keyboard.press("ArrowDown")
    first = page.inner_text("#source .chosen")
    page.keyboard.press("j")
    assert page.inner_text("#source .chosen") != first

    page.focus("#function")  # as it is after a function is chosen
    page.keyboard.press("2")
    page.locator("#pass-list .pass:not(.idle)").nth(1).click()
    assert page.inner_text("#pass-list .chosen").endswith(" ms")
    assert page.locator("#diff .added, #diff .removed").count()

    page.keyboard.press("3")
    assert page.locator("#graph .loop").count()
    assert page.locator("#graph .node.cold").count()

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light


def test_a_long_function_from_bitcode(visit, tmp_path):
    steps = [f"  %v{i + 1} = udiv i32 %x, %v{i}" for i in range(5000)]
    text = "\n".join(["define i32 @long(i32 %x, i32 %v0) {", *steps, "  ret i32 %v5000", "}"])
    (tmp_path / "long.bc").write_bytes(run_tool("llvm-as-19", "-o", "-", stdin=text.encode()))
    assert main(["explain", str(tmp_path / "long.bc"), "-o", str(tmp_path / "long.html")]) == 0
    page = visit(tmp_path / "long.html")
    page.locator("#source .row", has_text="ret i32").click()
    assert page.locator("#asm .chosen").last.text_content().strip() == "ret"


@jitney.jit
def halve(x):
    return x / 2


def test_a_notebook_gets_the_page(visit, tmp_path):
    halve(3.0)
    (tmp_path / "cell.html").write_text(halve.explain()._repr_html_(), "utf-8")
    assert (
        "return x / 2"
        in visit(tmp_path / "cell.html").frame_locator("iframe").locator("#source").inner_text()
    )


def test_an_unknown_function_is_answered_with_the_closest(tmp_path, capsys):
    (tmp_path / "m.ll").write_text(MODULE)
    assert main(["explain", f"{tmp_path}/m.ll:twise", "-o", str(tmp_path / "out.html")]) == 1
    assert "the closest are twice" in capsys.readouterr().err
    assert not (tmp_path / "out.html").exists()


def test_closures_of_one_name_and_a_script_with_flags(tmp_path):
    (tmp_path / "adders.py").write_text(ADDERS)
    page = run_jitney("explain", tmp_path / "adders.py", "-o", "-", "--", "-2.5").stdout
    assert b"add(int) -> int" in page and b"add(int) -> float" in page


def test_a_function_that_the_script_never_calls(script):
    result = run_jitney("explain", f"{script}:idle")
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"never calls idle" in result.stderr
