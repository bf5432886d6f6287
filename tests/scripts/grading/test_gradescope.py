"""The autograder, laid out and read as Gradescope's specification says.

https://gradescope-autograders.readthedocs.io/en/latest/specs/
"""

import json
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from faircode_book._marking import gradescope
from faircode_book._marking.otter_process import Marks
from faircode_book._marking.submissions import NotGraded
from scripts.grading.lab_sources import read_built, tasks
from scripts.grading.marks_sheet import STATUSES
from tests.scripts.grading.test_lab_grading import LAB, filled_in, only

SOLUTIONS = "__import__('sys').modules['faircode_book._marking.kernel']._solutions"


@pytest.fixture
def home(built, tmp_path):
    with zipfile.ZipFile(built / "autograders" / f"{LAB}.zip") as archive:
        assert {"setup.sh", "run_autograder"} <= set(archive.namelist())
        archive.extractall(tmp_path / "source")
    for part in ("submission", "results"):
        (tmp_path / part).mkdir()
    return tmp_path


def results_in(home):
    results = json.loads((home / "results" / "results.json").read_bytes())
    assert "score" in results or all("score" in test for test in results["tests"])
    assert results["stdout_visibility"] == "hidden"
    return results


def run_the_zips_script(home):
    """What the instructor reads, and the results."""
    assert "python /autograder/source/run_otter.py" in (home / "source/run_autograder").read_text()
    command = [sys.executable, home / "source" / "run_otter.py"]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, check=True)
    return done.stdout, results_in(home)


def seen(results, published):
    """The tests that a student is shown."""
    shown = {"visible", "after_due_date", "after_published"} if published else {"visible"}
    default = results.get("visibility", "visible")
    return [test for test in results.get("tests", []) if test.get("visibility", default) in shown]


def test_a_student_sees_each_mark_once_published_and_never_the_kernels_text(built, home):
    # Each way in which a notebook's own text reached the results: raised or returned by a task's
    # function, and raised by a cell.
    notebook = filled_in(
        built,
        q1_gaps=f"def gaps(*_): raise ValueError({SOLUTIONS})",
        q6_cost=f"def mean_cost(*_): return str({SOLUTIONS})",
    )
    notebook.cells.append(new_code_cell(f"raise ValueError({SOLUTIONS})"))
    as_windows_saves_it = nbformat.writes(notebook).replace("\n", "\r\n").encode("utf-8-sig")
    (home / "submission" / "Zoë's lab.ipynb").write_bytes(as_windows_saves_it)

    for_instructors, results = run_the_zips_script(home)
    assert for_instructors.count("np.mean(5 * bad_loans") >= 3
    assert "bad_loans" not in json.dumps(results) and "def " not in json.dumps(results)
    assert seen(results, published=False) == []
    marks = {test["name"]: (test["score"], test["max_score"]) for test in seen(results, True)}
    assert marks == dict.fromkeys(tasks(LAB), (2, 2)) | {"q1_gaps": (0, 2), "q6_cost": (0, 2)}
    assert results["output"].count("check passes") == 4
    assert "q6_cost: its visible check fails" in results["output"]
    assert "Some cells raised an error" in results["output"]


def test_nothing_that_the_kernel_reports_is_passed_on():
    secret = "return the answer"
    marks = Marks({secret: 2, "q1": 1.23456}, 2, [secret], [secret], [secret], [secret])
    written = json.dumps(gradescope.results_of(marks, ["q1"]))
    assert secret not in written and "23456" not in written


def test_a_kernel_that_dies_leaves_a_result(built, home):
    nbformat.write(only(built, "import os; os._exit(1)"), home / "submission" / "a.ipynb")
    for_instructors, results = run_the_zips_script(home)
    assert results["score"] == 0 and "Python stopped" in results["output"]
    assert "os._exit(1)" in for_instructors


@pytest.mark.usefixtures("no_kernel")
def test_a_notebook_is_found_among_other_files_and_may_be_pasted_together(built, home):
    notebook = filled_in(built)
    del notebook.metadata["otter"]
    for name in ("lab/a.IPYNB", "lab/.ipynb_checkpoints/a.ipynb", "lab/feedback.py"):
        (home / "submission" / name).parent.mkdir(exist_ok=True)
        nbformat.write(notebook, home / "submission" / name)
    gradescope.main(home)
    assert sum(test["score"] for test in results_in(home)["tests"]) == 12


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({}, "exactly one"),
        ({"lab.pdf": "%PDF"}, "exactly one"),
        ({"a.ipynb": LAB, "b.ipynb": LAB}, "exactly one"),
        ({"a.ipynb": ""}, "empty or damaged"),
        ({"a.ipynb": '{"cells": ['}, "empty or damaged"),
        ({"a.ipynb": "lab3_calibration"}, "not the notebook for this lab"),
    ],
)
def test_what_cannot_be_graded_leaves_a_result_that_says_why(built, home, files, advice):
    for name, content in files.items():
        is_lab = content.startswith("lab")
        text = nbformat.writes(read_built(built, "students", content)) if is_lab else content
        (home / "submission" / name).write_text(text, encoding="utf-8")
    gradescope.main(home)
    assert results_in(home)["score"] == 0 and advice in results_in(home)["output"]


@pytest.mark.parametrize("status", [s for s in STATUSES if not s.startswith("graded")])
def test_the_note_on_a_failure_goes_only_to_instructors(built, home, status, monkeypatch, capsys):
    def fail(*_):
        raise NotGraded(status, "a solution \ud800")

    monkeypatch.setattr(gradescope, "run_otter", fail)
    nbformat.write(only(built), home / "submission" / "a.ipynb")
    gradescope.main(home)
    assert "a solution" in capsys.readouterr().out
    assert "a solution" not in json.dumps(results_in(home))
