"""Mark a folder of lab notebooks with Otter, into one CSV file with a row for each submission.

Grading again adds to that file, and keeps all that was typed into it.
This runs the students' code on your machine, with your permissions. See docs/labs.md.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

from faircode_book._marking.otter_process import TIMEOUT, run_otter
from faircode_book._marking.submissions import NotGraded, read_submission, submissions
from scripts import ROOT
from scripts.grading.build_labs import assign
from scripts.grading.lab_sources import LABS, files_of, prompts, read_built, tasks
from scripts.grading.marks_sheet import Origin, Sheet, SheetError, digest
from scripts.grading.written_answers import written


def grade(path: Path, lab: str, built: Path, timeout: float) -> dict[str, Any]:
    """One row of the sheet. ``built`` is the folder that ``assign`` filled."""
    answers: dict[str, str] = {}
    try:
        notebook = read_submission(path, lab, {each: tasks(each) for each in LABS})
        answers = written(notebook, read_built(built, "students", lab), prompts(lab))
        marks = run_otter(notebook, built / "autograders" / f"{lab}.zip", timeout)
    except NotGraded as problem:
        return {"status": problem.status, "note": problem.note, **answers}
    notes = [*marks.errors, *marks.allowances]
    if marks.errors:
        notes[0] = f"Cells that raised: {len(marks.errors)}. The first: {notes[0]}"
    return {
        "status": "graded with errors" if marks.errors else "graded",
        "total": sum(marks.by_task.values()),
        "possible": marks.possible,
        **marks.by_task,
        "note": "\n".join(notes),
        **answers,
        "reasons": "\n".join(marks.reasons),
    }


def open_sheet(lab: str, folder: Path, out: str) -> Sheet:
    path = Path(out or ROOT / "_build" / "grades").expanduser().resolve()
    if not out or path.is_dir() or out.endswith(("/", os.sep)):
        path /= f"{lab}-{folder.resolve().name}.csv"
    if path.suffix.lower() != ".csv" and not path.exists():
        raise SheetError(
            f"The marks sheet is a CSV file, so it cannot be called {path.name}. Call it "
            f"{path.with_suffix('.csv').name}, which Excel and other spreadsheets open. To name a "
            "new folder, end OUT with a slash."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    answers = ["written", *(f"written_{name}" for name in prompts(lab))]
    columns = ["file", "status", "total", "possible", *tasks(lab), "note", *answers]
    return Sheet(path, [*columns, "judgement_mark", "reasons"], list(tasks(lab)))


def grade_folder(lab: str, folder: Path, sheet: Sheet, timeout: float) -> None:
    # The sheet and its copies may lie among the submissions.
    paths = [p for p in submissions(folder) if not str(p.resolve()).startswith(str(sheet.path))]
    checks = digest(b"".join(file.read_bytes() for file in [LABS[lab], *files_of(lab)]))
    graded = 0
    with tempfile.TemporaryDirectory() as scratch:
        assign(lab, Path(scratch))
        for number, path in enumerate(paths, 1):
            name = path.relative_to(folder).as_posix()
            content = path.read_bytes() if path.is_file() and os.access(path, os.R_OK) else b""
            origin = Origin(digest(str(folder.resolve())), digest(content), checks)
            if sheet.is_up_to_date(name, origin):
                sheet.follow(name, origin)
                report = ["graded already"]
                graded += 1
            else:
                row = {"file": name} | grade(path, lab, Path(scratch), timeout)
                report = [row["status"], *sheet.enter(row, origin)]
                if row.get("written_judgement") == "":
                    report.append("The cell for the written judgement is empty.")
                graded += "total" in row
            print(f"{number}/{len(paths)} {name!r}:", "\n    ".join(report), flush=True)
    print(f"{graded} of {len(paths)} graded. The marks are in {sheet.path}")
    if sheet.backup:
        print(f"The sheet as it was is in {sheet.backup.name}")


def main(arguments: list[str] | None = None) -> None:
    short_names = {lab.split("_")[0]: lab for lab in LABS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lab", choices=[*short_names, *LABS], metavar="|".join(short_names))
    parser.add_argument("submissions", help="a folder of notebooks")
    parser.add_argument("--out", default="", help="a CSV file or a folder; default: _build/grades")
    parser.add_argument("--timeout", type=float, default=TIMEOUT, help="seconds for a notebook")
    options = parser.parse_args(arguments)
    lab, folder = short_names.get(options.lab, options.lab), Path(options.submissions).expanduser()
    if not options.submissions or not folder.is_dir():
        parser.error(f"submissions must be a folder; got {options.submissions!r}")
    if not any(submissions(folder)):
        parser.error(f"{folder} is empty")
    try:
        sheet = open_sheet(lab, folder, options.out)
        print("Grading runs the students' code on this machine, with your permissions.")
        grade_folder(lab, folder, sheet, options.timeout)
    except SheetError as error:
        parser.error(f"{error} Nothing has been changed.")
    except OSError as error:
        parser.error(f"{error}. Check OUT, and close the sheet if a spreadsheet has it open.")
