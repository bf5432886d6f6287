"""What lab 2 says of its results."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.course.labs.solved_labs import solved


@pytest.fixture(scope="module")
def lab():
    return solved("lab2_counterfactuals")


def test_the_examples_by_hand_agree_with_the_solutions(lab):
    two = pd.DataFrame({"record": [1, 3], "north": [0, 1]})
    effect = lab.effect_of(lambda rows: 0.2 + 0.1 * rows.record * rows.north, two, "north")
    assert effect == pytest.approx(0.2)

    three = pd.DataFrame({"record": [0, 1, 3], "group": [1, 0, 1]})
    case = (lambda rows: 0.2 + 0.1 * rows.record + 0.3 * rows.group), three, lab.groups
    table = [[0.2, 0.5], [0.3, 0.6], [0.5, 0.8]]
    np.testing.assert_allclose(lab.counterfactual_table(*case), table)
    assert lab.averaged(*case, [0.6, 0.4])[0] == pytest.approx(0.32)

    row = np.arange(100)
    before, after = row < 5, row >= 75
    assert lab.change_interval(before, after) == pytest.approx((0.10, 0.30), abs=0.005)


def test_only_the_unaware_model_relies_on_the_proxy(lab):
    errors = lab.effects - lab.effects.loc["true risk"]
    assert errors.loc["aware"].abs().max() < 0.02
    north, group = lab.effects.loc["unaware"]
    assert north > 0.1 and group == 0

    unaware, averaged = lab.towns["unaware"], lab.towns["averaged"]
    assert abs(averaged.mean()) < 3 * averaged.sem()
    assert 0.3 < np.mean(averaged > 0) < 0.7 and unaware.min() > 0
    assert lab.towns.min().min() > -0.15 and lab.towns.max().max() < 0.285  # inside the figure


def test_larger_towns_shrink_the_sampling_error_and_not_the_bias(lab):
    rng = np.random.default_rng(2)
    large = pd.DataFrame([lab.effects_of_north(10_000, rng) for _ in range(20)])
    assert (large.std() < lab.towns.std() / 2).all()
    assert large["averaged"].abs().mean() < lab.towns["averaged"].abs().mean() / 2
    assert large["unaware"].mean() == pytest.approx(lab.towns["unaware"].mean(), abs=0.015)


def test_averaging_leaves_a_gap_in_the_town(lab):
    weights = lab.population_weights(lab.town, lab.groups)
    scores = lab.averaged(lab.aware, lab.town, lab.groups, weights)
    assert scores[lab.town.group == 1].mean() > scores[lab.town.group == 0].mean() + 0.05


def test_why_the_two_methods_agree_on_the_real_records(lab):
    np.testing.assert_allclose(lab.by_hand, lab.scores["pop_wts"])
    np.testing.assert_allclose(lab.by_hand, lab.after_flip)
    black, female = (lab.effect_of(lab.aware_score, lab.test, c) for c in lab.protected)
    assert 0 < black < 0.02 and female < -3 * black
    others, sex = lab.train[lab.features], lab.train["female"]
    guess = LogisticRegression(max_iter=1000).fit(others, sex).decision_function(others)
    assert roc_auc_score(sex, guess) < 0.65

    _, unaware, averaged, uniform = (row for _, row in lab.results.iterrows())
    assert (unaware - averaged).abs().max() < 0.01
    assert sex.mean() < 0.25 and (lab.scores["unif_wts"] < lab.scores["pop_wts"]).all()
    assert (uniform < averaged)[list(lab.members)].all()


def test_most_of_the_race_gap_remains_through_priors_and_age(lab):
    aware, _, averaged, _ = lab.results["race gap"]
    assert averaged > 0.7 * aware and lab.results["low"].min() > 0.15
    quoted = [aware, *lab.results.loc["averaged, population weights", ["race gap", "low", "high"]]]
    assert quoted == pytest.approx([0.29, 0.23, 0.18, 0.29], abs=0.006)

    def gap_in_mean_score(rows):
        scores = lab.averaged(lab.aware_score, rows, lab.combinations, lab.weights)
        return scores[lab.black].mean() - scores[~lab.black].mean()

    levelled = lab.test.assign(**lab.test[["priors_count", "age"]].mean())
    assert gap_in_mean_score(levelled) < gap_in_mean_score(lab.test) / 4


def test_who_gains_and_who_loses(lab):
    aware, _, averaged, _ = lab.results["women"]
    quoted = [aware, averaged, *lab.moves.loc["women", ["net change, low", "net change, high"]]]
    assert quoted == pytest.approx([0.14, 0.31, 0.12, 0.22], abs=0.006)
    happens = lab.moves[["newly flagged", "no longer flagged"]] > 0
    assert happens.loc[["Black", "white"]].all(axis=None)
    assert list(happens.loc["women"]) == [True, False] and list(happens.loc["men"]) == [False, True]
    assert lab.moves.loc["women", "net change, low"] > 0.1
    assert lab.moves.loc["men", "net change, high"] < 0

    women, men = lab.by_sex.loc["women"], lab.by_sex.loc["men"]
    assert (lab.by_sex["unadj_pred"] - lab.by_sex["estimate"]).abs().max() < 0.02
    assert 0 < men["unadj_pred"] - men["pop_wts"] < 0.02
    assert women["estimate"] < women["pop_wts"] < men["estimate"]
    assert women["pop_wts"] == pytest.approx(women["high"], abs=0.01)
