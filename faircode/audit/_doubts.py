"""Signs that a table was misread, or hides something. While one stands there is no all-clear."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from faircode import _checks
from faircode.audit import _findings
from faircode.audit._findings import Doubt
from faircode.audit._people import People
from faircode.audit._settings import Settings
from faircode.metrics import _intervals
from faircode.metrics._tally import Decisions
from faircode.metrics._verdicts import Comparison, Tolerances, Verdict, level_for_each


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
    column: str, kind: np.ndarray, people: People, metrics: list[str], settings: Settings
) -> Iterator[Doubt]:
    """The first rate, if any, in which those whose group is unknown have a gap with the rest."""
    is_known = (people.groups[column].codes >= 0).astype(int)
    tally = Decisions(kind, _checks.Groups(is_known, pd.Index([False, True])), people.rows)
    level = level_for_each(settings.confidence, len(metrics))
    for metric in metrics:
        rates = tally.of(metric, level, _intervals.exact).compare(np.array([0]), np.array([1]))
        tolerances = Tolerances(settings.tolerance, settings.ratio_tolerance)
        if tolerances.verdicts(rates.gaps) == Verdict.GAP:
            yield _findings.UnknownsDiffer(column, metric, Comparison.at(rates, 0))
            return
