"""The published recipe: fit a random forest, and measure its calibration in each group."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from faircode import _checks
from faircode._checks.types import Label, Table
from faircode.calibration._table import MAX_BINS, calibration_table

MIN_TEST_ROWS = 20


def measure_calibration_by_group(
    df: Table,
    feature_cols: Iterable[str],
    target_col: str,
    group_col: str | list[str],
    n_bins: int = 5,
    *,
    pos_label: Label | None = None,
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

    X = pd.get_dummies(_checks.numbers_as_numbers("df", frame[features])).to_numpy(dtype=float)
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
