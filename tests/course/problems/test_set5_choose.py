import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.stats import binom, norm
from statsmodels.stats.proportion import proportion_confint

import faircode as fc
from course.problems import choose
from tests.course.problems.printed_paper import above, papers, solves


@solves(choose.read_the_race)
def test_read_the_race(paper):
    names = np.array([row[0].strip() for row in paper.cells()])
    accuracy, a, b = paper.table().T
    gap, lead = abs(b - a), accuracy - paper.given("right #% of")
    assert min(np.diff(np.sort(column)).min() for column in (gap, accuracy)) > 0.2
    assert (lead > 0).all() and (lead < a).all()
    order = gap.argsort()
    best_so_far = order[accuracy[order] == np.maximum.accumulate(accuracy[order])]

    def in_words(places):
        return " and ".join(", ".join(names[np.sort(places)]).rsplit(", ", 1))

    frontier = in_words(best_so_far)
    paper.mistake(
        "Leaving out the plain", in_words([i for i in best_so_far if names[i] != "plain"])
    )
    paper.mistake("Keeping only", in_words([accuracy.argmax(), gap.argmin()]))
    limit, least = paper.given("at most # points"), paper.given("at least # points")
    allowed = [
        i
        for i in accuracy.argsort()
        if names[i] not in ("group thresholds", "constraint")
        and not above(gap[i], limit, by=0.2)
        and above(lead[i], least, by=0.2)
    ]
    paper.says("must relax a condition", when=not allowed)
    choice = names[allowed[-1]] if allowed else "none of them"
    unbanned = [i for i in accuracy.argsort() if gap[i] < limit and lead[i] > least]
    costly = unbanned[-1:] != allowed[-1:]
    paper.says("Without the bans", when=costly)
    paper.says("neither banned method meets", when=not unbanned)
    if costly and allowed:
        lost = accuracy[unbanned[-1]] - accuracy[allowed[-1]]
        paper.says(f"the bans cost {lost:.1f} points", when=True)
    assert a[0] < a[1] < b[1] < b[0]
    paper.mistake("Dividing by the plain", 1 - accuracy[1] / accuracy[0])
    paper.mistake("Counting the fall", (b[0] - b[1]) / (gap[0] - gap[1]))
    for opening, banned in [
        ("Ruling out averaging", ["group thresholds", "constraint", "averaging"]),
        ("Ruling out the regularizer", ["group thresholds", "constraint", "regularizer"]),
        ("Allowing the constraint", ["group thresholds"]),
    ]:
        left = [name for name in names[unbanned] if name not in banned]
        paper.mistake(opening, left[-1] if left else "none of them")
    return [frontier, 1 - lead[1] / lead[0], (a[1] - a[0]) / (gap[0] - gap[1]), choice]


@solves(choose.best_with_parity)
def test_best_with_parity(paper):
    within, risk = paper.table().T
    share = paper.given("Group B is # of")
    mass = within * np.repeat([1 - share, share], 2)
    assert mass.sum() == pytest.approx(1)
    nobody, worth = mass @ (1 - risk), mass * (2 * risk - 1)
    best = linprog(-worth, A_eq=[within * [1, 1, -1, -1]], b_eq=[0], bounds=(0, 1))
    assert within[0] < within[2]
    rate = within[:2] @ best.x[:2]
    down = rate > within[0] + 1e-9
    paper.says("accuracy rises along this line", when=down)
    paper.says("also flags some of Group A", when=down)
    verdict = "is levelling down" if down else "is not levelling down"
    paper.says("which is levelling up", when=not down)

    right = np.maximum(risk, 1 - risk)
    paper.mistake("Weighting the two", within @ (1 - risk) / 2, within @ right / 2)
    paper.mistake("Giving the mean risk", mass @ risk)
    unweighted_slope = round((2 * risk - 1)[[1, 2]].sum(), 9)
    paper.mistake("Leaving the groups' sizes", within[2 if unweighted_slope > 0 else 0])
    paper.mistake("Assuming that the two", within[[0, 2]].mean())
    a_rate_fell = rate < within[2] - 1e-9
    paper.mistake("Taking levelling down", f"is {'' if a_rate_fell else 'not '}levelling down")
    loss = mass @ right - (nobody - best.fun)
    paper.mistake("Forgetting to multiply", mass @ right - loss / (1 - share if down else share))
    return [nobody, mass @ right, rate, nobody - best.fun, verdict]


