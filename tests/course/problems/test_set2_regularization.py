import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import bernoulli
from sklearn.metrics import log_loss

import faircode as fc
from course.problems import regularization
from tests.course.problems.printed_paper import above, numbers, solves


@solves(regularization.one_step)
def test_one_step(paper):
    x, y = paper.table().T
    in_b = np.array([row[0].strip() == "B" for row in paper.cells()])
    w, weight = paper.given("$w = #$"), paper.given(r"\lambda = #$")

    def gap(values):
        return values[in_b].mean() - values[~in_b].mean()

    def measures(w):
        loss, soft = -bernoulli.logpmf(y, expit(w * x)).mean(), gap(expit(w * x))
        return np.array([loss, soft, loss + weight * soft**2])

    slopes = (measures(w + 1e-6) - measures(w - 1e-6)) / 2e-6
    new = w - paper.given("step size of #.") * slopes[2]
    flags = [[above(p, 0.5, by=0.004) for p in expit(v * x)] for v in (w, new)]
    assert flags[0] == flags[1]
    step, soft, signs = paper.given("step size of #."), measures(w)[1], np.where(in_b, 1, -1)
    paper.mistake("Dividing each group's", np.mean(signs * expit(w * x)), np.mean(signs * flags[0]))
    paper.mistake("Leaving the sigmoid's", gap(x), slopes[0] + 2 * weight * soft * gap(x))
    paper.mistake("Dropping the factor", slopes[0] + (slopes[2] - slopes[0]) / 2)
    paper.mistake("Adding the step", w + step * slopes[2])
    unpenalised = w - step * slopes[0]
    paper.mistake("Using the slope of the mean", unpenalised, measures(unpenalised)[1])
    return [soft, gap(np.array(flags[0])), *slopes, new, measures(new)[1]]


@solves(regularization.what_a_price_buys)
def test_what_a_price_buys(paper):
    plain, constant = paper.given("log-loss is #."), paper.given("log-loss of #.")
    room, target = paper.given(r"G^2 \le #$"), paper.given("size at most #.")
    assert room == pytest.approx(constant - plain)
    weight, loss, gap = paper.table().T
    assert plain < loss.min() and loss.max() < constant < np.log(2)
    totals = loss + np.outer(weight, gap**2)
    (stuck,) = np.flatnonzero(totals.diagonal() > totals.min(axis=1))
    assert totals[stuck, stuck] > totals[stuck].min() + 0.001
    assert np.delete(totals.diagonal(), stuck).max() < constant  # or (b) would convict another
    enough = brentq(lambda lam: np.sqrt(room / lam) - target, 1, 1e5)
    assert (np.diff(loss) > 0).all() and (np.diff(abs(gap)) < 0).all()  # so (a) rules out no run
    paper.mistake("Forgetting to square", brentq(lambda lam: room / lam - target, 0.1, 1e5))
    paper.mistake("Working out each run's", f"run {totals.diagonal().argmax() + 1}")
    return [enough, f"run {stuck + 1}", totals[stuck, stuck], totals[stuck].min()]


def test_real_fits_obey_the_two_claims_about_penalty_weights():
    rng = np.random.default_rng(0)
    group = rng.random(600) < 0.4
    x = rng.normal(size=(600, 2)) + np.outer(group, [1, 0.2])
    y = rng.random(600) < expit(x.sum(axis=1) - 1)
    weights = np.array([0, 1, 5, 25, 125])
    fits = [fc.FairLogisticRegression(lam).fit(x, y, sensitive_features=group) for lam in weights]
    scores = [fit.predict_proba(x)[:, 1] for fit in fits]
    gaps = np.array([abs(p[group].mean() - p[~group].mean()) for p in scores])
    losses = [log_loss(y, p) for p in scores]
    assert (np.diff(gaps) < 0).all() and (np.diff(losses) > 0).all()
    assert (weights * gaps**2 < log_loss(y, np.full(600, y.mean())) - losses[0]).all()


@solves(regularization.choose_a_price)
def test_choose_a_price(paper):
    weight, soft, a, b, accuracy = paper.table(skip=0).T
    limit, keep = paper.given("at most # percentage points"), paper.given("at least #%")
    lead = accuracy - paper.given("right #% of")
    assert (lead > 0).all() and (lead < np.minimum(a, b)).all()  # a flag gains at most one answer
    meets = np.array([not above(gap, limit, by=0.1) for gap in abs(b - a)])
    keeps = 100 * lead / lead[0]
    row, hers = meets.argmax(), (abs(soft) <= limit).argmax()
    assert meets[row] and not meets[hers]
    paper.says(f"Her rule picks {weight[hers]:g},", when=True)
    passes = above(keeps[meets].max(), keep, by=2)
    paper.says("must relax a condition", when=not passes)
    spare = keeps[row - 1].round(6) > keep
    paper.says("I would try weights between", when=not passes and spare)
    assert (np.diff(keeps) < 0).all() and b[row] > b[0] and a[row] < a[0]  # as the key says
    paper.mistake("Using the soft gap", weight[hers])
    paper.mistake("Dividing one accuracy", accuracy[row] / accuracy[0])
    paper.mistake("Measuring the advantage", np.interp(accuracy[row], [50, accuracy[0]], [0, 1]))
    would_pass = ((abs(soft) <= limit) & (keeps.round(6) >= keep)).any()
    paper.mistake("Following", f"{'a' if would_pass else 'no'} listed weight meets both")
    share = (b[row] - b[0]) / ((b - a)[row] - (b - a)[0])
    return [
        weight[row],
        keeps[row] / 100,
        share,
        f"{'a' if passes else 'no'} listed weight meets both",
        "flagging more of Group B" if above(share, 0.5, 0.05) else "flagging fewer of Group A",
    ]


@solves(regularization.cooling)
def test_cooling(paper):
    a, b = (np.array(numbers(row[1])) for row in paper.cells())
    z, budget = np.sort(np.r_[a, b]), int(paper.given("decline the # applicants"))
    assert z.max() < 0
    cut = z[-budget - 1 :][:2].mean()
    margin = abs(z - cut).min()
    assert margin > 0.1
    decision = np.isin(b, z[-budget:]).mean() - np.isin(a, z[-budget:]).mean()

    def soft(t):
        return expit((b - cut) / t).mean() - expit((a - cut) / t).mean()

    assert all(abs(soft(t) - decision) < 2 * np.exp(-margin / t) for t in (0.05, 0.1, 0.3, 1))
    error, limit = paper.given("is at most #?"), paper.given("by at most #.")
    assert abs(soft(1)) < limit  # as the model's seller says
    cold, safest = paper.given("and at $T = #$"), z[:budget]

    def highest(m):
        return brentq(lambda t: 2 * np.exp(-m / t) - error, 0.001, 5)

    wrong_gap = np.isin(b, safest).mean() - np.isin(a, safest).mean()
    paper.mistake("Declining the applicants", (safest[-1] + z[budget]) / 2, wrong_gap)
    paper.mistake("Leaving out $c$", expit(b / cold).mean() - expit(a / cold).mean())
    paper.mistake("Multiplying by $T$", soft(1 / cold))
    paper.mistake("Taking $m$", highest(z[-budget] - z[-budget - 1]))
    paper.mistake("Judging the promise", "the promise is kept")
    return [
        cut,
        decision,
        soft(1),
        soft(cold),
        highest(margin),
        f"the promise is {'broken' if above(abs(decision), limit, 0.03) else 'kept'}",
    ]
