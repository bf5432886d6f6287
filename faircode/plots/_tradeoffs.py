"""Accuracy against the gap: along one method's penalties, and across methods."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from faircode.plots._style import GUIDE, INK, error_bars, get_axes, styles

_RATES = {
    "demographic_parity": "selection rates",
    "equal_opportunity": "true positive rates",
    "equalized_odds": "true or false positive rates",
}


def plot_tradeoff(path: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Accuracy against the decision gap along a ``regularization_path``, with intervals."""
    ax = get_axes(ax)
    x, y = path["decision_gap"], path["accuracy"]
    ax.errorbar(
        x,
        y,
        xerr=error_bars(x, path["decision_gap_low"], path["decision_gap_high"]),
        yerr=error_bars(y, path["accuracy_low"], path["accuracy_high"]),
        fmt="o-",
        color=INK,
        ecolor="#BBBBBB",
    )
    ax.axvline(0, color=GUIDE, linestyle="--", linewidth=1)
    # Points that nearly coincide share one label.
    names: dict[tuple[float, float], list[str]] = {}
    near = np.array([0.12 * np.ptp(ax.get_xlim()), 0.04 * np.ptp(ax.get_ylim())])
    for lam, point in zip(path.index, zip(x, y, strict=True), strict=True):
        close = (other for other in names if (np.abs(np.subtract(point, other)) < near).all())
        names.setdefault(next(close, point), []).append(f"{lam:,g}")
    for point, lams in names.items():
        ax.annotate(f"λ = {'; '.join(lams)}", point, xytext=(6, 5), textcoords="offset points")
    ax.set(xlabel="Decision gap", ylabel="Accuracy")
    return ax


def plot_frontier(
    results: pd.DataFrame, audit: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Mean accuracy against the mean size of the gap, from ``compare_on``.

    Bars show one standard deviation over splits. The line joins the methods that no other
    beats on both counts. For a table from ``compare_methods``, name the audit.
    """
    ax = get_axes(ax)
    rows = results if audit is None else results.loc[audit]
    # Sizes come before the mean, or gaps of opposite sign would cancel.
    rows = rows.assign(gap=rows["gap" if "gap" in rows else "selection_rate_gap"].abs())[
        ["gap", "accuracy"]
    ]
    if "audit" in rows.index.names:
        raise ValueError("results holds whole audits: name the one to draw.")
    runs = rows.dropna().groupby("method", sort=False)
    means, spreads = runs.mean(), runs.std().fillna(0)
    by_gap = means.sort_values("gap")
    best = by_gap[by_gap["accuracy"] >= by_gap["accuracy"].cummax()]
    ax.plot(best["gap"], best["accuracy"], color=GUIDE, linewidth=1, zorder=1)
    for method, style in styles(means.index, None).items():
        (x, y), (dx, dy) = means.loc[method], spreads.loc[method]
        style |= {"markersize": 7, "elinewidth": 0.6, "linestyle": "none"}
        ax.errorbar(x, y, dy, dx, label=method, **style)
    rates = _RATES[results.attrs.get("criterion", "demographic_parity")]
    ax.set(xlabel=f"Size of the gap in {rates}", ylabel="Accuracy")
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    # Named afterwards, since a legend passes over a name that starts with an underscore.
    legend = ax.legend(ax.containers[-len(means) :], [""] * len(means), **place)
    for text, method in zip(legend.get_texts(), means.index, strict=True):
        text.set(text=str(method), parse_math=False)
    return ax
