"""JupyterLab in the browser: `make lab` and a download for a reader, and `make edit`."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread

import pytest
from playwright.sync_api import expect

from scripts.authoring import pairs

MYST = "jupyterlab-myst"
SLOW = 180_000  # milliseconds: long enough for a whole chapter on a busy machine

# JupyterLab adds cells in its idle moments, which on a busy machine can come after a whole run. The
# MyST extension then draws all the prose afresh, and that shuts any fold that has been opened.
ALL_DRAWN = """() => jupyterapp.shell.currentWidget.content.widgets.every(cell =>
    cell.isAttached && cell.node.querySelector(
        cell.model.type == "markdown" ? ".myst, .jp-MarkdownOutput" : ".jp-InputPrompt"))"""


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "checkout"
    # Otherwise `scripts` would come from the real checkout, and write its my-chapters there.
    monkeypatch.setenv("PYTHONPATH", str(root), prepend=os.pathsep)
    for name in ("book", "notebooks", "scripts"):  # in this order, the notebooks are the newer
        shutil.copytree(pairs.ROOT / name, root / name, copy_function=shutil.copy)
    for name in ("Makefile", "pyproject.toml", "_config.yml"):
        shutil.copy(pairs.ROOT / name, root)
    return root


@contextmanager
def serving(command, folder, home):
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(home), "JUPYTER_DATA_DIR": str(home)}
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=folder, env=env, **options) as server:
        drain = Thread(target=server.stderr.read)
        lines = (re.search(r"(http://127\.0\.0\.1:\d+)/.*(\?token=\w+)", x) for x in server.stderr)
        try:
            address = next(filter(None, lines)).groups()
            drain.start()
            yield address
        finally:
            os.killpg(server.pid, signal.SIGTERM)
        drain.join()


@pytest.fixture
def start(browser, tmp_path):
    """Run a command that starts JupyterLab, and give a tab that is open at a file."""
    home = tmp_path / "home"
    (home / "labconfig").mkdir(parents=True)
    (home / "jupyter_server_config.py").write_text(
        "c.ServerApp.allow_root = True\nc.LabApp.open_browser = False\n"
        "c.LabApp.expose_app_in_browser = True\n"
    )

    def tab(command, folder, file, without=""):
        settings = {"disabledExtensions": {without: True} if without else {}}
        (home / "labconfig/page_config.json").write_text(json.dumps(settings))
        host, token = stack.enter_context(serving(command, folder, home))
        # Tall, because JupyterLab draws only the cells that are in view.
        context = stack.enter_context(browser.new_context(viewport={"width": 1000, "height": 9000}))
        context.set_default_timeout(SLOW)
        page = context.new_page()
        page.goto(f"{host}/lab/tree/{file}{token}")
        wait_until_open(page, file.split("/")[-1])
        return page

    with ExitStack() as stack:
        yield tab


def wait_until_open(lab, name):
    lab.locator(".lm-mod-current.lm-TabBar-tab", has_text=name).wait_for()
    lab.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    lab.wait_for_function(ALL_DRAWN, polling=200)
    lab.evaluate("new Promise(done => requestIdleCallback(() => done()))")


def notebook(lab):
    return lab.locator(".jp-Notebook:visible")


def follow(lab, name):
    # A link works once JupyterLab has pointed it at /files/.
    notebook(lab).locator(f"a[href*='/files/'][href*='{name}']").first.click()
    wait_until_open(lab, name)


def choose(lab, menu, command):
    lab.locator(".lm-MenuBar-itemLabel", has_text=menu).click()
    lab.locator(f".lm-Menu [data-command='{command}']").click()


def run_all(lab):
    choose(lab, "Run", "runmenu:run-all")
    running = notebook(lab).locator(".jp-InputPrompt", has_text="*")
    running.first.wait_for(state="attached")
    expect(running).to_have_count(0, timeout=SLOW)
    expect(notebook(lab).locator("[data-mime-type$='jupyter.stderr']")).to_have_count(0)


def save(lab):
    unsaved = lab.locator(".lm-TabBar-tab.lm-mod-current.jp-mod-dirty")
    expect(unsaved).to_have_count(1)
    # A late change can leave the notebook unsaved again, and an autosave takes two minutes to come.
    for _ in range(6):
        lab.keyboard.press("ControlOrMeta+s")
        with suppress(AssertionError):
            expect(unsaved).to_have_count(0, timeout=10_000)
            return
    pytest.fail("The notebook was never saved.")


def answer_a_question(lab):
    option = notebook(lab).locator("details", has_text="Not quite.").first
    reply = option.get_by_text("Not quite.")
    expect(reply).to_be_hidden()
    option.locator("summary").click()
    expect(reply).to_be_visible()


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {p: p.read_bytes() for p in files if not {"my-chapters", "__pycache__"} & {*p.parts}}


def test_a_reader_browses_experiments_saves_and_gets_the_original_back(start, make, checkout):
    tracked = contents(checkout)
    lab = start([*make, "lab"], checkout, "index.ipynb")
    for name, words in [
        ("api.ipynb", "largest decision gap that you will accept"),
        ("glossary.ipynb", "The share of a group whose outcome is positive"),
        ("06_calibration_by_group.ipynb", "A judge has two defendants"),
    ]:
        lab.locator(".lm-TabBar-tab", has_text="index.ipynb").click()
        follow(lab, name)
        # Not the visible text: a link to a term scrolls, and cells out of view then have none.
        drawn = notebook(lab).locator(".jp-MarkdownOutput, .jp-OutputArea-output")
        expect(drawn.filter(has_text=words)).not_to_have_count(0)
        raw = re.compile("<!--|```|unknown directive", re.IGNORECASE)
        expect(drawn.filter(has_text=raw)).to_have_count(0)
    expect(lab.locator(".myst, .jp-Dialog, .lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)

    answer_a_question(lab)

    copy = checkout / "my-chapters/06_calibration_by_group.ipynb"
    original = copy.read_bytes()
    notebook(lab).locator(".cm-line", has_text="N_BINS = 5").click()
    for key in ("End", "Backspace", "1", "0"):
        lab.keyboard.press(key)
    run_all(lab)
    save(lab)
    edited = copy.read_bytes()
    assert b"N_BINS = 10" in edited != original

    subprocess.run([*make, "clean", "restore", "CHAPTER=6"], cwd=checkout, check=True)
    assert copy.read_bytes() == original
    assert copy.with_stem(f"{copy.stem}_edited_1").read_bytes() == edited
    assert contents(checkout) == tracked


# With the MyST extension in so tall a window, Firefox is too slow for Playwright's clicks to land.
@pytest.mark.parametrize(
    ("browser", "without"),
    [
        ("chromium", ""),
        ("chromium", MYST),
        pytest.param("firefox", MYST, marks=pytest.mark.firefox),
    ],
    indirect=["browser"],
)
def test_a_download_hides_its_solutions_and_its_slider_takes_the_arrows(
    start, site, tmp_path, without
):
    name, folder = "02_price_on_the_gap.ipynb", tmp_path / "Downloads"
    folder.mkdir()
    shutil.copy(site / "_sources/book" / name, folder)
    lab = start([sys.executable, "-m", "jupyterlab"], folder, name, without)
    run_all(lab)

    notebook(lab).get_by_role("slider").click(position={"x": 3, "y": 5})
    lab.keyboard.press("ArrowRight")
    expect(notebook(lab).locator(".vega-embed text").first).to_have_text("λ = 1")
    save(lab)  # with the focus still on the slider

    def on_show(words):
        return notebook(lab).get_by_text(words).filter(visible=True)

    answer_a_question(lab)
    on_show("Solution to Exercise 2.2").hover()
    expect(on_show(re.compile(r"Halving the step|for step_size in|step 0\.25:"))).to_have_count(0)
    on_show("Solution to Exercise 2.2").click()
    expect(on_show("for step_size in")).to_have_count(1)
    expect(on_show("We would advise against it")).to_have_count(0)


def test_a_link_in_the_plan_opens_its_exercise(start, make, checkout):
    lab = start([*make, "lab"], checkout, "plans.ipynb")
    notebook(lab).locator("a[href*='/files/']", has_text="We never collect it").click()
    wait_until_open(lab, "04_dropping_the_column.ipynb")
    heading = notebook(lab).locator(".jp-mod-active h3", has_text="Exercise 4.3")
    expect(heading).to_be_in_viewport(timeout=SLOW)


def test_the_switches_of_chapter_17_work_in_a_notebook(start, site, tmp_path):
    name, folder = "17_comparing_like_with_like.ipynb", tmp_path / "Downloads"
    folder.mkdir()
    shutil.copy(site / "_sources/book" / name, folder)
    lab = start([sys.executable, "-m", "jupyterlab"], folder, name, MYST)
    run_all(lab)
    lab.evaluate("""() => {
        const book = jupyterapp.shell.currentWidget.content;
        const draws = cell => cell.model.sharedModel.source.includes("control_explorer(");
        return book.scrollToCell(book.widgets.find(draws));
    }""")
    notebook(lab).get_by_role("checkbox", name="Lender's own judgement").check()
    expect(notebook(lab).locator(".vega-embed svg")).to_contain_text("Your controls: 8.9")
    save(lab)


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # it uses MyST too
def test_an_author_saves_both_files_of_a_pair(start, make, checkout):
    lab = start([*make, "edit"], checkout, "book/index.md")
    follow(lab, "instructors.md")  # a page without code must not ask for a kernel
    expect(lab.locator(".jp-Dialog")).to_have_count(0)
    lab.locator(".lm-TabBar-tab", has_text="index.md").click()
    follow(lab, "07_calibration_or_equal_errors.md")
    notebook(lab).locator(".book-table").first.wait_for()  # stored outputs show before any run
    notebook(lab).locator(".cm-line", has_text="import numpy as np").click()
    lab.keyboard.press("End")
    lab.keyboard.type("  # mine")
    save(lab)
    for file in ("book/{}.md", "notebooks/{}.ipynb"):
        assert b"# mine" in (checkout / file.format("07_calibration_or_equal_errors")).read_bytes()
