"""Newton's method for log-loss plus the gap penalty."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from faircode.regularization._penalty import GapPenalty, log_loss, soft_decisions

_FAR = 100  # typical distances from the middle of a column
_LARGEST = 1e100  # its square must not overflow
_BLOCK = 2048  # rows at a time, so that the weighted copy of X stays in the cache
_LONG = 200_000  # rows
_STALE = 0.1  # how far, as a share of itself, a row's weight in the Hessian may be out of date
_ROUNDING = 1e-10  # a rise in the objective this small may be only the error in summing it


class Solution(NamedTuple):
    theta: np.ndarray  # on the standardised features, the intercept last
    z: np.ndarray
    lam: float
    objective: float
    n_iter: int
    converged: bool
    temperature: float = 1.0


def _without_tails(X: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """X with its far-out values drawn in, to take a scale from; and the columns that had some.

    Scaled by one huge value, a column's other rows would all look alike, and their slope would
    fall under any tolerance. The fit itself uses the values as they are.
    """
    # NumPy is slow down a narrow table, so compare whole blocks of rows first.
    whole = len(X) - len(X) % 64
    blocks = X[:whole].reshape(whole // 64, 64, X.shape[1]) if whole else X[None]
    lowest = np.vstack([blocks.min(axis=0), X[whole:]]).min(axis=0)
    highest = np.vstack([blocks.max(axis=0), X[whole:]]).max(axis=0)
    if (largest := np.abs([lowest, highest]).max(initial=0)) > _LARGEST:
        raise ValueError(f"X holds {largest:g}; the limit is {_LARGEST:g}. Is it a missing value?")
    rows = np.flatnonzero(weight)
    sample, fences = X[rows[:: 1 + len(rows) // 2_000]], np.array([lowest, highest])
    for j in range(X.shape[1]):
        # Distinct values, so that a code for "unknown" counts once however common it is.
        values = np.unique(sample[:, j])
        if len(values) < 3:
            values = np.unique(X[rows, j])
        middle = values[(len(values) - 1) // 2]
        distances = np.sort(np.abs(values - middle))
        fences[:, j] = middle + _FAR * distances[len(values) // 2] * np.array([-1, 1])
    heavy = np.flatnonzero((lowest < fences[0]) | (highest > fences[1]))
    return np.clip(X, *fences) if len(heavy) else X, heavy


class Problem:
    """One training set, standardised once and solved for any number of penalties.

    The log-odds are ``offset`` plus a linear function of X.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weight: np.ndarray,
        penalty: GapPenalty | None,
        tol: float,
        max_iter: int,
        offset: np.ndarray | float = 0.0,
    ) -> None:
        self.y, self.weight = y.astype(float), weight / weight.sum()
        self.penalty, self.tol, self.max_iter, self.offset = penalty, tol, max_iter, offset
        original, (X, self.heavy) = X, _without_tails(X, weight)
        self.mean = self.weight @ X
        self.X = np.empty((len(X), X.shape[1] + 1))
        centred = np.subtract(X, self.mean, out=self.X[:, :-1])
        spread = np.sqrt(np.einsum("i,ij,ij->j", self.weight, centred, centred))
        # A constant column has only rounding error to scale up, so it gets no coefficient.
        self.scale = np.where(spread > 1e-12 * np.abs(self.mean), spread, np.inf)
        centred[:, self.heavy] = original[:, self.heavy] - self.mean[self.heavy]
        self.X[:, -1] = 1
        self.X /= np.append(self.scale, 1)
        self.gram_total, self.gram_weight = np.zeros(1), np.zeros(len(X))

    def log_odds(self, theta: np.ndarray) -> np.ndarray:
        return self.X @ theta + self.offset

    def unscaled(self, theta: np.ndarray) -> tuple[np.ndarray, float]:
        coef = theta[:-1] / self.scale
        return coef, float(theta[-1] - coef @ self.mean)

    def objective(self, z: np.ndarray, lam: float, temperature: float) -> float:
        loss = float(self.weight @ log_loss(z, self.y))
        if not (lam and self.penalty):
            return loss
        soft = self.penalty.soft(z, temperature)
        return loss + lam * self.penalty.value(self.penalty.deviations(soft))

    def derivatives(
        self, z: np.ndarray, lam: float, temperature: float
    ) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
        """The gradient, and the Hessian on request: it costs far more."""
        p, slope = soft_decisions(z, 1)
        first, second = self.weight * (p - self.y), self.weight * slope
        if not (lam and (penalty := self.penalty)):
            return first @ self.X, lambda: self.gram(second)
        soft = penalty.soft(z, temperature)
        slope = soft * (1 - soft) / temperature
        pull = penalty.pull(2 * penalty.factor * lam * penalty.deviations(soft), slope)

        def hessian() -> np.ndarray:
            bend = pull * (1 - 2 * soft) / temperature
            total, centre = self.gram(second + bend), np.zeros(self.X.shape[1])
            if penalty.rule.budget:  # the penalty then sees X - centre, and the loss sees X
                centre = penalty.drag(slope) @ self.X
                cross = np.outer(centre, bend @ self.X - bend.sum() * centre / 2)
                total -= cross + cross.T
            return total + lam * penalty.curvature(slope, self.X, centre)

        return (first + pull) @ self.X, hessian

    def gram(self, weight: np.ndarray) -> np.ndarray:
        """X' diag(weight) X, nearly. It sets the length of steps, never the point they end at.

        This is most of the cost of a fit, so a row is added again only once its weight has moved.
        """
        change = weight - self.gram_weight
        moved = np.flatnonzero(np.abs(change) > _STALE * np.abs(weight))
        starts = range(0, len(weight), _BLOCK)
        blocks: list[Any] = [moved[s : s + _BLOCK] for s in starts if s < len(moved)]
        if len(moved) > len(weight) / 2 or len(self.heavy):  # huge terms would not cancel
            self.gram_total, change = np.zeros(1), weight
            blocks = [slice(s, s + _BLOCK) for s in starts]
        for rows in blocks:
            block, self.gram_weight[rows] = self.X[rows], weight[rows]
            self.gram_total = self.gram_total + block.T @ (block * change[rows, None])
        return self.gram_total.copy()

    def bend(self, z: np.ndarray, move: np.ndarray, lam: float, temperature: float) -> np.ndarray:
        """The penalty's gradient from the part of a move's effect that a straight line misses."""
        if not (lam and (penalty := self.penalty)):
            return np.zeros(self.X.shape[1])
        soft = penalty.soft(z, temperature)
        slope = soft * (1 - soft) / temperature
        straight = soft + slope * (move - penalty.drag(slope) @ move)
        missed = penalty.deviations(penalty.soft(z + move, temperature) - straight)
        return penalty.pull(2 * penalty.factor * lam * missed, slope) @ self.X

    def step(
        self, at: Solution, gradient: np.ndarray, hessian: np.ndarray, temperature: float
    ) -> Solution:
        # The penalty is not convex, and one-hot columns make the Hessian singular. Absolute
        # eigenvalues always lead downhill. The floor bounds the step: a leap along a flat
        # direction would let rounding error choose which local optimum we reach.
        unit = np.ones(len(gradient))  # or a heavy column's curvature would swamp the others
        unit[self.heavy] = np.sqrt(np.maximum(np.abs(hessian.diagonal()[self.heavy]), 1))
        curvatures, axes = np.linalg.eigh(hessian / np.outer(unit, unit))
        floor = max(0.1 * float(np.linalg.norm(gradient / unit)), 1e-9)
        axes /= unit[:, None]
        inverse = axes / np.maximum(np.abs(curvatures), floor) @ axes.T
        direction = -inverse @ gradient
        for size in 0.5 ** np.arange(50):
            theta = at.theta + size * direction
            z = self.log_odds(theta)
            enough = at.objective + 1e-4 * size * (gradient @ direction) + _ROUNDING
            if (value := self.objective(z, at.lam, temperature)) <= enough:
                break
            # A large lam makes a narrow, curved valley. Follow the curve before shortening.
            theta = theta - inverse @ self.bend(at.z, z - at.z, at.lam, temperature)
            z = self.log_odds(theta)
            if (value := self.objective(z, at.lam, temperature)) <= enough:
                break
        return at._replace(theta=theta, z=z, objective=value, n_iter=at.n_iter + 1)

    def is_level(self, z: np.ndarray, gradient: np.ndarray, tol: float) -> bool:
        size = np.ones(len(gradient))
        if len(self.heavy):  # a sum of huge terms cannot cancel more finely than they are known
            terms = self.weight * np.abs(expit(z) - self.y) @ np.abs(self.X[:, self.heavy])
            size[self.heavy] = np.maximum(terms, 1)
        return bool((np.abs(gradient) <= tol * size).all())

    def newton(
        self,
        theta: np.ndarray,
        lam: float,
        temperature: float,
        tol: float = 0,
        first_hessian: Callable[[], np.ndarray] | None = None,
    ) -> Solution:
        z = self.log_odds(theta)
        at = Solution(theta, z, lam, self.objective(z, lam, temperature), 0, False, temperature)
        for steps_left in range(self.max_iter, -1, -1):
            gradient, hessian = self.derivatives(at.z, lam, temperature)
            converged = self.is_level(at.z, gradient, max(tol, self.tol))
            if converged or not steps_left:
                break
            at = self.step(at, gradient, (first_hessian or hessian)(), temperature)
            first_hessian = None
        return at._replace(converged=converged)

    def solve(self, lam: float, temperature: float, tol: float = 0) -> Solution:
        stages, n_iter = cooling(lam, temperature), 0
        theta, hessian = np.zeros(self.X.shape[1]), None
        if self.sample:  # start from its fit, and take the first step by its curvature
            rough = self.sample.newton(theta, lam, stages[0], 1e-4)
            theta, hessian = rough.theta, self.sample.derivatives(rough.z, lam, stages[0])[1]
        for stage in stages:
            at = self.newton(theta, lam, stage, tol, hessian)
            theta, hessian, n_iter = at.theta, None, n_iter + at.n_iter
        return at._replace(n_iter=n_iter)

    @cached_property
    def sample(self) -> "Problem | None":
        """A twentieth of a long table. Its fit is a cheap start that saves most of the steps."""
        if len(self.y) < _LONG or len(self.y) < 2_000 * self.X.shape[1]:
            return None
        rows = np.sort(np.random.default_rng(0).choice(len(self.y), len(self.y) // 20, False))
        if (penalty := self.penalty) is not None:
            cells = np.bincount(penalty.cell[rows], penalty.share[rows] > 0, penalty.totals.size)
            if not cells.all():
                return None
        if not self.weight[rows].any():
            return None
        sample = copy(self)
        sample.X, sample.y = self.X[rows], self.y[rows]
        sample.penalty = penalty and penalty.on(rows)
        sample.offset = np.broadcast_to(self.offset, len(self.y))[rows]
        sample.weight = self.weight[rows] / self.weight[rows].sum()
        sample.gram_total, sample.gram_weight = np.zeros(1), np.zeros(len(rows))
        return sample


def cooling(lam: float, temperature: float) -> list[float]:
    """Cool in steps: a low temperature has many local optima, and a high one few."""
    steps = int(np.ceil(-np.log2(temperature))) if lam and temperature < 1 else 0
    return [*np.geomspace(1, temperature, steps + 1)[:-1].round(14).tolist(), temperature]
