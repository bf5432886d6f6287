"""What lab 3's prose, titles and model answers say of its results."""

import numpy as np
import pytest

from tests.course.labs.solved_labs import solved

VENDORS, RECALIBRATED, EQUAL = "A. vendor's score", "B. recalibrated", "C. equal opportunity"


@pytest.fixture(scope="module")
def lab():
    return solved("lab3_calibration")


def test_the_worked_examples_agree_with_the_solutions(lab):
    bins = lab.reliability(np.array([0, 1, 1]), np.array([0.2, 0.4, 0.8]), 2)
    np.testing.assert_allclose(bins, [[2, 1], [0.3, 0.8], [0.5, 1]])
    y, p = np.repeat([1, 0, 1, 0], [15, 15, 3, 7]), np.repeat([0.3, 0.8], [30, 10])
    assert lab.ece(y, p, 2) == pytest.approx(0.275)
    floor = lab.noise_floor(np.array([0.3]), np.random.default_rng(0), 2000)
    assert floor == pytest.approx(0.42, abs=0.015)
    assert lab.shifted(np.array([0.05, 0.5, 0.95]), -1).round(2).tolist() == [0.02, 0.27, 0.87]
    shift = lab.fit_shift(np.repeat([1, 0], [27, 73]), np.full(100, 0.5))
    assert shift == pytest.approx(-1, abs=0.01)
    y, offered = (np.repeat(kinds, [3, 1, 2, 8]) for kinds in ([1, 1, 0, 0], [True, False] * 2))
    assert lab.error_rates(y, offered) == pytest.approx((2 / 10, 1 / 4, 3 / 5))
    assert lab.threshold_for(np.ones(4), np.array([0.1, 0.3, 0.7, 0.9]), 0.5) == pytest.approx(0.5)


def test_the_score_is_right_for_everyone_except_at_the_top(lab):
    too_high = lab.mean_score - lab.share
    assert len(too_high) == 10 and np.abs(too_high[:8]).max() < 0.025
    assert too_high[-2] > 0.05 and too_high[-1] > 0.2
    assert lab.people[-2:].sum() < 0.02 * lab.people.sum()
    error, floor = lab.by_sex.loc["Everyone"]
    assert error == pytest.approx(floor, rel=0.2)


def test_the_score_is_too_high_for_women_and_too_low_for_men(lab):
    assert lab.earners["mean"].round(2).tolist() == [0.12, 0.30]
    assert lab.errors["ece"].round(3).tolist() == [0.070, 0.039]
    sexes = lab.by_sex.drop("Everyone")
    np.testing.assert_allclose(sexes["ECE"], lab.errors["ece"])
    assert (sexes["ECE"] > 4 * lab.by_sex.loc["Everyone", "ECE"]).all()
    assert (sexes["ECE"] > 3 * sexes["noise floor"]).all()
    assert (sexes["noise floor"].round(2) == 0.01).all()
    too_high = (lab.curves["predicted"] > lab.curves["observed"]).groupby("group").mean()
    assert too_high["Female"] == 1 and too_high["Male"] < 0.3
    observed = lab.curves["observed"].unstack("group")
    assert (observed["Female"] < observed["Male"]).mean() > 0.7


def test_the_groups_by_race_are_as_the_model_answer_says(lab):
    race = lab.by_race
    np.testing.assert_allclose(race["your floor"], race["ece_noise_floor"], rtol=0.1)
    assert race.sort_values("n")["your floor"].is_monotonic_decreasing
    above_floor = race["ece"] / race["ece_noise_floor"]
    assert above_floor.idxmax() == "Black" and 1.7 < above_floor["Black"] < 2
    assert 0.05 < race.loc["Black", "p_value"] < 0.1
    smallest = race.nsmallest(2, "n")
    assert set(smallest.index) == set(race.nlargest(2, "ece").index)
    assert (smallest["p_value"] > 0.05).all()
    assert race["n"].idxmax() == race["ece"].idxmin() == race["p_value"].idxmin() == "White"
    bins = lab.fc.calibration_table(lab.y_test, lab.score_test, sensitive_features=lab.race_test)
    white = bins.loc["White"]
    assert white["predicted"].iloc[-1] > white["high"].iloc[-1] + 0.05 and white["n"].iloc[-1] < 50
    assert (white["predicted"] - white["observed"]).abs().median() < 0.02


def test_recalibration_removes_most_of_the_error(lab):
    for method in ("your shift", "Platt scaling"):
        assert (lab.compared.loc[method, "ece"] < lab.errors["ece"] / 3).all()
    assert (lab.compared.loc["your shift", "p_value"] < 0.05).all()
    assert (lab.compared.loc["Platt scaling", "p_value"] < 0.05).sum() == 1
    assert lab.shifts["Female"] < 0 < lab.shifts["Male"]
    assert len(lab.compared.query("ece < ece_noise_floor and p_value < 0.05")) > 0


def test_only_policy_c_makes_ruth_an_offer(lab):
    def recalibrated(score, sex):
        return lab.calibrator.predict_proba([score], sensitive_features=[sex])[0, 1]

    for sex, needed in {"Female": 0.81, "Male": 0.42}.items():
        assert recalibrated(needed - 0.005, sex) < 0.5 < recalibrated(needed + 0.005, sex)
    assert recalibrated(0.45, "Female") < 0.5 < recalibrated(0.45, "Male")
    assert lab.thresholds["Female"] < 0.45


def test_what_each_policy_does_to_the_offers(lab):
    assert lab.thresholds["Female"] < lab.thresholds["Male"] < 0.5
    rates = lab.rates.sort_index()
    quoted = {
        (RECALIBRATED, "fnr", "Female"): [97, 95, 98],
        (EQUAL, "fnr", "Female"): [45, 40, 50],
        (EQUAL, "fnr", "Male"): [49, 47, 51],
        (EQUAL, "ppv", "Female"): [32, 29, 35],
        (EQUAL, "ppv", "Male"): [64, 62, 66],
    }
    for row, percentages in quoted.items():
        assert [round(100 * rates.loc[row, c]) for c in ("estimate", "low", "high")] == percentages
    women = {name: offered[lab.sex_test == "Female"] for name, offered in lab.policies.items()}
    assert (women[RECALIBRATED] <= women[VENDORS]).all() and (women[VENDORS] <= women[EQUAL]).all()
    assert women[RECALIBRATED].sum() == 20
    assert (rates["high"] - rates["low"]).idxmax() == (RECALIBRATED, "ppv", "Female")
    for policy in lab.policies:
        by_sex = rates.loc[policy, "estimate"].unstack("group").loc[["fpr", "fnr", "ppv"]]
        assert (by_sex["Female"] - by_sex["Male"]).abs().max() > 0.2
