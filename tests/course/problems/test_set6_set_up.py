from itertools import product

import numpy as np
import pytest
from scipy.optimize import brentq

from course.problems import set_up
from tests.course.problems.printed_paper import above, solves


@solves(set_up.pay_to_find_out)
def test_pay_to_find_out(paper):
    gain, loss, fee = (paper.given(words) for words in ("gains # from", "loses # from", "fee of #"))
    chances, a, b = paper.table(skip=0).T
    payoffs = np.array([[0, 0], [gain, -loss], [gain - fee, -fee]])  # refuse, lend, check

    def worth(p):
        return payoffs @ [p, 1 - p]

    def tpr_gap(choices):
        assert np.diff(np.sort(choices, axis=0), axis=0)[-1].min() > 1
        served = choices.argmax(axis=0) > 0
        return np.average(served, weights=b * chances) - np.average(served, weights=a * chances)

    even, low, high = (
        brentq(lambda p, pair=pair: np.diff(worth(p)[pair])[0], 0, 1)
        for pair in ([0, 1], [0, 2], [1, 2])
    )
    grid = np.linspace(0, 1, 98)[1:-1] + 1e-7
    assert (worth(grid).argmax(axis=0) == np.select([grid < low, grid > high], [0, 1], 2)).all()
    before, after = tpr_gap(worth(chances)[:2]), tpr_gap(worth(chances))
    paper.says("changes sign", when=before * after < 0)
    verdict = f"{'widens' if above(abs(after), abs(before), 0.01) else 'narrows'} the gap"

    paper.mistake("Swapping the gain", brentq(lambda p: loss * p - gain * (1 - p), 0, 1))
    lent = worth(chances)[1] > 0
    paper.mistake("Counting all", np.average(lent, weights=b) - np.average(lent, weights=a))
    fine = np.linspace(0, 1, 20_001)[1:-1]
    for opening, check in ("Charging", [gain - fee, 0]), ("Keeping", [gain - fee, -loss - fee]):
        best = (np.array([*payoffs[:2], check]) @ [fine, 1 - fine]).argmax(axis=0)
        paper.mistake(opening, fine[best != 0].min(), fine[best == 1].min())
    served = worth(chances).argmax(axis=0) == 1
    gap = np.average(served, weights=b * chances) - np.average(served, weights=a * chances)
    effects = {-1: "narrows the gap", 0: "leaves the gap as it was", 1: "widens the gap"}
    paper.mistake("Counting the applicants", gap, effects[np.sign(abs(gap) - abs(before))])
    paper.mistake("Comparing the gaps", effects[np.sign(after - before)])
    return [even, before, low, high, after, verdict]


@solves(set_up.hidden_cases)
def test_hidden_cases(paper):
    (found, missed), well = paper.table()
    reference, most = paper.given("TPR is #."), int(paper.given("at most # of"))

    def gap(picked, passed):
        return (found + picked) / (found + missed + picked + passed) - reference

    picked, passed = np.indices((most + 1, most + 1))
    possible = (picked + passed <= most) & (picked <= well[0]) & (passed <= well[1])
    gaps = gap(picked, passed)[possible]
    samples = np.reshape(paper.given("in # of # who were picked, and in # of #"), (2, 2))
    hidden = well * samples[:, 0] / samples[:, 1]
    assert hidden.sum() < most and gap(0, 0) < 0
    if not above(gaps.max(), 0, by=0.02):
        verdict = "holds wherever the hidden cases are"
    else:
        effect = "reverses" if above(gap(*hidden), 0, by=0.02) else "supports"
        verdict = f"depends on the second label, which {effect} it"
    paper.says("correct its records", when=gap(*hidden) > 0)
    rubric = paper.question.parts[-1].marks[0]
    assert ("bounds establish" in rubric) == (gaps.max() < 0)
    assert ("estimate agrees" in rubric) == (gap(*hidden) < 0)

    at_random = gap(*(most * np.array([found, missed]) / (found + missed)))
    paper.mistake("Saying that hidden", at_random, at_random)
    paper.mistake("Adding the hidden", gap(0, 0) + most / (found + missed))
    paper.mistake("Pooling", gap(*(well * np.divide(*samples.sum(axis=0)))))
    paper.mistake("Counting only", gap(*samples[:, 0]))
    return [gap(0, 0), gaps.min(), gaps.max(), gap(*hidden), verdict]


