"""Give each paragraph and cell an address, so that book/_static/search.js can link to a match."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx


def _is_passage(node: nodes.Node) -> bool:
    return isinstance(node, nodes.paragraph | nodes.literal_block) or (
        isinstance(node, nodes.container) and "cell" in node["classes"]
    )


def number_passages(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format == "html":
        for number, passage in enumerate(doctree.findall(_is_passage)):
            passage["ids"] = passage["ids"] or [f"passage-{number}"]  # type: ignore[index]


def add_script(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    if page == "search":
        app.add_js_file("search.js", loading_method="defer")


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", number_passages)
    app.connect("html-page-context", add_script)
