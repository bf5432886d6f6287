"""Every row of the one sheet in a workbook that holds the columns asked for."""

from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from faircode import _checks
from faircode.audit import _table
from faircode_book._csv_rows import TOP, Rows


def sheet_rows(path: Path, names: list[Any], above: int, sheet: str | None) -> Rows:
    with pd.ExcelFile(path, engine="calamine") as file:
        book = pd.read_excel(file, None, header=None, dtype=object, na_filter=False)
        if sheet is not None:
            _checks.choice("SHEET", sheet, book)
        cells = {n: book[n].fillna("").to_numpy().tolist() for n in book if sheet in (None, n)}
        name, top = _header(cells, names, above)
        merged = file.book.get_sheet_by_name(name).merged_cell_ranges or []
    rows = cells[name]
    # A cell that is merged down a column is stored in its first row alone, but is true of them all.
    for (first, column), (last, _) in merged:
        for row in rows[first + 1 : last + 1] if first > top else []:
            row[column : column + 1] = rows[first][column : column + 1]
    return enumerate(rows[top:], top + 1)


def _header(cells: dict[str, list[Any]], names: list[Any], above: int) -> tuple[str, int]:
    """The sheet, and the row in it, that is most like a header with these names."""
    tops = ((n, *top) for n in cells for top in islice(enumerate(cells[n]), above, above + TOP))
    fits = {(name, top): _table.fit(row, names) for name, top, row in tops}
    if len(fitting := {n: 0 for (n, _), (held, _) in fits.items() if held == len(names)}) > 1:
        raise ValueError(f"The sheets {_checks.listed(fitting)} all fit. Name one in SHEET.")
    return max(fits, key=fits.__getitem__, default=(next(iter(cells)), above))
