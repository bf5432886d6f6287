"""What lab 7 says of its file and its results."""

import re
from functools import cache
from itertools import combinations, product
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm

import faircode as fc
from scripts.data import mortgage_export
from scripts.grading.lab_sources import LABS, as_handed_out, cells
from tests.course.labs.solved_labs import as_in_a_notebook, in_its_folder, run, solved

LAB = "lab7_mortgages"
GROUPS = ["Black", "Hispanic"]
HISTORY = ["good_history", "public_record", "late_1_or_2", "late_3_plus"]
FAIR = [*HISTORY, "debt_payments", "housing_cost", "loan_to_price", "cosigner"]
DOUBTFUL = ["meets_guidelines", "unemployment", "dependants"]
ORIGINAL_NAMES = {
    "approved": "approve",
    "cosigner": "cosign",
    "debt_payments": "obrat",
    "dependants": "dep",
    "empty_homes": "vr",
    "good_history": "chist",
    "housing_cost": "hrat",
    "late_1_or_2": "mortlat1",
    "late_3_plus": "mortlat2",
    "loan_to_price": "loanprc",
    "married": "married",
    "meets_guidelines": "gdlin",
    "over_12_school": "sch",
    "public_record": "pubrec",
    "sex": "male",
    "unemployment": "unem",
}


@cache
def with_lists(typed):
    """The solved lab, and the pages that it writes, with ``typed`` in the cell for the lists."""
    names = {}
    with as_in_a_notebook(), in_its_folder(LAB), mock.patch("otter.Notebook"):
        for cell in (cell for cell in cells(LABS[LAB]) if cell.kind in ("code", "task")):
            run(typed if cell.source.startswith("FAIR =") else cell.source, names)
        pages = {path.name: path.read_text("utf-8") for path in Path().glob("*.html")}
    return SimpleNamespace(**names, pages=pages)


def model_answer():
    return with_lists(f"FAIR, DOUBTFUL = {FAIR}, {DOUBTFUL}")


def by_statsmodels(rows, controls, confidence=0.95):
    """The adjusted gap and its robust interval, in points."""
    X = rows[controls].assign(white=1.0 * (rows["race"] == "White"), intercept=1.0)
    fit = sm.OLS(rows["approved"], X, missing="drop").fit(cov_type="HC1")
    return 100 * np.array([fit.params["white"], *fit.conf_int(1 - confidence).loc["white"]])


def test_the_file_is_what_its_script_writes(tmp_path, monkeypatch):
    committed = mortgage_export.TARGET.read_text("utf-8")
    monkeypatch.setattr(mortgage_export, "TARGET", tmp_path / "applications.csv")
    mortgage_export.main()
    assert mortgage_export.TARGET.read_text("utf-8") == committed


def test_cleaning_gives_back_every_fact():
    loans = solved(LAB).loans.rename(columns=ORIGINAL_NAMES).reset_index(drop=True)
    races = pd.get_dummies(loans.pop("race")).set_axis(["black", "hispan", "white"], axis=1)
    pd.testing.assert_frame_equal(
        loans.join(races).astype(float),
        fc.datasets.load_mortgages().astype(float),
        check_like=True,
        check_exact=True,
    )


def test_what_it_says_of_the_raw_file():
    lab = solved(LAB)
    raw, loans = lab.raw, lab.loans
    assert pd.isna(raw["sex"].iloc[0]) and raw["race"].nunique() == 13
    assert (raw["race"] == "Black").sum() < (loans["race"] == "Black").sum() / 2
    assert lab.coded.isna().equals(raw.isna())
    assert raw["dependants"].max() == 99 and raw["meets_guidelines"].max() == 666
    assert raw["meets_guidelines"].mean() > 1 and loans["loan_to_price"].max() > 1
    incomplete = lab.missing.loc["rows with any missing"]
    assert incomplete.sum() == 20 and len(incomplete) == 3 and (incomplete > 0).all()
    assert set(lab.MEANINGS) == set(loans) - {"race", "approved"} and len(lab.MEANINGS) == 15


