"""Mark a folder of lab notebooks with Otter, into one CSV file with a row for each submission.

This runs the students' code on your machine, with your permissions. See docs/labs.md.
"""

import argparse
import contextlib
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
import psutil
from build_labs import LABS, ROOT, assign
from nbformat import NotebookNode

_LITTER = {".ipynb_checkpoints", "__MACOSX", "__pycache__", ".DS_Store", ".OTTER_LOG", "Thumbs.db"}
_EARLIER_CELLS = (ROOT / "labs" / "earlier_cells.txt").read_text(encoding="utf-8").split()
_LONGEST_TEXT = 30_000  # a cell in Excel holds 32,767 characters


class NotGraded(Exception):
    """Carries a status and its explanation."""


def submissions(folder: Path) -> Iterator[Path]:
    """Every file at any depth, and every empty folder: each may be all that a student sent."""
    entries = sorted(path for path in folder.iterdir() if path.name not in _LITTER)
    for path in entries:
        yield from (list(submissions(path)) or [path]) if path.is_dir() else [path]


def read_submission(path: Path, lab: str) -> NotebookNode:
    if path.is_dir():
        raise NotGraded("not a notebook", "The folder is empty.")
    if path.suffix.lower() != ".ipynb":
        raise NotGraded("not a notebook", "Only .ipynb files are graded. Unpack any archive.")
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        found = notebook.metadata.get("otter", {}).get("assignment_name")
    except Exception as error:  # nbformat raises many kinds, depending on the damage
        raise NotGraded("unreadable", f"{type(error).__name__}: {error}") from None
    if found != lab:
        what = f"is {found}" if found else "was not made from a lab's notebook"
        raise NotGraded("wrong lab", f"This {what}.")
    # The student's own kernel may have a name that this machine does not know.
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
    return notebook


def run_otter(notebook: NotebookNode, autograder: Path, timeout: float) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy, report, log = (Path(scratch, name) for name in ("lab.ipynb", "marks.json", "log"))
        copy.write_text(json.dumps(notebook), encoding="utf-8")
        command = [sys.executable, ROOT / "scripts" / "grade_one.py", copy, autograder, report]
        settings = {
            "TMPDIR": scratch,
            "JUPYTER_PREFER_ENV_PATH": "1",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",  # opens no window
            "PYTHONUTF8": "1",
        }
        with log.open("wb") as output:
            process = psutil.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | settings,
            )
            try:
                process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                raise NotGraded("timed out", f"Stopped after {timeout:g} seconds.") from None
            finally:
                _stop(process)
        if not report.exists():
            last_words = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            raise NotGraded("crashed", "".join(last_words[-1:]))
        return dict(json.loads(report.read_text(encoding="utf-8")))


def _stop(process: psutil.Popen) -> None:
    """The kernel is in a process group of its own, so it must be found and stopped too."""
    if process.poll() is None:
        for member in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        process.communicate()


def _prose(notebook: NotebookNode) -> list[str]:
    cells = [cell for cell in notebook.cells if cell.get("cell_type") in ("markdown", "raw")]
    return [str(cell.get("source", "")).strip() for cell in cells]


def _was_handed_out(text: str) -> bool:
    """Whether an earlier release had this cell, which has since been reworded."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest() in _EARLIER_CELLS


def grade(path: Path, lab: str, built: Path, timeout: float) -> dict[str, Any]:
    """One row of the report. ``built`` is the folder that ``assign`` filled."""
    handed_out = _prose(nbformat.read(built / "students" / lab / f"{lab}.ipynb", as_version=4))
    row: dict[str, Any] = {}
    try:
        notebook = read_submission(path, lab)
        changed = [text for text in _prose(notebook) if text not in handed_out]
        row["written"] = "\n\n".join(text for text in changed if not _was_handed_out(text))
        found = run_otter(notebook, built / "autograders" / f"{lab}.zip", timeout)
    except NotGraded as problem:
        return row | dict(zip(["status", "note"], problem.args, strict=True))
    row |= found["marks"] | {"total": sum(found["marks"].values()), "possible": found["possible"]}
    if errors := found["errors"]:
        note = f"Cells that raised: {len(errors)}. The first: {errors[0]}"
        return row | {"status": "graded with errors", "note": note}
    return row | {"status": "graded"}


def as_text(value: Any) -> Any:
    """Keep a spreadsheet from reading a student's text as a formula."""
    if not isinstance(value, str):
        return value
    if len(value) > _LONGEST_TEXT:
        value = value[:_LONGEST_TEXT] + " [cut short: see the notebook]"
    return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_report(rows: list[dict[str, Any]], questions: list[str], out: Path) -> None:
    columns = ["file", "status", "total", "possible", *questions, "note", "written"]
    report = pd.DataFrame(rows, columns=columns).map(as_text)
    # The byte-order mark tells Excel that names such as Zoë are UTF-8.
    report.to_csv(
        out, index=False, encoding="utf-8-sig", errors="backslashreplace", float_format="%g"
    )


def main(arguments: list[str] | None = None) -> None:
    short_names = {lab.split("_")[0]: lab for lab in LABS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lab", choices=[*short_names, *LABS], metavar="|".join(short_names))
    parser.add_argument("submissions", help="a folder of notebooks")
    parser.add_argument("--out", type=Path, help="default: _build/grades/LAB-FOLDER.csv")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each notebook")
    options = parser.parse_args(arguments)
    lab, folder = short_names.get(options.lab, options.lab), Path(options.submissions).expanduser()
    if not options.submissions or not folder.is_dir():
        parser.error(f"submissions must be a folder; got {options.submissions!r}")
    if not (paths := list(submissions(folder))):
        parser.error(f"{folder} is empty")
    out = options.out or ROOT / "_build" / "grades" / f"{lab}-{folder.resolve().name}.csv"
    out.parent.mkdir(parents=True, exist_ok=True)

    print("Grading runs the students' code on this machine, with your permissions.")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch)
        assign(lab, built)
        questions = sorted(test.stem for test in (built / "students" / lab).glob("tests/*.py"))
        for number, path in enumerate(paths, 1):
            name = path.relative_to(folder).as_posix()
            rows.append({"file": name} | grade(path, lab, built, options.timeout))
            write_report(rows, questions, out)  # each time, so an interrupted run keeps its marks
            print(f"{number}/{len(paths)} {name!r}: {rows[-1]['status']}", flush=True)
    print(f"{sum('total' in row for row in rows)} of {len(rows)} graded. The marks are in {out}")


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    main()
