"""Find what a student wrote in words, in all and under each question."""

import hashlib
import re
from difflib import SequenceMatcher

from lab_sources import ROOT
from nbformat import NotebookNode

_EARLIER_CELLS = (ROOT / "labs" / "earlier_cells.txt").read_text(encoding="utf-8").split()
_BEGIN, _END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
_PLACEHOLDER = re.compile(r"_?Type your answer here, replacing this text\._?")


def _text(cell: NotebookNode) -> str:
    return str(cell.get("source", "")).strip()


def _is_own_text(cell: NotebookNode, handed_out: set[str]) -> bool:
    """Neither in today's notebook, nor in an earlier release's."""
    digest = hashlib.sha256(_text(cell).encode(errors="replace")).hexdigest()
    return _text(cell) not in {*handed_out, ""} and digest not in _EARLIER_CELLS


def written(
    notebook: NotebookNode, original: NotebookNode, prompts: dict[str, str]
) -> dict[str, str]:
    """``written``, which is all of the student's prose, and ``written_NAME`` for each prompt."""
    handed_out = {_text(cell) for cell in original.cells}
    prose, question = [], None
    answers: dict[str, list[str]] = {name: [] for name in prompts}
    for cell in notebook.cells:
        text, is_own = _text(cell), _is_own_text(cell, handed_out)
        if _END in text:
            question = None
        if _BEGIN in text:  # by its words and not its place, since a question may be deleted
            asked = text.partition(_BEGIN)[2].split()
            question = max(
                prompts, key=lambda q: SequenceMatcher(None, prompts[q].split(), asked).ratio()
            )
            text = text.partition(_BEGIN)[2].replace(prompts[question], "")
        if is_own and cell.get("cell_type") != "code":
            prose.append(_text(cell))
        if is_own and question:  # code too: some answer in comments
            answers[question].append(_PLACEHOLDER.sub("", text).strip())
    columns = {f"written_{name}": texts for name, texts in answers.items()}
    return {
        name: "\n\n".join(texts).strip() for name, texts in ({"written": prose} | columns).items()
    }
