"""A report's findings as DataFrames."""

from typing import Any

import numpy as np
import pandas as pd

from faircode.audit._findings import Findings, Grouping, RateFindings, Within
from faircode.audit._people import People
from faircode.audit._settings import Settings
from faircode.metrics._findings import interval_columns
from faircode.metrics._verdicts import FINDINGS, Verdict

_CHECKS = [
    "Decisions",
    "Impact ratios",
    "Mistakes",
    "Calibration",
    "Other thresholds",
    "Intersections",
]


def _against(found: RateFindings, k: int, reference: int) -> dict[str, Any]:
    gaps = found.compare(np.arange(k), np.full(k, reference)).gaps
    is_reference = np.arange(k) == reference
    columns = interval_columns("gap", gaps.difference) | interval_columns("ratio", gaps.ratio)
    finding = FINDINGS[found.tolerances.verdicts(gaps)]
    finding[is_reference & ~np.isin(reference, found.standings.unmeasured)] = "reference"
    return {name: np.where(is_reference, np.nan, v) for name, v in columns.items()} | {
        "finding": finding
    }


def standing(found: RateFindings, k: int) -> np.ndarray:
    """Each group's place when every pair is compared."""
    places, ranked = np.full(k, FINDINGS[Verdict.NOT_MEASURABLE], dtype=object), found.standings
    places[ranked.behind], places[ranked.ahead] = "behind", "ahead"
    places[ranked.cleared], places[ranked.unsure] = FINDINGS[
        [Verdict.CLEARED, Verdict.INCONCLUSIVE]
    ]
    return places


def rates(by: Grouping, metric: str) -> pd.DataFrame:
    found, rate, k, reference = (
        by.rates[metric],
        by.levels[metric],
        len(by.labels),
        by.shown_against[metric],
    )
    columns = {"n": rate.n, "rate": rate.estimate, "low": rate.low, "high": rate.high}
    rival = np.full(k, None)
    rival[found.standings.behind] = by.labels[found.standings.rival].to_numpy(object)
    columns |= _against(found, k, reference)
    columns |= {
        "reference": by.labels[np.full(k, reference)],
        "reference_rate": rate.estimate[reference],
    }
    return pd.DataFrame(columns | {"standing": standing(found, k), "behind": rival}, by.labels)


def within_columns(by: Grouping, within: Within) -> dict[str, Any]:
    k = len(by.labels)
    parts = [
        _against(found, k, by.shown_against[metric]) | {"standing": standing(found, k)}
        for metric, found in within.rates.items()
    ]
    return {f"within_{name}": np.concatenate([part[name] for part in parts]) for name in parts[0]}


def stacked(parts: dict[str, pd.DataFrame], name: str) -> pd.DataFrame:
    """One table, with its levels in their given order, so that look-ups need no sorting."""
    indexes = [part.index for part in parts.values()]
    indexes = [
        i if i.nlevels > 1 else pd.MultiIndex([i], [range(len(i))], names=i.names) for i in indexes
    ]
    codes, levels = [np.repeat(range(len(parts)), list(map(len, indexes)))], [pd.Index(list(parts))]
    for level in range(indexes[0].nlevels):  # by their codes, since pandas would sort the labels
        first, *others = own = [index.levels[level] for index in indexes]
        merged, labels = pd.factorize(first.append(others))
        starts = np.cumsum([0, *map(len, own)])
        places = np.concatenate([index.codes[level] + starts[i] for i, index in enumerate(indexes)])
        in_order, used = pd.factorize(merged[places])
        codes.append(in_order)
        levels.append(labels[used])
    table = pd.concat(parts.values(), ignore_index=True)
    table.attrs = {}
    return table.set_axis(pd.MultiIndex(levels, codes, names=[name, *indexes[0].names]))


def every_table(found: Findings, people: People, settings: Settings) -> dict[str, pd.DataFrame]:
    names = dict.fromkeys(name for by in found.groupings for name in by.tables)
    tables = {
        name: stacked(
            {by.name: by.tables[name] for by in found.groupings if name in by.tables}, "by"
        )
        for name in names
    }
    reason = pd.Series(dict.fromkeys(_CHECKS, "") | found.not_done).rename_axis("check")
    return tables | {
        "checks": pd.DataFrame({"done": reason == "", "reason": reason}),
        "settings": _settings(people, settings).rename_axis("setting").to_frame("value"),
        "rows": _rows(people).rename_axis("kind").to_frame("rows"),
        "spellings": _spellings(people),
    }


def _rows(people: People) -> pd.Series:
    rows = {
        "In the table": people.rows_given,
        "Wholly blank": people.rows_blank,
        "Audited": people.count(),
        "With a yes": people.count(people.yes),
    }
    if people.outcome:
        rows["With no outcome"] = people.count(people.outcome.values == 2)
    columns = people.groups | people.within
    return pd.Series(
        rows | {f"With no {c}": sum(named.unknown.values()) for c, named in columns.items()}
    )


def _spellings(people: People) -> pd.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for column, named in (people.groups | people.within).items():
        rows += [
            (column, each, label, None) for label, same in named.merged.items() for each in same
        ]
        rows += [(column, spelling, "unknown", n) for spelling, n in named.unknown.items()]
    table = pd.DataFrame(rows, columns=["column", "spelling", "read_as", "unknown_rows"])
    return table.astype({"unknown_rows": "Int64"}).set_index("column")


def _settings(people: People, settings: Settings) -> pd.Series:
    taken = f"{'' if settings.probability else 'not '}taken as a probability"
    shown = {
        "A yes": f"{people.rule}, which is a {settings.yes_is}",
        "A positive outcome": people.outcome and f"{settings.outcome} = {people.outcome.positive}",
        "Budget": settings.budget and f"{100 * settings.budget:g}% of the rows",
        "Score": people.score and f"{settings.score}, {taken}",
        "Weights": settings.sample_weight,
        "Clusters": settings.clusters,
        "Counts of people": settings.counts,
        "Compared within": ", ".join(people.within) or None,
        "Largest gap that would not matter": f"{100 * settings.tolerance:g} points",
        "Lowest ratio that would not matter": f"{settings.ratio_tolerance:g}, of yeses and of noes",
        "Least share of rows for a reference": f"{100 * settings.min_share:g}%",
        "Confidence": f"{100 * settings.confidence:g}%",
    }
    return pd.Series({name: v for name, v in shown.items() if v is not None}, dtype=object)
