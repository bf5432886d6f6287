"""The CSV file of marks, which an instructor types into between one grading and the next.

A row's ``record`` holds a digest of each cell as the grader wrote it. A cell that no longer matches
was typed, and is never written over. No row or column is moved or removed.
"""

import csv
import hashlib
import io
import re
import shutil
import unicodedata
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

STATUSES = [
    "graded",
    "graded with errors",
    "timed out",
    "crashed",
    "wrong lab",
    "unreadable",
    "not a notebook",
]
_LONGEST_TEXT = 30_000  # a cell in Excel holds 32,767 characters
_NAME = "name:"  # starts the part of a record that says exactly which file the row is for
# Opened with another separator, a cell falls apart, and each piece could start a formula.
_FORMULA = re.compile(r'(^(?=\s*[=+\-@])|(?:[;\t\r\n]|,(?! ))(?=[ "]*[=+\-@]))')
_NEW_NOTEBOOK = "The notebook has changed, so look again at any mark of your own."


class SheetError(Exception):
    pass


class Origin(NamedTuple):
    """Digests of where a submission lay, of its content, and of the lab that marked it."""

    folder: str
    notebook: str
    lab: str


def digest(content: str | bytes) -> str:
    raw = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(raw).hexdigest()[:8]


def as_text(value: Any) -> str:
    """Keep a spreadsheet from reading a student's text as a formula."""
    if not isinstance(value, str):
        return f"{value:g}"
    value = value.encode(errors="backslashreplace").decode()
    if len(value) > _LONGEST_TEXT:
        value = value[:_LONGEST_TEXT] + " [cut short: see the notebook]"
    return _FORMULA.sub(r"\1'", value)


def _plain(cell: str) -> str:
    """Without what a spreadsheet, or another system's file names, would change."""
    words = " ".join(unicodedata.normalize("NFC", cell).removeprefix("'").split())
    return re.sub(r"^(\d+)[.,]0+$", r"\1", words)


