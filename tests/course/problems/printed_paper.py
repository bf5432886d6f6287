"""A question as it is printed, for tests that must not see the variables behind it."""

import io
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from course.problems.questions import Verdict, pose

SEEDS = [f"test{number}" for number in range(200)]
NUMBER = r"-?\d+(?:\.\d+)?"


def plain(text):
    return " ".join(text.replace("−", "-").split())


def numbers(text):
    return [float(found) for found in re.findall(NUMBER, plain(text))]


def above(value, line, by):
    """Which side of the line, which must be clear."""
    assert abs(value - line) > by, f"{value} is too near {line}"
    return bool(value > line)


class Paper:
    def __init__(self, question):
        self.question = question
        self.sheet = "\n\n".join([question.text, *(part.ask for part in question.parts)])
        self.key = plain(" ".join(part.working for part in question.parts))
        self.answers = [answer for part in question.parts for answer in part.answers]
        self.mistakes = [m for p in question.parts for m in [*p.errors, *p.slips] if m.gives]
        self.mistakes_made = []

    def given(self, phrase):
        """The numbers that stand where the phrase has a #."""
        pattern = re.escape(phrase).replace(r"\#", r"([-+] [\d.]+|" + NUMBER + ")")
        (found,) = re.finditer(pattern, plain(self.sheet))
        values = [float(value.replace(" ", "")) for value in found.groups()]
        return values if len(values) > 1 else values[0]

    def cells(self, which=0):
        block = re.findall(r"(?m)(?:^ *\|.*\n?)+", self.sheet)[which]
        return [plain(row).strip("|").split("|") for row in block.strip().splitlines()[2:]]

    def table(self, which=0, skip=1):
        """The table's numbers, without its first ``skip`` columns."""
        return np.array([numbers(" ".join(row[skip:])) for row in self.cells(which)])

    def data(self):
        name, text = self.question.data
        rows = pd.read_csv(io.StringIO(text))
        assert f"`{name}`" in self.sheet
        assert len(rows) == self.given("each of # made-up")
        assert all(f"`{column}`" in self.sheet for column in rows)
        return rows

    def says(self, phrase, when):
        assert (phrase in self.key) == when, phrase

    def mistake(self, opening, *results):
        """The common error that opens with these words gives these results, in the key's order."""
        (found,) = (m for m in self.mistakes if plain(m.words).startswith(opening))
        for (label, given), result in zip(found.gives.items(), results, strict=True):
            near = result if isinstance(result, str) else pytest.approx(result, rel=1e-4, abs=3e-4)
            assert given == near, f"{opening}: {label}"
        self.mistakes_made.append(found)

    def check(self, expected):
        """Every answer, in the key's order, to the last digit that the key prints."""
        for answer, value in zip(self.answers, expected, strict=True):
            if isinstance(answer, Verdict):
                assert answer.shown == value, answer.label
            else:
                near = pytest.approx(float(value), abs=0.53 / 10**answer.places)
                assert numbers(answer.shown) == [near], answer.label


@cache
def papers(writer):
    return [Paper(pose(writer, seed)) for seed in SEEDS]


def solves(writer):
    """Make a test of a function that answers a paper and makes its mistakes, on every seed."""

    def decorate(solve):
        def test():
            for seed, paper in zip(SEEDS, papers(writer), strict=True):
                try:
                    paper.check(solve(paper))
                    assert [m for m in paper.mistakes if m not in paper.mistakes_made] == []
                except AssertionError as error:
                    error.add_note(f"With the seed {seed}:\n{paper.sheet}")
                    raise

        return test

    return decorate
