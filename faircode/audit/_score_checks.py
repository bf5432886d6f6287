"""The checks that need a score: other thresholds, and calibration."""

from typing import Any

import numpy as np
import pandas as pd

from faircode import _checks
from faircode.audit._findings import Findings, ScoreError
from faircode.audit._knowable import MISTAKES
from faircode.audit._people import People
from faircode.audit._score import Score
from faircode.audit._settings import Settings
from faircode.calibration._error import errors_of
from faircode.calibration._table import bin_scores
from faircode.metrics._intervals import divide

CALIBRATION_RISK = 0.02  # of an alarm in a table: the least that its p-values can resolve


def add(found: Findings, people: People, settings: Settings) -> None:
    if (score := people.score) is None:
        found.not_done |= dict.fromkeys(
            ["Calibration", "Other thresholds"], "The table has no score."
        )
        return
    outcome = np.full(len(people.yes), 2) if people.outcome is None else people.outcome.values
    seen = outcome < 2
    if MISTAKES in found.not_done:  # only the outcomes after one of the answers can be trusted
        seen &= people.yes & ("ppv" in found.metrics) | ~people.yes & ("npv" in found.metrics)
    causes = {
        "The table has no outcomes.": not seen.any(),
        "The score was not declared to be a probability.": not settings.probability,
        "Its test needs independent rows, not clusters.": people.rows.cluster is not None,
    }
    if reasons := [cause for cause, holds in causes.items() if holds]:
        found.skip("Calibration", reasons[0])

    ranks = _checks.edges_below(np.nextafter(score.levels, -np.inf), score.values)
    for by in (by for by in found.groupings if not by.is_crossing):
        codes = people.groups[by.name].codes
        by.tables["thresholds"] = _sweep(
            score, by.labels, *_kept(codes >= 0, ranks, codes, people.rows.mass)
        )
        if not reasons and (rows := seen & (codes >= 0)).any():
            weight, counts = people.rows[:2]
            y, p, weight, codes, counts = _kept(
                rows, outcome == 1, score.values, weight, codes, counts
            )
            binned = bin_scores(
                y, p, weight, _checks.Groups(codes, by.labels), 10, "quantile", counts=counts
            )
            errors = errors_of(binned, 999, 0).reindex(
                columns=["n", "ece", "ece_noise_floor", "p_value"]
            )
            is_off = errors["p_value"] <= CALIBRATION_RISK / len(errors)
            by.tables["calibration"] = errors.assign(
                finding=np.where(is_off, "miscalibrated", "not shown")
            )
            excess = binned.mass * (binned.table["predicted"] - binned.table["observed"]).fillna(0)
            bias = divide(
                *(np.reshape(v, (-1, 10)).sum(axis=1) for v in (excess.to_numpy(), binned.mass))
            )
            for i in np.flatnonzero(errors["n"]).tolist():
                found.calibration.append(
                    ScoreError(by, i, errors["ece"].iloc[i], bias[i], is_off.iloc[i])
                )
    found.calibration.sort(key=lambda each: -each.error)


def _kept(rows: np.ndarray, *columns: Any) -> list[Any]:
    return [column if column is None or rows.all() else column[rows] for column in columns]


def _sweep(
    score: Score, labels: pd.Index, ranks: np.ndarray, codes: np.ndarray, mass: Any
) -> pd.DataFrame:
    """The share of each group at or above each level of the score."""
    k = np.intp(len(labels))
    totals = np.bincount(ranks * k + codes, mass, (len(score.levels) + 1) * k).reshape(-1, k)
    above = totals[::-1].cumsum(axis=0)[::-1]
    names = score.levels if score.bands is None else list(map(score.name, score.levels))
    index = pd.MultiIndex.from_product([names, labels], names=["threshold", "group"])
    return pd.DataFrame({"rate": divide(above[1:], above[0]).ravel()}, index)
