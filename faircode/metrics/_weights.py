"""How much noise sampling weights add, when they may depend on the outcome."""

import numpy as np

from faircode.metrics._intervals import divide

# With fewer rows than this of one answer, their weights say too little about the next such row's.
_ENOUGH = 30


def _typical(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The mean weight, with each row counted by its weight: what drives the variance."""
    return divide(squares, total)


def _kish(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The number of equal weights that these are worth."""
    return divide(total**2, squares)


def _enough(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return _kish(total, squares).min(axis=0) >= _ENOUGH


def effective_size(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """How many unweighted rows would give each rate the same variance.

    The arguments are sums of the weights and of their squares, for the noes (``[0]``) and the
    yeses (``[1]``), with groups along the last axis. The variance is the linearised one of survey
    sampling. Kish's size equals it only when yeses and noes have like weights.
    """
    mass, typical = total.sum(axis=0), _typical(total, squares)
    # An answer that a group seldom gave may be as heavy, beside the other, as in the whole sample.
    pooled = _typical(total.sum(axis=-1, keepdims=True), squares.sum(axis=-1, keepdims=True))
    borrowed = np.fmax(typical, typical[::-1] * divide(pooled, pooled[::-1]))
    typical = np.where(_kish(total, squares) >= _ENOUGH, typical, borrowed)
    linearised = divide(mass**2, (typical * total[::-1]).sum(axis=0))
    kish = _kish(mass, squares.sum(axis=0))
    return np.nan_to_num(np.where(_enough(total, squares), linearised, np.fmin(linearised, kish)))


def sums_by_outcome(
    cell: np.ndarray, y: np.ndarray, values: np.ndarray | None, n_cells: int
) -> np.ndarray:
    return np.bincount(2 * cell + y, values, 2 * n_cells).reshape(-1, 2).T


def yes_to_no_ratio(
    cell: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    counts: np.ndarray,
    n_groups: int,
    n_bins: int,
) -> np.ndarray:
    """For each (group, bin), how many times heavier a row would be as a yes than as a no.

    A large cell speaks for itself. A small one follows the whole sample, then its bin, then its
    group, each only where the weights clearly say so. Only rows of one cell are compared, so
    weights that follow the score or the group are not taken to follow the outcome.
    """
    cell, y, weight, counts = (values[weight > 0] for values in (cell, y, weight, counts))
    cells = np.arange(n_groups * n_bins)
    logs, people = (np.bincount(cell, counts * values)[cell] for values in (np.log(weight), 1))
    weight = weight / np.exp(logs / people)
    n, total, squares, log_sum = (
        sums_by_outcome(cell, y, counts * values, len(cells))
        for values in (1, weight, weight**2, np.log(weight))
    )
    mean, mean_square, mean_log = (np.nan_to_num(divide(s, n)) for s in (total, squares, log_sum))
    noise = np.log(weight) - mean_log[y.astype(int), cell]
    scatter = counts @ noise**2 / max(counts.sum() - np.sum(n > 0), 1)
    evidence = np.nan_to_num(divide(n.prod(axis=0), n.sum(axis=0)))

    def average(values: np.ndarray, pool: np.ndarray) -> np.ndarray:
        return divide(np.bincount(pool, evidence * values), np.bincount(pool, evidence))[pool]

    # The logarithms say whether the weights follow the outcome, and the squares by how much.
    ratio, unexplained = np.ones(len(cells)), mean_log[1] - mean_log[0]
    for pool in np.zeros_like(cells), cells % n_bins, cells // n_bins, cells:
        shift = average(unexplained, pool)
        clear = shift**2 * np.bincount(pool, evidence)[pool] > 3**2 * scatter + 1e-18
        no = _typical(average(mean[0], pool), average(mean_square[0], pool))
        yes = _typical(average(mean[1] / ratio, pool), average(mean_square[1] / ratio**2, pool))
        ratio = np.where(clear, ratio * divide(yes, no), ratio)
        unexplained = np.where(clear, unexplained - shift, unexplained)
    no, yes = _typical(total, squares)
    return np.where(_enough(total, squares), divide(yes, no), ratio)
