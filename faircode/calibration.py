"""Does a score mean the same in each group? Tables, errors and a test."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from tqdm import tqdm

from faircode import _chance, _checks, _intervals, _weights

__all__ = [
    "calibration_error",
    "calibration_gap",
    "calibration_table",
    "measure_calibration_by_group",
]

MAX_BINS = 1_000
MIN_TEST_ROWS = 20
_DRAWS_FOR_EACH_GROUP = 50  # so that a p-value can fall well below 0.05 / the number of groups


class _Binned(NamedTuple):
    labels: pd.Index
    table: pd.DataFrame
    mass: np.ndarray  # the weight in each (group, bin)
    cell: np.ndarray  # each row's place in the table
    p: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None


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
    if weight is None:
        ranked, rows_so_far = np.sort(p), np.arange(1.0, len(p) + 1)
    elif not weight.any():
        return np.zeros(len(p), dtype=np.intp)
    else:
        order = np.argsort(p)
        ranked, rows_so_far = p[order], np.cumsum(weight[order])
    ranks = np.arange(1, n_bins) * max(rows_so_far[-1] - 1, 0) / n_bins
    return np.searchsorted(ranked[np.searchsorted(rows_so_far, ranks, side="right")], p)


def _bin(
    y_true: Any,
    y_prob: Any,
    sensitive_features: Any,
    n_bins: int,
    strategy: str,
    sample_weight: Any,
    pos_label: Any,
    confidence: float = 0.95,
) -> _Binned:
    _checks.count("n_bins", n_bins, MAX_BINS)
    _checks.choice("strategy", strategy, ["uniform", "quantile"])
    y, p, weight, (codes, labels) = _checks.scored_rows(
        y_true, y_prob, sensitive_features, sample_weight, pos_label
    )

    cell = codes * n_bins
    if strategy == "uniform":
        cell += _uniform_bins(p, n_bins)
    else:
        for rows in _checks.rows_by_code(codes, len(labels)):
            cell[rows] += _quantile_bins(p[rows], None if weight is None else weight[rows], n_bins)

    def tally(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(cell, values, len(labels) * n_bins)

    mass = tally(weight)
    if weight is None:
        size, n, positives, scores = mass, mass, tally(y), tally(p)
    else:
        sums = (_weights.sums_by_outcome(cell, y, w, len(mass)) for w in (weight, weight**2))
        size = _weights.effective_size(*sums)
        n, positives, scores = tally(weight > 0).astype(int), tally(weight * y), tally(weight * p)
    observed = _intervals.wilson(
        np.minimum(_intervals.divide(positives, mass), 1), size, confidence
    )
    columns = {
        "n": n,
        "predicted": _intervals.divide(scores, mass),
        "observed": observed.estimate,
        "low": np.nan_to_num(observed.low, nan=0),
        "high": np.nan_to_num(observed.high, nan=1),
    }
    index = pd.MultiIndex.from_product([labels, range(n_bins)], names=["group", "bin"])
    table = pd.DataFrame(columns if weight is None else columns | {"n_effective": size}, index)
    return _Binned(labels, table, mass, cell, p.astype(float, copy=False), y, weight)


def calibration_table(
    y_true: Any,
    y_prob: Any,
    *,
    sensitive_features: Any,
    n_bins: int = 10,
    strategy: str = "uniform",
    sample_weight: Any = None,
    pos_label: Any = None,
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
    return _bin(
        y_true, y_prob, sensitive_features, n_bins, strategy, sample_weight, pos_label, confidence
    ).table


def calibration_error(
    y_true: Any,
    y_prob: Any,
    *,
    sensitive_features: Any,
    n_bins: int = 10,
    random_state: int = 0,
    strategy: str = "uniform",
    sample_weight: Any = None,
    pos_label: Any = None,
    n_draws: int = 999,
) -> pd.DataFrame:
    """Each group's calibration error, beside the error that chance alone would give.

    Outcomes are redrawn ``n_draws`` times from the group's own scores, which makes those scores
    perfectly calibrated. A group that hardly any redraw matches gets more, 50 for each group in
    the table, so that its p-value can pass a bar of 0.05 divided by the number of groups. Weights
    that follow the outcome are redrawn with it. The other arguments are those of
    :func:`calibration_table`.

    Returns
    -------
    DataFrame
        Indexed by group. ``mace`` is the mean of the absolute errors of the bins that are not
        empty, and ``ece`` weights those bins by their size. ``noise_floor`` and
        ``ece_noise_floor`` are their means over the redraws. ``p_value`` is the share of
        redraws, counting the data as one, that fit as badly as the data, by the sum over bins
        of the squared error over its variance.
    """
    _checks.count("n_draws", n_draws, 100_000)
    binned = _bin(y_true, y_prob, sensitive_features, n_bins, strategy, sample_weight, pos_label)
    p, y, n_groups = binned.p, binned.y, len(binned.labels)
    weight, ratio = np.ones(len(p)), np.ones(len(binned.table))
    if binned.weight is not None:
        weight = binned.weight
        ratio = _weights.yes_to_no_ratio(binned.cell, y, weight, n_groups, n_bins)
    cell_rows = _checks.rows_by_code(binned.cell, len(binned.table))
    error = (binned.table["observed"] - binned.table["predicted"]).abs().to_numpy()
    n, most_draws = binned.table["n"].to_numpy(), _DRAWS_FOR_EACH_GROUP * n_groups

    def perfect(cell: int) -> _chance.PerfectBin:
        rows = cell_rows[cell][weight[cell_rows[cell]] > 0]
        return _chance.PerfectBin(p[rows], y[rows], weight[rows], ratio[cell])

    results: list[dict[str, Any]] = []
    # The bar shows only when many groups, each redrawn many times, make the wait long.
    by_group = np.arange(len(error)).reshape(-1, n_bins)
    for cells in tqdm(by_group, desc="Groups", delay=5, disable=most_draws < 10_000):
        cells = cells[n[cells] > 0]
        if not len(cells):
            results.append({"n": 0})
            continue
        bins = [perfect(cell) for cell in cells]
        floor, p_value = _chance.redraw(bins, error[cells], n_draws, most_draws, random_state)
        share = binned.mass[cells] / binned.mass[cells].sum()
        results.append(
            {
                "n": n[cells].sum(),
                "mace": error[cells].mean(),
                "ece": share @ error[cells],
                "noise_floor": floor.mean(),
                "p_value": p_value,
                "ece_noise_floor": share @ floor,
            }
        )
    return pd.DataFrame(results, binned.labels)


def measure_calibration_by_group(
    df: Any,
    feature_cols: Iterable[str],
    target_col: str,
    group_col: str | list[str],
    n_bins: int = 5,
    *,
    pos_label: Any = None,
) -> dict[Any, dict[str, np.ndarray]]:
    """Fit a random forest on 80% of the rows, and bin its scores on the rest, by group.

    Text features are one-hot encoded, and both the split and the forest use seed 42. A group
    with fewer than 20 test rows is left out, with a warning. For a model of your own, use
    :func:`calibration_table`.

    Returns
    -------
    dict
        ``{group: {"mean_predicted": array, "fraction_positive": array}}``, over the bins that
        are not empty.
    """
    if isinstance(feature_cols, str):
        raise TypeError(f"feature_cols must be a list of names; got {feature_cols!r}.")
    frame, features = _checks.table("df", df), list(feature_cols)
    attributes = group_col if isinstance(group_col, list) else [group_col]
    _checks.has_columns("df", frame, [*features, target_col, *attributes])
    _checks.count("n_bins", n_bins, MAX_BINS)
    if target_col in features:
        raise ValueError(f"feature_cols holds the target, {target_col!r}.")
    for name in features:  # get_dummies would pass over a missing value in silence
        _checks.complete(f"df[{name!r}]", frame[name])
    (y,) = _checks.binary(pos_label, **{f"df[{target_col!r}]": frame[target_col]})
    codes, labels = _checks.groups(frame[attributes], "df")

    X = pd.get_dummies(frame[features]).to_numpy(dtype=float)
    train, test = train_test_split(np.arange(len(y)), test_size=0.2, random_state=42)
    if y[train].all() or not y[train].any():
        raise ValueError(f"{target_col!r} holds only one outcome in the training rows.")
    p = RandomForestClassifier(random_state=42).fit(X[train], y[train]).predict_proba(X[test])[:, 1]

    enough = np.bincount(codes[test], minlength=len(labels)) >= MIN_TEST_ROWS
    if not enough.all():
        small = _checks.listed(labels[~enough], 50)
        _checks.warn(f"Left out for having fewer than {MIN_TEST_ROWS} test rows: {small}.")
    table = calibration_table(y[test], p, sensitive_features=codes[test], n_bins=n_bins).dropna()
    return {
        labels.tolist()[code]: {
            "mean_predicted": table.loc[code, "predicted"].to_numpy(),
            "fraction_positive": table.loc[code, "observed"].to_numpy(),
        }
        for code in np.flatnonzero(enough)
    }


def calibration_gap(results: Mapping[Any, Mapping[str, Any]]) -> pd.Series:
    """Each group's mean absolute calibration error, from :func:`measure_calibration_by_group`."""
    if not results:
        raise ValueError("results holds no groups, so there is no error to report.")
    mace = []
    for group, curve in results.items():
        parts = {
            f"{key} of {group!r}": curve[key] for key in ("mean_predicted", "fraction_positive")
        }
        _checks.aligned(**parts)
        predicted, observed = (_checks.probabilities(name, v) for name, v in parts.items())
        mace.append(np.abs(observed - predicted).mean())
    return pd.Series(mace, pd.Index(list(results), name="group", tupleize_cols=False), name="mace")
