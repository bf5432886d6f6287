"""The words of one report: what its people, groups and rates are called."""

from collections.abc import Iterable
from typing import Any

from faircode.audit._findings import OF_THE_DECIDER, Grouping, Pair
from faircode.audit._people import People
from faircode.audit._settings import Settings
from faircode.metrics import _words
from faircode.metrics._verdicts import Comparison
from faircode.metrics._words import Counted

FEW = 4  # groups that get their figures in the opening. The rest are counted


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def having(columns: list[str], values: Iterable[Any]) -> str:
    """A value alone may not read as a group ("yes", "0"), so it always comes with its column."""
    text = " and ".join(f"{c} = {value}" for c, value in zip(columns, values, strict=True))
    return text.replace("\n", " ")


class Voice:
    def __init__(self, people: People, settings: Settings) -> None:
        self.tolerances = settings.tolerances
        self.is_benefit, self.score = settings.yes_is == "benefit", settings.score
        self.units = "people" if people.rows.cluster is None else "records"
        yes = self.yes = settings.yes_means
        self.positive = self.negative = ""
        if outcome := people.outcome:
            self.positive = f"{settings.outcome} = {outcome.positive}"
            other = (
                f"other than {outcome.positive}"
                if outcome.negative is None
                else f"= {outcome.negative}"
            )
            self.negative = f"{settings.outcome} {other}"
        # For each rate: its name, who is in its denominator, and the states that it tells apart.
        no = f"not {yes}"
        self._rates = {
            "selection_rate": (f"who is {yes}", "", (yes, no)),
            "fnr": (f"who is wrongly {no}", f"with {self.positive}", (no, yes)),
            "fpr": (f"who is wrongly {yes}", f"with {self.negative}", (yes, no)),
            "ppv": (
                f"the outcomes of those {yes}",
                f"who are {yes}",
                (self.positive, self.negative),
            ),
            "npv": (f"the outcomes of those {no}", f"who are {no}", (self.negative, self.positive)),
        }

    def count(self, n: int) -> str:
        return (
            f"{n:,} {self.units}"
            if n != 1
            else f"1 {'person' if self.units == 'people' else 'record'}"
        )

    def topic(self, metric: str) -> str:
        return self._rates[metric][0]

    def among(self, metric: str) -> str:
        """Such as "among people with repaid = 1, ". A rate of everyone needs no such words."""
        return (who := self._rates[metric][1]) and f"among people {who}, "

    def counted(self, metric: str, would: bool = False) -> Counted:
        """With ``would``, the rates are reweighted ones, which nobody can count."""
        verbs = ("have", "would have") if metric in OF_THE_DECIDER else ("are", "would be")
        return Counted(*(f"{verbs[would]} {state}" for state in self._rates[metric][2]))

    def group(self, by: Grouping, group: int) -> str:
        return having(by.columns, by.values[group])

    def fate(self, metric: str, lean: int) -> str:
        """What a group that is behind has to bear: "are approved less often"."""
        if metric in OF_THE_DECIDER:
            answer = self.yes if metric == "ppv" else f"not {self.yes}"
            return f"less often {self.counted(metric).hits} when they are {answer}"
        if metric == "selection_rate":
            return f"are {self.yes} {'less' if lean > 0 else 'more'} often"
        return (
            "are helped by a mistake less often"
            if lean > 0
            else "are harmed by a mistake more often"
        )

    def figures(self, metric: str, rates: Comparison, other: str = "", would: bool = False) -> str:
        counted = self.counted(metric, would)
        return self.among(metric) + _words.figures(rates, other, counted, self.tolerances)

    def gap(self, metric: str, lean: int, who: str, other: str, rates: Comparison) -> str:
        """The sentence for a group that is confirmed to be behind another."""
        if metric in OF_THE_DECIDER:
            numbers = _words.figures(rates, "", Counted(), self.tolerances)
            return (
                f"Being {'not ' * (metric == 'npv')}{self.yes} proves correct less often for people"
                f" with {who} than for those with {other}: {numbers}."
            )
        fate = "are worse off" if metric == "selection_rate" else self.fate(metric, lean)
        return f"People with {who} {fate} than those with {other}: {self.figures(metric, rates)}."

    def beside(self, by: Grouping, metric: str, pair: Pair, would: bool = False) -> str:
        return self.figures(metric, pair.rates, f"with {self.group(by, pair.other)}", would)
