"""Each group's rates at many thresholds, from one pass over the rows."""

from __future__ import annotations

import numpy as np
import pandas as pd

from faircode import _checks
from faircode._checks.types import GroupColumns, Label, Labels, Probabilities, Weights
from faircode.metrics import _intervals
from faircode.metrics._rows import Rows
from faircode.metrics._tally import METRICS, by_metric, share


def threshold_sweep(
    y_true: Labels,
    y_prob: Probabilities,
    *,
    sensitive_features: GroupColumns,
    thresholds: Probabilities | None = None,
    sample_weight: Weights | None = None,
    pos_label: Label | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """:func:`group_rates` for the decisions ``y_prob >= threshold``, at each threshold.

    The thresholds default to 0.05, 0.10, ..., 0.95. The index is (threshold, metric, group).
    """
    y, p, weight, (codes, labels) = _checks.scored_rows(
        y_true, y_prob, sensitive_features, sample_weight, pos_label
    )
    cuts = _checks.probabilities(
        "thresholds", np.arange(1, 20) / 20 if thresholds is None else thresholds
    )
    # Compared in the coarser of the two precisions, and labelled as typed.
    precision = min(p.dtype, cuts.dtype, key=lambda kind: kind.itemsize)
    cuts = np.unique(cuts)
    reached = np.searchsorted(cuts.astype(precision), p.astype(precision, copy=False), "right")
    # One pass counts the rows by outcome, group and the number of thresholds that they reach.
    shape = len(cuts) + 1, 2, len(labels)
    cell = (2 * reached + y) * len(labels) + codes
    sums = []
    for values in Rows(weight).summands():
        steps = np.bincount(cell, values, np.prod(shape)).reshape(shape)
        no, yes = steps.cumsum(axis=0)[:-1], steps[::-1].cumsum(axis=0)[-2::-1]
        sums.append(np.stack([no, yes], axis=2).reshape(len(cuts), 4, -1))
    frames = {}
    for cut, *tallies in zip(cuts, *sums, strict=True):
        columns = {}
        for metric, (hits, among) in METRICS.items():
            rate, n, size = share(tallies, hits[:4], among[:4])  # every row has an outcome
            sizes = {"n": n} if weight is None else {"n": n, "n_effective": size}
            columns[metric] = _intervals.wilson(rate, size, confidence)._asdict() | sizes
        frames[float(str(cut))] = by_metric(columns, labels)
    return pd.concat(frames, names=["threshold"])
