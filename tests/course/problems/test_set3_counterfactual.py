import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LinearRegression

import faircode as fc
from course.problems import counterfactual
from tests.course.problems.printed_paper import above, solves


@solves(counterfactual.where_the_penalty_goes)
def test_where_the_penalty_goes(paper):
    rows = paper.data()
    assert (rows >= 0).all(axis=None) and 0.2 < rows.woman.mean() < 0.8
    columns, women = rows[["skill", "travel", "woman"]].to_numpy(), rows.woman.to_numpy() == 1
    aware = LinearRegression().fit(columns, rows.pay)
    unaware, guess = (LinearRegression().fit(columns[:, :2], y) for y in (rows.pay, rows.woman))
    averaged = np.mean([aware.predict(columns * [1, 1, 0] + [0, 0, s]) for s in (0, 1)], axis=0)
    gaps = [p[women].mean() - p[~women].mean() for p in (unaware.predict(columns[:, :2]), averaged)]
    with_sex, without = (
        LinearRegression(fit_intercept=False).fit(columns[:, :k], rows.pay).coef_ for k in (3, 2)
    )
    paper.mistake("Leaving out the intercept", *with_sex[1:], without[1])
    with_pay = LinearRegression().fit(rows[["travel", "skill", "pay"]], rows.woman)
    paper.mistake("Including `pay`", with_pay.coef_[0])
    paper.mistake("Regressing `travel`", np.polyfit(rows.woman, rows.travel, 1)[0])
    assert rows.travel[women].mean() < rows.travel[~women].mean()  # as the key says
    own = aware.predict(columns)
    paper.mistake("Predicting with each", own[women].mean() - own[~women].mean())
    paper.mistake("Assuming that averaging closes", 0)
    return [*aware.coef_[1:], unaware.coef_[1], guess.coef_[1], *gaps]


@solves(counterfactual.a_yes_or_no_proxy)
def test_a_yes_or_no_proxy(paper):
    alpha, beta, gamma = (paper.given(rf"\{name} = #$") for name in ("alpha", "beta", "gamma"))
    counts = paper.table().ravel().astype(int)
    x, s = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
    slope, start = np.polyfit(x, alpha + beta * x + gamma * s, 1)
    home, office = (start + slope * v - (alpha + beta * v + gamma * s.mean()) for v in (1, 0))
    assert home < 0 < office and slope < beta
    verdict = {
        (False, False): "exaggerates a real deduction",
        (True, False): "has the wrong sign",
        (True, True): "hides part of a real bonus",
    }[above(beta, 0, by=0.3), above(slope, 0, by=0.3)]
    paper.says("a home worker is paid less", when=beta < 0)
    women_at_home = x[s == 1].mean()
    paper.mistake("Dividing the women", beta + gamma * (women_at_home - (1 - women_at_home)))
    halves = (start + slope * v - (alpha + beta * v + gamma / 2) for v in (1, 0))
    paper.mistake("Using equal weights", *halves)
    return [slope, home, office, verdict]


class Formula:
    def __init__(self, coefficients):
        self.coefficients = coefficients

    def predict(self, rows):
        x, s, a = (np.asarray(rows[name], dtype=float) for name in "xsa")
        return expit(np.column_stack([np.ones(len(x)), x, s, a, s * a]) @ self.coefficients)


@solves(counterfactual.three_weightings)
def test_three_weightings(paper):
    model, x = Formula(paper.given("z = # # x # s # a # sa")), paper.given("$x = #$")
    names = [row[0].split() for row in paper.cells()]
    kinds = pd.DataFrame(
        [{"x": x, "s": int(s == "women"), "a": int(a == "Older")} for a, s in names]
    )
    train = kinds.loc[kinds.index.repeat(paper.table().ravel().astype(int))]
    config = {"protected_class_features": ["s", "a"]}
    mitigator = fc.DiscriminationMitigator(kinds, model, config, train, {"s": {0: 0, 1: 1}})
    averages = mitigator.predictions().iloc[0]
    (shortcut,) = model.predict(train.mean().to_frame().T)
    decisions = {above(p, paper.given("above # is"), 0.005) for p in (shortcut, averages.pop_wts)}
    verdict = "keeps the same decision" if len(decisions) == 1 else "changes the decision"
    paper.says("on the same side", when=len(decisions) == 1)
    scores, as_women = model.predict(kinds), train.assign(s=1)
    additive = Formula([*model.coefficients[:-1], 0])
    paper.mistake("Leaving out the interaction", additive.predict(kinds)[-1])
    mean_log_odds = [logit(model.predict(rows)).mean() for rows in (kinds, train, as_women)]
    paper.mistake("Averaging the log-odds", *expit(mean_log_odds))
    sex_share, age_share = (kinds[c].map(train[c].value_counts(normalize=True)) for c in "sa")
    paper.mistake("Multiplying a sex's share", scores @ (sex_share * age_share))
    paper.mistake("Taking the shares", model.predict(train[train.s == 1]).mean())
    paper.mistake("Assuming that averaging", averages.pop_wts, "keeps the same decision")
    return [
        *scores,
        *averages[["unif_wts", "pop_wts", "cust_wts"]],
        shortcut,
        verdict,
    ]


@solves(counterfactual.who_comes_first)
def test_who_comes_first(paper):
    scores, names = paper.table(), ["Pia", "Quin", "Ros"]
    grid = np.linspace(0, 1, 501)
    lines = scores @ [grid, 1 - grid]
    assert (lines[:, -1].argmax(), lines[:, 0].argmax()) == (0, 1)
    crossings = [
        brentq(lambda w, d=scores[2] - rival: d @ [w, 1 - w], 0, 1) for rival in scores[1::-1]
    ]
    above(*crossings, by=0.03)
    can = (lines.argmax(axis=0) == 2).any()
    paper.says("No $w$ does so", when=not can)
    winners = []
    for w in (0.5, paper.given("make up # of")):
        averaged = scores @ [w, 1 - w]
        assert np.diff(np.sort(averaged))[-1] > 0.005
        winners.append(names[averaged.argmax()])
    beats_each = all((lines[2] > rival).any() for rival in lines[:2])
    paper.mistake("Arguing from (a)", "can come first" if beats_each else "can never come first")
    tops_a_column = 2 in scores.argmax(axis=0)
    paper.mistake("Checking only", "can come first" if tops_a_column else "can never come first")
    share = paper.given("make up # of")
    swapped = names[(scores @ [1 - share, share]).round(8).argmax()]
    matters, would_matter = (
        "does not change the winner" if name == winners[0] else "changes the winner"
        for name in (winners[1], swapped)
    )
    paper.mistake("Putting the share", swapped, would_matter)
    return [*crossings, "can come first" if can else "can never come first", *winners, matters]


def test_one_person_leads_under_all_weights_just_when_they_lead_in_every_column():
    rng = np.random.default_rng(0)
    differences, weights = rng.integers(-1, 4, (300, 3)), rng.dirichlet([0.2] * 3, 2000)
    always = (differences @ weights.T >= 0).all(axis=1)
    assert 0 < always.mean() < 1
    assert (always == (differences >= 0).all(axis=1)).all()
