"""Every chapter has the shape that docs/writing.md asks for."""

import re
from itertools import pairwise
from statistics import median

import pytest

from course.problems import SETS, pages
from scripts.authoring import myst, pairs
from scripts.authoring.questions import is_question, read_question
from scripts.edition import glossary
from tests.book.parameters import draws, is_tagged

BOOK = pairs.ROOT / "book"
CHAPTERS = sorted(BOOK.glob("[0-9]*.md"))
each_chapter = pytest.mark.parametrize("page", CHAPTERS, ids=lambda page: page.stem)

# Words of our own, where the field has others: fix, bootstrap, at random.
NOT_THE_FIELDS = r"\b(?:mend(?:s|ed|ing)?|redraw(?:s|n|ing)?|by[ _]lot)\b"


def lines(cell):
    return len([line for line in cell.source.splitlines() if line.strip()])


def visible(cell):
    hidden = is_tagged(cell, "remove-cell") or is_tagged(cell, "hide-input")
    return cell.cell_type == "code" and not hidden


def questions(page):
    pieces = myst.sections(page.read_text(encoding="utf-8"))
    return [read_question(piece) for piece in pieces if is_question(piece)]


@each_chapter
def test_cells_are_short(page):
    lengths = [lines(cell) for cell in pairs.read_source(page).cells if visible(cell)]
    assert median(lengths) <= 8 and max(lengths) <= 25


@each_chapter
def test_a_sentence_stands_between_any_two_cells_of_visible_code(page):
    cells = pairs.read_source(page).cells
    neighbours = pairwise(cells)
    assert [b.source for a, b in neighbours if visible(a) and visible(b)] == []


@each_chapter
def test_there_are_at_least_four_figures_before_the_exercises(page):
    cells = pairs.read_notebook(page).cells
    end = next(place for place, cell in enumerate(cells) if "## Exercises" in cell.source)
    assert sum(draws(cell) for cell in cells[:end] if cell.cell_type == "code") >= 4


@each_chapter
def test_there_are_about_five_questions_and_the_answers_place_gives_nothing_away(page):
    asked = questions(page)
    assert 4 <= len(asked) <= 7
    right = [next(option for option in q.options if option.is_right) for q in asked]
    assert len({option.letter for option in right}) >= 3
    longest = [max(q.options, key=lambda option: len(option.text)) for q in asked]
    assert sum(option.is_right for option in longest) <= len(asked) / 2


@each_chapter
def test_it_ends_with_a_summary_and_key_terms_that_the_glossary_defines(page):
    text = page.read_text(encoding="utf-8")
    ending = ["Summary", "Key terms", "Limits", "Exercises", "Further reading"]
    assert re.findall(r"^## (.*)", text, re.M)[-5:] == ending
    listed = re.findall(r"^- \*\*(.+?):?\*\*", text.split("## Key terms")[1].split("## ")[0], re.M)
    known = {term.lower() for term in glossary.definitions(BOOK)}
    assert len(listed) >= 5
    assert [term for term in listed if term.lower() not in known] == []


@pytest.mark.parametrize(
    "page", [*CHAPTERS, BOOK / "index.md", BOOK / "glossary.md"], ids=lambda p: p.stem
)
def test_it_uses_the_fields_words(page):
    assert re.findall(NOT_THE_FIELDS, page.read_text(encoding="utf-8"), re.IGNORECASE) == []


def test_the_course_uses_the_fields_words_too():
    sources = [*pairs.ROOT.glob("course/**/*.md"), *map(BOOK.joinpath, ["plans.md", "project.md"])]
    texts = [re.sub(r"#ex-[\w-]+", "", source.read_text(encoding="utf-8")) for source in sources]
    texts += [pages.key(each, each.questions("test"), "label", "test") for each in SETS]
    for text in texts:
        assert re.findall(NOT_THE_FIELDS, text.partition("<script>")[0], re.IGNORECASE) == []


def test_a_section_that_instructors_are_sent_to_exists():
    text = (BOOK / "instructors.md").read_text(encoding="utf-8")
    pointers = re.findall(r'"([^"|]+)" in chapter (\d+)', text)
    assert len(pointers) > 10
    for heading, number in pointers:
        assert f"# {heading}\n" in CHAPTERS[int(number)].read_text(encoding="utf-8")
