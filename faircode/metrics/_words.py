"""The writer. Every sentence about a comparison is put together here, from its numbers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from faircode.metrics._intervals import Interval
from faircode.metrics._verdicts import TESTS, Comparison, Gaps, Rate, Tolerances

SMALL_GROUP = 30
RATE_NAMES = {
    "selection_rate": "selection rate",
    "base_rate": "base rate",
    "accuracy": "accuracy",
    "tpr": "true positive rate",
    "fpr": "false positive rate",
    "fnr": "false negative rate",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}


class Counted(NamedTuple):
    """What a rate counts, as in "40% of 900 are approved", and the rest of those 900."""

    hits: str = ""
    misses: str = ""


def some(names: Iterable[Any], last_word: str = "and", most: int = 4) -> str:
    """ "a, b and c". Past ``most``, the rest are counted."""
    *first, last = [str(name) for name in names]
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) - most + 2:,} others"
    return f"{', '.join(first)} {last_word} {last}" if first else last


def _places(share: Any) -> int:
    """One decimal of a per cent, or as many as it takes to show that a rare event happens."""
    rarer = 100 * min(abs(share), abs(1 - share))
    return 1 if rarer >= 0.095 or rarer < 1e-7 else 1 - int(np.floor(np.log10(rarer)))


def percent(rate: Any) -> str:
    return "–" if np.isnan(rate) else f"{rate:.{_places(rate)}%}"


def points(gap: Any) -> str:
    return f"{100 * abs(gap):.{_places(gap)}f} points"


def about(n: float) -> str:
    return f"{float(f'{n:.2g}'):,.0f}"


def gap_range(gap: Interval) -> str:
    estimate, low, high = (100 * float(part) for part in gap)
    return "–" if np.isnan(estimate) else f"{estimate:+z.1f} ({low:+z.1f} to {high:+z.1f})"


def ratio_range(ratio: Interval) -> str:
    estimate, low, high = map(float, ratio)
    if not np.isfinite(estimate):
        return f"at least {low:.2f}" if low > 0 else "–"
    return f"{estimate:.2f} ({low:.2f} {f'to {high:.2f}' if np.isfinite(high) else 'or more'})"


def out_of(rate: Rate) -> str:
    return f"{percent(rate.estimate)} of {int(rate.n):,}"


def figures(pair: Comparison, other: str, counted: Counted, tolerances: Tolerances) -> str:
    """Both rates, the people behind each, and how far apart they are."""
    difference, ratio, complement = (float(gap.estimate) for gap in pair.gaps)
    apart = f"{points(difference)} {'lower' if difference < 0 else 'higher'}"
    apart += f", {ratio:.2f} times as often" * (0 < ratio < np.inf)
    own = f"{out_of(pair.own)} {counted.hits}".rstrip()
    theirs = f"{out_of(pair.other)} {other}".rstrip()
    text = f"{own}, against {theirs} ({apart if abs(difference) > 1e-12 else 'the same rate'})"
    # Near 100%, a small difference and a ratio close to 1 can hide a great deal.
    is_close = (tolerances.ratio or 0) < ratio < 1 and -difference < 2 * (
        tolerances.difference or 0
    )
    if counted.misses and is_close and 1.25 < complement < np.inf and pair.own.estimate > 0.8:
        text += f", so they {counted.misses} {complement:.1f} times as often"
    return text


def failed_tests(gaps: Gaps, tolerances: Tolerances) -> str:
    numbers = ["", *(f" {ratio_range(ratio)}" for ratio in gaps[1:])]
    tests = zip(TESTS, numbers, tolerances.failed(gaps), strict=True)
    return "; ".join(test + shown for test, shown, failed in tests if failed)
