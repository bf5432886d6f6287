"""What lab 1 says of its results."""

import numpy as np
import pytest

from tests.course.labs.solved_labs import solved


@pytest.fixture(scope="module")
def lab():
    return solved("lab1_regularization")


def test_the_examples_by_hand_agree_with_the_solutions(lab):
    p = np.array([0.7, 0.3, 0.6, 0.3, 0.2, 0.1])
    assert lab.gaps(p, np.arange(6) < 2) == pytest.approx((0.2, 0.25))
    pair = np.log([4]), np.array([[1], [-1]]), np.array([1, 0]), np.array([True, False]), 2
    assert lab.objective(*pair) == pytest.approx(0.943, abs=5e-4)
    assert lab.gradient(*pair) == pytest.approx([0.568])
    refused, y = np.arange(10) >= 7, (np.arange(10) == 0).astype(int)
    assert lab.mean_cost(refused, y) == pytest.approx(0.8)


def test_the_young_group_is_small_riskier_and_refused_more(lab):
    assert lab.young.mean() < 0.2
    assert lab.y[lab.young].mean() > lab.y[~lab.young].mean()
    assert lab.soft_gap > 0 and lab.decision_gap > 0


def test_only_the_largest_penalty_weight_needs_a_smaller_step(lab):
    def excess(lam, step_size, steps=3000):
        reached = lab.objective(lab.descend(lam, step_size, steps), *lab.data, lam)
        return reached - lab.runs[lam]["faircode's objective"]

    assert lab.rise / 0.02 == pytest.approx(lab.gradient(lab.w_trial, *lab.data, 10)[1], abs=1e-3)
    assert max(excess(0, 0.5), excess(10, 0.5), excess(100, 0.1)) < 5e-4
    assert min(excess(100, 0.5), excess(100, 0.5, steps=6000)) > 0.005
    assert min(excess(100, 0.25), excess(100, 0.01)) > 0.001
    converged = [run["steepest slope at the end"] < 0.001 for run in lab.runs.values()]
    assert converged == [True, True, False]


def test_the_test_set_cannot_settle_the_gap(lab):
    newcombe = lab.test_gaps.loc["selection_rate"].iloc[0]
    assert max(lab.low, newcombe["low"]) < 0 and min(lab.high, newcombe["high"]) > 0.2
    assert [lab.low, lab.high] == pytest.approx([newcombe["low"], newcombe["high"]], abs=0.025)
    assert newcombe["n"] == lab.young[lab.test].sum()


@pytest.mark.parametrize("threshold", [1 / 2, 1 / 6])
def test_small_penalty_weights_make_most_of_the_change(lab, threshold):
    result = lab.decisions_at(threshold)
    gap = result["decision gap"]
    assert result.loc[0, "low"] > 0
    assert (result.loc[10:, "low"] < 0).all() and (result.loc[10:, "high"] > 0.1).all()
    assert gap[0] - gap[3] > (gap[0] - gap[100]) / 2
    assert np.ptp(gap.loc[10:]) < 0.015
    assert 0 < result.loc[0, "accuracy"] - result.loc[10, "accuracy"] < 0.015


def test_who_gains_and_who_loses(lab):
    half, sixth = lab.decisions_at(0.5), lab.decisions_at(1 / 6)
    assert sixth.loc[10, "high"] == pytest.approx(0.15, abs=0.01)
    assert sixth["decision gap"][10] / sixth["decision gap"][0] == pytest.approx(0.5, abs=0.1)
    moved = half.loc[10] - half.loc[0]
    assert -moved["refused, young"] > 5 * abs(moved["refused, older"])
    moved = sixth.loc[10] - sixth.loc[0]
    assert 0 < moved["refused, older"] < -moved["refused, young"]
    for group in ["refused, young", "refused, older"]:
        assert sixth[group].min() > max(0.5, half.loc[0, group] + 0.2)


def test_the_model_answer_quotes_the_tables(lab):
    today, sixth = lab.decisions_at(0.5).loc[0], lab.decisions_at(1 / 6)
    gaps = [sixth.loc[0, "decision gap"], *sixth.loc[10, ["decision gap", "low", "high"]]]
    assert gaps == pytest.approx([0.15, 0.07, -0.01, 0.15], abs=0.006)
    groups = ["refused, young", "refused, older"]
    refused = [*sixth.loc[10, groups], *today[groups]]
    assert refused == pytest.approx([0.66, 0.59, 0.34, 0.21], abs=0.006)
    costs = [lab.costs_at(0.5)[0], lab.costs_at(1 / 6)[lab.lams.index(10)]]
    assert costs == pytest.approx([0.88, 0.55], abs=0.006)


def test_other_folds_can_reverse_the_penaltys_saving(lab):
    def saving(seed):
        fold = np.random.default_rng(seed).permutation(len(lab.y)) % 5
        scores = (lab.out_of_fold(lab.X, lab.y, lab.young, lam, fold) for lam in (0, 10))
        unpenalised, penalised = (lab.mean_cost(p > 1 / 6, lab.y) for p in scores)
        return unpenalised - penalised

    assert 0 < saving(0) < 0.02
    assert min(map(saving, range(1, 6))) < 0


def test_the_threshold_moves_the_cost_more_than_the_penalty_does(lab):
    present, at_a_sixth = lab.costs_at(0.5)[0], lab.costs_at(1 / 6)
    refusing_everyone = lab.mean_cost(np.full(len(lab.y), True), lab.y)
    assert present > refusing_everyone > max(at_a_sixth)
    assert present - max(at_a_sixth) > 5 * np.ptp(at_a_sixth)
