"""The slide decks, as published with the site."""

import ast
import re
import subprocess
import sys
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from faircode_book.sliders import CHART_TYPE
from scripts.authoring import pairs
from scripts.authoring.prose import prose_problems, recorded

# Each deck, and the chapters that it teaches.
DECKS = {
    "harms": {"00"},
    "measure": {"01"},
    "regularization": {"02"},
    "decisions": {"03"},
    "counterfactual": {"04", "05"},
    "calibration": {"06", "07"},
    "choose": {"08", "09"},
    "costs": {"10"},
    "labels": {"11"},
    "causes": {"12"},
    "many_groups": {"13"},
    "names": {"14"},
    "feedback": {"15"},
    "law": {"16"},
    "like_with_like": {"17"},
    "generative": {"18"},
}

# What fits into ninety minutes, for a deck on one chapter and for a deck on two.
MOST_SLIDES = {1: 16, 2: 22}

# The least sizes, in the pixels of a slide that is 720 high.
TEXT_FLOOR, FIGURE_FLOOR = 30, 20

# Jargon, which a slide must explain, in bold, no later than the deck first shows it.
TERMS = [
    *("TPR", "FPR", "FNR", "PPV", "NPV", "ECE", "MACE", "AUC", "ROC", "COMPAS", r"S\d"),
    *("four-fifths rule", "parity", "equal opportunity", "equalized odds", "base rate"),
    *("true positive rate", "false positive rate", "positive predictive value", "impact ratio"),
    *("soft gap", "decision gap", "log-loss", "temperature", "held-out", "decile", "noise floor"),
    *(r"regulariz\w+", "averaging", "recalibration", "calibrated", "blind", "unaware", "proxy"),
    *("constraint", "fairlearn", "group thresholds", "tolerance", "counterfactual"),
]
FIGURE = r"\{chapter-figure\} (\S+)"

MEASURE = """() => {
    const slide = Reveal.getCurrentSlide();
    const frame = document.querySelector(".slides").getBoundingClientRect();
    const pixel = frame.height / 720;
    const boxes = [...slide.querySelectorAll("h1, h2, p, li, img, table, svg")]
        .map(element => element.getBoundingClientRect());
    const hasWords = node => node.nodeType == Node.TEXT_NODE && node.data.trim();
    const sizes = [...slide.querySelectorAll(":not(aside, aside *, mjx-container *)")]
        .filter(tag => tag.matches("mjx-container") || [...tag.childNodes].some(hasWords))
        .map(element => parseFloat(getComputedStyle(element).fontSize));
    return {
        title: slide.querySelector("h1, h2").textContent,
        notes: Reveal.getSlideNotes() ?? "",
        overflow: Math.max(...boxes.flatMap(b => [b.bottom - frame.bottom, b.right - frame.right])),
        text: Math.min(...sizes) * Reveal.getScale() / pixel,
        figures: [...slide.querySelectorAll("img")].map(image => {
            const {width, height} = image.getBoundingClientRect();
            return Math.min(width / image.naturalWidth, height / image.naturalHeight) / pixel;
        }),
    };
}"""


def source(deck):
    return (pairs.ROOT / "course/slides" / f"{deck}.md").read_text(encoding="utf-8")


def figure(reference):
    """The cell that draws a figure, and its output."""
    number, name = reference.split(":")
    (chapter,) = pairs.ROOT.glob(f"book/{number}_*.md")
    for cell in pairs.read_notebook(chapter).cells:
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            found = "explorer" if CHART_TYPE in data else cell.metadata.get("name")
            if found == name and "image/png" in data:
                return cell, data
    raise LookupError(reference)


def smallest_lettering(reference):
    """In the picture's own pixels, from the book's style and any size that the figure sets."""
    cell, data = figure(reference)
    if CHART_TYPE in data:
        sizes = re.findall(r"[fF]ontSize': ([\d.]+)", str(data[CHART_TYPE]))
    else:
        style = (pairs.ROOT / "faircode_book/style.py").read_text(encoding="utf-8")
        sizes = re.findall(r'"font.size": ([\d.]+)', style)
        sizes += re.findall(r"\b(?:font|label)size=([^,)]+)", cell.source)
    dpi, _ = Image.open(BytesIO(b64decode(data["image/png"]))).info["dpi"]
    return min(map(float, sizes)) * dpi / 72


def words_in(reference):
    """The strings in a figure's code, among which are its labels."""
    tree = ast.parse(figure(reference)[0].source)
    return " ".join(str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))


def unexplained(text):
    """The terms and abbreviations that a deck shows before it has set them in bold."""
    explained, faults = "", set()
    for slide in re.sub(r":::\{revealjs-notes\}.*?:::", "", text, flags=re.S).split("\n## ")[1:]:
        shown = " ".join(re.sub(rf"\{{result\}}`.*?`|{FIGURE}", "", slide).split())
        drawn = " ".join(map(words_in, re.findall(FIGURE, slide)))
        explained += " ".join(["", *re.findall(r"\*\*(.+?)\*\*", shown)])
        for term in TERMS + re.findall(r"\b[A-Z][A-Z\d]+\b", shown):
            used = re.compile(rf"\b{term}s?\b", re.IGNORECASE)
            if used.search(f"{shown} {drawn}") and not used.search(explained):
                faults.add(term)
    return faults


