"""Chapter 9's reader: the columns asked for, from a text file, a workbook or a Parquet file."""

from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError

from faircode import _checks
from faircode.audit import _table
from faircode_book._csv_rows import TOP, Rows, csv_rows


def read_columns(
    path: str | Path,
    *names: str | list[str] | None,
    title_lines: int = 0,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> pd.DataFrame:
    """The header is the first row, after ``title_lines``, that holds the names. The default
    ``encoding`` also reads UTF-16 and Windows-1252. Give ``sheet`` if several would fit."""
    listed = chain.from_iterable(n if isinstance(n, list | tuple) else [n] for n in names)
    wanted = [name for name in dict.fromkeys(listed) if name is not None]
    table = read_any(Path(path).expanduser(), wanted, title_lines, encoding, sheet)
    _table.require(table, wanted)
    found = pd.DataFrame({-1: table.iloc[:, 0]} | {n: _table.column(table, n) for n in wanted})
    found.attrs = table.attrs
    return found


def read_any(path: Path, names: list[Any], above: int, encoding: str, sheet: Any) -> pd.DataFrame:
    """Those of the columns that are there."""
    if not isinstance(above, int) or above < 0:
        raise ValueError(f"TITLE_LINES must be a whole number, 0 or more; got {above!r}.")
    if not path.is_file():
        folder = path.resolve().parent
        raise FileNotFoundError(f"There is no file {path.name!r} in {folder}. Check PATH.")
    with path.open("rb") as file:
        start = file.read(4)
    try:
        if start == b"PAR1":
            table = pd.read_parquet(path)
            table = table.reset_index(drop=not any(table.index.names))
        elif start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            table = _kept(_sheet_rows(path, names, above, sheet), names).rename_axis("row")
        else:
            table = _kept(csv_rows(path, names, above, encoding), names)
    except (UnicodeError, CalamineError) as error:
        advice = "Save it as a workbook or as CSV UTF-8, or set ENCODING."
        raise ValueError(f"{path.name} cannot be read ({error}). {advice}") from None
    table.attrs["source"] = path.name
    return table


def _sheet_rows(path: Path, names: list[Any], above: int, sheet: str | None) -> Rows:
    book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    if sheet is not None:
        _checks.choice("SHEET", sheet, book)
    cells = {n: book[n].fillna("").to_numpy().tolist() for n in book if sheet in (None, n)}
    tops = ((n, *top) for n in cells for top in islice(enumerate(cells[n]), above, above + TOP))
    fits = {(name, top): _table.fit(row, names) for name, top, row in tops}
    if len(fitting := {n: 0 for (n, _), (held, _) in fits.items() if held == len(names)}) > 1:
        raise ValueError(f"The sheets {_checks.listed(fitting)} all fit. Name one in SHEET.")
    name, top = max(fits, key=fits.__getitem__, default=("", 0))
    return enumerate(cells.get(name, [])[top:], top + 1)


def _kept(rows: Rows, names: list[Any]) -> pd.DataFrame:
    (_, header), kept = next(rows, (0, [])), {}
    places = sorted({place for name in names for place in _table.places(header, name)})
    for line, cells in rows if places else []:
        # The first cell rides along: it may say "Total", or be all that the row has.
        if first := next(filter(None, map(str.strip, map(str, cells))), ""):
            kept[line] = first, *(cells[place] for place in places)
    headings = [-1, *(header[place] for place in places)]
    table = pd.DataFrame(list(kept.values()), pd.Index(kept, name="line"), headings)
    table.attrs["header"] = header
    return table
