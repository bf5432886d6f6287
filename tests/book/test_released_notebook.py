"""A notebook that a reader copied from an earlier release still runs, from top to bottom."""

import gzip
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

STORED = sorted(Path(__file__).parents[1].glob("release/*/reader.ipynb.gz"))
assert STORED


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.parent.name)
def test_it_runs_and_shows_its_report(stored, tmp_path):
    notebook = nbformat.reads(gzip.decompress(stored.read_bytes()).decode(), as_version=4)
    NotebookClient(notebook, timeout=900).execute(cwd=tmp_path)
    (cell,) = [cell for cell in notebook.cells if "read_columns(PATH" in cell.source]
    assert "South" in cell.outputs[-1]["data"]["text/html"]
