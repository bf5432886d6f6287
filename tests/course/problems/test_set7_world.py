import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq
from statsmodels.stats.proportion import proportions_ztest

import faircode as fc
from course.problems import pages, seeds, world
from course.problems.questions import pose
from tests.course.problems.printed_paper import Paper, above, numbers, solves


@solves(world.count_the_names)
def test_count_the_names(paper):
    rows, point = paper.data(), paper.given("reaches # standard")
    means = rows.groupby(["list", "name"]).score.mean()
    names = paper.given("are # names")
    assert rows.name.nunique() == len(means) == 3 * names
    assert point == pytest.approx(stats.t.isf(0.025, 2 * names - 2), abs=0.005)
    a, b, control = (rows.score[rows["list"] == kind].to_numpy() for kind in ("A", "B", "control"))
    naive = stats.ttest_ind(b, a, equal_var=False)
    assert naive.statistic < -2  # or the reporter would have no story
    clustered = fc.mean_gaps(
        rows.score, sensitive_features=rows["list"], reference="B", clusters=rows.name
    )
    errors, limits, narrow, clear = [], [], [], []
    for kind in ("A", "control"):
        gap = -clustered.estimate[kind]
        t = stats.ttest_ind(
            means["B"].to_numpy(), means[kind].to_numpy(), equal_var=False
        ).statistic
        errors.append(gap / t)
        limits += [gap - point * gap / t, gap + point * gap / t]
        small = np.sqrt((means["B"].var() + means[kind].var()) / len(b))
        narrow.append([small, gap - point * small, gap + point * small])
        clear.append(above(abs(t), point, by=0.4))
        assert clear[-1] == (clustered.low[kind] > 0)
    verdicts = {
        (False, False): "no gap is shown",
        (True, False): "there is a gap, but rare names may explain it",
        (True, True): "there is a gap, even against rare names",
    }

    merged = np.r_[a, control]
    paper.mistake("Including", b.mean() - merged.mean(), np.hypot(stats.sem(b), stats.sem(merged)))
    paper.mistake("Dividing the variance", *narrow[0], *narrow[1][1:])
    paper.mistake("Computing", np.hypot(*(means[kind].sem(ddof=0) for kind in "AB")))
    by_resume = (stats.ttest_ind(b, other, equal_var=False).statistic for other in (a, control))
    paper.mistake("Making the résumé", verdicts[tuple(t < -point for t in by_resume)])
    gap = b.mean() - a.mean()
    return [gap, gap / naive.statistic, errors[0], *limits, verdicts[tuple(clear)]]


@solves(world.a_year_later)
def test_a_year_later(paper):
    shares, chances = paper.table().T
    assert shares.min() > 0 and shares.sum() == pytest.approx(1)
    up, down = paper.given("adds # points"), paper.given("takes away #.")
    people = np.repeat(chances, np.rint(100 * shares).astype(int))  # a hundred, best first
    curve = np.r_[0, np.cumsum(people * (up + down) - down)] / 100
    wanted = sum(above(p, paper.given("of repaying of #."), by=0.01) for p in people)
    loans = round(100 * paper.given("selection rate of # for"))
    profit, parity = curve[wanted], curve[loans]
    helps = "raises the mean score by more than maximum profit does"
    if above(parity, profit, by=0.4):
        verdict = helps
    elif above(parity, 0, by=0.4):
        verdict = "raises the mean score, but by less than maximum profit does"
    else:
        verdict = "lowers the group's mean score"
    changes = chances * (up + down) - down
    assert [above(change, 0, by=1) for change in changes] == [True, True, False, False]
    paper.says("This is active harm", when=parity < 0)
    paper.says("This is relative harm", when=0 < parity < profit)
    harm = "active" if parity < 0 else "relative" if parity < profit else "neither"
    assert f"causes {harm}" in paper.question.parts[-1].marks[0]

    paper.mistake("Stopping at", wanted / 100)
    paper.mistake("Lending to the whole", curve[np.sum(people >= people[loans - 1])])
    paper.mistake("Averaging", np.mean(people[:loans] * (up + down) - down))
    assert loans > wanted
    paper.mistake("Assuming that more loans", helps)
    return [*changes, curve.argmax() / 100, profit, parity, verdict]


