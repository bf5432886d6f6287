"""A report's figures, as markup that fits any width while its text keeps its size."""

from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from faircode.metrics._verdicts import Rate
from faircode.metrics._words import percent

COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#888888"]
_DASHES = ["none", "7 3", "2 3"]


class Figure(NamedTuple):
    html: str


class Bar(NamedTuple):
    name: str
    rate: Rate
    is_behind: bool
    is_unsure: bool = False


def text(value: Any) -> str:
    # An element between two dollar signs stops a notebook from typesetting what lies between.
    return escape(str(value)).replace("$", "<span>$</span>")


def _figure(caption: str, body: str) -> Figure:
    return Figure(f"<figure><figcaption>{text(caption)}</figcaption>{body}</figure>")


def _line(x1: float, x2: float, y1: float, y2: float, style: str) -> str:
    return f'<line x1="{x1:.1%}" x2="{x2:.1%}" y1="{y1:.1%}" y2="{y2:.1%}" {style}/>'


def bars(caption: str, rows: list[Bar], behind: str) -> Figure:
    top, body = np.nanmax([1e-9, *(row.rate.high for row in rows)]), ""
    for name, rate, is_behind, is_unsure in rows:
        marks = ""
        if not np.isnan(rate.estimate):
            paint = f'fill="{COLORS[1] if is_behind else "#9AA5AE"}"'
            paint = 'fill="none" stroke="#888" stroke-dasharray="3 2"' if is_unsure else paint
            marks = f'<rect width="{rate.estimate / top:.1%}" y="4%" height="92%" {paint}/>'
            style = 'stroke="currentColor" stroke-width="2"'
            marks += _line(rate.low / top, rate.high / top, 0.5, 0.5, style)
        label = f"<b>{percent(rate.estimate)}</b> of {int(rate.n):,}"
        body += (
            f'<span>{text(name)}</span><svg aria-hidden="true">{marks}</svg><span>{label}</span>'
        )
    key = f" Orange: {behind} than at least one other group." * any(row.is_behind for row in rows)
    key += " Outline: a gap is neither confirmed nor ruled out." * any(
        row.is_unsure for row in rows
    )
    is_grey = (not (row.is_behind or row.is_unsure or np.isnan(row.rate.estimate)) for row in rows)
    key += f" Grey: not found to be {behind}." * any(is_grey)
    key += " Thin line: the margin of error."
    return _figure(caption + key, f'<div class="bars">{body}</div>')


def lines(caption: str, ticks: list[str], rates: dict[str, Any], across: str, up: str) -> Figure:
    places, marks, key = np.linspace(0, 1, len(ticks)), "", ""
    for level in 0, 0.5, 1:
        marks += _line(0, 1, 1 - level, 1 - level, 'stroke="#8886"')
        marks += f'<text x="-6" y="{1 - level:.0%}" dy="4" text-anchor="end">{level:.0%}</text>'
    for i in np.unique(np.linspace(0, len(ticks) - 1, 4).round().astype(int)):
        where = f'x="{places[i]:.1%}" y="100%" dy="18" text-anchor="middle"'
        marks += f"<text {where}>{escape(ticks[i])}</text>"
    for i, (group, rate) in enumerate(rates.items()):
        style = f'stroke="{COLORS[i]}" stroke-width="2.5" stroke-dasharray="{_DASHES[i % 3]}"'
        for (x1, y1), (x2, y2) in pairwise(zip(places, 1 - np.array(rate), strict=True)):
            marks += _line(x1, x2, y1, y2, style)
        sample = f'<svg aria-hidden="true">{_line(0, 1, 0.5, 0.5, style)}</svg>'
        key += f"<span>{sample} {text(group)}</span> "
    chart = f'<svg role="img" aria-label="{escape(caption)}">{marks}</svg>'
    titled = f'<div class="up">{text(up)}</div><div class="lines">{chart}</div>'
    titled += f'<div class="across">{text(across)}</div>'
    return _figure(caption, f'{titled}<div class="key">{key}</div>')
