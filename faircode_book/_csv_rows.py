"""Every row of a CSV file, or an error with its line. pandas skips or shifts some damaged rows."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from faircode.audit import _parsing, _table

Rows = Iterator[tuple[int, list[Any]]]  # from the header down, each with the number of its line
TOP = 100  # rows among which to look for the header
_reader = partial(csv.reader, skipinitialspace=True)
_LONG = (
    "A value that holds the separator, such as a decimal comma, must be in quotes. If every row "
    "ends in a spare separator, add one to the header too."
)


def csv_rows(path: Path, names: list[Any], above: int, encoding: str) -> Rows:
    with path.open("rb") as raw:  # the first block that is not plain ASCII shows the encoding
        blocks = iter(lambda: raw.read(2**20) + raw.readline(), b"")
        sample = next((block for block in blocks if not block.isascii()), b"") + b"\n"
    if encoding == "utf-8" and sample.strip():
        allowed = ["utf_8", "utf_16", "cp1252"]
        match = from_bytes(sample[: len(sample) // 2 * 2], cp_isolation=allowed, threshold=9).best()
        encoding = match.encoding if match else encoding
    with path.open(encoding=encoding, newline="") as file:
        lines = islice(chain([file.readline().removeprefix("\ufeff")], file), above, None)
        top, line, width = list(islice(lines, TOP)), above + 1, 0
        try:
            start, mark = max(
                product(range(len(top)), ",;\t|"),
                key=lambda at: _table.fit(next(_reader(top[at[0] :], delimiter=at[1])), names),
                default=(0, ","),
            )
            rest, line = chain(top[start:], lines), line + start
            for text in rest:
                if '"' in text:  # a quoted cell may take further lines
                    reader = _reader(chain([text], rest), delimiter=mark, strict=True)
                    cells, end = next(reader), line + reader.line_num - 1
                else:
                    cells, end = text.rstrip("\r\n").split(mark), line
                width = width or len(cells)
                if len(cells) != width and any(map(str.strip, cells)):
                    word, advice = (
                        ("more", _LONG)
                        if len(cells) > width
                        else ("fewer", "Complete it, or remove it.")
                    )
                    found = f"{word} cells than the header: {len(cells)}, not {width}"
                    raise ValueError(f"The row on line {line} has {found}. {advice}")
                if end > line and _swallows_rows(cells, mark):
                    raise csv.Error(f"the cell runs on to line {end}")
                yield line, cells
                line = end + 1
        except csv.Error as error:
            raise ValueError(
                f"A quotation mark on line {line} is out of place or not closed ({error}). "
                'Remove it, or quote the whole cell and double the mark: "said ""no"" twice".'
            ) from None


def _swallows_rows(cells: list[str], mark: str) -> bool:
    """Two stray quotes make one cell of all the rows between them. A note's lines are not rows."""
    lines = [line.split(mark) for line in mark.join(cells).splitlines()]
    has_numbers = [any(map(_parsing.readings, line)) for line in lines if len(line) >= len(cells)]
    return max(has_numbers.count(True), has_numbers.count(False)) > 1