@solves(world.price_of_exploring)
def test_price_of_exploring(paper):
    n, most = paper.given("$N = #$"), paper.given("at most #.")
    target, cost, budget = map(paper.given, ("below #,", "lender # on", "for them is #."))
    good = round(n * most)

    def plan(repayers, deviation):
        q = brentq(lambda q: stats.binom.std(repayers, q) / (n * q) - deviation, 1e-6, 1, xtol=1e-9)
        return q, q * n * cost, f"the budget is {'' if budget > q * n * cost else 'not '}enough"

    least, bill, verdict = plan(good, target)
    estimates = np.random.default_rng(0).binomial(good, least, 20_000) / least / n
    assert estimates.mean() == pytest.approx(most, abs=0.002)
    assert estimates.var() == pytest.approx(most * (1 - least) / (n * least), rel=0.05)
    assert abs(budget - bill) > bill / 20

    paper.mistake("Taking one half", *plan(round(n / 2), target))
    paper.mistake("Using the limit", *plan(good, np.sqrt(target)))
    paper.mistake("Dropping", brentq(lambda q: most / (n * q) - target**2, 1e-6, 9))
    return [least, bill, verdict]


def exploring(typed_seed):
    """Question 7.3, and the page of the key that holds it."""
    seed = seeds.read(typed_seed)
    question = pose(world.price_of_exploring, seed)
    return Paper(question), pages.key(world.SET, [question], "label", seed)


def test_one_half_is_not_listed_as_an_error_when_it_is_the_worst_case():
    paper, key = exploring("daf6-40a6-5889-463a-4c32-d034-eeb8-6328")
    given = "$N = #$", "at most #.", "below #,", "lender # on", "for them is #."
    assert [paper.given(words) for words in given] == [5300, 0.5, 0.035, 140, 67000]
    assert [answer.shown for answer in paper.answers] == ["0.072", "53057", "the budget is enough"]
    assert "Taking one half" not in key
    assert "without squaring it. This gives" in key


def test_one_half_is_listed_as_an_error_when_the_worst_case_is_higher():
    paper, key = exploring("a")
    assert paper.given("at most #.") > 0.55
    assert "Taking one half as the worst case, as for an ordinary share. This gives" in key


@solves(world.ratios_and_alternatives)
def test_ratios_and_alternatives(paper):
    n, chosen = paper.table().T.astype(int)
    selected = np.concatenate([np.arange(size) < yes for size, yes in zip(n, chosen, strict=True)])
    groups = np.repeat(np.array([*"ABCD", None]), n)
    ratios = fc.impact_ratios(selected, sensitive_features=groups).ratio
    z, _ = proportions_ztest(chosen[1::-1], n[1::-1])
    verdict = {
        (False, True): "under four-fifths, and significant",
        (False, False): "under four-fifths, but not significant",
        (True, True): "above four-fifths, but significant",
    }[above(ratios["B"], 0.8, by=0.01), above(abs(z), 1.96, by=0.2)]
    paper.says("passes the four-fifths rule", when=ratios["B"] > 0.8)
    paper.says("the gap is significant", when=abs(z) > 1.96)
    (_, accuracy, _), *models = (
        [row[0].strip(), *numbers(" ".join(row[1:]))] for row in paper.cells(1)
    )
    equal = [model for model in models if not above(accuracy - model[1], 0.5, by=0.05)]
    best = max(equal, key=lambda model: model[2])
    paper.says("consider adopting", when=above(*best[3:], by=0.005))

    def report(model):
        name, *_, gain, margin = model
        result = "holds up" if gain > margin else "is not confirmed"
        return f"model {name}", f"{result} on the test set"

    paper.mistake("Making Group D", ratios["B"] / ratios["D"])
    paper.mistake("Assuming that an impact", min(ratios["D"], 1))
    paper.mistake("Subtracting", proportions_ztest(chosen[:2], n[:2])[0])
    side, negation = ("under", "") if ratios["B"] < 0.8 else ("above", "not ")
    paper.mistake("Calling the gap", f"{side} four-fifths, and {negation}significant")
    paper.mistake("Choosing between", *report(max(equal, key=lambda model: (model[3], model[2]))))
    paper.mistake("Ignoring", *report(max(models, key=lambda model: model[2])))
    return [*ratios[list("BCD")], z, verdict, *report(best)]
