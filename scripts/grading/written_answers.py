"""Find what a student wrote in words, in all and under each question."""

import ast
import hashlib
import re
from difflib import SequenceMatcher

from nbformat import NotebookNode

from scripts import ROOT
from scripts.grading.lab_sources import PLACEHOLDER

# The digest of each text cell of the earlier releases, with any question that it asks.
_LINES = (ROOT / "course/labs/earlier_cells.txt").read_text(encoding="utf-8").splitlines()
_EARLIER_CELLS = {digest: question for digest, _, question in (x.partition(" ") for x in _LINES)}
_BEGIN, _END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
_PLACEHOLDER = re.compile(f"_?{re.escape(PLACEHOLDER)}_?")


def _text(cell: NotebookNode) -> str:
    return str(cell.get("source", "")).strip()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _was_handed_out(text: str, original: NotebookNode) -> bool:
    """In today's notebook, or in an earlier release's."""
    return _digest(text) in _EARLIER_CELLS or any(text == _text(cell) for cell in original.cells)


def _is_words(cell: NotebookNode) -> bool:
    """Some answer in a code cell: in comments, in quotes, or as it comes."""
    if cell.get("cell_type") != "code":
        return True
    try:
        statements = ast.parse(_text(cell)).body
    except (SyntaxError, ValueError):
        return not re.search(r"^(def |import |[%!]|\w+ = )", _text(cell), re.MULTILINE)
    return all(isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant) for s in statements)


def _question(asked: str, prompts: dict[str, str], last: str) -> str:
    """By its words, since a question may be deleted; but if they are gone, the next in turn."""
    names = list(prompts)
    alike = {q: SequenceMatcher(None, prompts[q].split(), asked.split()).ratio() for q in names}
    for name in names:
        if prompts[name] in asked or alike[name] > 0.5:
            return name
    later = names[names.index(last) + 1 :] if last else names
    return later[0] if later else last


def written(
    notebook: NotebookNode, original: NotebookNode, prompts: dict[str, str]
) -> dict[str, str]:
    """``written``, which is all of the student's prose, and ``written_NAME`` for each prompt."""
    found: dict[str, list[str]] = {"written": []} | {f"written_{name}": [] for name in prompts}
    question, is_open = "", False
    for cell in notebook.cells:
        text = _text(cell)
        is_ours = _was_handed_out(text, original)
        if _BEGIN in text:
            earlier, text = _EARLIER_CELLS.get(_digest(text), ""), text.partition(_BEGIN)[2]
            question = earlier if earlier in prompts else _question(text, prompts, question)
            is_open = True
            text = text.replace(prompts[question], "")
        elif _END in text or (is_ours and not _PLACEHOLDER.match(text)):
            is_open = False
        if text and not is_ours and _is_words(cell):
            found["written"].append(_text(cell))
            if is_open:
                found[f"written_{question}"].append(_PLACEHOLDER.sub("", text).strip())
    return {column: "\n\n".join(texts).strip() for column, texts in found.items()}
