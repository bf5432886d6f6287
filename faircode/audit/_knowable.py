"""Which rates a table can give. One that would be wrong is withheld, with the reason."""

import numpy as np

from faircode.audit._findings import OF_THE_DECIDER, Findings
from faircode.audit._parsing import Answers, answer
from faircode.audit._settings import Settings
from faircode.metrics import _intervals
from faircode.metrics._tally import FN, FP, NO, TN, TP, YES, Decisions, share

MISTAKES = "False positives and negatives"
_UNEVEN = "outcomes are known more often after one answer than after the other"
_FILLED_IN = "one answer is followed by the same outcome every time, as if it was filled in"
_STRAY = 0.001  # the share of real outcomes that may turn up among those that were filled in
_ENOUGH_TO_TELL = 100  # people. A smaller group may have none with an outcome by chance


def follow_up(tally: Decisions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each group: does knowing the outcome depend on the decision? And its share after each."""
    rates = (
        share(tally.sums, known, known + lost) for known, lost in [(TP + FP, YES), (TN + FN, NO)]
    )
    yes, no = (_intervals.wilson(rate, size, 0.99) for rate, _, size in rates)
    ratio, low, high = _intervals.ratio(yes, no)
    uneven = (ratio < 0.9) & (high < 1) | (ratio > 1 / 0.9) & (low > 1)
    return uneven | (ratio == 0) | np.isinf(ratio), yes.estimate, no.estimate


def filled_in(tally: Decisions, outcome: Answers, at_least: int) -> list[np.ndarray]:
    """For each group: do its outcomes after a yes look filled in? And those after a no?

    A file may hold 0 where no outcome could be seen, as for a loan that was never made. Then
    hardly anyone with that answer has the other outcome, and hardly anyone with the other outcome
    has that answer. There must be ``at_least`` so many people of both kinds.
    """
    tn, fp, fn, tp, _, _ = tally.sums[-1]
    not_zero = (fp, tn) if answer(outcome.positive) == "0" else (tp, fn)
    people = (np.minimum(answered, sum(not_zero)) for answered in (tp + fp, tn + fn))
    return [
        (seen <= _STRAY * n) & (n >= at_least) for seen, n in zip(not_zero, people, strict=True)
    ]


def withheld(tally: Decisions, outcome: Answers | None, metric: str) -> dict[str, np.ndarray]:
    """The groups in which a rate would be wrong, by the reason."""
    if outcome is None or metric == "selection_rate":
        return {}
    after_yes, after_no = filled_in(tally, outcome, _ENOUGH_TO_TELL)
    if metric in OF_THE_DECIDER:
        return {_FILLED_IN: after_yes if metric == "ppv" else after_no}
    return {_UNEVEN: follow_up(tally)[0], _FILLED_IN: after_yes | after_no}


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

    (yeses_filled,), (noes_filled,) = filled_in(everyone, outcome, at_least=0)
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
