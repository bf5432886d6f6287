"""Verdicts worked out pair by pair, with statsmodels and plain arithmetic, and worlds to try them.

Nothing here imports faircode.
"""

from itertools import permutations
from math import hypot

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

GAP, CLEAR, UNSURE = "gap", "no gap that matters", "inconclusive"
# Each rate: who is in its denominator, and who counts towards it.
RATES = {
    "selection_rate": ("yes == yes", "yes == 1"),
    "fpr": ("y == 0", "yes == 1"),
    "fnr": ("y == 1", "yes == 0"),
    "ppv": ("yes == 1 and y == y", "y == 1"),
}


def limits(hits, n, level):
    return hits / n, *proportion_confint(hits, n, 1 - level, "beta")


def lowest(own, other, times=1):
    """The lower limit of own - times * other, by Newcombe's square-and-add."""
    return own[0] - times * other[0] - hypot(own[0] - own[1], times * (other[2] - other[0]))


def verdict(a, b, tolerance=0.05, ratio=0.8):
    noes = [(1 - p, 1 - high, 1 - low) for p, low, high in (a, b)]
    passes = [lowest(*pair) > -tolerance for pair in permutations((a, b))]
    for rates in (a, b), noes:
        if rates[0][0] or rates[1][0]:
            passes += [lowest(*pair, ratio) > 0 for pair in permutations(rates)]
    return CLEAR if all(passes) else GAP if max(lowest(a, b), lowest(b, a)) > 0 else UNSURE


def tallies(table, metric):
    """Each group's hits and people, from a table with a column n of counts."""
    among, hit = RATES[metric]
    rows = table.dropna(subset="g").query(among)
    found = rows.assign(hits=rows.eval(hit) * rows["n"]).groupby("g")[["hits", "n"]].sum()
    return found[found["n"] > 0]


def every_pair(table, metrics, benefit):
    """For each rate, {(worse, better): (verdict, how far behind the worse one surely is)}."""
    k = table.loc[table["n"] > 0, "g"].nunique()
    level, found = 1 - 0.05 / (len(metrics) * k * (k - 1) / 2), {}
    for metric in metrics:
        rates = {g: limits(*row, level) for g, row in tallies(table, metric).iterrows()}
        high_is_good = metric == "ppv" or benefit != (metric == "fnr")
        found[metric] = {
            (worse, better): (verdict(rates[worse], rates[better]), lowest(rates[high], rates[low]))
            for high, low in permutations(rates, 2)
            if rates[high][0] >= rates[low][0]
            for worse, better in [(low, high) if high_is_good else (high, low)]
        }
    return found


def world(seed, most_groups=7, largest=200_000):
    """A table of counts, and its settings. Groups run from a handful of people to very many."""
    rng = np.random.default_rng(seed)
    k, spread = rng.integers(2, most_groups + 1), rng.choice([0, 0.03, 0.15, 0.8])
    smallest = rng.choice([5, largest / 10])
    centres = rng.choice([-3, -1, 0, 0, 2]) + np.array([0, -0.5, 0.5])
    centres[0] = 0
    rows = []
    for group in range(k):
        base, no, yes = 1 / (1 + np.exp(-centres - spread * rng.normal(size=3)))
        chances = [(1 - base) * (1 - no), (1 - base) * no, base * (1 - yes), base * yes]
        people = int(np.exp(rng.uniform(np.log(smallest), np.log(largest))))
        counts = rng.multinomial(people, chances)
        rows += [(f"G{group:03}", *divmod(cell, 2), n) for cell, n in enumerate(counts)]
    table = pd.DataFrame(rows, columns=["g", "y", "yes", "n"])
    settings = {"groups": "g", "decision": "yes", "counts": "n"}
    settings |= {"yes_is": str(rng.choice(["benefit", "harm"]))}
    settings |= {"reference": {"g": f"G{rng.integers(k):03}"}} if rng.random() < 0.5 else {}
    has_every_cell = (table.groupby(["y", "yes"])["n"].sum() > 0).all()
    return table, settings | ({"outcome": "y"} if has_every_cell and rng.random() < 0.5 else {})


def expanded(table):
    return table.loc[table.index.repeat(table["n"])].drop(columns="n").reset_index(drop=True)
