"""Run Otter on one notebook, in a process of its own, so that an endless loop can be stopped.

``run_otter`` starts this module as that process, which saves the marks as JSON.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import psutil
from nbformat import NotebookNode
from otter.api import grade_submission
from otter.test_files import GradingResults, TestFile

from faircode_book._marking.submissions import NotGraded

TIMEOUT = 300  # seconds


class Marks(NamedTuple):
    by_task: dict[str, float]
    possible: float
    reasons: list[str]  # one for each task that lost a mark
    fail_visibly: list[str]  # the tasks that fail the check which students can run
    errors: list[str]  # the first in each cell that raised
    allowances: list[str]  # one for each task that got marks which its last version did not earn


def run_otter(notebook: NotebookNode, autograder: Path, timeout: float) -> Marks:
    """Raise ``NotGraded`` if the notebook crashes, or runs for more than ``timeout`` seconds."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy, report, log = (Path(scratch, name) for name in ("lab.ipynb", "marks.json", "log"))
        progress = Path(scratch, "progress")  # the kernel writes here what it is about to run
        progress.write_text("the start", encoding="utf-8")
        copy.write_text(json.dumps(notebook), encoding="utf-8")
        # With -P, a student's file in the current folder cannot stand in for one of our modules.
        command = [sys.executable, "-P", "-m", __name__, copy, autograder, report]
        settings = {
            "TMPDIR": scratch,
            "FAIRCODE_BOOK_PROGRESS": str(progress),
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
                note = (
                    "If it is slow, raise TIMEOUT. If it loops, delete that code and grade again. "
                    f"Stopped after {timeout:g} seconds, at: {progress.read_text('utf-8')}"
                )
                raise NotGraded("timed out", note) from None
            finally:
                _stop(process)
        if not report.exists():
            last_words = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            note = f"{''.join(last_words[-1:])}, at: {progress.read_text('utf-8')}"
            raise NotGraded("crashed", note)
        return Marks(*json.loads(report.read_text(encoding="utf-8")))


def _stop(process: psutil.Popen) -> None:
    """The kernel is in a process group of its own, so it must be found and stopped too."""
    if process.poll() is None:
        for member in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        process.communicate()


def _reason(task: TestFile) -> str:
    """What the first check that failed said, without Otter's preamble."""
    failed = next(result for result in task.test_case_results if not result.passed)
    said = " ".join(failed.message.split("AssertionError:")[-1].split())
    return f"{task.name}, {'hidden' if failed.test_case.hidden else 'visible'} check: {said}"


def marks_in(results: GradingResults) -> Marks:
    tasks = [task for _, task in sorted(results.results.items())]
    return Marks(
        by_task={task.name: task.score for task in tasks},
        possible=results.possible,
        reasons=[_reason(task) for task in tasks if not task.passed_all],
        fail_visibly=[task.name for task in tasks if not task.passed_all_public],
        **results.get_plugin_data("notes"),
    )


def _save_marks(notebook: str, autograder: str, report: str) -> None:
    results = grade_submission(notebook, autograder, quiet=True)
    if results.catastrophic_error:
        raise SystemExit("the notebook stopped Otter from finishing its checks")
    Path(report).write_text(json.dumps(marks_in(results)), encoding="utf-8")


if __name__ == "__main__":
    _save_marks(*sys.argv[1:])
