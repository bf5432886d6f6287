"""A finished report, as a web page, in a notebook and as text."""

from __future__ import annotations

import textwrap
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from faircode.audit._figures import Figure, text


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Any]]
    caption: str = ""  # only a table of numbers has one


class FirstSheet(NamedTuple):
    """What the opening needs, besides its sentences, to be read alone."""

    headline: int = 0  # the place of the verdict in the summary
    figure: Figure | None = None
    small_print: str = ""
    source: str = ""
    date: str = ""


Block = Figure | Table | list[str]
_STYLE = Path(__file__).with_name("report.css")
_HEAD = (
    '<!doctype html><html lang="en"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1"><style>'
    "html { color-scheme: light dark } @page { margin: 12mm 15mm } "
    "body { font: 16px/1.5 system-ui, sans-serif; max-width: 48em; margin: 1em auto; "
    "padding: 0 1em } @media print { body { font-size: 9.5pt; margin: 0; max-width: none } }"
    "</style>"
)


class Report:
    """The result of :func:`~faircode.audit_report`. It shows itself in Jupyter, and prints as text.

    Attributes
    ----------
    summary
        The opening: any doubts, the verdict, the points behind it, and what to do next.
    verdict
        ``"gap"``, ``"no gap that matters"`` or ``"inconclusive"``, for the whole report.
    tables
        DataFrames by name, unrounded and with every group. ``"rates"`` is indexed by (by, metric,
        group). It holds each rate, with its gap, ratio and ``finding`` against the reference, and
        its ``standing`` among all the groups, with the group that it is most surely ``behind``.
        Then ``"impact_ratios"``, ``"within"``, ``"calibration"`` and ``"thresholds"``, if they
        were checked; ``"checks"``, with the reason for each that was not; ``"settings"``;
        ``"rows"``; and ``"spellings"``, of groups that were merged or taken as unknown.
    """

    # A pickle of format 2 has neither of these.
    verdict: str | None = None
    _sheet = FirstSheet()

    def __init__(
        self,
        title: str,
        summary: list[str],
        tables: dict[str, pd.DataFrame],
        sections: dict[str, list[Block]],
    ) -> None:
        self.summary, self.tables = summary, tables
        self._title, self._sections = title, sections

    def to_html(self, path: str | PathLike[str] | None = None) -> str | None:
        """Write one page that needs no other file and runs no script. With no path, return it.

        It replaces an earlier page, and refuses to write over any other kind of file.
        """
        _, _, _, source, date = self._sheet
        origin = f"Audited on {date}{f', from {source}' if source else ''}." if date else ""
        heading = f'<h1>{text(self._title)}</h1><p class="small">{text(origin)}</p>'
        body = self._html(heading, "<section><h2>{}</h2>{}</section>")
        title = escape(str(self._title))
        page = f"{_HEAD}<title>{title}</title></head><body><main>{body}</main></body></html>\n"
        if path is None:
            return page
        page_path(path).write_text(page, encoding="utf-8")
        return None

    def _repr_html_(self) -> str:
        heading = f"<p><b>{text(self._title)}</b></p>"
        return self._html(heading, "<details><summary>{}</summary>{}</details>")

    def _html(self, heading: str, section: str) -> str:
        headline, figure, small_print, _, _ = self._sheet
        verdict, *points, step = self.summary[headline:]
        opening = [f'<p class="doubt">{text(doubt)}</p>' for doubt in self.summary[:headline]]
        opening += [f'<p class="verdict"><b>{text(verdict)}</b></p>', figure.html if figure else ""]
        under_the_figure = len(opening)
        for point in points:
            lead, *lines = point.split("\n")
            opening.append(
                f"<p><b>{text(lead)}</b></p>{_as_html(lines)}" if lines else f"<p>{text(lead)}</p>"
            )
        opening.insert(under_the_figure if figure else len(opening), f"<p><b>{text(step)}</b></p>")
        opening.append(f'<p class="small">{text(small_print)}</p>')
        parts = [
            f"<style>{_STYLE.read_text(encoding='utf-8')}</style>",
            '<div class="audit-report mathjax_ignore">',
            heading,
            f'<div class="opening">{"".join(opening)}</div>',
        ]
        for name, blocks in self._sections.items():
            parts.append(section.format(text(name), "\n".join(map(_as_html, blocks))))
        return "\n".join([*parts, "</div>"])

    def __repr__(self) -> str:
        parts = [str(self._title)]
        for lead, *lines in (point.split("\n") for point in self.summary):
            parts.append(f"{textwrap.fill(lead, 88)}\n{_as_text(lines)}".rstrip())
        for name, blocks in self._sections.items():
            parts.append(f"{name}\n{'-' * len(name)}")
            parts += [_as_text(block) for block in blocks if not isinstance(block, Figure)]
        return "\n\n".join(parts)


def page_path(path: str | PathLike[str]) -> Path:
    """Where to save a page, unless that would destroy a file that is not one, such as the data."""
    target = Path(path).expanduser()
    if target.is_file() and target.stat().st_size:
        with target.open("rb") as file:
            is_page = file.read(len(_HEAD)).lstrip().startswith(b"<!doctype html>")
        if not is_page and target.resolve().suffix.lower() not in (".html", ".htm"):
            raise FileExistsError(
                f"{target.name} exists and is not a web page, so it was left as it is. Save the "
                'report under another name, such as "audit.html".'
            )
    return target


def _as_html(block: Block) -> str:
    if isinstance(block, Figure):
        return block.html
    if isinstance(block, list):
        return f"<ul>{''.join(f'<li>{text(item)}</li>' for item in block)}</ul>"
    head = "".join(f'<th scope="col">{text(name)}</th>' for name in block.header)
    body = ""
    for name, *cells in block.rows:
        row = "".join(f"<td>{text(cell)}</td>" for cell in cells)
        body += f'<tr><th scope="row">{text(name)}</th>{row}</tr>'
    kind, caption = ("numbers", f"<p>{text(block.caption)}</p>") if block.caption else ("words", "")
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="{kind}">{caption}<div tabindex="0">{table}</div></div>'


def _as_text(block: Table | list[str]) -> str:
    if isinstance(block, Table) and block.caption:
        cells = pd.DataFrame(block.rows, columns=block.header).to_string(index=False)
        return f"{textwrap.fill(block.caption, 88)}\n{cells}"
    items = [": ".join(row) for row in block.rows] if isinstance(block, Table) else block
    return "\n".join(textwrap.fill(f"- {item}", 88, subsequent_indent="  ") for item in items)
