"""The command, and the files that it writes."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import Error, sync_playwright

from course.problems import SETS, edition, pages, seeds
from course.problems.command import main
from course.problems.questions import CALCULATION, Mistake, Number, Part, Question
from scripts import ROOT
from tests.course.problems.printed_paper import Paper, numbers

SEED = "3f9c-07ab-5e21-d4c8-9b60-1a7e-f235-8c4d"


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def words(path):
    page = path.read_text("utf-8").partition("<script>")[0]
    return BeautifulSoup(page, "html.parser").main


def seed_in(folder):
    (seed,) = {words(key).code.text for key in (folder / "instructors").iterdir()}
    return seed


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return edition.write(edition.build(seeds.read(SEED)), tmp_path_factory.mktemp("sets"))


def test_each_run_has_a_new_long_seed_that_is_only_in_the_keys(tmp_path, capsys):
    main(["--out", str(tmp_path)])
    main(["--out", str(tmp_path)])
    said = capsys.readouterr()
    assert not said.err and "methods of solution are public" in said.out
    first, second = tmp_path.iterdir()
    assert seed_in(first) != seed_in(second)
    for made in first, second:
        seed = seed_in(made)
        assert re.fullmatch("([0-9a-f]{4}-){7}[0-9a-f]{4}", seed) and made.name in said.out
        public = [said.out, *map(str, made.rglob("*"))]
        public += [content.decode() for content in files(made / "students").values()]
        for piece in seed[:14], seed[-14:], seeds.read(seed)[:12]:
            assert not any(piece in text for text in public)


def test_a_sheet_holds_every_given_and_nothing_of_the_key(folder):
    for problems in SETS:
        sheet = words(folder / "students" / f"{problems.stem}.html")
        key = words(folder / "instructors" / f"{problems.stem}_key.html")
        assert folder.name in sheet.text and folder.name in key.text
        assert "methods of solution are public" in key.text
        assert not sheet.select(".solution") and "$" not in key.text and "**" not in key.text
        questions = problems.questions(seeds.read(SEED))
        for question, asked, solved in zip(
            questions, sheet("section"), key("section"), strict=True
        ):
            for part, solution in zip(question.parts, solved.select(".solution"), strict=True):
                shown = [strong.text for strong in solution.extract().select("li strong")]
                assert shown == [a.shown.replace("'", "’") for a in part.answers]
            assert asked.text.split() == solved.text.split()
            for label in asked.select("h2, .about, .ask em"):
                label.decompose()
            assert numbers(asked.get_text(" ")) == numbers(Paper(question).sheet)
            if question.data:
                assert (folder / "students" / question.data.name).read_text() == question.data.text


def test_markup_in_a_question_stays_text():
    text = "<i>A & B's</i>"
    part = Part(CALCULATION, text, text, [Number(text, 1, slip=(text, 2))], [text], [Mistake(text)])
    page = pages.key(SETS[0], [Question(text, 1, f"{text} $a<b$", [part])], "label", "seed")
    shown = BeautifulSoup(page.partition("<script>")[0], "html.parser").section
    assert not shown.find(["i", "b"]) and shown.text.count("<i>A & B") == 9


@pytest.mark.parametrize("typed", [[SEED], [f" {SEED.upper()}\n"], SEED.split("-")])
def test_a_pasted_seed_gives_the_same_bytes(typed, folder, tmp_path, capsys):
    main(["--seed", *typed, "--out", str(tmp_path)])
    assert files(tmp_path / folder.name) == files(folder)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("typed", "warns"), [(SEED[:-1] + "e", False), (SEED[:-1], True), ("1", True)]
)
def test_another_seed_has_another_label_and_a_short_one_warns(
    typed, warns, folder, tmp_path, capsys
):
    main(["--seed", typed, "--out", str(tmp_path)])
    (made,) = tmp_path.iterdir()
    assert made.name != folder.name and seed_in(made) == typed
    assert ("could guess it" in capsys.readouterr().err) == warns


@pytest.mark.parametrize("given", [["--seed", f"{SEED}."], ["--seed", " "], [SEED]])
def test_a_seed_that_cannot_be_read_is_refused_and_not_shown(given, tmp_path, capsys):
    with pytest.raises(SystemExit) as refusal:
        main([*given, "--out", str(tmp_path)])
    said = f"{refusal.value} {capsys.readouterr()}"
    assert "seed" in said and SEED[:9] not in said
    assert not files(tmp_path)


def test_a_rerun_restores_what_is_missing_and_never_overwrites(folder, tmp_path):
    copy = Path(shutil.copytree(folder, tmp_path / folder.name))
    again = ["--seed", SEED, "--out", str(tmp_path)]
    sheet = copy / "students" / "1_measure.html"
    sheet.unlink()
    main(again)
    assert files(copy) == files(folder)
    sheet.write_text("my own wording")
    with pytest.raises(SystemExit, match=r"1_measure\.html differs"):
        main(again)
    assert sheet.read_text() == "my own wording"


def test_an_out_that_is_a_file_gets_a_plain_error(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(SystemExit, match="Could not write"):
        main(["--out", str(tmp_path / "taken")])


def test_the_label_changes_with_the_questions(folder, monkeypatch):
    monkeypatch.setattr(edition, "SETS", SETS[:1])
    assert edition.build(seeds.read(SEED)).label != folder.name


def test_make_passes_the_seed_on_without_showing_it(folder, tmp_path, make):
    out, typed = tmp_path / "Ann's class", SEED.replace("-", " ")
    command = [*make, "problems", f"SEED={typed}", f"OUT={out}"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert typed[:9] not in run.stdout + run.stderr
    assert files(out / folder.name) == files(folder)


def test_the_keys_draw_their_maths_offline_and_fit_a_phone(folder, do_without):
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            do_without("chromium")
        page, asked = browser.new_page(viewport={"width": 360, "height": 740}), []
        page.on("request", lambda request: asked.append(request.url))
        keys = sorted((folder / "instructors").iterdir())
        for key in keys:
            page.goto(key.as_uri())
            page.evaluate("MathJax.startup.promise.then(() => null)")
            assert page.locator("mjx-container").count() == page.locator(".math").count() > 0
            assert not page.locator("[data-mml-node=merror], mjx-container [fill=red]").count()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, key.name
        browser.close()
    assert asked == [key.as_uri() for key in keys]
