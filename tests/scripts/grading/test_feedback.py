"""The advice that every check gives, whichever lab it is in."""

import numpy as np
import pytest

from scripts.grading.feedback import expect
from tests.course.labs.solved_labs import run

GIVEN = {"y": np.array([1, 0, 0, 1, 0]), "offered": np.array([True, True, False, False, False])}


def said(body, wanted, **options):
    names = {"np": np}
    run(f"def answer(y, offered):\n    return {body}", names)
    with pytest.raises(AssertionError) as failure:
        expect(names["answer"], GIVEN, wanted, **options)
    return " ".join(str(failure.value).split())


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("100 * offered[y == 0].mean()", "percentage"),
        ("offered[~y].mean()", "`y` holds integers"),
        ("(~y[offered]).mean()", "`y` holds integers"),
        ("(y == 0 & offered).sum() / 3", "brackets"),
        ("(offered | y == 0).sum() / 3", "brackets"),
        ("(y == 0 & offered == 1).sum() / 3", "brackets"),  # this one raises an error
        # These use the operators rightly, so their mistake lies elsewhere.
        ("((y == 0) & offered).mean()", "do not know"),
        ("((y & offered) == 0).mean()", "do not know"),
        ("(0 == (y & offered)).mean()", "do not know"),
        ("y[~offered].sum()", "do not know"),
        ("[y := y == 1, offered[~y].sum()][1]", "do not know"),
    ],
)
def test_a_common_slip_is_named_and_no_other_code_is_blamed_for_it(body, advice):
    assert advice in said(body, 1 / 3)


def test_a_percentage_is_found_beside_a_count_and_never_where_the_answer_is_zero():
    assert "percentage" not in said("-0.021", 0)
    assert "percentage" in said("len(y), 100 * y.mean()", (5, 0.4))


def test_several_arrays_may_come_from_zip_and_are_not_called_a_table():
    rows, wanted = [(1, 2, 3), (4, 5, 6)], ([1, 4], [2, 5], [3, 6])
    expect(lambda: zip(*rows, strict=True), {}, wanted)
    assert "swapped. The answer should be 3 arrays, each of length 2." in said(rows, wanted)
    assert "should be a table of shape (3, 2)" in said(rows[0], list(wanted))
    assert "read only once" in said(f"zip(*{rows})", list(wanted))


def test_a_wrong_answer_to_a_yes_or_no_gets_advice():
    assert "expected: [1. 0.] you returned: [0. 1.]" in said("[False, True]", [True, False])


def test_a_result_that_cannot_be_measured_gets_advice():
    assert "Your answer is a sequence of length 0" in said("[]", 0, measure=("width", np.ptp))
