"""The words of one report: what its people, groups and rates are called."""

from collections.abc import Iterable
from typing import Any

from faircode.audit._findings import Grouping, Pair
from faircode.audit._people import People
from faircode.audit._settings import Settings
from faircode.metrics import _words
from faircode.metrics._verdicts import Tolerances
from faircode.metrics._words import Counted


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def having(columns: list[str], values: Iterable[Any]) -> str:
    """A value alone may not read as a group ("yes", "0"), so it always comes with its column."""
    text = " and ".join(f"{c} = {value}" for c, value in zip(columns, values, strict=True))
    return text.replace("\n", " ")


class Voice:
    def __init__(self, people: People, settings: Settings, is_decision: bool) -> None:
        self.tolerances = Tolerances(settings.tolerance, settings.ratio_tolerance)
        self.is_benefit, self.score = settings.yes_is == "benefit", settings.score
        self.units = "people" if people.rows.cluster is None else "records"
        yes = self.yes = settings.yes_means
        got = Counted(f"are {yes}", f"are not {yes}")
        self.positive = self.negative = ""
        if outcome := people.outcome:
            self.positive = f"{settings.outcome} = {outcome.positive}"
            other = (
                f"other than {outcome.positive}"
                if outcome.negative is None
                else f"= {outcome.negative}"
            )
            self.negative = f"{settings.outcome} {other}"
        had = Counted(f"have {self.positive}", f"have {self.negative}")
        harmful, lucky = "harmful mistakes", "lucky mistakes"
        # For each rate: its name, who is in its denominator, and what it counts.
        self._rates = {
            "selection_rate": ("decisions" if is_decision else "who is above the median", "", got),
            "fnr": (
                harmful if self.is_benefit else lucky,
                f"with {self.positive}",
                Counted(*got[::-1]),
            ),
            "fpr": (lucky if self.is_benefit else harmful, f"with {self.negative}", got),
            "ppv": ("how often a yes is right", f"who are {yes}", had),
            "npv": ("how often a no is right", f"who are not {yes}", Counted(*had[::-1])),
        }

    def topic(self, metric: str) -> str:
        return self._rates[metric][0]

    def among(self, metric: str) -> str:
        """ "among people with repaid = 1, ", or nothing for a rate of everyone."""
        return (who := self._rates[metric][1]) and f"among people {who}, "

    def counted(self, metric: str) -> Counted:
        return self._rates[metric][2]

    def group(self, by: Grouping, group: int) -> str:
        return having(by.columns, by.values[group])

    def figures(self, by: Grouping, metric: str, pair: Pair) -> str:
        other = f"with {self.group(by, pair.other)}"
        return _words.figures(pair.rates, other, self.counted(metric), self.tolerances)
