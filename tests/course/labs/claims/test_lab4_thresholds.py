"""What lab 4's prose, titles and model answers say of its results."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.course.labs.solved_labs import solved

ONE, PARITY = "one threshold", "demographic parity"
OPPORTUNITY, PREDICTIVE = "equal opportunity", "predictive parity"
LORNA = 55


@pytest.fixture(scope="module")
def lab():
    return solved("lab4_thresholds")


def measured(measure, samples):
    """The published tables' figures, and their 95% margins."""
    published, *resampled = (measure(*sample) for sample in samples)
    margin = 1.96 * np.std(resampled, axis=0, ddof=1)
    return published, pd.DataFrame(margin, published.index, published.columns)


@cache
def another_study(name, interest=200, seed=0):
    lab = solved("lab4_thresholds")
    return lab.study(lab.with_white(name), interest, seed)


def test_the_set_up_is_as_described(lab):
    assert lab.break_even(lab.INTEREST, lab.GUESS, lab.HANDLING) == pytest.approx(0.82)
    black, white = lab.mix(lab.tables)
    assert round(white / black) == 7
    assert len(lab.samples) == 51
    for _, rows in lab.credit.groupby("group"):
        score, share, repaid = lab.arrays(rows)
        assert (np.diff(score) > 0).all() and share.sum() == pytest.approx(1)
        tenths = score % 10 == 0
        assert np.abs(np.interp(score, score[tenths], repaid[tenths]) - repaid).max() < 0.001


def test_the_worked_examples_agree_with_the_solutions(lab):
    assert lab.break_even(25, 55, 5) == 0.75
    tiny = np.array([[30, 70], [0.6, 0.4], [0.25, 0.9]])
    assert lab.rates_at(*tiny, 50) == pytest.approx((40 / 100, 36 / 51, 36 / 40))
    assert lab.profit(0.4, 0.9, 25, 55, 5) == pytest.approx(4.8)
    assert lab.matching_threshold(np.array([15, 45, 75]), np.array([0.8, 0.6, 0.3]), 0.5) == 45
    assert lab.loans_gained(*tiny, 20, 50) == pytest.approx((-0.15, -0.45))
    assert lab.worst_regret(np.array([[12, 2], [10, 8]])).tolist() == [6, 2]


def test_todays_rule_is_as_described(lab):
    lornas = lab.tables["Black"].set_index("score").loc[LORNA]
    assert (round(lornas["share"], 4), round(lornas["repaid"], 2)) == (0.0036, 0.87)
    steps = lab.rates["Black"].loc[[20, 40, 60]].diff().dropna()
    assert (np.sign(steps[["loan rate", "TPR", "PPV"]]) == [-1, -1, 1]).all(axis=None)
    assert lab.today == 41
    assert [round(rates.loc[41, "PPV"], 2) for rates in lab.rates.values()] == [0.87, 0.96]
    matched = {rule: lab.matches(lab.rates, rate)[41] for rule, rate in lab.rules.items()}
    assert max(matched[PARITY], matched[OPPORTUNITY]) < 41 < matched[PREDICTIVE] - 30


def test_both_reasons_for_the_gap_in_ppv_play_a_part(lab):
    assert (lab.wendells["White threshold"], lab.wendells["Black threshold"]) == (39, 71)
    score, black_share, black_repaid = lab.arrays(lab.tables["Black"])
    _, white_share, white_repaid = lab.arrays(lab.tables["White"])
    assert (black_repaid < white_repaid).mean() > 0.9
    black, white = (rates.loc[lab.today, "PPV"] for rates in lab.rates.values())
    for share, repaid in [(black_share, white_repaid), (white_share, black_repaid)]:
        assert black + 0.01 < lab.rates_at(score, share, repaid, lab.today)[2] < white - 0.01


def test_each_rule_makes_its_own_rate_equal(lab):
    for rule, rate, within in [(PARITY, "loan rate", 0.016), (OPPORTUNITY, "TPR", 0.011)]:
        plans = lab.plans.xs(rule, level="rule")
        assert (plans[f"Black {rate}"] - plans[f"White {rate}"]).abs().max() < within
    gap, margin = (each["PPV gap"] for each in measured(lab.by_guess, lab.samples))
    assert gap[PREDICTIVE].abs().max() < 0.2
    assert (gap[ONE] + margin[ONE] < -5).all()


def test_the_plans_earn_what_the_rows_of_the_tables_do(lab):
    for (_, rule), plan in lab.plans.iterrows():
        rows = pd.concat(t[t["score"] >= plan[f"{n} threshold"]] for n, t in lab.tables.items())
        people = rows["share"] * rows["group_size"] / (18_274 + 133_165)
        for lost in lab.losses:
            worth = 180 * rows["repaid"] - (lost + 20) * (1 - rows["repaid"])
            assert plan[lost] == pytest.approx(people @ worth), rule
    assert lab.plans.loc[(800, ONE), "White threshold"] == lab.today


