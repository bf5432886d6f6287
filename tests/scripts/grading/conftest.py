import importlib
import json
import sys
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

import otter
import pytest
from otter.execute import Checker
from otter.test_files import GradingResults

from faircode_book._marking import Marking, gradescope
from faircode_book._marking.otter_process import marks_in
from scripts.grading import grade
from tests.course.labs.conftest import built, feedback  # noqa: F401
from tests.course.labs.solved_labs import as_in_a_notebook

KERNEL = "faircode_book._marking.kernel"


@pytest.fixture
def no_kernel(monkeypatch, feedback):  # noqa: F811
    """Run the marking plug-in in this process. Starting Otter and a kernel takes ten seconds.

    The autograder's settings and checks, and the plug-in's rules, are the real ones.
    """
    for method in ("check", "check_all", "export", "to_pdf"):  # the plug-in replaces these
        monkeypatch.setattr(otter.Notebook, method, getattr(otter.Notebook, method))

    def run_here(notebook, autograder, timeout):
        with tempfile.TemporaryDirectory() as folder, chdir(folder), as_in_a_notebook():
            with zipfile.ZipFile(autograder) as archive:
                archive.extractall()
            (plugin,) = json.loads(Path("otter_config.json").read_text("utf-8"))["plugins"]
            marking = Marking(None, None, plugin["faircode_book._marking.Marking"])

            sys.modules.pop(KERNEL, None)  # it keeps the state of one notebook
            shown, names = [], {}
            importlib.import_module(KERNEL).display = lambda data, raw: shown.append(data)
            for cell in marking.before_execution(notebook).cells:
                exec(cell.source, names)
        results = GradingResults(Checker.get_results())
        results.set_plugin_data("notes", json.loads(shown[-1]["text/plain"]))
        return marks_in(results)

    for caller in grade, gradescope:
        monkeypatch.setattr(caller, "run_otter", run_here)
