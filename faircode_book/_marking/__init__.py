"""An Otter plug-in that marks a student's functions, whatever else went wrong in the notebook.

This folder holds all that `make grade` and Gradescope share, so that they give the same marks. It
has to be in the installed package, because Gradescope has only the wheel in the autograder's zip.
Otter imports the plug-in by name, and the kernel that runs the notebook imports ``kernel``.
"""

import json

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from otter.plugins import AbstractOtterPlugin
from otter.test_files import GradingResults

# Found afresh each time, since a student's %reset would take a name away.
_KERNEL = f"__import__('importlib').import_module('{__name__}.kernel')"


class Marking(AbstractOtterPlugin):
    """Its settings are ``setup``, the lab's first cell, and ``solutions``, one for each task."""

    def before_execution(self, submission: NotebookNode) -> NotebookNode:
        code = [self.plugin_config["setup"]]
        code += [cell.source for cell in submission.cells if cell.cell_type == "code"]
        sources = [
            f"{_KERNEL}.start(globals(), {self.plugin_config['solutions']!r})",
            *(f"{_KERNEL}.run({source!r}, {number})" for number, source in enumerate(code)),
            f"{_KERNEL}.finish()",
        ]
        submission.cells = [new_code_cell(source) for source in sources]
        submission.cells[-1].metadata["prints_notes"] = True
        return submission

    def after_grading(self, results: GradingResults) -> None:
        if results.catastrophic_error:
            return
        (last,) = (cell for cell in results.notebook.cells if "prints_notes" in cell.metadata)
        if failures := [o for o in last.outputs if o.output_type == "error"]:
            raise RuntimeError(f"the checks could not run: {failures[0].evalue}")
        results.set_plugin_data("notes", json.loads(last.outputs[-1].data["text/plain"]))
