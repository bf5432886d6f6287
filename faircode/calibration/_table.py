"""Scores sorted into bins, with the rate that was observed in each group and bin."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from faircode import _checks
from faircode._checks.types import Binning, GroupColumns, Label, Labels, Probabilities, Weights
from faircode.metrics import _intervals, _weights
from faircode.metrics._rows import Rows

MAX_BINS = 1_000


class Binned(NamedTuple):
    labels: pd.Index
    table: pd.DataFrame
    mass: np.ndarray  # the weight in each (group, bin)
    cell: np.ndarray  # each row's place in the table
    p: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None
    counts: np.ndarray | None


def _uniform_bins(p: np.ndarray, n_bins: int) -> np.ndarray:
    """A score on an edge goes to the lower bin, as in scikit-learn. Quicker than a search."""
    # Rounding can put linspace's edge just below the number that a person would type.
    edges = np.maximum(np.linspace(0, 1, n_bins + 1), np.arange(n_bins + 1) / n_bins).astype(
        p.dtype
    )
    edges[0] = -1
    nearest = (p * np.float64(n_bins) + 0.5).astype(np.intp)
    return nearest - (p <= edges[nearest])


def _quantile_bins(p: np.ndarray, weight: np.ndarray | None, n_bins: int) -> np.ndarray:
    """Bins of equal count, with a row twice as heavy as the lightest counted as two rows."""
    steps = np.arange(1, n_bins)
    if weight is None:
        places = steps * (len(p) - 1) // n_bins
        edges = np.partition(p, places)[places]
    elif not weight.any():
        return np.zeros(len(p), dtype=np.intp)
    else:
        order = np.argsort(p)
        rows_so_far = np.cumsum(weight[order])
        ranks = steps * max(rows_so_far[-1] - 1, 0) / n_bins
        edges = p[order][np.searchsorted(rows_so_far, ranks, side="right")]
    return _checks.edges_below(edges, p)


def bin_scores(
    y: np.ndarray,
    p: np.ndarray,
    weight: np.ndarray | None,
    groups: _checks.Groups,
    n_bins: int,
    strategy: str,
    confidence: float = 0.95,
    counts: np.ndarray | None = None,
) -> Binned:
    _checks.count("n_bins", n_bins, MAX_BINS)
    _checks.choice("strategy", strategy, ["uniform", "quantile"])
    (codes, labels), (each, *weighted) = groups, Rows(weight, counts).summands()

    cell = codes * n_bins
    if strategy == "uniform":
        cell += _uniform_bins(p, n_bins)
    else:
        for rows in _checks.rows_by_code(codes, len(labels)):
            if len(rows):
                cell[rows] += _quantile_bins(p[rows], None if each is None else each[rows], n_bins)

    def tally(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(cell, values, len(labels) * n_bins)

    size = n = mass = tally(each)
    positives, scores = (tally(values if each is None else each * values) for values in (y, p))
    if weighted:
        squares, people = weighted
        sums = (_weights.sums_by_outcome(cell, y, w, len(mass)) for w in (each, squares))
        size, n = _weights.effective_size(*sums), tally(people)
    observed = _intervals.wilson(
        np.minimum(_intervals.divide(positives, mass), 1), size, confidence
    )
    columns = {
        "n": n.astype(int),
        "predicted": _intervals.divide(scores, mass),
        "observed": observed.estimate,
        "low": np.nan_to_num(observed.low, nan=0),
        "high": np.nan_to_num(observed.high, nan=1),
    }
    index = pd.MultiIndex.from_product([labels, range(n_bins)], names=["group", "bin"])
    table = pd.DataFrame(columns if weight is None else columns | {"n_effective": size}, index)
    return Binned(labels, table, mass, cell, p.astype(float, copy=False), y, weight, counts)


def calibration_table(
    y_true: Labels,
    y_prob: Probabilities,
    *,
    sensitive_features: GroupColumns,
    n_bins: int = 10,
    strategy: Binning = "uniform",
    sample_weight: Weights | None = None,
    pos_label: Label | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """The mean score and the observed rate in each group and score bin, with Wilson intervals.

    The other arguments are those of :func:`group_rates`.

    Parameters
    ----------
    y_prob
        Each row's probability of the positive label.
    n_bins
        The number of bins, up to 1,000. A score on an edge belongs to the lower bin.
    strategy
        ``"uniform"`` for bins of equal width, or ``"quantile"`` for bins of equal count within
        each group. Choose that when the scores crowd near 0 or 1, or they will share one bin.

    Returns
    -------
    DataFrame
        Indexed by (group, bin), with columns ``n``, ``predicted``, ``observed``, ``low`` and
        ``high``. An empty bin stays in the table, with NaN rates and the interval [0, 1].

    Examples
    --------
    >>> calibration_table([1, 1, 0], [0.9, 0.8, 0.2], sensitive_features=list("aaa"), n_bins=3)[
    ...     "n"
    ... ].tolist()
    [1, 0, 2]
    """
    rows = _checks.scored_rows(y_true, y_prob, sensitive_features, sample_weight, pos_label)
    return bin_scores(*rows, n_bins, strategy, confidence).table
