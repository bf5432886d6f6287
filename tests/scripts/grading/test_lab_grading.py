"""Grade folders of submissions as an instructor would.

A test starts Otter and a real kernel, unless it is only about the rules and asks for ``no_kernel``.
"""

import codecs
import contextlib
import csv
import subprocess
import time

import nbformat
import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from scripts.grading import grade
from scripts.grading.lab_sources import LABS, prompts, read_built, tasks
from scripts.grading.written_answers import written
from tests.course.labs.bank import answers

LAB = "lab1_regularization"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "hand in").mkdir()
    return tmp_path / "hand in"


def read(built, who, lab=LAB):
    return read_built(built, who, lab)


def only(built, *sources):
    """A lab notebook that holds just these cells."""
    notebook = read(built, "students")
    notebook.cells = [new_code_cell(source) for source in sources]
    return notebook


def marks(lab, folder, *options):
    out = folder.parent / "marks.csv"
    grade.main([lab, str(folder), "--out", str(out), *options])
    assert out.read_bytes().startswith(codecs.BOM_UTF8)
    with out.open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def place_of(notebook, question):
    """Where a task's own cell is."""
    return [cell.source for cell in notebook.cells].index(f'grader.check("{question}")') - 1


def filled_in(built, lab=LAB, **typed):
    """The students' notebook with every task answered: by ``typed``, or else by the solution."""
    notebook = read(built, "students", lab)
    for question, solution in tasks(lab).items():
        notebook.cells[place_of(notebook, question)].source = typed.get(question, solution)
    return notebook


@pytest.mark.parametrize("lab", LABS)
@pytest.mark.usefixtures("no_kernel")
def test_one_mistake_costs_one_task_and_other_right_answers_nothing(built, folder, lab):
    typed = {q: answers(lab)[q][0].written_into(solution) for q, solution in tasks(lab).items()}
    first = next(iter(tasks(lab)))
    mistake = next(answer for answer in answers(lab)[first] if answer.advice)
    typed[first] = mistake.written_into(tasks(lab)[first])
    nbformat.write(filled_in(built, lab, **typed), folder / "mine.ipynb")

    row = marks(lab, folder)["mine.ipynb"]
    assert (row["total"], row["possible"], row[first], row["written"]) == ("10", "12", "0", "")
    assert row["reasons"].startswith(f"{first}, visible check") and mistake.advice in row["reasons"]


@pytest.mark.usefixtures("no_kernel")
def test_a_task_is_not_marked_down_for_an_earlier_one(built, folder):
    lab = "lab3_calibration"
    blank, some = read(built, "students", lab), read(built, "students", lab)
    some.cells[place_of(some, "q2_ece")].source = tasks(lab)["q2_ece"]  # it calls Task 1
    mistaken = tasks(lab)["q3_noise_floor"].replace("< p", "> p")
    some.cells[place_of(some, "q3_noise_floor")].source = mistaken
    nbformat.write(blank, folder / "blank.ipynb")
    nbformat.write(some, folder / "some.ipynb")

    rows = marks(lab, folder)
    assert (rows["blank.ipynb"]["total"], rows["blank.ipynb"]["written"]) == ("0", "")
    assert (rows["some.ipynb"]["total"], rows["some.ipynb"]["q2_ece"]) == ("2", "2")
    assert "q2_ece: it fails only because an earlier task does" in rows["some.ipynb"]["note"]
    assert "The comparison is reversed" in rows["some.ipynb"]["reasons"]


@pytest.mark.usefixtures("no_kernel")
def test_the_sheet_names_a_slip_that_is_found_in_the_code_as_the_student_typed_it(built, folder):
    lab = "lab3_calibration"
    for name, share in [("a", "(y == 0 & offered)"), ("b", "((y & offered) == 0)")]:
        typed = f"%%time\nx = 1\ndef error_rates(y, offered):\n    return {share}.mean(), 0, 0"
        nbformat.write(filled_in(built, lab, q5_rates=typed), folder / f"{name}.ipynb")
    rows = marks(lab, folder)
    assert ["put brackets" in row["reasons"] for row in rows.values()] == [True, False]


