from itertools import count

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import bernoulli, norm
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import faircode as fc
from course.problems import measure
from tests.course.problems.printed_paper import above, solves


@solves(measure.four_criteria)
def test_four_criteria(paper):
    n, able, invited, missed = paper.table().astype(int)
    tp = able - missed
    cells = np.column_stack([tp, missed, invited - tp, n - able - invited + tp]).ravel()
    assert cells.min() > 0
    y, d, group = (np.repeat(v, cells) for v in ([1, 1, 0, 0] * 2, [1, 0] * 4, list("AAAABBBB")))
    rates = fc.group_rates(y, d, sensitive_features=group)["estimate"].unstack()
    gaps = (rates.B - rates.A)[["selection_rate", "tpr", "fpr", "ppv"]]
    a, b = rates.loc["selection_rate"]
    side = "above" if above(b / a, 0.8, by=0.01) else "below"
    extra = next(k for k in count() if above((tp[1] + k) / able[1], tp[0] / able[0], by=0.001))
    assert 0 < extra <= missed[1]
    d[np.flatnonzero((group == "B") & (y > d))[:extra]] = 1
    ppv_a, ppv_b = (y[(group == g) & (d == 1)].mean() for g in "AB")
    fp_a, fp_b = (invited - tp) / n
    paper.mistake("Dividing the false positives", fp_b - fp_a)
    paper.mistake("Swapping the denominators", *np.diff([tp / invited, tp / able]).ravel())
    paper.mistake("Dividing Group A's", a / b, f"{'above' if a / b > 0.8 else 'below'} four-fifths")
    paper.mistake("Dividing the numbers invited", invited[1] / invited[0])
    paper.mistake("Reusing the selection ratio", b / a)
    paper.mistake("Rounding down", able[1] * tp[0] // able[0] - tp[1])
    paper.mistake("Adding the extra", (y & d)[group == "B"].sum() / invited[1] - ppv_a)
    return [*gaps, b / a, f"{side} four-fifths", (1 - a) / (1 - b), extra, ppv_b - ppv_a]


@solves(measure.more_than_noise)
def test_more_than_noise(paper):
    a, b = paper.given("invited # of #"), paper.given("and # of # from")
    low, high = confint_proportions_2indep(*b, *a, method="newcomb")
    line = -paper.given("more than #.")
    assert low < line
    if above(high, 0, by=0.01):
        verdict = "we cannot tell whether there is a gap"
    elif above(high, line, by=0.01):
        verdict = "there is a gap, which may or may not matter"
    else:
        verdict = "there is a gap, and it is large enough to matter"
    paper.says("campaigner's claim stands", when=high < line)
    paper.says("interval contains zero", when=high > 0)
    limits = np.array([proportion_confint(*counts, method="wilson") for counts in (a, b)])
    rates = np.array([[yes / n] for yes, n in (a, b)])
    rate_a, rate_b = rates.ravel()
    gap = rate_b - rate_a
    paper.mistake("Centring", *(limits - limits.mean(axis=1, keepdims=True) + rates).ravel())
    paper.mistake("Using the Wald", norm.ppf(0.025, rate_b, bernoulli.std(rate_b) / b[1] ** 0.5))
    paper.mistake("Pairing", *(gap + np.linalg.norm(limits - rates, axis=0) * [-1, 1]))
    paper.mistake("Subtracting A's upper", limits[1, 0] - limits[0, 1])
    assert gap < line
    paper.mistake("Comparing only the estimate", "there is a gap, and it is large enough to matter")
    paper.mistake("Reading an interval", "there is no gap" if low < 0 < high else verdict)
    return [*limits.ravel(), gap, low, high, verdict]


@solves(measure.three_promises)
def test_three_promises(paper):
    base_a, base_b = paper.given("is # in Group A and # in")
    limit, promised = paper.given("at most #."), paper.given("at least #.")
    gap = np.array([base_b, 1 - base_b]) - [base_a, 1 - base_a]  # times (TPR, FPR)
    assert gap @ [0.7, 0.2] == pytest.approx((base_b - base_a) * (0.7 - 0.2))
    widest, best = (
        -linprog(costs, [gap, -gap], [limit, limit], bounds=(0, 1)).fun
        for costs in ([-1, 1], [-base_b, 1 - base_b])
    )
    best += 1 - base_b
    _, fpr = linprog([0, 1], [gap, -gap], [limit, limit], bounds=[(1, 1), (0, 1)]).x
    worse = base_b + (1 - base_b) * (1 - fpr)
    can = "can" if worse >= promised else "cannot"
    paper.mistake("Setting $t = 1$", worse, f"{can} keep all three")
    return [widest, best, f"{'can' if above(best, promised, 0.01) else 'cannot'} keep all three"]


@solves(measure.at_the_intersection)
def test_at_the_intersection(paper):
    rows = paper.data()
    able = rows[rows.able == 1]
    by_sex, by_age = (able.groupby(column).invited.mean() for column in ("sex", "age"))
    names = rows.age + rows.sex.map({"woman": " women", "man": " men"})
    gaps = fc.group_gaps(rows.able, rows.invited, sensitive_features=names, reference="older men")
    ranked = gaps.loc["tpr"].sort_values("estimate")
    worst = ranked.iloc[0]
    assert above(min(0, ranked.estimate.iloc[1]), worst.estimate, by=0.03)
    unsure = above(worst.high, 0, by=0.015)
    paper.says("needs more records", when=unsure)
    assert names.value_counts().idxmax() == "older men"  # as the sheet says
    sex, age = (rows.groupby(column).invited.mean() for column in ("sex", "age"))
    paper.mistake("Using every row", sex["woman"] - sex["man"], age["younger"] - age["older"])
    counts = able.groupby(names).invited.agg(["sum", "size"])
    own, men = (
        np.array(proportion_confint(*counts.loc[name], method="wilson"))
        for name in (worst.name, "older men")
    )
    paper.mistake("Subtracting one Wilson limit", *(own - men[::-1]))
    paper.mistake("Taking the lowest TPR", "there is evidence of a gap")
    return [
        by_sex["woman"] - by_sex["man"],
        by_age["younger"] - by_age["older"],
        worst.name,
        *worst[["estimate", "low", "high"]],
        "we cannot tell" if unsure else "there is evidence of a gap",
    ]
