"""Publish the slides with the site, and point a link to a deck's or lab's source at its page."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.osutil import relative_uri


class DeckLinks(SphinxPostTransform):
    default_priority = 5  # before MyST looks for the deck among the book's pages

    def run(self, **kwargs: Any) -> None:
        for link in list(self.document.findall(pending_xref)):
            if not link["reftarget"].startswith(("slides/", "labs/")):
                continue
            if self.app.builder.format == "html":
                uri = relative_uri(link["refdoc"], f"{link['reftarget']}.html")
                link.replace_self(nodes.reference("", "", *link.children, refuri=uri))
            else:
                link.replace_self(link.children)


def build_decks(app: Sphinx, error: Exception | None) -> None:
    source = Path(app.srcdir, "slides")
    if error is None and app.builder.format == "html" and source.is_dir():
        options = ["-b", "revealjs", "-E", "-W", "-q", "-d", Path(app.doctreedir, "slides")]
        target = Path(app.outdir, "slides")
        command = [sys.executable, "-m", "sphinx", *map(str, [*options, source, target])]
        subprocess.run(command, check=True)


def setup(app: Sphinx) -> None:
    app.add_post_transform(DeckLinks)
    app.connect("build-finished", build_decks)
