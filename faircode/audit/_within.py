"""A report's comparisons of like with like: within strata, and whether the strata agree."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from faircode import _checks
from faircode._checks import grouping
from faircode.audit._findings import Grouping, Hidden, RateFindings, Uneven
from faircode.metrics import _intervals
from faircode.metrics._intervals import divide
from faircode.metrics._tally import Decisions
from faircode.metrics._verdicts import Compare, Comparison, Rate, Tolerances, Verdict

_ENOUGH = 2.5  # the least variance of a cell's count of yeses, for a normal approximation
_MOST_SEARCHED = 12  # groups of a column in which to look for a gap that the totals hide


def every_pair(tally: Decisions, metric: str, level: float, withheld: np.ndarray) -> Compare:
    """All the pairs within strata, computed once and then looked up."""
    k = len(tally.labels)
    first, second = np.triu_indices(k, 1)
    own, other, _ = tally.compared(metric, level, _intervals.exact, first, second)
    # square[:, a, b] is the rate of a, reweighted for its comparison with b.
    square = np.full((len(own), k, k), np.nan)
    square[:, first, second], square[:, second, first] = own, other
    square[:3, withheld] = np.nan
    return lambda a, b: Comparison(Rate(*square[:, a, b]), Rate(*square[:, b, a]))


class Strata:
    """The cells of a table of strata by groups, leaving out those that hold nobody."""

    def __init__(self, tally: Decisions, parts: list[_checks.Groups], members: np.ndarray) -> None:
        self.labels, self.k = tally.labels, len(tally.labels)
        self.parts, self.members = parts, members
        stratum = tally.rows.stratum
        assert stratum is not None
        cell, keys = grouping.renumbered((stratum + 1) * self.k + tally.codes)
        nowhere = np.count_nonzero(keys < self.k)  # cells whose stratum is unknown
        self.stratum, self.group = np.divmod(keys[nowhere:] - self.k, self.k)
        cells = _checks.Groups(cell - nowhere, pd.RangeIndex(len(self.group)))
        self.cells = Decisions(tally.kind, cells, tally.rows)
        people = self.cells.sums[-1].sum(axis=0)
        shared = np.bincount(self.stratum, people > 0)[self.stratum] > 1
        self.unmatched = int(people[~shared].sum())
        self.unknown = int(tally.sums[-1].sum() - people.sum())

    def rates(self, metric: str, confidence: float, withheld: np.ndarray) -> Rate:
        return self.cells.of(metric, confidence, _intervals.wilson).rate.without(
            withheld[self.group]
        )

    def table(self, rate: Rate, reference: int) -> pd.DataFrame:
        """Each cell's rate, and its gap from the reference's in the same stratum."""
        is_reference, baseline = self.group == reference, np.full((3, len(self.members)), np.nan)
        baseline[:, self.stratum[is_reference]] = rate.at(is_reference).interval
        gap = _intervals.difference(rate.interval, _intervals.Interval(*baseline[:, self.stratum]))
        gaps = dict(
            zip(["gap", "gap_low", "gap_high"], np.where(is_reference, np.nan, gap), strict=True)
        )
        names = grouping.joined_names(self.parts, self.members)[self.stratum]
        index = pd.MultiIndex.from_arrays(
            [names, self.labels[self.group]], names=["stratum", "group"]
        )
        references = self.labels[np.full(len(index), reference)]
        return pd.DataFrame(
            {"n": rate.n, "rate": rate.estimate, **gaps, "reference": references}, index
        )

    def values(self, stratum: int) -> tuple[Any, ...]:
        return tuple(
            p.labels[code] for p, code in zip(self.parts, self.members[stratum], strict=True)
        )

    def unevenness(
        self, metric: str, rate: Rate, tolerances: Tolerances
    ) -> Iterator[tuple[float, Uneven]]:
        """For each group, the p-value of its least even gap with a later one, by Cochran's Q."""
        large = (rate.size >= 4 * _ENOUGH) & ~np.isnan(rate.estimate)
        strata, column = np.unique(self.stratum[large], return_inverse=True)
        p, n = np.zeros((2, self.k, len(strata)))
        p[self.group[large], column], n[self.group[large], column] = (
            rate.estimate[large],
            rate.size[large],
        )
        for group in range(self.k - 1 if len(strata) > 1 else 0):
            later = slice(group + 1, None)
            p_values, used = _cochran(p[group], n[group], p[later], n[later])
            if np.isnan(p_values).all():
                continue
            worst = int(np.nanargmin(p_values))
            other, kept = group + 1 + worst, np.flatnonzero(used[worst])
            gaps = p[group, kept] - p[other, kept]
            ends = [(self.values(strata[kept[i]]), gaps[i]) for i in (gaps.argmin(), gaps.argmax())]
            matters = tolerances.exceeded_by(p[group, kept], p[other, kept])
            yield p_values[worst], Uneven(metric, group, other, ends, matters)


def _cochran(
    p: np.ndarray, n: np.ndarray, q: np.ndarray, m: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A test that p - q is the same in every stratum (last axis), and the strata that it used."""

    def mean(weight: np.ndarray) -> np.ndarray:
        return divide((weight * (p - q)).sum(axis=-1), weight.sum(axis=-1))[:, None]

    both = np.maximum(n + m, 2)
    common = mean(n * m / both)
    # Each stratum's two rates, if its gap were the common one.
    theirs = np.clip(
        (n * p + m * q - n * common) / both, np.fmax(-common, 0), np.fmin(1 - common, 1)
    )
    own_spread, their_spread = (rate * (1 - rate) for rate in (theirs + common, theirs))
    used = np.minimum(n, m) * np.maximum(own_spread, their_spread) >= 0.9 * _ENOUGH
    variance = (divide(own_spread, n) + divide(their_spread, m)) * both / (both - 1)
    precision = np.where(used, divide(np.ones(1), variance), 0)
    misfit = (precision * (p - q - mean(precision)) ** 2).sum(axis=-1)
    freedom = used.sum(axis=-1) - 1
    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), misfit), np.nan), used


def hidden_gaps(
    alone: Grouping, crossed: RateFindings, members: np.ndarray, column: str
) -> Iterator[Hidden]:
    """Simpson's paradox. ``members`` has each crossed group's codes in the two columns."""
    if (k := len(alone.labels)) > _MOST_SEARCHED:
        return
    grid = np.full((k, members[:, 1].max() + 1), -1)
    grid[tuple(members.T)] = np.arange(len(members))
    is_behind = np.isin(grid, crossed.standings.behind)
    for group, other in np.argwhere(~np.eye(k, dtype=bool)):
        shared = (grid[[group, other]] >= 0).all(axis=0)
        if shared.sum() < 2 or not is_behind[group, shared].all():
            continue
        gaps = crossed.compare(grid[group, shared], grid[other, shared]).gaps
        confirmed = crossed.tolerances.verdicts(gaps) == Verdict.GAP
        totals = next(iter(alone.rates.values()))
        in_all = totals.pair(group, other)
        if (confirmed & (crossed.lean * gaps.difference.estimate < 0)).all():
            if not totals.is_behind(in_all):
                reverses = in_all.verdict == Verdict.GAP
                yield Hidden(column, group, other, gaps.difference.estimate, reverses)
