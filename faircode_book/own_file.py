"""Chapter 9's reader: the columns asked for, from a text file, a workbook or a Parquet file."""

from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError

from faircode.audit import _table
from faircode_book._csv_rows import Rows, csv_rows
from faircode_book._sheet_rows import sheet_rows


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


def read_any(
    path: Path, names: list[Any], above: int, encoding: str, sheet: Any, keep_all: bool = False
) -> pd.DataFrame:
    """Those of the columns that are there or, with ``keep_all``, every column."""
    if not isinstance(above, int) or above < 0:
        raise ValueError(f"TITLE_LINES must be a whole number, 0 or more; got {above!r}.")
    if not path.is_file():
        folder = path.resolve().parent
        raise FileNotFoundError(f"There is no file {path.name!r} in {folder}. Check PATH.")
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(b"\x1f\x8b"):
        raise ValueError(f"{path.name} is compressed. Unpack it, and give that file as PATH.")
    try:
        if start == b"PAR1":
            table = pd.read_parquet(path)
            table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
        elif start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            table = _kept(sheet_rows(path, names, above, sheet), names, keep_all).rename_axis("row")
        else:
            table = _kept(csv_rows(path, names, above, encoding), names, keep_all)
    except (UnicodeError, LookupError, CalamineError) as error:
        advice = 'Save it as a workbook or as CSV UTF-8, or set ENCODING, as in "cp1250".'
        raise ValueError(f"{path.name} cannot be read ({error}). {advice}") from None
    table.attrs["source"] = path.name
    return table


def _kept(rows: Rows, names: list[Any], keep_all: bool) -> pd.DataFrame:
    (_, header), kept = next(rows, (0, [])), {}
    named = {place for name in names for place in _table.places(header, name)}
    places = [place for place in range(len(header)) if keep_all or place in named]
    for line, cells in rows if places else []:
        # The first cell rides along: it may say "Total", or be all that the row has.
        if first := next(filter(None, map(str.strip, map(str, cells))), ""):
            kept[line] = first, *(cells[place] for place in places)
    headings = [-1, *(header[place] for place in places)]
    table = pd.DataFrame(list(kept.values()), pd.Index(kept, name="line"), headings)
    table.attrs["header"] = header
    return table