@solves(set_up.had_she_been_a_man)
def test_had_she_been_a_man(paper):
    on_p, (carried, on_r) = paper.given("P = U_P # A"), paper.given("R = # P + U_R # A")
    for_p, for_r, direct = paper.given("= # P + # R # A")
    assert paper.given("score, $# P + # R + k") == [for_p, for_r]

    def score(u, v, sexes, k=direct):
        projects = u + on_p * sexes[0]
        return for_p * projects + for_r * (carried * projects + v + on_r * sexes[1]) + k * sexes[2]

    file = np.array(paper.given("$P = #$ and $R = #$"))
    u, v = np.linalg.solve([[1, 0], [carried, 1]], file - [on_p, carried * on_p + on_r])
    own, column, path, total = (score(u, v, s) for s in ([1, 1, 1], [1, 1, 0], [1, 0, 0], [0] * 3))
    k = brentq(lambda k: score(u, v, [1] * 3, k) - total, -99, 99)
    assert k > 1 and score(-2, 9, [1] * 3, k) == pytest.approx(score(-2, 9, [0] * 3, k))
    bar = paper.given("a score of #.")
    verdict = {
        (False, True, True): "she was refused through the paths that the firm rejects",
        (False, False, True): "sex decided her case, but only with the paths that the firm accepts",
        (False, False, False): "she would have been refused as a man too",
    }[tuple(above(value, bar, by=0.2) for value in (column, path, total))]
    paper.says("reopen her case", when=path > bar)
    paper.says(f"$$R = {carried:g} U_P + U_R - {-on_r - carried * on_p:g} A.$$", when=True)

    paper.mistake("Setting the background", score(0, 0, [0] * 3))
    paper.mistake("Not passing", for_p * u + for_r * (carried * file[0] + v))
    unmoved = brentq(lambda k: score(u, v, [1, 1, 1], k) - score(u, v, [1, 1, 0], k), -99, 99)
    paper.mistake("Choosing the $k$", unmoved)
    assert own < column < bar
    paper.mistake("Answering from the flip", column, "she would have been refused as a man too")
    return [u, v, own, column, total, k, path, verdict]


@solves(set_up.search_and_confirm)
def test_search_and_confirm(paper):
    rows = paper.data()
    p, residual = rows.score.to_numpy(), (rows.claimed - rows.score).to_numpy()
    search = (rows.use == "search").to_numpy()
    options = [
        [("", True), *((value, (rows[name] == value).to_numpy()) for value in rows[name].unique())]
        for name in ("age", "place", "home")
    ]
    groups = {
        f"({', '.join(filter(None, (a, b, c)))})": one & two & three
        for (a, one), (b, two), (c, three) in product(*options)
        if a or b or c
    }
    paper.says(f"= {len(groups)}.", when=True)

    def measure(members):
        z = residual[members].sum() / np.sqrt(p[members] @ (1 - p[members]))
        return z, residual[members].mean()

    searched = {name: measure(members & search) for name, members in groups.items()}
    sizes = {name: abs(z) for name, (z, _) in searched.items()}
    *_, second, worst = sorted(sizes, key=sizes.get)
    assert sizes[worst] > max(sizes[second] + 0.1, 2.2)
    first, fresh = (measure(groups[worst] & use) for use in (search, ~search))
    real = above(abs(fresh[0]), 1.96, by=0.4)
    assert first[0] * fresh[0] > 0 or not real
    paper.says("too low for this subgroup", when=real and fresh[1] > 0)
    paper.says("happens to be larger", when=abs(fresh[1]) > abs(first[1]))

    for opening, name in {
        "Searching only": max((name for name in groups if name.count(",") == 2), key=sizes.get),
        "Ranking": max(groups, key=lambda name: abs(searched[name][1])),
        "Taking the highest": max(groups, key=searched.get),
    }.items():
        paper.mistake(opening, name, *searched[name])
    whole = max(groups, key=lambda name: abs(measure(groups[name])[0]))
    paper.mistake("Searching the whole", whole, *measure(groups[whole]))
    again = [measure(members & ~search) for members in groups.values()]
    paper.mistake("Searching again", *max(again, key=lambda found: abs(found[0])))
    pooled = measure(groups[worst])
    paper.mistake("Using the subgroup's", *pooled)
    paper.mistake("Judging", f"the fault is {'' if abs(pooled[0]) > 1.96 else 'not '}confirmed")
    return [worst, *first, *fresh, f"the fault is {'' if real else 'not '}confirmed"]
