"""Each group's confusion table, and any rate of it with an interval."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from faircode import _checks
from faircode._checks.types import GroupColumns, Label, Labels
from faircode.metrics import _intervals, _strata, _weights
from faircode.metrics._clusters import Cells, Shares
from faircode.metrics._rows import Rows
from faircode.metrics._verdicts import Comparison, Limits, Rate

# A row is of one of six kinds: a cell of the confusion table, or a no or a yes with no outcome.
TN, FP, FN, TP, NO, YES = np.eye(6)
KINDS = 6
# Each metric is the share of some kinds among some others.
METRICS = {
    "selection_rate": (TP + FP + YES, np.ones(KINDS)),
    "base_rate": (TP + FN, TP + FP + TN + FN),
    "accuracy": (TP + TN, TP + FP + TN + FN),
    "tpr": (TP, TP + FN),
    "fpr": (FP, FP + TN),
    "fnr": (FN, TP + FN),
    "ppv": (TP, TP + FP),
    "npv": (TN, TN + FN),
}


def kinds(outcome: np.ndarray, decision: np.ndarray) -> np.ndarray:
    """Each row's kind, from an outcome that is 0, 1 or, if it is unknown, 2."""
    return 2 * outcome.astype(np.int8) + decision


def share(
    sums: list[np.ndarray], hits: np.ndarray, among: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rate, its people and its effective size, from ``Rows.summands`` by kind and group."""
    totals, *weighted = sums
    rate = np.minimum(_intervals.divide(hits @ totals, among @ totals), 1)
    if not weighted:
        return rate, (among @ totals).astype(int), among @ totals
    (squares, people), answers = weighted, np.array([among - hits, hits])
    size = _weights.effective_size(answers @ totals, answers @ squares)
    return rate, (among @ people).astype(int), size


def by_metric(columns: dict[str, dict[str, Any]], labels: pd.Index) -> pd.DataFrame:
    """One table, indexed by (metric, group), from each metric's columns."""
    # Sorted levels and codes in metric order would make pandas warn on every look-up.
    codes = np.indices((len(columns), len(labels))).reshape(2, -1)
    index = pd.MultiIndex([list(columns), labels], codes, names=["metric", "group"])
    parts = list(columns.values())
    return pd.DataFrame(
        {name: np.concatenate([p[name] for p in parts]) for name in parts[0]}, index
    )


class GroupRates(NamedTuple):
    rate: Rate
    shares: Shares | None  # if the rows come in clusters

    def compare(self, first: np.ndarray, second: np.ndarray) -> Comparison:
        correlation = 0 if self.shares is None else self.shares.correlation(first, second)
        return Comparison(self.rate.at(first), self.rate.at(second), correlation)


class Decisions:
    """The rows of some groups, added up by kind. A row whose group is -1 is left out."""

    def __init__(self, kind: np.ndarray, groups: _checks.Groups, rows: Rows) -> None:
        codes, self.labels = groups
        if not (known := codes >= 0).all():
            kind, codes, rows = kind[known], codes[known], rows.where(known)
        self.kind, self.codes, self.rows = kind, codes, rows
        self.sums = [self._add_up(codes, values, len(self.labels)) for values in rows.summands()]

    @classmethod
    def checked(
        cls, y_true: Labels, y_pred: Labels, groups: GroupColumns, label: Label | None, rows: Rows
    ) -> Decisions:
        kind = kinds(*_checks.binary(label, y_true=y_true, y_pred=y_pred))
        return cls(kind, _checks.audited_groups(groups, rows.counts).groups, rows)

    def _add_up(self, codes: np.ndarray, values: np.ndarray | None, n: int) -> np.ndarray:
        return np.bincount(KINDS * codes + self.kind, values, KINDS * n).reshape(-1, KINDS).T

    @cached_property
    def _by_cluster(self) -> tuple[Cells, np.ndarray]:
        cells = Cells(self.rows.cluster, self.codes, len(self.labels))
        return cells, self._add_up(cells.cell, self.rows.mass, len(cells.group))

    def of(self, metric: str, level: float, limits: Limits) -> GroupRates:
        hits, among = METRICS[metric]
        (rate, n, size), shares = share(self.sums, hits, among), None
        if self.rows.cluster is not None:
            cells, totals = self._by_cluster
            shares = Shares(cells, (among - hits) @ totals, hits @ totals, size, level)
            size = shares.size
        return GroupRates(Rate(*limits(rate, size, level), n, size), shares)

    def sizes(self, rate: Rate, suffix: str = "") -> dict[str, np.ndarray]:
        """A table's columns for the people behind a rate."""
        if self.rows.weight is None and self.rows.cluster is None:
            return {f"n{suffix}": rate.n}
        return {f"n{suffix}": rate.n, f"n_effective{suffix}": rate.size}

    def against(self, reference: Label | None) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """The pairs that set each other group beside the reference, and a table's ``attrs``."""
        each = _checks.Groups(np.arange(len(self.labels)), self.labels)
        position = _checks.reference_position(each, reference, self.sums[0].sum(axis=0))
        facts = {"reference": self.labels.tolist()[position]}
        if self.rows.stratum is not None:
            facts["unmatched"] = _strata.unmatched(self.bundles, self.labels, position)
        first = np.delete(each.codes, position)
        return first, np.full(len(first), position), facts

    @cached_property
    def bundles(self) -> _strata.Units:
        """The rows that agree in group, stratum, cluster and kind. The kind is their value."""
        keys = [self.codes, self.rows.stratum, self.rows.cluster, self.kind]
        return _strata.bundled(keys, self.rows.summands())

    def units(self, metric: str) -> _strata.Units:
        """The bundles in a rate's denominator, with the value 1 if they count towards it."""
        hits, among = METRICS[metric]
        units = self.bundles.where(among[self.bundles.value] > 0)
        return units._replace(value=hits[units.value])

    def compared(
        self, metric: str, level: float, limits: Limits, first: np.ndarray, second: np.ndarray
    ) -> Comparison:
        """Pairs of groups in one rate: within the strata, if the rows have any."""
        if self.rows.stratum is None:
            return self.of(metric, level, limits).compare(first, second)
        clustered = self.rows.cluster is not None
        batches = _strata.batches(self.units(metric), clustered, first, second)
        arms = Rate(
            *map(np.concatenate, zip(*(b.rates(level, limits) for b in batches), strict=True))
        )
        return Comparison(arms.at(slice(0, None, 2)), arms.at(slice(1, None, 2)))
