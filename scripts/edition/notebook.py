"""One page of the book as the notebook that a reader gets."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

import jupytext
from ipykernel.ipkernel import IPythonKernel
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from scripts.edition.addresses import Addresses
from scripts.edition.cells import plain_cells
from scripts.edition.links import Links, cited

# As JupyterLab would write them. With any others, it would ask to save an untouched page.
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"},
    "language_info": IPythonKernel.language_info,
}

RUN_FIRST = """\
> **Run every cell before you change anything.** In JupyterLab, choose **Run All Cells** from the
> **Run** menu. The results below were saved with the book, and Python has not yet run this code on
> your computer. Until it has, a cell that uses a name from an earlier cell will stop with a
> `NameError`. After you change a cell, run it and all the cells below it again."""


def readers_notebook(
    page: Path,
    executed: NotebookNode | None,
    addresses: Addresses,
    *,
    alone: bool,
    handed_out: Mapping[str, str] | None = None,
) -> NotebookNode:
    """The outputs come from ``executed``, if it ran the code that the page holds now."""
    links = Links(page.parent, addresses.site, alone, handed_out)
    try:
        cells = _cells(page, executed, addresses, links)
    except ValueError as error:
        raise ValueError(f"{page.name}: {error}") from error
    for place, cell in enumerate(cells):
        cell.id = cell.metadata.pop("label", None) or f"cell-{place}"  # a link can name it
        for output in cell.get("outputs", []):
            if "execution_count" in output:  # or the cell would look as if the reader had run it
                output.execution_count = None
    return new_notebook(cells=cells, metadata=_METADATA)


def _cells(
    page: Path, executed: NotebookNode | None, addresses: Addresses, links: Links
) -> list[NotebookNode]:
    text = page.read_text(encoding="utf-8")
    written = jupytext.reads(links.add_terms(text), fmt="md:myst").cells
    code, ran = (_code_cells(cells) for cells in (written, executed.cells if executed else []))
    if [cell.source for cell in code] == [cell.source for cell in ran]:
        for cell, source in zip(code, ran, strict=True):
            cell.outputs = source.outputs

    cells = list(plain_cells(page, written, links))
    if code and addresses.github:
        cells.insert(1, _colab_cell(page.parents[1], addresses))
    if code:
        cells.insert(0, new_markdown_cell(RUN_FIRST))
    if links.terms_used:
        cells.append(new_markdown_cell(f"## Terms\n\n{links.term_list(links.terms_used)}"))
    if keys := cited(text):
        cells.append(new_markdown_cell(f"## References\n\n{links.reference_list(keys)}"))
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = links.resolve(cell.source)
    return cells


def _code_cells(cells: list[NotebookNode]) -> list[NotebookNode]:
    return [cell for cell in cells if cell.cell_type == "code"]


def _colab_cell(root: Path, addresses: Addresses) -> NotebookNode:
    """With no pins, which would replace libraries that Colab has loaded and force a restart."""
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    package = f"git+{addresses.repository.rstrip('/')}@{addresses.branch}"
    needs = " ".join(f'"{need}"' for need in [package, *project["dependency-groups"]["chapters"]])
    source = f"""\
# On Colab, this installs what the page needs. Anywhere else it does nothing.
import sys

if "google.colab" in sys.modules:
    %pip install --quiet {needs}"""
    return new_code_cell(source, metadata={"jupyter": {"source_hidden": True}})
