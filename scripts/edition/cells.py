"""Turn a page's cells into ones that need no extension, hold no test and show no solution."""

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from pathlib import Path
from textwrap import indent

from jinja2 import Environment
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from scripts.authoring import myst
from scripts.authoring.myst import Directive
from scripts.authoring.questions import Question, is_question, number_in, read_question
from scripts.edition import api, glossary
from scripts.edition.links import Links, cited

Piece = NotebookNode | Directive | str

_ADMONITIONS = {"admonition", "important", "note", "tip", "warning"}
# The title is HTML, and is escaped. The blank lines make the body Markdown again.
_FOLD = Environment(autoescape=True).from_string(
    """\
<details>
<summary>{{ summary }}</summary>

{{ markdown | safe }}

</details>"""
)
# Jupyter reads no Markdown inside a <summary>, but it does find the maths there.
_INLINE = MarkdownIt().use(dollarmath_plugin)
_INLINE.add_render_rule("math_inline", lambda _, tokens, i, *__: f"${tokens[i].content}$")


def _pieces(cells: list[NotebookNode]) -> Iterator[Piece]:
    """Code cells, directives, and the prose between them, cut at each heading."""
    for cell in cells:
        if cell.cell_type == "code":
            yield cell
            continue
        for span in myst.spans(cell.source):
            if span.kind == "role":
                raise ValueError(f"A notebook cannot show the role {{{span.target}}}. Use a link.")
        yield from myst.sections(myst.replace(cell.source, "comment", lambda _: ""))


def plain_cells(page: Path, cells: list[NotebookNode], links: Links) -> Iterator[NotebookNode]:
    pieces, exercises, questions, kind = _pieces(cells), count(1), count(1), ""
    for piece in pieces:
        if isinstance(piece, str):
            yield new_markdown_cell(piece)
        elif isinstance(piece, NotebookNode):
            yield from _code(piece)
        elif is_question(piece):
            number = number_in(page, next(questions))
            yield new_markdown_cell(_question(number, read_question(piece)))
        elif piece.name == "exercise":
            number, kind = number_in(page, next(exercises)), piece.title.split(":")[0]
            text = f"### Exercise {number} ({piece.title})\n\n{_body(piece)}"
            yield new_markdown_cell(text, metadata={"label": piece.options.get("label")})
        elif piece.name == "glossary":
            entries = sorted(glossary.entries(page.parent), key=lambda entry: entry.term.lower())
            yield from map(_glossary_entry, entries)
        elif piece.name in ("solution", "solution-start"):
            rest = _solution_rest(pieces) if piece.name == "solution-start" else []
            if rest or kind == "Code":
                yield new_code_cell()
            if kind != "Code":
                yield new_markdown_cell("*Your answer: double-click here to write it.*")
            yield new_markdown_cell(_folded(f"Solution to Exercise {number}", _body(piece), *rest))
        else:
            yield from map(new_markdown_cell, _written_out(piece, page.parent, links))


def _code(cell: NotebookNode) -> Iterator[NotebookNode]:
    tags, source = cell.metadata.get("tags", []), cell.source
    if "remove-cell" in tags:
        if re.search(r"^(assert |record\()", source, re.MULTILINE):
            return  # it tests our prose, and would fail whoever changes a value
        source = f"# Colours and settings for this page\n{source}"
    folded = {"jupyter": {"source_hidden": True}} if {"remove-cell", "hide-input"} & {*tags} else {}
    outputs = deepcopy(cell.outputs)
    for data in (output.get("data", {}) for output in outputs):
        if re.search("<style|<svg", data.get("text/html", "")):
            del data["text/html"]  # Jupyter strips both until the cell is run. Its text reads well.
    yield new_code_cell(source, metadata=folded, outputs=outputs)


def _solution_rest(pieces: Iterator[Piece]) -> list[str]:
    """A solution's code and results become text, so that Run All cannot bring them out."""
    parts = []
    for piece in pieces:
        if isinstance(piece, NotebookNode):
            parts += [_listing("python", piece.source), *map(_output, piece.outputs)]
        elif isinstance(piece, Directive) and piece.name == "solution-end":
            return parts
        else:
            parts.append(_prose(piece))
    raise ValueError("A solution-start directive has no solution-end.")


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        return f"![The solution's figure](data:image/png;base64,{data['image/png'].strip()})"
    # Even a table is text: with HTML inside it, the MyST extension would leave the fold open.
    return _listing("text", output.get("text", data.get("text/plain", "")).rstrip())


def _listing(language: str, text: str) -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{language}\n{text}\n{fence}"


def _folded(title: str, *parts: str) -> str:
    summary = Markup("<b>{}</b> (click to open)").format(title)
    return _FOLD.render(summary=summary, markdown="\n\n".join(filter(None, parts)))


def _question(number: str, question: Question) -> str:
    """Each option is a fold, which opens on the reply to whoever chooses it."""
    options = (
        _FOLD.render(
            summary=Markup(_INLINE.renderInline(f"({option.letter}) {option.text}")),
            markdown=indent(option.reply, "> ", lambda _: True),
        )
        for option in question.options
    )
    heading = f"**Question {number}** (click an answer to check it)"
    return "\n\n".join([heading, question.text, *options])


def _body(directive: Directive) -> str:
    return "\n\n".join(map(_prose, myst.sections(directive.body)))


def _prose(piece: Directive | str) -> str:
    """Plain Markdown for what may stand anywhere: prose, or an admonition."""
    if isinstance(piece, str):
        return piece
    if piece.name not in _ADMONITIONS:
        raise ValueError(
            f"A notebook cannot show the directive {piece.name} here. Use an admonition, or teach "
            "it to scripts/edition/cells.py."
        )
    title = piece.title or piece.name.capitalize()
    if "dropdown" in piece.options.get("class", "").split():
        return _folded(title, _body(piece))
    return indent(f"**{title}**\n\n{_body(piece)}", "> ", lambda _: True)


def _glossary_entry(entry: glossary.Entry) -> NotebookNode:
    synonyms = [f"*Also: {'; '.join(entry.synonyms)}*"] if entry.synonyms else []
    text = "\n\n".join([f"### {entry.term}", *synonyms, entry.definition])
    return new_markdown_cell(text, metadata={"label": glossary.label(entry.term)})


def _written_out(directive: Directive, book: Path, links: Links) -> list[str]:
    if directive.name == "eval-rst":
        return list(api.entries(directive.body))
    if directive.name == "bibliography":
        pages = (page.read_text(encoding="utf-8") for page in book.glob("*.md"))
        return [links.reference_list({key for text in pages for key in cited(text)})]
    return [_prose(directive)]
