"""What lab 5 says of its results, and whether that holds under other set-ups."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.course.labs.solved_labs import solved

BLACK, WHITE, FOUND = "invitations, Black", "invitations, White", "cases found, everyone"


@pytest.fixture(scope="module")
def lab():
    return solved("lab5_labels")


def holds_zero(rows):
    return (rows["low"] <= 0) & (rows["high"] >= 0)


def test_nothing_is_missing_and_other_is_the_surveys_own_category(lab):
    assert lab.people.notna().all(axis=None) and set(lab.told) == {"yes", "no", "borderline"}
    assert set(lab.people["race"][lab.group == "Other"]) == {"Other Race - Including Multi-Racial"}
    assert lab.people["race"][lab.group == "Hispanic"].nunique() == 2


def test_whom_the_records_miss(lab):
    missed = lab.shares["estimate"]
    np.testing.assert_allclose(lab.yours, missed[lab.names])
    one_in = (1 / missed[["White", "Hispanic", "Black", "Asian"]]).round()
    assert one_in.tolist() == [10, 5, 4, 4]
    assert lab.gaps.index[lab.gaps["low"] > 0].tolist() == ["Asian", "Black", "Hispanic"]
    black = 100 * lab.gaps.loc["Black", ["estimate", "low", "high"]]
    assert black.round().tolist() == [15, 8, 21]


def test_the_white_cases_are_the_oldest_and_older_cases_are_missed_less(lab):
    cases = lab.people.assign(group=lab.group, missed=lab.recorded == 0)[lab.fuller == 1]
    assert cases.groupby("group")["age"].mean().idxmax() == "White"
    older = cases["age"] >= 60
    assert cases["missed"][older].mean() < cases["missed"][~older].mean() - 0.1
    by_age = cases.groupby([older, "group"])["missed"].mean().unstack()
    assert (by_age.idxmin(axis=1) == "White").all()


def test_the_gaps_remain_if_borderline_is_a_yes(lab):
    recorded, fuller = lab.labels(np.where(lab.told == "borderline", "yes", lab.told))
    gaps = lab.fc.group_gaps(fuller, recorded, sensitive_features=lab.group, reference="White")
    assert (gaps.loc["fnr"].loc[["Asian", "Black", "Hispanic"], "low"] > 0).all()


def test_only_a_random_sample_and_scaling_recover_the_missed_share(lab):
    truth = lab.missed_share(lab.recorded, lab.fuller)
    at_random, chosen = lab.spread.loc["at random"], lab.spread.loc["mostly by BMI"]
    assert at_random.loc["Task 3", "estimate"] == pytest.approx(truth, abs=0.01)
    assert at_random.loc["Task 2", "high"] < truth / 2
    assert chosen.loc["Task 2", "high"] < truth < chosen.loc["Task 3", "low"]
    assert lab.chances["mostly by BMI"].mean() == pytest.approx(1 / 3, abs=0.02)


@pytest.mark.parametrize("use_race", [True, False])
def test_the_scores_are_a_logistic_regression_on_the_other_fold(lab, use_race):
    X, fold = lab.features_and_folds(use_race, 0)
    for label in (lab.recorded, lab.fuller):
        for part in (fold, ~fold):
            model = LogisticRegression(C=1e9, fit_intercept=False, solver="newton-cholesky")
            wanted = model.set_params(tol=1e-9).fit(X[part], label[part]).predict_proba(X[~part])
            scores = lab.out_of_fold_scores(label, X, fold)
            np.testing.assert_allclose(scores[~part], wanted[:, 1], atol=1e-4)


def test_the_audit_and_the_comparison_are_of_the_same_two_models(lab):
    old, new = lab.invited.values()
    assert old.sum() == new.sum() == lab.budget and not lab.recorded[old | new].any()
    moved = [new[lab.group == name].sum() - old[lab.group == name].sum() for name in lab.names]
    extra = lab.audit["found, new"].sum() - lab.audit["found, old"].sum()
    assert lab.as_supplied["estimate"].tolist() == [*moved, extra]
    rates = lab.rates.loc["tpr"]
    np.testing.assert_allclose(
        lab.audit["found, new"] / lab.audit["missed cases"], rates["estimate"]
    )
    assert (rates["high"] - rates["low"]).min() > 0.2
    assert lab.audit["missed cases"].max() < 60 and lab.newly_invited < lab.budget / 10


def test_the_new_label_moves_invitations_and_finds_a_handful_more(lab):
    estimate, low, high = (lab.as_supplied[column] for column in ("estimate", "low", "high"))
    assert 2 <= estimate[FOUND] <= 7 and abs(low[FOUND]) <= 2 and 10 < high[FOUND] < 20
    assert [round(estimate[WHITE], -1), round(estimate[BLACK], -1)] == [-70, 40]
    assert high[WHITE] < 0 < low[BLACK] and estimate.drop(FOUND).sum() == 0
    limits = [low[WHITE], high[WHITE], low[BLACK], high[BLACK]]
    assert limits == pytest.approx([-100, -30, 10, 70], abs=6)


def test_the_tipping_points_are_high_but_many_tests_are_near_the_cut_off(lab):
    assert (lab.tipping["false positives needed"] > lab.tipping["missed cases"] / 2).all()
    assert np.mean(lab.hba1c[lab.fuller > lab.recorded] < 6.9) > 0.4


def test_an_offset_for_one_group_explains_most_of_the_gap_and_a_shared_one_does_not(lab):
    shared, alone = lab.curves.values()
    assert (shared["low"] > 0).all()
    assert holds_zero(alone).tolist() == [False] * 4 + [True] * 3
    assert alone["estimate"][0.4] / alone["estimate"][0.0] == pytest.approx(1 / 3, abs=0.03)


def test_what_the_offset_and_a_blind_model_do_to_the_invitations(lab):
    supplied, offset, blind = lab.set_ups.values()
    assert offset.loc[WHITE, "high"] < 0
    assert supplied.loc[WHITE, "estimate"] < offset.loc[WHITE, "estimate"]
    assert holds_zero(offset)[BLACK] and abs(offset.loc[BLACK, "estimate"]) < 10
    for rows in (supplied, offset):
        others = rows.loc[["invitations, Asian", "invitations, Hispanic"]]
        assert (others["estimate"] > 0).all() and (others["low"] < 10).all()
    assert holds_zero(blind).all() and blind["estimate"].abs().max() < 10


def test_an_offset_for_all_the_other_groups_takes_most_of_the_white_loss(lab, monkeypatch):
    monkeypatch.setitem(lab.compare.__globals__, "hba1c", lab.hba1c - 0.4 * (lab.group != "White"))
    white = lab.compare().loc[WHITE]
    assert round(white["estimate"], -1) == -20 and abs(white["high"]) <= 5


def test_the_worked_examples_agree_with_the_solutions(lab):
    labels = lab.labels(np.array(["yes", "no", "no", "no"]), np.array([6.1, 7.3, 5.0, np.nan]))
    np.testing.assert_array_equal(labels, [[1, 0, 0, 0], [1, 1, 0, np.nan]])
    assert lab.missed_share(*np.repeat([[1.0, 0, 0], [1, 1, 0]], [7, 3, 10], axis=1)) == 0.3
    partly_tested = np.repeat([[1, 0, 0, 0], [1, 1, 0, np.nan]], [30, 2, 18, 80], axis=1)
    assert lab.scaled_share(*partly_tested) == pytest.approx(0.25)
    score = np.array([0.15, 0.85, 0.55, 0.35])
    assert lab.invite(score, score != 0.85, 2).tolist() == [False, False, True, True]
    assert lab.false_alarms(4, 12, 0.22) == 2


@pytest.mark.slow
def test_other_folds_find_more_extra_cases_but_the_interval_often_reaches_below_zero(lab):
    runs = [lab.compare(seed=seed).loc[FOUND, ["estimate", "low"]] for seed in range(1, 7)]
    estimates, lows = np.transpose(runs)
    assert lab.as_supplied.loc[FOUND, "estimate"] < np.median(estimates)
    assert 10 <= estimates.max() <= 14 and np.mean(lows < 0) >= 0.5


@pytest.mark.slow
@pytest.mark.parametrize("set_up", [{"seed": 1}, {"seed": 2}, {"seed": 3}, {"share": 0.1}], ids=str)
def test_the_conclusions_hold_under_another_set_up(lab, set_up):
    supplied, offset = lab.compare(**set_up), lab.compare(offset=0.4, **set_up)
    assert supplied.loc[WHITE, "high"] < 0 and offset.loc[WHITE, "high"] < 0
    assert supplied.loc[BLACK, "estimate"] > 20 and holds_zero(offset)[BLACK]
    assert 0 < supplied.loc[FOUND, "estimate"] <= 12
    blind = lab.compare(use_race=False, **set_up)
    assert blind["estimate"].abs().max() < abs(supplied.loc[WHITE, "estimate"]) / 3
