"""What a report shows beside its opening: figures, tables, settings and limits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from faircode.audit import _figures
from faircode.audit._findings import OF_THE_DECIDER, Findings, Grouping, Within
from faircode.audit._opening import leading_gaps
from faircode.audit._page import Block, Table
from faircode.audit._score import Score
from faircode.audit._score_checks import CALIBRATION_RISK
from faircode.audit._settings import Settings
from faircode.audit._tables import standing
from faircode.audit._voice import Voice, sentence
from faircode.metrics import _words
from faircode.metrics._intervals import Interval
from faircode.metrics._verdicts import FINDINGS
from faircode.metrics._words import SMALL_GROUP, percent, some

_MOST_ROWS, _MOST_ON_THE_FIRST_SHEET = 30, 8
_READING = [
    (
        "Worse off, or lower: another group does better by more than chance explains, and by an"
        " amount that may matter. Every pair of groups is compared, so that group need not be the"
        " reference."
    ),
    (
        "No gap that matters: between the groups so marked, every difference and ratio is within"
        " the tolerances, even allowing for chance."
    ),
    "Inconclusive: the rows fit no gap, and also one that matters. It is not evidence of fairness.",
    (
        "Not measurable: the group has no usable rows of the kind that this rate counts, or no"
        " other group has any."
    ),
    (
        "Reference: the group that gaps and ratios are shown against. It changes no finding. Unless"
        " one was named, it is the group with the best rate, allowing for chance."
    ),
]
_LIMITS = [
    "A gap does not show its cause, or that anyone broke the law. This is not legal advice.",
    "The tolerances, and whether a yes is a benefit, are value judgements.",
    "It covers only these groups, this period and the people who reached this table.",
    "It trusts the outcome, which may itself be recorded unevenly between groups.",
    "Intervals cover sampling noise only, and not other thresholds or groupings that were tried.",
]


def first_sheet(found: Findings, settings: Settings, voice: Voice) -> tuple[_figures.Figure, str]:
    """The one figure that shows the verdict best, and the small print that lets it stand alone."""
    by, metric, is_within = [*leading_gaps(found), (found.groupings[0], found.metrics[0], False)][0]
    small_print = (
        f"A gap is confirmed when chance is unlikely to explain it ({100 * settings.confidence:g}% "
        'confidence) and it could be large enough to matter. The words "no gap that matters" mean '
        f"that we are confident that a gap is under {100 * settings.tolerance:g} percentage "
        f"points, and that the lower rate is at least {100 * settings.ratio_tolerance:g}% of the "
        f"higher. {_LIMITS[0]}"
    )
    if by.within and is_within:
        return _adjusted_bars(by, by.within, metric, voice), small_print
    return _bars(by, metric, voice, _MOST_ON_THE_FIRST_SHEET), small_print


def sections(
    found: Findings,
    tables: dict[str, pd.DataFrame],
    score: Score | None,
    settings: Settings,
    voice: Voice,
) -> dict[str, list[Block]]:
    reading = [
        "The numbers in brackets are intervals: the values that fit the rows. Those of one column"
        f" of groups hold all together at {100 * settings.confidence:g}%, whatever other columns"
        " are audited, so they are wider than usual. The combinations of columns are one more such"
        " family. The line on a bar is an ordinary interval for that one rate."
    ]
    if "within" in tables:
        reading.append(
            "A gap within strata is the mean of the gaps inside them, in which a stratum with more "
            "people to compare counts for more (Mantel-Haenszel weights). For each column these "
            "gaps are a family of their own, and so are the tests of whether strata differ."
        )
    if "calibration" in tables:
        reading.append(
            f"Calibration is tested for each column alone, with a {CALIBRATION_RISK:.0%} chance of "
            'a false alarm. "Not shown" does not mean calibrated: a small group can hide much.'
        )
    checks = [
        [n, f"Not done. {why}" if why else "Done"] for n, _, why in tables["checks"].itertuples()
    ]
    records: list[Block] = [
        Table(["setting", "value"], [[n, str(v)] for n, v in tables["settings"].itertuples()]),
        Table(["rows", "count"], [[name, f"{n:,}"] for name, n in tables["rows"].itertuples()]),
    ]
    if spellings := [
        [f'{column} = "{spelling}"', str(label) if pd.isna(n) else f"unknown ({n:,} {voice.units})"]
        for column, spelling, label, n in tables["spellings"].itertuples()
    ]:
        records.append(Table(["in the table", "read as"], spellings))
    return {f"By {by.name}": list(_grouping(by, score, voice)) for by in found.groupings} | {
        "How to read this": [_READING + reading],
        "What was checked": [Table(["check", "result"], checks)],
        "Settings and rows": records,
        "Limits": [_LIMITS + ["Nobody is taken to appear twice."] * (settings.clusters is None)],
    }


def _grouping(by: Grouping, score: Score | None, voice: Voice) -> Iterator[Block]:
    for i, metric in enumerate(by.rates):
        if i < 2:  # the decisions, and the mistake that hurts the person
            yield _bars(by, metric, voice, _MOST_ROWS)
        yield _rates(by, metric, voice)
        if by.within:
            yield _side_by_side(by, by.within, metric, voice)
            if not i:
                yield _strata(by, by.within, metric, voice)
        if metric == "selection_rate":
            yield _impact(by, voice)
    if "calibration" in by.tables:
        errors = by.tables["calibration"]
        off = np.flatnonzero(errors["p_value"] <= CALIBRATION_RISK / len(errors))
        shown, cut = _worth_showing(off, errors["n"].to_numpy(), _MOST_ROWS)
        cells = [
            [r.Index, f"{r.n:,}", f"{100 * r.ece:.1f}", f"{100 * r.ece_noise_floor:.1f}", r.finding]
            for r in errors.iloc[shown].itertuples()
            if r.n
        ]
        caption = f"Calibration: the score's mean distance from the truth, in points.{cut}"
        yield Table([by.name, voice.units, "error", "by chance", "finding"], cells, caption)
    if "thresholds" in by.tables and score and len(score.levels) > 1:
        yield from _thresholds(by, score, voice)


def _worth_showing(first: Any, n: np.ndarray, most: int) -> tuple[np.ndarray, str]:
    """The positions of the groups to show, and a note if some are left out."""
    order = pd.unique(np.r_[first, np.argsort(-n, kind="stable")].astype(int))
    note = f" Showing {most} of {len(n):,} groups: those with gaps first, then the largest."
    return np.sort(order[:most]), note * (len(n) > most)


def _chosen(by: Grouping, metric: str, most: int) -> tuple[np.ndarray, str]:
    ranked = by.rates[metric].standings
    first = [by.shown_against[metric], *ranked.rival[:1], *ranked.behind]
    return _worth_showing(first, by.levels[metric].n, most)


def _share_who(metric: str, voice: Voice) -> str:
    names = {"fpr": "False positives. ", "fnr": "False negatives. "}
    names |= dict.fromkeys(OF_THE_DECIDER, "How often the decision proves correct. ")
    share = sentence(f"{voice.among(metric)}the share who {voice.counted(metric).hits}")
    return names.get(metric, "") + share


def _bars(by: Grouping, metric: str, voice: Voice, most: int) -> _figures.Figure:
    (shown, cut), rate = _chosen(by, metric, most), by.levels[metric]
    behind = np.isin(shown, by.rates[metric].standings.behind)
    unsure = np.isin(shown, by.rates[metric].standings.unsure)
    bars = [
        _figures.Bar(voice.group(by, i), rate.at(i), *state)
        for i, *state in zip(shown, behind, unsure, strict=True)
    ]
    return _figures.bars(_share_who(metric, voice) + cut, bars, _behind_word(metric))


def _adjusted_bars(by: Grouping, within: Within, metric: str, voice: Voice) -> _figures.Figure:
    pair = by.behind(metric, 0, within.rates[metric])
    bars = [
        _figures.Bar(voice.group(by, pair.group), pair.rates.own, True),
        _figures.Bar(voice.group(by, pair.other), pair.rates.other, False),
    ]
    caption = (
        f"{_share_who(metric, voice)[:-1]}, if both groups had the same mix of"
        f" {some(within.columns)}. These are estimates."
    )
    return _figures.bars(caption, bars, _behind_word(metric))


def _behind_word(metric: str) -> str:
    return "lower" if metric in OF_THE_DECIDER else "worse off"


def _gap(gap: Any) -> str:
    return _words.gap_range(Interval(*gap)).replace("-", "−")


def _rates(by: Grouping, metric: str, voice: Voice) -> Table:
    (shown, cut), found = _chosen(by, metric, _MOST_ROWS), by.rates[metric]
    rate, reference = by.levels[metric], by.shown_against[metric]
    gaps = np.array(found.compare(shown, np.full(len(shown), reference)).gaps)
    findings = standing(found, len(by.labels))
    for place in np.flatnonzero(np.isin(found.standings.behind, shown)).tolist():
        group, ahead, *_ = by.behind(metric, place)
        findings[group] = f"{_behind_word(metric)} than {by.labels[ahead]}"
    cells = []
    for i, (gap, ratio, _) in zip(shown, np.moveaxis(gaps, -1, 0), strict=True):
        apart = [_gap(gap), _words.ratio_range(Interval(*ratio))]
        apart = ["reference", "–"] if i == reference else apart
        cells.append(
            [by.labels[i], f"{rate.n[i]:,}", percent(rate.estimate[i]), findings[i], *apart]
        )
    caption = (
        f"{_share_who(metric, voice)} Gaps are from, and ratios to,"
        f" {voice.group(by, reference)}.{cut}"
    )
    return Table(
        [by.name, voice.units, "rate", "finding", "gap in points", "ratio"], cells, caption
    )


def _side_by_side(by: Grouping, within: Within, metric: str, voice: Voice) -> Table:
    ranked, reference = within.rates[metric].standings, by.shown_against[metric]
    shown, cut = _worth_showing(ranked.behind, by.levels[metric].n, _MOST_ROWS)
    shown = shown[shown != reference]
    raw, inside = (
        found.compare(shown, np.full(len(shown), reference)).gaps
        for found in (by.rates[metric], within.rates[metric])
    )
    gaps = ([_gap(gap) for gap in np.transpose(each.difference)] for each in (raw, inside))
    findings = FINDINGS[voice.tolerances.verdicts(inside)]
    cells = [list(row) for row in zip(by.labels[shown], *gaps, findings, strict=True)]
    same = some(within.columns)
    caption = (
        f"The gap in {voice.topic(metric)} from {voice.group(by, reference)}, in points: overall,"
        f" and among people with the same {same}.{cut}"
    )
    return Table([by.name, "overall", f"same {same}", f"finding, same {same}"], cells, caption)


def _strata(by: Grouping, within: Within, metric: str, voice: Voice) -> Table:
    rows = by.tables["within"]  # the first rate is the only one that is shown by stratum
    rows = rows[(rows.index.codes[0] == 0) & rows["gap"].notna()].droplevel("metric")
    shown, _ = _worth_showing([], rows["n"].to_numpy(), _MOST_ROWS)
    cells = [
        [*r.Index, f"{r.n:,}", percent(r.rate), _gap([r.gap, r.gap_low, r.gap_high])]
        for r in rows.iloc[shown].itertuples()
    ]
    caption = (
        f"The gap in {voice.topic(metric)} from {voice.group(by, by.shown_against[metric])} for"
        f" each {some(within.columns)}, with ordinary intervals."
    )
    caption += f" Showing the {len(shown)} largest of {len(rows):,}." * (len(shown) < len(rows))
    return Table(
        [" & ".join(within.columns), by.name, voice.units, "rate", "gap in points"], cells, caption
    )


def _impact(by: Grouping, voice: Voice) -> Table:
    ratios, bound, cells = by.tables["impact_ratios"], voice.tolerances.ratio, []
    highest = by.labels.get_loc(ratios.attrs["reference"])
    first = [
        highest,
        *range(len(by.labels), len(ratios)),
        *by.rates["selection_rate"].standings.behind,
    ]
    shown, cut = _worth_showing(first, ratios["n"].to_numpy(), _MOST_ROWS)
    for r in ratios.iloc[shown].itertuples():
        below = "yes" if r.high < bound else "no" if r.low >= bound else "not ruled out"
        ratio = _words.ratio_range(Interval(r.ratio, r.low, r.high))
        cells.append(
            [
                r.Index,
                f"{r.n:,}",
                percent(r.rate),
                f"{r.selected:,}",
                ratio,
                "–" if np.isnan(r.ratio) else below,
            ]
        )
    favourable = voice.counted("selection_rate")[not voice.is_benefit]
    caption = (
        f"Impact ratios: the share who {favourable}, as a ratio to that of"
        f" {voice.group(by, highest)}, which is the highest of the groups large enough to be a"
        f" reference.{cut}"
    )
    return Table(
        [by.name, voice.units, "rate", "count", "ratio", f"below {bound:g}"], cells, caption
    )


def _thresholds(by: Grouping, score: Score, voice: Voice) -> Iterator[Block]:
    metric = next(iter(by.rates))
    shown, _ = _chosen(by, metric, len(_figures.COLORS))
    shares = by.tables["thresholds"]["rate"].to_numpy().reshape(len(score.levels), -1)
    lines = {
        voice.group(by, i): shares[:, i] for i in shown if by.levels[metric].n[i] >= SMALL_GROUP
    }
    caption = f"Other thresholds: the share of each group whose {voice.score} reaches each value."
    caption += f" Showing {len(lines)} of {len(by.labels):,} groups." * (
        len(lines) < len(by.labels)
    )
    if lines:
        ticks = [score.name(level, 3) for level in score.levels]
        yield _figures.lines(
            caption, ticks, lines, f"Threshold on {voice.score}", "Share at or above it"
        )
