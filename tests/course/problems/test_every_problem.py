"""What holds for every question. Each also has a second solution, in its set's own file."""

import re
from collections import Counter
from math import log, sqrt
from pathlib import Path

import pytest
import yaml

from course.problems import SETS
from course.problems.draws import require
from course.problems.pages import common_errors
from course.problems.questions import (
    CALCULATION,
    JUDGEMENT,
    PROOF,
    Mistake,
    Number,
    Part,
    Verdict,
    pose,
)
from tests.course.problems.printed_paper import NUMBER, papers, plain

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
WRITERS = [writer for problems in SETS for writer in problems.writers]
every_question = pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)
SUM = re.compile(rf"((?:[-+×/√²(). \d]|ln)+) = ({NUMBER})(?![\d/]|\.\d)")


def test_there_is_a_set_for_each_part_and_it_covers_the_part():
    *parts, appendices = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))["parts"]
    assert appendices["caption"] == "Appendices"
    for problems, part in zip(SETS, parts, strict=True):
        questions = problems.questions("test")
        chapters = {int(Path(chapter["file"]).name[:2]) for chapter in part["chapters"]}
        assert problems.title == part["caption"]
        assert {question.chapter for question in questions} == chapters
        assert {kind for q in questions for kind in q.kinds} == {CALCULATION, PROOF, JUDGEMENT}
        assert sum(question.marks for question in questions) == (30 if problems.number else 15)


def test_every_question_has_a_second_solution_and_a_row_in_the_manual():
    manual = (ROOT / "docs" / "problems.md").read_text("utf-8")
    for problems in SETS:
        tests = (HERE / f"test_set{problems.stem}.py").read_text("utf-8")
        for place, writer in enumerate(problems.writers, 1):
            assert f"@solves({problems.name}.{writer.__name__})" in tests
            q = pose(writer, "test")
            cells = [f"{problems.number}.{place}", q.title, q.chapter, ", ".join(q.kinds), q.marks]
            assert f"| {' | '.join(map(str, cells))} | {'yes ' if q.data else ''}|" in manual


def test_no_two_questions_share_a_stream_and_none_depends_on_its_place():
    assert len({writer.__name__ for writer in WRITERS}) == len(WRITERS)
    backwards = SETS[0]._replace(writers=SETS[0].writers[::-1])
    assert backwards.questions("test")[::-1] == SETS[0].questions("test")


def test_a_question_that_refuses_every_draw_is_named():
    def impossible(draw):
        require(False)

    with pytest.raises(RuntimeError, match="impossible refused"):
        pose(impossible, "test")


@every_question
def test_answers_vary_between_classes(writer):
    drawn = papers(writer)
    for answers in zip(*(paper.answers for paper in drawn), strict=True):
        (_, commonest), *_ = Counter(answer.shown for answer in answers).most_common()
        assert commonest < 0.8 * len(drawn), answers[0].label
    whole = {tuple(answer.shown for answer in paper.answers) for paper in drawn}
    assert len(whole) > 0.9 * len(drawn)


@every_question
def test_a_sheet_differs_only_in_its_numbers_so_its_words_give_no_verdict_away(writer):
    assert len({re.sub(NUMBER, "#", plain(paper.sheet)) for paper in papers(writer)}) == 1
    assert len({paper.question.marks for paper in papers(writer)}) == 1
    assert "made-up" in papers(writer)[0].sheet


@every_question
def test_the_working_reaches_each_answer(writer):
    for part in (part for paper in papers(writer) for part in paper.question.parts):
        assert not re.search(r"\d{9}|\bnan\b|\binf\b|−0\.0+\b", part.ask + part.working)
        for answer in part.answers:
            assert plain(answer.shown) in plain(part.working), answer.label


def accepted_errors(part):
    """The lines under "Common errors" that print a result which the key would mark as right."""
    for line in map(plain, common_errors(part)):
        for answer in part.answers:
            result = (
                re.escape(f'"{plain(answer.shown)}"') if isinstance(answer, Verdict) else NUMBER
            )
            label = re.escape(plain(answer.label))
            for found in re.findall(rf'(?:gives|and|,) ({result}) for "{label}"', line):
                if isinstance(answer, Verdict) or not above_tolerance(found, answer):
                    yield line


def above_tolerance(printed, answer):
    return abs(float(printed) - float(plain(answer.shown))) > answer.tolerance + 1e-9


@every_question
def test_no_listed_error_gives_the_right_answer(writer):
    """The second solutions make each error, so the results that the key prints are real."""
    for place, parts in enumerate(zip(*(p.question.parts for p in papers(writer)), strict=True)):
        for part in parts:
            assert list(accepted_errors(part)) == []
            assert len({answer.label for answer in part.answers}) == len(part.answers)
            # An error with no result could give the right answer, and no test would know.
            assert part.kind != CALCULATION or all(error.gives for error in part.errors)
        listed = sum(any(common_errors(part)) for part in parts)
        assert listed > 0.8 * len(parts), f"part {place + 1} seldom lists an error"


def test_an_error_that_gives_the_right_answer_would_be_found(monkeypatch):
    answers = [Number("Gap", 0.25), Verdict("It is", "clear")]
    errors = [Mistake("One.", {"Gap": 0.251}), Mistake("Two.", {"Gap": 0.3, "It is": "clear"})]
    part = Part(CALCULATION, "", "", answers, [], errors)
    assert list(common_errors(part)) == ['Two. This gives 0.300 for "Gap".']
    for kind in Number, Verdict:
        monkeypatch.setattr(kind, "refuses", lambda *_: True)
    assert [line[:3] for line in accepted_errors(part)] == ["One", "Two"]


@every_question
def test_the_sums_in_the_working_come_out_as_printed(writer):
    checked = 0
    for paper in papers(writer):
        for left, right in SUM.findall(re.sub(r"\$+[^$]+\$+", "x", paper.key)):
            code = re.split(r"\. ", left)[-1].strip()
            for old, new in ("×", "*"), ("²", "**2"), ("√", "sqrt"):
                code = code.replace(old, new)
            if code:
                value = eval(code, {"sqrt": sqrt, "ln": log})
                last_place = 10.0 ** -len(right.partition(".")[2])
                assert value == pytest.approx(float(right), abs=1.5 * last_place), left
                checked += 1
    assert checked >= len(papers(writer)) or writer.__name__ == "audit_a_file"  # it has no sums
