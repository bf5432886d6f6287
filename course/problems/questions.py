"""What a question and its key are made of. All text is Markdown, with maths between dollars."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from course.problems.draws import Draw, Redraw, require
from course.problems.text import dec

CALCULATION, PROOF, JUDGEMENT = "calculation", "proof", "judgement"
MOST_DRAWS = 20_000


@dataclass(frozen=True)
class Number:
    label: str
    value: float
    places: int = 3
    within: float | None = None
    slip: tuple[str, float] | None = None  # a mistake that every draw must expose, and its result

    @property
    def tolerance(self) -> float:
        """Two in the last place unless stated, and none for a count."""
        if self.within is not None:
            return self.within
        return 2 / 10**self.places if self.places else 0

    @property
    def shown(self) -> str:
        return self.written(self.value)

    def written(self, value: float | str) -> str:
        return dec(float(value), self.places)

    def refuses(self, value: float | str) -> bool:
        """By a margin, so that rounding on the way cannot bring it into the accepted range."""
        is_far = abs(float(value) - self.value) > 2 * self.tolerance + 1e-9
        return is_far and self.written(value) != self.shown


class Verdict(NamedTuple):
    label: str
    shown: str

    def written(self, value: float | str) -> str:
        return f'"{value}"'

    def refuses(self, value: float | str) -> bool:
        return value != self.shown


@dataclass(frozen=True)
class Mistake:
    """A common error. ``gives`` holds its result for each answer that it changes, by label.

    An error in an argument gives no result. It must be an error whatever numbers are drawn.
    """

    words: str
    gives: Mapping[str, float | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Part:
    kind: str
    ask: str
    working: str
    answers: Sequence[Number | Verdict]
    marks: Sequence[str]  # what earns each mark
    errors: Sequence[Mistake]

    @property
    def numbers(self) -> list[Number]:
        return [answer for answer in self.answers if isinstance(answer, Number)]

    @property
    def slips(self) -> list[Mistake]:
        return [Mistake(f"{n.slip[0]}.", {n.label: n.slip[1]}) for n in self.numbers if n.slip]

    def wrong_results(self, mistake: Mistake) -> dict[str, str]:
        """As the key prints them. With some numbers, a wrong method gives the right answer."""
        answers = {answer.label: answer for answer in self.answers}
        return {
            label: answers[label].written(value)
            for label, value in mistake.gives.items()
            if answers[label].refuses(value)
        }


class Data(NamedTuple):
    name: str
    text: str


@dataclass(frozen=True)
class Question:
    title: str
    chapter: int
    text: str
    parts: Sequence[Part]
    data: Data | None = None

    @property
    def marks(self) -> int:
        return sum(len(part.marks) for part in self.parts)

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(part.kind for part in self.parts))


Writer = Callable[[Draw], Question]


def pose(writer: Writer, seed: str) -> Question:
    """Draw until the question is well posed, and no slip would pass for the answer."""
    draw = Draw(seed, writer.__name__)
    for _ in range(MOST_DRAWS):
        try:
            question = writer(draw)
            for part in question.parts:
                require(all(map(part.wrong_results, part.slips)))
        except Redraw:
            continue
        return question
    raise RuntimeError(f"{writer.__name__} refused {MOST_DRAWS:,} draws. Widen its ranges.")


class ProblemSet(NamedTuple):
    number: int
    name: str
    title: str
    writers: Sequence[Writer]

    @property
    def stem(self) -> str:
        return f"{self.number}_{self.name}"

    def questions(self, seed: str) -> list[Question]:
        return [pose(writer, seed) for writer in self.writers]
