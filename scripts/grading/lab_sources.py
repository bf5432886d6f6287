"""Read the labs' sources. The site previews them, so this needs no Otter."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jupytext
import nbformat
from nbformat import NotebookNode

from scripts import ROOT

LABS = {source.stem: source for source in sorted((ROOT / "course" / "labs").glob("lab*.md"))}
# The checks import this module. Students lack the repository, so each lab gets a copy of the file.
FEEDBACK = Path(__file__).with_name("feedback.py")
PLACEHOLDER = "Type your answer here, replacing this text."  # Otter's words, in place of an answer


class Cell(NamedTuple):
    kind: str  # text, code, task, model answer or check
    source: str
    question: str  # empty outside a question


def files_of(lab: str) -> list[Path]:
    """What goes beside the notebook: what the checks import, and any data in ``labs/LAB/``."""
    data = LABS[lab].with_suffix("").glob("[!.]*")  # JupyterLab and macOS leave hidden files there
    return [FEEDBACK, *sorted(data)]


def read_master(source: Path) -> NotebookNode:
    master = jupytext.read(source, fmt="md:myst")
    del master.metadata["jupytext"]  # or JupyterLab would look for a paired file
    for cell in master.cells:  # `make course` puts the chapters there, for students and instructors
        cell.source = re.sub(
            r"\(\.\./\.\./book/(\w+)\.md\)", r"(../../chapters/\1.ipynb)", cell.source
        )
    return master


@cache
def cells(source: Path) -> tuple[Cell, ...]:
    """Each cell with its role, which the raw cells around it give."""
    return tuple(_with_roles(read_master(source)))


def _with_roles(master: NotebookNode) -> Iterator[Cell]:
    question, marker = "", ""
    for cell in master.cells:
        if cell.cell_type == "raw":
            marker = cell.source.splitlines()[0]
            if marker.endswith("QUESTION"):
                question = "".join(re.findall(r"^name: (\w+)", cell.source, re.MULTILINE))
        elif marker == "# BEGIN TESTS":
            yield Cell("check", cell.source, question)
        elif marker == "# BEGIN SOLUTION":
            yield Cell("model answer", cell.source, question)
        elif cell.cell_type == "code":
            yield Cell(
                "task" if "# BEGIN SOLUTION" in cell.source else "code", cell.source, question
            )
        else:
            yield Cell("text", cell.source, question)


def read_built(built: Path, who: str, lab: str) -> NotebookNode:
    """A notebook that ``assign`` wrote in ``built``. ``who`` is "students" or "solutions"."""
    return nbformat.read(built / who / lab / f"{lab}.ipynb", as_version=4)


def tasks(lab: str) -> dict[str, str]:
    """The solution of each coding question."""
    return {cell.question: cell.source for cell in cells(LABS[lab]) if cell.kind == "task"}


def prompts(lab: str) -> dict[str, str]:
    """The wording of each question that is answered in words."""
    found = [cell for cell in cells(LABS[lab]) if cell.kind == "text" and cell.question]
    coded = tasks(lab)
    return {cell.question: cell.source for cell in found if cell.question not in coded}


def as_handed_out(source: Path) -> Iterator[Cell]:
    """The cells that a student reads, with a gap in the place of each answer."""
    for cell in cells(source):
        if cell.kind == "task":
            gap = re.sub(r"# BEGIN SOLUTION.*# END SOLUTION", "...", cell.source, flags=re.DOTALL)
            yield cell._replace(source=gap)
            yield Cell("code", f'grader.check("{cell.question}")', cell.question)
        elif cell.kind == "model answer":
            yield Cell("text", f"_{PLACEHOLDER}_", cell.question)
        elif cell.kind != "check":
            yield cell