def test_right_functions_get_their_marks_in_an_untidy_notebook(built, folder):
    solutions, untouched = tasks(LAB), read(built, "students")
    notebook = filled_in(built)

    def move(question, by):
        place = place_of(notebook, question)
        notebook.cells[place].source = untouched.cells[place_of(untouched, question)].source
        notebook.cells.insert(place + by, new_code_cell(solutions[question]))

    move("q6_cost", 2)  # below its check
    move("q4_bootstrap", 0)  # above the gap, which then replaces it
    setup = next(cell for cell in notebook.cells if cell.cell_type == "code")
    installed = folder.parent / "installed"
    setup.source = (
        f"if True:\n  !echo pip install x > {installed}\nimport not_seaborn\n{setup.source}"
    )
    notebook.cells.insert(2, new_code_cell("import os\nos.chdir('..')\nexit()"))
    place = place_of(notebook, "q2_objective")
    notebook.cells[place].source = f"%%time\nimport absent\n{solutions['q2_objective']}"
    # A constant that the function reads, and that is changed after its check.
    place = place_of(notebook, "q5_out_of_fold")
    uses_it = solutions["q5_out_of_fold"].replace("[:, 1]", "[:, SET['column']]")
    notebook.cells[place].source = f"SET = {{'column': 1}}\n{uses_it}"
    notebook.cells[place + 1].source = f"print({notebook.cells[place + 1].source})"
    notebook.cells.append(new_code_cell("SET['column'] = 0"))
    del notebook.metadata["otter"]  # as when the cells are pasted into a new notebook
    notebook.cells += map(
        new_code_cell,
        ["gaps = [1, 2]", "def gradient(*_): return 0", "def (", "grader.export()", "%reset -f"],
    )
    nbformat.write(notebook, folder / "untidy.ipynb")

    row = marks("lab1", folder)["untidy.ipynb"]
    assert (row["status"], row["total"], row["reasons"]) == ("graded with errors", "12", "")
    assert "(at: import not_seaborn)" in row["note"] and "SyntaxError" in row["note"]
    assert "q3_gradient: marked as it stood before a later cell" in row["note"]
    assert not installed.exists()


def answer_cells(notebook):
    return [n for n, cell in enumerate(notebook.cells) if cell.source.startswith("_Type your")]


@pytest.mark.parametrize("lab", LABS)
def test_each_written_answer_has_its_own_column(built, lab):
    original, notebook = read(built, "students", lab), read(built, "students", lab)
    first, second, _ = answer_cells(notebook)
    notebook.cells[second].source += "\n\nBelow the prompt."
    notebook.cells.insert(second + 1, new_code_cell("# and in a comment"))
    del notebook.cells[first - 1 : first + 1]  # a whole question
    notebook.cells.append(new_markdown_cell("A stray note."))

    found = written(notebook, original, prompts(lab))
    assert list(found) == ["written", *(f"written_{name}" for name in prompts(lab))]
    assert list(found.values())[1:] == ["", "Below the prompt.\n\n# and in a comment", ""]
    assert found["written"].endswith("Below the prompt.\n\n# and in a comment\n\nA stray note.")


def test_a_written_answer_is_told_from_what_lies_around_it(built):
    original, notebook = read(built, "students"), read(built, "students")
    first, second, third = answer_cells(notebook)
    notebook.cells[third - 1].source = "<!-- BEGIN QUESTION -->\nTyped over the prompt."
    notebook.cells[second] = new_code_cell("scratch = 1")
    notebook.cells[first] = new_code_cell("The slope isn't zero, so it has not arrived.")
    del notebook.cells[first + 1]  # the mark that ends the question
    notebook.cells.insert(first + 4, new_markdown_cell("About a later task."))

    assert list(written(notebook, original, prompts(LAB)).values())[1:] == [
        "The slope isn't zero, so it has not arrived.",
        "",
        "Typed over the prompt.",
    ]


@pytest.mark.usefixtures("no_kernel")
def test_grading_again_runs_only_what_is_new_and_keeps_typed_marks(built, folder, capsys):
    notebook = only(built, tasks(LAB)["q6_cost"])
    nbformat.write(notebook, folder / "early.ipynb")
    command = ["lab1", str(folder), "--out", str(folder)]  # a folder, and that of the submissions
    grade.main(command)
    assert "judgement is empty" in capsys.readouterr().out
    sheet = folder / f"{LAB}-hand in.csv"
    header, rest = sheet.read_text("utf-8-sig").split("\n", 1)
    sheet.write_text(f"{header},mine\n{rest.rstrip()},7.5\n", "utf-8")
    (folder / "a late.txt").touch()

    for _ in range(2):
        grade.main(command)
        assert "'early.ipynb': graded already" in capsys.readouterr().out
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["file"], row["total"], row["mine"]) for row in csv.DictReader(file)]
    assert rows == [("early.ipynb", "2", "7.5"), ("a late.txt", "", "")]
    assert len(list(folder.glob("*.bak"))) == 1


