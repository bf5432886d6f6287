"""Files as people save them give the clean file's result, or a message that names the cause."""

import io

import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from faircode import datasets, tidy_scores
from faircode.audit import refuse_long_row

CLEAN = "paid,score,band\n1,0.9,<b>x</b>\n0,0.25,$5 to $10\n1,0.5,None\n0,1,01\n"
EXPECTED = {
    "paid": [1, 0, 1, 0],
    "score": [0.9, 0.25, 0.5, 1],
    "band": ["<b>x</b>", "$5 to $10", "None", "01"],
}
COLUMNS = {"outcome": "paid", "score": "score", "groups": ["band"]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def tidy(text, pos_label=None, **options):
    options = {"dtype": str, "keep_default_na": False} | options
    return tidy_scores(
        pd.read_csv(io.BytesIO(text.encode()), **options), **COLUMNS, pos_label=pos_label
    )


def outcomes(yes, no):
    return CLEAN.replace("\n1,", f"\n{yes},").replace("\n0,", f"\n{no},")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace(",", " , "), {}),
        (CLEAN.replace("\n0,", "\n\n,,\n , ,\n0,"), {}),
        (outcomes("Yes", "no "), {}),
        (outcomes("TRUE", "False"), {}),
        (outcomes("No", "Yes"), {"pos_label": "No"}),
        (outcomes("repaid", "defaulted"), {"pos_label": "repaid"}),
        (outcomes("2", "1"), {"pos_label": 2}),
        (CLEAN.replace("paid,score", "Paid,SCORE"), {}),
        (CLEAN.replace("\n", ",,\n"), {}),
        ("Loans in 2020\n" + CLEAN, {"skiprows": 1}),
        (EUROPEAN, {"sep": ";"}),
        (EUROPEAN, {"sep": ";", "decimal": ",", "dtype": {"band": str}}),
    ],
)
def test_an_untidy_file_gives_the_clean_result(text, options):
    assert tidy(text, **options).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CLEAN.replace(",", ";"), {}, "semicolons"),
        (CLEAN.replace(",", "\t"), {}, "tabs"),
        (CLEAN.replace("0.9", "0,9"), {}, "more cells than the header"),
        (
            CLEAN.replace("0.5", "0,5"),
            {"engine": "python", "on_bad_lines": refuse_long_row},
            "more cells than the header",
        ),
        ("Loans in 2020,,\n" + CLEAN, {}, "title"),
        (CLEAN.replace("0.9", "90%"), {}, "percentage"),
        (CLEAN.replace("0.9", "90"), {}, "from 0 to 1; got 90"),
        (CLEAN.replace("0.9", ""), {}, "'score' is blank or missing in 1"),
        (CLEAN.replace("None", " "), {}, "'band' is blank or missing in 1"),
        (CLEAN.replace("band", "band,score"), {}, "'score' twice"),
        (outcomes("repaid", "defaulted"), {}, "pos_label"),
        (CLEAN + "maybe,0.5,None\n", {}, "'maybe'"),
        ("paid,score,band\n", {}, "no rows"),
        ("Paid,PAID,score,band\n1,0,0.5,a\n", {}, "'paid' twice"),
        ("id,paid,score,band,x\n7,1,0,0.9,a,\n8,0,1,0.2,b,\n", {}, "spare separator|more cells"),
    ],
)
def test_a_broken_file_names_the_cause(text, options, cause):
    with pytest.raises(ValueError, match=cause):
        tidy(text, **options)


def test_the_example_file_is_read_alike_by_pandas_and_polars():
    path, columns = datasets.example_scores_path(), ["repaid", "score", "region", "sex"]
    table = pd.read_csv(path)
    for given in table, pl.read_csv(path), pd.read_csv(path, dtype=str):
        result = tidy_scores(given, outcome="repaid", score="score", groups=["region", "sex"])
        assert_frame_equal(result, pd.read_csv(path)[columns])
    assert table.equals(pd.read_csv(path))  # the caller's table is unchanged
