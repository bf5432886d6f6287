"""Let a table of prose stack on a phone, by putting its column's name in each cell."""

from docutils import nodes
from sphinx.application import Sphinx

MOST_COLUMNS = 2  # that a phone has room for


def name_cells(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format != "html":
        return
    for table in doctree.findall(nodes.table):
        head, *rows = table.findall(nodes.row)
        if len(head) > MOST_COLUMNS:
            table["classes"].append("stacks")
            for row in rows:
                for name, cell in zip(head.children, row.findall(nodes.entry), strict=True):
                    cell.insert(0, nodes.inline("", name.astext(), classes=["column-name"]))


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", name_cells)
