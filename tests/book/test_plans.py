"""The course plans name and link all that they set, in an order that can be taught."""

import re

import pytest

from course.problems import SETS
from scripts.authoring import pairs

BOOK = pairs.ROOT / "book"
TEXT = (BOOK / "plans.md").read_text(encoding="utf-8").replace("<!--const-->", "")
PLANS = dict(re.findall(r"^## (.+?)\n(.*?)(?=^## |\Z)", TEXT, re.M | re.S))
WEEKS = PLANS["Fourteen weeks"].split("\n### ")[1:]
PLANS["Ten weeks"] = TEN_WEEKS = "\n".join([*WEEKS[:8], PLANS["Ten weeks"]])
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight"]
LINK = re.compile(r"\[([^\[\]]+)\]\(([^)]+)\)")


def titles():
    """Of each chapter, exercise, deck and lab, by its address from the page."""
    found = {}
    for pattern in ("book/[0-9]*.md", "course/slides/*.md", "course/labs/lab*.md"):
        for path in (path for path in pairs.ROOT.glob(pattern) if path.stem != "index"):
            text = path.read_text(encoding="utf-8")
            address = f"../{path.relative_to(pairs.ROOT).as_posix()}".removeprefix("../book/")
            found[address] = re.search(r"^# (?:Lab \d\. )?(.*)", text, re.M)[1]
            for title, label in re.findall(r"\{exercise\} (.*)\n:label: (\S+)", text):
                found[f"{address}#{label}"] = title
    return found


def test_the_semester_uses_everything_once():
    plan = PLANS["Fourteen weeks"]
    assert re.findall(r"^### Week (\d+)", plan, re.M) == [str(week) for week in range(1, 15)]
    linked = [address for _, address in LINK.findall(plan) if address in titles()]
    assert sorted(linked) == sorted(titles())
    sets = re.findall(r'problem set (\w+),\s+"(.+?)"', plan)
    assert sorted(sets) == sorted((NUMBERS[each.number], each.title) for each in SETS)
    assert len(re.findall(r"\*\*(?:Optional p|P)aper:", plan)) == 13


def hours_at_home(week):
    """By the allowances that the plan states."""
    reading = re.search(r"\*\*Read:.*(?:\n  .*)*", week)
    chapters = len(re.findall(r"\(\d\d_\w+\.md\)", reading[0])) if reading else 0
    halves = len(re.findall(r"half of problem set|problem set zero", week))
    sets = week.count("problem set") - halves / 2
    extras = week.count("data_sheets.md") + week.count("course/labs/")
    return chapters + 1.5 * week.count("**Paper:**") + 2.5 * sets + 0.5 * extras


def test_no_week_needs_more_than_six_hours_or_more_than_its_two_classes():
    assert [hours_at_home(week) for week in WEEKS[:3]] == [2 + 0.5 + 1.25, 1 + 0.5 + 2.5, 5]
    for week in WEEKS:
        assert hours_at_home(week) <= 6, week
        assert week.count("course/slides/") + week.count("course/labs/") <= 2, week


def test_a_problem_is_set_once_and_only_after_its_chapter_is_read():
    read, asked = set(), []
    for week in WEEKS:
        read |= set(map(int, re.findall(r"\((\d\d)_\w+\.md\)", week)))
        for half, name in re.findall(r"(?:(\w+) half of )?problem set (\w+)", week):
            questions = SETS[NUMBERS.index(name)].questions("test")
            questions = {"": questions, "first": questions[:2], "second": questions[2:]}[half]
            assert {question.chapter for question in questions} <= read, name
            asked += [question.title for question in questions]
    assert sorted(asked) == sorted(q.title for each in SETS for q in each.questions("test"))


def test_ten_weeks_teach_each_chapter_and_lab_or_say_to_leave_it_out():
    taught, _, left_out = TEN_WEEKS.partition("**Leave out**")
    pages = [to for to in titles() if "#" not in to and "slides" not in to]
    assert [to for to in pages if (f"({to})" in taught) == (f"({to})" in left_out)] == []


@pytest.mark.parametrize("plan", PLANS)
def test_all_that_a_plan_sets_is_linked_by_its_title(plan):
    known = titles()
    links = [(words, to) for words, to in LINK.findall(PLANS[plan]) if re.match(r"\d|\.\.", to)]
    assert links and [(words, to) for words, to in links if known[to] not in words] == []
    assert re.findall(r"(?i)\b(?:chapter|lab)s? \d", LINK.sub("", PLANS[plan])) == []


@pytest.mark.parametrize("plan", [name for name in PLANS if "weeks" in name])
def test_a_lab_follows_its_chapters_and_no_exercise_is_handed_in(plan):
    read = set()
    for _, address in LINK.findall(PLANS[plan]):
        read |= set(map(int, re.findall(r"^(\d+)_\w+\.md$", address)))
        if address.startswith("../course/labs/"):
            needs = re.search(
                r"You need chapters ([\d, and]+)", (BOOK / address).read_text("utf-8")
            )
            assert set(map(int, re.findall(r"\d+", needs[1]))) <= read
    homework = re.findall(r"\*\*Hand in:\*\*.*(?:\n  .*)*|(?<=\|)[^|\n]+\|$", PLANS[plan], re.M)
    assert len(homework) > 3 and [work for work in homework if "#ex-" in work] == []
