"""Find what students handed in, and read each notebook or say why it cannot be graded."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

Labs = Mapping[str, Collection[str]]  # the names of each lab's tasks

_LITTER = {".ipynb_checkpoints", "__MACOSX", "__pycache__", ".DS_Store", ".OTTER_LOG", "Thumbs.db"}


class NotGraded(Exception):
    """A submission gets no marks. Its row of the sheet gets this status and this note."""

    def __init__(self, status: str, note: str) -> None:
        super().__init__(status, note)
        self.status, self.note = status, note


def submissions(folder: Path) -> Iterator[Path]:
    """Every file at any depth, and every empty folder: each may be all that a student sent."""
    entries = sorted(path for path in folder.iterdir() if path.name not in _LITTER)
    for path in entries:
        yield from (list(submissions(path)) or [path]) if path.is_dir() else [path]


def _lab_of(notebook: NotebookNode, labs: Labs) -> str | None:
    """As its metadata says. Cells that were pasted into a new notebook still name their checks."""
    code = "".join(str(cell.get("source")) for cell in notebook.cells)
    checks = {lab: sum(f'"{question}"' in code for question in labs[lab]) for lab in labs}
    likeliest = max(checks, key=lambda lab: checks[lab]) if any(checks.values()) else None
    return notebook.metadata.get("otter", {}).get("assignment_name") or likeliest


def read_submission(path: Path, lab: str, labs: Labs) -> NotebookNode:
    if path.is_dir():
        raise NotGraded("not a notebook", "The folder is empty.")
    if path.suffix.lower() != ".ipynb":
        raise NotGraded("not a notebook", "Only .ipynb files are graded. Unpack any archive.")
    try:
        with warnings.catch_warnings(action="ignore"):  # some editors save no ids for cells
            notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        found = _lab_of(notebook, labs)
    except Exception as error:  # nbformat raises many kinds, depending on the damage
        raise NotGraded("unreadable", f"{type(error).__name__}: {error}") from None
    if found != lab:
        what = f"is {found}" if found else "was not made from a lab's notebook"
        raise NotGraded("wrong lab", f"This {what}.")
    notebook.metadata["otter"] = {"assignment_name": lab}
    # The student's own kernel may have a name that this machine does not know.
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
    return notebook
