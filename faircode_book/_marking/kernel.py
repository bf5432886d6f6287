"""Runs in the student's kernel: keeps each version of each answer, and marks the best."""

import ast
import json
import os
import sys
from collections.abc import Iterator
from glob import glob
from pathlib import Path
from typing import Any

from IPython.display import display
from otter.execute import Checker
from otter.test_files.exception_test import ExceptionTestFile

Names = dict[str, Any]

_FOLDER = os.getcwd()
_names: Names = {}
_solutions: dict[str, str] = {}
_versions: dict[
    str, list[Names]
] = {}  # the notebook's names, at each moment that matters to a task
_errors: dict[int, str] = {}  # the first in each cell


def _function_name(question: str) -> str:
    return ast.parse(_solutions[question]).body[0].name  # type: ignore[attr-defined]


def start(names: Names, solutions: dict[str, str]) -> None:
    global _names
    _names = names
    _names.update(exit=sys.exit, quit=sys.exit)  # IPython's own would stop the kernel
    _solutions.update(solutions)
    _versions.update({question: [] for question in solutions})


def _announce(step: str) -> None:
    """So that the grader can say where a notebook hung or died."""
    if progress := os.environ.get("FAIRCODE_BOOK_PROGRESS"):
        Path(progress).write_text(step, encoding="utf-8", errors="backslashreplace")


def run(statement: str, cell: int) -> None:
    before, line = dict(_names), statement.strip().partition("\n")[0][:80]
    _announce(line)
    try:
        exec(statement, _names)
    except BaseException as error:
        _errors.setdefault(cell, f"{type(error).__name__}: {error} (at: {line})")
    for question, versions in _versions.items():
        name = _function_name(question)
        if callable(before.get(name)) and _names.get(name) is not before[name]:
            versions.append(before)


def reach_check(statement: str) -> None:
    for question, versions in _versions.items():
        if question in statement:
            versions.append(dict(_names))


def _attempts(question: str, at_the_end: Names) -> Iterator[str]:
    """Put the notebook in each state that might earn the marks, and say what that allows for."""
    questions = list(_solutions)
    earlier = [_solutions[q] for q in questions[: questions.index(question)]]
    for stand_ins in ([], earlier) if earlier else ([],):
        for names in [at_the_end, *reversed(_versions[question])]:
            _names.clear()
            _names.update(names)
            for solution in stand_ins:
                exec(solution, _names)
            if stand_ins:
                yield "it fails only because an earlier task does, so it gets its marks"
            else:
                yield "" if names is at_the_end else "marked as it stood before a later cell"


def finish() -> None:
    os.chdir(_FOLDER)
    Checker.clear_results()
    at_the_end, allowances = dict(_names), []
    for path in sorted(glob("./tests/*.py")):
        question, tried = Path(path).stem, []
        _announce(f"the checks of {question}")
        for allowance in _attempts(question, at_the_end):
            test = ExceptionTestFile.from_file(path)
            test.run(_names)
            tried.append((test, allowance))
            if test.passed_all:
                break
        best, allowance = max(tried, key=lambda attempt: attempt[0].score)
        best.path = path  # as Otter spells it, or Otter runs it again
        Checker.get_results().append(best)
        if allowance:
            allowances.append(f"{question}: {allowance}.")
    notes = {"errors": list(_errors.values()), "allowances": allowances}
    display({"text/plain": json.dumps(notes)}, raw=True)
