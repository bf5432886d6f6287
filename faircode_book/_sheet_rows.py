"""Every row of the one sheet in a workbook that holds the columns asked for."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

import pandas as pd

from faircode import _checks
from faircode.audit import _table
from faircode_book._csv_rows import TOP, Rows

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def sheet_rows(path: Path, names: list[Any], above: int, sheet: str | None) -> Rows:
    with pd.ExcelFile(path, engine="calamine") as file:
        book = pd.read_excel(file, None, header=None, dtype=object, na_filter=False)
        if sheet is not None:
            _checks.choice("SHEET", sheet, book)
        cells = {n: book[n].fillna("").to_numpy().tolist() for n in book if sheet in (None, n)}
        name, top = _header(cells, names, above)
        merged = file.book.get_sheet_by_name(name).merged_cell_ranges or _merged_in_ods(path, name)
    rows = cells[name]
    # A cell that is merged down a column is stored in its first row alone, but is true of them all.
    for (first, column), (last, _) in merged:
        for row in rows[first + 1 : last + 1] if first > top else []:
            if row[column : column + 1] != [""]:  # some programs save a merge as too long
                break
            row[column : column + 1] = rows[first][column : column + 1]
    return enumerate(rows[top:], top + 1)


def _merged_in_ods(path: Path, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The top and bottom of each merged cell, which calamine gives only for Excel's formats."""
    if not is_zipfile(path):
        return
    with ZipFile(path) as book:
        content = book.read("content.xml") if "content.xml" in book.namelist() else b""
    if b"number-rows-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    table, top = next(each for each in tables if each.get(f"{_ODS}name") == sheet), 0
    for row in table.iter(f"{_ODS}table-row"):
        column = 0
        for cell in row:
            if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                yield (top, column), (top + height - 1, column)
            column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _header(cells: dict[str, list[Any]], names: list[Any], above: int) -> tuple[str, int]:
    """The sheet, and the row in it, that is most like a header with these names."""
    tops = ((n, *top) for n in cells for top in islice(enumerate(cells[n]), above, above + TOP))
    fits = {(name, top): _table.fit(row, names) for name, top, row in tops}
    if len(fitting := {n: 0 for (n, _), (held, _) in fits.items() if held == len(names)}) > 1:
        raise ValueError(f"The sheets {_checks.listed(fitting)} all fit. Name one in SHEET.")
    return max(fits, key=fits.__getitem__, default=(next(iter(cells)), above))
