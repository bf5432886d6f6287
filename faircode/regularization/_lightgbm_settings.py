"""LightGBM settings that go wrong, without a word, beside any custom objective."""

import re
from typing import Any

from scipy.special import logit

from faircode import _checks

_NEED_ONLY_RANKS = {"auc", "average_precision", "none", "null", "na", "custom", ""}


def _setting(params: dict[str, Any], *aliases: str, default: Any = None) -> Any:
    return next((params[name] for name in aliases if params.get(name) is not None), default)


def check() -> None:
    call = _checks.arguments_of("lightgbm", "train")
    if not call:
        return
    params = call["params"]
    unbalanced = _setting(params, "is_unbalance", "unbalance", "unbalanced_sets")
    if float(_setting(params, "scale_pos_weight", default=1)) != 1 or (
        str(unbalanced).lower() in ("true", "+")
    ):
        raise ValueError(
            "LightGBM ignores scale_pos_weight and is_unbalance with a custom objective. "
            "Give LightGBMObjective class_weight={0: 1, 1: ...} instead."
        )
    if call["valid_sets"]:
        _check_metrics(params, call["callbacks"] or [])


def first_step(base_rate: float) -> float:
    """What the first tree must add, before shrinkage, if the rounds would not reach the base rate.

    LightGBM starts its own objectives at the base rate, and a custom one at one half.
    """
    if not (call := _checks.arguments_of("lightgbm", "train")) or not 0 < base_rate < 1:
        return 0.0
    rate = float(_setting(call["params"], "learning_rate", "shrinkage_rate", "eta", default=0.1))
    still_off = abs(0.5 - base_rate) * max(1 - rate, 0) ** call["num_boost_round"]
    rarer = min(base_rate, 1 - base_rate)
    if still_off <= min(rarer, 0.25) * rarer:  # the rarer the outcome, the more its level matters
        return 0.0
    limit = _setting(call["params"], "max_delta_step", "max_tree_output", "max_leaf_output")
    if float(limit or 0) > 0:
        raise ValueError(
            "With a custom objective LightGBM starts everyone at one half, and with max_delta_step "
            f"these rounds will not reach the base rate of {base_rate:.3g}. Train one round with "
            'objective="binary" and pass that model as init_model, or train for longer.'
        )
    return float(logit(base_rate) / rate)


def _check_metrics(params: dict[str, Any], callbacks: list[Any]) -> None:
    named = _setting(params, "metric", "metrics", "metric_types", default="")
    names = re.findall(r"\w+", str(named).lower())
    if not (misled := [name for name in names if name not in _NEED_ONLY_RANKS]):
        return
    message = (
        f"LightGBM's metric {_checks.listed(misled)} takes this objective's log-odds for "
        'probabilities. Set metric="None" (or "auc"), and pass the .metric of a '
        "LightGBMObjective for the validation rows as feval or eval_metric."
    )
    stoppers = [c.first_metric_only for c in callbacks if hasattr(c, "stopping_rounds")]
    if (params.get("early_stopping_round") or 0) > 0:
        stoppers.append(params.get("first_metric_only"))
    if stoppers and (names[0] in misled or not all(stoppers)):
        raise ValueError(f"Early stopping would stop at the wrong round. {message}")
    _checks.warn(message)  # only the log is wrong
