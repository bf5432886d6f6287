"""Run a lab's cells and checks in this process, which is far quicker than a kernel."""

import linecache
import shutil
import tempfile
import warnings
from contextlib import chdir, contextmanager
from functools import cache
from itertools import count
from types import SimpleNamespace
from unittest import mock

import matplotlib
from matplotlib import pyplot
from otter.test_files.exception_test import ExceptionTestFile

from scripts.grading.build_labs import assign
from scripts.grading.lab_sources import LABS, cells, files_of

_CELL_NUMBERS = count()


@cache
def build_every_lab(out):
    for lab in LABS:
        assign(lab, out)
    return out


@contextmanager
def as_in_a_notebook():
    """Let a lab show figures and change settings, and leave no trace of either."""
    with warnings.catch_warnings(), matplotlib.rc_context(), mock.patch.object(pyplot, "show"):
        yield
    pyplot.close("all")


@contextmanager
def in_its_folder(lab):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for file in files_of(lab):
            shutil.copy(file, folder)
        yield


def run(source, names):
    name = f"<cell {next(_CELL_NUMBERS)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)  # as a kernel does
    exec(compile(source, name, "exec"), names)


def run_lab(lab, replaced=None):
    """The names that the lab defines, with ``replaced`` = {question: source} typed in."""
    names = {}
    with as_in_a_notebook(), in_its_folder(lab), mock.patch("otter.Notebook"):  # it is slow
        for cell in (cell for cell in cells(LABS[lab]) if cell.kind in ("code", "task")):
            run((replaced or {}).get(cell.question, cell.source), names)
    return names


@cache
def solved(lab):
    return SimpleNamespace(**run_lab(lab))


def check(built, who, lab, question, names):
    test = ExceptionTestFile.from_file(built / who / lab / "tests" / f"{question}.py")
    test.run(names)
    return test
