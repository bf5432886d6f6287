"""What students are given, and what they are not."""

import json
import re
import shutil
import subprocess
import zipfile
from functools import cache
from itertools import pairwise
from urllib.parse import urlsplit

import nbformat
import pytest

from scripts import ROOT
from scripts.authoring import myst
from scripts.grading.build_course import collect
from scripts.grading.build_labs import build_wheel
from scripts.grading.lab_sources import (
    LABS,
    as_handed_out,
    cells,
    files_of,
    prompts,
    read_built,
    tasks,
)
from tests.course.labs.solved_labs import check

DECKS = [deck.stem for deck in ROOT.glob("course/slides/*.md")]


@pytest.mark.parametrize("lab", LABS)
def test_an_unanswered_task_says_what_to_do(built, lab, feedback):
    handed_out = read_built(built, "students", lab).cells
    gaps = [(a, b) for a, b in pairwise(handed_out) if b.source.startswith("grader.check")]
    assert len(gaps) == 6
    for answer, check_cell in gaps:
        question, names = check_cell.source.split('"')[1], {}
        assert "not defined yet" in check(built, "students", lab, question, names).summary()
        exec(answer.source, names)
        assert "returns nothing yet" in check(built, "students", lab, question, names).summary()


@pytest.mark.parametrize("lab", LABS)
def test_students_can_type_wherever_they_are_asked_to(built, lab):
    handed_out = read_built(built, "students", lab).cells
    blanks = [c for c in handed_out if c.source.endswith("...") or c.source.startswith("_Type y")]
    assert [cell.metadata.get("editable", True) for cell in blanks] == [True] * 9


@pytest.mark.parametrize("lab", LABS)
def test_the_checks_are_ascii(lab):
    """Otter writes and reads them in the machine's own encoding, which on Windows is not UTF-8."""
    checks = [cell.source for cell in cells(LABS[lab]) if cell.kind == "check"]
    assert checks and [source for source in checks if not source.isascii()] == []


def test_copying_the_expected_values_earns_only_the_visible_mark(built, feedback):
    names = {"mean_cost": lambda refused, y: 1.8571 if len(y) == 7 else 0}
    assert check(built, "students", "lab1_regularization", "q6_cost", names).passed_all
    assert check(built, "solutions", "lab1_regularization", "q6_cost", names).score == 1


@pytest.mark.parametrize("lab", LABS)
def test_the_preview_is_what_students_get(built, lab):
    def words(found):
        return re.sub(r"<!--.*?-->", "", " ".join(cell.source for cell in found)).split()

    assert words(as_handed_out(LABS[lab])) == words(read_built(built, "students", lab).cells)


@pytest.mark.parametrize("lab", LABS)
def test_a_lab_has_ninety_minutes_and_ends_in_a_judgement(lab):
    minutes = re.findall(r"^## Part .*\((\d+) minutes\)", LABS[lab].read_text("utf-8"), re.M)
    assert sum(map(int, minutes)) == 90
    assert list(tasks(lab)) == sorted(tasks(lab)) and list(prompts(lab))[2:] == ["judgement"]


@pytest.fixture(scope="module")
def course(built, tmp_path_factory):
    build = tmp_path_factory.mktemp("build")
    shutil.copytree(built, build / "labs")
    build_wheel(build / "labs" / "package")
    (build / "slides").mkdir()
    for deck in DECKS:
        (build / "slides" / f"{deck}.html").write_text("a deck")
    return collect(build)


def test_the_course_holds_every_part(course):
    students = course / "students"
    for lab in LABS:
        assert (students / "labs" / lab / f"{lab}.ipynb").exists()
        assert (course / "instructors" / "solutions" / lab / f"{lab}.ipynb").exists()
        assert (course / "instructors" / "autograders" / f"{lab}.zip").exists()
        assert f"{lab}/{lab}.ipynb" in (students / "README.md").read_text("utf-8")
    assert (students / "slides" / "measure.html").read_text() == "a deck"
    pages = {page.stem for page in ROOT.glob("book/*.md")}
    assert {path.stem for path in course.glob("instructors/chapters/*")} == pages
    assert {path.stem for path in students.glob("chapters/*")} == pages - {"instructors"}


def links_in(path):
    """The words and the address of each link to a file."""
    cells = nbformat.read(path, as_version=4).cells if path.suffix == ".ipynb" else []
    texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
    for text in texts or [path.read_text("utf-8")]:
        for link in (span for span in myst.spans(text) if span.kind == "link"):
            address = urlsplit(link.target)
            if address.path and not address.scheme:
                yield link.words, (path.parent / address.path).resolve(), address.fragment