def _headings(line: list[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in line]


def _seal(column: str, cell: str) -> str:
    return digest(f"{column} {_plain(cell)}")


def _stamp(name: str) -> str:
    return _NAME + digest(name)


def _spelt(name: str) -> str:
    return unicodedata.normalize("NFC", name).removeprefix("'").strip()


class Sheet:
    """It is read afresh for each change, in case the instructor has saved it meanwhile."""

    def __init__(self, path: Path, columns: list[str], tasks: list[str]) -> None:
        self.path, self._columns, self._tasks = path, [*columns, "changes", "record"], tasks
        self.backup: Path | None = None
        self._is_new = not path.exists()
        self._read()

    def _read(self) -> None:
        try:
            text = self.path.read_bytes().decode("utf-8-sig") if self.path.exists() else ""
        except UnicodeDecodeError:
            raise SheetError(f"{self.path} is not UTF-8 text. Save it as CSV UTF-8.") from None
        self._delimiter, self._lines, top = self._parse(text)
        header = self._lines[top]
        header += [""] * (max(map(len, self._lines)) - len(header))
        header += [column for column in self._columns if column not in _headings(header)]
        self._place = {column: _headings(header).index(column) for column in self._columns}
        self._rows = self._lines[top + 1 :]
        for row in self._rows:
            row += [""] * (len(header) - len(row))

    def _parse(self, text: str) -> tuple[str, list[list[str]], int]:
        """The separator, the lines, and which of them holds the headings."""
        if not text.strip():
            return ",", [list(self._columns)], 0
        problem = f"it has no column `file` with one of {', '.join(self._tasks)}"
        for delimiter in ",;\t":
            lines: list[list[str]] = []
            try:
                lines.extend(csv.reader(io.StringIO(text, ""), delimiter=delimiter, strict=True))
                damage = None
            except csv.Error as error:
                damage = f"row {len(lines) + 1} is damaged, perhaps by a stray quote ({error})"
            for top, line in enumerate(lines):
                names = set(_headings(line))
                if "file" in names and names & set(self._tasks):
                    if not damage:
                        return delimiter, lines, top
                    problem = damage
        raise SheetError(
            f"{self.path} cannot be added to, as this lab's marks: {problem}. "
            "Fix it, or give another OUT."
        )

    def _cells(self, row: list[str]) -> dict[str, str]:
        return {column: row[place] for column, place in self._place.items()}

    def _record(self, row: list[str]) -> list[str]:
        return row[self._place["record"]].split()

    def _is_for(self, row: list[str], name: str, origin: Origin) -> bool:
        record, cell = self._record(row), row[self._place["file"]]
        if _stamp(name) in record:
            return True
        is_spelt_alike = _spelt(cell) == _spelt(as_text(name))
        if any(part.startswith(_NAME) for part in record):
            # Another file's row, unless a move to another system has respelt the name.
            return is_spelt_alike and origin.folder != record[0] and origin.notebook == record[1]
        is_typed_over = _seal("file", cell) not in record
        return is_spelt_alike or (is_typed_over and _seal("file", as_text(name)) in record)

    def _namesakes(self, name: str, origin: Origin) -> list[list[str]]:
        """The rows for files of this name, with the surest first."""
        rows = [row for row in self._rows if self._is_for(row, name, origin)]
        return sorted(rows, key=lambda row: _stamp(name) not in self._record(row))

    def _row_of(self, name: str, origin: Origin) -> list[str] | None:
        """Another notebook of the same name, from another folder, may be another student's."""
        for row in self._namesakes(name, origin):
            record = self._record(row)
            if not record or origin.folder in record[:1] or origin.notebook in record[1:2]:
                return row
        return None

    def _claim(self, row: list[str], name: str) -> None:
        """Tie the row to this very name, which then holds even if the name is typed over."""
        if others := [part for part in self._record(row) if not part.startswith(_NAME)]:
            row[self._place["record"]] = " ".join([*others, _stamp(name)])

    def is_up_to_date(self, name: str, origin: Origin) -> bool:
        if (row := self._row_of(name, origin)) is None:
            return False
        cells = self._cells(row)
        is_same = cells["record"].split()[1:3] == [origin.notebook, origin.lab]
        has_marks = all(cells[column].strip() for column in ["total", *self._tasks])
        return is_same and has_marks and cells["status"] == "graded"

    def follow(self, name: str, origin: Origin) -> None:
        """Note that a graded notebook has moved, or its next version would seem a stranger's."""
        self._read()
        if (row := self._row_of(name, origin)) and (record := self._record(row)):
            row[self._place["record"]] = " ".join([origin.folder, *record[1:]])
            self._claim(row, name)
            if self._record(row) != record:
                self._write()

    def enter(self, result: dict[str, Any], origin: Origin) -> list[str]:
        """Save one submission's result. Return what the instructor should look at."""
        self._read()
        before = [list(line) for line in self._lines]
        new = {column: as_text(result.get(column, "")) for column in self._columns[:-2]}
        changes = []
        if (row := self._row_of(result["file"], origin)) is None:
            if self._namesakes(result["file"], origin):
                changes.append("A row from another folder has the same file name.")
            row = [""] * max(map(len, self._lines))
            self._lines.append(row)
        old = self._cells(row)
        if not new["total"] and any(old[column].strip() for column in ["total", *self._tasks]):
            changes.append(f"The earlier marks stand. Now {new['status']}: {new['note']}")
            if self._record(row)[1:2] not in ([], [origin.notebook]):
                changes.append("The notebook has changed since this row was filled in.")
        else:
            changes += self._merge(row, old, new, origin)
        self._claim(row, result["file"])
        if _NEW_NOTEBOOK not in changes:  # or each run would say the same things again
            changes = [change for change in changes if _plain(change) not in _plain(old["changes"])]
        row[self._place["changes"]] = "\n".join(filter(None, [old["changes"], *changes]))
        if self._lines != before:
            self._write()
        return changes

    def _merge(
        self, row: list[str], old: dict[str, str], new: dict[str, str], origin: Origin
    ) -> list[str]:
        record, changes, seals = old["record"].split(), [], []
        if record and origin.notebook not in record[1:2]:
            changes.append(_NEW_NOTEBOOK)
        for column, value in new.items():
            was, is_mark = old[column], column in ["total", *self._tasks]
            differs = _plain(was) != _plain(value)
            # With no record, a cell can only be taken for the grader's if it says the same.
            is_ours = _seal(column, was) in record[3:] if record else not differs
            if is_ours or not was.strip() or (column == "status" and was in STATUSES):
                row[self._place[column]] = value if differs else was
                seals += [_seal(column, value)] if value else []
                if differs and is_mark and was.strip():
                    changes.append(f"{column} was {was}.")
            elif differs and value and column != "file":
                found = value if is_mark else "other text"
                changes.append(f"{column} is kept as it stood; the grader now has {found}.")
        row[self._place["record"]] = " ".join([*origin, *seals])
        return changes

    def _write(self) -> None:
        if not (self._is_new or self.backup):
            copies = (self.path.with_name(f"{self.path.name}.{n}.bak") for n in count(1))
            self.backup = next(copy for copy in copies if not copy.exists())
            shutil.copy2(self.path, self.backup)
        draft = self.path.with_name(f"{self.path.name}.part")
        # The byte-order mark tells Excel that names such as Zoë are UTF-8.
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            # A spreadsheet may split at commas, semicolons and tabs at once, but not within quotes.
            writer = csv.writer(file, delimiter=self._delimiter, quoting=csv.QUOTE_ALL)
            writer.writerows(self._lines)
        if self.path.exists():
            shutil.copymode(self.path, draft)
        draft.replace(self.path)  # in one step, so that an interruption cannot cut it short
