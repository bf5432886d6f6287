"""The calibration error that chance alone gives: outcomes redrawn from the scores."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

NORMAL_ABOVE = 100  # the variance of a bin's count of positives above which it is drawn as normal
_BATCH = 2_000_000  # random numbers at a time
_CROWD = 5_000  # people in a bin, past which those with equal scores are drawn together
# To reach a far tail, a bin's mean is pushed by this many standard deviations, with these chances.
_PUSHES = np.arange(-5.0, 6.0)
_PUSH_CHANCES = np.exp(-(_PUSHES**2) / 8) / np.exp(-(_PUSHES**2) / 8).sum()


def _log_weights(log_ratios: np.ndarray) -> np.ndarray:
    """How much rarer each draw is with no push, from how much likelier each push makes it."""
    most = log_ratios.max(axis=1, keepdims=True)
    return -most[:, 0] - np.log(np.exp(log_ratios - most) @ _PUSH_CHANCES)


class LargeBin(NamedTuple):
    variance: float

    def errors(self, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        return np.abs(rng.normal(0, np.sqrt(self.variance), n_draws))

    def pushed(self, seen: float, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """Errors and their log weights: first the one that was seen, then draws with a push."""
        spread = np.sqrt(self.variance)
        z = np.r_[seen / spread, rng.normal(rng.choice(_PUSHES, n_draws, p=_PUSH_CHANCES))]
        return np.array([spread * np.abs(z), _log_weights(np.outer(z, _PUSHES) - _PUSHES**2 / 2)])


class SmallBin(NamedTuple):
    variance: float
    chance: np.ndarray  # of a yes, for each row
    copies: np.ndarray  # the people that each row stands for
    turned: np.ndarray  # what one person adds to the error and to the weight by turning to a yes
    all_noes: np.ndarray  # the error and the weight if nobody does
    observed: np.ndarray  # what the real yeses added

    def _added(
        self, chances: np.ndarray, picks: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """A draw for each pick, with the row of ``chances`` that it names."""
        one_each, added = self.copies.max() == 1, []
        for batch in np.array_split(picks, 1 + len(picks) * len(self.chance) // _BATCH):
            chance = chances[batch]
            yeses = (
                rng.random(chance.shape) < chance if one_each else rng.binomial(self.copies, chance)
            )
            added.append(yeses @ self.turned)
        return np.concatenate(added)

    def _error(self, added: np.ndarray) -> np.ndarray:
        error, weight = (added + self.all_noes).T
        return np.abs(error) / weight

    def errors(self, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """Draws of |observed - predicted|."""
        return self._error(self._added(self.chance[None], np.zeros(n_draws, int), rng))

    def pushed(self, seen: float, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """As :meth:`LargeBin.pushed`. A push here adds to everyone's log-odds."""
        jump = self.turned[:, 0]
        slopes = _PUSHES / max(np.sqrt(self.variance), jump.max())
        shifts = np.outer(slopes, jump)
        picks = rng.choice(len(_PUSHES), n_draws, p=_PUSH_CHANCES)
        added = np.vstack(
            [self.observed, self._added(expit(logit(self.chance) + shifts), picks, rng)]
        )
        scale = np.log1p(self.chance * np.expm1(shifts)) @ self.copies
        return np.array([self._error(added), _log_weights(np.outer(added[:, 0], slopes) - scale)])


def perfect_bin(
    p: np.ndarray, y: np.ndarray, weight: np.ndarray, copies: np.ndarray, ratio: float
) -> SmallBin | LargeBin:
    """One bin's rows, in a world where every score is right.

    If a yes weighs ``ratio`` times what a no does, it was that much less likely to be sampled.
    The redraws repeat that sampling, and give each row the weight of its new outcome.
    """
    chance = p / (p + ratio * (1 - p)) if ratio != 1 else p
    as_no = np.where(y, weight / ratio, weight)
    as_no = as_no / (copies * as_no @ (1 + (ratio - 1) * chance))
    variance = copies * as_no**2 @ (chance * (ratio * (1 - p)) ** 2 + (1 - chance) * p**2)
    turned = np.column_stack([as_no * (ratio * (1 - p) + p), as_no * (ratio - 1)])
    if variance > NORMAL_ABOVE * turned[:, 0].max() ** 2:
        return LargeBin(variance)
    all_noes, observed = np.array([-(copies * as_no) @ p, copies @ as_no]), copies * y @ turned

    # Sorted, so that the order of the rows cannot change the draws.
    order = np.lexsort((as_no, p))
    firsts = np.flatnonzero(np.r_[True, (np.diff(p[order]) != 0) | (np.diff(as_no[order]) != 0)])
    rows, people = order[firsts], np.add.reduceat(copies[order], firsts).astype(int)
    if people.sum() <= max(_CROWD, 10 * len(rows)):
        rows, people = np.repeat(rows, people), np.ones(people.sum(), dtype=int)
    return SmallBin(variance, chance[rows], people, turned[rows], all_noes, observed)


def redraw(
    bins: list[SmallBin | LargeBin], error: np.ndarray, n_draws: int, least_p: float, seed: int
) -> tuple[np.ndarray, float]:
    """Each bin's mean error by chance, and the p-value of the errors that were seen."""
    rng = np.random.default_rng(seed)  # afresh, so that other groups' rows do not matter
    # Measured against its own noise, a bad small bin is not drowned by good large ones.
    precision = 1 / np.maximum([one.variance for one in bins], 1e-20)
    misfit = precision @ error**2 - 1e-9
    chance = np.array([one.errors(n_draws, rng) for one in bins])
    as_bad = np.sum(precision @ chance**2 >= misfit)
    p_value = (1 + as_bad) / (1 + n_draws)
    if as_bad < 3 and least_p < 1 / (1 + n_draws):
        # Importance sampling: draw large errors on purpose, and count each by how rare it is.
        pushed = np.array([one.pushed(e, n_draws, rng) for one, e in zip(bins, error, strict=True)])
        is_as_bad = np.r_[True, precision @ pushed[:, 0, 1:] ** 2 >= misfit]
        p_value = np.clip(np.mean(np.exp(pushed[:, 1].sum(axis=0)) * is_as_bad), least_p, 1)
    return chance.mean(axis=1), p_value
