"""The opening's points about each column of groups, and about their combinations."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from faircode._checks.spellings import Named
from faircode.audit._findings import OF_THE_DECIDER, Grouping, Pair, RateFindings, Within, first_gap
from faircode.audit._voice import Voice, having, sentence
from faircode.metrics._verdicts import Verdict
from faircode.metrics._words import about, out_of, percent, points, some

_FEW = 4  # groups that get their figures in the opening. The rest are counted


def about_a_column(by: Grouping, named: Named, voice: Voice) -> str:
    given: set[int] = set()
    lines = [line for metric in by.rates for line in _behind(by, metric, voice, given, _FEW)]
    lines += [*_hidden(by, voice), *_unsettled(by, voice)]
    if by.within:
        lines += _within(by, by.within, voice)
    if "selection_rate" not in by.rates:
        lines += _largest(by, next(iter(by.rates)), voice)
    lines.append(" ".join(_cleared_and_not(by, voice)))
    lines.append(" ".join(_spellings(by, named, voice)))
    return "\n".join([f"By {by.name}:", *filter(None, lines)])


def about_the_crossings(crossings: list[Grouping], voice: Voice, are_the_news: bool) -> str:
    """Crossings are many. They get more than a line each only if the columns have nothing to say."""
    lines, with_gaps = [], []
    for by in crossings:
        if metric := first_gap(by.rates) or first_gap(by.rates, of_people=False):
            with_gaps.append(by)
            most = _FEW if are_the_news and len(with_gaps) == 1 else 1
            told = list(_behind(by, metric, voice, set(), most))
            if others := [m for m, r in by.rates.items() if len(r.standings.behind) and m != metric]:
                told[-1] += f" There are gaps in {some(map(voice.topic, others))} too."
            lines += told if len(with_gaps) < _FEW else []
    if len(with_gaps) >= _FEW:
        lines.append(f"There are also gaps by {some(by.name for by in with_gaps[_FEW - 1 :])}.")
    if unsettled := [by for by in crossings if by.unsettled and not with_gaps]:
        lines.append(f"No gap is confirmed, but some have too few {voice.units} to judge.")
        lines += list(_unsettled(unsettled[0], voice)) if are_the_news else []
    if not lines:
        is_clear = all(rate.standings.is_clear for by in crossings for rate in by.rates.values())
        lines = ["There is no gap that matters." if is_clear else "Some rates cannot be measured."]
    name = some(crossings[0].columns) if len(crossings) == 1 else "those columns"
    return "\n".join([f"By combinations of {name}:", *lines])


def _gap(by: Grouping, metric: str, pair: Pair, voice: Voice) -> str:
    who, numbers = voice.group(by, pair.group), voice.figures(by, metric, pair)
    if metric == "selection_rate":
        return sentence(f"people with {who} are worse off: {numbers}")
    if metric in OF_THE_DECIDER:
        lead = f"a {'yes' if metric == 'ppv' else 'no'} is less often right for"
    else:
        lead = (
            f"{voice.topic(metric)} {'fall more on' if by.rates[metric].lean < 0 else 'go less to'}"
        )
    return sentence(f"{lead} people with {who}: {voice.among(metric)}{numbers}")


def _listed(by: Grouping, groups: Any) -> str:
    return f"{by.name} = {some(by.labels[groups])}"


def _behind(by: Grouping, metric: str, voice: Voice, given: set[int], most: int) -> Iterator[str]:
    """The furthest behind in a rate, and any other group whose figures have not been ``given``."""
    lines, others = list[str](), []
    for place, group in enumerate(by.rates[metric].standings.behind.tolist()):
        if len(lines) < most and (not place or group not in given):
            lines.append(_gap(by, metric, by.behind(metric, place), voice))
            given.add(group)
        else:
            others.append(group)
    if len(others) > _FEW:
        lines[-1] += f" {len(others):,} more groups are behind some other group in this."
    elif others:
        lines[-1] += f" Also behind some other group in this: {_listed(by, others)}."
    yield from lines


def _hidden(by: Grouping, voice: Voice) -> Iterator[str]:
    for column, group, other, gaps, reverses in by.hidden[:2]:
        least, most = points(np.abs(gaps).min()), points(np.abs(gaps).max())
        yield (
            f"{'This reverses among people with the same' if reverses else 'The totals hide a gap in each'} "
            f"{column}: there, people with {voice.group(by, group)} are always worse off than those "
            f"with {voice.group(by, other)}, by {least if least == most else f'{least} to {most}'}."
        )


def _unsettled(by: Grouping, voice: Voice) -> Iterator[str]:
    """Beside a gap that is confirmed, only an open question about the decisions is worth the room."""
    if by.unsettled is None or (first_gap(by.rates) and by.unsettled.metric != "selection_rate"):
        return
    metric, pair, to_confirm, to_clear = by.unsettled
    aims = {"to confirm it": to_confirm, "to rule out a gap that matters": to_clear}
    (aim, n), *second = [(aim, about(n)) for aim, n in aims.items() if n]
    settle = f"{n} {voice.units} in each of the two groups {aim}"
    settle += "".join(f", or {n} {aim}" for aim, n in second)
    yield (
        f"The widest gap in {voice.topic(metric)} that could still be chance is for people with "
        f"{voice.group(by, pair.group)}: {voice.among(metric)}{voice.figures(by, metric, pair)}. "
        f"It would take about {settle}."
    )


def _largest(by: Grouping, metric: str, voice: Voice) -> Iterator[str]:
    rate = by.levels[metric]
    largest = [i for i in np.argsort(-rate.n, kind="stable")[:_FEW] if rate.n[i]]
    shares = some(f"{out_of(rate.at(i))} with {voice.group(by, i)}" for i in largest)
    yield sentence(f"{voice.among(metric)}the share who {voice.counted(metric).hits} is {shares}")


def _cleared_and_not(by: Grouping, voice: Voice) -> Iterator[str]:
    """Rates with the same groups in the same state share a sentence."""
    totals = "In the totals, there" if by.within or by.hidden else "There"
    starts = [
        f"{totals} is no gap that matters in",
        f"{totals} are too few {voice.units} to rule out a gap in",
        "It is not possible to measure",
    ]
    said: list[dict[str, list[str]]] = [{}, {}, {}]
    for metric, found in by.rates.items():
        ranked, size = found.standings, by.levels[metric].size
        unsure, link = ranked.unsure, "for" if len(ranked.cleared) else "between"
        if len(unsure) == 1 or (
            link == "between" and len(unsure) > 1 and size[unsure[0]] > 4 * size[unsure[1]]
        ):
            unsure, link = unsure[len(unsure) > 1 :], "for"  # the largest is not what is too small
        states = [(ranked.cleared, "between"), (unsure, link), (ranked.unmeasured, "for")]
        for topics, (groups, word) in zip(said, states, strict=True):
            if len(groups):
                whom = "" if len(groups) == len(by.labels) else f" {word} {_listed(by, groups)}"
                topics.setdefault(whom, []).append(voice.topic(metric))
    if len(said[1]) > 2:  # too many lists to read, so name the smallest groups of them all
        unsure = np.unique(np.concatenate([found.standings.unsure for found in by.rates.values()]))
        smallest = unsure[np.argsort(next(iter(by.levels.values())).n[unsure], kind="stable")]
        names = [name for names in said[1].values() for name in names]
        said[1] = {f", above all for {_listed(by, smallest[:3])}": names}
    for start, topics in zip(starts, said, strict=True):
        if topics:
            parts = (some(names, "or") + whom for whom, names in topics.items())
            yield f"{start} {'; or in '.join(parts)}."


def _spellings(by: Grouping, named: Named, voice: Voice) -> Iterator[str]:
    if named.unknown and by.unknown:
        kinds = some(f'"{spelling}"' if spelling != "" else "blank" for spelling in named.unknown)
        yield (
            f"For {sum(named.unknown.values()):,} {voice.units}, {by.name} is unknown ({kinds}), so "
            "they are in no group."
        )
        if by.unknown.n and "selection_rate" in by.rates:
            yield f"Of them, {percent(by.unknown.estimate)} are {voice.yes}."
    if named.merged:
        sets = ("/".join(f'"{spelling}"' for spelling in same) for same in named.merged.values())
        yield f"Spellings counted as one group: {some(sets)}."


def _within(by: Grouping, within: Within, voice: Voice) -> Iterator[str]:
    same = some(within.columns, most=9)
    for metric, found in within.rates.items():
        for i, pair in enumerate(_pairs_to_tell(by, metric, found)[:_FEW]):
            raw = by.rates[metric].pair(pair.group, pair.other)
            lead = f"Among people with the same {same}, {_change(raw, pair)}"
            lead += f" in {voice.topic(metric)}" * (metric != "selection_rate")
            lead += f" for {voice.group(by, pair.group)}"
            if pair.verdict != Verdict.NOT_MEASURABLE:
                lead += f". If both groups had the same mix of {same}" * (not i)
                lead += f": {voice.among(metric)}{voice.figures(by, metric, pair)}"
                lead += f". In the totals it is {_apart(raw.rates.gaps.difference.estimate)}"
            yield f"{lead}."
    if uneven := within.uneven:
        ends = (
            f"{_apart(gap)} for {having(within.columns, values)}" for values, gap in uneven.extremes
        )
        yield (
            f"The gap in {voice.topic(uneven.metric)} differs by {same}, by more than chance. Beside "
            f"{voice.group(by, uneven.other)}, the rate for {voice.group(by, uneven.group)} runs from "
            f"{' to '.join(ends)}."
        )
    notes = []
    if not uneven and within.can_test_evenness:
        notes.append(f"The gap is not shown to differ by {same}.")
    if unsure := [voice.topic(m) for m, r in within.rates.items() if len(r.standings.unsure)]:
        notes.append(
            f"Among such people, a gap in {some(unsure, 'or')} is not ruled out for every group."
        )
    if within.unmatched:
        notes.append(
            f"For {within.unmatched:,} {voice.units} there was nobody like them to compare with."
        )
    if first_gap(by.rates):
        notes.append(
            f"The overall gap still counts, since {same} may itself reflect unequal treatment."
        )
    yield " ".join(notes)


def _pairs_to_tell(by: Grouping, metric: str, within: RateFindings) -> list[Pair]:
    """In the first rate, each pair with a gap of either kind. In the others, any gap that is new."""
    raw, is_first = by.rates[metric], metric == next(iter(by.rates))
    told, inside = (
        [
            by.behind(metric, place, found)[:2]
            for place in range(min(len(found.standings.behind), _FEW))
        ]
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
            Verdict.CLEARED: "there is no gap that matters",
            Verdict.INCONCLUSIVE: "a gap is neither confirmed nor ruled out",
        }.get(within.verdict, "nobody can be compared")
    if raw.verdict != Verdict.GAP:
        return "there is a gap that the totals hide"
    before, after = (pair.rates.gaps.difference.estimate for pair in (raw, within))
    return "the gap remains" if before * after > 0 else "the gap reverses"


def _apart(gap: Any) -> str:
    return "the same" if abs(gap) < 1e-12 else f"{points(gap)} {'lower' if gap < 0 else 'higher'}"