def test_only_predictive_parity_refuses_lorna(lab):
    asked = lab.plans["Black threshold"].unstack("rule")
    assert (asked[PREDICTIVE] > LORNA).all()
    assert (asked.drop(columns=PREDICTIVE) <= LORNA).all(axis=None)
    assert lab.tables["Black"].set_index("score").loc[LORNA, "repaid"] > 0.85
    assert lab.wendells["Black threshold"] > lab.wendells["White threshold"] + 30
    assert abs(lab.wendells["White threshold"] - lab.today) <= 2


def test_who_pays_for_predictive_parity(lab):
    change, margin = (each.loc[PREDICTIVE] for each in measured(lab.who_pays, lab.samples))
    good, bad = -change["Black, would repay"], -change["Black, would default"]
    assert round(change["profit, %"], 1) == -0.4 and 0.5 < margin["profit, %"] <= 0.6
    assert (round(good), round(margin["Black, would repay"])) == (12, 3)
    assert (round(good + bad), round(good / bad)) == (15, 5)
    assert round(100 * lab.plans.loc[(800, ONE), "Black loan rate"]) == 21
    assert 0.82 < good / (good + bad) < 0.84


def test_with_groups_of_equal_size_it_costs_more_and_still_takes_loans(lab):
    tables = {name: rows.assign(group_size=50_000) for name, rows in lab.tables.items()}
    change = lab.who_pays(tables, lab.solve(tables)).loc[PREDICTIVE]
    assert round(change["profit, %"]) == -3 and change["Black, would repay"] < -9


def test_who_pays_for_equal_opportunity(lab):
    change, margin = (each.loc[OPPORTUNITY] for each in measured(lab.who_pays, lab.samples))
    assert change.round().tolist()[:4] == [-6, 7, 4, -4]
    assert round(change["profit, %"], 1) == -5.8 and 0.5 < margin["profit, %"] <= 0.6


def test_the_price_of_demographic_parity_rests_on_the_costs_and_the_groups(lab):
    kept, margin = (each.loc[PARITY, "profit kept"] for each in measured(lab.by_guess, lab.samples))
    assert (100 - kept).round().tolist() == [15, 22, 29, 32] and margin.max() < 2
    for name, interest, price in [("Black", 120, 41), ("Hispanic", 200, 5)]:
        published = another_study(name, interest)[0]
        assert round(lab.who_pays(*published).loc[PARITY, "profit, %"]) == -price


def test_the_widest_margin_comes_from_a_jump_between_distant_thresholds(lab):
    _, margin = measured(lab.by_guess, lab.samples)
    assert margin["Black loan rate"].idxmax() == (PARITY, 800)
    chosen = [plans.loc[(800, PARITY), "White threshold"] for _, plans in lab.samples]
    assert np.diff(np.unique(chosen)).max() >= 4


@pytest.mark.parametrize("seed", [0, 1])
def test_the_loss_moves_the_loan_rates_but_not_their_order(lab, seed):
    samples = another_study("Black", seed=seed) if seed else lab.samples
    for _, plans in samples:
        lent = plans["Black loan rate"].unstack("rule")[[PREDICTIVE, ONE, OPPORTUNITY, PARITY]]
        assert (np.diff(lent, axis=1) > 0).all()
        assert (lent.loc[400] > lent.loc[1000]).all()


@pytest.mark.parametrize(
    ("name", "interest", "seed"), [("Black", 200, 1), ("Black", 120, 0), ("Hispanic", 200, 0)]
)
def test_predictive_parity_is_cheap_and_takes_loans_in_other_set_ups(lab, name, interest, seed):
    samples = another_study(name, interest, seed)
    for guess in lab.losses:
        change, margin = measured(lambda t, p, at=guess: lab.who_pays(t, p, at), samples)
        assert change.loc[PREDICTIVE, "profit, %"] > -1.5
        assert (change + margin).loc[PREDICTIVE, f"{name}, would repay"] < -5


def test_for_asian_applicants_the_margins_include_no_change(lab):
    samples = another_study("Asian")
    change, margin = (each.loc[PREDICTIVE] for each in measured(lab.who_pays, samples))
    assert (change.abs() < margin).all()
    today = samples[0][1].loc[(800, ONE)]
    assert abs(today["Asian PPV"] - today["White PPV"]) < 0.01


def test_a_wrong_guess_costs_the_lender_little_and_moves_many_loans(lab):
    regret = lab.regrets(lab.tables, lab.plans).loc[ONE].round()
    assert regret[["guess 400", "guess 600", "guess 800"]].tolist() == [8, 2, 2]
    assert round(lab.earned[lab.today]) == 79
    lent = 100 * lab.plans["Black loan rate"].xs(ONE, level="rule")
    assert (round(lent[1000]), round(lent[400])) == (19, 28)
    assert 2.5 < lent[600] - lent[800] < 3
