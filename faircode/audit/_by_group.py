"""The opening's points about each column of groups, and about their combinations."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from faircode._checks.spellings import Named
from faircode.audit._findings import OF_THE_DECIDER, Grouping, first_gap
from faircode.audit._like_with_like import hidden_points, within_points
from faircode.audit._voice import FEW, Voice, sentence
from faircode.metrics._words import about, out_of, percent, some


def about_a_column(by: Grouping, named: Named, voice: Voice) -> str:
    """Beside a gap, only an open question about the decisions is worth the room."""
    has_a_gap = any(len(found.standings.behind) for found in by.rates.values())
    given: set[int] = set()
    lines = [line for metric in by.rates for line in _behind(by, metric, voice, given, FEW)]
    if "selection_rate" not in by.rates:
        lines += _largest(by, next(iter(by.rates)), voice)
    lines += hidden_points(by, voice)
    if is_told := bool(by.unsettled and (not has_a_gap or by.unsettled.metric == "selection_rate")):
        lines += _unsettled(by, voice, with_sizes=not has_a_gap)
    lines += within_points(by, voice)
    lines += [
        " ".join(_cleared_and_not(by, voice, is_told)),
        " ".join(_spellings(by, named, voice)),
    ]
    return "\n".join([f"By {by.name}:", *filter(None, lines)])


def about_the_crossings(crossings: list[Grouping], voice: Voice, are_the_news: bool) -> str:
    """Crossings are many. They get more than a line each only if the columns show nothing."""
    lines, with_gaps = [], []
    for by in crossings:
        if metric := first_gap(by.rates) or first_gap(by.rates, of_people=False):
            with_gaps.append(by)
            most = FEW if are_the_news and len(with_gaps) == 1 else 1
            lines += _behind(by, metric, voice, set(), most) if len(with_gaps) < FEW else []
    if len(with_gaps) >= FEW:
        lines.append(f"There are also gaps by {some(by.name for by in with_gaps[FEW - 1 :])}.")
    if hidden := [by for by in crossings if by.within and by.within.has_a_gap and not with_gaps]:
        lines += within_points(hidden[0], voice)
        lines += [f"There are also such gaps by {by.name}." for by in hidden[1:FEW]]
    if not lines and (unsettled := [by for by in crossings if by.unsettled]):
        lines.append(f"No further gap is confirmed, but some have too few {voice.units} to tell.")
        lines += _unsettled(unsettled[0], voice, with_sizes=True) if are_the_news else []
    if not lines:
        is_clear = all(rate.standings.is_clear for by in crossings for rate in by.every_rate)
        lines = ["There is no gap that matters." if is_clear else "Not every gap can be ruled out."]
    name = some(crossings[0].columns) if len(crossings) == 1 else "those columns"
    return "\n".join([f"By combinations of {name}:", *filter(None, lines)])


def _listed(by: Grouping, groups: Any) -> str:
    return f"{by.name} = {some(by.labels[groups])}"


def _behind(by: Grouping, metric: str, voice: Voice, given: set[int], most: int) -> list[str]:
    """Each group that is behind gets its figures once, and the furthest in a harm always does."""
    found, lines, others = by.rates[metric], list[str](), []
    is_a_harm = metric == "selection_rate" or found.lean < 0
    for place, group in enumerate(found.standings.behind.tolist()):
        if len(lines) < most and (group not in given or (is_a_harm and not place)):
            pair = by.behind(metric, place)
            who, other = voice.group(by, group), voice.group(by, pair.other)
            lines.append(voice.gap(metric, found.lean, who, other, pair.rates))
            given.add(group)
        else:
            others.append(group)
    if others:
        who = f"people with {_listed(by, others)}"
        if len(others) > FEW or by.is_crossing:
            who = f"people in {len(others):,} more of these groups"
        more = sentence(f"{who} {voice.fate(metric, found.lean)} than some others")
        lines.append(f"{lines.pop()} {more}" if lines else more)
    if lines and metric in OF_THE_DECIDER:
        lines[-1] += " That alone does not show who is treated worse."
    return lines


def _unsettled(by: Grouping, voice: Voice, with_sizes: bool) -> Iterator[str]:
    if by.unsettled:
        metric, pair, to_confirm, to_clear = by.unsettled
        needs, each = "", f"{voice.units} in each group"
        if with_sizes and to_confirm:
            needs += f" If it is real, about {about(to_confirm)} {each} could confirm it."
        if with_sizes and to_clear:
            needs += f" If the rates are {'really equal' if to_confirm else 'really this close'},"
            needs += f" about {about(to_clear)} {each} could rule out a gap that matters."
        is_widest = len(by.labels) > 2 and not len(by.rates[metric].standings.behind)
        which = "That is the widest gap, and it" if is_widest else "That gap"
        yield (
            f"For people with {voice.group(by, pair.group)}: {voice.beside(by, metric, pair)}. "
            f"{which} may be real, or may be chance.{needs}"
        )


def _largest(by: Grouping, metric: str, voice: Voice) -> Iterator[str]:
    rate = by.levels[metric]
    largest = np.argsort(-rate.n, kind="stable")[:FEW]
    shares = some(f"{out_of(rate.at(i))} with {voice.group(by, i)}" for i in largest)
    yield sentence(f"{voice.among(metric)}the share who {voice.counted(metric).hits} is {shares}")


def _too_small(by: Grouping, metric: str) -> np.ndarray:
    """The groups in doubt, without one that is so only because the others are far smaller."""
    ranked, size = by.rates[metric].standings, by.levels[metric].size
    if len(ranked.cleared) or len(ranked.unsure) < 2:
        return ranked.unsure
    largest, second = size[ranked.unsure[:2]]
    return ranked.unsure[1:] if largest > 2 * second else ranked.unsure


def _cleared_and_not(by: Grouping, voice: Voice, is_told: bool) -> Iterator[str]:
    def clauses(groups_in: dict[str, np.ndarray], link: str) -> list[tuple[str, str]]:
        """The groups, unless it is all of them, and the rates that they have in common."""
        topics: dict[str, list[str]] = {}
        for metric, groups in groups_in.items():
            if len(groups):
                whom = f"{link} {_listed(by, groups)}, " * (len(groups) < len(by.labels))
                topics.setdefault(whom, []).append(f"in {voice.topic(metric)}")
        return [(whom, some(names, "or")) for whom, names in topics.items()]

    totals = "taking the totals alone, " * bool(by.within or by.hidden)
    for whom, rates in clauses({m: r.standings.cleared for m, r in by.rates.items()}, "between"):
        yield sentence(f"{totals}{whom}there is no gap that matters {rates}")
    small = {metric: _too_small(by, metric) for metric in by.rates}
    if is_told and by.unsettled and {*small[by.unsettled.metric]} <= {*by.unsettled.pair[:2]}:
        del small[by.unsettled.metric]  # the widest open gap has said it all
    unsure = clauses(small, "for")
    if first_gap(by.rates) and len(unsure) > 1:  # beside a gap, the tables can have the details
        unsure = clauses({m: groups for m, groups in small.items() if m == "selection_rate"}, "for")
        unsure.append(("", "in some other rates"))
    for whom, rates in unsure:
        yield sentence(
            f"{whom}it would take more {voice.units} to confirm or rule out a gap {rates}"
        )
    for whom, rates in clauses({m: r.standings.unmeasured for m, r in by.rates.items()}, "for"):
        yield sentence(f"{whom}the data cannot show if there is a gap {rates}")


def _spellings(by: Grouping, named: Named, voice: Voice) -> Iterator[str]:
    if named.unknown and by.unknown:
        kinds = some(f'"{each}"' if each != "" else "blank" for each in named.unknown)
        n = sum(named.unknown.values())
        yield f"For {voice.count(n)} the value is unknown ({kinds}), so they are in no group."
        if by.unknown.n and "selection_rate" in by.rates:
            yield f"Of them, {percent(by.unknown.estimate)} are {voice.yes}."
    if named.merged:
        sets = ("/".join(f'"{spelling}"' for spelling in same) for same in named.merged.values())
        yield f"Spellings counted as one group: {some(sets)}."
