"""Let a slide quote a chapter's committed outputs, named by the chapter's number.

{result}`02:gap_100` is a recorded number. {chapter-figure} 02:tradeoff is a named cell's figure.
"""

from base64 import b64decode
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from docutils import nodes
from PIL import Image
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.writers.html5 import HTML5Translator
from sphinx_revealjs._ext.notes import revealjs_notes

from faircode_book.sliders import CHART_TYPE
from scripts.authoring import pairs
from scripts.authoring.prose import recorded

T = TypeVar("T")

# A slide's pixels for each point of a figure. Both make the smallest lettering 20 pixels or more.
PLOT_SCALE, EXPLORER_SCALE = 2, 1.7
# In pixels. A short figure is enlarged. A tall one leaves no room below, so its words go beside it.
SHORT, TALL, WIDEST = 450, 540, 1280


def _pick(known: Mapping[str, T], name: str, where: str) -> T:
    if name not in known:
        raise SphinxError(f"There is no {name!r} among {where}: {', '.join(known)}.")
    return known[name]


def _locate(reference: str) -> tuple[Path, str]:
    number, _, name = reference.partition(":")
    chapters = {page.name[:2]: page for page in pairs.sources()}
    return _pick(chapters, number, "the chapters"), name


def _image(png: str, alt: str, scale: float) -> nodes.image:
    picture = Image.open(BytesIO(b64decode(png)))
    width, height = (scale * 72 * side / picture.info["dpi"][0] for side in picture.size)
    width *= max(1, min(SHORT / height, WIDEST / width))
    classes = ["tall"] if height > TALL else []
    uri = f"data:image/png;base64,{png}"
    return nodes.image(uri=uri, alt=alt, width=f"{width:.0f}px", classes=classes)


def figures(chapter: Path) -> dict[str, nodes.image]:
    """Figures by the name of their cell. The picture of the one with sliders is "explorer"."""
    found = {}
    for cell in pairs.read_notebook(chapter).cells:
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if CHART_TYPE in data:
                name, alt, scale = "explorer", data[CHART_TYPE]["description"], EXPLORER_SCALE
            elif "image/png" in data and "name" in cell.metadata:
                name, alt, scale = cell.metadata.name, cell.metadata.mystnb.image.alt, PLOT_SCALE
            else:
                continue
            found[name] = _image(data["image/png"], alt, scale)
    return found


class Result(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        chapter, name = _locate(self.text)
        value = _pick(recorded(chapter), name, f"the results of {chapter.name}")
        return [nodes.inline("", value, classes=["result"])], []


class ChapterFigure(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        chapter, name = _locate(self.arguments[0])
        return [_pick(figures(chapter), name, f"the figures of {chapter.name}")]


def _open_notes(writer: HTML5Translator, node: nodes.Element) -> None:
    # The speaker's window gets the notes without MathJax's styles, and would show a formula twice.
    hide_the_copy = ".speaker-controls-notes mjx-assistive-mml { display: none; }"
    writer.body.append(f'<aside class="notes"><style>{hide_the_copy}</style>')


def _close_notes(writer: HTML5Translator, node: nodes.Element) -> None:
    writer.body.append("</aside>")


def setup(app: Sphinx) -> None:
    app.add_role("result", Result())
    app.add_directive("chapter-figure", ChapterFigure)
    # sphinx-revealjs writes notes as bare text, which joins paragraphs and shows numbers' marks.
    app.add_node(revealjs_notes, override=True, revealjs=(_open_notes, _close_notes))