def audit_by_hand(rows, tolerance, alpha=0.05 / 3, method="beta"):
    """Each region's gap from the North, its limits and its verdict, without faircode."""
    counts = rows.groupby("region").approved.agg(["sum", "size"])
    rates = {
        region: np.array([yes / n, *proportion_confint(yes, n, alpha, method)])
        for region, (yes, n) in counts.iterrows()
    }

    def limits(own, other):
        (p, low, high), (q, other_low, other_high) = own, other
        return p - q - np.hypot(p - low, other_high - q), p - q + np.hypot(high - p, q - other_low)

    def ratio_clears(own, other):
        nobody = own[0] == other[0] == 0
        return nobody or limits(own, 0.8 * other)[0] > 0 > limits(own, 1.25 * other)[1]

    north, found = rates.pop("North"), {}
    for region, own in rates.items():
        low, high = limits(own, north)
        noes = [(1 - rate)[[0, 2, 1]] for rate in (own, north)]
        if max(-low, high) < tolerance and ratio_clears(own, north) and ratio_clears(*noes):
            verdict = "no gap that matters"
        else:
            verdict = "inconclusive" if low <= 0 <= high else "gap"
        found[region] = [own[0] - north[0], low, high, verdict]
    return pd.DataFrame.from_dict(found, "index", columns=["estimate", "low", "high", "finding"])


@solves(choose.audit_a_file)
def test_audit_a_file(paper):
    rows, tolerance = paper.data(), paper.given("tolerance=#`")
    assert (rows.repaid.isna() == (rows.approved == 0)).all()
    found = audit_by_hand(rows, tolerance)
    for region, (_, low, high, verdict) in found.iterrows():
        cleared = not above(max(-low, high), tolerance, by=0.003)
        gap = not cleared and not above(high, 0, by=0.003)
        assert (verdict == "no gap that matters", verdict == "gap") == (cleared, gap)
        paper.says(f"In the {region}, the whole interval", when=cleared)
        paper.says(f"in the {region} are approved less often", when=gap)
        paper.says(f"The {region} has only", when=not cleared and not gap)

    paper.mistake("Dropping the rows", *audit_by_hand(rows.dropna(), tolerance).to_numpy().flat)
    ordinary = audit_by_hand(rows, tolerance, 0.05, "wilson")
    paper.mistake("Taking the intervals", *ordinary[["low", "high"]].to_numpy().flat)
    paper.mistake("Leaving out `tolerance`", *audit_by_hand(rows, 0.05).finding)
    return list(found.to_numpy().flat)


def test_the_calls_that_the_audit_question_names_give_what_its_key_says():
    for paper in papers(choose.audit_a_file)[:10]:
        rows, tolerance = paper.data(), paper.given("tolerance=#`")
        given = {"sensitive_features": rows.region, "reference": "North"}
        call = partial(
            fc.gap_findings, rows.approved, rows.approved, metrics="selection_rate", **given
        )
        columns = re.findall(r"`(\w+)`", paper.question.parts[0].ask.partition("hand")[2])
        paper.check(list(call(tolerance=tolerance)[columns].to_numpy().flat))
        paper.mistake("Leaving out `tolerance`", *call().finding)
        gaps = fc.group_gaps(rows.approved, rows.approved, **given).loc["selection_rate"]
        paper.mistake("Taking the intervals", *gaps[["low", "high"]].to_numpy().flat)


@solves(choose.two_safeguards)
def test_two_safeguards(paper):
    t, least, a = paper.given("$t = #$"), paper.given("$L = #$"), paper.given("$a = #$")
    rates = np.linspace(t + 0.001, 0.999 - t, 37)[:, None]
    others = rates + np.linspace(-t, t, 21)
    ratios = np.hstack([others / rates, (1 - others) / (1 - rates)])
    passes = ((least <= ratios) & (ratios <= 1 / least)).all(axis=1)
    assert (passes == (np.minimum(rates, 1 - rates).ravel() >= t / (1 - least))).all()

    b = a + np.linspace(-t, t, 21)
    assert 0 < b.min() and b.max() < 1
    lowest = {"yeses": (b / a).min(), "noes": ((1 - b) / (1 - a)).min()}
    failing = [
        f"the ratio of {k} can fail" for k, v in lowest.items() if not above(v, least, 0.005)
    ]
    (verdict,) = failing or ["neither ratio can fail"]
    k, gap, error = (paper.given(words) for words in ("makes # comp", "gap is #,", "error of #."))
    low, high = norm.interval(1 - 0.05 / k, gap, error)
    assert low < -t
    finding = "inconclusive" if above(high, 0, by=0.004) else "gap"
    paper.says("The interval excludes zero", when=finding == "gap")
    paper.says("Neither ratio is below", when=not failing)
    for name, value in lowest.items():
        paper.says(f"Only the ratio of {name} is below", when=value < least)

    noes = (1 - b[0]) / (1 - a)
    fails = "the ratio of yeses" if b[0] / a < least else "neither ratio"
    paper.mistake("Using $b = a - t$", noes, f"{fails} can fail")
    paper.mistake("Adding up", binom.mean(k, 0.05))
    narrow, ordinary = (norm.interval(level, gap, error) for level in (1 - 0.1 / k, 0.95))
    paper.mistake("Putting the whole", *narrow, "gap" if narrow[1] < 0 else "inconclusive")
    paper.mistake("Judging by the uncorrected", "gap" if ordinary[1] < 0 else "inconclusive")
    paper.mistake("Keeping $z", ordinary[0])
    return [*lowest.values(), verdict, binom.sf(0, k, 0.05), low, high, finding]
