"""Which rates a table can give. One that would be wrong is withheld, with the reason."""

import numpy as np

from faircode.audit._findings import Findings
from faircode.audit._parsing import Answers, answer
from faircode.audit._settings import Settings
from faircode.metrics import _intervals
from faircode.metrics._tally import FN, FP, NO, TN, TP, YES, Decisions, share

MISTAKES = "False positives and negatives"


def follow_up(tally: Decisions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each group: does knowing the outcome depend on the decision? And its share after each."""
    rates = (
        share(tally.sums, known, known + lost) for known, lost in [(TP + FP, YES), (TN + FN, NO)]
    )
    yes, no = (_intervals.wilson(rate, size, 0.99) for rate, _, size in rates)
    ratio, low, high = _intervals.ratio(yes, no)
    uneven = (ratio < 0.9) & (high < 1) | (ratio > 1 / 0.9) & (low > 1)
    return uneven | (ratio == 0) | np.isinf(ratio), yes.estimate, no.estimate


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
        reason = f"Everyone in the table is {settings.yes_means}."
        found.skip("Decisions", reason, could_hide_a_gap=True)
        found.not_done |= dict.fromkeys(["Impact ratios", MISTAKES], reason)
        return found

    # A file may hold 0 where no outcome could be seen, as for a loan that was never made.
    zero_is_positive = answer(outcome.positive) == "0"
    yeses_seen, noes_seen = (fp, tn) if zero_is_positive else (tp, fn)
    (uneven,), (after_yes,), (after_no,) = follow_up(everyone)
    if uneven:
        reason = (
            f"The outcome is known for {after_yes:.1%} of the yeses and {after_no:.1%} of the noes."
        )
    elif not (yeses_seen and noes_seen):
        reason = (
            f"Everyone who got a {'yes' if noes_seen else 'no'} has the same outcome, as if it was "
            "filled in and not seen."
        )
    else:
        found.metrics += (
            ["fnr", "fpr", "ppv"] if settings.yes_is == "benefit" else ["fpr", "fnr", "ppv"]
        )
        return found
    reason += " Rates of mistakes from these rows would be wrong."
    found.skip(MISTAKES, reason, could_hide_a_gap=True)
    found.metrics += ["ppv"] if yeses_seen else ["npv"] * bool(noes_seen)
    return found
