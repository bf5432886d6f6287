"""What an audit finds, as data. Other modules compute it, and put it into words and tables."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from faircode.metrics._standings import Standings
from faircode.metrics._verdicts import Compare, Comparison, Rate, Tolerances, Verdict

# Whether a yes or a no is right matters to the one who decides, and makes no group better off.
OF_THE_DECIDER = ("ppv", "npv")


class Pair(NamedTuple):
    group: int
    other: int
    rates: Comparison
    verdict: Verdict


class RateFindings(NamedTuple):
    """One rate, in every pair of groups."""

    standings: Standings
    compare: Compare
    lean: int  # 1 if a high rate is good for a group, and -1 if a low one is
    level: float  # of each interval
    tolerances: Tolerances

    def pair(self, group: int, other: int) -> Pair:
        rates = self.compare(np.array([group]), np.array([other])).at(0)
        return Pair(group, other, rates, Verdict(int(self.tolerances.verdicts(rates.gaps))))

    def is_behind(self, pair: Pair) -> bool:
        return pair.verdict == Verdict.GAP and self.lean * pair.rates.gaps.difference.estimate < 0


class Unsettled(NamedTuple):
    """The widest gap that has no verdict, and about how many in each group would give one."""

    metric: str
    pair: Pair
    to_confirm: float | None  # None if it would not matter even if it held
    to_clear: float | None  # if the rates were equal. None if there are that many already


class Uneven(NamedTuple):
    """A gap that differs between strata by more than chance."""

    metric: str
    group: int
    other: int
    extremes: list[tuple[tuple[Any, ...], float]]  # the lowest and highest, each with its stratum
    matters: bool


class Within(NamedTuple):
    columns: list[str]
    rates: dict[str, RateFindings]
    unmatched: int  # people whose stratum holds no other group
    unknown: int  # people whose stratum is not known
    uneven: Uneven | None
    can_test_evenness: bool

    @property
    def has_a_gap(self) -> bool:
        is_behind = any(len(found.standings.behind) for found in self.rates.values())
        return is_behind or bool(self.uneven and self.uneven.matters)


class Hidden(NamedTuple):
    """A group that is behind another at every value of a second column, but not in all."""

    column: str
    group: int
    other: int
    gaps: np.ndarray
    reverses: bool


@dataclass
class Grouping:
    """The groups of one column, or the combinations of several."""

    name: str
    columns: list[str]
    labels: pd.Index
    values: list[tuple[Any, ...]]  # each group's value in each column
    reference: int | None = None  # if the user named one
    shown_against: dict[str, int] = field(default_factory=dict)  # each rate's reference
    levels: dict[str, Rate] = field(default_factory=dict)  # each rate, with ordinary intervals
    rates: dict[str, RateFindings] = field(default_factory=dict)
    unsettled: Unsettled | None = None
    within: Within | None = None
    hidden: list[Hidden] = field(default_factory=list)
    unknown: Rate | None = None  # the first rate of those whose group is unknown
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def is_crossing(self) -> bool:
        return len(self.columns) > 1

    @property
    def every_rate(self) -> list[RateFindings]:
        return [*self.rates.values(), *(self.within.rates.values() if self.within else [])]

    def behind(self, metric: str, place: int, found: RateFindings | None = None) -> Pair:
        """A group that is behind, beside the reference if that will do, or else its rival."""
        found, reference = found or self.rates[metric], self.shown_against[metric]
        group, rival = found.standings.behind[place], found.standings.rival[place]
        n = self.levels[metric].n
        if self.reference is not None or n[reference] > n[rival]:
            if found.is_behind(pair := found.pair(group, reference)):
                return pair
        return found.pair(group, rival)


class UnknownsDiffer(NamedTuple):
    column: str
    metric: str
    rates: Comparison
    within: list[str]  # the columns of strata, if it shows only inside them


class UnspentBudget(NamedTuple):
    budget: float
    spent: float


class SkippedCrossing(NamedTuple):
    columns: list[str]


class OddScore(NamedTuple):
    value: float
    people: int


class YesFollowsTheOtherOutcome(NamedTuple):
    pass


class EveryScorePasses(NamedTuple):
    pass


Doubt = (
    UnknownsDiffer
    | UnspentBudget
    | SkippedCrossing
    | OddScore
    | YesFollowsTheOtherOutcome
    | EveryScorePasses
)


class ScoreError(NamedTuple):
    by: Grouping
    group: int
    error: float
    bias: float  # the mean score minus the share who have the outcome
    is_confirmed: bool


class Overall(Enum):
    """The first of these that holds is a report's verdict."""

    WORSE_OFF = auto()
    WORSE_OFF_WITHIN = auto()
    RIGHT_LESS_OFTEN = auto()
    UNEVEN = auto()
    IN_DOUBT = auto()
    TOO_FEW = auto()
    PARTLY_CHECKED = auto()
    ONLY_AT_THE_MEDIAN = auto()
    MISCALIBRATED = auto()
    CLEAR = auto()

    @property
    def verdict(self) -> Verdict:
        if self.value <= Overall.UNEVEN.value:
            return Verdict.GAP
        return Verdict.CLEARED if self == Overall.CLEAR else Verdict.INCONCLUSIVE


def first_gap(rates: dict[str, RateFindings], of_people: bool = True) -> str | None:
    """The first rate with a gap, among those that make people worse off or among the others."""
    found = (m for m, rate in rates.items() if len(rate.standings.behind))
    return next((metric for metric in found if (metric in OF_THE_DECIDER) != of_people), None)


@dataclass
class Findings:
    metrics: list[str]  # the decisions come first, and then the mistake that harms the person
    is_decision: bool
    groupings: list[Grouping] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    calibration: list[ScoreError] = field(default_factory=list)  # the largest error is first
    not_done: dict[str, str] = field(default_factory=dict)  # each check, and the reason
    wanting: list[str] = field(default_factory=list)  # those of them that could hide a gap

    def skip(self, check: str, reason: str, *, could_hide_a_gap: bool = False) -> None:
        if could_hide_a_gap and check not in self.wanting:
            self.wanting.append(check)
        self.not_done[check] = reason

    @property
    def overall(self) -> Overall:
        raw = [grouping.rates for grouping in self.groupings]
        within = [grouping.within for grouping in self.groupings if grouping.within]
        every = raw + [each.rates for each in within]
        ranked = [rate.standings for grouping in self.groupings for rate in grouping.every_rate]
        holds = {
            Overall.WORSE_OFF: any(map(first_gap, raw)),
            Overall.WORSE_OFF_WITHIN: any(map(first_gap, every)),
            Overall.RIGHT_LESS_OFTEN: any(first_gap(rates, of_people=False) for rates in every),
            Overall.UNEVEN: any(each.uneven and each.uneven.matters for each in within),
            Overall.IN_DOUBT: self.doubts,
            Overall.TOO_FEW: any(len(each.unsure) for each in ranked),
            Overall.PARTLY_CHECKED: self.wanting or not all(each.is_clear for each in ranked),
            Overall.ONLY_AT_THE_MEDIAN: not self.is_decision,
            Overall.MISCALIBRATED: any(each.is_confirmed for each in self.calibration),
        }
        return next((verdict for verdict in holds if holds[verdict]), Overall.CLEAR)