@pytest.mark.parametrize("deck", DECKS)
def test_every_slide_fits_can_be_read_and_has_notes(visit, deck):
    page = visit(f"slides/{deck}.html")
    page.wait_for_function("Reveal.isReady()")
    total = page.evaluate("Reveal.getTotalSlides()")
    assert 8 <= total <= MOST_SLIDES[len(DECKS[deck])]
    scales = []
    for _ in range(total):
        slide = page.evaluate(MEASURE)
        assert slide["overflow"] <= 1, slide["title"]
        assert round(slide["text"]) >= TEXT_FLOOR, slide["title"]
        assert re.findall(r"<strong>(\w+)\.<", slide["notes"]) == ["Say", "Ask", "Expect"], slide
        assert "&lt;!--" not in slide["notes"], slide["title"]
        scales += slide["figures"]
        page.keyboard.press("Space")
    assert page.evaluate("Reveal.isLastSlide()")
    assert page.locator(".math:not(:has(svg)), [data-mjx-error]").count() == 0
    assert scales
    for reference, scale in zip(re.findall(FIGURE, source(deck)), scales, strict=True):
        assert round(scale * smallest_lettering(reference)) >= FIGURE_FLOOR, reference
    for image in page.locator(".slides img").all():
        assert image.evaluate("image => image.naturalWidth > 0 && image.alt.length > 40")


def test_the_first_page_shows_a_link_to_every_deck(visit):
    page = visit("slides/index.html")
    page.wait_for_function("Reveal.isReady()")
    assert page.evaluate(MEASURE)["overflow"] <= 1
    links = [link.get_attribute("href") for link in page.locator(".slides a").all()]
    assert links == [f"{deck}.html" for deck in DECKS]


def test_every_chapter_has_a_deck_which_quotes_no_other():
    files = {path.stem for path in pairs.ROOT.glob("course/slides/*.md")} - {"index"}
    quoted = {deck: set(re.findall(r"\}[` ](\d\d):", source(deck))) for deck in files}
    assert quoted == DECKS
    chapters = [path.name[:2] for path in pairs.ROOT.glob("book/[0-9]*.md")]
    assert sorted(number for taught in DECKS.values() for number in taught) == sorted(chapters)


@pytest.mark.parametrize("deck", DECKS)
def test_a_term_is_explained_by_its_first_use(deck):
    assert unexplained(source(deck)) == set()


@pytest.mark.parametrize(
    ("slides", "faults"),
    [
        (
            "It breaks the four-fifths\nrule.\n## Next\nThe **four-fifths rule**",
            {"four-fifths rule"},
        ),
        ("The **four-fifths rule**\n## Next\nIt breaks the four-fifths rule.", set()),
        ("BMI\n:::{revealjs-notes}\n**BMI** is body mass index.\n:::", {"BMI"}),
        (":::{chapter-figure} 06:noise-floor\n:::", {"MACE"}),
    ],
    ids=["too late", "in time", "only in the notes", "in a figure"],
)
def test_an_unexplained_term_is_found(slides, faults):
    assert unexplained(f"# Deck\n## First\n{slides}") == faults


def test_the_law_deck_has_the_chapters_date_and_gives_no_advice():
    chapter = (pairs.ROOT / "book/16_what_the_law_asks.md").read_text(encoding="utf-8")
    dated = re.compile(r"[Aa]s of (\w+ \d{4})")
    opening = source("law").partition(":::")[0]
    assert dated.search(opening) and "not legal advice" in opening
    assert set(dated.findall(source("law"))) == set(dated.findall(chapter))


@pytest.mark.own_tab
def test_speaker_view_opens(visit):
    page = visit("slides/measure.html")
    page.wait_for_function("Reveal.isReady()")
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    expect(popup.value.locator(".speaker-controls-notes")).to_contain_text("By the end")

    page.evaluate("""() => MathJax.startup.promise.then(() => Reveal.slide(
        Reveal.getIndices(document.querySelector("aside .math").closest("section")).h,
        Reveal.getIndices(document.querySelector("aside .math").closest("section")).v))""")
    formula = popup.value.locator(".speaker-controls-notes .math").first
    expect(formula.locator("> mjx-container > svg")).to_be_visible()
    expect(formula.locator("mjx-assistive-mml")).to_be_hidden()


def test_a_slide_shows_the_chapters_number(visit):
    value = recorded(pairs.ROOT / "book/01_measuring_a_gap.md")["false_alarm"]
    expect(visit("slides/measure.html").locator(".slides")).to_contain_text(f"{value} of quarters")


@pytest.mark.parametrize("deck", DECKS)
def test_no_number_is_typed(deck, tmp_path):
    words = tmp_path / f"{deck}.md"
    words.write_text(re.sub(FIGURE, "", source(deck)), encoding="utf-8")
    assert prose_problems(words) == []


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        ("{result}`02:nothing`", "no 'nothing' among the results of 02_"),
        (":::{chapter-figure} 02:nothing\n:::", "no 'nothing' among the figures of 02_"),
        ("{result}`99:gap_100`", "no '99' among the chapters"),
    ],
)
def test_an_unknown_name_fails_the_build(tmp_path, markup, message):
    (tmp_path / "slides").mkdir()
    (tmp_path / "slides/index.md").write_text(f"# Deck\n\n{markup}\n")
    command = [sys.executable, "-m", "sphinx", "-b", "revealjs", "-c", pairs.ROOT / "course/slides"]
    done = subprocess.run([*command, "slides", "out"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert message in done.stderr
