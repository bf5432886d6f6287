"""Turn each lab's source into a student's folder, a solution and an autograder, with Otter."""

import argparse
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_raw_cell
from otter.assign import main as otter_assign

from scripts import ROOT
from scripts.grading.lab_sources import LABS, cells, files_of, read_master, tasks

# Otter's own script would show students whatever text their code put into an error.
_ON_GRADESCOPE = """\
from pathlib import Path

from faircode_book._marking.gradescope import main

main(Path(__file__).resolve().parents[1])
"""


def build_wheel(folder: Path) -> Path:
    """The book's package as one file, which holds nothing from course/."""
    from hatchling.builders.wheel import WheelBuilder  # grading alone does not need it

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    return Path(wheel)


def _otter_settings(lab: str, wheel: Path | None) -> dict[str, Any]:
    setup = next(cell.source for cell in cells(LABS[lab]) if cell.kind == "code")
    marking = {"faircode_book._marking.Marking": {"setup": setup, "solutions": tasks(lab)}}
    settings = {
        "name": lab,
        "init_cell": False,
        "export_cell": False,
        "generate": {"plugins": [marking]},
        "files": [file.name for file in files_of(lab)],
        # Checks are files beside the notebook, so that they still work when a student renames it.
        "tests": {"files": True, "ok_format": False},
    }
    if wheel:
        settings["autograder_files"] = [wheel.name]
        settings["requirements"] = [f"./files/{wheel.name}[book]"]
        settings["overwrite_requirements"] = True  # the pins hold Otter
    return settings


def _mark_answers(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Otter strips a solution, and lets students edit its cell, only between these markers."""
    for cell in cells:
        if cell.cell_type == "code" and "# BEGIN SOLUTION" in cell.source:
            yield from [new_raw_cell("# BEGIN SOLUTION"), cell, new_raw_cell("# END SOLUTION")]
        else:
            yield cell


def _copy_autograder(otters: Path, target: Path) -> None:
    """With our script in the place of the one that Otter's ``run_autograder`` starts."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(otters) as old, zipfile.ZipFile(target, "w") as new:
        for entry in old.infolist():
            is_script = entry.filename == "run_otter.py"
            new.writestr(entry, _ON_GRADESCOPE.encode() if is_script else old.read(entry))


def assign(lab: str, out: Path, wheel: Path | None = None) -> None:
    """Write ``students/LAB/``, ``solutions/LAB/`` and ``autograders/LAB.zip`` under ``out``.

    With ``wheel``, the autograder installs it, and so runs on a machine that lacks the book.
    """
    master = read_master(LABS[lab])
    settings = yaml.safe_dump(_otter_settings(lab, wheel), sort_keys=False)
    master.cells = [new_raw_cell(f"# ASSIGNMENT CONFIG\n{settings}"), *_mark_answers(master.cells)]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        nbformat.write(master, scratch / f"{lab}.ipynb")
        for file in filter(None, [*files_of(lab), wheel]):
            shutil.copy(file, scratch)
        otter_assign(str(scratch / f"{lab}.ipynb"), str(scratch / "made"), no_run_tests=True)

        (autograder,) = (scratch / "made" / "autograder").glob("*.zip")
        _copy_autograder(autograder, out / "autograders" / f"{lab}.zip")
        shutil.copytree(scratch / "made" / "student", out / "students" / lab)
        for_grading = shutil.ignore_patterns(
            "*.zip", "*.whl", "requirements.txt", "otter_config.json"
        )
        shutil.copytree(
            scratch / "made" / "autograder", out / "solutions" / lab, ignore=for_grading
        )


def run_solution(path: Path) -> None:
    """Store the solution's outputs, for an instructor to read. A cell that raises is fatal."""
    notebook = nbformat.read(path, as_version=4)
    # Running leaves logs and caches behind. Windows may hold the folder after the kernel stops.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shutil.copytree(path.parent, scratch, dirs_exist_ok=True)
        NotebookClient(notebook, record_timing=False).execute(cwd=scratch)
    for cell in notebook.cells:
        if cell.source.startswith("grader.check"):
            verdict = cell.outputs[-1]["data"]["text/plain"]
            if "All test cases passed" not in verdict:
                raise SystemExit(f"The solution {path.name} fails its own check:\n{verdict}")
    nbformat.write(notebook, path)


def build_labs(out: Path) -> None:
    """Build the package and every lab under ``out``, and run each solution."""
    shutil.rmtree(out / "package", ignore_errors=True)
    wheel = build_wheel(out / "package")
    for lab in LABS:
        for folder in ("students", "solutions"):
            shutil.rmtree(out / folder / lab, ignore_errors=True)
        assign(lab, out, wheel)
        run_solution(out / "solutions" / lab / f"{lab}.ipynb")
        print(f"Built {lab} in {out}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "_build" / "labs")
    build_labs(parser.parse_args().out)
