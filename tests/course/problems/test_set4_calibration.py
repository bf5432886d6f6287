import re

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import chi2, chisquare
from sklearn.isotonic import IsotonicRegression

import faircode as fc
from course.problems import calibration
from tests.course.problems.printed_paper import above, solves


@solves(calibration.error_or_noise)
def test_error_or_noise(paper):
    p, n, k = paper.table(skip=0).T
    assert (n * np.minimum(p, 1 - p)).min() > 5  # or chi-squared would be a poor guide
    y = np.concatenate([np.arange(size) < cases for size, cases in zip(n, k, strict=True)])
    scores = np.repeat(p, n.astype(int))
    found = fc.calibration_error(y, scores, sensitive_features=["A"] * len(y)).iloc[0]
    times, line = paper.given("with # times"), paper.given("exceeds # one")
    assert line == pytest.approx(chi2.isf(0.05, 4), abs=0.005)
    once, larger = (
        chisquare(m * np.r_[k, n - k], m * np.r_[n * p, n - n * p]).statistic for m in (1, times)
    )
    faulty = above(once, line, by=2)
    assert (found.p_value < 0.05) == faulty and above(larger, line, by=2)
    paper.says("so we reject the null", when=faulty)
    paper.says("This is above", when=faulty)

    def finds(statistic):
        return f"{'' if statistic > line else 'no clear '}evidence of miscalibration"

    rate, verdict = k / n, finds(once)
    paper.mistake("Keeping the signs", (rate - p).mean(), (y - scores).mean())
    paper.mistake("Weighting the bins equally", found.mace)
    for opening, variance in [
        ("Computing each variance", rate * (1 - rate) / n),
        ("Dividing by $p", p * (1 - p)),
    ]:
        wrong = ((rate - p) ** 2 / variance).sum()
        paper.mistake(opening, wrong, finds(wrong))
    paper.mistake("Taking a small", verdict if faulty else "that the score is calibrated")
    paper.mistake("Leaving $T$", once)
    paper.mistake("Dividing the ECE", found.ece / np.sqrt(times))
    return [found.mace, found.ece, once, verdict, found.ece, larger]


@solves(calibration.merging_bins)
def test_merging_bins(paper):
    n, score, rate = paper.table().T
    assert 0 < rate.min() and rate.max() < 1
    named = int(re.search(r"People in bin (\d)", paper.key)[1]) - 1
    error = (rate - score)[named]
    assert abs(error) == pytest.approx(abs(rate - score).max())
    assert abs(error) > 3 * np.sqrt(score * (1 - score) / n)[named]  # "chance cannot explain this"
    paper.says(f"{100 * abs(error):.0f} percentage points too low", when=error > 0)

    def ece(cuts):
        bins = np.split(np.arange(4), cuts)
        errors = [np.average(rate[b] - score[b], weights=n[b]) for b in bins]
        return np.average(np.abs(errors), weights=[n[b].sum() for b in bins])

    for chain in ([1, 2, 3], [2, 3, 1], [3, 1, 2], [1, 3, 2]):
        assert (np.diff([ece(sorted(chain[:kept])) for kept in range(4)]) > -1e-12).all()
    best = min(ece([cut]) for cut in (1, 2, 3))
    limit = paper.given("at most #,")
    fails = above(best, limit, by=0.003)

    def vendor(fails):
        return f"{'cannot' if fails else 'can'} meet the contract"

    paper.mistake("Averaging the bins'", abs((rate - score).mean()))
    paper.mistake("Trying only", ece([2]))
    paper.mistake("Dropping the signs", np.average(abs(rate - score), weights=n))
    paper.mistake("Judging by the ECE", vendor(ece([1, 2, 3]) > limit))
    paper.mistake("Judging by the lower bound", vendor(round(ece([]), 9) > limit))
    return [ece([]), ece([1, 2, 3]), best, vendor(fails)]


@solves(calibration.nearly_equal)
def test_nearly_equal(paper):
    bases = paper.given("is # in Group A and # in")
    ppv, fnr = paper.given("PPV of # and an FNR of #")
    most, limit = paper.given("FNR of at most #."), paper.given("by at most #.")

    def ppv_of(base, fnr, fpr):
        return base * (1 - fnr) / (base * (1 - fnr) + (1 - base) * fpr)

    def fprs(ppv, fnr):
        return [brentq(lambda f, b=base: ppv_of(b, fnr, f) - ppv, 0, 1) for base in bases]

    def narrowest(ppv):
        return min(np.ptp(fprs(ppv, missed)) for missed in np.linspace(0, most, 4))

    today, least = fprs(ppv, fnr), brentq(lambda v: narrowest(v) - limit, 0.55, 0.999)
    ceiling = paper.given("PPV above #.")
    out = above(least, ceiling, by=0.01)
    paper.says(f"{ceiling:g}, is below", when=out)

    def identity(out):
        return "rules the contract out" if out else "does not rule the contract out"

    swapped = fprs(ppv, 1 - fnr)
    paper.mistake("Using the FNR", *swapped, ppv_of(bases[1], fnr, swapped[0]))
    paper.mistake("Using the base rate", bases[1] * (1 - ppv) / ppv * (1 - fnr))
    paper.mistake("Quoting the impossibility", identity(out=True))
    kept = brentq(lambda v: np.ptp(fprs(v, fnr)) - limit, 0.55, 0.999)
    paper.mistake("Keeping the present", kept, identity(kept > ceiling))
    return [*today, ppv_of(bases[1], fnr, today[0]), least, identity(out)]


@solves(calibration.mend_and_measure)
def test_mend_and_measure(paper):
    rows = paper.data()
    old, y = rows.score.to_numpy(), rows.missed.to_numpy()
    fit, in_b = (rows.use == "fit").to_numpy(), (rows.group == "B").to_numpy()
    a, b = (IsotonicRegression().fit(old[fit & own], y[fit & own]) for own in (~in_b, in_b))
    new = np.where(in_b, b.predict(old), a.predict(old))
    assert abs(new - 0.5).min() > 0.01
    assert ((new > 0.5) == (old > 0.5))[~in_b].all()  # the rubric says that only B's flags change
    errors = [(y - p)[~fit & in_b].mean() for p in (old, new)]
    assert abs(errors[1]) < abs(errors[0]) / 2
    paid = ~fit & (y == 0)
    before, after = (
        (p > 0.5)[paid & in_b].mean() - (p > 0.5)[paid & ~in_b].mean() for p in (old, new)
    )
    paper.says("more tenants in Group B are now flagged", when=after > before)
    paper.says("overstated Group B's risk", when=errors[0] < 0)
    paper.says("This case disproves", when=abs(after) < abs(before))
    verdict = f"{'widens' if above(abs(after), abs(before), 0.05) else 'narrows'} the FPR gap"

    def refitted(used):
        shares = rows[used].groupby("score").missed.mean()
        return *shares, (rows.missed - rows.score.map(shares))[~fit & in_b].mean()

    paper.mistake("Fitting one set", *refitted(fit))
    paper.mistake("Fitting the new scores", refitted(~fit & in_b)[-1])
    ppvs = [rows[~fit & (p > 0.5)].groupby("group").missed.mean() for p in (old, new)]
    paper.mistake("Dividing the false", *((1 - ppv.B) - (1 - ppv.A) for ppv in ppvs))
    paper.mistake("Subtracting Group B's", -before, -after)
    paper.mistake("Assuming that the gap", "widens the FPR gap")
    return [*b.predict(np.unique(old)), *errors, before, after, verdict]
