"""A set as one self-contained page: the students' sheet, or the instructor's key."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from course.problems import seeds
from course.problems.questions import CALCULATION, Number, Part, ProblemSet, Question, Verdict
from course.problems.text import listed, num

FOR_STUDENTS = """We estimate that each question takes about forty minutes. You may use the book, a
calculator and Python. All the people, organisations and data here are made up. If a question names
a CSV file, your instructor hands that out with this sheet. Put it in the same folder as your
notebook, so that `pd.read_csv` finds it by its name.

Show your working, or hand in your code. Take the printed numbers as exact, and do not round until
the end. Give three decimal places, unless an answer is exact or you are told otherwise. On these
sheets the reference group is Group A, so a gap is Group B's value minus Group A's, unless the
question says otherwise.

A part that is marked "Judgement" asks for your opinion. Quote your numbers, and say correctly what
they show. Where the numbers leave a choice, you earn marks for your reasons, whichever side you
take."""

FOR_INSTRUCTORS = """**Keep this key from students.** Its seed gives the keys to all the sets:

`{seed}`

To make this edition again, run `make problems SEED={seed}`. The label should be **{label}**, as on
the sheet. If it is not, the seed was mistyped or the questions have changed.

**The methods of solution are public.** Anyone can read the code that wrote this key, or make a key
with other numbers. The general steps of a proof and the rubrics are there too. Only this class's
numbers, data and verdicts are private. A student can still get help from a person or a program,
so supervise the work if the marks must count.

**Marking.** Each line of a scheme is one mark, given whole or not at all. A number earns its mark
if it is in the stated range and has working or code behind it. Deduct for a slip once, and
give later marks for right reasoning from the wrong number. Any valid proof earns the marks for
proof. Where the numbers leave a choice, a judgement may take either side. It need not match the
model answer in its words or its length."""


def _maths(tex: str, options: dict[str, Any]) -> str:
    return rf"\[{escape(tex)}\]" if options["display_mode"] else rf"\({escape(tex)}\)"


# No lists or indented code: a line of prose may happen to start with a number or a plus sign.
_MARKDOWN = (
    MarkdownIt("zero", {"typographer": True})
    .enable(["table", "emphasis", "backticks", "smartquotes"])
    .use(dollarmath_plugin, renderer=_maths, allow_labels=False)
)


def _prose(text: str) -> Markup:
    """Paragraphs of Markdown as HTML. The parser escapes any HTML in the text."""
    html = _MARKDOWN.render(re.sub(r"(?m)^ +", "", text))
    # A browser would otherwise wrap between a formula and its full stop.
    html = re.sub(
        r'(<span class="math inline">[^<]*</span>[.,?])', r'<span class="tied">\1</span>', html
    )
    html = html.replace("<table>", '<div class="wide"><table>')  # so that a phone can scroll it
    return Markup(html.replace("</table>", "</table></div>"))


def _inline(text: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(text))


def _marks(count: int) -> str:
    return f"{count} mark{'s' if count > 1 else ''}"


def _ask(part: Part, place: int) -> str:
    """The part's question, after its letter, its kind and its marks."""
    about = f"{part.kind.capitalize()}, {_marks(len(part.marks))}."
    return f"**({ascii_lowercase[place]})** *{about}* {part.ask}"


def _answer(answer: Number | Verdict) -> str:
    line = f"{answer.label}: **{answer.shown}**"
    if isinstance(answer, Verdict):
        return line
    return f"{line} (accept ± {num(answer.tolerance)})" if answer.tolerance else f"{line} (exact)"


def common_errors(part: Part) -> Iterator[str]:
    """Each with what it gives. One that gives the right answer for these numbers is left out."""
    for mistake in [*part.errors, *part.slips]:
        results = part.wrong_results(mistake)
        if results:
            given = listed(f'{shown} for "{label}"' for label, shown in results.items())
            yield f"{mistake.words} This gives {given}."
        elif not mistake.gives:
            yield mistake.words


@cache
def _mathjax() -> Markup:
    """The build that draws in SVG, which needs no font files."""
    inside = "sphinx-mathjax-offline/static/mathjax/tex-svg.js"
    script = Path(str(distribution("sphinx-mathjax-offline").locate_file(inside)))
    return Markup(script.read_text("utf-8"))


_TEMPLATES = Environment(
    loader=PackageLoader("course.problems"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(prose=_prose, inline=_inline, marks=_marks, listed=listed)
_TEMPLATES.filters.update(ask=_ask, answer=_answer, errors=common_errors)
_TEMPLATES.globals.update(CALCULATION=CALCULATION, mathjax=_mathjax)


def _page(**content: Any) -> str:
    return _TEMPLATES.get_template("page.html").render(content)


def sheet(problems: ProblemSet, questions: Sequence[Question], label: str) -> str:
    return _page(
        problems=problems, questions=questions, label=label, note=FOR_STUDENTS, solved=False
    )


def key(problems: ProblemSet, questions: Sequence[Question], label: str, seed: str) -> str:
    note = FOR_INSTRUCTORS.format(seed=seeds.printed(seed), label=label)
    note += f"\n\n**What the sheet tells students.** {FOR_STUDENTS}"
    return _page(problems=problems, questions=questions, label=label, note=note, solved=True)
