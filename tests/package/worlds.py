"""Made-up lenders, each with a population so large that its rates are all but exact."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit


class World(NamedTuple):
    shares: tuple = (0.6, 0.4)  # of the groups
    base: float = -1.0  # the log-odds of an average person in the first group
    width: int = 8  # only three features tell the outcome, and two the group
    coarse: bool = False  # three features of a few values each, so that many rows tie
    sampled: bool = False  # risky people are sampled more, and weigh less
    in_order: bool = False  # sorted by the first feature

    def _people(self, n, seed):
        rng = np.random.default_rng(seed)
        group = rng.choice(len(self.shares), n, p=self.shares)
        X = rng.normal(size=(n, self.width))
        X[:, :2] += np.array([[0, 0], [-0.8, 1], [0.4, 1.2], [-0.3, -1]])[group]
        if self.coarse:
            X = X[:, :3].round().clip(-2, 2)
        chance = expit(self.base + X[:, 0] + 0.5 * X[:, 2] + 0.3 * X[:, -1])
        return X, (rng.random(n) < chance).astype(int), group, chance

    def sample(self, n, seed):
        """X, y, the groups, and the weights or None."""
        X, y, group, _ = self._people(4 * n if self.sampled else n, seed + 1)
        rows, weight = np.arange(n), None
        if self.sampled:
            weight = np.where(X[:, 0] > 0, 1.0, 3.0)
            rows = np.flatnonzero(np.random.default_rng(seed).random(4 * n) < 1 / weight)[:n]
        if self.in_order:
            rows = rows[np.argsort(X[rows, 0])]
        return X[rows], y[rows], group[rows], None if weight is None else weight[rows]

    def population(self, n=60_000):
        """X, y and the groups."""
        return _population(self, n)[:3]

    def true_gap(self, decisions, criterion):
        """Each person counts as a positive by their true chance, which leaves less noise than y."""
        _, _, group, chance = _population(self, len(decisions))
        weights = {
            "demographic_parity": [np.ones(len(chance))],
            "equal_opportunity": [chance],
            "equalized_odds": [chance, 1 - chance],
        }[criterion]
        return max(
            np.ptp(np.bincount(group, w * decisions) / np.bincount(group, w)) for w in weights
        )


@lru_cache(4)
def _population(world, n):
    return world._people(n, 0)
