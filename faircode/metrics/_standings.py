"""Every pair of groups compared in one rate: who is behind, who is cleared and who is in doubt."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from faircode.metrics._intervals import divide
from faircode.metrics._verdicts import Compare, Gaps, Rate, Tolerances, Verdict

_PAIRS_AT_ONCE = 5_000


class Standings(NamedTuple):
    """Each group's number is in one of the first four."""

    behind: np.ndarray  # has a gap with a group that is better off. The furthest behind is first
    cleared: np.ndarray  # two or more, or none: no gap that matters between any two of these
    unsure: np.ndarray  # has no verdict against some group that is not behind
    unmeasured: np.ndarray  # has no rate, or is the only group that has one
    ahead: np.ndarray  # the one group that is left, if it is alone in not being behind
    rival: np.ndarray  # for each group in ``behind``, the one that is most surely ahead of it

    @property
    def is_clear(self) -> bool:
        return len(self.cleared) > 0 and not any(
            map(len, [self.behind, self.unsure, self.unmeasured])
        )


def frontier(rate: np.ndarray, merit: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The groups that no other matches in both rate and merit. Of thousands, only a few are."""
    order = among[np.lexsort((-merit[among], -rate[among]))]
    best_so_far = np.maximum.accumulate(merit[order])
    return order[np.diff(best_so_far, prepend=-np.inf) > 0]


def each_against_each(
    compare: Compare, groups: np.ndarray, rivals: np.ndarray
) -> Iterator[tuple[np.ndarray, Gaps]]:
    """A batch of groups at a time, and their gaps with a column for each rival."""
    batches = 1 + len(groups) * len(rivals) // _PAIRS_AT_ONCE
    for batch in np.array_split(groups, batches) if len(groups) else []:
        yield batch, compare(*np.meshgrid(batch, rivals, indexing="ij")).gaps


def standings(
    rate: Rate, compare: Compare, lean: int, tolerances: Tolerances, independent: bool
) -> Standings:
    """``lean`` is 1 if a high rate is good for a group, and -1 if a low one is."""
    measured = np.flatnonzero(~np.isnan(rate.estimate))
    measured = measured if len(measured) > 1 else measured[:0]
    depth, rival = np.zeros(len(rate.n)), np.zeros(len(rate.n), dtype=int)

    def look_for_gaps(groups: np.ndarray, rivals: np.ndarray) -> Iterator[int]:
        """Fill in depth and rival. Yield each group that is behind by too little to matter."""
        for batch, gaps in each_against_each(compare, groups, rivals):
            verdicts, (gap, low, high) = tolerances.verdicts(gaps), gaps.difference
            at_least = -high if lean > 0 else low  # how far behind it surely is
            is_behind = (verdicts == Verdict.GAP) & (at_least > 0)
            depth[batch] = np.where(is_behind, at_least, 0).max(axis=1)
            sureness = np.where(is_behind, divide(at_least, np.abs(gap)), 0)
            rival[batch] = rivals[sureness.argmax(axis=1)]
            yield from batch[((verdicts == Verdict.CLEARED) & (at_least > 0)).any(axis=1)]

    undecided = measured
    if independent:
        # A rival with a better rate and a shorter interval than another is the surer one. So a
        # few rivals speak for all, unless one of them is surely ahead by too little to matter.
        good = rate if lean > 0 else rate.complement()
        rivals = frontier(good.estimate, good.low - good.estimate, measured)
        undecided = np.fromiter(look_for_gaps(measured, rivals), int)
    list(look_for_gaps(undecided, measured))

    behind = np.argsort(-depth, kind="stable")[: np.count_nonzero(depth)]
    rest = np.setdiff1d(measured, behind)
    rest = rest[np.argsort(-rate.size[rest], kind="stable")]
    cleared = _cleared_together(rest, compare, tolerances)
    nobody = np.array([], dtype=int)
    ahead = rest if len(rest) == 1 and len(behind) else nobody
    unsure = rest[~np.isin(rest, [*cleared, *ahead])]
    unmeasured = np.setdiff1d(np.arange(len(rate.n)), measured)
    return Standings(behind, np.sort(cleared), unsure, unmeasured, ahead, rival[behind])


def _cleared_together(groups: np.ndarray, compare: Compare, tolerances: Tolerances) -> np.ndarray:
    """Take the groups in order, and keep each one that is cleared against all those kept."""
    kept = []
    while len(groups):
        kept.append(groups[0])
        gaps = compare(groups[1:], np.full(len(groups) - 1, groups[0])).gaps
        groups = groups[1:][tolerances.verdicts(gaps) == Verdict.CLEARED]
    return np.array(kept if len(kept) > 1 else [], dtype=int)
