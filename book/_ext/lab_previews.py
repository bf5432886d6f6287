"""Show each lab on the site as students get it. Its source is not published."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from sphinx.application import Sphinx
from sphinx.highlighting import PygmentsBridge

from scripts.grading.lab_sources import as_handed_out

_CHAPTER = re.compile(r"\.\./\.\./chapters/(\w+)\.ipynb")  # as a lab's notebook links to one
_JINJA = Environment(autoescape=True, trim_blocks=True)
_PAGE = _JINJA.from_string(
    """\
<section><h1>{{ title }}</h1>
<div class="admonition note"><p class="admonition-title">A preview</p>
<p>To work on this lab, open its notebook in the folder that your instructor hands out, or that
<code>make course</code> writes. The <a href="../book/plans.html">course plans</a> say when.</p>
</div>
{% for kind, html in cells %}
{% if kind == "text" %}
{{ html }}
{% else %}
<div class="highlight-python notranslate">{{ html }}</div>
{% endif %}
{% endfor %}
</section>"""
)
_INLINE_MATHS = _JINJA.from_string(r'<span class="math">\({{ tex }}\)</span>')
_BLOCK_MATHS = _JINJA.from_string(r'<div class="math block">\[{{ tex }}\]</div>')


def _maths(renderer: Any, tokens: list[Token], place: int, *_: Any) -> str:
    """Left as TeX, for MathJax to set."""
    template = _BLOCK_MATHS if tokens[place].block else _INLINE_MATHS
    return template.render(tex=tokens[place].content.strip())


_MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin)
_MARKDOWN.add_render_rule("math_inline", _maths)
_MARKDOWN.add_render_rule("math_block", _maths)


def _html(tokens: list[Token]) -> Markup:
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def preview(source: Path) -> dict[str, str]:
    """The page's title and body."""
    titles, cells = [], []
    for cell in as_handed_out(source):
        if cell.kind == "text":
            tokens = _MARKDOWN.parse(_CHAPTER.sub(r"../book/\1.html", cell.source))
            if tokens and tokens[0].tag == "h1":
                _, title, _, *tokens = tokens
                titles.append(_html([title]))
            cells.append((cell.kind, _html(tokens)))
        else:
            code = PygmentsBridge().highlight_block(cell.source, "python")
            cells.append((cell.kind, Markup(code)))
    if len(titles) != 1:
        raise ValueError(f"{source.name} must have one title, at the start of a cell.")
    return {"title": titles[0], "body": _PAGE.render(title=titles[0], cells=cells)}


def previews(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    for source in sorted(Path(app.srcdir).glob("course/labs/lab*.md")):
        page = f"labs/{source.stem}"
        app.env.domaindata["math"]["has_equations"][page] = True  # so that it gets MathJax
        yield page, preview(source), "page.html"


def setup(app: Sphinx) -> None:
    app.connect("html-collect-pages", previews)
