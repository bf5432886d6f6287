"""Labs that were filled in, and marks that were written, with an earlier release."""

import csv
import gzip
import shutil
from pathlib import Path

import nbformat
import pytest

from scripts import ROOT
from scripts.grading import grade
from scripts.grading.lab_sources import prompts, read_built
from scripts.grading.written_answers import written

STORED = sorted(ROOT.glob("tests/release/*/lab*.ipynb.gz"))
SHEETS = sorted(ROOT.glob("tests/release/*/marks.csv"))
assert STORED and SHEETS
# Each lab is graded in a real kernel once. Its copies from other releases are graded without one.
IN_A_KERNEL = {path.name: path for path in STORED}.values()


def rows_of(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def hand_in(stored, folder):
    """The stored notebook, with its judgement written."""
    notebook = nbformat.reads(gzip.decompress(stored.read_bytes()).decode(), as_version=4)
    [cell for cell in notebook.cells if cell.source.startswith("_Type")][-1].source = "I advise…"
    folder.mkdir()
    nbformat.write(notebook, folder / "mine.ipynb")
    return str(folder)


@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_filled_in_lab_gets_full_marks_in_the_same_columns(stored, tmp_path, request):
    if stored not in IN_A_KERNEL:
        request.getfixturevalue("no_kernel")
    out, lab = tmp_path / "marks.csv", stored.name.split("_")[0]
    grade.main([lab, hand_in(stored, tmp_path / "in"), "--out", str(out), "--timeout", "900"])
    columns, row = rows_of(out)
    assert columns[:4] + columns[10:12] == [
        "file",
        "status",
        "total",
        "possible",
        "note",
        "written",
    ]
    assert row[:12] == ["mine.ipynb", "graded", "12", "12", *"222222", "", "I advise…"]
    assert columns[14] == "written_judgement" and row[12:15] == ["", "", "I advise…"]


@pytest.mark.parametrize("stored", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_an_answer_to_a_question_that_was_reworded_keeps_its_column(stored, built):
    lab = stored.name.split(".")[0]
    notebook = nbformat.reads(gzip.decompress(stored.read_bytes()).decode(), as_version=4)
    first, second, third = (n for n, c in enumerate(notebook.cells) if c.source.startswith("_Type"))
    notebook.cells[second].source, notebook.cells[third].source = "Second.", "Third."
    del notebook.cells[first - 1 : first + 1]  # so that counting the questions would mislead
    found = written(notebook, read_built(built, "students", lab), prompts(lab))
    assert list(found.values()) == ["Second.\n\nThird.", "", "Second.", "Third."]


@pytest.mark.parametrize("stored", SHEETS, ids=lambda path: path.parent.name)
@pytest.mark.usefixtures("no_kernel")
def test_a_stored_sheet_keeps_every_cell_when_it_is_graded_into(stored, tmp_path):
    out = Path(shutil.copy(stored, tmp_path))
    typed = [[*row, mark] for row, mark in zip(rows_of(out), ["essay", "7", "0"], strict=True)]
    typed[1][2], typed[1][11] = "11", "Seen."
    emptied = [typed[0], [*typed[1][:4], "", *typed[1][5:]], typed[2]]  # so that it is graded again
    with out.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(emptied)

    (folder := tmp_path / "in").mkdir()
    notebook = gzip.decompress(stored.with_name("lab1_regularization.ipynb.gz").read_bytes())
    (folder / "mine.ipynb").write_bytes(notebook)
    grade.main(["lab1", str(folder), "--out", str(out), "--timeout", "900"])
    columns, *rows = rows_of(out)
    assert [row[:13] for row in [columns, *rows]] == [row[:13] for row in typed]
    assert [row[columns.index("essay")] for row in rows] == ["7", "0"]
    assert "total is kept as it stood; the grader now has 12" in rows[0][columns.index("changes")]
