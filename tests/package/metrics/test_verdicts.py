"""No false all-clear, and no more false alarms than promised."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom, fisher_exact

from faircode import describe_findings, gap_findings

CLEAR, GAP, UNSURE = "no gap that matters", "gap", "inconclusive"


def audit(counts, metrics="selection_rate", outcome=None, **options):
    """counts is {group: (rows, yeses)}."""
    yes = np.concatenate([np.arange(n) < k for n, k in counts.values()])
    groups = np.repeat(list(counts), [n for n, _ in counts.values()])
    y = yes if outcome is None else np.full(len(yes), outcome)
    return gap_findings(y, yes, sensitive_features=groups, metrics=metrics, **options)


@pytest.mark.parametrize(
    ("men", "women", "finding", "failed", "old_rule"),
    [
        ((5_000, 300), (4_000, 120), GAP, "ratio of yeses", CLEAR),
        ((5_000, 150), (4_000, 240), GAP, "ratio of yeses", CLEAR),
        ((5_000, 4_700), (4_000, 3_880), GAP, "ratio of noes", CLEAR),
        ((5_000, 50), (4_000, 0), GAP, "ratio of yeses", CLEAR),
        ((5_000, 0), (4_000, 40), GAP, "ratio of yeses", CLEAR),
        ((5_000, 50), (4_000, 40), UNSURE, "ratio of yeses", CLEAR),
        ((5_000, 0), (4_000, 1), UNSURE, "ratio of yeses", CLEAR),
        ((5_000, 2_500), (4_000, 1_760), GAP, "difference", GAP),
        ((5_000, 2_500), (4_000, 1_000), GAP, "difference, ratio of yeses, ratio of noes", GAP),
        ((5_000, 2_500), (4_000, 1_960), CLEAR, "", CLEAR),
        ((5_000, 0), (4_000, 0), CLEAR, "", CLEAR),
        ((5_000, 5_000), (4_000, 4_000), CLEAR, "", CLEAR),
        ((5_000, 0), (30, 0), UNSURE, "difference", UNSURE),
    ],
)
def test_a_selection_rate_must_pass_three_tests(men, women, finding, failed, old_rule):
    counts = {"men": men, "women": women}
    table = audit(counts)
    assert table[["finding", "failed"]].iloc[0].tolist() == [finding, failed]
    assert audit(counts, reference="women")["finding"].tolist() == [finding]
    assert audit(counts, ratio_tolerance=None)["finding"].tolist() == [old_rule]
    said = describe_findings(table).partition("not within tolerance")[2].split("\n")[0]
    for test in "difference", "ratio of yeses", "ratio of noes":
        assert (test in said) == (test in failed)
    assert "nan" not in said


def test_the_ratio_tolerance_can_be_set():
    counts = {"men": (50_000, 3_000), "women": (40_000, 1_680)}  # a ratio of 0.7
    assert [audit(counts, ratio_tolerance=r)["finding"].item() for r in (0.8, 0.6)] == [GAP, CLEAR]
    with pytest.raises(ValueError, match=r"ratio_tolerance must be .* below 1; got 1\.25"):
        audit(counts, ratio_tolerance=1.25)


@pytest.mark.parametrize(
    ("metric", "outcome", "yeses", "words"),
    [
        ("fpr", 0, (200, 540), "ratio of yeses 3.00 ("),
        ("tpr", 1, (19_800, 17_460), "ratio of noes 3.00 ("),
    ],
)
def test_a_rare_mistake_that_is_tripled_is_a_gap(metric, outcome, yeses, words):
    counts = {"a": (20_000, yeses[0]), "b": (18_000, yeses[1])}
    table = audit(counts, metric, outcome)
    assert table["finding"].item() == GAP and words in describe_findings(table)
    assert audit(counts, metric, outcome, ratio_tolerance=None)["finding"].item() == CLEAR

    # Format 2 cleared it, and had no "within" among its settings.
    settings = json.loads(table["settings"].item())
    del settings["within"]
    stored = table.assign(finding=CLEAR, failed="", settings=json.dumps(settings))
    assert describe_findings(stored) == describe_findings(table)


EITHER_SIDE = {"mid": (90_000, 45_000), "high": (40_000, 21_400), "low": (40_000, 18_600)}


def test_groups_on_either_side_of_the_reference_are_named():
    table = audit(EITHER_SIDE)
    assert set(table["finding"]) == {CLEAR}
    expected = "Farthest apart in selection rate: high has 53.5% of 40,000, against 46.5% of 40,000"
    assert expected in describe_findings(table)
    assert "apart" not in describe_findings(audit(EITHER_SIDE, tolerance=0.08))


def test_so_are_two_whose_ratio_is_outside():
    counts = {"mid": (400_000, 20_000), "high": (200_000, 11_600), "low": (200_000, 8_600)}
    assert set(audit(counts)["finding"]) == {CLEAR}
    assert "high has 5.8% of 200,000, against 4.3% of 200,000 for low" in describe_findings(
        audit(counts)
    )


def test_a_tiny_group_does_not_hide_that_pair():
    words = describe_findings(audit(EITHER_SIDE | {"tiny": (2, 2)}))
    assert "Farthest apart in selection rate: tiny has 100.0% of 2, against 46.5%" in words
    assert "which could be chance" in words
    assert "Most surely apart in selection rate: high has 53.5% of 40,000, against 46.5%" in words


def test_the_note_on_small_groups_names_each_rate():
    y = np.tile([0, 1], 1_000)
    yes = np.r_[np.arange(1_200) < 600, np.arange(800) < 10]
    table = gap_findings(y, yes, sensitive_features=np.repeat(["a", "b"], [1_200, 800]))
    (note,) = [p for p in describe_findings(table).split("\n\n") if p.startswith("Small")]
    assert "positive predictive value rests on fewer than 30 rows for b." in note
    assert "selection rate" not in note


@pytest.mark.parametrize(("n_groups", "size"), [(1, 25), (15, 25), (15, 5), (100, 10), (40, 300)])
@pytest.mark.parametrize("rate", [0.002, 0.01, 0.05, 0.3, 0.99])
def test_false_alarms_stay_under_the_stated_level(n_groups, size, rate):
    """Exact over the small groups' counts, and over a grid of the reference's."""
    # One table holds every possible count, at the level that each of n_groups would get.
    confidence = 1 - 0.05 / n_groups
    counts = np.unique(binom.ppf(np.linspace(1e-7, 1 - 1e-7, 99), size, rate)).astype(int)
    counts = np.arange(counts[0], counts[-1] + 1)
    if 1 - (1 - confidence) * len(counts) <= 0:
        counts = counts[binom.pmf(counts, size, rate).argsort()[-19:]]
    level = 1 - (1 - confidence) * len(counts)
    chances = []
    for in_reference in binom.ppf(np.arange(0.05, 1, 0.1), 5_000, rate):
        groups = {"reference": (5_000, in_reference)} | {f"{k:03}": (size, k) for k in counts}
        table = audit(groups, confidence=level).loc["selection_rate"]
        quiet = table.index[table["finding"] != GAP].astype(int)
        chances.append(1 - binom.pmf(quiet, size, rate).sum() ** n_groups)
    assert np.mean(chances) <= 0.05


@pytest.mark.slow
def test_nor_do_whole_audits_of_rare_decisions_in_small_groups():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(16), [5_000] + [25] * 15)
    worlds = rng.random((200, 2, len(groups))) < [[0.3], [0.01]]
    alarms = [GAP in set(gap_findings(*w, sensitive_features=groups)["finding"]) for w in worlds]
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize(("usual", "own", "power"), [(0.01, 0.2, 0.75), (0.5, 0.05, 0.95)])
def test_a_real_gap_in_a_small_group_is_found_nearly_as_often_as_by_fisher(usual, own, power):
    others = {f"other {i}": (25, round(25 * usual)) for i in range(14)}
    reference = (5_000, round(5_000 * usual))
    ours, fishers = [], []
    for k in range(26):
        table = audit({"reference": reference, "small": (25, k)} | others)
        ours.append(table.loc[("selection_rate", "small"), "finding"] == GAP)
        cells = [[k, 25 - k], [reference[1], 5_000 - reference[1]]]
        fishers.append(fisher_exact(cells).pvalue < 0.05 / 15)
    chances = binom.pmf(range(26), 25, own)
    assert chances @ ours > power
    assert_allclose(chances @ ours, chances @ fishers, atol=0.15)