def test_the_examples_that_are_worked_by_hand():
    lab = solved(LAB)
    gap, low, high = lab.raw_gap(np.repeat([1, 0, 1, 0], [90, 10, 50, 50]), np.arange(200) < 100)
    assert [gap, gap - low, high - gap] == pytest.approx([0.4, 0.114, 0.114], abs=5e-4)
    approved = np.repeat([1, 1, 0, 1, 1, 0], [2, 1, 1, 12, 3, 1])
    white = np.repeat([True, False, True, False], [2, 2, 12, 4])
    assert lab.stratified_gap(approved, white, np.arange(20) >= 4) == pytest.approx(0.3125)


def test_the_raw_gaps_are_beyond_the_tolerance():
    gaps = 100 * solved(LAB).raw_gaps
    assert gaps.loc["estimate"].round().tolist() == [23, 23, 14, 14]
    assert (gaps.loc["low"] > 5).all()
    for group in GROUPS:
        assert 0 < (gaps[f"{group}, yours"] - gaps[f"{group}, faircode"]).abs().max() < 1


def test_what_it_says_of_the_strata():
    lab = solved(LAB)
    strata, applicants = lab.strata, np.array([197, 1681])
    np.testing.assert_allclose(strata["your gap"], strata["faircode"])
    left_out = strata[["Black unmatched", "white unmatched"]].to_numpy()
    assert (left_out[:2] == 0).all() and (left_out[-1] > 0.8 * applicants).all()
    widths = strata["high"] - strata["low"]
    assert widths.iloc[-1] > 2.5 * widths.iloc[:-1].max()
    assert (lab.who.loc["unmatched"] < lab.who.loc["matched"] - 0.1).all()


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("controls", [HISTORY, ["public_record", "debt_payments"], FAIR[:5]])
def test_other_strata_agree_with_a_regression_and_with_faircode(group, controls):
    """One coefficient for each stratum gives the Mantel-Haenszel mean."""
    lab = solved(LAB)
    approved, white = lab.arrays(group)
    stratum = lab.pairs[group].groupby(controls).ngroup().to_numpy()
    fit = sm.OLS(approved, np.c_[white, pd.get_dummies(stratum, dtype=float)]).fit()
    assert lab.stratified_gap(approved, white, stratum) == pytest.approx(fit.params[0])

    race, left_out = lab.pairs[group]["race"].to_numpy(), lab.unmatched(white, stratum)
    gaps = fc.group_gaps(
        approved, approved, sensitive_features=race, reference=group, within=stratum
    )
    assert gaps.loc[("selection_rate", "White"), "n"] == (white & ~left_out).sum()
    if "debt_payments" in controls:
        assert approved[~white & left_out].mean() < approved[~white & ~left_out].mean()


def test_the_regressions_agree_with_statsmodels():
    lab = model_answer()
    for (group, label), row in lab.results.iterrows():
        rows, controls = lab.pairs[group], lab.lists[label]
        estimate, *limits = by_statsmodels(rows, controls)
        assert row["estimate"] == pytest.approx(estimate)
        assert row[["low", "high"]].tolist() == pytest.approx(limits, abs=0.75)
        assert row["rows left out"] == rows[controls].isna().any(axis=1).sum() <= 18
        assert by_statsmodels(rows.dropna(), controls)[0] == pytest.approx(estimate, abs=1)


@pytest.mark.parametrize("group", GROUPS)
def test_the_figures_title_holds_for_every_list(group):
    lab = solved(LAB)
    rows = lab.pairs[group].dropna()
    names = sorted(lab.MEANINGS, key=lambda name: name == "meets_guidelines")
    X = np.c_[rows["race"] == "White", np.ones(len(rows)), rows[names]]
    gram, moments = X.T @ X, X.T @ rows["approved"].to_numpy()
    gaps = {False: [], True: []}
    for switches in product([False, True], repeat=len(names)):
        used = np.flatnonzero([True, True, *switches])
        gaps[switches[-1]].append(np.linalg.solve(gram[np.ix_(used, used)], moments[used])[0])
    assert 0.05 < min(gaps[True]) and max(gaps[True]) < min(gaps[False])


