"""Numbers and answers as people type them give the right value, or a message with the cause."""

import numpy as np
import pytest

import faircode as fc


def levels(*cells, **options):
    """The distinct scores that a report reads from the cells."""
    table = {"g": list("ab") * len(cells), "s": np.repeat(np.array(cells, object), 2)}
    report = fc.audit_report(table, groups="g", score="s", yes_is="benefit", **options)
    return report.tables["thresholds"].index.unique("threshold").tolist()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["950.00", "1,107.00"], [950, 1107]),
        (["950,5", "1.107"], [950.5, 1107]),
        (["0.5", "1.107"], [0.5, 1.107]),
        (["1,107", "1,200,000"], [1107, 1_200_000]),
        (["−3", "1 107,25", "12’000"], [-3, 1107.25, 12_000]),
        (["-$5", "$1,107.50", "2000 €"], [-5, 1107.5, 2000]),
        (["0", "7%", "57,5 %"], [0, 0.07, 0.575]),
        (["1e-3", ".5", 1.107], [0.001, 0.5, 1.107]),
    ],
)
def test_numbers(cells, numbers):
    assert levels(*cells) == numbers


def test_a_probability_has_no_thousands():
    assert levels("0", "1.000", probability=True) == [0, 1]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["950", "1.107"], "1.107 in row 2.*thousands or decimals.*1107.*1.1070"),
        (["950", "1,107"], "thousands or decimals"),
        (["0.5", "0,5", "1,107"], "thousands or decimals"),
        (["7%", "8"], "no % sign in row 2"),
        (["1", "1.2.3"], "numbers; got '1.2.3'"),
        (["1", "12,34.5"], "numbers; got"),
        (["1", "NA"], "blank or missing"),
    ],
)
def test_what_is_ambiguous_or_no_number_is_refused(cells, cause):
    with pytest.raises(ValueError, match=cause):
        levels(*cells)


@pytest.mark.parametrize("missing", ["", "NA", "#N/A", "NULL", "Unknown", None])
@pytest.mark.parametrize(("yes", "no"), [("Y", "n"), ("T", "F"), ("1,0", "0.00"), (True, 0)])
def test_answers_and_missing_outcomes(yes, no, missing):
    table = {
        "g": list("aaabbb"),
        "d": [yes, no, no, yes, yes, no],
        "y": [yes, yes, no, no, missing, yes],
    }
    rows = fc.audit_report(table, groups="g", decision="d", outcome="y", yes_is="harm").tables[
        "rows"
    ]
    assert rows["rows"][["With a yes", "With no outcome"]].tolist() == [3, 1]


def test_a_total_among_counts_is_refused_and_a_real_group_of_that_name_is_not():
    table = {"g": ["a", "a", "b", "b", "Total", "Total"], "d": [1, 0] * 3}
    settings = {"groups": "g", "decision": "d", "counts": "n", "yes_is": "benefit"}
    with pytest.raises(ValueError, match="row of totals in row 4"):
        fc.audit_report(table | {"n": [5, 6, 7, 8, 12, 14]}, **settings)
    assert len(fc.audit_report(table | {"n": [5, 6, 7, 8, 2, 4]}, **settings).tables["rates"]) == 3
