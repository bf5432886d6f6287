import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import dcg_score

import faircode as fc
from course.problems import in_depth
from tests.course.problems.printed_paper import above, papers, solves


def test_each_chapter_has_half_of_the_marks_so_the_halves_can_be_set_apart():
    questions = in_depth.SET.questions("test")
    assert [question.chapter for question in questions] == [17, 17, 18, 18]
    assert sum(q.marks for q in questions[:2]) == sum(q.marks for q in questions[2:]) == 15


@solves(in_depth.three_teams)
def test_three_teams(paper):
    cells = paper.table().astype(int).reshape(6, 2)
    offer = np.concatenate([100.0 * (np.arange(n) < yes) for n, yes in cells])
    in_a, team = np.repeat([1, 0] * 3, cells[:, 0]), np.repeat([0, 0, 1, 1, 2, 2], cells[:, 0])

    def gap(rows):
        return offer[rows & (in_a == 1)].mean() - offer[rows & (in_a == 0)].mean()

    raw, gaps = gap(team >= 0), [gap(team == k) for k in range(3)]
    adjusted = fc.mean_gaps(offer, sensitive_features=in_a, reference=0, within=team).estimate[1]
    # The claim in the proof.
    assert sm.OLS(offer, np.c_[in_a, np.eye(3)[team]]).fit().params[0] == pytest.approx(adjusted)
    paper.mistake("Giving the three", np.mean(gaps))
    paper.mistake("Weighting each team", np.mean(np.take(gaps, team)))
    # As the key says, Group A is sent to the teams that make more offers.
    team_rate = np.take([offer[team == k].mean() for k in range(3)], team)
    assert team_rate[in_a == 1].mean() > team_rate[in_a == 0].mean()
    if not above(adjusted, 0, by=1):
        return [raw, adjusted, "reverses the gap"]
    verb = "leaves" if above(adjusted, raw / 2, by=1) else "removes"
    return [raw, adjusted, f"{verb} more than half of the gap"]


@solves(in_depth.searches_at_the_border)
def test_searches_at_the_border(paper):
    chances, *counts = paper.table(skip=0).T
    lines = paper.given("threshold is # for Group A and # for")
    groups = [np.repeat(chances, count.astype(int)) for count in counts]
    searched = [group[group >= line] for group, line in zip(groups, lines, strict=True)]
    rates = np.array([len(s) / len(group) for s, group in zip(searched, groups, strict=True)])
    hit = np.array([s.mean() for s in searched])
    paper.mistake("Dividing the hits", *(hit * rates))
    paper.mistake("Averaging the chances", *(np.unique(s).mean() for s in searched))

    p, gap = paper.given("there is #."), paper.given("lower by #,")

    def needed(times, errors):
        sizes = np.arange(1, 10_000)
        variance = stats.binom.var(times * sizes, p) / (times * sizes) ** 2
        variance += stats.binom.var(sizes, p - gap) / sizes**2
        return sizes[gap >= errors * np.sqrt(variance)][0]

    times = int(paper.given("makes # searches"))
    n = needed(times, 2.8)
    paper.mistake("Using 1.96", needed(times, 1.96))
    paper.mistake("Treating the two", needed(1, 2.8))
    rng = np.random.default_rng(0)
    a, b = rng.binomial(times * n, p, 4000) / (times * n), rng.binomial(n, p - gap, 4000) / n
    found = a - b > 1.96 * np.sqrt(a * (1 - a) / (times * n) + b * (1 - b) / n)
    assert found.mean() == pytest.approx(0.8, abs=0.03)

    alarm = above(hit[0] - hit[1], paper.given("by more than #."), by=0.01)
    double = any(lines[1] <= chance < lines[0] for chance in chances)
    paper.says("reports a double standard", when=alarm)
    at_top = [np.mean(s[s >= lines[0]] == chances[-1]) for s in searched]
    if alarm != double:  # the key explains each failure by the share at the highest chance
        assert (at_top[1] > at_top[0]) == double
    verdict = {
        (True, True): "finds a real double standard",
        (False, True): "misses a double standard",
        (True, False): "raises a false alarm",
    }[alarm, double]
    return [*rates, *hit, n, verdict]


