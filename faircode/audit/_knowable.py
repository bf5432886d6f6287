"""Which rates a table can give. One that would be wrong is withheld, with the reason."""

import numpy as np
import pandas as pd

from faircode import _checks
from faircode.audit._findings import Findings
from faircode.audit._parsing import Answers, answer
from faircode.audit._people import People
from faircode.audit._settings import Settings
from faircode.metrics import _intervals
from faircode.metrics._tally import FN, FP, NO, TN, TP, YES, Decisions, kinds, share

MISTAKES = "False positives and negatives"
_STRAY = 0.001  # the share of real outcomes that may turn up in a table of filled-in ones
_ENOUGH_TO_TELL = 30  # outcomes that a group should have had, for none to be more than chance


def follow_up(tally: Decisions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each group: does knowing the outcome depend on the decision? And its share after each."""
    rates = (
        share(tally.sums, known, known + lost) for known, lost in [(TP + FP, YES), (TN + FN, NO)]
    )
    yes, no = (_intervals.wilson(rate, size, 0.99) for rate, _, size in rates)
    ratio, low, high = _intervals.ratio(yes, no)
    uneven = (ratio < 0.9) & (high < 1) | (ratio > 1 / 0.9) & (low > 1)
    return uneven | (ratio == 0) | np.isinf(ratio), yes.estimate, no.estimate


def withheld(tally: Decisions, metric: str) -> np.ndarray:
    """The groups in which a rate would be wrong."""
    return follow_up(tally)[0] & (metric in ("fpr", "fnr"))


def _not_zero(tally: Decisions, outcome: Answers) -> tuple[np.ndarray, np.ndarray]:
    """The people whose outcome is known and is not 0, and all whose outcome is known.

    A file may hold 0 where no outcome could be seen, as for a loan that was never made. Each result
    has a row for those who got a no, a row for those who got a yes, and a column for each group.
    """
    negative, positive = tally.sums[-1][:2], tally.sums[-1][2:4]
    return negative if answer(outcome.positive) == "0" else positive, negative + positive


def without_filled_in(people: People) -> tuple[People, dict[str, str]]:
    """Blank the outcomes that were filled in for a group or stratum, so that no rate uses them.

    Also returns what was done in each column.
    """
    if (outcome := people.outcome) is None:
        return people, {}
    kind, values, notes = kinds(outcome.values, people.yes), outcome.values, {}
    for column, named in (people.within | people.groups).items():
        groups = _checks.Groups(named.codes + 1, pd.Index(["unknown", *named.labels]))
        seen, known = _not_zero(Decisions(kind, groups, people.rows), outcome)
        elsewhere = (each.sum(axis=1, keepdims=True) - each for each in (seen, known))
        rate = _intervals.divide(*elsewhere)
        if (
            column not in people.groups
        ):  # strata often foretell the outcome, so it may be rare in one
            rate = np.minimum(rate, _intervals.divide(seen, known)[::-1])
        expected = known * rate
        # None after one answer, though there are many after the other and in the other groups.
        is_filled = (seen == 0) & (np.minimum(seen[::-1], expected) >= _ENOUGH_TO_TELL)
        if is_filled.any():
            values = np.where(is_filled[people.yes.astype(int), groups.codes], 2, values)
            notes[f"Some outcomes, by {column}"] = (
                f"For {_checks.listed(groups.labels[is_filled.any(axis=0)])}, one answer is always "
                "followed by the same outcome, as if it was filled in. Those outcomes are not used."
            )
    return people._replace(outcome=outcome._replace(values=values)), notes


def plan(everyone: Decisions, outcome: Answers | None, settings: Settings) -> Findings:
    """Findings with only the rates to compare. ``everyone`` is the whole table as one group."""
    tn, fp, fn, tp, no, _ = everyone.sums[0][:, 0]
    found = Findings(["selection_rate"], settings.is_decision)
    if outcome is None or not tn + fp + fn + tp:
        found.skip("Mistakes", "The table has no outcomes to judge the decisions by.")
        return found
    if not settings.is_decision:
        found.skip("Mistakes", "There is no decision to judge: give a threshold or a budget.")
        return found
    if not tn + fn + no:
        found.metrics = ["ppv"]
        reason = f"Everyone in the data is {settings.yes_means}, so only outcomes are compared."
        found.skip("Decisions", reason, could_hide_a_gap=True)
        found.not_done |= dict.fromkeys(["Impact ratios", MISTAKES], reason)
        return found

    seen, known = _not_zero(everyone, outcome)
    (noes_filled,), (yeses_filled,) = seen <= _STRAY * np.minimum(known, seen.sum())
    (uneven,), (after_yes,), (after_no,) = follow_up(everyone)
    if uneven:
        reason = (
            f"The outcome is known for {after_yes:.1%} of the yeses and {after_no:.1%} of the noes."
        )
    elif yeses_filled or noes_filled:
        reason = (
            f"All or nearly all who got a {'no' if noes_filled else 'yes'} have the same outcome, "
            "as if it was filled in and not seen."
        )
    else:
        found.metrics += (
            ["fnr", "fpr", "ppv"] if settings.yes_is == "benefit" else ["fpr", "fnr", "ppv"]
        )
        return found
    reason += " Rates of mistakes from these rows would be wrong."
    found.skip(MISTAKES, reason, could_hide_a_gap=True)
    found.metrics += ["ppv"] if not yeses_filled else ["npv"] if not noes_filled else []
    return found
