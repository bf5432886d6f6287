"""Rates by group, and gaps between groups, each with its count and its interval."""

from __future__ import annotations

from typing import Literal

import pandas as pd

from faircode import _checks
from faircode._checks.types import Column, GroupColumns, Label, Labels, Numbers, Weights
from faircode.metrics import _intervals
from faircode.metrics._rows import Rows
from faircode.metrics._tally import METRICS, Decisions, by_metric


def group_rates(
    y_true: Labels,
    y_pred: Labels,
    *,
    sensitive_features: GroupColumns,
    sample_weight: Weights | None = None,
    pos_label: Label | None = None,
    confidence: float = 0.95,
    clusters: Column | None = None,
    counts: Numbers | None = None,
) -> pd.DataFrame:
    """Eight rates for each group, with Wilson intervals.

    Parameters
    ----------
    y_true, y_pred
        Outcomes and decisions: 0/1, booleans, or two labels with ``pos_label``.
    sensitive_features
        Each row's group. Several columns give their intersections, named ``"a & b"``. Names that
        differ only in letter case or spaces are one group, and a warning lists them.
    sample_weight
        Sampling weights, on any scale. They may depend on the outcome. Intervals then use each
        rate's effective sample size, which comes back in one more column, ``n_effective``.
    pos_label
        The positive label, when the labels are not 0 and 1.
    confidence
        The level of each interval.
    clusters
        A label for each row, such as a person or a household: rows that share one are not
        independent. A cluster may span groups. ``n_effective`` is then the number of independent
        rows that a rate is worth at this confidence. It errs low when clusters are few, or when
        few of them hold the rarer answer.
    counts
        How many people each row stands for, as in a published table. The result is that of the
        table with a row for each person.

    Returns
    -------
    DataFrame
        Indexed by (metric, group), with columns ``estimate``, ``low``, ``high`` and ``n``, the
        rows in the rate's denominator. The metrics are ``selection_rate``, ``base_rate``,
        ``accuracy``, ``tpr``, ``fpr``, ``fnr``, ``ppv`` and ``npv``. A rate with no
        denominator is NaN.

    Examples
    --------
    >>> rates = group_rates([1, 0, 1, 0], [1, 1, 1, 0], sensitive_features=list("aaab"))
    >>> rates.loc[("selection_rate", "a")].round(3).tolist()
    [1.0, 0.439, 1.0, 3.0]
    """
    _checks.number("confidence", confidence, 0, 1)
    given = {"y_true": y_true, "y_pred": y_pred, "sensitive_features": sensitive_features}
    rows = Rows.checked(sample_weight, counts, clusters, None, **given)
    decisions = Decisions.checked(y_true, y_pred, sensitive_features, pos_label, rows)
    columns = {}
    for metric in METRICS:
        rate = decisions.of(metric, confidence, _intervals.wilson).rate
        columns[metric] = rate.interval._asdict() | decisions.sizes(rate)
    return by_metric(columns, decisions.labels)


def group_gaps(
    y_true: Labels,
    y_pred: Labels,
    *,
    sensitive_features: GroupColumns,
    reference: Label | None = None,
    scale: Literal["difference", "ratio"] = "difference",
    sample_weight: Weights | None = None,
    pos_label: Label | None = None,
    confidence: float = 0.95,
    clusters: Column | None = None,
    counts: Numbers | None = None,
    within: GroupColumns | None = None,
) -> pd.DataFrame:
    """Each group's rates against a reference group's, with intervals.

    The arguments are those of :func:`group_rates`, and three more.

    Parameters
    ----------
    reference
        The group to compare with. By default, the largest.
    scale
        ``"difference"`` for group minus reference (Newcombe's interval), or ``"ratio"`` for
        group over reference (the MOVER-R interval).
    within
        Compare like with like. One or more columns whose values are strata, such as a department
        or a credit band. Each gap is then the mean of the gaps inside the strata, with
        Mantel-Haenszel weights. People whose stratum holds nobody to compare them with are left
        out of ``n``, and ``.attrs["unmatched"]`` counts them by group.

    Returns
    -------
    DataFrame
        Shaped like :func:`group_rates`, without the reference group, whose name is in
        ``.attrs["reference"]``. ``n`` is the group's denominator. A gap is NaN when either
        rate has no denominator.

    Examples
    --------
    Women are hired less often in all, but ten points more often in each department.

    >>> sex, dept, hired = list("MMFFMMFF"), list("aaaabbbb"), [1, 0] * 4
    >>> table = {"sensitive_features": sex, "counts": [56, 24, 16, 4, 4, 16, 24, 56]}
    >>> for within in None, dept:
    ...     gaps = group_gaps(hired, hired, reference="M", within=within, **table)
    ...     print(gaps.loc[("selection_rate", "F"), "estimate"].round(2))
    -0.2
    0.1
    """
    _checks.choice("scale", scale, ["difference", "ratio"])
    _checks.number("confidence", confidence, 0, 1)
    given = {"y_true": y_true, "y_pred": y_pred, "sensitive_features": sensitive_features}
    rows = Rows.checked(sample_weight, counts, clusters, within, **given)
    decisions = Decisions.checked(y_true, y_pred, sensitive_features, pos_label, rows)
    first, second, facts = decisions.against(reference)
    columns = {}
    for metric in METRICS:
        pairs = decisions.compared(metric, confidence, _intervals.wilson, first, second)
        columns[metric] = getattr(pairs.gaps, scale)._asdict() | decisions.sizes(pairs.own)
    gaps = by_metric(columns, decisions.labels[first])
    gaps.attrs.update(facts, scale=scale)
    return gaps
