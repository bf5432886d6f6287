"""Signs that a table was misread, or hides something. While one stands there is no all-clear."""

from collections.abc import Iterator

import numpy as np

from faircode.audit import _findings, _knowable
from faircode.audit._findings import Doubt, Grouping
from faircode.audit._people import People
from faircode.audit._settings import Settings
from faircode.metrics import _intervals
from faircode.metrics._tally import Decisions
from faircode.metrics._verdicts import Tolerances, Verdict, level_for_each


def about_the_table(people: People, settings: Settings, everyone: Decisions) -> Iterator[Doubt]:
    def rate(metric: str) -> _intervals.Interval:
        return everyone.of(metric, settings.confidence, _intervals.wilson).rate.interval

    spent = rate("selection_rate").estimate.item()
    if settings.budget and spent < 0.75 * settings.budget:
        yield _findings.UnspentBudget(settings.budget, spent)
    if settings.threshold is not None and spent == 1:
        yield _findings.EveryScorePasses()
    if people.score and people.score.bands is None and not settings.probability:
        yield from (_findings.OddScore(*odd) for odd in people.score.odd_values().items())
    if _intervals.difference(rate("tpr"), rate("fpr")).high < 0:
        yield _findings.YesFollowsTheOtherOutcome()


def about_the_unknown(
    by: Grouping, tally: Decisions, confidence: float, tolerances: Tolerances
) -> Iterator[Doubt]:
    """The first gap, if any, between the unknown (group 0 of ``tally``) and everyone else."""
    level, pair = level_for_each(confidence, len(by.rates)), (np.array([0]), np.array([1]))
    for within in [[], by.within.columns] if by.within else [[]]:
        for metric in (m for m in by.rates if not _knowable.withheld(tally, m).any()):
            if within:
                rates = tally.compared(metric, level, _intervals.exact, *pair)
            else:
                rates = tally.of(metric, level, _intervals.exact).compare(*pair)
            if tolerances.verdicts(rates.gaps) == Verdict.GAP:
                yield _findings.UnknownsDiffer(by.name, metric, rates.at(0), within)
                return