@cache
def cells_by_id(notebook):
    return {
        cell["id"]: "".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]
    }


def test_every_link_opens_a_file_that_its_reader_has(course):
    students = (course / "students").resolve()
    for page in [*course.rglob("*.ipynb"), *course.rglob("*.md")]:
        for _, target, fragment in links_in(page):
            assert target.is_file(), (page, target)
            assert target.is_relative_to(students) or not page.resolve().is_relative_to(students)
            if fragment.startswith("cell-id="):
                assert fragment.removeprefix("cell-id=") in cells_by_id(target), (page, fragment)


@pytest.mark.parametrize("who", ["students", "instructors"])
def test_the_plan_links_each_exercise_itself_and_each_lab_and_deck(course, who):
    links = list(links_in(course / who / "chapters" / "plans.ipynb"))
    exercises = [link for link in links if re.match("Reason:|Code:|Judge:", link[0])]
    assert len({link[1:] for link in exercises}) == 3 * len(list(ROOT.glob("book/[0-9]*.md")))
    for title, chapter, fragment in exercises:
        heading = cells_by_id(chapter)[fragment.removeprefix("cell-id=")].splitlines()[0]
        assert re.fullmatch(rf"### Exercise [\d.]+ \({re.escape(title)}\)", heading)
    assert {target.stem for _, target, _ in links} >= {*LABS, *DECKS} - {"index"}


def test_the_students_readme_mentions_all_that_the_plan_sets(course):
    readme = (course / "students" / "README.md").read_text("utf-8")
    for words in "plans.ipynb", "project.ipynb", "## Problem sets", "slides outside JupyterLab":
        assert words in readme


def test_making_the_course_again_keeps_marks_that_lie_in_it(course):
    (course / "instructors" / "marks.csv").write_text("mine")
    collect(course.parent)
    assert (course / "instructors" / "marks.csv").read_text() == "mine"


def test_a_course_without_slides_is_refused(tmp_path):
    (tmp_path / "labs" / "students").mkdir(parents=True)
    with pytest.raises(SystemExit, match="slides is missing"):
        collect(tmp_path)


def test_make_clean_takes_what_was_built_and_leaves_marks(make, tmp_path):
    marks = ["grades/notes.txt", "grades/a.csv", "b.CSV", "course/c.csv.1.bak", "course/d.xlsx"]
    for name in [*marks, "html/book/index.html", ".doctrees/x", "course/README.md"]:
        (tmp_path / "_build" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "_build" / name).touch()
    subprocess.run([*make, "-f", ROOT / "Makefile", "clean"], cwd=tmp_path, check=True)
    left = {path.relative_to(tmp_path / "_build").as_posix() for path in tmp_path.glob("*/**/*")}
    assert left == {*marks, "grades", "course"}


def everything_in(folder):
    texts = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                texts += [
                    archive.read(name).decode(errors="replace") for name in archive.namelist()
                ]
        elif path.suffix == ".ipynb":
            texts += [cell.source for cell in nbformat.read(path, as_version=4).cells]
        else:
            texts.append(path.read_text("utf-8"))
    return "\n".join(texts)


def test_no_answer_reaches_the_students(course):
    secrets = {"Model answer", "BEGIN SOLUTION"}
    secrets |= {"course/labs/", "labs' solutions", "instructors.ipynb"}  # the way to them
    for source in LABS.values():
        text = source.read_text("utf-8")
        blocks = re.findall(r"# BEGIN SOLUTION\n(.*?)# END SOLUTION", text, flags=re.DOTALL)
        hidden = re.findall(r"# HIDDEN\ndef (\w+)", text)
        assert (len(blocks), len(hidden)) == (9, 6)  # six tasks, two questions and the judgement
        lines = {line.strip() for block in blocks for line in block.splitlines()}
        secrets |= {line for line in lines if len(line) > 30} | set(hidden)

    for_students, for_instructors = (everything_in(course / w) for w in ("students", "instructors"))
    assert {secret for secret in secrets if secret in for_students} == set()
    assert {secret for secret in secrets if secret not in for_instructors} == set()


def test_hidden_files_beside_a_labs_data_are_not_handed_out(tmp_path, monkeypatch):
    monkeypatch.setitem(LABS, "made_up", tmp_path / "made_up.md")
    (tmp_path / "made_up" / ".ipynb_checkpoints").mkdir(parents=True)
    for name in ("rows.csv", ".DS_Store"):
        (tmp_path / "made_up" / name).touch()
    assert [file.name for file in files_of("made_up")] == ["feedback.py", "rows.csv"]