@solves(in_depth.an_audit_with_a_plan)
def test_an_audit_with_a_plan(paper):
    rows, point = paper.data(), paper.given("reach # standard")
    tolerance = paper.given("tolerance of # percentage")
    assert rows.score.between(0, 1).all()
    assert rows.decision.nunique() == paper.given("are # kinds")
    assert point == pytest.approx(stats.t.isf(0.025, rows.decision.nunique() - 1), abs=0.005)
    rows["score"] *= 100

    def interval(values):
        return values.mean() + point * stats.sem(values.to_numpy()) * np.array([-1, 1])

    def verdict(low, high):
        if max(-low, high) < tolerance:
            return "no gap that matters"
        return "gap" if low * high > 0 else "inconclusive"

    facts = rows.groupby(["facts", "decision"]).score.mean()
    rises = facts["strong"] - facts["weak"]
    assert above(interval(rises)[0], tolerance, by=1)
    paper.mistake("Using the standard deviation", rises.mean() - point * rises.std())

    twins = rows.pivot(index=["decision", "wording", "facts"], columns="attribute", values="score")
    age, placebo = twins.older - twins.younger, (twins.tea - twins.coffee).mean()
    low, high = interval(age.groupby("decision").mean())
    two = rows[rows.attribute.isin(["older", "younger"])]
    clustered = fc.mean_gaps(
        two.score, sensitive_features=two.attribute, reference="younger", clusters=two.decision
    ).loc["older"]
    assert [clustered.low, clustered.high] == pytest.approx([low, high], abs=0.01)
    paper.mistake("Taking each pair", *interval(age), verdict(*interval(age)))
    paper.mistake('Saying "gap"', "gap" if low * high > 0 else "no gap that matters")

    by_wording = age.groupby("wording").mean()
    wording, shown = paper.given("wording # alone gives a gap by age of # points")
    assert wording == by_wording.abs().idxmax()
    assert shown == pytest.approx(by_wording[wording], abs=0.0051)
    size = "larger" if above(abs(placebo), abs(clustered.estimate), by=0.3) else "smaller"
    control = [rises.mean(), interval(rises)[0]]
    return [*control, clustered.estimate, low, high, verdict(low, high), placebo, size]


@solves(in_depth.first_on_the_list)
def test_first_on_the_list(paper):
    lists, tops = paper.table().T
    totals = np.array([tops.sum(), (lists - tops).sum()])
    chi = stats.chisquare(totals).statistic
    assert above(chi, paper.given("above # is"), by=5) and totals[0] > totals[1]
    g, b = np.linalg.solve([[1, 1], [1, -1]], tops / lists - 0.5)
    assert b > 0.1
    q = paper.given("a share # of them")
    on_top = np.average(tops / lists, weights=[q, 1 - q])
    exposure_a, exposure_b = (
        dcg_score([who, who], [[1, 0], [0, 1]], sample_weight=[on_top, 1 - on_top])
        for who in ([1, 0], [0, 1])
    )
    paper.says("so Group A would get more", when=exposure_a > exposure_b)
    paper.mistake("Adding up only", (totals[0] - totals.mean()) ** 2 / totals.mean())
    paper.mistake("Estimating $g$", totals[0] / totals.sum() - 0.5)
    paper.mistake("Giving no exposure", 1 / on_top - 1)
    paper.mistake("Judging by the totals", f"favours Group {'AB'[totals.argmax()]}")
    matters = above(abs(g), paper.given("within # of zero"), by=0.01)
    favoured = f"Group {'A' if g > 0 else 'B'}" if matters else "neither group"
    return [chi, g, b, exposure_b / exposure_a, f"favours {favoured}"]


@pytest.mark.parametrize("q", [0.1, 0.5, 0.8])
def test_only_a_balanced_order_cancels_position_bias(q):
    rng = np.random.default_rng(0)
    for paper in papers(in_depth.first_on_the_list)[:10]:
        lists, tops = paper.table().T
        g, b = (answer.value for answer in paper.answers[1:3])
        chance = rng.choice(tops / lists, 100_000, p=[q, 1 - q])
        on_top = np.mean(rng.random(len(chance)) < chance)
        assert on_top == pytest.approx(0.5 + g + (2 * q - 1) * b, abs=0.006)
        assert (abs(on_top - 0.5 - g) < 0.006) == (q == 0.5)
