"""The opening's points about comparable people."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from faircode.audit._findings import Grouping, Pair, RateFindings, first_gap
from faircode.audit._voice import FEW, Voice, having
from faircode.metrics._verdicts import Verdict
from faircode.metrics._words import percent, points, some


def hidden_points(by: Grouping, voice: Voice) -> Iterator[str]:
    for column, group, other, gaps, reverses in by.hidden[:2]:
        least, most = points(np.abs(gaps).min()), points(np.abs(gaps).max())
        yield (
            f"{'This reverses' if reverses else 'The totals hide a gap'} among people with the same"
            f" {column}. In every {column}, people with {voice.group(by, group)} are worse off than"
            f" those with {voice.group(by, other)}, by"
            f" {least if least == most else f'{least} to {most}'}."
        )


def within_points(by: Grouping, voice: Voice) -> Iterator[str]:
    if (within := by.within) is None:
        return
    same = some(within.columns, most=9)
    for metric, found in within.rates.items():
        for pair in _pairs_to_tell(by, metric, found)[:FEW]:
            raw = by.rates[metric].pair(pair.group, pair.other)
            who = f"{voice.group(by, pair.group)} and {voice.group(by, pair.other)}"
            text = f"Among people with the same {same}, {_change(raw, pair)} between {who}"
            text += "." if metric == "selection_rate" else f", in {voice.topic(metric)}."
            if pair.verdict != Verdict.NOT_MEASURABLE:
                own, other = (percent(rate.estimate) for rate in raw.rates[:2])
                text += f" If both groups had the same mix of {same}, we estimate that "
                text += f"{voice.beside(by, metric, pair, would=True)}. With the mix that they "
                text += f"really have, the rates are {own} and {other}."
            yield text
    notes = []
    if uneven := within.uneven:
        names = [voice.group(by, group) for group in (uneven.group, uneven.other)]
        ends = (
            f"Where {having(within.columns, at)}, the rate is {_apart(gap, *names)}."
            for at, gap in uneven.extremes
        )
        yield (
            f"The gap in {voice.topic(uneven.metric)} differs by {same}, by more than chance. "
            f"{' '.join(ends)}"
        )
    elif within.can_test_evenness:
        notes.append(f"There is no clear sign that the gap varies with {same}.")
    if unsure := [voice.topic(m) for m, r in within.rates.items() if len(r.standings.unsure)]:
        notes.append(
            f"For some groups, too few can be compared to rule out a gap in {some(unsure, 'or')}."
        )
    if within.unmatched:
        notes.append(
            f"For {voice.count(within.unmatched)} there was nobody like them to compare with."
        )
    if within.unknown:
        notes.append(
            f"This comparison leaves out {voice.count(within.unknown)} whose"
            f" {some(within.columns, 'or', most=9)} is unknown."
        )
    if first_gap(by.rates):
        notes.append(
            f"The overall gap still needs an answer, since differences in {same} may themselves be"
            " unfair."
        )
    yield " ".join(notes)


def turns(by: Grouping, metric: str, pair: Pair) -> Iterator[str]:
    """What the verdict must add if a gap is no longer there among comparable people."""
    found = {h.column: "reverses" for h in by.hidden if (h.other, h.group) == pair[:2]}
    if by.within:
        rates, same = by.within.rates[metric], some(by.within.columns)
        inside = rates.pair(pair.group, pair.other)
        if inside.verdict == Verdict.CLEARED:
            uneven = by.within.uneven
            varies = bool(uneven and uneven.matters and uneven.metric == metric)
            found[same] = "is small on average" + f", though it varies with {same}" * varies
            found[same] += f". Ask why {same} is linked to {by.name}"
        elif inside.verdict == Verdict.GAP and not rates.is_behind(inside):
            found[same] = "reverses"
    for same, turn in found.items():
        yield f"But among people with the same {same}, the gap by {by.name} {turn}"


def _pairs_to_tell(by: Grouping, metric: str, within: RateFindings) -> list[Pair]:
    """In the first rate, each pair with a gap of either kind. In the others, any new gap."""
    raw, is_first = by.rates[metric], metric == next(iter(by.rates))
    told, inside = (
        [by.behind(metric, i, found)[:2] for i in range(min(len(found.standings.behind), FEW))]
        for found in (raw, within)
    )
    if not is_first:
        return [within.pair(*pair) for pair in inside if pair[0] not in raw.standings.behind]
    pairs = told + [pair for pair in inside if pair not in told and pair[::-1] not in told]
    if not pairs:
        pairs = [tuple(np.argsort(by.levels[metric].n, kind="stable")[-2:])]  # the two largest
    return [within.pair(*pair) for pair in pairs]


def _change(raw: Pair, within: Pair) -> str:
    if within.verdict != Verdict.GAP:
        return {
            Verdict.CLEARED: "there is on average no gap that matters",
            Verdict.INCONCLUSIVE: "a gap is neither confirmed nor ruled out",
        }.get(within.verdict, "no comparison is possible")
    if raw.verdict != Verdict.GAP:
        return "there is a gap that the totals hide"
    before, after = (pair.rates.gaps.difference.estimate for pair in (raw, within))
    return "the gap remains" if before * after > 0 else "the gap reverses"


def _apart(gap: Any, group: str, other: str) -> str:
    if abs(gap) < 1e-12:
        return f"the same for {group} and {other}"
    higher, lower = (group, other) if gap > 0 else (other, group)
    return f"{points(gap)} higher for {higher} than for {lower}"
