"""Resolve a link such as 01_measuring_a_gap.md#ex-perfect. MyST looks only for headings there."""

from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.nodes import make_refnode


class ExerciseLinks(SphinxPostTransform):
    default_priority = 5  # before MyST

    def run(self, **kwargs: Any) -> None:
        for link in list(self.document.findall(pending_xref)):
            if not (label := link.get("reftargetid") or "").startswith("ex-"):
                continue
            words = nodes.inline("", "", *link.children)
            if self.app.builder.format == "latex":  # where sphinx-exercise has labels of its own
                around = rf"\hyperref[exercise:{label}]{{", "}"
                opening, closing = (nodes.raw("", tex, format="latex") for tex in around)
                link.replace_self([opening, words, closing])
            else:
                pages = link["refdoc"], link["reftarget"]
                link.replace_self(make_refnode(self.app.builder, *pages, label, words))


def setup(app: Sphinx) -> None:
    app.add_post_transform(ExerciseLinks)
