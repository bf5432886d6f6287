"""The one rule that turns a comparison of two rates into a verdict."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from faircode import _checks
from faircode.metrics import _intervals
from faircode.metrics._intervals import Interval

Limits = Callable[[np.ndarray, np.ndarray, float], Interval]  # _intervals.wilson or .exact


class Rate(NamedTuple):
    """One rate in several groups, with its interval."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n: np.ndarray  # the people in its denominator
    size: np.ndarray  # how many independent people of equal weight they are worth

    @property
    def interval(self) -> Interval:
        return Interval(self.estimate, self.low, self.high)

    def at(self, groups: Any) -> Rate:
        return Rate(*(part[groups] for part in self))

    def without(self, withheld: np.ndarray) -> Rate:
        estimate, low, high = np.where(withheld, np.nan, self.interval)
        return Rate(estimate, low, high, self.n, self.size)

    def complement(self) -> Rate:
        return Rate(*_intervals.complement(self.interval), self.n, self.size)


class Gaps(NamedTuple):
    """Three ways to say how far a rate is from another."""

    difference: Interval
    ratio: Interval
    complement_ratio: Interval  # of one minus each rate: 90% kept against 99% is ten times the cuts

    @classmethod
    def between(cls, own: Interval, other: Interval, correlation: Any = 0) -> Gaps:
        return cls(
            _intervals.difference(own, other, correlation),
            _intervals.ratio(own, other, correlation),
            _intervals.ratio(_intervals.complement(own), _intervals.complement(other), correlation),
        )


class Comparison(NamedTuple):
    """The two rates of each of some pairs of groups."""

    own: Rate
    other: Rate
    correlation: Any = 0

    @property
    def gaps(self) -> Gaps:
        return Gaps.between(self.own.interval, self.other.interval, self.correlation)

    def at(self, pairs: Any) -> Comparison:
        correlation = self.correlation[pairs] if np.ndim(self.correlation) else self.correlation
        return Comparison(self.own.at(pairs), self.other.at(pairs), correlation)


Compare = Callable[[np.ndarray, np.ndarray], Comparison]  # takes each pair's two group numbers


class Verdict(IntEnum):
    GAP = 0
    CLEARED = 1
    INCONCLUSIVE = 2
    NOT_MEASURABLE = 3


# As tables show them, in that order.
FINDINGS = np.array(["gap", "no gap that matters", "inconclusive", "not measurable"], dtype=object)
TESTS = ["difference", "ratio of yeses", "ratio of noes"]  # in the order of Gaps


class Tolerances(NamedTuple):
    """The largest difference and the lowest ratio that would not matter. None skips that test."""

    difference: float | None
    ratio: float | None

    def checked(self) -> Tolerances:
        for name, value in zip(["tolerance", "ratio_tolerance"], self, strict=True):
            if value is not None:
                _checks.number(name, value, 0, 1)
        if self == (None, None):
            raise ValueError("tolerance and ratio_tolerance are both None. Give at least one.")
        return self

    def failed(self, gaps: Gaps) -> np.ndarray:
        """For each of the three tests, where its interval is not wholly within the tolerance."""
        failed = np.zeros((len(TESTS), *np.shape(gaps.difference.estimate)), dtype=bool)
        if self.difference is not None:
            _, low, high = gaps.difference
            failed[0] = (low <= -self.difference) | (high >= self.difference)
        if self.ratio is not None:
            for test, (ratio, low, high) in enumerate(gaps[1:], 1):
                nobody_to_nobody = np.isnan(ratio)
                failed[test] = ~nobody_to_nobody & ((low <= self.ratio) | (high >= 1 / self.ratio))
        return failed

    def verdicts(self, gaps: Gaps) -> np.ndarray:
        estimate, low, high = gaps.difference
        return np.select(
            [np.isnan(estimate), ~self.failed(gaps).any(axis=0), (low > 0) | (high < 0)],
            [Verdict.NOT_MEASURABLE, Verdict.CLEARED, Verdict.GAP],
            Verdict.INCONCLUSIVE,
        )

    def exceeded_by(self, own: Any, other: Any) -> bool:
        """Whether any of these pairs of rates would fail a test even if they were known exactly."""
        exact = (Interval(*[np.asarray(rate)] * 3) for rate in (own, other))
        return bool(self.failed(Gaps.between(*exact)).any())


def level_for_each(confidence: float, comparisons: float) -> float:
    """Bonferroni's correction: intervals at this level hold all together at the confidence."""
    return 1 - (1 - confidence) / comparisons


def people_needed(pair: Comparison, level: float, tolerances: Tolerances) -> tuple[float, Verdict]:
    """About how many in each of two groups would give a verdict if their rates held, and which."""
    sizes = np.geomspace(10, 1e10, 181)
    own, other = (
        _intervals.exact(
            np.full_like(sizes, rate.estimate), rate.size * np.maximum(sizes / rate.n, 1), level
        )
        for rate in pair[:2]
    )
    verdicts = tolerances.verdicts(Gaps.between(own, other, pair.correlation))
    first = int(np.argmax(verdicts != Verdict.INCONCLUSIVE))
    return float(sizes[first]), Verdict(verdicts[first])