def test_the_model_answer_about_the_smallest_gap():
    lab = solved(LAB)
    gaps = lab.results["estimate"].unstack("group")
    alone, others = (gaps.loc[f"{start} the lender's judgement"] for start in ("Only", "All but"))
    assert (alone < others).all() and round(alone["Black"]) == 9 and 14.5 < others["Black"] < 15
    every = lab.results.xs("All fifteen controls", level="controls")
    assert every["low"].between(0.5, 5).all() and (every["high"] > 10).all()
    corrected = {g: by_statsmodels(lab.pairs[g], list(lab.MEANINGS), 0.975)[1] for g in GROUPS}
    assert abs(corrected["Hispanic"]) < 0.5 and corrected["Black"] > 1
    margin = every["estimate"] - every["low"]
    widened = every["estimate"] - margin * norm.isf(0.0125) / norm.isf(0.025)
    assert abs(widened["Hispanic"]) < 0.5


def test_the_model_page():
    lab = model_answer()
    fair = lab.results.xs("Fair controls", level="controls")[lab.LIMITS]
    assert fair.round().to_numpy().tolist() == [[15, 9, 21], [10, 3, 18]]
    both = lab.results.xs("Fair and doubtful controls", level="controls")["estimate"]
    assert both.between(7, 8).all()
    for group in GROUPS:
        with_judgement = by_statsmodels(lab.pairs[group], [*FAIR, "meets_guidelines"])[0]
        assert with_judgement == pytest.approx(both[group], abs=0.3)


@pytest.mark.parametrize("group", GROUPS)
def test_the_finding_survives_other_defensible_lists_and_dropping_the_odd_rows(group):
    rows = solved(LAB).pairs[group]
    ordinary = rows.query("loan_to_price <= 1 and housing_cost <= debt_payments")
    extras = [list(pair) for pair in combinations(["over_12_school", *DOUBTFUL[1:]], 2)]
    for sample, controls in product([rows, ordinary], [HISTORY, *(FAIR + e for e in extras)]):
        assert by_statsmodels(sample, controls)[1] > (5 if group == "Black" else 0)


def test_the_page_gives_the_students_own_results():
    lab = model_answer()
    page = lab.pages["page_for_helen.html"]
    for group, label in product(GROUPS, list(lab.lists)[:3]):
        estimate, low, high = lab.results.loc[(group, label), lab.LIMITS]
        assert f"{estimate:.1f} ({low:.1f} to {high:.1f})" in page
    assert "90.8% of 1,681 white" in page and "67.5% of 197 Black" in page and "<svg" in page
    fair, doubtful, refused = re.findall(r"</b>(.*?)</p>", page)
    assert "bankruptcy" in fair and "guidelines" in doubtful and "married" in refused
    assert "same good_history" in lab.pages["full_report.html"]
    assert "−23.3 (" in lab.pages["full_report.html"]  # the opposite sign to the lab's


def test_the_lab_runs_with_no_controls_and_with_all():
    gaps = solved(LAB).results["estimate"].unstack("group")
    np.testing.assert_allclose(gaps.loc["Fair and doubtful controls"], gaps.loc["No controls"])
    lab = with_lists("FAIR, DOUBTFUL = list(MEANINGS), []")
    gaps = lab.results["estimate"].unstack("group")
    np.testing.assert_allclose(gaps.loc["Fair controls"], gaps.loc["All fifteen controls"])
    assert "<b>Not fair:</b> none" in lab.pages["page_for_helen.html"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("['dependents'], []", "'dependents' is not a control. Choose from: .*dependants"),
        ("[], ['race']", "'race' is not a control"),
        ("[['sex']], []", "is not a control"),
        ("['sex'], ['sex']", "'sex' is listed twice"),
        ("'sex', []", "square brackets"),
    ],
)
def test_a_mistyped_list_is_explained(typed, message):
    with pytest.raises((ValueError, TypeError), match=message):
        with_lists(f"FAIR, DOUBTFUL = {typed}")


def test_students_get_empty_lists_and_the_controls_in_a_neutral_order():
    assert "FAIR = []\nDOUBTFUL = []" in [cell.source for cell in as_handed_out(LABS[LAB])]
    assert list(solved(LAB).MEANINGS) == sorted(solved(LAB).MEANINGS)
