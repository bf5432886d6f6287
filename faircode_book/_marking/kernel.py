"""Runs in the student's kernel: tries each version of each answer, and marks the best."""

import ast
import codeop
import json
import os
import sys
from collections.abc import Iterator
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

import otter
from IPython.display import display
from otter.execute import Checker
from otter.test_files.exception_test import ExceptionTestFile

from faircode_book._marking.statements import statements

Names = dict[str, Any]
_REPLACED = "marked as it stood before a later cell"
_FOLLOWED = "it fails only because an earlier task does, so it gets its marks"


class Attempt(NamedTuple):
    test: ExceptionTestFile
    is_defined: bool
    allowance: str


_FOLDER = Path.cwd()
_compile = codeop.Compile()  # remembers a __future__ import, as Jupyter does
_names: Names = {}
_solutions: dict[str, str] = {}
_checked: dict[str, list[Attempt]] = {}  # where the student ran the check
_replaced: dict[str, list[Names]] = {}  # the notebook's names, just before a function was replaced
_errors: dict[int, str] = {}  # the first in each cell


def _function_name(question: str) -> str:
    return ast.parse(_solutions[question]).body[0].name  # type: ignore[attr-defined]


def _announce(step: str) -> None:
    """So that the grader can say where a notebook hung or died."""
    if progress := os.environ.get("FAIRCODE_BOOK_PROGRESS"):
        Path(progress).write_text(step, encoding="utf-8", errors="backslashreplace")


def _attempt(question: str, allowance: str) -> Attempt:
    _announce(f"the checks of {question}")
    test = ExceptionTestFile.from_file(str(_FOLDER / "tests" / f"{question}.py"))
    test.run(_names)
    return Attempt(test, callable(_names.get(_function_name(question))), allowance)


def _check(_: otter.Notebook, question: str) -> ExceptionTestFile:
    _checked[question].append(_attempt(question, _REPLACED))
    return _checked[question][-1].test


def start(names: Names, solutions: dict[str, str]) -> None:
    global _names
    _names = names
    _names.update(exit=sys.exit, quit=sys.exit)  # IPython's own would stop the kernel
    _solutions.update(solutions)
    for question in solutions:
        _checked[question], _replaced[question] = [], []
    otter.Notebook.check = _check
    for method in ("check_all", "export", "to_pdf"):
        setattr(otter.Notebook, method, lambda *_, **__: None)


def _note(error: BaseException, cell: int, line: str) -> None:
    _errors.setdefault(cell, f"{type(error).__name__}: {error} (at: {line})")


def _first_line(source: str) -> str:
    return source.strip().partition("\n")[0][:80]


def run(source: str, cell: int) -> None:
    try:
        body = statements(source, f"<cell {cell}>")
    except (SyntaxError, ValueError) as error:  # as in Jupyter, none of the cell runs
        _note(error, cell, _first_line(source))
        return
    for statement in body:
        _run_statement(statement, cell)


def _run_statement(statement: ast.stmt, cell: int) -> None:
    before, line = dict(_names), _first_line(ast.unparse(statement))
    _announce(line)
    try:
        module: Any = ast.Module([statement], type_ignores=[])  # codeop takes a tree too
        exec(_compile(module, f"<cell {cell}>", "exec"), _names)
    except BaseException as error:
        _note(error, cell, line)
    for question, versions in _replaced.items():
        name = _function_name(question)
        if callable(before.get(name)) and _names.get(name) is not before[name]:
            versions.append(before)


def _attempts(question: str, at_the_end: Names) -> Iterator[Attempt]:
    """Put the notebook in each state that might earn the marks."""
    questions = list(_solutions)
    earlier = [_solutions[q] for q in questions[: questions.index(question)]]
    for stand_ins in ([], earlier) if earlier else ([],):
        for names in [at_the_end, *reversed(_replaced[question])]:
            _names.clear()
            _names.update(names)
            for solution in stand_ins:
                exec(solution, _names)
            is_last = names is at_the_end
            yield _attempt(question, _FOLLOWED if stand_ins else "" if is_last else _REPLACED)
        if not stand_ins:
            yield from _checked[question]


def _rank(attempt: Attempt) -> tuple[float, bool, bool]:
    """Between equal marks, take the attempt whose failure is the function's own."""
    return attempt.test.score, attempt.is_defined, attempt.allowance == _FOLLOWED


def finish() -> None:
    os.chdir(_FOLDER)
    Checker.clear_results()
    at_the_end, allowances = dict(_names), []
    for path in sorted(glob("./tests/*.py")):
        question, tried = Path(path).stem, []
        for attempt in _attempts(question, at_the_end):
            tried.append(attempt)
            if attempt.test.passed_all:
                break
        best = max(tried, key=_rank)
        best.test.path = path  # as Otter spells it, or Otter runs it again
        Checker.get_results().append(best.test)
        if best.test.score > tried[0].test.score:
            allowances.append(f"{question}: {best.allowance}.")
    notes = {"errors": list(_errors.values()), "allowances": allowances}
    display({"text/plain": json.dumps(notes)}, raw=True)
