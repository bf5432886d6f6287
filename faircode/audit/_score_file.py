"""Tidy a table of outcomes, scores and groups that was read from someone's file."""

from __future__ import annotations

from typing import NoReturn

import pandas as pd

from faircode import _checks
from faircode._checks.types import Label, Table
from faircode._checks.values import RESCALE
from faircode.audit import _parsing, _table

__all__ = ["refuse_long_row", "tidy_scores"]

_LONG_ROW = (
    "If semicolons or tabs separate the cells, set sep. If a title sits above the header, set "
    "skiprows. A value that holds the separator, such as a decimal comma, must be in quotes."
)


def tidy_scores(
    table: Table, *, outcome: str, score: str, groups: list[str], pos_label: Label | None = None
) -> pd.DataFrame:
    """The outcome as 0/1, the score as a probability and the groups as text, or a clear error.

    Spaces around names and values are removed, and so are rows in which every cell is blank.
    Nothing else is dropped or guessed. Headings may be in another letter case. Outcomes may be
    0/1, Yes/No or True/False in any case; for other labels give ``pos_label``. Scores may have a
    decimal comma. If the index is named ``line``, an error gives its value for the row at fault.

    Read the file with ``dtype=str`` and ``keep_default_na=False``, or pandas will merge the
    groups ``01`` and ``1``, and take a group called ``None`` for a missing value.

    Examples
    --------
    >>> raw = pd.DataFrame({"paid ": ["Yes", "no"], "p": ["0.9", "0.2"], "sex": ["F ", "M"]})
    >>> tidy_scores(raw, outcome="paid", score="p", groups=["sex"]).to_dict("list")
    {'paid': [1, 0], 'p': [0.9, 0.2], 'sex': ['F', 'M']}
    """
    wanted = _checks.column_names(
        "The columns", [outcome, score, *_checks.column_names("groups", groups)]
    )
    frame = _checks.table("table", table)
    # pandas takes the surplus cells of an overlong first row for an index, and shifts the rest.
    if frame.index.names[0] is None and len(frame) and frame.index.dtype.kind not in "iu":
        _table.require(frame, wanted)
        raise ValueError(f"The first row has more cells than the header. {_LONG_ROW}")
    frame = _table.without_blank_rows(frame)
    columns = {name: _table.column(frame, name) for name in wanted}
    if frame.empty:
        raise ValueError("The table has no rows.")
    for column in columns.values():
        _parsing.refuse_blanks(column, _table.blanks(column))
    tidy = pd.DataFrame(columns).astype(str).apply(lambda column: column.str.strip())

    asked = [] if pos_label is None else [pos_label]
    answers = _parsing.yes_or_no(tidy[outcome], asked, "pos_label=...")
    _parsing.refuse_blanks(tidy[outcome], answers.values == 2)
    if asked and _parsing.answer(answers.positive) != _parsing.answer(pos_label):
        raise ValueError(f"pos_label={pos_label!r} is not a label of column {outcome!r}.")
    scores = _parsing.numbers(tidy[score], fractions=True)
    if (bad := (scores < 0) | (scores > 1)).any():
        found = f"{tidy[score][bad].iloc[0]} {_parsing.place(tidy[score], bad)}"
        raise ValueError(f"Column {score!r} must hold numbers from 0 to 1; got {found}. {RESCALE}")
    tidy[outcome], tidy[score] = answers.values.astype(int), scores
    return tidy


def refuse_long_row(cells: list[str]) -> NoReturn:
    """For ``on_bad_lines`` in ``pandas.read_csv``: say why a row may have too many cells.

    Prefer ``on_bad_lines="error"``. Given any function, pandas silently skips the lines that it
    cannot parse, such as all that follow an unclosed quote.
    """
    raise ValueError(f"The row {_checks.listed(cells)} has more cells than the header. {_LONG_ROW}")
