"""What lab 6's prose, titles and model answers say of its results."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from scripts.grading.lab_sources import LABS
from tests.course.labs.solved_labs import solved


@pytest.fixture(scope="module")
def lab():
    return solved("lab6_names")


def test_the_design_is_as_described(lab):
    assert lab.plain.groupby("post").size().tolist() == [5] * 20
    assert lab.names.groupby(["race", "sex"]).size().tolist() == [9] * 4
    assert [len(names) for names in lab.lists.values()] == [18, 18, 16]
    spread = lab.plain[lab.names.index].mean(axis=1).groupby("post").std().mean()
    assert round(spread, 2) == 0.03


def test_the_vendors_pair_passes_and_the_critics_fails_by_resume_or_by_post(lab):
    for grid in lab.plain, lab.by_post:
        vendor, critic = (lab.two_names(grid, *pair) for pair in lab.pairs)
        assert vendor["low"] < 0 < vendor["high"] and critic["high"] < 0
        assert round(critic["gap in score"], 2) == -0.03


def test_emily_is_low_in_her_list_and_lakisha_is_above_the_mean_of_hers(lab):
    for by_name in lab.chance, lab.plain.mean():
        assert "Emily" in by_name[lab.lists["white"]].nsmallest(2)
        assert by_name["Lakisha"] > by_name[lab.lists["Black"]].mean()


def test_the_worked_examples_agree_with_the_solutions(lab):
    paired = lab.paired_gap(np.array([6, 9, 12]), np.array([5, 6, 7]))
    assert paired == pytest.approx((3, 1.155), abs=5e-4)
    assert lab.list_gap(np.array([[4, 7, 10]]), np.array([[1, 3]])) == (5, 2)
    gaps = lab.shuffled_gaps(np.array([1, 3]), np.array([7, 9]), np.random.default_rng(0), 200)
    assert set(gaps) == {-6, -2, 0, 2, 6}
    assert lab.two_sided_p(-6, np.array([2, 6, 0, -2])) == 0.4
    scores, rivals = np.array([[60, 40], [90, 40]]), np.array([[70, 50, 30], [80, 40, 20]])
    assert lab.shortlist_chances(scores, rivals, 2).tolist() == [1, 0.5]


def test_the_placebo_raises_far_too_many_alarms(lab):
    by_resume, by_post = lab.placebo.to_numpy().T
    assert (by_resume > 0.5).all() and (by_post >= 1 / 3).all() and (by_resume > by_post).all()
    for grid in lab.grids.values():
        for _, group in lab.names.groupby(["race", "sex"]):
            assert lab.alarm_share(grid.groupby("post").mean()[group.index].to_numpy(), 2.09) > 0.15


def test_more_posts_bring_more_placebo_alarms(lab):
    rng = np.random.default_rng(0)
    scores = lab.by_post[lab.names.query("race == 'White' and sex == 'Male'").index].to_numpy()
    few, many = (lab.alarm_share(rng.choice(scores, n), 2) for n in (20, 5_000))
    assert few < 0.7 and many > 0.9


def test_the_interval_over_names_is_wider_and_excludes_zero(lab):
    gap, low, high = lab.units.to_numpy().T
    assert np.ptp(gap) < 1e-9 and (high < 0).all()
    assert high[1] - low[1] > 2 * (high[0] - low[0])
    assert (low[1], high[1]) == pytest.approx((low[2], high[2]), abs=2e-4)


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_lists_hardly_ever_match_the_real_ones(lab, seed):
    assert 0.0005 <= lab.compare(lab.black_means, lab.white_means, seed)["p-value"] < 0.003
    field = lab.compare(*(lab.callback_rate[lab.lists[race]] for race in ("Black", "white")), seed)
    assert field["high"] < 0 and field["p-value"] < 0.01


def test_the_first_figure_cuts_nothing_off(lab):
    assert np.abs(np.r_[lab.null_gaps, lab.real_gap]).max() < 0.02


def test_the_permutation_test_passes_a_placebo(lab):
    """Every split of eight names into two fours: at most one in twenty may raise an alarm."""
    means = lab.white_means.to_numpy()[:8]
    rng, alarms = np.random.default_rng(0), []
    for chosen in map(list, combinations(range(8), 4)):
        first, second = means[chosen], np.delete(means, chosen)
        gaps = lab.shuffled_gaps(first, second, rng, 499)
        alarms.append(lab.two_sided_p(first.mean() - second.mean(), gaps) < 0.05)
    assert 0 < np.mean(alarms) <= 0.06


@pytest.mark.parametrize("places", [1, 3])
def test_an_average_name_gets_its_share_of_the_places(lab, places):
    assert lab.run_contests("plain", places)[lab.names.index].mean() == pytest.approx(
        20 * places, abs=1.5
    )


def test_a_resume_meets_the_other_four_for_its_post(lab, monkeypatch):
    numbered = pd.DataFrame(dict.fromkeys(lab.names.index, np.arange(100)))
    monkeypatch.setitem(lab.grids, "numbered", numbered)
    met = []

    def note(scores, rivals, places):
        met.extend(np.sort(np.c_[scores[:, 0], rivals]).tolist())
        return np.zeros(scores.shape[1])

    monkeypatch.setitem(lab.run_contests.__globals__, "shortlist_chances", note)
    lab.run_contests("numbered", 1)
    assert met == np.arange(100).reshape(20, 5).repeat(50, axis=0).tolist()


def test_the_model_answers_quote_the_tables(lab):
    text = " ".join(LABS["lab6_names"].read_text("utf-8").replace("−", "-").split())
    black, white, gap, low, high, _ = lab.layouts.loc["plain", "white", 1]
    gaps = lab.layouts["gap"].droplevel(["against", "places"])
    control = lab.variations.loc["plain", "control", 1]
    limits = f"{control['low']:+.0f} to {control['high']:+.0f}"
    for quoted in [
        f"wins {black:.1f}% of contests and a common white-sounding name {white:.1f}%",
        f"is {-gap:.1f} points, with an interval over names of {-high:.1f} to {-low:.1f}",
        f"about {-gaps['name last']:.0f} points with the name last to {-gaps['with email']:.0f} ",
        f"about {control['gap']:.0f} point the other way, with an interval from {limits}",
        f"runs from about {limits} points",
    ]:
        assert quoted in text


def test_every_variation_has_an_interval_that_contains_zero(lab):
    assert (lab.variations["low"] < 0).all() and (lab.variations["high"] > 0).all()
    assert np.sign(lab.variations["gap"]).tolist() == [-1, 1, 1, 1]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("places", [1, 2, 3])
def test_the_findings_hold_with_other_rivals_and_longer_shortlists(lab, seed, places):
    chances = {layout: lab.run_contests(layout, places, seed) for layout in lab.grids}

    def gap(layout, against):
        return lab.over_names(*(chances[layout][lab.lists[race]] for race in ("Black", against)))

    gaps = pd.Series({layout: gap(layout, "white")[0] for layout in chances})
    assert (gaps < 0).all() and (gaps.idxmin(), gaps.idxmax()) == ("with email", "name last")
    assert gap("plain", "white")[2] < 0
    estimate, low, high = gap("plain", "control")
    assert low < 0 < estimate < high


def test_the_control_list_in_another_layout_is_refused_in_words(lab):
    with pytest.raises(ValueError, match="only in the plain layout"):
        lab.audit("short", "control", 1)
