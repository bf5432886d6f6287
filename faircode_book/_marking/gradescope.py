"""Grade one submission on Gradescope, and write the results that its specification asks for.

The kernel that runs a notebook holds the solutions, so any text that comes out of it may hold them
too. That text goes to the standard output, which only instructors see. Students see the sentences
below, the names of the tasks, and their marks.
"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from faircode_book._marking.otter_process import TIMEOUT, Marks, run_otter
from faircode_book._marking.submissions import NotGraded, read_submission, submissions

_NO_MARKS = {
    "not a notebook": "Hand in exactly one file whose name ends in .ipynb.",
    "unreadable": "The file is empty or damaged. Open it in JupyterLab, and save it again.",
    "wrong lab": "This is not the notebook for this lab. Check which file you chose.",
    "timed out": f"It was still running after {TIMEOUT} seconds. Look for a loop that never ends.",
    "crashed": "Python stopped before the checks were done. See whether all the cells run for you.",
}
_HAD_ERRORS = (
    "Some cells raised an error, and the rest were run. To see the errors, choose Restart Kernel "
    "and Run All Cells in JupyterLab."
)
_BY_MARK = [
    "Your function passed neither check. Run the check below it in your notebook for advice.",
    "Your function passed one of the two checks. The hidden one asks the same of other data.",
    "Your function passed both checks.",
]


def _the_notebook(folder: Path, lab: str, tasks: list[str]) -> NotebookNode:
    found = [path for path in submissions(folder) if path.suffix.lower() == ".ipynb"]
    if len(found) != 1:
        raise NotGraded("not a notebook", f"There are {len(found)} notebooks.")
    return read_submission(found[0], lab, {lab: tasks})


def _scored(task: str, mark: float) -> dict[str, Any]:
    score = int(mark) if mark in range(len(_BY_MARK)) else 0
    return {
        "name": task,
        "score": score,
        "max_score": len(_BY_MARK) - 1,
        "output": _BY_MARK[score],
        "visibility": "after_published",
    }


def results_of(marks: Marks, tasks: list[str]) -> dict[str, Any]:
    lines = [
        f"{task}: its visible check {'fails' if task in marks.fail_visibly else 'passes'}."
        for task in tasks
    ]
    lines += [_HAD_ERRORS] if marks.errors else []
    lines.append("You will see your mark for each task when your instructor publishes the grades.")
    return {
        "output": "\n".join(["Your notebook was graded.", *lines]),
        "tests": [_scored(task, marks.by_task.get(task, 0)) for task in tasks],
    }


def main(autograder: Path) -> None:
    """``autograder`` is the folder in which Gradescope puts ``source`` and ``submission``."""
    config = json.loads((autograder / "source" / "otter_config.json").read_bytes())
    (plugin,) = config["plugins"]
    tasks = list(plugin["faircode_book._marking.Marking"]["solutions"])
    try:
        notebook = _the_notebook(autograder / "submission", config["assignment_name"], tasks)
        with tempfile.TemporaryDirectory() as scratch:
            zipped = shutil.make_archive(f"{scratch}/source", "zip", autograder / "source")
            marks = run_otter(notebook, Path(zipped), TIMEOUT)
        results = results_of(marks, tasks)
        details = [*marks.reasons, *marks.errors, *marks.allowances]
    except NotGraded as problem:
        advice = f"Your notebook could not be graded. {_NO_MARKS[problem.status]}"
        results, details = {"score": 0, "output": f"{advice} Then submit again."}, [problem.note]
    text = json.dumps(results | {"stdout_visibility": "hidden"}, indent=2)
    (autograder / "results" / "results.json").write_text(text, encoding="utf-8")
    print("\n".join(details).encode("ascii", "backslashreplace").decode())
