"""The comparison on the book's audits, under the names of their published strategies."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from faircode import _checks
from faircode.benchmark._audits import AUDITS, Audit, load_audit
from faircode.benchmark._compare import Contest, table_of
from faircode.benchmark._methods import METHODS, Method, Rows, Terms, threshold_optimizer

_S4 = Method(threshold_optimizer, needs_group=True, draws_lots=True)
# Each method, and the strategy that gives it its features. None: an audit that brings its own.
_STRATEGIES = {
    "Always no": (METHODS["always no"], "unawareness_proxy_removal"),
    "S0 all columns": (METHODS["plain"]._replace(needs_group=True), "baseline"),
    "S1 unaware": (METHODS["plain"], "unawareness"),
    "S2 core only": (METHODS["plain"], "unawareness_proxy_removal"),
    "Unaware": (METHODS["plain"], None),
    "S3 constraint": (METHODS["constraint"], "in_processing"),
    "S4 thresholds": (_S4, "post_processing"),
    "Regularizer": (METHODS["regularizer"], "unawareness"),
    "Averaging": (METHODS["averaging"], "unawareness"),
    "Recalibration": (METHODS["recalibration"], "unawareness"),
}
_ONLY_DIFFER_IN_COLUMNS = ["S0 all columns", "S1 unaware", "S2 core only"]
_GROUPS = pd.Index(["other", "disadvantaged"])
_COLUMNS = {
    name: name for name in ("accuracy", "selection_rate_gap", "tpr_gap", "fpr_gap", "ppv_gap")
}
for _ours, _theirs in ("selection_rate", "rate"), ("ece", "ece"), ("ece_floor", "ece_floor"):
    _COLUMNS |= {f"{_ours}[{group}]": f"{_theirs}_{group}" for group in sorted(_GROUPS)}
_COLUMNS |= {name: name for name in ("needs_group", "draws_lots", "warning")}


def _inputs(audit: str | Audit) -> dict[str, Audit]:
    """The methods to run, and the audit whose features each one gets."""
    if isinstance(audit, Audit):
        _checks.aligned(X=audit.X, y=audit.y)
        return {label: audit for label in _STRATEGIES if label not in _ONLY_DIFFER_IN_COLUMNS}
    strategies = {label: strategy for label, (_, strategy) in _STRATEGIES.items() if strategy}
    loaded = {strategy: load_audit(audit, strategy) for strategy in set(strategies.values())}
    return {label: loaded[strategy] for label, strategy in strategies.items()}


def compare_methods(
    audits: str | Audit | Iterable[str | Audit] = tuple(AUDITS),
    *,
    n_splits: int = 10,
    progress: bool = True,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Run every method on repeated 80/20 splits of each audit. Needs fairlearn.

    The model is always a logistic regression, and the regularizer has ``max_gap=0.025``,
    ``margin=0`` and ``temperature=0.5``. S4 is fairlearn's ThresholdOptimizer, as published.
    Split ``i`` has seed ``42 + i``, so the first is the audit's own.

    Parameters
    ----------
    audits
        Give an :class:`Audit`, and every method gets its ``X``: an even comparison, in which
        the plain model is called ``"Unaware"``. Give a name for the published strategies S0 to
        S4. There S3 and S4 have only the core features, while the regularizer, averaging and
        recalibration have S1's, so that table cannot rank the methods.

    Returns
    -------
    DataFrame
        Indexed by (audit, method, split). It holds ``accuracy``; the gaps in selection rate,
        TPR, FPR and PPV, as disadvantaged minus other; each group's selection rate (``rate_``),
        ECE and ECE noise floor, the last two NaN for a method that gives no probabilities;
        whether the method ``needs_group`` at decision time or ``draws_lots``; and the text of
        any ``warning`` from the fit, such as a ``max_gap`` that was not reached.
    """
    _checks.count("n_splits", n_splits, 1_000)
    given = [audits] if isinstance(audits, str | Audit) else list(audits)
    names: dict[str, str | Audit] = {}
    for one in given or [""]:
        name = one.name if isinstance(one, Audit) else one
        if names.setdefault(name, one) != one:
            raise ValueError(
                f"Two audits are called {name!r}. Rename one with dataclasses.replace."
            )
    tasks: dict[tuple[str, str, int], Any] = {}
    for name, one in names.items():
        for label, audit in _inputs(one).items():
            group = next(iter(audit.masks.values())).to_numpy(int)
            rows = Rows(audit.X.to_numpy(float), audit.y.to_numpy(), group)
            measure = delayed(Contest(rows, _GROUPS, 0, Terms()).measure)
            tasks |= {(name, label, i): measure(_STRATEGIES[label][0], i) for i in range(n_splits)}
    results = Parallel(n_jobs, return_as="generator")(tasks.values())
    bar = tqdm(results, total=len(tasks), desc="Fits", disable=not progress)
    levels = {"audit": names, "method": _STRATEGIES, "split": range(n_splits)}
    table = table_of(dict(zip(tasks, list(bar), strict=True)), levels)
    if len(failed := table["reason"][table["reason"] != ""]):
        raise ValueError(f"{failed.index[0]} could not be fitted: {failed.iloc[0]}")
    return table[list(_COLUMNS)].rename(columns=_COLUMNS)
