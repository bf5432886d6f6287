"""What a set of scores will do to new rows: each group's rate, the gap, and how sure we are."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from faircode._base.folds import Folds
from faircode.metrics import _intervals
from faircode.regularization._penalty import GapPenalty, widest


class Outlook(NamedTuple):
    deviations: np.ndarray  # of each group's rates from the mean of the groups
    gap: float
    high: float  # the top of the gap's interval
    margin: float
    share: float  # of everyone, who get a yes
    excess: float  # how far the gap and the margin together are over max_gap, or 0
    is_one_answer: bool


class Forecast(NamedTuple):
    """Judges layers of log-odds (see ``Folds``) against a promise."""

    folds: Folds
    penalty: GapPenalty
    max_gap: float | None
    margin: float | Literal["auto"]
    tries: int = 1  # how many separate chances a search has to find a gap that is small by luck

    def of(self, z: np.ndarray) -> Outlook:
        rule = self.penalty.rule
        cut_off = rule.threshold
        if rule.budget is not None:
            cut_off = rule.cut_off(expit(z), self.folds.credit * self.penalty.weight)
        return self.of_decisions(self.folds.expected(rule.says_yes(z, cut_off)))

    def of_decisions(self, decisions: np.ndarray) -> Outlook:
        penalty, max_gap = self.penalty, self.max_gap
        rates, share = penalty.means(decisions), float(penalty.weight @ decisions)
        gap, high = widest(rates.clip(0, 1)), self._upper_limit(decisions, rates)
        margin = excess = 0.0
        if max_gap is not None:
            margin = min(high - gap, max_gap / 2) if self.margin == "auto" else float(self.margin)
            excess = max(round(gap + margin - max_gap, 12), 0.0)
        if penalty.rule.is_unspent(share, penalty.weight):
            excess += 1  # worse than any gap
        deviations = rates - rates.mean(axis=1, keepdims=True)
        return Outlook(deviations, gap, high, margin, share, excess, self._is_one_answer(share))

    def _is_one_answer(self, share: float) -> bool:
        """Whether the rarer answer is so rare that a small gap says next to nothing.

        With two equal groups, no gap can exceed twice the share of the rarer answer.
        """
        few = float(np.clip(2 * (self.max_gap or 0), 0.01, 0.05))
        if budget := self.penalty.rule.budget:  # whoever sets a small budget knows that it is small
            few = min(few, budget / 2, (1 - budget) / 2)
        return min(share, 1 - share) <= few

    def _upper_limit(self, decisions: np.ndarray, rates: np.ndarray) -> float:
        """The top of Newcombe's 95% interval for the widest gap.

        With several gaps it is widened, so that all of them are within it nine times in ten.
        """
        penalty, (n_rates, n_groups) = self.penalty, rates.shape
        n_gaps = n_rates * n_groups * (n_groups - 1) / 2
        confidence = 1 - min(0.05, 0.1 / n_gaps) / self.tries  # Bonferroni's correction
        # Uneven weights, and copies of a model that disagree, both count as having fewer rows.
        kish = penalty.kish_sizes
        variance = penalty.means(penalty.share * (decisions - rates.ravel()[penalty.cell]) ** 2)
        rates = rates.clip(0, 1)
        binomial = rates * (1 - rates) / kish
        sizes = kish * np.minimum((binomial + kish**-2) / (variance + kish**-2), 1)
        # The more a model remembers, the more it differs from its copies by luck. In simulations,
        # learning the rows by heart added about half to the variance of the gap.
        sizes /= 1 + self.folds.memory / 2
        highest = 0.0
        for rate, low, high in zip(*_intervals.wilson(rates, sizes, confidence), strict=True):
            a, b = np.argsort(-high)[:50, None], np.argsort(low)[:50]  # no other pair can matter
            limits = rate[a] - rate[b] + np.hypot(high[a] - rate[a], rate[b] - low[b])
            highest = max(highest, limits[a != b].max())
        return float(highest)
