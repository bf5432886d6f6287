"""What `make course` hands out must work on a machine that lacks the repository.

These tests install from the network, so only `make test-handouts` runs them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat

from scripts import ROOT
from scripts.grading.lab_sources import LABS, tasks

COURSE = ROOT / "_build" / "course"


def run(command, folder, **settings):
    """With nothing of the book's own environment on the path."""
    path = [p for p in os.environ["PATH"].split(os.pathsep) if Path(p) != Path(sys.prefix, "bin")]
    environment = os.environ | {"PATH": os.pathsep.join(path), "PYTHONPATH": ""} | settings
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def fill_in(source, target):
    notebook = nbformat.read(source, as_version=4)
    gaps = [c for c in notebook.cells if c.cell_type == "code" and c.source.endswith("...")]
    for gap, solution in zip(gaps, tasks(source.stem).values(), strict=True):
        gap.source = solution
    nbformat.write(notebook, target)


def test_the_students_folder_installs_as_its_readme_says_and_runs(tmp_path):
    folder = shutil.copytree(COURSE / "students", tmp_path / "my course")
    readme = (folder / "README.md").read_text("utf-8")
    (install,) = re.findall(r"^    (\.venv/bin/python -m pip .*)", readme, re.MULTILINE)
    run([sys.executable, "-m", "venv", ".venv"], folder)
    run([*install.split(), "--no-compile"], folder)
    run([".venv/bin/jupyter-lab", "--version"], folder)

    labs = [folder / "labs" / lab / f"{lab}.ipynb" for lab in LABS]
    for notebook in labs:
        fill_in(notebook, notebook)
    chapters = [*folder.glob("chapters/09_*"), *folder.glob("chapters/14_*")]
    run([".venv/bin/jupyter-execute", "--inplace", *chapters, *labs], folder)
    for notebook in labs:
        cells = nbformat.read(notebook, as_version=4).cells
        shown = [c.outputs[-1].data["text/plain"] for c in cells if "grader.check" in c.source]
        assert ["All test cases passed" in verdict for verdict in shown] == [True] * 6
    shutil.rmtree(folder / ".venv")


def test_an_autograder_installs_all_that_it_needs_and_gives_full_marks(tmp_path, do_without):
    """As Gradescope does: unpack, make the environment that the zip lists, and run Otter there."""
    if not shutil.which("micromamba"):
        do_without("micromamba")
    prefix, lists = tmp_path / "environment", set()
    for lab in LABS:
        home = tmp_path / lab
        with zipfile.ZipFile(COURSE / "instructors" / "autograders" / f"{lab}.zip") as archive:
            archive.extractall(home / "source")
        listed = home / "source" / "environment.yml"
        lists.add(listed.read_text())
        if not prefix.exists():
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
            run([*create, "--file", listed], tmp_path, PIP_COMPILE="0")
            run([prefix / "bin" / "playwright", "--version"], tmp_path)  # setup.sh calls it

        for part in ("submission", "results"):
            (home / part).mkdir()
        (home / "submission_metadata.json").write_text("{}")
        fill_in(COURSE / "students" / "labs" / lab / f"{lab}.ipynb", home / "submission/a.ipynb")
        run([prefix / "bin" / "python", home / "source" / "run_otter.py"], home)
        results = json.loads((home / "results" / "results.json").read_text())
        assert sum(test["score"] for test in results["tests"]) == 12
    assert len(lists) == 1  # so one environment stood for them all
    shutil.rmtree(prefix)
