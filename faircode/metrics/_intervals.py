"""Intervals for proportions, computed from counts so that they hold for small groups."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from faircode import _checks


class Interval(NamedTuple):
    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray


def divide(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0/0 is NaN and 1/0 is infinite, without a warning: both are answers here."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.true_divide(top, bottom)


def wilson(rate: np.ndarray, n: np.ndarray, confidence: float) -> Interval:
    _checks.number("confidence", confidence, 0, 1)
    z = ndtri((1 + confidence) / 2)
    centre = (n * rate + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(n * rate * (1 - rate) + z**2 / 4) / (n + z**2)
    # Clipping at the estimate removes rounding error when the rate is 0 or 1.
    return Interval(rate, np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1))


def exact(rate: np.ndarray, n: np.ndarray, confidence: float) -> Interval:
    """Clopper and Pearson's interval. Wilson's misses too often far out in a rare event's tail."""
    tail, yes, no = (1 - confidence) / 2, n * rate, n * (1 - rate)
    low = np.where(yes == 0, 0, betaincinv(yes, no + 1, tail))
    high = np.where(no == 0, 1, 1 - betaincinv(no, yes + 1, tail))
    return Interval(rate, *(np.where(np.isnan(rate), np.nan, limit) for limit in (low, high)))


def complement(a: Interval) -> Interval:
    return Interval(1 - a.estimate, 1 - a.high, 1 - a.low)


def difference(a: Interval, b: Interval, correlation: np.ndarray | float = 0) -> Interval:
    """Newcombe's interval for a - b, which combines the two rates' own intervals."""

    def reach(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.hypot(x - correlation * y, np.sqrt(1 - correlation**2) * y)

    gap = a.estimate - b.estimate
    below = reach(a.estimate - a.low, b.high - b.estimate)
    above = reach(a.high - a.estimate, b.estimate - b.low)
    return Interval(gap, gap - below, gap + above)


def ratio(a: Interval, b: Interval, correlation: np.ndarray | float = 0) -> Interval:
    """Every r for which Newcombe's interval for a - r * b holds zero (the MOVER-R interval)."""

    def lowest(top: Interval, bottom: Interval) -> np.ndarray:
        shared = correlation * (top.estimate - top.low) * (bottom.high - bottom.estimate)
        product = top.estimate * bottom.estimate - shared
        upper = top.low * (2 * top.estimate - top.low)
        lower = bottom.high * (2 * bottom.estimate - bottom.high)
        root = divide(upper, product + np.sqrt(np.maximum(product**2 - upper * lower, 0)))
        return np.where((top.estimate == 0) & ~np.isnan(product), 0.0, root)

    return Interval(divide(a.estimate, b.estimate), lowest(a, b), divide(np.ones(1), lowest(b, a)))
