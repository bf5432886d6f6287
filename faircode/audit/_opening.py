"""The sentences that open a report. Too little evidence must never read as a clean result."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from faircode.audit import _findings
from faircode.audit._by_group import about_a_column, about_the_crossings
from faircode.audit._findings import Doubt, Findings, Grouping, Overall, ScoreError, first_gap
from faircode.audit._like_with_like import turns
from faircode.audit._people import People
from faircode.audit._voice import Voice
from faircode.metrics._verdicts import Verdict
from faircode.metrics._words import percent, points, some

_FIND_OUT = (
    "find out what causes this gap, and whether different rules would work as well with a"
    " smaller gap"
)
_NOT_YET = "Until then, do not report this as evidence of fairness"
# Each verdict that names no group, and the step that follows from it.
_PLAIN = {
    Overall.UNEVEN: (
        "No gap is confirmed in the totals, but they hide gaps in parts of the table",
        "audit those parts one at a time",
    ),
    Overall.IN_DOUBT: (
        "The result is inconclusive: no gap was found, but the doubt above could hide one",
        f"check that doubt and audit again. {_NOT_YET}",
    ),
    Overall.TOO_FEW: (
        (
            "The result is inconclusive: in some groups, too few people can be compared to tell"
            " whether there is a gap"
        ),
        f"add more records, such as those of earlier years. {_NOT_YET}",
    ),
    Overall.PARTLY_CHECKED: (
        (
            "The result is incomplete: what could be checked shows no gap that matters, but what"
            " could not may hide one"
        ),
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
        "repeat the audit on new records, for example once a year",
    ),
}


class Opening(NamedTuple):
    sentences: list[str]  # the doubts come first. Further lines of a sentence are points under it
    headline: int  # the place of the verdict


def opening(found: Findings, people: People, voice: Voice) -> Opening:
    doubts = [f"Check first: {_doubt(doubt, voice)}." for doubt in found.doubts]
    verdict, step = _PLAIN.get(found.overall) or (_who(found, voice), _FIND_OUT)
    if "selection_rate" not in found.metrics:
        verdict += f". The data cannot show who is {voice.yes} more often"
        step = f"get the records of those who are not {voice.yes}. Also {step}"
    if doubts and found.overall not in _PLAIN:
        step = f'look into the "Check first" note. Then {step}'
    columns = [by for by in found.groupings if not by.is_crossing]
    if found.overall == Overall.CLEAR:
        mistakes = " and how often that decision is wrong" if len(found.metrics) > 1 else ""
        verdict += (
            f". They cover only who is {voice.yes}{mistakes}, by {some(by.name for by in columns)}"
        )
    has_a_gap = found.overall.verdict == Verdict.GAP
    sentences = [*doubts, f"{verdict}.", _scene(found, people, voice)]
    sentences += [about_a_column(by, people.groups[by.name], voice) for by in columns]
    if crossings := found.groupings[len(columns) :]:
        is_open = any(by.unsettled for by in columns) and not has_a_gap
        are_the_news = not (is_open or any(first_gap(by.rates) for by in columns))
        sentences.append(about_the_crossings(crossings, voice, are_the_news))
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
    names, notes, fates = [], list[str](), []
    for by, metric, is_within in leading_gaps(found):
        rates = by.within.rates[metric] if by.within and is_within else by.rates[metric]
        pair = by.behind(metric, 0, rates)
        fates.append(voice.fate(metric, rates.lean))
        names.append(f"people with {voice.group(by, pair.group)}")
        if by.within and is_within:
            fates[-1] += f" than others with the same {some(by.within.columns)}"
        else:
            notes += turns(by, metric, pair)
    for by in found.groupings:
        for hidden in (hidden for hidden in by.hidden[:1] if not hidden.reverses):
            names.append(f"people with {voice.group(by, hidden.group)} (in every {hidden.column})")
    start = "Some groups are worse off than others, most clearly"
    if found.overall == Overall.RIGHT_LESS_OFTEN:
        start = "Outcomes differ between groups, most clearly for"
    also = [f"There is also a gap for {some(names[1:])}"] if len(names) > 1 else []
    return ". ".join([f"{start} {names[0]}, who {fates[0]}", *also, *notes])


def _scene(found: Findings, people: People, voice: Voice) -> str:
    share = np.average(people.yes, weights=people.rows.mass)
    text = f"Of {people.count():,} {voice.units}, {percent(share)} are {voice.yes} ({people.rule})"
    if "selection_rate" not in found.metrics:
        text = f"All {people.count():,} {voice.units} in the data are {voice.yes}"
    text += f", which counts as a {'benefit' if voice.is_benefit else 'harm'}."
    if {"ppv", "npv"} & {*found.metrics}:
        text += f" Being {voice.yes} counts as the correct decision if {voice.positive}."
    if people.outcome and (n := people.count(people.outcome.values == 2)):
        text += f" The outcome is not known for {voice.count(n)}."
    return text + " All rates are weighted." * (people.rows.weight is not None)


def _calibration(errors: list[ScoreError], voice: Voice) -> Iterator[str]:
    def named(each: ScoreError) -> str:
        way = (
            "off" if abs(each.bias) < each.error / 2 else "too high" if each.bias > 0 else "too low"
        )
        return f"{points(each.error)} {way} for {voice.group(each.by, each.group)}"

    if confirmed := [each for each in errors if each.is_confirmed]:
        text = f"The score is used as the chance of {voice.positive}, but is on average "
        text += f"{some(map(named, confirmed))}."
        if not errors[0].is_confirmed:
            text += f" It also looks {named(errors[0])}, but that could be chance."
        yield text


def _doubt(doubt: Doubt, voice: Voice) -> str:
    match doubt:
        case _findings.UnknownsDiffer(column, metric, rates, within):
            figures = voice.figures(metric, rates, "others", would=bool(within))
            if within:
                figures = f"with the same mix of {some(within)}, we estimate that {figures}"
            return (
                f'people with no known value for "{column}" fare differently: {figures}. If most'
                " of them belong to one group, that group's rate would change"
            )
        case _findings.UnspentBudget(budget, spent):
            return (
                f"tied scores leave a budget of {100 * budget:g}% with a yes for only"
                f" {percent(spent)}"
            )
        case _findings.SkippedCrossing(columns):
            return f"the combinations of {some(columns, most=9)} could not be compared"
        case _findings.OddScore(value, n):
            return (
                f"{voice.score} is {value:g} for {voice.count(n)}, far outside all its other "
                'values. If that stands for "missing", the figures below are wrong'
            )
        case _findings.EveryScorePasses():
            return (
                "every score reaches the threshold. Unless the table holds only yeses, it is"
                " too low"
            )
    return (
        f"a yes is rarer for people with {voice.positive} than for others. If a yes is meant to "
        "predict the other outcome, the two kinds of mistake are swapped here"
    )
