"""Finding the columns and rows of someone's table that hold the people to audit."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from faircode import _checks
from faircode._checks.rows import is_blank
from faircode._checks.spellings import Named
from faircode._checks.types import Label
from faircode._checks.values import spelling
from faircode.audit._parsing import distinct, place

_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?totals?( \(?\w+\)?)?:?|.+ total|(sum|average|mean|overall):?"
)
_SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars", ",": "commas"}


def places(header: Iterable[Any], name: Label) -> list[int]:
    """The headings that mean a name: as typed if there are any, or else in any letter case."""
    headings = [str(heading).strip() for heading in header]
    same = {h for h in headings if h == str(name).strip()}
    same = same or {h for h in headings if spelling(h) == spelling(name)}
    twins = {f"{heading}.1" for heading in same}  # as pandas renames a second equal heading
    return [i for i, heading in enumerate(headings) if heading in same | twins]


def fit(row: list[Any], names: list[Any]) -> tuple[int, int]:
    """How like a header a row is: the names that it holds or, if it has none, its filled cells."""
    cells = set(map(spelling, row)) - {""}
    held = sum(spelling(name) in cells for name in names)
    return held, 0 if held else len(cells)


def require(table: pd.DataFrame, names: list[Any], setting: str = "") -> None:
    """A table that holds only some of a file's columns has them all in ``.attrs["header"]``."""
    if not (absent := [name for name in names if not places(table.columns, name)]):
        return
    header = table.attrs.get("header", list(table.columns))
    advice = f"Check {setting or 'the names'}."
    if "header" not in table.attrs:
        advice += " If a title sits above the header, pass over it when you read the file."
        for mark, word in _SEPARATORS.items():
            if any(places(str(heading).split(mark), absent[0]) for heading in header):
                advice = f"The header is separated by {word}: read the file with sep={mark!r}."
    reads = (
        f"the header reads {_checks.listed(header, 30):.600}"
        if header not in ([], [""])
        else "the file is empty"
    )
    raise ValueError(f"There is no column {_checks.listed(absent)}: {reads}. {advice}")


def column(table: pd.DataFrame, name: Label, setting: str = "") -> pd.Series:
    """The named column. It may be there twice, if the two agree in every row."""
    require(table, [name], setting)
    found = places(table.columns, name)
    first, *twins = (table.iloc[:, i] for i in found)
    for twin in twins:
        ours, theirs = (part.astype("string").str.strip().fillna("") for part in (first, twin))
        if (differ := ours.to_numpy() != theirs.to_numpy()).any():
            raise ValueError(
                f"The header names {name!r} twice, and the two columns differ "
                f"{place(first, differ)}. Rename the one that you do not want."
            )
    return first.rename(name)


def without_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    numbered = table.index.names[0] is not None or table.index.equals(pd.RangeIndex(len(table)))
    if not (numbered or table.empty) and blanks(table.iloc[:, -1]).all():
        raise ValueError(
            "The last column is empty and the rows are not numbered from 0, as when every row "
            "ends in a spare separator and the columns have shifted. Read the file with "
            "index_col=False or, if the columns are right, call reset_index(drop=True)."
        )
    empty = np.arange(len(table))
    # Numbers come first, and are quick to rule out nearly every row.
    for i in np.argsort([kind.kind not in "biuf" for kind in table.dtypes], kind="stable"):
        if len(empty):
            empty = empty[blanks(table.iloc[:, i].iloc[empty])]
    return table.iloc[np.delete(np.arange(len(table)), empty)] if len(empty) else table


def blanks(values: pd.Series) -> np.ndarray:
    if values.dtype.kind in "biuf":
        return np.asarray(values.isna())
    codes, found = distinct(values)
    return np.array([is_blank(value) for value in found], dtype=bool)[codes]


def _says_total(value: Any) -> bool:
    return isinstance(value, str) and bool(_TOTAL.fullmatch(spelling(value)))


def _counted_again(values: pd.Series, counts: np.ndarray) -> Iterator[np.ndarray]:
    """The rows called Total or All, if they hold everyone else once or several times over."""
    codes, found = distinct(values.astype(str))
    own = np.array([_says_total(each) or spelling(each) == "all" for each in found])[codes]
    if own.any() and not own.all():
        times = counts[own].sum() / counts[~own].sum()
        if np.isclose(times, max(round(times), 1), rtol=0.01):  # published counts may be rounded
            yield own


def refuse_totals(
    table: pd.DataFrame, columns: list[Named], counts: np.ndarray | None, amounts: list[Any]
) -> None:
    """A row of totals would be audited as if it were people."""
    suspects, last = [], np.arange(len(table)) == len(table) - 1
    lacks_a_group = [len(table) > 0 and found.codes[-1] < 0 for found in columns]
    for i, cell in enumerate(table.iloc[-1] if len(table) else []):
        if _says_total(cell) and ((table.iloc[:, i] == cell).sum() == 1):
            # A person with a known group may well be rated "Average".
            suspects += [last] if any(lacks_a_group) or "total" in spelling(cell) else []
    for codes, labels, *_ in columns:  # a group called Total, with one row
        called_total = (codes == code for code, label in enumerate(labels) if _says_total(label))
        suspects += [own for own in called_total if own.sum() == 1]
    if counts is not None:
        for _, values in table.select_dtypes(exclude="number").items():
            suspects += _counted_again(values, counts)
    if len(table) > 4 and columns and all(lacks_a_group):
        for values in (values for values in [counts, *amounts] if values is not None):
            if values[-1] > values[:-1].max() and np.isclose(values[:-1].sum(), values[-1], 1e-3):
                suspects.append(last)  # it has no name, but adds up the rest
    if suspects:
        raise ValueError(
            f"There seems to be a row of totals {place(table.iloc[:, 0], suspects[0])}, which would"
            " be audited as if it were people. Delete it or, if it is a real group, rename it."
        )
