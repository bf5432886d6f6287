"""The sentences that open a report. Too little evidence must never read as a clean result."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from faircode.audit import _findings
from faircode.audit._by_group import about_a_column, about_the_crossings
from faircode.audit._findings import Doubt, Findings, Grouping, Overall, Pair, ScoreError, first_gap
from faircode.audit._people import People
from faircode.audit._voice import Voice, sentence
from faircode.metrics._verdicts import Verdict
from faircode.metrics._words import figures, percent, points, some

_FIND_OUT = "find out why, and whether a rule with smaller gaps would serve as well"
_NOT_YET = "Until then, do not report this as evidence of fairness"
# Each verdict that names no group, and the step that follows from it.
_PLAIN = {
    Overall.UNEVEN: (
        "There is no gap in the totals, but that hides gaps in parts of the table",
        "audit those parts one at a time",
    ),
    Overall.IN_DOUBT: (
        "The result is inconclusive: no gap was found, but the doubt above could hide one",
        f"settle that doubt and audit again. {_NOT_YET}",
    ),
    Overall.TOO_FEW: (
        "The result is inconclusive: no gap is confirmed, but there are too few rows to rule one out",
        f"gather more rows. {_NOT_YET}",
    ),
    Overall.PARTLY_CHECKED: (
        "The result is incomplete: what could be checked shows no gap that matters, but what could "
        "not may hide one",
        f"get the data for the missing checks. {_NOT_YET}",
    ),
    Overall.ONLY_AT_THE_MEDIAN: (
        "There is no gap that matters at the median score, but there may be at others",
        "audit again at the threshold that is really used",
    ),
    Overall.MISCALIBRATED: (
        "The rates show no gap that matters, but the score does not give people's true chances",
        "have the score recalibrated",
    ),
    Overall.CLEAR: (
        "The checks that could be made found no gap that matters",
        "repeat the audit on new rows from time to time",
    ),
}


class Opening(NamedTuple):
    sentences: list[str]  # the doubts come first. Further lines of a sentence are points under it
    headline: int  # the place of the verdict


def opening(found: Findings, people: People, voice: Voice) -> Opening:
    doubts = [f"Check first: {_doubt(doubt, voice)}." for doubt in found.doubts]
    verdict, step = _PLAIN.get(found.overall) or (_who(found, voice), _FIND_OUT)
    if doubts and found.overall not in _PLAIN:
        step = f"settle the doubt at the top. Then {step}"
    columns = [by for by in found.groupings if not by.is_crossing]
    sentences = [*doubts, f"{verdict}.", _scene(found, people, voice)]
    sentences += [about_a_column(by, people.groups[by.name], voice) for by in columns]
    if crossings := found.groupings[len(columns) :]:
        only_they_are_open = not any(by.unsettled or first_gap(by.rates) for by in columns)
        sentences.append(about_the_crossings(crossings, voice, only_they_are_open))
    for check in found.wanting:
        sentences.append(f"Not checked: {check[0].lower()}{check[1:]}. {found.not_done[check]}")
    sentences += _calibration(found.calibration, voice)
    return Opening([*sentences, f"Next, {step}."], len(doubts))


def leading_gaps(found: Findings) -> list[tuple[Grouping, str, bool]]:
    """Where the verdict comes from: each grouping, its rate, and whether it is within strata."""
    of_people = found.overall != Overall.RIGHT_LESS_OFTEN
    gaps = []
    for by in found.groupings:
        if metric := first_gap(by.rates, of_people):
            gaps.append((by, metric, False))
        elif by.within and (metric := first_gap(by.within.rates, of_people)):
            gaps.append((by, metric, True))
    gaps.sort(key=lambda gap: found.metrics.index(gap[1]))
    return [gap for gap in gaps if not gap[0].is_crossing] or gaps[:1]


def _who(found: Findings, voice: Voice) -> str:
    """The verdict when there is a gap, with the group that is furthest behind in each column."""
    names, reversals, gaps = [], [], leading_gaps(found)
    for by, metric, is_within in gaps:
        rates = by.within.rates[metric] if by.within and is_within else by.rates[metric]
        pair = by.behind(metric, 0, rates)
        name = f"people with {voice.group(by, pair.group)}"
        if by.within and is_within:
            name += f" (among those with the same {some(by.within.columns)})"
        elif metric != gaps[0][1] or metric in ("fpr", "fnr"):
            name += f" (in {voice.topic(metric)})"
        names.append(name)
        if not is_within:
            reversals += _turns(by, metric, pair)
    for by in found.groupings:
        for hidden in (hidden for hidden in by.hidden[:1] if not hidden.reverses):
            names.append(f"people with {voice.group(by, hidden.group)} (in each {hidden.column})")
    if found.overall == Overall.RIGHT_LESS_OFTEN:
        answer = "no" if gaps[0][1] == "npv" else "yes"
        return f"A {answer} is less often right for some groups, most clearly {some(names)}"
    return f"Some groups are worse off than others, most clearly {some(names)}{''.join(reversals)}"


def _turns(by: Grouping, metric: str, pair: Pair) -> Iterator[str]:
    """What the verdict must add if a gap is no longer there among comparable people."""
    turns = {h.column: "reverses" for h in by.hidden if (h.other, h.group) == pair[:2]}
    if by.within:
        found = by.within.rates[metric]
        inside = found.pair(pair.group, pair.other)
        if inside.verdict == Verdict.CLEARED:
            turns[some(by.within.columns)] = "is on average too small to matter"
        elif inside.verdict == Verdict.GAP and not found.is_behind(inside):
            turns[some(by.within.columns)] = "reverses"
    for same, turn in turns.items():
        yield f". But among people with the same {same}, that gap by {by.name} {turn}"


def _scene(found: Findings, people: People, voice: Voice) -> str:
    share = np.average(people.yes, weights=people.rows.mass)
    lines = [
        f"Of {people.count():,} {voice.units}, {percent(share)} are {voice.yes} ({people.rule}), which "
        f"counts as a {'benefit' if voice.is_benefit else 'harm'}."
    ]
    if people.rows.weight is not None:
        lines.append("All rates are weighted.")
    return " ".join([*lines, *_mistakes(found, voice)])


def _mistakes(found: Findings, voice: Voice) -> Iterator[str]:
    if "fpr" in found.metrics:
        missed, wrongly = (
            f"someone with {voice.positive} is not {voice.yes}",
            f"someone with {voice.negative} is {voice.yes}",
        )
        harmful, lucky = (missed, wrongly) if voice.is_benefit else (wrongly, missed)
        yield sentence(f"a mistake is harmful when {harmful}, and lucky when {lucky}")
    elif "ppv" in found.metrics:
        yield sentence(f"a yes counts as right when {voice.positive}")
    elif "npv" in found.metrics:
        yield sentence(f"a no counts as right when {voice.negative}")


def _calibration(errors: list[ScoreError], voice: Voice) -> Iterator[str]:
    def named(each: ScoreError) -> str:
        return f"{voice.group(each.by, each.group)} (by {points(each.error)})"

    if confirmed := [each for each in errors if each.is_confirmed]:
        who = some(map(named, confirmed))
        text = f"The score is meant as a chance, but on average it is wrong for people with {who}."
        if not errors[0].is_confirmed:
            text += f" It looks further out for {named(errors[0])}, but that could be luck."
        yield text


def _doubt(doubt: Doubt, voice: Voice) -> str:
    match doubt:
        case _findings.UnknownsDiffer(column, metric, rates):
            numbers = figures(rates, "for the rest", voice.counted(metric), voice.tolerances)
            return (
                f"people whose {column} is unknown fare differently: {voice.among(metric)}{numbers}. "
                "If they belong mostly to one group, its figures below are wrong"
            )
        case _findings.UnspentBudget(budget, spent):
            return f"tied scores leave a budget of {100 * budget:g}% with a yes for only {percent(spent)}"
        case _findings.SkippedCrossing(columns):
            return f"the combinations of {some(columns, most=9)} could not be compared"
        case _findings.OddScore(value, n):
            return (
                f"{voice.score} is {value:g} for {n:,} {voice.units}, far outside all its other "
                'values. If that stands for "missing", the figures below are wrong'
            )
        case _findings.EveryScorePasses():
            return "every score reaches the threshold. Unless the table holds only yeses, it is too low"
    return (
        f"a yes is rarer for people with {voice.positive} than for others. If a yes is meant to "
        "predict the other outcome, the two kinds of mistake are swapped here"
    )