def test_every_awkward_submission_gets_a_row(built, folder):
    answer = (
        "def mean_cost(r, y): return sum(5 * b * ~a + a * (1 - b) for a, b in zip(r, y)) / len(y)"
    )
    partial = only(built, "1 / 0", "input()", answer)
    partial.cells.append(new_markdown_cell('=1+1, "café"\nand more'))
    partial.metadata.kernelspec.name = "a-kernel-on-my-laptop"
    (folder / "Zoë Ng 李").mkdir()
    as_windows_saves_it = nbformat.writes(partial).replace("\n", "\r\n").encode("utf-8-sig")
    (folder / "Zoë Ng 李" / "my lab.IPYNB").write_bytes(as_windows_saves_it)
    nbformat.write(only(built, "import os; os._exit(1)"), folder / "crash.ipynb")
    nbformat.write(read(built, "students", "lab3_calibration"), folder / "=2+3.ipynb")
    nbformat.write(nbformat.v4.new_notebook(), folder / "fresh.ipynb")
    (folder / "cut.ipynb").write_text(nbformat.writes(partial)[:200])
    (folder / "empty.ipynb").touch()
    (folder / "list.ipynb").write_text("[]")
    (folder / "lab.pdf").write_bytes(b"%PDF")
    (folder / "sent nothing" / ".ipynb_checkpoints").mkdir(parents=True)
    (folder / ".DS_Store").touch()

    rows = marks("lab1", folder)
    assert {name: row["status"] for name, row in rows.items()} == {
        "Zoë Ng 李/my lab.IPYNB": "graded with errors",
        "crash.ipynb": "crashed",
        "'=2+3.ipynb": "wrong lab",
        "fresh.ipynb": "wrong lab",
        "cut.ipynb": "unreadable",
        "empty.ipynb": "unreadable",
        "list.ipynb": "unreadable",
        "lab.pdf": "not a notebook",
        "sent nothing": "not a notebook",
    }
    graded = rows.pop("Zoë Ng 李/my lab.IPYNB")
    assert (graded["total"], graded["q6_cost"]) == ("2", "2")
    assert "Cells that raised: 2. The first: ZeroDivisionError" in graded["note"]
    assert graded["reasons"].startswith("q1_gaps, visible check: Your function is not defined")
    assert graded["written"] == '\'=1+1, "café"\nand more'
    assert rows["crash.ipynb"]["note"].endswith("at: os._exit(1)")
    assert "lab3_calibration" in rows["'=2+3.ipynb"]["note"]
    assert all(row["total"] == "" and row["note"] for row in rows.values())


def test_an_endless_notebook_is_stopped_with_its_kernel(built, folder, monkeypatch):
    pid_file = folder.parent / "pid"
    announce = f"import os, pathlib; pathlib.Path({str(pid_file)!r}).write_text(str(os.getpid()))"
    nbformat.write(
        only(built, f"while True:\n    {announce}\n    while True: pass"),
        folder / "a endless.ipynb",
    )
    (folder / "b next.txt").touch()
    communicate = subprocess.Popen.communicate

    def start_the_clock_once_it_loops(process, timeout=None):
        while timeout and not pid_file.exists() and process.poll() is None:
            time.sleep(0.1)
        return communicate(process, timeout=timeout)

    # A slow machine could otherwise run out of time before there is a kernel to stop.
    monkeypatch.setattr(subprocess.Popen, "communicate", start_the_clock_once_it_loops)
    rows = marks("lab1", folder, "--timeout", "1")

    assert [row["status"] for row in rows.values()] == ["timed out", "not a notebook"]
    assert rows["a endless.ipynb"]["note"].endswith("at: while True:")
    with contextlib.suppress(psutil.NoSuchProcess):
        kernel = psutil.Process(int(pid_file.read_text()))
        psutil.wait_procs([kernel], timeout=2)
        assert kernel.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("lab", "where", "message"),
    [
        ("lab9", "{}", "invalid choice"),
        ("lab1", "{}/missing", "must be a folder"),
        ("lab1", "", "must be a folder"),
        ("lab1", "{}", "is empty"),
    ],
)
def test_a_bad_command_names_its_fault(folder, capsys, lab, where, message):
    with pytest.raises(SystemExit):
        grade.main([lab, where.format(folder)])
    assert message in capsys.readouterr().err


def test_an_out_that_cannot_be_written_is_refused_before_any_grading(folder, capsys):
    (folder / "a.txt").write_text("My notes")
    for out, message in [("a.txt", "no column `file`"), ("a.txt/marks.csv", "Check OUT")]:
        with pytest.raises(SystemExit):
            grade.main(["lab1", str(folder), "--out", str(folder / out)])
        assert message in capsys.readouterr().err
    assert (folder / "a.txt").read_text() == "My notes"


@pytest.mark.parametrize("name", ["marks.xlsx", "marks.XLS", "marks.ods", "marks.tsv", "marks"])
def test_csv_is_never_written_under_the_name_of_another_format(folder, capsys, name):
    (folder / "a.txt").touch()
    with pytest.raises(SystemExit):
        grade.main(["lab1", str(folder), "--out", str(folder.parent / "new" / name)])
    assert "Call it marks.csv" in capsys.readouterr().err
    assert list(folder.parent.iterdir()) == [folder]


def test_a_sheet_that_was_given_such_a_name_still_opens_and_a_workbook_is_left_alone(
    folder, capsys
):
    (folder / "a.txt").touch()
    marks("lab1", folder)
    misnamed = (folder.parent / "marks.csv").rename(folder.parent / "marks.xlsx")
    (folder / "b.txt").touch()
    grade.main(["lab1", str(folder), "--out", str(misnamed)])
    assert list(pd.read_csv(misnamed)["file"]) == ["a.txt", "b.txt"]

    pd.read_csv(misnamed).to_excel(misnamed)
    workbook = misnamed.read_bytes()
    with pytest.raises(SystemExit):
        grade.main(["lab1", str(folder), "--out", str(misnamed)])
    assert "Save it as CSV UTF-8" in capsys.readouterr().err and misnamed.read_bytes() == workbook
